#include "report/header.h"

#include "base/units.h"

static void paths_add(struct section *parent, const char *key, const struct node **scopes,
                      size_t count)
{
    struct section *list = list_add(parent, key, NULL);
    for (size_t i = 0; i < count; i++)
        field_path(list, NULL, NULL, scopes[i]->inner_path);
}

void step_object_add(struct section *parent, const struct step *step)
{
    static const char *const kinds[] = {
        [STEP_NONE] = "none", [STEP_SCOPE] = "scope", [STEP_REPLAY] = "replay"};
    static const char *const endings[] = {[ENDING_FINISHED] = "none",
                                          [ENDING_LEFT_OUT] = "left out",
                                          [ENDING_MAYBE_UNFINISHED] = "maybe counted"};
    struct section *object = section_add(parent, "step", NULL);
    field_name(object, "kind", NULL, kinds[step->kind]);
    field_name(object, "description", NULL, step->description);
    field_count(object, "count", NULL, step->count);
    field_timing(object, NULL, step->timing);
    paths_add(object, "scopes", step->scopes, step->scope_count);
    field_id(object, "graph_id", NULL, step->graph ? step->graph->id : UNKNOWN);
    field_duration(object, "gpu_ns", NULL, step->gpu_ns);
    field_flag(object, "estimated", step->estimated);
    field_flag(object, "lacks_times", step->has_untimed_work);
    field_name(object, "unfinished", NULL, endings[step->ending]);
    paths_add(object, "others", step->others, step->other_count);
}

void step_facts_join(struct field *field, const struct step *step, enum timing timing)
{
    if (step->kind != STEP_NONE)
        field_join(field, "%s step%s", count_text(step->count).text, plural(step->count));
    if (step->ending != ENDING_FINISHED)
        field_join(field, step->ending == ENDING_LEFT_OUT ? "an unfinished one is left out"
                                                          : "the last may be unfinished");
    if (timing != TIMING_NONE)
        field_join(field, "%s", timing_name(timing));
}

void step_add(struct section *parent, const struct step *step)
{
    step_object_add(parent, step);
    step_facts_join(field_name(parent, NULL, "Step", step->description), step, step->timing);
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
    if (filter->graphs)
        field_join(options, "--graph '%s'", filter->graphs);
    if (filter->scope)
        field_join(options, "--scope '%s'", filter->scope);
    if (filter->depth > 0)
        field_join(options, "--depth %d", filter->depth);
    if (filter->unique)
        field_join(options, "--unique");
    if (options->text && parent->element.document->options.format == REPORT_CSV)
        note_add(parent, "the rows are filtered by %s", options->text);
}

void field_timing(struct section *parent, const char *label, enum timing timing)
{
    field_name(parent, "timing", label, timing_name(timing));
}
