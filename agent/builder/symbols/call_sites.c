#include "builder/symbols/call_sites.h"

#include "builder/symbols/frames.h"
#include "model/node.h"

struct call {
    struct call_site key;
    struct node *eager; /* its node in graph 0 */
    struct node *twin;  /* and in the graph that was last built */
    UT_hash_handle hh;
};

struct node_caller {
    uint64_t key; /* the node's handle */
    struct call *call;
    UT_hash_handle hh;
};

/* What a stack from this thread would belong to. */
struct last_event {
    uint64_t key; /* the thread's serial */
    struct node *work;
    uint64_t node_handle;
    UT_hash_handle hh;
};

struct calls *calls_new(void)
{
    return memory_new(sizeof(struct calls));
}

static struct call *intern_stack(struct model *model, const struct event *event)
{
    size_t count;
    struct call_site *sites = frames_resolve(model, event, &count);
    struct call *call = NULL;
    for (size_t i = 0; i < count; i++) {
        sites[i].caller = call;
        TABLE_FIND(model->calls->tree, &sites[i], call);
        if (!call) {
            call = memory_new(sizeof *call);
            call->key = sites[i];
            TABLE_ADD(model->calls->tree, call);
        }
    }
    free(sites);
    return call;
}

struct call *calls_of_handle(const struct model *model, uint64_t handle)
{
    struct node_caller *entry;
    TABLE_FIND(model->calls->node_callers, &handle, entry);
    return entry ? entry->call : NULL;
}

static void set_node_caller(struct calls *calls, uint64_t handle, struct call *call)
{
    struct node_caller *entry;
    TABLE_FIND(calls->node_callers, &handle, entry);
    if (entry) {
        HASH_DEL(calls->node_callers, entry);
        free(entry);
    }
    if (call) {
        entry = memory_new(sizeof *entry);
        *entry = (struct node_caller){.key = handle, .call = call};
        TABLE_ADD(calls->node_callers, entry);
    }
}

static void forget_node_callers(struct calls *calls)
{
    struct node_caller *entry = calls->node_callers;
    HASH_CLEAR(hh, calls->node_callers);
    for (struct node_caller *next; entry; entry = next) {
        next = entry->hh.next;
        free(entry);
    }
}

/* NULL if it is new and the budget has no room. */
static struct node *node_of_call(struct model *model, struct call *call, struct graph *graph)
{
    struct node **node = graph->id ? &call->twin : &call->eager;
    if (*node && (*node)->graph == graph)
        return *node;
    if (!nodes_fit(model, 1)) {
        model_diagnose(model, DIAGNOSTIC_NODES_FOLDED, 1, "");
        return NULL;
    }
    *node = node_new(model, graph, NULL, &(struct operation){.kind = NODE_FUNCTION}, NULL);
    (*node)->name = call->key.function;
    (*node)->stats.count = UNKNOWN;
    APPEND(model->calls->rows) = (struct call_row){(*node)->id, &call->key};
    return *node;
}

static void link_callers(struct model *model, struct node *work)
{
    struct node *callee = work;
    for (struct call *call = work->caller; call; call = call->key.caller) {
        struct node *node = node_of_call(model, call, work->graph);
        if (!node)
            return;
        bool was_linked = node->is_visible;
        node_touch(model, node);
        if (work->graph->id)
            model_add_edge(model, node, callee, EDGE_CALLS, false);
        else
            model_count_edge(model, node, callee, EDGE_CALLS);
        if (was_linked)
            return;
        callee = node;
    }
}

void calls_attach(struct model *model, struct node *work, struct call *caller)
{
    if (work->caller || work->operation.variant == VARIANT_OVERFLOW)
        return;
    work->caller = caller;
    if (work->is_visible)
        link_callers(model, work);
}

static struct last_event *last_event_of(struct calls *calls, const struct thread *thread)
{
    struct last_event *last;
    TABLE_FIND(calls->last_events, &thread->serial, last);
    if (!last) {
        last = memory_new(sizeof *last);
        last->key = thread->serial;
        TABLE_ADD(calls->last_events, last);
    }
    return last;
}

/* A clear hides the nodes of graph 0 and drops their edges, so a hidden node is linked anew. */
void calls_note_run(struct model *model, struct thread *thread, struct node *work)
{
    if (!model->wants_stacks)
        return;
    last_event_of(model->calls, thread)->work = work;
    if (!work->is_visible)
        link_callers(model, work);
}

void calls_observe(struct model *model, struct thread *thread, const struct event *event)
{
    if (event->kind == EVENT_DIAGNOSTIC) /* taking the stack may have caused it */
        return;
    struct last_event *last = last_event_of(model->calls, thread);
    if (event->kind == EVENT_STACK && last->work)
        calls_attach(model, last->work, intern_stack(model, event));
    else if (event->kind == EVENT_STACK && last->node_handle)
        set_node_caller(model->calls, last->node_handle, intern_stack(model, event));
    else if (event->kind == EVENT_NODE_CLONED)
        set_node_caller(model->calls, event->object.handle,
                        calls_of_handle(model, event->object.origin));
    else if (event->kind == EVENT_NODE_DESTROYED)
        set_node_caller(model->calls, event->object.handle, NULL);
    else if (event->kind == EVENT_GAP)
        forget_node_callers(model->calls);
    last->work = NULL;
    last->node_handle = event->kind == EVENT_NODE_CREATED ? event->object.handle : 0;
    if (event->kind == EVENT_THREAD_ENDED) {
        HASH_DEL(model->calls->last_events, last);
        free(last);
    }
}
