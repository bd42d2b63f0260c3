/* What `annotate` and `record` store in a trace. It is worked out first and written afterwards, so
 * that the file is locked only for a moment. */
#ifndef GRAPHEXPORT_CMD_ANNOTATION_H
#define GRAPHEXPORT_CMD_ANNOTATION_H

#include "model/step/busy.h"
#include "model/step/steps.h"
#include "trace/writer.h"

/* Borrows the trace. Starts zeroed. */
struct annotation {
    struct steps *steps;
    struct step_times *times; /* by step */
    size_t read_count;        /* of the steps whose busy time was sought */
};

bool annotation_find_steps(struct annotation *annotation, const struct trace *trace,
                           struct error *err);

/* Reads the busy time of every step, or of evenly spread ones with about `max_executions` in all.
 */
bool annotation_read_busy_times(struct annotation *annotation, int64_t max_executions,
                                struct error *err);

/* The steps, and the nodes if naming or layers have changed them. */
void annotation_store(const struct annotation *annotation, struct trace_writer *writer);

/* Also after a failure. */
void annotation_free(struct annotation *annotation);

#endif
