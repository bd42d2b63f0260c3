#include "model/step/find/loop.h"

#include "model/step/find/alignment.h"
#include "model/step/find/nesting.h"
#include "model/step/find/periodicity.h"
#include "model/step/find/words.h"
#include "trace/timing.h"

#include <stdlib.h>

enum {
    MAX_WEIGHED_EVENTS = 4096, /* of a word */
    MAX_WINDOW_EVENTS = 200000,
    MIN_WINDOW_WORDS = 16,
    MAX_TRIES_OF_A_COUNT = 8,
    MAX_ALTERNATIVES = 8,

    MIN_LONG_LOOP = 256, /* more turns than a model has layers */
    MAX_DEPTH = 6,       /* of the search for further loops */
};

struct search {
    struct symbols *symbols;
    const struct events *events;
    size_t first; /* of those that are searched */
    struct tally *tallies;
    enum scope_role *roles;
    bool has_kernels; /* of several functions; a loop of copies then only loads or saves */
    struct turns turns;
};

/* A range of events that is yet to be searched, and what is known of the loops around it. */
struct part {
    struct turn events;
    int depth;
    double weight;        /* of the main loop's turn; 0 while that is sought */
    double later_variety; /* the greatest of the loops after it */
};

struct candidate {
    struct anchor all; /* its occurrences in the part that is searched */
    struct anchor
        usual; /* those whose words repeat; turn_anchor_find() narrows them to its window */
    double variety;
    double score; /* 0 if it shows no loop */
};

struct candidates {
    struct candidate *items;
    size_t count;
};

/* Autotuning and loading repeat too, but they repeat few things, so variety counts above time. */
static struct candidate candidate_score(struct search *search, struct anchor anchor,
                                        struct part part, const struct candidate *last)
{
    struct stretch stretch = stretch_find(search->events, search->tallies, anchor);
    struct candidate candidate = {anchor, stretch.anchor};
    if (stretch.anchor.count < 2)
        return candidate;
    if (last && last->usual.count == candidate.usual.count &&
        last->usual.at[0] + 1 == candidate.usual.at[0]) {
        candidate.variety = last->variety; /* of the same words, one event on */
    } else {
        struct turn word =
            anchor_quantile_word(search->symbols, anchor_middle(stretch.anchor, 9), 0.5);
        if (word.end - word.first > MAX_WEIGHED_EVENTS)
            word.end = word.first + MAX_WEIGHED_EVENTS;
        candidate.variety = turn_variety(search->symbols, word);
    }
    if ((candidate.variety > 0 || !search->has_kernels) &&
        stretch_is_significant(search->events, search->tallies, &stretch, candidate.variety,
                               part.events))
        candidate.score = stretch.ns * pow(fmax(candidate.variety, 0.5), 2);
    return candidate;
}

/* Takes the candidate with the best score, and then the rarest one that repeats among the same
 * events: a request's anchor rather than a token's. Zeroed if no candidate shows a loop. */
static struct candidate outermost_find(const struct search *search, struct candidates all)
{
    const struct candidate *best = NULL;
    for (const struct candidate *one = all.items; one < all.items + all.count; one++)
        if (one->score > (best ? best->score : 0))
            best = one;
    if (!best)
        return (struct candidate){0};
    struct turn extent = anchor_extent(best->usual);
    struct candidate outermost = *best;
    size_t least = best->usual.count;
    for (const struct candidate *one = all.items; one < all.items + all.count; one++) {
        struct anchor within = anchor_within(one->all, extent);
        if (one->score > 0 && one->all.count >= MIN_TURNS && within.count >= 2 &&
            3 * (within.count + 1) <= 2 * least &&
            turn_weight(search->symbols, anchor_extent(within)) >=
                0.3 * turn_weight(search->symbols, extent)) {
            outermost = *one;
            outermost.usual = within.count > one->usual.count ? within : one->usual;
            least = within.count;
        }
    }
    return outermost;
}

/* Some whole words of the loop, after its first. */
static struct turn window_choose(const struct candidate *outermost)
{
    struct anchor window = outermost->usual.count >= MIN_TURNS ? outermost->usual : outermost->all;
    while (window.count > MIN_WINDOW_WORDS &&
           window.at[window.count - 1] - window.at[0] > MAX_WINDOW_EVENTS)
        window = anchor_middle(window, window.count / 2);
    return anchor_extent(window);
}

