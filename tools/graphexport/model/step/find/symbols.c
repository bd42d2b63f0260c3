#include "model/step/find/symbols.h"

#include "base/hash.h"
#include "model/step/find/graph_versions.h"

#include <ctype.h>
#include <stdlib.h>

enum {
    MIN_RECURRENCES = 3,
    MIN_AMOUNTS = 3,
    MAX_NUMBERED_NAMES = 12, /* with more, the numbers in a name are counters rather than kinds */
};

struct keyed_node {
    int64_t key;
    size_t index;
};

/* What the keys of nodes are made from. The arrays are by node index, and hold only graph 0. */
struct keying {
    const struct trace *trace;
    const struct graph_identity *graphs;
    bool *is_exact; /* its size, or the numbers in its name, count */
    uint64_t *keys;
    uint32_t *numbers;
};

const struct node *node_marked_parent(const struct node *node)
{
    const struct node *parent = node->parent;
    while (parent && parent->inferred && !is_known(parent->stats.host_ns))
        parent = parent->parent;
    return parent;
}

uint64_t hash_unnumbered(uint64_t hash, const char *name)
{
    for (; *name; name++)
        if (!isdigit((unsigned char)*name))
            hash = hash_number(hash, (unsigned char)*name);
    return hash;
}

/* A name with several numbers reports amounts, as in "context_1(888)_generation_32(32)". Returns a
 * bit for each that is not 0, after a leading 1; or 0 for any other name. */
static uint64_t amounts_of(const char *name)
{
    uint64_t bits = 1;
    for (size_t length; *name; name += length ? length : 1)
        if ((length = strspn(name, "0123456789")) > 0)
            bits = bits << 1 | (strspn(name, "0") < length);
    return bits >> MIN_AMOUNTS ? bits : 0;
}

/* Numbers the keys from 1, and returns the first free number. 0 is left for the nodes of CUDA
 * graphs, whose replay may have been lost. */
static size_t keys_number(const struct keying *keying, uint32_t *numbers)
{
    const struct trace *trace = keying->trace;
    struct keyed_node *sorted = memory_array(trace->node_count, sizeof *sorted);
    size_t count = 0;
    for (size_t i = 0; i < trace->node_count; i++)
        if (trace->nodes[i].graph->id == 0)
            sorted[count++] = (struct keyed_node){(int64_t)keying->keys[i], i};
    qsort(sorted, count, sizeof *sorted, integer_compare);
    uint32_t number = 0;
    for (size_t i = 0; i < count; i++) {
        number += i == 0 || sorted[i].key != sorted[i - 1].key;
        numbers[sorted[i].index] = number;
    }
    free(sorted);
    return (size_t)number + 1;
}

static bool node_varies(const struct node *node)
{
    return (node->kernel && node->kernel->varies) || (node->transfer && node->transfer->varies);
}

/* A size or a name is exact if it recurs. */
static void recurrences_find(struct keying *keying)
{
    const struct trace *trace = keying->trace;
    for (const struct node *node = trace->nodes; node < trace->nodes + trace->node_count; node++)
        if (node->graph->id == 0)
            keying->keys[node->index] = hash_size(hash_text(node->kind, node->name), node);
    int64_t *runs = memory_array(keys_number(keying, keying->numbers), sizeof *runs);
    for (size_t i = 0; i < trace->node_count; i++)
        runs[keying->numbers[i]] = known_add(runs[keying->numbers[i]], trace->nodes[i].stats.count);
    for (size_t i = 0; i < trace->node_count; i++)
        keying->is_exact[i] = runs[keying->numbers[i]] >= MIN_RECURRENCES;
    free(runs);
}

/* But not if a like sibling has lost its sizes, or if there are many like it. */
static void exact_nodes_find(struct keying *keying)
{
    recurrences_find(keying);
    const struct trace *trace = keying->trace;
    for (const struct node *node = trace->nodes; node < trace->nodes + trace->node_count; node++) {
        const struct node *parent = node_marked_parent(node);
        uint64_t key = hash_number(node->kind, parent ? parent->index + 1 : 0);
        if (node->graph->id == 0)
            keying->keys[node->index] =
                node_is_scope(node) ? hash_unnumbered(key, node->name) : hash_text(key, node->name);
    }
    size_t *doubts = memory_array(keys_number(keying, keying->numbers), sizeof *doubts);
    for (size_t i = 0; i < trace->node_count; i++)
        doubts[keying->numbers[i]] += node_varies(&trace->nodes[i])
                                          ? MAX_NUMBERED_NAMES + 1
                                          : node_is_scope(&trace->nodes[i]) && keying->is_exact[i];
    for (size_t i = 0; i < trace->node_count; i++)
        keying->is_exact[i] &= doubts[keying->numbers[i]] <= MAX_NUMBERED_NAMES;
    free(doubts);
}

/* `keying` has the key of the node's parent. */
static uint64_t key_of(const struct keying *keying, const struct node *node, enum alphabet alphabet)
{
    const struct node *parent = alphabet == BY_PLACE ? node_marked_parent(node) : NULL;
    int64_t facts[] = {node->kind, node_marked_layer(node), node->device};
    uint64_t key = hash_bytes(parent ? keying->keys[parent->index] : 0, facts, sizeof facts);
    if (node->kind == NODE_GRAPH_LAUNCH) {
        if (alphabet == BY_ROLE || !node->target)
            return key;
        const struct graph_identity *identity = &keying->graphs[node->target->index];
        return hash_number(key, alphabet == BY_PLACE ? identity->original : identity->look_alike);
    }
    bool is_exact = keying->is_exact[node->index];
    if (node_is_scope(node) && (!is_exact || amounts_of(node->name)))
        return hash_unnumbered(hash_number(key, amounts_of(node->name)), node->name);
    key = hash_text(key, node->name);
    return alphabet <= BY_SIZE && is_exact ? hash_size(key, node) : key;
}

