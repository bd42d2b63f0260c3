#include "export/dot/critical_path.h"
#include "cmd/invocation.h"
#include "report/caveats.h"
#include "report/reports.h"

#include <inttypes.h>

/* A graph that was never replayed has no steps, and the whole run would take their place. */
static bool replays_check(const struct invocation *invocation, struct error *err)
{
    const struct trace *trace = invocation->trace;
    if (!invocation->filter.graphs || invocation->steps->chosen->source != SOURCE_NONE)
        return true;
    for (const struct graph *graph = trace->graphs; graph < trace->graphs + trace->graph_count;
         graph++)
        if (graph->id != 0 && selection_has_graph(invocation->selection, graph))
            return error_set(err, "graph %" PRId64 " of %s was never replayed, so it has no times",
                             graph->id, trace->path);
    return true;
}

static enum status critical_path_run(struct invocation *invocation, struct error *err)
{
    if (invocation->step && invocation->filter.graphs) {
        error_set(err, "give critical-path either a scope, with --step, or a --graph");
        return STATUS_ERROR;
    }
    if (invocation->filter.scope && invocation->destination.format == FORMAT_DOT) {
        error_set(err, "--scope narrows the tables, and --dot draws the whole path: give only one");
        return STATUS_ERROR;
    }
    const struct steps *steps = invocation_steps(invocation, err);
    struct critical_path *path =
        steps && replays_check(invocation, err) ? critical_path_find(steps, err) : NULL;
    if (steps && !path)
        caveats_warn(invocation->trace); /* they may tell why nothing was measured */
    else if (path && invocation->destination.format != FORMAT_DOT)
        invocation_write(invocation,
                         critical_path_document(path, invocation->selection, &invocation->report),
                         err);
    else if (path && invocation_output(invocation, err))
        critical_path_draw(invocation->output.file, path, err);
    critical_path_free(path);
    return STATUS_OK;
}

const struct command verb_critical_path = {
    .name = "critical-path",
    .operands = "DB",
    .summary = "The longest chain of dependent work in a step, with slack and gaps",
    .description =
        "It follows a CUDA graph's edges, and for eager work the order on each stream and the\n"
        "waits between streams. Of the steady steps of one kind, it takes that of median wall "
        "time.",
    .examples = "graphexport critical-path db.sqlite\n"
                "graphexport critical-path db.sqlite --step 'eager/step' --top 0\n"
                "graphexport critical-path db.sqlite --graph 1 --dot | dot -Tsvg > path.svg",
    .min_operands = 1,
    .max_operands = 1,
    .shared_options = OPTIONS_OF_REPORT | OPTION_STEP | OPTION_GRAPH | OPTION_SCOPE,
    .options =
        (const struct command_option[]){
            {"graph", "IDS|GLOB", "take a replay of this graph, or of the busiest of several"},
            {"scope", "GLOB", "list only the operations in these scopes"},
            {"all", NULL, "the same as --top 0"},
            {"dot", NULL, "draw the step's graphs with the path in red"},
            {0},
        },
    .formats = FORMATS_OF_REPORT | FORMAT_DOT,
    .default_format = FORMAT_TEXT,
    .run = critical_path_run,
};
