#include "gate/calls.h"

#include "gate/gate.h"

#include <dlfcn.h>
#include <errno.h>
#include <fnmatch.h>
#include <string.h>

enum role {
    ROLE_PLAIN,
    ROLE_LOOK_UP,
    ROLE_BEGIN_CAPTURE,
    ROLE_END_CAPTURE,
    ROLE_RELEASE_CONTEXT,
    ROLE_CREATE_CONTEXT,
    ROLE_CREATE_CONDITIONAL,
    ROLE_INSTANTIATE,
    ROLE_INSTANTIATE_WITH_FLAGS,
    ROLE_INSTANTIATE_WITH_PARAMS,
    ROLE_UPDATE_EXEC,
    ROLE_EDIT_ANY_NODE,
    ROLE_DESTROY_EXEC,
    ROLE_PROFILER_START,
    ROLE_PROFILER_STOP,
};

/* The first that matches. A name may have a version and a kind of default stream after it. */
static const struct {
    const char *prefix;
    enum role role;
} roles[] = {
    {"cuGetProcAddress", ROLE_LOOK_UP},
    {"cuStreamBeginCapture", ROLE_BEGIN_CAPTURE},
    {"cuStreamBeginRecapture", ROLE_BEGIN_CAPTURE},
    {"cuStreamEndCapture", ROLE_END_CAPTURE},
    {"cuDevicePrimaryCtxRelease", ROLE_RELEASE_CONTEXT},
    {"cuDevicePrimaryCtxReset", ROLE_RELEASE_CONTEXT},
    {"cuCtxDestroy", ROLE_RELEASE_CONTEXT},
    {"cuCtxCreate", ROLE_CREATE_CONTEXT},
    {"cuGreenCtxCreate", ROLE_CREATE_CONTEXT},
    {"cuGraphConditionalHandleCreate", ROLE_CREATE_CONDITIONAL},
    {"cuGraphInstantiateWithFlags", ROLE_INSTANTIATE_WITH_FLAGS},
    {"cuGraphInstantiateWithParams", ROLE_INSTANTIATE_WITH_PARAMS},
    {"cuGraphInstantiate", ROLE_INSTANTIATE},
    {"cuGraphExecUpdate", ROLE_UPDATE_EXEC},
    {"cuGraphExecChildGraphNodeSetParams", ROLE_UPDATE_EXEC},
    {"cuGraphExecNodeSetParams", ROLE_EDIT_ANY_NODE},
    {"cuGraphExecDestroy", ROLE_DESTROY_EXEC},
    {"cuProfilerStart", ROLE_PROFILER_START},
    {"cuProfilerStop", ROLE_PROFILER_STOP},
};

static const char *const exported_names[] = {
#define X(name) #name,
#include "driver_names.inc"
#undef X
};

enum {
    EXPORTED_COUNT = sizeof exported_names / sizeof *exported_names,
    ENTRY_COUNT = EXPORTED_COUNT + LOOKED_UP_ENTRY_COUNT,
};

typedef uint64_t driver_function(DRIVER_PARAMETERS);

static struct target {
    _Atomic(void *) function;
    _Atomic(enum role) role;
} targets[ENTRY_COUNT];

void *(*_Atomic calls_real_dlsym)(void *library, const char *name);

static void *real_dlsym(void *library, const char *name)
{
    return atomic_load(&calls_real_dlsym)(library, name);
}

static void find_real_dlsym(void)
{
    if (atomic_load_explicit(&calls_real_dlsym, memory_order_acquire))
        return;
    void *address = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
    void *(*function)(void *, const char *);
    memcpy(&function, &address, sizeof function);
    atomic_store(&calls_real_dlsym, function);
}

static enum role role_of(const char *name)
{
    for (size_t i = 0; i < sizeof roles / sizeof *roles; i++)
        if (strncmp(name, roles[i].prefix, strlen(roles[i].prefix)) == 0)
            return roles[i].role;
    return ROLE_PLAIN;
}

/* The entry point that forwards to `function`. */
static void *entry_for(void *function, const char *name)
{
    for (size_t i = EXPORTED_COUNT; i < ENTRY_COUNT; i++) {
        void *known = atomic_load(&targets[i].function);
        if (!known && atomic_compare_exchange_strong(&targets[i].function, &known, function))
            known = function;
        if (known != function)
            continue;
        atomic_store(&targets[i].role, role_of(name));
        return (void *)(first_entry + i * ENTRY_BYTES);
    }
    gate_note_hazard("it looked up too many of the driver's functions");
    return function;
}

static bool lies_in(const void *address, const char *pattern)
{
    Dl_info object;
    return dladdr(address, &object) && object.dli_fname &&
           fnmatch(pattern, basename(object.dli_fname), 0) == 0;
}

/* Their threads must go on behind a closed gate. */
static bool is_tracer_or_driver(const void *caller)
{
    return lies_in(caller, "libcupti*") || lies_in(caller, "libnvperf*") ||
           lies_in(caller, "libagent.so*") || lies_in(caller, "libcuda.so*");
}

void *calls_look_up(void *library, const char *name, const void *caller)
{
    find_real_dlsym();
    bool is_drivers = name && name[0] == 'c' && name[1] == 'u' && name[2] >= 'A' && name[2] <= 'Z';
    if (!is_drivers || library == RTLD_DEFAULT || library == RTLD_NEXT ||
        is_tracer_or_driver(caller))
        return NULL;
    void *function = real_dlsym(library, name);
    return function && lies_in(function, "libcuda.so*") ? entry_for(function, name) : NULL;
}

