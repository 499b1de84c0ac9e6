#include "pg/output/detail.h"

#include <math.h>

#include "utils/builtins.h"
#include "utils/memutils.h"

static Datum status_text(LofRowStatus status)
{
    static const char *const names[] = {[LOF_ROW_OK] = "ok",
                                        [LOF_ROW_FILLED] = "filled",
                                        [LOF_ROW_MISSING] = "missing",
                                        [LOF_ROW_TOO_FEW] = "too few rows",
                                        [LOF_ROW_POOLED] = "pooled"};
    static text *texts[lengthof(names)];

    if (unlikely(!texts[status])) {
        MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);

        texts[status] = cstring_to_text(names[status]);
        MemoryContextSwitchTo(caller);
    }
    return PointerGetDatum(texts[status]);
}

void detail_to_fields(const LofDetail *detail, Datum *values, bool *nulls)
{
    bool scored = detail->status != LOF_ROW_MISSING && detail->status != LOF_ROW_TOO_FEW;

    memset(nulls, !scored, DETAIL_FIELDS * sizeof(bool));
    values[DETAIL_STATUS] = status_text(detail->status);
    nulls[DETAIL_STATUS] = false;
    if (!scored)
        return;
    values[DETAIL_SCORE] = Float8GetDatum(detail->score);
    values[DETAIL_K_DISTANCE] = Float8GetDatum(detail->k_distance);
    values[DETAIL_LRD] = Float8GetDatum(detail->lrd);
    nulls[DETAIL_LRD] = isnan(detail->lrd);
    values[DETAIL_NEIGHBORS] = Int32GetDatum(detail->neighbors);
    values[DETAIL_COPIES] = Int32GetDatum(detail->copies);
    nulls[DETAIL_K_DISTANCE] = nulls[DETAIL_NEIGHBORS] = nulls[DETAIL_COPIES] =
        detail->neighbors == 0;
    values[DETAIL_RANK] = Int32GetDatum(detail->rank);
    values[DETAIL_PROBABILITY] = Float8GetDatum(detail->probability);
    values[DETAIL_IS_OUTLIER] = BoolGetDatum(detail->is_outlier);
}
