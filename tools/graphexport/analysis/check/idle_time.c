/* Steps in which the GPU mostly waits: for input, for its launches, or for other host code. The
 * profile says how long. A sample of steps tells the many short gaps from the few long ones. */
#include "analysis/check/context.h"
#include "model/step/busy.h"

#include <math.h>
#include <stdlib.h>

enum {
    MAX_SAMPLE_STEPS = 24,
    MAX_SAMPLE_EXECUTIONS = 200 * 1000,
    MAX_PLACES = 64, /* of profile.idle, that a long gap is matched with */
    MIN_LONG_GAP_NS = 100 * 1000,
    MAX_SHORT_GAP_NS = 1000 * 1000,
    MIN_LAUNCHES = 4,
    MIN_BATCH_BYTES = 256 * 1024,
};

/* Of a step's wall time. */
static const double long_gap_share = 0.05, min_loader_share = 0.1, min_host_share = 0.2;

/* Host code in long gaps. */
struct long_gaps {
    double ns;
    size_t place; /* the first entry of profile.idle that holds some of it, or MAX_PLACES */
};

/* Sums over the sample. */
struct gap_sums {
    size_t step_count, long_count;
    double short_launch_ns, short_host_ns;
    struct long_gaps before_input, other;
    bool is_training;
};

static bool is_selected(const struct check_context *context, const struct idle_time *time)
{
    return !selection_filter(context->selection)->scope ||
           (time->scope && selection_has(context->selection, time->scope));
}

static void place_note(struct long_gaps *gaps, const struct step_profile *profile,
                       const struct idle_time *time)
{
    for (size_t i = 0; i < gaps->place && i < profile->idle_count; i++) {
        const struct idle_time *entry = &profile->idle[i];
        if (entry->cause == time->cause && entry->scope == time->scope && entry->line == time->line)
            gaps->place = i;
    }
}

/* Whether a gap, given by its first part, ends with the upload of a batch before the step computes,
 * and is longer than staging that at a byte a nanosecond would take. A gap at the step's end leads
 * to the next step's first work. `*next` moves on through the executions. */
static bool ends_with_input(const struct step_run *run, const struct gap_sums *sums,
                            const struct idle_interval *gap, int64_t first_compute_id, size_t *next)
{
    int64_t ns = gap->gap_end_ns;
    while (*next < run->execution_count && run->executions[*next].start_ns < ns)
        ++*next;
    bool is_at_end = ns >= end_ns_of(run->span->start_ns, run->span->wall_ns);
    size_t index = is_at_end ? 0 : *next;
    if (index == run->execution_count || (!is_at_end && run->executions[index].start_ns > ns))
        return false;
    const struct execution *work = &run->executions[index];
    if (work->id > first_compute_id)
        return false;
    return work->node->transfer && text_compare(work->node->transfer->direction, "HtoD") == 0 &&
           (sums->is_training || work->bytes >= MIN_BATCH_BYTES) &&
           ns - gap->start_ns > work->bytes;
}

/* The place of the step's first kernel or replay among the executions' ids. */
static int64_t first_compute_id_of(const struct step_run *run)
{
    int64_t id = run->launch_count > 0 ? run->launches->first_execution_id : INT64_MAX;
    for (size_t i = 0; i < run->execution_count && run->executions[i].id < id; i++)
        if (run->executions[i].node->kernel)
            return run->executions[i].id;
    return id;
}

static void run_gaps_add(struct gap_sums *sums, const struct check_context *context,
                         const struct step_run *run)
{
    const struct step_profile *profile = context->profile;
    double long_ns =
        fmin(fmax(long_gap_share * profile->wall_ns, MIN_LONG_GAP_NS), MAX_SHORT_GAP_NS);
    size_t device_index = device_index_of(context->trace, profile->device), count, next = 0;
    int64_t first_compute_id = first_compute_id_of(run);
    struct idle_interval *parts = step_idle_create(profile, run, &count);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && parts[end].device_index == parts[first].device_index &&
               parts[end].gap_end_ns == parts[first].gap_end_ns)
            end++;
        bool is_long = (double)(parts[first].gap_end_ns - parts[first].start_ns) >= long_ns;
        if (parts[first].device_index != device_index)
            continue;
        struct long_gaps *gaps =
            !is_long ? NULL
            : ends_with_input(run, sums, &parts[first], first_compute_id, &next)
                ? &sums->before_input
                : &sums->other;
        double host_ns = 0;
        for (size_t i = first; i < end; i++) {
            const struct idle_time *time = &parts[i].time;
            if (!is_selected(context, time))
                continue;
            if (!gaps && time->cause == IDLE_LAUNCH)
                sums->short_launch_ns += time->ns;
            if (time->cause == IDLE_HOST)
                host_ns += time->ns;
            if (gaps && time->cause == IDLE_HOST)
                place_note(gaps, profile, time);
        }
        *(gaps ? &gaps->ns : &sums->short_host_ns) += host_ns;
        sums->long_count += gaps && host_ns > 0;
    }
    free(parts);
    sums->step_count++;
}

