#include "pg/detectors/auto_table.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "utils/builtins.h"

static LofAutoType number_type_of(const Field *field)
{
    switch (field->is_array ? InvalidOid : field->number->oid) {
    case INT2OID:
    case INT4OID:
    case INT8OID:
        return LOF_AUTO_INTEGER;
    case BOOLOID:
        return LOF_AUTO_BOOLEAN;
    case TIMESTAMPOID:
    case TIMESTAMPTZOID:
        return LOF_AUTO_TIMESTAMP;
    case DATEOID:
        return LOF_AUTO_DATE;
    case TIMEOID:
        return LOF_AUTO_TIME;
    default:
        return LOF_AUTO_NUMBER;
    }
}

static const LofAutoColumn *groups_of(const Groups *groups)
{
    LofAutoColumn *column = palloc(sizeof(LofAutoColumn));

    *column = (LofAutoColumn){LOF_AUTO_CATEGORY, 1, 1, .numbers = (double *) groups->codes.data};
    column->labels = categories_labels(groups->labels, &column->label_count);
    return column;
}

LofAutoTable *auto_table_of(Features *features)
{
    const LofRows *rows = features_rows(features);
    int count = features->widths ? features->type->count : 0;
    LofAutoColumn *columns = palloc(count * sizeof(LofAutoColumn));
    LofAutoTable *table = palloc(sizeof(LofAutoTable));
    const double *numbers = rows->values;

    for (int i = 0; i < count; i++) {
        columns[i] =
            (LofAutoColumn){features->categories[i] ? LOF_AUTO_CATEGORY
                                                    : number_type_of(&features->type->fields[i]),
                            Max(features->widths[i], 1), rows->dims,
                            .is_named = !features->are_default, .numbers = numbers};
        if (features->categories[i])
            columns[i].labels = categories_labels(features->categories[i], &columns[i].label_count);
        numbers += columns[i].width;
    }
    *table = (LofAutoTable){columns, count, rows->count,
                            features->groups ? groups_of(features->groups) : NULL};
    return table;
}

void auto_table_follow(LofAutoTable *table, const FeatureType *type, const LofAutoInfo *fitted)
{
    LofAutoColumn *columns = (LofAutoColumn *) table->columns;

    for (int32 i = 0; i < table->column_count; i++) {
        const char *name = type->fields[i].name;
        bool was_category = fitted->columns[i].type == LOF_AUTO_CATEGORY;

        if (was_category != (columns[i].type == LOF_AUTO_CATEGORY))
            ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                    errmsg("column \"%s\" has type %s, but held %s in the rows to compare with",
                           name ? name : "features", format_type_be(type->fields[i].type),
                           was_category ? "categories" : "numbers"),
                    errhint("Cast it to the type that it had there."));
        columns[i].type = fitted->columns[i].type;
    }
}
