#include "base/units.h"
#include "report/caveats.h"
#include "report/header.h"
#include "report/headroom_table.h"
#include "report/reports.h"
#include "report/roofline.h"

#include <inttypes.h>

enum {
    ROWS = 5
};

static bool is_floor_physical(const struct headroom *headroom)
{
    return headroom->judged_share >= 0.99;
}

static void floor_add(struct section *root, const struct headroom *headroom)
{
    double wall_ns = headroom->profile->wall_ns, floor_ns = headroom->floor_ns;
    field_duration(root, "wall_ns", "Wall", known_round(wall_ns));
    field_duration(root, "floor_ns", NULL, known_round(floor_ns));
    field_flag(root, "floor_is_physical", is_floor_physical(headroom));
    field_real(root, "judged_share", NULL, TYPE_SHARE, headroom->judged_share);
    field_duration(root, "tracer_ns", NULL, known_round(headroom->forecast->tracer_ns));
    if (isnan(floor_ns))
        return;

    struct field *floor = field_parts(root, "Floor");
    field_join(floor, "%s", mean_time_text(floor_ns).text);
    if (is_floor_physical(headroom))
        field_join(floor, "if all work ran at the device's peaks");
    else if (headroom->judged_share >= 0.9)
        field_join(floor, "if %s of the work ran at the device's peaks",
                   percent_text(headroom->judged_share).text);
    else if (headroom->judged_share > 0)
        field_join(floor, "not a physical limit: only %s of the busy time has a roof",
                   percent_text(headroom->judged_share).text);
    else
        field_join(floor, "not a physical limit: it rests on the kernels' measured times");

    double listed_ns = 0;
    for (size_t i = 0; i < headroom->count; i++)
        listed_ns += headroom->items[i].saves_ns;
    struct field *room = field_parts(root, "Headroom");
    field_join(room, "%s (%s)", mean_time_text(wall_ns - floor_ns).text,
               percent_text((wall_ns - floor_ns) / wall_ns).text);
    field_join(room, "%s of it in the list", mean_time_text(listed_ns).text);
    if (headroom->forecast->tracer_ns >= 1)
        field_join(room, "~%s is the tracer's own cost",
                   mean_time_text(headroom->forecast->tracer_ns).text);
}

static void supposition_add(struct section *row, const struct supposition *item)
{
    field_name(row, "glob", "what if", item->glob);
    field_real(row, "speedup", NULL, TYPE_NUMBER, isinf(item->speedup) ? NAN : item->speedup);
    field_flag(row, "gone", isinf(item->speedup));
    field_name(row, NULL, "were",
               isinf(item->speedup) ? "gone" : document_format(row, "%gx as fast", item->speedup));
    field_duration(row, "gpu_ns", "durations", known_round(item->gpu_ns));
    field_duration(row, "host_ns", item->host_ns > 0 ? "host time" : NULL,
                   known_round(item->host_ns));
    field_duration(row, "saves_ns", "saves", known_round(item->saves_ns))->is_estimated = true;
}

static void what_if_add(struct section *root, const struct what_if *what_if, double wall_ns)
{
    if (what_if->count == 0) {
        field_null(root, "what_if");
        return;
    }
    struct section *object = section_add(root, "what_if", NULL);
    field_duration(object, "wall_ns", NULL, known_round(what_if->wall_ns));
    field_duration(object, "saves_ns", NULL, known_round(what_if->saves_ns));
    struct field *line = field_parts(root, "Predicted");
    line->element.style = STYLE_BOLD;
    field_join(line, "%s a step", mean_time_text(what_if->wall_ns).text);
    field_join(line, "%s %s (%s)", mean_time_text(fabs(what_if->saves_ns)).text,
               what_if->saves_ns < 0 ? "more" : "less",
               percent_text(fabs(what_if->saves_ns) / wall_ns).text);
    struct section *table =
        table_add(root, "suppositions", "", (struct table_options){.is_csv = true});
    for (size_t i = 0; i < what_if->count; i++)
        supposition_add(row_add(table), &what_if->items[i]);
}

/* A remedy that is one change for all of its work lies in the scope around that work. */
static const char *scope_text(const struct headroom_item *item)
{
    if (*item->scope)
        return item->scope;
    enum remedy_kind kind = item->remedy->kind;
    return kind == REMEDY_CUDA_GRAPH || kind == REMEDY_TENSOR_CORES ? "(the whole step)"
                                                                    : "(outside any scope)";
}

