#include "base/units.h"
#include "model/step/data_loss.h"
#include "model/step/step_choice.h"
#include "report/caveats.h"
#include "report/header.h"
#include "report/reports.h"
#include "trace/names.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    ROWS = 5,
    NAME_WIDTH = 22,
    MAX_OTHER_STEPS = 3,
};

static void program_add(struct section *root, const struct trace *trace)
{
    const char *command = trace_meta(trace, "command");
    const char *gpu = trace_meta(trace, "gpu");
    const char *mode = trace_meta(trace, "mode");
    int64_t end_ns = trace_meta_integer(trace, "end_ns");
    field_name(root, NULL, "Program", command ? command : trace->path)->element.style = STYLE_BOLD;

    struct field *run = field_name(root, NULL, "Run", gpu);
    if (trace->device_count > 1)
        field_join(run, "%zu GPUs, whose times are summed", trace->device_count);
    if (is_known(end_ns))
        field_join(run, "traced for %s", duration_text(end_ns).text);
    if (mode && strcmp(mode, "full") != 0)
        field_join(run, "mode %s", mode);

    struct section *devices = list_add(root, "devices", NULL);
    for (size_t i = 0; i < trace->device_count; i++) {
        struct section *row = row_add(devices);
        field_id(row, "id", NULL, trace->devices[i].id);
        field_name(row, "name", NULL, trace->devices[i].name);
        field_duration(row, "busy_ns", NULL, trace->devices[i].busy_ns);
        field_duration(row, "first_start_ns", NULL, trace->devices[i].first_start_ns);
        field_duration(row, "last_end_ns", NULL, trace->devices[i].last_end_ns);
    }
}

static void gpu_add(struct section *gpu, const struct summary *summary)
{
    field_duration(gpu, "span_ns", NULL, summary->span_ns);
    field_duration(gpu, "busy_ns", NULL, summary->busy_ns);
    field_duration(gpu, "idle_ns", NULL, summary->idle_ns);
    field_duration(gpu, "summed_ns", NULL, summary->summed_ns);
    field_duration(gpu, "eager_ns", NULL, summary->eager_ns);
    field_duration(gpu, "replayed_ns", NULL, summary->replayed_ns);
    field_duration(gpu, "unsure_ns", NULL, summary->unknown_timing_ns);

    struct field *busy = field_parts(gpu, "GPU");
    if (!is_known(summary->summed_ns)) {
        field_join(busy, "no work was measured");
        return;
    }
    if (is_known(summary->idle_ns))
        field_join(busy, "busy %s (%s) and idle %s, from its first work to its last",
                   duration_text(summary->busy_ns).text,
                   percent_text((double)summary->busy_ns / (double)summary->span_ns).text,
                   duration_text(summary->idle_ns).text);
    else if (is_known(summary->busy_ns))
        field_join(busy, "busy at least %s of %s: these sums lack the work that was not measured",
                   duration_text(summary->busy_ns).text, duration_text(summary->span_ns).text);

    struct field *work = field_parts(gpu, "Work");
    field_join(work, "%s summed", duration_text(summary->summed_ns).text);
    const int64_t parts_ns[] = {[TIMING_EAGER] = summary->eager_ns,
                                [TIMING_REPLAYED] = summary->replayed_ns,
                                [TIMING_UNKNOWN] = summary->unknown_timing_ns};
    for (enum timing timing = 0; timing < ARRAY_COUNT(parts_ns); timing++)
        if (parts_ns[timing] > 0)
            field_join(work, "%s %s",
                       parts_ns[timing] == summary->summed_ns
                           ? "all"
                           : duration_text(parts_ns[timing]).text,
                       timing_name(timing));
}

static void graph_add(struct section *row, const struct summary *summary, const struct graph *graph)
{
    field_id(row, "id", NULL, graph->id);
    field_name(row, "name", NULL, graph->name);
    field_name(row, "status", NULL, graph->failed ? "failed" : "ok");
    field_name(row, NULL, "graph",
               graph_is_nameless(graph)
                   ? graph->name
                   : document_format(row, "%" PRId64 " %s", graph->id, graph->name));
    field_count(row, "kernels", "kernels", (int64_t)graph->kernel_count);
    field_count(row, "build_count", NULL, graph->build_count);
    field_count(row, "launch_count", "replays", graph->launch_count);
    field_duration(row, "replay_ns", "GPU/replay", graph_replay_ns(graph));
    field_duration(row, "fastest_ns", "fastest", summary->fastest_replay_ns[graph->index]);
    field_duration(row, "total_ns", NULL, graph->timed_launch_ns);
    field_duration(row, "estimated_ns", "GPU total", graph_estimated_ns(graph))->is_estimated =
        graph_is_sampled(graph);

    struct field *remarks = field_parts(row, "");
    if (graph->failed)
        field_join(remarks, "the capture failed");
    if (graph->build_count > 1)
        field_join(remarks, "built %s times", count_text(graph->build_count).text);
    if (graph_is_sampled(graph))
        field_join(remarks, "%s measured", count_text(graph->timed_launch_count).text);
    if (graph->timed_launch_count > 0 && graph_lost_times(summary->step->trace, graph))
        field_join(remarks, "too low: data was lost");
}

