#include "core/sources/context.h"

#include <string.h>

#include "core/base/parallel.h"
#include "core/sources/context_graph.h"
#include "core/space/copies.h"
#include "core/space/near_duplicates.h"

/* The rows, or a copy in which those that `status` calls missing are so here too. */
static LofRows without_missing(LofEnv *env, const LofRows *rows, const uint8_t *status)
{
    if (!lof_ok(env) || !memchr(status, LOF_ROW_MISSING, rows->count))
        return *rows;
    size_t dims = rows->dims;
    double *values = LOF_NEW(env, double, (rows->count * dims));
    int64_t spent = 0;
    for (int32_t row = 0; values && row < rows->count && lof_pace(env, &spent, rows->dims); row++) {
        for (size_t at = row * dims; at < (row + 1) * dims; at++)
            values[at] = status[row] == LOF_ROW_MISSING ? NAN : rows->values[at];
    }
    return (LofRows){values, rows->count, .dims = rows->dims};
}

static LofOptions choosing_options(const LofContext *context, LofOptions options)
{
    options.metric = context->metric;
    options.p = context->p;
    options.scale = context->scale;
    options.missing = LOF_MISSING_SKIP;
    if (options.duplicates == LOF_DUPLICATES_AUTO)
        options.duplicates = LOF_DUPLICATES_SPREAD;
    return options;
}

/* Whether some row equals all its neighbours, or may but for rounding. */
static bool has_piles(LofEnv *env, const LofContextGraph *found)
{
    int64_t spent = 0;
    for (int32_t member = 0;
         member < found->members.count && lof_pace(env, &spent, 10 + found->members.width);
         member++) {
        double k_distance = found->k_distances[(size_t) member * lof_levels(found->options)];
        if (k_distance <=
            lof_rounding_reach(found->features.geometry, lof_point(&found->members, member)))
            return true;
    }
    return false;
}

typedef struct Search {
    LofDataset data;
    LofKnnGraph knn;
} Search;

static bool search_rows(LofEnv *env, Search *search, const LofRows *rows, const LofOptions *options)
{
    search->data = (LofDataset){*options, *rows, .reference = &search->data};
    LofThreadPool pool;
    lof_pool_open(env, &pool);
    if (lof_dataset_build(env, &search->data, NULL) && lof_dataset_has_points(&search->data))
        lof_dataset_knn(env, &search->data, &search->knn);
    lof_pool_close(env, &pool);
    return lof_ok(env);
}

typedef struct Job {
    const LofOptions *options;
    LofRows rows; /* the features */
    LofSpace space;
    LofColumns embedded;
    Search in_context;
    Search in_features;
} Job;

/* A search among the features merges near-duplicates, and finds the room around each pile. */
static bool search_features(LofEnv *env, Job *job, LofFeatures *features)
{
    LofOptions nearest = *job->options;
    nearest.k = nearest.k_max = 1;
    nearest.duplicates = LOF_DUPLICATES_DISTINCT;
    if (!search_rows(env, &job->in_features, &job->rows, &nearest))
        return false;
    const LofDataset *data = &job->in_features.data;
    const LofKnnGraph *knn = &job->in_features.knn;
    bool spreads = job->options->duplicates != LOF_DUPLICATES_INFINITE;
    *features =
        (LofFeatures){&data->space.geometry, data->distinct.points, data->distinct.point_of_row,
                      spreads ? knn->k_distances : NULL, knn->source->pile_dimensions};
    return true;
}

static bool score_members(LofEnv *env, Job *job, double *scores)
{
    const LofRows *points = &job->embedded.rows;
    LofContextGraph found = {job->options, &job->in_context.data, &job->in_context.knn,
                             .features = {&job->space.geometry,
                                          lof_points_in(points, NULL, points->count),
                                          .point_of_row = lof_first_copies(env, &job->embedded)}};
    if (!lof_ok(env) || !lof_context_graph_build(env, &found))
        return false;
    if (job->options->duplicates == LOF_DUPLICATES_DISTINCT || has_piles(env, &found)) {
        lof_free_since(env, (void *) found.features.point_of_row);
        if (search_features(env, job, &found.features))
            lof_context_graph_build(env, &found);
    }
    LofScores by_member;
    if (!lof_ok(env) || !lof_context_graph_scores(env, &found, &by_member))
        return false;
    int64_t spent = 0;
    for (int32_t row = 0; row < job->rows.count && lof_pace(env, &spent, 10); row++) {
        if (found.member_of_row[row] >= 0)
            scores[row] = by_member.scores[found.member_of_row[row]];
    }
    return lof_ok(env);
}

bool lof_context_scores(LofEnv *env, const LofContext *context, const LofRows *features,
                        const LofOptions *options, double *scores, LofCounts *counts)
{
    lof_begin_phase(env, "preparing rows");
    int64_t spent = 0;
    for (int32_t row = 0; row < features->count && lof_pace(env, &spent, 2); row++)
        scores[row] = NAN;
    LofOptions choosing = choosing_options(context, *options);
    Job job = {options, .rows = without_missing(env, features,
                                                lof_classify_rows(env, &context->rows, &choosing))};
    uint8_t *status = lof_classify_rows(env, &job.rows, options);
    if (!status)
        return false;
    *counts = lof_count_rows(status, features->count, options);
    if (counts->too_few)
        return true;

    LofRows embedded = lof_space_fit(env, &job.space, &job.rows, status, options, NULL);
    job.embedded = (LofColumns){embedded, status};
    LofRows positions = without_missing(env, &context->rows, status);
    if (!search_rows(env, &job.in_context, &positions, &choosing))
        return false;
    *counts = job.in_context.data.counts;
    return counts->too_few || score_members(env, &job, scores);
}
