#include "builder/symbols/frames.h"

#include "code/cursor.h"
#include "hoststack/host_symbols.h"
#include "common/naming/naming.h"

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
    struct call_site *sites;
    size_t count;
    UT_hash_handle hh;
};

typedef ARRAY(struct call_site) site_list;

static const char *const cuda_objects[] = {"libcuda.so*", "libcudart*.so*", "libcupti*.so*", NULL};

/* The runtime when it is linked statically. */
static const char *const cuda_functions[] = {
    "cuda[A-Z]*", "__cuda*", "cudaError cuda[A-Z]*", "*libcudart_static_*", "cudart::*", NULL,
};

static const char *const start_objects[] = {"libc.so*", "ld-linux*", NULL};
static const char *const start_functions[] = {"_start", NULL};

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
        memory_exhausted();
    const char *interned = model_intern(model, text);
    free(text);
    return interned;
}

static struct call_site site_of(struct model *model, const struct host_frame *frame,
                                const char *object, uint64_t address)
{
    struct call_site site = {.object = object, .line = UNKNOWN};
    site.function = intern_owned(
        model, frame->symbol ? naming_demangle(frame->symbol)
                             : memory_format("%s+%#" PRIx64, last_component(object), address));
    if (frame->file && frame->directory)
        site.file = intern_owned(model, memory_format("%s/%s", frame->directory, frame->file));
    else if (frame->file)
        site.file = model_intern(model, frame->file);
    if (frame->line)
        site.line = frame->line;
    return site;
}

static struct host_symbols *host_symbols(struct model *model)
{
    struct calls *calls = model->calls;
    if (calls->symbols)
        return calls->symbols;
    if (!(calls->symbols = host_symbols_new()))
        memory_exhausted();
    if (host_symbols_trouble(calls->symbols))
        model_diagnose(model, DIAGNOSTIC_STACKS_PARTIAL, 1, host_symbols_trouble(calls->symbols));
    return calls->symbols;
}

static const struct host_address *describe(struct model *model, const char *path, uint64_t address)
{
    struct address_key key = {model_intern(model, path), address};
    struct host_address *entry;
    TABLE_FIND(model->calls->addresses, &key, entry);
    if (entry)
        return entry;
    entry = memory_new(sizeof *entry);
    entry->key = key;
    TABLE_ADD(model->calls->addresses, entry);

    struct host_symbols *symbols = host_symbols(model);
    struct host_frame frames[MAX_INLINED] = {0};
    entry->count = matches(cuda_objects, last_component(path))
                       ? 1
                       : host_symbols_describe(symbols, path, address, frames, MAX_INLINED);
    const char *object = model_intern(model, host_symbols_name(symbols, path));
    entry->sites = memory_new(entry->count * sizeof *entry->sites);
    for (size_t i = 0; i < entry->count; i++)
        entry->sites[i] = site_of(model, &frames[i], object, address);
    return entry;
}

/* The innermost first. */
static site_list read_sites(struct model *model, const struct event *event)
{
    site_list sites = {0};
    for (struct cursor tail = cursor_new(event_tail(event), event->tail_bytes); tail.left;) {
        uint64_t position = cursor_u64(&tail);
        const char *path = cursor_string(&tail);
        const char *python_name = cursor_string(&tail);
        if (*python_name) {
            struct call_site site = {.function = model_intern(model, python_name),
                                     .file = model_intern(model, path),
                                     .line = position ? clamp_to_signed(position) : UNKNOWN};
            APPEND(sites) = site;
            continue;
        }
        const struct host_address *address = describe(model, path, position);
        for (size_t i = address->count; i--;)
            APPEND(sites) = address->sites[i];
    }
    return sites;
}

static bool is_nameless(const struct call_site *site)
{
    const char *object = last_component(site->object);
    return object && strncmp(site->function, object, strlen(object)) == 0 &&
           site->function[strlen(object)] == '+';
}

/* nvcc gives each kernel a host function of its name, which calls a stub that has that name after
 * its mark, mangled or not. After a tail call only the stub is on the stack. */
static bool is_kernel_of_stub(const char *function, const char *stub)
{
    const char *end = function + strcspn(function, "<("), *name = end;
    while (name > function && name[-1] != ':' && name[-1] != ' ')
        name--;
    int length = (int)(end - name);
    char *pattern = memory_format("*" STUB_MARK "_Z*%d%.*s*", length, length, name);
    char *plain_pattern = memory_format("*" STUB_MARK "%.*s[<(]*", length, name);
    bool is_match = matches((const char *[]){pattern, plain_pattern, NULL}, stub);
    free(pattern);
    free(plain_pattern);
    return is_match;
}

/* The frames from the innermost on that are CUDA's or generated by nvcc. */
static size_t count_cuda_frames(site_list sites)
{
    size_t count = 0;
    for (size_t i = 0; i < sites.count; i++) {
        const struct call_site *site = &sites.items[i];
        if (matches(cuda_objects, last_component(site->object)) ||
            matches(cuda_functions, site->function) || strstr(site->function, STUB_MARK) ||
            (i && is_kernel_of_stub(site->function, site[-1].function)))
            count = i + 1;
        else if (!is_nameless(site))
            break;
    }
    return count;
}

static bool is_start_up(const struct call_site *site)
{
    return matches(start_objects, last_component(site->object)) ||
           matches(start_functions, site->function);
}

struct call_site *frames_resolve(struct model *model, const struct event *event, size_t *count)
{
    site_list sites = read_sites(model, event), own = {0};
    size_t first = count_cuda_frames(sites), end = sites.count;
    while (end > first && is_start_up(&sites.items[end - 1]))
        end--;
    while (end > first)
        APPEND(own) = sites.items[--end];
    free(sites.items);
    *count = own.count;
    return own.items;
}
