#include "analysis/source/listing.h"
#include "base/units.h"
#include "report/caveats.h"
#include "report/header.h"
#include "report/reports.h"
#include "trace/kernel_name.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    HOT_LINE_ROWS = 10,
    STALLS_SHOWN = 3,
    MAX_INDENT_LEVELS = 24,
};

static double share_of(int64_t part, int64_t whole)
{
    return whole > 0 ? known_real(part) / (double)whole : NAN;
}

/* "kernels.cu:12"; NULL if there is no file. */
static const char *place_text(const struct section *any, const char *file, int64_t line)
{
    return file && is_known(line) ? document_format(any, "%s:%" PRId64, file, line) : file;
}

static void place_add(struct section *row, const char *file, int64_t line)
{
    field_path(row, "file", NULL, file);
    field_id(row, "line", NULL, line);
}

/* The last columns of a table of lines. */
static struct field *source_line_add(struct section *row, const char *file, int64_t line,
                                     const char *text, int depth)
{
    place_add(row, file, line);
    field_name(row, "text", NULL, text);
    int indent = 2 * (depth < MAX_INDENT_LEVELS ? depth : MAX_INDENT_LEVELS);
    field_join(field_parts(row, "line"), "%*s%s", indent, "",
               file ? place_text(row, basename(file), line) : "(no line)");
    return field_name(row, NULL, "", text ? text + strspn(text, " \t") : "");
}

/* In a table it is one row, and in a listing the lines under the kernel's name. */
static void use_add(struct section *row, const struct kernel_use *use, bool is_listing)
{
    const struct function *function = use->function;
    field_id(row, "function_id", NULL, function->id);
    field_name(row, "name", NULL, function->name);
    field_name(row, "symbol", NULL, function->symbol);
    struct field *time = field_duration(row, "total_ns", "GPU time", use->total_ns);
    time->is_estimated = use->estimated;
    time->is_lower_bound = (use->untimed_count > 0 || use->has_uncounted) && use->total_ns > 0;
    struct field *runs = field_count(row, "count", "runs", use->run_count);
    runs->is_lower_bound = use->has_uncounted;
    if (is_listing && use->untimed_count > 0)
        remark_join(&time->element, "without %s unmeasured run%s",
                    count_text(use->untimed_count).text, plural(use->untimed_count));
    if (is_listing && use->has_uncounted)
        remark_join(&runs->element, "without the uncounted runs in conditionals");
    field_count(row, "node_count", is_listing ? "nodes" : NULL, use->node_count);
    field_timing(row, use->timing != TIMING_NONE ? "timing" : NULL, use->timing);
    field_name(row, "code_hash", "code hash", function->code_hash);
    field_name(row, "ptx_hash", is_listing ? "PTX hash" : NULL, function->ptx_hash);
    field_name(row, NULL, is_listing ? NULL : "kernel", function->short_name);
    field_path(row, NULL, "defined at", place_text(row, function->file, function->line));
    place_add(row, function->file, function->line);
    field_flag(row, "estimated", use->estimated);
    field_count(row, "untimed_count", NULL, use->untimed_count);
    field_flag(row, "has_uncounted", use->has_uncounted);
}

static void hot_lines_add(struct section *kernel, const struct listing *listing)
{
    const char *heading = document_format(
        kernel, "Hot lines, from %s sample%s of all launches of this kernel, not of one node",
        count_text(listing->samples).text, plural(listing->samples));
    struct section *table =
        table_add(kernel, "hot_lines", heading, (struct table_options){.rows = HOT_LINE_ROWS});
    for (size_t i = 0, needed = table_reserve(table, listing->hot_line_count); i < needed; i++) {
        const struct hot_line *line = &listing->hot_lines[i];
        struct section *row = row_add(table);
        field_count(row, "samples", NULL, line->samples);
        field_real(row, NULL, "samples", TYPE_SHARE, share_of(line->samples, listing->samples));
        source_line_add(row, line->file, line->line, line->text, 0);
        struct section *stalls = list_add(row, "stalls", NULL);
        for (size_t k = 0; k < line->stall_count; k++) {
            const struct stall *stall = &line->stalls[k];
            struct section *entry = row_add(stalls);
            field_name(entry, "reason", NULL, stall->reason);
            field_count(entry, "samples", NULL, stall->samples);
            if (k < STALLS_SHOWN)
                remark_join(&row->element, "%s %s", stall->reason ? stall->reason : "?",
                            percent_text(share_of(stall->samples, line->samples)).text);
        }
    }
}

