/*
 * The counted allocator. A large block has a mapping of its own. Small ones come from malloc()
 * until they alone fill the limit, and then share mappings, so that they too can go to files.
 */
#include "pg/runtime/memory.h"

#include <pthread.h>

#include "access/xact.h"
#include "utils/builtins.h"

#include "pg/runtime/mapping.h"
#include "pg/runtime/settings.h"

#define LARGE_BLOCK (HUGE_PAGE / 2)

/* Sits just before each block. */
typedef struct Header {
    _Alignas(16) Mapping *home; /* NULL for a block from malloc() */
} Header;

/* The mapping that small blocks are being cut from. It counts as one of that mapping's users. */
static struct {
    pthread_mutex_t lock;
    Mapping *mapping;
    size_t used;
} slab = {.lock = PTHREAD_MUTEX_INITIALIZER};

static _Atomic size_t heap_bytes;
static bool (*reclaimer)(void);

size_t memory_limit(void)
{
    return (size_t) settings.max_memory_kb * 1024;
}

size_t memory_held(void)
{
    return heap_bytes + mappings_in_ram();
}

void memory_set_reclaimer(bool (*reclaim)(void))
{
    reclaimer = reclaim;
}

/* With its header. */
static size_t footprint(size_t bytes)
{
    size_t whole = TYPEALIGN(sizeof(Header), Min(bytes, SIZE_MAX / 2)) + sizeof(Header);

    return whole < LARGE_BLOCK ? whole : TYPEALIGN(HUGE_PAGE, whole);
}

static void *block_at(void *start, Mapping *home)
{
    Header *header = start;

    header->home = home;
    return header + 1;
}

static Header *header_of(void *block)
{
    return (Header *) block - 1;
}

static void *block_filling(Mapping *mapping)
{
    return mapping ? block_at(mapping->address, mapping) : NULL;
}

static void *take_from_heap(size_t size)
{
    void *start = malloc(size);

    if (!start)
        return NULL;
    heap_bytes += size;
    return block_at(start, NULL);
}

static void retire_slab(void)
{
    if (slab.mapping)
        mapping_release(slab.mapping);
    slab.mapping = NULL;
}

static void *take_from_slab(size_t size)
{
    void *block = NULL;

    pthread_mutex_lock(&slab.lock);
    if (slab.mapping && slab.mapping->users > 1 && slab.used + size > HUGE_PAGE)
        retire_slab();
    if (!slab.mapping)
        slab.mapping = mapping_create(HUGE_PAGE);
    if (slab.mapping) {
        size_t start = slab.mapping->users++ == 1 ? 0 : slab.used;

        block = block_at(slab.mapping->address + start, slab.mapping);
        slab.used = start + size;
    }
    pthread_mutex_unlock(&slab.lock);
    return block;
}

void *memory_borrow(size_t bytes)
{
    size_t size = footprint(bytes);

    if (size >= HUGE_PAGE)
        return block_filling(mapping_create(size));
    return heap_bytes + size <= memory_limit() ? take_from_heap(size) : take_from_slab(size);
}

void memory_give_back(void *block, size_t bytes)
{
    Header *header = header_of(block);

    if (header->home) {
        mapping_release(header->home);
    } else {
        free(header);
        heap_bytes -= footprint(bytes);
    }
}

static bool lacks_room(size_t size)
{
    return memory_held() + size > memory_limit();
}

bool memory_has_room(size_t bytes)
{
    return !lacks_room(footprint(bytes));
}

/* With no mapping in RAM, the excess is small blocks that were taken under a higher limit. */
bool memory_is_unsettled(void)
{
    return (lacks_room(0) && mappings_in_ram() > 0) || mappings_left_files();
}

static void explain_spill(void *size)
{
    size_t needed = memory_held() + mappings_in_files() + *(size_t *) size;

    errcontext("lof, spilling past lof.max_memory (%d kB), with %zu kB needed so far",
               settings.max_memory_kb, TYPEALIGN(1024, needed) / 1024);
}

/* Until the matching end_spill(), an error says why a file was needed. */
typedef struct Spilling {
    size_t size; /* of the request */
    ErrorContextCallback context;
} Spilling;

