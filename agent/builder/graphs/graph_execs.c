#include "builder/graphs/graph_execs.h"

#include "builder/graphs/captures.h"
#include "builder/symbols/functions.h"
#include "builder/launches/conditionals.h"
#include "builder/graphs/update_match.h"

struct executables {
    struct executable *table;
};

struct executables *executables_new(void)
{
    return memory_new(sizeof(struct executables));
}

static int compare_names(const void *a, const void *b)
{
    uint64_t left = ((const struct slot_name *)a)->name;
    uint64_t right = ((const struct slot_name *)b)->name;
    return (left > right) - (left < right);
}

static uint32_t slot_named(const struct slot_name *names, size_t count, uint64_t name)
{
    const struct slot_name *found =
        bsearch(&(struct slot_name){name}, names, count, sizeof *names, compare_names);
    return found ? found->slot : NO_INDEX;
}

uint32_t executable_slot(const struct executable *executable, uint64_t id)
{
    return slot_named(executable->ids, executable->id_count, id);
}

static void index_slots(struct executable *executable, const struct blueprint *blueprint)
{
    executable->id_count = blueprint->alias_count;
    executable->ids = memory_new(blueprint->alias_count * sizeof *executable->ids);
    const struct blueprint_alias *aliases = blueprint_aliases(blueprint);
    for (uint32_t i = 0; i < blueprint->alias_count; i++)
        executable->ids[i] = (struct slot_name){aliases[i].id, aliases[i].node};
    qsort(executable->ids, blueprint->alias_count, sizeof *executable->ids, compare_names);

    executable->handles = memory_new(blueprint->node_count * sizeof *executable->handles);
    for (uint32_t i = 0; i < blueprint->node_count; i++)
        executable->handles[i] = (struct slot_name){blueprint_nodes(blueprint)[i].handle, i};
    qsort(executable->handles, blueprint->node_count, sizeof *executable->handles, compare_names);
}

static struct executable *find(const struct model *model, uint64_t handle)
{
    struct executable *executable;
    TABLE_FIND(model->executables->table, &handle, executable);
    return executable;
}

static void build_version(struct model *model, struct executable *executable,
                          struct provenance provenance)
{
    executable->version = version_of(model, executable->plan, provenance, &executable->holder);
    executable->is_edited = false;
    executable->has_changed |= provenance.origin == GRAPH_UPDATE;
}

void executables_instantiate(struct model *model, struct node *scope, const struct event *event)
{
    executables_destroy(model, event->build.executable);
    struct provenance provenance = captures_use_graph(model, event->build.graph);
    const struct blueprint *blueprint = event_blueprint(event);
    if (!blueprint)
        return;

    struct executable *executable = memory_new(sizeof *executable);
    executable->key = event->build.executable;
    executable->references = 1;
    executable->plan = plan_new(model, blueprint);
    index_slots(executable, blueprint);
    TABLE_ADD(model->executables->table, executable);
    if (executable->plan->has_conditional)
        loops_add(model, executable);
    if (!provenance.scope)
        provenance.scope = scope;
    build_version(model, executable, provenance);
}

/* The blueprint's aliases are the executable's ids of the nodes that the driver announced. */
static bool replace_nodes(struct model *model, struct executable *executable, uint32_t owner,
                          const struct blueprint *blueprint)
{
    struct pair *announced = memory_new(blueprint->alias_count * sizeof *announced);
    size_t count = 0;
    for (uint32_t i = 0; owner == NO_INDEX && i < blueprint->alias_count; i++) {
        const struct blueprint_alias *alias = &blueprint_aliases(blueprint)[i];
        announced[count] = (struct pair){executable_slot(executable, alias->id), alias->node};
        count += announced[count].old_slot != NO_INDEX;
    }
    struct plan *update = plan_new(model, blueprint);
    bool is_replaced = pairing_apply(executable->plan, owner, update, announced, count);
    plan_free(update);
    free(announced);
    return is_replaced;
}

void executables_update(struct model *model, struct node *scope, const struct event *event)
{
    struct provenance provenance = captures_use_graph(model, event->build.graph);
    struct executable *executable = find(model, event->build.executable);
    const struct blueprint *blueprint = event_blueprint(event);
    if (!executable || !blueprint || !replace_nodes(model, executable, NO_INDEX, blueprint)) {
        executables_destroy(model, event->build.executable);
        return;
    }
    build_version(model, executable,
                  (struct provenance){GRAPH_UPDATE, provenance.scope ? provenance.scope : scope});
}

/* Returns whether that changed more than the node's arguments. */
static bool replace_work(struct model *model, struct slot *slot, const struct blueprint *blueprint)
{
    const struct blueprint_node *node = blueprint_nodes(blueprint);
    struct function *function =
        function_launched(model, blueprint_symbol(blueprint, node), node->function);
    bool is_same = slot->function == function &&
                   memcmp(&slot->operation, &node->operation, sizeof slot->operation) == 0;
    slot->operation = node->operation;
    slot->function = function;
    return !is_same;
}

static uint32_t edited_slot(const struct executable *executable, const struct event *event)
{
    return executable
               ? slot_named(executable->handles, executable->plan->slot_count, event->build.node)
               : NO_INDEX;
}

void executables_change_node(struct model *model, struct node *scope, const struct event *event)
{
    bool is_child = event->build.graph != 0;
    if (is_child)
        captures_use_graph(model, event->build.graph);
    struct executable *executable = find(model, event->build.executable);
    const struct blueprint *blueprint = event_blueprint(event);
    uint32_t slot = edited_slot(executable, event);
    if (slot == NO_INDEX || !blueprint ||
        (is_child && !replace_nodes(model, executable, slot, blueprint))) {
        executables_destroy(model, event->build.executable);
        return;
    }
    /* Edits come in runs, so the new version waits for the next launch. */
    if (is_child || replace_work(model, &executable->plan->slots[slot], blueprint)) {
        executable->is_edited = true;
        executable->scope = scope;
    }
}

void executables_switch_node(struct model *model, const struct event *event)
{
    struct executable *executable = find(model, event->build.executable);
    uint32_t slot = edited_slot(executable, event);
    if (slot == NO_INDEX)
        executables_destroy(model, event->build.executable);
    else
        executable->plan->slots[slot].is_disabled = !event->build.is_enabled;
}

struct executable *executable_hold(struct model *model, uint64_t handle)
{
    struct executable *executable = find(model, handle);
    if (!executable)
        return NULL;
    if (executable->is_edited)
        build_version(model, executable, (struct provenance){GRAPH_UPDATE, executable->scope});
    executable->references++;
    return executable;
}

void executable_release(struct model *model, struct executable *executable)
{
    if (!executable || --executable->references)
        return;
    loops_remove(model, executable);
    plan_free(executable->plan);
    free(executable->ids);
    free(executable->handles);
    free(executable);
}

void executables_destroy(struct model *model, uint64_t handle)
{
    struct executable *executable = find(model, handle);
    if (!executable)
        return;
    HASH_DEL(model->executables->table, executable);
    holder_release(&executable->holder);
    executable_release(model, executable);
}

void executables_forget(struct model *model)
{
    while (model->executables->table)
        executables_destroy(model, model->executables->table->key);
}
