#include "export/html/views.h"

#include "export/html/diagram.h"

#include <stdlib.h>

enum {
    COMFORTABLE_BOXES = 64, /* deeper levels are opened while a view has no more than this */
    MAX_OPEN_LEVELS = 8,
    DIAGRAM_MAX_ARROWS = 3 * DIAGRAM_MAX_BOXES,
};

struct item_list {
    const struct item **items;
    size_t count, capacity;
};

/* What stands for an item in the view that is being made. */
struct representative {
    const struct item *item; /* a box or an open item */
    size_t diagram;          /* on which that begins */
};

struct placed_arrow {
    struct diagram_arrow arrow;
    size_t diagram;
};

struct view {
    const struct outline *outline;
    const struct item *focus;
    struct item_list boxes;
    struct representative *representatives; /* by serial, from the focus's on */
    struct placed_arrow *arrows;
    size_t arrow_count, arrow_capacity;
};

static void list_add(struct item_list *list, const struct item *item)
{
    APPEND(list->items, list->count, list->capacity) = item;
}

/* A layer, and whatever stands for several, is a box until the reader opens it. */
static bool item_is_open(const struct item *item, int levels)
{
    if (item->kind == ITEM_REPEAT)
        return true;
    return levels > 1 && item_content(item) && item->repeats < 2 && item->work_count > 0 &&
           item->node->kind != NODE_LAYER;
}

static size_t boxes_count(const struct item *outer, int levels)
{
    size_t count = 0;
    for (const struct item *child = outer->first_child; child; child = child->next_sibling)
        count += item_is_open(child, levels)
                     ? boxes_count(child, levels - (child->kind != ITEM_REPEAT))
                     : 1;
    return count;
}

static void boxes_collect(struct view *view, const struct item *outer, int levels)
{
    for (const struct item *child = outer->first_child; child; child = child->next_sibling) {
        bool is_open = item_is_open(child, levels);
        size_t span = child->kind == ITEM_REPEAT ? 0 : is_open ? 1 : child->span;
        for (size_t i = 0; i < span; i++)
            view->representatives[child->serial - view->focus->serial + i] =
                (struct representative){child, view->boxes.count / DIAGRAM_MAX_BOXES};
        if (is_open)
            boxes_collect(view, child, levels - (child->kind != ITEM_REPEAT));
        else
            list_add(&view->boxes, child);
    }
}

static void boxes_choose(struct view *view)
{
    int levels = 1;
    while (levels < MAX_OPEN_LEVELS && boxes_count(view->focus, levels + 1) <= COMFORTABLE_BOXES)
        levels++;
    boxes_collect(view, view->focus, levels);

    /* An item that was folded into another comes after that one, whose representative is then
     * set. */
    size_t first = view->focus->serial;
    for (size_t i = 1; i < view->focus->span; i++)
        if (!view->representatives[i].item)
            view->representatives[i] =
                view->representatives[view->outline->items[first + i]->folded_into->serial - first];
}

static void arrow_consider(struct view *view, struct representative src, const struct edge *edge)
{
    const struct outline *outline = view->outline;
    const struct item *target = outline->by_node[edge->dst->graph_index];
    size_t first = view->focus->serial;
    if (!target || target->serial <= first || target->serial >= first + view->focus->span ||
        outline->edge_is_folded[edge - outline->graph->edges])
        return;
    struct representative dst = view->representatives[target->serial - first];
    if (dst.item == src.item)
        return;
    APPEND(view->arrows, view->arrow_count, view->arrow_capacity) = (struct placed_arrow){
        .arrow = {src.item, dst.item, edge},
        .diagram = src.diagram == dst.diagram ? src.diagram : SIZE_MAX,
    };
}

static int arrow_compare_ends(const struct placed_arrow *left, const struct placed_arrow *right)
{
    return ORDER_BY(COMPARE(left->diagram, right->diagram),
                    COMPARE(left->arrow.src->serial, right->arrow.src->serial),
                    COMPARE(left->arrow.dst->serial, right->arrow.dst->serial));
}

