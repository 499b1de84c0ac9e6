#include "pg/findings/flagged.h"

#include "utils/builtins.h"
#include "utils/memutils.h"

#include "pg/drivers/table_explain.h"
#include "pg/output/top_rows.h"
#include "pg/runtime/host.h"

/* Causes are found for this many rows at a time. */
#define CHUNK_ROWS 8192

Flagged *flagged_create(int examples)
{
    Flagged *flagged = palloc(sizeof(Flagged));
    HASHCTL control = {
        .keysize = sizeof(CauseKey), .entrysize = sizeof(CauseClass), .hcxt = CurrentMemoryContext};

    *flagged = (Flagged){
        CurrentMemoryContext,
        AllocSetContextCreate(CurrentMemoryContext, "lof flagged row", ALLOCSET_DEFAULT_SIZES),
        host_create_env(CurrentMemoryContext, NULL), examples,
        .classes = hash_create("lof causes", 16, &control, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT)};
    buffer_init(&flagged->rows, CurrentMemoryContext);
    buffer_init(&flagged->texts, CurrentMemoryContext);
    return flagged;
}

static void begin_table(Flagged *flagged, TablePartition *partition)
{
    MemoryContext caller = MemoryContextSwitchTo(flagged->context);
    const Features *features = partition->source->features;

    flagged->partition = partition;
    flagged->key_columns = datums_column_names(partition->source->keys);
    flagged->partition_by = datums_column_names(partition->values);
    flagged->traits = traits_create(partition);
    flagged->is_by_neighbors = features->options.detector != LOF_DETECTOR_AUTO;
    for (int i = 0; i < features->type->count; i++) {
        const char *name = features->type->fields[i].name;

        flagged->field_names = lappend(flagged->field_names, pstrdup(name ? name : "features"));
    }
    MemoryContextSwitchTo(caller);
}

static int64 keep_string(Flagged *flagged, const char *string)
{
    int64 place = (int64) flagged->texts.size;
    size_t size = strlen(string) + 1;

    memcpy(buffer_extend(&flagged->texts, size), string, size);
    return place;
}

static int64 keep_text(Flagged *flagged, NullableDatum given)
{
    return given.isnull ? NO_TEXT : keep_string(flagged, TextDatumGetCString(given.value));
}

static const char *keep_word(const Flagged *flagged, const char *word)
{
    return word ? MemoryContextStrdup(flagged->context, word) : NULL;
}

/* Most reasons are never shown, so they wait until the end if their partition will last. */
static void classify(Flagged *flagged, FlaggedRow *row)
{
    bool is_known;
    CauseClass *class = hash_search(flagged->classes, &row->cause.key, HASH_ENTER, &is_known);

    if (!is_known)
        *class = (CauseClass){.key = row->cause.key};
    if (class->worded_partition != flagged->partitions)
        class->worded = 0;
    row->cause_class = class;
    if (class->rows++ > 0 && (row->scoring || class->worded >= flagged->examples))
        return;

    Explanation why = table_explain(flagged->partition, row->row);

    row->reason = keep_string(flagged, why.reason);
    class->worded_partition = flagged->partitions;
    class->worded++;
    if (!is_known)
        class->words = (CauseWords){keep_word(flagged, why.words.subject),
                                    keep_word(flagged, why.words.other), .type = why.words.type};
}

static void add_rows(Flagged *flagged, const double *scores, TopRows top)
{
    TablePartition *partition = flagged->partition;
    Scoring *scoring = partition->scoring;
    bool lasts = scoring->detector->part || !flagged->partition_by;
    int64 label = keep_text(flagged, partition->label);
    Cause *causes = LOF_NEW(partition->env, Cause, Min(top.count, CHUNK_ROWS));

    host_check(partition->env);
    check_row_count((int64) flagged_count(flagged) + top.count);
    for (int32 i = 0; i < top.count; i++) {
        int32 row = top.rows[i];

        call_report_rows(partition->call_state, "explaining rows", i, top.count);
        if (i % CHUNK_ROWS == 0)
            scoring->detector->find_causes(scoring, top.rows + i, Min(top.count - i, CHUNK_ROWS),
                                           causes);

        FlaggedRow *added = buffer_extend(&flagged->rows, sizeof(FlaggedRow));

        *added = (FlaggedRow){causes[i % CHUNK_ROWS],
                              .score = scores[row],
                              .excess = scoring->cut > 0 ? scores[row] / scoring->cut : 1,
                              .key = keep_text(flagged, table_key(partition->source, row)),
                              .label = label,
                              .reason = NO_TEXT,
                              .scoring = lasts ? scoring : NULL,
                              .row = row};
        classify(flagged, added);
        MemoryContextReset(flagged->scratch);
    }
    lof_free(partition->env, causes);
}

void flagged_add_partition(Flagged *flagged, TablePartition *partition, const double *scores)
{
    TopRows top =
        rows_above(partition->env, scores, partition->scoring->count, partition->scoring->cut);
    MemoryContext caller = MemoryContextSwitchTo(flagged->scratch);

    if (flagged->partitions++ == 0)
        begin_table(flagged, partition);
    traits_add(flagged->traits, partition, top.rows, top.count);
    if (top.count > 0)
        add_rows(flagged, scores, top);
    MemoryContextReset(flagged->scratch);
    MemoryContextSwitchTo(caller);
    lof_free(partition->env, top.rows);
}

Explanation flagged_explain(const Flagged *flagged, int32 number)
{
    const FlaggedRow *row = flagged_row(flagged, number);

    if (!row->scoring)
        return (Explanation){.reason = (char *) flagged_text(flagged, row->reason),
                             .cause = row->cause,
                             .words = row->cause_class->words};

    TablePartition partition = *flagged->partition;

    partition.scoring = row->scoring;
    partition.vector_scans = 0;
    return table_explain(&partition, row->row);
}
