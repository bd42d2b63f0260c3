#include "source/cupti/activity/buffers.h"

#include "base/safe_read.h"
#include "queue/queue.h"
#include "base/block_pool.h"
#include "source/cupti/activity/records.h"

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
    uint8_t *bytes;
    int64_t lent_ns;
    struct buffer *prev, *next;

    /* Under the lock. */
    size_t cursor;     /* where the last record begins that was queued early */
    bool is_awaited;   /* it has work from before the line that may not be queued yet */
    size_t line_bytes; /* within which that work lies; 0 until it has been measured */
    uint8_t sightings[BUFFER_BYTES / MIN_RECORD_BYTES];
};

struct batch {
    struct record records[RECORDS_PER_EVENT];
    size_t count;
};

static struct spares spares;
static _Atomic(struct buffer *) newly_lent;
static atomic_uint_fast64_t turn_count;

/* Keeps a buffer from being taken back while it is read. Nothing under it waits. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct buffer *lent; /* oldest first */
alignas(64) static uint8_t copy[BUFFER_BYTES + MAX_RECORD_BYTES];

static struct buffer *buffer_new(void)
{
    struct buffer *buffer = calloc(1, sizeof *buffer);
    if (buffer && (buffer->bytes = calloc(1, BUFFER_BYTES)))
        return buffer;
    free(buffer);
    return NULL;
}

static void buffer_recycle(struct buffer *buffer)
{
    *buffer = (struct buffer){memset(buffer->bytes, 0, BUFFER_BYTES)};
    if (spares_give(&spares, buffer))
        return;
    free(buffer->bytes);
    free(buffer);
}

uint8_t *buffers_lend(void)
{
    atomic_fetch_add(&turn_count, 1);
    struct buffer *buffer = spares_take(&spares);
    if (!buffer && !(buffer = buffer_new()))
        return NULL;
    uint8_t *bytes = buffer->bytes;
    buffer->lent_ns = clock_now_ns();
    struct buffer *next = atomic_load(&newly_lent);
    do
        buffer->next = next;
    while (!atomic_compare_exchange_weak(&newly_lent, &next, buffer));
    return bytes;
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

static void read_rest(const struct buffer *buffer, size_t used)
{
    struct batch batch;
    batch.count = 0;
    CUpti_Activity *activity = NULL;
    while (used &&
           cupti.cuptiActivityGetNextRecord(buffer->bytes, used, &activity) == CUPTI_SUCCESS) {
        size_t offset = (size_t)((uint8_t *)activity - buffer->bytes);
        struct record record;
        if (buffer->sightings[offset / MIN_RECORD_BYTES] != QUEUED &&
            record_decode(activity, &record))
            batch_add(&batch, &record);
    }
    batch_push(&batch);
}

void buffers_take_back(const uint8_t *bytes, size_t used)
{
    struct buffer *buffer;
    lock_lent();
    DL_SEARCH_SCALAR(lent, buffer, bytes, bytes);
    if (buffer) {
        read_rest(buffer, used);
        DL_DELETE(lent, buffer);
        atomic_fetch_add(&turn_count, 1);
    }
    pthread_mutex_unlock(&lock);
    if (buffer)
        buffer_recycle(buffer);
}

static bool has_ended(const struct buffer *buffer, const struct record *record, int64_t now_ns)
{
    return record->is_timed && record->end_ns > buffer->lent_ns - CLOCK_SLACK_NS &&
           record->end_ns < now_ns + CLOCK_SLACK_NS;
}

/* CUPTI's iterator is given a copy, which cannot change under it. */
struct look {
    size_t start, size;
    CUpti_Activity *activity;
    size_t offset; /* of that record, in the buffer */
};

/* At the records that begin within `reach` bytes of the cursor. */
static struct look look_begin(const struct buffer *buffer, size_t reach)
{
    size_t start = buffer->cursor, left = BUFFER_BYTES - start;
    bool is_there = peek_memory(copy, buffer->bytes + start, MIN(left, reach + MAX_RECORD_BYTES));
    return (struct look){start, is_there ? MIN(left, reach) : 0};
}

/* Moves to the next record that is not yet queued. The iterator passes over unfinished ones. */
static bool look_next(struct look *look, const struct buffer *buffer)
{
    while (look->size &&
           cupti.cuptiActivityGetNextRecord(copy, look->size, &look->activity) == CUPTI_SUCCESS) {
        look->offset = look->start + (size_t)((uint8_t *)look->activity - copy);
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
    size_t size = peek_memory(copy, buffer->bytes, BUFFER_BYTES) ? BUFFER_BYTES : 0;
    while (size && !copy[size - 1])
        size--;
    return size;
}

/* While other threads keep the GPU busy, a buffer comes back only once it is full. */
static void follow_line(struct buffer *buffer)
{
    if (!buffer->line_bytes)
        buffer->line_bytes = filled_bytes(buffer);
    buffer->is_awaited = !buffer->line_bytes || buffer->cursor < buffer->line_bytes;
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

struct buffer_usage buffers_usage(void)
{
    lock_lent();
    struct buffer_usage usage = {atomic_load(&turn_count), lent ? filled_bytes(lent->prev) : 0};
    pthread_mutex_unlock(&lock);
    return usage;
}
