/* The parts of diff's document that have files of their own. */
#ifndef GRAPHEXPORT_REPORT_DIFF_PARTS_H
#define GRAPHEXPORT_REPORT_DIFF_PARTS_H

#include "analysis/diff/diff.h"
#include "report/document.h"

extern const char *const side_keys[SIDE_COUNT];   /* "before", "after" */
extern const char *const side_labels[SIDE_COUNT]; /* "A", "B" */

/* The name of a comparison's kind of step: A's, which --kind takes. */
const char *comparison_name(const struct comparison *comparison);

/* The tables `changes`, `idle` and `times`, and the object `widening`. */
void diff_changes_add(struct section *root, const struct diff *diff);

/* "beyond the noise of 20.4 us", or why that cannot be told. */
const char *noise_text(const struct section *any, struct shift shift);

/* For JSON, the times and counts of one comparison. */
void diff_figures_add(struct section *object, const struct comparison *comparison);

/* For text, a table of those that say something. */
void diff_totals_add(struct section *root, const struct diff *diff);

#endif
