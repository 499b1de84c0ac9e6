#include "core/auto_features/classes.h"

#include <stdlib.h>

#include "core/auto_features/spelling.h"
#include "core/base/parallel.h"

#define RARE_NULL 10    /* the rarity from which a NULL is flagged: about 1 in 300 */
#define RARE_CLASS 10.5 /* and a class: about 1 in 400 */
#define RARE_WEEKDAY 9  /* and a day of the week: about 1 in 170 */
#define CHUNK 256
#define MOST_SPELLINGS 256
#define TIMES_COMMONER 8 /* than its misspelling, a label must be */
#define MISSPELT (2.5 * FLAGGED)
#define MOST_IF_FAMILIAR (0.5 * FLAGGED)
#define LEAST_IN_INCIDENT (1.5 * FLAGGED)

/* One distinct value, and a row that has it. */
typedef struct Tally {
    uint64_t key;
    int32_t count;
    int32_t row;
} Tally;

typedef struct Tallies {
    Tally *slots;
    uint32_t size;
    int32_t used;
} Tallies;

static Tally *find_tally(const Tallies *tallies, uint64_t key)
{
    uint32_t slot = (uint32_t) key & (tallies->size - 1);
    while (tallies->slots[slot].key != key && tallies->slots[slot].count > 0)
        slot = (slot + 1) & (tallies->size - 1);
    return &tallies->slots[slot];
}

static bool reserve_tallies(LofEnv *env, Tallies *tallies, int32_t more)
{
    Tallies grown = {NULL, slots_for((int64_t) tallies->used + more), tallies->used};
    if (grown.size <= tallies->size)
        return true;
    grown.slots = LOF_NEW_ZEROED(env, Tally, grown.size);
    int64_t spent = 0;
    for (uint32_t i = 0; i < tallies->size && grown.slots && lof_pace(env, &spent, 10); i++) {
        if (tallies->slots[i].count > 0)
            *find_tally(&grown, tallies->slots[i].key) = tallies->slots[i];
    }
    lof_free(env, tallies->slots);
    *tallies = grown;
    return lof_ok(env);
}

static bool tally_rows(LofEnv *env, Rows rows, Feature *feature, Tallies *tallies)
{
    int64_t spent = 0;
    feature->nulls = 0;
    for (int64_t done = 0; done < rows.count; done += CHUNK) {
        Rows chunk = rows_from(rows, done, CHUNK);
        uint64_t keys[CHUNK];
        if (!reserve_tallies(env, tallies, chunk.count) || !lof_pace(env, &spent, 20 * CHUNK))
            return false;
        lof_facet_keys(chunk, feature->facet, keys);
        for (int32_t i = 0; i < chunk.count; i++) {
            if (keys[i] == NULL_KEY) {
                feature->nulls++;
                continue;
            }
            Tally *tally = find_tally(tallies, keys[i]);
            tallies->used += tally->count == 0;
            *tally = (Tally){keys[i], tally->count + 1, row_at(chunk, i)};
        }
    }
    return true;
}

static int commonest_first(const void *left, const void *right)
{
    const Tally *a = left;
    const Tally *b = right;
    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    return (a->key > b->key) - (a->key < b->key);
}

/* Sorts the `most` commonest to the front. The sorts stay short however many there are. */
static int32_t keep_commonest(LofEnv *env, Tallies *tallies, int32_t most)
{
    Tally *slots = tallies->slots;
    int32_t kept = 0;
    bool has_dropped = false;
    int64_t spent = 0;
    for (uint32_t i = 0; i < tallies->size && lof_pace(env, &spent, 50); i++) {
        if (slots[i].count > 0 &&
            (!has_dropped || commonest_first(&slots[i], &slots[most - 1]) < 0))
            slots[kept++] = slots[i];
        if (kept == 2 * most) {
            qsort(slots, kept, sizeof *slots, commonest_first);
            kept = most;
            has_dropped = true;
        }
    }
    if (kept > 1)
        qsort(slots, kept, sizeof *slots, commonest_first);
    return LOF_MIN(kept, most);
}

/* The labels' bytes follow the list, in the same block. Groups are known by their hashes alone. */
static bool list_classes(LofEnv *env, const LofAutoTable *table, const Tally *tallies,
                         int32_t count, Feature *feature)
{
    char room[NUMBER_LABEL_BYTES];
    int32_t longest = is_group(feature) ? 0 : LOF_AUTO_LABEL_BYTES;
    size_t bytes = (count + EXTRA_CLASSES) * sizeof(Class);
    for (int32_t c = 0; c < count; c++) {
        int32_t length = lof_facet_label(table, feature->facet, tallies[c].row, room).length;
        bytes += LOF_MIN(length, longest);
    }
    Class *list = lof_alloc(env, bytes, 1);
    if (!list)
        return false;
    char *text = (char *) (list + count + EXTRA_CLASSES);
    for (int32_t c = 0; c < count; c++) {
        LofAutoLabel label = lof_facet_label(table, feature->facet, tallies[c].row, room);
        label.length = LOF_MIN(label.length, longest);
        label.bytes = memcpy(text, label.bytes, label.length);
        text += label.length;
        list[c] = (Class){label, tallies[c].count, .meant = -1};
    }
    feature->classes = (Classes){.list = list, .count = count};
    return true;
}

