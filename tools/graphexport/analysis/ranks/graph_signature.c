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

uint64_t census_fingerprint(const struct step *step)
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
static void feature_append(struct census *census, struct feature feature)
{
    feature.scope = arena_text(&census->arena, feature.scope);
    feature.description = arena_text(&census->arena, feature.description);
    census->features[census->count++] = feature;
}

static int by_hash(const void *left_item, const void *right_item)
{
    const struct feature *left = left_item;
    const struct feature *right = right_item;
    return (left->hash > right->hash) - (left->hash < right->hash);
}

/* Sums the counts of equal features, and drops those that cancel. */
static void features_merge(struct census *census)
{
    struct feature *features = census->features;
    qsort(features, census->count, sizeof *features, by_hash);
    size_t kept = 0;
    for (size_t i = 0; i < census->count;) {
        struct feature sum = features[i++];
        for (; i < census->count && features[i].hash == sum.hash; i++)
            sum.count += features[i].count;
        if (sum.count != 0)
            features[kept++] = sum;
    }
    census->count = kept;
}

struct census census_take(const struct step *step)
{
    const struct trace *trace = step->trace;
    struct census census = {
        .features = memory_array(trace->node_count + trace->edge_count, sizeof *census.features)};
    for (size_t i = 0; i < trace->node_count; i++) {
        const struct node *node = &trace->nodes[i];
        if (!is_counted(step, node))
            continue;
        char *description = node_describe(node);
        feature_append(&census, (struct feature){node_hash(node), node->path, description,
                                                 .is_captured = node->graph->id != 0, .count = 1});
        free(description);
    }
    for (size_t i = 0; i < trace->edge_count; i++) {
        const struct edge *edge = &trace->edges[i];
        if (!is_dependency(edge))
            continue;
        char *description =
            memory_format("dependency of %s on %s", short_name(edge->dst), short_name(edge->src));
        feature_append(&census,
                       (struct feature){edge_hash(edge), edge->dst->path, description,
                                        .is_captured = true, .is_dependency = true, .count = 1});
        free(description);
    }
    features_merge(&census);
    return census;
}

static int by_scope(const void *left_item, const void *right_item)
{
    const struct feature *left = left_item;
    const struct feature *right = right_item;
    int order = strcmp(left->scope, right->scope);
    order = order ? order : strcmp(left->description, right->description);
    return order ? order : by_hash(left, right);
}

struct census census_subtract(const struct census *census, const struct census *usual)
{
    struct census both = {.features =
                              memory_array(census->count + usual->count, sizeof *both.features)};
    for (size_t i = 0; i < census->count; i++)
        both.features[both.count++] = census->features[i];
    for (size_t i = 0; i < usual->count; i++) {
        both.features[both.count] = usual->features[i];
        both.features[both.count++].count *= -1;
    }
    features_merge(&both);

    bool nodes_differ = false;
    for (size_t i = 0; i < both.count; i++)
        nodes_differ |= !both.features[i].is_dependency;
    struct census difference = {.features = memory_array(both.count, sizeof *both.features)};
    for (size_t i = 0; i < both.count; i++)
        if (!nodes_differ || !both.features[i].is_dependency)
            feature_append(&difference, both.features[i]);
    census_free(&both);
    qsort(difference.features, difference.count, sizeof *difference.features, by_scope);
    return difference;
}

void census_free(struct census *census)
{
    free(census->features);
    arena_free(&census->arena);
    *census = (struct census){0};
}
