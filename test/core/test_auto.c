/* Method auto: what may change no score, what its evidence promises, and extreme inputs. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "core/auto/auto.h"
#include "support/faults.h"
#include "support/harness.h"
#include "support/mixed.h"

typedef struct Case {
    LofAutoTable table;
    LofAutoPurpose purpose;
} Case;

static Case any_case(Random *random, int most_rows)
{
    LofAutoPurpose purpose = random_turn(random, 2);
    Case c = {any_mixed_table(random, random_wide_int(random, 1, most_rows), 8), purpose};

    describe_case("%d rows of %d columns", c.table.row_count, c.table.column_count);
    return c;
}

static double *scores_of(const Case *c, int threads)
{
    TestHost host;
    LofEnv *env = host_open(&host, (Setup){LOF_PATH_AUTO, LOF_ISA_AUTO, threads, false});
    double *scores = NEW(double, c->table.row_count);
    LofAutoModels *models = lof_auto_fit_groups(env, &c->table, c->purpose);

    CHECK(models && lof_auto_score_groups(env, models, &c->table, scores), "scoring failed");
    host_close(&host);
    return scores;
}

/* The rows in another order, with the codes of a category numbered from the other end. */
static LofAutoColumn rearranged_column(LofAutoColumn column, const int *order, int count)
{
    double *numbers = NEW(double, (size_t) count *column.width);
    LofAutoLabel *labels = NEW(LofAutoLabel, column.label_count);
    int last = column.label_count - 1;

    for (int i = 0; i < count * column.width; i++) {
        double number = column.numbers[order[i / column.width] * column.stride + i % column.width];

        numbers[i] = column.type == LOF_AUTO_CATEGORY ? last - number : number;
    }
    for (int i = 0; i <= last; i++)
        labels[i] = column.labels[last - i];
    column.numbers = numbers;
    column.labels = labels;
    return column;
}

static Case rearranged(const Case *c, const int *order, int count)
{
    int width = c->table.column_count;
    LofAutoColumn *columns = NEW(LofAutoColumn, width + 2);

    for (int i = 0; i < width; i++)
        columns[i] = rearranged_column(c->table.columns[i], order, count);
    if (c->table.groups)
        columns[width] = rearranged_column(*c->table.groups, order, count);
    return (Case){{columns, width, count, c->table.groups ? &columns[width] : NULL}, c->purpose};
}

static int *any_order(Random *random, int count)
{
    int *order = NEW(int, count);

    for (int i = 0; i < count; i++) {
        int place = random_int(random, 0, i);

        order[i] = order[place];
        order[place] = i;
    }
    return order;
}

static void check_any_arrangement(Random *random, const Case *c)
{
    int count = c->table.row_count;
    int *order = any_order(random, count);
    Case other = rearranged(c, order, count);
    const double *want = scores_of(c, 1);
    const double *got = scores_of(&other, 3);

    for (int i = 0; i < count; i++)
        CHECK(got[i] == want[order[i]], "row %d: %.17g, not %.17g", order[i], got[i],
              want[order[i]]);
}

static void order_codes_and_threads_change_no_score(Random *random)
{
    Case c = any_case(random, 3000);

    check_any_arrangement(random, &c);
}

static void nor_do_they_where_the_fit_takes_a_sample(Random *random)
{
    Case c = {any_mixed_table(random, 20000, 5), LOF_AUTO_OWN_ROWS};

    check_any_arrangement(random, &c);
}

static void copies_score_alike(Random *random)
{
    Case c = any_case(random, 1000);
    int count = c.table.row_count;
    int *order = NEW(int, 2 * count);

    for (int i = 0; i < 2 * count; i++)
        order[i] = i < count ? i : random_int(random, 0, count / 10);
    Case copied = rearranged(&c, order, 2 * count);
    const double *scores = scores_of(&copied, 2);

    for (int i = count; i < 2 * count; i++)
        CHECK(scores[i] == scores[order[i]], "row %d differs from its copy", i);
}

static const LofAutoModel *stored_and_read(LofEnv *env, const LofAutoModel *model)
{
    LofCodec measure = {.env = env, .mode = LOF_CODEC_MEASURE};

    lof_auto_code(&measure, model);
    uint8_t *bytes = LOF_NEW(env, uint8_t, measure.position);
    LofCodec write = {env, LOF_CODEC_WRITE, .output = bytes, .size = measure.position};
    LofCodec read = {env, LOF_CODEC_READ, .input = bytes, .size = measure.position};
    const LofAutoModel *copy =
        bytes && lof_auto_code(&write, model) ? lof_auto_code(&read, NULL) : NULL;

    CHECK(!write.problem && !read.problem, "bad %s", write.problem ? write.problem : read.problem);
    CHECK(!copy || read.position == read.size, "bytes are left over");
    return copy;
}

