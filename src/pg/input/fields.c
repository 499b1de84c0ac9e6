#include "pg/input/fields.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "parser/parse_coerce.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "pg/values/categories.h"

/* Arrays before single numbers, and exact types before those that may round. */
static const Oid cast_targets[] = {FLOAT8ARRAYOID, NUMERICARRAYOID, FLOAT4ARRAYOID, INT8ARRAYOID,
                                   INT4ARRAYOID,   INT2ARRAYOID,    FLOAT8OID,      NUMERICOID,
                                   FLOAT4OID,      INT8OID,         INT4OID,        INT2OID};

static Oid find_cast_target(Oid base_type)
{
    /* Built-in types such as oid, bit and jsonb have casts to numbers, yet measure nothing. */
    if (base_type < FirstNormalObjectId)
        return InvalidOid;
    for (size_t i = 0; i < lengthof(cast_targets); i++)
        if (SearchSysCacheExists2(CASTSOURCETARGET, ObjectIdGetDatum(base_type),
                                  ObjectIdGetDatum(cast_targets[i])))
            return cast_targets[i];
    return InvalidOid;
}

/* Sets the field's number type, which stays NULL if there is none. Returns the cast it needs. */
static Oid classify(Oid base_type, Field *field)
{
    Oid target = base_type == UNKNOWNOID ? FLOAT8ARRAYOID : find_cast_target(base_type);
    Oid readable = OidIsValid(target) ? target : base_type;
    Oid element = get_element_type(readable);

    field->is_untyped = base_type == UNKNOWNOID;
    field->is_array = OidIsValid(element);
    field->number = number_type(field->is_array ? getBaseType(element) : readable);
    field->is_category = !field->number && type_is_category(base_type);
    return target;
}

bool type_is_quantity(Oid type)
{
    Field field;

    classify(getBaseType(type), &field);
    return field.number && field.number->is_quantity;
}

bool type_is_feature(Oid type)
{
    Field field;

    classify(getBaseType(type), &field);
    return field.number || field.is_category;
}

/* As an expression, so that any kind of cast works and the right to execute it is checked. */
static ExprState *prepare_cast(Oid source, Oid target)
{
    CaseTestExpr *input = makeNode(CaseTestExpr);

    input->typeId = source;
    input->typeMod = -1;
    if (source == UNKNOWNOID) {
        CoerceViaIO *parse = makeNode(CoerceViaIO);

        parse->arg = (Expr *) input;
        parse->resulttype = target;
        return ExecInitExpr((Expr *) parse, NULL);
    }
    return ExecInitExpr((Expr *) coerce_to_target_type(NULL, (Node *) input, source, target, -1,
                                                       COERCION_EXPLICIT, COERCE_EXPLICIT_CAST, -1),
                        NULL);
}

static void add_field(FeatureType *type, Oid declared, Oid collation, const char *name,
                      int position)
{
    Field field = {.name = name ? pstrdup(name) : NULL,
                   .type = declared,
                   .ignores_case = type_ignores_case(declared, collation),
                   .position = position};
    Oid base_type = getBaseType(declared);
    Oid target = classify(base_type, &field);

    if (OidIsValid(target)) {
        field.cast = prepare_cast(base_type, target);
        if (!type->cast_context)
            type->cast_context = CreateStandaloneExprContext();
    }
    type->fields[type->count++] = field;
}

static void add_column(FeatureType *type, TupleDesc descriptor, int position)
{
    Form_pg_attribute column = TupleDescAttr(descriptor, position);

    if (!column->attisdropped)
        add_field(type, column->atttypid, column->attcollation, NameStr(column->attname), position);
}

static uint64 catalog_changes;

static void count_change(Datum arg pg_attribute_unused(), int cache pg_attribute_unused(),
                         uint32 hash pg_attribute_unused())
{
    catalog_changes++;
}

/* A number that moves whenever a cast or a function may have changed. */
static uint64 cast_generation(void)
{
    if (catalog_changes == 0) {
        catalog_changes = 1;
        CacheRegisterSyscacheCallback(CASTSOURCETARGET, count_change, 0);
        CacheRegisterSyscacheCallback(PROCOID, count_change, 0);
    }
    return catalog_changes;
}

static FeatureType *new_type(bool is_row, int max_fields)
{
    FeatureType *type = palloc0(sizeof(FeatureType));

    type->context = CurrentMemoryContext;
    type->user = GetUserId();
    type->generation = cast_generation();
    type->is_row = is_row;
    type->fields = palloc(max_fields * sizeof(Field));
    return type;
}

/* A subquery may repeat a name, as ln(a), ln(b) does. Repeats become f2 and so on, as in ROW(). */
static void rename_repeats(FeatureType *type)
{
    for (int i = 1; i < type->count; i++)
        for (int j = 0; j < i; j++)
            if (strcmp(type->fields[i].name, type->fields[j].name) == 0)
                type->fields[i].name = psprintf("f%d", type->fields[i].position + 1);
}

