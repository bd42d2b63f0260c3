/* The memory that CUPTI fills with records, and the reading of it.
 *
 * All threads fill one buffer at a time. CUPTI reserves a record's place at the launch, and hands a
 * buffer back only when its work, and that of all earlier buffers, has ended. A deep queue or one
 * long kernel would so keep finished work out of the file for long. But a flush writes each
 * buffer's records into their places, up to the first that is unfinished, so a buffer that is
 * overdue is read while CUPTI still has it.
 *
 * CUPTI hands a buffer to whoever registered last, and a rival (see rival.h) will free it. So each
 * is a plain block of the heap, and is only peeked at while it is lent. */
#ifndef AGENT_SOURCE_CUPTI_ACTIVITY_BUFFERS_H
#define AGENT_SOURCE_CUPTI_ACTIVITY_BUFFERS_H

#include "source/cupti/library.h"

enum {
    /* An unfinished kernel hides the rest of its buffer, and each change of buffer costs the
     * program about 5 us. */
    BUFFER_BYTES = 128 << 10,
    MAX_BLOCKED_BUFFERS = (256 << 20) / BUFFER_BYTES,
};

/* Zeroed memory for CUPTI; NULL if there is none. It takes no lock. */
uint8_t *buffer_requested(void);

/* Queues the records that were not read early. A buffer that is not ours is left alone. */
void buffer_completed(const uint8_t *bytes, size_t used);

/* For the pump, after each flush: queues the finished records of overdue buffers. True if CUPTI
 * holds MAX_BLOCKED_BUFFERS that have been read to their end, behind work that does not end. */
bool buffers_read_overdue(int64_t now_ns);

/* For the pump: the second tells whether the records of all work launched before the first have
 * been queued. It may also wait for a little work that was launched soon after. */
void flush_barrier_set(void);
bool flush_barrier_reached(void);

/* One of the two grows whenever CUPTI puts a record into a buffer of ours. */
struct buffer_usage {
    uint64_t callback_count; /* of buffers asked for, or handed back */
    size_t filled_bytes;     /* of the newest that is still lent */
};

struct buffer_usage buffers_usage(void);

#endif
