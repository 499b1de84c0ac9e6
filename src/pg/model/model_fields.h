/* The fields that a model was fitted on, and how a new row's must agree with them. */
#ifndef LOF_PG_MODEL_FIELDS_H
#define LOF_PG_MODEL_FIELDS_H

#include "pg/runtime/compat.h"

#include "core/model/model.h"
#include "pg/input/feature_columns.h"

/*
 * What to store, in the current context. A field without a name of its
 * own takes the one in `written`, unless that is NULL.
 */
LofModelFields model_fields_of(Features *features, const char *const *written);

/* Converts stored names to the database's encoding, which the next two functions need. */
void model_fields_localize(LofModelFields fields);

/* Gives new rows the model's columns, or raises an error. */
void model_fields_match(const LofModel *model, Features *features);

/* As features_columns(), but a field without a name of its own takes the model's. */
FeatureColumn *model_fields_columns(const LofModel *model, Features *features);

#endif
