#include "analysis/check/findings.h"
#include "base/escape.h"
#include "base/units.h"
#include "model/step/data_loss.h"
#include "report/caveats.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_FINDINGS_PER_KIND = 5,
    MAX_TEXT_COLUMNS = 400,
    WRAP_COLUMNS = 88,
};

static void clipped_write(FILE *out, const char *text)
{
    text_write_clipped(out, text, TEXT_TERMINAL, MAX_TEXT_COLUMNS);
}

static void label_write(const struct output *output, const char *label)
{
    fprintf(output->file, "%s%-10s%s", output_style(output, STYLE_DIM), label,
            output_style(output, STYLE_PLAIN));
}

/* Our own words, broken at spaces into the column after the labels. */
static void wrapped_write(const struct output *output, const char *label, const char *text)
{
    for (; *text; label = "") {
        size_t length = strlen(text);
        if (length > WRAP_COLUMNS)
            for (length = WRAP_COLUMNS; length > 1 && text[length] != ' ';)
                length--;
        label_write(output, label);
        fprintf(output->file, "%.*s\n", (int)length, text);
        text += length + (text[length] == ' ');
    }
}

static void receipt_write(const struct output *output, const struct trace *trace, const char *label,
                          const char *file_key, const char *digest_key)
{
    const char *file = trace_meta(trace, file_key);
    const char *digest = trace_meta(trace, digest_key);
    if (!file || !digest)
        return;
    const char *slash = strrchr(file, '/');
    label_write(output, label);
    clipped_write(output->file, slash ? slash + 1 : file);
    fputs(", SHA-256 ", output->file);
    clipped_write(output->file, digest);
    fputc('\n', output->file);
}

static void work_write(const struct output *output, const char *label, int64_t count,
                       const char *noun, int64_t gpu_ns)
{
    label_write(output, label);
    fprintf(output->file, "%s %s%s", count_text(count).text, noun, plural(count));
    if (is_known(gpu_ns))
        fprintf(output->file, ", %s of measured GPU time", duration_text(gpu_ns).text);
    fputc('\n', output->file);
}

static void head_write(const struct output *output, const struct findings *findings)
{
    FILE *out = output->file;
    const struct step *step = findings->step;
    receipt_write(output, step->trace, "program", "executable", "executable_sha256");
    receipt_write(output, step->trace, "script", "script", "script_sha256");
    work_write(output, "eager", findings->eager_runs, "run", findings->eager_ns);
    work_write(output, "replayed", findings->replays, "replay", findings->replayed_ns);
    label_write(output, "step");
    if (step->kind == STEP_NONE) {
        fputs(trace_has_losses(step->trace) ? "none that the trace shows\n"
                                            : "none, as nothing repeats\n",
              out);
        return;
    }
    clipped_write(out, step->description);
    fprintf(out, "; %s of them", count_text(step->count).text);
    if (step->timing != TIMING_NONE)
        fprintf(out, ", %s", timing_name(step->timing));
    if (step_ending_text(step))
        fprintf(out, "; %s", step_ending_text(step));
    fputc('\n', out);
}

static void finding_write(const struct output *output, const struct finding *finding)
{
    FILE *out = output->file;
    fprintf(out, "\n%s%s:%s ", output_style(output, STYLE_RED), finding_code(finding->kind),
            output_style(output, STYLE_PLAIN));
    clipped_write(out, finding->problem);
    fputc('\n', out);
    label_write(output, "  scope");
    clipped_write(out, !finding->scope   ? "(the whole run)"
                       : *finding->scope ? finding->scope
                                         : "(outside any scope)");
    if (finding->layers) {
        fputs(", layers ", out);
        clipped_write(out, finding->layers);
    }
    fputc('\n', out);
    wrapped_write(output, "  cost", finding->cost);
    wrapped_write(output, "  remedy", finding->fix);
}

static void kinds_write(const struct output *output, const struct findings *findings)
{
    for (size_t start = 0, end = 0; start < findings->count; start = end) {
        enum finding_kind kind = findings->items[start].kind;
        for (; end < findings->count && findings->items[end].kind == kind; end++)
            if (end - start < MAX_FINDINGS_PER_KIND)
                finding_write(output, &findings->items[end]);
        if (end - start > MAX_FINDINGS_PER_KIND)
            fprintf(output->file, "\nand %zu more of %s, which --json lists\n",
                    end - start - MAX_FINDINGS_PER_KIND, finding_code(kind));
    }
}

