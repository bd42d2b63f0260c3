#include "base/units.h"
#include "export/dot/one_step.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MAX_BUILDS = 1000000
};

static bool builds_check(const struct dot_output *dot, struct error *err)
{
    const struct trace *trace = dot->report->trace;
    int64_t builds = 0;
    for (size_t i = 0; i < trace->graph_count; i++)
        if (dot_output_include(dot, &trace->graphs[i]))
            builds = known_add(builds, trace->graphs[i].build_count);
    return builds <= MAX_BUILDS || error_set(err,
                                             "--every-build would write %s pictures, and its limit "
                                             "is %s: choose graphs with --graph",
                                             count_text(builds).text, count_text(MAX_BUILDS).text);
}

/* Returns how many boxes it has. */
static size_t graph_write(const struct dot_output *dot, const struct graph *graph, bool every_build,
                          struct error *err)
{
    FILE *out = dot->report->output.file;
    struct dot_size size;
    char *text = dot_output_draw(dot, graph, &size);
    int64_t builds = every_build && graph->build_count > 1 ? graph->build_count : 1;
    for (int64_t build = 1; build <= builds && !error_is_set(err); build++) {
        if (out)
            fputs(text, out);
        else
            dot_output_save(dot, graph, build, text, err);
    }
    free(text);
    return size.box_count;
}

static void graphs_write(const struct dot_output *dot, bool every_build, struct error *err)
{
    const struct trace *trace = dot->report->trace;
    const struct graph *largest = NULL;
    size_t most_boxes = COMFORTABLE_BOX_COUNT;
    for (size_t i = 0; i < trace->graph_count && !error_is_set(err); i++) {
        const struct graph *graph = &trace->graphs[i];
        size_t boxes =
            dot_output_include(dot, graph) ? graph_write(dot, graph, every_build, err) : 0;
        if (boxes > most_boxes) {
            largest = graph;
            most_boxes = boxes;
        }
    }
    if (largest && !dot->options.labels_op)
        message_print("graph %" PRId64
                      " has %s boxes, which may choke Graphviz: try %s--depth or --scope",
                      largest->id, count_text((int64_t)most_boxes).text,
                      dot->options.outline.fold ? "" : "--fold, ");
}

static bool options_check(const struct arguments *arguments, struct error *err)
{
    bool one_step = argument_flag(arguments, "one-step");
    if (arguments->labels_op && arguments->fold)
        return error_set(err, "--labels op writes every operation, so it cannot go with --fold");
    if (arguments->step && !one_step)
        return error_set(err, "--dot takes --step only with --one-step");
    if (one_step && argument_flag(arguments, "every-build"))
        return error_set(err, "--one-step cannot go with --every-build");
    return true;
}

static void step_write(const struct dot_output *dot, struct output *output, struct error *err)
{
    const char *name = dot->report->arguments->output;
    char *path = dot_output_go_to_files(dot) ? memory_format("%s_step.dot", name) : NULL;
    if (output_open(output, path ? path : name, err))
        one_step_write(output->file, dot, err);
    free(path);
}

static enum status dot_report(struct report *report, struct error *err)
{
    const struct arguments *arguments = report->arguments;
    if (!options_check(arguments, err))
        return STATUS_ERROR;
    bool every_build = argument_flag(arguments, "every-build");
    struct dot_output dot = dot_output_begin(report, ".dot");
    if (argument_flag(arguments, "one-step"))
        step_write(&dot, &report->output, err);
    else if ((!every_build || builds_check(&dot, err)) &&
             (dot_output_go_to_files(&dot) || output_open(&report->output, arguments->output, err)))
        graphs_write(&dot, every_build, err);
    dot_output_end(&dot);
    return STATUS_OK;
}

const struct command format_dot = {
    .name = "dot",
    .usage = "DB --dot [-o PREFIX] [options]",
    .summary = "The graphs in Graphviz's DOT language",
    .description =
        "One digraph for each graph. Scopes are clusters, and work is shaded by its time.",
    .examples = "graphexport db.sqlite --dot -o graph && dot -Tsvg -O graph_1.dot\n"
                "graphexport db.sqlite --dot --graph 1 --scope 'layer 3' | dot -Tpng > layer.png\n"
                "graphexport db.sqlite --dot --labels op --one-step | grep -c 'label =\"AsType\"'",
    .shared_options = OPTION_GRAPH | OPTION_SCOPE | OPTION_STEP | OPTION_DEPTH | OPTION_FOLD |
                      OPTION_UNIQUE | OPTION_LABELS,
    .options =
        (const struct command_option[]){
            {"output", "PREFIX", "write PREFIX_<id>.dot for each graph, or all to a NAME.dot"},
            {"hierarchy", NULL, "draw the tree of scopes and work instead of the flow"},
            {"one-step", NULL, "draw one step, with a node for each operation that ran in it"},
            {"every-build", NULL, "write repeated builds too, as PREFIX_<id>_<build>.dot"},
            {0},
        },
    .opens_output = true,
    .report = dot_report,
};
