/* Findings that differ only in their node or their layer become one. */
#include "analysis/check/context.h"
#include "trace/names.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct entry {
    struct finding finding;
    char *pattern;
    size_t serial;
};

static int text_order(const char *left, const char *right)
{
    return strcmp(left ? left : "", right ? right : "");
}

static int likeness_order(const struct entry *left, const struct entry *right)
{
    if (left->finding.kind != right->finding.kind)
        return left->finding.kind < right->finding.kind ? -1 : 1;
    if (left->finding.period != right->finding.period)
        return left->finding.period < right->finding.period ? -1 : 1;
    /* Amounts for one replay of different graphs do not add up. */
    if (left->finding.period == PERIOD_REPLAY && left->finding.graph != right->finding.graph)
        return left->finding.graph->id < right->finding.graph->id ? -1 : 1;
    int order = strcmp(left->pattern, right->pattern);
    return order ? order : text_order(left->finding.detail, right->finding.detail);
}

static int by_likeness(const void *left_item, const void *right_item)
{
    const struct entry *left = left_item;
    const struct entry *right = right_item;
    int order = likeness_order(left, right);
    return order ? order : left->serial < right->serial ? -1 : 1;
}

static double cost_ns(const struct finding *finding)
{
    return real_add(real_add(finding->gpu_ns, finding->host_ns), 0);
}

static int by_kind_and_cost(const void *left_item, const void *right_item)
{
    const struct finding *left = left_item;
    const struct finding *right = right_item;
    if (left->kind != right->kind)
        return left->kind < right->kind ? -1 : 1;
    if (cost_ns(left) != cost_ns(right))
        return cost_ns(left) > cost_ns(right) ? -1 : 1;
    int order = text_order(left->scope, right->scope);
    return order ? order : text_order(left->detail, right->detail);
}

static void layers_name(struct finding *finding, const char *pattern, struct arena *arena)
{
    int64_t *layers = memory_array(finding->node_count, sizeof *layers);
    for (size_t i = 0; i < finding->node_count; i++)
        layers[i] = finding->nodes[i]->layer;
    char *list = layer_list(layers, finding->node_count);
    finding->scope = arena_text(arena, pattern);
    finding->layers = arena_text(arena, list);
    free(list);
    free(layers);
}

static struct finding entries_merge(const struct entry *entries, size_t count, struct arena *arena)
{
    struct finding sum = entries[0].finding;
    if (count == 1)
        return sum;
    sum.nodes = arena_array(arena, count, sizeof(struct node *));
    sum.node_count = 0;
    sum.count = 0;
    sum.gpu_ns = sum.host_ns = sum.bytes = NAN;
    bool scopes_differ = false;
    for (size_t i = 0; i < count; i++) {
        const struct finding *part = &entries[i].finding;
        sum.count += part->count;
        sum.gpu_ns = real_add(sum.gpu_ns, part->gpu_ns);
        sum.host_ns = real_add(sum.host_ns, part->host_ns);
        sum.bytes = real_add(sum.bytes, part->bytes);
        sum.timing |= part->timing;
        if (part->node_count > 0)
            sum.nodes[sum.node_count++] = part->nodes[0];
        scopes_differ |= text_order(part->scope, sum.scope) != 0;
    }
    if (scopes_differ)
        layers_name(&sum, entries[0].pattern, arena);
    return sum;
}

void findings_merge(struct findings *findings)
{
    size_t count = findings->count;
    if (count == 0)
        return;
    struct entry *entries = memory_array(count, sizeof *entries);
    for (size_t i = 0; i < count; i++) {
        const struct finding *finding = &findings->items[i];
        char *pattern = finding->node_count > 0 ? layer_pattern(finding->nodes[0])
                                                : memory_text(finding->scope ? finding->scope : "");
        entries[i] = (struct entry){*finding, pattern, i};
    }
    qsort(entries, count, sizeof *entries, by_likeness);

    findings->count = 0;
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && likeness_order(&entries[start], &entries[end]) == 0)
            end++;
        findings->items[findings->count++] =
            entries_merge(&entries[start], end - start, &findings->arena);
    }
    qsort(findings->items, findings->count, sizeof *findings->items, by_kind_and_cost);
    for (size_t i = 0; i < count; i++)
        free(entries[i].pattern);
    free(entries);
}
