/* What the files of this folder share while they add one step to a forecast. */
#ifndef GRAPHEXPORT_MODEL_STEP_FORECAST_BUILDER_H
#define GRAPHEXPORT_MODEL_STEP_FORECAST_BUILDER_H

#include "model/step/dag.h"
#include "model/step/forecast/forecast_types.h"

/* Moments are numbered in each step, and these come first. */
enum {
    HOST_BEGINS,
    DEVICE_IS_FREE, /* of the step before */
    HOST_ENDS,
    DEVICE_ENDS,
    FIXED_MOMENTS,
};

/* `dst` comes at least that long after `src`. */
struct delay {
    size_t src, dst;
    size_t index; /* of its value; a step's delays are sorted once it is whole */
};

struct forecast_step {
    size_t first_delay, delay_count, moment_count;
    double weight;
    double host_lead_ns; /* by which the host began before the step did */
};

/* When the host launched eager work or a replay. */
struct launch_moment {
    int64_t ns; /* UNKNOWN for work that has no place in time */
    size_t moment, stretch;
    size_t next_wait; /* in builder.wait_moments */
};

struct wait_moment {
    int64_t start_ns, end_ns;
    int64_t awaited_ns; /* when the work that it waited for had ended; UNKNOWN if there is none */
    size_t moment;      /* of that end */
};

struct forecast_builder {
    struct forecast *forecast;
    struct forecast_step *step;
    const struct step_run *run;
    const struct dag *dag; /* solved */

    struct launch_moment *eager, *replays; /* in the order of the run's */
    struct wait_moment *wait_moments;      /* of the forecast's last `wait_count` waits */
    size_t wait_count, wait_capacity;
};

static inline size_t moment_add(struct forecast_builder *builder)
{
    return builder->step->moment_count++;
}

/* Returns its index. */
static inline size_t delay_add(struct forecast_builder *builder, size_t src, size_t dst, double ns)
{
    struct forecast *forecast = builder->forecast;
    size_t index = forecast->delay_count, count = index;
    APPEND(forecast->measured_ns, count, forecast->measured_capacity) = ns;
    APPEND(forecast->delays, forecast->delay_count, forecast->delay_capacity) =
        (struct delay){src, dst, index};
    return index;
}

/* NULL for a task that no launch made. */
static inline const struct launch_moment *task_launch(const struct forecast_builder *builder,
                                                      const struct task *task)
{
    if (task->launch)
        return &builder->replays[task->launch - builder->run->launches];
    return task->execution ? &builder->eager[task->execution - builder->run->executions] : NULL;
}

/* When nothing but its launch held the task back any more. */
static inline int64_t task_ready_ns(const struct forecast_builder *builder, const struct task *task)
{
    int64_t step_start_ns = builder->run->span->start_ns;
    return task->start_ns >= step_start_ns ? later_ns(task->ready_ns, step_start_ns)
                                           : task->ready_ns;
}

/* In this order. */
void host_delays_add(struct forecast_builder *builder);
void device_delays_add(struct forecast_builder *builder);

#endif
