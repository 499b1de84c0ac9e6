#include "core/auto/fit.h"

#include "core/auto/score.h"
#include "core/auto_checks/cloud.h"
#include "core/auto_checks/pairs.h"
#include "core/auto_checks/rules.h"
#include "core/auto_features/calendar.h"
#include "core/auto_features/incidents.h"
#include "core/auto_features/profile.h"
#include "core/auto_features/sample.h"
#include "core/auto_features/survey.h"
#include "core/base/parallel.h"

#define MOST_SAMPLED 16384
#define LEAST_SAMPLED 512
#define SAMPLED_VALUES (1 << 21)
#define MOST_GROUPED 262144 /* small groups need a larger sample, to be in it at all */
#define GROUPED_VALUES (1 << 22)

_Static_assert(MOST_SAMPLED <= MOST_CELLS, "a stored model must be readable");

typedef struct Fitting {
    LofEnv *env;
    LofAutoModel *model;
    Rows rows;
    Block block;
} Fitting;

static void read_blocks(void *job, int worker, int64_t begin, int64_t end)
{
    (void) worker;
    const Fitting *fitting = job;
    for (int64_t at = begin * BLOCK_ROWS; at < end * BLOCK_ROWS; at += BLOCK_ROWS) {
        Block block = block_from(&fitting->block, at, BLOCK_ROWS);
        lof_block_read(fitting->model, rows_from(fitting->rows, at, BLOCK_ROWS), &block);
    }
}

static void fit_profiles(void *job, int worker, int64_t begin, int64_t end)
{
    (void) worker;
    const Fitting *fitting = job;
    const Block *block = &fitting->block;
    LofAutoModel *model = fitting->model;
    double *scratch = LOF_NEW(fitting->env, double, 2 * (size_t) model->sampled);
    for (int32_t f = (int32_t) begin; f < end && scratch; f++) {
        Feature *feature = &model->features[f];
        if (feature->is_category)
            continue;
        lof_profile_fit(model, feature, values_of(block, f), model->sampled, scratch);
        lof_profile_logs(&feature->profile, values_of(block, f), block->count, logs_of(block, f));
    }
    lof_free(fitting->env, scratch);
}

static bool read_rows(Fitting *fitting)
{
    return lof_parallel(fitting->env, lof_divide_up(fitting->rows.count, BLOCK_ROWS),
                        10.0 * BLOCK_ROWS * fitting->model->feature_count, read_blocks, fitting);
}

/* Fills the block. What is usual is not learnt from incidents, but a reference is trusted. */
static bool read_sample(Fitting *fitting, int32_t *list)
{
    LofAutoModel *model = fitting->model;
    if (!lof_block_open(fitting->env, model, fitting->rows.count, &fitting->block) ||
        !read_rows(fitting))
        return false;
    Block sample = block_from(&fitting->block, 0, model->sampled);
    if (own_count(model) && !lof_incidents_set_aside(fitting->env, model, &sample, list))
        return false;
    return model->sampled == sample.count || read_rows(fitting);
}

static bool fit_checks(Fitting *fitting)
{
    LofEnv *env = fitting->env;
    LofAutoModel *model = fitting->model;
    Block sample = block_from(&fitting->block, 0, model->sampled);
    return lof_parallel(env, model->feature_count, 40.0 * model->sampled, fit_profiles, fitting) &&
           lof_cloud_fit(env, model, &sample, &model->wide) &&
           lof_cloud_fit(env, model, &sample, &model->local) &&
           lof_pairs_fit(env, model, &sample) && lof_rules_fit(env, model, &fitting->block) &&
           lof_score_calibrate(env, model, rows_from(fitting->rows, 0, model->sampled));
}

static bool fit_model(LofEnv *env, Rows rows, LofAutoModel *model)
{
    if (!lof_survey(env, rows, model))
        return false;
    int32_t width = model->feature_count + 1;
    model->sampled =
        LOF_MIN(rows.count, LOF_CLAMP(SAMPLED_VALUES / width, LEAST_SAMPLED, MOST_SAMPLED));
    int32_t wanted = model->sampled;
    if (model->info.is_pooled)
        wanted = LOF_MIN(rows.count, LOF_CLAMP(GROUPED_VALUES / width, wanted, MOST_GROUPED));
    int32_t *list = lof_sample_rows(env, model, rows, wanted);
    Fitting fitting = {env, model, .rows = {rows.table, list, 0, wanted}};
    if (!list || !lof_calendar_add(env, rows, fitting.rows, model) ||
        !read_sample(&fitting, list) || !fit_checks(&fitting))
        return false;
    lof_free(env, fitting.block.values);
    lof_free(env, list);
    return true;
}

LofAutoModel *lof_fit_rows(LofEnv *env, Rows rows, LofAutoPurpose purpose, bool is_pooled)
{
    LofAutoModel *model = LOF_NEW_ZEROED(env, LofAutoModel, 1);
    if (!model)
        return NULL;
    model->info = (LofAutoInfo){purpose, rows.count, .is_pooled = is_pooled};
    model->local.is_local = true;
    LofThreadPool pool;
    lof_pool_open(env, &pool);
    bool is_fitted = fit_model(env, rows, model);
    lof_pool_close(env, &pool);
    return is_fitted && lof_ok(env) ? model : NULL;
}

LofAutoModel *lof_auto_fit(LofEnv *env, const LofAutoTable *table, LofAutoPurpose purpose)
{
    lof_begin_phase(env, "learning what is usual");
    return lof_fit_rows(env, all_rows(table), purpose, table->groups != NULL);
}

const LofAutoInfo *lof_auto_info(const LofAutoModel *model)
{
    return &model->info;
}
