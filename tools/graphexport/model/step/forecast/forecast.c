#include "model/step/forecast/forecast.h"

#include "model/step/expand.h"
#include "model/step/forecast/builder.h"
#include "model/step/step_sample.h"

#include <stdlib.h>

enum {
    SAMPLE_STEPS = 16,
    SAMPLE_EXECUTIONS = 20 * 1000,
};

/* Of the measured wall time, by how much the measured delays may miss it. */
static const double tolerance = 0.2;

/* Puts each delay after all that end at its source. False if they form a cycle. */
static bool delays_sort(struct delay *delays, size_t count, size_t moment_count)
{
    struct moment {
        size_t unmet_count, first_out; /* from 1 */
    } *moments = memory_array(moment_count, sizeof *moments);
    size_t *next_out = memory_array(count, sizeof *next_out);
    struct delay *sorted = memory_array(count, sizeof *sorted);
    size_t sorted_count = 0;
    for (size_t i = 0; i < count; i++) {
        moments[delays[i].dst].unmet_count++;
        next_out[i] = moments[delays[i].src].first_out;
        moments[delays[i].src].first_out = i + 1;
    }
    for (size_t i = 0; i < count; i++)
        if (moments[delays[i].src].unmet_count == 0)
            sorted[sorted_count++] = delays[i];
    for (size_t done = 0; done < sorted_count; done++) {
        struct moment *reached = &moments[sorted[done].dst];
        if (--reached->unmet_count == 0)
            for (size_t out = reached->first_out; out > 0; out = next_out[out - 1])
                sorted[sorted_count++] = delays[out - 1];
    }
    memcpy(delays, sorted, count * sizeof *delays);
    free(sorted);
    free(next_out);
    free(moments);
    return sorted_count == count;
}

/* The longest paths to a moment, from HOST_BEGINS and from DEVICE_IS_FREE. */
struct path_lengths {
    double from_host_ns, from_device_ns;
};

static double longer(double left_ns, double right_ns)
{
    return left_ns > right_ns ? left_ns : right_ns;
}

/* In a loop, the host's end is its next beginning, and the device's end frees it for the next step.
 * The loop settles at the mean length of the longest cycle that this makes. */
static double step_wall_ns(const struct forecast *forecast, const struct forecast_step *step,
                           const double *delays_ns, struct path_lengths *paths)
{
    for (size_t i = 0; i < step->moment_count; i++)
        paths[i] = (struct path_lengths){-INFINITY, -INFINITY};
    paths[HOST_BEGINS].from_host_ns = paths[DEVICE_IS_FREE].from_device_ns = 0;
    for (size_t i = step->first_delay; i < step->first_delay + step->delay_count; i++) {
        const struct delay *delay = &forecast->delays[i];
        struct path_lengths src = paths[delay->src], *dst = &paths[delay->dst];
        double ns = delays_ns[delay->index];
        dst->from_host_ns = longer(dst->from_host_ns, src.from_host_ns + ns);
        dst->from_device_ns = longer(dst->from_device_ns, src.from_device_ns + ns);
    }
    struct path_lengths host = paths[HOST_ENDS], device = paths[DEVICE_ENDS];
    if (step_source_is_loop(forecast->profile->kind->source))
        return longer(longer(host.from_host_ns, device.from_device_ns),
                      (host.from_device_ns + device.from_host_ns) / 2);
    return longer(longer(host.from_host_ns, device.from_host_ns) - step->host_lead_ns,
                  longer(longer(host.from_device_ns, device.from_device_ns), 0));
}

/* Whether the measured delays of the step that was added last give its wall time. They do not while
 * the device works off a backlog, faster than the host could go on. */
static bool is_reproduced(const struct forecast *forecast, const struct step_span *span)
{
    const struct forecast_step *step = &forecast->steps[forecast->step_count - 1];
    struct path_lengths *paths = memory_array(step->moment_count, sizeof *paths);
    double wall_ns = step_wall_ns(forecast, step, forecast->measured_ns, paths);
    free(paths);
    return fabs(wall_ns - (double)span->wall_ns) <= tolerance * (double)span->wall_ns;
}

/* Takes back what was added since `before`. No change then gains anything in that step. */
static void step_drop(struct forecast *forecast, const struct forecast *before,
                      const struct step_span *span, double weight)
{
    forecast->step_count = before->step_count;
    forecast->work_count = before->work_count;
    forecast->stretch_count = before->stretch_count;
    forecast->part_count = before->part_count;
    forecast->wait_count = before->wait_count;
    forecast->delay_count = before->delay_count;
    forecast->dropped_ns += weight * (double)span->wall_ns;
    forecast->dropped_weight += weight;
}

