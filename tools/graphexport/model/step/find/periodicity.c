#include "model/step/find/periodicity.h"

#include "model/step/scope_roles.h"

#include <stdlib.h>

enum {
    CONTEXT_BITS = 18,
    MAX_LEAD = 8,
    LONG_CONTEXT = 6,    /* pieces of work */
    MIN_EVEN_WORDS = 12, /* that show a loop by their lengths alone */
    MANY_WORDS = 20,
    MIN_DEVIATIONS = 6, /* by which predictions must beat chance */
};

#define MIN_PREDICTED 0.66

/* What mostly follows a context, by Boyer and Moore's majority vote. */
struct vote {
    uint32_t context, symbol, lead;
};

static uint64_t mix(uint64_t hash, uint32_t symbol)
{
    return (hash + symbol + 1) * UINT64_C(0x9e3779b97f4a7c15);
}

/* Returns the symbol that was expected, or 0 in a new context. */
static uint32_t vote_cast(struct vote *votes, uint64_t context, uint32_t symbol)
{
    struct vote *vote = &votes[context >> (64 - CONTEXT_BITS)];
    uint32_t tag = (uint32_t)(context >> 8), expected = vote->context == tag ? vote->symbol : 0;
    if (expected == symbol)
        vote->lead += vote->lead < MAX_LEAD;
    else if (expected == 0 || vote->lead <= 1)
        *vote = (struct vote){tag, symbol, 1};
    else
        vote->lead--;
    return expected;
}

/* The longest context that has occurred before makes the prediction. */
static bool is_predicted(struct vote *votes, const uint32_t history[LONG_CONTEXT], uint32_t symbol)
{
    uint64_t context = 0;
    uint32_t prediction = 0;
    for (size_t length = 1; length <= LONG_CONTEXT; length++) {
        context = mix(context, history[length - 1]);
        uint32_t expected =
            length <= 2 || length == LONG_CONTEXT ? vote_cast(votes, context, symbol) : 0;
        prediction = expected ? expected : prediction;
    }
    return prediction == symbol;
}

struct tally *tallies_create(const struct events *events, const struct symbols *symbols)
{
    struct tally *tallies = memory_array(events->count + 1, sizeof *tallies);
    struct vote *votes = memory_array((size_t)1 << CONTEXT_BITS, sizeof *votes);
    bool *has_run = memory_array(symbols->count[BY_ROLE], sizeof *has_run);
    enum scope_role *roles = scope_roles_create(events->trace);
    uint32_t history[LONG_CONTEXT] = {0};
    for (size_t i = 0; i < events->count; i++) {
        struct tally *tally = &tallies[i + 1];
        *tally = tallies[i];
        if (!event_is_work(events, i))
            continue;
        uint32_t symbol = symbol_at(symbols, BY_ROLE, i);
        tally->all++;
        tally->predicted += is_predicted(votes, history, symbol + 1);
        bool is_compiling = roles[events->items[i].node] == ROLE_COMPILE;
        tally->novel += !has_run[symbol] || is_compiling;
        tally->compiling += is_compiling;
        has_run[symbol] = true;
        memmove(history + 1, history, sizeof history - sizeof *history);
        history[0] = symbol_at(symbols, BY_FUNCTION, i);
    }
    free(roles);
    free(has_run);
    free(votes);
    return tallies;
}

static struct tally tally_of(const struct tally *tallies, struct turn turn)
{
    const struct tally *before = &tallies[turn.first], *after = &tallies[turn.end];
    return (struct tally){after->all - before->all, after->predicted - before->predicted,
                          after->novel - before->novel, after->compiling - before->compiling};
}

/* The maximum subarray, where a word that repeats gains one point and any other loses two. */
struct stretch stretch_find(const struct events *events, const struct tally *tallies,
                            struct anchor anchor)
{
    struct stretch best = {0}, stretch = {0};
    int64_t best_points = 0, points = 0;
    double last_ns = INFINITY, last_length = 0;
    for (size_t i = 0; i + 1 < anchor.count; i++) {
        struct turn word = anchor_word(anchor, i);
        /* The anchor itself is novel, and unpredicted, in its first word. */
        struct tally tally = tally_of(tallies, (struct turn){word.first + 1, word.end + 1});
        double length = tally.all, ns = events_ns(events, word);
        bool is_even = length >= 3 && 3 * fabs(length - last_length) <= fmax(length, last_length);
        bool repeats = length > 0 && tally.novel <= length / 4 &&
                       (is_even || tally.predicted >= MIN_PREDICTED * length);
        if (points <= 0) {
            stretch = (struct stretch){{anchor.at + i, 1}};
            points = 0;
        }
        points += repeats ? 1 : -2;
        stretch.anchor.count++;
        stretch.even_count += is_even;
        stretch.ns += repeats ? fmin(ns, last_ns) : 0;
        if (points > best_points) {
            best = stretch;
            best_points = points;
        }
        last_ns = ns;
        last_length = length;
    }
    return best;
}

bool stretch_is_significant(const struct events *events, const struct tally *tallies,
                            const struct stretch *stretch, double variety, struct turn part)
{
    struct turn extent = anchor_extent(stretch->anchor);
    struct tally tally = tally_of(tallies, (struct turn){extent.first + 1, extent.end});
    double words = (double)(stretch->anchor.count - 1), work = tally.all;
    bool is_predicted = tally.predicted >= MIN_PREDICTED * work;
    if (is_predicted && work <= 4 * words && events->items[extent.first].type == EVENT_REPLAY)
        return true;

    /* A loop also has a turn before its first word that repeats, and one after its last. */
    struct tally whole = tally_of(tallies, part);
    double share = work * (words + 2) / words / fmax(whole.all - whole.compiling, 1);
    if (words < MANY_WORDS && share < 0.1)
        return false;
    double chance = 1 / fmax(variety, 2), deviation = sqrt(work * chance * (1 - chance));
    bool beats_chance =
        is_predicted && tally.predicted >= chance * work + MIN_DEVIATIONS * deviation;
    bool is_even = (double)stretch->even_count >= 0.85 * (words - 1) && words >= 3;
    /* Random operations of several kernels each are mostly predicted too, but are not even. */
    if (tally.predicted >= 0.88 * work)
        return beats_chance || share >= 0.5;
    return (is_even && words >= MIN_EVEN_WORDS) ||
           (beats_chance && share >= 0.5 && (is_even || work < 3 * words));
}
