#include "export/dot/pictures.h"

#include "base/output.h"
#include "base/units.h"
#include "export/dot/graphviz.h"
#include "export/dot/svg_stack.h"
#include "model/step/description.h"
#include "model/step/unroll.h"
#include "report/caveats.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_BOX_COUNT = 10 * COMFORTABLE_BOX_COUNT, /* with more, Graphviz would seem to hang */
    MAX_BUILDS = 1000000
};

struct pictures {
    const struct trace *trace;
    const struct picture_options *options;
    struct output output;   /* the one file, opened with its first picture */
    struct svg_stack stack; /* what waits for that file, if it is SVG */
    size_t most_boxes;
    struct strbuf largest; /* the title of the picture that has them */
};

struct rendered_picture {
    char *bytes; /* NULL on failure */
    size_t size;
};

static bool is_format(const struct pictures *pictures, const char *format)
{
    return strcmp(pictures->options->format, format) == 0;
}

static struct rendered_picture picture_draw(struct pictures *pictures, const struct graph *graph,
                                            const struct selection *selection,
                                            const struct dot_options *options, struct error *err)
{
    struct strbuf title = {""};
    if (options->title)
        strbuf_add(&title, "%s", options->title);
    else
        strbuf_add(&title, "graph %" PRId64, graph->id);
    char *source;
    FILE *stream = memory_stream_open(&source);
    struct dot_size size = dot_write_graph(stream, pictures->trace, graph, selection, options);
    memory_stream_close(stream);

    if (size.closed_depth > 0)
        message_print("%s is cut to %d level%s to stay readable: --scope or --depth shows more",
                      title.text, size.closed_depth, plural(size.closed_depth));
    if (size.box_count > pictures->most_boxes) {
        pictures->most_boxes = size.box_count;
        pictures->largest = title;
    }
    if (is_format(pictures, "dot"))
        return (struct rendered_picture){source, strlen(source)};

    struct rendered_picture image = {0};
    if (size.box_count > MAX_BOX_COUNT)
        error_set(err, "%s has %s boxes, too many to lay out: try --scope, --depth or `tree`",
                  title.text, count_text((int64_t)size.box_count).text);
    else
        image.bytes = graphviz_render(source, pictures->options->format, &image.size, err);
    free(source);
    return image;
}

/* `name` follows the prefix, if the output is one. */
static void picture_write(struct pictures *pictures, struct rendered_picture picture,
                          const char *name, struct error *err)
{
    const struct picture_options *options = pictures->options;
    struct svg_stack *stack = &pictures->stack;
    if (options->is_prefix) {
        char *path = memory_format("%s_%s.%s", options->output, name, options->format);
        struct output output;
        if (output_open(&output, path, err))
            fwrite(picture.bytes, 1, picture.size, output.file);
        output_close(&output, err);
        free(path);
    } else if (is_format(pictures, "svg")) {
        APPEND(stack->documents, stack->count, stack->capacity) = memory_text(picture.bytes);
    } else if (pictures->output.file || output_open(&pictures->output, options->output, err)) {
        fwrite(picture.bytes, 1, picture.size, pictures->output.file);
    }
}

static bool pictures_end(struct pictures *pictures, struct error *err)
{
    const struct picture_options *options = pictures->options;
    struct svg_stack *stack = &pictures->stack;
    if (stack->count && !error_is_set(err) && output_open(&pictures->output, options->output, err))
        svg_stack_write(pictures->output.file, stack);
    for (size_t i = 0; i < stack->count; i++)
        free(stack->documents[i]);
    free(stack->documents);

    if (pictures->most_boxes > COMFORTABLE_BOX_COUNT && is_format(pictures, "dot") &&
        !options->dot.labels_op)
        message_print("%s has %s boxes, which may choke Graphviz: try %s--depth or --scope",
                      pictures->largest.text, count_text((int64_t)pictures->most_boxes).text,
                      options->dot.outline.fold ? "" : "--fold, ");
    return output_close(&pictures->output, err);
}

/* An empty eager graph is left out, unless there is no other or the filter asks for it. */
static bool is_drawn(const struct trace *trace, const struct selection *selection,
                     const struct graph *graph)
{
    return selection_has_graph(selection, graph) &&
           (graph->id != 0 || graph->node_count > 0 || trace->graph_count == 1 ||
            selection_filter(selection)->graphs);
}