static void step_add(struct forecast *forecast, const struct step_run *run, double weight)
{
    struct forecast before = *forecast;
    struct forecast_step *step = &forecast->steps[forecast->step_count++];
    *step = (struct forecast_step){forecast->delay_count, 0, FIXED_MOMENTS, weight};
    struct expansion expansion = {0};
    expand_step(&expansion, run);
    size_t last;
    bool is_acyclic = dag_solve(&expansion.dag, &last);
    if (is_acyclic) {
        struct forecast_builder builder = {
            .forecast = forecast,
            .step = step,
            .run = run,
            .dag = &expansion.dag,
            .eager = memory_array(run->execution_count, sizeof *builder.eager),
            .replays = memory_array(run->launch_count, sizeof *builder.replays),
        };
        host_delays_add(&builder);
        device_delays_add(&builder);
        free(builder.eager);
        free(builder.replays);
        free(builder.wait_moments);
        step->delay_count = forecast->delay_count - step->first_delay;
        is_acyclic = delays_sort(&forecast->delays[step->first_delay], step->delay_count,
                                 step->moment_count);
    }
    dag_free(&expansion.dag);
    if (!is_acyclic || !is_reproduced(forecast, run->span))
        step_drop(forecast, &before, run->span, weight);
    if (step->moment_count > forecast->most_moments)
        forecast->most_moments = step->moment_count;

    forecast->launches += weight * (double)(run->execution_count + run->launch_count);
}

/* Under a range that stays open for many steps, each launch is a node of its own. A change to some
 * nodes then shows in only one step, for which the typical one stands. */
static bool has_own_nodes(const struct step_profile *profile)
{
    double own_runs = 0, runs = 0;
    for (const struct call *call = profile->calls; call < profile->calls + profile->call_count;
         call++)
        if (!call->launch && node_is_gpu_work(call->node)) {
            runs += call->runs;
            own_runs += call->node->stats.count == 1 ? call->runs : 0;
        }
    return 2 * own_runs > runs;
}

/* A replay with a conditional reserves many more execution ids than it uses. */
static double step_size(const struct step_profile *profile)
{
    double runs = 0;
    for (size_t i = 0; i < profile->call_count; i++)
        if (node_is_gpu_work(profile->calls[i].node))
            real_add_to(&runs, profile->calls[i].runs);
    return fmin(runs, (double)profile->kind->typical->execution_count);
}

static bool sample_add(struct forecast *forecast, struct error *err)
{
    const struct step_profile *profile = forecast->profile;
    const struct step_span *typical = profile->kind->typical;
    double affordable = fmin(SAMPLE_EXECUTIONS / fmax(step_size(profile), 1),
                             has_own_nodes(profile) ? 1 : SAMPLE_STEPS);
    size_t count;
    struct sampled_step *sample = step_sample_of_best(profile->kind, fmax(affordable, 1), &count);
    if (affordable < 2) {
        sample[0] = (struct sampled_step){typical, 1};
        count = 1;
    }
    double total_weight = 0;
    for (size_t i = 0; i < count; i++)
        total_weight += sample[i].weight;

    forecast->steps = memory_array(count, sizeof *forecast->steps);
    bool succeeded = true;
    for (size_t i = 0; i < count && succeeded; i++) {
        struct step_run run;
        succeeded = step_run_read(&run, profile->steps, sample[i].span, err);
        if (succeeded)
            step_add(forecast, &run, sample[i].weight / total_weight);
        step_run_free(&run);
    }
    free(sample);
    return succeeded;
}

/* A dropped step did its work too, so the others' stands for it in counts and durations. */
static void weights_spread(struct forecast *forecast)
{
    double kept_weight = 1 - forecast->dropped_weight;
    for (size_t i = 0; i < forecast->work_count; i++)
        forecast->work[i].weight /= kept_weight;
    for (size_t i = 0; i < forecast->stretch_count; i++)
        forecast->stretches[i].weight /= kept_weight;
    for (size_t i = 0; i < forecast->wait_count; i++)
        forecast->waits[i].weight /= kept_weight;
}

static double median_launch_ns(const struct forecast *forecast)
{
    int64_t *lengths_ns = memory_array(forecast->stretch_count, sizeof *lengths_ns);
    size_t count = 0;
    for (size_t i = 0; i < forecast->stretch_count; i++)
        if (forecast->stretches[i].is_between_launches && !forecast->stretches[i].is_long)
            lengths_ns[count++] = known_round(forecast->stretches[i].ns);
    qsort(lengths_ns, count, sizeof *lengths_ns, integer_compare);
    int64_t median_ns = count > 0 ? lengths_ns[count / 2] : 0;
    free(lengths_ns);
    return (double)median_ns;
}

