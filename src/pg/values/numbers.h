/*
 * Scalar types as float8. Booleans are 0 and 1, money has two decimals in every locale, and
 * dates, times, timestamps and intervals are seconds, as extract(epoch from ...) gives them.
 */
#ifndef LOF_PG_NUMBERS_H
#define LOF_PG_NUMBERS_H

#include "pg/runtime/compat.h"

typedef struct NumberType {
    Oid oid; /* never a domain */
    int16 length;
    bool by_value;
    char alignment;
    bool is_quantity; /* a number or money, rather than a flag or a time */
    double (*read)(Datum value);
} NumberType;

/* NULL for a type that is not one of these. */
const NumberType *number_type(Oid base_type);

#endif
