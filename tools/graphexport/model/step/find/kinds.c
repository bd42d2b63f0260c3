#include "model/step/find/kinds.h"

#include "base/hash.h"

#include <stdlib.h>

enum {
    MAX_KINDS = 128, /* further turns join the kind that they are most like */
    MIN_RECURRENCES = 3,
    MIN_CHAIN = 5, /* of related clusters that are the variants of one kind */
};

#define MIN_LIKENESS 0.6
#define MIN_RELATION 0.33 /* half of the symbols of each are shared */

/* The turns that have one signature. */
struct variant {
    uint64_t signature;
    uint32_t count, first_turn, example_turn, last_turn;
    uint32_t cluster;
    double weight; /* of them all */
};

struct variants {
    struct variant *items;
    size_t count, capacity;
};

static uint64_t signature_of(struct symbols *symbols, struct turn turn, enum step_source source)
{
    uint64_t scope = turn.run ? symbols->of_node[BY_PLACE][turn.run->scope->index] : 0;
    return step_source_is_loop(source) ? scope + turn_signature(symbols, BY_PLACE, turn) : scope;
}

/* Sets `of_turn` to each turn's variant. */
static struct variants variants_find(struct symbols *symbols, const struct turns *turns,
                                     enum step_source source, uint32_t *of_turn)
{
    struct variants variants = {0};
    size_t slot_count = 2 * turns->count + 1;
    uint32_t *slots = memory_array(slot_count, sizeof *slots); /* a variant's index + 1 */
    for (uint32_t i = 0; i < turns->count; i++) {
        if (turns->items[i].is_cut_short && i > 0) {
            of_turn[i] = of_turn[i - 1];
            continue;
        }
        uint64_t signature = signature_of(symbols, turns->items[i], source);
        size_t slot = hash_number(0, signature) % slot_count;
        while (slots[slot] && variants.items[slots[slot] - 1].signature != signature)
            slot = (slot + 1) % slot_count;
        if (!slots[slot]) {
            APPEND(variants.items, variants.count, variants.capacity) =
                (struct variant){signature, .first_turn = i};
            slots[slot] = (uint32_t)variants.count;
        }
        struct variant *variant = &variants.items[of_turn[i] = slots[slot] - 1];
        variant->count++;
        variant->weight += turn_weight(symbols, turns->items[i]);
        variant->last_turn = i;
        /* The first turns are the least typical, so the example moves on whenever the count has
         * doubled, and ends up in the later half. */
        if ((variant->count & (variant->count - 1)) == 0)
            variant->example_turn = i;
    }
    free(slots);
    return variants;
}

static int commonest_first(const void *left_item, const void *right_item)
{
    const struct variant *left = *(const struct variant *const *)left_item;
    const struct variant *right = *(const struct variant *const *)right_item;
    return ORDER_BY(COMPARE(right->count, left->count), COMPARE(right->last_turn, left->last_turn));
}

static double weight_within(const struct symbols *symbols, struct turn turn,
                            const struct scope_run *run)
{
    double weight = 0;
    for (size_t i = turn.first; i < turn.end; i++)
        if (scope_run_is_within(event_run(symbols->events, i), run->id))
            weight += turn_weight(symbols, (struct turn){i, i + 1});
    return weight;
}

/* The innermost scope of which one run holds three quarters of the turn's work. Such a run must
 * hold the event at the middle of that work, so only the runs around that event are tried. */
static const struct node *label_find(const struct symbols *symbols, struct turn turn)
{
    double all = turn_weight(symbols, turn);
    size_t middle = turn.first;
    while (middle + 1 < turn.end &&
           turn_weight(symbols, (struct turn){turn.first, middle + 1}) <= all / 2)
        middle++;
    const struct scope_run *run = middle < turn.end ? event_run(symbols->events, middle) : NULL;
    while (run && (is_known(node_marked_layer(run->scope)) ||
                   weight_within(symbols, turn, run) < 0.75 * all))
        run = run->parent;
    if (turn.run && !scope_run_is_within(run, turn.run->id))
        run = turn.run;
    return run ? run->scope : NULL;
}

static const struct node *largest_launch_find(const struct events *events, struct turn turn)
{
    const struct node *largest = NULL;
    for (size_t i = turn.first; i < turn.end; i++) {
        const struct node *node = event_node(events, i);
        if (node->target && (!largest || node_weight(node) > node_weight(largest)))
            largest = node;
    }
    return largest;
}

static bool has_symbol_of(const struct symbols *symbols, struct turn turn, const struct node *node)
{
    for (size_t i = turn.first; i < turn.end; i++)
        if (symbol_at(symbols, BY_SIZE, i) == symbols->of_node[BY_SIZE][node->index])
            return true;
    return false;
}

