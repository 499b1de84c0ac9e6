/* lof_graph: scores of the nodes of a table of edges. */
#include "pg/runtime/compat.h"

#include <math.h>

#include "access/relation.h"
#include "parser/parse_coerce.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "core/sources/network.h"
#include "pg/drivers/results.h"
#include "pg/input/casts.h"
#include "pg/input/distance.h"
#include "pg/input/nodes.h"
#include "pg/options/options.h"
#include "pg/output/detail.h"
#include "pg/runtime/host.h"
#include "pg/table/relation.h"
#include "pg/table/scan.h"

enum {
    ARG_EDGES,
    ARG_K,
    ARG_COLUMNS,
    ARG_DIRECTED
};

enum {
    EDGE_SOURCE,
    EDGE_TARGET,
    EDGE_DISTANCE,
    EDGE_COLUMNS
};

enum {
    RESULT_KEY,
    RESULT_DETAIL
};

typedef struct EdgeReader {
    CallState *call_state;
    Nodes *nodes;
    const NumberType *distance;
    ByteBuffer edges;
} EdgeReader;

static List *default_columns(Relation relation)
{
    static const char *const names[EDGE_COLUMNS] = {"source", "target", "distance"};
    List *named = NIL;

    for (int i = 0; i < EDGE_COLUMNS; i++) {
        AttrNumber column = get_attnum(RelationGetRelid(relation), names[i]);

        if (column == InvalidAttrNumber)
            return relation_readable_columns(relation);
        named = lappend_int(named, column);
    }
    return named;
}

static void check_ends(Relation relation, const List *columns, bool are_named)
{
    Oid source = get_atttype(RelationGetRelid(relation), (AttrNumber) linitial_int(columns));
    Oid target = get_atttype(RelationGetRelid(relation), (AttrNumber) lsecond_int(columns));

    if (!can_coerce_type(1, &source, &target, COERCION_IMPLICIT) &&
        !can_coerce_type(1, &target, &source, COERCION_IMPLICIT))
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("sources of type %s cannot be matched with targets of type %s",
                       format_type_be(source), format_type_be(target)),
                errhint("Name the source, the target and the distance, in that order, in "
                        "argument \"columns\"."));
    if (!are_named && !(cast_is_trusted(source, target) && cast_is_trusted(target, source)))
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("matching sources of type %s with targets of type %s needs a cast that is "
                       "not a superuser's",
                       format_type_be(source), format_type_be(target)),
                errhint("To run it, name the source, the target and the distance in argument "
                        "\"columns\"."));
    if (relation_collations_conflict(relation, linitial_int(columns), relation,
                                     lsecond_int(columns)))
        ereport(ERROR, errcode(ERRCODE_COLLATION_MISMATCH),
                errmsg("sources cannot be matched with targets of another collation"),
                errhint("Give one of them the other's collation, with COLLATE in a view."));
}

/* The CASEs give both ends of an edge one type, as a join of the two would. */
static char *build_query(Oid oid, NullableDatum names)
{
    Relation relation = relation_open_readable(oid);
    List *columns = names.isnull ? default_columns(relation)
                                 : relation_parse_columns(relation, names.value, "columns");
    char *quoted[EDGE_COLUMNS];

    if (list_length(columns) != EDGE_COLUMNS)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("edges need three columns: a source, a target and a distance"),
                errdetail("The columns are: %s.", relation_column_names(relation, columns)),
                errhint("Name those three, in that order, in argument \"columns\"."));
    check_ends(relation, columns, !names.isnull);
    for (int i = 0; i < EDGE_COLUMNS; i++)
        quoted[i] = relation_column_names(relation, list_make1_int(list_nth_int(columns, i)));

    char *ends = psprintf("THEN %s ELSE %s END", quoted[EDGE_SOURCE], quoted[EDGE_TARGET]);
    char *query = psprintf("SELECT CASE WHEN true %s, CASE WHEN false %s, %s FROM %s", ends, ends,
                           quoted[EDGE_DISTANCE], relation_sql_name(relation));

    relation_close(relation, NoLock);
    return query;
}

static void begin_edges(void *arg, TupleDesc descriptor)
{
    EdgeReader *reader = arg;
    Form_pg_attribute distance = TupleDescAttr(descriptor, EDGE_DISTANCE);

    reader->distance = distance_type(distance->atttypid);
    if (!reader->distance)
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("column \"%s\" of type %s cannot be a distance", NameStr(distance->attname),
                       format_type_be(distance->atttypid)),
                errhint("The third of the columns must hold numbers."));
    reader->nodes = nodes_create(descriptor);
}

static char *name_node(const EdgeReader *reader, int32 node)
{
    return TextDatumGetCString(nodes_key_text(reader->nodes, node).value);
}

