#include "base/strbuf.h"
#include "base/units.h"
#include "model/step/data_loss.h"
#include "report/caveats.h"
#include "report/header.h"
#include "report/reports.h"

#include <inttypes.h>
#include <string.h>

enum {
    FINDINGS_PER_KIND = 5 /* that text shows without --top, so that no kind hides the next */
};

static void file_add(struct section *provenance, const struct trace *trace, const char *label,
                     const char *key, const char *digest_key)
{
    const char *file = trace_meta(trace, key), *digest = trace_meta(trace, digest_key);
    field_name(provenance, key, NULL, file);
    field_name(provenance, digest_key, NULL, digest);
    if (file && digest)
        field_join(field_name(provenance, NULL, label, basename(file)), "SHA-256 %s", digest);
}

static void work_add(struct section *object, const char *label, const char *key, const char *noun,
                     int64_t count, int64_t gpu_ns)
{
    field_count(object, key, NULL, count);
    field_duration(object, "gpu_ns", NULL, gpu_ns);
    struct field *work = field_parts(object, label);
    field_join(work, "%s %s%s", count_text(count).text, noun, plural(count));
    if (is_known(gpu_ns))
        field_join(work, "%s of measured GPU time", duration_text(gpu_ns).text);
}

static void header_add(struct section *root, const struct findings *findings)
{
    const struct trace *trace = findings->steps->trace;
    field_name(root, "trace", NULL, trace->path);
    struct section *provenance = section_add(root, "receipt", NULL);
    field_name(provenance, "command", NULL, trace_meta(trace, "command"));
    file_add(provenance, trace, "Program", "executable", "executable_sha256");
    file_add(provenance, trace, "Script", "script", "script_sha256");
    work_add(section_add(root, "eager", NULL), "Eager", "runs", "run", findings->eager_runs,
             findings->eager_ns);
    work_add(section_add(root, "replayed", NULL), "Replayed", "replays", "replay",
             findings->replays, findings->replayed_ns);

    if (findings->steps->chosen->source != SOURCE_NONE) {
        step_header_add(root, findings->profile);
    } else {
        step_keys_add(section_add(root, "step", NULL), findings->profile);
        field_name(root, NULL, "Step",
                   trace_has_losses(trace) ? "none that the trace shows"
                                           : "none, as nothing repeats");
    }
    if (findings->kind_count > 1)
        field_join(field_parts(root, "Checked"), "%zu kinds of step", findings->kind_count);
    filter_add(root, findings->selection);
    struct section *required = list_add(root, "required", NULL);
    for (size_t i = 0; i < findings->required_count; i++)
        field_name(required, NULL, NULL, findings->required_globs[i]);
}

static void gain_add(struct section *row, const struct finding *finding)
{
    const struct step_kind *kind = finding->step_kind;
    int64_t saves_ns = known_round(finding->saves_ns);
    struct field *gain = field_parts(row, "  saves");
    if (!kind || !is_known(saves_ns))
        return;
    field_join(gain, "up to %s a step", duration_text(saves_ns).text);
    if (kind->wall_ns > 0)
        field_join(gain, "%s of its wall time",
                   percent_text(finding->saves_ns / (double)kind->wall_ns).text);
}

static void kinds_add(struct section *row, const struct finding *finding, bool has_several)
{
    struct field *text = field_parts(row, "  step");
    if (has_several && finding->step_kind)
        field_join(text, "%s", finding->step_kind->name);
    int64_t others = (int64_t)finding->step_kind_count - 1;
    if (others > 0)
        field_join(text, "also in %s other kind%s", count_text(others).text, plural(others));
}

