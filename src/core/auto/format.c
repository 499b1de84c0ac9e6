/*
 * The one description of a stored model. Each function takes a part that is either whole, to be
 * written, or zero, to be read. Only reading assigns to it, since others may be using the model.
 */
#include "core/auto/auto.h"
#include "core/auto_checks/pairs.h"
#include "core/auto_checks/rules.h"
#include "core/auto_features/classes.h"
#include "core/base/parallel.h"

#define MOST_FEATURES (2 * LOF_AUTO_MOST_VALUES + 64)

static const LofBounds any_number = {-DBL_MAX, DBL_MAX, false};
static const LofBounds any_limit = {-INFINITY, INFINITY, false};
static const LofBounds not_negative = {0, DBL_MAX, false};
static const LofBounds positive = {DBL_MIN, DBL_MAX, false};
static const LofBounds a_surprise = {0, 1000, false};

#define ASSIGN(field, value)                                                                       \
    do {                                                                                           \
        __typeof__(field) moved = (value);                                                         \
        if (lof_codec_has_input(codec))                                                            \
            (field) = moved;                                                                       \
    } while (0)
#define WHOLE(field, low, high) ASSIGN(field, lof_codec_int(codec, #field, field, low, high))
#define NUMBER(field, range) ASSIGN(field, lof_codec_double(codec, #field, field, range))
#define ARRAY(field, count) ASSIGN(field, new_array(codec, #field, count, sizeof *(field)))

/* Every element takes at least four bytes, so a forged count cannot claim much memory. */
static void *new_array(LofCodec *codec, const char *name, size_t count, size_t size)
{
    if (!lof_codec_has_input(codec) ||
        !lof_codec_require(codec, name, count <= (codec->size - codec->position) / 4))
        return NULL;
    return lof_alloc_zeroed(codec->env, count, size);
}

static bool goes_on(LofCodec *codec)
{
    return lof_pace(codec->env, &codec->spent, 100) && lof_codec_ok(codec);
}

static void code_floats(LofCodec *codec, const char *name, float **floats, size_t count,
                        float least)
{
    ASSIGN(*floats, new_array(codec, name, count, sizeof(float)));
    for (size_t i = 0; i < count && goes_on(codec); i++) {
        union {
            float value;
            int32_t bits;
        } word = {(*floats)[i]};
        word.bits = lof_codec_int(codec, name, word.bits, INT32_MIN, INT32_MAX);
        lof_codec_require(codec, name, word.value >= least && word.value <= 1e15F);
        ASSIGN((*floats)[i], word.value);
    }
}

static void code_tail(LofCodec *codec, Tail *tail)
{
    NUMBER(tail->centre, any_number);
    TailSide *sides[] = {&tail->below, &tail->above};
    for (int s = 0; s < 2; s++) {
        NUMBER(sides[s]->anchor, not_negative);
        NUMBER(sides[s]->at_anchor, a_surprise);
        NUMBER(sides[s]->scale, positive);
    }
}

static void code_profile(LofCodec *codec, Profile *profile)
{
    NUMBER(profile->median, any_number);
    NUMBER(profile->low, any_number);
    NUMBER(profile->high, any_number);
    NUMBER(profile->least, any_number);
    NUMBER(profile->most, any_number);
    NUMBER(profile->spread, not_negative);
    NUMBER(profile->resolution, not_negative);
    NUMBER(profile->grid, not_negative);
    NUMBER(profile->most_if_zero, not_negative);
    NUMBER(profile->knee, not_negative);
    WHOLE(profile->is_skewed, 0, 1);
    WHOLE(profile->mirrors_negatives, 0, 1);
    WHOLE(profile->has_few_levels, 0, 1);
    code_tail(codec, &profile->tail);
    NUMBER(profile->most_surprise, not_negative);
    NUMBER(profile->if_negative, a_surprise);
    WHOLE(profile->count, 0, INT32_MAX);
    WHOLE(profile->at_median, 0, profile->count);
}