static void describe_row(FeatureType *type, Oid row_type, int32 typmod)
{
    RowType row = row_type_lookup(row_type, typmod);
    TupleDesc descriptor = row.descriptor;

    type->count = 0;
    type->fields = palloc(descriptor->natts * sizeof(Field));
    for (int i = 0; i < descriptor->natts; i++)
        add_column(type, descriptor, i);
    if (type->count == 0)
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH), errmsg("a row of features is empty"),
                errhint("Give it at least one column."));
    rename_repeats(type);
    type->values = palloc(descriptor->natts * sizeof(Datum));
    type->nulls = palloc(descriptor->natts * sizeof(bool));
    type->row = row;
}

FeatureType *feature_type_create(Oid declared, Oid collation, const char *name)
{
    Oid base_type = getBaseType(declared);
    bool is_row = type_is_rowtype(base_type) && !OidIsValid(find_cast_target(base_type));
    FeatureType *type = new_type(is_row, 1);

    type->is_anonymous = base_type == RECORDOID;
    if (!is_row)
        add_field(type, declared, collation, name, 0);
    else if (!type->is_anonymous)
        describe_row(type, base_type, -1);
    return type;
}

FeatureType *feature_type_of_columns(TupleDesc descriptor, const int *positions, int count)
{
    FeatureType *type = new_type(true, count);

    for (int i = 0; i < count; i++)
        add_column(type, descriptor, positions[i]);
    return type;
}

FeatureType *feature_type_select(const FeatureType *type, const int *places, int count)
{
    FeatureType *selected = palloc(sizeof(FeatureType));

    *selected = *type;
    selected->count = count;
    selected->fields = palloc(count * sizeof(Field));
    for (int i = 0; i < count; i++)
        selected->fields[i] = type->fields[places[i]];
    return selected;
}

int feature_type_find(const FeatureType *type, const char *name, int likely)
{
    for (int i = 0; type->is_row && i < type->count; i++) {
        int place = (likely + i) % type->count;

        if (strcmp(type->fields[place].name, name) == 0)
            return place;
    }
    return -1;
}

void feature_type_check(const FeatureType *type, const LofOptions *options)
{
    for (int i = 0; i < type->count; i++) {
        const Field *field = &type->fields[i];

        if (field->number || (field->is_category && options->detector == LOF_DETECTOR_AUTO))
            continue;
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                field->name
                    ? errmsg("column \"%s\" of type %s cannot be a feature", field->name,
                             format_type_be(field->type))
                    : errmsg("type %s cannot be used as features", format_type_be(field->type)),
                field->is_category ? errdetail("Only method \"auto\" takes categories.") : 0,
                errhint("Use numbers, money, booleans, dates, times, timestamps, intervals, "
                        "arrays of these, or a type with a cast to an array of numbers."));
    }
}

FeatureType *feature_type_for_group(FeatureType *type, MemoryContext owner)
{
    if (!type->is_anonymous || type->row.descriptor)
        return type;

    MemoryContext caller = MemoryContextSwitchTo(owner);
    FeatureType *own = feature_type_create(RECORDOID, InvalidOid, NULL);

    MemoryContextSwitchTo(caller);
    return own;
}

bool feature_type_serves(const FeatureType *type, NullableDatum value)
{
    if (type->generation != cast_generation() || type->user != GetUserId())
        return false;
    if (!type->is_anonymous)
        return row_type_is_current(&type->row);
    return value.isnull ? !type->row.descriptor
                        : row_type_describes(&type->row, DatumGetHeapTupleHeader(value.value));
}

static void accept_row_type(FeatureType *type, HeapTupleHeader value)
{
    MemoryContext caller = MemoryContextSwitchTo(type->context);

    if (type->row.descriptor)
        row_type_follow(&type->row, value);
    else
        describe_row(type, HeapTupleHeaderGetTypeId(value), HeapTupleHeaderGetTypMod(value));
    MemoryContextSwitchTo(caller);
}

void feature_type_split(FeatureType *type, Datum row)
{
    HeapTupleHeader header = DatumGetHeapTupleHeader(row);
    HeapTupleData tuple = {.t_len = HeapTupleHeaderGetDatumLength(header), .t_data = header};

    if (unlikely(!row_type_describes(&type->row, header)))
        accept_row_type(type, header);
    heap_deform_tuple(&tuple, type->row.descriptor, type->values, type->nulls);
}

static Datum parse_as_one_element(Datum literal)
{
    Datum number = DirectFunctionCall1(float8in, literal);

    return PointerGetDatum(
        construct_array(&number, 1, FLOAT8OID, sizeof(float8), FLOAT8PASSBYVAL, TYPALIGN_DOUBLE));
}

NullableDatum field_cast(const FeatureType *type, const Field *field, Datum value)
{
    NullableDatum result;

    if (field->is_untyped && !strchr(DatumGetCString(value), '{'))
        return (NullableDatum){.value = parse_as_one_element(value)};
    type->cast_context->caseValue_datum = value;
    type->cast_context->caseValue_isNull = false;
    result.value = ExecEvalExpr(field->cast, type->cast_context, &result.isnull);
    return result;
}
