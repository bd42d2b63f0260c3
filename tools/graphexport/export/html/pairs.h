/* What the page needs of a comparison beyond its report, to mark single nodes. */
#ifndef GRAPHEXPORT_EXPORT_HTML_PAIRS_H
#define GRAPHEXPORT_EXPORT_HTML_PAIRS_H

#include "analysis/diff/diff.h"

/* A new object: what `diff --json` prints, with each of a change's `nodes` given its own
 * `effect_ns`, and with `pairs`, an array of [node id in A, node id in B] of the same work. */
json_t *diff_with_pairs_json(const struct diff *diff);

#endif
