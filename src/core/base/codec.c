#include "core/base/codec.h"

#include <endian.h>
#include <string.h>

#include "core/base/list.h"
#include "core/base/numbers.h"
#include "core/base/parallel.h"

bool lof_codec_require(LofCodec *codec, const char *name, bool condition)
{
    if (!condition && lof_codec_ok(codec))
        codec->problem = name;
    return lof_codec_ok(codec);
}

/* Steps over the next bytes. Returns whether they are there to be moved, from `*start` on. */
static bool advance(LofCodec *codec, const char *name, size_t bytes, size_t *start)
{
    bool measures = codec->mode == LOF_CODEC_MEASURE;
    if (!lof_codec_require(codec, name, measures || bytes <= codec->size - codec->position))
        return false;
    *start = codec->position;
    codec->position += bytes;
    return !measures;
}

LOF_INLINE double move_double(const LofCodec *codec, size_t at, double value)
{
    uint64_t bits;
    if (lof_codec_has_input(codec)) {
        memcpy(&bits, codec->input + at, sizeof bits);
        bits = le64toh(bits);
        memcpy(&value, &bits, sizeof bits);
    } else {
        memcpy(&bits, &value, sizeof bits);
        bits = htole64(bits);
        memcpy(codec->output + at, &bits, sizeof bits);
    }
    return value;
}

static bool is_within(double value, LofBounds range)
{
    return (value >= range.low && value <= range.high) || (range.or_nan && isnan(value));
}

int32_t lof_codec_int(LofCodec *codec, const char *name, int32_t value, int32_t low, int32_t high)
{
    size_t at;
    uint32_t bits = htole32((uint32_t) value);
    if (!advance(codec, name, sizeof bits, &at))
        return lof_codec_ok(codec) ? value : low;
    if (lof_codec_has_input(codec))
        memcpy(&bits, codec->input + at, sizeof bits);
    else
        memcpy(codec->output + at, &bits, sizeof bits);
    value = (int32_t) le32toh(bits);
    return lof_codec_require(codec, name, value >= low && value <= high) ? value : low;
}

double lof_codec_double(LofCodec *codec, const char *name, double value, LofBounds range)
{
    size_t at;
    if (advance(codec, name, sizeof value, &at)) {
        value = move_double(codec, at, value);
        lof_codec_require(codec, name, is_within(value, range));
    }
    return value;
}

const char *lof_codec_string(LofCodec *codec, const char *name, const char *value, int32_t longest)
{
    size_t length = lof_codec_int(codec, name, value ? (int32_t) strlen(value) : 0, 0, longest);
    size_t at;
    if (length == 0 || !advance(codec, name, length, &at))
        return value ? value : "";
    if (value) {
        memcpy(codec->output + at, value, length);
        return value;
    }
    char *copy = LOF_NEW_ZEROED(codec->env, char, length + 1);
    bool is_whole = !memchr(codec->input + at, 0, length);
    return lof_codec_require(codec, name, is_whole) ? memcpy(copy, codec->input + at, length) : "";
}

double *lof_codec_doubles(LofCodec *codec, const char *name, const double *values,
                          LofRecords records, LofBounds range)
{
    /* Both factors are below 2^31. No memory is taken for more values than the bytes hold. */
    size_t total = records.count * records.width;
    size_t at;
    if (!advance(codec, name, LOF_MIN(total, SIZE_MAX / 64) * sizeof(double), &at))
        return NULL;
    double *read = NULL;
    if (codec->mode == LOF_CODEC_READ) {
        read = LOF_NEW(codec->env, double, total + LOF_PADDING);
        if (!read)
            return NULL;
        memset(read + total, 0, LOF_PADDING * sizeof *read);
    }

    const LofCodec local = *codec;
    for (size_t record = 0; record < records.count; record++) {
        size_t first = (records.order ? (size_t) records.order[record] : record) * records.width;
        bool is_valid = true;
        for (size_t j = first; j < first + records.width; j++, at += sizeof(double)) {
            double value = move_double(&local, at, values ? values[j] : 0);
            is_valid &= is_within(value, range);
            if (read)
                read[j] = value;
        }
        if (!lof_pace(codec->env, &codec->spent, 2 * (int64_t) records.width) || !is_valid) {
            lof_codec_require(codec, name, is_valid);
            return NULL;
        }
    }
    return read;
}
