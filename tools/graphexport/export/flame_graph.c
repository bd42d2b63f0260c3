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

/* The graph_launch nodes of one graph. The times of the graph's nodes are sums over all of them. */
struct sites {
    const struct node *first; /* a graph_launch; NULL if there is none */
    const struct node *scope; /* the innermost that holds them all */
    double replays;
};

struct line {
    char *stack;
    double ns;
};

struct flame_graph {
    const struct step *step;
    const struct selection *selection;
    bool labels_op;
    struct sites *all, *matched; /* by graph index; `matched` has those that --scope selects */
    char **frames;               /* by node index, once needed */
    struct line *lines;
    size_t line_count, line_capacity;
    bool is_prorated;
};

static void sites_add(struct sites *sites, const struct node *launch, double replays)
{
    sites->scope = sites->first ? node_common_scope(sites->scope, launch->parent) : launch->parent;
    sites->first = sites->first ? sites->first : launch;
    sites->replays += replays;
}

static void sites_find(struct flame_graph *flame)
{
    const struct trace *trace = flame->step->trace;
    for (size_t i = 0; i < trace->node_count; i++) {
        const struct node *node = &trace->nodes[i];
        double replays = step_runs(flame->step, node);
        if (!node->target || !(replays > 0))
            continue;
        sites_add(&flame->all[node->target->index], node, replays);
        if (selection_has_replays(flame->selection, node))
            sites_add(&flame->matched[node->target->index], node, replays);
    }
}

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

static void node_fold(struct flame_graph *flame, const struct node *node, double ns)
{
    const struct sites *all = &flame->all[node->graph->index];
    const struct sites *sites = &flame->matched[node->graph->index];
    if (!sites->first || selection_has(flame->selection, node))
        sites = all;

    struct stack stack;
    stack.count = 0;
    if (sites->first) {
        stack_extend(&stack, sites->scope);
        stack.frames[stack.count++] = sites->first;
    }
    stack_extend(&stack, node);
    size_t count = stack_shown_count(&stack, flame->selection);
    if (count == 0)
        return;
    if (sites->replays < all->replays) {
        ns *= sites->replays / all->replays;
        flame->is_prorated = true;
    }
    line_add(flame, &stack, count, ns);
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
    for (size_t i = 0; i < flame->step->trace->node_count; i++)
        free(flame->frames[i]);
    free(flame->lines);
    free(flame->frames);
    free(flame->matched);
    free(flame->all);
}

void flame_graph_write(FILE *out, const struct step *step, const struct selection *selection,
                       bool labels_op)
{
    const struct trace *trace = step->trace;
    caveats_warn(trace);
    struct flame_graph flame = {
        .step = step,
        .selection = selection,
        .labels_op = labels_op,
        .all = memory_array(trace->graph_count, sizeof *flame.all),
        .matched = memory_array(trace->graph_count, sizeof *flame.matched),
        .frames = memory_array(trace->node_count, sizeof *flame.frames),
    };
    sites_find(&flame);
    for (size_t i = 0; i < trace->node_count; i++)
        if (step_self_ns(step, &trace->nodes[i]) > 0)
            node_fold(&flame, &trace->nodes[i], step_self_ns(step, &trace->nodes[i]));

    if (lines_write(out, flame.lines, flame.line_count) == 0)
        message_print("%s: no GPU time was measured in what is selected", trace->path);
    else if (step->estimated)
        message_print("%s: note: times are estimated from the runs that were measured",
                      trace->path);
    if (flame.is_prorated)
        message_print("%s: note: a graph is also replayed outside --scope, so its times are "
                      "estimated from the share of its replays",
                      trace->path);
    flame_graph_free(&flame);
}
