#include "model/model.h"

#include <string.h>

enum {
    MAX_SUBJECTS = 32, /* of one diagnostic; the rest share a row */
    MAX_SUBJECT_BYTES = 1024,
};

struct interned {
    UT_hash_handle hh;
    char text[];
};

struct model *model_new(struct oom_guard *oom, const struct trace_start *start, uint64_t max_nodes,
                        void (*warn)(const char *format, ...))
{
    struct model *model = alloc_zeroed(oom, sizeof *model);
    model->oom = oom;
    model->start = *start;
    model->max_nodes = max_nodes;
    model->warn = warn;
    model_add_graph(model, alloc_strdup(oom, "eager"), "", GRAPH_EAGER)->build_count = 1;
    model_set_meta_number(model, "complete", 0);
    model_set_meta_number(model, "start_unix_ns", start->start_unix_ns);
    model_set_meta_number(model, "recording", start->is_recording);
    if (start->starts_paused)
        model_diagnose(model, DIAGNOSTIC_PAUSED, 1, "");
    return model;
}

const char *model_intern(struct model *model, const char *text)
{
    size_t length = strlen(text);
    struct interned *entry;
    HASH_FIND(hh, model->texts, text, length, entry);
    if (!entry) {
        entry = alloc_zeroed(model->oom, sizeof *entry + length + 1);
        memcpy(entry->text, text, length + 1);
        TABLE_ADD_KEYPTR(model->oom, model->texts, entry->text, length, entry);
    }
    return entry->text;
}

struct graph *model_add_graph(struct model *model, char *name, const char *path,
                              enum graph_origin origin)
{
    struct graph *graph = alloc_zeroed(model->oom, sizeof *graph);
    graph->id = (int64_t)model->graphs.count;
    graph->name = name;
    graph->path = path;
    graph->origin = origin;
    graph->built_ns = model->now_ns;
    APPEND(model->oom, model->graphs) = graph;
    MARK_CHANGED(model->changes.graphs, graph);
    model->has_content |= origin != GRAPH_EAGER;
    return graph;
}

void model_count_edge(struct model *model, const struct node *src, const struct node *dst,
                      enum edge_kind kind)
{
    if (!src->is_visible) /* it last ran before a clear */
        return;
    struct edge_key key = {src->id, dst->id, kind};
    struct edge *edge = TABLE_FIND_OR_ADD(model->oom, model->edges, key);
    edge->count++;
    MARK_CHANGED(model->changes.edges, edge);
}

void model_add_edge(struct model *model, const struct node *src, const struct node *dst,
                    enum edge_kind kind, bool is_programmatic)
{
    struct edge *edge = alloc_zeroed(model->oom, sizeof *edge);
    *edge = (struct edge){{src->id, dst->id, kind}, dst->graph->id, .count = 1, is_programmatic};
    MARK_CHANGED(model->changes.edges, edge);
}

/* Resets the diagnostics about runs. Those about structure and set-up still hold. */
static void clear_diagnostics(struct model *model)
{
    FOR_EACH (row, model->diagnostics)
        if (row->code == DIAGNOSTIC_WORK_UNPLACED || row->code == DIAGNOSTIC_WORK_UNTIMED ||
            row->code == DIAGNOSTIC_GRAPH_UNKNOWN || row->code == DIAGNOSTIC_NODE_MISMATCH ||
            row->code == DIAGNOSTIC_RUNS_DROPPED || row->code == DIAGNOSTIC_SAMPLED ||
            row->code == DIAGNOSTIC_WHOLE_GRAPHS || row->code == DIAGNOSTIC_LAUNCH_INFERRED ||
            row->code == DIAGNOSTIC_PAUSED || row->code == DIAGNOSTIC_BUSY_APPROXIMATE ||
            row->code == DIAGNOSTIC_COPY_RECORD_MISSING)
            row->count = 0;
    model->changes.has_diagnostics = true;
}

void model_clear(struct model *model)
{
    struct changes *changes = &model->changes;
    model->epoch++;

    changes->was_cleared = true;
    changes->batch++;
    changes->executions.count = changes->launches.count = changes->scope_runs.count = 0;
    changes->summed_runs.count = 0;
    changes->host_calls.count = changes->host_spans.count = changes->waits.count = 0;
    changes->run_operators.count = 0;

    for (struct edge *edge = model->edges; edge; edge = edge->hh.next)
        edge->count = 0;
    for (size_t i = 0; i < model->graphs.count; i++) {
        model->graphs.items[i]->launch_count = 0;
        MARK_CHANGED(changes->graphs, model->graphs.items[i]);
    }
    clear_diagnostics(model);
}

void model_diagnose(struct model *model, enum diagnostic code, uint64_t count, const char *subject)
{
    model->changes.has_diagnostics = true;
    /* Whether there was GPU work is then unknown, so the trace must be there to say so. */
    model->has_content |= code == DIAGNOSTIC_CUPTI_BUSY || code == DIAGNOSTIC_CUPTI_UNAVAILABLE;
    size_t subjects = 0;
    FOR_EACH (row, model->diagnostics) {
        if (row->code != code)
            continue;
        if (strncmp(row->subject, subject, MAX_SUBJECT_BYTES) == 0) {
            sum_add(&row->count, clamp_to_signed(count));
            return;
        }
        subjects++;
    }
    if (subjects >= MAX_SUBJECTS && *subject) {
        model_diagnose(model, code, count, "");
        return;
    }

    char *kept = alloc_printf(model->oom, "%.*s", MAX_SUBJECT_BYTES, subject);
    APPEND(model->oom, model->diagnostics) =
        (struct diagnostic_row){code, kept, clamp_to_signed(count)};
    const struct diagnostic_text *text = diagnostic_text(code);
    if (text->is_printed && model->warn)
        model->warn("%s%s%s", text->message, *subject ? ": " : "", subject);
}

static struct meta_row *changed_meta(struct model *model, const char *key)
{
    struct meta_row *row = NULL;
    for (size_t i = 0; !row && i < model->meta.count; i++)
        if (strcmp(model->meta.items[i].key, key) == 0)
            row = &model->meta.items[i];
    if (!row) {
        char *kept = alloc_strdup(model->oom, key);
        row = &APPEND(model->oom, model->meta);
        *row = (struct meta_row){.key = kept};
    }
    free(row->text);
    row->text = NULL;
    row->is_changed = true;
    return row;
}

void model_set_meta(struct model *model, const char *key, const char *text)
{
    char *kept = alloc_strdup(model->oom, text);
    changed_meta(model, key)->text = kept;
}

void model_set_meta_number(struct model *model, const char *key, int64_t number)
{
    changed_meta(model, key)->number = number;
}
