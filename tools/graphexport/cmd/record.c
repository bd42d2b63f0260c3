#include "cmd/invocation.h"
#include "cmd/record/environment.h"
#include "cmd/record/program.h"
#include "cmd/record/traces.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* The agent never replaces a file. */
static bool name_claim(const struct arguments *arguments, struct error *err)
{
    const char *pattern = getenv("GRAPHAGENT_DB"), *given = argument_text(arguments, "output");
    if (argument_flag(arguments, "force"))
        return traces_remove(pattern, err);
    if (pattern && access(pattern, F_OK) == 0)
        message_print("%s exists, so the trace gets another name; --force replaces it",
                      given ? given : pattern);
    return true;
}

static enum status record_run(struct invocation *invocation, struct error *err)
{
    const struct arguments *arguments = &invocation->arguments;
    if (!environment_prepare(arguments, err) || !program_check(arguments->operands[0], err))
        return STATUS_ERROR;
    char *list_path = trace_list_create(err);
    if (!list_path)
        return STATUS_ERROR;
    environment_set("GRAPHAGENT_LIST", list_path);

    int wait_status = 0;
    bool ran = name_claim(arguments, err) && program_run(arguments->operands, &wait_status, err);
    if (ran)
        trace_list_report(list_path, WIFSIGNALED(wait_status));
    unlink(list_path);
    free(list_path);
    return ran ? (enum status)exit_like_child(wait_status) : STATUS_ERROR;
}

static const struct command_option options[] = {
    {"output", "FILE", "the trace or its folder; %p is the pid, %h the host, %r the rank"},
    {"force", NULL, "replace that file if it exists"},
    {"mode", "MODE", "full (default), sample:N, graph, or window[:50ms/10s] for a server"},
    {"paused", NULL, "wait for cudaProfilerStart or `graphexport control DB start`"},
    {"torch", NULL, "give PyTorch's modules scopes, and its kernels shapes and FLOPs"},
    {"rules", "FILE", "naming rules that come before the built-in ones"},
    {"dot", "PREFIX", "write PREFIX_<id>.dot when the program ends"},
    {"every-build", NULL, "with --dot, write repeated builds too"},
    {"lines", NULL, "keep the kernels' source lines and PTX"},
    {"stacks", NULL, "keep the line of the program that launched each node"},
    {"pc-sampling", NULL, "sample the hot lines of each kernel"},
    {"counters", NULL, "measure each node's memory traffic and SM activity"},
    {"max-nodes", "N", "fold new names past this many nodes (default 100000)"},
    {"max-size", "SIZE", "drop the oldest runs past this size, such as 500M (default 4G)"},
    {"cupti", "PATH", "the libcupti to load"},
    {"journal", "KIND", "auto (default), wal, rollback or nolock"},
    {0},
};

const struct command verb_record = {
    .name = "record",
    .operands = "[options] [--] PROGRAM [ARGUMENTS]",
    .summary = "Run a program with the agent injected, and list its traces",
    .description =
        "Passes signals on and exits as the program did. Each process has its own trace,\n"
        "by default trace.%p.sqlite.\n"
        "To do without record, set CUDA_INJECTION64_PATH and NVTX_INJECTION64_PATH to the\n"
        "path of libagent.so. The options but --force and --torch are also variables:\n"
        "GRAPHAGENT_DB (-o), GRAPHAGENT_DOT_EVERY_BUILD (--every-build), and the others\n"
        "by their names, as in GRAPHAGENT_MAX_SIZE=1G and GRAPHAGENT_LINES=1.",
    .examples = "graphexport record -o db.sqlite -- ./program\n"
                "graphexport record --torch --force -o db.sqlite -- python decode.py\n"
                "graphexport record -o rank%r.sqlite -- torchrun --nproc-per-node 2 train.py",
    .min_operands = 1,
    .max_operands = OPERANDS_UNLIMITED,
    .options = options,
    .runs_program = true,
    .run = record_run,
};
