#include "base/units.h"
#include "model/step/data_loss.h"
#include "report/caveats.h"
#include "report/header.h"
#include "report/reports.h"

#include <string.h>

enum {
    CHANGE_ROWS = 20,
    TIME_ROWS = 8,
};

static const char *const side_keys[SIDE_COUNT] = {"before", "after"};
static const char *const side_labels[SIDE_COUNT] = {"A", "B"};
static const char allocation_note[] =
    "allocated bytes are the driver's: a caching allocator hides its own";

static void side_add(struct section *object, const struct diff_input *side, const char *label)
{
    field_name(object, "trace", NULL, side->trace->path);
    field_name(object, "description", NULL, side->description);
    field_timing(object, NULL, side->timing);
    field_count(object, "timed_steps", NULL, (int64_t)side->timed_steps);
    field_count(object, "repeats", NULL, side->repeats);
    field_count(object, "warm_up_runs", NULL, side->warm_up_runs);
    step_object_add(object, side->step);

    struct field *step = field_parts(object, label);
    field_join(step, "%s: %s", side->trace->path, side->description);
    step_facts_join(step, side->step, side->timing);
}

/* The sentence that text has for a change, with its detail below. */
static void change_text_add(struct section *row, const struct change *change)
{
    const char *text = change->text;
    enum timing timing = change->timing[SIDE_A] | change->timing[SIDE_B];
    if (*change->scope)
        text = document_format(row, "%s %s %s", text, change->kind == CHANGE_MOVED ? "to" : "in",
                               change->scope);
    if (change->layers)
        text = document_format(row, "%s (%s in each of layers %s)", text,
                               amount_text(change->runs / (double)change->scope_count).text,
                               change->layers);
    if (timing_may_mix(timing) && !isnan(change_effect_ns(change)))
        text = document_format(row, "%s [%s times]", text, timing_name(timing));
    field_name(row, NULL, "change", text);

    if (change->kind == CHANGE_TIME)
        remark_join(&row->element, "%s: %s became %s", change->detail,
                    duration_text(known_round(change->gpu_ns[SIDE_A])).text,
                    duration_text(known_round(change->gpu_ns[SIDE_B])).text);
    else
        remark_join(&row->element, "%s", change->detail);
}

static void change_add(struct section *row, const struct change *change)
{
    field_name(row, "kind", NULL, change_kind_name(change->kind));
    field_name(row, "text", NULL, change->text);
    field_name(row, "op", NULL, *change->op ? change->op : NULL);
    field_amount(row, "count", NULL, TYPE_COUNT, change->first ? change->runs : NAN);
    field_path(row, "scope", NULL, change->scope);
    field_name(row, "layers", NULL, change->layers);
    field_name(row, "detail", NULL, change->detail);
    struct field *effect =
        field_duration(row, "effect_ns", "effect", known_round(change_effect_ns(change)));
    effect->is_difference = true;
    effect->element.style = effect->integer > 0 ? STYLE_RED : STYLE_GREEN;
    change_text_add(row, change);

    struct section *times = section_add(row, "gpu_ns", NULL);
    struct section *timings = section_add(row, "timing", NULL);
    for (int i = 0; i < SIDE_COUNT; i++) {
        field_duration(times, side_keys[i], NULL, known_round(change->gpu_ns[i]));
        field_name(timings, side_keys[i], NULL, timing_name(change->timing[i]));
    }
    struct section *nodes = list_add(row, "nodes", NULL);
    for (const struct instance *instance = change->first; instance; instance = instance->next) {
        struct section *node = row_add(nodes);
        for (int i = 0; i < SIDE_COUNT; i++)
            field_id(node, side_keys[i], NULL,
                     instance->work[i] ? instance->work[i]->node->id : UNKNOWN);
        if (instance->edge)
            field_id(node, "src", NULL, instance->edge->src->id);
        field_duration(node, "effect_ns", NULL, known_round(instance_effect_ns(instance)));
    }
}

static void changes_add(struct section *root, const char *key, const char *heading, size_t rows,
                        const struct change_list *list)
{
    struct section *table =
        table_add(root, key, heading, (struct table_options){.rows = rows, .is_csv = true});
    change_add(table_sample_row(table), &(struct change){.op = "", .scope = "", .detail = ""});
    for (size_t i = 0, needed = table_reserve(table, list->count); i < needed; i++)
        change_add(row_add(table), &list->items[i]);
}

/* A row of the text's table of totals, whose first column has the heading `period`. */
static struct section *total_row_add(struct section *table, const char *period, const char *name,
                                     enum field_type type, double before, double after)
{
    struct section *row = row_add(table);
    field_name(row, NULL, period, name);
    field_real(row, NULL, side_labels[SIDE_A], type, before);
    field_real(row, NULL, side_labels[SIDE_B], type, after);
    return row;
}

