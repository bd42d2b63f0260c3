/* What the sources send to the builder. Events hold no vendor's types, so they are the device
 * interface. Handles are the driver's, as integers, and may be reused once destroyed. */
#ifndef AGENT_EVENT_EVENT_H
#define AGENT_EVENT_EVENT_H

#include "code/ptx.h"
#include "common/node_kind.h"
#include "event/counter_sample.h"
#include "event/diagnostic.h"
#include "event/order_op.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    MAX_NAME_BYTES = 256 * 1024, /* a longer name is truncated */
    MAX_SITES = 16384            /* see struct event */
};

/* Distinguishes nodes of one kind, and gives them their name. */
enum variant {
    VARIANT_NONE,
    VARIANT_HOST_TO_DEVICE,
    VARIANT_DEVICE_TO_HOST,
    VARIANT_DEVICE_TO_DEVICE,
    VARIANT_HOST_TO_HOST,
    VARIANT_PEER_TO_PEER,
    VARIANT_STREAM_SYNC,
    VARIANT_EVENT_SYNC,
    VARIANT_CONTEXT_SYNC,
    VARIANT_EVENT_RECORD,
    VARIANT_EVENT_WAIT,
    VARIANT_MEMORY_OPERATIONS,
    VARIANT_SEMAPHORE_SIGNAL,
    VARIANT_SEMAPHORE_WAIT,
    VARIANT_IF,
    VARIANT_WHILE,
    VARIANT_SWITCH,
    VARIANT_DEVICE_GRAPH, /* a graph that the device launched */
    VARIANT_DEVICE_WORK,  /* this and the next two have no records, only estimates */
    VARIANT_PREFETCH,
    VARIANT_DECOMPRESSION,
    VARIANT_OVERFLOW,
    VARIANT_REPORTED,
};

enum memory_kind {
    MEMORY_UNKNOWN,
    MEMORY_PAGEABLE,
    MEMORY_PINNED,
    MEMORY_MANAGED,
    MEMORY_DEVICE
};

enum launch_detail {
    DETAIL_NODES,
    DETAIL_WHOLE,
    DETAIL_COUNTED,
    DETAIL_NONE /* launched in a pause: nothing of it is stored */
};

/* Why the host was not launching work. The values are those of host_span_rows.cause. */
enum span_cause {
    SPAN_GRAPH_BUILD,
    SPAN_COMPILE,
    SPAN_TRACER,
    SPAN_PYTHON,
    SPAN_CAUSE_COUNT
};

enum {
    STREAM_ALL, /* of the context; only where an event is recorded or awaited */
    STREAM_LEGACY = 1,
    STREAM_PER_THREAD = 2
};

struct stream_ref {
    uint64_t handle;  /* the driver's, STREAM_LEGACY or STREAM_PER_THREAD */
    uint64_t context; /* current at the call */
    int32_t device;   /* of that context; -1 if unknown */
};

struct launch_shape {
    uint32_t grid[3], block[3];
    uint32_t dynamic_shared_bytes;
};

/* A piece of work as the program asked for it. It has no padding, so its bytes can be hashed. */
struct operation {
    enum node_kind kind;
    enum variant variant;
    enum memory_kind memory;
    struct launch_shape shape;
    uint64_t bytes;
};

/* What a kernel's record adds to its launch shape. */
struct kernel_usage {
    uint32_t cluster[3];
    uint32_t static_shared_bytes, local_bytes, registers;
};

/* One measurement from the device. A replay timed as a whole has kind NODE_GRAPH_LAUNCH. */
struct record {
    struct operation operation;
    struct kernel_usage usage;
    int64_t start_ns, end_ns; /* on the events' clock; meaningful only if is_timed */
    uint64_t graph_node;      /* 0 for eager work; for VARIANT_DEVICE_GRAPH, its graph exec */
    const char *symbol;       /* of a kernel; interned, so it outlives the event */
    uint32_t correlation_id;  /* the launch's; 0 inside a conditional */
    uint32_t device, context, stream;
    bool is_timed;
};

struct device_facts {
    int32_t id, compute_major, compute_minor, multiprocessors;
    int32_t clock_khz, memory_clock_khz, memory_bus_bits;
    int32_t max_threads, max_blocks, max_registers, max_shared_bytes; /* of a multiprocessor */
    int32_t reserved_shared_bytes;                                    /* of a block */
    uint64_t memory_bytes;
};

/* Bytes that an event points to, as they are too large to carry. Its consumer takes them over. */
struct blob {
    void *bytes; /* NULL if there are none */
    size_t size;
    void (*free)(void *bytes);
};

static inline void blob_release(struct blob *blob)
{
    if (blob->bytes)
        blob->free(blob->bytes);
    *blob = (struct blob){0};
}

/* The thread that an event came from. */
struct producer {
    int32_t tid;
    void *state;   /* the consumer's own; NULL at first */
    char name[16]; /* the system's name for it at its first event; may be empty */
};

