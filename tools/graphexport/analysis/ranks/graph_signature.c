#include "analysis/ranks/graph_signature.h"

#include "base/hash.h"
#include "base/strbuf.h"
#include "base/units.h"
#include "trace/signature.h"

#include <inttypes.h>
#include <stdlib.h>

/* By node index. The caller frees it. */
static bool *counted_nodes_mark(const struct step_profile *profile)
{
    const struct trace *trace = profile->steps->trace;
    bool *is_counted = memory_array(trace->node_count, sizeof *is_counted);
    for (size_t i = 0; i < trace->node_count; i++)
        is_counted[i] = trace->nodes[i].graph->id != 0 && !node_is_scope(&trace->nodes[i]) &&
                        trace->nodes[i].kind != NODE_FUNCTION;
    for (const struct call *call = profile->calls; call < profile->calls + profile->call_count;
         call++)
        is_counted[call->node->index] |= node_is_gpu_work(call->node) && call->runs >= 0.5;
    return is_counted;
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
    uint64_t hash = hash_text(is_captured, node->path);
    hash = hash_number(hash, goes_by_kind(node) ? node->kind : work_identity(node));
    return is_captured ? hash_number(hash, work_shape(node)) : hash;
}

static uint64_t edge_hash(const struct edge *edge)
{
    return hash_number(node_hash(edge->src), node_hash(edge->dst));
}

uint64_t graph_signature_hash(const struct step_profile *profile)
{
    const struct trace *trace = profile->steps->trace;
    bool *is_counted = counted_nodes_mark(profile);
    uint64_t sum = 0;
    for (size_t i = 0; i < trace->node_count; i++)
        if (is_counted[i])
            sum += node_hash(&trace->nodes[i]);
    for (size_t i = 0; i < trace->edge_count; i++)
        if (is_dependency(&trace->edges[i]))
            sum += edge_hash(&trace->edges[i]);
    free(is_counted);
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

/* As CUDA C++ launches it, with all that work_shape() tells apart. */
static const char *kernel_describe(const struct node *node, struct arena *arena)
{
    const struct kernel *kernel = node->kernel;
    struct strbuf text = {""};
    strbuf_add(&text, "<<<%s,%s", dimensions_text(kernel->grid).text,
               dimensions_text(kernel->block).text);
    if (kernel->dynamic_shared_bytes > 0)
        strbuf_add(&text, ",%" PRId64, kernel->dynamic_shared_bytes);
    strbuf_add(&text, ">>>");
    if (kernel->cluster[0] > 1 || kernel->cluster[1] > 1 || kernel->cluster[2] > 1)
        strbuf_add(&text, " in clusters of %s", dimensions_text(kernel->cluster).text);
    return arena_format(arena, "%s %s", node->short_name, text.text);
}

static const char *node_describe(const struct node *node, struct arena *arena)
{
    if (node->graph->id != 0 && node->kernel)
        return kernel_describe(node, arena);
    if (node->graph->id != 0 && node->transfer)
        return arena_format(arena, "%s of %s B", short_name(node),
                            count_text(node->transfer->size_bytes).text);
    return arena_text(arena, short_name(node));
}

/* Copies the entry and its text into a signature that has room. */
static void entry_append(struct graph_signature *signature, struct signature_entry entry)
{
    entry.scope = arena_text(&signature->arena, entry.scope);
    entry.description = arena_text(&signature->arena, entry.description);
    signature->entries[signature->count++] = entry;
}

static int by_hash(const void *left_item, const void *right_item)
{
    const struct signature_entry *left = left_item, *right = right_item;
    return COMPARE(left->hash, right->hash);
}

/* Sums the counts of equal entries, and drops those that cancel. */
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

struct graph_signature graph_signature_create(const struct step_profile *profile)
{
    const struct trace *trace = profile->steps->trace;
    bool *is_counted = counted_nodes_mark(profile);
    struct graph_signature signature = {
        .entries = memory_array(trace->node_count + trace->edge_count, sizeof *signature.entries)};
    for (size_t i = 0; i < trace->node_count; i++) {
        const struct node *node = &trace->nodes[i];
        if (!is_counted[i])
            continue;
        const char *description = node_describe(node, &signature.arena);
        entry_append(&signature,
                     (struct signature_entry){node_hash(node), node->path, description,
                                              .is_captured = node->graph->id != 0, .count = 1});
    }
    for (size_t i = 0; i < trace->edge_count; i++) {
        const struct edge *edge = &trace->edges[i];
        if (!is_dependency(edge))
            continue;
        const char *description = arena_format(&signature.arena, "dependency of %s on %s",
                                               short_name(edge->dst), short_name(edge->src));
        entry_append(&signature, (struct signature_entry){edge_hash(edge), edge->dst->path,
                                                          description, .is_captured = true,
                                                          .is_dependency = true, .count = 1});
    }
    free(is_counted);
    entries_merge(&signature);
    return signature;
}

static int by_scope(const void *left_item, const void *right_item)
{
    const struct signature_entry *left = left_item, *right = right_item;
    return ORDER_BY(text_compare(left->scope, right->scope),
                    text_compare(left->description, right->description),
                    COMPARE(left->hash, right->hash));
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