static void code_label(LofCodec *codec, LofAutoLabel *label)
{
    uint32_t low = lof_codec_int(codec, "hash", (int32_t) label->hash, INT32_MIN, INT32_MAX);
    uint32_t high =
        lof_codec_int(codec, "hash", (int32_t) (label->hash >> 32), INT32_MIN, INT32_MAX);
    ASSIGN(label->hash, (uint64_t) high << 32 | low);
    WHOLE(label->length, 0, LOF_AUTO_LABEL_BYTES);
    ASSIGN(label->bytes, label->length > 0 ? lof_alloc_zeroed(codec->env, label->length, 1) : "");
    for (int32_t done = 0; done < label->length && lof_codec_ok(codec); done += 4) {
        int32_t size = LOF_MIN(label->length - done, 4);
        uint32_t word = 0;
        for (int32_t i = 0; i < size; i++)
            word |= (uint32_t) (uint8_t) label->bytes[done + i] << 8 * i;
        word = lof_codec_int(codec, "label", (int32_t) word, INT32_MIN, INT32_MAX);
        lof_codec_require(codec, "label", size == 4 || word >> 8 * size == 0);
        for (int32_t i = 0; i < size; i++)
            ASSIGN(((char *) label->bytes)[done + i], (char) (word >> 8 * i));
    }
}

static void code_classes(LofCodec *codec, const LofAutoModel *model, Feature *feature)
{
    Classes *classes = &feature->classes;
    WHOLE(classes->count, 0, is_group(feature) ? MOST_CLASSES : KEPT_CLASSES);
    ARRAY(classes->list, all_classes(feature));
    int32_t left = model->info.row_count - feature->nulls;
    for (int32_t c = 0; c < classes->count && goes_on(codec); c++) {
        code_label(codec, &classes->list[c].label);
        WHOLE(classes->list[c].count, 1, c > 0 ? LOF_MIN(classes->list[c - 1].count, left) : left);
        WHOLE(classes->list[c].is_familiar, 0, 1);
        left -= classes->list[c].count;
    }
    if (lof_codec_has_input(codec) && lof_codec_ok(codec))
        lof_classes_index(codec->env, model, feature);
}

/* Whether a facet can be read from the model's columns, as a category or as a number. */
static bool is_readable(const LofAutoInfo *info, LofAutoFacet facet, bool is_category)
{
    if (facet.column == LOF_AUTO_GROUP_COLUMN)
        return info->is_pooled && is_category && facet.aspect == LOF_AUTO_VALUE;
    const LofAutoColumnInfo *column = &info->columns[facet.column];
    const LofAutoColumnInfo *since = &info->columns[facet.since];
    if (!lof_auto_is_used(column->use) || facet.element >= column->width)
        return false;
    if (column->type == LOF_AUTO_CATEGORY)
        return is_category && facet.aspect == LOF_AUTO_VALUE;
    if (facet.aspect == LOF_AUTO_SPAN &&
        (since->type == LOF_AUTO_CATEGORY || since->use != LOF_AUTO_USED))
        return false;
    return facet.aspect == LOF_AUTO_VALUE || is_category == (facet.aspect >= LOF_AUTO_HOUR);
}

static void code_feature(LofCodec *codec, const LofAutoModel *model, Feature *feature)
{
    LofAutoFacet *facet = &feature->facet;
    WHOLE(facet->column, LOF_AUTO_GROUP_COLUMN, model->info.column_count - 1);
    WHOLE(facet->element, 0, LOF_AUTO_MOST_VALUES);
    WHOLE(facet->aspect, 0, LOF_AUTO_PRESENCE);
    WHOLE(facet->since, 0, facet->aspect == LOF_AUTO_SPAN ? model->info.column_count - 1 : 0);
    WHOLE(feature->is_category, 0, 1);
    WHOLE(feature->nulls, 0, model->info.row_count);
    WHOLE(feature->null_pattern, 0, NULLS_IN_INCIDENT);
    if (!lof_codec_ok(codec) ||
        !lof_codec_require(codec, "facet", is_readable(&model->info, *facet, feature->is_category)))
        return;
    if (feature->is_category)
        code_classes(codec, model, feature);
    else
        code_profile(codec, &feature->profile);
}

