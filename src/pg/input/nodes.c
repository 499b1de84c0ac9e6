#include "pg/input/nodes.h"

#include "access/nbtree.h"
#include "common/hashfn.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "pg/input/collect.h"
#include "pg/values/keys.h"

#define SOUGHT (-1) /* stands for the key being looked up, which has no number yet */

/* Nothing can interrupt a hash table as it grows, so the nodes are shared among many. */
#define TABLE_BITS 6

struct Nodes {
    struct numbers_hash *numbers[1 << TABLE_BITS];
    DatumBuffer *keys;
    KeyFormat *format;
    TypeCacheEntry *type;
    Oid collation;
    bool is_plain_word;
    int32 count;
    Datum sought;
};

typedef struct Slot {
    int32 node;
    uint32 hash;
    char status;
} Slot;

/*
 * Whether the type is 64 bits that are the same just when two values are equal. PostgreSQL folds
 * such a value in half before it hashes it, so keys that pack two numbers would collide.
 */
static bool is_plain_word(Oid type)
{
    TypeCacheEntry *entry = lookup_type_cache(type, TYPECACHE_BTREE_OPFAMILY);

    return entry->typlen == sizeof(int64) &&
           get_opfamily_proc(entry->btree_opf, entry->btree_opintype, entry->btree_opintype,
                             BTEQUALIMAGE_PROC) == F_BTEQUALIMAGE;
}

static inline uint32 hash_sought(Nodes *nodes)
{
    const void *word =
        nodes->type->typbyval ? (const void *) &nodes->sought : DatumGetPointer(nodes->sought);

    if (nodes->is_plain_word)
        return hash_bytes(word, sizeof(int64));
    return DatumGetUInt32(
        FunctionCall1Coll(&nodes->type->hash_proc_finfo, nodes->collation, nodes->sought));
}

static inline bool is_sought(Nodes *nodes, int32 node)
{
    return DatumGetBool(FunctionCall2Coll(&nodes->type->eq_opr_finfo, nodes->collation,
                                          datums_get(nodes->keys, node, 0).value, nodes->sought));
}

#define SH_PREFIX numbers
#define SH_ELEMENT_TYPE Slot
#define SH_KEY_TYPE int32
#define SH_KEY node
#define SH_HASH_KEY(table, node) hash_sought((table)->private_data)
#define SH_EQUAL(table, node, sought) is_sought((table)->private_data, node)
#define SH_STORE_HASH
#define SH_GET_HASH(table, slot) ((slot)->hash)
#define SH_USE_NONDEFAULT_ALLOCATOR
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

/* The table counts toward lof.max_memory. What it outgrows is freed with its context. */
static inline void *numbers_allocate(numbers_hash *type, Size size)
{
    return memset(memory_array(type->ctx, size, 1), 0, size);
}

static inline void numbers_free(numbers_hash *type pg_attribute_unused(),
                                void *pointer pg_attribute_unused())
{
}

Nodes *nodes_create(TupleDesc descriptor)
{
    Form_pg_attribute column = TupleDescAttr(descriptor, 0);
    Nodes *nodes = palloc0(sizeof(Nodes));

    nodes->type =
        lookup_type_cache(column->atttypid, TYPECACHE_HASH_PROC_FINFO | TYPECACHE_EQ_OPR_FINFO);
    if (!OidIsValid(nodes->type->hash_proc) || !OidIsValid(nodes->type->eq_opr))
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("type %s cannot identify nodes", format_type_be(column->atttypid)),
                errdetail("It has no hash function."),
                errhint("Cast the source and the target to text in a view."));
    nodes->collation = column->attcollation;
    nodes->is_plain_word = is_plain_word(column->atttypid);
    nodes->keys = datums_create_single(CurrentMemoryContext, descriptor);
    nodes->format = key_format_create(descriptor, nodes->keys->columns);
    for (size_t i = 0; i < lengthof(nodes->numbers); i++)
        nodes->numbers[i] = numbers_create(CurrentMemoryContext, 4, nodes);
    return nodes;
}

int32 nodes_number(Nodes *nodes, Datum key)
{
    bool isnull = false;
    bool found;

    nodes->sought = key;

    uint32 hash = hash_sought(nodes);
    numbers_hash *table = nodes->numbers[hash >> (32 - TABLE_BITS)];
    Slot *slot = numbers_insert_hash(table, SOUGHT, hash, &found);

    if (!found) {
        check_row_count((int64) nodes->count + 1);
        datums_add(nodes->keys, &key, &isnull);
        slot->node = nodes->count++;
    }
    return slot->node;
}

int32 nodes_count(const Nodes *nodes)
{
    return nodes->count;
}

NullableDatum nodes_key_text(const Nodes *nodes, int32 node)
{
    return key_text(nodes->format, nodes->keys, node);
}
