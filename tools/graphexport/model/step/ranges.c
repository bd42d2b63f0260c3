#include "model/step/ranges.h"

#include "base/hash.h"
#include "model/step/scope_roles.h"

#include <stdlib.h>

enum {
    MAX_PROBES = 64,
    MIN_SERIES = 8, /* turns in a run that make it a request or an epoch */
};

/* The runs of one family are those of scopes with one name but for its numbers, or those of all
 * scopes with one parent, such as prefill and decode. */
struct member {
    uint64_t family;
    struct turn turn;
};

struct family {
    const struct member *members;
    size_t count;
    bool is_by_parent, is_called_step;
    double weight; /* of the work in its runs */
};

struct contest {
    struct symbols *symbols;
    const struct turns *inferred;
    double *weight_before; /* by event index */
    struct family best;
};

struct turn *run_extents_create(const struct events *events)
{
    const struct scope_runs *runs = events->runs;
    struct turn *extents = memory_array(runs->count, sizeof *extents);
    for (size_t i = 0; i < runs->count; i++)
        extents[i].first = SIZE_MAX;
    for (size_t i = 0; i < events->count; i++) {
        if (events->items[i].run == NO_RUN)
            continue;
        struct turn *extent = &extents[events->items[i].run];
        extent->first = extent->first < i ? extent->first : i;
        extent->end = i + 1;
        if (event_is_work(events, i))
            extent->run = &runs->items[events->items[i].run];
    }
    for (size_t i = runs->count; i-- > 0;) {
        const struct scope_run *parent = runs->items[i].parent;
        if (!parent)
            continue;
        struct turn *outer = &extents[parent - runs->items];
        outer->first = outer->first < extents[i].first ? outer->first : extents[i].first;
        outer->end = outer->end > extents[i].end ? outer->end : extents[i].end;
        if (extents[i].run)
            outer->run = parent;
    }
    return extents;
}

static double weight_between(const struct contest *contest, size_t first, size_t end)
{
    return first < end ? contest->weight_before[end] - contest->weight_before[first] : 0;
}

static bool leaves_little_out(const struct contest *contest, const struct family *family)
{
    size_t tight_count = 0;
    for (const struct member *one = family->members; one + 1 < family->members + family->count;
         one++)
        tight_count += weight_between(contest, one->turn.end, one[1].turn.first) <=
                       (family->is_called_step ? 1 : 0.1) *
                           weight_between(contest, one->turn.first, one->turn.end);
    return (double)tight_count >= 0.7 * (double)(family->count - 1);
}

