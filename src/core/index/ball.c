#include "core/index/ball.h"

#include "core/base/kernel.h"

#define TOO_FEW_TO_FILTER 8

LofBall lof_ball_around(const LofIndex *index, int32_t point, double radius, float *room)
{
    LofBall ball = {index, lof_point(&index->tree->points, point), .normalized = room};
    lof_normalize(&index->normalization, ball.centre, room, 1);
    ball.error = lof_normalization_error(&index->normalization, room);
    lof_ball_resize(&ball, radius);
    return ball;
}

void lof_ball_resize(LofBall *ball, double radius)
{
    const LofGeometry *geometry = ball->index->tree->geometry;
    LofFilter filter = lof_filter_for(geometry);
    ball->norm = lof_norm_bound(geometry, radius);
    double norm = ball->norm * ball->index->normalization.scale;
    double key = filter.squares ? norm * norm : norm;
    ball->bound = lof_filter_bound(&filter, (float) LOF_MIN(key, FLT_MAX), ball->error);
}

int lof_ball_scan(const LofBall *ball, LofEnv *env, const LofNode *leaf, uint64_t wanted,
                  LofLeafScan *scan)
{
    const LofTree *tree = ball->index->tree;
    if (ball->bound < FLT_MAX && __builtin_popcountll(wanted) > TOO_FEW_TO_FILTER)
        wanted &= env->kernel->leaf_within(tree->geometry, lof_index_block(ball->index, leaf->leaf),
                                           ball->normalized, ball->bound);
    int count = 0;
    while (wanted)
        scan->ids[count++] = leaf->begin + lof_pop_bit(&wanted);
    if (count > 0)
        lof_measure(env, tree->geometry, ball->centre, &tree->points, scan->ids, count,
                    scan->distances);
    return count;
}
