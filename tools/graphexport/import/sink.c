#include "import/sink.h"

#include "base/memory.h"

#include <string.h>

void sink_append(struct sink *sink, const void *bytes, size_t size)
{
    size_t used = sizeof *sink->event + sink->tail_bytes;
    sink->event = memory_grow(sink->event, used + size, &sink->capacity, 1);
    if (size > 0)
        memcpy((char *)sink->event + used, bytes, size);
    sink->tail_bytes += size;
}

void sink_append_text(struct sink *sink, const char *text)
{
    sink_append(sink, text, strlen(text) + 1);
}

void sink_send(struct sink *sink, struct producer *producer, int64_t time_ns, struct event event)
{
    if (sink->tail_bytes > UINT32_MAX)
        memory_exhausted();
    sink_append(sink, NULL, 0);
    event.time_ns = time_ns;
    event.tail_bytes = (uint32_t)sink->tail_bytes;
    *sink->event = event;
    sink->tail_bytes = 0;
    sink->consume(sink->state, producer, sink->event);
}
