#include "runtime/writer.h"

#include "runtime/process.h"
#include "runtime/flush_thread.h"
#include "queue/queue.h"
#include "runtime/user_rules.h"
#include "config/settings.h"
#include "runtime/worker.h"
#include "builder/builder.h"
#include "base/alloc.h"
#include "common/naming/naming.h"
#include "store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define ROUND_NS (25 * MILLISECOND_NS)
#define COMMIT_NS (200 * MILLISECOND_NS)
#define LOOK_NS (100 * MILLISECOND_NS)

enum {
    AGENT_THREADS = 2,         /* the writer and the pump */
    CLOSE_RANGE_PRIVATELY = 2, /* CLOSE_RANGE_UNSHARE, which older headers lack */
};

static struct worker worker;
static struct origin origin;
static _Atomic(const char *) published_path;
static atomic_bool has_failed, is_committed;

/* The thread's own. */
static struct writer {
    struct model *model;
    struct store *store;
    struct receipt receipt;
    uint64_t lost_count;
    int64_t commit_due_ns, look_due_ns;
} writer;

/* With a descriptor table of its own, the thread's files are safe from a program that closes or
 * reuses every descriptor, and no child inherits them. It keeps stderr alone, for warnings. */
static void own_descriptors(void)
{
    if (syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, CLOSE_RANGE_PRIVATELY) != 0) {
        if (unshare(CLONE_FILES) != 0)
            return;
        closefrom(STDERR_FILENO + 1);
    }
    syscall(SYS_close, STDIN_FILENO);
    syscall(SYS_close, STDOUT_FILENO);
    for (int fd = 0; fd >= 0 && fd <= STDERR_FILENO;) /* so that no file takes their numbers */
        if ((fd = (int)syscall(SYS_openat, AT_FDCWD, "/dev/null", O_RDWR)) > STDERR_FILENO)
            syscall(SYS_close, fd);
}

/* `graphexport control` leaves its wish in a file beside the trace. */
static void poll_control(void)
{
    char path[PATH_MAX + sizeof "-control"], wish[8] = "";
    snprintf(path, sizeof path, "%s-control", store_path(writer.store));
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
    if (fd < 0)
        return;
    bool has_wish = read(fd, wish, sizeof wish - 1) > 0;
    close(fd);
    unlink(path);
    if (has_wish && (strcmp(wish, "start\n") == 0 || strcmp(wish, "stop\n") == 0))
        pump_request_recording(strcmp(wish, "start\n") == 0);
}

static void look_around(void)
{
    int64_t now_ns = clock_now_ns();
    if (now_ns < writer.look_due_ns)
        return;
    writer.look_due_ns = now_ns + LOOK_NS;
    if (writer.store)
        poll_control();
    if (process_has_only_threads(AGENT_THREADS))
        pump_end_process();
}

/* The file is made when there is something to put in it, or when `control` needs it, which for a
 * forked child is once it uses a device. */
static void open_store_if_due(void)
{
    bool needs_control = origin.awaits_control || (origin.starts_paused && writer.model->devices);
    if (writer.store || !(writer.model->has_content || needs_control || store_is_due(writer.model)))
        return;
    process_describe(writer.model, &writer.receipt);
    writer.store = store_open(writer.model);
    if (store_is_open(writer.store))
        atomic_store(&published_path, store_path(writer.store));
}

static void consume(void *unused, struct sender *sender, const struct event *event)
{
    (void)unused;
    builder_consume(writer.model, sender, event);
    if (store_is_due(writer.model)) {
        open_store_if_due();
        store_write_runs(writer.store, writer.model);
    }
}

static void count_lost_events(void)
{
    uint64_t lost_count = queue_lost_count();
    if (lost_count > writer.lost_count)
        model_diagnose(writer.model, DIAGNOSTIC_EVENTS_LOST, lost_count - writer.lost_count, "");
    writer.lost_count = lost_count;
}

/* False once the file has failed. */
static bool work_round(struct errand errand)
{
    int64_t now_ns = clock_now_ns();
    queue_drain(now_ns, consume, NULL);
    count_lost_events();
    builder_advance(writer.model, now_ns);
    if (errand.is_requested)
        builder_flush(writer.model);
    rules_check(writer.model);
    if (errand.is_last)
        builder_finish(writer.model);

    open_store_if_due();
    if (!writer.store) {
        atomic_store(&is_committed, true);
        return true;
    }
    receipt_advance(&writer.receipt, writer.model, errand.is_last);
    if (!errand.is_last && (errand.is_requested || now_ns >= writer.commit_due_ns)) {
        builder_prepare_commit(writer.model);
        atomic_store(&is_committed, store_commit(writer.store, writer.model));
        writer.commit_due_ns = now_ns + COMMIT_NS;
    }
    return store_is_open(writer.store);
}

static bool work(void)
{
    writer.model = builder_new(&origin, settings.max_nodes);
    rules_load(writer.model);
    for (;;) {
        struct errand errand = worker_begin_round(&worker);
        if (!work_round(errand))
            return false;
        if (errand.is_last)
            break;
        look_around();
        worker_end_round(&worker, errand, ROUND_NS);
    }
    if (!writer.store)
        return true;
    if (!writer.model->has_content) {
        atomic_store(&published_path, NULL);
        store_remove(writer.store);
        return true;
    }
    builder_prepare_commit(writer.model);
    return store_finish(writer.store, writer.model);
}

static bool abandon(void)
{
    store_abandon(writer.store);
    return true;
}

static void *run(void *unused)
{
    (void)unused;
    own_descriptors();
    if (!memory_guard(work)) {
        atomic_store(&has_failed, true);
        queue_close();
        pump_dismiss();
        memory_guard(abandon);
    }
    worker_exit(&worker);
    return NULL;
}

bool writer_start(const struct origin *start)
{
    origin = *start;
    writer = (struct writer){0};
    atomic_store(&published_path, NULL);
    store_prepare();
    return worker_start(&worker, &queue_backlog_bell, "graphagent", NAMING_STACK_BYTES, run);
}

int writer_flush(void)
{
    if (!worker_request(&worker, false, QUEUE_PATIENCE_NS, queue_progress))
        return -ETIMEDOUT;
    return atomic_load(&has_failed) ? -EIO : atomic_load(&is_committed) ? 0 : -EBUSY;
}

const char *writer_path(void)
{
    return atomic_load(&published_path);
}

const char *writer_finish(void)
{
    if (!worker_request(&worker, true, QUEUE_PATIENCE_NS, queue_progress)) {
        warn_user("the trace is incomplete: its writer stood still for %d s, as it does on a hung "
                  "disk or after exit() in a signal handler",
                  (int)(QUEUE_PATIENCE_NS / SECOND_NS));
        return NULL;
    }
    return atomic_load(&has_failed) ? NULL : writer_path();
}
