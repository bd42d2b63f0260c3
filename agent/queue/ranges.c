#include "queue/ranges.h"

#include "base/system.h"
#include "queue/deferred_ranges.h"
#include "queue/operator_sampling.h"
#include "queue/queue.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    STACK_COUNT = 64, /* further domains share the last stack, so only their levels may be off */
    BUCKET_COUNT = 4096,
};

/* Entries are never removed, so they can be added and found without a lock. */
struct interned {
    struct interned *next;
    struct domain domain;
    bool is_domain;
    char text[];
};

const struct domain default_domain = {.index = 0};
const struct domain api_domain = {.index = 1};
const struct domain hook_domain = {.index = 2};

static atomic_uint domain_count = 3;
static _Atomic(struct interned *) buckets[BUCKET_COUNT];
static atomic_uint_fast64_t last_range_id;

static _Thread_local struct stacks {
    uint64_t total_depth;
    struct stack {
        int depth;
        bool had_stray_pop;
    } by_domain[STACK_COUNT];
    struct deferred_ranges deferred;
} this_thread;

static struct interned *interned_new(const char *text, size_t length, bool is_domain)
{
    int host_errno = errno;
    struct interned *entry = calloc(1, sizeof *entry + length + 1);
    errno = host_errno;
    if (!entry)
        return NULL;
    memcpy(entry->text, text, length);
    entry->is_domain = is_domain;
    if (is_domain)
        entry->domain = (struct domain){entry->text, atomic_fetch_add(&domain_count, 1)};
    return entry;
}

static struct interned *intern(const char *text, size_t length, bool is_domain)
{
    _Atomic(struct interned *) *bucket = &buckets[XXH3_64bits(text, length) % BUCKET_COUNT];
    struct interned *first = atomic_load(bucket);
    struct interned *fresh = NULL;
    do {
        for (struct interned *entry = first; entry; entry = entry->next) {
            if (entry->is_domain == is_domain && strncmp(entry->text, text, length) == 0 &&
                !entry->text[length]) {
                free(fresh);
                return entry;
            }
        }
        if (!fresh && !(fresh = interned_new(text, length, is_domain)))
            return NULL;
        fresh->next = first;
    } while (!atomic_compare_exchange_weak(bucket, &first, fresh));
    return fresh;
}

const struct domain *domain_intern(const char *name)
{
    struct interned *entry = intern(name, strlen(name), true);
    return entry ? &entry->domain : NULL;
}

const char *string_intern_prefix(const char *text, size_t length)
{
    struct interned *entry = intern(text, length, false);
    return entry ? entry->text : NULL;
}

const char *string_intern(const char *text)
{
    return string_intern_prefix(text, strlen(text));
}

static bool samples_operators(void)
{
    return atomic_load_explicit(&operator_sampling_has_started, memory_order_relaxed);
}

static struct stack *stack_of(struct stacks *stacks, const struct domain *domain)
{
    return &stacks->by_domain[domain->index < STACK_COUNT ? domain->index : STACK_COUNT - 1];
}

static void queue_deferred(struct stacks *stacks)
{
    if (stacks->deferred.count)
        deferred_ranges_queue(&stacks->deferred);
}

void ranges_queue_deferred(void)
{
    queue_deferred(thread_local_address(&this_thread));
}

int range_push(const struct domain *domain, const char *name, enum node_kind kind,
               uint64_t elements)
{
    struct stacks *stacks = thread_local_address(&this_thread);
    if (samples_operators())
        operator_sampling_note_pushed(stacks->total_depth, name);
    struct event event; /* see queue_push() */
    struct event_range *deferred = deferred_ranges_push(&stacks->deferred, name);
    *(deferred ? deferred : &event.range) = (struct event_range){
        domain, .elements = elements, .kind = kind, .is_outermost = stacks->total_depth++ == 0};
    if (!deferred) {
        queue_deferred(stacks);
        event.kind = EVENT_RANGE_PUSH;
        queue_push_text(&event, name);
    }
    struct stack *stack = stack_of(stacks, domain);
    return stack->depth < INT32_MAX ? stack->depth++ : stack->depth;
}

int range_pop(const struct domain *domain)
{
    struct stacks *stacks = thread_local_address(&this_thread);
    struct stack *stack = stack_of(stacks, domain);
    bool is_stray = stack->depth == 0;
    stack->had_stray_pop |= is_stray;
    stacks->total_depth -= !is_stray;
    if (samples_operators())
        operator_sampling_note_pushed(stacks->total_depth, NULL);
    if (!deferred_ranges_pop(&stacks->deferred, domain)) {
        queue_deferred(stacks);
        struct event event;
        event.kind = EVENT_RANGE_POP;
        event.range = (struct event_range){domain, .is_stray = is_stray,
                                           .is_outermost = !stacks->total_depth};
        queue_push(&event);
    }
    return is_stray ? -1 : --stack->depth;
}

bool range_is_balanced(const struct domain *domain)
{
    const struct stack *stack = stack_of(&this_thread, domain);
    return stack->depth == 0 && !stack->had_stray_pop;
}

uint64_t range_start(const struct domain *domain, const char *name, uint64_t elements)
{
    uint64_t id = atomic_fetch_add(&last_range_id, 1) + 1;
    struct event event = {
        .kind = EVENT_RANGE_START,
        .range = {.domain = domain, .id = id, .elements = elements, .kind = NODE_SCOPE}};
    if (samples_operators())
        operator_sampling_note_started(name);
    ranges_queue_deferred();
    queue_push_text(&event, name);
    return id;
}

void range_end(uint64_t id)
{
    /* Other ids were handed out before we were loaded, or stand for "no range". */
    if (id && id <= atomic_load(&last_range_id))
        queue_push(&(struct event){.kind = EVENT_RANGE_END, .range = {.id = id}});
}
