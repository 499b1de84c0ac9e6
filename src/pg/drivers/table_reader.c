#include "pg/drivers/table_reader.h"

#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/typcache.h"

#include "pg/runtime/host.h"

/* Only the choice of a detector is needed before the columns are known. */
static bool asks_for_auto(FunctionCallInfo fcinfo)
{
    return options_from_arguments(&table_call(fcinfo)->options, fcinfo->args, false).detector ==
           LOF_DETECTOR_AUTO;
}

TableReader *reader_create(FunctionCallInfo fcinfo, const TableFunction *function)
{
    MemoryContext context =
        AllocSetContextCreate(CurrentMemoryContext, "lof table", ALLOCSET_DEFAULT_SIZES);
    TableReader *reader = MemoryContextAlloc(context, sizeof(TableReader));
    TableRequest request = table_request(fcinfo);

    MemoryContextSwitchTo(context);
    *reader = (TableReader){.context = context, .function = function, .call = table_call(fcinfo)};
    call_start(&reader->call->call_state, function->name);
    reader->call->options.auto_use = function->auto_use;
    request.takes_any_type = asks_for_auto(fcinfo);
    request.wants_reference_keys = function->wants_reference_keys;
    request.names_nearest_rows = function->explains;
    request.wants_data = function->wants_data;
    reader->query = table_query_build(&request);
    reader->side_count = reader->query.is_reference < 0 ? 1 : SIDE_COUNT;
    reader->arguments = fcinfo->args;
    reader->partition = (TablePartition){
        .context = AllocSetContextCreate(context, "lof partition", ALLOCSET_DEFAULT_SIZES),
        .call_state = &reader->call->call_state,
        .choice = &reader->query.choice,
        .source = &reader->sides[SIDE_SOURCE].rows,
        .compared = &reader->sides[reader->side_count - 1].rows};
    if (!request.takes_any_type)
        columns_announce(&reader->query.choice, function->name, false);
    reader->has_announced = !request.takes_any_type;
    return reader;
}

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

    if (columns.count > 1)
        return feature_type_of_columns(descriptor, columns.positions, columns.count);
    return feature_type_create(first->atttypid, first->attcollation, NameStr(first->attname));
}

/* A column of a composite type has other fields than the one that was chosen. */
static FieldRule *find_rules(const ColumnChoice *choice, const FeatureType *type, Selection columns)
{
    FieldRule *rules = palloc0(columns.count * sizeof(FieldRule));

    for (int i = 0, field = 0; i < choice->count; i++)
        if (!choice->columns[i].why_left_out)
            rules[field++] = (FieldRule){choice->columns[i].is_foreign_key,
                                         .ignores_case = choice->columns[i].ignores_case};
    return columns.count == 1 && type->is_row ? NULL : rules;
}

void reader_begin(void *arg, TupleDesc descriptor)
{
    TableReader *reader = arg;
    const Side *source = &reader->sides[SIDE_SOURCE];
    Selection partition = reader->query.partition;

    reader->descriptor = descriptor;
    for (int i = 0; i < reader->side_count; i++) {
        Side *side = &reader->sides[i];

        side->is_reference = i == SIDE_REFERENCE;
        side->columns = reader->query.features[i];
        side->type = describe_features(descriptor, side->columns);
        side->rows.key_format = key_format_create(descriptor, reader->query.keys[i]);
    }
    reader->options = options_from_arguments(&reader->call->options, reader->arguments,
                                             reader->sides[reader->side_count - 1].type->is_row);
    for (int i = 0; i < reader->side_count; i++)
        feature_type_check(reader->sides[i].type, &reader->options);
    reader->rules = find_rules(&reader->query.choice, source->type, source->columns);
    reader->pools = detector_for(&reader->options)->part && partition.count > 0;
    reader->partition.label_format = key_format_create(descriptor, partition);
    reader->group_format = key_format_canonical(descriptor, partition, NULL);
    reader->equality = palloc(partition.count * sizeof(FmgrInfo *));
    for (int i = 0; i < partition.count; i++) {
        Oid type = TupleDescAttr(descriptor, partition.positions[i])->atttypid;

        reader->equality[i] = &lookup_type_cache(type, TYPECACHE_EQ_OPR_FINFO)->eq_opr_finfo;
    }
}

