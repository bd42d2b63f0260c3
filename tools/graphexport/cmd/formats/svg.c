#include "base/units.h"
#include "export/dot/graphviz.h"
#include "export/dot/output.h"
#include "export/dot/svg_stack.h"

#include <inttypes.h>
#include <stdlib.h>

/* With more, Graphviz would seem to hang. */
enum {
    MAX_BOX_COUNT = 10 * COMFORTABLE_BOX_COUNT
};

/* NULL on failure. The caller frees the result. */
static char *graph_render(const struct dot_output *dot, const struct graph *graph,
                          struct error *err)
{
    struct dot_size size;
    char *source = dot_output_draw(dot, graph, &size);
    char *document = NULL;
    if (size.closed_depth > 0)
        message_print("graph %" PRId64
                      " is cut to %d level%s to stay readable: --scope or --depth shows more",
                      graph->id, size.closed_depth, plural(size.closed_depth));
    if (size.box_count > MAX_BOX_COUNT)
        error_set(err,
                  "graph %" PRId64
                  " has %s boxes, too many to lay out: try --scope, --depth or --tree",
                  graph->id, count_text((int64_t)size.box_count).text);
    else
        document = graphviz_render(source, "svg", err);
    free(source);
    return document;
}

static void graphs_render(const struct dot_output *dot, struct svg_stack *stack, struct error *err)
{
    const struct trace *trace = dot->report->trace;
    for (size_t i = 0; i < trace->graph_count && !error_is_set(err); i++) {
        const struct graph *graph = &trace->graphs[i];
        char *document = dot_output_include(dot, graph) ? graph_render(dot, graph, err) : NULL;
        if (document && dot_output_go_to_files(dot)) {
            dot_output_save(dot, graph, 1, document, err);
            free(document);
        } else if (document) {
            stack->documents =
                memory_grow(stack->documents, stack->count, &stack->capacity, sizeof document);
            stack->documents[stack->count++] = document;
        }
    }
}

static enum status svg_report(struct report *report, struct error *err)
{
    const struct arguments *arguments = report->arguments;
    bool unfolded = argument_flag(arguments, "no-fold") || arguments->labels_op;
    if (unfolded && arguments->fold) {
        error_set(err, "--fold cannot go with --no-fold or --labels op");
        return STATUS_ERROR;
    }
    struct dot_output dot = dot_output_begin(report, ".svg");
    dot.options.outline.fold = !unfolded;
    dot.options.outline.max_boxes = unfolded || arguments->filter.depth ? 0 : COMFORTABLE_BOX_COUNT;

    struct svg_stack stack = {0};
    graphs_render(&dot, &stack, err);
    if (!error_is_set(err) && !dot_output_go_to_files(&dot) &&
        output_open(&report->output, arguments->output, err))
        svg_stack_write(report->output.file, &stack);
    for (size_t i = 0; i < stack.count; i++)
        free(stack.documents[i]);
    free(stack.documents);
    dot_output_end(&dot);
    return STATUS_OK;
}

const struct command format_svg = {
    .name = "svg",
    .usage = "DB --svg [-o PREFIX] [options]",
    .summary = "The graphs as pictures, with repeated layers folded",
    .description =
        "Needs Graphviz's dot. On stdout or in one file, the graphs stand one below the other.",
    .examples = "graphexport db.sqlite --svg -o graph\n"
                "graphexport db.sqlite --svg --graph 1 --depth 3 -o overview.svg",
    .shared_options =
        OPTION_GRAPH | OPTION_SCOPE | OPTION_DEPTH | OPTION_FOLD | OPTION_UNIQUE | OPTION_LABELS,
    .options =
        (const struct command_option[]){
            {"output", "PREFIX", "write PREFIX_<id>.svg for each graph, or all to a NAME.svg"},
            {"hierarchy", NULL, "draw the tree of scopes and work instead of the flow"},
            {"no-fold", NULL, "draw every layer"},
            {0},
        },
    .opens_output = true,
    .report = svg_report,
};