static void finding_add(struct section *row, const struct finding *finding, bool has_kinds)
{
    static const char *const periods[] = {
        [PERIOD_RUN] = "run", [PERIOD_STEP] = "step", [PERIOD_REPLAY] = "replay"};
    const char *scope = finding->scope;
    sentence_add(row, finding->is_advice ? STYLE_YELLOW : STYLE_RED, "%s%s: %s",
                 finding_code(finding->kind), finding->is_advice ? " (advice)" : "",
                 finding->problem);
    row_link(row, finding->nodes, finding->node_count);
    row_link_graph(row, finding->graph);
    gain_add(row, finding);
    kinds_add(row, finding, has_kinds);
    field_join(field_parts(row, "  scope"), "%s%s%s",
               !scope   ? "(the whole run)"
               : *scope ? scope
                        : "(outside any scope)",
               finding->layers ? ", layers " : "", finding->layers ? finding->layers : "");
    if (finding->file)
        field_join(field_parts(row, "  line"), "%s:%" PRId64, finding->file,
                   known_or(finding->line, 0));

    field_name(row, "code", NULL, finding_code(finding->kind));
    field_path(row, "scope", NULL, scope);
    field_name(row, "layers", NULL, finding->layers);
    field_name(row, "problem", NULL, finding->problem);
    field_name(row, "cost", finding_is_of_idle_time(finding->kind) ? NULL : "  cost",
               finding->cost);
    field_name(row, "remedy", "  remedy", finding->remedy);
    field_name(row, "detail", NULL, finding->detail);
    field_name(row, "per", NULL, periods[finding->period]);
    field_amount(row, "count", NULL, TYPE_COUNT, finding->count);
    field_duration(row, "gpu_ns", NULL, known_round(finding->gpu_ns));
    field_timing(row, NULL, finding->timing);
    field_duration(row, "host_ns", NULL, known_round(finding->host_ns));
    field_integer(row, "bytes", NULL, TYPE_BYTES, known_round(finding->bytes));
    field_id(row, "graph_id", NULL, finding->graph ? finding->graph->id : UNKNOWN);
    struct section *node_ids = list_add(row, "node_ids", NULL);
    for (size_t i = 0; i < finding->node_count; i++)
        field_id(node_ids, NULL, NULL, finding->nodes[i]->id);
    field_flag(row, "advice", finding->is_advice);
    field_duration(row, "saves_ns", NULL, known_round(finding->saves_ns));
    field_name(row, "file", NULL, finding->file);
    field_id(row, "line", NULL, finding->line);
    field_name(row, "step", NULL, finding->step_kind ? finding->step_kind->name : NULL);
    struct section *kinds = list_add(row, "steps", NULL);
    for (size_t i = 0; i < finding->step_kind_count; i++)
        field_name(kinds, NULL, NULL, finding->step_kinds[i]->name);
}

static void findings_add(struct section *root, const struct findings *findings)
{
    const struct report_options *options = &root->element.document->options;
    bool is_cut_by_kind = options->format == REPORT_TEXT && options->top == 0 && !options->sort;
    struct section *table = table_add(
        root, "findings", "",
        (struct table_options){.rows = REPORT_ALL_ROWS, .is_csv = true, .as_paragraphs = true});
    finding_add(table_sample_row(table), &(struct finding){.problem = ""}, false);
    size_t counts[FINDING_KIND_COUNT] = {0};
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->items[i];
        if (is_cut_by_kind && ++counts[finding->kind] > FINDINGS_PER_KIND)
            table->omitted_count++;
        else
            finding_add(row_add(table), finding,
                        findings->steps->kind_count > 1 && findings->steps->kinds[1].count > 0);
    }
}

static void budget_add(struct section *row, const struct budget *budget, bool has_kinds)
{
    static const char *const measures[] = {
        [BUDGET_WALL] = "wall", [BUDGET_GPU] = "gpu", [BUDGET_HOST] = "host"};
    int64_t over_ns = budget->measured_ns - budget->limit_ns;
    field_name(row, "glob", "budget", budget->glob);
    field_duration(row, "limit_ns", "limit", budget->limit_ns);
    field_duration(row, "measured_ns", "a step", budget->measured_ns)->is_estimated =
        budget->is_estimated;
    field_flag(row, "met", budget_is_met(budget));
    field_duration(row, "over_ns", NULL, over_ns);
    field_name(row, "measure", NULL, measures[budget->measure]);
    field_count(row, "matches", NULL, (int64_t)budget->match_count);
    field_name(row, "step", NULL, budget->kind->name);

    struct field *result = field_parts(row, "result");
    result->element.style = budget_is_met(budget) ? STYLE_GREEN : STYLE_RED;
    field_join(result, "%s by %s", budget_is_met(budget) ? "met" : "missed",
               duration_text(imaxabs(over_ns)).text);
    if (budget->limit_ns > 0)
        field_join(result, "%s",
                   percent_text(fabs((double)over_ns) / (double)budget->limit_ns).text);
    struct field *of = field_parts(row, "of");
    field_join(of, "%s time", budget->measure == BUDGET_GPU ? "GPU" : measures[budget->measure]);
    if (budget->match_count > 1)
        field_join(of, "%zu matches summed", budget->match_count);
    if (has_kinds)
        field_join(of, "%s", budget->kind->name);
}

