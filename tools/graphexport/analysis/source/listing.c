#include "analysis/source/listing.h"

#include "trace/query.h"

#include <stdlib.h>
#include <string.h>

extern const char analysis_source_frames_sql[], analysis_source_hot_lines_sql[],
    analysis_source_call_sites_sql[];

static struct query query_kernel(const struct listing *listing, const struct trace *trace,
                                 const char *sql)
{
    struct query query = query_begin(trace, sql);
    query_bind(&query, 1, listing->use.function->id);
    return query;
}

static const char *keep_text(struct listing *listing, const struct query *query, int column)
{
    const char *text = query_text(query, column);
    return text ? arena_text(&listing->arena, text) : NULL;
}

static const char *explain_line_table(const char *state)
{
    if (state && strcmp(state, "ok") == 0)
        return NULL;
    if (state && strcmp(state, "absent") == 0)
        return "it was compiled without a line table: give nvcc or NVRTC -lineinfo, clang "
               "-gline-tables-only or rustc -C debuginfo=1; load PTX with "
               "CU_JIT_GENERATE_LINE_INFO; for Triton, unset TRITON_DISABLE_LINE_INFO";
    if (state && strcmp(state, "not kept") == 0)
        return "its module was dropped before the kernel first ran, to bound the agent's memory";
    return "its line table is damaged, or of a version that is not known";
}

static bool load_code(struct listing *listing, const struct trace *trace, struct error *err)
{
    listing->why_no_lines = listing->use.function->code_hash
                                ? "the trace holds none: record with --lines"
                                : "the agent did not see which module the kernel came from";
    struct query query = query_kernel(
        listing, trace, "SELECT code_bytes, line_table FROM kernel_code WHERE function_id = ?");
    if (query_next(&query)) {
        listing->code_bytes = query_integer(&query, 0);
        listing->why_no_lines = explain_line_table(query_text(&query, 1));
    }
    return query_end(&query, err);
}

static int compare_places(const void *left_item, const void *right_item)
{
    const struct listing_frame *left = *(const struct listing_frame *const *)left_item;
    const struct listing_frame *right = *(const struct listing_frame *const *)right_item;
    return ORDER_BY(text_compare(left->file, right->file), COMPARE(left->line, right->line),
                    COMPARE(left, right));
}

/* `callers` holds indices, each below its callee's. */
static void link_frames(struct listing *listing, const int64_t *callers)
{
    size_t count = listing->frame_count;
    struct listing_frame **sorted = memory_array(count, sizeof *sorted);
    for (size_t i = 0; i < count; i++) {
        struct listing_frame *frame = sorted[i] = &listing->frames[i];
        frame->caller = is_known(callers[i]) ? &listing->frames[callers[i]] : NULL;
        frame->depth = frame->caller ? frame->caller->depth + 1 : 0;
    }
    for (size_t i = count; i--;) {
        struct listing_frame *frame = &listing->frames[i], *caller = frame->caller;
        if (caller) {
            caller->code_bytes = known_add(caller->code_bytes, frame->code_bytes);
            caller->samples = known_add(caller->samples, frame->samples);
        }
    }
    qsort(sorted, count, sizeof *sorted, compare_places);
    for (size_t i = count; i--;) {
        struct listing_frame *frame = sorted[i];
        struct listing_frame **first =
            frame->caller ? &frame->caller->first_callee : &listing->first_frame;
        frame->next = *first;
        *first = frame;
    }
    free(sorted);
}

static bool load_frames(struct listing *listing, const struct trace *trace, struct error *err)
{
    int64_t *callers = NULL;
    size_t capacity = 0, caller_capacity = 0;
    struct query query = query_kernel(listing, trace, analysis_source_frames_sql);
    while (query_next(&query)) {
        size_t index = listing->frame_count;
        int64_t caller = query_integer(&query, 1);
        if (query_integer(&query, 0) != (int64_t)index || !query_text(&query, 2) ||
            (is_known(caller) && (uint64_t)caller >= index)) {
            query_refuse(&query, "the frames of a kernel do not form a tree");
            break;
        }
        callers = memory_grow(callers, index, &caller_capacity, sizeof *callers);
        callers[index] = caller;
        listing->frames = memory_grow(listing->frames, index, &capacity, sizeof *listing->frames);
        listing->frames[listing->frame_count++] = (struct listing_frame){
            .file = keep_text(listing, &query, 2),
            .line = query_integer(&query, 3),
            .text = keep_text(listing, &query, 4),
            .inlined = keep_text(listing, &query, 5),
            .code_bytes = known_or(query_integer(&query, 6), 0),
            .samples = known_or(query_integer(&query, 7), 0),
        };
    }
    if (callers)
        link_frames(listing, callers);
    free(callers);
    return query_end(&query, err);
}

static bool load_hot_lines(struct listing *listing, const struct trace *trace, struct error *err)
{
    size_t capacity = 0;
    struct hot_line *line = NULL;
    struct query query = query_kernel(listing, trace, analysis_source_hot_lines_sql);
    while (query_next(&query)) {
        if (!line || query_integer(&query, 0) == 1) {
            line = &APPEND(listing->hot_lines, listing->hot_line_count, capacity);
            line->file = keep_text(listing, &query, 1);
            line->line = query_integer(&query, 2);
            line->text = keep_text(listing, &query, 3);
            line->samples = query_integer(&query, 4);
            listing->samples = known_add(listing->samples, line->samples);
        }
        APPEND(line->stalls, line->stall_count, line->stall_capacity) =
            (struct stall){keep_text(listing, &query, 5), query_integer(&query, 6)};
    }
    return query_end(&query, err);
}

static bool load_call_sites(struct listing *listing, const struct trace *trace, struct error *err)
{
    size_t capacity = 0;
    struct query query = query_kernel(listing, trace, analysis_source_call_sites_sql);
    while (query_next(&query)) {
        APPEND(listing->call_sites, listing->call_site_count, capacity) = (struct call_site){
            keep_text(listing, &query, 0), keep_text(listing, &query, 1), query_integer(&query, 2)};
    }
    return query_end(&query, err);
}

bool listing_load(struct listing *listing, const struct trace *trace, struct kernel_use use,
                  struct error *err)
{
    *listing = (struct listing){.use = use, .code_bytes = UNKNOWN, .samples = UNKNOWN};
    return load_code(listing, trace, err) && load_frames(listing, trace, err) &&
           load_hot_lines(listing, trace, err) && load_call_sites(listing, trace, err);
}

void listing_free(struct listing *listing)
{
    for (size_t i = 0; i < listing->hot_line_count; i++)
        free(listing->hot_lines[i].stalls);
    free(listing->hot_lines);
    free(listing->call_sites);
    free(listing->frames);
    arena_free(&listing->arena);
}

const struct listing_frame *listing_next(const struct listing_frame *frame, int depth)
{
    if (frame->first_callee && frame->depth + 1 != depth)
        return frame->first_callee;
    while (frame && !frame->next)
        frame = frame->caller;
    return frame ? frame->next : NULL;
}

char *ptx_load(const struct trace *trace, const struct function *function, struct error *err)
{
    struct query query = query_begin(trace, "SELECT ptx FROM kernel_code WHERE function_id = ?");
    query_bind(&query, 1, function->id);
    const char *text = query_next(&query) ? query_text(&query, 0) : NULL;
    char *ptx = text ? memory_text(text) : NULL;
    query_end(&query, err);
    return ptx;
}
