/* From events to the model. It does no I/O but for warnings. */
#ifndef AGENT_BUILDER_BUILDER_H
#define AGENT_BUILDER_BUILDER_H

#include "model/model.h"
#include "queue/queue.h"

/* The caller sets the model's `naming` before the first event. */
struct model *builder_new(const struct trace_start *start, uint64_t max_nodes);

void builder_consume(struct model *model, struct producer *producer, const struct event *event);

/* All events up to this time on the events' clock have been consumed. */
void builder_advance(struct model *model, int64_t time_ns);

/* The program has asked for all its finished work, so none is held back any longer. */
void builder_flush(struct model *model);

/* Brings the model's changes up to date, for the store to write them. */
void builder_prepare_commit(struct model *model);

/* No more events will come. */
void builder_finish(struct model *model);

#endif
