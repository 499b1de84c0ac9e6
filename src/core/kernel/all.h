/* Every kernel, compiled for the instruction set of the file that includes this. */
#include "encode.h"
#include "level_sums.h"
#include "mark_pairs.h"
#include "norms.h"
#include "rank_pairs.h"
#include "rows.h"
#include "sort.h"
#include "threshold.h"
#include "walk.h"

const LofKernel KERNEL = {
    .lanes = FLOATS,
    .has_8_bit_product = HAS_8_BIT_PRODUCT,
    .byte_run = BYTE_RUN,
    .direction = find_direction,
    .enclose = enclose_points,
    .norms = exact_norms,
    .sort = sort_short_list,
    .threshold = threshold_of_keys,
    .walk = walk_tree,
    .encode = encode_point,
    .keep_finely_within = keep_finely_within,
    .mark_pairs = mark_pairs,
    .sweep_pairs = sweep_pairs,
    .rank_pairs = rank_pairs,
    .level_sums = level_sums,
};
