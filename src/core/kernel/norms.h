/* Exact norms, in float8. The order of every sum is fixed, whatever the vectors' width. */
#ifndef LOF_KERNEL_NORMS_H
#define LOF_KERNEL_NORMS_H

enum {
    SUM_LANES = 8,
    SUM_VECTORS = SUM_LANES / DOUBLES
};

/* Below this, a square that underflowed could have mattered. */
#define LEAST_SAFE_NORM 1e-140

#define PREFETCHED 2 /* points ahead of the one being measured */

LOF_INLINE Doubles add_gaps(LofNorm norm, Doubles sums, Doubles a, Doubles b, Doubles weights)
{
    Doubles gaps = (a - b) * weights;
    if (norm == LOF_NORM_2)
        return sums + gaps * gaps;
    return norm == LOF_NORM_1 ? sums + abs_doubles(gaps) : max_doubles(abs_doubles(gaps), sums);
}

/* One point to a lane, with the first repeated if there are too few. */
LOF_INLINE Doubles narrow_sums(LofNorm norm, int32_t dims, const double *weights,
                               const double *query, LofPoints points, const int32_t *ids,
                               int32_t count)
{
    const double *chosen[DOUBLES];
    UNROLLED
    for (int lane = 0; lane < DOUBLES; lane++)
        chosen[lane] = lof_point(&points, ids[lane < count ? lane : 0]);
    Doubles sums = {0};
    Doubles axes[2] = {0};
    int32_t j = 0;
    for (; j + 2 <= dims; j += 2) {
        load_two_axes(chosen, j, axes);
        UNROLLED
        for (int i = 0; i < 2; i++)
            sums = add_gaps(norm, sums, all_doubles(query[j + i]), axes[i],
                            all_doubles(weights[j + i]));
    }
    if (j == dims)
        return sums;
    if (j > 0) {
        load_two_axes(chosen, j - 1, axes);
    } else {
        UNROLLED
        for (int lane = 0; lane < DOUBLES; lane++)
            axes[1][lane] = chosen[lane][0];
    }
    return add_gaps(norm, sums, all_doubles(query[j]), axes[1], all_doubles(weights[j]));
}

/*
 * Takes whole steps over up to `whole` coordinates. The last step ends at the last coordinate, with
 * weight 0 on those already taken.
 */
LOF_INLINE double wide_sum(LofNorm norm, size_t whole, int32_t dims, const double *weights,
                           const double *a, const double *b, const double *next)
{
    static const int64_t last_lanes[] = {0, 0, 0, 0, 0, 0, 0, 0, -1, -1, -1, -1, -1, -1, -1, -1};
    Doubles sums[SUM_VECTORS] = {0};
    size_t j = 0;
    for (; j + SUM_LANES <= whole; j += SUM_LANES) {
        if (whole > SUM_LANES)
            __builtin_prefetch(next + j);
        UNROLLED
        for (size_t v = 0, at = j; v < SUM_VECTORS; v++, at += DOUBLES)
            sums[v] = add_gaps(norm, sums[v], load_doubles(a + at), load_doubles(b + at),
                               load_doubles(weights + at));
    }
    if (j < (size_t) dims) {
        UNROLLED
        for (size_t v = 0, at = dims - SUM_LANES; v < SUM_VECTORS; v++, at += DOUBLES) {
            Longs fresh = load_longs(last_lanes + SUM_LANES + at - j);
            Doubles masked = (Doubles) ((Longs) load_doubles(weights + at) & fresh);
            sums[v] = add_gaps(norm, sums[v], load_doubles(a + at), load_doubles(b + at), masked);
        }
    }

    typedef double Pair __attribute__((vector_size(16)));
    Pair pairs[SUM_LANES / 2];
    memcpy(pairs, sums, sizeof pairs);
    if (norm != LOF_NORM_MAX) {
        Pair pair = (pairs[0] + pairs[2]) + (pairs[1] + pairs[3]);
        return pair[0] + pair[1];
    }
    double largest = 0;
    for (int lane = 0; lane < SUM_LANES; lane++)
        largest = LOF_MAX(pairs[lane / 2][lane % 2], largest);
    return largest;
}

