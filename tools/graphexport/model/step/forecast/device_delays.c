/* The device's part of a step. A task is ready when its dependencies have ended, starts a gap after
 * that and a latency after its launch, and ends after its busy time. Of the gap and the latency,
 * only the one that decided the start was measured. The other is the step's median. */
#include "base/sort.h"
#include "model/step/forecast/builder.h"
#include "model/step/host_timeline.h"

#include <stdlib.h>

enum {
    /* By which work may seem to end after the sync that waited for it. */
    CLOCK_ERROR_NS = 5 * 1000,
};

/* A task's moments. */
enum task_moment {
    READY,
    STARTS,
    ENDS,
    TASK_MOMENTS,
};

struct task_facts {
    int64_t ready_ns; /* as task_ready_ns(), or when its occupant ended */
    size_t occupant;  /* a task, or NO_TASK */
    size_t work;      /* in forecast.work, or NO_INDEX */
    bool runs_alone;
    int64_t held_ns; /* by a host function, beyond the latency of a launch that it awaited */
};

struct device_tasks {
    struct forecast_builder *builder;
    const struct task *tasks;
    struct task_facts *facts; /* by task */
    size_t first_moment;
    int64_t usual_gap_ns, usual_latency_ns;
};

static size_t moment_of(const struct device_tasks *device, size_t task, enum task_moment moment)
{
    return device->first_moment + task * TASK_MOMENTS + moment;
}

static int64_t end_ns(const struct task *task)
{
    return task->start_ns + task->duration_ns;
}

/* Later than its start if a programmatic launch let it begin early. */
static int64_t busy_start_ns(const struct task *task)
{
    return end_ns(task) - task->busy_ns;
}

static int64_t device_of(const struct task *task)
{
    return task->execution ? task->execution->device : task->launch->device;
}

static int by_device_and_start(const void *left_item, const void *right_item)
{
    const struct task *left = *(const struct task *const *)left_item;
    const struct task *right = *(const struct task *const *)right_item;
    return ORDER_BY(COMPARE(device_of(left), device_of(right)),
                    COMPARE(busy_start_ns(left), busy_start_ns(right)), COMPARE(left, right));
}

/* Whether the task was launched and ready, and yet started only as `before` ended. */
static bool waited_for_room(const struct device_tasks *device, const struct task *task,
                            const struct task *before)
{
    const struct launch_moment *launch = task_launch(device->builder, task);
    int64_t free_ns = later_ns(device->facts[task - device->tasks].ready_ns, launch->ns);
    return is_known(free_ns) && end_ns(before) > free_ns + QUEUED_GAP_NS &&
           task->start_ns >= end_ns(before) && task->start_ns - end_ns(before) <= QUEUED_GAP_NS &&
           before->busy_ns > 0 &&
           task_launch(device->builder, before)->next_wait <= launch->next_wait;
}

static void neighbours_find(struct device_tasks *device)
{
    size_t count = 0, task_count = device->builder->dag->task_count;
    const struct task **sorted = memory_array(task_count, sizeof(struct task *));
    for (size_t i = 0; i < task_count; i++) {
        const struct task *task = &device->tasks[i];
        device->facts[i] =
            (struct task_facts){task_ready_ns(device->builder, task), NO_TASK, NO_INDEX};
        if (is_known(task->start_ns))
            sorted[count++] = task;
    }
    qsort(sorted, count, sizeof(struct task *), by_device_and_start);
    const struct task *latest = NULL; /* to end, of those that started before */
    for (size_t i = 0; i < count; i++) {
        const struct task *task = sorted[i];
        struct task_facts *facts = &device->facts[task - device->tasks];
        if (latest && device_of(latest) != device_of(task))
            latest = NULL;
        facts->runs_alone = !latest || end_ns(latest) <= busy_start_ns(task);
        if (!facts->runs_alone) {
            device->facts[latest - device->tasks].runs_alone = false;
        } else if (latest && waited_for_room(device, task, latest)) {
            facts->occupant = (size_t)(latest - device->tasks);
            facts->ready_ns = end_ns(latest);
        }
        if (!latest || end_ns(task) > end_ns(latest))
            latest = task;
    }
    free(sorted);
}