static int busiest_first(const void *left_item, const void *right_item)
{
    const struct graph *left = *(const struct graph *const *)left_item;
    const struct graph *right = *(const struct graph *const *)right_item;
    return ORDER_BY(graph_is_busier(right, left) - graph_is_busier(left, right),
                    COMPARE(left->id, right->id));
}

/* JSON has them all, by id. */
static void graphs_add(struct section *root, const struct summary *summary)
{
    const struct trace *trace = summary->step->trace;
    bool is_text = root->element.document->options.format == REPORT_TEXT;
    const struct graph **graphs = memory_array(trace->graph_count, sizeof *graphs);
    size_t count = 0;
    for (size_t i = 0; i < trace->graph_count; i++)
        if (summary_has_graph(summary, &trace->graphs[i]))
            graphs[count++] = &trace->graphs[i];
    if (is_text)
        qsort(graphs, count, sizeof *graphs, busiest_first);

    struct section *table = table_add(
        root, "graphs", "",
        (struct table_options){.rows = ROWS, .ignores_top = !is_text, .first_width = NAME_WIDTH});
    size_t failed_count = 0;
    for (size_t i = 0, needed = table_reserve(table, count); i < count; i++) {
        if (i < needed)
            graph_add(row_add(table), summary, graphs[i]);
        else
            failed_count += graphs[i]->failed;
    }
    if (failed_count > 0)
        remark_join(&table->element, "of which %zu failed", failed_count);
    free(graphs);
}

static void count_join(struct field *facts, double runs, const char *one, const char *many)
{
    if (runs > 0)
        field_join(facts, "%s %s", amount_text(runs).text, runs == 1 ? one : many);
}

static void per_step_add(struct section *object, const struct summary *summary)
{
    const struct step *step = summary->step;
    int64_t gpu_ns = known_round(summary->step_gpu_ns),
            host_ns = known_round(summary->step_host_ns);
    field_duration(object, "gpu_ns", NULL, gpu_ns);
    field_duration(object, "host_ns", NULL, host_ns);
    field_real(object, "kernels", NULL, TYPE_COUNT, summary->step_kernels);
    field_real(object, "copies", NULL, TYPE_COUNT, summary->step_copies);
    field_real(object, "replays", NULL, TYPE_COUNT, summary->step_replays);
    field_real(object, "syncs", NULL, TYPE_COUNT, summary->step_syncs);
    field_flag(object, "host_has_captures", summary->host_has_captures);
    field_flag(object, "shared_out", summary->step_is_prorated);
    field_flag(object, "lacks_counts", summary->step_has_uncounted || summary->step_has_overflow);

    struct field *facts = field_parts(object, step->kind == STEP_NONE ? "Total" : "Mean");
    const struct filter *filter = selection_filter(summary->selection);
    if (is_known(gpu_ns))
        field_join(facts, "%s%s%s of GPU work", step->has_untimed_work ? "at least " : "",
                   step->estimated ? "~" : "", duration_text(gpu_ns).text);
    if (is_known(host_ns))
        field_join(facts, "%s on the host%s%s", duration_text(host_ns).text,
                   filter->scope || filter->graphs ? ", unfiltered" : "",
                   summary->host_has_captures ? ", captures included" : "");
    count_join(facts, summary->step_kernels, "kernel", "kernels");
    count_join(facts, summary->step_copies, "copy", "copies");
    count_join(facts, step->graph ? 0 : summary->step_replays, "replay", "replays");
    count_join(facts, summary->step_syncs, "sync", "syncs");
    if (summary->step_has_uncounted)
        field_join(facts, "uncounted work in conditionals");
    if (summary->step_has_overflow)
        field_join(facts, "uncounted work in (overflow)");
}

static void step_notes_add(struct section *section, const struct summary *summary)
{
    const struct step *step = summary->step;
    struct field *others = field_parts(section, "Others");
    for (size_t i = 0; i < step->other_count && i < MAX_OTHER_STEPS; i++)
        field_join(others, "--step '%s' (%s run%s)", step->others[i]->inner_path,
                   count_text(step->others[i]->stats.count).text,
                   plural(step->others[i]->stats.count));

    if (step->estimated)
        note_add(section, ESTIMATE_NOTE);
    if (step->has_untimed_work && !isnan(summary->step_gpu_ns))
        warning_add(section,
                    "some of this work was never measured: times and shares are of the rest");
    if (summary->step_is_prorated)
        warning_add(
            section,
            "--scope holds only some of a graph's replays: its kernels' times are prorated");
    const struct node *launch = summary->unsteady_launch;
    if (launch)
        warning_add(section,
                    "replays of graph %" PRId64
                    " take from %s to %s, so means may mislead: `stats` gives medians",
                    launch->target->id, duration_text(launch->stats.min_ns).text,
                    duration_text(launch->stats.max_ns).text);
    double share = step_time_share(step);
    if (share < 0.25)
        warning_add(section, "these steps hold only %s of the GPU time: `tree` shows all of it",
                    percent_text(share).text);
}

