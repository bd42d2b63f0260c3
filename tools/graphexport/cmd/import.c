#include "import/import.h"

#include "base/units.h"
#include "cmd/annotation.h"
#include "cmd/draft_folder.h"
#include "cmd/invocation.h"
#include "model/layers/layers.h"
#include "trace/moved_runs.h"

#include <errno.h>
#include <glob.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_TRACES = 1 << 16
};

struct imported_trace {
    const char *input_path;
    int64_t rank;
    int64_t kernel_runs, step_count;
};

/* Each file is imported by a child process, which returns the builder's memory when it ends. This
 * lies in memory that they share with us. */
struct job {
    struct import_request request;
    struct error failure;
    size_t trace_count;
    struct imported_trace traces[MAX_TRACES];
};

static int64_t kernel_runs_of(const struct trace *trace)
{
    int64_t runs = 0;
    for (size_t i = 0; i < trace->node_count; i++)
        if (trace->nodes[i].kind == NODE_KERNEL)
            runs += known_or(trace->nodes[i].stats.count, 0);
    return runs;
}

static void draft_annotate(const char *draft_path, struct imported_trace *result, struct error *err)
{
    struct trace *trace = trace_open(draft_path, err);
    struct annotation annotation = {0};
    if (trace && layers_add(trace, INT64_MAX, err) &&
        annotation_find_steps(&annotation, trace, err) &&
        annotation_read_busy_times(&annotation, INT64_MAX, err)) {
        const struct steps *steps = annotation.steps;
        result->rank = trace_meta_integer(trace, "rank");
        result->kernel_runs = kernel_runs_of(trace);
        result->step_count = steps->kinds->source == SOURCE_NONE ? 0 : (int64_t)steps->span_count;
        trace_release(trace);
        struct trace_writer writer = trace_writer_open(draft_path, false);
        moved_runs_store(trace, &writer);
        annotation_store(&annotation, &writer);
        trace_writer_close(&writer, err);
    }
    annotation_free(&annotation);
    trace_close(trace);
}

static void child_import(void *state)
{
    struct job *job = state;
    struct error *err = &job->failure;
    size_t count = import_file(&job->request, err);
    if (count > MAX_TRACES - job->trace_count)
        error_set(err, "cannot import more than %d processes at once", MAX_TRACES);
    for (size_t i = 0; i < count && !error_is_set(err); i++) {
        char *draft_path = import_draft_path(job->request.draft_folder, job->trace_count);
        struct imported_trace *trace = &job->traces[job->trace_count++];
        trace->input_path = job->request.input_path;
        draft_annotate(draft_path, trace, err);
        free(draft_path);
    }
}

/* `rank` takes the place of %r. Without that, and among several traces, job.sqlite becomes
 * job.<rank>.sqlite. The caller frees the result. */
static char *rank_path(const struct job *job, const char *rank)
{
    const char *path = job->request.output_path, *name = basename(path), *mark = strstr(name, "%r");
    if (mark)
        return memory_format("%.*s%s%s", (int)(mark - path), path, rank, mark + 2);
    if (job->trace_count == 1)
        return memory_text(path);
    const char *dot = strrchr(name, '.');
    const char *extension = dot && dot != name ? dot : name + strlen(name);
    return memory_format("%.*s.%s%s", (int)(extension - path), path, rank, extension);
}

static char *output_path_of(const struct job *job, size_t index)
{
    struct strbuf rank = {0};
    strbuf_add(&rank, "%" PRId64, known_or(job->traces[index].rank, 0));
    return rank_path(job, rank.text);
}

/* A pattern such as job/db.*.sqlite would mix them with this job's. */
static void other_ranks_warn(const struct job *job)
{
    if (strpbrk(job->request.output_path, "[*?\\")) /* it would match other names */
        return;
    char *pattern = rank_path(job, "[0-9]*");
    glob_t found;
    if (glob(pattern, GLOB_NOSORT, NULL, &found) == 0 && found.gl_pathc > job->trace_count)
        message_print("warning: %s also matches %zu file%s that this import did not write", pattern,
                      found.gl_pathc - job->trace_count,
                      plural((int64_t)(found.gl_pathc - job->trace_count)));
    globfree(&found);
    free(pattern);
}

