/* The few most notable of many things: flagged ones first, then by score, then as they came. */
#ifndef LOF_PG_TOP_LIST_H
#define LOF_PG_TOP_LIST_H

#include "pg/runtime/compat.h"

typedef struct Standing {
    bool is_flagged;
    double score;
} Standing;

static inline bool outranks(Standing a, Standing b)
{
    return a.is_flagged != b.is_flagged ? a.is_flagged : a.score > b.score;
}

typedef struct TopEntry {
    Standing standing;
    char *markup;
} TopEntry;

typedef struct TopList {
    int count;
    int capacity; /* at least 1 */
    TopEntry entries[FLEXIBLE_ARRAY_MEMBER];
} TopList;

/* They live in the current context. */
TopList *top_list_create(int capacity);

bool top_list_has_room(const TopList *list, Standing standing);

/* Adds a copy of the markup, for which there must be room. The last entry may drop out. */
void top_list_add(TopList *list, Standing standing, const char *markup);

#endif
