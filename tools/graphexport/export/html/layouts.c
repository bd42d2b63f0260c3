#include "export/html/layouts.h"

#include "base/known.h"
#include "base/memory.h"
#include "export/dot/graphviz.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_COST = 12000 /* boxes and edges */
};

int64_t layouts_request(struct layouts *layouts, const char *digraph, size_t cost)
{
    const json_t *known = json_object_get(layouts->indexes, digraph);
    if (known)
        return json_integer_value(known);
    if (layouts->cost + cost > MAX_COST)
        return UNKNOWN;
    if (!layouts->indexes)
        layouts->indexes = json_object();
    int64_t index = (int64_t)json_object_size(layouts->indexes);
    json_object_set_new_nocheck(layouts->indexes, digraph, json_integer(index));
    layouts->cost += cost;
    return index;
}

/* The caller frees the result. */
static char *digraphs_join(json_t *indexes)
{
    char *source = NULL;
    FILE *out = memory_stream_open(&source);
    for (void *entry = json_object_iter(indexes); entry;
         entry = json_object_iter_next(indexes, entry))
        fputs(json_object_iter_key(entry), out);
    memory_stream_close(out);
    return source;
}

/* An object from the index of each part whose `name_key` is <prefix><index>, to its `place_key`. */
static json_t *places_collect(const json_t *parts, const char *name_key, const char *prefix,
                              const char *place_key)
{
    json_t *places = json_object();
    for (size_t i = 0; i < json_array_size(parts); i++) {
        const json_t *part = json_array_get(parts, i);
        const char *name = json_string_value(json_object_get(part, name_key));
        json_t *place = json_object_get(part, place_key);
        if (name && place && strncmp(name, prefix, strlen(prefix)) == 0)
            json_object_set(places, name + strlen(prefix), place);
    }
    return places;
}

static json_t *layout_extract(const json_t *graph)
{
    const json_t *objects = json_object_get(graph, "objects");
    return json_pack("{sO so so so}", "bounds", json_object_get(graph, "bb"), "boxes",
                     places_collect(objects, "name", "b", "pos"), "clusters",
                     places_collect(objects, "name", "cluster", "bb"), "edges",
                     places_collect(json_object_get(graph, "edges"), "id", "", "pos"));
}

/* dot writes one JSON document after another. */
static json_t *documents_parse(const char *text, size_t count, struct error *err)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        json_error_t outcome;
        json_t *graph = json_loads(text, JSON_DISABLE_EOF_CHECK, &outcome);
        bool added = graph && json_array_append_new(list, layout_extract(graph)) == 0;
        json_decref(graph);
        if (!added) {
            error_set(err, "cannot read the layout that dot gave: install Graphviz 2.40 or later");
            json_decref(list);
            return NULL;
        }
        text += outcome.position;
    }
    return list;
}

json_t *layouts_compute(const struct layouts *layouts, struct error *err)
{
    if (!layouts->indexes)
        return json_array();
    char *source = digraphs_join(layouts->indexes);
    size_t size;
    char *documents = graphviz_render(source, "json0", &size, err);
    json_t *list =
        documents ? documents_parse(documents, json_object_size(layouts->indexes), err) : NULL;
    free(documents);
    free(source);
    return list;
}

void layouts_free(struct layouts *layouts)
{
    json_decref(layouts->indexes);
}
