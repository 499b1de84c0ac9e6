/*
 * A plain SELECT locks its tables and then takes its snapshot. A function that is handed a table's
 * name locks it later, and a TRUNCATE or a rewrite in between leaves no row that the snapshot sees.
 */
#ifndef LOF_PG_SNAPSHOT_H
#define LOF_PG_SNAPSHOT_H

#include "pg/runtime/compat.h"

#include "nodes/pg_list.h"

/*
 * Pushes the snapshot to read these locked relations with: the active one or, if that is too old
 * and the isolation level allows, a new one. Raises an error if neither will do. The caller pops
 * it.
 */
void snapshot_push_for(const List *relation_oids);

#endif
