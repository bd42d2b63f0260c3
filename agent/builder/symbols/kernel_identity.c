#include "builder/symbols/kernel_identity.h"

#include "builder/symbols/code_cache.h"
#include "builder/symbols/functions.h"
#include "builder/symbols/line_info.h"
#include "builder/symbols/module_index.h"

/* How much memory the cubins and PTX may take while they wait for their kernels to run. */
enum {
    BUDGET_BYTES = 64 << 20,
    BUDGET_WITH_LINES_BYTES = 1 << 30,
};

struct handle {
    uint64_t key;
    struct image *image;        /* NULL if we did not see where the handle came from */
    struct function *function;  /* NULL until it has run */
    struct handle *prev, *next; /* in the image's list, or in `unowned_handles` */
    UT_hash_handle hh;
};

static struct handle **list_of(struct kernel_identity *identity, struct image *image)
{
    return image ? &image->handles : &identity->unowned_handles;
}

static void handle_remove(struct kernel_identity *identity, struct handle *handle)
{
    struct handle **list = list_of(identity, handle->image);
    /* NOLINTBEGIN(clang-analyzer-core.NullDereference): both hold the handle */
    DL_DELETE(*list, handle);
    HASH_DEL(identity->handles, handle);
    /* NOLINTEND(clang-analyzer-core.NullDereference) */
    free(handle);
}

static struct handle *handle_add(struct oom_guard *oom, struct kernel_identity *identity,
                                 uint64_t key, struct image *image)
{
    struct handle *handle = alloc_zeroed(oom, sizeof *handle), **list = list_of(identity, image);
    handle->key = key;
    handle->image = image;
    TABLE_ADD(oom, identity->handles, handle);
    DL_APPEND(*list, handle);
    return handle;
}

static void handles_remove_all(struct kernel_identity *identity, struct image *image)
{
    struct handle *handle, *next;
    DL_FOREACH_SAFE (*list_of(identity, image), handle, next)
        handle_remove(identity, handle);
}

/* For a module or an image that is about to lose its blob, if it still has one. */
static void stop_holding_module(struct kernel_identity *identity, struct module *module)
{
    if (module->blob.size)
        DL_DELETE(identity->held_modules, module);
    identity->held_bytes -= module->blob.size;
}

static void stop_holding_image(struct kernel_identity *identity, struct image *image)
{
    if (image->blob.size)
        DL_DELETE(identity->held_images, image);
    identity->held_bytes -= image->blob.size;
}

static char *release_image_ptx(struct kernel_identity *identity, struct image *image)
{
    stop_holding_image(identity, image);
    return image_release_ptx(image);
}

static void keep_to_budget(struct builder *builder)
{
    struct kernel_identity *identity = &builder->kernel_identity;
    size_t budget = builder->options.wants_lines ? BUDGET_WITH_LINES_BYTES : BUDGET_BYTES;
    while (identity->held_modules && identity->held_bytes > budget) {
        struct module *oldest = identity->held_modules;
        stop_holding_module(identity, oldest);
        module_release_cubin(oldest);
    }
    while (identity->held_images && identity->held_bytes > budget)
        free(release_image_ptx(identity, identity->held_images));
}

static void load_module(struct builder *builder, const struct event *event)
{
    struct kernel_identity *identity = &builder->kernel_identity;
    struct blob blob = event->code.blob;
    identity->has_missed_module |= !blob.bytes;
    struct module *module = module_new(builder->oom, event->code.module, blob);
    if (!module)
        return;
    module->checksum = event->code.checksum;
    module_index_add(builder->oom, &identity->modules, module);
    DL_APPEND(identity->held_modules, module);
    identity->held_bytes += blob.size;
    keep_to_budget(builder);
}

static void unload_module(struct kernel_identity *identity, struct module *module)
{
    handles_remove_all(identity, NULL); /* any of them may be this module's, and be reused */
    if (!module)
        return;
    module_index_remove(&identity->modules, module);
    stop_holding_module(identity, module);
    module_free(module);
}

static void unload_image(struct kernel_identity *identity, uint64_t key)
{
    struct image *image = TABLE_FIND(identity->images, key);
    if (!image)
        return;
    handles_remove_all(identity, image);
    HASH_DEL(identity->images, image);
    stop_holding_image(identity, image);
    blob_release(&image->blob);
    free(image);
}

/* Notes the handle that a call on `image` gave, and the module that the call loaded. */
static void note_call(struct oom_guard *oom, struct kernel_identity *identity, struct image *image,
                      const struct event *event)
{
    struct module *module =
        event->code.has_module ? module_with_id(&identity->modules, event->code.module) : NULL;
    if (module && image)
        module_index_claim(oom, &identity->modules, module, image->serial);

    struct handle *handle = TABLE_FIND(identity->handles, event->code.handle);
    if (handle && handle->image == image)
        return;
    if (handle)
        handle_remove(identity, handle);
    if (image)
        handle_add(oom, identity, event->code.handle, image);
}

