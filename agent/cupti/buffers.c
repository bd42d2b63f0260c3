#include "cupti/buffers.h"

#include "core/queue.h"
#include "core/spares.h"
#include "cupti/records.h"

#include <pthread.h>
#include <stdalign.h>
#include <string.h>
#include <sys/param.h>
#include <utlist.h>

#define OVERDUE_NS (200 * MILLISECOND_NS)
#define CLOCK_SLACK_NS SECOND_NS

enum {
    MIN_RECORD_BYTES = 32,
    MAX_RECORD_BYTES = 512,
    GLANCE_BYTES = 4 * MAX_RECORD_BYTES,
    RECORDS_PER_EVENT = 128,
};

/* CUPTI may be writing as we read, so a record counts only once two looks have found it ended. */
enum sighting {
    UNSEEN,
    SEEN_ENDED,
    QUEUED
};

struct buffer {
    int64_t lent_ns;
    struct buffer *prev, *next;

    /* Under the lock. */
    size_t cursor;     /* where the last record begins that was queued early */
    bool is_awaited;   /* it has work from before the line that may not be queued yet */
    size_t line_bytes; /* within which that work lies; 0 until it has been measured */
    uint8_t sightings[BUFFER_BYTES / MIN_RECORD_BYTES];

    alignas(64) uint8_t bytes[BUFFER_BYTES];
};

struct batch {
    struct record records[RECORDS_PER_EVENT];
    size_t count;
};

static struct spares spares;
static _Atomic(struct buffer *) newly_lent;

/* Keeps a buffer from being taken back while it is read. Nothing under it waits. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct buffer *lent; /* oldest first */

uint8_t *buffers_lend(void)
{
    struct buffer *buffer = spares_take(&spares);
    if (!buffer) {
        buffer = aligned_alloc(alignof(struct buffer), sizeof *buffer);
        if (!buffer)
            return NULL;
        memset(buffer, 0, sizeof *buffer);
    }
    buffer->lent_ns = clock_now_ns();
    struct buffer *next = atomic_load(&newly_lent);
    do
        buffer->next = next;
    while (!atomic_compare_exchange_weak(&newly_lent, &next, buffer));
    return buffer->bytes;
}

/* Takes the lock, and brings `lent` up to date. */
static void lock_lent(void)
{
    pthread_mutex_lock(&lock);
    struct buffer *oldest_first = NULL, *buffer, *next;
    LL_FOREACH_SAFE (atomic_exchange(&newly_lent, NULL), buffer, next)
        DL_PREPEND(oldest_first, buffer);
    DL_CONCAT(lent, oldest_first);
}

static void batch_push(struct batch *batch)
{
    if (batch->count)
        queue_push_pieces(&(struct event){.kind = EVENT_RECORDS},
                          &(struct piece){batch->records, batch->count * sizeof *batch->records},
                          1);
    batch->count = 0;
}

static void batch_add(struct batch *batch, const struct record *record)
{
    batch->records[batch->count++] = *record;
    if (batch->count == RECORDS_PER_EVENT)
        batch_push(batch);
}

void buffers_take_back(uint8_t *bytes, size_t used)
{
    struct buffer *buffer = (void *)(bytes - offsetof(struct buffer, bytes));
    struct batch batch;
    batch.count = 0;
    lock_lent();
    CUpti_Activity *activity = NULL;
    while (used && cupti.cuptiActivityGetNextRecord(bytes, used, &activity) == CUPTI_SUCCESS) {
        size_t offset = (size_t)((uint8_t *)activity - bytes);
        struct record record;
        if (buffer->sightings[offset / MIN_RECORD_BYTES] != QUEUED &&
            record_decode(activity, &record))
            batch_add(&batch, &record);
    }
    batch_push(&batch);
    DL_DELETE(lent, buffer);
    pthread_mutex_unlock(&lock);

    memset(buffer, 0, sizeof *buffer);
    if (!spares_give(&spares, buffer))
        free(buffer);
}

