/* Reads all work of a trace in pieces of a bounded size, with the time that each execution is
 * charged. Work that overlaps across the end of a piece is charged in both. */
#ifndef GRAPHEXPORT_ANALYSIS_STATS_CHUNKS_H
#define GRAPHEXPORT_ANALYSIS_STATS_CHUNKS_H

#include "model/step/step_run.h"

/* `charged_ns` has an entry for each eager execution, and then for those of each launch in turn. It
 * is NAN for one that has no duration. */
typedef void chunk_visitor(void *context, const struct step_run *run, const double *charged_ns);

/* Visits the pieces in the order of their ids. */
bool chunks_visit(const struct trace *trace, chunk_visitor *visit, void *context,
                  struct error *err);

#endif
