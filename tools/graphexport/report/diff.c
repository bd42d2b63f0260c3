/* diff's wall times, notes and verdict. diff_parts.h has the rest. */
#include "base/units.h"
#include "model/step/data_loss.h"
#include "report/caveats.h"
#include "report/diff_parts.h"
#include "report/header.h"
#include "report/reports.h"

#include <inttypes.h>
#include <string.h>

enum {
    KIND_ROWS = 8,
    NAMED_KINDS = 3, /* in a note on those that are not compared */
};

const char *const side_keys[SIDE_COUNT] = {"before", "after"};
const char *const side_labels[SIDE_COUNT] = {"A", "B"};

const char *comparison_name(const struct comparison *comparison)
{
    return comparison->sides[SIDE_A]->kind->name;
}

static void wall_add(struct section *root, const struct diff *diff)
{
    const struct comparison *comparison = diff->comparisons;
    struct shift shift = comparison_shift(comparison, STEP_WALL);
    if (isnan(shift.delta))
        return;
    const struct diff_side *before = comparison->sides[SIDE_A], *after = comparison->sides[SIDE_B];
    struct field *wall = field_parts(root, "Wall time");
    wall->element.style = !shift_exceeds_noise(shift) ? STYLE_BOLD
                          : shift.delta > 0           ? STYLE_RED
                                                      : STYLE_GREEN;
    field_join(wall, "%s → %s %s", mean_time_text(before->times[STEP_WALL].mean).text,
               mean_time_text(after->times[STEP_WALL].mean).text,
               before->kind->source == SOURCE_NONE ? "in all" : "a step");
    if (fabs(shift.ratio) >= 0.001)
        field_join(wall, "%s%s", shift.ratio > 0 ? "+" : "", percent_text(shift.ratio).text);
    field_join(wall, "%s", noise_text(root, shift));
}

static int64_t warm_up_runs(const struct steps *steps)
{
    int64_t runs = 0;
    for (size_t i = 0; i < steps->span_count; i++)
        if (steps->spans[i].state == STEP_WARM_UP)
            runs = known_add(runs, steps->spans[i].execution_count);
    return runs;
}

/* NULL if the side is its kind's step. */
static const char *own_description(const struct section *any, const struct diff_side *side)
{
    if (side->unreplayed)
        return document_format(any, "graph %" PRId64 ", which was never replayed",
                               side->unreplayed->id);
    if (!side->repeated_scope)
        return NULL;
    return document_format(any, "one run of '%s', which graph %" PRId64 " holds %" PRId64 " times",
                           side->repeated_scope->inner_path, side->repeated_scope->graph->id,
                           side->repeats);
}

static void side_add(struct section *object, const struct diff_side *side, const char *label)
{
    const char *description = own_description(object, side);
    field_name(object, "trace", NULL, side->trace->path);
    field_name(object, "description", NULL,
               description ? description : step_description(side->kind).text);
    field_timing(object, NULL, side->timing);
    field_count(object, "timed_steps", NULL, (int64_t)side->profile->read_count);
    field_count(object, "repeats", NULL, side->repeats);
    field_count(object, "warm_up_runs", NULL, warm_up_runs(side->profile->steps));
    step_keys_add(section_add(object, "step", NULL), side->profile);

    struct field *line = field_parts(object, label);
    field_join(line, "%s", side->trace->path);
    if (description)
        field_join(line, "%s", description);
    else
        step_line_join(line, side->profile);
}

