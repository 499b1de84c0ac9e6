/* The options of a scoring, validated. This is where their defaults are stated. */
#ifndef LOF_PG_OPTIONS_H
#define LOF_PG_OPTIONS_H

#include "pg/runtime/compat.h"

#include "core/base/options.h"
#include "pg/options/arguments.h"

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

/* What a function makes of method auto. */
typedef enum AutoUse {
    AUTO_REFUSED,
    AUTO_BY_NAME,
    AUTO_BY_DEFAULT /* unless the call names an option that belongs to the neighbour methods */
} AutoUse;

/* What the user gave: each option as a value of its catalog type, or NULL. */
typedef struct Given {
    NullableDatum of[OPTION_COUNT];
    AutoUse auto_use;
    bool lacks_coordinates; /* the function takes no metric, since distances come with its input */
    const char *prefix;     /* of the options' names */
} Given;

/* A NULL k is more likely a failed look-up than a wish for the default. Without one, pass NULL. */
Given options_given_k(const NullableDatum *k);

/* The defaults depend on the form of the features. */
LofOptions options_resolve(const Given *given, bool features_are_row);

/* Where each option is among a function's arguments, or -1. */
typedef struct OptionPositions {
    int of[OPTION_COUNT];
    AutoUse auto_use; /* refused, unless the caller sets it */
} OptionPositions;

/* A function takes the options that its SQL declaration names, in any order. */
OptionPositions options_locate(const Signature *signature);

/* NULL means the default, except for k. */
LofOptions options_from_arguments(const OptionPositions *positions, const NullableDatum *args,
                                  bool features_are_row);

/* A second set, from the arguments whose names are an option's after a prefix. */
LofOptions options_with_prefix(const Signature *signature, const char *prefix,
                               const NullableDatum *args, bool features_are_row);

/* Refuses a method that scores only a table's own rows. `use` completes "is not offered ...". */
void options_check_method_use(const LofOptions *options, const char *use);

/* For a function with its own source of neighbours: refuses those, and method approximate. */
void options_check_other_source(const LofOptions *options, const char *use);

const char *option_name(Option option);
Oid option_type(Option option);

/* Its place among the values of `method`. */
int options_method(const LofOptions *options);

/* The values of an option, in the order of its enum and ending in NULL. */
const char *const *option_values(Option option);

/*
 * The position of a text value in such a list, in any letter case; else an error that lists it.
 * NULL means the first.
 */
int option_choose_or_first(const char *name, NullableDatum value, const char *const *values);

/* Raises the error for an option out of range. `valid` completes "It must be ...". */
void option_refuse(const char *name, double value, const char *valid) __attribute__((noreturn));
void options_refuse(const char *message, const char *hint) __attribute__((noreturn));

/* As in "skip, median, error". */
char *option_list(const char *const *words);

#endif