/* Whether their scopes, or their graphs, make them different kinds whatever else they share. */
static bool clusters_differ(const struct symbols *symbols, const struct cluster *left,
                            const struct cluster *right)
{
    if (!left->example.run != !right->example.run)
        return true;
    if (left->launch && right->launch && left->recurs && right->recurs &&
        !has_symbol_of(symbols, left->example, right->launch) &&
        !has_symbol_of(symbols, right->example, left->launch))
        return true;
    const struct node *left_scope = left->label, *right_scope = right->label;
    if (!left_scope || !right_scope)
        return false;
    while (left_scope->depth > right_scope->depth)
        left_scope = left_scope->parent;
    while (right_scope->depth > left_scope->depth)
        right_scope = right_scope->parent;
    return symbols->of_node[BY_PLACE][left_scope->index] !=
           symbols->of_node[BY_PLACE][right_scope->index];
}

/* By functions alone, for turns whose sizes do not recur together. 0 if they take far different
 * times, as a prefill and a token do. */
static double rough_likeness(struct symbols *symbols, const struct cluster *left,
                             const struct cluster *right)
{
    if (left->gpu_ns > 3 * right->gpu_ns || right->gpu_ns > 3 * left->gpu_ns)
        return 0;
    return turns_likeness(symbols, BY_FUNCTION, left->example, right->example);
}

/* At least MIN_LIKENESS if `other` belongs to the kind. Sizes tell kinds apart only where they
 * recur together, which those of routed experts do not. A rare turn that adds work to a kind, such
 * as a checkpoint, is one of its slow steps. */
static double likeness_find(struct symbols *symbols, const struct cluster *kind,
                            const struct cluster *other, bool is_rare)
{
    if (clusters_differ(symbols, kind, other))
        return 0;
    struct overlap overlap = turns_overlap(symbols, BY_SIZE, kind->example, other->example);
    double either = overlap.left + overlap.right - overlap.shared;
    double likeness = either > 0 ? overlap.shared / either : 1;
    if (overlap.shared >= 0.9 * overlap.left && (!other->recurs || is_rare))
        return fmax(likeness, MIN_LIKENESS);
    /* An evaluation has much of a training step's variety, but far less work. */
    double less = fmin(kind->amount, other->amount), more = fmax(kind->amount, other->amount);
    if (other->recurs)
        return less < 0.7 * more && less + 4 <= more && likeness < 0.95 ? 0 : likeness;
    if (likeness >= MIN_LIKENESS || (kind->recurs && likeness < 0.25))
        return likeness;
    return rough_likeness(symbols, kind, other) >= MIN_LIKENESS ? MIN_LIKENESS : likeness;
}

static uint32_t cluster_join(struct clusters *clusters, struct symbols *symbols,
                             const struct cluster *other, bool by_structure, bool is_rare)
{
    uint32_t best = 0;
    double best_likeness = 0;
    for (uint32_t i = 0; by_structure && i < clusters->count && best_likeness < 0.9; i++) {
        double likeness = likeness_find(symbols, &clusters->items[i], other, is_rare);
        if (likeness > best_likeness) {
            best = i;
            best_likeness = likeness;
        }
    }
    if (best_likeness < MIN_LIKENESS && (!by_structure || clusters->count < MAX_KINDS)) {
        APPEND(clusters->items, clusters->count, clusters->capacity) = *other;
        return (uint32_t)clusters->count - 1;
    }
    struct cluster *kind = &clusters->items[best];
    kind->first_turn = other->first_turn < kind->first_turn ? other->first_turn : kind->first_turn;
    kind->last_turn = other->last_turn > kind->last_turn ? other->last_turn : kind->last_turn;
    kind->turn_count += other->turn_count;
    kind->least_gpu_ns = fmin(kind->least_gpu_ns, other->least_gpu_ns);
    kind->most_gpu_ns = fmax(kind->most_gpu_ns, other->most_gpu_ns);
    kind->variant_count++;
    return best;
}

static uint32_t root_of(const uint32_t *parents, uint32_t index)
{
    while (parents[index] != index)
        index = parents[index];
    return index;
}

/* The lower index, which is the commoner cluster, stays the root. */
static void sets_unite(uint32_t *parents, uint32_t left, uint32_t right)
{
    left = root_of(parents, left);
    right = root_of(parents, right);
    parents[left > right ? left : right] = left > right ? right : left;
}

static bool has_ever_new_sizes(const struct cluster *cluster)
{
    return 2 * cluster->variant_count > cluster->turn_count;
}

/* Batches of any length run the same functions in ever new sizes, and their GPU times leave no gap,
 * as those of prefills and tokens do. A few of them have equal sizes by chance. */
static bool sizes_form_one_range(struct symbols *symbols, const struct cluster *left,
                                 const struct cluster *right)
{
    const struct cluster *larger = left->turn_count > right->turn_count ? left : right;
    const struct cluster *smaller = larger == left ? right : left;
    return has_ever_new_sizes(larger) &&
           (has_ever_new_sizes(smaller) || 4 * smaller->turn_count <= larger->turn_count) &&
           left->least_gpu_ns <= 1.5 * right->most_gpu_ns &&
           right->least_gpu_ns <= 1.5 * left->most_gpu_ns &&
           turns_likeness(symbols, BY_FUNCTION, left->example, right->example) >= 0.9;
}

