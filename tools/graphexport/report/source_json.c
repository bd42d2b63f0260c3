#include "analysis/source/listing.h"

json_t *kernel_use_json(const struct kernel_use *use)
{
    const struct function *function = use->function;
    json_t *kernel = json_object();
    json_object_set_new(kernel, "function_id", json_known(function->id));
    json_object_set_new(kernel, "name", json_text(function->name));
    json_object_set_new(kernel, "symbol", json_text(function->symbol));
    json_object_set_new(kernel, "code_hash", json_text(function->code_hash));
    json_object_set_new(kernel, "ptx_hash", json_text(function->ptx_hash));
    json_object_set_new(kernel, "file", json_text(function->file));
    json_object_set_new(kernel, "line", json_known(function->line));
    json_object_set_new(kernel, "node_count", json_known(use->node_count));
    json_object_set_new(kernel, "count", json_known(use->run_count));
    json_object_set_new(kernel, "total_ns", json_known(use->total_ns));
    json_object_set_new(kernel, "timing", json_string(timing_name(use->timing)));
    json_object_set_new(kernel, "estimated", json_boolean(use->estimated));
    json_object_set_new(kernel, "untimed_count", json_known(use->untimed_count));
    json_object_set_new(kernel, "has_uncounted", json_boolean(use->has_uncounted));
    return kernel;
}

static json_t *place_json(const char *file, int64_t line)
{
    return json_pack("{so so}", "file", json_text(file), "line", json_known(line));
}

static json_t *frames_json(const struct listing *listing, int depth)
{
    json_t *frames = json_array();
    for (const struct listing_frame *frame = listing->first_frame; frame;
         frame = listing_next(frame, depth)) {
        json_t *entry = place_json(frame->file, frame->line);
        json_object_set_new(entry, "depth", json_integer(frame->depth));
        json_object_set_new(entry, "inlined", json_text(frame->inlined));
        json_object_set_new(entry, "text", json_text(frame->text));
        json_object_set_new(entry, "code_bytes", json_known(frame->code_bytes));
        json_object_set_new(entry, "samples",
                            json_known(listing->hot_line_count ? frame->samples : UNKNOWN));
        json_array_append_new(frames, entry);
    }
    return frames;
}

static json_t *hot_line_json(const struct hot_line *line)
{
    json_t *stalls = json_array();
    for (size_t i = 0; i < line->stall_count; i++)
        json_array_append_new(stalls,
                              json_pack("{so so}", "reason", json_text(line->stalls[i].reason),
                                        "samples", json_known(line->stalls[i].samples)));
    json_t *entry = place_json(line->file, line->line);
    json_object_set_new(entry, "text", json_text(line->text));
    json_object_set_new(entry, "samples", json_known(line->samples));
    json_object_set_new(entry, "stalls", stalls);
    return entry;
}

json_t *listing_json(const struct listing *listing, int depth)
{
    json_t *hot_lines = json_array(), *call_sites = json_array();
    for (size_t i = 0; i < listing->hot_line_count; i++)
        json_array_append_new(hot_lines, hot_line_json(&listing->hot_lines[i]));
    for (size_t i = 0; i < listing->call_site_count; i++) {
        const struct call_site *site = &listing->call_sites[i];
        json_t *entry = place_json(site->file, site->line);
        json_object_set_new(entry, "function", json_text(site->function));
        json_array_append_new(call_sites, entry);
    }
    json_t *kernel = kernel_use_json(&listing->use);
    json_object_set_new(kernel, "code_bytes", json_known(listing->code_bytes));
    json_object_set_new(kernel, "samples", json_known(listing->samples));
    json_object_set_new(kernel, "why_no_lines", json_text(listing->why_no_lines));
    json_object_set_new(kernel, "call_sites", call_sites);
    json_object_set_new(kernel, "hot_lines", hot_lines);
    json_object_set_new(kernel, "lines", frames_json(listing, depth));
    return kernel;
}
