/* Where neighbours come from: a search over points, a table of edges, or any other notion. */
#ifndef LOF_SOURCE_H
#define LOF_SOURCE_H

#include "core/base/numbers.h"
#include "core/space/geometry.h"

/*
 * Candidates that are all at one distance. The k_max + 1 points before `begin` are at that distance
 * too, and are listed one by one. No point of a run has a k-distance as large as that distance.
 */
typedef struct LofTiedRun {
    int32_t begin;
    int32_t end;
    double distance;
} LofTiedRun;

typedef struct LofTiedRuns {
    const LofTiedRun *items; /* nearest first, then by id */
    int32_t count;
} LofTiedRuns;

/* Takes one query's candidates, which it may reorder. Different workers call it at once. */
typedef struct LofSink {
    void (*take)(struct LofSink *sink, int worker, int32_t query, LofList *candidates);

    /* The same with more candidates in runs. Without this, they are all listed. */
    void (*take_tied)(struct LofSink *sink, int worker, int32_t query, LofList *candidates,
                      LofTiedRuns runs);
} LofSink;

typedef struct LofSource {
    /*
     * Gives the sink, for each listed query (or all, if the list is NULL), exact distances to at
     * least the k_max nearest points at a distance above 0, those nearer, and those that tie with
     * the last. It may add others, but never the query itself. Distances are finite, from +0 up.
     */
    bool (*search)(struct LofSource *source, LofEnv *env, const int32_t *queries, int32_t count,
                   LofSink *sink);

    /* Repeats distances that a search gave, into a padded array. NULL has them stored instead. */
    void (*measure)(const struct LofSource *source, LofEnv *env, int32_t query, const int32_t *ids,
                    int32_t count, double *distances);

    const LofPoints *points; /* NULL if they have no coordinates */
    bool measures_slowly;    /* so that distances are worth their memory, where there are few */
    int32_t query_count;
    bool queries_are_points; /* otherwise they are new rows, and nobody's neighbours */
    const int32_t *weights;  /* rows at each point; NULL if that is always one */
    int32_t point_count;
    int32_t largest_pile;    /* the most rows at one point */
    int32_t pile_dimensions; /* of the space over which a pile of copies is spread; at least 1 */
} LofSource;

static inline int32_t lof_weight(const int32_t *weights, int32_t point)
{
    return weights ? weights[point] : 1;
}

/* `varying` is the number of input columns that are not constant. */
static inline int32_t lof_pile_dimensions(int32_t varying, int32_t point_count)
{
    return LOF_MAX(LOF_MIN(varying, point_count - 1), 1);
}

#endif