/* EVENT_STACK's tail is a list of frames, the innermost first. Each is 8 bytes and two strings: for
 * native code an address within an object, the object's path and ""; for Python a line, a file and
 * a function. The main program has this path. */
#define MAIN_PROGRAM_PATH "/proc/self/exe"

/* A namespace of ranges, with a stack of its own on each thread. Never freed. */
struct domain {
    const char *name; /* NULL for NVTX's default domain and for ours */
    unsigned index;
};

/* Each kind names its member of struct event and, after a plus, what follows the event. */
enum event_kind {
    EVENT_RANGE_PUSH,      /* range + name */
    EVENT_RANGE_POP,       /* range */
    EVENT_RANGE_START,     /* range + name */
    EVENT_RANGE_END,       /* range */
    EVENT_RANGE_DESCRIBED, /* cost */
    EVENT_MESSAGE_SIZE,    /* cost: the bytes of the collective whose range was just pushed */
    EVENT_OPERATOR,        /* operator_depth + a signature; see struct event */
    EVENT_BRICK_REPORTED,  /* report + name */
    EVENT_KERNEL_REPORTED, /* report + name */
    EVENT_THREAD_NAMED,    /* object: a thread id + name */
    EVENT_THREAD_ENDED,    /* nothing */
    EVENT_LOSS,            /* lost: what was lost before this thread's next event */

    EVENT_WORK,                 /* work */
    EVENT_WORK_DISCARDED,       /* work: only the correlation id; it has records, in a pause */
    EVENT_HOST_CALL,            /* call */
    EVENT_HOST_SPAN,            /* span, which ends at the event's time */
    EVENT_GRAPH_LAUNCH,         /* replay */
    EVENT_RECORDS,              /* an array of struct record */
    EVENT_STREAM_CREATED,       /* order */
    EVENT_STREAM_DESTROYED,     /* order */
    EVENT_STREAM_NAMED,         /* object: a stream + name */
    EVENT_CUDA_EVENT_RECORDED,  /* order */
    EVENT_CUDA_EVENT_AWAITED,   /* order */
    EVENT_CUDA_EVENT_DESTROYED, /* order */
    EVENT_ORDER_OP,             /* order_op: a write of a value, or a wait for one */
    EVENT_POLL_ENDED,           /* call: a sync, whose start_ns is that of the last failed query */
    EVENT_GREEN_CONTEXT,        /* green */
    EVENT_CONTEXT_DESTROYED,    /* object */

    EVENT_CAPTURE_BEGUN,        /* capture */
    EVENT_CAPTURE_BROKEN,       /* the error, as text */
    EVENT_CAPTURE_ENDED,        /* capture + a graph_desc, if there is one */
    EVENT_CAPTURE_FAILED,       /* capture + the error, as text */
    EVENT_NODE_CREATED,         /* object, with its graph, whose destruction is the node's too */
    EVENT_NODE_CLONED,          /* object, with its graph and its original */
    EVENT_GRAPH_COPIED,         /* object: the copy, or 0 for a child, with its original */
    EVENT_GRAPH_DESTROYED,      /* object */
    EVENT_INSTANTIATED,         /* build + a graph_desc, if the graph could be read */
    EVENT_UPDATED,              /* build + likewise */
    EVENT_NODE_CHANGED,         /* build + likewise, of the one node or of a child's graph */
    EVENT_NODE_SWITCHED,        /* build */
    EVENT_DEVICE_GRAPH,         /* object: a graph exec that the device may launch, and as original
         the id that the records of those launches have, or 0 if none will come */
    EVENT_GRAPH_EXEC_DESTROYED, /* object */
    EVENT_GRAPH_EXEC_STALE,     /* object: it was updated while the tracer was away */

    EVENT_MODULE_LOADED,    /* code: a module, its checksum, and its cubin as the blob */
    EVENT_MODULE_UNLOADED,  /* code: a module */
    EVENT_IMAGE_LOADED,     /* code: its handle, and its PTX as the blob */
    EVENT_IMAGE_UNLOADED,   /* code: its handle */
    EVENT_HANDLE_FOUND,     /* code: a handle, and as original the one that it came from */
    EVENT_LAUNCHING_KERNEL, /* launches + its symbol */
    EVENT_PC_SAMPLES,       /* samples + a function's symbol and a reason, as two strings */
    EVENT_STACK,            /* span, of unwinding + a list of frames; see MAIN_PROGRAM_PATH */
    EVENT_PYTHON_SAMPLE,    /* sample + one such frame */

    EVENT_COUNTER_WINDOW,  /* counters: sampling is about to start */
    EVENT_COUNTER_SAMPLES, /* counters + an array of struct counter_sample, once it has stopped */

    EVENT_DEVICE,           /* device + its name */
    EVENT_DEVICE_DETACHED,  /* nothing: the program is ending, and later launches go unseen */
    EVENT_TRACER_LEFT,      /* stall_ns: all records have come, and calls go unseen for a while */
    EVENT_RECORDS_FLUSHED,  /* until_ns: the work that was launched before then has its records */
    EVENT_PEER_RECORDS_OFF, /* nothing: there are several GPUs, and copies between them give none */
    EVENT_DEVICE_FAULT,     /* the name of a sticky error, as text, after the last records */
    EVENT_META,             /* a key and a value, as two strings */
    EVENT_DIAGNOSTIC,       /* diagnostic + a detail */
    EVENT_RECORDING,        /* is_recording */
    EVENT_CLEAR,            /* nothing; keep it last */
};