static void frames_add(struct section *kernel, const struct listing *listing, int depth)
{
    struct section *table = table_add(kernel, "lines", "Lines, each with what is inlined there",
                                      (struct table_options){0});
    for (const struct listing_frame *frame = listing->first_frame; frame;
         frame = listing_next(frame, depth)) {
        struct section *row = row_add(table);
        field_integer(row, "code_bytes", "code", TYPE_BYTES, frame->code_bytes);
        field_count(row, "samples", NULL, listing->hot_line_count ? frame->samples : UNKNOWN);
        field_real(row, NULL, "samples", TYPE_SHARE, share_of(frame->samples, listing->samples));
        field_count(row, "depth", NULL, frame->depth);
        field_name(row, "inlined", NULL, frame->inlined);
        struct field *text =
            source_line_add(row, frame->file, frame->line, frame->text, frame->depth);
        if (frame->inlined)
            remark_join(&text->element, "[in %s]", kernel_short_name(frame->inlined).text);
    }
}

static void listing_add(struct section *kernel, const struct trace *trace, struct kernel_use use,
                        int depth, struct error *err)
{
    struct listing listing;
    listing_load(&listing, trace, use, err);
    sentence_add(kernel, STYLE_BOLD, "%s", use.function->name);
    use_add(kernel, &use, true);
    field_integer(kernel, "code_bytes", NULL, TYPE_BYTES, listing.code_bytes);
    field_count(kernel, "samples", NULL, listing.samples);
    struct section *sites = list_add(kernel, "call_sites", NULL);
    for (size_t i = 0; i < listing.call_site_count; i++) {
        const struct call_site *site = &listing.call_sites[i];
        struct section *row = row_add(sites);
        place_add(row, site->file, site->line);
        field_name(row, "function", NULL, site->function);
        field_join(field_parts(row, "called by"), "%s%s%s", site->function ? site->function : "?",
                   site->file ? " at " : "",
                   site->file ? place_text(row, site->file, site->line) : "");
    }
    field_name(kernel, "why_no_lines", "no lines", listing.why_no_lines);
    hot_lines_add(kernel, &listing);
    frames_add(kernel, &listing, depth);
    listing_free(&listing);
}

static struct document *unless_failed(struct document *document, const struct error *err)
{
    if (!error_is_set(err))
        return document;
    document_free(document);
    return NULL;
}

struct document *source_document(const struct trace *trace, const struct selection *selection,
                                 const struct kernel_list *list,
                                 const struct source_options *source,
                                 const struct report_options *options, struct error *err)
{
    struct document *document = document_create("source", options);
    if (list->profile)
        step_header_add(&document->root, list->profile);
    else
        field_null(&document->root, "step");
    filter_add(&document->root, selection);
    struct section *table = table_add(&document->root, "kernels", "",
                                      (struct table_options){.rows = REPORT_ALL_ROWS,
                                                             .is_csv = true,
                                                             .as_paragraphs = source->with_lines});
    use_add(table_sample_row(table), &(struct kernel_use){.function = &(struct function){0}},
            false);
    for (size_t i = 0, needed = table_reserve(table, list->count); i < needed && !error_is_set(err);
         i++) {
        struct section *row = row_add(table);
        if (source->with_ptx) {
            char *ptx = ptx_load(trace, list->uses[i].function, err);
            field_name(row, "ptx", NULL, ptx);
            free(ptx);
        }
        if (source->with_lines)
            listing_add(row, trace, list->uses[i], selection_filter(selection)->depth, err);
        else
            use_add(row, &list->uses[i], false);
    }
    struct section *notes = section_add(&document->root, NULL, "");
    if (list->count == 0)
        note_add(notes, "no kernel was launched");
    stalls_warn(notes, list->profile, NULL);
    caveats_add(notes, trace);
    return unless_failed(document, err);
}

struct document *listing_document(const struct trace *trace, const struct function *function,
                                  struct error *err)
{
    struct document *document =
        document_create("listing", &(struct report_options){.format = REPORT_JSON});
    listing_add(&document->root, trace, (struct kernel_use){.function = function}, 1, err);
    return unless_failed(document, err);
}
