#include "report/summary_step.h"

#include "base/units.h"
#include "model/step/description.h"
#include "report/caveats.h"
#include "report/communication.h"
#include "report/header.h"
#include "report/headroom_table.h"
#include "report/roofline.h"

#include <inttypes.h>
#include <string.h>

enum {
    IDLE_ROWS = 4,
    KIND_ROWS = 3,
    MAX_CAUSES = 4, /* on one line */
    MAX_WORK = 3,
};

static const double least_listed_part = 0.005; /* of the wall time */

static bool is_filtered(const struct summary *summary)
{
    return selection_filter(summary->selection)->scope;
}

static double steps_per_s(const struct step_profile *profile)
{
    return profile->wall_ns > 0 && step_source_is_loop(profile->kind->source)
               ? 1e9 / profile->wall_ns
               : NAN;
}

static void step_line_add(struct section *section, const struct summary *summary, bool keeps_step)
{
    const struct step_profile *profile = summary->profile;
    bool is_step = profile->kind->source != SOURCE_NONE;
    if (is_step || keeps_step)
        step_keys_add(section_add(section, "step", NULL), profile);
    else
        field_null(section, "step");

    struct field *line = field_parts(section, "Step");
    line->element.style = STYLE_BOLD;
    if (is_step)
        step_line_join(line, profile);
    else if (summary->whole_run)
        field_join(line, "none holds what is selected, so these are totals of the whole run");
    else
        field_join(line, "none: nothing repeats, so these are totals of the whole run");
}

static void wall_add(struct section *section, const struct step_profile *profile)
{
    const struct step_kind *kind = profile->kind;
    if (isnan(profile->wall_ns))
        return;
    struct field *line = field_parts(section, "Wall");
    field_join(line, "%s%s", mean_time_text(profile->wall_ns).text,
               kind->source == SOURCE_NONE ? ", from the first work to the last" : "");
    if (!isnan(steps_per_s(profile)))
        field_join(line, "%s steps a second", amount_text(steps_per_s(profile)).text);
    if (profile->step_count < 2)
        return;
    field_join(line, "median %s", duration_text(kind->median_wall_ns).text);
    if (kind->p95_wall_ns < kind->max_wall_ns)
        field_join(line, "p95 %s", duration_text(kind->p95_wall_ns).text);
    field_join(line, "max %s", duration_text(kind->max_wall_ns).text);
}

static void part_join(struct field *line, const char *prefix, double ns, double wall_ns)
{
    if (ns <= wall_ns && wall_ns > 0)
        field_join(line, "%s%s (%s)", prefix, mean_time_text(ns).text,
                   percent_text(ns / wall_ns).text);
    else
        field_join(line, "%s%s", prefix, mean_time_text(ns).text);
}

static void phases_add(struct section *section, struct field *line, const struct summary *summary)
{
    static const char *const names[PHASE_COUNT] = {"forward", "backward", "optimizer", "other"};
    struct section *list = list_add(section, "phases", NULL);
    for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
        int64_t ns = known_round(summary->phase_ns[phase]);
        if (ns <= 0)
            continue;
        bool is_inferred = phase == PHASE_FORWARD && summary->is_forward_inferred;
        struct section *row = row_add(list);
        field_name(row, "name", NULL, names[phase]);
        field_duration(row, "busy_ns", NULL, ns);
        field_name(row, "source", NULL, is_inferred || phase == PHASE_OTHER ? "inferred" : "range");
        if (line)
            field_join(line, "%s%s %s", names[phase], is_inferred ? " (inferred)" : "",
                       duration_text(ns).text);
    }
}

