/* Finds the runs of which a trace holds only a part. Without this, their sums would look like fast
 * runs. */
#ifndef GRAPHEXPORT_MODEL_STEP_DATA_LOSS_H
#define GRAPHEXPORT_MODEL_STEP_DATA_LOSS_H

#include "model/step/step_run.h"
#include "model/step/step_types.h"

/* Whether it is of a loss, other than of PC samples or host stacks, which touch no count or time.
 */
bool diagnostic_is_data_loss(const struct diagnostic *diagnostic);

/* Whether it is incomplete, or has such a diagnostic. */
bool trace_has_losses(const struct trace *trace);

/* Whether a scope run may have no end: the program was killed, still runs, or left a range open. */
bool trace_has_open_ranges(const struct trace *trace);

/* Whether work ran that should have a time and has none. Sampling does not count. */
bool trace_lost_times(const struct trace *trace);

/* Whether it is eager work that ran at least once with no time. That need be no loss: CUPTI does
 * not time a prefetch, or the kernels that the device launches. */
bool node_has_untimed_runs(const struct node *node);

/* Likewise, for the measured replays of one CUDA graph. */
bool graph_lost_times(const struct trace *trace, const struct graph *graph);

/* Whether a replay that was traced node by node lacks executions, which were lost or had not yet
 * arrived. It reads only `graph`, the two execution ids and `execution_count`. */
bool launch_lacks_executions(const struct trace *trace, const struct launch *launch);

/* The time up to which the size limit may have dropped work, so that a scope run that began by then
 * may be partial. UNKNOWN if nothing was dropped. */
bool dropped_until_find(const struct trace *trace, int64_t *until_ns, struct error *err);

/* Whether the step, or one before it, launched the oldest work that was in flight when the GPU
 * failed. */
bool step_span_reaches_fault(const struct trace *trace, const struct step_span *span);

#endif
