/* CUPTI and the driver, loaded at run time so that the agent starts wherever it is injected.
 * Neither is ever unloaded or finalized, as both would crash. */
#ifndef AGENT_SOURCE_CUPTI_LIBRARY_H
#define AGENT_SOURCE_CUPTI_LIBRARY_H

#include <cupti.h>
#include <stdbool.h>

#define FUNCTION(name) __typeof__(name) *(name);

#define CUPTI_FUNCTIONS(X)               \
    X(cuptiGetVersion)                   \
    X(cuptiGetResultString)              \
    X(cuptiGetTimestamp)                 \
    X(cuptiSubscribe)                    \
    X(cuptiGetCallbackState)             \
    X(cuptiEnableCallback)               \
    X(cuptiActivityRegisterCallbacks)    \
    X(cuptiActivitySetAttribute)         \
    X(cuptiActivityEnable)               \
    X(cuptiActivityDisable)              \
    X(cuptiActivityFlushAll)             \
    X(cuptiActivityGetNextRecord)        \
    X(cuptiActivityGetNumDroppedRecords) \
    X(cuptiGetGraphNodeId)               \
    X(cuptiGetDeviceId)

/* Once library_load() has succeeded, none of the functions is NULL. */
extern struct cupti {
    void *library;
    uint32_t version;
    CUPTI_FUNCTIONS(FUNCTION)
} cupti;

/* These are NULL if the driver is too old for them. The members are spelled out, as cuda.h maps
 * some of the names to other versions. */
extern struct driver {
    void *library;
    CUresult (*get_version)(int *);
    CUresult (*get_device)(CUdevice *, int);
    CUresult (*get_device_name)(char *, int, CUdevice);
    CUresult (*get_device_attribute)(int *, CUdevice_attribute, CUdevice);
    CUresult (*get_device_memory)(size_t *, CUdevice);
    CUresult (*get_nodes)(CUgraph, CUgraphNode *, size_t *);
    CUresult (*get_type)(CUgraphNode, CUgraphNodeType *);
    CUresult (*get_dependencies)(CUgraphNode, CUgraphNode *, CUgraphEdgeData *, size_t *);
    CUresult (*get_untyped_dependencies)(CUgraphNode, CUgraphNode *, size_t *);
    CUresult (*get_kernel)(CUgraphNode, CUDA_KERNEL_NODE_PARAMS *);
    CUresult (*get_memcpy)(CUgraphNode, CUDA_MEMCPY3D *);
    CUresult (*get_memset)(CUgraphNode, CUDA_MEMSET_NODE_PARAMS *);
    CUresult (*get_alloc)(CUgraphNode, CUDA_MEM_ALLOC_NODE_PARAMS *);
    CUresult (*get_free)(CUgraphNode, CUdeviceptr *);
    CUresult (*get_child)(CUgraphNode, CUgraph *);
    CUresult (*get_function_name)(const char **, CUfunction);
    CUresult (*get_kernel_name)(const char **, CUkernel);
} driver;

#undef FUNCTION

#define DRIVER_CALL(function, ...) (driver.function && driver.function(__VA_ARGS__) == CUDA_SUCCESS)

/* False on a machine with no NVIDIA driver. */
bool library_load_driver(void);

/* False after a diagnostic. */
bool library_load(void);

/* As 1000 * major + 10 * minor; 0 if unknown. */
int library_driver_version(void);

const char *library_error_name(CUptiResult result);

/* Stores the symbol's address, or NULL, in the function pointer at `function`. */
bool library_bind(void *library, const char *symbol, void *function);

#endif
