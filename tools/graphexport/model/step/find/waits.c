#include "model/step/find/waits.h"

#include <stdlib.h>

enum {
    MAX_SAMPLES = 4096,
    PAUSE_FACTOR = 50,         /* times the median step */
    RECORDING_OFF_FACTOR = 10, /* likewise, in a trace that was paused */
    MIN_EARLY_PAUSE_NS = 500000000,
    MIN_PAUSE_NS = 2000000000,
    MAX_WAITS = 64,
    MAX_CYCLE = 16,
};

static int64_t wait_ns(int64_t from_ns, int64_t until_ns)
{
    return is_known(from_ns) && is_known(until_ns) ? later_ns(until_ns - from_ns, 0) : 0;
}

/* Sorts them. 0 if there is none. */
static int64_t median_of(int64_t *values, size_t count)
{
    qsort(values, count, sizeof *values, integer_compare);
    return count > 0 ? values[(count - 1) / 2] : 0;
}

/* From one step's end to the next one's. Steps that run side by side end together, so each counts
 * at least as long as its own work took. */
static double median_step_ns(const struct steps *steps, const struct turn_times *times)
{
    size_t count = steps->span_count;
    int64_t lengths[MAX_SAMPLES];
    size_t length_count = 0;
    for (size_t i = 1; i < count; i += count / MAX_SAMPLES + 1)
        if (is_known(turn_end_ns(&times[i - 1])) && is_known(turn_end_ns(&times[i])))
            lengths[length_count++] =
                later_ns(turn_end_ns(&times[i]) - turn_end_ns(&times[i - 1]),
                         wait_ns(steps->spans[i].first_work_ns, steps->spans[i].last_work_ns));
    return (double)median_of(lengths, length_count);
}

void pauses_find(struct steps *steps, struct turn_times *times)
{
    size_t count = steps->span_count, warm_up_count = 0;
    if (count < 3)
        return;
    double median_ns = median_step_ns(steps, times), usual_ns = median_ns * (double)count;
    bool was_paused = trace_diagnostic(steps->trace, "paused") && !steps->trace->window_count;
    for (size_t i = 0; i < count; i++) {
        bool is_early = 4 * i <= count || (i <= 3 && 2 * i < count);
        double limit_ns =
            fmax(PAUSE_FACTOR * median_ns, is_early ? fmax(usual_ns / 2, MIN_EARLY_PAUSE_NS)
                                                    : fmax(usual_ns * 2, MIN_PAUSE_NS));
        limit_ns = was_paused ? RECORDING_OFF_FACTOR * median_ns : limit_ns;
        int64_t before_ns = i > 0 && !times[i].opens_window
                                ? wait_ns(turn_end_ns(&times[i - 1]), times[i].host_start_ns)
                                : 0,
                inside_ns = times[i].longest_gap_ns;
        bool is_before = (double)before_ns > limit_ns, is_inside = (double)inside_ns > limit_ns;
        times[i].follows &= !is_before;
        if (is_inside)
            steps->spans[i].state = STEP_PAUSED;
        if (!is_before && !is_inside)
            continue;
        /* Compiling leaves gaps in the first steps too, but only a long one ends the warm-up. */
        if (is_early && !was_paused) {
            warm_up_count = i + is_inside;
            steps->has_warm_up_pause = is_before && !is_inside;
        } else {
            steps->pause_count++;
            steps->pause_ns =
                known_add(steps->pause_ns, is_before * before_ns + is_inside * inside_ns);
        }
    }
    for (size_t i = 0; i < warm_up_count; i++)
        steps->spans[i].state = STEP_WARM_UP;
}

/* The shortest cycle that explains the waits far better than none does. */
static size_t cycle_find(const int64_t *waits, size_t count)
{
    size_t best = 1;
    double best_error = INFINITY;
    for (size_t cycle = 1; cycle <= MAX_CYCLE && 3 * cycle <= count; cycle++) {
        double error = 0;
        for (size_t i = cycle; i < count; i++)
            error += fabs((double)waits[i] - (double)waits[i - cycle]) / (double)(count - cycle);
        if (error < best_error / 3) {
            best = cycle;
            best_error = error;
        }
    }
    return best;
}

int64_t missing_wait_ns(const struct turn_times *times, size_t count, size_t index, bool is_before)
{
    int64_t waits[MAX_WAITS]; /* going away from the missing one */
    size_t wait_count = 0, seen = 0;
    for (size_t i = index + is_before; i > 0 && i < count && seen < MAX_WAITS;
         i = is_before ? i + 1 : i - 1, seen++)
        if (times[i].follows)
            waits[wait_count++] =
                wait_ns(is_before ? turn_end_ns(&times[i - 1]) : times[i - 1].range_end_ns,
                        times[i].host_start_ns);
    size_t cycle = cycle_find(waits, wait_count), like_count = 0;
    for (size_t i = cycle - 1; i < wait_count; i += cycle)
        waits[like_count++] = waits[i];
    return median_of(waits, like_count);
}
