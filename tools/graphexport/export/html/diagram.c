#include "export/html/diagram.h"

#include <stdlib.h>

/* graph.js draws boxes of this size, 216 by 40 points. */
static const char digraph_head[] =
    "digraph{compound=true;newrank=true;ranksep=0.25;nodesep=0.2;nslimit=4;fontsize=10;\n"
    "node[shape=box,label=\"\",fixedsize=true,width=3,height=0.556];edge[arrowsize=0.6];\n";

enum {
    MAX_UNSEEN_EDGES = 2 * DIAGRAM_MAX_BOXES
};

struct cluster {
    const struct item *item;
    size_t first_box, last_box;
};

struct drawing {
    const struct diagram *diagram;
    FILE *out;
    struct cluster *clusters;
    size_t cluster_count, cluster_capacity;
    size_t unseen_count;
};

/* Where an arrow ends. */
struct arrow_end {
    size_t box;
    const struct cluster *cluster; /* NULL if it ends at the box itself */
};

/* The child of `outer` that is or holds `box`; NULL if there is none. */
static const struct item *child_towards(const struct item *outer, const struct item *box)
{
    while (box && box->parent != outer)
        box = box->parent;
    return box;
}

/* Writes the boxes from `next` on that lie under `outer`. Returns the first that does not. */
static size_t content_write(struct drawing *drawing, const struct item *outer, size_t next)
{
    const struct diagram *diagram = drawing->diagram;
    while (next < diagram->box_count) {
        const struct item *child = child_towards(outer, diagram->boxes[next]);
        if (!child)
            break;
        if (child == diagram->boxes[next]) {
            fprintf(drawing->out, "b%zu;", next++);
            continue;
        }
        size_t index = drawing->cluster_count++;
        drawing->clusters = memory_grow(drawing->clusters, index, &drawing->cluster_capacity,
                                        sizeof *drawing->clusters);
        fprintf(drawing->out, "subgraph cluster%zu{label=\"x\";", index);
        size_t end = content_write(drawing, child, next);
        fputs("}\n", drawing->out);
        drawing->clusters[index] = (struct cluster){child, next, end - 1};
        next = end;
    }
    return next;
}

/* False if the item is not in this diagram. */
static bool arrow_end_find(const struct drawing *drawing, const struct item *item, bool is_source,
                           struct arrow_end *end)
{
    for (size_t i = 0; i < drawing->diagram->box_count; i++) {
        if (drawing->diagram->boxes[i] == item) {
            *end = (struct arrow_end){i, NULL};
            return true;
        }
    }
    for (size_t i = 0; i < drawing->cluster_count; i++) {
        const struct cluster *cluster = &drawing->clusters[i];
        if (cluster->item == item) {
            *end = (struct arrow_end){is_source ? cluster->last_box : cluster->first_box, cluster};
            return true;
        }
    }
    return false;
}

static bool box_has_arrow(const struct diagram *diagram, size_t box, bool as_source)
{
    for (size_t i = 0; i < diagram->arrow_count; i++)
        if ((as_source ? diagram->arrows[i].src : diagram->arrows[i].dst) == diagram->boxes[box])
            return true;
    return false;
}

/* An arrow to or from an owner holds for all that it owns. Invisible edges tell Graphviz so. */
static void order_write(struct drawing *drawing, struct arrow_end own, struct arrow_end other,
                        bool is_source)
{
    if (!own.cluster)
        return;
    for (size_t box = own.cluster->first_box; box <= own.cluster->last_box; box++) {
        if (box == own.box || box_has_arrow(drawing->diagram, box, is_source) ||
            drawing->unseen_count >= MAX_UNSEEN_EDGES)
            continue;
        fprintf(drawing->out, "b%zu->b%zu[style=invis,minlen=2];", is_source ? box : other.box,
                is_source ? other.box : box);
        drawing->unseen_count++;
    }
}

static json_t *arrows_write(struct drawing *drawing)
{
    json_t *edges = json_array();
    for (size_t i = 0; i < drawing->diagram->arrow_count; i++) {
        const struct diagram_arrow *arrow = &drawing->diagram->arrows[i];
        struct arrow_end src;
        struct arrow_end dst;
        if (!arrow_end_find(drawing, arrow->src, true, &src) ||
            !arrow_end_find(drawing, arrow->dst, false, &dst))
            continue;
        fprintf(drawing->out, "b%zu->b%zu[id=%zu", src.box, dst.box, json_array_size(edges));
        if (src.cluster)
            fprintf(drawing->out, ",ltail=cluster%td", src.cluster - drawing->clusters);
        if (dst.cluster)
            fprintf(drawing->out, ",lhead=cluster%td", dst.cluster - drawing->clusters);
        fputs(src.cluster || dst.cluster ? ",minlen=2];\n" : "];\n", drawing->out);
        order_write(drawing, src, dst, true);
        order_write(drawing, dst, src, false);
        json_array_append_new(
            edges, json_pack("[sb]", edge_kind_name(arrow->edge->kind), arrow->edge->programmatic));
    }
    return edges;
}

/* In graph 0 an allocation, say, has no edges, and Graphviz would line up all such boxes along the
 * top. Unseen edges keep each where the program had it. */
static void launch_order_write(struct drawing *drawing)
{
    const struct diagram *diagram = drawing->diagram;
    if (diagram->boxes[0]->node->graph->id != 0)
        return;
    for (size_t box = 1; box < diagram->box_count; box++) {
        bool follows_loose_box =
            !box_has_arrow(diagram, box - 1, true) && !box_has_arrow(diagram, box - 1, false);
        if (box_has_arrow(diagram, box, false) && !follows_loose_box)
            continue;
        fprintf(drawing->out, "b%zu->b%zu[style=invis];", box - 1, box);
        drawing->unseen_count++;
    }
}

static json_t *shape_json(const struct item *item)
{
    int64_t serial = item->kind == ITEM_REPEAT ? UNKNOWN : (int64_t)item->serial;
    return json_pack("[oIb]", json_known(serial), (json_int_t)item->repeats, item->inferred);
}

json_t *diagram_json(const struct diagram *diagram, struct layouts *layouts)
{
    char *digraph = NULL;

    struct drawing drawing = {.diagram = diagram, .out = memory_stream_open(&digraph)};
    fputs(digraph_head, drawing.out);
    content_write(&drawing, diagram->focus, 0);
    json_t *edges = arrows_write(&drawing);
    launch_order_write(&drawing);
    fputs("}\n", drawing.out);
    memory_stream_close(drawing.out);
    size_t cost =
        diagram->box_count + drawing.cluster_count + drawing.unseen_count + json_array_size(edges);
    int64_t layout = layouts_request(layouts, digraph, cost);
    free(digraph);

    json_t *boxes = json_array();
    for (size_t i = 0; i < diagram->box_count; i++)
        json_array_append_new(boxes, shape_json(diagram->boxes[i]));
    json_t *clusters = json_array();
    for (size_t i = 0; i < drawing.cluster_count; i++)
        json_array_append_new(clusters, shape_json(drawing.clusters[i].item));
    free(drawing.clusters);
    return json_pack("{so so so so}", "layout", json_known(layout), "boxes", boxes, "clusters",
                     clusters, "edges", edges);
}
