#include "pg/detectors/neighbor_reason.h"

#include "lib/stringinfo.h"

#include "core/explain/interaction.h"
#include "pg/detectors/neighbor_cause.h"
#include "pg/detectors/neighbor_detector.h"
#include "pg/detectors/wide_vector.h"
#include "pg/output/display.h"
#include "pg/runtime/host.h"

#define MAX_NAMED 3
#define NOTABLE_SHARE 0.1

/* A row beside its neighbours. */
typedef struct Comparison {
    const LofAnalysis *analysis;
    int32 row;
    LofDetail detail;
    int32 dims;
    const FeatureColumn *columns;
    LofContribution *contributions;
} Comparison;

/* The columns that a sentence names, greatest share first. */
typedef struct Named {
    int count;
    int32 columns[MAX_NAMED];
    double share;
    LofInteraction interaction; /* named last, if there is one */
} Named;

/* A range that holds the row's own value would not say how the row differs. */
static LofRange range_to_show(const Comparison *comparison, int32 column)
{
    const LofContribution *contribution = &comparison->contributions[column];
    bool all_hold_value = contribution->all.low <= contribution->value &&
                          contribution->value <= contribution->all.high;
    bool most_are_apart = contribution->apart.rows > contribution->all.rows / 2;

    return all_hold_value || (comparison->detail.is_outlier && most_are_apart) ? contribution->apart
                                                                               : contribution->all;
}

static bool stands_out(const LofContribution *contribution)
{
    return contribution->apart.rows >= 0.75 * contribution->all.rows;
}

static bool is_named(const Named *named, int32 column)
{
    for (int i = 0; i < named->count; i++)
        if (named->columns[i] == column)
            return true;
    return false;
}

/*
 * The column with the greatest share among those not named yet, or -1. Under cosine and mahalanobis
 * even one in which all the neighbours equal the row has a share, but it has nothing to show.
 */
static int32 next_greatest(const Comparison *comparison, const Named *named)
{
    const LofContribution *contributions = comparison->contributions;
    int32 best = -1;

    for (int32 j = 0; j < comparison->dims; j++)
        if (contributions[j].apart.rows > 0 && !is_named(named, j) &&
            (best < 0 || contributions[j].share > contributions[best].share))
            best = j;
    return best;
}

static Named choose_columns(const Comparison *comparison)
{
    const LofContribution *contributions = comparison->contributions;
    Named named = {.interaction.column = -1};

    while (named.count < MAX_NAMED) {
        int32 next = next_greatest(comparison, &named);

        if (next < 0)
            break;

        double share = contributions[next].share;

        if (named.count > 0 && share < contributions[named.columns[0]].share / 2 &&
            !(share >= NOTABLE_SHARE && stands_out(&contributions[next])))
            break;
        named.columns[named.count++] = next;
        named.share += share;
    }
    if (comparison->detail.is_outlier && named.count > 0) {
        LofInteraction interaction = lof_find_interaction(comparison->analysis, comparison->row,
                                                          contributions, named.columns[0]);

        if (!is_named(&named, interaction.column))
            named.interaction = interaction;
    }
    return named;
}

/* Appends "amount is 9400", and returns the range as "35 to 120". */
static char *append_value(StringInfo out, const Comparison *comparison, int32 column,
                          LofRange range)
{
    const FeatureColumn *described = &comparison->columns[column];
    const LofContribution *contribution = &comparison->contributions[column];
    const double values[] = {contribution->value, range.low, range.high};
    char *texts[lengthof(values)];

    display_values(described->type, values, lengthof(values), texts);
    appendStringInfo(out, "%s is %s%s", display_column(described),
                     contribution->filled ? "missing, taken as " : "", texts[0]);
    return range.low == range.high ? texts[1] : psprintf("%s to %s", texts[1], texts[2]);
}

static void append_one_column(StringInfo out, const Comparison *comparison, int32 column)
{
    LofRange range = range_to_show(comparison, column);
    int32 neighbors = comparison->detail.neighbors;
    char *theirs = append_value(out, comparison, column, range);

    if (range.rows < neighbors)
        appendStringInfo(out, "; %s of its %s neighbours %s %s", display_count(range.rows),
                         display_count(neighbors), range.rows == 1 ? "has" : "have", theirs);
    else
        appendStringInfo(out, "; its %s %s", neighbors == 1 ? "neighbour has" : "neighbours have",
                         theirs);
}

static const char *how_many(int32 rows, int32 neighbors)
{
    if (rows >= neighbors)
        return "";
    if (rows > neighbors / 2)
        return "most ";
    return psprintf("%s of %s ", display_count(rows), display_count(neighbors));
}

static void append_combination(StringInfo out, const Comparison *comparison, const Named *named)
{
    bool has_interaction = named->interaction.column >= 0;
    int last = named->count - !has_interaction;

    if (comparison->detail.is_outlier)
        appendStringInfoString(out, "unusual combination: ");
    for (int i = 0; i < named->count; i++) {
        LofRange range = range_to_show(comparison, named->columns[i]);

        appendStringInfoString(out, i == 0 ? "" : i == last ? " and " : ", ");

        char *theirs = append_value(out, comparison, named->columns[i], range);

        appendStringInfo(out, " (%sneighbours %s)",
                         how_many(range.rows, comparison->detail.neighbors), theirs);
    }
    if (has_interaction) {
        appendStringInfoString(out, " and ");

        char *theirs =
            append_value(out, comparison, named->interaction.column, named->interaction.peers);

        appendStringInfo(out, " (rows of similar %s have %s)",
                         display_column(&comparison->columns[named->columns[0]]), theirs);
    }
}

static char *sentence(const Comparison *comparison)
{
    int32 neighbors = comparison->detail.neighbors;
    Named named = choose_columns(comparison);
    StringInfoData out;

    if (comparison->detail.copies == neighbors || named.count == 0)
        return psprintf("the same as %s", display_quantity(neighbors, "other row"));
    initStringInfo(&out);
    if (named.count == 1 && named.interaction.column < 0)
        append_one_column(&out, comparison, named.columns[0]);
    else
        append_combination(&out, comparison, &named);
    if (named.share < 0.5)
        appendStringInfoString(&out, "; other columns differ too");
    return out.data;
}

Explanation neighbor_reason(const Scoring *scoring, int32 row)
{
    int32 dims = scoring->features->rows.dims;
    Explanation why = {scoring_detail(scoring, row), .share_count = dims,
                       .shares = palloc(dims * sizeof(Share))};
    Comparison comparison = {neighbor_analysis(scoring),
                             row,
                             why.detail,
                             dims,
                             scoring_columns(scoring, row),
                             palloc(dims * sizeof(LofContribution))};
    LofClosest nearest = {0};

    lof_explain(scoring->env, comparison.analysis, row, comparison.contributions, &nearest);
    host_check(scoring->env);
    for (int32 j = 0; j < dims; j++)
        why.shares[j] = (Share){comparison.columns[j], comparison.contributions[j].share};
    why.cause = neighbor_cause(scoring->features, comparison.contributions);
    why.words = neighbor_cause_words(scoring->features, &why.cause, comparison.columns);
    if (why.cause.key.kind == CAUSE_VECTOR && why.detail.copies < why.detail.neighbors) {
        why.nearest = nearest;
        why.reason = vector_reason(&why);
    } else {
        why.reason = sentence(&comparison);
    }
    return why;
}
