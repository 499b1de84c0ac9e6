/* How all checks of a row become one score. */
#ifndef LOF_AUTO_SCORE_H
#define LOF_AUTO_SCORE_H

#include "core/auto/auto.h"
#include "core/auto_features/block.h"

/* Three surprises, whose squares add up to the score. */
typedef struct Verdict {
    double specific; /* the worst check's */
    double general;  /* from remoteness, and from many features that are each a little odd */
    double local;    /* from isolation */
    double score;
} Verdict;

/* Sets the model's breadth and allowance, once it has its checks. */
bool lof_score_calibrate(LofEnv *env, LofAutoModel *model, Rows sample);

/* For up to BLOCK_ROWS rows. */
void lof_score_block(const LofAutoModel *model, const Block *block, Verdict *verdicts);

/* Writes each score at its row's place in the table. */
bool lof_score_rows(LofEnv *env, const LofAutoModel *model, Rows rows, double *scores);

#endif
