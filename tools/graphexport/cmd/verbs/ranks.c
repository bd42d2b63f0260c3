#include "cmd/command.h"
#include "report/reports.h"

enum {

    DEFAULT_THRESHOLD_PERCENT = 5
};

static void each_write(const struct arguments *arguments, const struct output *output,
                       struct error *err)
{
    for (char **path = arguments->operands; *path && !error_is_set(err); path++) {
        struct job *job = job_read(path, 1, arguments->step, err);
        if (job)
            document_write(rank_document(job), output, err);
        job_free(job);
    }
}

static void comparison_write(const struct arguments *arguments, const struct output *output,
                             double threshold, const struct report_options *format,
                             struct error *err)
{
    struct job *job =
        job_read(arguments->operands, (size_t)arguments->operand_count, arguments->step, err);
    if (job && !job->step)
        error_set(err, "no scope that ran in %s%s matches --step '%s'; --tree --graph 0 lists them",
                  job->ranks[0]->path, job->rank_count > 1 ? " or the other traces" : "",
                  arguments->step);
    if (!job || !job->step) {
        job_free(job);
        return;
    }
    struct straggler straggler = straggler_find(job, threshold);
    document_write(ranks_document(job, &straggler, format), output, err);
    straggler_free(&straggler);
    job_free(job);
}

static enum status ranks_run(const struct arguments *arguments, struct error *err)
{
    struct report_options format;
    double percent = DEFAULT_THRESHOLD_PERCENT;
    struct output output;
    if (!report_options_read(arguments, &format, err) ||
        !argument_real(arguments, "threshold", 0, 100, &percent, err) ||
        !output_open(&output, arguments->output, err))
        return STATUS_ERROR;
    if (argument_flag(arguments, "each"))
        each_write(arguments, &output, err);
    else
        comparison_write(arguments, &output, percent / 100, &format, err);
    return output_close(&output, err) ? STATUS_OK : STATUS_ERROR;
}

static const struct command_option options[] = {
    {"top", "N", "show the N scopes of the widest spread (default 20; 0 for all)"},
    {"threshold", "PERCENT", "the part of a step by which a straggler is behind (default 5)"},
    {"each", NULL, "compare nothing: write each trace's times as a line of JSON"},
    {0},
};

const struct command verb_ranks = {
    .name = "ranks",
    .usage = "ranks DB... [options]",
    .summary = "Compare a job's ranks: the straggler, each scope's spread, graphs that differ",
    .description = "A fast rank waits in its collectives, so their time is kept apart from work.\n"
                   "For jobs too large for one machine, graphagent-dask gives the same table.",
    .examples = "graphexport ranks job.*.sqlite\n"
                "graphexport ranks job.*.sqlite --step train_step --json",
    .shared_options = OPTION_OUTPUT | OPTION_STEP | OPTION_JSON,
    .options = options,
    .min_operands = 1,
    .max_operands = OPERANDS_UNLIMITED,
    .run = ranks_run,
};
