/* Work that occurs once in each layer is an anchor: the periods between its occurrences are alike.
 * Each anchor votes for its number of layers, and the best of the winners is cut and checked. */
#include "model/layers/stack.h"

#include "base/key_table.h"
#include "model/layers/alignment.h"
#include "model/layers/cuts.h"

#include <stdlib.h>

enum {
    MIN_LAYER_PRODUCTS = 2,
    MIN_ATTENTION_PRODUCTS = 3,   /* its own two, and a projection */
    MIN_TRANSFORMER_PRODUCTS = 6, /* which suffice where a compiler has fused the norms away */
    MAX_LAYER_WORK = 4096,
    MAX_ANCHORS_TRIED = 16,
    MAX_TRIED_OF_COUNT = 6,
    MAX_ALTERNATING = 8,
    COMPARED_VOTES = 4, /* for each product, against 1 where a single period had no neighbour */
    COMPARISONS_PER_WORK = 400,
};

/* Of Dice's coefficient on ops: for any two neighbours, for their mean, and for anchor_votes(). */
static const double min_pair_likeness = 0.4, min_mean_likeness = 0.7, min_alternate_likeness = 0.85;

/* What copying a layer's ops from its neighbour must save: for most pairs, and over the stack. */
static const double min_pair_bits = 3, min_stack_bits = 8;

struct occurrence {
    uint64_t key;
    size_t position;
};

struct anchor {
    const struct occurrence *first;
    size_t count;
    size_t stray_count; /* its other occurrences */
    size_t products;    /* between its first and its last */
    size_t votes;       /* the products of all anchors with this count */
    double likeness;    /* the sum over neighbouring periods */
    bool is_attention;
    bool has_unlike_pair; /* of neighbours below min_alternate_likeness */
};

struct search {
    const struct work_item *sequence;
    struct work_range range;
    struct sums {
        size_t products, attentions, inputs;
    } * sums; /* of the work before each position, from range.first on */
    struct anchor *anchors;
    size_t anchor_count, anchor_capacity;
    int64_t budget;
};

static struct sums sums_of(const struct search *search, struct work_range range)
{
    struct sums first = search->sums[range.first - search->range.first];
    struct sums end = search->sums[range.end - search->range.first];
    return (struct sums){end.products - first.products, end.attentions - first.attentions,
                         end.inputs - first.inputs};
}

static bool may_be_layer(const struct search *search, struct work_range range)
{
    struct sums sums = sums_of(search, range);
    return range_length(range) <= MAX_LAYER_WORK && sums.products >= MIN_LAYER_PRODUCTS &&
           sums.inputs == 0;
}

/* A layer's attention and its FFN have many ops in common, and must not pass for two layers. */
static size_t common_count(struct search *search, struct work_range left, struct work_range right)
{
    if ((sums_of(search, left).attentions > 0) != (sums_of(search, right).attentions > 0))
        return 0;
    return common_op_count(search->sequence, left, right, &search->budget);
}

static double likeness_of(size_t common, struct work_range left, struct work_range right)
{
    return 2 * (double)common / (double)(range_length(left) + range_length(right));
}

/* The periods hold one layer less than there are, and the rest of the range must hold that one.
 */
static bool has_room(const struct search *search, const struct anchor *anchor)
{
    size_t rest = sums_of(search, search->range).products - anchor->products;
    return 2 * rest * (anchor->count - 1) >= anchor->products;
}

/* Of the rows of like periods between these occurrences, the one with most products. */
static struct anchor anchor_find(struct search *search, const struct occurrence *occurrences,
                                 size_t count)
{
    struct anchor best = {0}, row = {0};
    struct work_range previous = {0};
    for (const struct occurrence *each = occurrences; each + 1 < occurrences + count; each++) {
        struct work_range period = {each[0].position, each[1].position};
        if (!may_be_layer(search, period)) {
            row.count = 0;
            continue;
        }
        double likeness =
            row.count ? likeness_of(common_count(search, previous, period), previous, period) : 0;
        if (likeness < min_pair_likeness) {
            row = (struct anchor){each, 1};
        } else {
            row.likeness += likeness;
            row.has_unlike_pair |= likeness < min_alternate_likeness;
        }
        row.count++;
        row.products += sums_of(search, period).products;
        if (row.products > best.products && has_room(search, &row) &&
            row.likeness >= min_mean_likeness * (double)(row.count - 2))
            best = row;
        previous = period;
    }
    best.stray_count = count - best.count;
    best.is_attention = search->sequence[occurrences->position].traits & WORK_ATTENTION;
    return best;
}

