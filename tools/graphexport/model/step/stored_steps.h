/* The steps in a trace's own tables, which the view `steps` shows.
 *
 * Reports find the steps anew, as the rows may be another version's or the file may have been
 * edited. Only for a long run do they take the stored ones, and only while a fingerprint holds. */
#ifndef GRAPHEXPORT_MODEL_STEP_STORED_STEPS_H
#define GRAPHEXPORT_MODEL_STEP_STORED_STEPS_H

#include "model/step/busy.h"
#include "trace/writer.h"

/* Replaces the writer's steps with those of the program's loop. `times` is by span. */
void steps_store(const struct steps *steps, const struct step_times *times,
                 struct trace_writer *writer);

/* About how much that adds to the file. */
int64_t steps_stored_bytes(const struct steps *steps);

/* Fills `steps`, which has only its trace. False, and `steps` as it was, if none can be trusted. */
bool steps_load(struct steps *steps);

#endif
