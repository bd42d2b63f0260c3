#include "report/header.h"

#include "base/units.h"
#include "model/step/data_loss.h"
#include "report/render.h"

#include <stdlib.h>
#include <string.h>

/* A loop with no range is a "replay" if that is all that it does. */
static const char *step_form(const struct step_profile *profile)
{
    switch (profile->kind->source) {
    case SOURCE_NONE:
        return "none";
    case SOURCE_REPLAY:
        return "replay";
    case SOURCE_INFERRED:
        return profile->timing == TIMING_REPLAYED && profile->replays == 1 ? "replay" : "loop";
    default:
        return "scope";
    }
}

static const char *unfinished_text(const struct step_profile *profile)
{
    const struct steps *steps = profile->steps;
    if (steps->spans[steps->span_count - 1].state == STEP_INCOMPLETE && !steps->is_unsettled)
        return "left out";
    bool takes_all = steps->is_unsettled || profile->kind->source == SOURCE_NONE;
    return takes_all && trace_has_open_ranges(steps->trace) ? "maybe counted" : "none";
}

/* The step's range; in an inferred loop, the outermost scopes that run in it and hold work. */
static void scopes_add(struct section *list, const struct step_profile *profile)
{
    if (step_kind_has_range(profile->kind))
        field_path(list, NULL, NULL, profile->kind->scope->inner_path);
    for (size_t i = 0; i < profile->call_count && profile->kind->source == SOURCE_INFERRED; i++) {
        const struct call *call = &profile->calls[i];
        bool is_outermost = !call->parent || call->parent->runs == 0;
        if (node_is_scope(call->node) && is_outermost && call->runs > 0 && call->total_ns > 0)
            field_path(list, NULL, NULL, call->node->inner_path);
    }
}

static void other_scopes_add(struct section *list, const struct step_profile *profile)
{
    const struct steps *steps = profile->steps;
    bool *is_listed = memory_array(steps->trace->node_count, sizeof *is_listed);
    for (const struct step_kind *kind = steps->kinds; kind < steps->kinds + steps->kind_count;
         kind++)
        if (step_kind_has_range(kind) && kind->scope != profile->kind->scope &&
            !is_listed[kind->scope->index]) {
            field_path(list, NULL, NULL, kind->scope->inner_path);
            is_listed[kind->scope->index] = true;
        }
    free(is_listed);
}

void step_keys_add(struct section *object, const struct step_profile *profile)
{
    const struct step_kind *kind = profile->kind;
    const char *form = step_form(profile);
    field_name(object, "name", NULL, kind->name);
    field_name(object, "source", NULL, step_source_name(kind->source));
    field_count(object, "count", NULL, (int64_t)profile->step_count);
    field_duration(object, "wall_ns", NULL, known_round(profile->wall_ns));
    field_duration(object, "median_wall_ns", NULL, kind->median_wall_ns);
    field_duration(object, "p95_wall_ns", NULL, kind->p95_wall_ns);
    field_duration(object, "max_wall_ns", NULL, kind->max_wall_ns);
    field_duration(object, "busy_ns", NULL, known_round(profile->busy_ns));
    field_duration(object, "stalled_ns", NULL, known_round(profile->stalled_ns));
    field_amount(object, "kernels", NULL, TYPE_COUNT, profile->kernels);

    field_name(object, "kind", NULL, form);
    field_name(object, "description", NULL, step_description(kind).text);
    field_timing(object, NULL, profile->timing);
    scopes_add(list_add(object, "scopes", NULL), profile);
    field_id(object, "graph_id", NULL,
             kind->graph && strcmp(form, "replay") == 0 ? kind->graph->id : UNKNOWN);
    field_duration(object, "gpu_ns", NULL, known_round(profile->charged_ns));
    field_flag(object, "estimated", profile->is_estimated);
    field_flag(object, "lacks_times", profile->has_untimed_work);
    field_name(object, "unfinished", NULL, unfinished_text(profile));
    other_scopes_add(list_add(object, "others", NULL), profile);
}

void step_line_join(struct field *field, const struct step_profile *profile)
{
    int64_t count = (int64_t)profile->step_count;
    const char *unfinished = unfinished_text(profile);
    field_join(field, "%s", step_description(profile->kind).text);
    if (profile->kind->source != SOURCE_NONE) {
        field_join(field, "%s step%s", count_text(count).text, plural(count));
        if (strcmp(unfinished, "none") != 0)
            field_join(field, profile->steps->is_unsettled ? "the last may be unfinished"
                                                           : "an unfinished one is left out");
    }
    if (profile->timing != TIMING_NONE)
        field_join(field, "%s", timing_name(profile->timing));
}

void step_header_add(struct section *parent, const struct step_profile *profile)
{
    step_keys_add(section_add(parent, "step", NULL), profile);
    step_line_join(field_parts(parent, "Step"), profile);
}

void filter_add(struct section *parent, const struct selection *selection)
{
    const struct filter *filter = selection_filter(selection);
    struct section *object = section_add(parent, "filter", NULL);
    field_name(object, "graphs", NULL, filter->graphs);
    field_name(object, "scope", NULL, filter->scope);
    field_count(object, "depth", NULL, filter->depth > 0 ? filter->depth : UNKNOWN);
    field_flag(object, "unique", filter->unique);

    struct field *options = field_parts(parent, "Filter");
    options->element.style = STYLE_YELLOW;
    struct strbuf text = filter_text(filter);
    if (*text.text)
        field_join(options, "%s", text.text);
    if (options->text && parent->element.document->options.format == REPORT_CSV)
        note_add(parent, "the rows are filtered by %s", options->text);
}

json_t *filter_json(const struct selection *selection)
{
    struct document *document = document_create("filter", &(struct report_options){0});
    filter_add(&document->root, selection);
    json_t *root = document_json(document);
    json_t *object = json_incref(json_object_get(root, "filter"));
    json_decref(root);
    return object;
}

void field_timing(struct section *parent, const char *label, enum timing timing)
{
    field_name(parent, "timing", label, timing_name(timing));
}
