/* Turns two panels' products into keys and ranks them. rankings.h says what a key holds. */
#ifndef LOF_SIMD_RANK_PAIRS_H
#define LOF_SIMD_RANK_PAIRS_H

#include "core/search/rankings.h"
#include "core/simd/network.h"
#include "core/simd/panels.h"

enum {
    PANEL_VECTORS = LOF_PANEL / FLOATS
};

/* rank_columns() pads its steps with the row after the last. */
typedef Ints PanelKeys[LOF_PANEL + 1][PANEL_VECTORS];

LOF_INLINE void find_keys(int bits, const LofPanelPair *pair, int32_t id_mask, PanelKeys keys)
{
    for (int column = 0; column < LOF_PANEL; column += PRODUCT_COLUMNS) {
        for (int row = 0; row < LOF_PANEL; row += PRODUCT_ROWS) {
            Products sums;
            multiply_tile(bits, pair, row, column, sums);
            FOR_EACH_PRODUCT () {
                int32_t a = pair->first_row + row + r;
                int32_t b = pair->first_column + column + v * FLOATS;
                Floats square = partial_keys(pair, a, b, sums[r][v]) + pair->rows->squares[a];
                Floats least = sqrt_floats(abs_floats(square)) -
                               (load_floats(pair->columns->errors + b) + pair->rows->errors[a]);
                least = max_floats(min_floats(least, all_floats(FLT_MAX)), all_floats(0));
                keys[row + r][column / FLOATS + v] = (Ints) least & (INT32_MAX - id_mask);
            }
        }
    }
}

static void transpose_panel(PanelKeys from, PanelKeys to)
{
    for (int row = 0; row < PANEL_VECTORS; row++) {
        for (int column = 0; column < PANEL_VECTORS; column++) {
            Ints square[2][FLOATS];
            UNROLLED
            for (int i = 0; i < FLOATS; i++)
                square[0][i] = from[row * FLOATS + i][column];
            int side = 0;
            UNROLLED
            for (int step = 1; step < FLOATS; step *= 2, side = !side) {
                UNROLLED
                for (size_t i = 0; i < FLOATS / 2; i++)
                    interleave(square[side][i], square[side][i + FLOATS / 2],
                               &square[!side][2 * i]);
            }
            UNROLLED
            for (int i = 0; i < FLOATS; i++)
                to[column * FLOATS + i][row] = square[side][i];
        }
    }
}

/* Each column of keys is a query's, and each row a point's. */
static void rank_columns(const LofRankings *rankings, int32_t first_query, int32_t first_point,
                         PanelKeys keys)
{
    int32_t depth = rankings->depth;
    for (int v = 0; v < PANEL_VECTORS; v++) {
        Ints *best = (Ints *) lof_ranking_keys(rankings, first_query + v * FLOATS);
        /* A key that only ties with the last is not wanted. Below a last of 0 is a NaN: nothing. */
        Ints below_last = (best[depth - 1] & ~rankings->id_mask) - 1;
        Floats last = (Floats) min_ints(below_last, (Ints) all_floats(FLT_MAX));
        uint64_t rows = 0;
        UNROLLED
        for (int row = LOF_PANEL - 1; row >= 0; row--)
            rows = 2 * rows + (bits_at_most((Floats) keys[row][v], last) != 0);
        keys[LOF_PANEL][v] = all_ints(LOF_NO_KEY);
        while (rows) {
            Ints fresh[2 * LOF_RANK_STEP];
            UNROLLED
            for (int i = 0; i < LOF_RANK_STEP; i++, rows &= rows - 1) {
                int row = rows ? __builtin_ctzll(rows) : LOF_PANEL;
                fresh[LOF_RANK_STEP + i] = keys[row][v] | (first_point + row);
            }
            insert_keys(best, depth, fresh);
        }
    }
}

static void rank_pairs(LofPanelPair *pair, const LofRankings *rankings)
{
    PanelKeys keys;
    if (HAS_8_BIT_PRODUCT && pair->rows->bits == 8)
        find_keys(8, pair, rankings->id_mask, keys);
    else
        find_keys(16, pair, rankings->id_mask, keys);
    for (int i = 0; pair->is_diagonal && i < LOF_PANEL; i++)
        keys[i][i / FLOATS][i % FLOATS] = LOF_NO_KEY;
    if (pair->rows == pair->columns)
        rank_columns(rankings, pair->first_column, pair->first_row, keys);
    if (!pair->is_diagonal) {
        PanelKeys turned;
        transpose_panel(keys, turned);
        rank_columns(rankings, pair->first_row, pair->first_column, turned);
    }
}

#endif
