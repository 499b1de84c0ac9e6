/* lof_dbscan and lof_optics: clusters among the rows that a query supplies. */
#include "pg/runtime/compat.h"

#include <math.h>

#include "core/cluster/cluster.h"
#include "pg/drivers/window.h"

static NullableDatum argument(const Partition *partition, const char *name)
{
    return partition->args[signature_find(partition_signature(partition), name)];
}

/* Checks the options, and then reads the rows. */
static Features *read_input(Partition *partition, double eps, LofClustering *input)
{
    int32 min_points =
        DatumGetInt32(argument_required(argument(partition, "min_points"), "min_points"));

    if (!(eps >= 0))
        option_refuse("eps", eps, "at least 0");
    if (min_points < 1 || min_points > LOF_MAX_K)
        option_refuse("min_points", min_points, psprintf("between 1 and %d", LOF_MAX_K));

    Features *features = partition_collect(partition);

    *input = (LofClustering){*features_rows(features), features->options, min_points, eps};
    return features;
}

static void finish(Partition *partition, Features *features, LofCounts counts)
{
    partition_release(partition, features);
    if (counts.missing > 0)
        call_warn_missing(partition->call_state, counts.missing, partition->count);
}

static void *compute_clusters(Partition *partition)
{
    double eps = DatumGetFloat8(argument_required(argument(partition, "eps"), "eps"));
    LofClustering input;
    Features *features = read_input(partition, eps, &input);
    int32 *clusters = memory_array(partition->context, partition->count, sizeof(int32));
    LofCounts counts;

    lof_dbscan(partition->env, &input, clusters, &counts);
    finish(partition, features, counts);
    return clusters;
}

PG_FUNCTION_INFO_V1(lof_dbscan_window);
Datum lof_dbscan_window(PG_FUNCTION_ARGS)
{
    static const WindowFunction function = {"lof_dbscan", 1, .compute = compute_clusters};
    int32 row;
    const int32 *clusters = window_result(fcinfo, &function, &row);

    if (clusters[row] == 0)
        PG_RETURN_NULL();
    PG_RETURN_INT32(clusters[row]);
}

static void *compute_order(Partition *partition)
{
    NullableDatum eps = argument(partition, "eps");
    LofClustering input;
    Features *features =
        read_input(partition, eps.isnull ? INFINITY : DatumGetFloat8(eps.value), &input);
    LofOpticsRow *rows = memory_array(partition->context, partition->count, sizeof(LofOpticsRow));
    LofCounts counts;

    lof_optics(partition->env, &input, rows, &counts);
    finish(partition, features, counts);
    return rows;
}

PG_FUNCTION_INFO_V1(lof_optics_window);
Datum lof_optics_window(PG_FUNCTION_ARGS)
{
    static const WindowFunction function = {"lof_optics", 1, .compute = compute_order};
    int32 row;
    const LofOpticsRow *rows = window_result(fcinfo, &function, &row);
    Datum values[] = {Int32GetDatum(rows[row].position), Float8GetDatum(rows[row].core_distance),
                      Float8GetDatum(rows[row].reachability)};
    bool nulls[] = {rows[row].position == 0, isinf(rows[row].core_distance),
                    isinf(rows[row].reachability)};

    return window_record(fcinfo, values, nulls);
}
