/*
 * The other half of an odd combination. A row's neighbours match it in some columns and so differ
 * in the rest: its shares blame one half of the pair, although that value may be a common one.
 */
#ifndef LOF_PARTNER_H
#define LOF_PARTNER_H

#include "explain.h"

typedef struct LofPartner {
    int32_t column; /* -1 if there is none */
    LofRange peers; /* what rows with much the same value in the lead column have in this one */
} LofPartner;

/* Looks at a sample of fixed size. `findings` are the row's own. */
LofPartner lof_find_partner(const LofAnalysis *analysis, int32_t row, const LofFinding *findings,
                            int32_t lead);

#endif
