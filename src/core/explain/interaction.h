/*
 * The other half of an odd combination. A row's neighbours match it in some columns and so differ
 * in the rest: its shares blame one half of the pair, although that value may be a common one.
 */
#ifndef LOF_INTERACTION_H
#define LOF_INTERACTION_H

#include "core/explain/explain.h"

typedef struct LofInteraction {
    int32_t column; /* -1 if there is none */
    LofRange peers; /* what rows with much the same value in the main column have in this one */
} LofInteraction;

/* Looks at a sample of fixed size. `contributions` are the row's own. */
LofInteraction lof_find_interaction(const LofAnalysis *analysis, int32_t row,
                                    const LofContribution *contributions, int32_t main_column);

#endif
