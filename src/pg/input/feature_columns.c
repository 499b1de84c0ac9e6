#include "pg/input/feature_columns.h"

#include "catalog/pg_type.h"

#define ANY_ROW (-1)

static int32 lower_bound_in_row(const Features *features, int32 row, int field)
{
    size_t offset = features_shift_offset(features, row, field);
    bool has_shift = row != ANY_ROW && offset < features->shifts.size;

    return features->lower_bounds[field] +
           (has_shift ? *(int32 *) (features->shifts.data + offset) : 0);
}

FeatureColumn *features_row_columns(const Features *features, int32 row)
{
    FeatureColumn *columns = palloc(features->rows.dims * sizeof(FeatureColumn));
    int32 count = 0;

    for (int i = 0; features->widths && i < features->type->count; i++) {
        const Field *field = &features->type->fields[i];
        Oid type = features->categories && features->categories[i] ? TEXTOID : field->number->oid;
        bool has_elements = field->is_array && features->widths[i] > (field->is_untyped ? 1 : 0);

        for (int32 j = 0; j < Max(features->widths[i], 1); j++)
            columns[count++] = (FeatureColumn){field->name, type, has_elements,
                                               lower_bound_in_row(features, row, i) + j};
    }
    while (count < features->rows.dims)
        columns[count++] = (FeatureColumn){.type = FLOAT8OID};
    return columns;
}

FeatureColumn *features_columns(const Features *features)
{
    return features_row_columns(features, ANY_ROW);
}

int32 features_first_column(const Features *features, int32 field)
{
    int32 column = 0;

    for (int32 i = 0; i < field; i++)
        column += Max(features->widths[i], 1);
    return column;
}
