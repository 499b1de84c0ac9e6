/* Fine codes, which rule out most of what the 8-bit filter leaves. quantized.h has their bound. */
#ifndef LOF_SIMD_FINE_CODES_H
#define LOF_SIMD_FINE_CODES_H

#include "core/search/quantized.h"

#define FINE_STEPS 256 /* in one step of the 8-bit code */

/* Each vector of words holds two vectors of coordinates, in its low halves and its high halves. */
LOF_INLINE int32_t *fine_code(const LofQuantized *codes, int32_t point)
{
    return codes->fine + (size_t) point * (codes->room / 2);
}

/* `inverse` is that of the 8-bit step. */
LOF_INLINE void store_fine_code(const LofQuantized *codes, int32_t point, const float *values,
                                float inverse)
{
    int32_t *code = fine_code(codes, point);
    for (size_t w = 0, words = codes->room / 2; w < words; w += FLOATS) {
        Ints halves[2];
        UNROLLED
        for (size_t v = 0; v < 2; v++) {
            Floats steps = load_floats(values + 2 * w + v * FLOATS) * (inverse * FINE_STEPS);
            halves[v] = __builtin_convertvector((steps + 0x1.8p23F) - 0x1.8p23F, Ints);
        }
        store_ints(code + w, (halves[0] & UINT16_MAX) | halves[1] * 65536);
    }
}

LOF_INLINE Floats half_of(const int32_t *words, int high)
{
    typedef uint32_t Bits __attribute__((vector_size(VECTOR_BYTES)));
    Ints top = (Ints) ((Bits) load_ints(words) << (high ? 0 : 16));
    return __builtin_convertvector(top >> 16, Floats);
}

static int32_t keep_finely_within(const LofQuantized *queries, int32_t query,
                                  const LofQuantized *points, int32_t *ids, int32_t count,
                                  float reach)
{
    int32_t room = points->room;
    const int32_t *own = fine_code(queries, query);
    float own_step = queries->steps[query] / FINE_STEPS;
    float widening = 1 + (float) (room + 16) * 0x1p-24F;
    int32_t kept = 0;
    for (int32_t i = 0; i < count; i++) {
        int32_t id = ids[i];
        const int32_t *code = fine_code(points, id);
        const int32_t *next = fine_code(points, ids[LOF_MIN(i + 1, count - 1)]);
        float step = points->steps[id] / FINE_STEPS;
        Floats squares[2] = {0};
        for (int32_t w = 0; w < room / 2; w += FLOATS) {
            __builtin_prefetch(next + w);
            UNROLLED
            for (int v = 0; v < 2; v++) {
                Floats gaps = half_of(own + w, v) * own_step - half_of(code + w, v) * step;
                squares[v] = multiply_add(gaps, gaps, squares[v]);
            }
        }
        float bound = (reach + queries->fine_errors[query] + points->fine_errors[id]) * widening;
        ids[kept] = id;
        kept += sqrtf(sum_of_lanes(squares[0] + squares[1])) <= bound;
    }
    return kept;
}

#endif
