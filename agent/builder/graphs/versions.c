#include "builder/graphs/versions.h"

#include "builder/symbols/call_sites.h"
#include "model/node.h"

struct family {
    XXH128_hash_t key; /* the fingerprint */
    struct graph *first, *last;
    UT_hash_handle hh;
};

struct name_use {
    const char *key; /* interned */
    size_t count;
    UT_hash_handle hh;
};

struct versions {
    struct family *families;
    struct name_use *names;
    uint64_t visit;
};

struct versions *versions_new(void)
{
    return memory_new(sizeof(struct versions));
}

static size_t count_name(struct model *model, const char *name)
{
    name = model_intern(model, name);
    struct name_use *use;
    TABLE_FIND(model->versions->names, &name, use);
    if (!use) {
        use = memory_new(sizeof *use);
        use->key = name;
        use->count = strcmp(name, model->graphs.items[0]->name) == 0;
        TABLE_ADD(model->versions->names, use);
    }
    return ++use->count;
}

/* Takes over `name`. */
static char *make_unique(struct model *model, char *name)
{
    size_t count = count_name(model, name);
    if (count == 1)
        return name;
    char *numbered = memory_format("%s #%zu", name, count);
    free(name);
    return make_unique(model, numbered);
}

static struct family *family_find(const struct model *model, XXH128_hash_t fingerprint)
{
    struct family *family;
    TABLE_FIND(model->versions->families, &fingerprint, family);
    return family;
}

static struct graph *graph_add(struct model *model, XXH128_hash_t fingerprint,
                               struct provenance provenance)
{
    const char *path = scope_path(provenance.scope);
    char *name = *path ? memory_copy_text(path) : memory_format("graph %zu", model->graphs.count);
    struct graph *graph = model_add_graph(model, make_unique(model, name), path, provenance.origin);

    struct family *family = family_find(model, fingerprint);
    if (family) {
        graph->same_as = family->first;
        family->last->next_alike = graph;
    } else {
        family = memory_new(sizeof *family);
        family->key = fingerprint;
        family->first = graph;
        TABLE_ADD(model->versions->families, family);
    }
    family->last = graph;
    return graph;
}

static struct node *copy_scope(struct model *model, struct graph *graph, struct node *scope)
{
    if (!scope)
        return NULL;
    if (scope->twin && scope->twin->graph == graph)
        return scope->twin;
    struct node *parent = copy_scope(model, graph, scope->parent);
    struct node *copy = node_new(model, graph, parent, &scope->operation, NULL);
    copy->name = scope->name;
    copy->inner_path = scope->inner_path;
    copy->layer = scope->layer;
    copy->category = scope->category;
    APPEND(graph->scopes) = copy;
    return scope->twin = copy;
}

static void add_nodes(struct model *model, struct graph *graph, const struct plan *plan)
{
    graph->slots = memory_new(plan->slot_count * sizeof *graph->slots);
    graph->slot_count = plan->slot_count;
    for (uint32_t i = 0; i < plan->slot_count; i++) {
        const struct slot *slot = &plan->slots[i];
        struct node *parent = copy_scope(model, graph, run_scope(slot->run));
        struct node *node = node_new(model, graph, parent, &slot->operation, slot->function);
        if (slot->owner != NO_INDEX)
            node->owner = graph->slots[slot->owner];
        if (node->owner && node->owner->operation.kind == NODE_CONDITIONAL)
            node->body = slot->body;
        if (slot->is_conditional && !kind_is_measured(slot->operation.kind))
            node->stats.count = UNKNOWN;
        node_touch(model, node);
        calls_attach(model, node, slot->caller);
        graph->slots[i] = node;
    }
}

static void add_edges(struct model *model, const struct graph *graph, const struct plan *plan)
{
    for (uint32_t i = 0; i < plan->slot_count; i++) {
        const struct blueprint_edge *edges = &plan->edges[plan->slots[i].first_edge];
        for (uint32_t e = 0; e < plan->slots[i].edge_count; e++)
            model_add_edge(model, graph->slots[edges[e].from], graph->slots[i], EDGE_DEPENDS,
                           edges[e].is_programmatic);
    }
}

/* A replay repeats each captured run of a scope. A scope that lies wholly inside conditionals has
 * no known count. */
