#include "builder/graphs/graph_execs.h"

#include "builder/graphs/captures.h"
#include "builder/graphs/update_match.h"
#include "builder/launches/conditionals.h"
#include "builder/symbols/functions.h"

struct graph_execs {
    struct graph_exec *table;
};

struct graph_execs *graph_execs_new(void)
{
    return alloc_zeroed(sizeof(struct graph_execs));
}

static int compare_keys(const void *a, const void *b)
{
    uint64_t left = ((const struct node_by_key *)a)->key;
    uint64_t right = ((const struct node_by_key *)b)->key;
    return (left > right) - (left < right);
}

static uint32_t index_by_key(const struct node_by_key *entries, size_t count, uint64_t key)
{
    const struct node_by_key *found =
        bsearch(&(struct node_by_key){key}, entries, count, sizeof *entries, compare_keys);
    return found ? found->index : NO_INDEX;
}

uint32_t graph_exec_node_index(const struct graph_exec *exec, uint64_t id)
{
    return index_by_key(exec->ids, exec->id_count, id);
}

static void index_nodes(struct graph_exec *exec, const struct graph_desc *desc)
{
    exec->id_count = desc->node_id_count;
    exec->ids = alloc_zeroed(desc->node_id_count * sizeof *exec->ids);
    const struct graph_desc_node_id *node_ids = graph_desc_node_ids(desc);
    for (uint32_t i = 0; i < desc->node_id_count; i++)
        exec->ids[i] = (struct node_by_key){node_ids[i].id, node_ids[i].node};
    qsort(exec->ids, desc->node_id_count, sizeof *exec->ids, compare_keys);

    exec->handles = alloc_zeroed(desc->node_count * sizeof *exec->handles);
    for (uint32_t i = 0; i < desc->node_count; i++)
        exec->handles[i] = (struct node_by_key){graph_desc_nodes(desc)[i].handle, i};
    qsort(exec->handles, desc->node_count, sizeof *exec->handles, compare_keys);
}

static struct graph_exec *find(const struct model *model, uint64_t handle)
{
    struct graph_exec *exec;
    TABLE_FIND(model->graph_execs->table, &handle, exec);
    return exec;
}

static void build_version(struct model *model, struct graph_exec *exec,
                          struct provenance provenance)
{
    exec->version = version_of(model, exec->resolved, provenance, &exec->version_set);
    exec->is_edited = false;
    exec->has_changed |= provenance.origin == GRAPH_UPDATE;
}

void graph_execs_instantiate(struct model *model, struct node *scope, const struct event *event)
{
    graph_execs_destroy(model, event->build.exec);
    struct provenance provenance = captures_use_graph(model, event->build.graph);
    const struct graph_desc *desc = event_graph_desc(event);
    if (!desc)
        return;

    struct graph_exec *exec = alloc_zeroed(sizeof *exec);
    exec->key = event->build.exec;
    exec->references = 1;
    exec->resolved = resolved_graph_new(model, desc);
    index_nodes(exec, desc);
    TABLE_ADD(model->graph_execs->table, exec);
    if (exec->resolved->has_conditional)
        conditionals_add(model, exec);
    if (!provenance.scope)
        provenance.scope = scope;
    build_version(model, exec, provenance);
}

/* The blueprint's aliases are the executable's ids of the nodes that the driver announced. */
static bool replace_nodes(struct model *model, struct graph_exec *exec, uint32_t owner,
                          const struct graph_desc *desc)
{
    struct pair *changed = alloc_zeroed(desc->node_id_count * sizeof *changed);
    size_t count = 0;
    for (uint32_t i = 0; owner == NO_INDEX && i < desc->node_id_count; i++) {
        const struct graph_desc_node_id *node_id = &graph_desc_node_ids(desc)[i];
        changed[count] = (struct pair){graph_exec_node_index(exec, node_id->id), node_id->node};
        count += changed[count].old_index != NO_INDEX;
    }
    struct resolved_graph *update = resolved_graph_new(model, desc);
    bool is_replaced = update_match_apply(exec->resolved, owner, update, changed, count);
    resolved_graph_free(update);
    free(changed);
    return is_replaced;
}

void graph_execs_update(struct model *model, struct node *scope, const struct event *event)
{
    struct provenance provenance = captures_use_graph(model, event->build.graph);
    struct graph_exec *exec = find(model, event->build.exec);
    const struct graph_desc *desc = event_graph_desc(event);
    if (!exec || !desc || !replace_nodes(model, exec, NO_INDEX, desc)) {
        graph_execs_destroy(model, event->build.exec);
        return;
    }
    build_version(model, exec,
                  (struct provenance){GRAPH_UPDATE, provenance.scope ? provenance.scope : scope});
}

/* Returns whether that changed more than the node's arguments. */
static bool replace_work(struct model *model, struct exec_node *exec_node,
                         const struct graph_desc *desc)
{
    const struct graph_desc_node *node = graph_desc_nodes(desc);
    struct function *function =
        function_launched(model, graph_desc_symbol(desc, node), node->function);
    bool is_same =
        exec_node->function == function &&
        memcmp(&exec_node->operation, &node->operation, sizeof exec_node->operation) == 0;
    exec_node->operation = node->operation;
    exec_node->function = function;
    return !is_same;
}

static uint32_t edited_index(const struct graph_exec *exec, const struct event *event)
{
    return exec ? index_by_key(exec->handles, exec->resolved->node_count, event->build.node)
                : NO_INDEX;
}

void graph_execs_change_node(struct model *model, struct node *scope, const struct event *event)
{
    bool is_child = event->build.graph != 0;
    if (is_child)
        captures_use_graph(model, event->build.graph);
    struct graph_exec *exec = find(model, event->build.exec);
    const struct graph_desc *desc = event_graph_desc(event);
    uint32_t index = edited_index(exec, event);
    if (index == NO_INDEX || !desc || (is_child && !replace_nodes(model, exec, index, desc))) {
        graph_execs_destroy(model, event->build.exec);
        return;
    }
    /* Edits come in runs, so the new version waits for the next launch. */
    if (is_child || replace_work(model, &exec->resolved->nodes[index], desc)) {
        exec->is_edited = true;
        exec->scope = scope;
    }
}

void graph_execs_switch_node(struct model *model, const struct event *event)
{
    struct graph_exec *exec = find(model, event->build.exec);
    uint32_t index = edited_index(exec, event);
    if (index == NO_INDEX)
        graph_execs_destroy(model, event->build.exec);
    else
        exec->resolved->nodes[index].is_disabled = !event->build.is_enabled;
}

struct graph_exec *graph_exec_hold(struct model *model, uint64_t handle)
{
    struct graph_exec *exec = find(model, handle);
    if (!exec)
        return NULL;
    if (exec->is_edited)
        build_version(model, exec, (struct provenance){GRAPH_UPDATE, exec->scope});
    exec->references++;
    return exec;
}

void graph_exec_release(struct model *model, struct graph_exec *exec)
{
    if (!exec || --exec->references)
        return;
    conditionals_remove(model, exec);
    resolved_graph_free(exec->resolved);
    free(exec->ids);
    free(exec->handles);
    free(exec);
}

void graph_execs_destroy(struct model *model, uint64_t handle)
{
    struct graph_exec *exec = find(model, handle);
    if (!exec)
        return;
    HASH_DEL(model->graph_execs->table, exec);
    version_set_release(&exec->version_set);
    graph_exec_release(model, exec);
}

void graph_execs_forget(struct model *model)
{
    while (model->graph_execs->table)
        graph_execs_destroy(model, model->graph_execs->table->key);
}
