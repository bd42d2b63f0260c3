/* Totals that need no pairing: operations with their time, casts by dtype pair, and bytes. */
#include "analysis/diff/stages.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct total_list {
    struct total *items;
    size_t count, capacity;
};

static struct total *total_add(struct total_list *list, enum total_kind kind, const char *name,
                               int side, double amount)
{
    if (list->count == 0 || list->items[list->count - 1].kind != kind ||
        text_compare(list->items[list->count - 1].name, name) != 0)
        APPEND(list->items, list->count, list->capacity) = (struct total){kind, name};
    list->items[list->count - 1].amounts[side] += amount;
    return &list->items[list->count - 1];
}

/* NULL for work that has no bytes to count. */
static const char *bytes_name(const struct node *node, struct arena *arena)
{
    if (node->kind == NODE_ALLOC)
        return "allocated";
    if (node->kind == NODE_MEMSET)
        return "set";
    if (node->kind != NODE_MEMCPY)
        return NULL;
    const char *direction = node->transfer->direction;
    return direction ? arena_format(arena, "copied %s", direction) : "copied";
}

/* Where one trace could not count the runs in a conditional, both take its assumed count, so that
 * no difference shows. */
static double counted_runs(const struct work *work)
{
    const struct work *match = work->match;
    bool follows_match =
        match && work->node->owner && work_is_uncounted(match) && !work_is_uncounted(work);
    return follows_match ? match->runs : work->runs;
}

static void work_count(struct total_list *list, const struct work *work, int side,
                       struct arena *arena)
{
    const struct node *node = work->node;
    double runs = counted_runs(work);
    struct total *op = total_add(list, TOTAL_OPS, node_operation(node), side, runs);
    if (node_is_gpu_work(node))
        figure_add(&op->busy[side], work->time, work->runs);
    if (work_is_cast(work)) {
        bool is_told = node_cast(node).src_dtype || node_cast(node).dst_dtype;
        total_add(list, TOTAL_CASTS,
                  is_told ? arena_text(arena, work_label(work).text) : UNKNOWN_DTYPES, side, runs);
    }
    const char *name = isnan(work->bytes) ? NULL : bytes_name(node, arena);
    if (name)
        total_add(list, TOTAL_BYTES, name, side, runs * work->bytes);
}

static int by_name(const void *left_item, const void *right_item)
{
    const struct total *left = left_item, *right = right_item;
    return ORDER_BY(COMPARE(left->kind, right->kind), text_compare(left->name, right->name));
}

static int by_difference(const void *left_item, const void *right_item)
{
    const struct total *left = left_item, *right = right_item;
    return ORDER_BY(COMPARE(left->kind, right->kind),
                    COMPARE(round(100 * fabs(right->amounts[SIDE_B] - right->amounts[SIDE_A])),
                            round(100 * fabs(left->amounts[SIDE_B] - left->amounts[SIDE_A]))),
                    text_compare(left->name, right->name));
}

void totals_count(struct comparison *comparison, struct arena *arena)
{
    struct total_list list = {0};
    total_add(&list, TOTAL_BYTES, "allocated", SIDE_A, 0);
    for (int name = 0; name < SIDE_COUNT; name++) {
        const struct diff_side *side = comparison->sides[name];
        for (size_t i = 0; i < side->work_count; i++)
            if (side->work[i].is_selected && !side->work[i].is_rare)
                work_count(&list, &side->work[i], name, arena);
    }
    qsort(list.items, list.count, sizeof(struct total), by_name);

    size_t count = 1;
    for (size_t i = 1; i < list.count; i++) {
        struct total *last = &list.items[count - 1];
        if (by_name(last, &list.items[i]) != 0)
            list.items[count++] = list.items[i];
        else
            for (int side = 0; side < SIDE_COUNT; side++) {
                last->amounts[side] += list.items[i].amounts[side];
                figure_add(&last->busy[side], list.items[i].busy[side], 1);
            }
    }
    qsort(list.items, count, sizeof(struct total), by_difference);
    comparison->totals = arena_array(arena, count, sizeof(struct total));
    comparison->total_count = count;
    memcpy(comparison->totals, list.items, count * sizeof(struct total));
    free(list.items);
}