static int rarest_first(const void *left_item, const void *right_item)
{
    const struct candidate *left = left_item, *right = right_item;
    return ORDER_BY(COMPARE(left->usual.count, right->usual.count),
                    COMPARE(right->score, left->score), COMPARE(left->all.count, right->all.count),
                    COMPARE(left->all.at[0], right->all.at[0]));
}

/* Goes inwards from `outer`, trying each candidate in a window. Sorts them. */
static struct candidate turn_anchor_find(struct search *search, struct candidates all,
                                         struct candidate outer)
{
    struct turn window = window_choose(&outer);
    outer.usual = anchor_within(outer.all, window);
    for (size_t i = 0; i < all.count; i++)
        all.items[i].usual = anchor_within(all.items[i].all, window);
    qsort(all.items, all.count, sizeof *all.items, rarest_first);
    struct candidate found = outer;
    for (size_t i = 0, tries = 0; i < all.count; i++) {
        const struct candidate *inner = &all.items[i];
        tries = i > 0 && inner->usual.count == inner[-1].usual.count ? tries + 1 : 0;
        if (tries >= MAX_TRIES_OF_A_COUNT || inner->usual.count <= found.usual.count)
            continue;
        enum nesting nesting =
            nesting_judge(search->symbols, search->roles, inner->usual, outer.usual);
        if (nesting == NESTING_PARTS)
            break;
        if (nesting != NESTING_NONE)
            found = *inner;
        /* Measured against short turns, the pieces of a long one would pass for turns too. */
        if (nesting == NESTING_TURNS)
            outer = *inner;
    }
    return found;
}

/* The turn around an occurrence, which begins no earlier than `first`. */
static struct match occurrence_match(const struct turn_pattern *pattern, struct anchor all,
                                     size_t index, struct turn part, size_t first)
{
    if (index > 0 && all.at[index - 1] >= first)
        first = (size_t)all.at[index - 1] + 1;
    size_t end = index + 1 < all.count ? all.at[index + 1] : part.end;
    return turn_pattern_match(pattern, all.at[index], (struct turn){first, end});
}

static size_t turns_count(const struct search *search, const struct candidate *loop,
                          struct turn part)
{
    struct turn_pattern pattern;
    turn_pattern_create(&pattern, search->symbols, loop->all, loop->usual, part);
    size_t count = 0;
    for (size_t i = 0, first = part.first; i < loop->all.count; i++) {
        struct match match = occurrence_match(&pattern, loop->all, i, part, first);
        count += match.is_turn && 4 * turn_weight(search->symbols, match.turn) >=
                                      turn_weight(search->symbols, pattern.word);
        first = match.is_turn ? match.turn.end : first;
    }
    turn_pattern_free(&pattern);
    return count;
}

/* Whether the two take turns, so that they mark the same loop. */
static bool anchors_alternate(struct anchor left, struct anchor right)
{
    struct anchor probed = anchor_middle(left, MAX_PROBES);
    size_t count = 0;
    for (size_t i = 0; i + 1 < probed.count; i++)
        count += anchor_within(right, anchor_word(probed, i)).count == 1;
    return right.count >= 2 && 10 * count >= 9 * (probed.count - 1);
}

/* Of the anchors that are equal in the window, the one that marks most turns outside it too. Bursts
 * are the last resort, as other work can prolong them. */
static struct candidate widest_find(const struct search *search, struct candidates all,
                                    struct candidate loop, struct turn part)
{
    struct candidate widest = loop;
    size_t tried[MAX_ALTERNATIVES], tried_count = 0, most = 0;
    for (const struct candidate *other = all.items;
         other < all.items + all.count && tried_count < MAX_ALTERNATIVES; other++) {
        bool is_new = !other->all.is_of_bursts &&
                      (other->all.count > loop.all.count || loop.all.is_of_bursts) &&
                      other->usual.count + 1 >= loop.usual.count &&
                      other->usual.count <= loop.usual.count + 1;
        for (size_t i = 0; i < tried_count && is_new; i++)
            is_new = tried[i] != other->all.count;
        if (!is_new || !anchors_alternate(loop.usual, other->usual))
            continue;
        most = tried_count == 0 && !loop.all.is_of_bursts ? turns_count(search, &loop, part) : most;
        tried[tried_count++] = other->all.count;
        size_t count = turns_count(search, other, part);
        if (count > most) {
            widest = *other;
            most = count;
        }
    }
    return widest;
}

