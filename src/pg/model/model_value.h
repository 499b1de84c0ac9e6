/* A value of type lof_model: a signature, a format version, a digest, and the core's bytes. */
#ifndef LOF_PG_MODEL_VALUE_H
#define LOF_PG_MODEL_VALUE_H

#include "pg/runtime/compat.h"

#include "common/sha2.h"

#include "core/model/model.h"

#define MODEL_STRETCH ((size_t) 1024 * 1024) /* bytes between checks for interrupts */

/* SHA-256, so that nobody can make a model that passes for another in the cache. */
typedef struct ModelDigest {
    uint8 bytes[PG_SHA256_DIGEST_LENGTH];
} ModelDigest;

/* The last digest read, and where from. It starts zeroed, and must not outlive its transaction. */
typedef struct DigestMemo {
    ModelDigest digest;
    struct StoredPlace {
        Oid table;
        Oid value;
        TransactionId horizon;
        CommandId command;
    } place;
} DigestMemo;

/* Raises an error if a model of these rows would be too large. */
void model_value_check_forecast(LofEnv *env, const LofRows *rows, const LofOptions *options,
                                LofModelFields fields);

Datum model_value_create(LofEnv *env, const LofModel *model);

/*
 * The digest that a value claims, valid until the memo's next use. It fetches only the start of a
 * value stored out of line.
 */
const ModelDigest *model_value_digest(Datum value, DigestMemo *memo);

/* Room for `size` bytes of input. More than a model can hold is an error. */
struct varlena *model_value_allocate(size_t size);

/* As lof_model_check() and lof_model_open(), after verifying the digest. Damage is an error. */
LofModel model_value_check(LofEnv *env, Datum value);
LofModel model_value_open(LofEnv *env, Datum value);

#endif
