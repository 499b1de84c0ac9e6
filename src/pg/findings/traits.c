#include "pg/findings/traits.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/datetime.h"

#include "pg/output/display.h"

#define MOST_TRAITS 32

/* A column with more values measures or identifies rather than groups, and is slow to count. */
#define MOST_VALUES 50000

static Oid trait_type(const Features *features, const char *const *left_out, int32 field)
{
    const Field *described = &features->type->fields[field];

    if (described->is_array || !described->name || (left_out && left_out[field]))
        return InvalidOid;
    if (features->categories && features->categories[field])
        return TEXTOID;
    switch (described->number ? described->number->oid : InvalidOid) {
    case TIMESTAMPOID:
    case TIMESTAMPTZOID:
    case DATEOID:
        return DATEOID;
    case BOOLOID:
    case INT2OID:
    case INT4OID:
    case INT8OID:
        return described->number->oid;
    default:
        return InvalidOid;
    }
}

static Trait *create_trait(const char *name, int32 field, Oid type)
{
    Trait *trait = palloc(sizeof(Trait));

    *trait = (Trait){pstrdup(name), field, type,
                     .codes = categories_create(CurrentMemoryContext, INT8OID, false)};
    buffer_init(&trait->values, CurrentMemoryContext);
    buffer_init(&trait->texts, CurrentMemoryContext);
    buffer_init(&trait->flagged, CurrentMemoryContext);
    return trait;
}

Traits *traits_create(const TablePartition *partition)
{
    const Features *features = partition->source->features;
    const char *partition_by = datums_column_names(partition->values);
    Traits *traits = palloc0(sizeof(Traits));

    if (partition_by)
        traits->list = list_make1(create_trait(partition_by, PARTITION_FIELD, TEXTOID));
    for (int32 field = 0; field < features->type->count; field++) {
        Oid type = trait_type(features, partition->compared->features->left_out, field);

        if (OidIsValid(type) && list_length(traits->list) < MOST_TRAITS)
            traits->list = lappend(traits->list,
                                   create_trait(features->type->fields[field].name, field, type));
    }
    return traits;
}

static int32 add_value(Trait *trait, double number)
{
    *(TraitValue *) buffer_extend(&trait->values, sizeof(TraitValue)) =
        (TraitValue){number, .label = -1};
    return trait_value_count(trait) - 1;
}

static int32 code_of(Trait *trait, double number)
{
    int64 bits;

    number = isnan(number) ? NAN : number + 0.0;
    memcpy(&bits, &number, sizeof(bits));

    int32 code = categories_code(trait->codes, Int64GetDatum(bits));

    return code < trait_value_count(trait) ? code : add_value(trait, number);
}

static void set_text(Trait *trait, int32 code, const char *text)
{
    size_t size = strlen(text) + 1;

    trait_value(trait, code)->label = (int64) trait->texts.size;
    memcpy(buffer_extend(&trait->texts, size), text, size);
}

static void note_flagged(Trait *trait, int32 code)
{
    *(int32 *) buffer_extend(&trait->flagged, sizeof(int32)) = code;
}

static void add_partition(Trait *trait, const TablePartition *partition, int32 flagged)
{
    int32 code = add_value(trait, 0);

    trait_value(trait, code)->rows = partition->scoring->count;
    if (flagged > 0)
        set_text(trait, code,
                 partition->label.isnull ? "NULL" : TextDatumGetCString(partition->label.value));
    for (int32 i = 0; i < flagged; i++)
        note_flagged(trait, code);
}

/* Reads one column of a partition. */
typedef struct Reader {
    const Scoring *scoring;
    int32 column; /* -1 if the partition has nothing but NULLs, and so no columns */
    bool is_day;
    bool is_local; /* the day is that of the session's time zone */
} Reader;

static double zone_offset(double seconds)
{
    pg_time_t time = (pg_time_t) seconds;
    const struct pg_tm *local = fabs(seconds) < 1e13 ? pg_localtime(&time, session_timezone) : NULL;

    return local ? (double) local->tm_gmtoff : 0;
}

static double read_number(const Reader *reader, int32 row)
{
    if (reader->column < 0)
        return NAN;

    const LofRows *rows = features_rows_as_held(reader->scoring->features);
    size_t at = (size_t) (reader->scoring->first + row) * rows->dims + reader->column;
    double number = rows->values ? rows->values[at] : rows->float4s.values[at];

    if (reader->is_local)
        number += zone_offset(number);
    return reader->is_day ? floor(number / SECS_PER_DAY) * SECS_PER_DAY : number;
}

/* Only a detector that scores all partitions together reads categories, so their codes last. */
static char *write_value(const Trait *trait, const Features *features, double number)
{
    char *text = "NULL";
    int32 count;

    if (!isnan(number) && trait->type == TEXTOID)
        return label_text(
            categories_labels(features->categories[trait->field], &count)[(int32) number]);
    if (!isnan(number))
        display_values(trait->type, &number, 1, &text);
    return text;
}

static void add_column(Trait *trait, const Scoring *scoring, const int32 *flagged, int32 count)
{
    const Features *features = scoring->features;
    Reader reader = {scoring, features->widths ? features_first_column(features, trait->field) : -1,
                     trait->type == DATEOID,
                     trait->type == DATEOID &&
                         features->type->fields[trait->field].number->oid == TIMESTAMPTZOID};

    for (int32 row = 0; row < scoring->count && !trait->is_dropped; row++) {
        int32 code = code_of(trait, read_number(&reader, row));

        CHECK_FOR_INTERRUPTS();
        trait_value(trait, code)->rows++;
        trait->is_dropped = code >= MOST_VALUES;
    }
    for (int32 i = 0; i < count && !trait->is_dropped; i++) {
        int32 code = code_of(trait, read_number(&reader, flagged[i]));

        CHECK_FOR_INTERRUPTS();
        if (trait_value(trait, code)->label < 0)
            set_text(trait, code, write_value(trait, features, trait_value(trait, code)->number));
        note_flagged(trait, code);
    }
}

void traits_add(Traits *traits, const TablePartition *partition, const int32 *flagged, int32 count)
{
    ListCell *cell;

    traits->rows += partition->scoring->count;
    foreach (cell, traits->list) {
        Trait *trait = lfirst(cell);

        if (trait->field == PARTITION_FIELD)
            add_partition(trait, partition, count);
        else
            add_column(trait, partition->scoring, flagged, count);
        if (trait->is_dropped)
            traits->list = foreach_delete_current(traits->list, cell);
    }
}

static int by_number(const void *a, const void *b)
{
    return (*(TraitValue *const *) a)->number < (*(TraitValue *const *) b)->number ? -1 : 1;
}

static void count_rows_before(Trait *trait)
{
    TraitValue **days = palloc(trait_value_count(trait) * sizeof(TraitValue *));
    int32 count = 0;

    for (int32 code = 0; code < trait_value_count(trait); code++)
        if (!isnan(trait_value(trait, code)->number))
            days[count++] = trait_value(trait, code);
    qsort(days, count, sizeof(TraitValue *), by_number);
    for (int32 i = 1; i < count; i++)
        days[i]->rows_before = days[i - 1]->rows_before + days[i - 1]->rows;
    pfree(days);
}

void traits_close(Traits *traits)
{
    ListCell *cell;

    foreach (cell, traits->list)
        if (((Trait *) lfirst(cell))->type == DATEOID)
            count_rows_before(lfirst(cell));
}