/* By operation, or by kernel if the largest has none. */
static void largest_work_join(struct field *line, const struct summary *summary)
{
    const struct breakdown *ops = &summary->by[BY_OP];
    const struct breakdown *by =
        ops->row_count > 0 && ops->rows->heaviest->op ? ops : &summary->by[BY_KERNEL];
    for (size_t i = 0; i < by->row_count && i < MAX_WORK && by->row_count > 1; i++) {
        const struct breakdown_row *row = &by->rows[i];
        bool is_mixed = timing_may_mix(summary->profile->timing) && row->timing == TIMING_EAGER;
        field_join(line, "%.*s%s %s%s", SUMMARY_NAME_WIDTH, row->short_name,
                   is_mixed ? " (eager)" : "",
                   summary->profile->is_estimated && row->timing != TIMING_EAGER ? "~" : "",
                   mean_time_text(row->gpu_ns).text);
    }
}

/* Names the phases of a training step, and else the largest operations. */
static void busy_add(struct section *section, const struct summary *summary)
{
    const struct step_profile *profile = summary->profile;
    const struct trace *trace = summary->trace;
    struct field *line = field_parts(section, "Busy");
    if (!isnan(profile->busy_ns))
        part_join(line,
                  profile->has_untimed_work ? "at least "
                  : profile->is_estimated   ? "~"
                                            : "",
                  profile->busy_ns, profile->wall_ns);
    if (trace->device_count > 1)
        field_join(line, "on GPU %" PRId64 ", the busiest", profile->device);

    bool has_parts = !is_filtered(summary) && trace->device_count <= 1 && profile->busy_ns > 0;
    phases_add(section, has_parts ? line : NULL, summary);
    if (has_parts && summary->phase_ns[PHASE_BACKWARD] + summary->phase_ns[PHASE_OPTIMIZER] == 0)
        largest_work_join(line, summary);
}

static void devices_add(struct section *section, const struct summary *summary)
{
    const struct step_profile *profile = summary->profile;
    const struct trace *trace = summary->trace;
    struct section *list = list_add(section, "step_devices", NULL);
    struct field *line = field_parts(section, "GPUs");
    for (size_t i = 0; i < trace->device_count; i++) {
        double busy_ns = profile->device_busy_ns[i];
        struct section *row = row_add(list);
        field_id(row, "id", NULL, trace->devices[i].id);
        field_duration(row, "busy_ns", NULL, known_round(busy_ns));
        field_duration(row, "idle_ns", NULL,
                       profile->has_untimed_work ? UNKNOWN
                                                 : known_round(profile->wall_ns - busy_ns));
        if (trace->device_count > 1)
            field_join(line, "%" PRId64 " busy %s", trace->devices[i].id,
                       mean_time_text(busy_ns).text);
    }
}

static void idle_line_add(struct section *section, const struct summary *summary)
{
    const struct step_profile *profile = summary->profile;
    double idle_ns = profile->wall_ns - profile->busy_ns;
    struct field *line = field_parts(section, "Idle");
    if (profile->has_untimed_work && !isnan(profile->wall_ns))
        field_join(line, "unknown, as some work was not measured");
    else if (idle_ns >= 0)
        part_join(line, profile->is_estimated ? "~" : "", idle_ns, profile->wall_ns);

    struct section *list = list_add(section, "idle_causes", NULL);
    double left_ns[IDLE_CAUSE_COUNT];
    memcpy(left_ns, summary->idle_ns, sizeof left_ns);
    for (size_t rank = 0; rank < IDLE_CAUSE_COUNT; rank++) {
        enum idle_cause largest = 0;
        for (enum idle_cause cause = 1; cause < IDLE_CAUSE_COUNT; cause++)
            largest = left_ns[cause] > left_ns[largest] ? cause : largest;
        double ns = left_ns[largest];
        left_ns[largest] = 0;
        if (ns == 0)
            break;
        struct section *row = row_add(list);
        field_name(row, "cause", NULL, idle_cause_name(largest));
        field_duration(row, "ns", NULL, known_round(ns));
        if (rank < MAX_CAUSES && profile->read_count > 0 &&
            ns >= least_listed_part * profile->wall_ns)
            field_join(line, "%s %s%s", idle_cause_name(largest),
                       profile->is_idle_estimated || largest == IDLE_TRACER ? "~" : "",
                       mean_time_text(ns).text);
    }
    field_flag(section, "idle_estimated", profile->is_idle_estimated);
}