int32_t lof_classes_meant(const Classes *classes, LofAutoLabel label, int32_t count)
{
    if (classes->spelling_count == 0)
        return -1;
    Spelling spelling;
    lof_spell(label, &spelling);
    for (int32_t c = 0; c < classes->spelling_count; c++) {
        int32_t commoner = classes->list[c].count / count;
        if (commoner < TIMES_COMMONER)
            break;
        Likeness likeness = lof_likeness(&spelling, &classes->spellings[c]);

        /* Among many short labels, or codes, some are alike by chance. */
        int32_t length = LOF_MAX(spelling.length, classes->spellings[c].length);
        bool is_long = classes->is_open ? length >= 6 && !spelling.has_digit : length >= 4;

        /* The more rows share a label, the likelier that it is a word of its own. */
        if (likeness == SAME_LETTERS ||
            (likeness != UNLIKE && is_long && commoner >= TIMES_COMMONER * LOF_MIN(count, 4)))
            return c;
    }
    return -1;
}

/* Flags from a rarity of `limit` on, and rises steeply beyond, where it is hardly ever innocent. */
static double sharpened(double rarity, double limit, double slope)
{
    return rarity < limit ? FLAGGED * (rarity / limit) * (rarity / limit)
                          : FLAGGED + slope * (rarity - limit);
}

double lof_null_surprise(const LofAutoModel *model, const Feature *feature)
{
    int32_t own = own_count(model);
    double surprise =
        sharpened(rarity(feature->nulls - own, model->info.row_count - own), RARE_NULL, 3);
    if (feature->null_pattern == NULLS_IN_INCIDENT)
        return LOF_MAX(surprise, LEAST_IN_INCIDENT);
    return feature->null_pattern == NULLS_FAMILIAR ? LOF_MIN(surprise, MOST_IF_FAMILIAR) : surprise;
}

void lof_set_null_pattern(const LofAutoModel *model, Feature *feature, NullPattern pattern)
{
    feature->null_pattern = pattern;
    if (feature->is_category && feature->facet.aspect == LOF_AUTO_VALUE)
        feature->classes.list[feature->classes.count + NULL_CLASS].surprise =
            lof_null_surprise(model, feature);
}

void lof_class_set_familiar(Class *class)
{
    class->is_familiar = true;
    class->surprise = LOF_MIN(class->surprise, MOST_IF_FAMILIAR);
}

/*
 * A class is as rare as all the classes of about its size or less together, so a long tail is not
 * rare, and nor is the end of a steady decline.
 */
static void judge_rarity(const LofAutoModel *model, Feature *feature)
{
    Class *list = feature->classes.list;
    int32_t count = feature->classes.count;
    int32_t own = own_count(model);
    int32_t present = model->info.row_count - feature->nulls;
    int32_t as_rare = present;
    int32_t commoner = 0;
    for (int32_t c = 0; c <= count; c++) {
        int64_t size = c < count ? list[c].count : 1;
        while (commoner < count && list[commoner].count > 4 * size)
            as_rare -= list[commoner++].count;
        list[c < count ? c : count + OTHER_CLASS].surprise =
            sharpened(rarity(as_rare - 0.75 * own, present - own),
                      feature->facet.aspect == LOF_AUTO_WEEKDAY ? RARE_WEEKDAY : RARE_CLASS, 2);
    }
}

/* Many short words are one letter from another, and a slip seldom hits the same wrong key twice. */
static bool may_be_word(const Classes *classes, const Class *class)
{
    Spelling spelling;
    lof_spell(class->label, &spelling);
    return class->count > 1 && spelling.length <= 6 &&
           lof_likeness(&spelling, &classes->spellings[class->meant]) == ONE_CHANGED;
}