static bool output_check(const struct arguments *arguments, const char *path, struct error *err)
{
    for (int i = 0; i < arguments->operand_count; i++)
        if (path_is_same_file(path, arguments->operands[i]))
            return error_set(err, "will not overwrite %s: it is an input; give -o another name",
                             path);
    return trace_output_check(path, argument_flag(arguments, "force"), err);
}

static bool outputs_check(const struct job *job, const struct arguments *arguments,
                          struct error *err)
{
    for (size_t i = 0; i < job->trace_count && !error_is_set(err); i++) {
        const struct imported_trace *trace = &job->traces[i];
        for (const struct imported_trace *other = job->traces; other < trace; other++)
            if (other->rank == trace->rank)
                return error_set(err,
                                 "%s and %s are both rank %" PRId64 ", so of no one job; "
                                 "import each on its own",
                                 other->input_path, trace->input_path, trace->rank);
        char *path = output_path_of(job, i);
        output_check(arguments, path, err);
        free(path);
    }
    return !error_is_set(err);
}

static void result_print(const struct imported_trace *trace, const char *path)
{
    struct strbuf steps = {0};
    if (trace->step_count > 0)
        strbuf_add(&steps, ", %s step%s", count_text(trace->step_count).text,
                   plural(trace->step_count));
    message_print("wrote %s: %s kernel%s%s", path, count_text(trace->kernel_runs).text,
                  plural(trace->kernel_runs), steps.text);
}

static void drafts_publish(const struct job *job, struct error *err)
{
    for (size_t i = 0; i < job->trace_count && !error_is_set(err); i++) {
        char *draft_path = import_draft_path(job->request.draft_folder, i);
        char *path = output_path_of(job, i);
        if (rename(draft_path, path) == 0)
            result_print(&job->traces[i], path);
        else
            error_set(err, "cannot write %s: %s", path, strerror(errno));
        free(draft_path);
        free(path);
    }
    if (!error_is_set(err))
        other_ranks_warn(job);
}

/* No output gets its name until all of them are whole. */
static void job_run(struct job *job, const struct arguments *arguments, const char *path,
                    struct error *err)
{
    struct draft_folder folder;
    draft_folder_create(&folder, path, err);
    for (int i = 0; i < arguments->operand_count && !error_is_set(err); i++) {
        job->request = (struct import_request){arguments->operands[i], folder.path, path,
                                               job->trace_count, arguments->operand_count > 1};
        if (!draft_folder_fill(&folder, child_import, job))
            error_set(&job->failure, "the import of %s was cut short: %s", arguments->operands[i],
                      folder.child_signal ? strsignal(folder.child_signal) : "out of memory");
        *err = job->failure;
    }
    if (!error_is_set(err) && outputs_check(job, arguments, err))
        drafts_publish(job, err);
    draft_folder_remove(&folder);
}

static enum status import_run(struct invocation *invocation, struct error *err)
{
    const struct arguments *arguments = &invocation->arguments;
    const char *output = argument_text(arguments, "output");
    if (!output || !*output) {
        error_set(err, "import writes a trace: give its name with -o DB");
        return STATUS_ERROR;
    }
    bool is_folder = path_is_folder(output);
    char *path = is_folder ? path_join(output, "db.sqlite") : memory_text(output);
    struct job *job =
        mmap(NULL, sizeof *job, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (job == MAP_FAILED)
        memory_exhausted();
    if ((!is_folder || folder_create(output, err)) && output_check(arguments, path, err))
        job_run(job, arguments, path, err);
    munmap(job, sizeof *job);
    free(path);
    return STATUS_OK;
}

const struct command verb_import = {
    .name = "import",
    .operands = "FILE... -o DB",
    .summary = "Make a trace of a file of torch.profiler or Nsight Systems",
    .description =
        "FILE is Kineto's JSON or the output of `nsys export --type sqlite`, plain or gzipped.\n"
        "Several files, or several processes in one, are the ranks of a job: each gets a trace,\n"
        "with its rank in the place of %r, or else before DB's extension.",
    .examples = "graphexport import trace.json.gz -o db.sqlite\n"
                "graphexport import rank*.json -o job/",
    .min_operands = 1,
    .max_operands = OPERANDS_UNLIMITED,
    .options =
        (const struct command_option[]){
            {"output", "DB", "the trace, or a folder for it"},
            {"force", NULL, "replace traces that exist"},
            {0},
        },
    .run = import_run,
};
