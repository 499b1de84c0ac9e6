/*
 * What a neighbour method is. Each is described by one file under methods/, and the rest of the
 * code knows it by that description alone.
 */
#ifndef LOF_METHOD_H
#define LOF_METHOD_H

#include <stdbool.h>

/* Every method's number and description. Stored models hold the numbers: add to the end. */
#define LOF_METHODS(X)                                                                             \
    X(LOF_METHOD_LOF, lof_method_lof)                                                              \
    X(LOF_METHOD_SIMPLIFIED, lof_method_simplified)                                                \
    X(LOF_METHOD_LOOP, lof_method_loop)                                                            \
    X(LOF_METHOD_KNN, lof_method_knn)                                                              \
    X(LOF_METHOD_KNN_WEIGHT, lof_method_knn_weight)                                                \
    X(LOF_METHOD_APPROXIMATE, lof_method_approximate)                                              \
    X(LOF_METHOD_INFLO, lof_method_inflo)                                                          \
    X(LOF_METHOD_LDOF, lof_method_ldof)                                                            \
    X(LOF_METHOD_COF, lof_method_cof)

#define LOF_METHOD_NUMBER(number, description) number,
typedef enum LofMethod {
    LOF_METHODS(LOF_METHOD_NUMBER) LOF_METHOD_COUNT
} LofMethod;

/* A point's size is how far its neighbours are. This is what neighbours compare of it. */
typedef enum LofCompared {
    LOF_COMPARES_NOTHING,
    LOF_COMPARES_DENSITIES, /* the inverse of the size */
    LOF_COMPARES_SIZES
} LofCompared;

typedef struct LofMethodInfo {
    const char *name;    /* in SQL */
    const char *title;   /* in a report */
    const char *meaning; /* a sentence for a report, on how to read a score */

    bool is_local;       /* a score is relative to the neighbours, and is no distance */
    double baseline;     /* a local method's score for a row like its neighbours */
    bool is_probability; /* the scores are, by way of a spread that is fitted for each level */
    bool takes_k_rows;   /* and no more, so the order of tied neighbours matters */
    bool is_approximate; /* it may miss neighbours, where that saves time */
    LofCompared compares;

    /* It scores only a dataset's own rows: no new rows, streams, or other sources of neighbours. */
    bool needs_dataset;
    int least_k; /* if that is above 1 */

    int working_values;              /* for each point and level, that the passes hand on */
    const struct LofPass *passes[4]; /* in order, up to a NULL; see score/scorer.h */
} LofMethodInfo;

#define LOF_METHOD_DECLARATION(number, description) extern const LofMethodInfo description;
LOF_METHODS(LOF_METHOD_DECLARATION)

static inline const LofMethodInfo *lof_method(LofMethod method)
{
#define LOF_METHOD_ADDRESS(number, description) &(description),
    static const LofMethodInfo *const methods[] = {LOF_METHODS(LOF_METHOD_ADDRESS)};
    return methods[method];
}

#endif
