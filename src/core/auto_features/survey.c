#include "core/auto_features/survey.h"

#include "core/auto_features/classes.h"
#include "core/base/parallel.h"

#define LEAST_TO_TELL 20 /* rows, to tell a counter, a name or a code from a measurement */
#define MOST_CODES 64
#define MOST_FOLLOWERS 8 /* columns to try against counters */

typedef struct Survey {
    LofEnv *env;
    Rows rows;
    const LofAutoModel *model;
    LofAutoColumnInfo *columns;
    Feature *firsts; /* each column's first feature */
} Survey;

typedef struct Extent {
    int32_t nulls;
    double least; /* of the first element */
    double most;
    bool is_whole;
    bool varies; /* in any element */
} Extent;

static const double *numbers_at(Rows rows, const LofAutoColumn *column, int32_t position)
{
    return column->numbers + row_at(rows, position) * column->stride;
}

static Extent measure_extent(LofEnv *env, Rows rows, const LofAutoColumn *column)
{
    Extent extent = {0, INFINITY, -INFINITY, true, false};
    int64_t spent = 0;
    for (int32_t i = 0; i < rows.count && lof_pace(env, &spent, 2 + column->width); i++) {
        const double *numbers = numbers_at(rows, column, i);
        const double *first = numbers_at(rows, column, 0);
        bool is_null = false;
        for (int32_t e = 0; e < column->width; e++) {
            is_null |= isnan(numbers[e]);
            extent.varies |= numbers[e] != first[e] && !(isnan(numbers[e]) && isnan(first[e]));
        }
        extent.nulls += is_null;
        extent.least = LOF_MIN(*numbers, extent.least);
        extent.most = LOF_MAX(*numbers, extent.most);
        extent.is_whole =
            extent.is_whole &&
            (is_null || (fabs(*numbers) < 1e15 && *numbers == (double) (int64_t) *numbers));
    }
    return extent;
}

/* Whole numbers that never repeat, and leave few gaps. */
static bool is_counter(LofEnv *env, Rows rows, const LofAutoColumn *column, Extent extent)
{
    double range = extent.most - extent.least;
    if (!extent.is_whole || extent.nulls > 0 || rows.count < LEAST_TO_TELL ||
        range > 1.5 * rows.count)
        return false;
    uint8_t *seen = LOF_NEW_ZEROED(env, uint8_t, (size_t) range / 8 + 1);
    bool repeats = !seen;
    int64_t spent = 0;
    for (int32_t i = 0; i < rows.count && !repeats && lof_pace(env, &spent, 5); i++) {
        size_t offset = (size_t) (*numbers_at(rows, column, i) - extent.least);
        repeats = seen[offset / 8] >> offset % 8 & 1;
        seen[offset / 8] |= 1 << offset % 8;
    }
    lof_free(env, seen);
    return !repeats;
}

static int64_t common_divisor(int64_t a, int64_t b)
{
    return b == 0 ? a : common_divisor(b, a % b);
}

/* A few much repeated values of one length, scattered unevenly, as 200, 301 and 404 are. */
static bool are_codes(LofEnv *env, Rows rows, const LofAutoColumn *column, Extent extent)
{
    if (!extent.is_whole || extent.least < 100 || extent.most <= extent.least ||
        floor(log10(extent.least)) != floor(log10(extent.most)))
        return false;
    double codes[MOST_CODES];
    int32_t count = 0;
    int64_t step = 0;
    int64_t spent = 0;
    for (int32_t i = 0; i < rows.count && lof_pace(env, &spent, 5 + count); i++) {
        double number = *numbers_at(rows, column, i);
        bool is_known = isnan(number);
        for (int32_t c = 0; c < count; c++)
            is_known |= codes[c] == number;
        if (is_known)
            continue;
        if (count == MOST_CODES)
            return false;
        codes[count++] = number;
        step = common_divisor((int64_t) (number - extent.least), step);
    }
    return count >= 4 && rows.count >= LEAST_TO_TELL * count &&
           extent.most - extent.least > 10.0 * count * (double) step &&
           extent.most > 1.1 * extent.least;
}

static LofAutoUse survey_category(const Survey *survey, Feature *feature, LofAutoUse use)
{
    feature->is_category = true;
    int32_t distinct = lof_classes_fit(survey->env, survey->model, survey->rows, feature);
    int32_t present = survey->rows.count - feature->nulls;
    if (own_count(survey->model) && distinct + (feature->nulls > 0) <= 1)
        use = LOF_AUTO_CONSTANT;
    else if (present >= LEAST_TO_TELL && distinct > (present >= 200 ? 0.5 : 0.8) * present)
        use = LOF_AUTO_NEARLY_UNIQUE;
    if (!lof_auto_is_used(use))
        lof_classes_free(survey->env, &feature->classes);
    return use;
}

