#include "model/step/gap_causes.h"

enum {
    /* A launch that follows a sync within this time is part of the sync's cost. */
    RELAUNCH_NS = 100 * 1000,
};

struct gap_walk {
    const struct step_profile *profile;
    const struct host_timeline *host;
    struct idle_interval *intervals;
    size_t count, capacity;
    bool has_host_function;

    const struct gap *gap;
    double now_ns;                    /* since the gap's start */
    const struct node *next_work;     /* eager work or a graph_launch; may be NULL */
    const struct host_activity *sync; /* that the host has just left in the gap, or NULL */
};

/* In format 1 the syncs of one scope share a node, which has the line of the first of them. */
static bool has_own_line(const struct gap_walk *walk, const struct node *node)
{
    if (!walk->host->is_estimated || node->kind != NODE_SYNC)
        return true;
    int64_t turns =
        node->parent ? node->parent->stats.count : (int64_t)walk->profile->steps->span_count;
    return node->stats.count <= turns;
}

static void time_add(struct gap_walk *walk, enum idle_cause cause, double ns,
                     const struct node *scope, const struct node *line_of)
{
    if (!(ns > 0))
        return;
    struct source_line at = {NULL, UNKNOWN};
    if (line_of && has_own_line(walk, line_of))
        at = walk->profile->lines[line_of->index];
    APPEND(walk->intervals, walk->count, walk->capacity) = (struct idle_interval){
        .device_index = walk->gap->device_index,
        .start_ns = walk->gap->start_ns + (int64_t)walk->now_ns,
        .gap_end_ns = walk->gap->end_ns,
        .time = {cause, ns, scope, at.file, at.line,
                 at.file && line_of->kind == NODE_FUNCTION ? line_of->name : NULL},
    };
    walk->now_ns += ns;
}

/* But for a sync in this gap, the launch would have been made while the device was busy. */
static void launch_add(struct gap_walk *walk, double ns, const struct node *work)
{
    const struct node *node = walk->sync ? walk->sync->node : work;
    time_add(walk, walk->sync ? IDLE_SYNC : IDLE_LAUNCH, ns, node->parent, node);
}

static enum idle_cause cause_in_scope(const struct gap_walk *walk, const struct node *scope,
                                      enum idle_cause otherwise)
{
    enum scope_role role = scope ? walk->profile->roles[scope->index] : ROLE_NONE;
    return role == ROLE_DATA_LOADER ? IDLE_DATA_LOADER
           : role == ROLE_COMPILE   ? IDLE_COMPILE
                                    : otherwise;
}

/* A stretch of the host's time in which one scope run with a row is the innermost. */
struct stretch {
    int64_t start_ns, end_ns;
    const struct node *scope;
    const struct host_activity *series; /* of summed runs; may be NULL */
};

/* The scopes whose runs are summed get their shares of the time, and the stretch's gets the rest.
 */
static void shared_time_add(struct gap_walk *walk, enum idle_cause cause, double ns,
                            const struct stretch *stretch, const struct node *line_of)
{
    const struct host_activity *series = stretch->series;
    double left_ns = ns;
    for (size_t i = 0; series && i < series->sum_count && left_ns > 0; i++) {
        const struct summed_runs *sum = &walk->host->run->scope_runs.sums[series->first_sum + i];
        int64_t overlap_ns =
            earlier_ns(sum->end_ns, stretch->end_ns) - later_ns(sum->start_ns, stretch->start_ns);
        if (overlap_ns <= 0 || !summed_runs_may_be_under(sum, stretch->scope))
            continue;
        double share = walk->host->sum_shares[series->first_sum + i] * (double)overlap_ns /
                       (double)(stretch->end_ns - stretch->start_ns);
        double own_ns = fmin(share * ns, left_ns);
        time_add(walk, cause_in_scope(walk, sum->scope, cause), own_ns, sum->scope, line_of);
        left_ns -= own_ns;
    }
    time_add(walk, cause, left_ns, stretch->scope, line_of);
}

