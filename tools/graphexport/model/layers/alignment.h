/* Compares ranges of one sequence of work. */
#ifndef GRAPHEXPORT_MODEL_LAYERS_ALIGNMENT_H
#define GRAPHEXPORT_MODEL_LAYERS_ALIGNMENT_H

#include "model/layers/work.h"

enum {
    SAME_WORK_SCORE = 6 /* for aligning one function in one shape; a gap costs 1 */
};

/* The length of the longest common subsequence of their ops, or 0 if most of them differ. The
 * comparisons are taken from `*budget`, and it gives 0 once that is spent. */
size_t common_op_count(const struct work_item *sequence, struct work_range left,
                       struct work_range right, int64_t *budget);

/* How well some of a pattern aligns with the text, and how much of the text that takes. */
struct extension {
    int score;
    size_t length;
};

/* Aligns `pattern` with `text` from their starts, or from their ends if `leftwards`. Item i of the
 * result is for i pieces of the pattern, from none to all. The caller frees it. */
struct extension *extensions_create(const struct work_item *sequence, struct work_range pattern,
                                    struct work_range text, bool leftwards);

#endif
