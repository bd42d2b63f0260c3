/* What a reader must know before trusting a job's comparison, and the ranks that it concerns. */
#ifndef GRAPHEXPORT_REPORT_RANK_WARNINGS_H
#define GRAPHEXPORT_REPORT_RANK_WARNINGS_H

#include "analysis/ranks/job.h"
#include "report/document.h"

/* A short text that names any number of ranks: "ranks 0-3, 7 and 12 more". */
struct rank_list {
    char text[256];
};

/* Of at least one rank, in order. */
struct rank_list rank_list_of(const struct rank *const *ranks, size_t count);

/* A warning for ranks that are missing, repeated or left out, and a line for each code among the
 * traces' caveats. */
void job_warnings_add(struct section *notes, const struct job *job);

#endif
