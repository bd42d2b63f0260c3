#include "model/step/find/alignment.h"

#include <stdlib.h>

enum {
    SPARE_EVENTS = 16 /* that may lie between two matches, besides twice the pattern's */
};

static const enum alphabet marker_alphabets[] = {BY_PLACE, BY_ROLE};

/* How far an alignment got from the anchor. */
struct reach {
    size_t event, phase; /* of the last match */
    size_t marker_count;
};

static size_t marker_phase(const struct turn_pattern *pattern, size_t event)
{
    uint32_t phase = 0;
    for (size_t i = 0; i < ARRAY_COUNT(marker_alphabets) && phase == 0; i++)
        phase = pattern->marker_phases[i][symbol_at(pattern->symbols, marker_alphabets[i], event)];
    return phase;
}

static uint32_t *markers_find(const struct turn_pattern *pattern, enum alphabet alphabet,
                              struct anchor probed)
{
    const struct symbols *symbols = pattern->symbols;
    uint32_t *counts = memory_array(symbols->count[alphabet], sizeof *counts);
    uint32_t *words_with_one = memory_array(symbols->count[alphabet], sizeof *words_with_one);
    for (size_t k = 0; k + 1 < probed.count; k++) {
        struct turn word = anchor_word(probed, k);
        for (size_t i = word.first; i < word.end; i++)
            counts[symbol_at(symbols, alphabet, i)]++;
        for (size_t i = word.first; i < word.end; i++) {
            uint32_t symbol = symbol_at(symbols, alphabet, i);
            words_with_one[symbol] += counts[symbol] == 1;
            counts[symbol] = 0;
        }
    }
    uint32_t *phases = counts;
    for (size_t phase = 1; phase < pattern->length; phase++) {
        uint32_t symbol = symbol_at(symbols, alphabet, pattern->events[phase]);
        if (4 * (size_t)words_with_one[symbol] >= 3 * (probed.count - 1))
            phases[symbol] = (uint32_t)phase;
    }
    free(words_with_one);
    return phases;
}

/* Goes from the anchor at `event` towards `last_event`, either way, up to `last_phase`. A marker
 * matches anywhere, and any other event only next to a match. */
static struct reach reach_find(const struct turn_pattern *pattern, size_t event, size_t last_event,
                               size_t last_phase, bool is_forward)
{
    const struct symbols *symbols = pattern->symbols;
    struct reach reach = {event, is_forward ? 0 : pattern->length};
    size_t skipped = 0;
    while (event != last_event && reach.phase != last_phase &&
           skipped < 2 * pattern->length + SPARE_EVENTS) {
        event = is_forward ? event + 1 : event - 1;
        if (!event_is_work_or_sync(symbols->events, event))
            continue;
        size_t marker = marker_phase(pattern, event);
        size_t next = is_forward ? reach.phase + 1 : reach.phase - 1;
        if (marker && (is_forward ? marker > last_phase : marker < last_phase))
            break;
        if (marker && (is_forward ? marker >= next : marker <= next)) {
            reach = (struct reach){event, marker, reach.marker_count + 1};
            skipped = 0;
        } else if (skipped == 0 && symbol_at(symbols, BY_ROLE, event) ==
                                       symbol_at(symbols, BY_ROLE, pattern->events[next])) {
            reach = (struct reach){event, next, reach.marker_count};
        } else {
            skipped++;
        }
    }
    return reach;
}

struct match turn_pattern_match(const struct turn_pattern *pattern, size_t event,
                                struct turn bounds)
{
    struct reach head = reach_find(pattern, event, bounds.first, pattern->first_phase, false);
    struct reach tail = reach_find(pattern, event, bounds.end - 1, pattern->first_phase - 1, true);
    return (struct match){
        .turn = {head.event, tail.event + 1},
        .is_turn = 2 * (1 + head.marker_count + tail.marker_count) > pattern->marker_count,
        .has_head = head.phase == pattern->first_phase,
        .has_tail = tail.phase == pattern->first_phase - 1,
    };
}

static bool is_sync(const struct turn_pattern *pattern, size_t phase)
{
    return event_node(pattern->symbols->events, pattern->events[phase])->kind == NODE_SYNC;
}

/* The phase after the sync in which the host waited longest, and after any syncs next to it; 0 if
 * there is none. */
