/* Why a row scores as it does: which columns part it from its neighbours, and what they hold. */
#ifndef LOF_EXPLAIN_H
#define LOF_EXPLAIN_H

#include "core/analysis/analysis.h"

/* The values that some neighbours have in one column. */
typedef struct LofRange {
    double low;
    double high;
    int32_t rows;
} LofRange;

/* A range starts zeroed. */
void lof_range_add(LofRange *range, double value, int32_t rows);

/* One input column, in its own units. A gap counts as the median that filled it. */
typedef struct LofContribution {
    double share; /* of the summed distance to the neighbours; equal for all if that is 0 */
    double value;
    bool filled;
    LofRange all;

    /*
     * The neighbours that lie well to one side, that of their mean. This leaves out a row's copies
     * and fellow outliers, which would stretch the range up to its own value. It never holds
     * that value, and is empty if no neighbour differs here.
     */
    LofRange apart;
} LofContribution;

#define LOF_CLOSEST_ROWS 3

/* The few nearest of the rows that it was offered, nearest first. It starts zeroed. */
typedef struct LofClosest {
    int32_t count;
    int32_t rows[LOF_CLOSEST_ROWS];
    double distances[LOF_CLOSEST_ROWS];
} LofClosest;

/* A distance of NaN is ignored. */
void lof_closest_offer(LofClosest *closest, int32_t row, double distance);

/*
 * Writes a contribution for each column of a row that has a score. The rows of the analysis and of
 * its reference must still be there. Copies cost nothing: the work is one pass over distinct
 * neighbours. `closest`, unless NULL, is offered one row of each.
 */
bool lof_explain(LofEnv *env, const LofAnalysis *analysis, int32_t row,
                 LofContribution *contributions, LofClosest *closest);

/* A value as it was scored, before scaling: a gap gives the median of its column. */
double lof_filled_value(const LofAnalysis *analysis, int32_t row, int32_t column);

#endif