/* The position of a feature that must be a category, or must be a number. */
static void code_link(LofCodec *codec, const LofAutoModel *model, int32_t *feature,
                      bool is_category)
{
    WHOLE(*feature, 0, model->feature_count - 1);
    if (lof_codec_ok(codec))
        lof_codec_require(codec, "link", model->features[*feature].is_category == is_category);
}

static void code_relation(LofCodec *codec, const LofAutoModel *model, Relation *relation)
{
    WHOLE(relation->is_logarithmic, 0, 1);
    WHOLE(relation->is_exact, 0, 1);
    WHOLE(relation->term_count, 0, MOST_TERMS);
    NUMBER(relation->intercept, any_number);
    for (int32_t t = 0; t < relation->term_count; t++) {
        code_link(codec, model, &relation->features[t], false);
        NUMBER(relation->weights[t], any_number);
    }
}

static void code_tree(LofCodec *codec, const LofAutoModel *model, Rule *rule)
{
    WHOLE(rule->depth, 0, MOST_DEPTH);
    WHOLE(rule->segment_count, 1, 2 << MOST_DEPTH);
    ARRAY(rule->nodes, rule->segment_count);
    for (int32_t n = 0; n < rule->segment_count && goes_on(codec); n++) {
        Node *node = &rule->nodes[n];
        WHOLE(node->feature, 0, model->feature_count);
        WHOLE(node->next[0], n, rule->segment_count - 1);
        WHOLE(node->next[1], n, rule->segment_count - 1);
        NUMBER(node->seen[0], any_limit);
        NUMBER(node->seen[1], any_limit);
        NUMBER(node->low, any_limit);
        NUMBER(node->high, any_limit);
    }
}

static void code_segment(LofCodec *codec, Segment *segment)
{
    WHOLE(segment->count, 0, INT32_MAX);
    if (segment->count == 0)
        return;
    WHOLE(segment->at_centre, 0, INT32_MAX);
    NUMBER(segment->centre, any_number);
    NUMBER(segment->low, any_number);
    NUMBER(segment->high, any_number);
    NUMBER(segment->most_surprise, not_negative);
    NUMBER(segment->reach[0], positive);
    NUMBER(segment->reach[1], positive);
}

static void code_rule(LofCodec *codec, const LofAutoModel *model, Rule *rule)
{
    code_link(codec, model, &rule->target, false);
    code_relation(codec, model, &rule->relation);
    WHOLE(rule->category, -1, model->feature_count - 1);
    if (rule->category < 0)
        code_tree(codec, model, rule);
    else if (lof_codec_require(codec, "link", model->features[rule->category].is_category))
        ASSIGN(rule->segment_count, all_classes(&model->features[rule->category]));
    ARRAY(rule->segments, rule->segment_count);
    for (int32_t s = 0; s < rule->segment_count && goes_on(codec); s++)
        code_segment(codec, &rule->segments[s]);
    code_tail(codec, &rule->tail);
    WHOLE(rule->excuses, 0, rule->category >= 0);
    NUMBER(rule->width, positive);
}

static void code_pair(LofCodec *codec, const LofAutoModel *model, Pair *pair)
{
    for (int side = 0; side < 2; side++) {
        code_link(codec, model, &pair->features[side], true);
        if (lof_codec_ok(codec))
            lof_codec_require(codec, "link", !is_group(&model->features[pair->features[side]]));
        NUMBER(pair->looseness[side], ((LofBounds){1e-6, HUGE_NUMBER, false}));
    }
    WHOLE(pair->cell_count, 0, MOST_CELLS);
    ARRAY(pair->cells, pair->cell_count);
    for (int32_t c = 0; c < pair->cell_count && goes_on(codec); c++) {
        for (int side = 0; side < 2; side++)
            WHOLE(pair->cells[c].classes[side], 0,
                  all_classes(&model->features[pair->features[side]]) - 1);
        WHOLE(pair->cells[c].count, 1, MOST_CELLS);
    }
    if (lof_codec_has_input(codec) && lof_codec_ok(codec))
        lof_pair_index(codec->env, model, pair);
}

