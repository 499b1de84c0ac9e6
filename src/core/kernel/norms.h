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

LOF_INLINE void narrow_sums(LofNorm norm, int32_t dims, const double *weights, const double *query,
                            LofPoints points, const int32_t *ids, int32_t count,
                            double *restrict sums)
{
    for (int32_t i = 0; i < count; i++) {
        const double *point = lof_point(&points, ids[i]);
        double sum = 0;
        for (int32_t j = 0; j < dims; j++) {
            double gap = (query[j] - point[j]) * weights[j];
            double term = norm == LOF_NORM_2 ? gap * gap : fabs(gap);
            sum = norm == LOF_NORM_MAX ? LOF_MAX(term, sum) : j == 0 ? term : sum + term;
        }
        sums[i] = sum;
    }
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

LOF_INLINE void find_sums(LofNorm norm, const LofGeometry *geometry, const double *query,
                          LofPoints points, const int32_t *ids, int32_t count,
                          double *restrict sums)
{
    const double *weights = geometry->weights;
    int32_t dims = geometry->dims;
    if (dims == 2) {
        narrow_sums(norm, 2, weights, query, points, ids, count, sums);
    } else if (dims == 3) {
        narrow_sums(norm, 3, weights, query, points, ids, count, sums);
    } else if (dims < SUM_LANES) {
        narrow_sums(norm, dims, weights, query, points, ids, count, sums);
    } else if (dims < 2 * SUM_LANES) {
        for (int32_t i = 0; i < count; i++)
            sums[i] =
                wide_sum(norm, SUM_LANES, dims, weights, query, lof_point(&points, ids[i]), NULL);
    } else {
        for (int32_t i = 0; i < count; i++)
            sums[i] = wide_sum(norm, dims, dims, weights, query, lof_point(&points, ids[i]),
                               lof_point(&points, ids[LOF_MIN(i + PREFETCHED, count - 1)]));
    }
}

LOF_INLINE void norms_of(LofNorm norm, const LofGeometry *geometry, const double *query,
                         const LofPoints *points, const int32_t *ids, int32_t count,
                         double *restrict norms)
{
    store_doubles(norms + count - count % DOUBLES, all_doubles(1));
    find_sums(norm, geometry, query, *points, ids, count, norms);
    double least = norm == LOF_NORM_2 ? LEAST_SAFE_NORM : DBL_MIN;
    Longs is_safe = all_longs(-1);
    for (int32_t i = 0; i < count; i += DOUBLES) {
        Doubles found = load_doubles(norms + i);
        if (norm == LOF_NORM_2)
            found = sqrt_doubles(found);
        store_doubles(norms + i, found);
        is_safe &= (Longs) (found >= least) & (Longs) (found <= DBL_MAX);
    }
    bool all_safe = !bits_at_most((Floats) is_safe, all_floats(0)); /* all ones is a NaN */
    for (int32_t i = 0; !all_safe && i < count; i++) {
        if (!(norms[i] >= least && norms[i] <= DBL_MAX))
            norms[i] = lof_careful_norm(geometry, query, lof_point(points, ids[i]));
    }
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