static void host_add(struct section *object, const struct summary *summary)
{
    const struct step_profile *profile = summary->profile;
    double other_ns = profile->wall_ns - profile->blocked_ns - profile->launching_ns;
    other_ns = other_ns < 0 ? 0 : other_ns;
    field_duration(object, "launching_ns", NULL, known_round(profile->launching_ns));
    field_duration(object, "blocked_ns", NULL, known_round(profile->blocked_ns));
    field_duration(object, "other_ns", NULL, known_round(other_ns));
    if (!step_source_is_loop(profile->kind->source) || is_filtered(summary))
        return;
    struct field *line = field_parts(object, "Host");
    if (profile->launching_ns > 0)
        field_join(line, "~%s launching", mean_time_text(profile->launching_ns).text);
    if (profile->blocked_ns > 0)
        field_join(line, "%s blocked in syncs", mean_time_text(profile->blocked_ns).text);
    if (other_ns >= least_listed_part * profile->wall_ns)
        field_join(line, "~%s elsewhere", mean_time_text(other_ns).text);
}

static void count_join(struct field *facts, double runs, const char *one, const char *many)
{
    if (runs > 0)
        field_join(facts, "%s %s", amount_text(runs).text, runs == 1 ? one : many);
}

static void per_step_add(struct section *object, const struct summary *summary)
{
    const struct step_profile *profile = summary->profile;
    field_duration(object, "gpu_ns", NULL, known_round(summary->gpu_ns));
    field_duration(object, "host_ns", NULL, known_round(summary->host_ns));
    field_real(object, "kernels", NULL, TYPE_COUNT, summary->kernels);
    field_real(object, "copies", NULL, TYPE_COUNT, summary->copies);
    field_real(object, "replays", NULL, TYPE_COUNT, summary->replays);
    field_real(object, "syncs", NULL, TYPE_COUNT, summary->syncs);
    field_flag(object, "host_has_captures", false); /* both released, and now never so */
    field_flag(object, "shared_out", false);
    field_flag(object, "lacks_counts", summary->has_uncounted || summary->has_overflow);

    struct field *facts = field_parts(object, "Work");
    if (!isnan(summary->gpu_ns) && round(summary->gpu_ns) != profile->busy_ns)
        field_join(facts, "%s%s%s of GPU time", profile->has_untimed_work ? "at least " : "",
                   profile->is_estimated ? "~" : "", mean_time_text(summary->gpu_ns).text);
    count_join(facts, summary->kernels, "kernel", "kernels");
    count_join(facts, summary->copies, "copy", "copies");
    count_join(facts, profile->kind->source == SOURCE_REPLAY ? 0 : summary->replays, "replay",
               "replays");
    count_join(facts, summary->syncs, "sync", "syncs");
    if (summary->has_uncounted)
        field_join(facts, "uncounted work in conditionals");
    if (summary->has_overflow)
        field_join(facts, "uncounted work in (overflow)");
}

static void idle_place_add(struct section *row, const struct idle_time *time)
{
    field_path(row, "scope", NULL, time->scope ? time->scope->inner_path : NULL);
    field_name(row, "file", NULL, time->file);
    field_id(row, "line", NULL, time->file ? time->line : UNKNOWN);
    field_name(row, "function", NULL, time->function);
}

/* "before train.py:38": the line is that of the next launch, unless the host was in a call, or
 * was sampled. */
static const char *idle_line_text(const struct section *any, const struct idle_time *time)
{
    if (!time->file)
        return NULL;
    bool is_in_call = time->cause == IDLE_SYNC || time->cause == IDLE_ALLOC ||
                      time->cause == IDLE_LAUNCH || time->cause == IDLE_TRACER;
    const char *slash = strrchr(time->file, '/');
    const char *place = document_format(any, "%s:%" PRId64, slash ? slash + 1 : time->file,
                                        known_or(time->line, 0));
    if (time->function)
        return document_format(any, "at %s (%s, sampled)", place, time->function);
    return document_format(any, "%s %s", is_in_call ? "at" : "before", place);
}

