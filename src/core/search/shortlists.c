#include "core/search/shortlists.h"

#include "core/base/kernel.h"
#include "core/base/list.h"
#include "core/base/parallel.h"
#include "core/search/tiles.h"

typedef struct ListJob {
    LofEnv *env;
    LofShortlists *shortlists;
    bool is_symmetric;
    float *scratch; /* `stride` keys for each worker */
    size_t stride;
    float no_radii[LOF_PANEL];
} ListJob;

static void tighten(const ListJob *job, float *most, int32_t query)
{
    const LofShortlists *shortlists = job->shortlists;
    LofShortlist *list = &shortlists->lists[query];
    LofShortlisted *entries = lof_shortlist_entries(shortlists, query);
    const float *errors = shortlists->points->errors;
    float own_error = shortlists->queries->errors[query];
    int32_t count = list->count;
    for (int32_t i = 0; i < count; i++)
        most[i] = entries[i].least + 2 * (own_error + errors[entries[i].id]);
    /* The factor covers ties, and the rounding of the line above. */
    float radius = job->env->kernel->threshold(most, count, shortlists->needed) * (1 + 0x1p-20F);
    radius = LOF_MIN(radius, shortlists->radii[query]);

    int32_t kept = 0;
    for (int32_t i = 0; i < count; i++) {
        LofShortlisted entry = entries[i];
        entries[kept] = entry;
        kept += entry.least <= radius;
    }
    bool fits = kept < shortlists->capacity - shortlists->capacity / 8;
    shortlists->radii[query] = fits ? radius : -INFINITY;
    list->count = fits ? kept : 0;
    list->limit = (int32_t) LOF_MIN((int64_t) kept + kept / 2 + 8, shortlists->capacity);
}

LOF_INLINE void offer(const ListJob *job, float *scratch, int32_t query, LofShortlisted entry)
{
    const LofShortlists *shortlists = job->shortlists;
    LofShortlist *list = &shortlists->lists[query];
    /* Choosing the address spares a branch, and a cache miss if the entry is not wanted. */
    bool wanted = entry.least <= shortlists->radii[query];
    LofShortlisted *places[] = {(LofShortlisted *) scratch,
                                lof_shortlist_entries(shortlists, query) + list->count};
    *places[wanted] = entry;
    list->count += wanted;
    if (list->count >= list->limit)
        tighten(job, scratch, query);
}

static void offer_pairs(void *context, int worker, LofPanelPair *pair)
{
    const ListJob *job = context;
    const LofShortlists *shortlists = job->shortlists;
    const LofQuantized *queries = shortlists->queries;
    float *scratch = job->scratch + worker * job->stride;
    int32_t row = pair->first_row;
    int32_t column = pair->first_column;
    job->env->kernel->mark_pairs(pair, shortlists->radii + row,
                                 job->is_symmetric ? shortlists->radii + column : job->no_radii);

    for (int32_t i = 0; i < pair->marked_count; i++) {
        int32_t a = row + pair->marked[i] / LOF_PANEL;
        int32_t b = column + pair->marked[i] % LOF_PANEL;
        float square = pair->keys[pair->marked[i]] + queries->squares[a];
        float least = sqrtf(fabsf(square)) - (queries->errors[a] + shortlists->points->errors[b]);
        least = (least + fabsf(least)) / 2;
        offer(job, scratch, a, (LofShortlisted){least, b});
        if (job->is_symmetric)
            offer(job, scratch, b, (LofShortlisted){least, a});
    }
}

static void finish_lists(void *argument, int worker, int64_t begin, int64_t end)
{
    const ListJob *job = argument;
    for (int32_t query = (int32_t) begin; query < end; query++) {
        if (job->shortlists->lists[query].count >= job->shortlists->needed)
            tighten(job, job->scratch + worker * job->stride, query);
    }
}

static bool compare_all(LofEnv *env, LofShortlists *shortlists)
{
    ListJob job = {env, shortlists, shortlists->queries == shortlists->points,
                   .stride = (size_t) shortlists->capacity + 2 * (size_t) LOF_PADDING};
    job.scratch = LOF_NEW(env, float, job.stride * env->host.threads);
    for (int i = 0; i < LOF_PANEL; i++)
        job.no_radii[i] = -INFINITY;
    if (lof_visit_panels(env, shortlists->queries, shortlists->points, offer_pairs, &job))
        lof_parallel(env, shortlists->queries->count, 5.0 * shortlists->needed, finish_lists, &job);
    lof_free(env, job.scratch);
    return lof_ok(env);
}

bool lof_shortlists_build(LofEnv *env, LofShortlists *shortlists, const LofQuantized *queries,
                          const LofQuantized *points, int32_t needed, int32_t capacity)
{
    size_t padded = lof_divide_up(queries->count, LOF_PANEL) * LOF_PANEL;
    *shortlists = (LofShortlists){queries,
                                  points,
                                  needed,
                                  capacity,
                                  LOF_NEW(env, float, padded),
                                  LOF_NEW(env, LofShortlist, padded),
                                  LOF_NEW(env, LofShortlisted, padded * capacity)};
    if (!lof_ok(env))
        return false;
    for (size_t query = 0; query < padded; query++) {
        shortlists->radii[query] =
            lof_quantized_may_query(queries, (int32_t) query) ? INFINITY : -INFINITY;
        shortlists->lists[query] =
            (LofShortlist){0, (int32_t) LOF_MIN(2 * (int64_t) needed, capacity)};
    }
    return compare_all(env, shortlists);
}

void lof_shortlists_free(LofEnv *env, LofShortlists *shortlists)
{
    lof_free(env, shortlists->radii);
    lof_free(env, shortlists->lists);
    lof_free(env, shortlists->entries);
}
