#include "pg/model/model_cache.h"

#include "lib/ilist.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"

#include "pg/model/model_fields.h"
#include "pg/runtime/host.h"
#include "pg/runtime/memory.h"

/* What PostgreSQL holds for a model is not counted, so this much of the limit allows for one. */
#define LIMIT_PER_MODEL ((size_t) 32 * 1024)

typedef struct Entry {
    ModelDigest digest; /* the key */
    dlist_node by_age;
    MemoryContext context;
    LofModel model;
    int users;
} Entry;

static HTAB *entries;
static dlist_head oldest_first = DLIST_STATIC_INIT(oldest_first);

static bool evict_oldest_idle(void)
{
    dlist_iter iterator;

    dlist_foreach(iterator, &oldest_first)
    {
        Entry *entry = dlist_container(Entry, by_age, iterator.cur);

        if (entry->users == 0) {
            MemoryContextDelete(entry->context);
            dlist_delete(&entry->by_age);
            hash_search(entries, &entry->digest, HASH_REMOVE, NULL);
            return true;
        }
    }
    return false;
}

static bool is_overfull(void)
{
    return (size_t) hash_get_num_entries(entries) > memory_limit() / LIMIT_PER_MODEL ||
           memory_held() > memory_limit();
}

/* Until it is whole, the entry belongs to the current context, which an error resets. */
static Entry *open_entry(Datum value, const ModelDigest *digest)
{
    MemoryContext context =
        AllocSetContextCreate(CurrentMemoryContext, "lof model", ALLOCSET_SMALL_SIZES);
    LofEnv *env = host_create_env(context, NULL);
    LofModel model = model_value_open(env, value);
    MemoryContext caller = MemoryContextSwitchTo(context);

    model_fields_localize(model.fields);
    model_fields_localize(model.group_columns);
    MemoryContextSwitchTo(caller);

    Entry *entry = hash_search(entries, digest, HASH_ENTER, NULL);

    *entry = (Entry){*digest, .context = context, .model = model};
    MemoryContextSetParent(context, TopMemoryContext);
    dlist_push_tail(&oldest_first, &entry->by_age);
    return entry;
}

/* Not inlined, which keeps its variables away from the caller's PG_TRY. */
static pg_noinline Entry *find_entry(Datum value, const ModelDigest *digest)
{
    if (unlikely(!entries)) {
        HASHCTL layout = {.keysize = sizeof(ModelDigest), .entrysize = sizeof(Entry)};

        entries = hash_create("lof models", 16, &layout, HASH_ELEM | HASH_BLOBS);
        memory_set_reclaimer(evict_oldest_idle);
    }

    Entry *entry = hash_search(entries, digest, HASH_FIND, NULL);

    if (!entry)
        return open_entry(value, digest);
    dlist_move_tail(&oldest_first, &entry->by_age);
    return entry;
}

Datum model_cache_use(Datum value, const ModelDigest *digest,
                      Datum (*use)(const LofModel *model, void *arg), void *arg)
{
    Entry *entry = find_entry(value, digest);
    Datum result;

    entry->users++;
    PG_TRY();
    {
        while (is_overfull() && evict_oldest_idle())
            continue;
        result = use(&entry->model, arg);
    }
    PG_FINALLY();
    {
        entry->users--;
    }
    PG_END_TRY();
    return result;
}
