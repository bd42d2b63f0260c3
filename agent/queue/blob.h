/* Bytes that an event points to rather than carries, as they would fill the queues' budget and
 * hold up the program. They have a budget of their own, over which they are left behind. */
#ifndef AGENT_QUEUE_BLOB_H
#define AGENT_QUEUE_BLOB_H

#include "event/event.h"

/* Pushes `event` with a copy of the bytes as `event.code.cargo`, or with none. */
void blob_push(struct event event, const void *bytes, size_t size);

/* For the consumer, once for each such event. It releases the cargo when it is done with it. */
struct blob blob_receive(const struct event *event);
void blob_release(struct blob *blob);

#endif
