/* A longest common subsequence, by the algorithm of Myers that diff(1) uses. */
#ifndef GRAPHEXPORT_ANALYSIS_DIFF_ALIGNMENT_H
#define GRAPHEXPORT_ANALYSIS_DIFF_ALIGNMENT_H

#include <stddef.h>
#include <stdint.h>

#define UNALIGNED SIZE_MAX

struct sequence {
    const uint64_t *keys;
    size_t count;
};

/* For each key of `left`, the index of its equal in `right`, or UNALIGNED. The indexes rise. Where
 * hundreds of keys differ, the subsequence may not be the longest. The caller frees the array. */
size_t *sequences_align(struct sequence left, struct sequence right);

#endif
