/* The ranges that are open on each thread. */
#ifndef AGENT_BUILDER_SCOPES_SCOPES_H
#define AGENT_BUILDER_SCOPES_SCOPES_H

#include "builder/scopes/scope_run.h"

struct scopes *scopes_new(void);

struct thread *scopes_add_thread(struct model *model, int64_t tid);
void scopes_name_thread(struct model *model, int64_t tid, const char *name);

/* Closes the ranges that it pushed, and frees it. */
void scopes_remove_thread(struct model *model, struct thread *thread);

/* The run under which the thread's work lies now. */
struct scope_run *scopes_current(const struct model *model, const struct thread *thread);

void scopes_push(struct model *model, struct thread *thread, const struct event *event);
void scopes_pop(struct model *model, struct thread *thread, const struct event *event);
void scopes_start(struct model *model, struct thread *thread, const struct event *event);
void scopes_end(struct model *model, struct thread *thread, const struct event *event);

/* After lost events: until the thread's stack is known again, its work lies under (unknown). */
void scopes_lose_track(struct model *model, struct thread *thread);

/* Reports the ranges that are still open. */
void scopes_finish(struct model *model);

#endif
