/* Tables with columns of every type, for method auto. They last as long as the case. */
#ifndef TEST_MIXED_H
#define TEST_MIXED_H

#include "core/auto/auto.h"
#include "random.h"

/* Columns follow each other in part, and have NULLs and gross errors. Some tables have groups. */
LofAutoTable any_mixed_table(Random *random, int row_count, int most_columns);

#endif
