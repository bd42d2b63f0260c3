#include "base/progress.h"
#include "cmd/command.h"
#include "export/table/columns.h"
#include "report/caveats.h"
#include "trace/query.h"

#include <inttypes.h>

/* In the order of the words of --rows. */
enum table {
    TABLE_NODES,
    TABLE_EDGES,
    TABLE_GRAPHS,
    TABLE_EXECUTIONS,
};

static void nodes_write(const struct report *report, struct row *header, struct row *row)
{
    node_row_write(header, &(struct node){0});
    for (size_t i = 0; i < report->trace->node_count; i++)
        if (selection_shows(report->selection, &report->trace->nodes[i]))
            node_row_write(row, &report->trace->nodes[i]);
}

static void edges_write(const struct report *report, struct row *header, struct row *row)
{
    edge_row_write(header, &(struct edge){0});
    for (size_t i = 0; i < report->trace->edge_count; i++)
        if (edge_is_shown(&report->trace->edges[i], report->selection))
            edge_row_write(row, &report->trace->edges[i]);
}

static void graphs_write(const struct report *report, struct row *header, struct row *row)
{
    graph_row_write(header, &(struct graph){0});
    for (size_t i = 0; i < report->trace->graph_count; i++)
        if (selection_has_graph(report->selection, &report->trace->graphs[i]))
            graph_row_write(row, &report->trace->graphs[i]);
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

static void executions_write(const struct report *report, struct row *header, struct row *row,
                             struct error *err)
{
    int64_t last_id;
    if (!query_one_integer(report->trace, "SELECT max(id) FROM execution_rows", &last_id, err))
        return;
    execution_row_write(header, NULL, &(struct node){0});
    struct progress progress = progress_begin("writing executions", known_or(last_id, 0));
    struct query query = query_begin(
        report->trace, "SELECT id, node_id, launch_id, scope_run_id, start_ns, duration_ns, "
                       "device, stream, bytes FROM executions ORDER BY id");
    while (!ferror_unlocked(row->out) && query_next(&query)) {
        int64_t id = query_integer(&query, 0);
        const struct node *node = trace_node(report->trace, query_integer(&query, 1));
        if (!node)
            query_refuse(&query, "run %" PRId64 " is of a node that does not exist", id);
        else if (selection_shows(report->selection, node))
            execution_row_write(row, &query, node);
        progress_update(&progress, id);
    }
    progress_end(&progress);
    query_end(&query, err);
}

static enum status csv_report(struct report *report, struct error *err)
{
    int table = TABLE_NODES;
    if (!argument_choice(report->arguments, "rows", &table, err))
        return STATUS_ERROR;
    caveats_warn(report->trace);

    struct row header = {.out = report->output.file, .syntax = ROW_CSV_HEADER};
    struct row row = {.out = report->output.file, .syntax = ROW_CSV};
    if (table == TABLE_NODES)
        nodes_write(report, &header, &row);
    else if (table == TABLE_EDGES)
        edges_write(report, &header, &row);
    else if (table == TABLE_GRAPHS)
        graphs_write(report, &header, &row);
    else
        executions_write(report, &header, &row, err);
    return STATUS_OK;
}

const struct command format_csv = {
    .name = "csv",
    .usage = "DB --csv [options]",
    .summary = "A table of the nodes, edges, graphs or executions, as CSV",
    .description = "Text that a spreadsheet would run as a formula gets a ' in front.",
    .examples = "graphexport db.sqlite --csv -o nodes.csv\n"
                "graphexport db.sqlite --csv --rows executions --scope 'layer 3'",
    .shared_options = OPTION_OUTPUT | OPTION_GRAPH | OPTION_SCOPE | OPTION_DEPTH | OPTION_UNIQUE,
    .options =
        (const struct command_option[]){
            {"rows", "nodes|edges|graphs|executions", "what a row is; by default a node"},
            {0},
        },
    .report = csv_report,
};