static void tally_scopes(struct model *model, const struct graph *graph, const struct plan *plan)
{
    for (size_t i = 0; i < graph->scopes.count; i++)
        graph->scopes.items[i]->per_replay = (struct tally){0};

    uint64_t visit = ++model->versions->visit;
    for (uint32_t i = 0; i < plan->slot_count; i++) {
        struct node *scope = graph->slots[i]->parent;
        struct run *run = plan->slots[i].is_conditional ? NULL : plan->slots[i].run;
        for (; run && run->visit != visit; run = run->parent, scope = scope->parent) {
            run->visit = visit;
            sum_add(&scope->per_replay.runs, run->tally.runs);
            sum_add(&scope->per_replay.elements, run->tally.elements);
            sum_add(&scope->per_replay.flops, run->tally.flops);
            sum_add(&scope->per_replay.bytes, run->tally.bytes);
        }
    }
    for (size_t i = 0; i < graph->scopes.count; i++)
        if (!graph->scopes.items[i]->per_replay.runs)
            graph->scopes.items[i]->stats.count = UNKNOWN;
}

static struct graph *find_reusable(const struct model *model, XXH128_hash_t fingerprint,
                                   const struct holder *holder)
{
    const struct family *family = family_find(model, fingerprint);
    struct graph *unheld = NULL;
    for (struct graph *graph = family ? family->first : NULL; graph; graph = graph->next_alike) {
        if (graph->holder == holder)
            return graph;
        if (!graph->holder && !unheld)
            unheld = graph;
    }
    return unheld;
}

static void count_build(struct model *model, struct graph *graph)
{
    graph->build_count++;
    MARK_CHANGED(model->changes.graphs, graph);
}

/* Graphs with no nodes take none of the budget, so their number is held to it too. */
static bool graph_fits(struct model *model, size_t node_count)
{
    bool fits = nodes_fit(model, node_count) && model->graphs.count <= model->max_nodes;
    if (!fits)
        model_diagnose(model, DIAGNOSTIC_NODES_FOLDED, 1, "");
    return fits;
}

struct graph *version_of(struct model *model, const struct plan *plan, struct provenance provenance,
                         struct holder *holder)
{
    XXH128_hash_t fingerprint = plan_fingerprint(plan);
    struct graph *graph = find_reusable(model, fingerprint, holder);
    if (!graph) {
        if (!graph_fits(model, plan->slot_count))
            return NULL;
        if (!provenance.scope)
            provenance.scope = plan_common_scope(plan);
        graph = graph_add(model, fingerprint, provenance);
        add_nodes(model, graph, plan);
        add_edges(model, graph, plan);
    }
    if (holder && !graph->holder) {
        graph->holder = holder;
        APPEND(holder->graphs) = graph;
    }
    tally_scopes(model, graph, plan);
    count_build(model, graph);
    return graph;
}

void version_of_failure(struct model *model, struct node *scope, const char *error,
                        const char *error_path)
{
    const void *identity[] = {scope, error, error_path}; /* each has one address */
    XXH128_hash_t fingerprint = XXH3_128bits(identity, sizeof identity);
    struct graph *graph = find_reusable(model, fingerprint, NULL);
    if (!graph) {
        if (!graph_fits(model, 0))
            return;
        graph = graph_add(model, fingerprint, (struct provenance){GRAPH_CAPTURE, scope});
        graph->error = error;
        graph->error_path = error_path;
    }
    count_build(model, graph);
}

void holder_release(struct holder *holder)
{
    for (size_t i = 0; i < holder->graphs.count; i++)
        holder->graphs.items[i]->holder = NULL;
    free(holder->graphs.items);
    *holder = (struct holder){0};
}

void version_count_replay(struct model *model, struct graph *graph, const struct plan *plan,
                          enum launch_detail detail)
{
    graph->launch_count++;
    MARK_CHANGED(model->changes.graphs, graph);
    for (size_t i = 0; i < graph->scopes.count; i++)
        if (graph->scopes.items[i]->per_replay.runs)
            node_add_tally(model, graph->scopes.items[i], &graph->scopes.items[i]->per_replay);

    for (uint32_t i = 0; i < plan->slot_count; i++) {
        const struct slot *slot = &plan->slots[i];
        if (slot->is_disabled)
            continue;
        if (!slot->is_conditional)
            node_add_tally(model, graph->slots[i],
                           &(struct tally){1, .bytes = clamp_to_signed(slot->operation.bytes)});
        else if (detail != DETAIL_NODES)
            node_lose_count(model, graph->slots[i]);
    }
}
