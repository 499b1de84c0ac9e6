/* lof_fit_table: a model for each partition of a table. */
#include "pg/runtime/compat.h"

#include "pg/drivers/results.h"
#include "pg/drivers/table.h"
#include "pg/model/model_fields.h"

enum {
    MODEL_PARTITION,
    MODEL_VALUE
};

typedef struct Models {
    Results *results;
    const TablePartition *partition;
} Models;

static void add_model(Results *results, NullableDatum label, Datum model)
{
    results_set(results, MODEL_PARTITION, label);
    results->values[MODEL_VALUE] = model;
    results_add(results);
    pfree(DatumGetPointer(model));
}

/* Groups have their codes in the order of the partitions, among which NULL comes last. */
static void add_group_model(void *arg, int32 group, Datum model)
{
    const Models *models = arg;

    add_model(models->results, table_label(models->partition, group), model);
}

static void fit_rows(TablePartition *partition, void *results)
{
    Features *rows = partition->source->features;
    LofModel model = model_of_features(rows, NULL);
    GroupModels group_models = {add_group_model, &(Models){results, partition}};
    NullableDatum label =
        rows->groups ? (NullableDatum){.isnull = true} : table_label(partition, 0);

    model.takes_columns_by_name = true;
    if (rows->groups)
        model.group_columns = model_group_columns(partition->values);
    add_model(results, label,
              detector_for(&rows->options)
                  ->fit(partition->env, rows, model, &group_models, partition->call_state));
}

PG_FUNCTION_INFO_V1(lof_fit_table);
Datum lof_fit_table(PG_FUNCTION_ARGS)
{
    static const TableFunction function = {
        .name = "lof_fit_table", .auto_use = AUTO_BY_DEFAULT, .fits = true, .visit = fit_rows};

    table_score(fcinfo, &function, results_begin(fcinfo));
    return (Datum) 0;
}
