#include "analysis/source/listing.h"

#include "base/escape.h"
#include "base/units.h"
#include "trace/kernel_name.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    HOT_LINES_SHOWN = 10,
    STALLS_SHOWN = 3,
    NAME_COLUMNS = 40,
    MAX_PLACE_COLUMNS = 64,
    MAX_INDENT_LEVELS = 24,
    TEXT_COLUMNS = 100,
};

static struct quantity time_text(const struct kernel_use *use)
{
    bool lacks_runs = (use->untimed_count > 0 || use->has_uncounted) && use->total_ns > 0;
    struct quantity time;
    snprintf(time.text, sizeof time.text, "%s%s%.20s", lacks_runs ? ">" : "",
             use->estimated ? "~" : "", duration_text(use->total_ns).text);
    return time;
}

static struct quantity runs_text(const struct kernel_use *use)
{
    struct quantity runs;
    snprintf(runs.text, sizeof runs.text, "%s%.26s",
             use->has_uncounted && is_known(use->run_count) ? ">" : "",
             count_text(use->run_count).text);
    return runs;
}

/* At most 8 columns. */
static const char *timing_word(enum timing timing)
{
    return timing == TIMING_MIXED     ? "mixed"
           : timing == TIMING_UNKNOWN ? "unsure"
                                      : timing_name(timing);
}

static struct quantity share_text(int64_t part, int64_t whole)
{
    return percent_text(whole > 0 && is_known(part) ? (double)part / (double)whole : NAN);
}

static void write_place(FILE *out, const char *file, int64_t line)
{
    text_write(out, file, TEXT_TERMINAL);
    if (file && is_known(line))
        fprintf(out, ":%" PRId64, line);
}

/* "  kernels.cu:12", which the caller frees. */
static char *short_place(const char *file, int64_t line, int depth)
{
    if (!file)
        return memory_text("(no line)");
    const char *name = strrchr(file, '/') ? strrchr(file, '/') + 1 : file;
    int indent = 2 * (depth < MAX_INDENT_LEVELS ? depth : MAX_INDENT_LEVELS);
    if (!is_known(line))
        return memory_format("%*s%s", indent, "", name);
    return memory_format("%*s%s:%" PRId64, indent, "", name, line);
}

/* The columns of the widest place so far. Frees `place`. */
static size_t widen(size_t columns, char *place)
{
    size_t needed = text_columns(place);
    free(place);
    return needed > columns && needed <= MAX_PLACE_COLUMNS ? needed : columns;
}

/* Pads only if something follows. Frees `place`. */
static void write_place_and_text(FILE *out, char *place, size_t columns, const char *text)
{
    text_write(out, place, TEXT_TERMINAL);
    size_t used = text_columns(place);
    if (text) {
        fprintf(out, "%*s  ", used < columns ? (int)(columns - used) : 0, "");
        text_write_clipped(out, text + strspn(text, " \t"), TEXT_TERMINAL, TEXT_COLUMNS);
    }
    free(place);
}

static void write_heading(const struct output *output, const char *title, const char *remark)
{
    fprintf(output->file, "\n%s%s%s  %s\n", output_style(output, STYLE_BOLD), title,
            output_style(output, STYLE_PLAIN), remark);
}

static void write_fact(FILE *out, const char *label, const char *value)
{
    if (!value)
        return;
    fprintf(out, "  %-12s", label);
    text_write(out, value, TEXT_TERMINAL);
    fputc('\n', out);
}

static void write_identity(const struct output *output, const struct listing *listing)
{
    FILE *out = output->file;
    const struct kernel_use *use = &listing->use;
    fputs(output_style(output, STYLE_BOLD), out);
    text_write(out, use->function->name, TEXT_TERMINAL);
    fprintf(out, "%s\n", output_style(output, STYLE_PLAIN));
    if (use->function->file) {
        fputs("  defined at  ", out);
        write_place(out, use->function->file, use->function->line);
        fputc('\n', out);
    }
    write_fact(out, "code hash", use->function->code_hash);
    write_fact(out, "PTX hash", use->function->ptx_hash);
    fprintf(out, "  GPU time    %s in %s run%s of %s node%s", time_text(use).text,
            runs_text(use).text, plural(use->run_count), count_text(use->node_count).text,
            plural(use->node_count));
    if (use->timing != TIMING_NONE)
        fprintf(out, " · %s", timing_name(use->timing));
    if (use->untimed_count > 0)
        fprintf(out, " · %s of the runs left out, as unmeasured",
                count_text(use->untimed_count).text);
    if (use->has_uncounted)
        fputs(" · runs in conditionals left out, as uncounted", out);
    fputc('\n', out);
    for (size_t i = 0; i < listing->call_site_count; i++) {
        const struct call_site *site = &listing->call_sites[i];
        fputs("  called by   ", out);
        text_write_clipped(out, site->function, TEXT_TERMINAL, TEXT_COLUMNS);
        fputs(site->file ? " at " : "", out);
        write_place(out, site->file, site->line);
        fputc('\n', out);
    }
    write_fact(out, "no lines", listing->why_no_lines);
}

