/* Collected features, as the columns that the core of method auto reads. */
#ifndef LOF_PG_AUTO_TABLE_H
#define LOF_PG_AUTO_TABLE_H

#include "pg/runtime/compat.h"

#include "core/auto/auto.h"
#include "pg/input/collect.h"

/* In the current context. It borrows the features' matrix and labels. */
LofAutoTable *auto_table_of(Features *features);

/* Gives a table's columns the types under which a model was fitted, or raises an error. */
void auto_table_follow(LofAutoTable *table, const FeatureType *type, const LofAutoInfo *fitted);

#endif
