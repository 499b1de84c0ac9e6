#include "pg/model/model_value.h"

#include "access/detoast.h"
#include "access/xact.h"
#include "common/cryptohash.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/snapmgr.h"

#include "pg/runtime/host.h"
#include "pg/runtime/memory.h"

#define SIGNATURE "LOF"
#define MEGABYTE ((size_t) 1024 * 1024)

/* Twice this, as text, still fits in a line of a dump. */
#define MAX_BYTES (256 * MEGABYTE)
#define MAX_BODY_BYTES (MAX_BYTES - sizeof(Header))

typedef struct Header {
    char signature[sizeof(SIGNATURE) - 1];
    uint8 version;
    ModelDigest digest; /* of all that follows */
} Header;

static void refuse_damage(const char *detail)
{
    ereport(ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION), errmsg("invalid lof_model"),
            errdetail("%s", detail), errhint("Copy the model again, or refit it with lof_fit."));
}

static ModelDigest compute_digest(const char *bytes, size_t size)
{
    pg_cryptohash_ctx *hash = pg_cryptohash_create(PG_SHA256);
    bool failed = pg_cryptohash_init(hash) < 0;
    ModelDigest digest;

    for (size_t done = 0; done < size && !failed; done += MODEL_STRETCH) {
        CHECK_FOR_INTERRUPTS();
        failed =
            pg_cryptohash_update(hash, (uint8 *) bytes + done, Min(size - done, MODEL_STRETCH)) < 0;
    }
    if (failed || pg_cryptohash_final(hash, digest.bytes, sizeof(digest.bytes)) < 0)
        elog(ERROR, "could not compute the digest of a model");
    pg_cryptohash_free(hash);
    return digest;
}

static void check_body_size(size_t size)
{
    if (size > MAX_BODY_BYTES)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("the model would take %s, but the limit is %s",
                       memory_pretty_size(TYPEALIGN(MEGABYTE, size + sizeof(Header))),
                       memory_pretty_size(MAX_BYTES)),
                errdetail("A model holds its training rows, and must fit in a dump."),
                errhint("Fit a sample of the rows, or pass the table to lof_table as "
                        "\"reference\", which has no such limit."));
}

void model_value_check_forecast(LofEnv *env, const LofRows *rows, const LofOptions *options,
                                LofModelFields fields)
{
    size_t size = lof_model_forecast(env, rows, options, fields, MAX_BODY_BYTES);

    host_check(env);
    lof_env_release(env);
    check_body_size(size);
}

Datum model_value_create(LofEnv *env, const LofModel *model)
{
    size_t size = lof_model_size(env, model);

    check_body_size(size);

    struct varlena *value = palloc(VARHDRSZ + sizeof(Header) + size);
    char *body = VARDATA(value) + sizeof(Header);
    const char *problem = lof_model_write(env, model, body, size);

    host_check(env);
    if (problem)
        elog(ERROR, "could not store the %s of a model", problem);

    Header header = {.version = lof_model_version(model), .digest = compute_digest(body, size)};

    memcpy(header.signature, SIGNATURE, sizeof(header.signature));
    memcpy(VARDATA(value), &header, sizeof(header));
    SET_VARSIZE(value, VARHDRSZ + sizeof(Header) + size);
    return PointerGetDatum(value);
}

static const Header *header_of(struct varlena *value)
{
    const Header *header = (const Header *) VARDATA_ANY(value);

    if (VARSIZE_ANY_EXHDR(value) < sizeof(Header) ||
        memcmp(header->signature, SIGNATURE, sizeof(header->signature)) != 0)
        refuse_damage("It does not start with a model's header.");
    if (header->version < 1 || header->version > LOF_MODEL_LATEST_VERSION)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("lof_model has format version %d, but this release of lof reads 1 to %d",
                       header->version, LOF_MODEL_LATEST_VERSION),
                errhint("Upgrade lof on this server, or refit the model here."));
    return header;
}

/*
 * A stored value never changes, but its number can be used again once it is gone. Vacuum cannot
 * remove it while our horizon stands, and a TRUNCATE of our own would start a new command.
 */
static struct StoredPlace place_of(struct varlena *value)
{
    struct varatt_external pointer;

    if (!VARATT_IS_EXTERNAL_ONDISK(value))
        return (struct StoredPlace){0};
    VARATT_EXTERNAL_GET_POINTER(pointer, value);
    return (struct StoredPlace){pointer.va_toastrelid, pointer.va_valueid, TransactionXmin,
                                GetCurrentCommandId(false)};
}

const ModelDigest *model_value_digest(Datum value, DigestMemo *memo)
{
    struct varlena *start = (struct varlena *) DatumGetPointer(value);
    struct StoredPlace place = place_of(start);

    if (OidIsValid(place.table) && memcmp(&place, &memo->place, sizeof(place)) == 0)
        return &memo->digest;
    if (VARATT_IS_EXTERNAL(start) || VARATT_IS_COMPRESSED(start))
        start = PG_DETOAST_DATUM_SLICE(value, 0, sizeof(Header));
    *memo = (DigestMemo){header_of(start)->digest, place};
    return &memo->digest;
}

static const char *check_names(LofModelFields fields)
{
    for (int32 i = 0; i < fields.count; i++)
        if (!pg_verify_mbstr(PG_UTF8, fields.names[i], (int) strlen(fields.names[i]), true))
            return "field names";
    return NULL;
}

static LofModel read_value(LofEnv *env, Datum datum, __typeof__(lof_model_open) read_body)
{
    struct varlena *value = PG_DETOAST_DATUM_PACKED(datum);
    const Header *header = header_of(value);
    const char *body = (const char *) (header + 1);
    size_t size = VARSIZE_ANY_EXHDR(value) - sizeof(Header);
    ModelDigest digest = compute_digest(body, size);
    LofModel model;

    if (memcmp(&digest, &header->digest, sizeof(digest)) != 0)
        refuse_damage("Its checksum does not match its contents.");

    const char *problem = read_body(env, header->version, body, size, &model);

    host_check(env);
    problem = problem ? problem : check_names(model.fields);
    problem = problem ? problem : check_names(model.group_columns);
    if (problem)
        refuse_damage(psprintf("Its part \"%s\" is cut short or out of range.", problem));
    if (PointerGetDatum(value) != datum)
        pfree(value);
    return model;
}

LofModel model_value_check(LofEnv *env, Datum value)
{
    return read_value(env, value, lof_model_check);
}

LofModel model_value_open(LofEnv *env, Datum value)
{
    return read_value(env, value, lof_model_open);
}

struct varlena *model_value_allocate(size_t size)
{
    if (size > MAX_BYTES)
        refuse_damage(psprintf("It is larger than %s.", memory_pretty_size(MAX_BYTES)));

    struct varlena *value = palloc(VARHDRSZ + size);

    SET_VARSIZE(value, VARHDRSZ + size);
    return value;
}
