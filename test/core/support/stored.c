#include "stored.h"

#include <float.h>
#include <math.h>

#include "core/analysis/pipeline.h"
#include "core/base/numbers.h"
#include "core/explain/explain.h"
#include "harness.h"
#include "host.h"
#include "mixed.h"

static const double probe_values[] = {0, 1, -37.5, 1e-310, 1e150, -DBL_MAX, NAN};

static bool write_model(LofEnv *env, const LofModel *model, Stored *stored)
{
    stored->version = lof_model_version(model);
    stored->size = lof_model_size(env, model);
    stored->bytes = LOF_NEW(env, uint8_t, stored->size);

    const char *problem = lof_model_write(env, model, stored->bytes, stored->size);

    return CHECK(!problem, "could not write the %s", problem) && lof_ok(env);
}

bool store_input(LofEnv *env, const Input *input, Stored *stored)
{
    static const char *name = "features";
    LofRows rows = rows_of(&input->table);
    int32_t *width = LOF_NEW(env, int32_t, 1);

    stored->fitted = lof_analyse(env, &rows, &input->options);
    if (!stored->fitted || !lof_rank_rows(env, stored->fitted))
        return false;
    *width = rows.dims;
    stored->fields = (LofModelFields){1, width, .names = &name};
    return write_model(env, &(LofModel){.fields = stored->fields, .analysis = stored->fitted},
                       stored);
}

static bool store_mixed_table(LofEnv *env, const LofAutoTable *table, Stored *stored)
{
    int count = table->column_count;
    LofModel model = {.options = {.detector = LOF_DETECTOR_AUTO, .k = 20, .k_max = 20, .p = 2},
                      .cut = LOF_AUTO_THRESHOLD,
                      .fields = {count, NEW(int32_t, count), NEW(const char *, count)},
                      .auto_model = lof_auto_fit(env, table, LOF_AUTO_NEW_ROWS)};

    for (int i = 0; i < count; i++) {
        model.dims += model.fields.widths[i] = table->columns[i].width;
        model.fields.names[i] = "column";
    }
    return model.auto_model && write_model(env, &model, stored);
}

bool store_any_model(Random *random, LofEnv *env, Stored *stored)
{
    int rows = random_wide_int(random, 3, 150);

    if (random_chance(random, 0.3)) {
        LofAutoTable table = any_mixed_table(random, rows, 6);

        return store_mixed_table(env, &table, stored);
    }

    Input input = any_input(random, rows, 6);

    return store_input(env, &input, stored);
}

/* Rows of ordinary and extreme values, and last the model's own first row. */
static LofRows make_probes(LofEnv *env, const LofModel *model)
{
    int count = LENGTH(probe_values) + (model->points > 0);
    double *values = LOF_NEW(env, double, (size_t) count * model->dims);

    for (int row = 0; row < count; row++) {
        double *probe = values + (size_t) row * model->dims;

        for (int j = 0; j < model->dims; j++)
            probe[j] = row < LENGTH(probe_values)
                           ? probe_values[(row + j * (row % 2)) % LENGTH(probe_values)]
                           : model->analysis->data.rows.values[j];
        if (model->options.metric == LOF_HAVERSINE && fabs(probe[0]) > 90)
            probe[0] = 90;
    }
    return (LofRows){values, count, .dims = model->dims};
}

static void check_probe(LofEnv *env, const LofAnalysis *analysis, int row,
                        LofContribution *findings)
{
    LofDetail detail = lof_row_detail(analysis, row);

    if (detail.status > LOF_ROW_FILLED)
        return;
    CHECK(detail.score >= 0 && detail.k_distance >= 0, "row %d scores %g at a k-distance of %g",
          row, detail.score, detail.k_distance);
    CHECK(detail.probability >= 0 && detail.probability <= 1, "row %d has probability %g", row,
          detail.probability);
    CHECK(lof_explain(env, analysis, row, findings, NULL), "could not explain row %d", row);
    for (int j = 0; j < analysis->data.rows.dims; j++)
        CHECK(findings[j].share >= 0 && findings[j].share <= 1, "row %d has a share of %g", row,
              findings[j].share);
}

