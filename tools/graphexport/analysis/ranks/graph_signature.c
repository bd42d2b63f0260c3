#include "analysis/ranks/graph_signature.h"

#include "base/units.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static bool is_counted(const struct step *step, const struct node *node)
{
    if (node->graph->id != 0)
        return !node_is_scope(node);
    return node_is_gpu_work(node) && step_has(step, node);
}

static bool is_dependency(const struct edge *edge)
{
    return edge->src->graph->id != 0 && edge->kind == EDGE_DEPENDS;
}

/* A captured copy's direction may be known only from the record of a run. */
static bool goes_by_kind(const struct node *node)
{
    return node->graph->id != 0 && node->kind == NODE_MEMCPY;
}

static const char *short_name(const struct node *node)
{
    return goes_by_kind(node) ? node_kind_name(node->kind) : node->short_name;
}

static uint64_t node_hash(const struct node *node)
{
    bool is_captured = node->graph->id != 0;
    uint64_t hash = XXH3_64bits_withSeed(node->path, strlen(node->path), is_captured);
    const char *name = goes_by_kind(node) ? node_kind_name(node->kind) : node->name;
    hash = XXH3_64bits_withSeed(name, strlen(name), hash);
    if (is_captured && node->kernel) {
        hash = XXH3_64bits_withSeed(node->kernel->grid, sizeof node->kernel->grid, hash);
        hash = XXH3_64bits_withSeed(node->kernel->block, sizeof node->kernel->block, hash);
    }
    if (is_captured && node->transfer)
        hash = XXH3_64bits_withSeed(&node->transfer->size_bytes, sizeof(int64_t), hash);
    return hash;
}

static uint64_t edge_hash(const struct edge *edge)
{
    uint64_t ends[] = {node_hash(edge->src), node_hash(edge->dst)};
    return XXH3_64bits(ends, sizeof ends);
}

uint64_t graph_signature_hash(const struct step *step)
{
    const struct trace *trace = step->trace;
    uint64_t sum = 0;
    for (size_t i = 0; i < trace->node_count; i++)
        if (is_counted(step, &trace->nodes[i]))
            sum += node_hash(&trace->nodes[i]);
    for (size_t i = 0; i < trace->edge_count; i++)
        if (is_dependency(&trace->edges[i]))
            sum += edge_hash(&trace->edges[i]);
    return sum;
}

static struct quantity dimensions_text(const int64_t size[3])
{
    struct quantity text = {"?"};
    if (is_known(size[0]) && is_known(size[1]) && is_known(size[2]))
        snprintf(text.text, sizeof text.text, "(%" PRIu32 ",%" PRIu32 ",%" PRIu32 ")",
                 (uint32_t)size[0], (uint32_t)size[1], (uint32_t)size[2]);
    return text;
}

/* The caller frees it. */
static char *node_describe(const struct node *node)
{
    if (node->graph->id != 0 && node->kernel)
        return memory_format("%s <<<%s,%s>>>", node->short_name,
                             dimensions_text(node->kernel->grid).text,
                             dimensions_text(node->kernel->block).text);
    if (node->graph->id != 0 && node->transfer)
        return memory_format("%s of %s B", short_name(node),
                             count_text(node->transfer->size_bytes).text);
    return memory_text(short_name(node));
}

/* Copies the feature and its text into a census that has room. */
static void entry_append(struct graph_signature *signature, struct signature_entry entry)
{
    entry.scope = arena_text(&signature->arena, entry.scope);
    entry.description = arena_text(&signature->arena, entry.description);
    signature->entries[signature->count++] = entry;
}

static int by_hash(const void *left_item, const void *right_item)
{
    const struct signature_entry *left = left_item;
    const struct signature_entry *right = right_item;
    return (left->hash > right->hash) - (left->hash < right->hash);
}

/* Sums the counts of equal features, and drops those that cancel. */
static void entries_merge(struct graph_signature *signature)
{
    struct signature_entry *entries = signature->entries;
    qsort(entries, signature->count, sizeof *entries, by_hash);
    size_t kept = 0;
    for (size_t i = 0; i < signature->count;) {
        struct signature_entry sum = entries[i++];
        for (; i < signature->count && entries[i].hash == sum.hash; i++)
            sum.count += entries[i].count;
        if (sum.count != 0)
            entries[kept++] = sum;
    }
    signature->count = kept;
}

struct graph_signature graph_signature_create(const struct step *step)
{
    const struct trace *trace = step->trace;
    struct graph_signature signature = {
        .entries = memory_array(trace->node_count + trace->edge_count, sizeof *signature.entries)};
    for (size_t i = 0; i < trace->node_count; i++) {
        const struct node *node = &trace->nodes[i];
        if (!is_counted(step, node))
            continue;
        char *description = node_describe(node);
        entry_append(&signature,
                     (struct signature_entry){node_hash(node), node->path, description,
                                              .is_captured = node->graph->id != 0, .count = 1});
        free(description);
    }
    for (size_t i = 0; i < trace->edge_count; i++) {
        const struct edge *edge = &trace->edges[i];
        if (!is_dependency(edge))
            continue;
        char *description =
            memory_format("dependency of %s on %s", short_name(edge->dst), short_name(edge->src));
        entry_append(&signature, (struct signature_entry){edge_hash(edge), edge->dst->path,
                                                          description, .is_captured = true,
                                                          .is_dependency = true, .count = 1});
        free(description);
    }
    entries_merge(&signature);
    return signature;
}

static int by_scope(const void *left_item, const void *right_item)
{
    const struct signature_entry *left = left_item;
    const struct signature_entry *right = right_item;
    int order = strcmp(left->scope, right->scope);
    order = order ? order : strcmp(left->description, right->description);
    return order ? order : by_hash(left, right);
}

struct graph_signature graph_signature_subtract(const struct graph_signature *signature,
                                                const struct graph_signature *usual)
{
    struct graph_signature both = {
        .entries = memory_array(signature->count + usual->count, sizeof *both.entries)};
    for (size_t i = 0; i < signature->count; i++)
        both.entries[both.count++] = signature->entries[i];
    for (size_t i = 0; i < usual->count; i++) {
        both.entries[both.count] = usual->entries[i];
        both.entries[both.count++].count *= -1;
    }
    entries_merge(&both);

    bool nodes_differ = false;
    for (size_t i = 0; i < both.count; i++)
        nodes_differ |= !both.entries[i].is_dependency;
    struct graph_signature difference = {.entries = memory_array(both.count, sizeof *both.entries)};
    for (size_t i = 0; i < both.count; i++)
        if (!nodes_differ || !both.entries[i].is_dependency)
            entry_append(&difference, both.entries[i]);
    graph_signature_free(&both);
    qsort(difference.entries, difference.count, sizeof *difference.entries, by_scope);
    return difference;
}

void graph_signature_free(struct graph_signature *signature)
{
    free(signature->entries);
    arena_free(&signature->arena);
    *signature = (struct graph_signature){0};
}