_Static_assert(EVENT_CLEAR < 64, "an EVENT_LOSS has one bit of a uint64_t for each kind");

/* A `site` stands for a whole call stack, with --stacks. An EVENT_STACK gives it that meaning for
 * the thread's later events. It is below MAX_SITES, and 0 is none. */
struct event {
    enum event_kind kind;
    uint32_t tail_bytes;
    int64_t time_ns; /* set by the queue */
    union {
        struct event_range {
            const struct domain *domain;
            uint64_t id;         /* of a start/end range */
            uint64_t elements;   /* 0 if unknown */
            int64_t start_ns;    /* of a push that was queued late; else 0 */
            enum node_kind kind; /* NODE_SCOPE leaves it to the naming rules */
            bool is_stray;       /* a pop with nothing to close */
            bool is_outermost;   /* a push or a pop outside the thread's other pushed ranges */
        } range;
        struct {
            uint64_t flops, bytes;
        } cost;
        struct {
            uint64_t duration_ns, elements, ptx_hash;
            struct launch_shape shape;
            uint16_t site;
        } report;
        struct {
            struct operation operation;
            struct stream_ref stream;
            union {
                uint64_t function;
                uint64_t batch_size; /* of a copy; 0 unless it is a batch */
            };
            uint32_t correlation_id;
            uint16_t site;
            bool blocks_host;   /* the call returns only when the work is done */
            const char *symbol; /* as in a record */
        } work;
        struct {
            struct operation operation; /* a sync, alloc, free or host function */
            struct stream_ref stream;
            uint64_t object; /* the CUDA event or context waited for, or the address */
            int64_t start_ns;
            bool is_stream_ordered;
            uint16_t site;
        } call;
        struct {
            enum span_cause cause;
            int64_t start_ns;
            uint16_t site; /* of an EVENT_STACK; with none it belongs to the previous event */
        } span;
        struct {
            int64_t start_ns; /* it stands for the time from here to the event's */
            int32_t tid;
        } sample;
        struct {
            struct stream_ref stream;
            uint64_t exec;
            int64_t start_ns;
            uint32_t correlation_id;
            enum launch_detail detail;
            bool has_node_records; /* they are discarded unless `detail` is DETAIL_NODES */
            uint16_t site;
        } replay;
        struct {
            struct stream_ref stream;
            uint64_t cuda_event;
            bool is_blocking; /* a new stream synchronizes with the legacy stream */
        } order;
        struct {
            struct stream_ref stream;
            struct order_op op;
        } order_op;
        struct {
            uint64_t handle;
            uint64_t alias; /* its handle as an ordinary context; 0 at its creation */
            int32_t device; /* at its creation */
        } green;
        struct {
            struct stream_ref stream;
            uint64_t graph;    /* at the beginning, 0 unless it extends a graph that exists */
            bool is_recapture; /* its calls update that graph's nodes, and make none */
        } capture;
        struct {
            uint64_t exec, graph, node;
            bool is_enabled;
        } build;
        struct event_object {
            uint64_t handle, original, graph;
        } object;
        struct {
            struct blob blob;
            uint64_t handle, original, checksum, unpacked_size;
            uint32_t module; /* with a handle, the one that was loaded during the call */
            enum ptx_packing packing;
            bool has_module, is_library;
        } code;
        struct {
            uint64_t checksum, offset, count;
        } samples;
        struct {
            uint32_t device;
            int64_t interval_ns; /* 0 only says that the device can be sampled */
            bool is_last;        /* of the window's samples */
        } counters;
        struct {
            enum diagnostic code;
            uint64_t count;
        } diagnostic;
        struct {
            uint64_t count, kinds;        /* this thread's, with a bit for each enum event_kind */
            uint64_t kinds_of_any_thread; /* since the last EVENT_LOSS, from whichever thread */
        } lost;
        struct device_facts device;
        unsigned launches; /* LAUNCHES_ bits */
        bool is_recording;
        /* Closes the thread's calls from this depth on, and opens one there unless the signature,
         * which common/operators/signature.h defines, is empty. */
        uint32_t operator_depth;
        int64_t stall_ns, until_ns;
    };
};

/* When it happened. */
static inline int64_t event_time_ns(const struct event *event)
{
    bool is_late = event->kind == EVENT_RANGE_PUSH && event->range.start_ns;
    return is_late ? event->range.start_ns : event->time_ns;
}

static inline const void *event_tail(const struct event *event)
{
    return event + 1;
}

/* The tail of an event that ends in text. */
static inline const char *event_text(const struct event *event)
{
    return event->tail_bytes ? event_tail(event) : "";
}

#endif
