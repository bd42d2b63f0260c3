#include "export/dot/graphviz.h"

#include "base/memory.h"

#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Its standard streams are files in memory: unlike pipes, they cannot fill up and deadlock. */
enum {
    STREAM_COUNT = 3
};

static bool streams_create(int streams[static STREAM_COUNT], const char *input)
{
    bool created = true;
    for (int i = 0; i < STREAM_COUNT; i++) {
        streams[i] = memfd_create("graphviz", MFD_CLOEXEC);
        created &= streams[i] >= 0;
    }
    return created && dprintf(streams[STDIN_FILENO], "%s", input) >= 0 &&
           lseek(streams[STDIN_FILENO], 0, SEEK_SET) == 0;
}

/* The caller frees the result. */
static char *stream_read(int stream, size_t *size)
{
    struct stat status;
    *size = fstat(stream, &status) == 0 ? (size_t)status.st_size : 0;
    char *text = memory_array(*size + 1, 1);
    for (size_t done = 0; done < *size;) {
        ssize_t length = pread(stream, text + done, *size - done, (off_t)done);
        if (length <= 0)
            break;
        done += (size_t)length;
    }
    return text;
}

/* Returns 0 or an errno. */
static int dot_run(const int streams[static STREAM_COUNT], const char *format, int *wait_status)
{
    posix_spawn_file_actions_t actions;
    if (posix_spawn_file_actions_init(&actions) != 0)
        memory_exhausted();
    for (int i = 0; i < STREAM_COUNT; i++)
        if (posix_spawn_file_actions_adddup2(&actions, streams[i], i) != 0)
            memory_exhausted();

    char *format_option = memory_format("-T%s", format);
    pid_t pid;
    int failure =
        posix_spawnp(&pid, "dot", &actions, NULL, (char *[]){"dot", format_option, NULL}, environ);
    free(format_option);
    posix_spawn_file_actions_destroy(&actions);
    if (!failure && TEMP_FAILURE_RETRY(waitpid(pid, wait_status, 0)) < 0)
        failure = errno;
    return failure;
}

static void complaint_report(int stream, int wait_status, struct error *err)
{
    size_t size;
    char *complaint = stream_read(stream, &size);
    const char *cause = WIFSIGNALED(wait_status) ? strsignal(WTERMSIG(wait_status)) : complaint;
    error_set(err, "Graphviz's dot failed: %.*s; --scope or --depth gives it a smaller picture",
              (int)strcspn(cause, "\n"), cause);
    free(complaint);
}

char *graphviz_render(const char *source, const char *format, size_t *size, struct error *err)
{
    int streams[STREAM_COUNT];
    int wait_status = 0;
    int failure = streams_create(streams, source) ? dot_run(streams, format, &wait_status) : errno;

    char *result = NULL;
    if (failure == ENOENT)
        error_set(err, "cannot run dot: install Graphviz, or take --dot to a machine that has it");
    else if (failure)
        error_set(err, "cannot run dot: %s", strerror(failure));
    else if (wait_status != 0)
        complaint_report(streams[STDERR_FILENO], wait_status, err);
    else
        result = stream_read(streams[STDOUT_FILENO], size);
    for (int i = 0; i < STREAM_COUNT; i++)
        if (streams[i] >= 0)
            close(streams[i]);
    return result;
}
