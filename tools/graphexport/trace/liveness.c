#include "trace/liveness.h"

#include "common/writer_lock.h"
#include "trace/trace.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* A process that has ended has no executable, even before its parent has waited for it. */
static bool process_runs_here(const struct trace *trace)
{
    char host[HOST_NAME_MAX + 1] = "", link[64];
    const char *its_host = trace_meta(trace, "host");
    if (its_host && (gethostname(host, sizeof host - 1) != 0 || strcmp(host, its_host) != 0))
        return false;
    int64_t pid = trace_meta_integer(trace, "pid");
    snprintf(link, sizeof link, "/proc/%" PRId64 "/exe", pid);
    return pid != getpid() && (access(link, F_OK) == 0 || errno == EACCES);
}

static struct trace *open_unless_written(const char *path, bool *has_writer)
{
    struct error err = {0};
    *has_writer = writer_lock_is_held(path);
    struct trace *trace = *has_writer ? NULL : trace_open(path, &err);
    if (!trace || trace->complete || !process_runs_here(trace))
        return trace;
    *has_writer = true;
    trace_close(trace);
    return NULL;
}

bool trace_has_writer(const char *path)
{
    bool has_writer;
    trace_close(open_unless_written(path, &has_writer));
    return has_writer;
}

struct trace *trace_open_ended(const char *path)
{
    bool has_writer;
    return open_unless_written(path, &has_writer);
}