static bool has_kind(const struct findings *findings, enum finding_kind kind)
{
    for (size_t i = 0; i < findings->count; i++)
        if (findings->items[i].kind == kind)
            return true;
    return false;
}

/* Whether each failed capture has a finding. */
static bool has_all_failures(const struct findings *findings)
{
    const struct trace *trace = findings->step->trace;
    int64_t missing = 0;
    for (size_t i = 0; i < trace->graph_count; i++)
        missing += trace->graphs[i].failed;
    for (size_t i = 0; i < findings->count; i++)
        missing -= findings->items[i].kind == FINDING_FAILED_CAPTURE;
    return missing == 0 && has_kind(findings, FINDING_FAILED_CAPTURE);
}

/* The caveats, less those that have been given as findings. */
static void other_caveats_write(const struct output *output, const struct findings *findings)
{
    const struct trace *trace = findings->step->trace;
    bool losses_shown = has_kind(findings, FINDING_LOST_RECORDS);
    bool ranges_shown = has_kind(findings, FINDING_UNBALANCED_SCOPES);
    bool failures_shown = has_all_failures(findings);
    struct trace rest = {
        .complete = trace->complete || losses_shown,
        .diagnostics = memory_array(trace->diagnostic_count, sizeof(struct diagnostic)),
    };
    for (size_t i = 0; i < trace->diagnostic_count; i++) {
        const struct diagnostic *diagnostic = &trace->diagnostics[i];
        enum finding_kind kind = diagnostic_finding_kind(diagnostic);
        if (!(kind == FINDING_LOST_RECORDS && losses_shown) &&
            !(kind == FINDING_UNBALANCED_SCOPES && ranges_shown) &&
            !(failures_shown && strcmp(diagnostic->code, "capture_failed") == 0))
            rest.diagnostics[rest.diagnostic_count++] = *diagnostic;
    }
    caveats_write(output, &rest);
    free(rest.diagnostics);
}

static void notes_write(const struct output *output, const struct findings *findings)
{
    const char *cyan = output_style(output, STYLE_CYAN);
    const char *plain = output_style(output, STYLE_PLAIN);
    if (findings->step->kind != STEP_SCOPE)
        fprintf(output->file,
                "%snote:%s eager syncs and pageable copies were not checked: that needs a range "
                "around the step\n",
                cyan, plain);
    if (findings->step->other_count > 0) {
        fprintf(output->file, "%snote:%s --step checks another scope that repeats, such as '", cyan,
                plain);
        clipped_write(output->file, findings->step->others[0]->inner_path);
        fputs("'\n", output->file);
    }
    if (trace_diagnostic(findings->step->trace, "paused"))
        fprintf(output->file,
                "%snote:%s unused and rebuilt graphs were not checked: replays go uncounted "
                "during a pause\n",
                cyan, plain);
    if (trace_has_losses(findings->step->trace))
        fprintf(output->file, "%snote:%s the gaps in the trace may hide findings\n", cyan, plain);
    other_caveats_write(output, findings);
}

void findings_write(const struct output *output, const struct findings *findings)
{
    FILE *out = output->file;
    head_write(output, findings);
    kinds_write(output, findings);
    fputc('\n', out);
    notes_write(output, findings);

    int64_t count = (int64_t)findings->count;
    fputs(output_style(output, count ? STYLE_BOLD : STYLE_GREEN), out);
    fprintf(out, "%s finding%s.", count ? count_text(count).text : "No", plural(count));
    fputs(output_style(output, STYLE_PLAIN), out);
    bool has_gaps = trace_has_losses(findings->step->trace);
    for (size_t i = 0; count == 0 && i < findings->required_count; i++) {
        fputs(has_gaps ? " The trace has gaps, so '" : " After warm-up, '", out);
        clipped_write(out, findings->required_globs[i]);
        fputs(has_gaps ? "' may still have run eagerly." : "' ran only in CUDA graphs.", out);
    }
    fputc('\n', out);
}
