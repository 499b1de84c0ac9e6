/* Reads facets from the caller's table: a column's values, or a part such as a time's hour. */
#ifndef LOF_AUTO_FACETS_H
#define LOF_AUTO_FACETS_H

#include "core/auto_features/model.h"

#define DAY 86400.0
#define YEAR (365.2425 * DAY)
#define NULL_KEY 0
#define NUMBER_LABEL_BYTES 32

/* Some rows of a table: those listed or, without a list, those from `first` on. */
typedef struct Rows {
    const LofAutoTable *table;
    const int32_t *list;
    int32_t first;
    int32_t count;
} Rows;

static inline Rows all_rows(const LofAutoTable *table)
{
    return (Rows){table, NULL, 0, table->row_count};
}

static inline int32_t row_at(Rows rows, int32_t position)
{
    return rows.list ? rows.list[rows.first + position] : rows.first + position;
}

/* Up to `most` of the rows, from a position on. */
static inline Rows rows_from(Rows rows, int64_t position, int64_t most)
{
    rows.first += (int32_t) position;
    rows.count = (int32_t) LOF_MIN(rows.count - position, most);
    return rows;
}

/* NULL for the groups of a table that has none. */
static inline const LofAutoColumn *column_of(const LofAutoTable *table, LofAutoFacet facet)
{
    return facet.column == LOF_AUTO_GROUP_COLUMN ? table->groups : &table->columns[facet.column];
}

/* -1 for NULL. */
static inline int32_t code_at(const LofAutoColumn *column, int32_t row)
{
    double code = column->numbers[row * column->stride];
    return isnan(code) ? -1 : (int32_t) code;
}

/* For a facet of any column but a category. NULL is NaN. */
void lof_facet_numbers(Rows rows, LofAutoFacet facet, double *numbers);

/* A hash of each row's value, or NULL_KEY. */
void lof_facet_keys(Rows rows, LofAutoFacet facet, uint64_t *keys);

/* The label of a value that is not NULL. One that the table lacks is written in `room`. */
LofAutoLabel lof_facet_label(const LofAutoTable *table, LofAutoFacet facet, int32_t row,
                             char room[NUMBER_LABEL_BYTES]);

#endif
