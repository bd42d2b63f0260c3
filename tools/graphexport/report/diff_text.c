#include "analysis/diff/diff.h"
#include "base/escape.h"
#include "base/rate.h"
#include "model/step/data_loss.h"
#include "report/caveats.h"

#include <math.h>
#include <string.h>

enum {
    MAX_CHANGES = 20,
    MAX_TIMES = 8,
    MAX_TEXT_COLUMNS = 300,
    NAME_COLUMNS = 30,
};

static const char side_letters[] = "AB";

static void clipped_write(FILE *out, const char *text)
{
    text_write_clipped(out, text, TEXT_TERMINAL, MAX_TEXT_COLUMNS);
}

static void styled_write(const struct output *output, enum style style, const char *text)
{
    fprintf(output->file, "%s%s%s", output_style(output, style), text,
            output_style(output, STYLE_PLAIN));
}

static void side_write(const struct output *output, const struct diff_input *side, char letter)
{
    FILE *out = output->file;
    styled_write(output, STYLE_BOLD, (char[]){letter, ' ', ' ', '\0'});
    clipped_write(out, side->trace->path);
    fputs(": ", out);
    clipped_write(out, side->description);
    if (side->step->kind != STEP_NONE)
        fprintf(out, "; %s %s%s", count_text(side->step->count).text,
                side->step->graph ? "replay" : "step", plural(side->step->count));
    if (step_ending_text(side->step))
        fprintf(out, "; %s", step_ending_text(side->step));
    if (side->timing != TIMING_NONE)
        fprintf(out, "; %s", timing_name(side->timing));
    fputc('\n', out);
}

static void change_write(const struct output *output, const struct change *change)
{
    FILE *out = output->file;
    double effect_ns = change_effect_ns(change);
    fprintf(out, "%s%10s%s  ", output_style(output, effect_ns > 0 ? STYLE_RED : STYLE_GREEN),
            isnan(effect_ns) ? ""
                             : signed_text(effect_ns, duration_text(known_round(effect_ns))).text,
            output_style(output, STYLE_PLAIN));
    clipped_write(out, change->text);
    if (*change->scope) {
        fputs(change->kind == CHANGE_MOVED ? " to " : " in ", out);
        clipped_write(out, change->scope);
    }
    if (change->layers) {
        fprintf(out, " (%s in each of layers ",
                rate_text(change->runs / (double)change->scope_count).text);
        clipped_write(out, change->layers);
        fputc(')', out);
    }
    if ((change->timing[SIDE_A] | change->timing[SIDE_B]) == TIMING_MIXED && !isnan(effect_ns))
        styled_write(output, STYLE_YELLOW, " [eager and replayed times]");
    if ((change->timing[SIDE_A] | change->timing[SIDE_B]) == TIMING_UNKNOWN && !isnan(effect_ns))
        styled_write(output, STYLE_YELLOW, " [eager or replayed times]");
    fputc('\n', out);
    if (!*change->detail)
        return;
    fprintf(out, "%12s%s", "", output_style(output, STYLE_DIM));
    clipped_write(out, change->detail);
    if (change->kind == CHANGE_TIME)
        fprintf(out, ": %s became %s", duration_text(known_round(change->gpu_ns[SIDE_A])).text,
                duration_text(known_round(change->gpu_ns[SIDE_B])).text);
    fprintf(out, "%s\n", output_style(output, STYLE_PLAIN));
}

static void changes_write(const struct output *output, const struct change_list *list,
                          const char *heading, size_t max_count)
{
    if (list->count == 0)
        return;
    fputc('\n', output->file);
    styled_write(output, STYLE_BOLD, heading);
    fputc('\n', output->file);
    for (size_t i = 0; i < list->count && i < max_count; i++)
        change_write(output, &list->items[i]);
    if (list->count > max_count)
        fprintf(output->file, "%12sand %zu more, which --json lists\n", "",
                list->count - max_count);
}

static void row_write(FILE *out, const char *prefix, const char *name, struct quantity before,
                      struct quantity after, const char *change)
{
    fputs(prefix, out);
    text_write_padded(out, name, NAME_COLUMNS - strlen(prefix));
    fprintf(out, " %10s %10s", before.text, after.text);
    if (*change)
        fprintf(out, " %10s", change);
}

