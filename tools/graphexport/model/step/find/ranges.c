#include "model/step/find/ranges.h"

#include "base/hash.h"
#include "base/sort.h"
#include "model/step/find/loop.h"
#include "model/step/find/words.h"

#include <stdlib.h>

enum {
    MIN_SERIES = 8,        /* turns in a run that make it a request or an epoch */
    MAX_NAMED_RUNS = 1024, /* whose names are looked at */
};

/* A run with work. The runs of one family are those of scopes with one name but for its numbers, or
 * those of all scopes with one parent, such as prefill and decode. */
struct member {
    uint64_t family;
    const struct scope_run *run;
    uint32_t first, end; /* its events */
};

struct family {
    struct member *members;
    size_t count;
    bool is_by_parent, is_called_step;
    double weight; /* of the work in its runs */
};

struct contest {
    struct symbols *symbols;
    const struct turns *inferred;
    struct run_extent *extents;
    struct family best;
};

static void extent_add(struct run_extent *extent, struct run_extent part)
{
    if (part.end == 0)
        return;
    extent->first = extent->end > 0 && extent->first < part.first ? extent->first : part.first;
    extent->end = extent->end > part.end ? extent->end : part.end;
    extent->has_work |= part.has_work;
}

struct run_extent *run_extents_create(const struct events *events)
{
    const struct scope_runs *runs = events->runs;
    struct run_extent *extents = memory_array(runs->count, sizeof *extents);
    for (uint32_t i = 0; i < events->count; i++)
        if (events->items[i].run != NO_RUN)
            extent_add(&extents[events->items[i].run],
                       (struct run_extent){i, i + 1, event_is_work(events, i)});
    for (size_t i = runs->count; i-- > 0;)
        if (runs->items[i].parent)
            extent_add(&extents[runs->items[i].parent - runs->items], extents[i]);
    return extents;
}

static struct turn member_turn(const struct member *member)
{
    return (struct turn){member->first, member->end, member->run};
}

/* The events up to the next member, which exists. */
static struct turn member_gap(const struct member *member)
{
    return (struct turn){member->end < member[1].first ? member->end : member[1].first,
                         member[1].first};
}

static bool leaves_little_out(const struct symbols *symbols, const struct family *family)
{
    size_t tight_count = 0;
    for (const struct member *one = family->members; one + 1 < family->members + family->count;
         one++)
        tight_count += turn_weight(symbols, member_gap(one)) <=
                       (family->is_called_step ? 1 : 0.1) * turn_weight(symbols, member_turn(one));
    return (double)tight_count >= 0.7 * (double)(family->count - 1);
}

/* How many inferred turns have their middle before the event. */
static size_t turns_before(const struct turns *turns, size_t event)
{
    size_t low;
    PARTITION_POINT(low, turns->count, i,
                    (turns->items[i].first + turns->items[i].end - 1) / 2 < event);
    return low;
}

/* Whether its runs are whole turns, although several make up an inferred one: most are awaited, or
 * are like the next and have no kernel between them. Layers are neither. */
static bool runs_stand_alone(struct symbols *symbols, const struct family *family, double per_turn)
{
    size_t count = family->count - 1 < MAX_PROBES ? family->count - 1 : MAX_PROBES;
    double awaited = 0, alike = 0, with_kernels = 0;
    const struct member *first = family->members + (family->count - 1 - count);
    for (const struct member *one = first; one < first + count; one++) {
        awaited += events_have_sync(symbols->events, (struct turn){one->first, one[1].first});
        alike += turns_likeness(symbols, BY_PLACE, member_turn(one), member_turn(one + 1)) >= 0.8;
        with_kernels += turn_compute_weight(symbols, member_gap(one)) > 0;
    }
    return (awaited >= 0.8 * (double)count || alike >= 0.8 * (double)count) &&
           with_kernels < 0.5 * (double)count / per_turn;
}

/* Whether the program calls its runs prefills and tokens, which are no parts of a turn. */
static bool runs_are_called_tokens(const struct family *family)
{
    const struct node *last = NULL;
    for (size_t i = 0; i < family->count && i < MAX_NAMED_RUNS; i++) {
        const struct node *scope = family->members[i].run->scope;
        if (scope != last && !scope_is_called_decode(scope) &&
            !(family->is_by_parent && scope_is_called_prefill(scope)))
            return false;
        last = scope;
    }
    return true;
}

/* With no inferred loop to go by, it must be one scope, and hold much of the work. */
static bool marks_only_loop(const struct symbols *symbols, const struct family *family,
                            double least_share)
{
    const struct member *first = family->members, *last = first + family->count - 1;
    struct turn recorded = {first_placed_event(symbols->events), symbols->events->count};
    return !family->is_by_parent && strcmp(first->run->scope->name, last->run->scope->name) == 0 &&
           family->weight >= least_share * turn_compute_weight(symbols, recorded);
}

