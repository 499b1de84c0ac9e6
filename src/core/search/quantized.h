/*
 * Points coded as small integers, and the bound that keeps the dense filter exact.
 *
 * A point y, in the index's normalization, is coded as c = step * integers. Its `error` is at least
 *
 *      |y - c|  +  0x1.8p-11 * |c|  +  the rounding of y itself to float32.
 *
 * The integers' dot product is exact: bytes cannot overflow in LOF_MAX_DIMS terms, and a 16-bit
 * code is at most 46340 long, so that Cauchy-Schwarz keeps every partial sum in 31 bits. The kernel
 * finds K = |a|^2 + |b|^2 - 2 a.b in float32, with at most eight roundings' worth of error,
 * 2^-21 (|a|^2 + |b|^2). The root of that is below 0x1.7p-11 (|a| + |b|): the middle term, which
 * leaves room for the last few roundings. By the triangle inequality, the true distance is then
 * within error(a) + error(b) of sqrt(K).
 *
 * CPUs multiply unsigned bytes by signed ones, so one code gets a bias, and the other's offset
 * takes it back. AVX2 has no 32-bit sum of such products. It adds two, which must fit in 16 bits,
 * and those are summed modulo 2^16 over a run of words, in each half of a word. That is exact if
 * each half of each run is at most 181 long, by Cauchy-Schwarz again. encode.h sets the step to
 * suit.
 *
 * Among wide points the 8-bit filter leaves about twice the neighbours, and each costs a whole row
 * of float8 to read. So those points also have a fine code, a quarter of that size, with 1/256 of
 * the step. Its error is just over half a step in each coordinate, plus the roundings of y and c to
 * float32. Fine codes are subtracted first, so the rest of the arithmetic errs only by a share of
 * the distance, below 2^-24 for each coordinate.
 */
#ifndef LOF_QUANTIZED_H
#define LOF_QUANTIZED_H

#include "core/index/normalization.h"

#define LOF_PANEL 64 /* points compared with as many others in one call of the kernel */
#define LOF_STRIP 16 /* points whose words are interleaved */

/*
 * A point longer than this is left uncoded, and matches nothing. It is no neighbour of a query
 * whose length and radius are each within a quarter of this.
 */
#define LOF_CODE_RANGE 0x1p40F

typedef struct LofQuantized {
    int bits; /* 8 or 16 */
    int32_t count;
    int32_t room;       /* lof_code_room() */
    int32_t word_count; /* in one code */
    int32_t *words;
    int32_t run_count;
    int32_t *offsets; /* one for each run, laid out as the words are */

    /* For each point, up to a whole panel: */
    float *steps;
    float *squares; /* of the code's length; NaN if there is no code */
    float *errors;
    int32_t *fine; /* `room` 16-bit numbers each; NULL unless lof_has_fine_codes() */
    float *fine_errors;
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

/* Codes `count` of the points, evenly spread: all of them, or a sample. */
bool lof_quantize(LofEnv *env, LofQuantized *codes, const LofNormalization *normalization,
                  const LofPoints *points, int32_t count, int bits);
void lof_quantized_free(LofEnv *env, LofQuantized *codes);

static inline int32_t lof_code_word_count(int32_t dims, int bits)
{
    return (int32_t) lof_divide_up(dims, 32 / bits);
}

/* Coordinates, up to a whole number of the widest vectors, and of runs. */
static inline int32_t lof_code_room(int32_t dims)
{
    return (int32_t) lof_divide_up(dims, 32) * 32;
}

static inline bool lof_has_fine_codes(int32_t dims, int bits)
{
    return bits == 8 && dims >= 192;
}

static inline bool lof_code_may_query(const LofQuantized *codes, int32_t point)
{
    return codes->squares[point] <= LOF_CODE_RANGE * LOF_CODE_RANGE / 16;
}

/* Where a point's first number is, if each has `count`. The others follow at intervals of
 * LOF_STRIP. */
static inline size_t lof_strip_place(int32_t point, int32_t count)
{
    uint32_t place = (uint32_t) point % LOF_STRIP;
    return (size_t) (point - place) * count + place;
}

static inline int32_t *lof_code_offsets(const LofQuantized *codes, int32_t point)
{
    return codes->offsets + lof_strip_place(point, codes->run_count);
}

static inline int32_t *lof_code_words(const LofQuantized *codes, int32_t point)
{
    return codes->words + lof_strip_place(point, codes->word_count);
}

#endif
