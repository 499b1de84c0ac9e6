/* A model for each large group, and the pooled model for the rest. */
#include <stdlib.h>

#include "core/auto/familiar.h"
#include "core/auto/fit.h"
#include "core/auto/score.h"
#include "core/base/parallel.h"

/* A group with this many rows has all threads to itself. Smaller ones take one each. */
#define LARGE_GROUP 20000

/* A table's rows, set out by a number that each has. */
typedef struct Division {
    const LofAutoTable *table;
    int32_t *rows;
    int32_t *starts;
} Division;

typedef struct Job {
    LofEnv *env;
    Division division;
    const LofAutoModels *models;
    LofAutoPurpose purpose;
    double *scores; /* NULL to fit */
} Job;

static uint64_t hash_of(const LofAutoTable *table, int32_t code)
{
    return code < 0 ? NULL_KEY : table->groups->labels[code].hash;
}

static int by_hash(const void *left, const void *right)
{
    uint64_t a = ((const LofAutoGroup *) left)->hash;
    uint64_t b = ((const LofAutoGroup *) right)->hash;
    return (a > b) - (a < b);
}

/* The position of a row's group among those that stand alone, or else their count. */
static int32_t place_of(const LofAutoModels *models, const LofAutoTable *table, int32_t row)
{
    if (models->group_count == 0 || !table->groups)
        return models->group_count;
    LofAutoGroup wanted = {.hash = hash_of(table, code_at(table->groups, row))};
    const LofAutoGroup *found =
        bsearch(&wanted, models->groups, models->group_count, sizeof wanted, by_hash);
    return found ? (int32_t) (found - models->groups) : models->group_count;
}

const LofAutoModel *lof_auto_model_of(const LofAutoModels *models, const LofAutoTable *table,
                                      int32_t row)
{
    int32_t place = place_of(models, table, row);
    return place < models->group_count ? models->groups[place].model : models->pooled;
}

static bool divide(LofEnv *env, const LofAutoModels *models, Division *division)
{
    const LofAutoTable *table = division->table;
    int32_t *places = LOF_NEW(env, int32_t, table->row_count);
    int32_t *starts = division->starts =
        LOF_NEW_ZEROED(env, int32_t, (size_t) models->group_count + 3);
    division->rows = LOF_NEW_SCATTERED(env, int32_t, table->row_count);
    int64_t spent = 0;
    for (int32_t row = 0; row < table->row_count && lof_ok(env) && lof_pace(env, &spent, 50);
         row++) {
        places[row] = place_of(models, table, row);
        starts[places[row] + 2]++;
    }
    for (int32_t place = 0; place <= models->group_count && lof_ok(env); place++)
        starts[place + 2] += starts[place + 1];
    for (int32_t row = 0; row < table->row_count && lof_ok(env) && lof_pace(env, &spent, 10); row++)
        division->rows[starts[places[row] + 1]++] = row;
    lof_free(env, places);
    return lof_ok(env);
}

static Rows rows_at(const Division *division, int64_t place)
{
    const int32_t *starts = division->starts + place;
    return (Rows){division->table, division->rows, starts[0], starts[1] - starts[0]};
}

static void do_group(const Job *job, int64_t place)
{
    Rows rows = rows_at(&job->division, place);
    LofAutoGroup *group = &job->models->groups[place];
    if (!job->scores)
        group->model = lof_fit_rows(job->env, rows, job->purpose, false);
    else if (rows.count > 0)
        lof_score_rows(job->env, group->model, rows, job->scores);
}

static void do_small_groups(void *argument, int worker, int64_t begin, int64_t end)
{
    (void) worker;
    const Job *job = argument;
    for (int64_t place = begin; place < end && lof_ok(job->env); place++) {
        if (rows_at(&job->division, place).count < LARGE_GROUP)
            do_group(job, place);
    }
}

static bool do_groups(Job *job)
{
    LofEnv *env = job->env;
    int32_t count = job->models->group_count;
    if (!divide(env, job->models, &job->division))
        return false;
    double cost = (job->scores ? 1e3 : 5e3) * job->division.starts[count] / LOF_MAX(count, 1);
    lof_parallel(env, count, cost, do_small_groups, job);
    for (int32_t place = 0; place < count && lof_ok(env); place++) {
        if (rows_at(&job->division, place).count >= LARGE_GROUP)
            do_group(job, place);
    }
    if (job->scores && lof_ok(env))
        lof_score_rows(env, job->models->pooled, rows_at(&job->division, count), job->scores);
    lof_free(env, job->division.rows);
    lof_free(env, job->division.starts);
    return lof_ok(env);
}

static bool list_large_groups(LofEnv *env, const LofAutoTable *table, LofAutoModels *models)
{
    int32_t *sizes = LOF_NEW_ZEROED(env, int32_t, table->groups->label_count);
    models->groups = LOF_NEW(env, LofAutoGroup, table->row_count / LOF_AUTO_LEAST_GROUP);
    if (!lof_ok(env))
        return false;
    int64_t spent = 0;
    for (int32_t row = 0; row < table->row_count && lof_pace(env, &spent, 5); row++) {
        int32_t code = code_at(table->groups, row);
        if (code >= 0 && ++sizes[code] == LOF_AUTO_LEAST_GROUP)
            models->groups[models->group_count++] =
                (LofAutoGroup){code, hash_of(table, code), NULL};
    }
    qsort(models->groups, models->group_count, sizeof *models->groups, by_hash);
    lof_free(env, sizes);
    return lof_ok(env);
}

LofAutoModels *lof_auto_fit_groups(LofEnv *env, const LofAutoTable *table, LofAutoPurpose purpose)
{
    LofAutoModels *models = LOF_NEW_ZEROED(env, LofAutoModels, 1);
    if (!models)
        return NULL;
    models->pooled = lof_auto_fit(env, table, purpose);
    Job job = {env, {.table = table}, models, purpose, NULL};
    if (table->groups && list_large_groups(env, table, models) && do_groups(&job))
        lof_familiar_mark(env, models);
    return lof_ok(env) ? models : NULL;
}

bool lof_auto_score_groups(LofEnv *env, const LofAutoModels *models, const LofAutoTable *table,
                           double *scores)
{
    if (models->group_count == 0 || table->row_count == 0)
        return lof_auto_score(env, models->pooled, table, scores);
    Job job = {env, {.table = table}, models, .scores = scores};
    return do_groups(&job);
}