/* Charges what the host was doing from `ns` on, and returns when that changes. */
static int64_t host_stretch_add(struct gap_walk *walk, int64_t ns, int64_t end_ns)
{
    int64_t until_ns;
    const struct scope_run *run = scope_run_at(&walk->host->run->scope_runs, ns, &until_ns);
    const struct node *scope = run ? run->scope : NULL;
    until_ns = earlier_ns(until_ns, end_ns);
    const struct host_activity *sample = host_track_at(&walk->host->python, ns, &until_ns);
    const struct node *line_of = sample && sample->node ? sample->node : walk->next_work;
    enum idle_cause cause = cause_in_scope(walk, scope, IDLE_HOST);
    if (cause != IDLE_HOST) {
        time_add(walk, cause, (double)(until_ns - ns), scope, line_of);
        walk->sync = NULL;
        return until_ns;
    }

    const struct host_activity *call = host_track_at(&walk->host->calls, ns, &until_ns);
    if (call && call->cause == IDLE_LAUNCH) {
        launch_add(walk, (double)(until_ns - ns), call->node);
    } else if (call) {
        time_add(walk, call->cause, (double)(until_ns - ns), call->node->parent, call->node);
        walk->sync = call->cause == IDLE_SYNC ? call : walk->sync;
    } else {
        const struct host_activity *spans[HOST_SPAN_TRACKS];
        for (size_t i = 0; i < HOST_SPAN_TRACKS; i++)
            spans[i] = host_track_at(&walk->host->spans[i], ns, &until_ns);
        const struct host_activity *series = host_track_at(&walk->host->series, ns, &until_ns);
        struct stretch stretch = {ns, until_ns, scope, series};
        double length_ns = (double)(until_ns - ns), left_ns = length_ns;
        for (size_t i = 0; i < HOST_SPAN_TRACKS; i++) {
            if (!spans[i])
                continue;
            double spent_ns = fmin(spans[i]->density * length_ns, left_ns);
            shared_time_add(walk, spans[i]->cause, spent_ns, &stretch, walk->next_work);
            left_ns -= spent_ns;
        }
        shared_time_add(walk, IDLE_HOST, left_ns, &stretch, line_of);
    }
    if (walk->sync && until_ns - walk->sync->end_ns > RELAUNCH_NS)
        walk->sync = NULL;
    return until_ns;
}

/* Work that is launched on an idle device can wait only for another device, a host function, or a
 * node of its graph that is no GPU work. */
static bool may_wait(const struct gap_walk *walk, const struct busy_interval *work)
{
    return walk->profile->steps->trace->device_count > 1 || walk->has_host_function ||
           (work->launch && work->execution && work->execution->node->in_count > 0);
}

/* When the host had launched the work that ends the gap, and until when its latency lasts. */
static void launch_times_find(const struct gap_walk *walk, int64_t *launched_ns,
                              int64_t *latency_end_ns)
{
    const struct host_timeline *host = walk->host;
    const struct gap *gap = walk->gap;
    const struct busy_interval *next = gap->next;
    const struct launch *launch = next->launch;
    int64_t return_ns = launch ? host->replay_return_ns[launch - host->run->launches]
                               : host->eager_return_ns[next->execution - host->run->executions];
    bool is_queued = !launch && !is_known(next->execution->launched_ns) &&
                     gap->end_ns - gap->start_ns <= QUEUED_GAP_NS;
    if (!is_known(return_ns) || is_queued) {
        *launched_ns = *latency_end_ns = gap->start_ns;
        return;
    }
    *launched_ns = *latency_end_ns = return_ns + next->shift_ns;
    if (launch && next->execution && next->execution != launch->executions)
        return;
    if (*launched_ns >= gap->start_ns && !may_wait(walk, next))
        *latency_end_ns = gap->end_ns;
    else
        *latency_end_ns += LATENCY_NS;
}

/* A gap at the end of a loop's step is ended by the next step's first launch, for which this
 * step's stands. */
static const struct node *next_work_find(const struct step_run *run, const struct gap *gap)
{
    if (gap->next)
        return gap->next->launch ? gap->next->launch->node : gap->next->execution->node;
    if (!step_source_is_loop(run->span->kind->source))
        return NULL;
    if (run->launch_count > 0 &&
        (run->execution_count == 0 || run->launches->first_execution_id < run->executions->id))
        return run->launches->node;
    return run->execution_count > 0 ? run->executions->node : NULL;
}

static void gap_add(struct gap_walk *walk)
{
    const struct gap *gap = walk->gap;
    walk->now_ns = 0;
    walk->next_work = next_work_find(walk->host->run, gap);
    walk->sync = NULL;
    int64_t launched_ns = gap->end_ns, latency_end_ns = gap->end_ns;
    if (gap->next)
        launch_times_find(walk, &launched_ns, &latency_end_ns);

    int64_t ns = gap->start_ns, host_end_ns = earlier_ns(launched_ns, gap->end_ns);
    while (ns < host_end_ns)
        ns = host_stretch_add(walk, ns, host_end_ns);
    if (!gap->next)
        return;
    latency_end_ns = later_ns(ns, earlier_ns(latency_end_ns, gap->end_ns));
    launch_add(walk, (double)(latency_end_ns - ns), walk->next_work);
    time_add(walk, IDLE_DEPENDENCY, (double)(gap->end_ns - latency_end_ns), walk->next_work->parent,
             walk->next_work);
}

struct idle_interval *gap_causes_create(const struct step_profile *profile, const struct busy *busy,
                                        const struct host_timeline *host, size_t *count)
{
    struct gap_walk walk = {profile, host};
    for (size_t i = 0; i < host->run->host_call_count; i++)
        walk.has_host_function |= host->run->host_calls[i].node->kind == NODE_HOST;
    for (size_t i = 0; i < busy->gap_count; i++) {
        walk.gap = &busy->gaps[i];
        gap_add(&walk);
    }
    *count = walk.count;
    return walk.intervals;
}