static void item_add(struct section *row, const struct headroom_item *item, double wall_ns)
{
    const struct remedy *remedy = item->remedy;
    sentence_add(row, STYLE_BOLD, "%s: %s", remedy_code(remedy->kind), item->problem);
    row_link(row, remedy->work ? &remedy->work : &remedy->scope, 1);
    struct field *saves = field_parts(row, "  saves");
    field_join(saves, "up to %s a step", mean_time_text(item->saves_ns).text);
    field_join(saves, "%s of its wall time", percent_text(item->saves_ns / wall_ns).text);
    if (item->alone_ns > 1.05 * item->saves_ns)
        field_join(saves, "%s by itself", mean_time_text(item->alone_ns).text);
    field_name(row, NULL, "  scope", scope_text(item));
    if (remedy->file)
        field_join(field_parts(row, "  line"), "%s:%" PRId64, remedy->file,
                   known_or(remedy->line, 0));
    headroom_item_keys_add(row, item, "  advice");
    const struct headroom_item *other = item->alternative;
    if (!other)
        return;
    struct field *line = field_parts(row, "  or");
    field_join(line, "%s, for up to %s: %s", remedy_code(other->remedy->kind),
               mean_time_text(other->alone_ns).text, remedy_advice(other->remedy->kind));
    if (other->remedy->file)
        field_join(line, "%s:%" PRId64, other->remedy->file, known_or(other->remedy->line, 0));
    else
        field_join(line, "%s", other->scope);
}

static void unjudged_notes_add(struct section *notes, const struct headroom *headroom)
{
    const struct step_profile *profile = headroom->profile;
    unsigned sources = headroom->roofline.sources;
    bool has_counters =
        sources & FROM_COUNTERS || trace_meta(profile->steps->trace, "counters") != NULL;
    if (!is_floor_physical(headroom))
        note_add(notes, "not judged: how near %s kernels are to the device's limits. %s",
                 headroom->judged_share > 0 ? "the other" : "the",
                 has_counters ? "They were not sampled, or are bound by a link"
                 : sources & FROM_SHAPES
                     ? "`record --counters` measures them"
                     : "For PyTorch, `record --torch` tells that from their shapes. For any "
                       "program, `record --counters` measures it, and graphagent_describe_brick() "
                       "declares a scope's work");
    if (sources == FROM_COUNTERS)
        note_add(notes, "not judged: FLOPs, and bytes that a kernel need not move. In PyTorch, "
                        "`record --torch` takes the shapes that tell them");
    if (headroom->has_unknown_roof)
        note_add(notes, "not judged: scopes that beat their roof, and work whose FLOPs or peak are "
                        "unknown. See --precision, --peak-tflops and --peak-gbps");
    roofline_note_add(notes, profile->steps->trace, &headroom->roofline);
    if (profile->has_whole_replays)
        note_add(notes, "not judged: the work in replays that were timed as a whole. Record with "
                        "--mode full");
}

static void notes_add(struct section *notes, const struct headroom *headroom)
{
    const struct step_profile *profile = headroom->profile;
    if (headroom->forecast->obstacle) {
        note_add(notes, "nothing can be predicted for this step: %s", headroom->forecast->obstacle);
        return;
    }
    if (profile->kind->source == SOURCE_NONE)
        note_add(notes, "nothing repeats, so the figures are of the whole run, with its start-up");
    if (headroom->forecast->dropped_weight > 0)
        note_add(notes,
                 "%s of the steps count as saving nothing: their launches, syncs and work do not "
                 "account for their wall time",
                 percent_text(headroom->forecast->dropped_weight).text);
    const struct headroom_item *hidden = &headroom->hidden;
    if (headroom->hidden_count > 0)
        note_add(notes,
                 "%zu more would save next to nothing now, as the work is off the critical path or "
                 "hidden behind the host. The largest is %s: %s%s%s, with %s a step",
                 headroom->hidden_count, remedy_code(hidden->remedy->kind), hidden->problem,
                 *hidden->scope ? " in " : "", hidden->scope,
                 mean_time_text(hidden->remedy->removed_ns).text);
    if (headroom->forecast->has_inferred_wait)
        note_add(notes, "the host makes no sync, and is inferred to wait for the GPU");
    if (headroom->count > 0 && headroom->items->remedy->kind == REMEDY_CUDA_GRAPH)
        note_add(notes, "tracing slows each launch, so an untraced run gains less on the host");
    if (profile->lacks_launch_times)
        note_add(notes, "the trace lacks the times of its launches, so they are estimated");
    unjudged_notes_add(notes, headroom);
}

struct document *headroom_document(const struct headroom *headroom, const struct what_if *what_if,
                                   const struct report_options *options)
{
    const struct step_profile *profile = headroom->profile;
    struct document *document = document_create("headroom", options);
    struct section *root = &document->root;
    step_header_add(root, profile);
    floor_add(root, headroom);
    roofline_lines_add(root, profile->steps->trace, &headroom->roofline);
    roofline_keys_add(root, &headroom->roofline, 1);
    what_if_add(root, what_if, profile->wall_ns);

    struct section *table =
        table_add(root, "items", what_if->count == 0 ? "" : NULL,
                  (struct table_options){.rows = ROWS, .is_csv = true, .as_paragraphs = true});
    item_add(table_sample_row(table), &(struct headroom_item){&(struct remedy){0}, "", ""}, 1);
    for (size_t i = 0; i < headroom->count; i++)
        item_add(row_add(table), &headroom->items[i], profile->wall_ns);

    struct section *notes = section_add(root, NULL, "");
    stalls_warn(notes, profile, NULL);
    notes_add(notes, headroom);
    caveats_add(notes, profile->steps->trace);
    return document;
}
