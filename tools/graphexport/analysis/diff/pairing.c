/* Finds which work of A is which work of B. First both steps are aligned, as diff(1) aligns lines,
 * so that a change in one of many equal layers stays in that layer. Then each pass pairs what is
 * left by a looser key, so a piece of work goes to its closest match. Equals pair in their order.
 */
#include "analysis/diff/alignment.h"
#include "analysis/diff/stages.h"
#include "base/hash.h"

#include <math.h>
#include <stdlib.h>

#define UNALIGNED SIZE_MAX

enum key_part {
    KEY_PATH = 1 << 0,
    KEY_LAYER = 1 << 1,
    KEY_IDENTITY = 1 << 2,
    KEY_SHAPE = 1 << 3,
    KEY_OP = 1 << 4,
    KEY_DTYPES = 1 << 5,
    KEY_BEFORE = 1 << 6, /* the work that it follows */
    KEY_AFTER = 1 << 7,  /* the work that follows it */
    KEY_GAP = 1 << 8,    /* between which aligned work it lies */
    KEY_CODE = 1 << 9,
    KEY_OWN_PATH = 1 << 10, /* without that of its replay */
    WITH_RARE = 1 << 11,    /* no part of the key: rare work takes part in the pass */
    KEY_EXACT = KEY_PATH | KEY_IDENTITY | KEY_SHAPE,
};

enum {
    MAX_SLIDE = 64 /* of unaligned work, through equal work */
};

static const unsigned passes_by_path[] = {
    KEY_GAP | KEY_OWN_PATH | KEY_IDENTITY | KEY_SHAPE | KEY_CODE,
    KEY_EXACT | KEY_BEFORE | KEY_AFTER,
    KEY_GAP | KEY_EXACT,
    KEY_EXACT | KEY_BEFORE,
    KEY_EXACT | KEY_AFTER,
    KEY_EXACT,
    KEY_PATH | KEY_IDENTITY | KEY_BEFORE | KEY_AFTER,
    KEY_GAP | KEY_PATH | KEY_IDENTITY,
    KEY_PATH | KEY_IDENTITY,
    KEY_GAP | KEY_PATH | KEY_OP | KEY_DTYPES | KEY_SHAPE,
    KEY_GAP | KEY_PATH | KEY_OP | KEY_DTYPES,
    KEY_PATH | KEY_OP | KEY_DTYPES,
    KEY_PATH | KEY_OP,
};
static const unsigned passes_for_moves[] = {
    KEY_LAYER | KEY_IDENTITY | KEY_SHAPE,
    KEY_IDENTITY | KEY_SHAPE,
    KEY_GAP | KEY_LAYER | KEY_IDENTITY,
};
static const unsigned passes_by_op[] = {
    KEY_LAYER | KEY_IDENTITY | KEY_SHAPE,
    KEY_LAYER | KEY_IDENTITY,
    KEY_LAYER | KEY_OP | KEY_DTYPES,
    KEY_LAYER | KEY_OP,
    KEY_IDENTITY | KEY_SHAPE,
    KEY_IDENTITY,
    KEY_OP | KEY_DTYPES,
    KEY_OP,
};

/* Last, so that rare work cannot take the match of work that every step runs. */
static const unsigned passes_for_rare_work[] = {
    WITH_RARE | KEY_EXACT,
    WITH_RARE | KEY_PATH | KEY_OP,
};

static const double negligible_runs = 1e-9;

struct keyed_work {
    uint64_t key;
    struct work *work;
};

/* A sum, so that the order of the edges does not matter. */
static uint64_t neighbours_hash(const struct diff_side *side, const struct node *node, bool after)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < (after ? node->out_count : node->in_count); i++) {
        const struct edge *edge = after ? &node->out[i] : node->in[i];
        if (!edge_is_steady(side, edge))
            continue;
        const struct work *other = side->by_node[(after ? edge->dst : edge->src)->index];
        sum += hash_number(other->path_hash, other->identity);
    }
    return sum;
}

