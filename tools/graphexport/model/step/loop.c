#include "model/step/loop.h"

#include "base/hash.h"
#include "model/step/anchor.h"
#include "model/step/scope_roles.h"

#include <stdlib.h>

enum {
    MIN_TURNS = 3,
    MANY_TURNS = 20,
    CONTEXT_SLOTS = 1 << 18,
    MAX_WEIGHED_EVENTS = 4096, /* of a word */
    MAX_WINDOW_EVENTS = 200000,
    MIN_WINDOW_WORDS = 16,
    MAX_TRIES_OF_A_COUNT = 2,
    MAX_DEPTH = 3, /* of the search for further loops */
};

#define MIN_PREDICTED 0.66 /* chance predicts half of a sequence of two symbols */

struct candidate {
    struct anchor all;
    struct anchor settled; /* its longest stretch in which the program does nothing new */
    double settled_ns, score;
};

struct search {
    struct symbols *symbols;
    const struct events *events;
    int64_t *clock_ns;           /* by event; never falls */
    uint32_t *predicted, *novel; /* how many events before an index are so */
    struct anchor *anchors;      /* of every symbol that may mark a turn */
    size_t anchor_count, anchor_capacity;
    struct turns turns;
    struct arena arena;
};

/* What mostly follows a context, by Boyer and Moore's majority vote. */
struct vote {
    uint32_t symbol, lead;
};

static void vote_cast(struct vote *vote, uint32_t symbol)
{
    if (vote->lead == 0)
        vote->symbol = symbol;
    vote->lead += vote->symbol == symbol ? vote->lead < 8 : (uint32_t)-1;
}

/* An event is predicted if it does what mostly followed the two events before it. It is novel if
 * it never ran in its place before, or if it is part of compiling. */
static void sequence_measure(struct search *search)
{
    const struct events *events = search->events;
    const struct symbols *symbols = search->symbols;
    struct vote *after_two = memory_array(CONTEXT_SLOTS, sizeof *after_two);
    struct vote *after_one = memory_array(symbols->count[BY_PLACE], sizeof *after_one);
    bool *is_seen = memory_array(symbols->count[BY_PLACE], sizeof *is_seen);
    enum scope_role *roles = scope_roles_create(events->trace);
    uint32_t last = 0, second_last = 0;
    int64_t now_ns = UNKNOWN;
    for (size_t i = 0; i < events->count; i++) {
        const struct event *event = &events->items[i];
        uint32_t role = symbol_at(symbols, BY_ROLE, i), place = symbol_at(symbols, BY_PLACE, i);
        struct vote *two = &after_two[hash_number(last, second_last) % CONTEXT_SLOTS];
        const struct vote *guess = two->lead > 0 ? two : &after_one[last];
        search->predicted[i + 1] = search->predicted[i] + (guess->symbol == role);
        vote_cast(two, role);
        vote_cast(&after_one[last], role);
        second_last = last;
        last = place;

        bool is_novel = !is_seen[place] || roles[event->node] == ROLE_COMPILE;
        search->novel[i + 1] = search->novel[i] + (is_novel && event_is_work(events, i));
        is_seen[place] = true;

        /* Work with no time still counts for something. */
        now_ns = later_ns(known_or(event->start_ns, event->host_ns), known_or(now_ns, 0) + 1);
        search->clock_ns[i] = now_ns;
    }
    free(roles);
    free(is_seen);
    free(after_one);
    free(after_two);
}

static void anchors_list(struct search *search, enum alphabet alphabet)
{
    const struct events *events = search->events;
    size_t symbol_count = search->symbols->count[alphabet];
    uint32_t *ends = memory_array(symbol_count + 1, sizeof *ends);
    uint32_t *at = arena_array(&search->arena, events->count, sizeof *at);
    for (size_t i = 0; i < events->count; i++)
        ends[symbol_at(search->symbols, alphabet, i) + 1]++;
    for (size_t symbol = 0; symbol < symbol_count; symbol++)
        ends[symbol + 1] += ends[symbol];
    for (size_t i = 0; i < events->count; i++)
        at[ends[symbol_at(search->symbols, alphabet, i)]++] = (uint32_t)i;
    for (size_t symbol = 0, first = 0; symbol < symbol_count; first = ends[symbol++])
        if (ends[symbol] - first >= MIN_TURNS &&
            (event_is_work(events, at[first]) || event_node(events, at[first])->kind == NODE_SYNC))
            APPEND(search->anchors, search->anchor_count, search->anchor_capacity) =
                (struct anchor){at + first, ends[symbol] - first};
    free(ends);
}

