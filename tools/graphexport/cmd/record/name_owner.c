#include "cmd/record/name_owner.h"

#include "store/path.h"
#include "trace/file.h"
#include "trace/liveness.h"
#include "trace/trace.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The pid of the writer; 0 unless the trace is one file that nobody writes. */
static pid_t ended_writer_of(const char *path)
{
    struct trace *trace = trace_open_ended(path);
    int64_t pid = trace ? trace_meta_integer(trace, "pid") : 0;
    trace_close(trace);
    return pid > 0 && pid <= INT32_MAX && !trace_file_has_log(path) ? (pid_t)pid : 0;
}

/* Process ids rise from ours on, and may wrap around. */
static bool started_before(pid_t left, pid_t right)
{
    return (uint32_t)(left - getpid()) < (uint32_t)(right - getpid());
}

static void names_exchange(char **holder, pid_t holder_pid, char **owner)
{
    char spare[PATH_MAX];
    if (!path_alternative(*holder, holder_pid, 1, spare) || access(spare, F_OK) == 0 ||
        rename(*holder, spare) != 0)
        return;
    if (rename(*owner, *holder) == 0) {
        free(*owner);
        *owner = *holder;
    } else {
        free(*holder);
    }
    *holder = memory_text(spare);
}

void names_give_to_parents(char **paths, size_t count)
{
    pid_t *pids = memory_array(count, sizeof *pids);
    for (size_t i = 0; i < count && count > 1; i++)
        pids[i] = ended_writer_of(paths[i]);
    for (size_t holder = 0; holder < count; holder++) {
        size_t owner = holder;
        for (size_t i = 0; i < count && pids[holder]; i++) {
            char name[PATH_MAX];
            if (pids[i] && started_before(pids[i], pids[owner]) &&
                path_alternative(paths[holder], pids[i], 1, name) && strcmp(name, paths[i]) == 0)
                owner = i;
        }
        if (owner != holder)
            names_exchange(&paths[holder], pids[holder], &paths[owner]);
    }
    free(pids);
}
