#include "cmd/record/program.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SHELL_SIGNAL_BASE = 128
};

/* What the program must inherit, although graphexport changes it for itself. */
struct inheritance {
    sigset_t mask;
    struct sigaction on_child;
    pid_t parent;
};

static bool is_executable(const char *path)
{
    struct stat status;
    return access(path, X_OK) == 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static bool is_on_path(const char *name)
{
    const char *folders = getenv("PATH");
    for (folders = folders ? folders : "/bin:/usr/bin";; folders++) {
        size_t length = strcspn(folders, ":");
        char *path = memory_format("%.*s%s%s", (int)length, folders, length ? "/" : "", name);
        bool found = is_executable(path);
        free(path);
        folders += length;
        if (found || !*folders)
            return found;
    }
}

bool program_check(const char *name, struct error *err)
{
    if (!strchr(name, '/'))
        return is_on_path(name) || error_set(err, "cannot run %s: it is not on PATH%s", name,
                                             is_executable(name) ? "; put ./ before it" : "");
    return is_executable(name) ||
           error_set(err, "cannot run %s: %s", name,
                     access(name, F_OK) == 0 ? "it is not an executable file" : strerror(errno));
}

static sigset_t awaited_signals(void)
{
    static const int numbers[] = {SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT, SIGABRT,
                                  SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGPIPE};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < ARRAY_COUNT(numbers); i++)
        sigaddset(&signals, numbers[i]);
    return signals;
}

/* SIGKILL cannot be passed on, so the kernel is asked to send it when graphexport dies. */
static _Noreturn void child_become(char **words, const struct inheritance *inheritance,
                                   int failures)
{
    sigaction(SIGCHLD, &inheritance->on_child, NULL);
    sigprocmask(SIG_SETMASK, &inheritance->mask, NULL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() == inheritance->parent)
        execvp(words[0], words);
    int failure = errno;
    _exit(write(failures, &failure, sizeof failure) < 0 ? EXIT_FAILURE : STATUS_ERROR);
}

/* Returns 0 or an errno, which the child sends through a pipe that a good exec closes. */
static int child_start(char **words, const struct inheritance *inheritance, pid_t *child)
{
    int pipe_ends[2];
    if (pipe2(pipe_ends, O_CLOEXEC) != 0)
        return errno;
    *child = fork();
    if (*child == 0)
        child_become(words, inheritance, pipe_ends[1]);
    int failure = *child < 0 ? errno : 0;
    close(pipe_ends[1]);
    if (*child > 0 && TEMP_FAILURE_RETRY(read(pipe_ends[0], &failure, sizeof failure)) > 0)
        waitpid(*child, NULL, 0);
    close(pipe_ends[0]);
    return failure;
}

/* A terminal signals its whole foreground group, and a second Ctrl-C would cut a clean-up short.
 * Only its hang-up goes to the session's leader alone. */
static bool child_has_signal(const siginfo_t *signal, pid_t child)
{
    bool is_from_terminal = signal->si_code == SI_KERNEL && signal->si_signo != SIGALRM &&
                            !(signal->si_signo == SIGHUP && getsid(0) == getpid());
    return is_from_terminal ? getpgid(child) == getpgrp() : signal->si_pid == child;
}

bool program_run(char **words, int *wait_status, struct error *err)
{
    sigset_t signals = awaited_signals();
    struct inheritance inheritance = {.parent = getpid()};
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inheritance.on_child);
    sigprocmask(SIG_BLOCK, &signals, &inheritance.mask);

    pid_t child = -1;
    int failure = child_start(words, &inheritance, &child);
    if (failure)
        return error_set(err, "cannot run %s: %s", words[0], strerror(failure));

    pid_t ended;
    while ((ended = waitpid(child, wait_status, WNOHANG)) == 0) {
        siginfo_t signal;
        if (sigwaitinfo(&signals, &signal) > 0 && signal.si_signo != SIGCHLD &&
            !child_has_signal(&signal, child))
            kill(child, signal.si_signo);
    }
    return ended == child || error_set(err, "cannot wait for %s: %s", words[0], strerror(errno));
}

int exit_like_child(int wait_status)
{
    if (!WIFSIGNALED(wait_status))
        return WEXITSTATUS(wait_status);
    int number = WTERMSIG(wait_status);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    prctl(PR_SET_DUMPABLE, 0); /* a core of graphexport would replace the program's */
    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    return SHELL_SIGNAL_BASE + number;
}
