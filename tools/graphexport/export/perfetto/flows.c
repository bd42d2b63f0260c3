#include "export/perfetto/flows.h"

#include <stdlib.h>

enum {
    BATCH_COUNT = 1024,
    MAX_PASSED_NODES = 64 /* in a row, between the ends of one arrow */
};

struct flow {
    enum flow_kind kind;
    struct flow_endpoint src, dst;
    const struct lane *src_lane, *dst_lane;
};

struct node_mark {
    int64_t replay;        /* the one that `last` is of */
    struct slice_ref last; /* its latest run; of an owner, the work in it that ends last */
};

static void waiting_write(struct flows *flows)
{
    flows->stuck_count = 0;
    for (size_t i = 0; i < flows->waiting_count; i++) {
        struct flow flow = flows->waiting[i];
        if (lane_holds(flow.src_lane, flow.src.start_ns) ||
            lane_holds(flow.dst_lane, flow.dst.start_ns))
            flows->waiting[flows->stuck_count++] = flow;
        else
            events_write_flow(flows->events, flow.kind, flow.src, flow.dst);
    }
    flows->waiting_count = flows->stuck_count;
}

void flows_add(struct flows *flows, enum flow_kind kind, struct slice_ref src, struct slice_ref dst)
{
    if (!src.lane || !dst.lane || dst.start_ns < src.start_ns || flows->choice == FLOWS_NONE ||
        (flows->choice == FLOWS_ACROSS && src.lane == dst.lane))
        return;
    APPEND(flows->waiting, flows->waiting_count, flows->waiting_capacity) = (struct flow){
        kind, {src.lane->track, src.start_ns}, {dst.lane->track, dst.start_ns}, src.lane, dst.lane};
    if (flows->waiting_count >= 2 * flows->stuck_count + BATCH_COUNT)
        waiting_write(flows);
}

void flows_begin_replay(struct flows *flows)
{
    if (!flows->marks)
        flows->marks = memory_array(flows->trace->node_count, sizeof *flows->marks);
    flows->replay++;
}

static struct slice_ref later_slice(struct slice_ref left, struct slice_ref right)
{
    return !left.lane || (right.lane && right.end_ns >= left.end_ns) ? right : left;
}

/* Where the arrows that leave `node` start. For one that has not run, that is the work before it
 * that ends last. */
static struct slice_ref source_find(struct flows *flows, const struct node *node, int passed_count)
{
    struct node_mark *mark = &flows->marks[node->index];
    if (mark->replay == flows->replay)
        return mark->last;
    if (node_is_gpu_work(node) || passed_count == MAX_PASSED_NODES)
        return (struct slice_ref){0};
    *mark = (struct node_mark){.replay = flows->replay};
    for (size_t i = 0; i < node->in_count; i++)
        mark->last =
            later_slice(mark->last, source_find(flows, node->in[i]->src, passed_count + 1));
    return mark->last;
}

static void edges_add(struct flows *flows, const struct node *node, struct slice_ref slice_ref)
{
    for (size_t i = 0; i < node->in_count; i++)
        flows_add(flows, FLOW_DEPENDS, source_find(flows, node->in[i]->src, 0), slice_ref);
}

void flows_add_replayed(struct flows *flows, const struct node *node, struct slice_ref slice_ref)
{
    edges_add(flows, node, slice_ref);
    flows->marks[node->index] = (struct node_mark){flows->replay, slice_ref};
    for (const struct node *owner = node->owner; owner; owner = owner->owner) {
        struct node_mark *mark = &flows->marks[owner->index];
        if (mark->replay != flows->replay) {
            edges_add(flows, owner, slice_ref);
            *mark = (struct node_mark){.replay = flows->replay};
        }
        mark->last = later_slice(mark->last, slice_ref);
    }
}

void flows_end(struct flows *flows)
{
    for (size_t i = 0; i < flows->waiting_count; i++)
        events_write_flow(flows->events, flows->waiting[i].kind, flows->waiting[i].src,
                          flows->waiting[i].dst);
    free(flows->waiting);
    free(flows->marks);
}
