#include "cmd/invocation.h"
#include "report/reports.h"

static const struct measure_type threshold_type = {percent_units, 0, 1,
                                                   "a percentage from 0 to 100, such as 5%"};

static struct job_request request_of(const struct invocation *invocation)
{
    return (struct job_request){invocation->step, invocation->kind, invocation->filter.scope};
}

static void each_write(struct invocation *invocation, struct error *err)
{
    struct job_request request = request_of(invocation);
    for (char **path = invocation->arguments.operands; *path && !error_is_set(err); path++) {
        struct job *job = job_read(path, 1, &request, err);
        if (job)
            invocation_write(invocation, rank_document(job), err);
        job_free(job);
    }
}

static void comparison_write(struct invocation *invocation, double threshold, struct error *err)
{
    const struct arguments *arguments = &invocation->arguments;
    struct job_request request = request_of(invocation);
    struct job *job =
        job_read(arguments->operands, (size_t)arguments->operand_count, &request, err);
    if (job && !job->step) {
        error_set(err,
                  "nothing that ran in %s%s matches %s; `report` lists the kinds of step, and "
                  "`tree --graph 0 --top 0` the scopes",
                  job->ranks[0]->path, job->rank_count > 1 ? " or the other traces" : "",
                  job_request_text(&request).text);
    } else if (job) {
        struct straggler straggler = straggler_find(job, threshold);
        invocation_write(invocation, ranks_document(job, &straggler, &invocation->report), err);
        straggler_free(&straggler);
    }
    job_free(job);
}

static enum status ranks_run(struct invocation *invocation, struct error *err)
{
    double threshold = 0.05;
    if (!argument_real(&invocation->arguments, "threshold", &threshold_type, &threshold, err))
        return STATUS_ERROR;
    if (argument_flag(&invocation->arguments, "each"))
        each_write(invocation, err);
    else
        comparison_write(invocation, threshold, err);
    return STATUS_OK;
}

static const struct command_option options[] = {
    {"threshold", "PERCENT", "the part of a step by which a straggler is behind (default 5)"},
    {"each", NULL, "compare nothing: write each trace's times as a line of JSON",
     FORMAT_TEXT | FORMAT_JSON},
    {0},
};

const struct command verb_ranks = {
    .name = "ranks",
    .operands = "DB...",
    .summary = "Compare a job's ranks: the straggler, each scope's spread, graphs that differ",
    .description = "A fast rank waits in its collectives, so their time is kept apart from work.\n"
                   "For jobs too large for one machine, graphagent-dask gives the same table.",
    .examples = "graphexport ranks job.*.sqlite\n"
                "graphexport ranks job.*.sqlite --step train_step --json",
    .min_operands = 1,
    .max_operands = OPERANDS_UNLIMITED,
    .shared_options = OPTIONS_OF_REPORT | OPTION_STEP | OPTION_SCOPE,
    .options = options,
    .formats = FORMATS_OF_REPORT,
    .default_format = FORMAT_TEXT,
    .run = ranks_run,
};