static void excess_add(struct section *row, struct field *line, const struct excess *excess)
{
    const struct idle_time *idle = &excess->idle;
    field_duration(row, "ns", NULL, known_round(excess->ns));
    field_name(row, "cause", NULL, excess->work ? NULL : idle_cause_name(idle->cause));
    field_name(row, "work", NULL, excess->work ? excess->work->name : NULL);
    idle_place_add(row, excess->work ? &(struct idle_time){.scope = excess->work->parent} : idle);
    if (excess->work) {
        field_join(line, "+%s %.60s%s", mean_time_text(excess->ns).text, excess->work->short_name,
                   excess->runs >= 0.5
                       ? document_format(row, " (%s more)", amount_text(excess->runs).text)
                       : "");
        return;
    }
    bool has_one_place = 2 * idle->ns >= excess->ns;
    const char *at = has_one_place ? idle_line_text(row, idle) : NULL;
    if (!at && has_one_place && idle->scope)
        at = document_format(row, "in %.60s", idle->scope->name);
    field_join(line, "+%s %s%s%s", mean_time_text(excess->ns).text, idle_cause_name(idle->cause),
               at ? " " : "", at ? at : "");
}

static void slow_steps_add(struct section *section, const struct summary *summary)
{
    const struct slow_steps *slow = &summary->slow;
    if (slow->count == 0) {
        field_null(section, "slowest");
        return;
    }
    struct section *object = section_add(section, "slowest", NULL);
    field_count(object, "count", NULL, (int64_t)slow->count);
    field_duration(object, "wall_ns", NULL, known_round(slow->wall_ns));
    struct field *line = field_parts(object, is_filtered(summary) ? NULL : "Slowest");
    field_join(line, "%s step%s of %s", count_text((int64_t)slow->count).text,
               plural((int64_t)slow->count), mean_time_text(slow->wall_ns).text);
    struct section *list = list_add(object, "extra", NULL);
    for (size_t i = 0; i < slow->excess_count; i++)
        excess_add(row_add(list), line, &slow->excesses[i]);
}

static void left_out_add(struct section *object, const struct steps *steps)
{
    int64_t counts[STEP_INCOMPLETE + 1] = {0}, first_ns = UNKNOWN;
    for (const struct step_span *span = steps->spans; span < steps->spans + steps->span_count;
         span++) {
        counts[span->state]++;
        first_ns = span->state == STEP_STEADY ? earlier_ns(first_ns, span->start_ns) : first_ns;
    }
    bool has_start = step_source_is_loop(steps->chosen->source) && first_ns > 0;
    field_duration(object, "start_ns", NULL, has_start ? first_ns : UNKNOWN);
    field_count(object, "warm_up", NULL, counts[STEP_WARM_UP]);
    field_count(object, "paused", NULL, counts[STEP_PAUSED]);
    field_count(object, "pauses", NULL, (int64_t)steps->pause_count);
    field_duration(object, "pause_ns", NULL, steps->pause_ns);
    field_count(object, "incomplete", NULL, counts[STEP_INCOMPLETE]);

    struct field *line = field_parts(object, "Left out");
    if (has_start)
        field_join(line, "the first %s", duration_text(first_ns).text);
    if (counts[STEP_WARM_UP] > 0)
        field_join(line, "%s step%s of warm-up", count_text(counts[STEP_WARM_UP]).text,
                   plural(counts[STEP_WARM_UP]));
    if (counts[STEP_PAUSED] > 0)
        field_join(line, "%s step%s with a pause", count_text(counts[STEP_PAUSED]).text,
                   plural(counts[STEP_PAUSED]));
    if (steps->pause_count > 0)
        field_join(line, "%s in %s pause%s of the loop", duration_text(steps->pause_ns).text,
                   count_text((int64_t)steps->pause_count).text,
                   plural((int64_t)steps->pause_count));
}

