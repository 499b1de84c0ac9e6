/* Which feature of an odd row to correct: the one whose repair leaves the row least surprising. */
#ifndef LOF_AUTO_SUSPECTS_H
#define LOF_AUTO_SUSPECTS_H

#include "core/auto/auto.h"
#include "core/auto_features/block.h"

#define MOST_SUSPECTS 8
#define MOST_TRIALS 32

typedef struct Suspect {
    int32_t feature;
    int32_t check; /* the one that best says what is wrong with it */
    double relief; /* the surprise that its best repair removes */
} Suspect;

/* One row under examination. */
typedef struct Inquiry {
    const LofAutoModel *model;
    const LofAutoTable *table;
    int32_t row;
    Block block;       /* the row, and then the trials: copies of it with something changed */
    double *surprises; /* the row's, for each check */
    Suspect suspects[MOST_SUSPECTS];
    int32_t suspect_count;
} Inquiry;

static inline double value_in(const Inquiry *inquiry, int32_t feature)
{
    return *values_of(&inquiry->block, feature);
}

/* Lists the features that the worst checks point at, the one to correct first. */
void lof_suspects_find(Inquiry *inquiry, double worst);

/* Tries the common mistakes on the first suspect, a number, and adds one that fits to its evidence.
 * That may put another suspect first. */
void lof_suspects_find_slip(Inquiry *inquiry, LofAutoEvidence *evidence);

#endif