static void code_cloud(LofCodec *codec, const LofAutoModel *model, Cloud *cloud)
{
    ASSIGN(cloud->is_local, cloud == &model->local);
    WHOLE(cloud->axes, 0, model->feature_count > 0 ? MOST_AXES : 0);
    if (!lof_codec_require(codec, "cloud->axes", cloud->axes % 8 == 0) || cloud->axes == 0)
        return;
    WHOLE(cloud->layers, 1, MOST_LAYERS);
    size_t axes = cloud->axes;
    size_t prototypes = (size_t) cloud->layers * LANES;
    code_floats(codec, "whitening", &cloud->whitening, axes * axes, -1e15F);
    code_floats(codec, "prototypes", &cloud->prototypes, prototypes * axes, -1e15F);
    if (cloud->is_local)
        code_floats(codec, "radii", &cloud->radii, prototypes, 1e-6F);
    code_tail(codec, &cloud->tail);
}

static void code_info(LofCodec *codec, LofAutoInfo *info)
{
    WHOLE(info->purpose, 0, LOF_AUTO_NEW_ROWS);
    WHOLE(info->row_count, 0, INT32_MAX);
    WHOLE(info->is_pooled, 0, 1);
    WHOLE(info->column_count, 0, LOF_AUTO_MOST_VALUES);
    ARRAY(info->columns, info->column_count);
    int32_t room = LOF_AUTO_MOST_VALUES;
    for (int32_t c = 0; c < info->column_count && goes_on(codec); c++) {
        LofAutoColumnInfo *column = (LofAutoColumnInfo *) &info->columns[c];
        WHOLE(column->type, 0, LOF_AUTO_CATEGORY);
        WHOLE(column->width, 1, column->type == LOF_AUTO_NUMBER ? room : 1);
        WHOLE(column->use, 0, LOF_AUTO_NEARLY_UNIQUE);
        room -= column->width;
    }
}

const LofAutoModel *lof_auto_code(LofCodec *codec, const LofAutoModel *given)
{
    LofAutoModel *model = lof_codec_has_input(codec) ? LOF_NEW_ZEROED(codec->env, LofAutoModel, 1)
                                                     : (LofAutoModel *) given;
    if (!model)
        return NULL;
    code_info(codec, &model->info);
    WHOLE(model->sampled, 0, model->info.row_count);
    WHOLE(model->feature_count, 0, MOST_FEATURES);
    ARRAY(model->features, model->feature_count);
    for (int32_t f = 0; f < model->feature_count && goes_on(codec); f++)
        code_feature(codec, model, &model->features[f]);
    WHOLE(model->rule_count, 0, MOST_RULES);
    ARRAY(model->rules, model->rule_count);
    for (int32_t r = 0; r < model->rule_count && goes_on(codec); r++)
        code_rule(codec, model, &model->rules[r]);
    WHOLE(model->pair_count, 0, MOST_PAIRS);
    ARRAY(model->pairs, model->pair_count);
    for (int32_t p = 0; p < model->pair_count && goes_on(codec); p++)
        code_pair(codec, model, &model->pairs[p]);
    code_cloud(codec, model, &model->wide);
    code_cloud(codec, model, &model->local);
    code_tail(codec, &model->breadth);
    NUMBER(model->allowance, not_negative);
    if (!lof_codec_ok(codec))
        return NULL;
    if (lof_codec_has_input(codec))
        lof_rules_index(model);
    return model;
}