static void idle_row_add(struct section *row, const struct step_profile *profile,
                         const struct idle_time *time)
{
    row_link(row, &time->scope, 1);
    field_name(row, "cause", "idle cause", idle_cause_name(time->cause));
    field_duration(row, "ns", "time", known_round(time->ns))->is_estimated =
        profile->is_idle_estimated || time->cause == IDLE_TRACER;
    field_real(row, "share", "of wall", TYPE_SHARE, time->ns / profile->wall_ns);
    field_name(row, NULL, "line", idle_line_text(row, time));
    field_path(row, NULL, "in", time->scope ? time->scope->inner_path : "(no scope)");
    idle_place_add(row, time);
}

static void idle_table_add(struct section *root, const struct summary *summary)
{
    const struct step_profile *profile = summary->profile;
    /* Without places, the line of causes has said it all. */
    bool has_places = root->element.document->options.is_unabridged;
    for (size_t i = 0; i < profile->idle_count && i < IDLE_ROWS; i++)
        has_places |= profile->idle[i].scope != profile->idle->scope || profile->idle[i].file;
    bool is_in_text = has_places && !is_filtered(summary);
    struct section *table =
        table_add(root, "idle", is_in_text ? "" : NULL,
                  (struct table_options){
                      .rows = IDLE_ROWS, .is_csv = true, .first_width = SUMMARY_NAME_WIDTH});
    idle_row_add(table_sample_row(table), profile, &(struct idle_time){0});
    double rest_ns = profile->wall_ns - profile->busy_ns;
    size_t needed = table_reserve(table, profile->idle_count);
    for (size_t i = 0; i < needed; i++) {
        idle_row_add(row_add(table), profile, &profile->idle[i]);
        rest_ns -= profile->idle[i].ns;
    }
    if (needed < profile->idle_count)
        remark_join(&table->element, "%s in all", mean_time_text(rest_ns).text);
}

static void other_kinds_add(struct section *root, const struct summary *summary)
{
    const struct steps *steps = summary->times->steps;
    struct section *table =
        table_add(root, "other_steps", is_filtered(summary) ? NULL : "",
                  (struct table_options){.rows = KIND_ROWS, .first_width = SUMMARY_NAME_WIDTH});
    for (size_t i = 0; i < steps->kind_count; i++) {
        const struct step_profile *profile = summary->times->profiles[i];
        if (!profile || profile == summary->profile)
            continue;
        struct section *row = row_add(table);
        row_link(row, &profile->kind->scope,
                 step_kind_has_range(profile->kind) || !profile->kind->graph);
        row_link_graph(row, profile->kind->graph);
        field_name(row, "name", "other step (--kind)", profile->kind->name);
        field_name(row, "source", NULL, step_source_name(profile->kind->source));
        field_count(row, "count", "steps", (int64_t)profile->step_count);
        field_real(row, "steps_per_s", "a second", TYPE_COUNT, steps_per_s(profile));
        field_duration(row, "wall_ns", "wall", known_round(profile->wall_ns));
        field_duration(row, "median_wall_ns", "median", profile->kind->median_wall_ns);
        struct field *busy = field_duration(row, "busy_ns", "busy", known_round(profile->busy_ns));
        busy->is_estimated = profile->is_estimated;
        busy->is_lower_bound = profile->has_untimed_work;
        field_amount(row, "kernels", "kernels", TYPE_COUNT, profile->kernels);
    }
}

