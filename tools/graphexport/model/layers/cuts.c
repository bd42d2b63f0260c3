#include "model/layers/cuts.h"

#include "base/hash.h"
#include "model/layers/alignment.h"

#include <stdlib.h>

enum {
    BERT_LOOKUPS = 3,
    BERT_EMBEDDING_WORK = 2 * BERT_LOOKUPS - 1,
};

/* From one anchor to the next, so the end of one layer and the start of another. */
struct period {
    const struct work_item *sequence;
    struct work_range range;
    struct extension *before, *after; /* into the work before the first anchor, and from the last */
};

struct candidate {
    struct work_range range;
    uint64_t hash;
};

static int candidate_compare(const void *left_item, const void *right_item)
{
    const struct candidate *left = left_item, *right = right_item;
    return ORDER_BY(COMPARE(range_length(left->range), range_length(right->range)),
                    COMPARE(left->hash, right->hash),
                    COMPARE(left->range.first, right->range.first));
}

/* The most frequent, which has nothing planted in it; if all differ, one of median length. */
static struct work_range usual_period(const struct work_item *sequence, const size_t *anchors,
                                      size_t count)
{
    size_t period_count = count - 1;
    struct candidate *periods = memory_array(period_count, sizeof *periods);
    for (size_t i = 0; i < period_count; i++) {
        periods[i].range = (struct work_range){anchors[i], anchors[i + 1]};
        for (size_t k = anchors[i]; k < anchors[i + 1]; k++)
            periods[i].hash = hash_number(periods[i].hash, sequence[k].keys[KEY_OP_AND_SHAPE]);
    }
    qsort(periods, period_count, sizeof *periods, candidate_compare);
    struct work_range usual = periods[(period_count - 1) / 2].range;
    for (size_t i = 1, equal = 1, most = 1; i < period_count; i++) {
        equal = periods[i].hash == periods[i - 1].hash ? equal + 1 : 1;
        if (equal > most) {
            most = equal;
            usual = periods[i].range;
        }
    }
    free(periods);
    return usual;
}

/* How well the first and the last layer come out whole if a layer starts at `start`. */
static int start_score(const struct period *period, size_t start)
{
    return period->after[start - period->range.first].score +
           period->before[period->range.end - start].score;
}

/* BERT's family sums three lookups, of a word, its position and its type, before its first norm. */
static bool is_bert(const struct work_item *sequence, size_t end)
{
    size_t norm = work_find(sequence, (struct work_range){0, end}, WORK_NORM | WORK_PRODUCT);
    struct work_range embedding = {norm > BERT_EMBEDDING_WORK ? norm - BERT_EMBEDDING_WORK : 0,
                                   norm};
    return work_count(sequence, embedding, WORK_INDEX) == BERT_LOOKUPS &&
           work_count(sequence, embedding, WORK_ELEMENTWISE) == BERT_LOOKUPS - 1;
}

/* The best start at a product, or at the copies for one, that follows a norm or an activation or is
 * at `fallback`: a compiler ends a backward layer with the products for its weights. */
static size_t product_start(const struct period *period, size_t fallback)
{
    const struct work_item *sequence = period->sequence;
    size_t start = fallback, end = period->range.end;
    int best_score = start_score(period, fallback) - 2 * SAME_WORK_SCORE;
    for (size_t i = period->range.first + 1; i <= end; i++) {
        bool may_start = i == fallback || (sequence[i - 1].traits & (WORK_NORM | WORK_ELEMENTWISE));
        if (!may_start || start_score(period, i) <= best_score)
            continue;
        size_t next = work_find(sequence, (struct work_range){i, end},
                                WORK_PRODUCT | WORK_NORM | WORK_ELEMENTWISE);
        if (sequence[next].traits & WORK_PRODUCT) {
            start = i;
            best_score = start_score(period, i);
        }
    }
    return start;
}

/* The nearest norm before the first product from `fallback` on, if it is about as good a start. */
static size_t norm_start(const struct period *period, size_t fallback)
{
    const struct work_item *sequence = period->sequence;
    size_t norm =
        work_find(sequence, (struct work_range){fallback, period->range.end}, WORK_PRODUCT) - 1;
    while (norm > period->range.first && !(sequence[norm].traits & (WORK_NORM | WORK_ATTENTION)))
        norm--;
    bool is_norm = norm > period->range.first && (sequence[norm].traits & WORK_NORM);
    return is_norm &&
                   start_score(period, norm) >= start_score(period, fallback) - 2 * SAME_WORK_SCORE
               ? norm
               : fallback;
}

