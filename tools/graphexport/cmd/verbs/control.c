/* Starts or stops the recording of a running program, through a file that its agent polls. */
#include "cmd/command.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    POLL_MS = 20,
    DEFAULT_TIMEOUT_S = 10
};

static bool is_running_trace(const char *path, struct error *err)
{
    struct trace *trace = trace_open(path, err);
    if (trace && trace->complete)
        error_set(err, "cannot control %s: its program has ended", path);
    trace_close(trace);
    return !error_is_set(err);
}

/* Renames a whole file into place, so that the agent never reads half a request. */
static bool request_post(const char *request_path, const char *action, struct error *err)
{
    char *draft_path = memory_format("%s.%d", request_path, (int)getpid());
    FILE *draft = fopen(draft_path, "wxe");
    bool posted = draft && fprintf(draft, "%s\n", action) > 0;
    posted = draft && fclose(draft) == 0 && posted && rename(draft_path, request_path) == 0;
    if (!posted) {
        error_set(err, "cannot write %s: %s", request_path, strerror(errno));
        if (draft)
            unlink(draft_path);
    }
    free(draft_path);
    return posted;
}

/* The agent takes a request by removing it. One that nobody takes is withdrawn. */
static bool request_await(const char *request_path, int64_t timeout_s)
{
    for (int64_t waited_ms = 0; waited_ms < timeout_s * 1000; waited_ms += POLL_MS) {
        if (access(request_path, F_OK) != 0)
            return true;
        nanosleep(&(struct timespec){.tv_nsec = POLL_MS * 1000000L}, NULL);
    }
    return unlink(request_path) != 0;
}

static enum status control_run(const struct arguments *arguments, struct error *err)
{
    const char *path = arguments->operands[0];
    const char *action = arguments->operands[1];
    int64_t timeout_s = DEFAULT_TIMEOUT_S;
    if (strcmp(action, "start") != 0 && strcmp(action, "stop") != 0) {
        error_set(err, "control takes start or stop, not '%s'", action);
        return STATUS_ERROR;
    }
    if (!argument_integer(arguments, "timeout", 1, 3600, &timeout_s, err) ||
        !is_running_trace(path, err))
        return STATUS_ERROR;

    char *real_path = realpath(path, NULL);
    char *request_path = memory_format("%s-control", real_path ? real_path : path);
    if (request_post(request_path, action, err) && !request_await(request_path, timeout_s))
        error_set(err, "cannot control %s: no program answered in %d s; it may have been killed",
                  path, (int)timeout_s);
    free(request_path);
    free(real_path);
    return STATUS_OK;
}

const struct command verb_control = {
    .name = "control",
    .usage = "control DB start|stop",
    .summary = "Start or stop the recording of a running program",
    .description =
        "Returns once the program has taken the request. Graphs that are captured while\n"
        "recording is stopped keep their scopes.",
    .examples = "graphexport record --paused -o db.sqlite -- ./server &\n"
                "graphexport control db.sqlite start",
    .options =
        (const struct command_option[]){
            {"timeout", "SECONDS", "how long to wait for the program (default 10)"},
            {0},
        },
    .min_operands = 2,
    .max_operands = 2,
    .run = control_run,
};