static LofAutoUse survey_column(const Survey *survey, const LofAutoColumn *column, Feature *feature)
{
    if (column->type == LOF_AUTO_CATEGORY || column->type == LOF_AUTO_BOOLEAN)
        return survey_category(survey, feature, LOF_AUTO_USED);
    Extent extent = measure_extent(survey->env, survey->rows, column);
    feature->nulls = extent.nulls;
    if (!extent.varies && own_count(survey->model))
        return LOF_AUTO_CONSTANT;
    if (column->type > LOF_AUTO_INTEGER || column->width > 1)
        return LOF_AUTO_USED;
    if (column->type == LOF_AUTO_INTEGER && !column->is_named &&
        is_counter(survey->env, survey->rows, column, extent))
        return LOF_AUTO_COUNTER;
    if (column->type == LOF_AUTO_INTEGER && are_codes(survey->env, survey->rows, column, extent))
        return survey_category(survey, feature, LOF_AUTO_USED_AS_CODE);
    return LOF_AUTO_USED;
}

static void survey_columns(void *job, int worker, int64_t begin, int64_t end)
{
    (void) worker;
    const Survey *survey = job;
    for (int64_t c = begin; c < end; c++) {
        survey->firsts[c].facet.column = (int32_t) c;
        survey->columns[c].use =
            survey_column(survey, &survey->rows.table->columns[c], &survey->firsts[c]);
    }
}

/* Whether a number follows a counter closely, by some rows that the counter's values pick. */
static bool follows(LofEnv *env, Rows rows, const LofAutoColumn *counter,
                    const LofAutoColumn *number)
{
    double count = 0, means[2] = {0}, squares[2] = {0}, product = 0;
    uint64_t picked = UINT64_MAX / (rows.count / 1024 + 1);
    int64_t spent = 0;
    for (int32_t i = 0; i < rows.count && lof_pace(env, &spent, 5); i++) {
        double pair[2] = {*numbers_at(rows, counter, i), NAN};
        if (lof_mix_bits(bits_of(pair[0])) <= picked)
            pair[1] = *numbers_at(rows, number, i);
        if (isnan(pair[1]))
            continue;
        double offsets[2] = {pair[0] - means[0], pair[1] - means[1]};
        count++;
        for (int j = 0; j < 2; j++) {
            means[j] += offsets[j] / count;
            squares[j] += offsets[j] * (pair[j] - means[j]);
        }
        product += offsets[0] * (pair[1] - means[1]);
    }
    return product * product > 0.8 * squares[0] * squares[1];
}

/* A counter tells something after all if a number follows it, or if there is nothing else. */
static void recall_counters(const Survey *survey)
{
    const LofAutoTable *table = survey->rows.table;
    LofAutoColumnInfo *columns = survey->columns;
    int32_t count = table->column_count;
    bool has_other = false;
    for (int32_t c = 0; c < count; c++)
        has_other |= lof_auto_is_used(columns[c].use);
    for (int32_t c = 0, tries = 0; c < count; c++) {
        if (columns[c].use == LOF_AUTO_COUNTER && !has_other)
            columns[c].use = LOF_AUTO_USED;
        for (int32_t n = 0;
             n < count && columns[c].use == LOF_AUTO_COUNTER && tries < MOST_FOLLOWERS; n++) {
            if (columns[n].use != LOF_AUTO_USED || columns[n].type > LOF_AUTO_INTEGER ||
                columns[n].width > 1)
                continue;
            tries++;
            if (follows(survey->env, survey->rows, &table->columns[c], &table->columns[n]))
                columns[c].use = LOF_AUTO_USED;
        }
    }
}

static void add_category(const Survey *survey, LofAutoModel *model, LofAutoFacet facet)
{
    Feature *feature = &model->features[model->feature_count++];
    *feature = (Feature){.facet = facet, .is_category = true};
    lof_classes_fit(survey->env, model, survey->rows, feature);
}

static void add_features(const Survey *survey, LofAutoModel *model, int32_t column)
{
    Feature feature = survey->firsts[column];
    int32_t width = survey->columns[column].width;
    for (; feature.facet.element < width; feature.facet.element++)
        model->features[model->feature_count++] = feature;

    /* Where NULLs are common, they may still belong only to certain rows. */
    if (!feature.is_category && width == 1 && feature.nulls >= LEAST_TO_TELL)
        add_category(survey, model, (LofAutoFacet){column, .aspect = LOF_AUTO_PRESENCE});
}

bool lof_survey(LofEnv *env, Rows rows, LofAutoModel *model)
{
    int32_t count = rows.table->column_count;
    Survey survey = {env, rows, model, LOF_NEW(env, LofAutoColumnInfo, count),
                     LOF_NEW_ZEROED(env, Feature, count)};
    if (!lof_ok(env))
        return false;
    size_t room = 1;
    for (int32_t c = 0; c < count; c++) {
        const LofAutoColumn *column = &rows.table->columns[c];
        survey.columns[c] = (LofAutoColumnInfo){column->type, column->width, LOF_AUTO_USED};
        room += column->width +
                (is_time_type(column->type) || column->type == LOF_AUTO_TIME ? MOST_DERIVED : 1);
    }
    model->info.columns = survey.columns;
    model->info.column_count = count;
    model->features = LOF_NEW(env, Feature, room);
    if (!lof_parallel(env, count, 5.0 * rows.count, survey_columns, &survey))
        return false;
    recall_counters(&survey);

    if (model->info.is_pooled)
        add_category(&survey, model, (LofAutoFacet){.column = LOF_AUTO_GROUP_COLUMN});
    for (int32_t c = 0; c < count; c++) {
        if (lof_auto_is_used(survey.columns[c].use))
            add_features(&survey, model, c);
    }
    lof_free(env, survey.firsts);
    return lof_ok(env);
}