static void begin_spill(Spilling *spilling, size_t size)
{
    *spilling = (Spilling){size, {error_context_stack, explain_spill, &spilling->size}};
    error_context_stack = &spilling->context;
}

static void end_spill(const Spilling *spilling)
{
    error_context_stack = spilling->context.previous;
}

/* Drops something idle, or else spills a mapping of at least `least` bytes. */
static bool free_some(size_t least)
{
    return (reclaimer && reclaimer()) || mappings_spill_largest(least);
}

/* Gives up once the newcomer would itself be the largest mapping. */
static bool make_room(size_t size)
{
    mappings_close_left_files();
    while (lacks_room(size) && free_some(size))
        continue;
    return !lacks_room(size);
}

void memory_settle(void)
{
    Spilling spilling;

    if (likely(!memory_is_unsettled()))
        return;
    begin_spill(&spilling, 0);
    make_room(0);
    end_spill(&spilling);
}

char *memory_pretty_size(size_t bytes)
{
    return TextDatumGetCString(
        DirectFunctionCall1(pg_size_pretty, Int64GetDatum((int64) Min(bytes, PG_INT64_MAX))));
}

void memory_raise_refusal(void)
{
    ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"),
            errdetail("The system refused memory that lof.max_memory allows."),
            errhint("Have a superuser lower lof.max_memory, so that lof uses temporary files."));
}

void *memory_take(size_t bytes)
{
    size_t size = footprint(bytes);
    Spilling spilling;

    begin_spill(&spilling, size);

    void *block = make_room(size) || size < HUGE_PAGE ? memory_borrow(bytes)
                                                      : block_filling(mapping_create_spilled(size));

    end_spill(&spilling);
    if (!block)
        memory_raise_refusal();
    return block;
}

static void *enlarge(Mapping *mapping, size_t size)
{
    Spilling spilling;

    begin_spill(&spilling, size - mapping->bytes);
    while (!mapping->is_spilled && lacks_room(size - mapping->bytes) && free_some(0))
        continue;

    bool has_grown = mapping_grow(mapping, size);

    end_spill(&spilling);
    if (!has_grown)
        memory_raise_refusal();
    return block_filling(mapping);
}

void buffer_grow(ByteBuffer *buffer, size_t min_capacity)
{
    /* Unused capacity counts toward the limit, so large buffers grow in small steps. */
    bool is_large = footprint(buffer->capacity) >= HUGE_PAGE;
    size_t step = is_large ? buffer->capacity / 8 : Max(buffer->capacity, 256);
    size_t size = footprint(Max(min_capacity, buffer->capacity + step));

    if (is_large) {
        buffer->data = enlarge(header_of(buffer->data)->home, size);
    } else {
        char *block = memory_take(size - sizeof(Header));

        if (buffer->data) {
            memcpy(block, buffer->data, buffer->size);
            memory_give_back(buffer->data, buffer->capacity);
        }
        buffer->data = block;
    }
    buffer->capacity = size - sizeof(Header);
    memory_settle();
}

void buffer_free(ByteBuffer *buffer)
{
    if (buffer->data)
        memory_give_back(buffer->data, buffer->capacity);
    buffer->data = NULL;
    buffer->size = buffer->capacity = 0;
}

static void free_on_reset(void *buffer)
{
    buffer_free(buffer);
}

void buffer_init(ByteBuffer *buffer, MemoryContext owner)
{
    *buffer = (ByteBuffer){.on_reset = {.func = free_on_reset, .arg = buffer}};
    MemoryContextRegisterResetCallback(owner, &buffer->on_reset);
}

void *memory_array(MemoryContext owner, size_t count, size_t size)
{
    ByteBuffer *buffer = MemoryContextAlloc(owner, sizeof(ByteBuffer));

    buffer_init(buffer, owner);
    return buffer_extend(buffer, count * size);
}

/* PostgreSQL closes files before it frees a failed query's memory, and a cache outlasts both. */
static void end_transaction(XactEvent event pg_attribute_unused(), void *arg pg_attribute_unused())
{
    retire_slab();
    while (mappings_in_files() > 0 && reclaimer && reclaimer())
        continue;
    mappings_close_all_files();
}

void memory_init(void)
{
    RegisterXactCallback(end_transaction, NULL);
}
