/* Finds which kind of step of A is which kind of B. It goes by their work, since the names and the
 * order of inferred kinds follow the traffic. */
#include "analysis/diff/stages.h"
#include "base/hash.h"

#include <stdlib.h>

/* Two kinds are one if this much of their work is the same in the same sizes, or if they are by
 * this margin more like each other than like any third. Two batch sizes are neither. */
static const double min_same_work = 0.6;
static const double min_margin = 0.2;

enum aspect {
    BY_SIZE,  /* kernel and launch shape */
    BY_PLACE, /* the step's range, scope, op, and whether it is replayed */
    BY_OP,
    ASPECT_COUNT,
};

struct weighted_key {
    int64_t key;
    double runs;
};

/* A multiset, in the order of its keys. */
struct bag {
    struct weighted_key *items;
    size_t count;
};

struct candidate {
    size_t indexes[SIDE_COUNT];
    double likeness[ASPECT_COUNT]; /* each from 0 to 1 */
};

static uint64_t key_of(const struct diff_side *side, const struct work *work, enum aspect aspect)
{
    if (aspect == BY_SIZE)
        return hash_number(work->identity, work->shape);
    const struct node *range = side->kind->scope;
    uint64_t place = hash_text(work->path_hash, range ? range->inner_path : NULL);
    place = hash_number(place, node_timing(work->node));
    return hash_text(aspect == BY_PLACE ? place : 0, node_operation(work->node));
}

static struct bag bag_create(const struct diff_side *side, enum aspect aspect, struct arena *arena)
{
    struct weighted_key *items = arena_array(arena, side->work_count, sizeof *items);
    for (size_t i = 0; i < side->work_count; i++)
        items[i] = (struct weighted_key){(int64_t)key_of(side, &side->work[i], aspect),
                                         side->work[i].runs};
    qsort(items, side->work_count, sizeof *items, integer_compare);
    size_t count = 0;
    for (size_t i = 0; i < side->work_count; i++)
        if (count > 0 && items[count - 1].key == items[i].key)
            items[count - 1].runs += items[i].runs;
        else
            items[count++] = items[i];
    return (struct bag){items, count};
}

/* The Jaccard index. */
static double bags_likeness(struct bag left, struct bag right)
{
    double shared = 0, either = 0;
    for (size_t i = 0, k = 0; i < left.count || k < right.count;) {
        int order = i == left.count    ? 1
                    : k == right.count ? -1
                                       : COMPARE(left.items[i].key, right.items[k].key);
        double left_runs = order <= 0 ? left.items[i++].runs : 0;
        double right_runs = order >= 0 ? right.items[k++].runs : 0;
        shared += fmin(left_runs, right_runs);
        either += fmax(left_runs, right_runs);
    }
    return either > 0 ? shared / either : 0;
}

static double score_of(const struct candidate *candidate)
{
    return candidate->likeness[BY_SIZE] + candidate->likeness[BY_PLACE];
}

static int best_first(const void *left_item, const void *right_item)
{
    const struct candidate *left = left_item, *right = right_item;
    return ORDER_BY(COMPARE(score_of(right), score_of(left)),
                    COMPARE(right->likeness[BY_OP], left->likeness[BY_OP]),
                    COMPARE(left->indexes[SIDE_A], right->indexes[SIDE_A]),
                    COMPARE(left->indexes[SIDE_B], right->indexes[SIDE_B]));
}

/* Every side of A with every side of B, the best first. */
static struct candidate *candidates_list(const struct diff *diff, size_t count, struct arena *arena)
{
    struct candidate *candidates = arena_array(arena, count, sizeof *candidates);
    size_t after_count = diff->runs[SIDE_B].side_count;
    for (size_t i = 0; i < count; i++)
        candidates[i] = (struct candidate){{i / after_count, i % after_count}};
    for (enum aspect aspect = 0; aspect < ASPECT_COUNT && count > 1; aspect++) {
        struct bag *bags[SIDE_COUNT];
        for (int name = 0; name < SIDE_COUNT; name++) {
            const struct diff_run *run = &diff->runs[name];
            bags[name] = arena_array(arena, run->side_count, sizeof(struct bag));
            for (size_t i = 0; i < run->side_count; i++)
                bags[name][i] = bag_create(&run->sides[i], aspect, arena);
        }
        for (struct candidate *each = candidates; each < candidates + count; each++)
            each->likeness[aspect] = bags_likeness(bags[SIDE_A][each->indexes[SIDE_A]],
                                                   bags[SIDE_B][each->indexes[SIDE_B]]);
    }
    qsort(candidates, count, sizeof *candidates, best_first);
    return candidates;
}

static bool is_convincing(const struct candidate *candidate, const struct candidate *all,
                          size_t count)
{
    if (candidate->likeness[BY_SIZE] >= min_same_work)
        return true;
    for (const struct candidate *other = all; other < all + count; other++)
        if (other != candidate && (other->indexes[SIDE_A] == candidate->indexes[SIDE_A] ||
                                   other->indexes[SIDE_B] == candidate->indexes[SIDE_B]))
            return score_of(candidate) >= score_of(other) + min_margin;
    return true;
}

bool diff_compares_side(const struct diff *diff, const struct diff_side *side)
{
    for (size_t i = 0; i < diff->comparison_count; i++)
        if (diff->comparisons[i].sides[SIDE_A] == side ||
            diff->comparisons[i].sides[SIDE_B] == side)
            return true;
    return false;
}

static void comparison_add(struct diff *diff, const struct candidate *candidate)
{
    struct diff_side *before = &diff->runs[SIDE_A].sides[candidate->indexes[SIDE_A]];
    struct diff_side *after = &diff->runs[SIDE_B].sides[candidate->indexes[SIDE_B]];
    if (!diff_compares_side(diff, before) && !diff_compares_side(diff, after))
        diff->comparisons[diff->comparison_count++] = (struct comparison){{before, after}};
}

static int by_side_of_a(const void *left_item, const void *right_item)
{
    const struct comparison *left = left_item, *right = right_item;
    return COMPARE(left->sides[SIDE_A], right->sides[SIDE_A]);
}

void kinds_pair(struct diff *diff)
{
    struct arena arena = {0};
    size_t count = diff->runs[SIDE_A].side_count * diff->runs[SIDE_B].side_count;
    const struct candidate *candidates = candidates_list(diff, count, &arena);
    diff->comparisons =
        arena_array(&diff->arena, diff->runs[SIDE_A].side_count, sizeof *diff->comparisons);
    for (size_t i = 0; i < count; i++)
        if (is_convincing(&candidates[i], candidates, count))
            comparison_add(diff, &candidates[i]);

    /* Runs with no kind in common are of different programs. A's chosen kind takes its likest. */
    for (size_t i = 0; diff->comparison_count == 0; i++)
        if (candidates[i].indexes[SIDE_A] == 0)
            comparison_add(diff, &candidates[i]);
    qsort(diff->comparisons, diff->comparison_count, sizeof *diff->comparisons, by_side_of_a);
    arena_free(&arena);
}