static bool awaits_launch(const struct device_tasks *device, size_t task)
{
    return task_launch(device->builder, &device->tasks[task])->ns > device->facts[task].ready_ns;
}

/* A host function has no measured time, and shows only in the late start of the next work. In a
 * loop, one at the end of a step comes before the next step's first. */
static void host_function_waits_find(struct device_tasks *device)
{
    size_t count = device->builder->dag->task_count;
    bool follows_function = false;
    for (size_t turn = 0; turn < 2 * count; turn++) {
        size_t i = turn % count;
        const struct task *task = &device->tasks[i];
        follows_function |= task->node && task->node->kind == NODE_HOST;
        if (!task->is_measured)
            continue;
        int64_t launch_ns = task_launch(device->builder, task)->ns;
        if (follows_function && is_known(task->start_ns) && awaits_launch(device, i))
            device->facts[i].held_ns = later_ns(busy_start_ns(task) - launch_ns - LATENCY_NS, 0);
        follows_function = false;
    }
}

/* The median time to the start from whichever decided it, of the tasks for which that was their
 * launch, or of the others. 0 if there are none. */
static int64_t usual_delay_ns(const struct device_tasks *device, bool of_launch)
{
    size_t count = 0, task_count = device->builder->dag->task_count;
    int64_t *delays_ns = memory_array(task_count, sizeof *delays_ns);
    for (size_t i = 0; i < task_count; i++) {
        const struct task *task = &device->tasks[i];
        if (!is_known(task->start_ns) || awaits_launch(device, i) != of_launch)
            continue;
        int64_t from_ns =
            later_ns(task_launch(device->builder, task)->ns, device->facts[i].ready_ns);
        if (is_known(from_ns))
            delays_ns[count++] =
                later_ns(busy_start_ns(task) - device->facts[i].held_ns - from_ns, 0);
    }
    qsort(delays_ns, count, sizeof *delays_ns, integer_compare);
    int64_t median_ns = count > 0 ? delays_ns[(count - 1) / 2] : 0;
    free(delays_ns);
    return median_ns;
}

static double delay_ns(int64_t from_ns, int64_t to_ns, bool is_measured, int64_t usual_ns)
{
    if (!is_known(from_ns) || !is_known(to_ns))
        return 0;
    int64_t ns = later_ns(to_ns - from_ns, 0);
    return (double)(is_measured ? ns : earlier_ns(ns, usual_ns));
}

/* The first wait after its launch that outlasts the task is taken to wait for it. */
static void wait_link(struct device_tasks *device, size_t index)
{
    struct forecast_builder *builder = device->builder;
    const struct task *task = &device->tasks[index];
    size_t first = task_launch(builder, task)->next_wait, passed;
    PARTITION_POINT(passed, builder->wait_count - first, i,
                    builder->wait_moments[first + i].end_ns + CLOCK_ERROR_NS < end_ns(task));
    if (first + passed == builder->wait_count)
        return;
    struct wait_moment *wait = &builder->wait_moments[first + passed];
    wait->awaited_ns = later_ns(wait->awaited_ns, end_ns(task));
    delay_add(builder, moment_of(device, index, ENDS), wait->moment, 0);
}