static double part_search(struct search *search, struct part part);

/* Work between two turns is a turn of another kind, such as a prefill or an evaluation, if there is
 * enough of it. Less, such as a checkpoint's copies, makes one turn a slow one. */
static bool gap_is_turn(const struct search *search, const struct turn_pattern *pattern,
                        struct turn gap)
{
    const struct symbols *symbols = search->symbols;
    double weight = turn_compute_weight(symbols, gap), usual = turn_weight(symbols, pattern->word);
    return weight >= 4 &&
           (weight >= usual || (weight >= usual / 4 && events_have_sync(search->events, gap)));
}

/* Cuts all of `gap` into turns: those of its own loops, and one for what lies between those. */
static void gap_cut(struct search *search, const struct turn_pattern *pattern, struct part gap)
{
    size_t first_index = search->turns.count;
    part_search(search, gap);
    struct turns *turns = &search->turns;
    size_t end_index = turns->count, first = gap.events.first;
    turns_sort(turns, first_index);
    for (size_t i = first_index; i <= end_index; i++) {
        struct turn rest = {first, i < end_index ? turns->items[i].first : gap.events.end};
        if (first_index == end_index || gap_is_turn(search, pattern, rest))
            turns_add(turns, rest);
        else if (i < end_index)
            turns->items[i].first = first;
        else
            turns->items[i - 1].end = rest.end;
        first = i < end_index ? turns->items[i].end : first;
    }
}

/* Gives the events between two turns to one of them, or to turns of their own. */
static void gap_close(struct search *search, const struct turn_pattern *pattern, struct part part,
                      struct match *before, struct match *after)
{
    const struct symbols *symbols = search->symbols;
    struct turn gap = {before->turn.end, after->turn.first};
    double light = 0.6 * turn_weight(symbols, pattern->word);
    bool is_head = !after->has_head && turn_weight(symbols, after->turn) < light;
    bool is_tail = !before->has_tail && turn_weight(symbols, before->turn) < light;
    if (gap.first < gap.end && !is_head && !is_tail && gap_is_turn(search, pattern, gap)) {
        part.events = gap;
        gap_cut(search, pattern, part);
        return;
    }
    bool is_awaited =
        gap.first < gap.end && event_node(search->events, gap.end - 1)->kind == NODE_SYNC;
    if (!is_head && (is_tail || (after->has_head && (!before->has_tail || is_awaited))))
        before->turn.end = gap.end;
    else
        after->turn.first = gap.first;
}

/* Returns the events from the first turn to the last. */
static struct turn turns_cut(struct search *search, const struct candidate *loop, struct part part)
{
    struct turn_pattern pattern;
    turn_pattern_create(&pattern, search->symbols, loop->all, loop->usual, part.events);
    struct turn covered = {part.events.first, part.events.first};
    struct match last = {0};
    for (size_t i = 0; i < loop->all.count; i++) {
        struct match match = occurrence_match(&pattern, loop->all, i, part.events, covered.end);
        if (!match.is_turn)
            continue;
        if (last.is_turn) {
            gap_close(search, &pattern, part, &last, &match);
            turns_add(&search->turns, last.turn);
        } else {
            covered.first = match.turn.first;
        }
        last = match;
        covered.end = match.turn.end;
    }
    if (last.is_turn)
        turns_add(&search->turns, last.turn);
    turn_pattern_free(&pattern);
    return covered;
}

/* Whether a loop only sets up the far more varied work that follows it, or is an autotuner's, which
 * times few kernels but ever other ones. */
static bool is_set_up(struct search *search, const struct candidate *loop, struct turn rest,
                      double later_variety)
{
    const struct events *events = search->events;
    struct turn extent = anchor_extent(loop->all);
    double variety = fmax(loop->variety, 1);
    if (later_variety > 0)
        return variety_is_of_set_up(variety, later_variety) ||
               (variety <= 3 && turn_variety(search->symbols, extent) >= loop->variety + 2);
    return variety_is_of_set_up(fmax(variety, 2), turn_variety(search->symbols, rest)) &&
           4 * events_gpu_ns(events, rest) >= events_gpu_ns(events, extent);
}