static void measure_add(struct section *object, struct section *table, const char *period,
                        const char *name, const struct diff *diff, enum step_measure measure)
{
    double before_ns = diff->sides[SIDE_A].times[measure].ns,
           after_ns = diff->sides[SIDE_B].times[measure].ns;
    struct time_shift shift = diff_time_shift(diff, measure);
    field_duration(object, "before", NULL, known_round(before_ns));
    field_duration(object, "after", NULL, known_round(after_ns));
    field_duration(object, "noise", NULL, known_round(shift.noise_ns));
    field_real(object, "slowdown_percent", NULL, TYPE_NUMBER, 100 * shift.ratio);
    if (isnan(before_ns) && isnan(after_ns))
        return;

    struct section *row = total_row_add(table, period, name, TYPE_DURATION, before_ns, after_ns);
    field_real(row, NULL, "change", TYPE_SHARE, shift.ratio)->is_difference = true;
    struct field *verdict = field_parts(row, "");
    if (isnan(shift.delta_ns))
        field_join(verdict, "not measured in both");
    else if (isnan(shift.noise_ns))
        field_join(verdict, "too few steps to tell the noise");
    else
        field_join(verdict, "%s the noise of %s",
                   fabs(shift.delta_ns) > shift.noise_ns ? "beyond" : "within",
                   duration_text(known_round(shift.noise_ns)).text);
}

static bool amounts_differ(const double amounts[SIDE_COUNT])
{
    return fabs(amounts[SIDE_B] - amounts[SIDE_A]) >= 0.005;
}

static void amounts_add(struct section *table, const char *period, const char *name,
                        enum field_type type, const double amounts[SIDE_COUNT])
{
    struct section *row =
        total_row_add(table, period, name, type, amounts[SIDE_A], amounts[SIDE_B]);
    if (amounts_differ(amounts))
        field_real(row, NULL, "change", type, amounts[SIDE_B] - amounts[SIDE_A])->is_difference =
            true;
}

/* JSON has each. For a count, text has the sum, and under it the parts that differ. */
static void totals_add(struct section *list, struct section *table, const char *period,
                       const char *name, const struct diff *diff, enum total_kind kind)
{
    const struct total *end = diff->totals + diff->total_count;
    double sums[SIDE_COUNT] = {0};
    for (const struct total *total = diff->totals; total < end; total++) {
        if (total->kind != kind)
            continue;
        struct section *row = row_add(list);
        field_name(row, "name", NULL, total->name);
        for (int i = 0; i < SIDE_COUNT; i++) {
            field_amount(row, side_keys[i], NULL, TYPE_COUNT, total->amounts[i]);
            sums[i] += total->amounts[i];
        }
    }
    if (kind != TOTAL_BYTES)
        amounts_add(table, period, name, TYPE_COUNT, sums);
    for (const struct total *total = diff->totals; total < end; total++) {
        if (total->kind == kind && kind == TOTAL_BYTES)
            amounts_add(table, period, document_format(table, "%s %s", name, total->name),
                        TYPE_BYTES, total->amounts);
        else if (total->kind == kind && amounts_differ(total->amounts))
            amounts_add(table, period, document_format(table, "  %s", total->name), TYPE_COUNT,
                        total->amounts);
    }
}

static void step_totals_add(struct section *root, const struct diff *diff)
{
    const char *period = diff->sides[SIDE_A].step->kind == STEP_NONE ? "in all" : "in a step";
    struct section *table = table_add(root, NULL, "", (struct table_options){0});
    measure_add(section_add(root, "summed_ns", NULL), table, period, "GPU time, summed", diff,
                STEP_SUMMED);
    measure_add(section_add(root, "elapsed_ns", NULL), table, period, "GPU time, elapsed", diff,
                STEP_ELAPSED);
    totals_add(list_add(root, "ops", NULL), table, period, "operations", diff, TOTAL_OPS);
    totals_add(list_add(root, "casts", NULL), table, period, "casts", diff, TOTAL_CASTS);
    totals_add(list_add(root, "bytes", NULL), table, period, "bytes", diff, TOTAL_BYTES);
    field_name(root, "bytes_note", NULL, allocation_note);

    if (diff->by_ops) {
        field_null(root, "edges");
        return;
    }
    struct section *edges = section_add(root, "edges", NULL);
    int64_t added = (int64_t)diff->edges_added, removed = (int64_t)diff->edges_removed;
    field_count(edges, "added", NULL, added);
    field_count(edges, "removed", NULL, removed);
    if (diff->changes.count > 0 && added + removed > 0)
        sentence_add(edges, STYLE_PLAIN, "  edges: %s added, %s removed", count_text(added).text,
                     count_text(removed).text);
}

