#include "pg/model/model_fields.h"

#include "mb/pg_wchar.h"

#include "pg/values/keys.h"

/* PostgreSQL calls the fields of a row constructor f1, f2 and so on. */
static bool has_own_name(const Field *field)
{
    char *end;

    return field->name && !(field->name[0] == 'f' &&
                            strtol(field->name + 1, &end, 10) == field->position + 1 && !*end);
}

/* SQL_ASCII may hold any bytes, but a model's names are UTF-8. */
static bool is_storable(const char *name)
{
    return GetDatabaseEncoding() != PG_SQL_ASCII ||
           pg_verify_mbstr(PG_UTF8, name, (int) strlen(name), true);
}

static const char *stored_name(const char *name)
{
    return name && is_storable(name) ? pg_server_to_any(name, (int) strlen(name), PG_UTF8) : "";
}

LofModel model_of_features(Features *features, const char *const *written)
{
    const LofRows *rows = features_rows(features);
    int count = features->widths ? features->type->count : 0;
    LofModelFields fields = {count, features->widths, palloc(count * sizeof(char *)),
                             palloc(count * sizeof(bool))};

    for (int i = 0; i < count; i++) {
        const Field *field = &features->type->fields[i];

        fields.names[i] = stored_name(has_own_name(field) || !written ? field->name : written[i]);
        fields.ignores_case[i] = features->categories && features->categories[i] &&
                                 categories_ignore_case(features->categories[i]);
    }
    return (LofModel){.options = features->options, .dims = rows->dims, .fields = fields};
}

LofModelFields model_group_columns(const DatumBuffer *values)
{
    int count = values->columns.count;
    LofModelFields fields = {count, palloc0(count * sizeof(int32)), palloc(count * sizeof(char *)),
                             .ignores_case = palloc(count * sizeof(bool))};

    for (int i = 0; i < count; i++) {
        Form_pg_attribute column = datums_attribute(values, i);

        fields.names[i] = stored_name(NameStr(column->attname));
        fields.ignores_case[i] = type_ignores_case(column->atttypid, column->attcollation);
    }
    return fields;
}

void model_fields_localize(LofModelFields fields)
{
    for (int32 i = 0; i < fields.count; i++)
        fields.names[i] = pg_any_to_server(fields.names[i], (int) strlen(fields.names[i]), PG_UTF8);
}

/* Fields are matched by position, so the same names in another order would score nonsense. */
static void check_place(LofModelFields fields, const Field *field, int place)
{
    if (!has_own_name(field) || strcmp(field->name, fields.names[place]) == 0)
        return;
    for (int32 i = 0; i < fields.count; i++)
        if (strcmp(field->name, fields.names[i]) == 0)
            ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                    errmsg("features are not in the order of the model's"),
                    errdetail("Column \"%s\" is number %d, but number %d in the model.",
                              field->name, place + 1, i + 1),
                    errhint("lof_model_info lists the model's columns."));
}

static void match_fields(const LofModel *model, Features *features)
{
    const FeatureType *type = features->type;

    /* NULL in place of an anonymous row has no fields to compare. */
    if (type->count == 0 || model->fields.count == 0)
        return;
    features_conform(features, "model", model->fields.count, model->fields.widths);
    if (model->points > 0 && features->rows.dims != model->dims)
        features_refuse_mismatch("model", "number of dimensions", features->rows.dims, model->dims);
    for (int i = 0; i < type->count; i++)
        check_place(model->fields, &type->fields[i], i);
}

/* The place in a row of each of the fields, or NULL with the name of one that it lacks. */
static int *find_fields(const FeatureType *type, LofModelFields fields, const char **absent)
{
    int *places = palloc(fields.count * sizeof(int));

    for (int32 i = 0; i < fields.count; i++) {
        *absent = fields.names[i];
        places[i] = feature_type_find(type, *absent, i > 0 ? places[i - 1] + 1 : 0);
        if (places[i] < 0)
            return NULL;
    }
    return places;
}

/* Values that have no names, as in (a, b), are still matched by position. */
static FeatureType *select_by_name(const LofModel *model, FeatureType *type)
{
    const char *absent = NULL;
    const int *places = find_fields(type, model->fields, &absent);

    for (int i = 0; !places && i < type->count; i++)
        if (has_own_name(&type->fields[i]))
            ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
                    errmsg("the new row has no column \"%s\", which the model needs", absent),
                    errhint("lof_model_info lists the model's columns."));
    return places ? feature_type_select(type, places, model->fields.count) : type;
}

/* An array of no width was always NULL, or differed in length, so the model knows nothing of it. */
static const FieldRule *find_rules(const LofModel *model, int count)
{
    const LofAutoInfo *fitted = lof_auto_info(model->auto_model);
    FieldRule *rules = palloc0(count * sizeof(FieldRule));

    for (int i = 0; i < Min(count, fitted->column_count); i++)
        rules[i] = (FieldRule){fitted->columns[i].type == LOF_AUTO_CATEGORY,
                               model->fields.ignores_case[i], model->fields.widths[i] == 0};
    return rules;
}

/* NULL if the row does not say which group it is in. It must have been split. */
static Groups *read_group(const LofModel *model, const FeatureType *type)
{
    const char *absent;
    Selection columns = {model->group_columns.count,
                         find_fields(type, model->group_columns, &absent)};

    if (!columns.positions)
        return NULL;
    for (int i = 0; i < columns.count; i++)
        columns.positions[i] = type->fields[columns.positions[i]].position;

    DatumBuffer *values = datums_create(CurrentMemoryContext, type->row.descriptor, columns);
    Groups *groups = groups_create(CurrentMemoryContext, datums_column_names(values), NULL);
    KeyFormat *format =
        key_format_canonical(type->row.descriptor, columns, model->group_columns.ignores_case);

    datums_add(values, type->values, type->nulls);
    buffer_append_double(&groups->codes, groups_add(groups, key_text(format, values, 0)));
    return groups;
}

static char *name_row(void *arg pg_attribute_unused())
{
    return "the new row";
}

Features *model_read_row(const LofModel *model, FeatureType *type, NullableDatum row)
{
    FeatureType *wanted = model->takes_columns_by_name ? select_by_name(model, type) : type;
    Features *features = features_create(CurrentMemoryContext, wanted, &model->options);

    features->name_row = name_row;
    if (model->auto_model)
        features->rules = find_rules(model, wanted->count);
    if (model->auto_model && row.isnull && type->is_row)
        features->options.missing = LOF_MISSING_SKIP;
    if (type->is_row && !row.isnull) {
        feature_type_split(type, row.value);
        features_add_columns(features, type->values, type->nulls);
    } else {
        features_add(features, row.value, row.isnull);
    }
    match_fields(model, features);
    if (model->group_columns.count > 0 && !row.isnull)
        features->groups = read_group(model, type);
    return features;
}

FeatureColumn *model_fields_columns(const LofModel *model, Features *features)
{
    FeatureColumn *columns = features_columns(features);
    FeatureColumn *column = columns;

    for (int i = 0; i < model->fields.count; i++) {
        const char *name = model->fields.names[i];

        for (int32 j = 0; j < Max(features->widths[i], 1); j++, column++)
            if (name[0] && !has_own_name(&features->type->fields[i]))
                column->name = name;
    }
    return columns;
}
