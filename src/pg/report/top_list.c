#include "pg/report/top_list.h"

#include "utils/memutils.h"

TopList *top_list_create(int capacity)
{
    TopList *list = palloc0(sizeof(TopList) + capacity * sizeof(TopEntry));

    list->capacity = capacity;
    return list;
}

bool top_list_has_room(const TopList *list, Standing standing)
{
    return list->count < list->capacity ||
           outranks(standing, list->entries[list->count - 1].standing);
}

void top_list_add(TopList *list, Standing standing, const char *markup)
{
    if (list->count == list->capacity)
        pfree(list->entries[--list->count].markup);

    int place = list->count++;

    for (; place > 0 && outranks(standing, list->entries[place - 1].standing); place--)
        list->entries[place] = list->entries[place - 1];
    list->entries[place] =
        (TopEntry){standing, MemoryContextStrdup(GetMemoryChunkContext(list), markup)};
}
