#include "model/step/profile.h"

#include "model/step/aggregates.h"
#include "model/step/collectives.h"
#include "model/step/concurrent_work.h"
#include "model/step/data_loss.h"
#include "model/step/gap_causes.h"
#include "model/step/idle_sums.h"
#include "model/step/replay_estimates.h"
#include "model/step/roofline.h"
#include "model/step/run_counts.h"
#include "model/step/stalls.h"
#include "model/step/step_sample.h"

#include <stdlib.h>

/* The sums over the steps that have been read, each times its weight. */
struct profiler {
    struct step_profile *profile;
    const struct trace *trace;
    struct call_sums calls;
    struct collective_sums collectives;
    struct idle_sums idle;
    struct stall_sums stalls;
    struct replay_estimates estimates;
    struct busy busy;
    double *device_ns;  /* by device index */
    double reported_ns; /* of work that the program reported, which lies on no device's timeline */
    double launching_ns, total_weight;

    /* The steps run beside other kinds: their work is charged whole, and scaled to share_ns. */
    bool by_share;

    const struct step_run *run; /* the step being read */
    double weight;
};

static void time_add(struct profiler *profiler, const struct node *launch, const struct node *node,
                     double charged_ns, double duration_ns)
{
    call_sum_add_time(call_sum_of(&profiler->calls, launch, node), profiler->run->span,
                      profiler->weight, charged_ns, duration_ns);
}

/* `duration_ns` is 0 for the part of a run that lies in another step. */
static void collective_add(struct profiler *profiler, const struct node *launch,
                           const struct node *node, const struct operator_call *call,
                           double duration_ns, double exposed_ns)
{
    if (!node_is_collective(node))
        return;
    struct collective part = {
        .bytes = call && call->is_first ? call->bytes : UNKNOWN,
        .runs = duration_ns > 0 ? profiler->weight : 0,
        .duration_ns = profiler->weight * duration_ns,
        .exposed_ns = profiler->weight * exposed_ns,
        .fastest_ns = duration_ns > 0 ? duration_ns : NAN,
    };
    collective_sums_add(&profiler->collectives, node->graph->id != 0 ? launch : NULL, node, &part);
}

/* For work that lies on no timeline, as it lacks a start or a duration. */
static void unplaced_work_add(struct profiler *profiler, const struct node *launch,
                              const struct execution *executions, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct execution *work = &executions[i];
        profiler->profile->has_untimed_work |= !is_known(work->duration_ns);
        if (is_known(work->start_ns) || !is_known(work->duration_ns))
            continue;
        time_add(profiler, launch, work->node, (double)work->duration_ns,
                 (double)work->duration_ns);
        profiler->reported_ns += profiler->weight * (double)work->duration_ns;
    }
}

static bool replay_lacks_time(const struct launch *launch)
{
    return launch->execution_count == 0 && !is_known(launch->duration_ns) &&
           (!launch->graph || launch->graph->unconditional_count > 0);
}

/* Sets `*estimate` to what stands for a replay with no time, else to NULL. */
static bool estimate_find(struct profiler *profiler, const struct launch *launch,
                          const struct replay_estimate **estimate, struct error *err)
{
    *estimate = NULL;
    return !replay_lacks_time(launch) || !launch->graph ||
           replay_estimate_find(&profiler->estimates, launch->graph, estimate, err);
}

/* The replay is taken to run as soon as it is launched and `*free_ns` has come, but within the
 * step. Its place decides only which gaps there are: its nodes get all of their time. */
static void estimate_add(struct profiler *profiler, const struct launch *launch,
                         const struct replay_estimate *estimate, int64_t launched_ns,
                         int64_t *free_ns)
{
    for (size_t i = 0; i < launch->graph->node_count; i++) {
        const struct node *node = launch->graph->nodes[i];
        if (isnan(estimate->charged_ns[i]))
            continue;
        time_add(profiler, launch->node, node, estimate->charged_ns[i], estimate->duration_ns[i]);
        collective_add(profiler, launch->node, node,
                       node->operator_varies ? NULL : node->operator_call, estimate->duration_ns[i],
                       estimate->exposed_ns[i]);
    }
    profiler->device_ns[estimate->device_index] += profiler->weight * estimate->busy_ns;
    idle_sums_add(&profiler->idle, estimate->device_index,
                  (struct idle_time){IDLE_DEPENDENCY,
                                     profiler->weight * (estimate->elapsed_ns - estimate->busy_ns),
                                     launch->node->parent, .line = UNKNOWN});
    profiler->profile->is_estimated = true;

    const struct step_span *span = profiler->run->span;
    int64_t step_end_ns = end_ns_of(span->start_ns, span->wall_ns);
    if (!is_known(step_end_ns))
        return;
    int64_t elapsed_ns = (int64_t)fmin(estimate->elapsed_ns, (double)span->wall_ns);
    *free_ns = earlier_ns(later_ns(*free_ns, launched_ns) + elapsed_ns, step_end_ns);
    busy_add_estimate(&profiler->busy, launch, estimate->device_index, *free_ns - elapsed_ns,
                      *free_ns);
}

