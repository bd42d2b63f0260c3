#include "model/layers/alignment.h"

#include <stdlib.h>

enum {
    MAX_EDITS = 1024,
    MAX_EXTRA_TEXT = 64 /* beyond twice the pattern's length */
};

/* Myers' greedy algorithm, whose cost grows with the square of the differences. */
size_t common_op_count(const struct work_item *sequence, struct work_range left,
                       struct work_range right, int64_t *budget)
{
    int64_t left_count = (int64_t)range_length(left), right_count = (int64_t)range_length(right);
    int64_t max_edits = (left_count + right_count) * 3 / 5;
    max_edits = max_edits < MAX_EDITS ? max_edits : MAX_EDITS;
    if (llabs(left_count - right_count) > max_edits)
        return 0;

    const struct work_item *lefts = sequence + left.first, *rights = sequence + right.first;
    int64_t diagonals[2 * MAX_EDITS + 3], *furthest = diagonals + MAX_EDITS + 1;
    furthest[1] = 0;
    for (int64_t edits = 0; edits <= max_edits && *budget > 0; edits++) {
        for (int64_t k = -edits; k <= edits; k += 2) {
            bool inserts = k == -edits || (k != edits && furthest[k - 1] < furthest[k + 1]);
            int64_t start = inserts ? furthest[k + 1] : furthest[k - 1] + 1, x = start;
            while (x < left_count && x - k < right_count &&
                   lefts[x].keys[KEY_OP] == rights[x - k].keys[KEY_OP])
                x++;
            *budget -= x - start + 1;
            if (x >= left_count && x - k >= right_count)
                return (size_t)(left_count + right_count - edits) / 2;
            furthest[k] = x;
        }
    }
    return 0;
}

static int pair_score(const struct work_item *left, const struct work_item *right)
{
    if (left->keys[KEY_OP] != right->keys[KEY_OP])
        return -2;
    return SAME_WORK_SCORE - 2 * (left->keys[KEY_FUNCTION] != right->keys[KEY_FUNCTION]) -
           2 * (left->keys[KEY_OP_AND_SHAPE] != right->keys[KEY_OP_AND_SHAPE]);
}

static const struct work_item *work_at(const struct work_item *sequence, struct work_range range,
                                       size_t index, bool leftwards)
{
    return &sequence[leftwards ? range.end - 1 - index : range.first + index];
}

static int score_max(int left, int right)
{
    return left > right ? left : right;
}

/* Needleman and Wunsch's table, a row at a time, with the text's far end left free. */
struct extension *extensions_create(const struct work_item *sequence, struct work_range pattern,
                                    struct work_range text, bool leftwards)
{
    size_t rows = range_length(pattern), columns = range_length(text);
    columns = columns < 2 * rows + MAX_EXTRA_TEXT ? columns : 2 * rows + MAX_EXTRA_TEXT;
    struct extension *extensions = memory_array(rows + 1, sizeof *extensions);
    int *scores = memory_array(columns + 1, sizeof *scores);
    for (size_t column = 0; column <= columns; column++)
        scores[column] = -(int)column;
    for (size_t row = 1; row <= rows; row++) {
        const struct work_item *wanted = work_at(sequence, pattern, row - 1, leftwards);
        int diagonal = scores[0]--;
        struct extension best = {scores[0], 0};
        for (size_t column = 1; column <= columns; column++) {
            int paired =
                diagonal + pair_score(wanted, work_at(sequence, text, column - 1, leftwards));
            diagonal = scores[column];
            scores[column] = score_max(paired, score_max(diagonal, scores[column - 1]) - 1);
            if (scores[column] > best.score)
                best = (struct extension){scores[column], column};
        }
        extensions[row] = best;
    }
    free(scores);
    return extensions;
}
