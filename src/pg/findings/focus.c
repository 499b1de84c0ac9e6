#include "pg/findings/focus.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"

#include "pg/runtime/host.h"

#define LEAST_ROWS 3
#define LEAST_SHARE 0.2    /* of the rows in question */
#define LEAST_LIFT 1.8     /* their share, over that of the whole table */
#define LEAST_EVIDENCE 6.0 /* odds of 400 to 1 */

/* A later trait, or a run in place of one day, must be this much more telling. */
#define BETTER 1.1

/* A run takes in days for as long as that makes this lift more likely than none. */
#define RUN_LIFT 4.0

/* The rows in question that have one value. */
typedef struct Bunch {
    int32 code;
    int32 rows;
} Bunch;

typedef struct Search {
    const Trait *trait;
    double table_rows;
    int32 rows;
    int32 *tally; /* by code; all 0 between traits */
    Bunch *bunches;
    int32 bunch_count;
} Search;

static double surprisal(double rows, double share, double expected_share)
{
    return rows > 0 ? rows * log(share / expected_share) : 0;
}

/* The rarer a value, the more there are like it that could have stood out by chance. */
static Focus weigh(const Search *search, Focus focus)
{
    double share = (double) focus.rows / search->rows;
    double usual = (double) focus.table_rows / search->table_rows;

    if (focus.rows < LEAST_ROWS || share < LEAST_SHARE || share < LEAST_LIFT * usual)
        return (Focus){0};
    focus.evidence = surprisal(focus.rows, share, usual) +
                     surprisal(search->rows - focus.rows, 1 - share, 1 - usual) +
                     (focus.first == focus.last ? 1 : 2) * log(usual);
    return focus.evidence >= LEAST_EVIDENCE ? focus : (Focus){0};
}

static void gather_bunches(Search *search, const int32 *rows)
{
    search->bunch_count = 0;
    for (int32 i = 0; i < search->rows; i++) {
        int32 code = trait_code_of(search->trait, rows[i]);

        CHECK_FOR_INTERRUPTS();
        if (search->tally[code]++ == 0)
            search->bunches[search->bunch_count++].code = code;
    }
    for (int32 i = 0; i < search->bunch_count; i++) {
        search->bunches[i].rows = search->tally[search->bunches[i].code];
        search->tally[search->bunches[i].code] = 0;
    }
}

/* Ties go by the value's text, since codes depend on the order of rows. */
static Focus best_value(const Search *search)
{
    const Trait *trait = search->trait;
    Focus best = {0};

    for (int32 i = 0; i < search->bunch_count; i++) {
        int32 code = search->bunches[i].code;
        Focus focus = weigh(search, (Focus){trait, code, code, search->bunches[i].rows,
                                            .table_rows = trait_value(trait, code)->rows});

        if (focus.evidence > best.evidence ||
            (focus.trait && focus.evidence == best.evidence &&
             strcmp(trait_text(trait, code), trait_text(trait, best.first)) < 0))
            best = focus;
    }
    return best;
}

/* NULL comes last. */
static int by_day(const void *a, const void *b, void *trait)
{
    double one = trait_value(trait, ((const Bunch *) a)->code)->number;
    double other = trait_value(trait, ((const Bunch *) b)->code)->number;

    return one < other || isnan(other) ? -1 : 1;
}

static double run_gain(const Search *search, const Focus *run)
{
    double expected = search->rows * (double) run->table_rows / search->table_rows;

    return run->rows * log(RUN_LIFT) - (RUN_LIFT - 1) * expected;
}

/* Kadane's algorithm for the stretch with the greatest sum. */
static Focus best_run(Search *search)
{
    const Trait *trait = search->trait;
    Focus best = {0};
    Focus run = {0};

    qsort_arg(search->bunches, search->bunch_count, sizeof(Bunch), by_day, (void *) trait);
    for (int32 i = 0; i < search->bunch_count; i++) {
        Bunch bunch = search->bunches[i];
        const TraitValue *day = trait_value(trait, bunch.code);

        if (isnan(day->number))
            break;
        if (run.trait)
            run.table_rows = day->rows_before - trait_value(trait, run.first)->rows_before;
        if (run_gain(search, &run) <= 0)
            run = (Focus){trait, .first = bunch.code};
        run.last = bunch.code;
        run.rows += bunch.rows;
        run.table_rows += day->rows;
        if (run_gain(search, &run) > run_gain(search, &best))
            best = run;
    }
    return weigh(search, best);
}

static Focus better(Focus held, Focus rival)
{
    return rival.evidence > BETTER * held.evidence ? rival : held;
}

Focus focus_find(LofEnv *env, const Traits *traits, const int32 *rows, int32 count,
                 FieldSet ignored)
{
    Focus best = {0};
    int32 most_values = 0;
    ListCell *cell;

    if (count < LEAST_ROWS)
        return best;
    foreach (cell, traits->list)
        most_values = Max(most_values, trait_value_count(lfirst(cell)));

    Search search = {NULL, (double) traits->rows, count, LOF_NEW_ZEROED(env, int32, most_values),
                     .bunches = LOF_NEW(env, Bunch, Min(count, most_values))};

    host_check(env);
    foreach (cell, traits->list) {
        search.trait = lfirst(cell);
        if (ignored & field_set_of(search.trait->field))
            continue;
        gather_bunches(&search, rows);
        best = better(best, best_value(&search));
        if (search.trait->type == DATEOID)
            best = better(best, best_run(&search));
    }
    lof_free(env, search.bunches);
    lof_free(env, search.tally);
    return best;
}

static bool has_code(const Focus *focus, int32 code)
{
    double number = trait_value(focus->trait, code)->number;

    if (focus->first == focus->last)
        return code == focus->first;
    return number >= trait_value(focus->trait, focus->first)->number &&
           number <= trait_value(focus->trait, focus->last)->number;
}

bool focus_holds(const Focus *focus, int32 flagged)
{
    return has_code(focus, trait_code_of(focus->trait, flagged));
}

bool focus_overlaps(const Focus *one, const Focus *other)
{
    return one->trait && one->trait == other->trait &&
           (has_code(one, other->first) || has_code(other, one->first));
}
