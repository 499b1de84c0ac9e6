#include "core/auto/familiar.h"

#include "core/auto_features/classes.h"
#include "core/base/parallel.h"

#define MOST_DISPERSION 2 /* the chi-squared for each group, which chance makes 1 */

/* The groups' counts of one class. */
typedef struct Spread {
    double rows;
    double squares; /* each count's, over the size of its group */
} Spread;

/* One feature of the pooled model. */
typedef struct Comparison {
    const LofAutoModels *models;
    const Feature *pooled;
    double rows;     /* in all groups that have a model */
    Spread *spreads; /* for each of its classes, and then for NULL */
} Comparison;

static Feature *counterpart(const LofAutoModel *model, const Feature *pooled)
{
    for (Feature *feature = model->features; feature < model->features + model->feature_count;
         feature++) {
        if (memcmp(&feature->facet, &pooled->facet, sizeof pooled->facet) == 0)
            return feature;
    }
    return NULL;
}

static void add_count(Spread *spread, double count, double group_rows)
{
    spread->rows += count;
    spread->squares += count * count / group_rows;
}

/* The position in the pooled model of a group's class, or -1. */
static int32_t pooled_class(const Comparison *comparison, const Class *class)
{
    const Feature *pooled = comparison->pooled;
    return pooled->is_category ? lof_classes_find(&pooled->classes, class->label.hash) : -1;
}

static void count_group(const Comparison *comparison, const LofAutoModel *model, Feature *feature)
{
    int32_t rows = model->info.row_count;
    add_count(&comparison->spreads[comparison->pooled->classes.count], feature->nulls, rows);
    for (int32_t c = 0; c < feature->classes.count; c++) {
        int32_t class = pooled_class(comparison, &feature->classes.list[c]);
        if (class >= 0)
            add_count(&comparison->spreads[class], feature->classes.list[c].count, rows);
    }
}

/* Pearson's test, against the share that the class has in the whole table. */
static bool is_even(const Comparison *comparison, int32_t class, int32_t count)
{
    const Spread *spread = &comparison->spreads[class];
    double share = (double) count / comparison->models->pooled->info.row_count;
    double chi_squared = spread->squares / share - 2 * spread->rows + share * comparison->rows;
    return chi_squared <= MOST_DISPERSION * comparison->models->group_count;
}

static void mark_group(const Comparison *comparison, const LofAutoModel *model, Feature *feature)
{
    const Feature *pooled = comparison->pooled;
    for (int32_t c = 0; c < feature->classes.count; c++) {
        int32_t class = pooled_class(comparison, &feature->classes.list[c]);
        if (class >= 0 && pooled->classes.list[class].surprise < FLAGGED &&
            is_even(comparison, class, pooled->classes.list[class].count))
            lof_class_set_familiar(&feature->classes.list[c]);
    }
    if (pooled->nulls > 0 && lof_null_surprise(comparison->models->pooled, pooled) < FLAGGED &&
        is_even(comparison, pooled->classes.count, pooled->nulls))
        lof_set_null_pattern(model, feature, NULLS_FAMILIAR);
}

static void for_each_group(LofEnv *env, const Comparison *comparison,
                           void (*step)(const Comparison *, const LofAutoModel *, Feature *))
{
    int64_t spent = 0;
    for (int32_t g = 0; g < comparison->models->group_count; g++) {
        const LofAutoModel *model = comparison->models->groups[g].model;
        Feature *feature = counterpart(model, comparison->pooled);
        if (!lof_pace(env, &spent,
                      model->feature_count + (feature ? all_classes(feature) * 20 : 0)))
            return;
        if (feature)
            step(comparison, model, feature);
    }
}

bool lof_familiar_mark(LofEnv *env, const LofAutoModels *models)
{
    Comparison comparison = {models, .spreads = LOF_NEW(env, Spread, KEPT_CLASSES + 1)};
    for (int32_t g = 0; g < models->group_count; g++)
        comparison.rows += models->groups[g].model->info.row_count;
    for (int32_t f = 0; f < models->pooled->feature_count && lof_ok(env); f++) {
        const Feature *pooled = comparison.pooled = &models->pooled->features[f];
        if (is_group(pooled) || !(pooled->is_category || pooled->nulls > 0))
            continue;
        memset(comparison.spreads, 0, (pooled->classes.count + 1) * sizeof(Spread));
        for_each_group(env, &comparison, count_group);
        for_each_group(env, &comparison, mark_group);
    }
    lof_free(env, comparison.spreads);
    return lof_ok(env);
}
