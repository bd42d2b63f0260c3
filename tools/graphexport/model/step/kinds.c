#include "model/step/kinds.h"

#include "trace/names.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MAX_KINDS = 128, /* further steps join the kind that they are most like */
    MIN_RECURRENCES = 3,
};

#define MIN_LIKENESS 0.6

struct signed_turn {
    int64_t signature;
    size_t index;
};

/* The steps that have one signature. */
struct variant {
    const struct signed_turn *members;
    size_t count;
};

static int by_signature(const void *left_item, const void *right_item)
{
    const struct signed_turn *left = left_item, *right = right_item;
    return ORDER_BY(COMPARE(left->signature, right->signature), COMPARE(left->index, right->index));
}

/* Of equally common ones the later, as the first steps are the least typical. */
static int commonest_first(const void *left_item, const void *right_item)
{
    const struct variant *left = left_item, *right = right_item;
    return ORDER_BY(COMPARE(right->count, left->count),
                    COMPARE(right->members->index, left->members->index));
}

static double weight_within(const struct events *events, struct turn turn, const struct node *scope)
{
    double weight = 0;
    for (size_t i = turn.first; i < turn.end; i++)
        if (!scope || node_is_within(event_node(events, i), scope))
            weight += node_weight(event_node(events, i));
    return weight;
}

/* A scope with three quarters of the work also has its middle. */
static const struct node *label_find(const struct events *events, struct turn turn)
{
    double all = weight_within(events, turn, NULL), before = 0;
    const struct node *scope = NULL;
    for (size_t i = turn.first; i < turn.end && before <= all / 2; i++) {
        before += node_weight(event_node(events, i));
        scope = event_node(events, i)->parent;
    }
    while (scope && (is_known(scope->layer) || weight_within(events, turn, scope) < 0.75 * all))
        scope = scope->parent;
    bool is_inside = scope && (!turn.run || node_is_within(scope, turn.run->scope));
    return is_inside || !turn.run ? scope : turn.run->scope;
}

static bool labels_agree(const struct symbols *symbols, const struct node *left,
                         const struct node *right)
{
    if (!left || !right)
        return true;
    while (left->depth > right->depth)
        left = left->parent;
    while (right->depth > left->depth)
        right = right->parent;
    return symbols->of_node[BY_PLACE][left->index] == symbols->of_node[BY_PLACE][right->index];
}

/* At least MIN_LIKENESS if `other` belongs to the kind. Sizes tell kinds apart only where they
 * recur together, which those of routed experts do not. A rare step that adds work to a kind, such
 * as a checkpoint, is one of its slow steps. */
static double likeness_find(struct symbols *symbols, const struct cluster *kind,
                            const struct cluster *other)
{
    if (!labels_agree(symbols, kind->label, other->label))
        return 0;
    double likeness = turns_likeness(symbols, BY_SIZE, kind->example, other->example);
    if (likeness >= MIN_LIKENESS || other->recurs)
        return likeness;
    bool has_all =
        turns_shared_weight(symbols, BY_SIZE, kind->example, other->example) >= 0.9 * kind->weight;
    bool has_same_functions =
        (!kind->recurs || likeness >= 0.25) &&
        turns_likeness(symbols, BY_FUNCTION, kind->example, other->example) >= MIN_LIKENESS;
    return has_all || has_same_functions ? MIN_LIKENESS : likeness;
}

static size_t cluster_join(struct clusters *clusters, struct symbols *symbols,
                           const struct cluster *other, bool by_structure)
{
    size_t best = 0;
    double best_likeness = 0;
    for (size_t i = 0; by_structure && i < clusters->count; i++) {
        double likeness = likeness_find(symbols, &clusters->items[i], other);
        if (likeness > best_likeness) {
            best = i;
            best_likeness = likeness;
        }
    }
    if (best_likeness >= MIN_LIKENESS || (by_structure && clusters->count == MAX_KINDS))
        return best;
    APPEND(clusters->items, clusters->count, clusters->capacity) = *other;
    return clusters->count - 1;
}