void summary_step_add(struct section *root, const struct summary *summary, bool keeps_step)
{
    struct section *section = section_add(root, NULL, "");
    step_line_add(section, summary, keeps_step);
    wall_add(section, summary->profile);
    busy_add(section, summary);
    devices_add(section, summary);
    communication_line_add(section, &summary->communication, summary->profile);
    idle_line_add(section, summary);
    host_add(section_add(section, "host", NULL), summary);
    filter_add(section, summary->selection);
    per_step_add(section_add(section, "per_step", NULL), summary);
    roofline_lines_add(section, summary->trace, &summary->roofline);
    roofline_keys_add(section, &summary->roofline, 1);
    peaks_keys_add(section, summary->trace);
    slow_steps_add(section, summary);
    headroom_top_add(section, summary->headroom);
    left_out_add(section_add(section, "left_out", NULL), summary->profile->steps);
    idle_table_add(root, summary);
    collectives_table_add(root, "", &summary->communication, summary->profile->is_estimated);
    other_kinds_add(root, summary);
}

/* The main kind has most wall time, which among many kinds one stall can give it. */
static void rare_kind_warn(struct section *section, const struct summary *summary)
{
    const struct steps *steps = summary->times->steps;
    double all_ns = 0;
    for (size_t i = 0; i < steps->kind_count; i++)
        if (summary->times->profiles[i])
            real_add_to(&all_ns,
                        summary->times->profiles[i]->charged_ns * (double)steps->kinds[i].count);
    const struct step_kind *kind = summary->profile->kind;
    double share = summary->profile->charged_ns * (double)kind->count / all_ns;
    if (kind == steps->kinds && share < 0.1)
        warning_add(section,
                    "this kind of step has only %s of all steps' GPU time: --kind chooses another",
                    percent_text(share).text);
}

/* As where FSDP's range around each all-gather is all that names the layers. */
static bool steps_have_own_layers(const struct step_profile *profile)
{
    size_t count = 0;
    for (const struct call *call = profile->calls; call < profile->calls + profile->call_count;
         call++)
        count += call->node->kind == NODE_LAYER && !call->node->inferred && call->runs > 0 &&
                 call->node->stats.count == 1;
    return profile->kind->source == SOURCE_INFERRED && count >= 3 &&
           2 * count >= profile->step_count;
}

void summary_step_notes_add(struct section *section, const struct summary *summary)
{
    const struct step_profile *profile = summary->profile;
    if (profile->steps->is_unsettled)
        warning_add(section, "no step was steady, so warm-up is in these means");
    if (profile->has_untimed_work && !isnan(summary->gpu_ns))
        warning_add(section,
                    "some of this work was never measured: times and shares are of the rest");
    if (profile->is_estimated && profile->busy_ns == profile->wall_ns &&
        profile->charged_ns > 1.01 * profile->wall_ns * (double)summary->trace->device_count)
        warning_add(section, "wall time is too low, as the ends of counted replays are unknown");
    if (summary->time_share < 0.25)
        warning_add(section, "these steps hold only %s of the GPU time: `tree` shows all of it",
                    percent_text(summary->time_share).text);
    if (steps_have_own_layers(profile))
        warning_add(section, "each of these steps names another layer, so they are probably the "
                             "layers of one pass: record several passes");
    rare_kind_warn(section, summary);
    stalls_warn(section, profile, NULL);

    if (profile->is_estimated)
        note_add(section, ESTIMATE_NOTE);
    if (profile->read_count > 0 && profile->read_count < profile->step_count)
        note_add(section, "wall time is of all steps, and its parts are estimated from %s of them",
                 count_text((int64_t)profile->read_count).text);
    if (profile->kind->runs_side_by_side)
        note_add(section, "steps run side by side, so each counts with its share of the time");
    if (profile->has_whole_replays)
        note_add(section, "replays were timed as a whole, so the gaps in them count as busy");
    if (profile->read_count == 0 && profile->idle_count > 0)
        note_add(section, "these totals come from the aggregates, which give no idle causes");
    if (profile->lacks_launch_times && profile->idle_count > 0)
        note_add(section,
                 "idle causes are estimated, as this trace lacks the times of launch calls");
    if (summary->idle_ns[IDLE_TRACER] >= 0.05 * profile->wall_ns)
        note_add(section, "`tracer` is the cost of recording, which an untraced run does not pay");
}
