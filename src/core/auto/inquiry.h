/* One row under examination, and trials of how surprising it would be with other values. */
#ifndef LOF_AUTO_INQUIRY_H
#define LOF_AUTO_INQUIRY_H

#include "core/auto/auto.h"
#include "core/auto_features/block.h"

#define MOST_SUSPECTS 8
#define MOST_TRIALS 32
#define ORDINARY 2.0 /* surprise, which no repair need remove */

typedef struct Suspect {
    int32_t feature;
    int32_t check; /* the one that best says what is wrong with it */
    double relief; /* the surprise that its best repair removes */
} Suspect;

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

static inline void bring_first(Inquiry *inquiry, int32_t s)
{
    Suspect first = inquiry->suspects[s];
    inquiry->suspects[s] = inquiry->suspects[0];
    inquiry->suspects[0] = first;
}

/* Returns the position of a new copy of the row. */
int32_t lof_trial_add(Inquiry *inquiry);

void lof_trial_change(Inquiry *inquiry, int32_t trial, int32_t f, double value);

/* Adds up the surprises of the row and of each trial, and then forgets the trials. */
void lof_trials_weigh(Inquiry *inquiry, double burdens[MOST_TRIALS]);

#endif
