#include "model/step/idle_sums.h"

#include "base/hash.h"

#include <stdlib.h>

enum {
    FIRST_CAPACITY = 64
};

/* The slot is free while time.ns is 0. */
struct idle_sum {
    size_t device_index;
    struct idle_time time;
};

static struct idle_sum *slot_find(const struct idle_sums *sums, const struct idle_sum *key)
{
    const struct idle_time *time = &key->time;
    uint64_t hash = hash_number(key->device_index * IDLE_CAUSE_COUNT + time->cause,
                                time->scope ? time->scope->index + 1 : 0);
    for (size_t i = hash_number(hash, (uint64_t)time->line);; i++) {
        struct idle_sum *slot = &sums->slots[i & (sums->capacity - 1)];
        if (slot->time.ns == 0 ||
            (slot->device_index == key->device_index && idle_place_compare(&slot->time, time) == 0))
            return slot;
    }
}

static void slots_grow(struct idle_sums *sums)
{
    struct idle_sum *old = sums->slots;
    size_t old_capacity = sums->capacity;
    sums->capacity = old_capacity ? 2 * old_capacity : FIRST_CAPACITY;
    sums->slots = memory_array(sums->capacity, sizeof *sums->slots);
    for (size_t i = 0; i < old_capacity; i++)
        if (old[i].time.ns > 0)
            *slot_find(sums, &old[i]) = old[i];
    free(old);
}

void idle_sums_add(struct idle_sums *sums, size_t device_index, struct idle_time time)
{
    if (!(time.ns > 0))
        return;
    if (2 * sums->count >= sums->capacity)
        slots_grow(sums);
    struct idle_sum sum = {device_index, time};
    struct idle_sum *slot = slot_find(sums, &sum);
    sums->count += slot->time.ns == 0;
    sum.time.ns += slot->time.ns;
    *slot = sum;
}

static int largest_first(const void *left_item, const void *right_item)
{
    const struct idle_time *left = left_item, *right = right_item;
    return ORDER_BY(COMPARE(right->ns, left->ns), idle_place_compare(left, right));
}

struct idle_time *idle_sums_list(const struct idle_sums *sums, size_t device_index, double total_ns,
                                 size_t *count, struct arena *arena)
{
    struct idle_time *times = arena_array(arena, sums->count + 1, sizeof *times);
    size_t found = 0;
    for (size_t i = 0; i < sums->capacity; i++)
        if (sums->slots[i].time.ns > 0 && sums->slots[i].device_index == device_index)
            times[found++] = sums->slots[i].time;
    if (found == 0)
        times[found++] = (struct idle_time){IDLE_HOST, 1, .line = UNKNOWN};
    qsort(times, found, sizeof *times, largest_first);

    double sum_ns = 0, passed_ns = 0, given_ns = 0;
    for (size_t i = 0; i < found; i++)
        sum_ns += times[i].ns;
    *count = 0;
    for (size_t i = 0; i < found; i++) { /* rounding the running sum loses nothing */
        passed_ns += times[i].ns;
        times[i].ns = round(passed_ns / sum_ns * total_ns) - given_ns;
        given_ns += times[i].ns;
        if (times[i].ns > 0)
            times[(*count)++] = times[i];
    }
    qsort(times, *count, sizeof *times, largest_first);
    return times;
}

void idle_sums_free(struct idle_sums *sums)
{
    free(sums->slots);
}
