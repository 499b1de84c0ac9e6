/* The values of a category: how often each occurs, and which are rare or misspelt. */
#ifndef LOF_AUTO_CLASSES_H
#define LOF_AUTO_CLASSES_H

#include "core/auto_features/facets.h"

/* Counts every row, and sets the feature's classes and NULLs. Returns how many values differ. */
int32_t lof_classes_fit(LofEnv *env, const LofAutoModel *model, Rows rows, Feature *feature);

/* Sets the derived fields. */
bool lof_classes_index(LofEnv *env, const LofAutoModel *model, Feature *feature);

void lof_classes_free(LofEnv *env, Classes *classes);

/* Writes the position of each row's class. */
void lof_classes_read(const Feature *feature, Rows rows, double *positions);

/* The position of the class whose label has that hash, or -1. */
int32_t lof_classes_find(const Classes *classes, uint64_t hash);

/* These two also bring the surprises up to date. */
void lof_class_set_familiar(Class *class);
void lof_set_null_pattern(const LofAutoModel *model, Feature *feature, NullPattern pattern);

/* The common class that a label with so many rows misspells, or -1. */
int32_t lof_classes_meant(const Classes *classes, LofAutoLabel label, int32_t count);

/* The surprise of a NULL in any feature. */
double lof_null_surprise(const LofAutoModel *model, const Feature *feature);

#endif
