#include "import/kineto.h"

#include "base/known.h"
#include "common/operators/shape_lists.h"
#include "common/text.h"
#include "import/kineto_json.h"
#include "import/torch_ranges.h"

#include <stdlib.h>

#define MODULE_PREFIX "nn.Module: "
#define MAX_ELEMENTS (INT64_C(1) << 56)

struct reader {
    struct foreign_file *file;
    struct foreign_process *process;
    bool has_several_processes;
};

static const char *text_of(const struct kineto_value *value)
{
    return value->length > 0 ? value->text : "";
}

static const char *interned(struct reader *reader, const struct kineto_value *value)
{
    return foreign_intern(reader->file, text_of(value), value->length);
}

/* Nanoseconds since 1970 need 61 bits, which a double does not have. UNKNOWN for no number. */
static int64_t scaled_number_of(const struct kineto_value *value, int factor)
{
    const char *text = text_of(value);
    char *end;
    long double number = strtold(text, &end) * factor;
    return end != text && !*end && fabsl(number) < 0x1p62L ? llroundl(number) : UNKNOWN;
}

/* A script that filters a file may write 7 as 7.0. */
static int64_t integer_of(const struct kineto_value *value)
{
    return scaled_number_of(value, 1);
}

/* 0 unless it is a number up to `limit`. */
static int64_t amount_of(const struct kineto_value *value, int64_t limit)
{
    int64_t number = integer_of(value);
    return number > 0 && number <= limit ? number : 0;
}

static uint32_t count_of(const struct kineto_value *value)
{
    return (uint32_t)amount_of(value, UINT32_MAX);
}

static int64_t nanoseconds_of(const struct kineto_value *microseconds)
{
    return scaled_number_of(microseconds, 1000);
}

static int64_t end_of(int64_t start_ns, const struct kineto_value *values)
{
    int64_t duration_ns = nanoseconds_of(&values[KEY_DURATION]);
    return is_known(start_ns) && is_known(duration_ns) ? start_ns + duration_ns : UNKNOWN;
}

static uint32_t thread_of(struct reader *reader, const struct kineto_value *values)
{
    const struct kineto_value *tid = &values[KEY_TID];
    return foreign_thread_index(reader->process, hash_text(0, text_of(tid)),
                                (int32_t)amount_of(tid, INT32_MAX));
}

static void event_add(struct reader *reader, const struct kineto_value *values, enum host_kind kind,
                      const char *name)
{
    struct host_event event = {.start_ns = nanoseconds_of(&values[KEY_START]),
                               .name = foreign_intern(reader->file, name, MAX_NAME_BYTES),
                               .thread = thread_of(reader, values),
                               .kind = kind};
    event.end_ns = end_of(event.start_ns, values);
    if (kind == HOST_API_CALL)
        event.correlation_id = (uint32_t)integer_of(&values[KEY_CORRELATION]);
    else if (kind == HOST_OPERATOR)
        event.correlation_id = (uint32_t)reader->process->event_count;
    foreign_add_event(reader->process, event);
}

static void call_add(struct reader *reader, const struct kineto_value *values, const char *name)
{
    int64_t pid = integer_of(&values[KEY_PID]);
    if (!is_known(reader->process->pid))
        reader->process->pid = pid;
    reader->has_several_processes |= is_known(pid) && pid != reader->process->pid;
    event_add(reader, values, HOST_API_CALL, name);
}

/* As NCCL counts it: what one rank gives to a gather, or gets from a scatter. */
static void collective_write(struct text_writer *writer, const struct kineto_value *values)
{
    const struct dtype *dtype =
        dtype_find(text_of(&values[KEY_DTYPE]), strlen(text_of(&values[KEY_DTYPE])));
    int64_t in = amount_of(&values[KEY_IN_ELEMENTS], MAX_ELEMENTS);
    int64_t out = amount_of(&values[KEY_OUT_ELEMENTS], MAX_ELEMENTS);
    int64_t count = in == 0 || (out > 0 && out < in) ? out : in;
    text_append(writer, text_of(&values[KEY_COLLECTIVE]));
    text_append(writer, "(bytes=");
    if (dtype && count > 0)
        text_append_integer(writer, count * dtype->bytes);
    text_append(writer, ")");
}

/* Other events of that category, which have no namespace, are regions and autograd's nodes.
 * Inductor's kernels have none either, and their inputs include their outputs. */