static int occurrence_compare(const void *left_item, const void *right_item)
{
    const struct occurrence *left = left_item, *right = right_item;
    return left->key != right->key ? COMPARE(left->key, right->key)
                                   : COMPARE(left->position, right->position);
}

/* `occurrences` has room for the range, and the anchors point into it. */
static void anchors_add(struct search *search, enum work_key key, struct occurrence *occurrences)
{
    size_t count = range_length(search->range);
    for (size_t i = 0, position = search->range.first; i < count; i++, position++)
        occurrences[i] = (struct occurrence){search->sequence[position].keys[key], position};
    qsort(occurrences, count, sizeof *occurrences, occurrence_compare);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && occurrences[end].key == occurrences[first].key)
            end++;
        struct anchor anchor = anchor_find(search, &occurrences[first], end - first);
        if (anchor.count > 0 && search->budget > 0)
            APPEND(search->anchors, search->anchor_count, search->anchor_capacity) = anchor;
    }
}

static int anchor_compare(const void *left_item, const void *right_item)
{
    const struct anchor *left = left_item, *right = right_item;
    return ORDER_BY(
        COMPARE(right->votes, left->votes), COMPARE(right->count, left->count),
        COMPARE(right->is_attention, left->is_attention),
        COMPARE(left->stray_count, right->stray_count), COMPARE(right->likeness, left->likeness),
        COMPARE(left->first->position, right->first->position), COMPARE(left->first, right->first));
}

/* Where layers alternate, as local and global attention do, many kernels recur only in every second
 * one. An attention kernel that cuts like periods out of those pairs takes their votes. */
static size_t anchor_votes(const struct anchor *anchor, const size_t *votes)
{
    bool is_close = anchor->is_attention && !anchor->has_unlike_pair;
    size_t sum = votes[anchor->count];
    for (size_t group = 2; is_close && group <= MAX_ALTERNATING && 2 * group <= anchor->count;
         group++)
        sum += anchor->count % group == 0 ? votes[anchor->count / group] : 0;
    return sum;
}

static void anchors_rank(struct search *search)
{
    size_t *votes = memory_array(range_length(search->range) + 1, sizeof *votes);
    for (size_t i = 0; i < search->anchor_count; i++) {
        const struct anchor *anchor = &search->anchors[i];
        votes[anchor->count] += anchor->products * (anchor->count > 2 ? COMPARED_VOTES : 1);
    }
    for (size_t i = 0; i < search->anchor_count; i++)
        search->anchors[i].votes = anchor_votes(&search->anchors[i], votes);
    free(votes);
    if (search->anchor_count > 1)
        qsort(search->anchors, search->anchor_count, sizeof *search->anchors, anchor_compare);
}

/* A solver's iterations and a benchmark's calls repeat too, but lack these ops. */
static bool is_network_layer(const struct search *search, struct work_range layer)
{
    size_t products = sums_of(search, layer).products;
    unsigned traits = WORK_NORM | WORK_CONV;
    if (products >= MIN_ATTENTION_PRODUCTS)
        traits |= WORK_ATTENTION | WORK_SOFTMAX;
    return products >= MIN_LAYER_PRODUCTS && products < range_length(layer) &&
           (products >= MIN_TRANSFORMER_PRODUCTS || work_count(search->sequence, layer, traits));
}