static void check_evidence(LofEnv *env, const LofAutoModel *model, const LofAutoTable *table,
                           int row, double score)
{
    LofAutoEvidence evidence;
    double *influence = NEW(double, table->column_count);
    double total = 0;

    describe_step("row %d", row);
    if (!CHECK(lof_auto_explain(env, model, table, row, &evidence, influence), "no evidence"))
        return;
    CHECK(evidence.score == score, "explained %.17g, scored %.17g", evidence.score, score);
    if (evidence.kind == LOF_AUTO_NOTHING) {
        CHECK(score <= LOF_AUTO_THRESHOLD, "a score of %g has no reason", score);
        return;
    }
    for (int c = 0; c < table->column_count; c++) {
        total += influence[c];
        CHECK(c == evidence.facet.column || influence[c] < influence[evidence.facet.column],
              "column %d leads, not %d", c, evidence.facet.column);
    }
    CHECK(close_to(total, 1, 1e-9), "the shares add up to %g", total);
    CHECK(!(evidence.value.number >= evidence.low && evidence.value.number <= evidence.high),
          "the usual range holds %g", evidence.value.number);
}

/* Fits, stores and reads a model, which must give the first one's scores and sound evidence. */
static void check_stored_model(const Case *c)
{
    TestHost host;
    LofEnv *env = host_open(&host, DEFAULT_SETUP);
    int count = c->table.row_count;
    double *want = NEW(double, count);
    double *got = NEW(double, count);
    const LofAutoModel *fitted = lof_auto_fit(env, &c->table, c->purpose);
    const LofAutoModel *read = fitted ? stored_and_read(env, fitted) : NULL;

    CHECK(read && lof_auto_score(env, fitted, &c->table, want) &&
              lof_auto_score(env, read, &c->table, got),
          "scoring failed");
    for (int row = 0; row < count && !case_failed(); row++) {
        CHECK(isfinite(want[row]) && want[row] >= 1, "row %d scores %g", row, want[row]);
        CHECK(got[row] == want[row], "row %d: %.17g, not %.17g", row, got[row], want[row]);
        if (row < 20 || (want[row] > LOF_AUTO_THRESHOLD && row < 400))
            check_evidence(env, read, &c->table, row, want[row]);
    }
    host_close(&host);
}

static void a_stored_model_scores_and_explains_alike(Random *random)
{
    Case c = any_case(random, 2000);

    check_stored_model(&c);
}

static void extreme_values_get_finite_scores(Random *random)
{
    static const double extremes[] = {0,        -0.0,      NAN,     DBL_MAX, -DBL_MAX,
                                      INFINITY, -INFINITY, DBL_MIN, 5e-324,  -999};
    static const double scales[] = {1, 1, 1e300, 1e-300, 1e-320, 0, NAN};
    Case c = any_case(random, 400);

    for (int i = 0; i < c.table.column_count; i++) {
        const LofAutoColumn *column = &c.table.columns[i];
        double *numbers = (double *) column->numbers;
        double share = random_wide_real(random, 0.001, 1);
        double scale = RANDOM_PICK(random, scales);

        if (column->type == LOF_AUTO_CATEGORY || column->type == LOF_AUTO_BOOLEAN)
            continue;
        for (int j = 0; j < c.table.row_count * column->width; j++)
            numbers[j] =
                random_chance(random, share) ? RANDOM_PICK(random, extremes) : numbers[j] * scale;
    }
    check_stored_model(&c);
}

static void a_model_of_no_rows_flags_nothing(Random *random)
{
    Case c = any_case(random, 50);
    LofAutoTable empty = c.table;
    double *scores = NEW(double, c.table.row_count);
    TestHost host;
    LofEnv *env = host_open(&host, DEFAULT_SETUP);

    empty.row_count = 0;
    const LofAutoModel *model = stored_and_read(env, lof_auto_fit(env, &empty, c.purpose));

    CHECK(model && lof_auto_score(env, model, &c.table, scores), "scoring failed");
    for (int row = 0; row < c.table.row_count; row++)
        CHECK(scores[row] >= 1 && scores[row] < LOF_AUTO_THRESHOLD, "row %d scores %g", row,
              scores[row]);
    host_close(&host);
}

static bool fit_store_and_explain(LofEnv *env, const void *input, uint64_t *digest)
{
    const Case *c = input;
    double *scores = LOF_NEW(env, double, c->table.row_count);
    LofAutoModels *models = lof_auto_fit_groups(env, &c->table, c->purpose);
    const LofAutoModel *read = models ? stored_and_read(env, models->pooled) : NULL;
    LofAutoEvidence evidence;

    if (!read || !lof_auto_score_groups(env, models, &c->table, scores) ||
        !lof_auto_explain(env, read, &c->table, 0, &evidence, NULL))
        return false;
    digest_value(digest, evidence.score);
    for (int row = 0; row < c->table.row_count; row++)
        digest_value(digest, scores[row]);
    return true;
}

static void faults_leave_nothing_behind(Random *random)
{
    LofAutoPurpose purpose = random_turn(random, 2);
    Case c = {any_mixed_table(random, 200, 5), purpose};

    check_faults(fit_store_and_explain, &c, DEFAULT_SETUP);
}

int main(void)
{
    PROPERTY(order_codes_and_threads_change_no_score, 40);
    PROPERTY(nor_do_they_where_the_fit_takes_a_sample, 2);
    PROPERTY(copies_score_alike, 20);
    PROPERTY(a_stored_model_scores_and_explains_alike, 80);
    PROPERTY(extreme_values_get_finite_scores, 300);
    PROPERTY(a_model_of_no_rows_flags_nothing, 10);
    PROPERTY(faults_leave_nothing_behind, 3);
    return exit_status();
}
