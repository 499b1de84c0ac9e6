/* Every kernel, compiled for the instruction set of the file that includes this. */
#include "core/simd/leaf_within.h"
#include "core/simd/level_sums.h"
#include "core/simd/mark_pairs.h"
#include "core/simd/norms.h"
#include "core/simd/quantize.h"
#include "core/simd/rank_pairs.h"
#include "core/simd/rows.h"
#include "core/simd/sort.h"
#include "core/simd/threshold.h"
#include "core/simd/walk.h"

const LofKernel KERNEL = {
    .lanes = FLOATS,
    .has_8_bit_product = HAS_8_BIT_PRODUCT,
    .byte_run = BYTE_RUN,
    .direction = find_direction,
    .widen = widen_row,
    .enclose = enclose_points,
    .norms = exact_norms,
    .sort = sort_short_list,
    .threshold = threshold_of_keys,
    .walk = walk_tree,
    .leaf_within = leaf_within,
    .quantize = quantize_point,
    .mark_pairs = mark_pairs,
    .scan_pairs = scan_pairs,
    .rank_pairs = rank_pairs,
    .level_sums = level_sums,
};