/* In bits for each piece of work. */
static double op_entropy(const struct work_item *sequence, struct work_range range)
{
    struct key_table ops = {0};
    for (size_t i = range.first; i < range.end; i++)
        key_table_entry(&ops, sequence[i].keys[KEY_OP])->count++;
    double entropy = 0;
    for (size_t i = 0; i < ops.capacity; i++) {
        double share = (double)ops.entries[i].count / (double)range_length(range);
        entropy -= share > 0 ? share * log2(share) : 0;
    }
    key_table_free(&ops);
    return entropy;
}

/* The bits that it takes to say which `common` pieces of a layer its neighbour has too. */
static double choice_bits(struct work_range layer, size_t common)
{
    size_t length = range_length(layer);
    double bits = 0;
    for (size_t i = 1; i <= length - common; i++)
        bits += log2((double)(common + i) / (double)i);
    return bits;
}

/* Random work is alike by chance. Layers are so alike that each is shorter to describe by its
 * neighbour than by its own ops. */
static bool stack_holds(struct search *search, const struct layer_stack *stack)
{
    for (size_t i = 0; i < stack->count; i++)
        if (!is_network_layer(search, stack_layer(stack, i)))
            return false;
    if (2 * sums_of(search, stack_range(stack)).inputs >= stack->count)
        return false; /* these are passes */
    double entropy = op_entropy(search->sequence, stack_range(stack));
    double likeness = 0, saved_bits = 0;
    size_t pair_count = stack->count - 1, copy_count = 0;
    for (size_t i = 0; i < pair_count; i++) {
        struct work_range left = stack_layer(stack, i), right = stack_layer(stack, i + 1);
        size_t common = common_count(search, left, right);
        double bits =
            entropy * (double)common - choice_bits(left, common) - choice_bits(right, common);
        likeness += likeness_of(common, left, right);
        saved_bits += bits;
        copy_count += bits >= min_pair_bits;
    }
    return likeness >= min_mean_likeness * (double)pair_count && 2 * copy_count > pair_count &&
           saved_bits >= min_stack_bits;
}

static struct layer_stack stack_cut(struct search *search, const struct anchor *anchor)
{
    size_t *positions = memory_array(anchor->count, sizeof *positions);
    for (size_t i = 0; i < anchor->count; i++)
        positions[i] = anchor->first[i].position;
    struct layer_stack stack = {
        cuts_create(search->sequence, search->range, positions, anchor->count), anchor->count};
    free(positions);
    if (stack_holds(search, &stack))
        return stack;
    free(stack.cuts);
    return (struct layer_stack){0};
}

struct layer_stack stack_find(const struct work_item *sequence, struct work_range range)
{
    size_t count = range_length(range);
    int64_t budget = COMPARISONS_PER_WORK * (int64_t)count;
    struct search search = {sequence, range, memory_array(count + 1, sizeof *search.sums),
                            .budget = budget};
    for (size_t i = 0; i < count; i++) {
        unsigned traits = sequence[range.first + i].traits;
        search.sums[i + 1] = search.sums[i];
        search.sums[i + 1].products += (traits & WORK_PRODUCT) != 0;
        search.sums[i + 1].attentions += (traits & (WORK_ATTENTION | WORK_SOFTMAX)) != 0;
        search.sums[i + 1].inputs += (traits & WORK_INPUT) != 0;
    }
    struct occurrence *occurrences = memory_array(KEY_COUNT * count, sizeof *occurrences);
    for (enum work_key key = 0; key < KEY_COUNT && search.budget > 0; key++)
        anchors_add(&search, key, occurrences + key * count);
    anchors_rank(&search);

    struct layer_stack stack = {0};
    search.budget = budget;
    for (size_t i = 0, tried = 0, tried_of_count = 0;
         i < search.anchor_count && tried < MAX_ANCHORS_TRIED && stack.count == 0; i++) {
        const struct anchor *anchor = &search.anchors[i];
        if (i == 0 || anchor[-1].count != anchor->count)
            tried_of_count = 0;
        else if (tried_of_count == MAX_TRIED_OF_COUNT ||
                 anchor[-1].first->position == anchor->first->position)
            continue;
        tried_of_count++;
        stack = stack_cut(&search, anchor);
        tried++;
    }
    free(occurrences);
    free(search.anchors);
    free(search.sums);
    return stack;
}