static void begin_side(TableReader *reader, Side *side)
{
    MemoryContext context = reader->partition.context;
    Features *features = features_create(context, side->type, &reader->options);

    features->name_row = name_row;
    features->name_row_arg = side;
    features->rules = reader->rules;
    features->are_default = reader->query.choice.is_default;

    /* With a reference, the two sides could disagree on which columns to leave out. */
    features->drops_ragged = reader->options.detector == LOF_DETECTOR_AUTO &&
                             features->are_default && reader->side_count == 1;
    if (reader->pools)
        features->groups =
            groups_create(context, datums_column_names(reader->partition.values),
                          side->is_reference ? reader->partition.source->features->groups : NULL);
    side->rows.features = features;
    side->rows.keys =
        datums_create(context, reader->descriptor, reader->query.keys[side - reader->sides]);
    side->rows.first = 0;
}

static void begin_batch(TableReader *reader)
{
    TablePartition *partition = &reader->partition;
    MemoryContext context = partition->context;
    MemoryContext caller = MemoryContextSwitchTo(context);

    partition->values = datums_create(context, reader->descriptor, reader->query.partition);
    partition->env = host_create_env(context, partition->call_state);
    partition->source_rows = reader->query.source_rows;
    partition->data = reader->function->wants_data
                          ? datums_create(context, reader->descriptor, reader->query.data)
                          : NULL;
    reader->starts = palloc(sizeof(ByteBuffer));
    buffer_init(reader->starts, context);
    for (int i = 0; i < reader->side_count; i++)
        begin_side(reader, &reader->sides[i]);
    MemoryContextSwitchTo(caller);
}

static void begin_partition(TableReader *reader, const Datum *values, const bool *nulls)
{
    TablePartition *partition = &reader->partition;

    if (reader->partition_count == 0)
        begin_batch(reader);

    Features *rows = partition->source->features;

    datums_add(partition->values, values, nulls);
    *(int32 *) buffer_extend(reader->starts, sizeof(int32)) = rows->rows.count;
    if (reader->pools)
        reader->group = groups_add(rows->groups, key_text(reader->group_format, partition->values,
                                                          reader->partition_count));
    check_row_count(++reader->partition_count);
}

/* Equality is that of PARTITION BY, under which 1.0 and 1.00 are the same, as are two NULLs. */
static bool is_in_partition(const TableReader *reader, const Datum *values, const bool *nulls)
{
    for (int i = 0; i < reader->query.partition.count; i++) {
        int position = reader->query.partition.positions[i];
        NullableDatum first = datums_get(reader->partition.values, reader->partition_count - 1, i);
        Oid collation = datums_attribute(reader->partition.values, i)->attcollation;

        if (first.isnull != nulls[position])
            return false;
        if (!first.isnull && !DatumGetBool(FunctionCall2Coll(reader->equality[i], collation,
                                                             first.value, values[position])))
            return false;
    }
    return true;
}

bool reader_add(TableReader *reader, const Datum *values, const bool *nulls)
{
    bool is_reference = reader->side_count > 1 && DatumGetBool(values[reader->query.is_reference]);
    Side *side = &reader->sides[is_reference ? SIDE_REFERENCE : SIDE_SOURCE];
    int first = side->columns.positions[0];

    if (reader->partition_count == 0 || !is_in_partition(reader, values, nulls)) {
        if (reader->partition_count > 0 && !reader->pools)
            return false;
        begin_partition(reader, values, nulls);
    }
    datums_add(side->rows.keys, values, nulls);
    if (reader->partition.data && !is_reference)
        datums_add(reader->partition.data, values, nulls);
    if (reader->pools)
        buffer_append_double(&side->rows.features->groups->codes, reader->group);
    if (side->columns.count == 1)
        features_add(side->rows.features, values[first], nulls[first]);
    else
        features_add_columns(side->rows.features, values, nulls);
    return true;
}

void reader_forget_batch(TableReader *reader)
{
    MemoryContextReset(reader->partition.context);
    reader->partition_count = 0;
}