/* A replay that was only counted would look like a gap, so steps with one are passed over. */
static bool sample_sum(struct gap_sums *sums, const struct check_context *context,
                       struct error *err)
{
    const struct step_kind *kind = context->profile->kind;
    if (kind->typical->detail == LAUNCH_COUNTED)
        return true;
    run_gaps_add(sums, context, context->typical);
    int64_t executions = kind->typical->execution_count;
    size_t count = kind->count < MAX_SAMPLE_STEPS ? kind->count : MAX_SAMPLE_STEPS;
    for (size_t i = 0; i < count && !error_is_set(err); i++) {
        const struct step_span *span = kind->steady[i * kind->count / count];
        if (span == kind->typical || step_span_flaws(span) > step_span_flaws(kind->typical))
            continue;
        executions = known_add(executions, span->execution_count);
        if (executions > MAX_SAMPLE_EXECUTIONS)
            break;
        struct step_run run;
        if (step_run_read(&run, context->findings->steps, span, err))
            run_gaps_add(sums, context, &run);
        step_run_free(&run);
    }
    return !error_is_set(err);
}

/* `place` may be NULL. */
static struct finding *advice_add(struct check_context *context, enum finding_kind kind,
                                  const struct idle_time *place, double ns, const char *detail)
{
    struct finding *finding = place && place->scope
                                  ? finding_add_at(context, kind, place->scope, detail)
                                  : finding_add(context, kind, "", detail);
    finding->is_advice = true;
    finding->saves_ns = ns;
    finding->count = 1;
    finding->file = place ? place->file : NULL;
    finding->line = place ? place->line : UNKNOWN;
    return finding;
}

static const struct idle_time *place_of(const struct step_profile *profile, struct long_gaps gaps)
{
    return gaps.place < MAX_PLACES ? &profile->idle[gaps.place] : NULL;
}

/* The finding lies in the innermost scope that holds all of the step's launches. */
static void launches_inspect(struct check_context *context, double idle_ns)
{
    const struct step_profile *profile = context->profile;
    double eager = 0, replays = 0;
    const struct node *scope = NULL;
    for (const struct call *call = profile->calls; call < profile->calls + profile->call_count;
         call++) {
        const struct node *node = call->node;
        bool is_replay = node->kind == NODE_GRAPH_LAUNCH;
        if (call->launch || !(is_replay || node_is_gpu_work(node)) || !(call->runs > 0) ||
            !call_is_selected(call, context->selection))
            continue;
        scope = eager + replays > 0 ? node_common_scope(scope, node->parent) : node->parent;
        *(is_replay ? &replays : &eager) += call->runs;
    }
    if (eager + replays < MIN_LAUNCHES || !(idle_ns >= min_host_share * profile->wall_ns))
        return;
    advice_add(context, FINDING_LAUNCH_BOUND, &(struct idle_time){.scope = scope, .line = UNKNOWN},
               idle_ns, "the GPU finishes each before the host has made the next")
        ->count = round(eager + replays);
}

bool idle_inspect(struct check_context *context, struct error *err)
{
    const struct step_profile *profile = context->profile;
    double by_cause[IDLE_CAUSE_COUNT] = {0};
    const struct idle_time *loader = NULL;
    for (size_t i = profile->idle_count; i-- > 0;) {
        const struct idle_time *time = &profile->idle[i];
        if (!is_selected(context, time))
            continue;
        by_cause[time->cause] += time->ns;
        loader = time->cause == IDLE_DATA_LOADER ? time : loader;
    }
    if (!(profile->wall_ns > 0) ||
        (profile->kind->count < 2 && profile->kind != profile->steps->chosen))
        return true;

    struct gap_sums sums = {.before_input.place = MAX_PLACES, .other.place = MAX_PLACES};
    for (size_t i = 0; i < profile->call_count; i++) {
        enum scope_role role = profile->roles[profile->calls[i].node->index];
        sums.is_training |= role == ROLE_BACKWARD || role == ROLE_OPTIMIZER;
    }
    if (!sample_sum(&sums, context, err))
        return false;
    double steps = fmax((double)sums.step_count, 1);
    double short_host_ns = fmin(sums.short_host_ns / steps, by_cause[IDLE_HOST]);
    launches_inspect(context,
                     short_host_ns + fmin(sums.short_launch_ns / steps, by_cause[IDLE_LAUNCH]));

    double sampled_ns = sums.before_input.ns + sums.other.ns;
    double long_ns = sampled_ns > 0 ? by_cause[IDLE_HOST] - short_host_ns : 0;
    double input_ns = loader || sampled_ns == 0 ? 0 : long_ns * sums.before_input.ns / sampled_ns;
    if (by_cause[IDLE_DATA_LOADER] >= min_loader_share * profile->wall_ns)
        advice_add(context, FINDING_LOADER_BOUND, loader, by_cause[IDLE_DATA_LOADER],
                   "the GPU is idle while the host is in the data loader");
    if (input_ns >= min_host_share * profile->wall_ns) {
        advice_add(
            context, FINDING_LOADER_BOUND, place_of(profile, sums.before_input), input_ns,
            "inferred from a long gap before a copy to the device, as no range marks the loader");
        long_ns -= input_ns;
    }
    if (long_ns >= min_host_share * profile->wall_ns)
        advice_add(context, FINDING_HOST_BOUND,
                   place_of(profile, sums.other.ns > 0 ? sums.other : sums.before_input), long_ns,
                   "the GPU has nothing to do meanwhile")
            ->count = fmax(round((double)sums.long_count / steps), 1);
    return true;
}