static void judge_classes(const LofAutoModel *model, Feature *feature)
{
    Classes *classes = &feature->classes;
    Class *extra = classes->list + classes->count;
    extra[NULL_CLASS] = (Class){.count = feature->nulls, .meant = -1};
    extra[OTHER_CLASS] = extra[MISSPELT_CLASS] = (Class){.meant = -1};
    if (is_group(feature) || feature->facet.aspect == LOF_AUTO_PRESENCE)
        return;
    judge_rarity(model, feature);
    if (feature->facet.aspect == LOF_AUTO_VALUE)
        extra[NULL_CLASS].surprise = lof_null_surprise(model, feature);
    extra[MISSPELT_CLASS].surprise = MISSPELT;

    classes->is_open = extra[OTHER_CLASS].surprise < FLAGGED / 2;
    for (int32_t c = 0; c < classes->count; c++) {
        Class *class = &classes->list[c];
        class->meant = lof_classes_meant(classes, class->label, class->count);
        if (class->meant >= 0)
            class->surprise =
                may_be_word(classes, class) ? LOF_MAX(class->surprise, 1.2 * FLAGGED) : MISSPELT;
        if (class->is_familiar)
            lof_class_set_familiar(class);
    }
}

static bool spell_commonest(LofEnv *env, Classes *classes)
{
    int32_t count = 0;
    while (count < LOF_MIN(classes->count, MOST_SPELLINGS) &&
           classes->list[count].count >= TIMES_COMMONER)
        count++;
    classes->spellings = LOF_NEW(env, Spelling, count);
    for (int32_t c = 0; c < count && classes->spellings; c++)
        lof_spell(classes->list[c].label, &classes->spellings[c]);
    classes->spelling_count = count;
    return lof_ok(env);
}

static uint32_t find_slot(const Classes *classes, uint64_t key)
{
    uint32_t slot = (uint32_t) key & classes->slot_mask;
    while (classes->slots[slot] >= 0 && classes->list[classes->slots[slot]].label.hash != key)
        slot = (slot + 1) & classes->slot_mask;
    return slot;
}

int32_t lof_classes_find(const Classes *classes, uint64_t hash)
{
    return classes->slots[find_slot(classes, hash)];
}

bool lof_classes_index(LofEnv *env, const LofAutoModel *model, Feature *feature)
{
    Classes *classes = &feature->classes;
    uint32_t size = slots_for(2 * classes->count);
    classes->slot_mask = size - 1;
    classes->slots = LOF_NEW(env, int32_t, size);
    bool is_text =
        !is_group(feature) && model->info.columns[feature->facet.column].type == LOF_AUTO_CATEGORY;
    if (!classes->slots || (is_text && !spell_commonest(env, classes)))
        return false;
    memset(classes->slots, -1, size * sizeof *classes->slots);
    for (int32_t c = 0; c < classes->count; c++) {
        if (c % CHUNK == CHUNK - 1 && !lof_checkpoint(env))
            return false;
        classes->slots[find_slot(classes, classes->list[c].label.hash)] = c;
    }
    judge_classes(model, feature);
    return true;
}

int32_t lof_classes_fit(LofEnv *env, const LofAutoModel *model, Rows rows, Feature *feature)
{
    Tallies tallies = {0};
    if (!tally_rows(env, rows, feature, &tallies))
        return 0;
    int32_t kept = keep_commonest(env, &tallies, is_group(feature) ? MOST_CLASSES : KEPT_CLASSES);
    if (lof_ok(env) && list_classes(env, rows.table, tallies.slots, kept, feature))
        lof_classes_index(env, model, feature);
    lof_free(env, tallies.slots);
    return tallies.used;
}

void lof_classes_free(LofEnv *env, Classes *classes)
{
    lof_free(env, classes->list);
    lof_free(env, classes->slots);
    lof_free(env, classes->spellings);
}

static int32_t class_of_stranger(const Feature *feature, const LofAutoTable *table, int32_t row)
{
    const Classes *classes = &feature->classes;
    char room[NUMBER_LABEL_BYTES];
    bool is_misspelt =
        classes->spelling_count > 0 &&
        lof_classes_meant(classes, lof_facet_label(table, feature->facet, row, room), 1) >= 0;
    return classes->count + (is_misspelt ? MISSPELT_CLASS : OTHER_CLASS);
}

void lof_classes_read(const Feature *feature, Rows rows, double *positions)
{
    const Classes *classes = &feature->classes;
    for (int32_t done = 0; done < rows.count; done += CHUNK) {
        Rows chunk = rows_from(rows, done, CHUNK);
        uint64_t keys[CHUNK];
        lof_facet_keys(chunk, feature->facet, keys);
        for (int32_t i = 0; i < chunk.count; i++) {
            int32_t class = keys[i] == NULL_KEY ? classes->count + NULL_CLASS
                                                : lof_classes_find(classes, keys[i]);
            positions[done + i] =
                class >= 0 ? class : class_of_stranger(feature, rows.table, row_at(chunk, i));
        }
    }
}