static uint64_t signature_of(struct symbols *symbols, struct turn turn, enum step_source source)
{
    if (source == SOURCE_SCOPE)
        return symbols->of_node[BY_PLACE][turn.run->scope->index];
    return step_source_is_loop(source) ? turn_signature(symbols, turn) : 0;
}

struct clusters clusters_find(struct symbols *symbols, const struct turns *turns,
                              enum step_source source)
{
    struct signed_turn *sorted = memory_array(turns->count, sizeof *sorted);
    for (size_t i = 0; i < turns->count; i++)
        sorted[i] =
            (struct signed_turn){(int64_t)signature_of(symbols, turns->items[i], source), i};
    qsort(sorted, turns->count, sizeof *sorted, by_signature);
    struct variant *variants = memory_array(turns->count, sizeof *variants);
    size_t variant_count = 0;
    for (size_t i = 0; i < turns->count; i++) {
        if (i == 0 || sorted[i].signature != sorted[i - 1].signature)
            variants[variant_count++].members = &sorted[i];
        variants[variant_count - 1].count++;
    }
    qsort(variants, variant_count, sizeof *variants, commonest_first);

    struct clusters clusters = {.of_turn = memory_array(turns->count, sizeof(size_t))};
    bool is_loop = step_source_is_loop(source);
    for (const struct variant *variant = variants; variant < variants + variant_count; variant++) {
        struct turn example = turns->items[variant->members[variant->count / 2].index];
        struct cluster cluster = {
            .example = example,
            .label = is_loop       ? label_find(symbols->events, example)
                     : example.run ? example.run->scope
                                   : NULL,
            .weight = turn_weight(symbols, BY_SIZE, example),
            .recurs =
                variant->count >= MIN_RECURRENCES && 4 * MAX_KINDS * variant->count >= turns->count,
        };
        size_t index = cluster_join(&clusters, symbols, &cluster, is_loop);
        for (size_t i = 0; i < variant->count; i++)
            clusters.of_turn[variant->members[i].index] = index;
    }
    free(variants);
    free(sorted);
    return clusters;
}

/* The range, and the scopes in it down to the last that has a like sibling: "step/bs=8", but "step"
 * rather than "step/Model". */
static const struct node *telling_scope(const struct node *label, const struct node *range)
{
    for (const struct node *scope = label; scope && scope != range; scope = scope->parent)
        if (!range || scope->stats.count < scope->parent->stats.count)
            return scope;
    return range;
}

static const char *plain_name(const struct step_kind *kind, const struct node *label,
                              struct arena *arena)
{
    if (kind->source == SOURCE_NONE)
        return "the whole run";
    if (label)
        return label->inner_path;
    if (!kind->graph)
        return "eager";
    return graph_is_nameless(kind->graph) ? arena_format(arena, "graph %" PRId64, kind->graph->id)
                                          : kind->graph->name;
}

static bool name_is_taken(const struct steps *steps, size_t count, const char *name)
{
    for (size_t i = 0; i < count && i < MAX_KINDS; i++)
        if (strcmp(steps->kinds[i].name, name) == 0)
            return true;
    return false;
}

void kind_name(struct steps *steps, size_t index, const struct events *events,
               const struct cluster *cluster)
{
    struct step_kind *kind = &steps->kinds[index];
    struct turn turn = cluster->example;
    kind->scope = turn.run ? turn.run->scope : NULL;
    for (size_t i = turn.first; i < turn.end && kind->source != SOURCE_NONE; i++) {
        const struct graph *graph = event_node(events, i)->target;
        if (graph &&
            (!kind->graph || graph->unconditional_count > kind->graph->unconditional_count))
            kind->graph = graph;
    }
    const char *name = plain_name(kind, telling_scope(cluster->label, kind->scope), &steps->arena);
    kind->name = name;
    if (name_is_taken(steps, index, name) && kind->graph)
        kind->name = arena_format(&steps->arena, "%s (graph %" PRId64 ")", name, kind->graph->id);
    if (name_is_taken(steps, index, kind->name))
        kind->name = arena_format(&steps->arena, "%s (kind %zu)", name, index + 1);
}