static void kind_add(struct section *row, const struct diff *diff,
                     const struct comparison *comparison)
{
    static const char *const count_labels[] = {"steps in A", "steps in B"};
    field_path(row, "name", "kind of step", comparison_name(comparison));
    struct section *names = section_add(row, "names", NULL);
    struct section *counts = section_add(row, "count", NULL);
    for (int i = 0; i < SIDE_COUNT; i++) {
        const struct step_kind *kind = comparison->sides[i]->kind;
        field_name(names, side_keys[i], NULL, kind->name);
        field_count(counts, side_keys[i], NULL, (int64_t)kind->count);
        field_count(row, NULL, count_labels[i], (int64_t)kind->count)->drop_order = 1;
    }
    for (int i = 0; i < SIDE_COUNT; i++)
        field_real(row, NULL, i == SIDE_A ? "wall in A" : "wall in B", TYPE_DURATION,
                   comparison->sides[i]->times[STEP_WALL].mean);
    struct shift shift = comparison_shift(comparison, STEP_WALL);
    field_real(row, NULL, "change", TYPE_SHARE, shift.ratio)->is_difference = true;
    field_join(field_parts(row, ""), "%s", noise_text(row, shift));
    if (isnan(diff->max_slowdown))
        field_null(row, "too_slow");
    else
        field_flag(row, "too_slow", comparison_is_too_slow(diff, comparison));
    diff_figures_add(row, comparison);
}

static void kinds_add(struct section *root, const struct diff *diff)
{
    struct section *table = table_add(root, "kinds", diff->comparison_count > 1 ? "" : NULL,
                                      (struct table_options){.rows = KIND_ROWS});
    for (size_t i = 0, needed = table_reserve(table, diff->comparison_count); i < needed; i++)
        kind_add(row_add(table), diff, &diff->comparisons[i]);
}

static bool meta_differs(const struct diff *diff, const char *key)
{
    const char *before = trace_meta(diff->runs[SIDE_A].trace, key);
    const char *after = trace_meta(diff->runs[SIDE_B].trace, key);
    return before && after && strcmp(before, after) != 0;
}

static void notes_add(struct section *notes, const struct diff *diff)
{
    const struct comparison *comparison = diff->comparisons;
    const struct diff_side *before = comparison->sides[SIDE_A], *after = comparison->sides[SIDE_B];
    field_flag(notes, "mixes_timings", comparison_mixes_timings(comparison));
    field_name(notes, "aligned_by", NULL, comparison->by_ops ? "op" : "scope");
    if ((before->timing | after->timing) == TIMING_UNKNOWN)
        warning_add(notes, "these times may set eager work against replayed work");
    else if (before->timing != after->timing && comparison_mixes_timings(comparison))
        warning_add(notes, "these times set eager work against replayed work");
    for (int i = 0; i < SIDE_COUNT; i++)
        stalls_warn(notes, comparison->sides[i]->profile, side_labels[i]);
    if (!step_profile_is_stalled(before->profile) && !step_profile_is_stalled(after->profile) &&
        comparison_has_roaming_stalls(comparison))
        warning_add(
            notes, "the time moved by stalls that hit other work in each step, as on a shared GPU");
    if (meta_differs(diff, "gpu"))
        warning_add(notes, "the runs were made on different models of GPU");
    if (meta_differs(diff, "mode"))
        warning_add(notes, "the runs were recorded with a different --mode");
    if (comparison_has_uncounted_work(comparison))
        note_add(notes,
                 "uncounted work in conditionals is taken to run once a replay, in both runs");
    if (before->kind->source == SOURCE_NONE && !before->unreplayed)
        note_add(notes, "a run has no step, so totals are compared; --step names one");
    if (comparison->by_ops)
        note_add(notes, "the scopes do not match, so work is paired by layer and op, and edges are "
                        "not compared");
    if (before->profile->is_estimated || after->profile->is_estimated)
        note_add(notes, "busy and idle times are estimated from the replays that were measured");
    else if (diff->idle_change_count > 0 &&
             (before->profile->is_idle_estimated || after->profile->is_idle_estimated))
        note_add(notes, "the causes of idle time are estimated");
}

static void unpaired_add(struct section *notes, struct section *object, const struct diff *diff,
                         enum side_name name)
{
    const struct diff_run *run = &diff->runs[name];
    struct section *list = list_add(object, "unpaired_kinds", NULL);
    struct strbuf names = {""};
    size_t count = 0;
    for (size_t i = 0; i < run->side_count && !diff->is_one_kind; i++) {
        const struct step_kind *kind = run->sides[i].kind;
        if (diff_compares_side(diff, &run->sides[i]))
            continue;
        field_name(list, NULL, NULL, kind->name);
        if (count++ < NAMED_KINDS)
            strbuf_add(&names, "%s%s of '%.100s'", count > 1 ? ", " : "",
                       count_text((int64_t)kind->count).text, kind->name);
    }
    if (count > NAMED_KINDS)
        strbuf_add(&names, " and %zu more kinds", count - NAMED_KINDS);
    if (count > 0)
        (diff_compares_side(diff, run->sides) ? note_add : warning_add)(
            notes, "steps of a kind that only %s has are not compared: %s", side_labels[name],
            names.text);
}