/* The driver is not in the global scope if only a plug-in links to it. */
static void *bind_exported(uint32_t entry)
{
    int host_errno = errno;
    find_real_dlsym();
    const char *name = exported_names[entry];
    void *function = real_dlsym(RTLD_NEXT, name);
    void *driver = function ? NULL : dlopen("libcuda.so.1", RTLD_NOW);
    if (driver)
        function = real_dlsym(driver, name);
    dlerror();
    atomic_store(&targets[entry].role, role_of(name));
    atomic_store(&targets[entry].function, function);
    errno = host_errno;
    return function;
}

static bool is_exclusive(enum role role)
{
    return role == ROLE_BEGIN_CAPTURE || role == ROLE_RELEASE_CONTEXT;
}

static void tell(enum driver_news news, uint64_t exec)
{
    driver_listener *listener = atomic_load(&driver_gate.listener);
    if (listener)
        listener(news, exec);
}

static void *pointer(uint64_t argument)
{
    return (void *)(uintptr_t)argument;
}

static void note_instantiation(const uint64_t *arguments, uint64_t flags)
{
    if (flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH)
        gate_note_hazard("the program has a graph that the device launches");
    tell(NEWS_EXEC_REPLACED, *(const uint64_t *)pointer(arguments[0]));
}

static void note_success(enum role role, const uint64_t *arguments)
{
    void **found = pointer(arguments[1]);
    switch (role) {
    case ROLE_LOOK_UP:
        if (*found)
            *found = entry_for(*found, pointer(arguments[0]));
        break;
    case ROLE_BEGIN_CAPTURE:
        gate_begin_capture();
        break;
    case ROLE_CREATE_CONTEXT:
        gate_note_hazard("the program has a context other than a device's primary one");
        break;
    case ROLE_CREATE_CONDITIONAL:
        gate_note_hazard("the program has a graph with a conditional node");
        break;
    case ROLE_INSTANTIATE:
        note_instantiation(arguments, 0);
        break;
    case ROLE_INSTANTIATE_WITH_FLAGS:
        note_instantiation(arguments, arguments[2]);
        break;
    case ROLE_INSTANTIATE_WITH_PARAMS:
        note_instantiation(arguments,
                           ((CUDA_GRAPH_INSTANTIATE_PARAMS *)pointer(arguments[2]))->flags);
        break;
    case ROLE_EDIT_ANY_NODE:
        if (((CUgraphNodeParams *)pointer(arguments[2]))->type == CU_GRAPH_NODE_TYPE_GRAPH)
            tell(NEWS_EXEC_UPDATED, arguments[0]);
        break;
    case ROLE_UPDATE_EXEC:
        tell(NEWS_EXEC_UPDATED, arguments[0]);
        break;
    case ROLE_DESTROY_EXEC:
        tell(NEWS_EXEC_REPLACED, arguments[0]);
        break;
    default:
        break;
    }
}

static bool has_ended_capture(CUresult result)
{
    return result == CUDA_SUCCESS || result == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED ||
           result == CUDA_ERROR_STREAM_CAPTURE_UNJOINED;
}

static void leave(enum role role, const uint64_t *arguments, CUresult result)
{
    if (role == ROLE_END_CAPTURE && has_ended_capture(result))
        gate_end_capture();
    else if (role == ROLE_RELEASE_CONTEXT)
        atomic_fetch_add(&driver_gate.context_release_count, 1);
    else if (role != ROLE_PLAIN && result == CUDA_SUCCESS)
        note_success(role, arguments);
    gate_leave(is_exclusive(role));
    if ((role == ROLE_PROFILER_START || role == ROLE_PROFILER_STOP) && result == CUDA_SUCCESS)
        tell(role == ROLE_PROFILER_START ? NEWS_PROFILER_START : NEWS_PROFILER_STOP, 0);
}

static driver_function *as_function(void *address)
{
    driver_function *function;
    memcpy(&function, &address, sizeof function);
    return function;
}

__attribute__((noinline)) static uint64_t forward_any(DRIVER_PARAMETERS, __m128i index)
{
    uint32_t entry = (uint32_t)_mm_cvtsi128_si32(index);
    void *function = atomic_load(&targets[entry].function);
    if (!function && !(function = bind_exported(entry)))
        return CUDA_ERROR_NOT_FOUND;
    enum role role = atomic_load(&targets[entry].role);
    gate_enter(is_exclusive(role));
    uint64_t result = as_function(function)(DRIVER_ARGUMENTS);
    leave(role, (uint64_t[]){rdi, rsi, rdx}, (CUresult)result);
    return result;
}

uint64_t calls_forward(DRIVER_PARAMETERS, __m128i entry)
{
    const struct target *target = &targets[_mm_cvtsi128_si32(entry)];
    void *function = atomic_load(&target->function);
    if (!function || atomic_load(&target->role) != ROLE_PLAIN || !gate_try_enter_fast())
        return forward_any(DRIVER_ARGUMENTS, entry);
    uint64_t result = as_function(function)(DRIVER_ARGUMENTS);
    gate_leave_fast();
    return result;
}
