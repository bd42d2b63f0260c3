/* What the program does outside CUDA graphs: launches, host calls, and work that it reports. */
#ifndef AGENT_BUILDER_LAUNCHES_EAGER_H
#define AGENT_BUILDER_LAUNCHES_EAGER_H

#include "builder/state/thread.h"

void eager_launch(struct builder *builder, struct thread *thread, const struct event *event);
void eager_host_call(struct builder *builder, struct thread *thread, const struct event *event);
void eager_report_kernel(struct builder *builder, struct thread *thread, const struct event *event);
void eager_report_brick(struct builder *builder, struct thread *thread, const struct event *event);

#endif
