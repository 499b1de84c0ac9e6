/* Every kernel, compiled for the instruction set of the file that includes this. */
#include "encode.h"
#include "level_sums.h"
#include "norms.h"
#include "panels.h"
#include "sort.h"
#include "threshold.h"
#include "walk.h"

const LofKernel KERNEL = {
    .has_8_bit_product = HAS_8_BIT_PRODUCT,
    .norms = exact_norms,
    .sort = sort_short_list,
    .threshold = threshold_of_keys,
    .walk = walk_tree,
    .encode = encode_point,
    .compare_panels = compare_panels,
    .level_sums = level_sums,
};
