/* graphexport source: from a kernel's name to its definition, lines, samples and PTX. */
#include "analysis/source/listing.h"
#include "base/escape.h"
#include "cmd/command.h"
#include "report/caveats.h"
#include "trace/query.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct kernel_list {
    struct kernel_use *uses; /* the slowest first */
    size_t count;
};

static int compare_uses(const void *left, const void *right)
{
    const struct kernel_use *a = left, *b = right;
    if (a->total_ns != b->total_ns)
        return a->total_ns < b->total_ns ? 1 : -1;
    return (a->function->id > b->function->id) - (a->function->id < b->function->id);
}

static void use_add(struct kernel_use *use, const struct node *node)
{
    use->node_count++;
    use->run_count = known_add(use->run_count, node->stats.count);
    use->total_ns = known_add(use->total_ns, node_estimated_ns(node));
    use->has_uncounted |= !is_known(node->stats.count);
    use->estimated |= node_is_sampled(node);
    if (is_known(node->stats.total_ns))
        use->timing |= node_timing(node);
    else
        use->untimed_count = known_add(use->untimed_count, node->stats.count);
}

static struct kernel_list list_selected(const struct report *report)
{
    const struct trace *trace = report->trace;
    struct kernel_use *uses = memory_array(trace->function_count, sizeof *uses);
    for (size_t i = 0; i < trace->function_count; i++)
        uses[i] = (struct kernel_use){
            .function = &trace->functions[i], .run_count = UNKNOWN, .total_ns = UNKNOWN};
    for (size_t i = 0; i < trace->node_count; i++) {
        const struct node *node = &trace->nodes[i];
        if (!node->kernel || !selection_has(report->selection, node))
            continue;
        const struct function *function = trace_function(trace, node->kernel->function->id);
        if (!function)
            continue;
        use_add(&uses[function - trace->functions], node);
    }
    struct kernel_list list = {uses, 0};
    for (size_t i = 0; i < trace->function_count; i++)
        if (uses[i].node_count)
            uses[list.count++] = uses[i];
    qsort(uses, list.count, sizeof *uses, compare_uses);
    return list;
}

static bool is_named(const struct function *function, const char *pattern)
{
    return glob_matches(pattern, function->name) || glob_matches(pattern, function->short_name) ||
           glob_matches(pattern, function->symbol) ||
           (function->code_hash && glob_matches(pattern, function->code_hash));
}

static bool mentions(const struct function *function, const char *pattern)
{
    return strstr(function->name, pattern);
}

/* Leaves the list alone, and returns false, if nothing matches. */
static bool keep_matches(struct kernel_list *list, const char *pattern,
                         bool (*matches)(const struct function *, const char *))
{
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (matches(list->uses[i].function, pattern))
            list->uses[kept++] = list->uses[i];
    if (kept)
        list->count = kept;
    return kept;
}

/* The caller frees it. NULL if the trace has none. */
static char *read_ptx(const struct trace *trace, const struct function *function, struct error *err)
{
    struct query query = query_begin(trace, "SELECT ptx FROM kernel_code WHERE function_id = ?");
    query_bind(&query, 1, function->id);
    const char *text = query_next(&query) ? query_text(&query, 0) : NULL;
    char *ptx = text ? memory_text(text) : NULL;
    query_end(&query, err);
    return ptx;
}

/* A file or a pipe gets the very bytes, so that their hash is the trace's. */
static void write_ptx(const struct report *report, struct kernel_list list, struct error *err)
{
    const struct trace *trace = report->trace;
    const struct function *function = list.uses[0].function;
    if (list.count > 1) {
        error_set(err,
                  "--ptx needs one kernel, but %zu match: name one by its code hash, "
                  "which `graphexport source %s` lists",
                  list.count, trace->path);
        return;
    }
    char *ptx = read_ptx(trace, function, err);
    if (!ptx) {
        error_set(err,
                  "%s holds no PTX of %s: record with --lines a program that loads it as PTX, "
                  "or compiles it with -lineinfo",
                  trace->path, function->short_name);
        return;
    }
    caveats_warn(trace);
    if (!isatty(fileno(report->output.file))) {
        fputs(ptx, report->output.file);
    } else {
        for (char *rest = ptx, *line; (line = strsep(&rest, "\n"));) {
            for (char *tab = line; (tab = strchr(tab, '\t'));)
                *tab = ' ';
            text_write(report->output.file, line, TEXT_TERMINAL);
            fputc('\n', report->output.file);
        }
    }
    free(ptx);
}

