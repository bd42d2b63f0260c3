/* The head of the summary: the step, what its wall time is made of, and the other kinds. */
#ifndef GRAPHEXPORT_REPORT_SUMMARY_STEP_H
#define GRAPHEXPORT_REPORT_SUMMARY_STEP_H

#include "analysis/summary.h"
#include "report/document.h"

enum {
    SUMMARY_NAME_WIDTH = 22 /* of each table's first column */
};

/* With `keeps_step`, JSON's `step` is an object also where nothing repeats. */
void summary_step_add(struct section *root, const struct summary *summary, bool keeps_step);

/* What is estimated or missing in those figures. */
void summary_step_notes_add(struct section *section, const struct summary *summary);

#endif
