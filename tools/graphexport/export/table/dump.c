#include "export/exports.h"
#include "export/table/columns.h"
#include "report/caveats.h"
#include "report/header.h"

enum {
    DUMP_FORMAT_VERSION = 1 /* of this JSON, whatever the format of the trace */
};

/* An array that is written as it is made, an item a line. */
struct list {
    struct row row;
    bool has_items;
};

static struct list list_begin(FILE *out, const char *key)
{
    fprintf(out, ",\n\"%s\":[", key);
    return (struct list){.row = {.out = out, .syntax = ROW_JSON}};
}

static struct row *list_next(struct list *list)
{
    fputs(list->has_items ? ",\n" : "\n", list->row.out);
    list->has_items = true;
    return &list->row;
}

static void list_end(const struct list *list)
{
    fputc(']', list->row.out);
}

/* Takes over the reference. */
static void member_write(FILE *out, const char *key, json_t *value)
{
    fprintf(out, ",\n\"%s\":", key);
    json_write(out, value, JSON_COMPACT);
}

static json_t *meta_json(const struct trace *trace)
{
    json_t *meta = json_object();
    for (size_t i = 0; i < trace->meta_count; i++) {
        json_t *key = json_text(trace->meta[i].key);
        json_object_set_new(meta, json_string_value(key), json_text(trace->meta[i].value));
        json_decref(key);
    }
    return meta;
}

void dump_write(FILE *out, const struct trace *trace, const struct selection *selection)
{
    fprintf(out, "{\"format\":%d,\n\"complete\":%s", DUMP_FORMAT_VERSION,
            trace->complete ? "true" : "false");
    member_write(out, "caveats", caveats_json(trace));
    member_write(out, "filter", filter_json(selection));
    member_write(out, "meta", meta_json(trace));

    struct list list = list_begin(out, "devices");
    for (size_t i = 0; i < trace->device_count; i++)
        device_row_write(list_next(&list), &trace->devices[i]);
    list_end(&list);

    list = list_begin(out, "graphs");
    for (size_t i = 0; i < trace->graph_count; i++)
        if (selection_has_graph(selection, &trace->graphs[i]))
            graph_row_write(list_next(&list), &trace->graphs[i]);
    list_end(&list);

    list = list_begin(out, "nodes");
    for (size_t i = 0; i < trace->node_count; i++)
        if (selection_shows(selection, &trace->nodes[i]))
            node_row_write(list_next(&list), &trace->nodes[i]);
    list_end(&list);

    list = list_begin(out, "edges");
    for (size_t i = 0; i < trace->edge_count; i++)
        if (edge_is_shown(&trace->edges[i], selection))
            edge_row_write(list_next(&list), &trace->edges[i]);
    list_end(&list);
    fputs("}\n", out);
}
