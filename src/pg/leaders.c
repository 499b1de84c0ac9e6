#include "pg/leaders.h"

#include "utils/memutils.h"

Leaders *leaders_create(int capacity)
{
    Leaders *leaders = palloc0(sizeof(Leaders) + capacity * sizeof(Leader));

    leaders->capacity = capacity;
    return leaders;
}

bool leaders_have_room(const Leaders *leaders, Standing standing)
{
    return leaders->count < leaders->capacity ||
           outranks(standing, leaders->entries[leaders->count - 1].standing);
}

void leaders_add(Leaders *leaders, Standing standing, const char *markup)
{
    if (leaders->count == leaders->capacity)
        pfree(leaders->entries[--leaders->count].markup);

    int place = leaders->count++;

    for (; place > 0 && outranks(standing, leaders->entries[place - 1].standing); place--)
        leaders->entries[place] = leaders->entries[place - 1];
    leaders->entries[place] =
        (Leader){standing, MemoryContextStrdup(GetMemoryChunkContext(leaders), markup)};
}
