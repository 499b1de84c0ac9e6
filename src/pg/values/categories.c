#include "pg/values/categories.h"

#include "access/transam.h"
#include "catalog/namespace.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/formatting.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "pg/runtime/memory.h"

#define FIRST_SLOTS 16
#define LEAST_CHUNK 256
#define MOST_CHUNK ((size_t) 64 * 1024 * 1024)

/* Values are told apart by a 64-bit hash alone, so a long text is never kept. */
typedef struct Slot {
    uint64 hash;
    int32 number; /* the code plus 1; 0 in an empty slot */
} Slot;

struct Categories {
    MemoryContext owner;
    Oid type;
    int16 length;
    bool by_value;
    bool is_text; /* its bytes are its text */
    bool ignores_case;

    ByteBuffer slots;
    ByteBuffer outgrown;
    ByteBuffer labels;
    char *room; /* for the labels' bytes, which never move */
    size_t room_left;
};

static bool is_string(Oid type)
{
    char category;
    bool is_preferred;

    get_type_category_preferred(type, &category, &is_preferred);
    return category == TYPCATEGORY_STRING;
}

bool type_is_category(Oid base_type)
{
    return is_string(base_type) || type_is_enum(base_type) || base_type == CHAROID ||
           base_type == UUIDOID || base_type == INETOID || base_type == CIDROID ||
           base_type == MACADDROID || base_type == MACADDR8OID;
}

/* The one string type that PostgreSQL ships as an extension is citext. */
bool type_ignores_case(Oid type, Oid collation)
{
    Oid base_type = getBaseType(type);

    return is_string(base_type) &&
           (base_type >= FirstNormalObjectId ||
            (OidIsValid(collation) && !get_collation_isdeterministic(collation)));
}

Categories *categories_create(MemoryContext owner, Oid base_type, bool ignores_case)
{
    Categories *categories = MemoryContextAllocZero(owner, sizeof(Categories));

    categories->owner = owner;
    categories->type = base_type;
    get_typlenbyval(base_type, &categories->length, &categories->by_value);
    categories->is_text = base_type == TEXTOID || base_type == VARCHAROID || base_type == BPCHAROID;
    categories->ignores_case = ignores_case;
    buffer_init(&categories->slots, owner);
    buffer_init(&categories->outgrown, owner);
    buffer_init(&categories->labels, owner);
    return categories;
}

bool categories_ignore_case(const Categories *categories)
{
    return categories->ignores_case;
}

static LofAutoLabel label_of_string(const char *string)
{
    return lof_auto_label(string, (int32) strlen(string));
}

static int length_without_trailing_zeros(const char *number, int length)
{
    if (!memchr(number, '.', length))
        return length;
    while (number[length - 1] == '0')
        length--;
    return length - (number[length - 1] == '.');
}

LofAutoLabel canonical_text(Oid base_type, bool ignores_case, const char *bytes, int length)
{
    if (base_type == BPCHAROID)
        length = bpchartruelen((char *) bytes, length);
    if (base_type == NUMERICOID)
        length = length_without_trailing_zeros(bytes, length);
    return ignores_case ? label_of_string(str_tolower(bytes, length, DEFAULT_COLLATION_OID))
                        : lof_auto_label(bytes, length);
}

static LofAutoLabel value_as_text(const Categories *categories, Datum value)
{
    const char *bytes;
    int length;

    if (categories->is_text) {
        const text *string = DatumGetTextPP(value);

        bytes = VARDATA_ANY(string);
        length = VARSIZE_ANY_EXHDR(string);
    } else {
        Oid output;
        bool is_varlena;

        getTypeOutputInfo(categories->type, &output, &is_varlena);
        bytes = OidOutputFunctionCall(output, value);
        length = (int) strlen(bytes);
    }
    return canonical_text(categories->type, categories->ignores_case, bytes, length);
}

static bool is_keyed_by_text(const Categories *categories)
{
    return categories->is_text || categories->ignores_case || categories->type == UNKNOWNOID;
}

/* Hashing a value as it is stored spares most rows a call of their type's output function. */
static LofAutoLabel value_as_key(const Categories *categories, const Datum *value)
{
    if (is_keyed_by_text(categories))
        return value_as_text(categories, *value);
    if (categories->by_value)
        return lof_auto_label((const char *) value, sizeof(Datum));
    if (categories->length > 0)
        return lof_auto_label(DatumGetPointer(*value), categories->length);

    const struct varlena *stored = PG_DETOAST_DATUM_PACKED(*value);

    return lof_auto_label(VARDATA_ANY(stored), VARSIZE_ANY_EXHDR(stored));
}

