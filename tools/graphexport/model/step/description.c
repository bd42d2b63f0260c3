#include "model/step/description.h"

#include "trace/names.h"

#include <inttypes.h>
#include <string.h>

struct strbuf step_description(const struct step_kind *kind)
{
    struct strbuf text = {""};
    const struct graph *graph = kind->graph;
    if (kind->source == SOURCE_NONE) {
        strbuf_add(&text, "the whole run");
    } else if (kind->source == SOURCE_INFERRED) {
        strbuf_add(&text, "one turn of the inferred loop");
        if (strcmp(kind->name, NAMELESS_KIND) != 0)
            strbuf_add(&text, " '%.400s'", kind->name);
    } else if (kind->source == SOURCE_REPLAY && graph) {
        strbuf_add(&text, "one replay of graph %" PRId64, graph->id);
        if (!graph_is_nameless(graph))
            strbuf_add(&text, " '%.400s'", graph->name);
    } else {
        const char *path = kind->scope ? kind->scope->inner_path : kind->name;
        strbuf_add(&text, "one run of '%.200s'", path);
        if (strcmp(path, kind->name) != 0)
            strbuf_add(&text, ", of the kind '%.200s'", kind->name);
    }
    return text;
}

bool step_kind_has_range(const struct step_kind *kind)
{
    return kind->scope && (kind->source == SOURCE_RANGE || kind->source == SOURCE_SCOPE);
}
