/* What a model holds. Each part's own header says how it is fitted and used. */
#ifndef LOF_AUTO_MODEL_H
#define LOF_AUTO_MODEL_H

#include "core/auto_features/table.h"
#include "core/auto_features/tail.h"

#define MOST_CLASSES 65536 /* of the groups */
#define KEPT_CLASSES 2048  /* of any other category */
#define MOST_TERMS LOF_AUTO_MOST_RELATED
#define MOST_DEPTH LOF_AUTO_MOST_CONDITIONS
#define MOST_LINKED 64 /* features that rules, or pairs, may draw on */
#define MOST_AXES 128
#define MOST_LAYERS 128
#define LANES 32 /* prototypes are kept in this many small samples */

/* The reader of a stored model refuses more than these, so a fit must keep within them. */
#define MOST_RULES (5 * MOST_LINKED)
#define MOST_PAIRS (2 * MOST_LINKED)
#define MOST_CELLS 16384 /* and rows in each, so that no total overflows */

/* The distribution of a number. */
typedef struct Profile {
    double median;
    double low; /* the usual range */
    double high;
    double least; /* the range of all values but fillers */
    double most;
    double spread;     /* a robust standard deviation */
    double resolution; /* the step in which values are recorded */
    double grid;       /* a power of ten that makes nearly all values whole, or 0 */
    double knee;       /* beyond which its logarithmic scale is logarithmic; 0 if it has none */
    bool is_skewed;    /* so that the tail is on that scale */
    Tail tail;
    double most_surprise;
    double most_if_zero;
    bool mirrors_negatives; /* as refunds do payments, so that their size is judged alike */
    double if_negative;     /* the least surprise of a number that has the wrong sign */
    int32_t count;          /* sampled values */
    int32_t at_median;
    bool has_few_levels; /* as a rating or a small count has */
} Profile;

/* Whether a number is taken as its logarithm, on the plain or the logarithmic scale. */
static inline bool takes_log(const Profile *profile, bool is_logarithmic)
{
    return is_logarithmic && profile->knee > 0;
}

/* How long a small step from a value is on that scale. */
static inline double scaled_step(const Profile *profile, bool is_logarithmic, double value,
                                 double step)
{
    return takes_log(profile, is_logarithmic) ? step / LOF_MAX(fabs(value), profile->knee) : step;
}

/* One value of a category. */
typedef struct Class {
    LofAutoLabel label;
    int32_t count;
    int32_t meant;    /* the class that it misspells, or -1 */
    bool is_familiar; /* from other groups, however rare it is in this one */
    double surprise;
} Class;

/* Three classes follow those that have labels. */
enum {
    NULL_CLASS,
    OTHER_CLASS,    /* never seen, or too rare to keep */
    MISSPELT_CLASS, /* the same, and much like a common one */
    EXTRA_CLASSES
};

typedef struct Classes {
    Class *list; /* commonest first */
    int32_t count;

    /* Derived from the above. */
    bool is_open;   /* new classes are common */
    int32_t *slots; /* a hash table of positions in the list; -1 is empty */
    uint32_t slot_mask;
    struct Spelling *spellings; /* of the commonest */
    int32_t spelling_count;
} Classes;

/* What is known of a feature's NULLs besides their number. */
typedef enum NullPattern {
    NULLS_SCATTERED,
    NULLS_FAMILIAR,   /* from other groups, however rare they are in this one */
    NULLS_IN_INCIDENT /* they fall in one short stretch of time, however many they are */
} NullPattern;

/* A facet as the model reads it: a number, or the position of a class. */
typedef struct Feature {
    LofAutoFacet facet;
    bool is_category;
    int32_t nulls;
    NullPattern null_pattern;
    const struct Rule *excuse; /* the rule that overrides its own check, or NULL; derived */
    Profile profile;
    Classes classes;
} Feature;

/* A linear prediction from other numbers, all on their plain or all on their logarithmic scales. */
typedef struct Relation {
    bool is_logarithmic;
    bool is_exact;
    int32_t term_count;
    int32_t features[MOST_TERMS];
    double weights[MOST_TERMS];
    double intercept;
} Relation;

