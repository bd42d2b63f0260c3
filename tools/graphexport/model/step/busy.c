#include "model/step/busy.h"

#include "model/step/concurrent_work.h"
#include "model/step/time_shares.h"

#include <stdlib.h>

/* A graph node's latest execution. Launch ids are unique, so those of other steps do no harm. */
struct node_end {
    int64_t launch_id, start_ns, end_ns;
};

struct boundary {
    size_t device_index;
    int64_t ns;
    struct busy_interval *interval;
    bool is_start;
};

size_t device_index_of(const struct trace *trace, int64_t device)
{
    const struct device *found = trace_device(trace, device);
    return found ? (size_t)(found - trace->devices) : 0;
}

static struct busy_interval *interval_add(struct busy *busy, struct busy_interval interval)
{
    APPEND(busy->intervals, busy->interval_count, busy->interval_capacity) = interval;
    return &busy->intervals[busy->interval_count - 1];
}

/* NULL if it has no times. */
static struct busy_interval *execution_add(struct busy *busy, const struct trace *trace,
                                           const struct execution *execution,
                                           const struct launch *launch)
{
    if (!is_known(execution->start_ns) || !is_known(execution->duration_ns))
        return NULL;
    return interval_add(busy, (struct busy_interval){
                                  .execution = execution,
                                  .launch = launch,
                                  .device_index = device_index_of(trace, execution->device),
                                  .start_ns = execution->start_ns,
                                  .end_ns = execution->start_ns + execution->duration_ns,
                                  .duration_ns = execution->duration_ns,
                              });
}

/* An interval that is left empty ends with its predecessor, so that its successors wait for both.
 */
static void interval_delay(struct busy_interval *interval, int64_t predecessor_end_ns)
{
    interval->start_ns = later_ns(interval->start_ns, predecessor_end_ns);
    interval->end_ns = later_ns(interval->end_ns, interval->start_ns);
}

static int stream_compare(const struct execution *left, const struct execution *right)
{
    return ORDER_BY(COMPARE(left->device, right->device), COMPARE(left->context, right->context),
                    COMPARE(left->stream, right->stream));
}

static int by_stream_and_start(const void *left_item, const void *right_item)
{
    const struct busy_interval *left = left_item, *right = right_item;
    return ORDER_BY(stream_compare(left->execution, right->execution),
                    COMPARE(left->start_ns, right->start_ns),
                    COMPARE(left->execution, right->execution));
}

static void eager_list(struct busy *busy, const struct trace *trace, const struct step_run *run)
{
    for (size_t i = 0; i < run->execution_count; i++)
        execution_add(busy, trace, &run->executions[i], NULL);
    if (busy->interval_count < 2)
        return;
    struct busy_interval *all = busy->intervals;
    qsort(all, busy->interval_count, sizeof *all, by_stream_and_start);
    for (size_t i = 1; i < busy->interval_count; i++)
        if (is_known(all[i].execution->stream) &&
            stream_compare(all[i - 1].execution, all[i].execution) == 0)
            interval_delay(&all[i], all[i - 1].end_ns);
}

/* Where the trace is known to hold false ends, they show as a replay that outlasts its step. */
static bool has_false_ends(const struct trace *trace, const struct step_span *span,
                           const struct launch *launch)
{
    int64_t step_end_ns = end_ns_of(span->start_ns, span->wall_ns);
    return is_known(step_end_ns) && trace_diagnostic(trace, "impossible_times") &&
           end_ns_of(launch->start_ns, launch->duration_ns) > step_end_ns;
}

static void replay_list(struct busy *busy, const struct trace *trace, const struct step_span *span,
                        const struct launch *launch)
{
    bool is_false = has_false_ends(trace, span, launch);
    busy->has_false_ends |= is_false;
    for (size_t i = 0; i < launch->execution_count; i++) {
        const struct execution *execution = &launch->executions[i];
        struct busy_interval *interval = execution_add(busy, trace, execution, launch);
        if (!interval)
            continue;
        if (is_false) {
            const struct execution *next = execution + (i + 1 < launch->execution_count);
            interval->end_ns = later_ns(next->start_ns, interval->start_ns);
            interval->duration_ns = interval->end_ns - interval->start_ns;
        }
        const struct node *node = execution->node;
        for (size_t k = 0; k < node->in_count && node->graph->id != 0; k++) {
            const struct node *source = node->in[k]->src;
            const struct node_end *before = &busy->node_ends[source->index];
            if (node->in[k]->kind == EDGE_DEPENDS && before->launch_id == launch->id &&
                before->start_ns <= execution->start_ns && source->device == node->device)
                interval_delay(interval, before->end_ns);
        }
        busy->node_ends[node->index] =
            (struct node_end){launch->id, execution->start_ns, interval->end_ns};
    }
}

