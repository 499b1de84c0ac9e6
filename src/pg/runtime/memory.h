/*
 * Memory that counts toward lof.max_memory and has no 1 GB limit. Past lof.max_memory, the largest
 * blocks move to temporary files, and keep their addresses.
 */
#ifndef LOF_PG_MEMORY_H
#define LOF_PG_MEMORY_H

#include "pg/runtime/compat.h"

/* Once, as the library is loaded. */
void memory_init(void);

/* lof.max_memory, and how much of it is taken, in bytes. */
size_t memory_limit(void);
size_t memory_held(void);

/*
 * These four may be called from any thread. Only the backend's own can use files, so
 * memory_borrow() goes past the limit until the next memory_settle(). NULL is the system's refusal.
 */
bool memory_has_room(size_t bytes);
void *memory_borrow(size_t bytes);
void memory_give_back(void *block, size_t bytes);
bool memory_is_unsettled(void);

/* These two may raise errors, and no other thread may touch counted memory meanwhile. */
void *memory_take(size_t bytes);
void memory_settle(void);

/*
 * Before anything moves to a file, `reclaim` is asked to give memory back until it returns false.
 */
void memory_set_reclaimer(bool (*reclaim)(void));

/* As pg_size_pretty(). */
char *memory_pretty_size(size_t bytes);

/* The error for a NULL from memory_borrow(). */
void memory_raise_refusal(void) __attribute__((noreturn));

/* A growing array, freed with its owner. Growth may move it, but copies no large block. */
typedef struct ByteBuffer {
    char *data;
    size_t size;
    size_t capacity;
    MemoryContextCallback on_reset;
} ByteBuffer;

/* The ByteBuffer itself must have been allocated in the owner. */
void buffer_init(ByteBuffer *buffer, MemoryContext owner);
void buffer_grow(ByteBuffer *buffer, size_t min_capacity);

/* Gives the memory back early. The buffer can be used again. */
void buffer_free(ByteBuffer *buffer);

static inline void buffer_swap(ByteBuffer *a, ByteBuffer *b)
{
    ByteBuffer held = *a;

    *a = (ByteBuffer){b->data, b->size, b->capacity, a->on_reset};
    *b = (ByteBuffer){held.data, held.size, held.capacity, b->on_reset};
}

/* Adds uninitialised bytes at the end, and returns them. */
static inline void *buffer_extend(ByteBuffer *buffer, size_t bytes)
{
    size_t start = buffer->size;

    if (unlikely(start + bytes > buffer->capacity))
        buffer_grow(buffer, start + bytes);
    buffer->size = start + bytes;
    return buffer->data + start;
}

static inline void buffer_append_double(ByteBuffer *buffer, double value)
{
    *(double *) buffer_extend(buffer, sizeof(double)) = value;
}

/* A counted array of fixed size, freed with its owner. */
void *memory_array(MemoryContext owner, size_t count, size_t size);

#endif
