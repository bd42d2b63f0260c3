#include "trace/naming/scopes.h"

#include "base/key_table.h"
#include "common/text.h"
#include "trace/naming/equal_work.h"
#include "trace/query.h"
#include "trace/schema.h"

#include <stdlib.h>

/* A scope of the renamed trace, or the top of a graph. */
struct place {
    const struct node *scope; /* NULL at the top */
    int depth;                /* of the nodes directly under it */
    bool is_in_layer, has_category;
    bool is_changed; /* it is new, or has another name or parent than the trace stored */
    bool is_merged;  /* it stands for several stored scopes */
    bool is_in_path; /* it is a part of a path */
};

/* What has become of a stored scope, and what else the trace holds of it. */
struct stored {
    struct place *place; /* of its children */
    const char *domain;
    bool has_given_kind, is_ignored, has_inferred_name;
};

struct renaming {
    struct trace_edit *edit;
    const struct rule_history *history;
    struct stored *stored;   /* by node index */
    struct key_table places; /* by graph, parent and name */
    struct place top;
    struct arena arena;
    bool has_changed;
    bool drops_inferred_layers;
};

static bool ranges_read(struct renaming *renaming, struct error *err)
{
    struct trace *trace = renaming->edit->trace;
    if (!schema_has_table(trace->db, "range_rows"))
        return true;
    struct query query = query_begin(
        trace, "SELECT node_id, substr(domain, 1, 256), has_given_kind FROM range_rows");
    while (query_next(&query)) {
        const struct node *node = trace_node(trace, query_integer(&query, 0));
        const char *domain = query_text(&query, 1);
        if (node)
            renaming->stored[node->index] = (struct stored){
                .domain = domain ? arena_text(&renaming->arena, domain) : NULL,
                .has_given_kind = query_integer(&query, 2) == 1,
            };
    }
    return query_end(&query, err);
}

static struct place **place_slot(struct renaming *renaming, const struct graph *graph,
                                 const struct place *outer, const char *name)
{
    uint64_t key = hash_number(graph->index, outer->scope ? (uint64_t)outer->scope->id + 1 : 0);
    return (struct place **)&key_table_entry(&renaming->places, hash_text(key, name))->item;
}

static struct place *place_create(struct renaming *renaming, const struct place *outer,
                                  const struct node *scope, bool is_changed)
{
    struct place *place = arena_array(&renaming->arena, 1, sizeof *place);
    *place = (struct place){
        .scope = scope,
        .depth = outer->depth + 1,
        .is_in_layer = outer->is_in_layer || is_known(scope->own_layer),
        .has_category = outer->has_category || scope->own_category,
        .is_changed = is_changed,
    };
    renaming->has_changed |= is_changed;
    return place;
}

static void kind_set(struct node *scope, const struct place *outer,
                     const struct range_meaning *meaning)
{
    scope->kind = range_kind(meaning, outer->is_in_layer);
    scope->own_layer = meaning->layer >= 0 ? meaning->layer : UNKNOWN;
}

static void category_set(struct renaming *renaming, struct node *scope, const struct place *outer,
                         const struct range_meaning *meaning)
{
    const char *category = range_own_category(meaning, scope->kind, outer->has_category);
    if (text_compare(category, scope->own_category) != 0)
        scope->own_category = category ? arena_text(&renaming->edit->trace->arena, category) : NULL;
}

static bool has_stored_kind(const struct node *scope, const struct range_meaning *meaning)
{
    return scope->kind == range_kind(meaning, scope->parent && is_known(scope->parent->layer)) &&
           (meaning->layer < 0 || meaning->layer == scope->layer);
}

static bool has_stored_category(const struct node *scope, const struct range_meaning *meaning)
{
    const char *inherited = scope->parent ? scope->parent->category : NULL;
    const char *own = range_own_category(meaning, scope->kind, inherited);
    return text_compare(own ? own : inherited, scope->category) == 0;
}

/* Needs the scope's stored parent. */
static void scope_classify(struct renaming *renaming, struct node *scope, const struct place *outer,
                           const struct range_meaning *past, const struct range_meaning *present)
{
    const struct node before = *scope;
    if (!renaming->stored[scope->index].has_given_kind &&
        (present->user_gave_kind || has_stored_kind(&before, past)))
        kind_set(scope, outer, present);
    if (present->user_gave_category || has_stored_category(&before, past))
        category_set(renaming, scope, outer, present);
    renaming->has_changed |= scope->kind != before.kind || scope->own_layer != before.own_layer ||
                             scope->own_category != before.own_category;
}

