/*
 * The detector behind method => 'auto'. Callers need only this header, and the types in
 * table.h. docs/auto.md explains the method.
 *
 * A fit learns what is usual in some rows. A score, and the evidence for it, then depend on the
 * model and one row alone, so rows can be scored in any order and in blocks of any size. No result
 * depends on the order of rows, the numbering of categories, threads or the instruction set.
 *
 * A model points into no table. It lasts as long as the blocks that its fit or reading took from
 * the environment, and scoring changes nothing in it. Failures are those of env.h.
 */
#ifndef LOF_AUTO_H
#define LOF_AUTO_H

#include "core/auto_features/table.h"
#include "core/base/codec.h"

/* An ordinary row scores about 1, and none less. A row above this is an outlier. */
#define LOF_AUTO_THRESHOLD 2.0

/* A group with fewer rows is judged with the help of all groups. */
#define LOF_AUTO_LEAST_GROUP 100

/* ---- Fitting and scoring ---- */

/*
 * Fits any number of rows, even none. If the table has groups, this is the pooled model: it judges
 * a row by all groups and by a summary of the row's own, which it knows by its label. Given a table
 * without groups to score, it takes every row's group for a new one.
 */
LofAutoModel *lof_auto_fit(LofEnv *env, const LofAutoTable *table, LofAutoPurpose purpose);

/* Writes a finite score for each row. Its memory does not grow with the rows. */
bool lof_auto_score(LofEnv *env, const LofAutoModel *model, const LofAutoTable *table,
                    double *scores);

const LofAutoInfo *lof_auto_info(const LofAutoModel *model);

/* ---- Groups ---- */

typedef struct LofAutoGroup {
    int32_t code;  /* in the fitted table's `groups`; the group of NULLs never stands alone */
    uint64_t hash; /* of its label */
    const LofAutoModel *model;
} LofAutoGroup;

/* A model for each group that can stand alone, and the pooled one for all others, seen or not. */
typedef struct LofAutoModels {
    const LofAutoModel *pooled; /* for a table without groups, its one model */
    LofAutoGroup *groups;       /* in order of hash */
    int32_t group_count;
} LofAutoModels;

LofAutoModels *lof_auto_fit_groups(LofEnv *env, const LofAutoTable *table, LofAutoPurpose purpose);

/* The model that judges a row. The row's status is `pooled` if that model's info says so. */
const LofAutoModel *lof_auto_model_of(const LofAutoModels *models, const LofAutoTable *table,
                                      int32_t row);

/* Gives each row the score that lof_auto_score() gives it under lof_auto_model_of(). */
bool lof_auto_score_groups(LofEnv *env, const LofAutoModels *models, const LofAutoTable *table,
                           double *scores);

/* ---- Evidence ---- */

/*
 * A number in the facet's units or, if `label.bytes` is set, a category; booleans and known
 * codes have labels too. With neither (the number is NaN), it is NULL. Labels point into the model
 * or table.
 */
typedef struct LofAutoValue {
    double number;
    LofAutoLabel label;
} LofAutoValue;

typedef enum LofAutoTest {
    LOF_AUTO_IS,     /* the facet has `value` */
    LOF_AUTO_IS_NOT, /* it has another */
    LOF_AUTO_WITHIN  /* low <= number <= high; one end may be infinite */
} LofAutoTest;

/* One of the things that the row shares with those that it is compared with. */
typedef struct LofAutoCondition {
    LofAutoFacet facet;
    LofAutoTest test;
    LofAutoValue value;
    double low;
    double high;
} LofAutoCondition;

/* Each kind names the fields of LofAutoEvidence that it sets, besides `value` and `peers`. */
typedef enum LofAutoKind {
    LOF_AUTO_NOTHING,  /* nothing stands out at all */
    LOF_AUTO_FAR,      /* a number outside `low` to `high`; `usual`, `agreeing`, any `conditions` */
    LOF_AUTO_RELATION, /* the same, where `usual` is what the `related` columns predict */
    LOF_AUTO_MISSING,  /* a NULL, as in `alike` of the peers */
    LOF_AUTO_RARE, /* a category that `alike` peers have; `agreeing` have the commonest, `usual` */
    LOF_AUTO_MISSPELT, /* the same, where `usual` is the category that it resembles */
    LOF_AUTO_MISMATCH, /* the same as rare, among peers that meet one condition; may be a NULL */
    LOF_AUTO_ISOLATED /* no one value is wrong, but the row lies `ratio` times as far from others as
                         is usual. The facet adds most to that, and `related` add the next most. */
} LofAutoKind;

/* A common mistake that would account for a number. */
typedef enum LofAutoSlip {
    LOF_AUTO_NO_SLIP,
    LOF_AUTO_FACTOR, /* it is `amount` times an ordinary value: a power of ten, or -1 */
    LOF_AUTO_FILLER, /* it is `amount`, which often stands for "unknown", such as -999 or 0 */
    LOF_AUTO_SWAP    /* it has changed places with the one in column `amount` */
} LofAutoSlip;

/*
 * Rows with one cause agree in `facet`, `slip` and `amount`, and, if there is no slip, in `kind`.
 */
typedef struct LofAutoEvidence {
    double score;
    LofAutoKind kind;
    LofAutoFacet facet; /* what to correct */
    LofAutoSlip slip;
    double amount;

    LofAutoValue value;
    LofAutoValue usual;
    double low; /* about nine in ten peers lie in this range, which never holds the value */
    double high;
    double ratio;

    int32_t peers;    /* other rows that meet the conditions */
    int32_t agreeing; /* those of them that have `usual`, or follow the relation exactly */
    int32_t alike;    /* those of them that have `value` */
    bool is_sampled;  /* the three counts are of a sample, not of all fitted rows */

    int32_t condition_count;
    LofAutoCondition conditions[LOF_AUTO_MOST_CONDITIONS];

    int32_t related_count;
    LofAutoFacet related[LOF_AUTO_MOST_RELATED];
    bool is_sum; /* the relation is exact, and each of `related` is simply added */

    int32_t scaled_count; /* other columns that are off by the same factor */
    LofAutoFacet scaled[LOF_AUTO_MOST_RELATED];
} LofAutoEvidence;

/*
 * Says what is oddest about any row, flagged or not. `influence`, unless NULL, takes one share for
 * each column. The shares add up to 1 (0 for LOF_AUTO_NOTHING), and the facet's is the largest.
 * It costs some tens of scores, and may be called from the threads of lof_parallel().
 */
bool lof_auto_explain(LofEnv *env, const LofAutoModel *model, const LofAutoTable *table,
                      int32_t row, LofAutoEvidence *evidence, double *influence);

/* ---- Storing ---- */

/*
 * Measures or writes `given` and returns it. With NULL and a codec with input, it returns the
 * model read, which is safe to use whatever the bytes were; checking takes the same memory as
 * reading. It returns NULL unless lof_codec_ok().
 */
const LofAutoModel *lof_auto_code(LofCodec *codec, const LofAutoModel *given);

#endif
