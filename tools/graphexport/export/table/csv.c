#include "base/progress.h"
#include "export/exports.h"
#include "export/table/columns.h"
#include "report/caveats.h"
#include "trace/query.h"

#include <inttypes.h>

static void nodes_write(const struct trace *trace, const struct selection *selection,
                        struct row *header, struct row *row)
{
    node_row_write(header, &(struct node){0});
    for (size_t i = 0; i < trace->node_count; i++)
        if (selection_shows(selection, &trace->nodes[i]))
            node_row_write(row, &trace->nodes[i]);
}

static void edges_write(const struct trace *trace, const struct selection *selection,
                        struct row *header, struct row *row)
{
    edge_row_write(header, &(struct edge){0});
    for (size_t i = 0; i < trace->edge_count; i++)
        if (edge_is_shown(&trace->edges[i], selection))
            edge_row_write(row, &trace->edges[i]);
}

static void graphs_write(const struct trace *trace, const struct selection *selection,
                         struct row *header, struct row *row)
{
    graph_row_write(header, &(struct graph){0});
    for (size_t i = 0; i < trace->graph_count; i++)
        if (selection_has_graph(selection, &trace->graphs[i]))
            graph_row_write(row, &trace->graphs[i]);
}

/* `query` is NULL for the header. */
static void execution_row_write(struct row *row, const struct query *query, const struct node *node)
{
    static const char *const names[] = {"id",           "node_id",  "launch_id",
                                        "scope_run_id", "start_ns", "duration_ns",
                                        "device",       "stream",   "bytes"};
    for (size_t i = 0; i < ARRAY_COUNT(names); i++)
        row_integer(row, names[i], query ? query_integer(query, (int)i) : UNKNOWN);
    row_text(row, "path", node->path);
    row_text(row, "short_name", node->short_name);
    row_end(row);
}

static void executions_write(const struct trace *trace, const struct selection *selection,
                             struct row *header, struct row *row, struct error *err)
{
    int64_t last_id;
    if (!query_one_integer(trace, "SELECT max(id) FROM execution_rows", &last_id, err))
        return;
    execution_row_write(header, NULL, &(struct node){0});
    struct progress progress = progress_begin("writing executions", known_or(last_id, 0));
    struct query query =
        query_begin(trace, "SELECT id, node_id, launch_id, scope_run_id, start_ns, duration_ns, "
                           "device, stream, bytes FROM executions ORDER BY id");
    while (!ferror_unlocked(row->out) && query_next(&query)) {
        int64_t id = query_integer(&query, 0);
        const struct node *node = trace_node(trace, query_integer(&query, 1));
        if (!node)
            query_refuse(&query, "run %" PRId64 " is of a node that does not exist", id);
        else if (selection_shows(selection, node))
            execution_row_write(row, &query, node);
        progress_update(&progress, id);
    }
    progress_end(&progress);
    query_end(&query, err);
}

bool csv_write(FILE *out, const struct trace *trace, const struct selection *selection,
               enum csv_table table, struct error *err)
{
    caveats_warn(trace);
    struct row header = {.out = out, .syntax = ROW_CSV_HEADER};
    struct row row = {.out = out, .syntax = ROW_CSV};
    if (table == CSV_NODES)
        nodes_write(trace, selection, &header, &row);
    else if (table == CSV_EDGES)
        edges_write(trace, selection, &header, &row);
    else if (table == CSV_GRAPHS)
        graphs_write(trace, selection, &header, &row);
    else
        executions_write(trace, selection, &header, &row, err);
    return !error_is_set(err);
}
