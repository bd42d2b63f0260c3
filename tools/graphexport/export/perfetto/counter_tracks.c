/* Each node's mean counters, spread evenly over each of its runs. Concurrent work adds up. */
#include "base/sort.h"
#include "export/perfetto/timeline.h"
#include "model/step/busy.h"

#include <stdlib.h>

enum counter {
    COUNTER_READ,
    COUNTER_WRITE,
    COUNTER_TENSOR,
    COUNTER_COUNT,
};

struct change {
    int64_t device, ns;
    double amounts[COUNTER_COUNT];
};

static int by_device_and_time(const void *left_item, const void *right_item)
{
    const struct change *left = left_item, *right = right_item;
    return ORDER_BY(COMPARE(left->device, right->device), COMPARE(left->ns, right->ns));
}

/* Two for each run. The caller frees them. */
static struct change *changes_create(const struct timeline *timeline, const struct busy *busy,
                                     size_t *count)
{
    struct change *changes = memory_array(busy->interval_count, 2 * sizeof *changes);
    *count = 0;
    for (size_t index = 0; index < busy->interval_count; index++) {
        const struct busy_interval *run = &busy->intervals[index];
        const struct node *node = run->execution ? run->execution->node : NULL;
        int64_t length_ns = run->end_ns - run->start_ns;
        if (!node || !node->counters || length_ns <= 0 ||
            !time_window_has(&timeline->window, run->start_ns, length_ns))
            continue;
        const double values[COUNTER_COUNT] = {
            [COUNTER_READ] = known_real(node->counters->dram_read_bytes) / (double)length_ns,
            [COUNTER_WRITE] = known_real(node->counters->dram_write_bytes) / (double)length_ns,
            [COUNTER_TENSOR] = 100 * node->counters->tensor_active,
        };
        int64_t device = timeline->trace->devices[run->device_index].id;
        struct change *rise = &changes[(*count)++], *fall = &changes[(*count)++];
        *rise = (struct change){device, run->start_ns};
        *fall = (struct change){device, run->end_ns};
        for (size_t i = 0; i < COUNTER_COUNT; i++) {
            rise->amounts[i] = isfinite(values[i]) ? round(values[i]) : 0;
            fall->amounts[i] = -rise->amounts[i];
        }
    }
    qsort(changes, *count, sizeof *changes, by_device_and_time);
    return changes;
}

void counters_write(struct timeline *timeline, const struct step_run *run)
{
    static const char *const names[COUNTER_COUNT] = {"DRAM read, GB/s", "DRAM write, GB/s",
                                                     "tensor cores active, %"};
    struct busy busy = {0};
    busy_list(&busy, timeline->trace, run);
    size_t count;
    struct change *changes = changes_create(timeline, &busy, &count);
    double levels[COUNTER_COUNT] = {0}, written[COUNTER_COUNT] = {0};
    for (const struct change *change = changes; change < changes + count; change++) {
        bool is_last = change + 1 == changes + count || by_device_and_time(change, change + 1) != 0;
        for (size_t i = 0; i < COUNTER_COUNT; i++) {
            levels[i] += change->amounts[i];
            if (!is_last || levels[i] == written[i])
                continue;
            events_write_counter(timeline->tracks.events,
                                 tracks_process(&timeline->tracks, change->device), names[i],
                                 change->ns, levels[i]);
            written[i] = levels[i];
        }
    }
    free(changes);
    busy_free(&busy);
}