static uint64_t work_key(const struct diff_side *side, const struct work *work, unsigned parts)
{
    const struct node *node = work->node;
    uint64_t key = node->kind;
    if (parts & KEY_PATH)
        key = hash_number(key, work->path_hash);
    if (parts & KEY_OWN_PATH)
        key = hash_text(key, node->path);
    if (parts & KEY_GAP)
        key = hash_number(key, work->gap);
    if (parts & KEY_CODE && node->kernel)
        key = hash_text(key, node->kernel->function->code_hash);
    if (parts & KEY_LAYER)
        key = hash_number(key, (uint64_t)node->layer);
    if (parts & KEY_IDENTITY)
        key = hash_number(key, work->identity);
    if (parts & KEY_SHAPE)
        key = hash_number(key, work->shape);
    /* Only kernels pair by operation. Other work must have the same name, as a copy in another
     * direction is a different copy. */
    if (parts & KEY_OP)
        key = hash_text(key, node->kernel ? node_operation(node) : node->name);
    if (parts & KEY_DTYPES && node->kernel)
        key = hash_text(hash_text(key, node_cast(node).src_dtype), node_cast(node).dst_dtype);
    if (parts & KEY_BEFORE)
        key = hash_number(key, neighbours_hash(side, node, false));
    if (parts & KEY_AFTER)
        key = hash_number(key, neighbours_hash(side, node, true));
    return key;
}

static int by_key(const void *left_item, const void *right_item)
{
    const struct keyed_work *left = left_item, *right = right_item;
    return ORDER_BY(COMPARE(left->key, right->key), COMPARE(left->work, right->work));
}

/* The unpaired work by key, and then one entry without work. The caller frees it. */
static struct keyed_work *candidates_list(const struct diff_side *side, unsigned parts)
{
    struct keyed_work *candidates = memory_array(side->work_count + 1, sizeof *candidates);
    size_t count = 0;
    for (size_t i = 0; i < side->work_count; i++)
        if (side->work[i].unpaired_runs > negligible_runs &&
            (!side->work[i].is_rare || parts & WITH_RARE))
            candidates[count++] =
                (struct keyed_work){work_key(side, &side->work[i], parts), &side->work[i]};
    qsort(candidates, count, sizeof *candidates, by_key);
    return candidates;
}

static bool is_occasional(const struct work *work)
{
    return !work->is_regular && work->runs < 1 && work->node->graph->id == 0;
}

static void match_set(struct work *work, const struct work *match, double runs)
{
    /* Two kinds of pair leave no unpaired runs, whatever their counts. Work that runs only in some
     * steps has a rate that depends on the length of the run, and work in a conditional may have a
     * count that was only assumed. */
    bool is_settled =
        (is_occasional(work) && is_occasional(match)) ||
        (work->node->owner && match->node->owner && (work->runs_assumed || match->runs_assumed));
    work->unpaired_runs = is_settled ? 0 : work->unpaired_runs - runs;
    if (work->match_count++ == 0)
        work->match = match;
}

static void pair_add(struct pair_list *pairs, struct work *before, struct work *after)
{
    double runs = fmin(before->unpaired_runs, after->unpaired_runs);
    match_set(before, after, runs);
    match_set(after, before, runs);
    APPEND(pairs->items, pairs->count, pairs->capacity) = (struct pair){{before, after}, runs};
}

/* One side of an alignment. */
struct aligned {
    const struct work *work;
    struct sequence sequence;
    size_t *matches; /* indexes on the other side, or UNALIGNED */
};

static struct aligned aligned_create(const struct diff_side *side, struct arena *arena)
{
    uint64_t *keys = arena_array(arena, side->work_count, sizeof *keys);
    size_t *matches = arena_array(arena, side->work_count, sizeof *matches);
    for (size_t i = 0; i < side->work_count; i++) {
        keys[i] = work_key(side, &side->work[i], KEY_EXACT | KEY_CODE);
        matches[i] = UNALIGNED;
    }
    return (struct aligned){side->work, {keys, side->work_count}, matches};
}