void symbols_create(struct symbols *symbols, const struct events *events)
{
    const struct trace *trace = events->trace;
    *symbols = (struct symbols){
        .events = events,
        .weight_before = memory_array(events->count + 1, sizeof *symbols->weight_before),
        .marks = memory_array(trace->node_count + 1, sizeof *symbols->marks),
    };
    for (size_t i = 0; i < events->count; i++)
        symbols->weight_before[i + 1] =
            symbols->weight_before[i] + node_weight(event_node(events, i));

    struct arena arena = {0};
    struct keying keying = {
        .trace = trace,
        .graphs = graph_identities_find(events, &arena),
        .is_exact = arena_array(&arena, trace->node_count, sizeof *keying.is_exact),
        .keys = arena_array(&arena, trace->node_count, sizeof *keying.keys),
        .numbers = arena_array(&arena, trace->node_count, sizeof *keying.numbers),
    };
    exact_nodes_find(&keying);
    for (enum alphabet alphabet = 0; alphabet < ALPHABET_COUNT; alphabet++) {
        for (size_t i = 0; i < trace->node_count; i++)
            if (trace->nodes[i].graph->id == 0)
                keying.keys[i] = key_of(&keying, &trace->nodes[i], alphabet);
        symbols->of_node[alphabet] = memory_array(trace->node_count, sizeof(uint32_t));
        symbols->count[alphabet] = keys_number(&keying, symbols->of_node[alphabet]);
    }
    arena_free(&arena);
}

void symbols_free(struct symbols *symbols)
{
    for (enum alphabet alphabet = 0; alphabet < ALPHABET_COUNT; alphabet++)
        free(symbols->of_node[alphabet]);
    free(symbols->weight_before);
    free(symbols->marks);
}

bool node_computes(const struct node *node)
{
    return node->kind == NODE_KERNEL || node->kind == NODE_GRAPH_LAUNCH || node->kind == NODE_OTHER;
}

double node_weight(const struct node *node)
{
    if (node->target && node->target->unconditional_count > 0)
        return (double)node->target->unconditional_count;
    return node_computes(node) || node_is_gpu_work(node);
}

static double event_weight(const struct symbols *symbols, size_t event)
{
    return turn_weight(symbols, (struct turn){event, event + 1});
}

double turn_compute_weight(const struct symbols *symbols, struct turn turn)
{
    double weight = 0;
    for (size_t i = turn.first; i < turn.end; i++)
        weight += node_computes(event_node(symbols->events, i)) * event_weight(symbols, i);
    return weight;
}

/* Gives the event's symbol the last mark, and returns the one that it had. */
static uint32_t symbol_mark(struct symbols *symbols, enum alphabet alphabet, size_t event)
{
    uint32_t *mark = &symbols->marks[symbol_at(symbols, alphabet, event)], old_mark = *mark;
    *mark = symbols->last_mark;
    return old_mark;
}

double turn_variety(struct symbols *symbols, struct turn turn)
{
    uint32_t mark = ++symbols->last_mark;
    double variety = 0;
    for (size_t i = turn.first; i < turn.end; i++)
        if (symbol_mark(symbols, BY_FUNCTION, i) != mark &&
            node_computes(event_node(symbols->events, i)))
            variety += event_weight(symbols, i);
    return variety;
}

struct overlap turns_overlap(struct symbols *symbols, enum alphabet alphabet, struct turn left,
                             struct turn right)
{
    struct overlap overlap = {0};
    uint32_t left_mark = ++symbols->last_mark;
    for (size_t i = left.first; i < left.end; i++)
        if (symbol_mark(symbols, alphabet, i) != left_mark)
            overlap.left += event_weight(symbols, i);
    uint32_t right_mark = ++symbols->last_mark;
    for (size_t i = right.first; i < right.end; i++) {
        uint32_t old_mark = symbol_mark(symbols, alphabet, i);
        overlap.right += old_mark != right_mark ? event_weight(symbols, i) : 0;
        overlap.shared += old_mark == left_mark ? event_weight(symbols, i) : 0;
    }
    return overlap;
}

double turns_likeness(struct symbols *symbols, enum alphabet alphabet, struct turn left,
                      struct turn right)
{
    struct overlap overlap = turns_overlap(symbols, alphabet, left, right);
    double either = overlap.left + overlap.right - overlap.shared;
    return either > 0 ? fmin(overlap.shared / either, 1) : 1;
}

uint64_t turn_signature(struct symbols *symbols, enum alphabet alphabet, struct turn turn)
{
    uint32_t mark = ++symbols->last_mark;
    uint64_t signature = 0;
    for (size_t i = turn.first; i < turn.end; i++)
        if (symbol_mark(symbols, alphabet, i) != mark && event_is_work(symbols->events, i))
            signature += hash_number(0, symbol_at(symbols, alphabet, i));
    return signature;
}
