/* Seeded rows of many shapes. Their memory lasts until the case ends. */
#ifndef TEST_DATA_H
#define TEST_DATA_H

#include <stddef.h>

#include "core/base/options.h"
#include "random.h"

typedef struct Table {
    double *values;
    int count;
    int dims;
} Table;

typedef struct Shape {
    const char *name;
    void (*fill)(Random *random, Table *table, int k);
} Shape;

extern const Shape shapes[];
extern const int shape_count;

const Shape *shape_named(const char *name);

/* Some shapes size their piles and clusters by k. */
Table make_table(Random *random, const Shape *shape, int count, int dims, int k);

Table new_table(int count, int dims);
Table copy_table(const Table *table);
void copy_row(const Table *to, int to_row, const Table *from, int from_row);
void scale_table(Table *table, double factor);

/* Returns where each row was before. */
int *shuffle_rows(Random *random, Table *table);

/* Makes a share of the values missing, and sometimes whole rows or a whole column. */
void punch_gaps(Random *random, Table *table);

/* Turns two columns of moderate values into latitudes and longitudes. */
void put_on_globe(Random *random, Table *table);

/* Rows to score against a table: some of its own, some between them, and some beyond. */
Table make_new_rows(Random *random, const Table *table, int count);

static inline double *table_row(const Table *table, int row)
{
    return table->values + (size_t) row * table->dims;
}

static inline LofRows rows_of(const Table *table)
{
    return (LofRows){table->values, table->count, .dims = table->dims};
}

#endif
