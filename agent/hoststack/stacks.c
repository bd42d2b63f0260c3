#include "hoststack/stacks.h"

#include "runtime/flush_thread.h"
#include "hoststack/unwind.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    MAX_DEPTH = 128,
    MAX_OCCURRENCES = 1024, /* the builder gives no further nodes */
    SITE_COUNT = 1 << 15,
    SHARED_RANGE_COUNT = 1024,
};

struct level {
    uint64_t path; /* a hash of the names from the top */
    uint64_t run;
};

/* Equal work under equal ranges. One that is pushed out of the table costs further stacks. */
struct site {
    uint64_t key, run;
    uint32_t occurrence, known_occurrences;
};

struct memory {
    struct level levels[MAX_DEPTH];
    uint64_t depth, run_count;
    struct site sites[SITE_COUNT];
};

static pthread_key_t memory_key;
static bool has_memory_key;
static atomic_uint_fast64_t build_count;

/* Start/end ranges reach across threads. Their names' hashes are summed while they are open. */
static atomic_uint_fast64_t shared_path, shared_run, shared_names[SHARED_RANGE_COUNT];

static void create_memory_key(void)
{
    has_memory_key = pthread_key_create(&memory_key, free) == 0;
}

/* NULL if out of memory. */
static struct memory *thread_memory(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (pthread_once(&once, create_memory_key) != 0 || !has_memory_key)
        return NULL;
    struct memory *memory = pthread_getspecific(memory_key);
    if (memory)
        return memory;
    int host_errno = errno;
    if ((memory = calloc(1, sizeof *memory)) && pthread_setspecific(memory_key, memory) != 0) {
        free(memory);
        memory = NULL;
    }
    errno = host_errno;
    return memory;
}

static struct level innermost(const struct memory *memory)
{
    uint64_t depth = memory->depth < MAX_DEPTH ? memory->depth : MAX_DEPTH;
    return depth ? memory->levels[depth - 1] : (struct level){0};
}

static uint64_t hash_name(struct piece name, uint64_t seed)
{
    return name.size ? XXH3_64bits_withSeed(name.bytes, name.size, seed) : seed + 1;
}

static void push_range(struct piece name)
{
    struct memory *memory = thread_memory();
    if (!memory)
        return;
    struct level level = {hash_name(name, innermost(memory).path), ++memory->run_count};
    if (memory->depth < MAX_DEPTH)
        memory->levels[memory->depth] = level;
    memory->depth++;
}

static void pop_range(void)
{
    struct memory *memory = thread_memory();
    if (memory && memory->depth)
        memory->depth--;
}

static void start_range(uint64_t id, struct piece name)
{
    uint64_t hash = hash_name(name, 0);
    uint64_t displaced = atomic_exchange(&shared_names[id % SHARED_RANGE_COUNT], hash);
    atomic_fetch_add(&shared_path, hash - displaced);
    atomic_store(&shared_run, id);
}

static void end_range(uint64_t id)
{
    atomic_fetch_sub(&shared_path, atomic_exchange(&shared_names[id % SHARED_RANGE_COUNT], 0));
}

static bool may_be_new(struct memory *memory, struct operation operation, uint64_t subject,
                       uint64_t context)
{
    struct level level = innermost(memory);
    uint64_t shared = atomic_load(&shared_path);
    bool is_in_range = memory->depth || shared;
    if (is_in_range) {
        operation.shape = (struct launch_shape){0};
        operation.bytes = 0;
    }
    uint64_t place[] = {level.path, shared, subject, context};
    uint64_t key =
        XXH3_64bits_withSeed(&operation, sizeof operation, XXH3_64bits(place, sizeof place));
    uint64_t run = memory->depth ? level.run : atomic_load(&shared_run);

    struct site *site = &memory->sites[key % SITE_COUNT];
    if (site->key != key)
        *site = (struct site){.key = key};
    if (site->run != run || !is_in_range || operation.kind == NODE_GRAPH_LAUNCH)
        *site = (struct site){key, run, 0, site->known_occurrences};
    if (site->occurrence == MAX_OCCURRENCES || ++site->occurrence <= site->known_occurrences)
        return false;
    site->known_occurrences = site->occurrence;
    return true;
}

static void note_work(struct operation operation, uint64_t subject, uint64_t context)
{
    struct memory *memory = thread_memory();
    if (memory && may_be_new(memory, operation, subject, context))
        unwind_and_push();
}

static uint64_t version_of(uint64_t executable)
{
    return XXH3_64bits_withSeed(&executable, sizeof executable, atomic_load(&build_count));
}

void stacks_follow(const struct event *event, struct piece name)
{
    switch (event->kind) {
    case EVENT_RANGE_PUSH:
        push_range(name);
        break;
    case EVENT_RANGE_POP:
        if (!event->range.is_stray)
            pop_range();
        break;
    case EVENT_RANGE_START:
        start_range(event->range.id, name);
        break;
    case EVENT_RANGE_END:
        end_range(event->range.id);
        break;
    case EVENT_WORK:
        note_work(event->work.operation, event->work.function, event->work.stream.context);
        break;
    case EVENT_KERNEL_REPORTED:
        note_work((struct operation){NODE_KERNEL, .shape = event->report.shape},
                  hash_name(name, event->report.ptx_hash), 0);
        break;
    case EVENT_HOST_CALL:
        if (pump_is_recording())
            note_work(event->call.operation, 0, event->call.stream.context);
        break;
    case EVENT_GRAPH_LAUNCH:
        note_work((struct operation){NODE_GRAPH_LAUNCH}, version_of(event->replay.executable),
                  event->replay.stream.context);
        break;
    case EVENT_INSTANTIATED: /* an executable may stand for a new graph from here on */
    case EVENT_UPDATED:
    case EVENT_NODE_CHANGED:
        atomic_fetch_add(&build_count, 1);
        break;
    case EVENT_NODE_CREATED:
        unwind_and_push();
        break;
    default:
        break;
    }
}
