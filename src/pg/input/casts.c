#include "pg/input/casts.h"

#include "access/htup_details.h"
#include "catalog/pg_cast.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "parser/parse_coerce.h"
#include "utils/catcache.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "pg/input/fields.h"

static bool is_superusers_function(Oid function)
{
    Oid owner = GetSysCacheOid1(PROCOID, Anum_pg_proc_proowner, ObjectIdGetDatum(function));

    return superuser_arg(owner);
}

static bool is_superusers_type(Oid type)
{
    return superuser_arg(GetSysCacheOid1(TYPEOID, Anum_pg_type_typowner, ObjectIdGetDatum(type)));
}

/* The owner of either type may make a cast, and pick its function. A domain has its checks. */
bool cast_is_trusted(Oid source, Oid target)
{
    Oid function;

    source = getBaseType(source);
    target = getBaseType(target);
    switch (find_coercion_pathway(target, source, COERCION_EXPLICIT, &function)) {
    case COERCION_PATH_FUNC:
        return is_superusers_function(function) && is_superusers_type(source) &&
               is_superusers_type(target);
    case COERCION_PATH_ARRAYCOERCE:
        return is_superusers_type(target) &&
               cast_is_trusted(get_element_type(source), get_element_type(target));
    default:
        return true;
    }
}

static bool has_untrusted_cast_to_numbers(Oid type)
{
    CatCList *casts = SearchSysCacheList1(CASTSOURCETARGET, ObjectIdGetDatum(type));
    bool found = false;

    for (int i = 0; i < casts->n_members && !found; i++) {
        Oid target = ((Form_pg_cast) GETSTRUCT(&casts->members[i]->tuple))->casttarget;

        found = target < FirstNormalObjectId && type_is_quantity(target) &&
                !cast_is_trusted(type, target);
    }
    ReleaseSysCacheList(casts);
    return found;
}

bool casts_to_numbers_are_trusted(Oid type)
{
    return !type_contains(type, has_untrusted_cast_to_numbers);
}

static bool fields_contain(Oid row_type, bool (*test)(Oid base_type))
{
    TupleDesc descriptor = lookup_rowtype_tupdesc(row_type, -1);
    bool found = false;

    for (int i = 0; i < descriptor->natts && !found; i++) {
        Form_pg_attribute field = TupleDescAttr(descriptor, i);

        found = !field->attisdropped && type_contains(field->atttypid, test);
    }
    ReleaseTupleDesc(descriptor);
    return found;
}

bool type_contains(Oid type, bool (*test)(Oid base_type))
{
    Oid base_type = getBaseType(type);
    Oid element = get_element_type(base_type);

    check_stack_depth();
    CHECK_FOR_INTERRUPTS();
    if (test(base_type))
        return true;
    if (OidIsValid(element))
        return type_contains(element, test);
    return get_typtype(base_type) == TYPTYPE_COMPOSITE && fields_contain(base_type, test);
}
