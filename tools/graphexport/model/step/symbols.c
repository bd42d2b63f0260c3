#include "model/step/symbols.h"

#include "base/hash.h"
#include "model/step/graph_versions.h"

#include <ctype.h>
#include <stdlib.h>

enum {
    MIN_RECURRENCES = 3
};

struct keyed_node {
    int64_t key;
    size_t index;
};

uint64_t hash_unnumbered(uint64_t hash, const char *name)
{
    for (; *name; name++)
        if (!isdigit((unsigned char)*name))
            hash = hash_number(hash, (unsigned char)*name);
    return hash;
}

/* `keys` has those of the node's parent. */
static uint64_t key_of(const struct node *node, enum alphabet alphabet, const uint64_t *keys,
                       const struct graph **originals)
{
    bool recurs = node->stats.count >= MIN_RECURRENCES;
    uint64_t key = alphabet == BY_PLACE && node->parent ? keys[node->parent->index] : 0;
    key = hash_number(key, node->kind);
    if (node->kind == NODE_GRAPH_LAUNCH)
        return alphabet == BY_ROLE || !node->target
                   ? key
                   : hash_number(key, originals[node->target->index]->index);
    if (node_is_scope(node) && !recurs && node->kind != NODE_LAYER)
        return hash_unnumbered(key, node->name);
    key = hash_text(key, node->name);
    return alphabet <= BY_SIZE && recurs ? hash_size(key, node) : key;
}

static void alphabet_number(struct symbols *symbols, enum alphabet alphabet,
                            const struct graph **originals)
{
    const struct trace *trace = symbols->events->trace;
    uint64_t *keys = memory_array(trace->node_count, sizeof *keys);
    struct keyed_node *sorted = memory_array(trace->node_count, sizeof *sorted);
    size_t count = 0;
    for (size_t i = 0; i < trace->node_count; i++) {
        if (trace->nodes[i].graph->id != 0)
            continue;
        keys[i] = key_of(&trace->nodes[i], alphabet, keys, originals);
        sorted[count++] = (struct keyed_node){(int64_t)keys[i], i};
    }
    qsort(sorted, count, sizeof *sorted, integer_compare);

    /* Symbol 0 is left for the nodes of CUDA graphs, whose replay may have been lost. */
    symbols->of_node[alphabet] = memory_array(trace->node_count, sizeof(uint32_t));
    uint32_t symbol = 0;
    for (size_t i = 0; i < count; i++) {
        symbol += i == 0 || sorted[i].key != sorted[i - 1].key;
        symbols->of_node[alphabet][sorted[i].index] = symbol;
    }
    symbols->count[alphabet] = (size_t)symbol + 1;
    free(sorted);
    free(keys);
}

void symbols_create(struct symbols *symbols, const struct events *events)
{
    *symbols = (struct symbols){
        .events = events,
        .marks = memory_array(events->trace->node_count + 1, sizeof *symbols->marks),
    };
    const struct graph **originals = graph_originals_create(events);
    for (enum alphabet alphabet = 0; alphabet < ALPHABET_COUNT; alphabet++)
        alphabet_number(symbols, alphabet, originals);
    free(originals);
}

void symbols_free(struct symbols *symbols)
{
    for (enum alphabet alphabet = 0; alphabet < ALPHABET_COUNT; alphabet++)
        free(symbols->of_node[alphabet]);
    free(symbols->marks);
}

double node_weight(const struct node *node)
{
    if (node->kind == NODE_GRAPH_LAUNCH)
        return node->target ? fmax((double)node->target->unconditional_count, 1) : 1;
    return node_is_gpu_work(node) || node->kind == NODE_OTHER;
}

/* Gives the turn's symbols a new mark, and sums the weight of those whose mark was at least
 * `least_mark`. */
static double symbols_mark(struct symbols *symbols, enum alphabet alphabet, struct turn turn,
                           uint32_t least_mark)
{
    uint32_t mark = ++symbols->last_mark;
    double weight = 0;
    for (size_t i = turn.first; i < turn.end; i++) {
        uint32_t *old_mark = &symbols->marks[symbol_at(symbols, alphabet, i)];
        if (*old_mark != mark && *old_mark >= least_mark)
            weight += node_weight(event_node(symbols->events, i));
        *old_mark = mark;
    }
    return weight;
}

double turn_weight(struct symbols *symbols, enum alphabet alphabet, struct turn turn)
{
    return symbols_mark(symbols, alphabet, turn, 0);
}

double turns_shared_weight(struct symbols *symbols, enum alphabet alphabet, struct turn left,
                           struct turn right)
{
    turn_weight(symbols, alphabet, left);
    return symbols_mark(symbols, alphabet, right, symbols->last_mark);
}

double turns_likeness(struct symbols *symbols, enum alphabet alphabet, struct turn left,
                      struct turn right)
{
    double both = turn_weight(symbols, alphabet, right) + turn_weight(symbols, alphabet, left);
    double shared = symbols_mark(symbols, alphabet, right, symbols->last_mark);
    return both > shared ? fmin(shared / (both - shared), 1) : 1;
}

uint64_t turn_signature(struct symbols *symbols, struct turn turn)
{
    uint32_t mark = ++symbols->last_mark;
    uint64_t signature = 0;
    for (size_t i = turn.first; i < turn.end; i++) {
        uint32_t symbol = symbol_at(symbols, BY_PLACE, i);
        if (symbols->marks[symbol] != mark && event_is_work(symbols->events, i))
            signature += hash_number(0, symbol);
        symbols->marks[symbol] = mark;
    }
    return signature;
}
