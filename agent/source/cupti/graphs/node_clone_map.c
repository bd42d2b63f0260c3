#include "source/cupti/graphs/node_clone_map.h"

#include "queue/queue.h"
#include "source/cupti/hooks/graph_hooks.h"

static _Thread_local struct node_clone_map {
    bool is_open, is_broken;
    struct node_clone *clones;
} map;

static struct node_clone *find(CUgraphNode node)
{
    struct node_clone *clone;
    HASH_FIND_PTR(map.clones, &node, clone);
    return clone;
}

static void forget(CUgraphNode node)
{
    struct node_clone *clone = find(node);
    if (clone)
        HASH_DEL(map.clones, clone);
    free(clone);
}

static struct node_clone *insert(struct node_clone *clone)
{
    if (clone) {
        HASH_ADD_PTR(map.clones, node, clone);
        if (clone->hh.tbl)
            return clone;
    }
    free(clone);
    map.is_broken = true;
    queue_lose(EVENT_DIAGNOSTIC);
    return NULL;
}

static struct node_clone *add(CUgraphNode node, CUgraphNode parent)
{
    const struct node_clone *known = find(parent);
    CUgraphNode original = known ? known->original : parent;
    forget(node);
    struct node_clone *clone = calloc(1, sizeof *clone);
    if (clone) {
        clone->node = node;
        clone->original = original;
    }
    return insert(clone);
}

static void ask_id(struct node_clone *clone)
{
    if (clone && !clone->is_destroyed &&
        cupti.cuptiGetGraphNodeId(clone->node, &clone->id) != CUPTI_SUCCESS)
        clone->id = 0;
}

/* The handle is about to be reused, so the entry's own address becomes its key. */
static void retire(struct node_clone *clone)
{
    if (!clone)
        return;
    ask_id(clone);
    HASH_DEL(map.clones, clone);
    clone->node = (CUgraphNode)clone;
    clone->is_destroyed = true;
    insert(clone);
}

bool node_clone_map_take_resource(CUpti_CallbackId id, const CUpti_GraphData *data)
{
    if (!map.is_open)
        return false;
    if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED)
        add(data->node, data->originalNode);
    else if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_DESTROY_STARTING)
        retire(find(data->node));
    else if (id == RESOURCE_GRAPH_NODE_UPDATED) /* here originalNode is the graph exec's node */
        ask_id(add(data->originalNode, data->node));
    else if (id == CUPTI_CBID_RESOURCE_GRAPHEXEC_CREATED)
        for (struct node_clone *each = map.clones; each; each = each->hh.next)
            ask_id(each);
    return true;
}

bool node_clone_map_list(const struct node_clone **first)
{
    *first = map.clones;
    return !map.is_broken;
}

void node_clone_map_end(void)
{
    struct node_clone *clone = map.clones;
    HASH_CLEAR(hh, map.clones);
    for (struct node_clone *next; clone; clone = next) {
        next = clone->hh.next;
        free(clone);
    }
    map = (struct node_clone_map){0};
}

void node_clone_map_begin(void)
{
    node_clone_map_end();
    map.is_open = true;
}