static void measure_write(FILE *out, const struct diff *diff, enum step_measure measure,
                          const char *name)
{
    double before_ns = diff->sides[SIDE_A].times[measure].ns;
    double after_ns = diff->sides[SIDE_B].times[measure].ns;
    if (isnan(before_ns) && isnan(after_ns))
        return;
    struct time_shift shift = diff_time_shift(diff, measure);
    row_write(out, "", name, duration_text(known_round(before_ns)),
              duration_text(known_round(after_ns)),
              signed_text(shift.ratio, percent_text(shift.ratio)).text);
    if (isnan(shift.delta_ns))
        fputs("  not measured in both\n", out);
    else if (isnan(shift.noise_ns))
        fputs("  too few steps to tell the noise\n", out);
    else
        fprintf(out, "  %s the noise of %s\n",
                fabs(shift.delta_ns) > shift.noise_ns ? "beyond" : "within",
                duration_text(known_round(shift.noise_ns)).text);
}

static struct quantity amount_text(enum total_kind kind, double amount)
{
    return kind == TOTAL_BYTES ? bytes_text(known_round(amount)) : rate_text(amount);
}

static bool total_differs(const struct total *total)
{
    return fabs(total->amounts[SIDE_B] - total->amounts[SIDE_A]) >= 0.005;
}

static void total_write(FILE *out, const char *prefix, const struct total *total)
{
    double delta = total->amounts[SIDE_B] - total->amounts[SIDE_A];
    row_write(out, prefix, total->name, amount_text(total->kind, total->amounts[SIDE_A]),
              amount_text(total->kind, total->amounts[SIDE_B]),
              total_differs(total) ? signed_text(delta, amount_text(total->kind, delta)).text : "");
    fputc('\n', out);
}

/* A row for the sum, and under it one for each part that differs. */
static void counts_write(FILE *out, const struct diff *diff, enum total_kind kind, const char *name)
{
    struct total sum = {.kind = kind, .name = name};
    for (size_t i = 0; i < diff->total_count; i++)
        for (int side = 0; side < SIDE_COUNT && diff->totals[i].kind == kind; side++)
            sum.amounts[side] += diff->totals[i].amounts[side];
    total_write(out, "", &sum);
    for (size_t i = 0; i < diff->total_count; i++)
        if (diff->totals[i].kind == kind && total_differs(&diff->totals[i]))
            total_write(out, "  ", &diff->totals[i]);
}

static void table_write(const struct output *output, const struct diff *diff)
{
    FILE *out = output->file;
    fprintf(out, "\n%s%-*s %10s %10s %10s%s\n", output_style(output, STYLE_BOLD), NAME_COLUMNS,
            diff->sides[SIDE_A].step->kind == STEP_NONE ? "In all" : "In a step", "A", "B",
            "change", output_style(output, STYLE_PLAIN));
    measure_write(out, diff, STEP_SUMMED, "GPU time, summed");
    measure_write(out, diff, STEP_ELAPSED, "GPU time, first to last");
    counts_write(out, diff, TOTAL_OPS, "operations");
    counts_write(out, diff, TOTAL_CASTS, "casts");
    for (size_t i = 0; i < diff->total_count; i++)
        if (diff->totals[i].kind == TOTAL_BYTES)
            total_write(out, "bytes ", &diff->totals[i]);
    if (diff->changes.count > 0 && diff->edges_added + diff->edges_removed > 0)
        fprintf(out, "edges: %s added, %s removed\n", count_text((int64_t)diff->edges_added).text,
                count_text((int64_t)diff->edges_removed).text);
}

static void note_write(const struct output *output, enum style style, const char *text)
{
    styled_write(output, style, style == STYLE_YELLOW ? "warning:" : "note:");
    fprintf(output->file, " %s\n", text);
}

static bool meta_differs(const struct diff *diff, const char *key)
{
    const char *before = trace_meta(diff->sides[SIDE_A].trace, key);
    const char *after = trace_meta(diff->sides[SIDE_B].trace, key);
    return before && after && strcmp(before, after) != 0;
}

static void side_notes_write(const struct output *output, const struct diff_input *side,
                             char letter)
{
    if (side->warm_up_runs > 0) {
        styled_write(output, STYLE_CYAN, "note:");
        fprintf(output->file, " left out of %c as warm-up: %s run%s of work that most steps lack\n",
                letter, count_text(side->warm_up_runs).text, plural(side->warm_up_runs));
    }
    double share = step_time_share(side->step);
    if (share < 0.75) {
        styled_write(output, STYLE_CYAN, "note:");
        fprintf(output->file, " %s of %c's GPU time lies outside the step and is not compared\n",
                percent_text(1 - share).text, letter);
    }
    if (caveats_exist(side->trace)) {
        fprintf(output->file, "About %c:\n", letter);
        caveats_write(output, side->trace);
    }
}