/* `object` is the run's own, for JSON. */
static void run_notes_add(struct section *notes, struct section *object, const struct diff *diff,
                          enum side_name name)
{
    double share = diff_time_share(diff, name);
    struct caveats caveats = trace_caveats(diff->runs[name].trace, &notes->element.document->arena);
    field_real(object, "time_share", NULL, TYPE_SHARE, share);
    caveat_list_add(object, caveats);
    unpaired_add(notes, object, diff, name);
    if (share < 0.5 && !diff->is_one_kind)
        note_add(notes, "%s of %s's GPU time lies outside the steps that are compared",
                 percent_text(1 - share).text, side_labels[name]);
    caveat_lines_add(notes, caveats, side_labels[name]);
}

static const char *slowdown_text(const struct section *any, const struct diff *diff)
{
    double limit = 100 * diff->max_slowdown;
    const struct comparison *first = NULL;
    size_t count = 0;
    for (size_t i = diff->comparison_count; i-- > 0;)
        if (comparison_is_too_slow(diff, &diff->comparisons[i])) {
            first = &diff->comparisons[i];
            count++;
        }
    if (!first)
        return document_format(any, "No slowdown is both over %g%% and beyond the noise.", limit);
    if (count == diff->comparison_count)
        return document_format(any, "B is slower by more than %g%%.", limit);
    return document_format(any, "B is slower by more than %g%% in %s'%s'.", limit,
                           count > 1 ? document_format(any, "%zu kinds of step, such as ", count)
                                     : "steps of ",
                           comparison_name(first));
}

static void verdict_add(struct section *notes, const struct diff *diff)
{
    int64_t count = (int64_t)diff->changes.count;
    bool is_too_slow = diff_is_too_slow(diff);
    field_flag(notes, "same_structure", count == 0);
    if (isnan(diff->max_slowdown))
        field_null(notes, "too_slow");
    else
        field_flag(notes, "too_slow", is_too_slow);

    const char *text = count > 0 ? document_format(notes, "%s difference%s of structure.",
                                                   count_text(count).text, plural(count))
                       : diff->comparisons->by_ops ? "Same operations, under other scopes."
                                                   : "Same structure.";
    for (int i = 0; i < SIDE_COUNT; i++)
        if (trace_has_losses(diff->runs[i].trace))
            text = document_format(notes, "%s The data that %s lacks may %s.", text, side_labels[i],
                                   count > 0 ? "be the cause" : "hide differences");
    if (!isnan(diff->max_slowdown))
        text = document_format(notes, "%s %s", text, slowdown_text(notes, diff));
    sentence_add(notes, count > 0 || is_too_slow ? STYLE_BOLD : STYLE_GREEN, "%s", text);
}

struct document *diff_document(const struct diff *diff, const struct report_options *options)
{
    struct document *document = document_create("diff", options);
    struct section *root = &document->root, *objects[SIDE_COUNT];
    wall_add(root, diff);
    for (int i = 0; i < SIDE_COUNT; i++) {
        objects[i] = section_add(root, side_keys[i], NULL);
        side_add(objects[i], diff->comparisons->sides[i], side_labels[i]);
    }
    filter_add(root, diff->runs[diff->runs[SIDE_A].selection ? SIDE_A : SIDE_B].selection);
    kinds_add(root, diff);
    diff_changes_add(root, diff);
    diff_figures_add(root, diff->comparisons);
    diff_totals_add(root, diff);

    struct section *notes = section_add(root, NULL, "");
    notes_add(notes, diff);
    for (enum side_name name = SIDE_A; name < SIDE_COUNT; name++)
        run_notes_add(notes, objects[name], diff, name);
    verdict_add(notes, diff);
    return document;
}
