#include "model/step/find/kind_names.h"

#include "trace/names.h"

#include <stdlib.h>

enum {
    MAX_LISTED_GRAPHS = 256,
    MAX_LISTED_SCOPES = 4,
    MAX_COMPARED_KINDS = 256, /* --step may match more scopes, whose paths differ anyway */
};

/* The range, and the scopes in it down to the last that has a like sibling: "step/bs=8", but "step"
 * rather than "step/Model". */
static const struct node *telling_scope(const struct node *label, const struct node *range)
{
    for (const struct node *scope = label; scope && scope != range; scope = scope->parent)
        if (!range || (scope->parent && scope->stats.count < scope->parent->stats.count))
            return scope;
    return range;
}

/* "graph 1" or "graphs 2-6"; NULL if the turn replays none. */
static const char *graphs_text(const struct events *events, struct turn turn, size_t *count,
                               struct arena *arena)
{
    int64_t ids[MAX_LISTED_GRAPHS];
    *count = 0;
    for (size_t i = turn.first; i < turn.end && *count < MAX_LISTED_GRAPHS; i++) {
        const struct graph *graph = event_node(events, i)->target;
        if (graph && (*count == 0 || graph->id != ids[0]))
            ids[(*count)++] = graph->id;
    }
    return *count == 0 ? NULL
                       : arena_format(arena, "graph%s %s", *count > 1 ? "s" : "",
                                      layer_list(ids, *count, arena));
}

/* "Model + backward + AdamW.step": the outermost scopes that open in an eager turn, if they are few
 * and hold most of its work; else NAMELESS_KIND. */
static const char *scopes_text(const struct events *events, struct turn turn, struct arena *arena)
{
    const struct scope_run *first = turn.first < turn.end ? event_run(events, turn.first) : NULL;
    const struct scope_run *last = first ? event_run(events, turn.end - 1) : NULL;
    const struct node *outer = last ? node_common_scope(first->scope, last->scope) : NULL;
    const struct node *scopes[MAX_LISTED_SCOPES];
    size_t count = 0, inside = 0;
    struct strbuf text = {""};
    for (size_t i = turn.first; i < turn.end; i++) {
        const struct node *scope = node_marked_parent(event_node(events, i));
        while (scope && node_marked_parent(scope) != outer)
            scope = node_marked_parent(scope);
        size_t index = 0;
        while (index < count && scopes[index] != scope)
            index++;
        inside += scope != NULL;
        if (!scope || index < count)
            continue;
        if (count == MAX_LISTED_SCOPES || is_known(node_marked_layer(scope)))
            return NAMELESS_KIND;
        strbuf_add(&text, "%s%.100s", count > 0 ? " + " : "", scope->name);
        scopes[count++] = scope;
    }
    return 2 * inside > turn.end - turn.first ? arena_text(arena, text.text) : NAMELESS_KIND;
}

static const char *plain_name(const struct step_kind *kind, const struct events *events,
                              const struct cluster *cluster, struct arena *arena)
{
    const struct node *scope = telling_scope(cluster->label, kind->scope);
    if (kind->source == SOURCE_NONE)
        return "the whole run";
    if (scope)
        return scope->inner_path;
    size_t count;
    const char *graphs = graphs_text(events, cluster->example, &count, arena);
    if (count == 1 && kind->graph && !graph_is_nameless(kind->graph))
        return kind->graph->name;
    return graphs ? graphs : scopes_text(events, cluster->example, arena);
}

/* Puts a star for each number in `name` that `other` has another in place of. */
static void numbers_generalise(char *name, const char *other)
{
    char *out = name;
    while (*name) {
        size_t length = strspn(name, "0123456789*"), other_length = strspn(other, "0123456789*");
        if (length == 0 || other_length == 0) {
            other += *other == *name;
            *out++ = *name++;
            continue;
        }
        if (length == other_length && strncmp(name, other, length) == 0) {
            memmove(out, name, length);
            out += length;
        } else {
            *out++ = '*';
        }
        name += length;
        other += other_length;
    }
    *out = '\0';
}

void kinds_name(struct steps *steps, const struct events *events, const struct turns *turns,
                const struct cluster *const *clusters)
{
    struct arena *arena = &steps->arena;
    char **names = memory_array(steps->kind_count, sizeof *names);
    for (size_t i = 0; i < steps->kind_count; i++)
        names[i] = arena_text(arena, plain_name(&steps->kinds[i], events, clusters[i], arena));
    for (size_t i = 0; i < turns->count; i++) {
        const struct step_kind *kind = steps->spans[i].kind;
        if (turns->items[i].run && turns->items[i].run->scope != kind->scope)
            numbers_generalise(names[kind->index], turns->items[i].run->scope->inner_path);
    }

    size_t compared =
        steps->kind_count < MAX_COMPARED_KINDS ? steps->kind_count : MAX_COMPARED_KINDS;
    for (size_t i = 0; i < steps->kind_count; i++) {
        struct step_kind *kind = &steps->kinds[i];
        bool is_shared = false, is_taken = false;
        for (size_t k = 0; k < compared; k++)
            is_shared |=
                k != i && (k < i || steps->kinds[k].count > 0) && !strcmp(names[k], names[i]);
        size_t count;
        const char *graphs =
            is_shared ? graphs_text(events, clusters[i]->example, &count, arena) : NULL;
        kind->name = graphs && strcmp(graphs, names[i]) != 0
                         ? arena_format(arena, "%s (%s)", names[i], graphs)
                         : names[i];
        for (size_t k = 0; k < i && k < compared; k++)
            is_taken |= strcmp(steps->kinds[k].name, kind->name) == 0;
        if (is_taken)
            kind->name = arena_format(arena, "%s (kind %zu)", names[i], i + 1);
    }
    free(names);
}
