#include "pg/drivers/table.h"

#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/memutils.h"
#include "utils/typcache.h"

#include "pg/runtime/host.h"
#include "pg/table/scan.h"
#include "pg/table/spool.h"

typedef struct Side {
    TableRows rows;
    FeatureType *type;
    Selection columns;
    bool is_reference;
} Side;

typedef struct TableReader {
    MemoryContext context;
    FunctionCallInfo fcinfo; /* only during the scan */
    const TableFunction *function;
    void *arg;
    TableCall *call;
    TableQuery query;
    TupleDesc descriptor;
    LofOptions options;
    int side_count;
    Side sides[SIDE_COUNT];
    KeyFormat *label_format;
    FmgrInfo **equality; /* of each partition column */
    TablePartition partition;

    /* For table_next_partition(). */
    Spool *spool;  /* NULL if the rows are all one partition */
    bool is_spent; /* that one has been given */
} Reader;

static char *name_row(void *arg)
{
    const Side *side = arg;
    int32 count = side->rows.features->rows.count;
    NullableDatum key = table_key(&side->rows, count - 1);
    const char *row = side->is_reference ? "reference row" : "row";

    if (key.isnull)
        return psprintf("%s %d", row, count);
    return psprintf("the %s with key %s", row, TextDatumGetCString(key.value));
}

static FeatureType *describe_features(TupleDesc descriptor, Selection columns)
{
    Form_pg_attribute first = TupleDescAttr(descriptor, columns.positions[0]);

    if (columns.count == 1)
        return feature_type_create(first->atttypid, NameStr(first->attname));
    return feature_type_of_columns(descriptor, columns.positions, columns.count);
}

static void begin_scan(void *arg, TupleDesc descriptor)
{
    Reader *reader = arg;
    Selection partition = reader->query.partition;

    reader->descriptor = descriptor;
    for (int i = 0; i < reader->side_count; i++) {
        Side *side = &reader->sides[i];

        side->is_reference = i == SIDE_REFERENCE;
        side->columns = reader->query.features[i];
        side->type = describe_features(descriptor, side->columns);
        side->rows.key_format = key_format_create(descriptor, reader->query.keys[i]);
    }
    reader->options = options_from_arguments(&reader->call->options, reader->fcinfo->args,
                                             reader->sides[reader->side_count - 1].type->is_row);
    reader->label_format = key_format_create(descriptor, partition);
    reader->equality = palloc(partition.count * sizeof(FmgrInfo *));
    for (int i = 0; i < partition.count; i++) {
        Oid type = TupleDescAttr(descriptor, partition.positions[i])->atttypid;

        reader->equality[i] = &lookup_type_cache(type, TYPECACHE_EQ_OPR_FINFO)->eq_opr_finfo;
    }
}

static void begin_partition(Reader *reader, const Datum *values, const bool *nulls)
{
    TablePartition *partition = &reader->partition;
    MemoryContext context = partition->context;

    partition->values = datums_create(context, reader->descriptor, reader->query.partition);
    datums_add(partition->values, values, nulls);
    partition->env = host_create_env(context, partition->call_state);
    partition->data = reader->function->wants_data
                          ? datums_create(context, reader->descriptor, reader->query.data)
                          : NULL;
    for (int i = 0; i < reader->side_count; i++) {
        Side *side = &reader->sides[i];

        side->rows.keys = datums_create(context, reader->descriptor, reader->query.keys[i]);
        side->rows.features = features_create(context, side->type, &reader->options);
        side->rows.features->name_row = name_row;
        side->rows.features->name_row_arg = side;
    }
}

static void score_partition(Reader *reader)
{
    TablePartition *partition = &reader->partition;
    Features *rows = partition->source->features;
    Features *compared = partition->compared->features;
    MemoryContext caller = MemoryContextSwitchTo(partition->context);

    /* A wide reference comes as records, whose columns are unknown until one has been read. */
    if (compared->type->count == 0)
        compared->type = rows->type;
    if (compared != rows)
        features_match(rows, compared);
    compared->is_expendable = !reader->function->wants_features;
    partition->scoring = detector_for(&reader->options)
                             ->score(partition->env, rows, compared != rows ? compared : NULL,
                                     partition->call_state);
    if (reader->function->wants_ranks)
        partition->scoring->detector->rank(partition->scoring);
    partition->label = key_text(reader->label_format, reader->partition.values, 0);
    MemoryContextSwitchTo(caller);
}

static bool has_source_rows(const Reader *reader)
{
    return reader->partition.values && reader->partition.source->features->rows.count > 0;
}

static void forget_partition(Reader *reader)
{
    MemoryContextReset(reader->partition.context);
    reader->partition.values = NULL;
}

static void visit_partition(Reader *reader)
{
    MemoryContext caller = MemoryContextSwitchTo(reader->partition.context);

    if (has_source_rows(reader)) {
        score_partition(reader);
        reader->function->visit(&reader->partition, reader->arg);
    }
    MemoryContextSwitchTo(caller);
    forget_partition(reader);
}