static bool is_estimated(const struct step *step, const struct breakdown_row *row)
{
    return step->estimated && row->timing != TIMING_EAGER;
}

static void breakdown_row_add(struct section *row, const struct step *step,
                              enum breakdown_kind kind, const struct breakdown_row *item)
{
    static const char *const headings[BREAKDOWN_COUNT] = {
        [BY_CATEGORY] = "category", [BY_OP] = "op",       [BY_LAYER] = "layer",
        [BY_BRICK] = "brick",       [BY_SCOPE] = "scope", [BY_KERNEL] = "kernel",
    };
    field_name(row, "name", NULL, item->name);
    field_name(row, "short_name", headings[kind], item->short_name);
    field_duration(row, "gpu_ns", "GPU time", known_round(item->gpu_ns))->is_estimated =
        is_estimated(step, item);
    field_real(row, "share", "share", TYPE_SHARE, item->share);
    if (kind != BY_KERNEL)
        field_real(row, NULL, "", TYPE_BAR, item->share);
    field_real(row, "runs", "runs", TYPE_COUNT, item->runs);
    field_timing(row, timing_may_mix(step->timing) ? "timing" : NULL, item->timing);
    field_real(row, "elements_per_s", "elements/s", TYPE_PER_SECOND, item->elements_per_s);
    field_real(row, "bytes_per_s", "bandwidth", TYPE_BYTES_PER_SECOND, item->bytes_per_s);
    field_id(row, "node_id", NULL, item->heaviest->id);
    field_path(row, "path", kind == BY_KERNEL && *item->heaviest->path ? "slowest in" : NULL,
               item->heaviest->path);
    field_count(row, "nodes", NULL, (int64_t)item->node_count);
}

/* To keep text to one screen, ops and plain scopes are shown only where the program's own names
 * give less. */
static bool is_in_text(const struct breakdown *by, enum breakdown_kind kind)
{
    if (kind == BY_SCOPE)
        return by[BY_LAYER].row_count == 0 || by[BY_BRICK].row_count == 0;
    for (size_t i = 1; kind == BY_OP && by[BY_CATEGORY].row_count == 0 && i < by[kind].row_count;
         i++)
        if (strcmp(by[kind].rows[i].name, by[kind].rows[0].name) != 0)
            return true;
    return kind != BY_OP;
}

static void breakdown_add(struct section *root, const struct summary *summary,
                          enum breakdown_kind kind)
{
    static const char *const keys[BREAKDOWN_COUNT] = {
        [BY_CATEGORY] = "categories", [BY_OP] = "ops",       [BY_LAYER] = "layers",
        [BY_BRICK] = "bricks",        [BY_SCOPE] = "scopes", [BY_KERNEL] = "kernels",
    };
    const struct breakdown *breakdown = &summary->by[kind];
    struct section *table =
        table_add(root, keys[kind], is_in_text(summary->by, kind) ? "" : NULL,
                  (struct table_options){.rows = ROWS, .is_csv = true, .first_width = NAME_WIDTH});
    breakdown_row_add(table_sample_row(table), summary->step, kind,
                      &(struct breakdown_row){.heaviest = &(struct node){.path = ""}});
    size_t needed = table_reserve(table, breakdown->row_count);
    for (size_t i = 0; i < needed; i++)
        breakdown_row_add(row_add(table), summary->step, kind, &breakdown->rows[i]);

    /* Scopes may nest, so the omitted ones have no sum, only a least time. */
    bool may_nest = kind == BY_LAYER || kind == BY_BRICK || kind == BY_SCOPE;
    double rest_ns = 0;
    bool is_rest_estimated = false;
    for (size_t i = may_nest ? breakdown->row_count - 1 : needed; i < breakdown->row_count; i++) {
        rest_ns += breakdown->rows[i].gpu_ns;
        is_rest_estimated |= is_estimated(summary->step, &breakdown->rows[i]);
    }
    if (needed < breakdown->row_count)
        remark_join(&table->element, may_nest ? "down to %s%s" : "%s%s in all",
                    is_rest_estimated ? "~" : "", duration_text(known_round(rest_ns)).text);
}

struct document *summary_document(const struct summary *summary,
                                  const struct report_options *options)
{
    struct document *document = document_create("report", options);
    struct section *root = &document->root;
    program_add(root, summary->step->trace);
    gpu_add(section_add(root, "gpu", NULL), summary);
    graphs_add(root, summary);

    struct section *step = section_add(root, NULL, "");
    step_add(step, summary->step);
    filter_add(step, summary->selection);
    per_step_add(section_add(step, "per_step", NULL), summary);
    step_notes_add(step, summary);

    for (enum breakdown_kind kind = 0; kind < BREAKDOWN_COUNT; kind++)
        breakdown_add(root, summary, kind);
    caveats_add(section_add(root, NULL, ""), summary->step->trace);
    return document;
}
