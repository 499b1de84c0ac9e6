/* Exact norms, in float8. The order of every sum is fixed, whatever the vectors' width. */
#ifndef LOF_SIMD_NORMS_H
#define LOF_SIMD_NORMS_H

enum {
    SUM_LANES = 8,
    SUM_VECTORS = SUM_LANES / DOUBLES,
    AT_ONCE = DOUBLES / 2 /* wide points that are measured together */
};

/* Below this, a square that underflowed could have mattered. */
#define LEAST_SAFE_NORM 1e-140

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

LOF_INLINE double total_of(LofNorm norm, const Doubles sums[SUM_VECTORS])
{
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

/* Adds the SUM_LANES coordinates from j on, less any that are not `fresh`. */
LOF_INLINE void add_step(LofNorm norm, const double *weights, const int64_t *fresh,
                         const double *query, const double *const points[AT_ONCE], size_t j,
                         Doubles sums[AT_ONCE][SUM_VECTORS])
{
    UNROLLED
    for (size_t v = 0, at = j; v < SUM_VECTORS; v++, at += DOUBLES) {
        Doubles factors = load_doubles(weights + at);
        if (fresh)
            factors = (Doubles) ((Longs) factors & load_longs(fresh + v * DOUBLES));
        UNROLLED
        for (int p = 0; p < AT_ONCE; p++)
            sums[p][v] = add_gaps(norm, sums[p][v], load_doubles(query + at),
                                  load_doubles(points[p] + at), factors);
    }
}

LOF_INLINE void choose_points(LofPoints points, const int32_t *ids, int32_t first, int32_t count,
                              const double *chosen[AT_ONCE])
{
    UNROLLED
    for (int p = 0; p < AT_ONCE; p++)
        chosen[p] = lof_point(&points, ids[LOF_MIN(first + p, count - 1)]);
}

/*
 * Takes whole steps over up to `whole` coordinates. The last step ends at the last coordinate, with
 * weight 0 on those already taken.
 */
LOF_INLINE void wide_sums(LofNorm norm, size_t whole, const LofGeometry *geometry,
                          const double *query, LofPoints points, const int32_t *ids, int32_t count,
                          double *restrict totals)
{
    static const int64_t last_lanes[] = {0, 0, 0, 0, 0, 0, 0, 0, -1, -1, -1, -1, -1, -1, -1, -1};
    const double *weights = geometry->weights;
    size_t dims = geometry->dims;
    store_doubles(totals + count - count % DOUBLES, all_doubles(1));
    for (int32_t i = 0; i < count; i += AT_ONCE) {
        const double *chosen[AT_ONCE];
        const double *next[AT_ONCE];
        choose_points(points, ids, i, count, chosen);
        choose_points(points, ids, i + AT_ONCE, count, next);
        Doubles sums[AT_ONCE][SUM_VECTORS] = {0};
        size_t j = 0;
        for (; j + SUM_LANES <= whole; j += SUM_LANES) {
            UNROLLED
            for (int p = 0; p < AT_ONCE; p++) {
                if (whole > SUM_LANES)
                    __builtin_prefetch(next[p] + j);
            }
            add_step(norm, weights, NULL, query, chosen, j, sums);
        }
        if (j < dims)
            add_step(norm, weights, last_lanes + dims - j, query, chosen, dims - SUM_LANES, sums);
        UNROLLED
        for (int p = 0; p < AT_ONCE; p++)
            totals[i + p] = total_of(norm, sums[p]);
    }
}

static void redo_unsafe(const LofGeometry *geometry, const double *query, const LofPoints *points,
                        const int32_t *ids, int32_t count, double *norms)
{
    double least = geometry->norm == LOF_NORM_2 ? LEAST_SAFE_NORM : DBL_MIN;
    for (int32_t i = 0; i < count; i++) {
        if (!(norms[i] >= least && norms[i] <= DBL_MAX))
            norms[i] = lof_safe_norm(geometry, query, lof_point(points, ids[i]));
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
    if (dims < SUM_LANES) {
        all_safe = finish_norms(norm, dims, geometry, query, *points, ids, count, norms);
    } else {
        if (dims < 2 * SUM_LANES)
            wide_sums(norm, SUM_LANES, geometry, query, *points, ids, count, norms);
        else
            wide_sums(norm, dims, geometry, query, *points, ids, count, norms);
        all_safe = finish_norms(norm, 0, geometry, query, *points, ids, count, norms);
    }
    if (!all_safe)
        redo_unsafe(geometry, query, points, ids, count, norms);
}

__attribute__((noinline)) static void any_norms(const LofGeometry *geometry, const double *query,
                                                const LofPoints *points, const int32_t *ids,
                                                int32_t count, double *norms)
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
            norms[i] = lof_safe_norm(geometry, query, lof_point(points, ids[i]));
        break;
    }
}

LOF_INLINE bool packed_norms(int32_t dims, const LofGeometry *geometry, const double *query,
                             const LofPoints *points, const int32_t *ids, int32_t count,
                             double *restrict norms)
{
    LofPoints packed = {points->values, .count = points->count, .width = dims};
    return geometry->dims == dims && points->width == dims && !points->slots &&
           finish_norms(LOF_NORM_2, dims, geometry, query, packed, ids, count, norms);
}

/* For two or three Euclidean coordinates, the general setting out costs more than the sums. */
static void exact_norms(const LofGeometry *geometry, const double *query, const LofPoints *points,
                        const int32_t *ids, int32_t count, double *norms)
{
    if (geometry->norm != LOF_NORM_2 ||
        !(packed_norms(2, geometry, query, points, ids, count, norms) ||
          packed_norms(3, geometry, query, points, ids, count, norms)))
        any_norms(geometry, query, points, ids, count, norms);
}

#endif
