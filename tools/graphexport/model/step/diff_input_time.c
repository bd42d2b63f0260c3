/* Times are medians of a run's last steps: they are past the warm-up, one stall does not move
 * them, and their spread tells how large a difference is mere noise. */
#include "model/step/data_loss.h"
#include "model/step/diff_input.h"
#include "model/step/measured_run.h"

#include <math.h>
#include <stdlib.h>

enum {
    MAX_STEPS = 25,
    MIN_STEPS = 3,
    ENOUGH_EXECUTIONS = 250000, /* ends the search after MIN_STEPS */
    MAX_UNTIMED_STEPS = 2000,   /* that are passed over in a sampled trace */
};

/* The durations of one piece of work, or of the whole, in each step that had any. */
struct step_durations {
    float values_ns[MAX_STEPS];
    unsigned count;
};

struct recent_steps {
    struct step_durations *by_work;
    struct step_durations measures[STEP_MEASURE_COUNT];
    size_t execution_count;
    enum timing timing; /* of the last step */
};

/* One step's figures, as its work is added. */
struct sums {
    double summed_ns;
    int64_t start_ns, end_ns;
    enum timing timing;
};

static void sums_add(struct sums *sums, int64_t start_ns, int64_t duration_ns, enum timing timing)
{
    sums->timing |= timing;
    if (duration_ns < 0)
        return;
    sums->summed_ns += (double)duration_ns;
    if (!is_known(start_ns))
        return;
    if (start_ns < sums->start_ns)
        sums->start_ns = start_ns;
    if (known_add(start_ns, duration_ns) > sums->end_ns)
        sums->end_ns = known_add(start_ns, duration_ns);
}

static struct sums step_sum(const struct step_run *run)
{
    struct sums sums = {.start_ns = INT64_MAX, .end_ns = INT64_MIN};
    for (size_t i = 0; i < run->execution_count; i++)
        sums_add(&sums, run->executions[i].start_ns, run->executions[i].duration_ns,
                 unlaunched_timing(run->executions[i].node));
    for (size_t i = 0; i < run->launch_count; i++) {
        const struct launch *launch = &run->launches[i];
        if (launch->detail == LAUNCH_WHOLE)
            sums_add(&sums, launch->start_ns, launch->duration_ns, TIMING_REPLAYED);
        for (size_t k = 0; k < launch->execution_count; k++)
            sums_add(&sums, launch->executions[k].start_ns, launch->executions[k].duration_ns,
                     TIMING_REPLAYED);
    }
    return sums;
}

static void series_add(struct step_durations *series, double value_ns)
{
    if (series->count < MAX_STEPS)
        series->values_ns[series->count++] = (float)value_ns;
}

static void executions_sample(struct recent_steps *samples, const struct diff_input *side,
                              const struct execution *executions, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct work *work = side->by_node[executions[i].node->index];
        if (work && executions[i].duration_ns >= 0)
            series_add(&samples->by_work[work - side->work], (double)executions[i].duration_ns);
    }
    samples->execution_count += count;
}

static void step_sample(struct recent_steps *samples, const struct diff_input *side,
                        const struct step_run *run, const struct sums *sums)
{
    double repeats = (double)side->repeats;
    samples->timing = sums->timing;
    series_add(&samples->measures[STEP_SUMMED], sums->summed_ns / repeats);
    if (sums->start_ns <= sums->end_ns)
        series_add(&samples->measures[STEP_ELAPSED],
                   ((double)sums->end_ns - (double)sums->start_ns) / repeats);
    executions_sample(samples, side, run->executions, run->execution_count);
    for (size_t i = 0; i < run->launch_count; i++)
        executions_sample(samples, side, run->launches[i].executions,
                          run->launches[i].execution_count);
}

static bool wants_more(const struct recent_steps *samples, int64_t step_count)
{
    unsigned taken = samples->measures[STEP_SUMMED].count;
    return taken < MAX_STEPS && taken < step_count - step_count / 4 &&
           (taken < MIN_STEPS || samples->execution_count < ENOUGH_EXECUTIONS);
}

static bool samples_take(struct recent_steps *samples, const struct diff_input *side,
                         struct error *err)
{
    int64_t before_id = INT64_MAX;
    bool more = side->step->kind != STEP_NONE && untimed_tail_skip(side->step, &before_id, err);
    for (int untimed = 0; more && untimed < MAX_UNTIMED_STEPS;) {
        struct step_run run = {0};
        more = step_run_load(&run, side->step, before_id, err) && run.found;
        struct sums sums = step_sum(&run);
        /* Earlier steps that ran wholly the other way are not pooled with the later ones. */
        if (step_run_is_partial(side->trace, &run) || !(sums.summed_ns > 0))
            untimed++;
        else if (samples->timing != TIMING_NONE && (sums.timing & samples->timing) == 0)
            more = false;
        else if (more)
            step_sample(samples, side, &run, &sums);
        more = more && wants_more(samples, side->step->count);
        before_id = run.id;
        step_run_free(&run);
    }
    return !error_is_set(err);
}

static int by_value(const void *left_item, const void *right_item)
{
    return COMPARE(*(const float *)left_item, *(const float *)right_item);
}

static double sorted_quantile(const struct step_durations *series, double part)
{
    double position = part * (series->count - 1);
    double below = series->values_ns[(size_t)floor(position)];
    double above = series->values_ns[(size_t)ceil(position)];
    return below + (above - below) * (position - floor(position));
}

static struct typical series_typical(struct step_durations *series, int64_t mean_ns)
{
    if (series->count == 0)
        return (struct typical){known_real(mean_ns), NAN};
    qsort(series->values_ns, series->count, sizeof(float), by_value);
    double spread_ns = sorted_quantile(series, 0.75) - sorted_quantile(series, 0.25);
    return (struct typical){sorted_quantile(series, 0.5),
                            series->count >= MIN_STEPS ? spread_ns : NAN};
}

bool diff_input_time(struct diff_input *side, struct error *err)
{
    struct recent_steps samples = {
        .by_work = memory_array(side->work_count, sizeof(struct step_durations))};
    bool succeeded = samples_take(&samples, side, err);
    for (size_t i = 0; i < side->work_count; i++) {
        const struct node *node = side->work[i].node;
        side->work[i].time =
            series_typical(&samples.by_work[i], node_is_owner(node) ? UNKNOWN : node_mean_ns(node));
    }
    int64_t gpu_ns = side->step->has_untimed_work ? UNKNOWN : side->step->gpu_ns;
    side->times[STEP_SUMMED] = series_typical(&samples.measures[STEP_SUMMED],
                                              is_known(gpu_ns) ? gpu_ns / side->repeats : gpu_ns);
    side->times[STEP_ELAPSED] = series_typical(&samples.measures[STEP_ELAPSED], UNKNOWN);
    side->timed_steps = samples.measures[STEP_SUMMED].count;
    free(samples.by_work);
    return succeeded;
}