static double share_of(const uint32_t *counts, size_t first, size_t end)
{
    return (double)(counts[end] - counts[first]) / (double)(end - first);
}

/* A word counts for no longer than the one before it, so that a pause adds nothing. */
static void stretch_find(const struct search *search, struct candidate *candidate)
{
    const uint32_t *at = candidate->all.at;
    double ns = 0, last_ns = INFINITY;
    for (size_t i = 0, first = 0; i + 1 < candidate->all.count; i++) {
        double word_ns = (double)(search->clock_ns[at[i + 1]] - search->clock_ns[at[i]]);
        /* What follows an anchor is new in its first word, and the anchor itself may be. */
        if (i == 0 || share_of(search->novel, at[i] + 1, at[i + 1] + 1) > 0.25) {
            first = i + 1;
            ns = 0;
        } else {
            ns += fmin(word_ns, last_ns);
        }
        last_ns = word_ns;
        if (ns > candidate->settled_ns &&
            share_of(search->predicted, at[first] + 1, at[i + 1] + 1) >= MIN_PREDICTED) {
            candidate->settled = (struct anchor){at + first, i + 2 - first};
            candidate->settled_ns = ns;
        }
    }
}

/* Autotuning and loading repeat too, but they repeat few things, so the score is the time of the
 * settled words times the variety of one. A short stretch must be a good part of all events, or it
 * may be chance. */
static struct candidate candidate_score(struct search *search, struct anchor anchor)
{
    struct candidate candidate = {.all = anchor};
    stretch_find(search, &candidate);
    struct anchor settled = candidate.settled;
    if (settled.count < 2)
        return candidate;
    double span = settled.at[settled.count - 1] - settled.at[0];
    if (settled.count < MANY_TURNS &&
        (span < 0.1 * (double)search->events->count || 4 * settled.count < anchor.count) &&
        event_node(search->events, *settled.at)->kind != NODE_GRAPH_LAUNCH)
        return candidate;
    struct turn word = anchor_word(settled, (settled.count - 1) / 2);
    if (word.end - word.first > MAX_WEIGHED_EVENTS)
        word.end = word.first + MAX_WEIGHED_EVENTS;
    candidate.score = candidate.settled_ns * turn_weight(search->symbols, BY_FUNCTION, word);
    return candidate;
}

static int by_rising_count(const void *left_item, const void *right_item)
{
    const struct candidate *left = left_item, *right = right_item;
    return ORDER_BY(COMPARE(left->settled.count, right->settled.count),
                    COMPARE(left->all.count, right->all.count),
                    COMPARE(left->all.at, right->all.at));
}

/* Of the candidates that are nearly as good as `best` and in the same loop, the rarest. */
static struct candidate outermost_find(const struct candidate *candidates, size_t count,
                                       const struct candidate *best)
{
    size_t first = best->settled.at[0], end = best->settled.at[best->settled.count - 1] + 1;
    const struct candidate *outermost = best;
    size_t least = best->settled.count;
    for (const struct candidate *other = candidates; other < candidates + count; other++) {
        size_t within = anchor_within(other->all, first, end).count;
        if (other->score >= best->score / 2 && within >= MIN_TURNS && within + 1 < least) {
            outermost = other;
            least = within;
        }
    }
    return (struct candidate){outermost->all, anchor_within(outermost->all, first, end)};
}

