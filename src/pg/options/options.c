#include "pg/options/options.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "lib/stringinfo.h"
#include "utils/builtins.h"

#include "core/auto/auto.h"
#include "core/space/metrics.h"

#define DEFAULT_K 20
#define DEFAULT_THRESHOLD 1.5
#define DEFAULT_CONTAMINATION 0.01

#define METHOD_AUTO LOF_METHOD_COUNT /* among the names of methods */

#define VALUES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* See option_values(). */
static const char *metric_names[LOF_METRIC_COUNT + 1];
static const char *method_names[LOF_METHOD_COUNT + 2] = {[METHOD_AUTO] = "auto"};

static const struct {
    const char *name;
    Oid type;
    const char *const *values;
} catalog[OPTION_COUNT] = {
    [OPTION_K] = {"k", INT4OID, NULL},
    [OPTION_METRIC] = {"metric", TEXTOID, metric_names},
    [OPTION_P] = {"p", FLOAT8OID, NULL},
    [OPTION_SCALE] = {"scale", TEXTOID, VALUES("none", "standard", "minmax", "robust")},
    [OPTION_MISSING] = {"missing", TEXTOID, VALUES("skip", "median", "error")},
    [OPTION_DUPLICATES] = {"duplicates", TEXTOID, VALUES("spread", "distinct", "infinite", "auto")},
    [OPTION_METHOD] = {"method", TEXTOID, method_names},
    [OPTION_K_MAX] = {"k_max", INT4OID, NULL},
    [OPTION_THRESHOLD] = {"threshold", FLOAT8OID, NULL},
    [OPTION_CONTAMINATION] = {"contamination", FLOAT8OID, NULL},
};

const char *option_name(Option option)
{
    return catalog[option].name;
}

Oid option_type(Option option)
{
    return catalog[option].type;
}

const char *const *option_values(Option option)
{
    for (int i = 0; i < LOF_METRIC_COUNT && !metric_names[i]; i++)
        metric_names[i] = lof_metrics[i].name;
    for (int i = 0; i < LOF_METHOD_COUNT && !method_names[i]; i++)
        method_names[i] = lof_method(i)->name;
    return catalog[option].values;
}

int options_method(const LofOptions *options)
{
    return options->detector == LOF_DETECTOR_AUTO ? METHOD_AUTO : options->method;
}

char *option_list(const char *const *words)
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
            errhint("Valid values are: %s.", option_list(values)));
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

void options_refuse(const char *message, const char *hint)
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
    return choose(name_of(given, option), given->of[option].value, option_values(option));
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
        options_refuse(psprintf("option \"%s\" and metric \"minkowski\" must be given together",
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
    bool scaled = features_are_row && lof_metrics[metric].form == LOF_FORM_NORM;
    LofScale scale = choice(given, OPTION_SCALE, scaled ? LOF_SCALE_ROBUST : LOF_SCALE_NONE);

    if (metric == LOF_HAVERSINE && scale != LOF_SCALE_NONE)
        options_refuse("metric \"haversine\" cannot be scaled",
                       psprintf("Leave out option \"%s\".", name_of(given, OPTION_SCALE)));
    return scale;
}

static void resolve_cut(const Given *given, LofOptions *options)
{
    options->threshold =
        options->detector == LOF_DETECTOR_AUTO ? LOF_AUTO_THRESHOLD : DEFAULT_THRESHOLD;
    if (has(given, OPTION_THRESHOLD) && has(given, OPTION_CONTAMINATION))
        options_refuse("options \"threshold\" and \"contamination\" cannot both be given",
                       "Each decides which rows are outliers: choose one.");
    if (has(given, OPTION_THRESHOLD)) {
        options->threshold = DatumGetFloat8(given->of[OPTION_THRESHOLD].value);
        if (!isfinite(options->threshold))
            option_refuse("threshold", options->threshold, "a finite number");
    } else if (has(given, OPTION_CONTAMINATION)) {
        options->contamination = DatumGetFloat8(given->of[OPTION_CONTAMINATION].value);
        if (!(options->contamination > 0 && options->contamination <= 0.5))
            option_refuse("contamination", options->contamination, "above 0 and at most 0.5");
    } else if (lof_method(options->method)->baseline == 0) {
        options->contamination = DEFAULT_CONTAMINATION;
    }
}

/* The first option named that only the neighbour methods have, or else OPTION_COUNT. */
static Option first_neighbor_option(const Given *given)
{
    static const Option own[] = {OPTION_METRIC, OPTION_P, OPTION_SCALE, OPTION_DUPLICATES,
                                 OPTION_K_MAX};

    for (size_t i = 0; i < lengthof(own); i++)
        if (has(given, own[i]))
            return own[i];
    return OPTION_COUNT;
}

static LofDetector choose_detector(const Given *given)
{
    Option other = first_neighbor_option(given);
    bool is_default = given->auto_use == AUTO_BY_DEFAULT && other == OPTION_COUNT &&
                      !has(given, OPTION_THRESHOLD);

    if (choice(given, OPTION_METHOD, is_default ? METHOD_AUTO : LOF_METHOD_LOF) != METHOD_AUTO)
        return LOF_DETECTOR_NEIGHBORS;
    if (given->auto_use == AUTO_REFUSED)
        options_refuse(
            "this function does not take method \"auto\"",
            "Use lof, lof_score, lof_detail, lof_fit or a function that scores a table.");
    if (other != OPTION_COUNT)
        options_refuse(psprintf("method \"auto\" does not take option \"%s\"", catalog[other].name),
                       "Leave out the option, or name another method.");
    return LOF_DETECTOR_AUTO;
}

void options_check_method_use(const LofOptions *options, const char *use)
{
    const LofMethodInfo *method = lof_method(options->method);

    if (method->needs_dataset)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("method \"%s\" is not offered %s", method->name, use),
                errdetail("It scores a whole set of rows among themselves, by their features."),
                errhint("Use it in lof, lof_score, lof_detail or a function that scores a table, "
                        "or choose another method."));
}

