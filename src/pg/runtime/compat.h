/* The first include of every file in the SQL layer, and the home of version differences. */
#ifndef LOF_PG_COMPAT_H
#define LOF_PG_COMPAT_H

#include "postgres.h"

#include "fmgr.h"

#if PG_VERSION_NUM < 140000
#error "lof needs PostgreSQL 14 or later"
#endif

#if PG_VERSION_NUM < 150000
#define MarkGUCPrefixReserved EmitWarningsOnPlaceholders
#endif

#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#else
/* The library hides its symbols, and only from version 16 do these mark theirs for export. */
#undef PGDLLEXPORT
#define PGDLLEXPORT __attribute__((visibility("default")))
#undef PG_FUNCTION_INFO_V1
#define PG_FUNCTION_INFO_V1(name)                                                                  \
    extern PGDLLEXPORT const Pg_finfo_record *pg_finfo_##name(void);                               \
    const Pg_finfo_record *pg_finfo_##name(void)                                                   \
    {                                                                                              \
        static const Pg_finfo_record record = {1};                                                 \
        return &record;                                                                            \
    }                                                                                              \
    extern PGDLLEXPORT Datum name(PG_FUNCTION_ARGS)
extern PGDLLEXPORT void _PG_init(void); /* NOLINT(bugprone-reserved-identifier) */
#endif

#if PG_VERSION_NUM >= 160000
#define pg_proc_aclcheck(function, role, mode)                                                     \
    object_aclcheck(ProcedureRelationId, function, role, mode)
#define pg_namespace_aclcheck(schema, role, mode)                                                  \
    object_aclcheck(NamespaceRelationId, schema, role, mode)
#endif

#if PG_VERSION_NUM < 170000
#define INTERVAL_NOT_FINITE(interval) false
#endif

#endif