static int64_t build_count(const struct picture_options *options, const struct graph *graph)
{
    return options->every_build && graph->build_count > 1 ? graph->build_count : 1;
}

static void graph_write(struct pictures *pictures, const struct graph *graph,
                        const struct selection *selection, struct error *err)
{
    struct dot_options options = pictures->options->dot;
    options.subtitle = graph->mark ? graph->mark : "";
    struct rendered_picture picture = picture_draw(pictures, graph, selection, &options, err);
    int64_t builds = build_count(pictures->options, graph);
    for (int64_t build = 1; build <= builds && !error_is_set(err); build++) {
        struct strbuf name = {""};
        strbuf_add(&name, "%" PRId64, graph->id);
        if (build > 1)
            strbuf_add(&name, "_%" PRId64, build);
        picture_write(pictures, picture, name.text, err);
    }
    free(picture.bytes);
}

bool pictures_of_graphs(const struct trace *trace, const struct selection *selection,
                        const struct picture_options *options, struct error *err)
{
    caveats_warn(trace);
    const struct graph *busiest = NULL;
    int64_t count = 0;
    for (const struct graph *graph = trace->graphs; graph < trace->graphs + trace->graph_count;
         graph++) {
        if (!is_drawn(trace, selection, graph))
            continue;
        count = known_add(count, build_count(options, graph));
        if (!busiest || busiest->id == 0 || graph_is_busier(graph, busiest))
            busiest = graph;
    }
    if (options->every_build && count > MAX_BUILDS)
        return error_set(err,
                         "--every-build would write %s pictures, and its limit is %s: choose "
                         "graphs with --graph",
                         count_text(count).text, count_text(MAX_BUILDS).text);

    struct pictures pictures = {.trace = trace, .options = options};
    bool holds_all =
        options->is_prefix || is_format(&pictures, "dot") || is_format(&pictures, "svg");
    if (!holds_all && busiest && count > 1)
        message_print("note: a %s file holds one graph, so this is graph %" PRId64
                      " of %s: --graph "
                      "chooses another, and --%s -o PREFIX writes each",
                      options->format, busiest->id, count_text(count).text, options->format);
    int64_t busiest_id = busiest ? busiest->id : UNKNOWN;
    for (size_t i = 0; i < trace->graph_count && !error_is_set(err); i++) {
        const struct graph *graph = &trace->graphs[i];
        if (is_drawn(trace, selection, graph) && (holds_all || graph->id == busiest_id))
            graph_write(&pictures, graph, selection, err);
    }
    return pictures_end(&pictures, err);
}

bool picture_of_step(const struct steps *steps, const struct filter *filter,
                     const struct picture_options *options, struct error *err)
{
    const struct trace *trace = steps->trace;
    const struct step_kind *kind = steps->chosen;
    caveats_warn(trace);
    if (kind->source == SOURCE_NONE)
        return error_set(err, "%s has no step, as nothing in it repeats; name a scope with --step",
                         trace->path);
    struct strbuf description = step_description(kind);
    if (kind->typical->execution_count == 0 && kind->typical->launches.last <= 0)
        return error_set(err, "%s holds no finished step with GPU work, where a step is %s",
                         trace->path, description.text);
    struct pictures pictures = {.trace = trace, .options = options};
    struct trace *unrolled = step_unroll(steps, kind->typical, err);
    struct filter part = {.scope = filter->scope, .depth = filter->depth};
    struct selection *selection = unrolled ? selection_create(unrolled, &part, err) : NULL;
    if (selection) {
        message_print("the step is %s: number %zu of %zu, a typical one", description.text,
                      (size_t)(kind->typical - steps->spans) + 1, steps->span_count);
        struct dot_options dot = options->dot;
        dot.title = "one step";
        dot.subtitle = description.text;
        struct rendered_picture picture =
            picture_draw(&pictures, unrolled->graphs, selection, &dot, err);
        if (picture.bytes)
            picture_write(&pictures, picture, "step", err);
        free(picture.bytes);
    }
    selection_free(selection);
    trace_close(unrolled);
    return pictures_end(&pictures, err);
}
