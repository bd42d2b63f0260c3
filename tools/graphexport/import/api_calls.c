#include "import/api_calls.h"

#include "common/text.h"

#include <string.h>

/* The first that matches counts. Nsight adds a version to each name, as in cudaFree_v3020. */
static const struct api_meaning meanings[] = {
    {"LaunchKernel", API_KERNEL_LAUNCH},
    {"LaunchCooperativeKernel", API_KERNEL_LAUNCH},
    {"ModuleLaunchKernel", API_KERNEL_LAUNCH},
    {"ExtModuleLaunchKernel", API_KERNEL_LAUNCH},
    {"ExtLaunchKernel", API_KERNEL_LAUNCH},
    {"GraphLaunch", API_GRAPH_LAUNCH},
    {"StreamSynchronize", API_HOST_CALL, NODE_SYNC, VARIANT_STREAM_SYNC},
    {"EventSynchronize", API_HOST_CALL, NODE_SYNC, VARIANT_EVENT_SYNC},
    {"DeviceSynchronize", API_HOST_CALL, NODE_SYNC, VARIANT_CONTEXT_SYNC},
    {"ThreadSynchronize", API_HOST_CALL, NODE_SYNC, VARIANT_CONTEXT_SYNC},
    {"CtxSynchronize", API_HOST_CALL, NODE_SYNC, VARIANT_CONTEXT_SYNC},
    {"Malloc", API_HOST_CALL, NODE_ALLOC},
    {"MemAlloc", API_HOST_CALL, NODE_ALLOC},
    {"HostAlloc", API_HOST_CALL, NODE_ALLOC},
    {"HostMalloc", API_HOST_CALL, NODE_ALLOC},
    {"MemHostAlloc", API_HOST_CALL, NODE_ALLOC},
    {"Free", API_HOST_CALL, NODE_FREE},
    {"MemFree", API_HOST_CALL, NODE_FREE},
    {"HostFree", API_HOST_CALL, NODE_FREE},
    {"StreamBeginCapture", API_BEGIN_CAPTURE},
    {"StreamEndCapture", API_END_CAPTURE},
    {"Graph", API_GRAPH_BUILD},
    {"ModuleLoad", API_COMPILE},
    {"LibraryLoad", API_COMPILE},
    {"", API_OTHER},
};

const struct api_meaning *api_meaning_of(const char *name)
{
    name += strspn(name, "abcdefghijklmnopqrstuvwxyz");
    const struct api_meaning *meaning = meanings;
    while (!starts_with(name, meaning->prefix))
        meaning++;
    return meaning;
}