static void load_image(struct builder *builder, const struct event *event)
{
    struct kernel_identity *identity = &builder->kernel_identity;
    unload_image(identity, event->code.handle);
    struct image *image = alloc_zeroed(builder->oom, sizeof *image);
    image->key = event->code.handle;
    image->serial = ++identity->image_count;
    image->is_library = event->code.is_library;
    image->blob = event->code.blob;
    image->ptx =
        (struct packed_ptx){event->code.packing, cursor_new(image->blob.bytes, image->blob.size),
                            event->code.unpacked_size};
    TABLE_ADD(builder->oom, identity->images, image);
    if (image->blob.size)
        DL_APPEND(identity->held_images, image);
    identity->held_bytes += image->blob.size;
    note_call(builder->oom, identity, image, event);
    keep_to_budget(builder);
}

void kernel_identity_consume(struct builder *builder, const struct event *event)
{
    struct kernel_identity *identity = &builder->kernel_identity;
    struct handle *original;
    switch (event->kind) {
    case EVENT_MODULE_LOADED:
        load_module(builder, event);
        break;
    case EVENT_MODULE_UNLOADED:
        unload_module(identity, module_with_id(&identity->modules, event->code.module));
        break;
    case EVENT_IMAGE_LOADED:
        load_image(builder, event);
        break;
    case EVENT_IMAGE_UNLOADED:
        unload_image(identity, event->code.handle);
        break;
    case EVENT_HANDLE_FOUND:
        original = TABLE_FIND(identity->handles, event->code.original);
        note_call(builder->oom, identity, original ? original->image : NULL, event);
        break;
    default:
        break;
    }
}

void kernel_identity_lose_track(struct builder *builder)
{
    struct kernel_identity *identity = &builder->kernel_identity;
    identity->has_missed_module = true;
    handles_remove_all(identity, NULL);
    struct image *image, *next;
    HASH_ITER (hh, identity->images, image, next)
        unload_image(identity, image->key);
}

void kernel_identity_start_late(struct builder *builder)
{
    builder->kernel_identity.has_started_late = true;
}

struct match {
    struct module *module; /* the first */
    struct module_kernel *kernel;
    size_t count;
    bool is_unanimous;
};

/* Searches the modules that have `image` for theirs, as far as the first that disagrees. */
static struct match match_symbol(const struct kernel_identity *identity, const char *symbol,
                                 uint64_t image)
{
    struct match match = {.is_unanimous = true};
    for (const struct module_link *link = modules_with_kernel(&identity->modules, symbol, image);
         link && match.is_unanimous; link = link->next) {
        struct module_kernel *kernel = module_kernel(link->module, symbol);
        if (!match.count++) {
            match.module = link->module;
            match.kernel = kernel;
        }
        match.is_unanimous =
            module_code_hash(link->module, kernel) == module_code_hash(match.module, match.kernel);
    }
    return match;
}

static struct match find_code(struct builder *builder, const char *symbol, struct image *image)
{
    struct kernel_identity *identity = &builder->kernel_identity;
    struct match match = {0};
    if (image)
        match = match_symbol(identity, symbol, image->serial);
    if (match.count || identity->has_missed_module || (!image && identity->has_started_late))
        return match;
    match = match_symbol(identity, symbol, image ? NO_IMAGE : ANY_IMAGE);
    if (image && match.count == 1)
        module_index_claim(builder->oom, &identity->modules, match.module, image->serial);
    return match;
}

static struct function *identify(struct builder *builder, const char *symbol, struct image *image)
{
    struct match match = find_code(builder, symbol, image);
    char *ptx = image ? release_image_ptx(&builder->kernel_identity, image) : NULL;
    uint64_t loaded_ptx_hash = image ? image->ptx_hash : 0;
    line_info_add_ptx(builder, loaded_ptx_hash, ptx);

    bool is_certain = match.count && match.is_unanimous;
    struct function *function =
        function_find(builder, symbol, loaded_ptx_hash, is_certain ? match.kernel->code_hash : 0);
    if (is_certain)
        line_info_add_kernel(builder, function, match.module, match.kernel);
    return function;
}

/* Whether devices differ in compute capability. A library's kernel then has different code on
 * each. */
static bool has_mixed_architectures(const struct model *model)
{
    const struct device *first = model->devices;
    for (const struct device *other = first; other; other = other->hh.next)
        if (other->name && first->name &&
            (other->facts.compute_major != first->facts.compute_major ||
             other->facts.compute_minor != first->facts.compute_minor))
            return true;
    return false;
}

struct function *kernel_identity_resolve(struct builder *builder, const char *symbol, uint64_t key)
{
    if (!symbol || !*symbol)
        return NULL;
    struct handle *handle = TABLE_FIND(builder->kernel_identity.handles, key);
    if (!key || (handle && handle->image && handle->image->is_library &&
                 has_mixed_architectures(builder->model)))
        return function_find(builder, symbol, 0, 0);
    if (!handle)
        handle = handle_add(builder->oom, &builder->kernel_identity, key, NULL);
    if (!handle->function || strcmp(handle->function->symbol, symbol) != 0)
        handle->function = identify(builder, symbol, handle->image);
    return handle->function;
}
