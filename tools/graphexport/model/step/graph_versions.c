#include "model/step/graph_versions.h"

#include "base/hash.h"

#include <stdlib.h>

enum {
    MAX_PREDECESSORS = 16 /* that are compared with a graph */
};

struct version {
    size_t first_event, last_event, replay_count;
    int64_t *functions, *sizes; /* sorted hashes of its work */
    size_t work_count;
    bool is_replaced;
};

uint64_t hash_size(uint64_t hash, const struct node *node)
{
    if (node->kernel)
        return hash_bytes(hash_bytes(hash, node->kernel->grid, sizeof node->kernel->grid),
                          node->kernel->block, sizeof node->kernel->block);
    return node->transfer ? hash_number(hash, (uint64_t)node->transfer->size_bytes) : hash;
}

static void work_hash(struct version *version, const struct graph *graph, struct arena *arena)
{
    if (version->functions)
        return;
    version->functions = arena_array(arena, graph->node_count, sizeof(int64_t));
    version->sizes = arena_array(arena, graph->node_count, sizeof(int64_t));
    for (size_t i = 0; i < graph->node_count; i++) {
        const struct node *node = graph->nodes[i];
        if (!node_is_gpu_work(node))
            continue;
        uint64_t hash = hash_text(0, node->name);
        version->functions[version->work_count] = (int64_t)hash;
        version->sizes[version->work_count++] = (int64_t)hash_size(hash, node);
    }
    qsort(version->functions, version->work_count, sizeof(int64_t), integer_compare);
    qsort(version->sizes, version->work_count, sizeof(int64_t), integer_compare);
}

/* Dice's coefficient of two sorted multisets. */
static double overlap(const int64_t *left, size_t left_count, const int64_t *right,
                      size_t right_count)
{
    size_t shared = 0;
    for (size_t i = 0, k = 0; i < left_count && k < right_count;) {
        int order = COMPARE(left[i], right[k]);
        shared += order == 0;
        i += order <= 0;
        k += order >= 0;
    }
    return shared ? 2 * (double)shared / (double)(left_count + right_count) : 0;
}

/* 0 if `next` is no version of `old`. Sizes may all drift where a version is short-lived, or is an
 * update. */
static double version_likeness(const struct version *old, const struct version *next,
                               bool is_update)
{
    double functions = overlap(old->functions, old->work_count, next->functions, next->work_count);
    double sizes = overlap(old->sizes, old->work_count, next->sizes, next->work_count);
    bool may_drift = is_update || (old->replay_count <= 2 && next->replay_count <= 2);
    return functions >= 0.8 && (sizes >= 0.5 || may_drift) ? functions + sizes : 0;
}

static const struct graph *predecessor_find(const struct events *events, struct version *versions,
                                            const struct graph *graph, struct arena *arena)
{
    struct version *next = &versions[graph->index];
    bool is_update = strcmp(graph->origin, "update") == 0;
    const struct graph *best = NULL;
    double best_likeness = 0;
    for (size_t back = 1; back <= graph->index && back <= MAX_PREDECESSORS; back++) {
        const struct graph *other = graph - back;
        struct version *old = &versions[other->index];
        if (old->replay_count == 0 || old->is_replaced || old->last_event > next->first_event ||
            (!is_update && graph->built_ns < events->items[old->last_event].host_ns))
            continue;
        work_hash(old, other, arena);
        work_hash(next, graph, arena);
        double likeness = version_likeness(old, next, is_update);
        if (likeness > best_likeness) {
            best = other;
            best_likeness = likeness;
        }
    }
    return best;
}

const struct graph **graph_originals_create(const struct events *events)
{
    const struct trace *trace = events->trace;
    struct arena arena = {0};
    struct version *versions = arena_array(&arena, trace->graph_count, sizeof *versions);
    for (size_t i = 0; i < events->count; i++) {
        const struct graph *graph = event_node(events, i)->target;
        if (!graph)
            continue;
        struct version *version = &versions[graph->index];
        if (version->replay_count++ == 0)
            version->first_event = i;
        version->last_event = i;
    }

    const struct graph **originals = memory_array(trace->graph_count, sizeof *originals);
    for (size_t i = 0; i < trace->graph_count; i++) {
        const struct graph *graph = &trace->graphs[i], *earlier = graph->same_as;
        if (!earlier && versions[i].replay_count > 0)
            earlier = predecessor_find(events, versions, graph, &arena);
        originals[i] = earlier && earlier < graph ? originals[earlier->index] : graph;
        if (earlier)
            versions[earlier->index].is_replaced = true;
    }
    arena_free(&arena);
    return originals;
}
