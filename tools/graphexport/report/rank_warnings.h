/* What a reader must know before trusting a job's comparison. */
#ifndef GRAPHEXPORT_REPORT_RANK_WARNINGS_H
#define GRAPHEXPORT_REPORT_RANK_WARNINGS_H

#include "analysis/ranks/job.h"
#include "base/output.h"

/* After an empty line, a line for ranks that are missing, repeated or left out, and one for each
 * code among the traces' caveats. Nothing if all is well. */
void job_write_warnings(const struct output *output, const struct job *job);

#endif
