#include "pg/options/options_json.h"

#include <float.h>
#include <math.h>

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/jsonb.h"

static Option find_option(const JsonbValue *key, unsigned allowed)
{
    const char *name = pnstrdup(key->val.string.val, key->val.string.len);
    const char *valid[OPTION_COUNT + 1] = {0};
    int count = 0;

    for (int i = 0; i < OPTION_COUNT; i++) {
        if (!(allowed & OPTION_BIT(i)))
            continue;
        if (pg_strcasecmp(name, option_name(i)) == 0)
            return i;
        valid[count++] = option_name(i);
    }
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("unrecognized option \"%s\"", name),
            errhint("Valid options are: %s.", option_list(valid)));
}

static NullableDatum json_to_option(const JsonbValue *value, Option option)
{
    Oid type = option_type(option);

    if (value->type == jbvNull)
        return (NullableDatum){.isnull = true};
    if (value->type != (type == TEXTOID ? jbvString : jbvNumeric))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("option \"%s\" has the wrong JSON type", option_name(option)),
                type == TEXTOID
                    ? errhint("Give one of these strings: %s.", option_list(option_values(option)))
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
        option_refuse(option_name(option), number, psprintf("a whole number up to %d", LOF_MAX_K));
    return (NullableDatum){.value = Int32GetDatum((int32) number)};
}

static void read_object(Jsonb *object, unsigned allowed, Given *given)
{
    if (!JB_ROOT_IS_OBJECT(object))
        options_refuse("options must be a JSON object",
                       "Write them as in '{\"metric\": \"cosine\"}'.");

    JsonbIterator *iterator = JsonbIteratorInit(&object->root);
    JsonbValue item;

    JsonbIteratorNext(&iterator, &item, true);
    while (JsonbIteratorNext(&iterator, &item, true) == WJB_KEY) {
        Option option = find_option(&item, allowed);

        if (!given->of[option].isnull)
            options_refuse(psprintf("option \"%s\" is given twice", option_name(option)),
                           "Names that differ only in letter case are the same option.");
        JsonbIteratorNext(&iterator, &item, true);
        given->of[option] = json_to_option(&item, option);
    }
}

LofOptions options_from_jsonb(const NullableDatum *args, int count, unsigned allowed,
                              bool features_are_row)
{
    Given given = options_given_k(count > 0 ? &args[0] : NULL);

    given.auto_use = AUTO_BY_NAME;
    if (count > 1 && !args[1].isnull)
        read_object(DatumGetJsonbP(args[1].value), allowed, &given);
    return options_resolve(&given, features_are_row);
}

static void push_option(JsonbParseState **state, Option option, double value)
{
    const char *name = option_name(option);
    JsonbValue key = {.type = jbvString, .val.string = {(int) strlen(name), (char *) name}};
    JsonbValue item = {.type = option_values(option) ? jbvString : jbvNumeric};

    if (option_values(option)) {
        item.val.string.val = (char *) option_values(option)[(int) value];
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
    push_option(&state, OPTION_METHOD, options_method(options));
    push_option(&state, OPTION_MISSING, options->missing);
    if (options->detector == LOF_DETECTOR_NEIGHBORS) {
        push_option(&state, OPTION_METRIC, options->metric);
        push_option(&state, OPTION_SCALE, options->scale);
        push_option(&state, OPTION_DUPLICATES, options->duplicates);
    }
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