/* How many inferred turns have their middle before the event. */
static size_t turns_before(const struct turns *turns, size_t event)
{
    size_t low = 0, high = turns->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if ((turns->items[middle].first + turns->items[middle].end - 1) / 2 < event)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Whether most runs are awaited, or are like the next. */
static bool runs_stand_alone(struct symbols *symbols, const struct family *family)
{
    size_t count = family->count - 1 < MAX_PROBES ? family->count - 1 : MAX_PROBES, alone = 0;
    const struct member *first = family->members + (family->count - 1 - count);
    for (const struct member *one = first; one < first + count; one++)
        alone += events_have_sync(symbols->events, one->turn.first, one[1].turn.first) ||
                 turns_likeness(symbols, BY_SIZE, one->turn, one[1].turn) >= 0.8;
    return (double)alone >= 0.8 * (double)count;
}

static bool marks_loop(const struct contest *contest, const struct family *family)
{
    const struct turns *inferred = contest->inferred;
    if (family->count < 2 || !leaves_little_out(contest, family))
        return false;
    if (inferred->count == 0)
        return !family->is_by_parent;
    size_t from = turns_before(inferred, family->members->turn.first);
    size_t to = turns_before(inferred, family->members[family->count - 1].turn.end);
    double loop_weight =
        weight_between(contest, inferred->items->first, inferred->items[inferred->count - 1].end);
    if (to < from || (to - from < inferred->count / 2 && family->weight < loop_weight / 2))
        return false;

    double turns_in_run = (double)(to - from) / (double)family->count;
    if (family->is_by_parent)
        return turns_in_run >= 0.8 && turns_in_run <= 1.25;
    if (family->is_called_step)
        return true;
    if (turns_in_run < 0.67)
        return runs_stand_alone(contest->symbols, family);
    if (turns_in_run < MIN_SERIES)
        return true;
    struct turn turn = inferred->items[(from + to) / 2];
    return family->count >= 4 && !events_have_sync(contest->symbols->events, turn.first, turn.end);
}

/* Of ranges that hold much the same work, one that is called a step wins, and then the outer. */
static bool is_better(const struct family *family, const struct family *other)
{
    if (other->count == 0 || family->weight > 1.5 * other->weight)
        return true;
    if (other->weight > 1.5 * family->weight)
        return false;
    return ORDER_BY(COMPARE(family->is_called_step, other->is_called_step),
                    COMPARE(other->members->turn.run->scope->depth,
                            family->members->turn.run->scope->depth),
                    COMPARE(family->weight, other->weight),
                    COMPARE(other->is_by_parent, family->is_by_parent)) > 0;
}

static int by_family(const void *left_item, const void *right_item)
{
    const struct member *left = left_item, *right = right_item;
    return ORDER_BY(COMPARE(left->family, right->family),
                    COMPARE(left->turn.first, right->turn.first),
                    COMPARE(left->turn.run, right->turn.run));
}

/* By node index, the family of a scope's runs; 0 if they cannot be turns. */
static uint64_t *families_create(const struct trace *trace, bool by_parent)
{
    uint64_t *families = memory_array(trace->node_count, sizeof *families);
    enum scope_role *roles = scope_roles_create(trace);
    for (size_t i = 0; i < trace->node_count; i++) {
        const struct node *node = &trace->nodes[i];
        if (node->graph->id != 0 || !node_is_scope(node) || is_known(node->layer) ||
            node_is_overflow(node) || roles[i] == ROLE_COMPILE)
            continue;
        families[i] = by_parent ? hash_number(1, node->parent ? node->parent->index + 1 : 0)
                                : hash_unnumbered(1, node->name);
        for (const struct node *outer = node->parent; outer; outer = outer->parent)
            if (families[outer->index] == families[i])
                families[i] = 0;
    }
    free(roles);
    return families;
}

/* Returns the members, which the best family may point into. */
static struct member *families_try(struct contest *contest, const struct turn *extents,
                                   bool by_parent)
{
    const struct events *events = contest->symbols->events;
    uint64_t *families = families_create(events->trace, by_parent);
    struct member *members = memory_array(events->runs->count, sizeof *members);
    size_t count = 0;
    for (const struct turn *extent = extents; extent < extents + events->runs->count; extent++)
        if (extent->run && families[extent->run->scope->index])
            members[count++] = (struct member){families[extent->run->scope->index], *extent};
    free(families);
    qsort(members, count, sizeof *members, by_family);

    for (size_t first = 0, end = 0; first < count; first = end) {
        struct family family = {
            .members = &members[first],
            .is_by_parent = by_parent,
            .is_called_step = !by_parent && scope_is_called_step(members[first].turn.run->scope),
        };
        for (; end < count && members[end].family == members[first].family; end++)
            family.weight +=
                weight_between(contest, members[end].turn.first, members[end].turn.end);
        family.count = end - first;
        if (is_better(&family, &contest->best) && marks_loop(contest, &family))
            contest->best = family;
    }
    return members;
}

/* Where a loop's enclosing range ends, what follows is no part of its last turn. */
static bool ends_series(const struct family *family, size_t index)
{
    const struct member *one = &family->members[index];
    return index + 1 == family->count ||
           (one->turn.run->parent != one[1].turn.run->parent && index > 0 &&
            one->turn.run->parent == one[-1].turn.run->parent);
}

/* The events after a series' last range that are like those after the range before it. */
static size_t last_turn_end(const struct symbols *symbols, const struct family *family,
                            size_t index)
{
    const struct member *last = &family->members[index];
    size_t end = last->turn.end;
    size_t limit = index + 1 < family->count ? last[1].turn.first : symbols->events->count;
    for (size_t i = last[-1].turn.end; i < last->turn.first && end < limit; i++, end++)
        if (symbol_at(symbols, BY_ROLE, i) != symbol_at(symbols, BY_ROLE, end))
            break;
    return end < limit ? end : limit;
}

struct turns ranges_find(struct symbols *symbols, const struct turn *extents,
                         const struct turns *inferred)
{
    const struct events *events = symbols->events;
    struct turns turns = {0};
    if (events->runs->count == 0)
        return turns;
    struct contest contest = {symbols, inferred, memory_array(events->count + 1, sizeof(double))};
    for (size_t i = 0; i < events->count; i++)
        contest.weight_before[i + 1] =
            contest.weight_before[i] + node_weight(event_node(events, i));
    struct member *by_name = families_try(&contest, extents, false);
    struct member *by_parent = families_try(&contest, extents, true);

    const struct family *best = &contest.best;
    for (size_t i = 0; i < best->count; i++) {
        struct turn turn = best->members[i].turn;
        turn.end = ends_series(best, i) ? last_turn_end(symbols, best, i)
                                        : best->members[i + 1].turn.first;
        APPEND(turns.items, turns.count, turns.capacity) = turn;
    }
    free(by_parent);
    free(by_name);
    free(contest.weight_before);
    return turns;
}
