/* lof_stream: each row's score among the rows just before it. */
#include "pg/runtime/compat.h"

#include <math.h>

#include "core/stream/stream.h"
#include "pg/drivers/window.h"
#include "pg/runtime/host.h"

#define ARG_HISTORY 2
#define DEFAULT_HISTORY 1000

typedef struct Feed {
    Partition *partition;
    LofEnv *env;
    Features *features; /* the window, after up to as many rows that have left it */
    LofStream stream;
} Feed;

static int32 read_history(const Partition *partition, const LofOptions *options)
{
    NullableDatum given = partition->args[ARG_HISTORY];
    int32 history = given.isnull ? DEFAULT_HISTORY : DatumGetInt32(given.value);

    if (history <= options->k_max)
        option_refuse("history", history,
                      psprintf("more than %s, which is %d",
                               options->k_max > options->k ? "k_max" : "k", options->k_max));
    return Min(history, LOF_MAX_ROWS - 1);
}

static void *begin_feed(Partition *partition)
{
    FeatureType *type = partition_feature_type(partition, 0);
    LofOptions options = partition_options(partition, type->is_row);
    Feed *feed = palloc(sizeof(Feed));

    options_check_other_source(&options, "for streams");

    /* Progress is counted in rows, so the core's phases are not reported. */
    *feed = (Feed){partition, host_create_env(partition->context, NULL),
                   features_create(partition->context, type, &options),
                   .stream = {options, .history = read_history(partition, &options)}};
    return feed;
}

static LofRows read_window(Feed *feed)
{
    Features *features = feed->features;
    int32 history = feed->stream.history;
    NullableDatum row[MAX_ROW_ARGUMENTS];

    if (features->rows.count - history >= history)
        features_forget(features, history);
    partition_current_row(feed->partition, row);
    features_add(features, row[0].value, row[0].isnull);

    LofRows window = *features_rows(features);
    int32 older = Max(window.count - 1 - history, 0);

    window.values += (size_t) older * window.dims;
    window.count -= older;
    return window;
}

/* The first rows of any stream have too few before them, which is no cause for a warning. */
static void warn_unscored(const Feed *feed, const LofStreamScore *result)
{
    const Partition *partition = feed->partition;
    CallState *call_state = partition->call_state;
    const LofCounts *counts = &result->counts;
    bool is_full = partition->rows_read > feed->stream.history;

    if (result->is_missing)
        call_warn_missing_row(call_state, partition->rows_read);
    if (!counts->too_few || counts->usable == 0 || call_state->warned_too_few)
        return;
    if (!is_full && partition_is_at_last_row(partition))
        call_warn_too_few(call_state, counts->usable, &feed->stream.options);
    else if (is_full && !result->is_missing && call_first_time(&call_state->warned_too_few))
        ereport(WARNING, errmsg("lof_stream found too few rows to compare"),
                errdetail("A window needs %d usable rows, and that of row %d has %d. Such rows "
                          "score NULL.",
                          lof_fewest_rows(&feed->stream.options), partition->rows_read,
                          counts->usable),
                errhint("Lower k, or raise history."));
}

PG_FUNCTION_INFO_V1(lof_stream);
Datum lof_stream(PG_FUNCTION_ARGS)
{
    static const WindowFunction function = {"lof_stream", 1, begin_feed, AUTO_REFUSED};
    Feed *feed = window_stream_state(fcinfo, &function);
    LofRows window = read_window(feed);
    LofStreamScore result;

    lof_stream_score(feed->env, &feed->stream, &window, &result);
    host_check(feed->env);
    if (!isnan(result.score))
        PG_RETURN_FLOAT8(result.score);
    warn_unscored(feed, &result);
    PG_RETURN_NULL();
}