/* An edge with a gap is skipped, but a node that it names is still listed. */
static void read_edge(void *arg, const Datum *values, const bool *nulls)
{
    EdgeReader *reader = arg;
    int32 source = nulls[EDGE_SOURCE] ? -1 : nodes_number(reader->nodes, values[EDGE_SOURCE]);
    int32 target = nulls[EDGE_TARGET] ? -1 : nodes_number(reader->nodes, values[EDGE_TARGET]);
    double distance = nulls[EDGE_DISTANCE] ? NAN : reader->distance->read(values[EDGE_DISTANCE]);

    if (source == target && source >= 0)
        return;
    if (source < 0 || target < 0 || isnan(distance)) {
        if (call_first_time(&reader->call_state->warned_missing))
            ereport(WARNING, errcode(ERRCODE_WARNING_NULL_VALUE_ELIMINATED_IN_SET_FUNCTION),
                    errmsg("lof_graph skipped edges with a missing node or distance"),
                    errhint("Filter them out in a view."));
        return;
    }
    if (!distance_is_valid(distance))
        distance_refuse(distance, psprintf("nodes %s and %s", name_node(reader, source),
                                           name_node(reader, target)));
    *(LofEdge *) buffer_extend(&reader->edges, sizeof(LofEdge)) =
        (LofEdge){source, target, distance + 0.0};
}

static LofOptions read_options(FunctionCallInfo fcinfo)
{
    Signature signature = signature_of(fcinfo->flinfo->fn_oid);
    OptionPositions positions = options_locate(&signature);

    if (PG_ARGISNULL(ARG_K)) {
        if (!PG_ARGISNULL(positions.of[OPTION_K_MAX]))
            ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                    errmsg("option \"k_max\" cannot be given with a null \"k\""),
                    errhint("A null k takes every edge. Give a k, or leave out k_max."));
        positions.of[OPTION_K] = -1;
    }
    return options_from_arguments(&positions, fcinfo->args, false);
}

static void add_nodes(const EdgeReader *reader, const LofDetail *details, Results *results)
{
    MemoryContext caller = MemoryContextSwitchTo(results->scratch);
    int32 count = nodes_count(reader->nodes);

    for (int32 node = 0; node < count; node++) {
        if (details[node].status == LOF_ROW_TOO_FEW &&
            call_first_time(&reader->call_state->warned_too_few))
            ereport(WARNING, errmsg("lof_graph found nodes with too few edges"),
                    errdetail("They score NULL. The first is %s.", name_node(reader, node)),
                    errhint("A node needs k edges, and a graph k + 2 nodes. Lower k, or pass "
                            "k => NULL to take every edge."));
        call_report_rows(reader->call_state, "returning rows", node, count);
        results_set(results, RESULT_KEY, nodes_key_text(reader->nodes, node));
        detail_to_fields(&details[node], results->values + RESULT_DETAIL,
                         results->nulls + RESULT_DETAIL);
        results_add(results);
    }
    MemoryContextSwitchTo(caller);
}

static CallState *start_site(FmgrInfo *flinfo)
{
    if (!flinfo->fn_extra)
        flinfo->fn_extra = MemoryContextAllocZero(flinfo->fn_mcxt, sizeof(CallState));
    call_start(flinfo->fn_extra, "lof_graph");
    return flinfo->fn_extra;
}

PG_FUNCTION_INFO_V1(lof_graph);
Datum lof_graph(PG_FUNCTION_ARGS)
{
    Results *results = results_begin(fcinfo);
    MemoryContext context =
        AllocSetContextCreate(CurrentMemoryContext, "lof graph", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(context);
    Oid relation = DatumGetObjectId(argument_required(fcinfo->args[ARG_EDGES], "edges"));
    LofOptions options = read_options(fcinfo);
    EdgeReader *reader = palloc(sizeof(EdgeReader));

    reader->call_state = start_site(fcinfo->flinfo);
    buffer_init(&reader->edges, context);
    scan_query(build_query(relation, fcinfo->args[ARG_COLUMNS]),
               &(ScanVisitor){begin_edges, read_edge, reader}, reader->call_state);

    LofNetwork graph = {.edges = (LofEdge *) reader->edges.data,
                        .edge_count = (int64) (reader->edges.size / sizeof(LofEdge)),
                        .node_count = nodes_count(reader->nodes),
                        .is_directed = !PG_ARGISNULL(ARG_DIRECTED) && PG_GETARG_BOOL(ARG_DIRECTED),
                        .takes_every_edge = PG_ARGISNULL(ARG_K)};
    LofDetail *details = memory_array(context, graph.node_count, sizeof(LofDetail));
    LofEnv *env = host_create_env(context, reader->call_state);

    lof_network_details(env, &graph, &options, details);
    host_check(env);
    add_nodes(reader, details, results);
    MemoryContextSwitchTo(caller);
    MemoryContextDelete(context);
    return (Datum) 0;
}