/* 0 for equal times, 1 for a factor of two; NAN if one is unknown. */
static double time_distance(const struct work *left, const struct work *right)
{
    return fabs(log2((left->time.mean + 1) / (right->time.mean + 1)));
}

/* Unaligned work can slide through equal work next to it: `from` gives its match to `to`, and so
 * on in the `direction` of 1 or -1. Returns after how many such moves the times agree best, or 0 if
 * none gains more than `*best_gain`, which it raises. */
static size_t slide_find(const struct aligned *own, const struct aligned *other, size_t from,
                         size_t to, int direction, double *best_gain)
{
    size_t best = 0;
    double gain = 0;
    for (size_t moves = 0; moves < MAX_SLIDE && from < own->sequence.count; moves++) {
        size_t match = own->matches[from];
        if (match == UNALIGNED || own->sequence.keys[from] != own->sequence.keys[to])
            break;
        gain += time_distance(&own->work[from], &other->work[match]) -
                time_distance(&own->work[to], &other->work[match]);
        if (gain > *best_gain) {
            *best_gain = gain;
            best = moves + 1;
        }
        from += (size_t)direction;
        to += (size_t)direction;
    }
    return best;
}

static void slide(struct aligned *own, struct aligned *other, size_t from, size_t to, int direction,
                  size_t moves)
{
    for (; moves > 0; moves--, from += (size_t)direction, to += (size_t)direction) {
        own->matches[to] = own->matches[from];
        other->matches[own->matches[to]] = to;
        own->matches[from] = UNALIGNED;
    }
}

/* Where one side has more of some equal launches, only their times tell which are the new ones. */
static void unaligned_slide(struct aligned *own, struct aligned *other)
{
    for (size_t first = 0, end = 0; first < own->sequence.count; first = end + 1) {
        for (end = first; end < own->sequence.count && own->matches[end] == UNALIGNED;)
            end++;
        if (end == first)
            continue;
        double gain = 1;
        size_t back = slide_find(own, other, first - 1, end - 1, -1, &gain);
        size_t forth = slide_find(own, other, end, first, 1, &gain);
        if (forth > 0)
            slide(own, other, end, first, 1, forth);
        else
            slide(own, other, first - 1, end - 1, -1, back);
        end += forth;
    }
}

static void gaps_number(struct diff_side *side)
{
    for (size_t i = 1; i < side->work_count; i++)
        side->work[i].gap = side->work[i - 1].gap + side->work[i - 1].match_count;
}

static void sides_align(struct diff_side *before, struct diff_side *after, struct pair_list *pairs)
{
    struct arena arena = {0};
    struct aligned left = aligned_create(before, &arena), right = aligned_create(after, &arena);
    sequences_align(left.sequence, right.sequence, left.matches);
    for (size_t i = 0; i < before->work_count; i++)
        if (left.matches[i] != UNALIGNED)
            right.matches[left.matches[i]] = i;
    unaligned_slide(&left, &right);
    unaligned_slide(&right, &left);
    for (size_t i = 0; i < before->work_count; i++) {
        size_t match = left.matches[i];
        if (match != UNALIGNED && !before->work[i].is_rare && !after->work[match].is_rare)
            pair_add(pairs, &before->work[i], &after->work[match]);
    }
    gaps_number(before);
    gaps_number(after);
    arena_free(&arena);
}

static int by_falling_time(const void *left_item, const void *right_item)
{
    const struct keyed_work *left = left_item, *right = right_item;
    return ORDER_BY(COMPARE(fmax(right->work->time.mean, 0), fmax(left->work->time.mean, 0)),
                    COMPARE(left->work, right->work));
}

