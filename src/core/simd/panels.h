/* Integer dot products of two panels of quantized points, a tile at a time. */
#ifndef LOF_SIMD_PANELS_H
#define LOF_SIMD_PANELS_H

#include "core/search/quantized.h"

enum {
    PRODUCT_VECTORS = 2,
    PRODUCT_COLUMNS = PRODUCT_VECTORS * FLOATS
};

typedef Ints Products[PRODUCT_ROWS][PRODUCT_VECTORS];

LOF_INLINE Ints add_products(int bits, Ints sums, Ints columns, Ints row)
{
#if HAS_8_BIT_PRODUCT
    if (bits == 8)
        return add_products_8(sums, columns, row);
#endif
    (void) bits;
    return add_products_16(sums, columns, row);
}

/* Runs over the rows r and the vectors v of a tile. */
#define FOR_EACH_PRODUCT()                                                                         \
    UNROLLED for (int r = 0; r < PRODUCT_ROWS; r++)                                                \
        UNROLLED for (int v = 0; v < PRODUCT_VECTORS; v++)

/* Sums the products of `count` words from `first` on, which for bytes must be one run. */
LOF_INLINE void multiply_words(int bits, const LofPanelPair *pair, int row, int column,
                               size_t first, size_t count, Products sums)
{
    const int32_t *row_words = lof_quantized_words(pair->rows, pair->first_row + row);
    const int32_t *offsets = lof_quantized_offsets(pair->rows, pair->first_row + row) +
                             (BYTE_RUN ? first / BYTE_RUN * LOF_STRIP : 0);
    const int32_t *column_words =
        (bits == 8 ? pair->columns->biased_words : pair->columns->words) +
        lof_strip_start(pair->first_column + column, pair->columns->word_count);
    /* The vectors of columns lie in one strip, or one in each. */
    size_t apart =
        PRODUCT_COLUMNS <= LOF_STRIP ? FLOATS : (size_t) pair->columns->word_count * LOF_STRIP;
    FOR_EACH_PRODUCT ()
        sums[r][v] = all_ints(bits == 8 ? offsets[r] : 0);
    size_t at = first * LOF_STRIP;
    do {
        FOR_EACH_PRODUCT ()
            sums[r][v] = add_products(bits, sums[r][v], load_ints(column_words + v * apart + at),
                                      all_ints(row_words[at + r]));
        at += LOF_STRIP;
    } while (at < (first + count) * LOF_STRIP);
}

LOF_INLINE void multiply_tile(int bits, const LofPanelPair *pair, int row, int column,
                              Products sums)
{
    size_t words = pair->rows->word_count;
    if (bits == 16 || !BYTE_RUN) {
        multiply_words(bits, pair, row, column, 0, words, sums);
        return;
    }
    FOR_EACH_PRODUCT ()
        sums[r][v] = all_ints(0);
    for (size_t first = 0; first < words; first += BYTE_RUN) {
        Products halves;
        if (first + BYTE_RUN <= words)
            multiply_words(8, pair, row, column, first, BYTE_RUN, halves);
        else
            multiply_words(8, pair, row, column, first, words - first, halves);
        FOR_EACH_PRODUCT ()
            sums[r][v] = add_products_16(sums[r][v], halves[r][v], all_ints(0x10001));
    }
}

/* K of quantized.h, less the square of row point a, for a vector of column points from b on. */
LOF_INLINE Floats partial_keys(const LofPanelPair *pair, int32_t a, int32_t b, Ints sums)
{
    Floats dots = __builtin_convertvector(sums, Floats);
    return multiply_add(dots * (-2 * load_floats(pair->columns->steps + b)),
                        all_floats(pair->rows->steps[a]), load_floats(pair->columns->squares + b));
}

#endif