static void signature_add(struct reader *reader, const struct kineto_value *values,
                          const char *name)
{
    char signature[MAX_SIGNATURE_BYTES];
    struct text_writer writer = text_writer_make(signature, sizeof signature);
    if (values[KEY_COLLECTIVE].length > 0) {
        collective_write(&writer, values);
    } else if (signature_names_operator(name) || starts_with(name, "triton_")) {
        text_append(&writer, name);
        signature_write_lists(&writer, (struct shape_lists){text_of(&values[KEY_INPUT_SIZES]),
                                                            text_of(&values[KEY_INPUT_STRIDES]),
                                                            text_of(&values[KEY_INPUT_TYPES]),
                                                            text_of(&values[KEY_INPUT_VALUES])});
    }
    if (*signature)
        event_add(reader, values, HOST_OPERATOR, signature);
}

/* Operators make no scopes, as under `record --torch`. Before PyTorch 1.12 or so, annotations had
 * their category: only PyTorch's own can be told from them. */
static void operator_add(struct reader *reader, const struct kineto_value *values, const char *name)
{
    if (starts_with(name, "autograd::engine::evaluate_function"))
        event_add(reader, values, HOST_AUTOGRAD, "backward");
    else if (starts_with(name, "ProfilerStep#") || starts_with(name, "Optimizer."))
        event_add(reader, values, HOST_RANGE, name);
    else
        signature_add(reader, values, name);
}

static void python_add(struct reader *reader, const struct kineto_value *values, const char *name)
{
    if (starts_with(name, MODULE_PREFIX))
        event_add(reader, values, HOST_MODULE, name + strlen(MODULE_PREFIX));
    else if (!starts_with(name, "<built-in "))
        event_add(reader, values, HOST_PYTHON_FRAME, name);
}

/* From a name such as "Memcpy HtoD (Pageable -> Device)", or ROCm's older "CopyHostToDevice". */
static enum variant direction_of(const char *name)
{
    static const struct {
        const char *word;
        enum variant direction;
    } words[] = {
        {"HtoH", VARIANT_HOST_TO_HOST},
        {"PtoP", VARIANT_PEER_TO_PEER},
        {"Hto", VARIANT_HOST_TO_DEVICE},
        {"toH", VARIANT_DEVICE_TO_HOST},
        {"Dto", VARIANT_DEVICE_TO_DEVICE},
        {"Ato", VARIANT_DEVICE_TO_DEVICE},
        {"HostToDevice", VARIANT_HOST_TO_DEVICE},
        {"DeviceToHost", VARIANT_DEVICE_TO_HOST},
        {"DeviceToDevice", VARIANT_DEVICE_TO_DEVICE},
    };
    for (size_t i = 0; i < ARRAY_COUNT(words); i++)
        if (strstr(name, words[i].word))
            return words[i].direction;
    return VARIANT_NONE;
}

/* A copy takes the slower kind of memory of its two ends. */
static enum memory_kind memory_of(const char *name)
{
    static const char *const words[] = {
        [MEMORY_PAGEABLE] = "Pageable", [MEMORY_PINNED] = "Pinned", [MEMORY_MANAGED] = "Managed"};
    for (enum memory_kind kind = MEMORY_PAGEABLE; kind <= MEMORY_MANAGED; kind++)
        if (strstr(name, words[kind]))
            return kind;
    return strstr(name, "(Device)") || strstr(name, "(Device -> Device)") ? MEMORY_DEVICE
                                                                          : MEMORY_UNKNOWN;
}

static void record_add(struct reader *reader, const struct kineto_value *values,
                       enum node_kind kind)
{
    struct record record = {
        .operation.kind = kind,
        .start_ns = nanoseconds_of(&values[KEY_START]),
        .correlation_id = (uint32_t)integer_of(&values[KEY_CORRELATION]),
        .device = (uint32_t)amount_of(&values[values[KEY_DEVICE].length ? KEY_DEVICE : KEY_PID],
                                      INT32_MAX),
        .context = count_of(&values[KEY_CONTEXT]),
        .stream = count_of(&values[values[KEY_STREAM].length ? KEY_STREAM : KEY_TID]),
    };
    record.end_ns = end_of(record.start_ns, values);
    if (kind == NODE_KERNEL) {
        record.symbol = interned(reader, &values[KEY_NAME]);
        record.usage.registers = count_of(&values[KEY_REGISTERS]);
        record.usage.static_shared_bytes = count_of(&values[KEY_SHARED_BYTES]);
        for (size_t i = 0; i < 3; i++) {
            record.operation.shape.grid[i] = count_of(&values[KEY_GRID + i]);
            record.operation.shape.block[i] = count_of(&values[KEY_BLOCK + i]);
        }
    } else {
        const char *name = text_of(&values[KEY_NAME]);
        record.operation.variant = kind == NODE_MEMCPY ? direction_of(name) : VARIANT_NONE;
        record.operation.memory = memory_of(name);
        record.operation.bytes = (uint64_t)amount_of(&values[KEY_BYTES], INT64_MAX);
    }
    foreign_add_record(reader->process, record);
}

