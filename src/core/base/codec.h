/*
 * Little-endian numbers in a run of bytes. One description of a layout serves to measure it, write
 * it, check it and read it: each call moves its value in the codec's direction, and holds it to a
 * range. After the first problem nothing more is moved, and whole numbers take their lowest value.
 */
#ifndef LOF_CODEC_H
#define LOF_CODEC_H

#include "core/base/env.h"

typedef enum LofCodecMode {
    LOF_CODEC_MEASURE,
    LOF_CODEC_WRITE,
    LOF_CODEC_CHECK, /* reads, but keeps no array */
    LOF_CODEC_READ
} LofCodecMode;

typedef struct LofCodec {
    LofEnv *env;
    LofCodecMode mode;
    const uint8_t *input;
    uint8_t *output;
    size_t size;
    size_t position;
    const char *problem; /* the name of the first value that was absent or out of range */
    int64_t spent;
} LofCodec;

typedef struct LofBounds {
    double low;
    double high;
    bool or_nan;
} LofBounds;

/* `count` records of `width` values. `order` picks the records to write; NULL takes the first. */
typedef struct LofRecords {
    size_t count;
    size_t width;
    const int32_t *order;
} LofRecords;

static inline bool lof_codec_ok(const LofCodec *codec)
{
    return !codec->problem && lof_ok(codec->env);
}

static inline bool lof_codec_has_input(const LofCodec *codec)
{
    return codec->mode == LOF_CODEC_CHECK || codec->mode == LOF_CODEC_READ;
}

/* Records a problem unless the condition holds. Returns whether all is well so far. */
bool lof_codec_require(LofCodec *codec, const char *name, bool condition);

/* These take the value to write, and return the value written or read. */
int32_t lof_codec_int(LofCodec *codec, const char *name, int32_t value, int32_t low, int32_t high);
double lof_codec_double(LofCodec *codec, const char *name, double value, LofBounds range);

/* A string with no zero byte, after its length. */
const char *lof_codec_string(LofCodec *codec, const char *name, const char *value, int32_t longest);

/* Returns the new, zero-padded array when reading, and otherwise NULL. */
double *lof_codec_doubles(LofCodec *codec, const char *name, const double *values,
                          LofRecords records, LofBounds range);

#endif