static json_t *kernel_json(const struct report *report, struct kernel_use use, struct error *err)
{
    if (report->arguments->operand_count == 1)
        return kernel_use_json(&use);
    struct listing listing;
    listing_load(&listing, report->trace, use, err);
    json_t *kernel = listing_json(&listing, report->arguments->filter.depth);
    listing_free(&listing);
    if (argument_flag(report->arguments, "ptx")) {
        char *ptx = read_ptx(report->trace, use.function, err);
        json_object_set_new(kernel, "ptx", json_text(ptx));
        free(ptx);
    }
    return kernel;
}

static void write_json(const struct report *report, struct kernel_list list, struct error *err)
{
    json_t *kernels = json_array();
    for (size_t i = 0; i < list.count && !error_is_set(err); i++)
        json_array_append_new(kernels, kernel_json(report, list.uses[i], err));
    if (error_is_set(err))
        json_decref(kernels);
    else
        json_print(report->output.file, json_pack("{so so}", "caveats", caveats_json(report->trace),
                                                  "kernels", kernels));
}

static void write_listings(const struct report *report, struct kernel_list list, struct error *err)
{
    caveats_write(&report->output, report->trace);
    for (size_t i = 0; i < list.count && !error_is_set(err); i++) {
        struct listing listing;
        if (listing_load(&listing, report->trace, list.uses[i], err)) {
            fputs(i ? "\n" : "", report->output.file);
            listing_write(&report->output, &listing, report->arguments->filter.depth);
        }
        listing_free(&listing);
    }
}

static enum status report_source(struct report *report, struct error *err)
{
    const struct arguments *arguments = report->arguments;
    const char *pattern = arguments->operands[1], *path = report->trace->path;
    bool wants_ptx = argument_flag(arguments, "ptx");
    struct kernel_list list = list_selected(report);

    if (wants_ptx && !pattern) {
        error_set(err, "--ptx needs a kernel: `graphexport source %s` lists them", path);
    } else if (pattern && !keep_matches(&list, pattern, is_named) &&
               !keep_matches(&list, pattern, mentions)) {
        bool is_filtered = arguments->filter.graphs || arguments->filter.scope;
        error_set(err, "no kernel%s matches '%s': `graphexport source %s` lists them",
                  is_filtered ? " of the chosen graphs and scopes" : "", pattern, path);
    } else if (arguments->json) {
        write_json(report, list, err);
    } else if (wants_ptx) {
        write_ptx(report, list, err);
    } else if (pattern) {
        write_listings(report, list, err);
    } else {
        caveats_write(&report->output, report->trace);
        listing_write_table(&report->output, list.uses, list.count);
    }
    free(list.uses);
    return STATUS_OK;
}

const struct command verb_source = {
    .name = "source",
    .usage = "source DB [KERNEL] [options]",
    .summary = "A kernel's definition, source lines, hot lines and PTX",
    .description =
        "KERNEL is a name, a part of one, a glob or a code hash; without it, all kernels\n"
        "are listed. Record with --lines for lines and PTX, --pc-sampling for hot lines,\n"
        "and --stacks for the host lines that launched it.",
    .examples = "graphexport source db.sqlite\n"
                "graphexport source db.sqlite rms_norm\n"
                "graphexport source db.sqlite rms_norm --ptx -o module.ptx",
    .shared_options = OPTION_OUTPUT | OPTION_GRAPH | OPTION_SCOPE | OPTION_DEPTH | OPTION_JSON,
    .options =
        (const struct command_option[]){
            {"ptx", NULL, "write the PTX of the kernel's module"},
            {"depth", "N", "show N levels of inlined code; 1 is the kernel's own lines"},
            {0},
        },
    .min_operands = 1,
    .max_operands = 2,
    .report = report_source,
};