static size_t equals_count(const struct keyed_work *first, uint64_t key)
{
    size_t count = 0;
    while (first[count].work && first[count].key == key)
        count++;
    return count;
}

/* If `own` are more than `others`, puts last those that take under a quarter as long as any of the
 * others, and as those of their own that would pair first. The rest keep their order. */
static void short_work_defer(struct keyed_work *own, size_t count, const struct keyed_work *others,
                             size_t other_count)
{
    if (other_count == 0 || other_count >= count)
        return;
    qsort(own, count, sizeof *own, by_falling_time);
    double least_ns = own[other_count - 1].work->time.mean;
    for (size_t i = 0; i < other_count; i++)
        least_ns = fmin(least_ns, others[i].work->time.mean);
    size_t kept = other_count;
    while (kept < count && !(own[kept].work->time.mean < least_ns / 4))
        kept++;
    qsort(own, kept, sizeof *own, by_key);
}

/* Where one kernel became several of its op, the short ones only prepare or reduce. */
static void helpers_defer(struct keyed_work *before, struct keyed_work *after)
{
    while (before->work && after->work) {
        uint64_t key = before->key < after->key ? before->key : after->key;
        size_t before_count = equals_count(before, key), after_count = equals_count(after, key);
        short_work_defer(before, before_count, after, after_count);
        short_work_defer(after, after_count, before, before_count);
        before += before_count;
        after += after_count;
    }
}

static void pass_run(struct comparison *comparison, unsigned parts, struct pair_list *pairs)
{
    struct keyed_work *all_before = candidates_list(comparison->sides[SIDE_A], parts);
    struct keyed_work *all_after = candidates_list(comparison->sides[SIDE_B], parts);
    if (parts & KEY_OP)
        helpers_defer(all_before, all_after);
    for (struct keyed_work *before = all_before, *after = all_after; before->work && after->work;) {
        if (before->key < after->key || before->work->unpaired_runs <= negligible_runs)
            before++;
        else if (after->key < before->key || after->work->unpaired_runs <= negligible_runs)
            after++;
        else
            pair_add(pairs, before->work, after->work);
    }
    free(all_before);
    free(all_after);
}

static void passes_run(struct comparison *comparison, const unsigned *passes, size_t count,
                       struct pair_list *pairs)
{
    for (size_t i = 0; i < count; i++)
        pass_run(comparison, passes[i], pairs);
}

static bool is_mostly_unpaired(const struct diff_side *side)
{
    double runs = 0;
    double unpaired_runs = 0;
    for (size_t i = 0; i < side->work_count; i++) {
        if (!side->work[i].node->kernel || side->work[i].is_rare)
            continue;
        runs += side->work[i].runs;
        unpaired_runs += side->work[i].unpaired_runs;
    }
    return unpaired_runs > runs / 2;
}

static bool has_scoped_work(const struct diff_side *side)
{
    for (size_t i = 0; i < side->work_count; i++)
        if (side->work[i].path_hash != 0)
            return true;
    return false;
}

struct pair_list work_pair(struct comparison *comparison)
{
    struct diff_side *before = comparison->sides[SIDE_A], *after = comparison->sides[SIDE_B];
    struct pair_list pairs = {0};
    sides_align(before, after, &pairs);
    passes_run(comparison, passes_by_path, ARRAY_COUNT(passes_by_path), &pairs);
    comparison->by_ops = is_mostly_unpaired(before) && is_mostly_unpaired(after) &&
                         (has_scoped_work(before) || has_scoped_work(after));
    if (comparison->by_ops)
        passes_run(comparison, passes_by_op, ARRAY_COUNT(passes_by_op), &pairs);
    else
        passes_run(comparison, passes_for_moves, ARRAY_COUNT(passes_for_moves), &pairs);
    passes_run(comparison, passes_for_rare_work, ARRAY_COUNT(passes_for_rare_work), &pairs);
    return pairs;
}