static bool marks_loop(const struct contest *contest, const struct family *family)
{
    struct symbols *symbols = contest->symbols;
    const struct turns *inferred = contest->inferred;
    if (family->count == 1) /* as torch.profiler leaves with active=1 */
        return family->is_called_step && inferred->count == 0 &&
               marks_only_loop(symbols, family, 0.9);
    if (family->count == 0 || !leaves_little_out(symbols, family))
        return false;
    if (family->is_called_step)
        return true;
    if (inferred->count == 0)
        return marks_only_loop(symbols, family, 0.25);
    size_t from = turns_before(inferred, family->members->first);
    size_t to = turns_before(inferred, family->members[family->count - 1].end);
    struct turn loop = {inferred->items->first, inferred->items[inferred->count - 1].end};
    if (to <= from ||
        (to - from < inferred->count / 2 && family->weight < turn_weight(symbols, loop) / 2))
        return false;

    double turns_in_run = (double)(to - from) / (double)family->count;
    if (turns_in_run <= 1 && runs_are_called_tokens(family))
        return true;
    if (family->is_by_parent)
        return turns_in_run >= 0.8 && turns_in_run <= 1.25;
    if (turns_in_run < 0.67)
        return runs_stand_alone(symbols, family, 1 / turns_in_run);
    struct turn turn = inferred->items[(from + to) / 2];
    bool is_alone = word_stands_alone(symbols, turn);
    if (turns_in_run < MIN_SERIES)
        return family->count >= MIN_TURNS || !is_alone || turns_in_run < 1.5;
    return family->count >= 4 && !is_alone;
}

/* Of ranges that hold much the same work, one that is called a step wins, and then the outer. */
static bool is_better(const struct family *family, const struct family *other)
{
    if (other->count == 0 || family->weight > 1.5 * other->weight)
        return true;
    if (other->weight > 1.5 * family->weight)
        return false;
    return ORDER_BY(COMPARE(family->is_called_step, other->is_called_step),
                    COMPARE(other->members->run->scope->depth, family->members->run->scope->depth),
                    COMPARE(family->weight, other->weight),
                    COMPARE(other->is_by_parent, family->is_by_parent)) > 0;
}

static int by_family(const void *left_item, const void *right_item)
{
    const struct member *left = left_item, *right = right_item;
    return ORDER_BY(COMPARE(left->family, right->family), COMPARE(left->first, right->first),
                    COMPARE(left->run, right->run));
}

/* By node index, the family of a scope's runs; 0 if they cannot be turns. */
static uint64_t *families_create(const struct trace *trace, bool by_parent)
{
    uint64_t *families = memory_array(trace->node_count, sizeof *families);
    enum scope_role *roles = scope_roles_create(trace);
    for (size_t i = 0; i < trace->node_count; i++) {
        const struct node *node = &trace->nodes[i];
        if (node->graph->id != 0 || !node_is_scope(node) || is_known(node_marked_layer(node)) ||
            node_is_overflow(node) || roles[i] == ROLE_COMPILE)
            continue;
        const struct node *parent = node_marked_parent(node);
        families[i] = by_parent ? hash_number(1, parent ? parent->index + 1 : 0)
                                : hash_unnumbered(1, node->name);
        for (const struct node *outer = node->parent; outer; outer = outer->parent)
            if (families[outer->index] == families[i])
                families[i] = 0;
    }
    free(roles);
    return families;
}

static bool runs_overlap(const struct family *family)
{
    size_t count = 0;
    for (const struct member *one = family->members; one + 1 < family->members + family->count;
         one++)
        count += one[1].first < one->end ||
                 (is_known(one[1].run->start_ns) && one[1].run->start_ns < one->run->end_ns);
    return 5 * count > family->count;
}

/* Where threads run the loop side by side, one of them gives the turns. A scope that ran once,
 * after the last turn, is no kind of turn. */
static void members_select(struct family *family)
{
    if (runs_overlap(family)) {
        int64_t thread = family->members[family->count / 2].run->thread;
        size_t count = 0;
        for (size_t i = 0; i < family->count; i++)
            if (family->members[i].run->thread == thread)
                family->members[count++] = family->members[i];
        family->count = count;
    }
    size_t count = family->count;
    while (family->is_by_parent && count > 0 &&
           family->members[count - 1].run->scope->stats.count < 2)
        count--;
    family->count = 2 * count > family->count ? count : family->count;
}

/* Returns the members, which the best family may point into. */
static struct member *families_try(struct contest *contest, bool by_parent)
{
    const struct events *events = contest->symbols->events;
    uint64_t *families = families_create(events->trace, by_parent);
    struct member *members = memory_array(events->runs->count, sizeof *members);
    size_t count = 0;
    for (size_t i = 0; i < events->runs->count; i++) {
        const struct scope_run *run = &events->runs->items[i];
        struct run_extent extent = contest->extents[i];
        if (extent.has_work && families[run->scope->index])
            members[count++] =
                (struct member){families[run->scope->index], run, extent.first, extent.end};
    }
    free(families);
    qsort(members, count, sizeof *members, by_family);

    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && members[end].family == members[first].family)
            end++;
        struct family family = {
            .members = &members[first],
            .count = end - first,
            .is_by_parent = by_parent,
            .is_called_step = !by_parent && scope_is_called_step(members[first].run->scope),
        };
        members_select(&family);
        for (size_t i = 0; i < family.count; i++)
            family.weight += turn_weight(contest->symbols, member_turn(&family.members[i]));
        if (is_better(&family, &contest->best) && !runs_overlap(&family) &&
            marks_loop(contest, &family))
            contest->best = family;
    }
    return members;
}