/* Whether the step's time moved much further than its work's medians add up to. */
static bool has_roaming_stalls(const struct diff *diff)
{
    double work_delta_ns = 0;
    for (int i = 0; i < SIDE_COUNT; i++)
        for (size_t k = 0; k < diff->sides[i].work_count; k++) {
            const struct work *work = &diff->sides[i].work[k];
            if (work->node->kernel && isnan(work->time.ns))
                return false;
            work_delta_ns += (i == SIDE_B ? 1 : -1) * work->runs * fmax(work->time.ns, 0);
        }
    struct time_shift shift = diff_time_shift(diff, STEP_SUMMED);
    return fabs(shift.ratio) > 0.1 && fabs(work_delta_ns) < fabs(shift.delta_ns) / 4 &&
           !isnan(shift.noise_ns);
}

static bool has_uncounted_work(const struct diff *diff)
{
    for (int i = 0; i < SIDE_COUNT; i++)
        for (size_t k = 0; k < diff->sides[i].work_count; k++)
            if (work_is_uncounted(&diff->sides[i].work[k]))
                return true;
    return false;
}

static void notes_write(const struct output *output, const struct diff *diff)
{
    fputc('\n', output->file);
    if ((diff->sides[SIDE_A].timing | diff->sides[SIDE_B].timing) == TIMING_UNKNOWN)
        note_write(output, STYLE_YELLOW, "these times may set eager work against replayed work");
    else if (diff->sides[SIDE_A].timing != diff->sides[SIDE_B].timing && diff_mixes_timings(diff))
        note_write(output, STYLE_YELLOW, "these times set eager work against replayed work");
    else if (diff_mixes_timings(diff))
        note_write(output, STYLE_CYAN, "a step's time adds up eager and replayed work");
    if (has_roaming_stalls(diff))
        note_write(output, STYLE_YELLOW,
                   "the time moved by stalls that hit other work in each step, as on a shared GPU");
    if (meta_differs(diff, "gpu"))
        note_write(output, STYLE_YELLOW, "the runs were made on different models of GPU");
    if (meta_differs(diff, "mode"))
        note_write(output, STYLE_YELLOW, "the runs were recorded with a different --mode");
    if (has_uncounted_work(diff))
        note_write(output, STYLE_CYAN,
                   "uncounted work in conditionals is taken to run once a replay, in both runs");
    if (diff->sides[SIDE_A].step->kind == STEP_NONE)
        note_write(output, STYLE_CYAN,
                   "a run has no step, so totals are compared; --step names one");
    if (diff->by_ops)
        note_write(output, STYLE_CYAN,
                   "the scopes do not match, so work is paired by layer and op, and edges are not "
                   "compared");
    note_write(output, STYLE_CYAN, DIFF_ALLOCATION_NOTE);
    for (int i = 0; i < SIDE_COUNT; i++)
        side_notes_write(output, &diff->sides[i], side_letters[i]);
}

static void verdict_write(const struct output *output, const struct diff *diff)
{
    FILE *out = output->file;
    int64_t count = (int64_t)diff->changes.count;
    bool is_too_slow = diff_is_too_slow(diff);
    fputs(output_style(output, count > 0 || is_too_slow ? STYLE_BOLD : STYLE_GREEN), out);
    if (count > 0)
        fprintf(out, "%s difference%s of structure.", count_text(count).text, plural(count));
    else
        fputs(diff->by_ops ? "Same operations, under other scopes." : "Same structure.", out);
    for (int i = 0; i < SIDE_COUNT; i++)
        if (trace_has_losses(diff->sides[i].trace))
            fprintf(out, " The gaps in %c may %s.", side_letters[i],
                    count > 0 ? "be the cause" : "hide differences");
    if (!isnan(diff->max_slowdown))
        fprintf(out,
                is_too_slow ? " B is slower by more than %g%%."
                            : " No slowdown is both over %g%% and beyond the noise.",
                100 * diff->max_slowdown);
    fprintf(out, "%s\n", output_style(output, STYLE_PLAIN));
}

void diff_write(const struct output *output, const struct diff *diff)
{
    for (int i = 0; i < SIDE_COUNT; i++)
        side_write(output, &diff->sides[i], side_letters[i]);
    changes_write(output, &diff->changes, "Structure, largest effect on GPU time first",
                  MAX_CHANGES);
    changes_write(output, &diff->times, "The same work, in a time beyond the noise", MAX_TIMES);
    table_write(output, diff);
    notes_write(output, diff);
    verdict_write(output, diff);
}
