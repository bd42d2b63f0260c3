#include "hoststack/stacks.h"

#include "hoststack/python_frames.h"
#include "hoststack/unwind.h"
#include "queue/recording.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    MAX_DEPTH = 128,
    MAX_OCCURRENCES = 1024, /* as in builder/scopes/eager_nodes.c */
    SEEN_LAUNCH_COUNT = 1 << 15,
    SITE_PROBES = 8,
    SHARED_RANGE_COUNT = 1024,
};

struct level {
    uint64_t path; /* a hash of the names from the top */
    uint64_t run;
};

/* Equal work under equal ranges. If a collision evicts an entry, its stacks are only taken
 * again. */
struct seen_launch {
    uint64_t key, run;
    uint32_t occurrence, known_occurrences;
};

struct stack_cache {
    struct level levels[MAX_DEPTH];
    uint64_t depth, run_count;
    struct seen_launch launches[SEEN_LAUNCH_COUNT];
    uint64_t site_hashes[MAX_SITES]; /* by site; 0 if it is free */
};

static pthread_key_t cache_key;
static bool has_cache_key;
static atomic_uint_fast64_t build_count;

/* Start/end ranges reach across threads. Their names' hashes are summed while they are open. */
static atomic_uint_fast64_t shared_path, shared_run, shared_names[SHARED_RANGE_COUNT];

static void create_cache_key(void)
{
    has_cache_key = pthread_key_create(&cache_key, free) == 0;
}

/* NULL if out of memory. */
static struct stack_cache *thread_cache(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (pthread_once(&once, create_cache_key) != 0 || !has_cache_key)
        return NULL;
    struct stack_cache *cache = pthread_getspecific(cache_key);
    if (cache)
        return cache;
    int host_errno = errno;
    if ((cache = calloc(1, sizeof *cache)) && pthread_setspecific(cache_key, cache) != 0) {
        free(cache);
        cache = NULL;
    }
    errno = host_errno;
    return cache;
}

static struct level innermost(const struct stack_cache *cache)
{
    uint64_t depth = cache->depth < MAX_DEPTH ? cache->depth : MAX_DEPTH;
    return depth ? cache->levels[depth - 1] : (struct level){0};
}

static uint64_t hash_name(struct tail_part name, uint64_t seed)
{
    return name.size ? XXH3_64bits_withSeed(name.bytes, name.size, seed) : seed + 1;
}

static void push_range(struct tail_part name)
{
    struct stack_cache *cache = thread_cache();
    if (!cache)
        return;
    struct level level = {hash_name(name, innermost(cache).path), ++cache->run_count};
    if (cache->depth < MAX_DEPTH)
        cache->levels[cache->depth] = level;
    cache->depth++;
}

static void pop_range(void)
{
    struct stack_cache *cache = thread_cache();
    if (cache && cache->depth)
        cache->depth--;
}

static void start_range(uint64_t id, struct tail_part name)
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

static bool may_be_new(struct stack_cache *cache, struct operation operation, uint64_t subject,
                       uint64_t context)
{
    struct level level = innermost(cache);
    uint64_t shared = atomic_load(&shared_path);
    bool is_in_range = cache->depth || shared;
    if (is_in_range) {
        operation.shape = (struct launch_shape){0};
        operation.bytes = 0;
    }
    uint64_t place[] = {level.path, shared, subject, context};
    uint64_t key =
        XXH3_64bits_withSeed(&operation, sizeof operation, XXH3_64bits(place, sizeof place));
    uint64_t run = cache->depth ? level.run : atomic_load(&shared_run);

    struct seen_launch *seen = &cache->launches[key % SEEN_LAUNCH_COUNT];
    if (seen->key != key)
        *seen = (struct seen_launch){.key = key};
    if (seen->run != run || !is_in_range || operation.kind == NODE_GRAPH_LAUNCH)
        *seen = (struct seen_launch){key, run, 0, seen->known_occurrences};
    if (seen->occurrence == MAX_OCCURRENCES || ++seen->occurrence <= seen->known_occurrences)
        return false;
    seen->known_occurrences = seen->occurrence;
    return true;
}

static void note_work(struct operation operation, uint64_t subject, uint64_t context)
{
    struct stack_cache *cache = thread_cache();
    if (cache && may_be_new(cache, operation, subject, context))
        unwind_and_push(0);
}

/* Takes the stack if `hash` is new. With no free site in reach, the first gets a new meaning. */
static uint16_t site_of(struct stack_cache *cache, uint64_t hash)
{
    if (!hash)
        return 0;
    uint64_t *first = &cache->site_hashes[1 + hash % (MAX_SITES - SITE_PROBES)], *entry = first;
    while (entry < first + SITE_PROBES && *entry && *entry != hash)
        entry++;
    if (entry == first + SITE_PROBES)
        entry = first;
    uint16_t site = (uint16_t)(entry - cache->site_hashes);
    if (*entry != hash && !unwind_and_push(site))
        return 0;
    *entry = hash;
    return site;
}

uint16_t stacks_site_of_call(void)
{
    struct stack_cache *cache = recording_is_on() ? thread_cache() : NULL;
    uint64_t hash;
    return cache ? site_of(cache, python_frames_hash(&hash) ? hash : unwind_hash()) : 0;
}

uint16_t stacks_site_of_work(void)
{
    struct stack_cache *cache = thread_cache();
    uint64_t hash;
    return cache && python_frames_hash(&hash) ? site_of(cache, hash) : 0;
}

static uint64_t version_of(uint64_t exec)
{
    return XXH3_64bits_withSeed(&exec, sizeof exec, atomic_load(&build_count));
}

void stacks_follow(const struct event *event, struct tail_part name)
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
        python_frames_note_launch();
        if (!event->work.site)
            note_work(event->work.operation, event->work.function, event->work.stream.context);
        break;
    case EVENT_KERNEL_REPORTED:
        python_frames_note_launch();
        if (!event->report.site)
            note_work((struct operation){NODE_KERNEL, .shape = event->report.shape},
                      hash_name(name, event->report.ptx_hash), 0);
        break;
    case EVENT_HOST_CALL:
        if (!event->call.site && recording_is_on())
            note_work(event->call.operation, 0, event->call.stream.context);
        break;
    case EVENT_GRAPH_LAUNCH:
        python_frames_note_launch();
        if (!event->replay.site)
            note_work((struct operation){NODE_GRAPH_LAUNCH}, version_of(event->replay.exec),
                      event->replay.stream.context);
        break;
    case EVENT_INSTANTIATED: /* a graph exec may have a new version from here on */
    case EVENT_UPDATED:
    case EVENT_NODE_CHANGED:
        atomic_fetch_add(&build_count, 1);
        break;
    case EVENT_NODE_CREATED:
        unwind_and_push(0);
        break;
    default:
        break;
    }
}
