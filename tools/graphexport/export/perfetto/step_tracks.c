/* What the model of a step adds to the timeline: the steps, each gap's cause, and the counters. */
#include "base/progress.h"
#include "export/perfetto/timeline.h"
#include "model/step/busy.h"
#include "model/step/concurrent_work.h"
#include "model/step/profile.h"

#include <stdlib.h>

enum {
    MIN_GAP_NS = 5000 /* shorter ones lie between most kernels, and would double the file */
};

static void step_write(struct timeline *timeline, const struct steps *steps,
                       const struct step_span *span, int64_t exposed_ns)
{
    static const char *const states[] = {[STEP_STEADY] = "steady",
                                         [STEP_WARM_UP] = "warm-up",
                                         [STEP_PAUSED] = "paused",
                                         [STEP_INCOMPLETE] = "incomplete"};
    struct annotation_slice slice = {
        .category = "step",
        .name = span->kind->name,
        .start_ns = span->start_ns,
        .end_ns = span->start_ns + span->wall_ns,
        .arguments = json_pack("{sI ss so*}", "number", (json_int_t)(span - steps->spans) + 1,
                               "state", states[span->state], "exposed_communication_ns",
                               is_known(exposed_ns) ? json_known(exposed_ns) : NULL),
    };
    tracks_write_step(&timeline->tracks, &slice);
}

static void idle_write(struct timeline *timeline, const struct step_profile *profile,
                       const struct step_run *run)
{
    size_t count;
    struct idle_interval *all = step_idle_create(profile, run, &count);
    int64_t gap_start_ns = 0;
    for (const struct idle_interval *idle = all; idle && idle < all + count; idle++) {
        if (idle == all || idle[-1].gap_end_ns != idle->gap_end_ns ||
            idle[-1].device_index != idle->device_index)
            gap_start_ns = idle->start_ns;
        const struct idle_time *time = &idle->time;
        int64_t duration_ns = known_round(time->ns);
        if (idle->gap_end_ns - gap_start_ns < MIN_GAP_NS ||
            !time_window_has(&timeline->window, idle->start_ns, duration_ns))
            continue;
        struct annotation_slice slice = {
            .category = "idle",
            .name = idle_cause_name(time->cause),
            .start_ns = idle->start_ns,
            .end_ns = idle->start_ns + duration_ns,
            .arguments = json_pack("{so* so* so*}", "scope",
                                   time->scope ? json_text(time->scope->inner_path) : NULL, "file",
                                   time->file ? json_text(time->file) : NULL, "line",
                                   time->file ? json_known(time->line) : NULL),
        };
        tracks_write_idle(&timeline->tracks, timeline->trace->devices[idle->device_index].id,
                          &slice);
    }
    free(all);
}

static bool span_write(struct timeline *timeline, const struct step_profile *profile,
                       const struct step_span *span, bool communicates, struct error *err)
{
    if (!step_span_is_timed(span) || timeline->trace->device_count == 0) {
        step_write(timeline, profile->steps, span, UNKNOWN);
        return true;
    }
    struct step_run run;
    if (step_run_read(&run, profile->steps, span, err) &&
        concurrent_work_read(&run, profile->steps, err)) {
        struct busy busy = {0};
        step_write(timeline, profile->steps, span,
                   communicates ? step_times_of(&busy, timeline->trace, &run).exposed_ns : UNKNOWN);
        busy_free(&busy);
        idle_write(timeline, profile, &run);
        counters_write(timeline, &run);
    }
    step_run_free(&run);
    return !error_is_set(err);
}

bool steps_write(struct timeline *timeline, const struct steps *steps, struct error *err)
{
    struct step_profile *profile =
        step_profile_of(steps, &(const struct step_span *){steps->spans}, 1, err);
    struct progress progress = progress_begin("writing steps", (int64_t)steps->span_count);
    bool communicates = trace_communicates(steps->trace);
    const struct time_window *window = &timeline->window;
    for (size_t i = window->first_span; profile && i < steps->span_count &&
                                        i <= window->last_span && timeline_is_writable(timeline);
         i++) {
        const struct step_span *span = &steps->spans[i];
        progress_update(&progress, (int64_t)i);
        if (time_window_has(window, span->start_ns, span->wall_ns) &&
            !span_write(timeline, profile, span, communicates, err))
            break;
    }
    progress_end(&progress);
    step_profile_free(profile);
    return !error_is_set(err);
}
