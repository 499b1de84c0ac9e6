#include "pg/output/explanation.h"

#include <math.h>

#include "utils/jsonb.h"
#include "utils/numeric.h"

#include "pg/output/display.h"

#define SHARE_DECIMALS 4
#define WIDE_SHARE_DECIMALS 7
#define WIDE_DIMS 100

Datum explanation_influence(const Explanation *explanation)
{
    int decimals = explanation->share_count > WIDE_DIMS ? WIDE_SHARE_DECIMALS : SHARE_DECIMALS;
    JsonbParseState *state = NULL;
    double sum = 0;
    int64 given = 0;

    pushJsonbValue(&state, WJB_BEGIN_OBJECT, NULL);
    for (int32 j = 0; j < explanation->share_count; j++) {
        char *name = display_column(&explanation->shares[j].column);

        /* Rounding the running sum keeps the total exact. */
        sum += explanation->shares[j].share;

        int64 units = (int64) rint(sum * pow(10, decimals)) - given;
        JsonbValue key = {.type = jbvString, .val.string = {(int) strlen(name), name}};
        JsonbValue share = {.type = jbvNumeric,
                            .val.numeric = int64_div_fast_to_numeric(units, decimals)};

        given += units;
        pushJsonbValue(&state, WJB_KEY, &key);
        pushJsonbValue(&state, WJB_VALUE, &share);
    }
    return JsonbPGetDatum(JsonbValueToJsonb(pushJsonbValue(&state, WJB_END_OBJECT, NULL)));
}