void busy_list(struct busy *busy, const struct trace *trace, const struct step_run *run)
{
    busy->interval_count = busy->gap_count = 0;
    busy->has_false_ends = false;
    if (!busy->node_ends)
        busy->node_ends = memory_array(trace->node_count, sizeof *busy->node_ends);
    eager_list(busy, trace, run);
    for (size_t i = 0; i < run->launch_count; i++) {
        const struct launch *launch = &run->launches[i];
        replay_list(busy, trace, run->span, launch);
        int64_t end_ns = end_ns_of(launch->start_ns, launch->duration_ns);
        if (launch->detail == LAUNCH_WHOLE && launch->execution_count == 0 && is_known(end_ns))
            interval_add(busy, (struct busy_interval){
                                   .launch = launch,
                                   .device_index = device_index_of(trace, launch->device),
                                   .start_ns = launch->start_ns,
                                   .end_ns = end_ns,
                                   .duration_ns = launch->duration_ns,
                               });
    }
}

void busy_add_estimate(struct busy *busy, const struct launch *launch, size_t device_index,
                       int64_t start_ns, int64_t end_ns)
{
    interval_add(busy, (struct busy_interval){.launch = launch,
                                              .device_index = device_index,
                                              .start_ns = start_ns,
                                              .end_ns = end_ns,
                                              .is_estimate = true});
}

static const struct node *node_of(const struct busy_interval *interval)
{
    return interval->execution ? interval->execution->node : NULL;
}

void busy_expose(struct busy *busy, const struct trace *trace, const struct step_run *run)
{
    bool communicates = false;
    for (size_t i = 0; i < busy->interval_count && !communicates; i++)
        communicates =
            node_of(&busy->intervals[i]) && node_is_collective(node_of(&busy->intervals[i]));
    busy->exposed_ns = 0;
    if (!communicates)
        return;
    size_t count = busy->interval_count + run->concurrent_count;
    struct time_claim *claims = memory_array(count, sizeof *claims);
    for (size_t i = 0; i < busy->interval_count; i++) {
        const struct busy_interval *work = &busy->intervals[i];
        claims[i] = exposure_claim(node_of(work), work->device_index, work->start_ns, work->end_ns);
    }
    for (size_t i = 0; i < run->concurrent_count; i++) {
        const struct execution *work = &run->concurrent[i];
        claims[busy->interval_count + i] =
            exposure_claim(work->node, device_index_of(trace, work->device), work->start_ns,
                           work->start_ns + work->duration_ns);
    }
    time_share_out(claims, count);
    for (size_t i = 0; i < busy->interval_count; i++)
        busy->exposed_ns += busy->intervals[i].exposed_ns = claims[i].share_ns;
    free(claims);
}

static int64_t clamp(int64_t ns, int64_t low_ns, int64_t high_ns)
{
    return ns < low_ns ? low_ns : ns > high_ns ? high_ns : ns;
}

static void intervals_cut(struct busy *busy, int64_t start_ns, int64_t wall_ns)
{
    int64_t end_ns = start_ns + wall_ns;
    for (size_t i = 0, count = busy->interval_count; i < count; i++) {
        struct busy_interval early = busy->intervals[i];
        busy->intervals[i].start_ns = clamp(early.start_ns, start_ns, end_ns);
        busy->intervals[i].end_ns = clamp(early.end_ns, start_ns, end_ns);
        if (early.start_ns >= start_ns || early.is_estimate || wall_ns == 0)
            continue;
        int64_t early_end_ns = earlier_ns(early.end_ns, start_ns);
        int64_t length_ns = clamp(early_end_ns - early.start_ns, 0, wall_ns);
        early.end_ns = later_ns(end_ns - (start_ns - early_end_ns) % wall_ns, start_ns + length_ns);
        early.start_ns = early.end_ns - length_ns;
        early.shift_ns = early.end_ns - early_end_ns;
        early.duration_ns = 0;
        early.exposed_ns = 0;
        interval_add(busy, early);
    }
}

static int boundary_compare(const void *left_item, const void *right_item)
{
    const struct boundary *left = left_item, *right = right_item;
    if (left->device_index != right->device_index)
        return COMPARE(left->device_index, right->device_index);
    return left->ns != right->ns ? COMPARE(left->ns, right->ns)
                                 : COMPARE(left->interval, right->interval);
}