static const char *obstacle_find(const struct step_profile *profile, int64_t most_executions)
{
    const struct step_span *typical = profile->kind->typical;
    if (trace_diagnostic(profile->steps->trace, "impossible_times"))
        return "the trace holds times that cannot be true";
    if (profile->kind->runs_beside_other_kinds)
        return "it runs beside steps of other kinds";
    if (!typical || !is_known(typical->start_ns) || typical->wall_ns <= 0)
        return "it has no wall time";
    if (typical->detail == LAUNCH_COUNTED)
        return "its replays were only counted";
    if (profile->has_untimed_work)
        return "some of its work has no time, and may fill what looks idle";
    return step_size(profile) > (double)most_executions ? "it has too many operations" : NULL;
}

static void tracer_remove(struct forecast *forecast)
{
    double traced_ns = forecast_wall_ns(forecast, forecast->measured_ns);
    for (size_t i = 0; i < forecast->part_count; i++)
        if (forecast->parts[i].time.cause == IDLE_TRACER)
            forecast->measured_ns[forecast->parts[i].delay] = 0;
    forecast->wall_ns = forecast_wall_ns(forecast, forecast->measured_ns);
    forecast->tracer_ns = traced_ns - forecast->wall_ns;
}

struct forecast *forecast_create(const struct step_profile *profile, int64_t most_executions,
                                 struct error *err)
{
    struct forecast *forecast = memory_array(1, sizeof *forecast);
    forecast->profile = profile;
    forecast->obstacle = obstacle_find(profile, most_executions);
    if (!forecast->obstacle && !sample_add(forecast, err)) {
        forecast_free(forecast);
        return NULL;
    }
    if (forecast->dropped_weight > 0.5)
        forecast->obstacle = "its launches, syncs and work do not account for its wall time";
    if (!forecast->obstacle && forecast->work_count == 0)
        forecast->obstacle = "it holds no measured GPU work";
    tracer_remove(forecast);
    if (forecast->obstacle)
        forecast->work_count = forecast->stretch_count = forecast->part_count =
            forecast->wait_count = 0;
    weights_spread(forecast);
    forecast->launch_ns = median_launch_ns(forecast);
    return forecast;
}

void forecast_free(struct forecast *forecast)
{
    if (!forecast)
        return;
    free(forecast->work);
    free(forecast->stretches);
    free(forecast->parts);
    free(forecast->waits);
    free(forecast->measured_ns);
    free(forecast->steps);
    free(forecast->delays);
    free(forecast);
}

void delay_edit(struct delay_edits *change, size_t delay, double ns)
{
    APPEND(change->edits, change->count, change->capacity) = (struct delay_edit){delay, ns};
}

double *delays_create(const struct forecast *forecast, const double *from,
                      const struct delay_edits *change)
{
    double *delays_ns = memory_array(forecast->delay_count, sizeof *delays_ns);
    if (forecast->delay_count > 0)
        memcpy(delays_ns, from, forecast->delay_count * sizeof *delays_ns);
    for (size_t i = 0; i < change->count; i++) {
        struct delay_edit edit = change->edits[i];
        if (edit.ns < delays_ns[edit.delay] ||
            delays_ns[edit.delay] == forecast->measured_ns[edit.delay])
            delays_ns[edit.delay] = edit.ns;
    }
    return delays_ns;
}

double forecast_wall_ns(const struct forecast *forecast, const double *delays_ns)
{
    if (forecast->obstacle)
        return NAN;
    struct path_lengths *paths = memory_array(forecast->most_moments, sizeof *paths);
    double wall_ns = forecast->dropped_ns;
    for (size_t i = 0; i < forecast->step_count; i++)
        wall_ns += forecast->steps[i].weight *
                   step_wall_ns(forecast, &forecast->steps[i], delays_ns, paths);
    free(paths);
    return wall_ns;
}

double forecast_saving_ns(const struct forecast *forecast, const struct delay_edits *change)
{
    if (change->count == 0)
        return forecast->obstacle ? NAN : 0;
    double *delays_ns = delays_create(forecast, forecast->measured_ns, change);
    double saving_ns = forecast->wall_ns - forecast_wall_ns(forecast, delays_ns);
    free(delays_ns);
    return saving_ns;
}
