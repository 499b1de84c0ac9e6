/* The fields that a model was fitted on, and how a new row's must agree with them. */
#ifndef LOF_PG_MODEL_FIELDS_H
#define LOF_PG_MODEL_FIELDS_H

#include "pg/runtime/compat.h"

#include "core/model/model.h"
#include "pg/input/feature_columns.h"
#include "pg/values/datum_buffer.h"

/*
 * The start of a model of these features, in the current context. A field without a name of its own
 * takes the one in `written`, unless that array is NULL.
 */
LofModel model_of_features(Features *features, const char *const *written);

/* The names of the columns that form groups, to store. */
LofModelFields model_group_columns(const DatumBuffer *values);

/* Converts stored names to the database's encoding, which the next two functions need. */
void model_fields_localize(LofModelFields fields);

/* A new row with the model's columns, in the current context, or an error. */
Features *model_read_row(const LofModel *model, FeatureType *type, NullableDatum row);

/* As features_columns(), but a field without a name of its own takes the model's. */
FeatureColumn *model_fields_columns(const LofModel *model, Features *features);

#endif
