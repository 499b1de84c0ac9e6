#include "pg/input/options.h"

#include <float.h>
#include <math.h>

#include "catalog/pg_type.h"
#include "lib/stringinfo.h"
#include "utils/builtins.h"
#include "utils/jsonb.h"

#include "core/score/methods.h"

#define DEFAULT_K 20
#define DEFAULT_THRESHOLD 1.5
#define DEFAULT_CONTAMINATION 0.01

#define VALUES(...) ((const char *const[]){__VA_ARGS__, NULL})

static const struct {
    const char *name;
    Oid type;
    const char *const *values;
} catalog[OPTION_COUNT] = {
    [OPTION_K] = {"k", INT4OID, NULL},
    [OPTION_METRIC] = {"metric", TEXTOID,
                       VALUES("euclidean", "manhattan", "chebyshev", "minkowski", "cosine",
                              "mahalanobis", "haversine")},
    [OPTION_P] = {"p", FLOAT8OID, NULL},
    [OPTION_SCALE] = {"scale", TEXTOID, VALUES("none", "standard", "minmax", "robust")},
    [OPTION_MISSING] = {"missing", TEXTOID, VALUES("skip", "median", "error")},
    [OPTION_DUPLICATES] = {"duplicates", TEXTOID, VALUES("spread", "distinct", "infinite", "auto")},
    [OPTION_METHOD] = {"method", TEXTOID, VALUES("lof", "simplified", "loop", "knn", "knn_weight")},
    [OPTION_K_MAX] = {"k_max", INT4OID, NULL},
    [OPTION_THRESHOLD] = {"threshold", FLOAT8OID, NULL},
    [OPTION_CONTAMINATION] = {"contamination", FLOAT8OID, NULL},
};

/* What the user gave: each option as a value of its catalog type, or NULL. */
typedef struct Given {
    NullableDatum of[OPTION_COUNT];
    bool lacks_coordinates; /* the function takes no metric, since distances come with its input */
    const char *prefix;     /* of the options' names */
} Given;

const char *const *option_values(Option option)
{
    return catalog[option].values;
}

static char *join(const char *const *words)
{
    StringInfoData list;

    initStringInfo(&list);
    for (int i = 0; words[i]; i++)
        appendStringInfo(&list, "%s%s", i > 0 ? ", " : "", words[i]);
    return list.data;
}

static int choose(const char *name, Datum value, const char *const *values)
{
    const char *word = TextDatumGetCString(value);

    for (int i = 0; values[i]; i++)
        if (pg_strcasecmp(word, values[i]) == 0)
            return i;
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("invalid value for option \"%s\": \"%s\"", name, word),
            errhint("Valid values are: %s.", join(values)));
}

int option_choose_or_first(const char *name, NullableDatum value, const char *const *values)
{
    return value.isnull ? 0 : choose(name, value.value, values);
}

void option_refuse(const char *name, double value, const char *valid)
{
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("invalid value for option \"%s\": %.15g", name, value),
            errhint("It must be %s.", valid));
}

static void refuse_combination(const char *message, const char *hint)
{
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("%s", message),
            errhint("%s", hint));
}

static bool has(const Given *given, Option option)
{
    return !given->of[option].isnull;
}

static const char *name_of(const Given *given, Option option)
{
    return given->prefix ? psprintf("%s%s", given->prefix, catalog[option].name)
                         : catalog[option].name;
}

static int choice(const Given *given, Option option, int fallback)
{
    if (!has(given, option))
        return fallback;
    return choose(name_of(given, option), given->of[option].value, catalog[option].values);
}

static int32 neighbor_count(const Given *given, Option option, int32 least, int32 fallback)
{
    int32 count = has(given, option) ? DatumGetInt32(given->of[option].value) : fallback;

    if (count < least || count > LOF_MAX_K)
        option_refuse(catalog[option].name, count, psprintf("between %d and %d", least, LOF_MAX_K));
    return count;
}

static double exponent(const Given *given, LofMetric metric)
{
    if (has(given, OPTION_P) != (metric == LOF_MINKOWSKI))
        refuse_combination(psprintf("option \"%s\" and metric \"minkowski\" must be given together",
                                    name_of(given, OPTION_P)),
                           "Give both, or neither.");
    if (metric != LOF_MINKOWSKI)
        return 2;

    double p = DatumGetFloat8(given->of[OPTION_P].value);

    if (!(p >= 1))
        option_refuse(name_of(given, OPTION_P), p, "at least 1");
    return p;
}

