/* A detector's explanation of a table's row, with what only a table can add: other rows' keys. */
#ifndef LOF_PG_TABLE_EXPLAIN_H
#define LOF_PG_TABLE_EXPLAIN_H

#include "pg/runtime/compat.h"

#include "pg/drivers/table.h"

/* For a row of the partition that has a score. It allocates in the current context. */
Explanation table_explain(TablePartition *partition, int32 row);

#endif
