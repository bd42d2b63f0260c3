#include "builder/scopes/autograd_threads.h"

#include "common/text.h"

bool autograd_thread_has_name(const char *name)
{
    return starts_with(name, "pt_autograd_");
}

/* Copies do not count, as a data loader's thread makes them too. */
void autograd_threads_observe(struct thread *thread, const struct event *event)
{
    if (event->kind == EVENT_WORK && event->work.operation.kind == NODE_KERNEL)
        thread->launch_stream = event->work.stream;
    else if (event->kind == EVENT_GRAPH_LAUNCH)
        thread->launch_stream = event->replay.stream;
    else if (event->kind == EVENT_NODE_CREATED || event->kind == EVENT_KERNEL_REPORTED)
        thread->launch_stream = (struct stream_ref){0};
    else
        return;
    thread->has_launched = true;
    thread->launched_ns = event->time_ns;
}

static bool share_stream(const struct thread *a, const struct thread *b)
{
    return a->launch_stream.handle == b->launch_stream.handle &&
           a->launch_stream.context == b->launch_stream.context;
}

static bool is_likelier(const struct thread *a, const struct thread *b,
                        const struct thread *autograd)
{
    return share_stream(a, autograd) != share_stream(b, autograd) ? share_stream(a, autograd)
                                                                  : a->launched_ns > b->launched_ns;
}

const struct thread *autograd_thread_caller(const struct builder *builder,
                                            const struct thread *thread)
{
    const struct thread *caller = NULL;
    if (!thread->runs_autograd)
        return NULL;
    for (const struct thread *other = builder->scopes.threads; other; other = other->next)
        if (other->has_launched && !other->runs_autograd &&
            (!caller || is_likelier(other, caller, thread)))
            caller = other;
    return caller;
}