static bool estimates_add(struct profiler *profiler, const struct host_timeline *host,
                          struct error *err)
{
    const struct step_run *run = profiler->run;
    int64_t free_ns = run->span->start_ns; /* the end of the work that was launched earlier */
    for (size_t i = 0, eager = 0; i < run->launch_count; i++) {
        const struct launch *launch = &run->launches[i];
        for (;
             eager < run->execution_count && run->executions[eager].id < launch->first_execution_id;
             eager++)
            free_ns = later_ns(free_ns, end_ns_of(run->executions[eager].start_ns,
                                                  run->executions[eager].duration_ns));
        free_ns = later_ns(free_ns, end_ns_of(launch->start_ns, launch->duration_ns));

        const struct replay_estimate *estimate;
        if (!estimate_find(profiler, launch, &estimate, err))
            return false;
        if (estimate)
            estimate_add(profiler, launch, estimate, host->replay_return_ns[i], &free_ns);
        else if (replay_lacks_time(launch) || (launch->detail == LAUNCH_NODES &&
                                               launch_lacks_executions(profiler->trace, launch)))
            profiler->profile->has_untimed_work = true;
    }
    return true;
}

static void intervals_add(struct profiler *profiler)
{
    const struct busy *busy = &profiler->busy;
    for (size_t i = 0; i < busy->interval_count; i++) {
        const struct busy_interval *interval = &busy->intervals[i];
        if (interval->is_estimate)
            continue;
        const struct node *launch = interval->launch ? interval->launch->node : NULL;
        time_add(profiler, launch, interval->execution ? interval->execution->node : launch,
                 interval->charged_ns, (double)interval->duration_ns);
        if (interval->execution)
            collective_add(profiler, launch, interval->execution->node,
                           interval->execution->operator_call, (double)interval->duration_ns,
                           interval->exposed_ns);
        profiler->device_ns[interval->device_index] += profiler->weight * interval->charged_ns;
        profiler->profile->has_whole_replays |= !interval->execution;
    }
    profiler->profile->is_estimated |= busy->has_false_ends;
}

static void gaps_add(struct profiler *profiler, const struct host_timeline *host)
{
    size_t count;
    struct idle_interval *idle =
        gap_causes_create(profiler->profile, &profiler->busy, host, &count);
    for (size_t i = 0; i < count; i++) {
        idle[i].time.ns *= profiler->weight;
        idle_sums_add(&profiler->idle, idle[i].device_index, idle[i].time);
    }
    free(idle);
}

/* Reported work has no start, and so leaves no gaps. The GPU is taken to be idle in the scopes that
 * load or compile, and for what else the work leaves of the step. */
static void reported_idle_add(struct profiler *profiler, double weighted_busy_ns)
{
    const struct step_span *span = profiler->run->span;
    int64_t end_ns = end_ns_of(span->start_ns, span->wall_ns);
    double left_ns = profiler->weight * known_real(span->wall_ns) - weighted_busy_ns;
    for (int64_t ns = span->start_ns, until_ns; ns < end_ns && left_ns > 0; ns = until_ns) {
        const struct scope_run *run = scope_run_at(&profiler->run->scope_runs, ns, &until_ns);
        until_ns = earlier_ns(until_ns, end_ns);
        enum scope_role role = run ? profiler->profile->roles[run->scope->index] : ROLE_NONE;
        if (role != ROLE_DATA_LOADER && role != ROLE_COMPILE)
            continue;
        double idle_ns = fmin(profiler->weight * (double)(until_ns - ns), left_ns);
        idle_sums_add(&profiler->idle, 0,
                      (struct idle_time){role == ROLE_COMPILE ? IDLE_COMPILE : IDLE_DATA_LOADER,
                                         idle_ns, run->scope, .line = UNKNOWN});
        left_ns -= idle_ns;
    }
    idle_sums_add(&profiler->idle, 0, (struct idle_time){IDLE_HOST, left_ns, .line = UNKNOWN});
}

