#include "model/outline/outline.h"

#include "model/outline/stages.h"

#include <math.h>
#include <stdlib.h>

/* The shown item that stands for a node other than a scope; NULL if there is none. */
static const struct item *outline_find(const struct outline *outline, const struct node *node)
{
    const struct item *item = outline->by_node[node->graph_index];
    while (item && item->folded_into)
        item = item->folded_into;
    for (const struct item *outer = item; outer; outer = outer->parent)
        if (outer->closed)
            item = outer;
    return item;
}

static int64_t nodes_total_ns(const struct outline *outline)
{
    const struct graph *graph = outline->graph;
    int64_t total_ns = UNKNOWN;
    for (size_t i = 0; i < graph->node_count; i++)
        if (!node_is_scope(graph->nodes[i]) && !node_is_owner(graph->nodes[i]))
            total_ns = known_add(total_ns, outline_total_ns(outline, graph->nodes[i]));
    return total_ns;
}

/* Closes each item of which the selection shows nothing inside. Returns whether it shows `item`. */
static bool depth_apply(struct item *item, const struct selection *selection)
{
    bool shows_content = false;
    for (struct item *child = item->first_child; child; child = child->next_sibling)
        shows_content |= depth_apply(child, selection);
    if (item->first_child && !shows_content && item->kind != ITEM_ROOT)
        item->closed = true;
    bool has_own_node = item->node && item->kind != ITEM_BODY;
    return shows_content || (has_own_node && selection_shows(selection, item->node));
}

static void idle_scopes_close(struct outline *outline)
{
    for (size_t i = 1; i < outline->item_count && outline->root->work_count > 0; i++) {
        struct item *item = outline->items[i];
        item->closed |= item->work_count == 0 && item->first_child;
    }
}

/* The boxes that there would be if only `levels` levels below `item` were shown. */
static size_t boxes_count(const struct item *item, int levels)
{
    if (!item_content(item) || levels == 0)
        return 1;
    size_t count = 0;
    for (const struct item *child = item->first_child; child; child = child->next_sibling)
        count += boxes_count(child, levels - 1);
    return count;
}

static void levels_close(struct item *item, int levels)
{
    item->closed |= levels == 0 && item->first_child;
    for (struct item *child = item->first_child; child && levels > 0; child = child->next_sibling)
        levels_close(child, levels - 1);
}

static void boxes_limit(struct outline *outline, size_t max_boxes)
{
    outline->box_count = boxes_count(outline->root, INT32_MAX);
    if (max_boxes == 0 || outline->box_count <= max_boxes)
        return;
    int levels = 1;
    while (boxes_count(outline->root, levels + 1) <= max_boxes)
        levels++;
    size_t box_count = boxes_count(outline->root, levels);
    if (box_count < outline->box_count) {
        levels_close(outline->root, levels);
        outline->closed_depth = levels;
        outline->box_count = box_count;
    }
}

static int link_compare_ends(const struct item_link *left, const struct item_link *right)
{
    return ORDER_BY(COMPARE(left->src->serial, right->src->serial),
                    COMPARE(left->dst->serial, right->dst->serial),
                    COMPARE(left->edge->kind, right->edge->kind));
}

static int link_compare(const void *left_item, const void *right_item)
{
    const struct item_link *left = left_item, *right = right_item;
    return ORDER_BY(link_compare_ends(left, right), COMPARE(left->edge, right->edge));
}

static void links_collect(struct outline *outline)
{
    const struct graph *graph = outline->graph;
    struct item_link *links = arena_array(&outline->arena, graph->edge_count, sizeof *links);
    size_t count = 0;
    for (size_t i = 0; i < graph->edge_count; i++) {
        const struct edge *edge = &graph->edges[i];
        struct item_link link = {outline_find(outline, edge->src), outline_find(outline, edge->dst),
                                 edge};
        bool is_inside_box = link.src == link.dst && link.src && link.src->closed;
        if (link.src && link.dst && !is_inside_box && !outline->edge_is_folded[i])
            links[count++] = link;
    }
    qsort(links, count, sizeof *links, link_compare);

    outline->links = links;
    for (size_t i = 0; i < count; i++)
        if (i == 0 || link_compare_ends(&links[outline->link_count - 1], &links[i]) != 0)
            links[outline->link_count++] = links[i];
}

struct outline *outline_create(const struct graph *graph, const struct selection *selection,
                               const struct outline_options *options)
{
    struct outline *outline = memory_array(1, sizeof *outline);
    outline->graph = graph;
    outline->times = options->times;
    outline->graph_ns = nodes_total_ns(outline);
    outline->edge_is_folded = arena_array(&outline->arena, graph->edge_count, sizeof(bool));
    outline_nest(outline, selection, options->hide_callers);
    if (options->fold)
        outline_fold(outline);
    if (selection)
        depth_apply(outline->root, selection);
    if (options->close_idle_scopes)
        idle_scopes_close(outline);
    boxes_limit(outline, options->max_boxes);
    links_collect(outline);
    return outline;
}

void outline_free(struct outline *outline)
{
    arena_free(&outline->arena);
    free(outline);
}
