#include "stored.h"

#include <float.h>
#include <math.h>

#include "core/analysis/pipeline.h"
#include "core/explain/explain.h"
#include "harness.h"
#include "host.h"

static const double probe_values[] = {0, 1, -37.5, 1e-310, 1e150, -DBL_MAX, NAN};

bool store_input(LofEnv *env, const Input *input, Stored *stored)
{
    static const char *name = "features";
    LofRows rows = rows_of(&input->table);
    int32_t *width = LOF_NEW(env, int32_t, 1);

    stored->fitted = lof_analyse(env, &rows, &input->options);
    if (!stored->fitted || !lof_rank_rows(env, stored->fitted))
        return false;
    *width = rows.dims;
    stored->fields = (LofModelFields){1, width, &name};
    LofModel model = {.fields = stored->fields, .analysis = stored->fitted};

    stored->size = lof_model_size(env, &model);
    stored->bytes = LOF_NEW(env, uint8_t, stored->size);

    const char *problem = lof_model_write(env, &model, stored->bytes, stored->size);

    return CHECK(!problem, "could not write the %s", problem) && lof_ok(env);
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
    CHECK(lof_explain(env, analysis, row, findings), "could not explain row %d", row);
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
        probe_model(env, &model);
    host_close(&host);
    return opens;
}