LOF_INLINE void wide_sums(LofNorm norm, const LofGeometry *geometry, const double *query,
                          LofPoints points, const int32_t *ids, int32_t count,
                          double *restrict sums)
{
    const double *weights = geometry->weights;
    int32_t dims = geometry->dims;
    store_doubles(sums + count - count % DOUBLES, all_doubles(1));
    if (dims < 2 * SUM_LANES) {
        for (int32_t i = 0; i < count; i++)
            sums[i] =
                wide_sum(norm, SUM_LANES, dims, weights, query, lof_point(&points, ids[i]), NULL);
    } else {
        for (int32_t i = 0; i < count; i++)
            sums[i] = wide_sum(norm, dims, dims, weights, query, lof_point(&points, ids[i]),
                               lof_point(&points, ids[LOF_MIN(i + PREFETCHED, count - 1)]));
    }
}

static void redo_unsafe(const LofGeometry *geometry, const double *query, const LofPoints *points,
                        const int32_t *ids, int32_t count, double *norms)
{
    double least = geometry->norm == LOF_NORM_2 ? LEAST_SAFE_NORM : DBL_MIN;
    for (int32_t i = 0; i < count; i++) {
        if (!(norms[i] >= least && norms[i] <= DBL_MAX))
            norms[i] = lof_careful_norm(geometry, query, lof_point(points, ids[i]));
    }
}

/* Returns whether all are safe. `narrow_dims` is 0 if `norms` holds the sums already. */
LOF_INLINE bool finish_norms(LofNorm norm, int32_t narrow_dims, const LofGeometry *geometry,
                             const double *query, LofPoints points, const int32_t *ids,
                             int32_t count, double *restrict norms)
{
    /* With room for rounding, so that no norm escapes redo_unsafe() for the company that it has. */
    double least = norm == LOF_NORM_2 ? 2 * LEAST_SAFE_NORM * LEAST_SAFE_NORM : DBL_MIN;
    Longs is_safe = all_longs(-1);
    for (int32_t i = 0; i < count; i += DOUBLES) {
        Doubles sums = narrow_dims ? narrow_sums(norm, narrow_dims, geometry->weights, query,
                                                 points, ids + i, count - i)
                                   : load_doubles(norms + i);
        store_doubles(norms + i, norm == LOF_NORM_2 ? sqrt_doubles(sums) : sums);
        is_safe &= (Longs) (sums >= least) & (Longs) (sums <= DBL_MAX);
    }
    return !bits_at_most((Floats) is_safe, all_floats(0)); /* all ones is a NaN */
}

LOF_INLINE void norms_of(LofNorm norm, const LofGeometry *geometry, const double *query,
                         const LofPoints *points, const int32_t *ids, int32_t count,
                         double *restrict norms)
{
    int32_t dims = geometry->dims;
    bool all_safe;
    if (dims == 2 && points->width == 2 && !points->slots) {
        LofPoints pairs = {points->values, NULL, points->count, 2};
        all_safe = finish_norms(norm, 2, geometry, query, pairs, ids, count, norms);
    } else if (dims < SUM_LANES) {
        all_safe = finish_norms(norm, dims, geometry, query, *points, ids, count, norms);
    } else {
        wide_sums(norm, geometry, query, *points, ids, count, norms);
        all_safe = finish_norms(norm, 0, geometry, query, *points, ids, count, norms);
    }
    if (!all_safe)
        redo_unsafe(geometry, query, points, ids, count, norms);
}

static void exact_norms(const LofGeometry *geometry, const double *query, const LofPoints *points,
                        const int32_t *ids, int32_t count, double *norms)
{
    switch (geometry->norm) {
    case LOF_NORM_2:
        norms_of(LOF_NORM_2, geometry, query, points, ids, count, norms);
        break;
    case LOF_NORM_1:
        norms_of(LOF_NORM_1, geometry, query, points, ids, count, norms);
        break;
    case LOF_NORM_MAX:
        norms_of(LOF_NORM_MAX, geometry, query, points, ids, count, norms);
        break;
    case LOF_NORM_P:
        for (int32_t i = 0; i < count; i++)
            norms[i] = lof_careful_norm(geometry, query, lof_point(points, ids[i]));
        break;
    }
}

#endif
