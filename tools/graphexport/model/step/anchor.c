#include "model/step/anchor.h"

#include <stdlib.h>

enum {
    MAX_PROBES = 64,       /* words that are looked into */
    MAX_LENGTHS = 1024,    /* words whose lengths give the median */
    MAX_PARTS = 256,       /* a turn has no more layers than this */
    MIN_FIXED_REPEATS = 3, /* fewer words of one length may be chance */
};

static size_t lower_bound(struct anchor anchor, size_t event)
{
    size_t low = 0, high = anchor.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (anchor.at[middle] < event)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct anchor anchor_within(struct anchor anchor, size_t first, size_t end)
{
    size_t from = lower_bound(anchor, first);
    return (struct anchor){anchor.at + from, lower_bound(anchor, end) - from};
}

size_t anchor_median_length(struct anchor anchor)
{
    int64_t lengths[MAX_LENGTHS];
    size_t count = anchor.count - 1 < MAX_LENGTHS ? anchor.count - 1 : MAX_LENGTHS;
    const uint32_t *at = anchor.at + (anchor.count - 1 - count) / 2;
    for (size_t i = 0; i < count; i++)
        lengths[i] = at[i + 1] - at[i];
    qsort(lengths, count, sizeof *lengths, integer_compare);
    return (size_t)lengths[count / 2];
}

static double share_of_lengths(struct anchor anchor, double least, double most)
{
    size_t count = 0;
    for (size_t i = 0; i + 1 < anchor.count; i++)
        count +=
            anchor.at[i + 1] - anchor.at[i] >= least && anchor.at[i + 1] - anchor.at[i] <= most;
    return (double)count / (double)(anchor.count - 1);
}

/* Of some words from the middle: how many have a sync, and how many are like the next. */
struct probe {
    double with_sync, alike_in_place, alike_in_role;
};

static struct probe words_probe(struct symbols *symbols, struct anchor anchor)
{
    struct probe probe = {0};
    size_t count = anchor.count - 2 < MAX_PROBES ? anchor.count - 2 : MAX_PROBES;
    for (size_t i = 0, first = (anchor.count - 2 - count) / 2; i < count; i++) {
        struct turn word = anchor_word(anchor, first + i),
                    next = anchor_word(anchor, first + i + 1);
        double part = 1 / (double)count;
        probe.with_sync += part * events_have_sync(symbols->events, word.first, word.end);
        probe.alike_in_place += part * (turns_likeness(symbols, BY_PLACE, word, next) >= 0.5);
        probe.alike_in_role += part * (turns_likeness(symbols, BY_ROLE, word, next) >= 0.3);
    }
    return probe;
}

/* Whether each word of `outer` holds about as many words of `inner`. */
static bool has_fixed_parts(struct anchor outer, struct anchor inner)
{
    double sum = 0, squares = 0, count = (double)(outer.count - 1);
    for (size_t i = 0; i + 1 < outer.count; i++) {
        double parts = (double)anchor_within(inner, outer.at[i], outer.at[i + 1]).count;
        sum += parts;
        squares += parts * parts;
    }
    double mean = sum / count;
    return count >= MIN_FIXED_REPEATS && mean <= MAX_PARTS &&
           squares / count - mean * mean <= pow(0.25 * mean, 2);
}

/* The share of the kernels and replays that are not in most words of `inner`. */
static double share_of_extras(const struct symbols *symbols, struct anchor inner)
{
    uint32_t *counts = memory_array(symbols->count[BY_PLACE], sizeof *counts);
    size_t first = inner.at[0], end = inner.at[inner.count - 1];
    for (size_t i = first; i < end; i++)
        counts[symbol_at(symbols, BY_PLACE, i)]++;
    double all = 0, extras = 0;
    for (size_t i = first; i < end; i++) {
        const struct node *node = event_node(symbols->events, i);
        double weight = node->kernel || node->kind == NODE_GRAPH_LAUNCH ? node_weight(node) : 0;
        all += weight;
        if (counts[symbol_at(symbols, BY_PLACE, i)] < 0.75 * (double)(inner.count - 1))
            extras += weight;
    }
    free(counts);
    return all > 0 ? extras / all : 0;
}

bool anchor_refines(struct symbols *symbols, struct anchor inner, struct anchor outer)
{
    if (inner.count <= outer.count || outer.count < 2)
        return false;
    double parts = (double)(inner.count - 1) / (double)(outer.count - 1);

    /* Either some turns lack `outer`, or some have `inner` twice, which leaves fragments. */
    if (parts < 1.75) {
        double fragment = 0.6 * (double)anchor_median_length(outer);
        return share_of_lengths(inner, 0, fragment) <= share_of_lengths(outer, 0, fragment) + 0.002;
    }

    double length = (double)anchor_median_length(inner);
    double even = share_of_lengths(inner, length / 2, length * 2);
    double events = outer.at[outer.count - 1] - outer.at[0];
    if (even < 0.65 || even * length * (double)inner.count < 0.3 * events)
        return false;
    struct probe probe = words_probe(symbols, inner);
    if (probe.alike_in_role < 0.65)
        return false;

    /* A model has fewer layers than a run has turns, and a request more tokens than a run has
     * requests. Where scopes or a graph name the work, like layers are different symbols. */
    bool outer_prevails = (double)(outer.count - 1) >= 2 * parts;
    bool is_awaited = probe.with_sync >= 0.8;
    const struct node *node = event_node(symbols->events, inner.at[inner.count / 2]);
    bool is_named = node->depth > 0 || node->kind == NODE_GRAPH_LAUNCH;
    if (!has_fixed_parts(outer, inner))
        return is_awaited || !outer_prevails || outer.count < 3 ||
               words_probe(symbols, outer).with_sync < 0.8 ||
               share_of_extras(symbols, inner) == 0 || node->kind == NODE_GRAPH_LAUNCH;
    if (probe.alike_in_place < 0.65)
        return false;
    if (is_awaited)
        return is_named || !outer_prevails;
    double extras = share_of_extras(symbols, inner);
    return is_named ? extras < 0.1 : extras == 0 && !outer_prevails;
}
