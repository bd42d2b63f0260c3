#include "base/escape.h"
#include "export/exports.h"
#include "export/stack.h"
#include "report/caveats.h"
#include "trace/names.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_FRAME_COLUMNS = 200
};

struct line {
    char *stack;
    double ns;
};

struct flame_graph {
    const struct trace *trace;
    const struct selection *selection;
    bool labels_op;
    char **frames; /* by node index, once needed */
    struct line *lines;
    size_t line_count, line_capacity;
};

/* A semicolon would end the frame, and flamegraph.pl would read the 3 of "layer 3" as a weight. */
static void frame_disarm(char *frame)
{
    for (char *semicolon = frame; (semicolon = strchr(semicolon, ';'));)
        *semicolon = ',';
    char *space = strrchr(frame, ' ');
    if (space && space[1 + strspn(space + 1, "0123456789.")] == '\0')
        *space = '_';
}

static void source_write(FILE *stream, const struct node *node)
{
    struct strbuf source = node_source(node);
    if (!*source.text)
        return;
    fputs(" (", stream);
    text_write(stream, source.text, TEXT_TERMINAL);
    fputc(')', stream);
}

static const char *frame_text(struct flame_graph *flame, const struct node *node)
{
    char **frame = &flame->frames[node->index];
    if (*frame)
        return *frame;
    FILE *stream = memory_stream_open(frame);
    fputs(frame_prefix(node), stream);
    text_write_clipped(stream, frame_name(node, flame->labels_op), TEXT_TERMINAL,
                       MAX_FRAME_COLUMNS);
    if (!flame->labels_op)
        source_write(stream, node);
    memory_stream_close(stream);
    frame_disarm(*frame);
    return *frame;
}

static void line_add(struct flame_graph *flame, const struct stack *stack, size_t count, double ns)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += strlen(frame_text(flame, stack->frames[i])) + 1;
    char *text = memory_array(size, 1);
    char *end = text;
    for (size_t i = 0; i < count; i++)
        end = stpcpy(stpcpy(end, i > 0 ? ";" : ""), frame_text(flame, stack->frames[i]));
    APPEND(flame->lines, flame->line_count, flame->line_capacity) = (struct line){text, ns};
}

static void call_fold(struct flame_graph *flame, const struct call *call)
{
    struct stack stack;
    stack.count = 0;
    stack_extend(&stack, call->launch ? call->launch->node : NULL);
    stack_extend(&stack, call->node);
    size_t count = stack_shown_count(&stack, flame->selection);
    if (count > 0)
        line_add(flame, &stack, count, call->self_ns);
}

static int line_compare(const void *left, const void *right)
{
    return strcmp(((const struct line *)left)->stack, ((const struct line *)right)->stack);
}

/* Writes equal stacks as one, and returns how many lines that gave. */
static size_t lines_write(FILE *out, struct line *lines, size_t count)
{
    size_t written = 0;
    if (count > 0)
        qsort(lines, count, sizeof *lines, line_compare);
    for (size_t first = 0, end = 0; first < count; first = end) {
        double ns = 0;
        for (; end < count && line_compare(&lines[first], &lines[end]) == 0; end++)
            ns += lines[end].ns;
        if (ns >= 0.5) {
            fprintf(out, "%s %.0f\n", lines[first].stack, ns);
            written++;
        }
    }
    return written;
}

static void flame_graph_free(struct flame_graph *flame)
{
    for (size_t i = 0; i < flame->line_count; i++)
        free(flame->lines[i].stack);
    for (size_t i = 0; i < flame->trace->node_count; i++)
        free(flame->frames[i]);
    free(flame->lines);
    free(flame->frames);
}

void flame_graph_write(FILE *out, const struct step_profile *profile,
                       const struct selection *selection, bool labels_op)
{
    const struct trace *trace = profile->steps->trace;
    caveats_warn(trace);
    struct flame_graph flame = {
        .trace = trace,
        .selection = selection,
        .labels_op = labels_op,
        .frames = memory_array(trace->node_count, sizeof *flame.frames),
    };
    for (size_t i = 0; i < profile->call_count; i++)
        if (profile->calls[i].self_ns > 0)
            call_fold(&flame, &profile->calls[i]);

    if (lines_write(out, flame.lines, flame.line_count) == 0)
        message_print("%s: no GPU time was measured in what is selected", trace->path);
    else if (profile->is_estimated)
        message_print("%s: note: times are estimated from the runs that were measured",
                      trace->path);
    flame_graph_free(&flame);
}
