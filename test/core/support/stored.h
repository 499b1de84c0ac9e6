/* Stored models: making one from an input, and trying bytes that claim to be one. */
#ifndef TEST_STORED_H
#define TEST_STORED_H

#include "core/model/model.h"
#include "inputs.h"

typedef struct Stored {
    LofAnalysis *fitted;
    LofModelFields fields;
    int version;
    uint8_t *bytes;
    size_t size;
} Stored;

/* Fits, ranks and writes. All of it lives in the environment. Returns whether that succeeded. */
bool store_input(LofEnv *env, const Input *input, Stored *stored);

/* The same for a small model of any method and format version. */
bool store_any_model(Random *random, LofEnv *env, Stored *stored);

/*
 * Opens any bytes and, if they are accepted, scores and explains rows against them. Fails the case
 * if a result is out of range or memory is left. Returns whether they were accepted.
 */
bool try_model(int version, const uint8_t *bytes, size_t size);

#endif