/* The next run of its scope if that has no work, as a capture or an idle poll has not; else NULL.
 */
static const struct scope_run *idle_run_after(const struct contest *contest, size_t index)
{
    const struct scope_runs *runs = contest->symbols->events->runs;
    const struct member *member = &contest->best.members[index];
    const struct scope_run *end =
        index + 1 < contest->best.count ? member[1].run : runs->items + runs->count;
    for (const struct scope_run *run = member->run + 1; run < end; run++)
        if (run->scope == member->run->scope && run->thread == member->run->thread)
            return contest->extents[run - runs->items].has_work ? NULL : run;
    return NULL;
}

/* What follows a range is no part of its turn where the loop's enclosing range ends, or where it
 * is another turn. */
static bool ends_series(const struct contest *contest, size_t index)
{
    const struct member *one = &contest->best.members[index];
    if (index + 1 == contest->best.count)
        return true;
    if (one->run->parent != one[1].run->parent &&
        (one->run->scope != one[1].run->scope ||
         (index > 0 && one->run->parent == one[-1].run->parent)))
        return true;
    const struct member *other = index > 0 ? one - 1 : contest->best.count > 2 ? one + 1 : one;
    double excess = turn_weight(contest->symbols, member_gap(one)) -
                    turn_weight(contest->symbols, member_gap(other));
    struct turn gap = member_gap(one);
    bool holds_turn =
        turns_before(contest->inferred, gap.end) > turns_before(contest->inferred, gap.first);
    double least = fmax(turn_weight(contest->symbols, member_turn(one)) / (holds_turn ? 4 : 1), 4);
    return excess >= least && turn_compute_weight(contest->symbols, gap) >= least;
}

/* The events after a series' last range belong to it if they are like those after another range. */
static size_t last_turn_end(const struct contest *contest, size_t index)
{
    const struct symbols *symbols = contest->symbols;
    const struct member *last = &contest->best.members[index];
    size_t limit = index + 1 < contest->best.count ? last[1].first : symbols->events->count;
    if (index == 0)
        return last->end < limit ? last->end : limit;
    struct turn model = member_gap(last - 1);
    size_t end = last->end;
    for (size_t i = model.first; i < model.end && end < limit; i++, end++)
        if (symbol_at(symbols, BY_ROLE, i) != symbol_at(symbols, BY_ROLE, end))
            break;
    return end < limit ? end : limit;
}

static void marked_turns_add(struct turns *turns, const struct contest *contest)
{
    for (size_t i = 0; i < contest->best.count; i++) {
        const struct member *member = &contest->best.members[i];
        struct turn turn = member_turn(member);
        turn.idle_run = idle_run_after(contest, i);
        turn.ends_series = turn.idle_run || ends_series(contest, i);
        turn.end = turn.ends_series ? last_turn_end(contest, i) : member[1].first;
        turns_add(turns, turn);
        if (i + 1 == contest->best.count && turn.idle_run && !is_known(turn.idle_run->end_ns))
            turns_add(turns,
                      (struct turn){turn.end, turn.end, turn.idle_run, .is_cut_short = true});
    }
}

/* Adds the inferred turns that lie outside all marked ones, unless they are far smaller. */
static void unmarked_turns_add(struct turns *turns, const struct contest *contest)
{
    double least = contest->best.weight / (double)contest->best.count / 4;
    size_t marked_count = turns->count, next = 0;
    for (size_t i = 0; i < contest->inferred->count; i++) {
        struct turn turn = contest->inferred->items[i];
        while (next < marked_count && turns->items[next].end <= turn.first)
            next++;
        if ((next == marked_count || turn.end <= turns->items[next].first) &&
            (turn_weight(contest->symbols, turn) >= least ||
             (turn_weight(contest->symbols, turn) >= least / 4 &&
              word_stands_alone(contest->symbols, turn))))
            turns_add(turns, turn);
    }
    turns_sort(turns, 0);
}

struct turns ranges_find(struct symbols *symbols, const struct turns *inferred)
{
    struct turns turns = {0};
    if (symbols->events->runs->count == 0)
        return turns;
    struct contest contest = {symbols, inferred, run_extents_create(symbols->events)};
    struct member *by_name = families_try(&contest, false);
    struct member *by_parent = families_try(&contest, true);
    if (contest.best.count > 0) {
        marked_turns_add(&turns, &contest);
        unmarked_turns_add(&turns, &contest);
    }
    free(by_parent);
    free(by_name);
    free(contest.extents);
    return turns;
}