/* Adds the loop's turns and those of the loops around it. Returns their greatest variety. */
static double loop_take(struct search *search, struct candidate loop, struct part part)
{
    struct symbols *symbols = search->symbols;
    struct turn word = anchor_quantile_word(symbols, loop.usual, 0.5), whole = part.events;
    double weight = turn_weight(symbols, word);
    loop.variety = turn_variety(symbols, word);
    bool is_minor = part.weight > 0 && 2 * weight < part.weight && loop.all.count < MIN_LONG_LOOP &&
                    !word_stands_alone(symbols, word);
    bool is_chance =
        anchor_evenness(symbols, loop.usual, 2) < 0.65 && !events_have_sync(search->events, word);
    bool is_loop = !is_minor && !is_chance && !words_are_layers(symbols, loop.all, search->first);

    part.depth++;
    struct part inner = part;
    inner.weight = part.weight > 0 || !is_loop ? part.weight : weight;
    size_t first_index = search->turns.count;
    struct turn covered = is_loop ? turns_cut(search, &loop, inner) : anchor_extent(loop.usual);
    size_t end_index = search->turns.count;

    inner.events = (struct turn){covered.end, whole.end};
    double variety = fmax(part_search(search, inner), part.later_variety);
    if (is_loop && is_set_up(search, &loop, inner.events, variety)) {
        struct turns *turns = &search->turns;
        for (size_t i = end_index; i < turns->count; i++)
            turns->items[i - (end_index - first_index)] = turns->items[i];
        turns->count -= end_index - first_index;
    } else if (is_loop) {
        variety = fmax(variety, loop.variety);
    }
    inner.events = (struct turn){whole.first, covered.first};
    inner.later_variety = variety;
    return fmax(variety, part_search(search, inner));
}

/* Adds the turns of the loops among the part's events. Returns their greatest variety. */
static double part_search(struct search *search, struct part part)
{
    if (part.depth > MAX_DEPTH || part.events.end - part.events.first < MIN_TURNS)
        return 0;
    struct arena arena = {0};
    struct anchors anchors = anchors_list(search->symbols, part.events, &arena);
    struct candidates all = {arena_array(&arena, anchors.count, sizeof *all.items), anchors.count};
    for (size_t i = 0; i < all.count; i++)
        all.items[i] =
            candidate_score(search, anchors.items[i], part, i ? &all.items[i - 1] : NULL);
    free(anchors.items);

    struct candidate outermost = outermost_find(search, all);
    double variety = 0;
    if (outermost.all.at) {
        struct candidate loop = turn_anchor_find(search, all, outermost);
        variety = loop_take(search, widest_find(search, all, loop, part.events), part);
    }
    arena_free(&arena);
    return variety;
}

/* A trace that is incomplete may end in the first part of a turn. */
static void last_turn_add(struct search *search)
{
    struct turns *turns = &search->turns;
    if (search->events->trace->complete || turns->count == 0)
        return;
    struct turn *last = &turns->items[turns->count - 1];
    struct turn rest = {last->end, search->events->count, .is_cut_short = true};
    if (turn_weight(search->symbols, rest) == 0)
        last->is_cut_short = true;
    else if (turn_weight(search->symbols, rest) < turn_weight(search->symbols, *last))
        turns_add(turns, rest);
}

size_t first_placed_event(const struct events *events)
{
    size_t first = 0;
    while (first < events->count && unlaunched_timing(event_node(events, first)) == TIMING_UNKNOWN)
        first++;
    size_t work = first;
    while (work < events->count && !event_is_work(events, work))
        work++;
    return work < events->count ? first : 0;
}

struct turns loops_find(struct symbols *symbols)
{
    const struct events *events = symbols->events;
    struct turn whole = {first_placed_event(events), events->count};
    struct search search = {
        .symbols = symbols,
        .events = events,
        .first = whole.first,
        .tallies = tallies_create(events, symbols),
        .roles = scope_roles_create(events->trace),
        .has_kernels = turn_variety(symbols, whole) >= 3,
    };
    part_search(&search, (struct part){whole});
    turns_sort(&search.turns, 0);
    last_turn_add(&search);
    free(search.roles);
    free(search.tallies);
    return search.turns;
}