static void write_stalls(const struct output *output, const struct hot_line *line)
{
    fprintf(output->file, "%12s%s", "", output_style(output, STYLE_DIM));
    for (size_t i = 0; i < line->stall_count && i < STALLS_SHOWN; i++) {
        fputs(i ? ", " : "", output->file);
        text_write(output->file, line->stalls[i].reason, TEXT_TERMINAL);
        fprintf(output->file, " %s", share_text(line->stalls[i].samples, line->samples).text);
    }
    fprintf(output->file, "%s\n", output_style(output, STYLE_PLAIN));
}

static void write_hot_lines(const struct output *output, const struct listing *listing)
{
    char *remark = memory_format("%s sample%s of all launches of this kernel, not of one node",
                                 count_text(listing->samples).text, plural(listing->samples));
    write_heading(output, "Hot lines", remark);
    free(remark);

    const struct hot_line *lines = listing->hot_lines;
    size_t count = listing->hot_line_count, columns = 0;
    count = count < HOT_LINES_SHOWN ? count : HOT_LINES_SHOWN;
    for (size_t i = 0; i < count; i++)
        columns = widen(columns, short_place(lines[i].file, lines[i].line, 0));
    for (size_t i = 0; i < count; i++) {
        fprintf(output->file, "%8s  ", share_text(lines[i].samples, listing->samples).text);
        write_place_and_text(output->file, short_place(lines[i].file, lines[i].line, 0), columns,
                             lines[i].text);
        fputc('\n', output->file);
        write_stalls(output, &lines[i]);
    }
}

static void write_frame(const struct output *output, const struct listing *listing,
                        const struct listing_frame *frame, size_t columns)
{
    FILE *out = output->file;
    fprintf(out, "%8s  ", bytes_text(frame->code_bytes).text);
    if (listing->hot_line_count)
        fprintf(out, "%6s  ", share_text(frame->samples, listing->samples).text);
    write_place_and_text(out, short_place(frame->file, frame->line, frame->depth), columns,
                         frame->text);
    if (frame->inlined) {
        fprintf(out, "  %s[in ", output_style(output, STYLE_DIM));
        text_write(out, kernel_short_name(frame->inlined).text, TEXT_TERMINAL);
        fprintf(out, "]%s", output_style(output, STYLE_PLAIN));
    }
    fputc('\n', out);
}

static void write_frames(const struct output *output, const struct listing *listing, int depth)
{
    write_heading(output, "Lines",
                  listing->hot_line_count ? "code and samples, with what is inlined there"
                                          : "code, with what is inlined there");
    size_t columns = 0;
    const struct listing_frame *frame;
    for (frame = listing->first_frame; frame; frame = listing_next(frame, depth))
        columns = widen(columns, short_place(frame->file, frame->line, frame->depth));
    for (frame = listing->first_frame; frame; frame = listing_next(frame, depth))
        write_frame(output, listing, frame, columns);
}

void listing_write(const struct output *output, const struct listing *listing, int depth)
{
    write_identity(output, listing);
    if (listing->hot_line_count)
        write_hot_lines(output, listing);
    if (listing->frame_count)
        write_frames(output, listing, depth);
}

void listing_write_table(const struct output *output, const struct kernel_use *uses, size_t count)
{
    FILE *out = output->file;
    fprintf(out, "%s%9s  %9s  %-8s  %-16s  kernel%s\n", output_style(output, STYLE_BOLD),
            "GPU time", "runs", "timing", "code hash", output_style(output, STYLE_PLAIN));
    for (size_t i = 0; i < count; i++) {
        const struct function *function = uses[i].function;
        fprintf(out, "%9s  %9s  %-8s  ", time_text(&uses[i]).text, runs_text(&uses[i]).text,
                timing_word(uses[i].timing));
        text_write_padded(out, function->code_hash ? function->code_hash : "-", 16);
        fputs("  ", out);
        if (function->file) {
            text_write_padded(out, function->short_name, NAME_COLUMNS);
            fputs("  ", out);
            write_place(out, function->file, function->line);
        } else {
            text_write(out, function->short_name, TEXT_TERMINAL);
        }
        fputc('\n', out);
    }
}