static bool is_either(const char *category, const char *name, const char *old_name)
{
    return strcmp(category, name) == 0 || strcmp(category, old_name) == 0;
}

static void event_read(struct reader *reader, const struct kineto_value *values)
{
    const char *phase = text_of(&values[KEY_PHASE]), *name = text_of(&values[KEY_NAME]);
    const char *category = text_of(&values[KEY_CATEGORY]);
    if (strcmp(phase, "M") == 0 && strcmp(name, "thread_name") == 0) {
        uint32_t thread = thread_of(reader, values);
        reader->process->threads[thread].name = interned(reader, &values[KEY_GIVEN_NAME]);
    }
    if (strcmp(phase, "X") != 0)
        return;
    if (is_either(category, "cpu_op", "Operator"))
        operator_add(reader, values, name);
    else if (strcmp(category, "python_function") == 0)
        python_add(reader, values, name);
    else if (is_either(category, "cuda_runtime", "Runtime") || strcmp(category, "cuda_driver") == 0)
        call_add(reader, values, name);
    else if (is_either(category, "kernel", "Kernel"))
        record_add(reader, values, NODE_KERNEL);
    else if (is_either(category, "gpu_memcpy", "Memcpy"))
        record_add(reader, values, NODE_MEMCPY);
    else if (is_either(category, "gpu_memset", "Memset"))
        record_add(reader, values, NODE_MEMSET);
    else if (strcmp(category, "user_annotation") == 0)
        event_add(reader, values, HOST_RANGE, name);
}

static void device_read(struct reader *reader, const struct kineto_value *values)
{
    struct foreign_process *process = reader->process;
    struct device_facts facts = {
        .id = (int32_t)(values[KEY_ID].length ? amount_of(&values[KEY_ID], INT32_MAX)
                                              : (int64_t)process->device_count),
        .compute_major = (int32_t)amount_of(&values[KEY_COMPUTE_MAJOR], INT32_MAX),
        .compute_minor = (int32_t)amount_of(&values[KEY_COMPUTE_MINOR], INT32_MAX),
        .multiprocessors = (int32_t)amount_of(&values[KEY_MULTIPROCESSORS], INT32_MAX),
        .memory_bytes = (uint64_t)amount_of(&values[KEY_MEMORY_BYTES], INT64_MAX),
    };
    APPEND(process->devices, process->device_count, process->device_capacity) =
        (struct foreign_device){facts, interned(reader, &values[KEY_NAME])};
}

static void object_read(void *state, enum kineto_object object, const struct kineto_value *values)
{
    struct reader *reader = state;
    struct foreign_process *process = reader->process;
    if (object == KINETO_EVENT) {
        event_read(reader, values);
    } else if (object == KINETO_DEVICE) {
        device_read(reader, values);
    } else {
        int64_t rank = integer_of(&values[KEY_RANK]);
        process->origin.rank = rank >= 0 && rank <= INT32_MAX ? rank : UNKNOWN;
        process->unix_offset_ns = amount_of(&values[KEY_BASE_TIME], INT64_MAX);
        process->host = values[KEY_HOST].length ? interned(reader, &values[KEY_HOST]) : NULL;
    }
}

bool kineto_read(struct foreign_file *file, struct source_file *source, struct error *err)
{
    struct reader reader = {file, foreign_add_process(file, FOREIGN_KINETO)};
    if (!kineto_json_parse(source, object_read, &reader, err))
        return false;
    if (reader.has_several_processes) /* the GPU's events do not say whose they are */
        return error_set(err,
                         "cannot import %s: it merges several processes; give the file of each",
                         source->path);
    foreign_sort(reader.process);
    torch_ranges_make(file, reader.process);
    return true;
}
