/* Integer dot products of two panels of coded points, with the filter applied in registers. */
#ifndef LOF_KERNEL_PANELS_H
#define LOF_KERNEL_PANELS_H

#include "core/codes.h"

enum {
    PRODUCT_VECTORS = 2,
    PRODUCT_COLUMNS = PRODUCT_VECTORS * FLOATS
};

typedef Ints Products[PRODUCT_ROWS][PRODUCT_VECTORS];

LOF_INLINE Ints add_products(int bits, Ints sums, Ints columns, Ints row)
{
#if HAS_8_BIT_PRODUCT
    /* The flip adds 128 to each byte, which the row's offset takes back. */
    if (bits == 8)
        return add_products_8(sums, columns ^ (int32_t) 0x80808080, row);
#endif
    (void) bits;
    return add_products_16(sums, columns, row);
}

LOF_INLINE void multiply_tile(int bits, const LofPanelPair *pair, int row, int column,
                              Products sums)
{
    const int32_t *row_words = lof_code_words(pair->rows, pair->first_row + row);
    const int32_t *column_words[PRODUCT_VECTORS];
    UNROLLED
    for (int v = 0; v < PRODUCT_VECTORS; v++) {
        column_words[v] = lof_code_words(pair->columns, pair->first_column + column + v * FLOATS);
        UNROLLED
        for (int r = 0; r < PRODUCT_ROWS; r++)
            sums[r][v] = all_ints(bits == 8 ? pair->rows->offsets[pair->first_row + row + r] : 0);
    }
    size_t end = (size_t) pair->rows->word_count * LOF_STRIP;
    size_t at = 0;
    do {
        UNROLLED
        for (int r = 0; r < PRODUCT_ROWS; r++) {
            UNROLLED
            for (int v = 0; v < PRODUCT_VECTORS; v++)
                sums[r][v] = add_products(bits, sums[r][v], load_ints(column_words[v] + at),
                                          all_ints(row_words[at + r]));
        }
        at += LOF_STRIP;
    } while (at < end);
}

/* Keeps each pair's squared distance, less the row's square, and marks those within reach. */
LOF_INLINE void filter_tile(const LofPanelPair *pair, int row, int column, Products sums,
                            float *restrict keys, uint64_t *restrict masks)
{
    const LofCodes *rows = pair->rows;
    const LofCodes *columns = pair->columns;
    UNROLLED
    for (int r = 0; r < PRODUCT_ROWS; r++) {
        int32_t a = pair->first_row + row + r;
        unsigned bits = 0;
        UNROLLED
        for (int v = 0; v < PRODUCT_VECTORS; v++) {
            int at = column + v * FLOATS;
            int32_t b = pair->first_column + at;
            Floats dots = __builtin_convertvector(sums[r][v], Floats);
            Floats key =
                multiply_add(dots * (-2 * load_floats(columns->steps + b)),
                             all_floats(rows->steps[a]), load_floats(columns->squares + b));
            Floats reach = max_floats(load_floats(pair->column_radii + at),
                                      all_floats(pair->row_radii[row + r])) +
                           load_floats(columns->errors + b) + rows->errors[a];
            Floats room = multiply_add(reach, abs_floats(reach), all_floats(-rows->squares[a]));
            bits |= bits_at_most(key, room) << v * FLOATS;
            store_floats(keys + (size_t) (row + r) * LOF_PANEL + at, key);
        }
        masks[row + r] |= (uint64_t) bits << column;
    }
}

/* Takes one bit from each row that has any, round after round, so that branches are predictable. */
static int32_t list_marked(uint64_t *masks, uint16_t *marked)
{
    uint8_t rows[LOF_PANEL];
    int row_count = 0;
    for (int row = 0; row < LOF_PANEL; row++) {
        rows[row_count] = (uint8_t) row;
        row_count += masks[row] != 0;
    }
    int32_t count = 0;
    while (row_count > 0) {
        int remaining = 0;
        for (int i = 0; i < row_count; i++) {
            int row = rows[i];
            marked[count++] = (uint16_t) (row * LOF_PANEL + lof_pop_bit(&masks[row]));
            rows[remaining] = (uint8_t) row;
            remaining += masks[row] != 0;
        }
        row_count = remaining;
    }
    return count;
}

LOF_INLINE void compare_tiles(int bits, LofPanelPair *pair, uint64_t *masks)
{
    for (int column = 0; column < LOF_PANEL; column += PRODUCT_COLUMNS) {
        for (int row = 0; row < LOF_PANEL; row += PRODUCT_ROWS) {
            Products sums;
            multiply_tile(bits, pair, row, column, sums);
            filter_tile(pair, row, column, sums, pair->keys, masks);
        }
    }
}

static void compare_panels(LofPanelPair *pair)
{
    uint64_t masks[LOF_PANEL] = {0};
    if (HAS_8_BIT_PRODUCT && pair->rows->bits == 8)
        compare_tiles(8, pair, masks);
    else
        compare_tiles(16, pair, masks);
    for (int row = 0; pair->is_diagonal && row < LOF_PANEL; row++)
        masks[row] &= ~lof_low_bits(row + 1);
    pair->marked_count = list_marked(masks, pair->marked);
}

#endif
