#include "pg/model/model_cache.h"

#include "lib/ilist.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"

#include "pg/model/model_fields.h"
#include "pg/runtime/host.h"
#include "pg/runtime/memory.h"

#define MAX_MODELS 1024
#define SHARE_OF_MEMORY 4 /* idle models keep up to a quarter of lof.max_memory */

typedef struct Entry {
    ModelDigest digest; /* the key */
    dlist_node by_age;
    MemoryContext context;
    LofEnv *env;
    LofModel model;
    size_t bytes; /* 0 once its memory has been reclaimed */
    int users;
} Entry;

static HTAB *entries;
static dlist_head oldest_first = DLIST_STATIC_INIT(oldest_first);
static size_t cached_bytes;

static void empty(Entry *entry)
{
    lof_env_release(entry->env);
    cached_bytes -= entry->bytes;
    entry->bytes = 0;
}

/*
 * Empties the oldest idle model. Worker threads call this too, so it leaves PostgreSQL's own memory
 * alone. While there are workers, the backend runs nothing else in this file.
 */
static bool reclaim(void)
{
    dlist_iter iterator;

    dlist_foreach(iterator, &oldest_first)
    {
        Entry *entry = dlist_container(Entry, by_age, iterator.cur);

        if (entry->users == 0 && entry->bytes > 0) {
            empty(entry);
            return true;
        }
    }
    return false;
}

static void evict(Entry *entry)
{
    empty(entry);
    MemoryContextDelete(entry->context);
    dlist_delete(&entry->by_age);
    hash_search(entries, &entry->digest, HASH_REMOVE, NULL);
}

static void trim(void)
{
    dlist_mutable_iter iterator;

    dlist_foreach_modify(iterator, &oldest_first)
    {
        Entry *entry = dlist_container(Entry, by_age, iterator.cur);

        if (cached_bytes <= memory_limit() / SHARE_OF_MEMORY &&
            hash_get_num_entries(entries) <= MAX_MODELS)
            break;
        if (entry->users == 0)
            evict(entry);
    }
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

    *entry = (Entry){*digest, .context = context, env, model, lof_env_bytes(env)};
    MemoryContextSetParent(context, TopMemoryContext);
    dlist_push_tail(&oldest_first, &entry->by_age);
    cached_bytes += entry->bytes;
    return entry;
}

/* Not inlined, which keeps its variables away from the caller's PG_TRY. */
static pg_noinline Entry *find_entry(Datum value, const ModelDigest *digest)
{
    if (unlikely(!entries)) {
        HASHCTL layout = {.keysize = sizeof(ModelDigest), .entrysize = sizeof(Entry)};

        entries = hash_create("lof models", 16, &layout, HASH_ELEM | HASH_BLOBS);
        memory_set_reclaimer(reclaim);
    }

    Entry *entry = hash_search(entries, digest, HASH_FIND, NULL);

    if (entry && entry->bytes > 0) {
        dlist_move_tail(&oldest_first, &entry->by_age);
        return entry;
    }
    if (entry)
        evict(entry);
    return open_entry(value, digest);
}

Datum model_cache_use(Datum value, const ModelDigest *digest,
                      Datum (*use)(const LofModel *model, void *arg), void *arg)
{
    Entry *entry = find_entry(value, digest);
    Datum result;

    entry->users++;
    PG_TRY();
    {
        trim();
        result = use(&entry->model, arg);
    }
    PG_FINALLY();
    {
        entry->users--;
    }
    PG_END_TRY();
    return result;
}
