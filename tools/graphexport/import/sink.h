/* Where the events of an import go: to the agent's builder, or to a test. */
#ifndef GRAPHEXPORT_IMPORT_SINK_H
#define GRAPHEXPORT_IMPORT_SINK_H

#include "event/event.h"

struct sink {
    void (*consume)(void *state, struct producer *producer, const struct event *event);
    void *state;
    struct event *event; /* the next one, and room for its tail; the owner frees it */
    size_t tail_bytes, capacity;
};

/* Adds to the tail of the next event. */
void sink_append(struct sink *sink, const void *bytes, size_t size);

/* Likewise a text with its NUL. */
void sink_append_text(struct sink *sink, const char *text);

void sink_send(struct sink *sink, struct producer *producer, int64_t time_ns, struct event event);

#endif