static bool meta_differs(const struct diff *diff, const char *key)
{
    const char *before = trace_meta(diff->sides[SIDE_A].trace, key);
    const char *after = trace_meta(diff->sides[SIDE_B].trace, key);
    return before && after && strcmp(before, after) != 0;
}

static void notes_add(struct section *notes, const struct diff *diff)
{
    enum timing before = diff->sides[SIDE_A].timing, after = diff->sides[SIDE_B].timing;
    field_flag(notes, "mixes_timings", diff_mixes_timings(diff));
    field_name(notes, "aligned_by", NULL, diff->by_ops ? "op" : "scope");
    if ((before | after) == TIMING_UNKNOWN)
        warning_add(notes, "these times may set eager work against replayed work");
    else if (before != after && diff_mixes_timings(diff))
        warning_add(notes, "these times set eager work against replayed work");
    else if (diff_mixes_timings(diff))
        note_add(notes, "a step's time adds up eager and replayed work");
    if (diff_has_roaming_stalls(diff))
        warning_add(
            notes, "the time moved by stalls that hit other work in each step, as on a shared GPU");
    if (meta_differs(diff, "gpu"))
        warning_add(notes, "the runs were made on different models of GPU");
    if (meta_differs(diff, "mode"))
        warning_add(notes, "the runs were recorded with a different --mode");
    if (diff_has_uncounted_work(diff))
        note_add(notes,
                 "uncounted work in conditionals is taken to run once a replay, in both runs");
    if (diff->sides[SIDE_A].step->kind == STEP_NONE)
        note_add(notes, "a run has no step, so totals are compared; --step names one");
    if (diff->by_ops)
        note_add(notes, "the scopes do not match, so work is paired by layer and op, and edges are "
                        "not compared");
    note_add(notes, "%s", allocation_note);
}

/* `object` is the side's own, for JSON. */
static void side_notes_add(struct section *notes, struct section *object,
                           const struct diff_input *side, const char *label)
{
    double share = step_time_share(side->step);
    struct caveats caveats = trace_caveats(side->trace, &notes->element.document->arena);
    field_real(object, "time_share", NULL, TYPE_SHARE, share);
    caveat_list_add(object, caveats);
    if (side->warm_up_runs > 0)
        note_add(notes, "left out of %s as warm-up: %s run%s of work that most steps lack", label,
                 count_text(side->warm_up_runs).text, plural(side->warm_up_runs));
    if (share < 0.75)
        note_add(notes, "%s of %s's GPU time lies outside the step and is not compared",
                 percent_text(1 - share).text, label);
    caveat_lines_add(notes, caveats, label);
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

    const char *text = count > 0      ? document_format(notes, "%s difference%s of structure.",
                                                        count_text(count).text, plural(count))
                       : diff->by_ops ? "Same operations, under other scopes."
                                      : "Same structure.";
    for (int i = 0; i < SIDE_COUNT; i++)
        if (trace_has_losses(diff->sides[i].trace))
            text = document_format(notes, "%s The data that %s lacks may %s.", text, side_labels[i],
                                   count > 0 ? "be the cause" : "hide differences");
    if (!isnan(diff->max_slowdown))
        text =
            document_format(notes,
                            is_too_slow ? "%s B is slower by more than %g%%."
                                        : "%s No slowdown is both over %g%% and beyond the noise.",
                            text, 100 * diff->max_slowdown);
    sentence_add(notes, count > 0 || is_too_slow ? STYLE_BOLD : STYLE_GREEN, "%s", text);
}

struct document *diff_document(const struct diff *diff, const struct report_options *options)
{
    struct document *document = document_create("diff", options);
    struct section *root = &document->root, *sides[SIDE_COUNT];
    for (int i = 0; i < SIDE_COUNT; i++) {
        sides[i] = section_add(root, side_keys[i], NULL);
        side_add(sides[i], &diff->sides[i], side_labels[i]);
    }
    changes_add(root, "changes",
                options->sort ? "Structure" : "Structure, largest effect on GPU time first",
                CHANGE_ROWS, &diff->changes);
    changes_add(root, "times", "The same work, in a time beyond the noise", TIME_ROWS,
                &diff->times);
    step_totals_add(root, diff);

    struct section *notes = section_add(root, NULL, "");
    notes_add(notes, diff);
    for (int i = 0; i < SIDE_COUNT; i++)
        side_notes_add(notes, sides[i], &diff->sides[i], side_labels[i]);
    verdict_add(notes, diff);
    return document;
}