static LofScale scaling(const Given *given, LofMetric metric, bool features_are_row)
{
    bool scaled = features_are_row && metric != LOF_COSINE && metric != LOF_HAVERSINE;
    LofScale scale = choice(given, OPTION_SCALE, scaled ? LOF_SCALE_ROBUST : LOF_SCALE_NONE);

    if (metric == LOF_HAVERSINE && scale != LOF_SCALE_NONE)
        refuse_combination("metric \"haversine\" cannot be scaled",
                           psprintf("Leave out option \"%s\".", name_of(given, OPTION_SCALE)));
    return scale;
}

static void resolve_cut(const Given *given, LofOptions *options)
{
    options->threshold = DEFAULT_THRESHOLD;
    if (has(given, OPTION_THRESHOLD) && has(given, OPTION_CONTAMINATION))
        refuse_combination("options \"threshold\" and \"contamination\" cannot both be given",
                           "Each decides which rows are outliers: choose one.");
    if (has(given, OPTION_THRESHOLD)) {
        options->threshold = DatumGetFloat8(given->of[OPTION_THRESHOLD].value);
        if (!isfinite(options->threshold))
            option_refuse("threshold", options->threshold, "a finite number");
    } else if (has(given, OPTION_CONTAMINATION)) {
        options->contamination = DatumGetFloat8(given->of[OPTION_CONTAMINATION].value);
        if (!(options->contamination > 0 && options->contamination <= 0.5))
            option_refuse("contamination", options->contamination, "above 0 and at most 0.5");
    } else if (lof_method_baseline(options->method) == 0) {
        options->contamination = DEFAULT_CONTAMINATION;
    }
}

static LofOptions resolve(const Given *given, bool features_are_row)
{
    LofOptions options = {0};

    options.k = neighbor_count(given, OPTION_K, 1, DEFAULT_K);
    options.k_max = neighbor_count(given, OPTION_K_MAX, options.k, options.k);
    options.metric = choice(given, OPTION_METRIC, LOF_EUCLIDEAN);
    options.p = exponent(given, options.metric);
    options.scale = scaling(given, options.metric, features_are_row);
    options.missing =
        choice(given, OPTION_MISSING, features_are_row ? LOF_MISSING_MEDIAN : LOF_MISSING_SKIP);
    options.duplicates =
        choice(given, OPTION_DUPLICATES,
               given->lacks_coordinates ? LOF_DUPLICATES_SPREAD : LOF_DUPLICATES_AUTO);
    options.method = choice(given, OPTION_METHOD, LOF_METHOD_LOF);
    resolve_cut(given, &options);
    return options;
}

/* A NULL k is more likely a failed look-up than a wish for the default. */
static Given given_only_k(const NullableDatum *k)
{
    Given given = {0};

    for (int i = 0; i < OPTION_COUNT; i++)
        given.of[i] = (NullableDatum){.isnull = true};
    if (k)
        given.of[OPTION_K] = (NullableDatum){.value = argument_required(*k, "k")};
    return given;
}

OptionPositions options_locate(const Signature *signature)
{
    OptionPositions positions;

    for (int i = 0; i < OPTION_COUNT; i++) {
        positions.of[i] = signature_find(signature, catalog[i].name);
        if (positions.of[i] >= 0 && signature->types[positions.of[i]] != catalog[i].type)
            elog(ERROR, "option \"%s\" is declared with the wrong type", catalog[i].name);
    }
    return positions;
}

LofOptions options_from_arguments(const OptionPositions *positions, const NullableDatum *args,
                                  bool features_are_row)
{
    int k = positions->of[OPTION_K];
    Given given = given_only_k(k >= 0 ? &args[k] : NULL);

    given.lacks_coordinates = positions->of[OPTION_METRIC] < 0;
    for (int i = 0; i < OPTION_COUNT; i++)
        if (positions->of[i] >= 0)
            given.of[i] = args[positions->of[i]];
    return resolve(&given, features_are_row);
}

LofOptions options_with_prefix(const Signature *signature, const char *prefix,
                               const NullableDatum *args, bool features_are_row)
{
    Given given = given_only_k(NULL);

    given.prefix = prefix;
    for (int i = 0; i < OPTION_COUNT; i++) {
        int position = signature_find(signature, name_of(&given, i));

        if (position >= 0)
            given.of[i] = args[position];
    }
    return resolve(&given, features_are_row);
}

