/* The text and binary forms of lof_model. Input is checked in full. */
#include "pg/runtime/compat.h"

#include "libpq/pqformat.h"
#include "miscadmin.h"
#include "utils/builtins.h"

#include "pg/model/model_value.h"
#include "pg/runtime/host.h"

#define TEXT_PREFIX "\\x"

static Datum accept_input(struct varlena *value)
{
    LofEnv *env = host_create_env(CurrentMemoryContext, NULL);

    model_value_check(env, PointerGetDatum(value));
    lof_env_release(env);
    return PointerGetDatum(value);
}

/* The text form is that of a bytea in hex, whatever bytea_output says. */
PG_FUNCTION_INFO_V1(lof_model_in);
Datum lof_model_in(PG_FUNCTION_ARGS)
{
    const char *input = PG_GETARG_CSTRING(0);

    if (strncmp(input, TEXT_PREFIX, strlen(TEXT_PREFIX)) != 0)
        ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
                errmsg("invalid input syntax for type lof_model"),
                errdetail("A model is written as \"\\x\" and hexadecimal digits."),
                errhint("Make one with lof_fit."));
    input += strlen(TEXT_PREFIX);

    size_t digits = strlen(input);
    struct varlena *value = model_value_allocate((digits + 1) / 2);
    size_t size = 0;

    for (size_t done = 0; done < digits; done += MODEL_STRETCH) {
        CHECK_FOR_INTERRUPTS();
        size += hex_decode(input + done, Min(digits - done, MODEL_STRETCH), VARDATA(value) + size);
    }
    SET_VARSIZE(value, VARHDRSZ + size);
    return accept_input(value);
}

PG_FUNCTION_INFO_V1(lof_model_out);
Datum lof_model_out(PG_FUNCTION_ARGS)
{
    struct varlena *value = PG_GETARG_VARLENA_PP(0);
    size_t size = VARSIZE_ANY_EXHDR(value);
    char *output = palloc(sizeof(TEXT_PREFIX) + 2 * size);
    char *end = stpcpy(output, TEXT_PREFIX);

    for (size_t done = 0; done < size; done += MODEL_STRETCH) {
        CHECK_FOR_INTERRUPTS();
        end += hex_encode(VARDATA_ANY(value) + done, Min(size - done, MODEL_STRETCH), end);
    }
    *end = '\0';
    PG_RETURN_CSTRING(output);
}

PG_FUNCTION_INFO_V1(lof_model_recv);
Datum lof_model_recv(PG_FUNCTION_ARGS)
{
    StringInfo message = (StringInfo) PG_GETARG_POINTER(0);
    size_t size = message->len - message->cursor;
    struct varlena *value = model_value_allocate(size);

    for (size_t done = 0; done < size; done += MODEL_STRETCH) {
        CHECK_FOR_INTERRUPTS();
        pq_copymsgbytes(message, VARDATA(value) + done, (int) Min(size - done, MODEL_STRETCH));
    }
    return accept_input(value);
}

PG_FUNCTION_INFO_V1(lof_model_send);
Datum lof_model_send(PG_FUNCTION_ARGS)
{
    return byteasend(fcinfo);
}
