/* The dense filter for shortlists and scans, applied to each tile of products in registers. */
#ifndef LOF_SIMD_MARK_PAIRS_H
#define LOF_SIMD_MARK_PAIRS_H

#include "core/search/fallback_scan.h"
#include "core/simd/panels.h"
#include "core/simd/threshold.h"

/*
 * The greatest squared distance that each row and each column wants from the other panel, going by
 * that panel's largest error. It is negative for a radius of -Infinity.
 */
typedef struct Rooms {
    float rows[LOF_PANEL]; /* less the row's square */
    float columns[LOF_PANEL];
} Rooms;

LOF_INLINE void find_rooms(const float *radii, const float *errors, const float *other_errors,
                           float *rooms)
{
    float other_error = largest_key(other_errors, LOF_PANEL);
    for (int i = 0; i < LOF_PANEL; i += FLOATS) {
        Floats reach = load_floats(radii + i) + load_floats(errors + i) + other_error;
        store_floats(rooms + i, reach * abs_floats(reach));
    }
}

/* The greatest key that a pair may have. A scan has `bounds` in place of `rooms`. */
LOF_INLINE Floats room_for(const LofPanelPair *pair, const Rooms *rooms, const float *bounds,
                           int row, int column)
{
    int32_t a = pair->first_row + row;
    int32_t b = pair->first_column + column;
    float square = pair->rows->squares[a];
    if (rooms)
        return max_floats(load_floats(rooms->columns + column) - square,
                          all_floats(rooms->rows[row]));
    Floats lengths = sqrt_floats(load_floats(pair->columns->squares + b));
    return bounds[row] + LOF_SCAN_ERROR(sqrtf(square), pair->rows->errors[a], lengths,
                                        load_floats(pair->columns->errors + b));
}

/* Keeps each pair's squared distance, less the row's square, and marks those within reach. */
LOF_INLINE void filter_tile(const LofPanelPair *pair, const Rooms *rooms, const float *bounds,
                            int row, int column, Products sums, float *restrict keys,
                            uint64_t *restrict masks)
{
    UNROLLED
    for (int r = 0; r < PRODUCT_ROWS; r++) {
        int32_t a = pair->first_row + row + r;
        unsigned bits = 0;
        UNROLLED
        for (int v = 0; v < PRODUCT_VECTORS; v++) {
            int at = column + v * FLOATS;
            Floats key = partial_keys(pair, a, pair->first_column + at, sums[r][v]);
            bits |= bits_at_most(key, room_for(pair, rooms, bounds, row + r, at)) << v * FLOATS;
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

LOF_INLINE void mark_tiles(int bits, LofPanelPair *pair, const Rooms *rooms, const float *bounds,
                           uint64_t *masks)
{
    int rows = LOF_MIN(pair->rows->count - pair->first_row, LOF_PANEL);
    for (int column = 0; column < LOF_PANEL; column += PRODUCT_COLUMNS) {
        for (int row = 0; row < rows; row += PRODUCT_ROWS) {
            Products sums;
            multiply_tile(bits, pair, row, column, sums);
            filter_tile(pair, rooms, bounds, row, column, sums, pair->keys, masks);
        }
    }
}

LOF_INLINE void mark_panels(LofPanelPair *pair, const Rooms *rooms, const float *bounds)
{
    uint64_t masks[LOF_PANEL] = {0};
    if (HAS_8_BIT_PRODUCT && pair->rows->bits == 8)
        mark_tiles(8, pair, rooms, bounds, masks);
    else
        mark_tiles(16, pair, rooms, bounds, masks);
    for (int row = 0; pair->is_diagonal && row < LOF_PANEL; row++)
        masks[row] &= ~lof_low_bits(row + 1);
    pair->marked_count = list_marked(masks, pair->marked);
}

static void mark_pairs(LofPanelPair *pair, const float *row_radii, const float *column_radii)
{
    const float *row_errors = pair->rows->errors + pair->first_row;
    const float *column_errors = pair->columns->errors + pair->first_column;
    Rooms rooms;
    find_rooms(row_radii, row_errors, column_errors, rooms.rows);
    find_rooms(column_radii, column_errors, row_errors, rooms.columns);
    for (int row = 0; row < LOF_PANEL; row++)
        rooms.rows[row] -= pair->rows->squares[pair->first_row + row];
    mark_panels(pair, &rooms, NULL);
}

static void scan_pairs(LofPanelPair *pair, const float *bounds)
{
    mark_panels(pair, NULL, bounds);
}

#endif