/* Equality is that of PARTITION BY, under which 1.0 and 1.00 are the same, as are two NULLs. */
static bool is_in_partition(const Reader *reader, const Datum *values, const bool *nulls)
{
    for (int i = 0; i < reader->query.partition.count; i++) {
        int position = reader->query.partition.positions[i];
        NullableDatum first = datums_get(reader->partition.values, 0, i);
        Oid collation = datums_attribute(reader->partition.values, i)->attcollation;

        if (first.isnull != nulls[position])
            return false;
        if (!first.isnull && !DatumGetBool(FunctionCall2Coll(reader->equality[i], collation,
                                                             first.value, values[position])))
            return false;
    }
    return true;
}

static void read_row(void *arg, const Datum *values, const bool *nulls)
{
    Reader *reader = arg;
    bool is_reference = reader->side_count > 1 && DatumGetBool(values[reader->query.is_reference]);
    Side *side = &reader->sides[is_reference ? SIDE_REFERENCE : SIDE_SOURCE];
    int first = side->columns.positions[0];

    if (reader->partition.values && !is_in_partition(reader, values, nulls))
        visit_partition(reader);
    if (!reader->partition.values)
        begin_partition(reader, values, nulls);
    datums_add(side->rows.keys, values, nulls);
    if (reader->partition.data && !is_reference)
        datums_add(reader->partition.data, values, nulls);
    if (side->columns.count == 1)
        features_add(side->rows.features, values[first], nulls[first]);
    else
        features_add_columns(side->rows.features, values, nulls);
}

/* Its context is a child of the current one, and becomes the current one. */
static Reader *create_reader(FunctionCallInfo fcinfo, const TableFunction *function, void *arg)
{
    MemoryContext context =
        AllocSetContextCreate(CurrentMemoryContext, "lof table", ALLOCSET_DEFAULT_SIZES);
    Reader *reader = MemoryContextAlloc(context, sizeof(Reader));
    TableRequest request = table_request(fcinfo);

    MemoryContextSwitchTo(context);
    *reader = (Reader){.context = context,
                       .fcinfo = fcinfo,
                       .function = function,
                       .arg = arg,
                       .call = table_call(fcinfo)};
    call_start(&reader->call->call_state, function->name);
    request.function = function->name;
    request.wants_reference_keys = function->wants_reference_keys;
    request.wants_data = function->wants_data;
    reader->query = table_query_build(&request);
    reader->side_count = reader->query.is_reference < 0 ? 1 : SIDE_COUNT;
    reader->partition = (TablePartition){
        .context = AllocSetContextCreate(context, "lof partition", ALLOCSET_DEFAULT_SIZES),
        .call_state = &reader->call->call_state,
        .source = &reader->sides[SIDE_SOURCE].rows,
        .compared = &reader->sides[reader->side_count - 1].rows};
    return reader;
}

void table_score(FunctionCallInfo fcinfo, const TableFunction *function, void *arg)
{
    MemoryContext caller = CurrentMemoryContext;
    Reader *reader = create_reader(fcinfo, function, arg);

    scan_query(reader->query.sql, &(ScanVisitor){begin_scan, read_row, reader},
               &reader->call->call_state);
    visit_partition(reader);
    MemoryContextSwitchTo(caller);
    table_finish(reader);
}

static void begin_spool(void *arg, TupleDesc descriptor)
{
    begin_scan(arg, descriptor);
    ((Reader *) arg)->spool = spool_create(descriptor);
}

static void spool_row(void *arg, const Datum *values, const bool *nulls)
{
    spool_add(((Reader *) arg)->spool, values, nulls);
}

TableReader *table_read(FunctionCallInfo fcinfo, const TableFunction *function, MemoryContext owner)
{
    MemoryContext caller = MemoryContextSwitchTo(owner);
    Reader *reader = create_reader(fcinfo, function, NULL);
    ScanVisitor whole = {begin_scan, read_row, reader};
    ScanVisitor spooled = {begin_spool, spool_row, reader};

    scan_query(reader->query.sql, reader->query.partition.count > 0 ? &spooled : &whole,
               &reader->call->call_state);
    if (has_source_rows(reader))
        score_partition(reader);
    MemoryContextSwitchTo(caller);
    return reader;
}

static bool read_row_of_partition(void *arg, const Datum *values, const bool *nulls)
{
    Reader *reader = arg;

    if (reader->partition.values && !is_in_partition(reader, values, nulls))
        return false;
    read_row(reader, values, nulls);
    return true;
}

TablePartition *table_next_partition(TableReader *reader)
{
    if (!reader->spool) {
        bool is_due = !reader->is_spent && has_source_rows(reader);

        reader->is_spent = true;
        return is_due ? &reader->partition : NULL;
    }
    do {
        forget_partition(reader);
        spool_offer(reader->spool, read_row_of_partition, reader);
        if (!reader->partition.values)
            return NULL;
    } while (!has_source_rows(reader));
    score_partition(reader);
    return &reader->partition;
}

void table_rewind(TableReader *reader)
{
    reader->is_spent = false;
    if (reader->spool)
        spool_rewind(reader->spool);
}

void table_finish(TableReader *reader)
{
    if (reader->spool)
        spool_close(reader->spool);
    MemoryContextDelete(reader->context);
}
