#include "base/units.h"
#include "cmd/annotation.h"
#include "cmd/invocation.h"
#include "model/layers/layers.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool output_check(const struct arguments *arguments, const char *path, struct error *err)
{
    if (!path || !*path)
        return error_set(err, "annotate writes a copy: give its name with -o NEW");
    if (path_is_same_file(path, arguments->operands[0]))
        return error_set(err, "will not overwrite %s: it is the trace itself; give -o another name",
                         path);
    return trace_output_check(path, argument_flag(arguments, "force"), err);
}

static const char *volatile draft_in_progress;

static void on_fatal_signal(int number)
{
    if (draft_in_progress)
        unlink(draft_in_progress);
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

/* A draft is as large as the trace, so Ctrl-C must not leave it behind. */
static void draft_guard(const char *draft_path)
{
    static const int numbers[] = {SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
    draft_in_progress = draft_path;
    for (size_t i = 0; i < ARRAY_COUNT(numbers); i++)
        if (signal(numbers[i], on_fatal_signal) == SIG_IGN)
            (void)signal(numbers[i], SIG_IGN);
}

/* The copy gets its name only once it is whole. */
static bool copy_write(const struct trace *trace, const struct annotation *annotation,
                       const char *path, struct error *err)
{
    char *draft_path = memory_format("%s.%d.part", path, (int)getpid());
    int draft = open(draft_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
    if (draft < 0) {
        error_set(err, "cannot write %s: %s", path, strerror(errno));
        free(draft_path);
        return false;
    }
    close(draft);
    draft_guard(draft_path);
    struct trace_writer writer = trace_writer_copy(trace, draft_path, path);
    annotation_store(annotation, &writer);
    if (trace_writer_close(&writer, err) && rename(draft_path, path) != 0)
        error_set(err, "cannot write %s: %s", path, strerror(errno));
    if (error_is_set(err))
        unlink(draft_path);
    draft_in_progress = NULL;
    free(draft_path);
    return !error_is_set(err);
}

static void result_print(const struct steps *steps, const char *path)
{
    int64_t count = (int64_t)steps->span_count, kind_count = (int64_t)steps->kind_count;
    if (steps->kinds->source == SOURCE_NONE)
        message_print("wrote %s: no steps, as nothing repeats", path);
    else
        message_print("wrote %s: %s step%s of %s kind%s", path, count_text(count).text,
                      plural(count), count_text(kind_count).text, plural(kind_count));
}

/* Unlike a report, it finds the layers of a run of any length. */
static bool trace_prepare(struct invocation *invocation, struct error *err)
{
    invocation->trace = trace_open(invocation->arguments.operands[0], err);
    return invocation->trace && layers_add(invocation->trace, INT64_MAX, err);
}

static enum status annotate_run(struct invocation *invocation, struct error *err)
{
    const char *path = argument_text(&invocation->arguments, "output");
    struct annotation annotation = {0};
    if (output_check(&invocation->arguments, path, err) && trace_prepare(invocation, err) &&
        annotation_find_steps(&annotation, invocation->trace, err) &&
        annotation_read_busy_times(&annotation, INT64_MAX, err) &&
        copy_write(invocation->trace, &annotation, path, err))
        result_print(annotation.steps, path);
    annotation_free(&annotation);
    return STATUS_OK;
}

const struct command verb_annotate = {
    .name = "annotate",
    .operands = "DB -o NEW",
    .summary = "Copy a trace, and store what reports infer in it, for SQL",
    .description =
        "The copy has the current format, its view `steps` is filled, and `nodes` has the\n"
        "inferred layers. DB stays as it is.\n"
        "Reports need no such copy, and a trace that `record` has ended has the view already.",
    .examples = "graphexport annotate db.sqlite -o annotated.sqlite",
    .min_operands = 1,
    .max_operands = 1,
    .shared_options = OPTION_RULES,
    .options =
        (const struct command_option[]){
            {"output", "FILE", "the copy"},
            {"force", NULL, "replace that file if it exists"},
            {0},
        },
    .run = annotate_run,
};
