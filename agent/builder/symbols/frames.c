#include "builder/symbols/frames.h"

#include "builder/symbols/host_symbols.h"
#include "code/cursor.h"
#include "common/naming/naming.h"
#include "common/text.h"

#include <fnmatch.h>
#include <inttypes.h>

enum {
    MAX_INLINED = 32
};

/* What lies at one address: a function, then those inlined into it. */
struct host_address {
    struct address_key {
        const char *object; /* interned */
        uint64_t address;
    } key;
    struct stack_frame *frames;
    size_t count;
    UT_hash_handle hh;
};

typedef ARRAY(struct stack_frame) frame_list;

static const char *const cuda_objects[] = {"libcuda.so*", "libcudart*.so*", "libcupti*.so*", NULL};

/* The runtime when it is linked statically. */
static const char *const cuda_functions[] = {
    "cuda[A-Z]*", "__cuda*", "cudaError cuda[A-Z]*", "*libcudart_static_*", "cudart::*", NULL,
};

static const char *const start_objects[] = {"libc.so*", "ld-linux*", NULL};
static const char *const start_functions[] = {"_start", NULL};

/* The wrappers of `record --torch`. */
static const char *const hook_files[] = {"*/graphagent_torch/*.py", NULL};

#define STUB_MARK "__device_stub_"

static bool matches(const char *const *patterns, const char *text)
{
    for (; text && *patterns; patterns++)
        if (fnmatch(*patterns, text, 0) == 0)
            return true;
    return false;
}

static const char *last_component(const char *path)
{
    const char *slash = path ? strrchr(path, '/') : NULL;
    return slash ? slash + 1 : path;
}

/* Takes over `text`. */
static const char *intern_owned(struct model *model, char *text)
{
    if (!text)
        alloc_fail(model->oom);
    const char *interned = model_intern(model, text);
    free(text);
    return interned;
}

static struct stack_frame frame_of(struct model *model, const struct host_frame *described,
                                   const char *object, uint64_t address)
{
    struct stack_frame frame = {.object = object, .line = UNKNOWN};
    frame.function =
        intern_owned(model, described->symbol ? naming_demangle(described->symbol)
                                              : alloc_printf(model->oom, "%s+%#" PRIx64,
                                                             last_component(object), address));
    if (described->file && described->directory)
        frame.file = intern_owned(
            model, alloc_printf(model->oom, "%s/%s", described->directory, described->file));
    else if (described->file)
        frame.file = model_intern(model, described->file);
    if (described->line)
        frame.line = described->line;
    return frame;
}

static const struct host_address *describe(struct builder *builder, const char *path,
                                           uint64_t address)
{
    struct address_key key = {model_intern(builder->model, path), address};
    struct host_address *entry = TABLE_FIND(builder->host_addresses, key);
    if (entry)
        return entry;
    entry = TABLE_ADD_NEW(builder->oom, builder->host_addresses, key);

    if (!builder->host_symbols)
        builder->host_symbols = host_symbols_new(builder->model, builder->options.dwarf_plugin);
    struct host_symbols *symbols = builder->host_symbols;
    struct host_frame described[MAX_INLINED] = {0};
    entry->count =
        matches(cuda_objects, last_component(path))
            ? 1
            : host_symbols_describe(symbols, key.object, address, described, MAX_INLINED);
    const char *object = model_intern(builder->model, host_symbols_name(symbols, path));
    entry->frames = alloc_zeroed(builder->oom, entry->count * sizeof *entry->frames);
    for (size_t i = 0; i < entry->count; i++)
        entry->frames[i] = frame_of(builder->model, &described[i], object, address);
    return entry;
}

/* The innermost first. */
static frame_list read_frames(struct builder *builder, const struct event *event)
{
    frame_list frames = {0};
    for (struct cursor tail = cursor_new(event_tail(event), event->tail_bytes); tail.left;) {
        uint64_t position = cursor_u64(&tail);
        const char *path = cursor_string(&tail);
        const char *python_name = cursor_string(&tail);
        if (*python_name && matches(hook_files, path))
            continue;
        if (*python_name) {
            struct stack_frame frame = {.function = model_intern(builder->model, python_name),
                                        .file = model_intern(builder->model, path),
                                        .line = position ? clamp_to_signed(position) : UNKNOWN};
            APPEND(builder->oom, frames) = frame;
            continue;
        }
        const struct host_address *address = describe(builder, path, position);
        for (size_t i = address->count; i--;)
            APPEND(builder->oom, frames) = address->frames[i];
    }
    return frames;
}

static bool is_nameless(const struct stack_frame *frame)
{
    const char *object = last_component(frame->object);
    return object && starts_with(frame->function, object) && frame->function[strlen(object)] == '+';
}

/* nvcc gives each kernel a host function of the same name. That calls a stub whose name is
 * STUB_MARK and the kernel's, mangled or not. After a tail call only the stub is on the stack. */
static bool is_kernel_of_stub(struct oom_guard *oom, const char *function, const char *stub)
{
    const char *end = function + strcspn(function, "<("), *name = end;
    while (name > function && name[-1] != ':' && name[-1] != ' ')
        name--;
    int length = (int)(end - name);
    char *pattern = alloc_printf(oom, "*" STUB_MARK "_Z*%d%.*s*", length, length, name);
    char *plain_pattern = alloc_printf(oom, "*" STUB_MARK "%.*s[<(]*", length, name);
    bool is_match = matches((const char *[]){pattern, plain_pattern, NULL}, stub);
    free(pattern);
    free(plain_pattern);
    return is_match;
}

/* How many frames, from the innermost on, belong to CUDA or were generated by nvcc. */
static size_t count_cuda_frames(struct oom_guard *oom, frame_list frames)
{
    size_t count = 0;
    for (size_t i = 0; i < frames.count; i++) {
        const struct stack_frame *frame = &frames.items[i];
        if (matches(cuda_objects, last_component(frame->object)) ||
            matches(cuda_functions, frame->function) || strstr(frame->function, STUB_MARK) ||
            (i && is_kernel_of_stub(oom, frame->function, frame[-1].function)))
            count = i + 1;
        else if (!is_nameless(frame))
            break;
    }
    return count;
}

static bool is_start_up(const struct stack_frame *frame)
{
    return matches(start_objects, last_component(frame->object)) ||
           matches(start_functions, frame->function);
}

struct stack_frame *frames_resolve(struct builder *builder, const struct event *event,
                                   size_t *count)
{
    frame_list frames = read_frames(builder, event), own = {0};
    size_t first = count_cuda_frames(builder->oom, frames), end = frames.count;
    while (end > first && is_start_up(&frames.items[end - 1]))
        end--;
    while (end > first)
        APPEND(builder->oom, own) = frames.items[--end];
    free(frames.items);
    *count = own.count;
    return own.items;
}
