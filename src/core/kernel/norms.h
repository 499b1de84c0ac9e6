/* Exact norms, in float8. The order of every sum is fixed, whatever the vectors' width. */
#ifndef LOF_KERNEL_NORMS_H
#define LOF_KERNEL_NORMS_H

enum {
    SUM_LANES = 8,
    SUM_VECTORS = SUM_LANES / DOUBLES
};

/* Below this, a square that underflowed could have mattered. */
#define LEAST_SAFE_SUM 1e-280

LOF_INLINE double combine(LofNorm norm, double sum, double term)
{
    return norm == LOF_NORM_MAX ? LOF_MAX(term, sum) : sum + term;
}

LOF_INLINE double narrow_sum(LofNorm norm, int32_t dims, const double *weights, const double *a,
                             const double *b)
{
    double sum = 0;
    for (int32_t j = 0; j < dims; j++) {
        double gap = (a[j] - b[j]) * weights[j];
        sum = combine(norm, sum, norm == LOF_NORM_2 ? gap * gap : fabs(gap));
    }
    return sum;
}

LOF_INLINE Doubles add_gaps(LofNorm norm, Doubles sums, const double *a, const double *b,
                            Doubles weights)
{
    Doubles gaps = (load_doubles(a) - load_doubles(b)) * weights;
    if (norm == LOF_NORM_2)
        return sums + gaps * gaps;
    return norm == LOF_NORM_1 ? sums + abs_doubles(gaps) : max_doubles(abs_doubles(gaps), sums);
}

/* The last step ends at the last coordinate, with weight 0 on those already taken. */
LOF_INLINE double wide_sum(LofNorm norm, int32_t dims, const double *weights, const double *a,
                           const double *b)
{
    static const int64_t last_lanes[] = {0, 0, 0, 0, 0, 0, 0, 0, -1, -1, -1, -1, -1, -1, -1, -1};
    Doubles sums[SUM_VECTORS] = {0};
    size_t j = 0;
    for (; j + SUM_LANES <= (size_t) dims; j += SUM_LANES) {
        UNROLLED
        for (size_t v = 0, at = j; v < SUM_VECTORS; v++, at += DOUBLES)
            sums[v] = add_gaps(norm, sums[v], a + at, b + at, load_doubles(weights + at));
    }
    if (j < (size_t) dims) {
        UNROLLED
        for (size_t v = 0, at = dims - SUM_LANES; v < SUM_VECTORS; v++, at += DOUBLES) {
            Longs fresh = load_longs(last_lanes + SUM_LANES + at - j);
            Doubles masked = (Doubles) ((Longs) load_doubles(weights + at) & fresh);
            sums[v] = add_gaps(norm, sums[v], a + at, b + at, masked);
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

LOF_INLINE void norms_of(LofNorm norm, int32_t dims, const LofGeometry *geometry,
                         const double *query, const LofPoints *points, const int32_t *ids,
                         int32_t count, double *restrict norms)
{
    const double *weights = geometry->weights;
    LofPoints local = *points;
    double least = DBL_MAX;
    double total = 0;
    store_doubles(norms + count - count % DOUBLES, all_doubles(1));
    for (int32_t i = 0; i < count; i++) {
        const double *point = lof_point(&local, ids[i]);
        double sum = dims < SUM_LANES ? narrow_sum(norm, dims, weights, query, point)
                                      : wide_sum(norm, dims, weights, query, point);
        norms[i] = sum;
        least = LOF_MIN(sum, least);
        total += sum;
    }
    double safe = norm == LOF_NORM_2 ? LEAST_SAFE_SUM : 0;
    if (least >= safe && total <= DBL_MAX) {
        for (int32_t i = 0; norm == LOF_NORM_2 && i < count; i += DOUBLES)
            store_doubles(norms + i, sqrt_doubles(load_doubles(norms + i)));
        return;
    }
    for (int32_t i = 0; i < count; i++) {
        if (!(norms[i] >= safe && norms[i] <= DBL_MAX))
            norms[i] = lof_careful_norm(geometry, query, lof_point(points, ids[i]));
        else if (norm == LOF_NORM_2)
            norms[i] = sqrt(norms[i]);
    }
}

LOF_INLINE void norms_by_dims(LofNorm norm, const LofGeometry *geometry, const double *query,
                              const LofPoints *points, const int32_t *ids, int32_t count,
                              double *norms)
{
    if (geometry->dims == 2)
        norms_of(norm, 2, geometry, query, points, ids, count, norms);
    else if (geometry->dims == 3)
        norms_of(norm, 3, geometry, query, points, ids, count, norms);
    else
        norms_of(norm, geometry->dims, geometry, query, points, ids, count, norms);
}

static void exact_norms(const LofGeometry *geometry, const double *query, const LofPoints *points,
                        const int32_t *ids, int32_t count, double *norms)
{
    switch (geometry->norm) {
    case LOF_NORM_2:
        norms_by_dims(LOF_NORM_2, geometry, query, points, ids, count, norms);
        break;
    case LOF_NORM_1:
        norms_by_dims(LOF_NORM_1, geometry, query, points, ids, count, norms);
        break;
    case LOF_NORM_MAX:
        norms_by_dims(LOF_NORM_MAX, geometry, query, points, ids, count, norms);
        break;
    case LOF_NORM_P:
        for (int32_t i = 0; i < count; i++)
            norms[i] = lof_careful_norm(geometry, query, lof_point(points, ids[i]));
        break;
    }
}

#endif