static void work_add(struct device_tasks *device, size_t index)
{
    struct forecast_builder *builder = device->builder;
    struct forecast *forecast = builder->forecast;
    const struct task *task = &device->tasks[index];
    struct task_facts *facts = &device->facts[index];
    const struct launch_moment *launch = task_launch(builder, task);
    size_t ready = moment_of(device, index, READY), starts = moment_of(device, index, STARTS);
    int64_t start_ns = is_known(task->start_ns) ? busy_start_ns(task) : UNKNOWN;
    int64_t step_start_ns = builder->run->span->start_ns;
    bool is_late = awaits_launch(device, index);

    /* Work that starts before its step does, as a prefetch may, does not wait for the last one. */
    if (!is_known(start_ns) || (start_ns >= step_start_ns && task->ready_ns <= step_start_ns))
        delay_add(builder, DEVICE_IS_FREE, ready, 0);
    size_t latency_delay = NO_INDEX;
    if (is_known(launch->ns) && is_known(start_ns)) {
        latency_delay = delay_add(
            builder, launch->moment, facts->held_ns > 0 ? ready : starts,
            delay_ns(launch->ns, start_ns - facts->held_ns, is_late, device->usual_latency_ns));
        wait_link(device, index);
    }
    struct timed_work work = {
        .node = task->node,
        .launch = task->launch ? task->launch->node : NULL,
        .weight = builder->step->weight,
        .duration_ns = (double)task->duration_ns,
        .stretch = task->launch ? NO_INDEX : launch->stretch,
        .latency_delay = latency_delay,
        .awaited_launch = is_late,
        .runs_alone = facts->runs_alone,
        .occupant_delay = NO_INDEX,
    };
    double gap_ns = facts->held_ns > 0
                        ? (double)facts->held_ns
                        : delay_ns(facts->ready_ns, start_ns, !is_late, device->usual_gap_ns);
    work.gap_delay = delay_add(builder, ready, starts, gap_ns);
    work.run_delay =
        delay_add(builder, starts, moment_of(device, index, ENDS), (double)task->busy_ns);
    if (facts->occupant != NO_TASK)
        work.occupant_delay =
            delay_add(builder, moment_of(device, facts->occupant, ENDS), ready, 0);
    facts->work = forecast->work_count;
    APPEND(forecast->work, forecast->work_count, forecast->work_capacity) = work;
}

static size_t work_of(const struct device_tasks *device, size_t task)
{
    return task == NO_TASK ? NO_INDEX : device->facts[task].work;
}

static void links_add(struct device_tasks *device, size_t index)
{
    struct forecast_builder *builder = device->builder;
    const struct task *task = &device->tasks[index];
    size_t ends = moment_of(device, index, ENDS);
    for (size_t i = task->first_link; i != NO_LINK; i = builder->dag->links[i].next)
        delay_add(builder, ends, moment_of(device, builder->dag->links[i].dst, READY), 0);
    if (task->first_link == NO_LINK)
        delay_add(builder, ends, DEVICE_ENDS, 0);
    if (!task->is_measured) {
        delay_add(builder, moment_of(device, index, READY), ends, 0);
        return;
    }
    struct timed_work *work = &builder->forecast->work[work_of(device, index)];
    work->previous = work_of(device, task->previous);
    work->occupant = work_of(device, device->facts[index].occupant);
}

/* A wait costs the host only its time after the awaited work has ended. One that begins before its
 * step waits for an earlier one. */
static void waits_finish(struct forecast_builder *builder)
{
    struct forecast *forecast = builder->forecast;
    int64_t step_start_ns = builder->run->span->start_ns;
    for (size_t i = 0; i < builder->wait_count; i++) {
        struct wait_moment *times = &builder->wait_moments[i];
        const struct host_wait *wait =
            &forecast->waits[forecast->wait_count - builder->wait_count + i];
        if (times->start_ns < step_start_ns) {
            times->awaited_ns = later_ns(times->awaited_ns, step_start_ns);
            if (times->end_ns >= step_start_ns)
                delay_add(builder, DEVICE_IS_FREE, times->moment, 0);
        }
        forecast->measured_ns[wait->call_delay] = forecast->measured_ns[wait->wait_delay] =
            (double)later_ns(times->end_ns - later_ns(times->start_ns, times->awaited_ns), 0);
    }
}

void device_delays_add(struct forecast_builder *builder)
{
    size_t count = builder->dag->task_count;
    struct device_tasks device = {builder, builder->dag->tasks,
                                  memory_array(count, sizeof *device.facts),
                                  builder->step->moment_count};
    builder->step->moment_count += count * TASK_MOMENTS;
    neighbours_find(&device);
    host_function_waits_find(&device);
    device.usual_gap_ns = earlier_ns(usual_delay_ns(&device, false), QUEUED_GAP_NS);
    device.usual_latency_ns = usual_delay_ns(&device, true);
    for (size_t i = 0; i < count; i++)
        if (device.tasks[i].is_measured)
            work_add(&device, i);
    for (size_t i = 0; i < count; i++)
        links_add(&device, i);
    waits_finish(builder);
    free(device.facts);
}
