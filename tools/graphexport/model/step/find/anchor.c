#include "model/step/find/anchor.h"

#include "base/sort.h"

#include <stdlib.h>

enum {
    MAX_WEIGHED_WORDS = 256
};

/* One symbol's occurrences, while they are counted and then listed. */
struct occurrences {
    uint32_t *at;
    uint32_t count, listed_count;
};

/* A symbol that occurs in tight bursts, as in A A B B, marks a turn with the first of each. Empty
 * if it does not. */
static struct anchor bursts_list(struct anchor all, struct arena *arena)
{
    size_t length = all.at[all.count - 1] - all.at[0], count = 1, between = 0;
    size_t least_gap = (3 * length / (all.count - 1) + 1) / 2;
    for (size_t i = 1; i < all.count; i++)
        if (all.at[i] - all.at[i - 1] >= least_gap) {
            between += all.at[i] - all.at[i - 1];
            count++;
        }
    if (count < MIN_TURNS || count > all.count / 2 || 3 * between < 2 * length)
        return (struct anchor){0};
    uint32_t *at = arena_array(arena, count, sizeof *at);
    for (size_t i = 0, k = 0; i < all.count; i++)
        if (i == 0 || all.at[i] - all.at[i - 1] >= least_gap)
            at[k++] = all.at[i];
    return (struct anchor){at, count, .is_of_bursts = true};
}

/* In the order of first occurrence. `marks` serves as the map from a symbol to its list. */
static void alphabet_list(struct anchors *anchors, struct symbols *symbols, enum alphabet alphabet,
                          struct turn part, struct arena *arena)
{
    struct occurrences *lists = NULL;
    size_t count = 0, capacity = 0;
    uint32_t base = symbols->last_mark + 1;
    for (size_t i = part.first; i < part.end; i++) {
        uint32_t *mark = &symbols->marks[symbol_at(symbols, alphabet, i)];
        if (*mark < base || *mark - base >= count) {
            *mark = ++symbols->last_mark;
            APPEND(lists, count, capacity) = (struct occurrences){0};
        }
        lists[*mark - base].count++;
    }
    for (size_t i = 0; i < count; i++)
        lists[i].at = arena_array(arena, lists[i].count, sizeof *lists[i].at);
    for (size_t i = part.first; i < part.end && lists; i++) {
        struct occurrences *list = &lists[symbols->marks[symbol_at(symbols, alphabet, i)] - base];
        list->at[list->listed_count++] = (uint32_t)i;
    }
    for (size_t i = 0; i < count; i++) {
        const struct occurrences *list = &lists[i];
        if (list->count < MIN_TURNS || !event_is_work_or_sync(symbols->events, list->at[0]) ||
            node_is_overflow(event_node(symbols->events, list->at[0])))
            continue;
        struct anchor all = {list->at, list->count}, bursts = bursts_list(all, arena);
        APPEND(anchors->items, anchors->count, anchors->capacity) = all;
        if (bursts.count > 0)
            APPEND(anchors->items, anchors->count, anchors->capacity) = bursts;
    }
    free(lists);
}

struct anchors anchors_list(struct symbols *symbols, struct turn part, struct arena *arena)
{
    struct anchors anchors = {0};
    for (enum alphabet alphabet = 0; alphabet < ALPHABET_COUNT; alphabet++)
        if (alphabet == 0 || symbols->count[alphabet] != symbols->count[alphabet - 1])
            alphabet_list(&anchors, symbols, alphabet, part, arena);
    return anchors;
}

static size_t lower_bound(struct anchor anchor, size_t event)
{
    size_t low;
    PARTITION_POINT(low, anchor.count, i, anchor.at[i] < event);
    return low;
}

struct anchor anchor_within(struct anchor anchor, struct turn part)
{
    size_t from = lower_bound(anchor, part.first);
    return (struct anchor){anchor.at + from, lower_bound(anchor, part.end) - from};
}

struct anchor anchor_middle(struct anchor anchor, size_t word_count)
{
    if (anchor.count - 1 <= word_count)
        return anchor;
    return (struct anchor){anchor.at + (anchor.count - 1 - word_count) / 2, word_count + 1};
}

struct weighed_word {
    double weight;
    struct turn word;
};

static int by_weight(const void *left_item, const void *right_item)
{
    const struct weighed_word *left = left_item, *right = right_item;
    return ORDER_BY(COMPARE(left->weight, right->weight),
                    COMPARE(left->word.first, right->word.first));
}

struct turn anchor_quantile_word(const struct symbols *symbols, struct anchor anchor,
                                 double quantile)
{
    struct weighed_word words[MAX_WEIGHED_WORDS];
    anchor = anchor_middle(anchor, MAX_WEIGHED_WORDS);
    for (size_t i = 0; i + 1 < anchor.count; i++) {
        struct turn word = anchor_word(anchor, i);
        words[i] = (struct weighed_word){turn_weight(symbols, word), word};
    }
    qsort(words, anchor.count - 1, sizeof *words, by_weight);
    return words[(size_t)(quantile * (double)(anchor.count - 2))].word;
}

size_t anchor_count_words(const struct symbols *symbols, struct anchor anchor, double least,
                          double most)
{
    size_t count = 0;
    for (size_t i = 0; i + 1 < anchor.count; i++) {
        double weight = turn_weight(symbols, anchor_word(anchor, i));
        count += weight >= least && weight <= most;
    }
    return count;
}

double anchor_evenness(const struct symbols *symbols, struct anchor anchor, double factor)
{
    double weight = turn_weight(symbols, anchor_quantile_word(symbols, anchor, 0.5));
    return (double)anchor_count_words(symbols, anchor, weight / factor, weight * factor) /
           (double)(anchor.count - 1);
}
