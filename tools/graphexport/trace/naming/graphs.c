#include "trace/naming/graphs.h"

#include "base/key_table.h"
#include "common/text.h"
#include "trace/names.h"
#include "trace/signature.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

/* Graphs of one stem are a family. Those of a family that have one `contents` are a group. */
struct member {
    struct graph *graph;
    const char *stem;          /* "" for a nameless graph */
    const char *contents;      /* "layers 0-1"; "" if all of its family hold the same */
    size_t cursor;             /* in graph->nodes: just past `work` */
    const struct node *work;   /* being compared */
    const struct node *marked; /* the work in which its group differs most; NULL if there is none */
    const char *launch;        /* how `marked` differs: "grid 8" */
};

static const char *stem_of(const struct graph *graph, struct arena *arena)
{
    const char *name = graph->numbered_name;
    if (graph_is_nameless(graph))
        return "";
    size_t length = strlen(name), end = length;
    while (end > 0 && isdigit((unsigned char)name[end - 1]))
        end--;
    bool is_numbered = end < length && end > 2 && starts_with(name + end - 2, " #") &&
                       strcmp(name, graph->path) != 0;
    return is_numbered ? arena_format(arena, "%.*s", (int)(end - 2), name) : name;
}

/* Its layers or else the first of its own scopes, which are those that began inside the capture. */
static const char *contents_of(const struct graph *graph, struct arena *arena)
{
    int64_t first = INT64_MAX, last = UNKNOWN;
    const struct node *scope = NULL;
    for (size_t i = 0; i < graph->node_count; i++) {
        const struct node *node = graph->nodes[i];
        if (!node_is_scope(node) || path_is_within(graph->path, node->inner_path))
            continue;
        scope = scope ? scope : node;
        if (is_known(node->layer)) {
            first = node->layer < first ? node->layer : first;
            last = node->layer > last ? node->layer : last;
        }
    }
    if (!is_known(last))
        return scope ? arena_format(arena, "from %.60s", scope->name) : "";
    return first == last ? arena_format(arena, "layer %" PRId64, first)
                         : arena_format(arena, "layers %" PRId64 "-%" PRId64, first, last);
}

static int by_group(const void *left_item, const void *right_item)
{
    const struct member *left = left_item, *right = right_item;
    return ORDER_BY(text_compare(left->stem, right->stem),
                    text_compare(left->contents, right->contents),
                    COMPARE(left->graph, right->graph));
}

static bool work_advance(struct member *member)
{
    while (member->cursor < member->graph->node_count) {
        member->work = member->graph->nodes[member->cursor++];
        if (member->work->kernel || member->work->transfer)
            return true;
    }
    return false;
}

static double work_size(const struct node *work)
{
    if (!work->kernel)
        return INFINITY;
    const int64_t *grid = work->kernel->grid;
    return (double)known_or(grid[0], 1) * (double)known_or(grid[1], 1) *
           (double)known_or(grid[2], 1);
}

/* Compares the graphs node by node, as far as the shortest goes, and marks the work with the most
 * distinct launches, and of that the smallest. So a grid that equals the batch size is preferred to
 * one that rounds it up or multiplies it. */
static void group_mark(struct member *group, size_t count)
{
    int64_t *hashes = memory_array(count, sizeof *hashes);
    size_t best_distinct = 1;
    for (double best_size = 0;;) {
        size_t read = 0, distinct = 1;
        double size = 0;
        for (; read < count && work_advance(&group[read]); read++) {
            const struct node *work = group[read].work;
            hashes[read] = (int64_t)hash_number(work_shape(work), hash_text(0, work->short_name));
            size += work_size(work);
        }
        if (read < count)
            break;
        qsort(hashes, count, sizeof *hashes, integer_compare);
        for (size_t i = 1; i < count; i++)
            distinct += hashes[i] != hashes[i - 1];
        if (distinct < best_distinct || (distinct == best_distinct && size >= best_size))
            continue;
        best_distinct = distinct;
        best_size = size;
        for (size_t i = 0; i < count; i++)
            group[i].marked = group[i].work;
    }
    free(hashes);
}

/* The first part of node_shape() that is no pair of dtypes: the grid, or a transfer's size. */
static const char *extent_of(const struct node *work, struct arena *arena)
{
    struct strbuf shape = node_shape(work);
    const char *start = strstr(shape.text, "grid ");
    start = start ? start : shape.text;
    const char *end = strstr(start, " · ");
    return arena_format(arena, "%.*s", end ? (int)(end - start) : (int)strlen(start), start);
}

