#include "builder/graphs/captures.h"

#include "builder/scopes/scope_tree.h"
#include "builder/scopes/scopes.h"

struct made_node {
    uint64_t key;          /* its handle */
    struct scope_run *run; /* held */
    UT_hash_handle hh;
};

struct captured_graph {
    uint64_t key;                  /* its handle */
    struct node *scope;            /* open when the capture began */
    struct resolved_graph *unused; /* until the graph is used */
    UT_hash_handle hh;
};

struct capture {
    uint64_t key; /* a serial number */
    uint64_t thread_serial;
    struct node *scope;
    const char *error; /* of the first call that broke it */
    struct node *error_scope;
    UT_hash_handle hh;
};

struct captures {
    struct made_node *nodes;
    struct captured_graph *graphs;
    struct capture *open;
    uint64_t serial;
};

struct captures *captures_new(void)
{
    return alloc_zeroed(sizeof(struct captures));
}

static struct made_node *node_find(const struct model *model, uint64_t handle)
{
    struct made_node *node;
    TABLE_FIND(model->captures->nodes, &handle, node);
    return node;
}

void captures_add_node(struct model *model, uint64_t handle, struct scope_run *run)
{
    struct made_node *node = node_find(model, handle);
    if (!node) {
        node = alloc_zeroed(sizeof *node);
        node->key = handle;
        TABLE_ADD(model->captures->nodes, node);
    }
    scope_run_hold(run);
    scope_run_release(node->run);
    node->run = run;
}

void captures_clone_node(struct model *model, uint64_t handle, uint64_t original)
{
    const struct made_node *node = node_find(model, original);
    if (node)
        captures_add_node(model, handle, node->run);
    else
        captures_remove_node(model, handle);
}

void captures_remove_node(struct model *model, uint64_t handle)
{
    struct made_node *node = node_find(model, handle);
    if (!node)
        return;
    HASH_DEL(model->captures->nodes, node);
    scope_run_release(node->run);
    free(node);
}

struct scope_run *captures_hold_run(struct model *model, uint64_t handle)
{
    const struct made_node *node = node_find(model, handle);
    return node ? scope_run_hold(node->run)
                : scope_run_detached(scope_special(model, NULL, "(unknown)"));
}

void captures_forget_nodes(struct model *model)
{
    while (model->captures->nodes)
        captures_remove_node(model, model->captures->nodes->key);
}

static struct captured_graph *graph_find(const struct model *model, uint64_t handle)
{
    struct captured_graph *graph;
    TABLE_FIND(model->captures->graphs, &handle, graph);
    return graph;
}

static struct captured_graph *graph_add(struct model *model, uint64_t handle, struct node *scope)
{
    struct captured_graph *graph = graph_find(model, handle);
    if (!graph) {
        graph = alloc_zeroed(sizeof *graph);
        graph->key = handle;
        graph->scope = scope;
        TABLE_ADD(model->captures->graphs, graph);
    }
    return graph;
}

struct provenance captures_use_graph(struct model *model, uint64_t handle)
{
    struct captured_graph *graph = graph_find(model, handle);
    if (!graph)
        return (struct provenance){GRAPH_EXPLICIT};
    resolved_graph_free(graph->unused);
    graph->unused = NULL;
    return (struct provenance){GRAPH_CAPTURE, graph->scope};
}

void captures_copy_graph(struct model *model, uint64_t copy, uint64_t original)
{
    struct provenance provenance = captures_use_graph(model, original);
    if (copy && provenance.origin == GRAPH_CAPTURE)
        graph_add(model, copy, provenance.scope);
}

void captures_remove_graph(struct model *model, uint64_t handle)
{
    struct captured_graph *graph = graph_find(model, handle);
    if (!graph)
        return;
    if (graph->unused)
        version_of(model, graph->unused, (struct provenance){GRAPH_CAPTURE, graph->scope}, NULL);
    HASH_DEL(model->captures->graphs, graph);
    resolved_graph_free(graph->unused);
    free(graph);
}

static struct capture *capture_find(const struct model *model, uint64_t serial)
{
    struct capture *capture;
    TABLE_FIND(model->captures->open, &serial, capture);
    return capture;
}

bool capture_is_open(const struct model *model, uint64_t capture)
{
    return capture && capture_find(model, capture);
}

static void capture_close(struct model *model, struct capture *capture)
{
    if (!capture)
        return;
    HASH_DEL(model->captures->open, capture);
    free(capture);
}

static struct capture *capture_on(struct model *model, const struct thread *thread,
                                  const struct event *event)
{
    return capture_find(model, stream_find(model, thread, event->capture.stream)->capture);
}

void captures_begin(struct model *model, struct thread *thread, const struct event *event)
{
    capture_close(model, capture_on(model, thread, event)); /* its end was lost */
    struct capture *capture = alloc_zeroed(sizeof *capture);
    capture->key = ++model->captures->serial;
    capture->thread_serial = thread->serial;
    capture->scope = run_scope(scopes_current(model, thread));
    TABLE_ADD(model->captures->open, capture);
    stream_find(model, thread, event->capture.stream)->capture = capture->key;
    if (event->capture.graph)
        graph_add(model, event->capture.graph, capture->scope);
}

/* A forbidden call breaks the captures of its own thread; one from a thread that has none may break
 * anyone's. The error counts only for a capture that then fails. */
void captures_break(struct model *model, struct thread *thread, const struct event *event)
{
    bool has_own = false;
    for (struct capture *capture = model->captures->open; capture; capture = capture->hh.next)
        has_own |= capture->thread_serial == thread->serial;
    for (struct capture *capture = model->captures->open; capture; capture = capture->hh.next) {
        if (!capture->error && (!has_own || capture->thread_serial == thread->serial)) {
            capture->error = model_intern(model, event_text(event));
            capture->error_scope = run_scope(scopes_current(model, thread));
        }
    }
}

void captures_end(struct model *model, struct thread *thread, const struct event *event)
{
    struct capture *capture = capture_on(model, thread, event);
    const struct graph_desc *desc = event_graph_desc(event);
    if (!graph_find(model, event->capture.graph)) { /* else it extended a graph */
        struct captured_graph *graph =
            graph_add(model, event->capture.graph, capture ? capture->scope : NULL);
        graph->unused = desc ? resolved_graph_new(model, desc) : NULL;
    }
    capture_close(model, capture);
}

static void capture_fail(struct model *model, struct capture *capture)
{
    const char *path = scope_path(capture->error_scope);
    version_of_failure(model, capture->scope, capture->error, path);
    char *subject = alloc_printf("%s%s%s", capture->error, *path ? ", under " : "", path);
    model_diagnose(model, DIAGNOSTIC_CAPTURE_FAILED, 1, subject);
    free(subject);
    capture_close(model, capture);
}

void captures_fail(struct model *model, struct thread *thread, const struct event *event)
{
    struct capture *capture = capture_on(model, thread, event);
    if (!capture)
        return;
    if (!capture->error) {
        capture->error = model_intern(model, event_text(event));
        capture->error_scope = run_scope(scopes_current(model, thread));
    }
    capture_fail(model, capture);
}

void captures_finish(struct model *model)
{
    struct captured_graph *graph, *next_graph;
    HASH_ITER (hh, model->captures->graphs, graph, next_graph)
        captures_remove_graph(model, graph->key);
    struct capture *capture, *next_capture;
    HASH_ITER (hh, model->captures->open, capture, next_capture)
        if (capture->error)
            capture_fail(model, capture);
}
