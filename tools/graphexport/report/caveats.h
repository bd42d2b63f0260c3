/* What every report owes its reader: that the trace is incomplete, or that something in it was
 * lost, inferred, folded or sampled. */
#ifndef GRAPHEXPORT_REPORT_CAVEATS_H
#define GRAPHEXPORT_REPORT_CAVEATS_H

#include "base/json.h"
#include "base/output.h"
#include "trace/trace.h"

bool caveats_exist(const struct trace *trace);

/* For a report that people read: a line each, as "warning: ...". Nothing if there are none. */
void caveats_write(const struct output *output, const struct trace *trace);

/* For a format with no room for them: the same lines on stderr, with the trace's path. */
void caveats_warn(const struct trace *trace);

/* For the key "caveats" of a JSON report: a new array, maybe empty, of objects with the columns of
 * `diagnostics`. A trace that did not end cleanly has the code "incomplete" first. */
json_t *caveats_json(const struct trace *trace);

#endif
