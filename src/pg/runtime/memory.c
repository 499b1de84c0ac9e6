/*
 * The counted allocator. Large blocks are mapped in whole huge pages, since faulting in small
 * pages would take a large share of a call's time.
 */
#include "pg/runtime/memory.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "utils/builtins.h"

#include "pg/runtime/settings.h"

#define HUGE_PAGE ((size_t) 2 * 1024 * 1024)
#define LARGE_BLOCK (HUGE_PAGE / 2)

static atomic_size_t bytes_held;

/* The total that the latest refused request would have led to. */
static atomic_size_t bytes_refused;

static bool (*reclaimer)(void);

size_t memory_limit(void)
{
    return (size_t) settings.max_memory_kb * 1024;
}

size_t memory_held(void)
{
    return bytes_held;
}

static size_t footprint(size_t bytes)
{
    if (bytes < LARGE_BLOCK)
        return bytes;
    return TYPEALIGN(HUGE_PAGE, Min(bytes, SIZE_MAX / 2));
}

static bool try_to_reserve(size_t bytes)
{
    size_t held = atomic_load(&bytes_held);

    do {
        if (held + bytes > memory_limit())
            return false;
    } while (!atomic_compare_exchange_weak(&bytes_held, &held, held + bytes));
    return true;
}

void memory_set_reclaimer(bool (*reclaim)(void))
{
    reclaimer = reclaim;
}

static bool reserve(size_t bytes)
{
    static pthread_mutex_t reclaiming = PTHREAD_MUTEX_INITIALIZER;
    bool reserved;

    if (likely(try_to_reserve(bytes)))
        return true;
    pthread_mutex_lock(&reclaiming);
    do {
        reserved = try_to_reserve(bytes);
    } while (!reserved && reclaimer && reclaimer());
    if (!reserved)
        bytes_refused = bytes_held + bytes;
    pthread_mutex_unlock(&reclaiming);
    return reserved;
}

/* Undoes a reservation for memory that the system would not give. */
static void *refuse(size_t bytes)
{
    bytes_refused = atomic_fetch_sub(&bytes_held, bytes);
    return NULL;
}

static void *map_huge_pages(size_t bytes)
{
    char *area =
        mmap(NULL, bytes + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (area == MAP_FAILED)
        return NULL;

    size_t lead = TYPEALIGN(HUGE_PAGE, area) - (uintptr_t) area;

    if (lead > 0)
        munmap(area, lead);
    munmap(area + lead + bytes, HUGE_PAGE - lead);
#ifdef MADV_HUGEPAGE
    madvise(area + lead, bytes, MADV_HUGEPAGE);
#endif
    return area + lead;
}

void *memory_take(size_t bytes)
{
    size_t taken = footprint(bytes);

    if (!reserve(taken))
        return NULL;

    void *block = bytes < LARGE_BLOCK ? malloc(Max(bytes, 1)) : map_huge_pages(taken);

    return block ? block : refuse(taken);
}

void memory_give_back(void *block, size_t bytes)
{
    if (bytes < LARGE_BLOCK)
        free(block);
    else
        munmap(block, footprint(bytes));
    bytes_held -= footprint(bytes);
}

char *memory_pretty_size(size_t bytes)
{
    return TextDatumGetCString(
        DirectFunctionCall1(pg_size_pretty, Int64GetDatum((int64) Min(bytes, PG_INT64_MAX))));
}

void memory_raise_refusal(void)
{
    size_t wanted = atomic_exchange(&bytes_refused, 0);

    if (wanted <= memory_limit())
        ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"),
                errdetail("The system refused memory that lof.max_memory allows."),
                errhint("Score fewer rows at a time, or lower k."));
    ereport(ERROR, errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
            errmsg("lof needs at least %s of memory, but lof.max_memory is %s",
                   memory_pretty_size(TYPEALIGN(1024, wanted)), memory_pretty_size(memory_limit())),
            errhint("Score fewer rows at a time, lower k, or have a superuser raise "
                    "lof.max_memory."));
}

static void *regrow(const ByteBuffer *buffer, size_t capacity)
{
#ifdef MREMAP_MAYMOVE
    if (buffer->capacity >= LARGE_BLOCK) {
        size_t extra = capacity - buffer->capacity;

        if (!reserve(extra))
            return NULL;

        void *moved = mremap(buffer->data, buffer->capacity, capacity, MREMAP_MAYMOVE);

        return moved == MAP_FAILED ? refuse(extra) : moved;
    }
#endif
    void *block = memory_take(capacity);

    if (block && buffer->data) {
        memcpy(block, buffer->data, buffer->size);
        memory_give_back(buffer->data, buffer->capacity);
    }
    return block;
}

void buffer_grow(ByteBuffer *buffer, size_t min_capacity)
{
    /* Unused capacity counts toward the limit, so large buffers grow in small steps. */
    size_t step = buffer->capacity < LARGE_BLOCK ? buffer->capacity : buffer->capacity / 8;
    size_t capacity = footprint(Max(min_capacity, buffer->capacity + Max(step, 256)));
    void *block = regrow(buffer, capacity);

    if (!block)
        memory_raise_refusal();
    buffer->data = block;
    buffer->capacity = capacity;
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
