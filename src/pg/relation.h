/* The catalog's view of a table that a user names. Lists of columns are lists of attnums. */
#ifndef LOF_PG_RELATION_H
#define LOF_PG_RELATION_H

#include "pg/compat.h"

#include "utils/rel.h"

/* Opens and locks anything that has rows, if the caller may read at least one of its columns. */
Relation relation_open_readable(Oid oid);

/* Schema-qualified and quoted, for a query. */
char *relation_sql_name(Relation relation);

/* Raises an error if there is no such column. */
AttrNumber relation_column(Relation relation, const char *name);

/* From the comma-separated identifiers of a text argument. */
List *relation_parse_columns(Relation relation, Datum identifiers, const char *argument);

/* NIL if there is none. */
List *relation_primary_key(Relation relation);

/* The columns that the caller may read. */
List *relation_readable_columns(Relation relation);

/* The readable numbers, money and vectors that identify nothing and are not among `excluded`. */
List *relation_quantity_columns(Relation relation, const List *excluded);

/* Quoted and comma-separated. */
char *relation_column_names(Relation relation, const List *columns);

#endif
