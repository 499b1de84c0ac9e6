/* The catalog's view of a table that a user names. Lists of columns are lists of attnums. */
#ifndef LOF_PG_RELATION_H
#define LOF_PG_RELATION_H

#include "pg/runtime/compat.h"

#include "utils/rel.h"

/* Opens and locks anything that has rows, if the caller may read at least one of its columns. */
Relation relation_open_readable(Oid oid);

/* Whether the caller could open it so, and name it in a query. Raises no error. */
bool relation_is_readable(Oid oid);

/* Schema-qualified and quoted, for a query. */
char *relation_sql_name(Relation relation);

/* Raises an error if there is no such column. */
AttrNumber relation_column(Relation relation, const char *name);

/* From the comma-separated identifiers of a text argument. */
List *relation_parse_columns(Relation relation, Datum identifiers, const char *argument);

/* NIL if there is none. */
List *relation_primary_key(Relation relation);

/* Whether the caller may read the table as a whole, and so its system columns. */
bool relation_may_read_all(Relation relation);

/* False for InvalidAttrNumber. */
bool relation_may_read_column(Relation relation, AttrNumber column);

/* The columns that the caller may read. */
List *relation_readable_columns(Relation relation);

/* ctid, after tableoid if there are children. NIL if any of the rows are not stored here. */
List *relation_row_address(Relation relation);

/* Whether SQL would refuse to compare the two columns for their collations. */
bool relation_collations_conflict(Relation one, int one_column, Relation other, int other_column);

/* Quoted and comma-separated. */
char *relation_column_names(Relation relation, const List *columns);

#endif
