/* Ranges on the program's side, shared by NVTX and the C API. Only the depth of each stack is kept
 * here: the writer knows what is on it. */
#ifndef AGENT_QUEUE_RANGES_H
#define AGENT_QUEUE_RANGES_H

#include "event/event.h"

extern const struct domain default_domain, api_domain, hook_domain;

/* The one domain, or the one copy of a string, with this text; NULL if out of memory. */
const struct domain *domain_intern(const char *name);
const char *string_intern(const char *text);
const char *string_intern_prefix(const char *text, size_t length);

/* These return the level of the range, from 0, and -1 for a pop with nothing to close. */
int range_push(const struct domain *domain, const char *name, enum node_kind kind,
               uint64_t elements);
int range_pop(const struct domain *domain);

/* Before this thread queues an event that lies in its open ranges; see deferred_ranges.h. */
void ranges_queue_deferred(void);

/* Whether this thread has closed all that it opened in the domain, and no more. */
bool range_is_balanced(const struct domain *domain);

/* The id is never 0. */
uint64_t range_start(const struct domain *domain, const char *name, uint64_t elements);
void range_end(uint64_t id);

#endif