/* Tries every symbol, the rarest first, in a bounded part of the loop. */
static struct candidate turn_anchor_find(struct search *search, struct candidate *candidates,
                                         size_t count, struct candidate outer)
{
    struct anchor *window = &outer.settled;
    while (window->count > MIN_WINDOW_WORDS &&
           window->at[window->count - 1] - window->at[0] > MAX_WINDOW_EVENTS)
        *window = (struct anchor){window->at + window->count / 4, window->count / 2};
    size_t first = window->at[0], end = window->at[window->count - 1] + 1;
    for (size_t i = 0; i < count; i++)
        candidates[i].settled = anchor_within(candidates[i].all, first, end);
    qsort(candidates, count, sizeof *candidates, by_rising_count);
    for (size_t i = 0, tries = 0; i < count; i++) {
        tries =
            i > 0 && candidates[i].settled.count == candidates[i - 1].settled.count ? tries + 1 : 0;
        if (tries < MAX_TRIES_OF_A_COUNT &&
            anchor_refines(search->symbols, candidates[i].settled, outer.settled))
            outer = candidates[i];
    }
    return outer;
}

/* Where in a word a turn ends: after occurrence `ordinal` of `symbol`, and its repetitions. */
struct ending {
    uint32_t symbol;
    size_t ordinal;  /* from 1; 0 if turns end with their words */
    size_t tail_end; /* of the last turn */
};

static struct ending ending_at(const struct search *search, size_t first, size_t last)
{
    struct ending ending = {.symbol = symbol_at(search->symbols, BY_PLACE, last)};
    while (last > first && symbol_at(search->symbols, BY_PLACE, last - 1) == ending.symbol)
        last--;
    for (size_t i = first; i <= last; i++)
        ending.ordinal += symbol_at(search->symbols, BY_PLACE, i) == ending.symbol;
    return ending;
}

/* SIZE_MAX if the word has no such place. */
static size_t ending_find(const struct search *search, struct ending ending, struct turn word)
{
    size_t i = word.first, seen = 0;
    for (; i < word.end && seen < ending.ordinal; i++)
        seen += symbol_at(search->symbols, BY_PLACE, i) == ending.symbol;
    while (i < word.end && symbol_at(search->symbols, BY_PLACE, i) == ending.symbol)
        i++;
    return seen > 0 && seen == ending.ordinal ? i : SIZE_MAX;
}

/* The sync that the host waited in for longest; `word.end` if there is none. */
static size_t longest_sync_find(const struct events *events, struct turn word)
{
    size_t best = word.end;
    int64_t best_ns = -1;
    for (size_t i = word.first; i < word.end; i++) {
        const struct event *event = &events->items[i];
        if (event_node(events, i)->kind == NODE_SYNC && is_known(event->end_ns) &&
            event->end_ns - event->start_ns > best_ns) {
            best = i;
            best_ns = event->end_ns - event->start_ns;
        }
    }
    return best;
}

/* A program leaves its loop at the end of a turn, so turns end with the last of the loop's symbols
 * that the last word has. Where the trace is cut short, they end with their longest wait. */
static struct ending ending_choose(const struct search *search, const struct candidate *loop,
                                   const uint32_t *counts, size_t end)
{
    struct anchor settled = loop->settled;
    size_t first = loop->all.at[loop->all.count - 1], tail_end = first + 1, longest = 0;
    for (size_t i = 0; i + 1 < settled.count; i++)
        longest = settled.at[i + 1] - settled.at[i] > longest ? settled.at[i + 1] - settled.at[i]
                                                              : longest;
    size_t words = settled.count - 1;
    for (size_t i = tail_end, strangers = 0; i < end && i < first + longest && strangers < 3; i++) {
        bool belongs = counts[symbol_at(search->symbols, BY_PLACE, i)] > 0;
        strangers = belongs ? 0 : strangers + 1;
        tail_end = belongs ? i + 1 : tail_end;
    }

    struct ending ending = {0};
    struct turn word = anchor_word(settled, words / 2);
    if (!search->events->trace->complete) {
        size_t sync = longest_sync_find(search->events, word);
        if (sync < word.end)
            ending = ending_at(search, word.first, sync);
    } else {
        size_t last = tail_end - 1;
        while (last > first &&
               counts[symbol_at(search->symbols, BY_PLACE, last)] < 0.9 * (double)words)
            last--;
        ending = ending_at(search, first, last);
    }
    size_t hits = 0;
    for (size_t i = 0; i < words; i++)
        hits += ending_find(search, ending, anchor_word(settled, i)) != SIZE_MAX;
    if ((double)hits < 0.9 * (double)words)
        ending.ordinal = 0;
    ending.tail_end = tail_end;
    return ending;
}