static void budgets_add(struct section *root, const struct findings *findings)
{
    bool any = findings->budget_count > 0;
    struct section *table =
        table_add(root, "budgets", any ? "" : NULL, (struct table_options){.is_csv = any});
    for (size_t i = 0; i < findings->budget_count; i++)
        budget_add(row_add(table), &findings->budgets[i],
                   findings->kind_count > 1 ||
                       findings->budgets[i].kind != findings->steps->chosen);
}

/* Text leaves out the caveats that are among the findings. */
static void other_caveats_add(struct section *notes, const struct findings *findings)
{
    const struct trace *trace = findings->steps->trace;
    size_t counts[FINDING_KIND_COUNT + 1] = {0};
    size_t failed_count = 0;
    for (size_t i = 0; i < findings->count; i++)
        counts[findings->items[i].kind]++;
    for (size_t i = 0; i < trace->graph_count; i++)
        failed_count += trace->graphs[i].failed;
    bool has_all_failures = failed_count > 0 && counts[FINDING_FAILED_CAPTURE] == failed_count;

    struct caveats caveats = trace_caveats(trace, &notes->element.document->arena);
    caveat_list_add(notes, caveats);
    size_t kept = 0;
    for (size_t i = 0; i < caveats.count; i++)
        if (counts[diagnostic_finding_kind(&caveats.items[i])] == 0 &&
            !(has_all_failures && strcmp(caveats.items[i].code, "capture_failed") == 0))
            caveats.items[kept++] = caveats.items[i];
    caveat_lines_add(notes, (struct caveats){caveats.items, kept}, NULL);
}

static void notes_add(struct section *notes, const struct findings *findings)
{
    const struct trace *trace = findings->steps->trace;
    if (findings->steps->chosen->source == SOURCE_NONE ||
        findings->steps->chosen->source == SOURCE_REPLAY)
        note_add(notes, "eager syncs and pageable copies were not checked: that needs a step "
                        "that holds eager work");
    if (findings->unchecked_kind_count > 0)
        note_add(notes,
                 "%zu of the kinds of step went unchecked, as they are too many or too large: "
                 "choose one with --kind, or a smaller step with --step",
                 findings->unchecked_kind_count);
    if (trace_diagnostic(trace, "paused"))
        note_add(notes,
                 "unused and rebuilt graphs were not checked: replays go uncounted during a pause");
    if (trace_has_losses(trace))
        note_add(notes, "the data that the trace lacks may hide findings");
    stalls_warn(notes, findings->profile, NULL);
    other_caveats_add(notes, findings);

    int64_t advice_count = (int64_t)findings->advice_count;
    int64_t count = (int64_t)findings->count - advice_count;
    struct strbuf advice = {""};
    if (advice_count > 0)
        strbuf_add(&advice, "%s %s piece%s of advice", count ? ", and" : ", but",
                   count_text(advice_count).text, plural(advice_count));
    sentence_add(notes, count ? STYLE_BOLD : STYLE_GREEN, "%s finding%s%s.",
                 count ? count_text(count).text : "No", plural(count), advice.text);
    if (findings->budget_count > 0)
        sentence_add(notes, findings->missed_count ? STYLE_BOLD : STYLE_GREEN,
                     "%zu of %zu budget%s %s.",
                     findings->missed_count ? findings->missed_count : findings->budget_count,
                     findings->budget_count, plural((int64_t)findings->budget_count),
                     findings->missed_count ? "missed" : "met");
    for (size_t i = 0; count == 0 && i < findings->required_count; i++)
        sentence_add(notes, STYLE_PLAIN,
                     trace_has_losses(trace)
                         ? "The trace lacks data, so '%s' may still have run eagerly."
                         : "After warm-up, '%s' ran only in CUDA graphs.",
                     findings->required_globs[i]);
}

struct document *check_document(const struct findings *findings,
                                const struct report_options *options)
{
    struct document *document = document_create("check", options);
    header_add(&document->root, findings);
    findings_add(&document->root, findings);
    budgets_add(&document->root, findings);
    notes_add(section_add(&document->root, NULL, ""), findings);
    return document;
}