static bool has_ended(const struct buffer *buffer, const struct record *record, int64_t now_ns)
{
    return record->is_timed && record->end_ns > buffer->lent_ns - CLOCK_SLACK_NS &&
           record->end_ns < now_ns + CLOCK_SLACK_NS;
}

/* CUPTI's iterator is given a copy, which cannot change under it. */
struct look {
    uint8_t *copy;
    size_t start, size;
    CUpti_Activity *activity;
    size_t offset; /* of that record, in the buffer */
};

/* At the records that begin within `reach` bytes of the cursor. */
static struct look look_begin(const struct buffer *buffer, size_t reach)
{
    alignas(64) static uint8_t copy[BUFFER_BYTES + MAX_RECORD_BYTES];
    size_t start = buffer->cursor, left = BUFFER_BYTES - start;
    memcpy(copy, buffer->bytes + start, MIN(left, reach + MAX_RECORD_BYTES));
    return (struct look){copy, start, MIN(left, reach)};
}

/* Moves to the next record that is not yet queued. The iterator passes over unfinished ones. */
static bool look_next(struct look *look, const struct buffer *buffer)
{
    while (cupti.cuptiActivityGetNextRecord(look->copy, look->size, &look->activity) ==
           CUPTI_SUCCESS) {
        look->offset = look->start + (size_t)((uint8_t *)look->activity - look->copy);
        if (buffer->sightings[look->offset / MIN_RECORD_BYTES] != QUEUED)
            return true;
    }
    return false;
}

static void read_early(struct buffer *buffer, int64_t now_ns, struct batch *batch)
{
    /* Of the hundreds of buffers that a deep queue holds, most have no news. */
    struct look look = look_begin(buffer, GLANCE_BYTES);
    if (!look_next(&look, buffer))
        return;

    for (look = look_begin(buffer, BUFFER_BYTES); look_next(&look, buffer);) {
        struct record record;
        if (!record_decode(look.activity, &record) || !has_ended(buffer, &record, now_ns))
            continue;
        uint8_t *sighting = &buffer->sightings[look.offset / MIN_RECORD_BYTES];
        *sighting = *sighting == UNSEEN ? SEEN_ENDED : QUEUED;
        if (*sighting == QUEUED) {
            batch_add(batch, &record);
            buffer->cursor = look.offset;
        }
    }
}

static size_t filled_bytes(const struct buffer *buffer)
{
    size_t size = BUFFER_BYTES;
    while (size > 1 && !buffer->bytes[size - 1])
        size--;
    return size;
}

/* While other threads keep the GPU busy, a buffer comes back only once it is full. */
static void follow_line(struct buffer *buffer)
{
    if (!buffer->line_bytes)
        buffer->line_bytes = filled_bytes(buffer);
    buffer->is_awaited = buffer->cursor < buffer->line_bytes;
}

bool buffers_read_overdue(int64_t now_ns)
{
    struct batch batch;
    batch.count = 0;
    size_t dammed_count = 0;
    lock_lent();
    for (struct buffer *buffer = lent; buffer && now_ns - buffer->lent_ns >= OVERDUE_NS;
         buffer = buffer->next) {
        read_early(buffer, now_ns, &batch);
        if (buffer->is_awaited)
            follow_line(buffer);
        dammed_count += buffer->cursor + MAX_RECORD_BYTES >= BUFFER_BYTES;
    }
    batch_push(&batch);
    pthread_mutex_unlock(&lock);
    return dammed_count >= MAX_DAMMED_BUFFERS;
}

void buffers_draw_line(void)
{
    lock_lent();
    for (struct buffer *buffer = lent; buffer; buffer = buffer->next) {
        buffer->is_awaited = true;
        buffer->line_bytes = 0;
    }
    pthread_mutex_unlock(&lock);
}

bool buffers_have_reached_line(void)
{
    lock_lent();
    const struct buffer *buffer = lent;
    while (buffer && !buffer->is_awaited)
        buffer = buffer->next;
    pthread_mutex_unlock(&lock);
    return !buffer;
}
