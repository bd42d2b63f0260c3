#include "cmd/record/finish.h"

#include "base/units.h"
#include "cmd/annotation.h"
#include "common/setting_types.h"
#include "common/value.h"
#include "model/layers/layers.h"
#include "model/step/stored_steps.h"
#include "trace/liveness.h"
#include "trace/moved_runs.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MAX_READ_EXECUTIONS = 1500000, /* about a second's worth */
    SMALL_BYTES = 1 << 20,
};

static bool size_check(const struct steps *steps, struct error *err)
{
    uint64_t max_bytes = DEFAULT_MAX_SIZE_BYTES;
    const char *setting = getenv("GRAPHAGENT_MAX_SIZE");
    if (setting)
        setting_size(setting, &max_bytes);
    int64_t bytes = steps_stored_bytes(steps), file_bytes = steps->trace->size_bytes;
    if (bytes > SMALL_BYTES / 256 && (uint64_t)(file_bytes + bytes) > max_bytes)
        return error_set(err, "they would take it past --max-size");
    return bytes <= SMALL_BYTES || bytes <= file_bytes / 2 ||
           error_set(err, "they are so short that they would take much of the file");
}

static void annotation_write(const struct annotation *annotation, const char *path,
                             struct error *err)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL); /* a write that is cut short would leave a journal */
    const char *journal = getenv("GRAPHAGENT_JOURNAL");
    struct trace_writer writer =
        trace_writer_open(path, !journal || value_choice(journal, "nolock") != 0);
    moved_runs_store(annotation->steps->trace, &writer);
    annotation_store(annotation, &writer);
    trace_writer_close(&writer, err);
}

static void steps_add(const char *path)
{
    struct error err = {0};
    struct trace *trace = trace_open_ended(path);
    struct annotation annotation = {0};
    if (!trace || (!trace->complete && is_known(file_change_count(trace->db)))) {
        trace_close(trace);
        return;
    }
    bool is_found = layers_add(trace, MAX_LAYERED_EAGER_RUNS, &err) &&
                    annotation_find_steps(&annotation, trace, &err) &&
                    size_check(annotation.steps, &err) &&
                    annotation_read_busy_times(&annotation, MAX_READ_EXECUTIONS, &err);
    if (is_found) {
        trace_release(trace);
        annotation_write(&annotation, path, &err);
    }
    if (!is_found || error_is_set(&err))
        message_print("the steps are not stored in %s: %s; reports do not need them, and "
                      "`graphexport annotate` stores them for SQL",
                      path, err.message);
    else if (annotation.read_count < annotation.steps->span_count &&
             annotation.steps->kinds->source != SOURCE_NONE)
        message_print(
            "steps.busy_ns is stored for %s of %s steps; `graphexport annotate` reads all",
            count_text((int64_t)annotation.read_count).text,
            count_text((int64_t)annotation.steps->span_count).text);
    annotation_free(&annotation);
    trace_close(trace);
}

bool trace_finish(const char *path)
{
    sigset_t signals, old_mask, none;
    sigemptyset(&none);
    sigemptyset(&signals);
    static const int numbers[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    for (size_t i = 0; i < ARRAY_COUNT(numbers); i++)
        sigaddset(&signals, numbers[i]);
    sigprocmask(SIG_BLOCK, &signals, &old_mask);

    pid_t child = fork();
    if (child == 0) {
        signal(SIGTERM, SIG_DFL);
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        sigprocmask(SIG_SETMASK, &none, NULL);
        steps_add(path);
        _exit(EXIT_SUCCESS);
    }
    bool is_stopped = false;
    int status = 0;
    while (child > 0 && waitpid(child, &status, WNOHANG) == 0) {
        int number = sigwaitinfo(&signals, NULL);
        if (number > 0 && number != SIGCHLD) {
            kill(child, SIGTERM);
            is_stopped = true;
        }
    }
    sigprocmask(SIG_SETMASK, &old_mask, NULL);
    if (child < 0 || status != 0)
        message_print("the steps are not stored in %s; `graphexport annotate` stores them", path);
    return !is_stopped && !(WIFSIGNALED(status) && WTERMSIG(status) == SIGINT);
}