static bool run_add(struct profiler *profiler, struct error *err)
{
    struct step_profile *profile = profiler->profile;
    struct host_timeline host = host_timeline_make(profiler->run);
    double earlier_reported_ns = profiler->reported_ns;
    const struct step_run *run = profiler->run;
    runs_count(&profiler->calls, &host, profiler->weight);
    unplaced_work_add(profiler, NULL, run->executions, run->execution_count);
    for (size_t i = 0; i < run->launch_count; i++)
        unplaced_work_add(profiler, run->launches[i].node, run->launches[i].executions,
                          run->launches[i].execution_count);
    busy_list(&profiler->busy, profiler->trace, profiler->run);
    bool succeeded = estimates_add(profiler, &host, err);
    busy_expose(&profiler->busy, profiler->trace, profiler->run);
    const struct step_span unbounded = {.start_ns = UNKNOWN, .wall_ns = UNKNOWN};
    busy_charge(&profiler->busy, profiler->by_share ? &unbounded : profiler->run->span);
    intervals_add(profiler);
    stall_sums_add(&profiler->stalls, &profiler->busy, profiler->weight);
    gaps_add(profiler, &host);
    if (profiler->trace->device_count == 0)
        reported_idle_add(profiler, profiler->reported_ns - earlier_reported_ns);

    profiler->launching_ns += profiler->weight * host_launching_ns(&host);
    profiler->total_weight += profiler->weight;
    profile->lacks_launch_times |= host.is_estimated;
    profile->read_count++;
    host_timeline_free(&host);
    return succeeded;
}

/* Sets `*found` if the step has a replay with neither a time nor an estimate. */
static bool untimed_replay_find(struct profiler *profiler, bool *found, struct error *err)
{
    for (size_t i = 0; i < profiler->run->launch_count && !*found; i++) {
        const struct launch *launch = &profiler->run->launches[i];
        const struct replay_estimate *estimate;
        if (!estimate_find(profiler, launch, &estimate, err))
            return false;
        *found = !estimate && replay_lacks_time(launch);
    }
    return true;
}

static bool sample_add(struct profiler *profiler, const struct sampled_step *sample, size_t count,
                       bool takes_untimed, struct error *err)
{
    bool succeeded = true;
    for (size_t i = 0; i < count && succeeded; i++) {
        struct step_run run;
        profiler->run = &run;
        profiler->weight = sample[i].weight;
        bool is_skipped = false;
        succeeded = step_run_read(&run, profiler->profile->steps, sample[i].span, err) &&
                    concurrent_work_read(&run, profiler->profile->steps, err) &&
                    (takes_untimed || untimed_replay_find(profiler, &is_skipped, err)) &&
                    (is_skipped || run_add(profiler, err));
        profiler->profile->is_estimated |= is_skipped;
        step_run_free(&run);
        profiler->run = NULL;
    }
    return succeeded;
}

/* Steps with a replay that nothing stands for are read only if there are no others. */
static bool steps_add(struct profiler *profiler, const struct step_span *const *spans, size_t count,
                      struct error *err)
{
    size_t sample_count;
    struct sampled_step *sample =
        step_sample_create(profiler->profile->steps, spans, count, &sample_count);
    bool succeeded = sample_add(profiler, sample, sample_count, false, err);
    if (succeeded && profiler->profile->read_count == 0) {
        profiler->profile->is_estimated = false;
        succeeded = sample_add(profiler, sample, sample_count, true, err);
    }
    free(sample);
    return succeeded;
}

static double mean_wall_ns(const struct step_span *const *spans, size_t count, bool by_share)
{
    double sum_ns = 0, known_count = 0;
    for (size_t i = 0; i < count; i++) {
        sum_ns += (double)known_or(by_share ? spans[i]->share_ns : spans[i]->wall_ns, 0);
        known_count += is_known(spans[i]->wall_ns);
    }
    return known_count > 0 ? round(sum_ns / known_count) : NAN;
}

static void host_time_set(struct step_profile *profile, double launching_ns)
{
    for (size_t i = 0; i < profile->call_count; i++)
        if (profile->calls[i].node->kind == NODE_SYNC)
            real_add_to(&profile->blocked_ns, profile->calls[i].host_ns);
    /* Work that waited in a queue does not tell when it was launched. */
    bool is_told = !profile->lacks_launch_times || 2 * profile->busy_ns < profile->wall_ns;
    profile->launching_ns = is_told && profile->read_count > 0 ? launching_ns : NAN;
}

/* Makes means of the sums. Wall time is that of all steps, so where only some were read or
 * measured, idle time is what the busy time leaves of it. */