static Option find_option(const JsonbValue *key, unsigned allowed)
{
    const char *name = pnstrdup(key->val.string.val, key->val.string.len);
    const char *valid[OPTION_COUNT + 1] = {0};
    int count = 0;

    for (int i = 0; i < OPTION_COUNT; i++) {
        if (!(allowed & OPTION_BIT(i)))
            continue;
        if (pg_strcasecmp(name, catalog[i].name) == 0)
            return i;
        valid[count++] = catalog[i].name;
    }
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("unrecognized option \"%s\"", name),
            errhint("Valid options are: %s.", join(valid)));
}

static NullableDatum json_to_option(const JsonbValue *value, Option option)
{
    Oid type = catalog[option].type;

    if (value->type == jbvNull)
        return (NullableDatum){.isnull = true};
    if (value->type != (type == TEXTOID ? jbvString : jbvNumeric))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("option \"%s\" has the wrong JSON type", catalog[option].name),
                type == TEXTOID
                    ? errhint("Give one of these strings: %s.", join(catalog[option].values))
                    : errhint("Give a number, without quotes."));
    if (type == TEXTOID)
        return (NullableDatum){.value = PointerGetDatum(cstring_to_text_with_len(
                                   value->val.string.val, value->val.string.len))};

    Datum datum =
        DirectFunctionCall1(numeric_float8_no_overflow, NumericGetDatum(value->val.numeric));
    double number = DatumGetFloat8(datum);

    if (type == FLOAT8OID)
        return (NullableDatum){.value = datum};
    if (number != floor(number) || fabs(number) > LOF_MAX_K)
        option_refuse(catalog[option].name, number, psprintf("a whole number up to %d", LOF_MAX_K));
    return (NullableDatum){.value = Int32GetDatum((int32) number)};
}

static void read_object(Jsonb *object, unsigned allowed, Given *given)
{
    if (!JB_ROOT_IS_OBJECT(object))
        refuse_combination("options must be a JSON object",
                           "Write them as in '{\"metric\": \"cosine\"}'.");

    JsonbIterator *iterator = JsonbIteratorInit(&object->root);
    JsonbValue item;

    JsonbIteratorNext(&iterator, &item, true);
    while (JsonbIteratorNext(&iterator, &item, true) == WJB_KEY) {
        Option option = find_option(&item, allowed);

        if (has(given, option))
            refuse_combination(psprintf("option \"%s\" is given twice", catalog[option].name),
                               "Names that differ only in letter case are the same option.");
        JsonbIteratorNext(&iterator, &item, true);
        given->of[option] = json_to_option(&item, option);
    }
}

LofOptions options_from_jsonb(const NullableDatum *args, int count, unsigned allowed,
                              bool features_are_row)
{
    Given given = given_only_k(count > 0 ? &args[0] : NULL);

    if (count > 1 && !args[1].isnull)
        read_object(DatumGetJsonbP(args[1].value), allowed, &given);
    return resolve(&given, features_are_row);
}

static void push_option(JsonbParseState **state, Option option, double value)
{
    const char *name = catalog[option].name;
    JsonbValue key = {.type = jbvString, .val.string = {(int) strlen(name), (char *) name}};
    JsonbValue item = {.type = catalog[option].values ? jbvString : jbvNumeric};

    if (catalog[option].values) {
        item.val.string.val = (char *) catalog[option].values[(int) value];
        item.val.string.len = (int) strlen(item.val.string.val);
    } else {
        /* JSON has no Infinity. The largest float8 is rounded up, so it is read back as that. */
        item.val.numeric = DatumGetNumeric(
            DirectFunctionCall1(float8_numeric, Float8GetDatum(Min(value, DBL_MAX))));
    }
    pushJsonbValue(state, WJB_KEY, &key);
    pushJsonbValue(state, WJB_VALUE, &item);
}

Datum options_to_jsonb(const LofOptions *options)
{
    JsonbParseState *state = NULL;

    pushJsonbValue(&state, WJB_BEGIN_OBJECT, NULL);
    push_option(&state, OPTION_METRIC, options->metric);
    push_option(&state, OPTION_SCALE, options->scale);
    push_option(&state, OPTION_MISSING, options->missing);
    push_option(&state, OPTION_DUPLICATES, options->duplicates);
    push_option(&state, OPTION_METHOD, options->method);
    if (options->metric == LOF_MINKOWSKI)
        push_option(&state, OPTION_P, options->p);
    if (options->k_max > options->k)
        push_option(&state, OPTION_K_MAX, options->k_max);
    if (options->contamination > 0)
        push_option(&state, OPTION_CONTAMINATION, options->contamination);
    else
        push_option(&state, OPTION_THRESHOLD, options->threshold);
    return JsonbPGetDatum(JsonbValueToJsonb(pushJsonbValue(&state, WJB_END_OBJECT, NULL)));
}
