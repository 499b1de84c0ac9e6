#include "core/base/order.h"

#include "core/base/numbers.h"
#include "core/base/parallel.h"

#define STRETCH (1 << 20) /* values between checkpoints */

/* Moves the values below the pivot (or not above it) to the front, with no branch on them. */
LOF_INLINE int32_t move_to_front(LofEnv *env, double *values, int32_t count, double pivot,
                                 bool with_equal)
{
    int32_t moved = 0;
    for (int32_t i = 0; i < count && (i == 0 || lof_checkpoint(env));) {
        for (int32_t end = i + LOF_MIN(count - i, STRETCH); i < end; i++) {
            double value = values[i];
            values[i] = values[moved];
            values[moved] = value;
            moved += with_equal ? value <= pivot : value < pivot;
        }
    }
    return moved;
}

static double random_pivot(const double *values, int32_t count, uint64_t *state)
{
    double picks[3];
    for (int i = 0; i < 3; i++) {
        *state = *state * UINT64_C(6364136223846793005) + 1;
        picks[i] = values[((*state >> 32) * (uint64_t) count) >> 32];
    }
    double low = LOF_MIN(picks[0], picks[1]);
    double high = LOF_MAX(picks[0], picks[1]);
    return LOF_CLAMP(picks[2], low, high);
}

double lof_select(LofEnv *env, double *values, int32_t count, int32_t position)
{
    uint64_t state = (uint64_t) count;
    while (count > 1 && lof_ok(env)) {
        double pivot = random_pivot(values, count, &state);
        int32_t skipped = move_to_front(env, values, count, pivot, false);
        if (position < skipped) {
            count = skipped;
            continue;
        }
        if (skipped == 0) {
            skipped = move_to_front(env, values, count, pivot, true);
            if (position < skipped)
                return pivot;
        }
        values += skipped;
        count -= skipped;
        position -= skipped;
    }
    return values[0];
}

double lof_quantile(LofEnv *env, double *values, int32_t count, double fraction)
{
    double position = fraction * (count - 1);
    int32_t below = (int32_t) position;
    double low = lof_select(env, values, count, below);
    if (position == below)
        return low;

    double high = INFINITY;
    for (int32_t i = below + 1; i < count; i++)
        high = LOF_MIN(values[i], high);
    double share = position - below;
    return isinf(high - low) ? low * (1 - share) + high * share : low + (high - low) * share;
}