static void profile_finish(struct profiler *profiler, double time_scale)
{
    struct step_profile *profile = profiler->profile;
    const struct trace *trace = profiler->trace;
    double scale = profile->read_count > 0 ? 1 / profiler->total_weight : 1;
    size_t busiest = 0;
    for (size_t i = 1; i < trace->device_count; i++)
        busiest = profiler->device_ns[i] > profiler->device_ns[busiest] ? i : busiest;
    if (profiler->by_share)
        time_scale = fmin(time_scale, profile->wall_ns / (scale * profiler->device_ns[busiest]));
    double busy_ns = scale * time_scale * profiler->device_ns[busiest];
    calls_build(profile, &profiler->calls, scale, time_scale);
    collectives_build(profile, &profiler->collectives, scale);
    profile->device = trace->device_count > 0 ? trace->devices[busiest].id : UNKNOWN;
    profile->device_busy_ns = arena_array(&profile->arena, trace->device_count, sizeof(double));
    for (size_t i = 0; i < trace->device_count; i++) {
        double ns = round(scale * time_scale * profiler->device_ns[i]);
        profile->device_busy_ns[i] = fmin(ns, profile->wall_ns);
    }
    profile->busy_ns =
        busy_ns > 0 ? fmin(round(busy_ns), profile->wall_ns) : round(profile->charged_ns);
    if (profile->wall_ns > profile->busy_ns && !profile->has_untimed_work)
        profile->idle =
            idle_sums_list(&profiler->idle, busiest, profile->wall_ns - profile->busy_ns,
                           &profile->idle_count, &profile->arena);
    profile->is_idle_estimated |= profile->is_estimated || profile->lacks_launch_times ||
                                  profile->has_whole_replays || profile->has_untimed_work ||
                                  profiler->reported_ns > 0 || profiler->by_share ||
                                  profile->read_count < profile->step_count;
    profile->stalled_ns = time_scale * stalled_ns_of(&profiler->stalls);
    profile->rooflines = call_rooflines_create(profile, &profile->arena);
    host_time_set(profile, scale * profiler->launching_ns);
}

struct step_profile *step_profile_of(const struct steps *steps,
                                     const struct step_span *const *spans, size_t count,
                                     struct error *err)
{
    const struct trace *trace = steps->trace;
    bool by_share = count > 1 && spans[0]->kind->runs_beside_other_kinds;
    struct step_profile *profile = memory_array(1, sizeof *profile);
    *profile = (struct step_profile){
        .steps = steps,
        .kind = spans[0]->kind,
        .step_count = count,
        .wall_ns = mean_wall_ns(spans, count, by_share),
    };
    profile->roles = scope_roles_create(trace);
    profile->lines = source_lines_load(trace, &profile->arena, err);
    struct profiler profiler = {
        .profile = profile,
        .trace = trace,
        .calls = call_sums_make(trace),
        .stalls = stall_sums_make(trace),
        .estimates = {steps},
        .by_share = by_share,
        .device_ns = memory_array(trace->device_count + 1, sizeof(double)),
    };
    bool is_aggregated = aggregates_are_needed(trace, spans[0]);
    bool succeeded = profile->lines && (is_aggregated || steps_add(&profiler, spans, count, err));
    if (succeeded)
        profile_finish(&profiler, is_aggregated
                                      ? aggregates_add(profile, &profiler.calls, profiler.device_ns)
                                      : 1);

    free(profiler.device_ns);
    busy_free(&profiler.busy);
    replay_estimates_free(&profiler.estimates);
    stall_sums_free(&profiler.stalls);
    idle_sums_free(&profiler.idle);
    collective_sums_free(&profiler.collectives);
    call_sums_free(&profiler.calls);
    if (succeeded)
        return profile;
    step_profile_free(profile);
    return NULL;
}

struct step_profile *step_profile_create(const struct steps *steps, const struct step_kind *kind,
                                         struct error *err)
{
    if (kind->count > 0)
        return step_profile_of(steps, kind->steady, kind->count, err);
    error_set(err, "the steps of kind '%s' only warmed up, so they have no mean", kind->name);
    return NULL;
}

void step_profile_free(struct step_profile *profile)
{
    if (!profile)
        return;
    free(profile->roles);
    arena_free(&profile->arena);
    free(profile);
}

struct idle_interval *step_idle_create(const struct step_profile *profile,
                                       const struct step_run *run, size_t *count)
{
    *count = 0;
    if (!step_span_is_timed(run->span) || profile->steps->trace->device_count == 0)
        return NULL;
    struct busy busy = {0};
    busy_list(&busy, profile->steps->trace, run);
    busy_charge(&busy, run->span);
    struct host_timeline host = host_timeline_make(run);
    struct idle_interval *intervals = gap_causes_create(profile, &busy, &host, count);
    host_timeline_free(&host);
    busy_free(&busy);
    return intervals;
}

bool call_is_selected(const struct call *call, const struct selection *selection)
{
    return selection_has(selection, call->node) ||
           (call->launch && selection_has_replays(selection, call->launch->node));
}
