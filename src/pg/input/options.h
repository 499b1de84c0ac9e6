/* The options of a scoring, from named arguments or from jsonb: validated, with defaults filled. */
#ifndef LOF_PG_OPTIONS_H
#define LOF_PG_OPTIONS_H

#include "pg/runtime/compat.h"

#include "core/base/options.h"
#include "pg/input/arguments.h"

typedef enum Option {
    OPTION_K,
    OPTION_METRIC,
    OPTION_P,
    OPTION_SCALE,
    OPTION_MISSING,
    OPTION_DUPLICATES,
    OPTION_METHOD,
    OPTION_K_MAX,
    OPTION_THRESHOLD,
    OPTION_CONTAMINATION,
    OPTION_COUNT
} Option;

/* Sets of options that a jsonb argument may hold. k is always an argument of its own. */
#define OPTION_BIT(option) (1U << (option))
#define OPTIONS_FOR_DETAIL (OPTION_BIT(OPTION_COUNT) - 1 - OPTION_BIT(OPTION_K))
#define OPTIONS_FOR_SCORE                                                                          \
    (OPTIONS_FOR_DETAIL - OPTION_BIT(OPTION_THRESHOLD) - OPTION_BIT(OPTION_CONTAMINATION))

/* Where each option is among a function's arguments, or -1. */
typedef struct OptionPositions {
    int of[OPTION_COUNT];
} OptionPositions;

/* A function takes the options that its SQL declaration names, in any order. */
OptionPositions options_locate(const Signature *signature);

/* NULL means the default, except for k. The defaults depend on the form of the features. */
LofOptions options_from_arguments(const OptionPositions *positions, const NullableDatum *args,
                                  bool features_are_row);

/* A second set, from the arguments whose names are an option's after a prefix. */
LofOptions options_with_prefix(const Signature *signature, const char *prefix,
                               const NullableDatum *args, bool features_are_row);

/* From an aggregate's arguments after the features: none, k, or k and a jsonb object. */
LofOptions options_from_jsonb(const NullableDatum *args, int count, unsigned allowed,
                              bool features_are_row);

/* The object that options_from_jsonb() would read as these options, k aside. */
Datum options_to_jsonb(const LofOptions *options);

/* The values of an option, in the order of its enum and ending in NULL. */
const char *const *option_values(Option option);

/*
 * The position of a text value in such a list, in any letter case; else an error that lists it.
 * NULL means the first.
 */
int option_choose_or_first(const char *name, NullableDatum value, const char *const *values);

/* Raises the error for an option out of range. `valid` completes "It must be ...". */
void option_refuse(const char *name, double value, const char *valid) __attribute__((noreturn));

#endif
