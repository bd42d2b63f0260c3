#include "model/step/find/graph_versions.h"

#include "base/hash.h"
#include "trace/names.h"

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
static double dice(const int64_t *left, size_t left_count, const int64_t *right, size_t right_count)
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
    double functions = dice(old->functions, old->work_count, next->functions, next->work_count);
    double sizes = dice(old->sizes, old->work_count, next->sizes, next->work_count);
    bool may_drift = is_update || (old->replay_count <= 2 && next->replay_count <= 2);
    return functions >= 0.8 && (sizes >= 0.5 || may_drift) ? functions + sizes : 0;
}

/* "decode #2" was built in the same scopes as "decode". */
static bool names_agree(const struct graph *left, const struct graph *right)
{
    if (graph_is_nameless(left) || graph_is_nameless(right))
        return graph_is_nameless(left) == graph_is_nameless(right);
    size_t length = strcspn(left->numbered_name, "#"),
           right_length = strcspn(right->numbered_name, "#");
    length -= length > 0 && left->numbered_name[length];
    right_length -= right_length > 0 && right->numbered_name[right_length];
    return length == right_length &&
           strncmp(left->numbered_name, right->numbered_name, length) == 0;
}

/* Whether `graph` was built, or updated, after the last replay of `old`. */
static bool takes_over(const struct events *events, const struct version *versions,
                       const struct graph *graph, const struct graph *old)
{
    const struct version *version = &versions[old->index];
    if (version->is_replaced || version->last_event > versions[graph->index].first_event)
        return false;
    return strcmp(graph->origin, "update") == 0 ||
           (names_agree(graph, old) &&
            known_or(graph->built_ns, INT64_MAX) >= events->items[version->last_event].host_ns);
}

/* The graph that it is most like, of those that it `must_take_over` from; else NULL. */
static const struct graph *predecessor_find(const struct events *events, struct version *versions,
                                            const struct graph *graph, bool must_take_over,
                                            struct arena *arena)
{
    struct version *next = &versions[graph->index];
    bool is_update = strcmp(graph->origin, "update") == 0;
    const struct graph *best = NULL;
    double best_likeness = 0;
    for (size_t back = 1; back <= graph->index && back <= MAX_PREDECESSORS; back++) {
        const struct graph *other = graph - back;
        struct version *old = &versions[other->index];
        if (old->replay_count == 0 ||
            (must_take_over && !takes_over(events, versions, graph, other)))
            continue;
        work_hash(old, other, arena);
        work_hash(next, graph, arena);
        double likeness = version_likeness(old, next, is_update && must_take_over);
        if (likeness > best_likeness) {
            best = other;
            best_likeness = likeness;
        }
    }
    return best;
}

struct graph_identity *graph_identities_find(const struct events *events, struct arena *arena)
{
    const struct trace *trace = events->trace;
    struct version *versions = arena_array(arena, trace->graph_count, sizeof *versions);
    for (size_t i = 0; i < events->count; i++) {
        if (events->items[i].type != EVENT_REPLAY || !event_node(events, i)->target)
            continue;
        struct version *version = &versions[event_node(events, i)->target->index];
        if (version->replay_count++ == 0)
            version->first_event = i;
        version->last_event = i;
    }

    struct graph_identity *identities = arena_array(arena, trace->graph_count, sizeof *identities);
    for (size_t i = 0; i < trace->graph_count; i++) {
        const struct graph *graph = &trace->graphs[i], *like = graph->same_as;
        identities[i] = (struct graph_identity){i, i};
        if (versions[i].replay_count == 0)
            continue;
        const struct graph *earlier = predecessor_find(events, versions, graph, true, arena);
        if (earlier) {
            identities[i] = identities[earlier->index];
            versions[earlier->index].is_replaced = true;
            continue;
        }
        /* Updates may come back to earlier sizes, as with each request's growing cache. */
        if (!like && strcmp(graph->origin, "update") == 0)
            like = predecessor_find(events, versions, graph, false, arena);
        if (like && like < graph)
            identities[i].look_alike = identities[like->index].look_alike;
    }
    return identities;
}