/* A node of a tree. A leaf leads to itself. */
typedef struct Node {
    int32_t feature; /* the count of features stands for the relation's prediction */
    int32_t next[2]; /* outside the range, and within it */
    double seen[2];  /* the nearest numbers on either side of the range's low end */
    double low;
    double high;
} Node;

/* The residuals of the rows in one leaf or class. */
typedef struct Segment {
    int32_t count;
    int32_t at_centre;
    double centre;
    double low; /* the usual range */
    double high;
    double reach[2]; /* the unit of deviation below the centre, and above it */
    double most_surprise;
} Segment;

/* What one number should be, given the rest of the row. */
typedef struct Rule {
    int32_t target;
    Relation relation; /* may have no terms */
    int32_t category;  /* whose classes are the segments, or -1 if a tree's nodes are */
    Node *nodes;
    int32_t depth;
    Segment *segments;
    int32_t segment_count;
    Tail tail;     /* of deviations */
    double width;  /* the spread of the target, on the relation's scale */
    bool excuses;  /* its classes have levels of their own, however far from the others */
    bool is_loose; /* it rests on other quantities, and not exactly; derived */
} Rule;

/* How often two classes were seen together. */
typedef struct Cell {
    int32_t classes[2];
    int32_t count;  /* 0 for an empty slot */
    float surprise; /* in a slot; derived */
} Cell;

/* Two categories that depend on each other. */
typedef struct Pair {
    int32_t features[2];
    double looseness[2]; /* given that side's class: how many rows it takes to trust its counts */
    Cell *cells;
    int32_t cell_count;

    /* Derived from the above. */
    Cell *slots;
    uint32_t slot_mask;
    int32_t *totals[2]; /* for each class */
    int32_t total;
    int32_t oddities; /* cells of one row, whose two classes are common */
} Pair;

/* Whole rows as points, and some of them to measure distances from. */
typedef struct Cloud {
    bool is_local;     /* it measures isolation, and not remoteness */
    int32_t axes;      /* 0 if there is no cloud */
    float *whitening;  /* axes by axes */
    int32_t layers;    /* prototypes in each lane */
    float *prototypes; /* by layer, then axis, then lane */
    float *radii;      /* if local, by layer, then lane: each one's distance from its neighbours */
    Tail tail;
} Cloud;

struct LofAutoModel {
    LofAutoInfo info;
    int32_t sampled; /* rows */
    Feature *features;
    int32_t feature_count;
    Rule *rules;
    int32_t rule_count;
    Pair *pairs;
    int32_t pair_count;
    Cloud wide;       /* for remoteness */
    Cloud local;      /* for isolation */
    Tail breadth;     /* of the sum of the features' own surprises */
    double allowance; /* the surprise that so many checks find in any row by chance */
};

/* 1 if a row to score is among those counted, and otherwise 0. */
static inline int32_t own_count(const LofAutoModel *model)
{
    return model->info.purpose == LOF_AUTO_OWN_ROWS;
}

static inline bool is_group(const Feature *feature)
{
    return feature->facet.column == LOF_AUTO_GROUP_COLUMN;
}

static inline bool is_time_type(LofAutoType type)
{
    return type == LOF_AUTO_TIMESTAMP || type == LOF_AUTO_DATE;
}

static inline bool is_of_calendar(LofAutoFacet facet)
{
    return facet.aspect == LOF_AUTO_HOUR || facet.aspect == LOF_AUTO_WEEKDAY;
}

/* A point in time. */
static inline bool is_moment(const LofAutoModel *model, const Feature *feature)
{
    return feature->facet.aspect == LOF_AUTO_VALUE && !is_group(feature) &&
           is_time_type(model->info.columns[feature->facet.column].type);
}

/* A number that can be wrong, unlike a place in the calendar, which only sets the scene. */
static inline bool is_judged_number(const Feature *feature)
{
    return !feature->is_category &&
           (feature->facet.aspect == LOF_AUTO_VALUE || feature->facet.aspect == LOF_AUTO_SPAN);
}

static inline bool is_quantity(const LofAutoModel *model, const Feature *feature)
{
    return is_judged_number(feature) && !is_moment(model, feature);
}

static inline int32_t all_classes(const Feature *feature)
{
    return feature->classes.count + EXTRA_CLASSES;
}

#endif