/* Puts a stored scope under `outer`, where it may meet its equal. */
static struct place *scope_place(struct renaming *renaming, struct node *scope, struct place *outer,
                                 const struct range_meaning *past,
                                 const struct range_meaning *present)
{
    bool is_renamed = strcmp(scope->name, present->name) != 0;
    bool is_changed = is_renamed || scope->parent != outer->scope;
    struct place **slot = place_slot(renaming, scope->graph, outer, present->name);
    if (*slot && (is_changed || (*slot)->is_changed)) {
        edit_remove(renaming->edit, scope, (*slot)->scope);
        renaming->has_changed = (*slot)->is_merged = true;
        return *slot;
    }
    if (!renaming->stored[scope->index].has_inferred_name)
        scope_classify(renaming, scope, outer, past, present);
    edit_move(renaming->edit, scope, outer->scope);
    if (is_renamed) {
        scope->name = scope->short_name = arena_text(&renaming->edit->trace->arena, present->name);
        scope->inner_path = NULL;
    }
    return *slot = place_create(renaming, outer, scope, is_changed);
}

/* The ranges of a capture's paths each ran once, but do not say how often a shared part did. */
static struct place *part_place(struct place *place, bool is_in_path)
{
    place->is_in_path |= is_in_path;
    if (place->is_in_path && place->scope->graph->id != 0)
        ((struct node *)place->scope)->stats.count = UNKNOWN;
    return place;
}

/* A path's parts become new scopes, but for the last, which is the stored scope itself. */
struct path_walk {
    struct renaming *renaming;
    const struct graph *graph;
    struct place *outer;
    struct range_meaning last; /* its name is NULL before the first part */
};

static void part_visit(const struct range_meaning *part, void *state)
{
    struct path_walk *walk = state;
    struct renaming *renaming = walk->renaming;
    if (walk->last.name && walk->outer->depth < TRACE_MAX_DEPTH / 2) {
        struct place **slot = place_slot(renaming, walk->graph, walk->outer, walk->last.name);
        if (!*slot) {
            struct node *scope =
                edit_add_scope(renaming->edit, walk->graph, walk->outer->scope, walk->last.name);
            kind_set(scope, walk->outer, &walk->last);
            category_set(renaming, scope, walk->outer, &walk->last);
            *slot = place_create(renaming, walk->outer, scope, true);
        }
        walk->outer = part_place(*slot, true);
    }
    walk->last = *part;
    walk->last.name = arena_text(&renaming->arena, part->name);
}

static struct range_meaning meaning_find(struct naming *naming, const char *domain,
                                         const char *name, bool is_kept)
{
    struct range_meaning meaning;
    if (!naming_stored_range(naming, domain, name, is_kept, &meaning))
        memory_exhausted();
    return meaning;
}

static bool changes_name(const struct node *scope, const struct range_meaning *meaning)
{
    return meaning->is_ignored || strcmp(meaning->name, scope->name) != 0;
}

static void meanings_find(const struct rule_history *history, const struct node *scope,
                          const char *domain, struct range_meaning *past,
                          struct range_meaning *present)
{
    *past = *present = meaning_find(history->present, domain, scope->name, false);
    if (!changes_name(scope, present) && !present->is_path && has_stored_kind(scope, present) &&
        has_stored_category(scope, present))
        return;
    *past = meaning_find(history->past, domain, scope->name, false);
    /* A name that the built-in rules would have cleaned was kept by a user's rule. */
    if (changes_name(scope, past)) {
        *past = meaning_find(history->past, domain, scope->name, true);
        *present = meaning_find(history->present, domain, scope->name, true);
    }
}

/* The agent makes these up, and no rule applies to them. */
static bool is_special(const struct node *scope)
{
    return !strcmp(scope->name, "(overflow)") || !strcmp(scope->name, "(unknown)") ||
           !strcmp(scope->name, "(unplaced)");
}

/* Whether inference made the scope: a layer, one of its parts, or a copy of a recorded scope. These
 * have higher ids than any recorded node. */
static bool is_from_inference(const struct node *scope)
{
    const struct node *layer = scope;
    while (layer->parent && layer->parent->inferred)
        layer = layer->parent;
    return scope->inferred && scope->id >= layer->id;
}

/* An inferred layer, or its attention or FFN. No range had that name, so no rule applies. */
static bool has_inferred_name(const struct node *scope)
{
    if (!is_from_inference(scope))
        return false;
    const struct node *parent = scope->parent;
    return !parent || !parent->inferred ||
           (parent->kind == NODE_LAYER &&
            (!strcmp(scope->name, "attention") || !strcmp(scope->name, "ffn")));
}

static bool names_new_layer(const struct renaming *renaming, const struct node *scope)
{
    const struct rule_history *history = renaming->history;
    const char *domain = renaming->stored[scope->index].domain;
    return meaning_find(history->present, domain, scope->name, false).layer >= 0 &&
           meaning_find(history->past, domain, scope->name, false).layer < 0;
}