/* NULL if no conversion is needed, or if some character has no counterpart. */
static char *convert(const char *bytes, int length, int from, int to)
{
    Oid conversion = from == to ? InvalidOid : FindDefaultConversionProc(from, to);

    if (!OidIsValid(conversion) || (size_t) length >= MaxAllocSize / MAX_CONVERSION_GROWTH)
        return NULL;

    int size = length * MAX_CONVERSION_GROWTH + 1;
    char *converted = palloc(size);
    int done = pg_do_encoding_conversion_buf(conversion, from, to, (unsigned char *) bytes, length,
                                             (unsigned char *) converted, size, true);

    return done == length ? converted : NULL;
}

static void add_label(Categories *categories, LofAutoLabel label)
{
    const char *utf8 = convert(label.bytes, label.length, GetDatabaseEncoding(), PG_UTF8);

    if (utf8)
        label = label_of_string(utf8);

    size_t kept = Min(label.length, LOF_AUTO_LABEL_BYTES);

    if (!categories->room || kept > categories->room_left) {
        categories->room_left = Min(LEAST_CHUNK + categories->labels.size, MOST_CHUNK);
        categories->room = memory_array(categories->owner, categories->room_left, 1);
    }
    label.bytes = memcpy(categories->room, label.bytes, kept);
    categories->room += kept;
    categories->room_left -= kept;
    *(LofAutoLabel *) buffer_extend(&categories->labels, sizeof(label)) = label;
}

static Slot *find_slot(const ByteBuffer *slots, uint64 hash)
{
    Slot *table = (Slot *) slots->data;
    size_t mask = slots->size / sizeof(Slot) - 1;
    size_t at = hash & mask;

    while (table[at].number != 0 && table[at].hash != hash)
        at = (at + 1) & mask;
    return &table[at];
}

/* Unlike simplehash.h, this can be interrupted, and has no limit on its size. */
static void double_slots(Categories *categories)
{
    ByteBuffer *slots = &categories->slots;
    ByteBuffer *old = &categories->outgrown;
    size_t count = Max(2 * slots->size / sizeof(Slot), FIRST_SLOTS);

    buffer_swap(slots, old);
    buffer_extend(slots, count * sizeof(Slot));
    for (size_t i = 0; i < count; i++) {
        CHECK_FOR_INTERRUPTS();
        ((Slot *) slots->data)[i].number = 0;
    }
    for (size_t i = 0; i < old->size / sizeof(Slot); i++) {
        Slot slot = ((Slot *) old->data)[i];

        CHECK_FOR_INTERRUPTS();
        if (slot.number != 0)
            *find_slot(slots, slot.hash) = slot;
    }
    buffer_free(old);
}

int32 categories_code(Categories *categories, Datum value)
{
    size_t count = categories->labels.size / sizeof(LofAutoLabel);
    LofAutoLabel key = value_as_key(categories, &value);

    if (unlikely(4 * count >= 3 * (categories->slots.size / sizeof(Slot))))
        double_slots(categories);

    Slot *slot = find_slot(&categories->slots, key.hash);

    if (unlikely(slot->number == 0)) {
        add_label(categories,
                  is_keyed_by_text(categories) ? key : value_as_text(categories, value));
        *slot = (Slot){key.hash, (int32) count + 1};
    }
    return slot->number - 1;
}

int32 categories_append(Categories *categories, Datum value)
{
    add_label(categories, value_as_text(categories, value));
    return (int32) (categories->labels.size / sizeof(LofAutoLabel)) - 1;
}

const LofAutoLabel *categories_labels(const Categories *categories, int32 *count)
{
    *count = (int32) (categories->labels.size / sizeof(LofAutoLabel));
    return (const LofAutoLabel *) categories->labels.data;
}

char *label_text(LofAutoLabel label)
{
    int encoding = GetDatabaseEncoding();
    int kept = Min(label.length, LOF_AUTO_LABEL_BYTES);
    int valid = pg_encoding_verifymbstr(PG_UTF8, label.bytes, kept);

    /* SQL_ASCII often holds UTF-8, and its clients then refuse half a character. */
    char *text = encoding == PG_SQL_ASCII ? pnstrdup(label.bytes, valid)
                                          : convert(label.bytes, valid, PG_UTF8, encoding);

    /* What has no UTF-8 form was kept as it was. */
    if (!text || valid + MAX_MULTIBYTE_CHAR_LEN < kept || (valid < kept && kept == label.length)) {
        valid = pg_encoding_verifymbstr(encoding, label.bytes, kept);
        text = pnstrdup(label.bytes, valid);
    }
    return valid < label.length ? psprintf("%s...", text) : text;
}