static void group_describe(struct member *group, size_t count, struct trace *trace,
                           struct arena *arena)
{
    if (count > 1)
        group_mark(group, count);
    bool kernels_differ = false, extents_differ = false, counts_differ = false;
    for (struct member *member = group; member < group + count; member++) {
        counts_differ |= member->graph->kernel_count != group->graph->kernel_count;
        if (!member->marked)
            continue;
        member->launch = extent_of(member->marked, arena);
        kernels_differ |= strcmp(member->marked->short_name, group->marked->short_name) != 0;
        extents_differ |= strcmp(member->launch, group->launch) != 0;
        member->graph->mark = arena_format(&trace->arena, "%.100s: %s", member->marked->short_name,
                                           node_shape(member->marked).text);
    }
    for (struct member *member = group; member < group + count; member++) {
        struct strbuf kernels = {""};
        strbuf_join_count(&kernels, (int64_t)member->graph->kernel_count, "kernel");
        if (!extents_differ)
            member->launch = counts_differ    ? arena_text(arena, kernels.text)
                             : kernels_differ ? member->marked->short_name
                                              : "";
    }
}

/* The end of the run of members that share the first one's stem, and with `is_group`, contents. */
static size_t run_length(const struct member *members, size_t count, bool is_group)
{
    size_t length = 1;
    while (length < count && !text_compare(members[length].stem, members->stem) &&
           !(is_group && text_compare(members[length].contents, members->contents)))
        length++;
    return length;
}

static void family_describe(struct member *family, size_t count, struct trace *trace,
                            struct arena *arena)
{
    for (size_t i = 0; i < count && count > 1 && *family->stem; i++)
        family[i].contents = contents_of(family[i].graph, arena);
    qsort(family, count, sizeof *family, by_group);
    bool is_one_group = run_length(family, count, true) == count;
    for (size_t i = 0; i < count && is_one_group; i++)
        family[i].contents = "";
    for (size_t start = 0, length; start < count; start += length) {
        length = run_length(family + start, count - start, true);
        group_describe(family + start, length, trace, arena);
    }
}

/* As the agent numbers them: `name` itself at first, then "name #2". */
static const char *name_number(struct key_table *uses, const char *name, struct arena *arena)
{
    for (size_t count; (count = ++key_table_entry(uses, hash_text(0, name))->count) > 1;)
        name = arena_format(arena, "%s #%zu", name, count);
    return name;
}

static void names_set(struct trace *trace, const struct member *members, size_t count,
                      struct arena *arena)
{
    const char **wanted = arena_array(arena, trace->graph_count, sizeof *wanted);
    for (const struct member *member = members; member < members + count; member++)
        if (*member->stem && (*member->contents || *member->launch))
            wanted[member->graph->index] =
                arena_format(&trace->arena, "%s (%s%s%s)", member->stem, member->contents,
                             *member->contents && *member->launch ? ", " : "", member->launch);

    struct key_table numbered = {0}, told_apart = {0};
    for (struct graph *graph = trace->graphs; graph < trace->graphs + trace->graph_count; graph++) {
        const char *stem = stem_of(graph, &trace->arena);
        if (*stem)
            graph->numbered_name = name_number(&numbered, stem, &trace->arena);
        graph->name = name_number(
            &told_apart, wanted[graph->index] ? wanted[graph->index] : graph->numbered_name,
            &trace->arena);
    }
    key_table_free(&numbered);
    key_table_free(&told_apart);
}

void graphs_name(struct trace *trace)
{
    struct arena arena = {0};
    struct member *members = arena_array(&arena, trace->graph_count, sizeof *members);
    size_t count = 0;
    for (struct graph *graph = trace->graphs; graph < trace->graphs + trace->graph_count; graph++) {
        graph->mark = NULL;
        if (graph->id != 0 && !graph->failed && graph->kernel_count > 0)
            members[count++] = (struct member){graph, stem_of(graph, &arena), ""};
    }
    qsort(members, count, sizeof *members, by_group);
    for (size_t start = 0, length; start < count; start += length) {
        length = run_length(members + start, count - start, false);
        family_describe(members + start, length, trace, &arena);
    }
    names_set(trace, members, count, &arena);
    arena_free(&arena);

    for (struct node *node = trace->nodes; node < trace->nodes + trace->node_count; node++)
        if (node->target && node->kind == NODE_GRAPH_LAUNCH) {
            node->name = node->target->numbered_name;
            node->short_name = node->target->name;
        }
}