static size_t longest_sync_end(const struct turn_pattern *pattern)
{
    size_t end = 0;
    int64_t longest_ns = -1;
    for (size_t phase = 0; phase < pattern->length; phase++) {
        const struct event *event = &pattern->symbols->events->items[pattern->events[phase]];
        if (is_sync(pattern, phase) && is_known(event->end_ns) &&
            event->end_ns - event->start_ns > longest_ns) {
            end = phase + 1;
            longest_ns = event->end_ns - event->start_ns;
        }
    }
    while (end > 0 && end < pattern->length && is_sync(pattern, end))
        end++;
    return end;
}

/* How many scope runs stay open from the event before `phase` to its own. */
static int depth_before(const struct turn_pattern *pattern, size_t phase)
{
    const struct events *events = pattern->symbols->events;
    const struct scope_run *left = event_run(events, pattern->events[phase - 1]);
    const struct scope_run *right = event_run(events, pattern->events[phase]);
    while (left && right && left != right) {
        if (left->scope->depth >= right->scope->depth)
            left = left->parent;
        else
            right = right->parent;
    }
    return left && right ? left->scope->depth + 1 : 0;
}

/* A turn begins outside its scopes, where the program enters and leaves the loop, and after the
 * host has awaited the turn before. Where those differ, most of them win. */
static size_t first_phase_choose(const struct turn_pattern *pattern, struct anchor all,
                                 struct turn part)
{
    const struct trace *trace = pattern->symbols->events->trace;
    struct reach head = reach_find(pattern, all.at[0], part.first, 1, false);
    struct reach tail =
        reach_find(pattern, all.at[all.count - 1], part.end - 1, pattern->length - 1, true);
    size_t entry = head.phase, exit = tail.phase + 1, after_sync = longest_sync_end(pattern);
    /* Further kernels may be the rest of an evaluation, which began like a turn. */
    struct turn beyond = {tail.event + 1, tail.event + 1 + SPARE_EVENTS};
    beyond.end = beyond.end < part.end ? beyond.end : part.end;
    int exit_votes = !trace->complete                                    ? 0
                     : turn_compute_weight(pattern->symbols, beyond) > 0 ? 6
                                                                         : 9;
    int entry_votes = trace_diagnostic(trace, "runs_dropped") ? 0 : 7;

    size_t best = 1;
    int best_votes = -1, best_depth = TRACE_MAX_DEPTH + 2;
    for (size_t phase = 1; phase <= pattern->length; phase++) {
        int votes = (phase == entry) * entry_votes + (phase == exit) * exit_votes +
                    (phase == after_sync) * 7 + is_sync(pattern, phase - 1) * 2;
        int depth = depth_before(pattern, phase);
        if (ORDER_BY(COMPARE(best_depth, depth), COMPARE(votes, best_votes)) > 0) {
            best = phase;
            best_votes = votes;
            best_depth = depth;
        }
    }
    return best;
}

void turn_pattern_create(struct turn_pattern *pattern, const struct symbols *symbols,
                         struct anchor all, struct anchor usual, struct turn part)
{
    struct turn word = anchor_quantile_word(symbols, usual, 0.5);
    *pattern = (struct turn_pattern){
        .symbols = symbols,
        .word = word,
        .events = memory_array(word.end - word.first + 1, sizeof *pattern->events),
        .marker_count = 1,
    };
    for (size_t i = word.first; i < word.end; i++)
        if (i == word.first || event_is_work_or_sync(symbols->events, i))
            pattern->events[pattern->length++] = (uint32_t)i;
    pattern->events[pattern->length] = (uint32_t)word.end;

    for (size_t i = 0; i < ARRAY_COUNT(marker_alphabets); i++)
        pattern->marker_phases[i] =
            markers_find(pattern, marker_alphabets[i], anchor_middle(usual, MAX_PROBES));
    for (size_t phase = 1; phase < pattern->length; phase++)
        pattern->marker_count += marker_phase(pattern, pattern->events[phase]) == phase;
    pattern->first_phase = first_phase_choose(pattern, all, part);
}

void turn_pattern_free(struct turn_pattern *pattern)
{
    free(pattern->events);
    for (size_t i = 0; i < ARRAY_COUNT(marker_alphabets); i++)
        free(pattern->marker_phases[i]);
}
