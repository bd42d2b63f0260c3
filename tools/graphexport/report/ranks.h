/* A job's comparison, for people and for programs. docs/ranks.md describes both. */
#ifndef GRAPHEXPORT_REPORT_RANKS_H
#define GRAPHEXPORT_REPORT_RANKS_H

#include "analysis/ranks/straggler.h"
#include "base/output.h"

/* Shows the `top` scopes of the widest spread, or all for 0. */
void job_write_text(const struct output *output, const struct job *job,
                    const struct straggler *straggler, size_t top);

void job_write_json(FILE *out, const struct job *job, const struct straggler *straggler);

/* One line of JSON for a job of one trace: the rank, with its times in each scope. */
void job_write_json_line(FILE *out, const struct job *job);

#endif
