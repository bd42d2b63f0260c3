#include "model/step/call_sites.h"

#include "trace/query.h"

#include <fnmatch.h>
#include <stdlib.h>

enum {
    MAX_FRAMES = 512 /* edges may form cycles */
};

struct frame {
    struct source_line at;
    bool is_library;
};

static bool is_library_file(const char *file)
{
    static const char *const globs[] = {
        "*site-packages/*", "*dist-packages/*",  "*/lib/python3*/*", "<frozen *",
        "/usr/include/*",   "*/include/cuda*.h", "*/include/crt/*",  "*.cudafe1.stub.c",
    };
    for (size_t i = 0; i < ARRAY_COUNT(globs); i++)
        if (fnmatch(globs[i], file, 0) == 0)
            return true;
    return false;
}

static bool frames_load(struct frame *frames, const struct trace *trace, struct arena *arena,
                        struct error *err)
{
    struct query query = query_begin(trace, "SELECT node_id, file, line FROM call_site_rows "
                                            "WHERE file NOT GLOB '*graphagent_torch/*.py'");
    while (query_next(&query)) {
        const struct node *node = trace_node(trace, query_integer(&query, 0));
        const char *file = query_text(&query, 1);
        if (node && file)
            frames[node->index] = (struct frame){
                {arena_text(arena, file), query_integer(&query, 2)}, is_library_file(file)};
    }
    return query_end(&query, err);
}

static const struct node *caller_of(const struct node *node)
{
    for (size_t i = 0; i < node->in_count; i++)
        if (node->in[i]->kind == EDGE_CALLS)
            return node->in[i]->src;
    return NULL;
}

static struct source_line own_line(const struct frame *frames, const struct node *node)
{
    if (node->kind == NODE_FUNCTION && frames[node->index].at.file)
        return frames[node->index].at;
    struct source_line found = {NULL, UNKNOWN};
    for (int depth = 0; depth < MAX_FRAMES && (node = caller_of(node)); depth++) {
        const struct frame *frame = &frames[node->index];
        if (!frame->at.file)
            continue;
        found = frame->at;
        if (!frame->is_library)
            break;
    }
    return found;
}

const struct source_line *source_lines_load(const struct trace *trace, struct arena *arena,
                                            struct error *err)
{
    struct frame *frames = memory_array(trace->node_count, sizeof *frames);
    struct source_line *lines = NULL;
    if (frames_load(frames, trace, arena, err)) {
        lines = arena_array(arena, trace->node_count, sizeof *lines);
        for (size_t i = 0; i < trace->node_count; i++)
            lines[i] = own_line(frames, &trace->nodes[i]);
    }
    free(frames);
    return lines;
}
