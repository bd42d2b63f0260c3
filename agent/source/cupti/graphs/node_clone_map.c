#include "source/cupti/graphs/node_clone_map.h"

#include "queue/queue.h"
#include "source/cupti/hooks/graph_hooks.h"

static _Thread_local struct lineage {
    bool is_open, is_broken;
    struct descendant *descendants;
} lineage;

static struct descendant *find(CUgraphNode node)
{
    struct descendant *descendant;
    HASH_FIND_PTR(lineage.descendants, &node, descendant);
    return descendant;
}

static void forget(CUgraphNode node)
{
    struct descendant *descendant = find(node);
    if (descendant)
        HASH_DEL(lineage.descendants, descendant);
    free(descendant);
}

static struct descendant *insert(struct descendant *descendant)
{
    if (descendant) {
        HASH_ADD_PTR(lineage.descendants, node, descendant);
        if (descendant->hh.tbl)
            return descendant;
    }
    free(descendant);
    lineage.is_broken = true;
    queue_lose(EVENT_DIAGNOSTIC);
    return NULL;
}

static struct descendant *add(CUgraphNode node, CUgraphNode parent)
{
    const struct descendant *known = find(parent);
    CUgraphNode source = known ? known->source : parent;
    forget(node);
    struct descendant *descendant = calloc(1, sizeof *descendant);
    if (descendant) {
        descendant->node = node;
        descendant->source = source;
    }
    return insert(descendant);
}

static void ask_id(struct descendant *descendant)
{
    if (descendant && !descendant->is_destroyed &&
        cupti.cuptiGetGraphNodeId(descendant->node, &descendant->id) != CUPTI_SUCCESS)
        descendant->id = 0;
}

/* The handle is about to be reused, so the entry's own address becomes its key. */
static void retire(struct descendant *descendant)
{
    if (!descendant)
        return;
    ask_id(descendant);
    HASH_DEL(lineage.descendants, descendant);
    descendant->node = (CUgraphNode)descendant;
    descendant->is_destroyed = true;
    insert(descendant);
}

bool lineage_take_resource(CUpti_CallbackId id, const CUpti_GraphData *data)
{
    if (!lineage.is_open)
        return false;
    if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED)
        add(data->node, data->originalNode);
    else if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_DESTROY_STARTING)
        retire(find(data->node));
    else if (id == RESOURCE_GRAPH_NODE_UPDATED) /* here originalNode is the executable's */
        ask_id(add(data->originalNode, data->node));
    else if (id == CUPTI_CBID_RESOURCE_GRAPHEXEC_CREATED)
        for (struct descendant *each = lineage.descendants; each; each = each->hh.next)
            ask_id(each);
    return true;
}

bool lineage_descendants(const struct descendant **first)
{
    *first = lineage.descendants;
    return !lineage.is_broken;
}

void lineage_end(void)
{
    struct descendant *descendant = lineage.descendants;
    HASH_CLEAR(hh, lineage.descendants);
    for (struct descendant *next; descendant; descendant = next) {
        next = descendant->hh.next;
        free(descendant);
    }
    lineage = (struct lineage){0};
}

void lineage_begin(void)
{
    lineage_end();
    lineage.is_open = true;
}