/* A norm between two layers may end the one or start the other, and the sequence is the same. It
 * starts one, except in convolutional networks and BERT's family. A backward pass mirrors that. */
static size_t start_choose(const struct period *period)
{
    const struct work_item *sequence = period->sequence;
    size_t best = period->range.first + 1, last_best = best;
    for (size_t i = best; i <= period->range.end; i++) {
        if (start_score(period, i) > start_score(period, best))
            best = i;
        if (start_score(period, i) == start_score(period, best))
            last_best = i;
    }
    bool is_backward = work_count(sequence, period->range, WORK_BACKWARD) > 0;
    bool is_convolutional = work_count(sequence, period->range, WORK_CONV) > 0 &&
                            work_count(sequence, period->range, WORK_ATTENTION) == 0;
    bool norm_is_last = is_convolutional || is_bert(sequence, period->range.first);
    return norm_is_last != is_backward ? product_start(period, last_best)
           : is_backward               ? best
                                       : norm_start(period, best);
}

/* Casts that follow a layer's residual sum prepare the next layer's input. */
static size_t casts_include(const struct work_item *sequence, size_t cut, size_t earliest)
{
    size_t first = cut;
    while (first > earliest && (sequence[first - 1].traits & WORK_CAST))
        first--;
    return sequence[first - 1].traits & WORK_ELEMENTWISE ? first : cut;
}

/* The last layer ends as the usual one does, or as the longest if that fits much better: layers may
 * run different numbers of experts. */
static size_t last_end(const struct work_item *sequence, size_t end, const size_t *anchors,
                       const size_t *cuts, size_t count, struct extension usual)
{
    struct work_range longest = {0}, text = {anchors[count - 1], end};
    for (size_t i = 0; i + 1 < count; i++)
        if (cuts[i + 1] - anchors[i] > range_length(longest))
            longest = (struct work_range){anchors[i], cuts[i + 1]};
    struct extension *extensions = extensions_create(sequence, longest, text, false);
    struct extension other = extensions[range_length(longest)];
    free(extensions);
    return text.first + (other.score > usual.score + SAME_WORK_SCORE ? other : usual).length;
}

size_t *cuts_create(const struct work_item *sequence, struct work_range range,
                    const size_t *anchors, size_t count)
{
    struct work_range usual = usual_period(sequence, anchors, count);
    struct work_range prologue = {range.first, anchors[0]};
    struct period period = {
        sequence,
        usual,
        extensions_create(sequence, usual, prologue, true),
        extensions_create(sequence, usual, (struct work_range){anchors[count - 1], range.end},
                          false),
    };
    struct work_range opening = {start_choose(&period), usual.end};

    size_t *cuts = memory_array(count + 1, sizeof *cuts);
    for (size_t i = 0; i < count; i++) {
        struct work_range text = {i > 0 ? anchors[i - 1] + 1 : range.first, anchors[i]};
        struct extension *extensions = extensions_create(sequence, opening, text, true);
        cuts[i] = anchors[i] - extensions[range_length(opening)].length;
        free(extensions);
        if (i > 0)
            cuts[i] = casts_include(sequence, cuts[i], text.first);
    }
    cuts[count] = last_end(sequence, range.end, anchors, cuts, count,
                           period.after[opening.first - usual.first]);
    free(period.before);
    free(period.after);
    return cuts;
}

static bool ops_are_equal(const struct work_item *left, const struct work_item *right, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (left[i].keys[KEY_OP] != right[i].keys[KEY_OP])
            return false;
    return true;
}

/* The FFN's first product follows the first norm after the output projection, and opens as the
 * layer does. A norm that is written out in several kernels shows as a Reduce. */
size_t ffn_start(const struct work_item *sequence, struct work_range layer)
{
    size_t attention = work_find(sequence, layer, WORK_ATTENTION);
    if (attention == layer.end)
        attention = work_find(sequence, layer, WORK_SOFTMAX);
    size_t output = attention;
    while (output < layer.end &&
           (sequence[output].traits & (WORK_PRODUCT | WORK_ATTENTION)) != WORK_PRODUCT)
        output++;
    size_t norm =
        work_find(sequence, (struct work_range){output, layer.end}, WORK_NORM | WORK_REDUCE);
    size_t product = work_find(sequence, (struct work_range){norm, layer.end}, WORK_PRODUCT);
    if (product == layer.end)
        return layer.end;

    size_t opening = work_find(sequence, layer, WORK_PRODUCT) - layer.first;
    bool opens_alike = product - opening > output &&
                       ops_are_equal(&sequence[layer.first], &sequence[product - opening], opening);
    return opens_alike ? product - opening : norm;
}
