#include "pg/model/model_fields.h"

#include "mb/pg_wchar.h"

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

LofModelFields model_fields_of(Features *features, const char *const *written)
{
    features_rows(features); /* it may settle a width */

    int count = features->widths ? features->type->count : 0;
    LofModelFields fields = {count, features->widths, palloc(count * sizeof(char *))};

    for (int i = 0; i < count; i++) {
        const Field *field = &features->type->fields[i];
        const char *name = has_own_name(field) ? field->name : written[i];

        if (!name || !is_storable(name))
            name = "";
        fields.names[i] = pg_server_to_any(name, (int) strlen(name), PG_UTF8);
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

void model_fields_match(const LofModel *model, Features *features)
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
