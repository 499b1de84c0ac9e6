#include "digest.h"

#include <math.h>
#include <string.h>

#include "harness.h"
#include "inputs.h"

#define SAMPLED_LISTS 16

void digest_value(uint64_t *digest, double value)
{
    uint64_t bits = UINT64_MAX;

    if (!isnan(value))
        memcpy(&bits, &value, sizeof(bits));
    *digest = mix_bits(*digest + 1) ^ bits;
}

void digest_detail(uint64_t *digest, LofDetail detail)
{
    const double fields[] = {detail.score,       detail.k_distance, detail.lrd,
                             detail.neighbors,   detail.copies,     detail.rank,
                             detail.probability, detail.is_outlier};

    digest_value(digest, detail.status);
    for (int i = 0; i < LENGTH(fields) && detail.status <= LOF_ROW_FILLED; i++)
        digest_value(digest, fields[i]);
}

static bool digest_neighbors(LofEnv *env, LofAnalysis *analysis, int row, uint64_t *digest)
{
    const LofNeighbor *neighbors;
    int32_t count;

    if (!lof_row_neighbors(env, analysis, row, &neighbors, &count))
        return false;
    for (int i = 0; i < count; i++) {
        digest_value(digest, neighbors[i].row);
        digest_value(digest, neighbors[i].distance);
        digest_value(digest, neighbors[i].reach_distance);
    }
    return true;
}

bool digest_analysis(LofEnv *env, LofAnalysis *analysis, uint64_t *digest)
{
    LofCounts counts = lof_counts(analysis);
    int count = counts.usable + counts.missing;
    double *scores = LOF_NEW(env, double, count);

    if (!scores || !lof_row_scores(env, analysis, scores))
        return false;
    for (int row = 0; row < count; row++) {
        digest_value(digest, scores[row]);
        digest_detail(digest, lof_row_detail(analysis, row));
    }
    lof_free(env, scores);
    for (int row = 0; row < count; row += 1 + count / SAMPLED_LISTS)
        if (!digest_neighbors(env, analysis, row, digest))
            return false;
    if (!counts.too_few)
        digest_value(digest, lof_cut(analysis));
    return true;
}

bool digest_input(LofEnv *env, const void *input, uint64_t *digest)
{
    const Input *in = input;
    LofRows rows = rows_of(&in->table);
    LofRows new_rows = rows_of(&in->new_rows);
    LofAnalysis *analysis = lof_analyse(env, &rows, &in->options);

    if (!analysis || !lof_rank_rows(env, analysis) || !digest_analysis(env, analysis, digest))
        return false;
    if (new_rows.count == 0)
        return true;
    analysis = lof_analyse_against(env, analysis, &new_rows);
    return analysis && lof_rank_rows(env, analysis) && digest_analysis(env, analysis, digest);
}

static uint64_t digest_of(Work work, const void *input, Setup setup)
{
    TestHost host;
    uint64_t digest = 0;

    describe_step("%s", setup_name(setup));
    CHECK(work(host_open(&host, setup), input, &digest), "the core failed");
    host_close(&host);
    return digest;
}

void check_same_bits_everywhere(Work work, const void *input)
{
    uint64_t usual = digest_of(work, input, DEFAULT_SETUP);

    for (int isa = LOF_ISA_BASELINE; isa <= (int) lof_best_isa(); isa++)
        for (int i = 0; i < LENGTH(search_paths) && !case_failed(); i++) {
            /* Each path ranks on some instruction sets. Which ones varies from case to case. */
            Setup setup = {search_paths[i], (LofIsa) isa, 1 + (i + isa) % 4, (usual + i + isa) % 2};

            CHECK(digest_of(work, input, setup) == usual, "the result is not the default setup's");
        }
}