static int arrow_compare(const void *left_item, const void *right_item)
{
    const struct placed_arrow *left = left_item, *right = right_item;
    return ORDER_BY(arrow_compare_ends(left, right), COMPARE(left->arrow.edge, right->arrow.edge));
}

/* Leaves one arrow for each pair of ends, by diagram. Those between two diagrams come last. */
static void arrows_collect(struct view *view)
{
    for (size_t i = 1; i < view->focus->span; i++) {
        const struct item *item = view->outline->items[view->focus->serial + i];
        bool has_edges = item->kind == ITEM_WORK || item->kind == ITEM_OWNER;
        for (size_t j = 0; has_edges && j < item->node->out_count; j++)
            arrow_consider(view, view->representatives[i], &item->node->out[j]);
    }
    if (view->arrow_count == 0)
        return;
    qsort(view->arrows, view->arrow_count, sizeof *view->arrows, arrow_compare);
    size_t kept = 1;
    for (size_t i = 1; i < view->arrow_count; i++)
        if (arrow_compare_ends(&view->arrows[kept - 1], &view->arrows[i]) != 0)
            view->arrows[kept++] = view->arrows[i];
    view->arrow_count = kept;
}

static json_t *diagrams_json(const struct view *view, struct layouts *layouts)
{
    json_t *diagrams = json_array();
    size_t next_arrow = 0;
    size_t drawn_count = 0;
    for (size_t index = 0; index * DIAGRAM_MAX_BOXES < view->boxes.count; index++) {
        struct diagram_arrow arrows[DIAGRAM_MAX_ARROWS];
        size_t boxes_left = view->boxes.count - index * DIAGRAM_MAX_BOXES;
        struct diagram diagram = {
            .focus = view->focus,
            .boxes = view->boxes.items + index * DIAGRAM_MAX_BOXES,
            .box_count = boxes_left < DIAGRAM_MAX_BOXES ? boxes_left : DIAGRAM_MAX_BOXES,
            .arrows = arrows,
        };
        for (; next_arrow < view->arrow_count && view->arrows[next_arrow].diagram == index;
             next_arrow++)
            if (diagram.arrow_count < DIAGRAM_MAX_ARROWS)
                arrows[diagram.arrow_count++] = view->arrows[next_arrow].arrow;
        json_t *drawn = diagram_json(&diagram, layouts);
        drawn_count += json_array_size(json_object_get(drawn, "edges"));
        json_array_append_new(diagrams, drawn);
    }
    return json_pack("{so sI}", "diagrams", diagrams, "edges_left_out",
                     (json_int_t)(view->arrow_count - drawn_count));
}

/* Adds the boxes that can be opened to `pending`. */
static json_t *view_json(const struct outline *outline, const struct item *focus,
                         struct layouts *layouts, struct item_list *pending)
{
    struct view view = {
        .outline = outline,
        .focus = focus,
        .representatives = memory_array(focus->span, sizeof *view.representatives),
    };
    boxes_choose(&view);
    arrows_collect(&view);
    json_t *result = diagrams_json(&view, layouts);
    for (size_t i = 0; i < view.boxes.count; i++)
        if (view.boxes.items[i]->first_child)
            list_add(pending, view.boxes.items[i]);
    free(view.arrows);
    free(view.representatives);
    free(view.boxes.items);
    return result;
}

/* Breadth first, so that the outer views are laid out if not all can be. */
json_t *views_json(const struct outline *outline, struct layouts *layouts)
{
    json_t *views = json_object();
    struct item_list pending = {0};
    list_add(&pending, outline->root);
    for (size_t i = 0; i < pending.count; i++) {
        const struct item *focus = pending.items[i];
        char serial[24];
        snprintf(serial, sizeof serial, "%zu", focus->serial);
        json_object_set_new(views, serial, view_json(outline, focus, layouts, &pending));
    }
    free(pending.items);
    return views;
}
