/* The rows that method auto takes, and the names for what it reads in them. */
#ifndef LOF_AUTO_TABLE_H
#define LOF_AUTO_TABLE_H

#include "core/base/env.h"

/* A model keeps this many bytes of a label, which may end within a character. */
#define LOF_AUTO_LABEL_BYTES 96

/* The most numbers and categories in a row, counting each element of a vector. */
#define LOF_AUTO_MOST_VALUES (1 << 20)

typedef enum LofAutoType {
    LOF_AUTO_NUMBER,    /* or a vector of them */
    LOF_AUTO_INTEGER,   /* a number that is taken for a category if its values look like codes */
    LOF_AUTO_BOOLEAN,   /* 0 or 1 */
    LOF_AUTO_TIMESTAMP, /* seconds since 1970-01-01 00:00, in UTC for a time with a zone */
    LOF_AUTO_DATE,      /* the same, at midnight */
    LOF_AUTO_TIME,      /* seconds since midnight */
    LOF_AUTO_CATEGORY
} LofAutoType;

/* The text of a category. It needs no terminator. Labels with one hash are one category. */
typedef struct LofAutoLabel {
    const char *bytes; /* only the first LOF_AUTO_LABEL_BYTES are read after hashing */
    int32_t length;
    uint64_t hash;
} LofAutoLabel;

LofAutoLabel lof_auto_label(const char *bytes, int32_t length);

typedef struct LofAutoColumn {
    LofAutoType type;
    int32_t width;  /* 1, or the length of a vector of LOF_AUTO_NUMBER */
    int64_t stride; /* elements of `numbers` from one row to the next; may be 0 */
    bool is_named;  /* the user asked for it, so it is not left out as a counter */

    /* NaN is NULL, and an infinity counts as a huge number. */
    const double *numbers;

    /* A category's number is its code, an index into these. Each table may have its own codes. */
    const LofAutoLabel *labels;
    int32_t label_count;
} LofAutoColumn;

/* A table to score has the columns of the one that was fitted, even those that were left out. */
typedef struct LofAutoTable {
    const LofAutoColumn *columns;
    int32_t column_count;
    int32_t row_count;
    const LofAutoColumn *groups; /* a category that names each row's group, or NULL */
} LofAutoTable;

typedef enum LofAutoPurpose {
    LOF_AUTO_OWN_ROWS, /* to score the fitted rows, none of which may vouch for itself */
    LOF_AUTO_NEW_ROWS  /* to score other rows: a reference, or a stored model */
} LofAutoPurpose;

typedef enum LofAutoUse {
    LOF_AUTO_USED,
    LOF_AUTO_USED_AS_CODE, /* integers, taken for categories */
    LOF_AUTO_CONSTANT,     /* or all NULL; only for LOF_AUTO_OWN_ROWS */
    LOF_AUTO_COUNTER,
    LOF_AUTO_NEARLY_UNIQUE
} LofAutoUse;

static inline bool lof_auto_is_used(LofAutoUse use)
{
    return use == LOF_AUTO_USED || use == LOF_AUTO_USED_AS_CODE;
}

typedef struct LofAutoColumnInfo {
    LofAutoType type;
    int32_t width;
    LofAutoUse use; /* the values of a column that is left out are never read again */
} LofAutoColumnInfo;

typedef struct LofAutoInfo {
    LofAutoPurpose purpose;
    int32_t row_count; /* that were fitted */
    bool is_pooled;
    int32_t column_count;
    const LofAutoColumnInfo *columns;
} LofAutoInfo;

#define LOF_AUTO_GROUP_COLUMN (-1) /* stands for the table's `groups` */

typedef enum LofAutoAspect {
    LOF_AUTO_VALUE,       /* the column itself */
    LOF_AUTO_SPAN,        /* a number: seconds from the time in column `since` to this one */
    LOF_AUTO_CLOCK,       /* a number: seconds since midnight */
    LOF_AUTO_DAY_OF_WEEK, /* a number: 0 for Monday to 6 for Sunday */
    LOF_AUTO_DAY_OF_YEAR, /* a number: 0 for 1 January to 365, within a day */
    LOF_AUTO_HOUR,        /* a category: "00:00" to "23:00" */
    LOF_AUTO_WEEKDAY,     /* a category: "Monday" to "Sunday" */
    LOF_AUTO_PRESENCE     /* a category: NULL, or "not NULL" */
} LofAutoAspect;

/* Something that can be read from a row. */
typedef struct LofAutoFacet {
    int32_t column;
    int32_t element; /* of a vector, from 0 */
    LofAutoAspect aspect;
    int32_t since; /* for a span, and otherwise 0 */
} LofAutoFacet;

/* The most facets that one piece of evidence draws on. */
#define LOF_AUTO_MOST_CONDITIONS 8
#define LOF_AUTO_MOST_RELATED 16

typedef struct LofAutoModel LofAutoModel;

#endif