/* Layers that were inferred and stored give way if a new rule names one of the scopes in them. */
static void inferred_layers_review(struct renaming *renaming)
{
    struct trace *trace = renaming->edit->trace;
    for (const struct node *node = trace->nodes; node < trace->nodes + trace->node_count; node++) {
        if (!node->inferred || !node_is_scope(node))
            continue;
        if (has_inferred_name(node))
            renaming->stored[node->index].has_inferred_name = true;
        else
            renaming->drops_inferred_layers |= names_new_layer(renaming, node);
    }
    /* Backwards, so that a scope's parents are still marked. */
    for (size_t i = trace->node_count; renaming->drops_inferred_layers && i-- > 0;) {
        struct node *node = &trace->nodes[i];
        if (node->graph->id == 0 && node_is_scope(node) && is_from_inference(node))
            node->stats.count = UNKNOWN; /* the recorded scope has kept all of its runs */
        node->inferred = false;
    }
}

static struct place *scope_name(struct renaming *renaming, struct node *scope, struct place *outer)
{
    const struct rule_history *history = renaming->history;
    struct stored *stored = &renaming->stored[scope->index];
    struct range_meaning past = {scope->name, .layer = -1}, present = past;
    if (stored->has_inferred_name)
        present.is_ignored = renaming->drops_inferred_layers;
    else if (!is_special(scope))
        meanings_find(history, scope, stored->domain, &past, &present);

    struct path_walk walk = {renaming, scope->graph, outer};
    if (present.is_path &&
        !naming_path(history->present, stored->domain, present.name, part_visit, &walk))
        memory_exhausted();
    if (!present.is_path && !present.is_ignored)
        walk.last = present;
    bool is_too_deep = walk.outer->depth >= TRACE_MAX_DEPTH && walk.outer->depth > scope->depth;
    if (walk.last.name && !is_too_deep)
        return part_place(scope_place(renaming, scope, walk.outer, &past, &walk.last),
                          present.is_path);
    edit_remove(renaming->edit, scope, NULL);
    renaming->has_changed = stored->is_ignored = true;
    return outer;
}

static struct place *place_around(struct renaming *renaming, const struct node *node)
{
    return node->parent ? renaming->stored[node->parent->index].place : &renaming->top;
}

static void work_move(struct renaming *renaming)
{
    const struct trace *trace = renaming->edit->trace;
    struct key_table seen = {0};
    for (const struct node *node = trace->nodes; node < trace->nodes + trace->node_count; node++) {
        if (node_is_scope(node) || !node->parent)
            continue;
        const struct place *place = place_around(renaming, node);
        if (!place->is_merged || renaming->stored[node->parent->index].is_ignored ||
            !equal_work_merge(renaming->edit, &seen, node, place->scope))
            edit_move(renaming->edit, node, place->scope);
    }
    key_table_free(&seen);
}

/* The new path of what was stored as `path`, which it gives back if no scope had it. */
static const char *path_follow(struct renaming *renaming, struct key_table *by_path,
                               const char *path)
{
    const struct stored *stored = key_table_entry(by_path, hash_text(0, path))->item;
    if (!stored)
        return path;
    const char *followed = "";
    for (const struct node *scope = stored->place->scope; scope; scope = scope->parent)
        followed =
            arena_format(&renaming->arena, "%s%s%s", scope->name, *followed ? "/" : "", followed);
    return strcmp(followed, path) ? arena_text(&renaming->edit->trace->arena, followed) : path;
}

static void graphs_follow(struct renaming *renaming, struct key_table *by_path)
{
    struct trace *trace = renaming->edit->trace;
    for (struct graph *graph = trace->graphs; graph < trace->graphs + trace->graph_count; graph++) {
        if (graph->error_path)
            graph->error_path = path_follow(renaming, by_path, graph->error_path);
        const char *path = path_follow(renaming, by_path, graph->path);
        if (path != graph->path && starts_with(graph->name, graph->path))
            graph->name = graph->numbered_name =
                *path ? path : arena_format(&trace->arena, "graph %lld", (long long)graph->id);
        graph->path = path;
    }
}

bool scopes_name(struct trace_edit *edit, const struct rule_history *history, bool *has_changed,
                 struct error *err)
{
    struct trace *trace = edit->trace;
    struct renaming renaming = {edit, history,
                                memory_array(trace->node_count, sizeof(struct stored))};
    struct key_table by_path = {0};
    bool is_read = ranges_read(&renaming, err);
    inferred_layers_review(&renaming);
    for (size_t i = 0; is_read && i < trace->node_count; i++) {
        struct node *node = &trace->nodes[i];
        if (!node_is_scope(node))
            continue;
        key_table_entry(&by_path, hash_text(0, node->inner_path))->item = &renaming.stored[i];
        renaming.stored[i].place = scope_name(&renaming, node, place_around(&renaming, node));
    }
    if (renaming.has_changed) {
        work_move(&renaming);
        graphs_follow(&renaming, &by_path);
        *has_changed = true;
    }
    key_table_free(&by_path);
    key_table_free(&renaming.places);
    arena_free(&renaming.arena);
    free(renaming.stored);
    return is_read;
}