static void probe_model(LofEnv *env, const LofModel *model)
{
    LofRows rows = make_probes(env, model);
    LofContribution *findings = LOF_NEW(env, LofContribution, model->dims);
    LofAnalysis *analysis = lof_analyse_against(env, model->analysis, &rows);

    if (!CHECK(analysis && lof_rank_rows(env, analysis), "could not score against the model"))
        return;
    for (int row = 0; row < rows.count; row++)
        check_probe(env, analysis, row, findings);
}

/* Every column has the same values, or codes for a category. */
static LofAutoTable make_mixed_probes(const LofAutoInfo *info, int dims)
{
    static const double codes[LENGTH(probe_values)] = {0, 1, 0, 1, 0, 1, NAN};
    LofAutoLabel *labels = NEW(LofAutoLabel, 2);
    LofAutoColumn *columns = NEW(LofAutoColumn, info->column_count + 1);
    double *values = NEW(double, (size_t) dims + LENGTH(probe_values));
    LofAutoColumn category = {LOF_AUTO_CATEGORY, 1, 1, false, codes, labels, 2};

    labels[0] = lof_auto_label("web", 3);
    labels[1] = lof_auto_label("never seen", 10);
    for (int i = 0; i < dims + LENGTH(probe_values); i++)
        values[i] = probe_values[i % LENGTH(probe_values)];
    for (int i = 0; i < info->column_count; i++) {
        LofAutoColumnInfo fitted = info->columns[i];

        columns[i] = fitted.type == LOF_AUTO_CATEGORY
                         ? category
                         : (LofAutoColumn){fitted.type, fitted.width, 1, .numbers = values};
    }
    columns[info->column_count] = category;
    return (LofAutoTable){columns, info->column_count, LENGTH(probe_values),
                          info->is_pooled ? &columns[info->column_count] : NULL};
}

static void probe_auto_model(LofEnv *env, const LofModel *model)
{
    LofAutoTable table = make_mixed_probes(lof_auto_info(model->auto_model), model->dims);
    double *influence = NEW(double, table.column_count);
    double scores[LENGTH(probe_values)];
    LofAutoEvidence evidence;

    if (!CHECK(lof_auto_score(env, model->auto_model, &table, scores), "could not score"))
        return;
    for (int row = 0; row < table.row_count; row++) {
        CHECK(isfinite(scores[row]), "row %d scores %g", row, scores[row]);
        CHECK(lof_auto_explain(env, model->auto_model, &table, row, &evidence, influence) &&
                  evidence.facet.column >= LOF_AUTO_GROUP_COLUMN &&
                  evidence.facet.column < LOF_MAX(table.column_count, 1),
              "could not explain row %d", row);
        for (int i = 0; i < table.column_count; i++)
            CHECK(influence[i] >= 0 && influence[i] <= 1, "row %d has a share of %g", row,
                  influence[i]);
    }
}

bool try_model(int version, const uint8_t *bytes, size_t size)
{
    TestHost host;
    LofEnv *env = host_open(&host, (Setup){LOF_PATH_AUTO, LOF_ISA_AUTO, 1, false});
    LofModel model;
    bool passes_check = !lof_model_check(env, version, bytes, size, &model);
    bool opens = !lof_model_open(env, version, bytes, size, &model);

    CHECK(lof_ok(env) && (passes_check || !opens), "the check and the reader disagree");
    /* The allowance is for the most fields that a model can claim to have. */
    CHECK(host.peak_bytes < 200 * size + 2000000, "%zu bytes took %zu", size, host.peak_bytes);
    if (opens && !case_failed())
        (model.auto_model ? probe_auto_model : probe_model)(env, &model);
    host_close(&host);
    return opens;
}
