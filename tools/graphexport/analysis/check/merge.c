/* Findings that differ only in their node or their layer become one. */
#include "analysis/check/context.h"
#include "trace/names.h"

#include <math.h>
#include <stdlib.h>

struct entry {
    struct finding finding;
    const char *pattern;
    size_t serial;
};

/* Amounts for one replay of different graphs do not add up. */
static int likeness_order(const struct entry *left_entry, const struct entry *right_entry)
{
    const struct finding *left = &left_entry->finding, *right = &right_entry->finding;
    return ORDER_BY(COMPARE(left->kind, right->kind), COMPARE(left->period, right->period),
                    left->period == PERIOD_REPLAY ? COMPARE(left->graph, right->graph) : 0,
                    text_compare(left_entry->pattern, right_entry->pattern),
                    text_compare(left->detail, right->detail));
}

static int by_likeness(const void *left_item, const void *right_item)
{
    const struct entry *left = left_item, *right = right_item;
    return ORDER_BY(likeness_order(left, right), COMPARE(left->serial, right->serial));
}

static double cost_ns(const struct finding *finding)
{
    return real_add(real_add(finding->gpu_ns, finding->host_ns), 0);
}

static int by_kind_and_cost(const void *left_item, const void *right_item)
{
    const struct finding *left = left_item, *right = right_item;
    return ORDER_BY(COMPARE(left->kind, right->kind), COMPARE(cost_ns(right), cost_ns(left)),
                    text_compare(left->scope, right->scope),
                    text_compare(left->detail, right->detail));
}

static void layers_name(struct finding *finding, const char *pattern, struct arena *arena)
{
    int64_t *layers = memory_array(finding->node_count, sizeof *layers);
    for (size_t i = 0; i < finding->node_count; i++)
        layers[i] = finding->nodes[i]->layer;
    finding->scope = pattern;
    finding->layers = layer_list(layers, finding->node_count, arena);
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
        real_add_to(&sum.gpu_ns, part->gpu_ns);
        real_add_to(&sum.host_ns, part->host_ns);
        real_add_to(&sum.bytes, part->bytes);
        sum.timing |= part->timing;
        if (part->node_count > 0)
            sum.nodes[sum.node_count++] = part->nodes[0];
        scopes_differ |= text_compare(part->scope, sum.scope) != 0;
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
        const char *pattern = finding->node_count > 0
                                  ? layer_pattern(finding->nodes[0], &findings->arena)
                                  : finding->scope;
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

    free(entries);
}