/* Returns the events that the turns cover. */
static struct turn turns_cut(struct search *search, const struct candidate *loop, struct turn part)
{
    uint32_t *counts = memory_array(search->symbols->count[BY_PLACE], sizeof *counts);
    for (size_t i = loop->settled.at[0]; i < loop->settled.at[loop->settled.count - 1]; i++)
        counts[symbol_at(search->symbols, BY_PLACE, i)]++;
    struct ending ending = ending_choose(search, loop, counts, part.end);

    struct anchor all = loop->all;
    struct turn word = anchor_word(loop->settled, (loop->settled.count - 1) / 2);
    size_t cut = ending_find(search, ending, word), lead = cut < word.end ? word.end - cut : 0;
    size_t first = all.at[0];
    while (first > part.first && all.at[0] - first < lead &&
           counts[symbol_at(search->symbols, BY_PLACE, first - 1)] > 0)
        first--;
    free(counts);

    struct turn covered = {first, ending.tail_end};
    for (size_t i = 0; i < all.count; i++) {
        size_t end = ending.tail_end;
        if (i + 1 < all.count) {
            cut = ending_find(search, ending, anchor_word(all, i));
            end = cut != SIZE_MAX ? cut : all.at[i + 1];
        }
        APPEND(search->turns.items, search->turns.count, search->turns.capacity) =
            (struct turn){first, end};
        first = end;
    }
    return covered;
}

static void part_search(struct search *search, struct turn part, double least_score, int depth)
{
    struct candidate *candidates = memory_array(search->anchor_count, sizeof *candidates);
    struct candidate best = {.score = least_score};
    size_t count = 0;
    for (size_t i = 0; i < search->anchor_count; i++) {
        struct anchor anchor = anchor_within(search->anchors[i], part.first, part.end);
        if (anchor.count < MIN_TURNS)
            continue;
        candidates[count] = candidate_score(search, anchor);
        if (candidates[count].score > best.score)
            best = candidates[count];
        count++;
    }
    if (best.all.count == 0) {
        free(candidates);
        return;
    }
    struct candidate loop =
        turn_anchor_find(search, candidates, count, outermost_find(candidates, count, &best));
    free(candidates);
    struct turn covered = turns_cut(search, &loop, part);
    if (depth == MAX_DEPTH)
        return;
    least_score = fmax(least_score, best.score / 20);
    part_search(search, (struct turn){part.first, covered.first}, least_score, depth + 1);
    part_search(search, (struct turn){covered.end, part.end}, least_score, depth + 1);
}

static int by_first_event(const void *left, const void *right)
{
    return COMPARE(((const struct turn *)left)->first, ((const struct turn *)right)->first);
}

struct turns loops_find(struct symbols *symbols)
{
    size_t count = symbols->events->count;
    struct search search = {.symbols = symbols, .events = symbols->events};
    search.clock_ns = arena_array(&search.arena, count, sizeof *search.clock_ns);
    search.predicted = arena_array(&search.arena, count + 1, sizeof *search.predicted);
    search.novel = arena_array(&search.arena, count + 1, sizeof *search.novel);
    sequence_measure(&search);
    anchors_list(&search, BY_PLACE);
    anchors_list(&search, BY_ROLE);
    part_search(&search, (struct turn){0, count}, 0, 0);
    if (search.turns.count > 0)
        qsort(search.turns.items, search.turns.count, sizeof(struct turn), by_first_event);
    free(search.anchors);
    arena_free(&search.arena);
    return search.turns;
}
