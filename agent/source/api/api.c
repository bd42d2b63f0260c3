/* The public C API, and the functions of the Python hook. */
#pragma GCC visibility push(default)
#include <graphagent.h>

void graphagent_hook_push(const char *name);
void graphagent_hook_pop(void);
const char *graphagent_hook_watch_operators(const void *tensor, void (*expand)(void));
void graphagent_hook_mark_operator(const char *signature);
void graphagent_hook_restart_operator(void);
void graphagent_hook_enter_step(uint64_t key);
void graphagent_hook_leave_step(void);
#pragma GCC visibility pop

#include "config/install.h"
#include "config/settings.h"
#include "hoststack/stacks.h"
#include "queue/operator_sampling.h"
#include "queue/operator_stack.h"
#include "queue/queue.h"
#include "queue/ranges.h"
#include "queue/recording.h"
#include "runtime/dot.h"
#include "runtime/flush_thread.h"
#include "runtime/writer.h"
#include "source/api/record_function.h"
#include "source/cupti/attach.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Unless the driver will load us, the first call starts tracing, so that captures are tracked. */
static bool start(void)
{
    static atomic_bool has_started;
    if (!session_start(CAUSE_API))
        return false;
    if (!atomic_load_explicit(&has_started, memory_order_relaxed)) {
        int host_errno = errno;
        if (!install_is_named_by(CUDA_VARIABLE))
            cupti_attach(CAUSE_API);
        atomic_store(&has_started, true);
        errno = host_errno;
    }
    return true;
}

static int set_recording(bool is_recording)
{
    if (!start())
        return -EIO;
    int host_errno = errno;
    flush_thread_set_recording(is_recording);
    errno = host_errno;
    return 0;
}

int graphagent_enable(void)
{
    return set_recording(true);
}

int graphagent_disable(void)
{
    return set_recording(false);
}

int graphagent_is_enabled(void)
{
    return start() && flush_thread_is_recording_wanted();
}

static int push(const char *name, enum node_kind kind, uint64_t elements)
{
    bool has_started = start();
    range_push(&api_domain, name, kind, elements);
    return has_started ? 0 : -EIO;
}

int graphagent_push_scope(const char *name)
{
    return name && *name ? push(name, NODE_SCOPE, 0) : -EINVAL;
}

int graphagent_push_layer(uint32_t index)
{
    char name[sizeof "Layer 4294967295"];
    snprintf(name, sizeof name, "Layer %" PRIu32, index);
    return push(name, NODE_LAYER, 0);
}

int graphagent_push_brick(const char *name, uint64_t elements)
{
    return name && *name ? push(name, NODE_BRICK, elements) : -EINVAL;
}

int graphagent_pop(void)
{
    start();
    return range_pop(&api_domain) < 0 ? -ENOENT : 0;
}

int graphagent_is_balanced(void)
{
    return range_is_balanced(&api_domain);
}

int graphagent_describe_brick(uint64_t flops, uint64_t bytes)
{
    if (!start())
        return -EIO;
    ranges_queue_deferred();
    queue_push(&(struct event){EVENT_RANGE_DESCRIBED, .cost = {flops, bytes}});
    return 0;
}

static int report(struct event *event, const char *name)
{
    if (!name || !*name || event->report.duration_ns > INT64_MAX)
        return -EINVAL;
    if (!start())
        return -EIO;
    if (!recording_is_on())
        return 0;
    ranges_queue_deferred();
    operator_stack_announce();
    if (settings.stacks && event->kind == EVENT_KERNEL_REPORTED)
        event->report.site = stacks_site_of_work();
    queue_push_text(event, name);
    return 0;
}

int graphagent_record_brick(const char *name, uint64_t duration_ns, uint64_t elements)
{
    return report(&(struct event){EVENT_BRICK_REPORTED, .report = {duration_ns, elements}}, name);
}

/* The struct may grow at its end. A newer caller's extra members are ignored, and those that an
 * older caller lacks are zero. */
int graphagent_record_kernel(const struct graphagent_kernel *kernel)
{
    struct graphagent_kernel known = {0};
    size_t first_size =
        offsetof(struct graphagent_kernel, shared_bytes) + sizeof known.shared_bytes;
    if (!kernel || kernel->size < first_size)
        return -EINVAL;
    memcpy(&known, kernel, kernel->size < sizeof known ? kernel->size : sizeof known);
    const uint32_t *grid = known.grid, *block = known.block;
    struct event event = {
        .kind = EVENT_KERNEL_REPORTED,
        .report = {.duration_ns = known.duration_ns,
                   .ptx_hash = known.ptx_hash,
                   .shape = {{grid[0], grid[1], grid[2]},
                             {block[0], block[1], block[2]},
                             known.shared_bytes}},
    };
    return report(&event, known.name);
}

int graphagent_clear(void)
{
    if (!start())
        return -EIO;
    queue_push(&(struct event){.kind = EVENT_CLEAR});
    operator_sampling_restart();
    return 0;
}

int graphagent_flush(void)
{
    int host_errno = errno;
    int result = start() ? session_flush() : -EIO;
    errno = host_errno;
    return result;
}

static int export_flushed(const char *prefix)
{
    const char *path = writer_path();
    return path ? dot_export(path, prefix) : -ENOENT;
}

int graphagent_export_dot(const char *prefix)
{
    if (!prefix || !*prefix)
        return -EINVAL;
    int host_errno = errno;
    int result = graphagent_flush();
    if (result == 0)
        result = export_flushed(prefix);
    errno = host_errno;
    return result;
}

void graphagent_hook_push(const char *name)
{
    start();
    range_push(&hook_domain, name, NODE_SCOPE, 0);
}

void graphagent_hook_pop(void)
{
    range_pop(&hook_domain);
}

const char *graphagent_hook_watch_operators(const void *tensor, void (*expand)(void))
{
    return record_function_watch(tensor, expand);
}

void graphagent_hook_mark_operator(const char *signature)
{
    operator_stack_mark(signature);
}

void graphagent_hook_restart_operator(void)
{
    operator_stack_restart();
}

void graphagent_hook_enter_step(uint64_t key)
{
    operator_sampling_enter_step(key);
}

void graphagent_hook_leave_step(void)
{
    operator_sampling_leave_step();
}