static void gap_add(struct busy *busy, struct gap gap)
{
    if (is_known(gap.start_ns) && gap.end_ns > gap.start_ns)
        APPEND(busy->gaps, busy->gap_count, busy->gap_capacity) = gap;
}

/* `share_ns` grows by each nanosecond over the number of intervals that are open in it. An interval
 * is charged what it grew by in between its two boundaries. */
static void device_charge(struct busy *busy, const struct boundary *boundaries, size_t count,
                          int64_t step_start_ns, int64_t step_end_ns)
{
    size_t open_count = 0, charged_count = 0, device_index = boundaries->device_index;
    double share_ns = 0;
    int64_t now_ns = step_start_ns;
    for (const struct boundary *at = boundaries; at < boundaries + count; at++) {
        if (open_count == 0 && is_known(step_end_ns))
            gap_add(busy, (struct gap){device_index, now_ns, at->ns, at->interval});
        share_ns = charged_count ? share_ns + (double)(at->ns - now_ns) / (double)charged_count : 0;
        now_ns = at->ns;
        open_count = at->is_start ? open_count + 1 : open_count - 1;
        if (at->interval->is_estimate)
            continue;
        charged_count = at->is_start ? charged_count + 1 : charged_count - 1;
        at->interval->charged_ns += at->is_start ? -share_ns : share_ns;
    }
    gap_add(busy, (struct gap){device_index, now_ns, step_end_ns, NULL});
}

void busy_charge(struct busy *busy, const struct step_span *span)
{
    int64_t step_end_ns = end_ns_of(span->start_ns, span->wall_ns);
    if (is_known(step_end_ns))
        intervals_cut(busy, span->start_ns, span->wall_ns);

    struct boundary *boundaries = memory_array(busy->interval_count, 2 * sizeof *boundaries);
    size_t count = 0;
    for (size_t i = 0; i < busy->interval_count; i++) {
        struct busy_interval *interval = &busy->intervals[i];
        if (interval->end_ns <= interval->start_ns)
            continue;
        boundaries[count++] =
            (struct boundary){interval->device_index, interval->start_ns, interval, true};
        boundaries[count++] =
            (struct boundary){interval->device_index, interval->end_ns, interval, false};
    }
    qsort(boundaries, count, sizeof *boundaries, boundary_compare);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && boundaries[end].device_index == boundaries[first].device_index)
            end++;
        device_charge(busy, boundaries + first, end - first, span->start_ns, step_end_ns);
    }
    free(boundaries);
}

/* Work that the program reported counts only if there is no other. */
static int64_t busiest_ns(const struct busy *busy, const struct trace *trace,
                          const struct step_run *run)
{
    double *device_ns = memory_array(trace->device_count + 1, sizeof *device_ns), most_ns = 0;
    for (size_t i = 0; i < busy->interval_count; i++)
        most_ns = fmax(most_ns,
                       device_ns[busy->intervals[i].device_index] += busy->intervals[i].charged_ns);
    free(device_ns);
    for (size_t i = 0; i < run->execution_count && busy->interval_count == 0; i++)
        real_add_to(&most_ns, known_real(run->executions[i].duration_ns));
    return known_round(most_ns);
}

struct step_times step_times_of(struct busy *busy, const struct trace *trace,
                                const struct step_run *run)
{
    if (!step_span_is_timed(run->span))
        return (struct step_times){UNKNOWN, UNKNOWN};
    busy_list(busy, trace, run);
    busy_expose(busy, trace, run);
    busy_charge(busy, run->span);
    return (struct step_times){
        .busy_ns = busiest_ns(busy, trace, run),
        .exposed_ns = run->span->detail == LAUNCH_NODES ? known_round(busy->exposed_ns) : UNKNOWN,
    };
}

bool step_times_read(struct step_times *times, struct busy *busy, const struct steps *steps,
                     const struct step_span *span, struct error *err)
{
    *times = (struct step_times){UNKNOWN, UNKNOWN};
    if (!step_span_is_timed(span))
        return true;
    struct step_run run;
    bool succeeded =
        step_run_read(&run, steps, span, err) && concurrent_work_read(&run, steps, err);
    if (succeeded)
        *times = step_times_of(busy, steps->trace, &run);
    step_run_free(&run);
    return succeeded;
}

void busy_free(struct busy *busy)
{
    free(busy->intervals);
    free(busy->gaps);
    free(busy->node_ends);
}
