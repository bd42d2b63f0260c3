/* Finds which work of A is which work of B. First both steps are aligned, as diff(1) aligns lines,
 * so that a change in one of many equal layers stays in that layer. Then each pass pairs what is
 * left by a looser key, so a piece of work goes to its closest match. Equals pair in their order.
 */
#include "analysis/diff/alignment.h"
#include "analysis/diff/stages.h"
#include "base/hash.h"

#include <math.h>
#include <stdlib.h>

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
    KEY_ALIGNED = KEY_EXACT | KEY_CODE | KEY_BEFORE | KEY_AFTER,
};

enum {
    MAX_TWIN_DISTANCE = 16 /* in the list of work */
};

static const unsigned passes_by_path[] = {
    KEY_GAP | KEY_EXACT | KEY_CODE | KEY_BEFORE,
    KEY_GAP | KEY_EXACT | KEY_CODE | KEY_AFTER,
    KEY_GAP | KEY_EXACT | KEY_CODE,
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
        key = hash_text(hash_text(key, node->kernel->function->src_dtype),
                        node->kernel->function->dst_dtype);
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

static struct sequence sequence_create(const struct diff_side *side, struct arena *arena)
{
    uint64_t *keys = arena_array(arena, side->work_count, sizeof *keys);
    for (size_t i = 0; i < side->work_count; i++)
        keys[i] = work_key(side, &side->work[i], KEY_ALIGNED);
    return (struct sequence){keys, side->work_count};
}

static void gaps_number(struct diff_side *side)
{
    for (size_t i = 1; i < side->work_count; i++)
        side->work[i].gap = side->work[i - 1].gap + side->work[i - 1].match_count;
}

static void sides_align(struct diff_side *before, struct diff_side *after, struct pair_list *pairs)
{
    struct arena arena = {0};
    size_t *matches =
        sequences_align(sequence_create(before, &arena), sequence_create(after, &arena));
    for (size_t i = 0; i < before->work_count; i++)
        if (matches[i] != UNALIGNED && !before->work[i].is_rare && !after->work[matches[i]].is_rare)
            pair_add(pairs, &before->work[i], &after->work[matches[i]]);
    gaps_number(before);
    gaps_number(after);
    free(matches);
    arena_free(&arena);
}

static void pass_run(struct comparison *comparison, unsigned parts, struct pair_list *pairs)
{
    struct keyed_work *all_before = candidates_list(comparison->sides[SIDE_A], parts);
    struct keyed_work *all_after = candidates_list(comparison->sides[SIDE_B], parts);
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

/* 1 for equal times, and more the further they are apart; NAN if one is unknown. */
static double time_distance(const struct work *left, const struct work *right)
{
    double ratio = (left->time.mean + 1) / (right->time.mean + 1);
    return ratio < 1 ? 1 / ratio : ratio;
}

/* Where one side has more of some equal launches, only their times tell which is the new one. If an
 * unpaired twin nearby takes a time much nearer to that of the other side's work, it takes the
 * place of this side's work in the pair. */
static void twin_prefer(struct pair *pair, enum side_name name, struct diff_side *side)
{
    struct work *paired = pair->work[name], *other = pair->work[SIDE_COUNT - 1 - name];
    double best_distance = time_distance(paired, other) / 2;
    if (!(best_distance > 1) || paired->match_count > 1 || other->match_count > 1)
        return;
    size_t index = (size_t)(paired - side->work);
    struct work *best = NULL;
    for (size_t i = index > MAX_TWIN_DISTANCE ? index - MAX_TWIN_DISTANCE : 0;
         i < side->work_count && i <= index + MAX_TWIN_DISTANCE; i++) {
        struct work *twin = &side->work[i];
        if (!twin->match && twin->runs == paired->runs &&
            work_key(side, twin, KEY_EXACT) == work_key(side, paired, KEY_EXACT) &&
            time_distance(twin, other) < best_distance) {
            best = twin;
            best_distance = time_distance(twin, other);
        }
    }
    if (!best)
        return;
    best->unpaired_runs = paired->unpaired_runs;
    best->match = other;
    best->match_count = 1;
    paired->unpaired_runs = paired->runs;
    paired->match = NULL;
    paired->match_count = 0;
    other->match = pair->work[name] = best;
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

    /* Backwards too, since a twin that one pair gives up may suit an earlier pair. */
    for (size_t i = 0; i < 2 * pairs.count; i++) {
        struct pair *pair = &pairs.items[i < pairs.count ? i : 2 * pairs.count - 1 - i];
        twin_prefer(pair, SIDE_A, before);
        twin_prefer(pair, SIDE_B, after);
    }
    return pairs;
}
