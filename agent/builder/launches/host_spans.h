/* The host's time in building graphs, loading code, the tracer and Python: `host_spans`. */
#ifndef AGENT_BUILDER_LAUNCHES_HOST_SPANS_H
#define AGENT_BUILDER_LAUNCHES_HOST_SPANS_H

#include "builder/state/state.h"
#include "builder/state/thread.h"

/* Adds the time from `start_ns` until now. If the thread is capturing a graph, all the time since
 * its last span is SPAN_GRAPH_BUILD. */
void host_spans_add(struct builder *builder, struct thread *thread, enum span_cause cause,
                    int64_t start_ns);

/* Adds an EVENT_PYTHON_SAMPLE to the thread that it names. Equal samples in a row share a row. */
void host_spans_add_sample(struct builder *builder, const struct event *event);

#endif
