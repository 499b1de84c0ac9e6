/*
 * Points rounded to vectors of small integers, and the bound that keeps the dense filter exact.
 *
 * A normalized point y is quantized to c = step * integers. Its `error` is at least
 *
 *      |y - c|  +  0x1.8p-11 * |c|  +  the rounding of y itself to float32.
 *
 * The integers' dot product is exact: bytes cannot overflow in LOF_MAX_DIMS terms, and a 16-bit
 * vector is at most 46340 long, so that Cauchy-Schwarz keeps every partial sum in 31 bits. The
 * kernel finds K = |a|^2 + |b|^2 - 2 a.b in float32, with at most eight roundings' worth of error,
 * 2^-21 (|a|^2 + |b|^2). The root of that is below 0x1.7p-11 (|a| + |b|): the middle term, which
 * leaves room for the last few roundings. By the triangle inequality, the true distance is then
 * within error(a) + error(b) of sqrt(K).
 *
 * CPUs multiply unsigned bytes by signed ones, so one vector gets a bias, and the other's offset
 * takes it back. AVX2 has no 32-bit sum of such products. It adds two, which must fit in 16 bits,
 * and those are summed modulo 2^16 over a run of words, in each half of a word. That is exact if
 * each half of each run is at most 181 long, by Cauchy-Schwarz again. simd/quantize.h sets the step
 * to suit.
 */
#ifndef LOF_QUANTIZED_H
#define LOF_QUANTIZED_H

#include "core/index/normalization.h"

#define LOF_PANEL 64 /* points compared with as many others in one call of the kernel */
#define LOF_STRIP 16 /* points whose words are interleaved */

/*
 * A point longer than this is left out, and matches nothing. It is no neighbour of a query
 * whose length and radius are each within a quarter of this.
 */
#define LOF_QUANTIZED_RANGE 0x1p40F

typedef struct LofQuantized {
    int bits; /* 8 or 16 */
    int32_t count;
    int32_t room;       /* lof_padded_dims() */
    int32_t word_count; /* in one vector */
    int32_t *words;
    int32_t *biased_words; /* the same bytes with the bias; NULL for 16 bits */
    int32_t run_count;
    int32_t *offsets; /* one for each run, laid out as the words are */

    /* For each point, up to a whole panel: */
    float *steps;
    float *squares; /* of the vector's length; NaN if the point is left out */
    float *errors;
} LofQuantized;

typedef struct LofPanelPair {
    _Alignas(64) float keys[LOF_PANEL * LOF_PANEL]; /* K less the row's square, row by row */
    uint16_t marked[LOF_PANEL * LOF_PANEL];         /* keys within either point's radius */
    int32_t marked_count;

    const LofQuantized *rows;
    const LofQuantized *columns;
    int32_t first_row;
    int32_t first_column;
    bool is_diagonal; /* the same points twice: each pair counts once */
} LofPanelPair;

/* Quantizes `count` of the points, evenly spread: all of them, or a sample. */
bool lof_quantize(LofEnv *env, LofQuantized *quantized, const LofNormalization *normalization,
                  const LofPoints *points, int32_t count, int bits);
void lof_quantized_free(LofEnv *env, LofQuantized *quantized);

static inline int32_t lof_word_count(int32_t dims, int bits)
{
    return (int32_t) lof_divide_up(dims, 32 / bits);
}

/* Coordinates, up to a whole number of the widest vectors, and of runs. */
static inline int32_t lof_padded_dims(int32_t dims)
{
    return (int32_t) lof_divide_up(dims, 32) * 32;
}

static inline bool lof_quantized_may_query(const LofQuantized *quantized, int32_t point)
{
    return quantized->squares[point] <= LOF_QUANTIZED_RANGE * LOF_QUANTIZED_RANGE / 16;
}

/* Where the first of a point's `count` numbers is. The others follow at intervals of LOF_STRIP. */
static inline size_t lof_strip_start(int32_t point, int32_t count)
{
    uint32_t place = (uint32_t) point % LOF_STRIP;
    return (size_t) (point - place) * count + place;
}

static inline int32_t *lof_quantized_offsets(const LofQuantized *quantized, int32_t point)
{
    return quantized->offsets + lof_strip_start(point, quantized->run_count);
}

static inline int32_t *lof_quantized_words(const LofQuantized *quantized, int32_t point)
{
    return quantized->words + lof_strip_start(point, quantized->word_count);
}

#endif
