/* A longest common subsequence, by the algorithm of Myers that diff(1) uses. */
#ifndef GRAPHEXPORT_ANALYSIS_DIFF_ALIGNMENT_H
#define GRAPHEXPORT_ANALYSIS_DIFF_ALIGNMENT_H

#include <stddef.h>
#include <stdint.h>

struct sequence {
    const uint64_t *keys;
    size_t count;
};

/* Sets the entry of `matches` for each key of `left` that it aligns, to the index of its equal in
 * `right`. The indexes rise. Where hundreds of keys differ, the subsequence may not be the longest.
 */
void sequences_align(struct sequence left, struct sequence right, size_t *matches);

#endif
