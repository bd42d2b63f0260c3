#include "model/outline/graph_suffix.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"

struct same_name_graph {
    const struct graph *graph;
    size_t stem_length; /* of its name without " #N" */
    size_t cursor;      /* in graph->nodes: just past the node being compared */
};

static size_t stem_length(const struct graph *graph)
{
    if (graph_is_nameless(graph))
        return 0;
    const char *name = graph->name;
    size_t length = strlen(name);
    size_t end = length;
    while (end > 0 && isdigit((unsigned char)name[end - 1]))
        end--;
    return end < length && end >= 2 && strncmp(name + end - 2, " #", 2) == 0 ? end - 2 : length;
}

static int stem_compare(const void *left_member, const void *right_member)
{
    const struct same_name_graph *left = left_member;
    const struct same_name_graph *right = right_member;
    if (left->stem_length != right->stem_length)
        return left->stem_length < right->stem_length ? -1 : 1;
    return memcmp(left->graph->name, right->graph->name, left->stem_length);
}

static size_t distinct_count(int64_t *hashes, size_t count)
{
    qsort(hashes, count, sizeof *hashes, integer_compare);
    size_t distinct = 1;
    for (size_t i = 1; i < count; i++)
        distinct += hashes[i] != hashes[i - 1];
    return distinct;
}

/* The suffix that the graph's next kernel or transfer would give; empty if it has no more. */
static struct strbuf suffix_next(struct same_name_graph *member)
{
    struct strbuf suffix = {""};
    while (!*suffix.text && member->cursor < member->graph->node_count) {
        const struct node *node = member->graph->nodes[member->cursor++];
        if (node->kernel || node->transfer)
            strbuf_join(&suffix, "%.100s: %s", node->short_name, node_shape(node).text);
    }
    return suffix;
}

/* Compares the graphs node by node, as far as the shortest goes, and keeps the first node with the
 * most distinct values. So a grid that equals the batch size is preferred to one that rounds it
 * up. */
static void family_suffixes_set(struct strbuf *suffixes, struct same_name_graph *family,
                                size_t count)
{
    struct strbuf *candidates = memory_array(count, sizeof *candidates);
    int64_t *hashes = memory_array(count, sizeof *hashes);
    for (size_t best = 1; best < count;) {
        size_t read = 0;
        for (; read < count; read++) {
            candidates[read] = suffix_next(&family[read]);
            if (!*candidates[read].text)
                break;
            hashes[read] = (int64_t)hash_text(0, candidates[read].text);
        }
        if (read < count)
            break;
        size_t distinct = distinct_count(hashes, count);
        for (size_t i = 0; i < count && distinct > best; i++)
            suffixes[family[i].graph->index] = candidates[i];
        best = distinct > best ? distinct : best;
    }
    free(hashes);
    free(candidates);
}

struct strbuf *graph_suffixes_create(const struct trace *trace)
{
    struct strbuf *suffixes = memory_array(trace->graph_count, sizeof *suffixes);
    struct same_name_graph *members = memory_array(trace->graph_count, sizeof *members);
    size_t count = 0;
    for (size_t i = 0; i < trace->graph_count; i++) {
        const struct graph *graph = &trace->graphs[i];
        if (graph->id != 0 && !graph->failed && graph->kernel_count > 0)
            members[count++] = (struct same_name_graph){graph, stem_length(graph), 0};
    }
    qsort(members, count, sizeof *members, stem_compare);
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && stem_compare(&members[start], &members[end]) == 0)
            end++;
        family_suffixes_set(suffixes, &members[start], end - start);
    }
    free(members);
    return suffixes;
}