/* Clusters that share half of their symbols are one kind if one takes over from the other with the
 * same functions, as when a size grows, or if many form a chain, as the choices of a router do.
 * Sets `kinds` to each cluster's new index. */
static void related_clusters_merge(struct clusters *clusters, struct symbols *symbols,
                                   uint32_t kinds[MAX_KINDS])
{
    uint32_t merged[MAX_KINDS], chains[MAX_KINDS], lengths[MAX_KINDS] = {0};
    for (uint32_t i = 0; i < clusters->count; i++) {
        const struct cluster *one = &clusters->items[i];
        merged[i] = chains[i] = i;
        for (uint32_t k = 0; k < i; k++) {
            const struct cluster *other = &clusters->items[k];
            if (clusters_differ(symbols, one, other))
                continue;
            if (sizes_form_one_range(symbols, one, other))
                sets_unite(merged, i, k);
            if ((one->recurs || other->recurs
                     ? turns_likeness(symbols, BY_SIZE, one->example, other->example)
                     : rough_likeness(symbols, one, other)) < MIN_RELATION)
                continue;
            sets_unite(chains, i, k);
            if (!one->recurs && !other->recurs && rough_likeness(symbols, one, other) >= 0.45)
                sets_unite(merged, i, k);
            if ((one->first_turn > other->last_turn || other->first_turn > one->last_turn) &&
                one->recurs && other->recurs &&
                turns_likeness(symbols, BY_FUNCTION, one->example, other->example) >= 0.9)
                sets_unite(merged, i, k);
        }
    }
    for (uint32_t i = 0; i < clusters->count; i++)
        lengths[root_of(chains, i)]++;
    for (uint32_t i = 0; i < clusters->count; i++)
        if (lengths[root_of(chains, i)] >= MIN_CHAIN)
            sets_unite(merged, i, root_of(chains, i));

    uint32_t count = 0;
    for (uint32_t i = 0; i < clusters->count; i++) {
        uint32_t root = root_of(merged, i);
        kinds[i] = root == i ? count++ : kinds[root];
        if (root == i)
            clusters->items[kinds[i]] = clusters->items[i];
        else
            clusters->items[kinds[i]].variant_count += clusters->items[i].variant_count;
    }
    clusters->count = count;
}

static struct cluster cluster_of(struct symbols *symbols, const struct turns *turns,
                                 const struct variant *variant, enum step_source source)
{
    struct turn example = turns->items[variant->example_turn];
    const struct node *scope = example.run ? example.run->scope : NULL;
    double gpu_ns = events_gpu_ns(symbols->events, example);
    return (struct cluster){
        .example = example,
        .label = step_source_is_loop(source) ? label_find(symbols, example) : scope,
        .launch = source == SOURCE_NONE ? NULL : largest_launch_find(symbols->events, example),
        .weight = turns_overlap(symbols, BY_SIZE, example, (struct turn){0}).left,
        .amount = variant->weight / variant->count,
        .gpu_ns = gpu_ns,
        .recurs = variant->count >= MIN_RECURRENCES &&
                  (size_t)variant->count * 4 * MAX_KINDS >= turns->count,
        .first_turn = variant->first_turn,
        .last_turn = variant->last_turn,
        .turn_count = variant->count,
        .least_gpu_ns = gpu_ns,
        .most_gpu_ns = gpu_ns,
        .variant_count = 1,
    };
}

struct clusters clusters_find(struct symbols *symbols, const struct turns *turns,
                              enum step_source source)
{
    struct clusters clusters = {source,
                                .of_turn = memory_array(turns->count, sizeof *clusters.of_turn)};
    struct variants variants = variants_find(symbols, turns, source, clusters.of_turn);
    struct variant **sorted = memory_array(variants.count, sizeof *sorted);
    for (size_t i = 0; i < variants.count; i++)
        sorted[i] = &variants.items[i];
    qsort(sorted, variants.count, sizeof *sorted, commonest_first);

    bool is_loop = step_source_is_loop(source);
    for (size_t i = 0; i < variants.count; i++) {
        struct cluster cluster = cluster_of(symbols, turns, sorted[i], source);
        bool is_rare = (size_t)sorted[i]->count * 10 <= turns->count &&
                       turn_compute_weight(symbols, cluster.example) <=
                           2 * turn_compute_weight(symbols, turns->items[sorted[0]->example_turn]);
        sorted[i]->cluster = cluster_join(&clusters, symbols, &cluster, is_loop, is_rare);
    }
    uint32_t kinds[MAX_KINDS];
    if (is_loop)
        related_clusters_merge(&clusters, symbols, kinds);
    for (size_t i = 0; i < turns->count; i++) {
        uint32_t cluster = variants.items[clusters.of_turn[i]].cluster;
        clusters.of_turn[i] = is_loop ? kinds[cluster] : cluster;
    }
    free(sorted);
    free(variants.items);
    return clusters;
}

void clusters_free(struct clusters *clusters)
{
    free(clusters->items);
    free(clusters->of_turn);
}
