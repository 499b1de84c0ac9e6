/* Which of a table's columns are scored, and why the others are not. */
#ifndef LOF_PG_COLUMN_CHOICE_H
#define LOF_PG_COLUMN_CHOICE_H

#include "pg/runtime/compat.h"

#include "utils/rel.h"

typedef struct ChosenColumn {
    const char *name;
    AttrNumber number;
    bool is_foreign_key;      /* here or in the reference */
    bool ignores_case;        /* in the reference, if there is one */
    const char *why_left_out; /* NULL if it is scored */
} ChosenColumn;

/* The columns that were named, or else all that the caller may read. */
typedef struct ColumnChoice {
    const char *relation;
    bool is_default;
    int count;
    ChosenColumn *columns;
} ColumnChoice;

typedef struct ColumnRequest {
    Relation source;
    Relation reference;    /* may be NULL */
    NullableDatum columns; /* text: names, names to leave out of the default, or NULL */
    const List *keys;      /* this and the next are lists of attnums */
    const List *partition;
    bool takes_any_type; /* times, booleans and categories as well as quantities */
} ColumnRequest;

/* In the current context. It is an error if that leaves no column. */
ColumnChoice columns_choose(const ColumnRequest *request);

/* The attnums of those that are scored. */
List *columns_scored(const ColumnChoice *choice);

/* A notice of the columns that are scored, unless the call named exactly those. */
void columns_announce(const ColumnChoice *choice, const char *function, bool gives_reasons);

#endif
