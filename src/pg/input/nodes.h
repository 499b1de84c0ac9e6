/* Numbers the nodes of a graph by their keys, which are equal as they would be in a join. */
#ifndef LOF_PG_NODES_H
#define LOF_PG_NODES_H

#include "pg/runtime/compat.h"

#include "pg/values/datum_buffer.h"

typedef struct Nodes Nodes;

/* Keys are of the type of the descriptor's first column. Freed with the current context. */
Nodes *nodes_create(TupleDesc descriptor);

/* A new key gets the next number. It may leave garbage in the current context. */
int32 nodes_number(Nodes *nodes, Datum key);

int32 nodes_count(const Nodes *nodes);

/* In the current context. */
NullableDatum nodes_key_text(const Nodes *nodes, int32 node);

#endif