void options_check_other_source(const LofOptions *options, const char *use)
{
    options_check_method_use(options, use);
    if (lof_method(options->method)->is_approximate)
        options_refuse("this function does not take method \"approximate\"",
                       "It always finds the exact neighbours: use method 'lof'.");
}

static void check_method(const Given *given, const LofOptions *options)
{
    const LofMethodInfo *method = lof_method(options->method);
    const LofMetricInfo *metric = &lof_metrics[options->metric];

    if (given->lacks_coordinates)
        options_check_other_source(options, "for rows without features");
    if (options->k < method->least_k)
        option_refuse("k", options->k,
                      psprintf("at least %d under method \"%s\"", method->least_k, method->name));
    if (method->is_approximate && (metric->p > 0 ? metric->p : options->p) != 2)
        options_refuse(psprintf("method \"approximate\" does not take metric \"%s\"", metric->name),
                       "Use metric 'euclidean' or 'cosine', or method 'lof'.");
}

LofOptions options_resolve(const Given *given, bool features_are_row)
{
    LofOptions options = {.detector = choose_detector(given)};
    bool is_auto = options.detector == LOF_DETECTOR_AUTO;

    options.k = neighbor_count(given, OPTION_K, 1, DEFAULT_K);
    options.k_max = neighbor_count(given, OPTION_K_MAX, options.k, options.k);
    options.metric = choice(given, OPTION_METRIC, LOF_EUCLIDEAN);
    options.p = exponent(given, options.metric);
    options.scale = scaling(given, options.metric, features_are_row);
    options.missing = choice(given, OPTION_MISSING,
                             features_are_row || is_auto ? LOF_MISSING_MEDIAN : LOF_MISSING_SKIP);
    options.duplicates =
        choice(given, OPTION_DUPLICATES,
               given->lacks_coordinates ? LOF_DUPLICATES_SPREAD : LOF_DUPLICATES_AUTO);
    options.method = is_auto ? LOF_METHOD_LOF : choice(given, OPTION_METHOD, LOF_METHOD_LOF);
    check_method(given, &options);
    resolve_cut(given, &options);
    return options;
}

Given options_given_k(const NullableDatum *k)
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
    OptionPositions positions = {.auto_use = AUTO_REFUSED};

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
    Given given = options_given_k(k >= 0 ? &args[k] : NULL);

    given.auto_use = positions->auto_use;
    given.lacks_coordinates = positions->of[OPTION_METRIC] < 0;
    for (int i = 0; i < OPTION_COUNT; i++)
        if (positions->of[i] >= 0)
            given.of[i] = args[positions->of[i]];
    return options_resolve(&given, features_are_row);
}

LofOptions options_with_prefix(const Signature *signature, const char *prefix,
                               const NullableDatum *args, bool features_are_row)
{
    Given given = options_given_k(NULL);

    given.prefix = prefix;
    for (int i = 0; i < OPTION_COUNT; i++) {
        int position = signature_find(signature, name_of(&given, i));

        if (position >= 0)
            given.of[i] = args[position];
    }
    return options_resolve(&given, features_are_row);
}
