#include "core/sources/custom.h"

#include "core/base/parallel.h"
#include "core/knn/nearest.h"
#include "core/score/scores.h"

#define BATCH 32 /* distances to ask for at once */

/* Points are the values that are no earlier one's copy. */
typedef struct Custom {
    LofSource source;
    const LofDistance *distance;
    const LofOptions *options;
    int32_t value_count;
    int32_t *value_of_point;
    int32_t *point_of_value;
    int32_t *weights;
    LofNearest nearest;
    LofList list;
} Custom;

/* Adds points from `begin` on to the list, up to the first at distance 0 if that is sought. */
static int32_t measure_points(LofEnv *env, Custom *custom, int32_t value, int32_t begin,
                              int32_t end, bool seeks_copy)
{
    const LofDistance *distance = custom->distance;
    LofList *list = &custom->list;
    for (; begin < end && lof_checkpoint(env); begin += BATCH) {
        int32_t count = LOF_MIN(end - begin, BATCH);
        if (!distance->measure(distance->self, value, custom->value_of_point + begin, count,
                               list->distances + list->count)) {
            lof_fail(env, LOF_CANCELED);
            break;
        }
        for (int32_t point = begin; point < begin + count; point++) {
            if (seeks_copy && list->distances[list->count] == 0)
                return point;
            list->ids[list->count++] = point;
        }
    }
    return -1;
}

/*
 * Copies need no list, so the lists grow with the points. The steps are counted down from the
 * values, so that the last copies only an eighth of them.
 */
static bool make_room_for(LofEnv *env, Custom *custom, int32_t point)
{
    if (point < custom->nearest.room)
        return true;
    int32_t room = custom->value_count;
    while (room / 8 > point)
        room /= 8;
    return lof_nearest_resize(env, &custom->nearest, room);
}

/* Each distance goes to the lists of both its ends. */
static bool add_value(LofEnv *env, Custom *custom, int32_t value)
{
    int32_t fresh = custom->source.query_count;
    custom->list.count = 0;
    int32_t copy = measure_points(env, custom, value, 0, fresh, true);
    if (!lof_ok(env))
        return false;
    custom->point_of_value[value] = copy >= 0 ? copy : fresh;
    if (++custom->weights[custom->point_of_value[value]] > custom->source.largest_pile)
        custom->source.largest_pile++;
    if (copy >= 0)
        return true;
    custom->value_of_point[fresh] = value;
    custom->source.point_count = ++custom->source.query_count;
    return make_room_for(env, custom, fresh) &&
           lof_nearest_offer(env, &custom->nearest, fresh, &custom->list) &&
           lof_nearest_fill(env, &custom->nearest, fresh, &custom->list);
}

static bool list_holds_neighborhood(const Custom *custom, int32_t point, double *k_distances)
{
    double horizon = custom->nearest.horizons[point];
    lof_find_k_distances(&custom->source, custom->options, point, &custom->list, k_distances);
    return isinf(horizon) ||
           lof_largest_magnitude(k_distances, lof_levels(custom->options)) * LOF_TIE < horizon;
}

static bool measure_again(LofEnv *env, Custom *custom, int32_t point)
{
    int32_t value = custom->value_of_point[point];
    custom->list.count = 0;
    measure_points(env, custom, value, 0, point, false);
    measure_points(env, custom, value, point + 1, custom->source.query_count, false);
    return lof_list_keep_nearest(env, &custom->list, custom->options->k_max);
}

static bool search_values(LofSource *source, LofEnv *env, const int32_t *queries, int32_t count,
                          LofSink *sink)
{
    Custom *custom = (Custom *) source;
    double *k_distances = LOF_NEW(env, double, lof_levels(custom->options));
    for (int32_t i = 0; i < count && lof_checkpoint(env); i++) {
        int32_t point = queries ? queries[i] : i;
        LofList listed = lof_nearest_list(&custom->nearest, point);
        env->progress = (double) i / count;
        lof_list_copy(&listed, listed.count, custom->list);
        custom->list.count = listed.count;
        if (list_holds_neighborhood(custom, point, k_distances) ||
            measure_again(env, custom, point))
            sink->take(sink, 0, point, &custom->list);
    }
    lof_free(env, k_distances);
    return lof_ok(env);
}

bool lof_custom_scores(LofEnv *env, const LofDistance *distance, int32_t count,
                       const LofOptions *options, double *scores)
{
    Custom custom = {.distance = distance,
                     .options = options,
                     .value_count = count,
                     .value_of_point = LOF_NEW(env, int32_t, count),
                     .point_of_value = LOF_NEW(env, int32_t, count),
                     .weights = LOF_NEW_ZEROED(env, int32_t, count)};
    custom.source = (LofSource){.search = search_values,
                                .queries_are_points = true,
                                .weights = custom.weights,
                                .pile_dimensions = 1};

    /* Distances such as edit counts tie a great deal, so the lists are roomy. */
    custom.nearest.capacity = (int32_t) LOF_MIN(4 * (int64_t) options->k_max + 176, count);
    if (!lof_list_reserve(env, &custom.list, count))
        return false;
    lof_begin_phase(env, "measuring distances");
    for (int32_t value = 0; value < count && add_value(env, &custom, value); value++)
        env->progress = (double) value / count * value / count;

    LofKnnGraph knn;
    LofScores by_point;
    if (!lof_ok(env) || !lof_knn_build(env, &knn, &custom.source, options) ||
        !lof_scores_compute(env, &by_point, &knn, custom.weights))
        return false;
    for (int32_t value = 0; value < count; value++)
        scores[value] = by_point.scores[custom.point_of_value[value]];
    return true;
}
