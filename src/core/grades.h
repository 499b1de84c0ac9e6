/* What a score means among the others: its rank, its probability, and whether it is flagged. */
#ifndef LOF_GRADES_H
#define LOF_GRADES_H

#include "analysis.h"
#include "scores.h"

/* Newcomers are held to the standard of their reference. */
typedef struct LofStandard {
    double ordinary; /* the method's score for a row like its neighbours, or else the median */
    double cut;      /* a higher score is flagged */
} LofStandard;

typedef struct LofGrades {
    int32_t *ranks;
    LofStandard standard;
} LofGrades;

/* `reference` is NULL unless the queries are newcomers. */
bool lof_grades_compute(LofEnv *env, LofGrades *grades, const LofHoods *hoods,
                        const LofScores *scores, const int32_t *weights,
                        const LofStandard *reference);

/* Everything but the status. */
LofDetail lof_query_detail(const LofHoods *hoods, const LofScores *scores, const LofGrades *grades,
                           int32_t query);

#endif
