#include "builder/symbols/kernel_identity.h"

#include "queue/blob.h"
#include "builder/symbols/functions.h"
#include "builder/symbols/line_info.h"
#include "builder/symbols/code_cache.h"

/* Of the cubins and PTX that wait for their kernels to run. */
enum {
    BUDGET_BYTES = 64 << 20,
    BUDGET_WITH_LINES_BYTES = 1 << 30,
};

struct handle {
    uint64_t key;
    struct image *image;        /* NULL if the program got it unseen */
    struct function *function;  /* NULL until it has run */
    struct handle *prev, *next; /* of that image, or of the strays */
    UT_hash_handle hh;
};

struct modules {
    struct module *loaded; /* the oldest first */
    struct image *images;
    struct handle *handles, *strays;
    uint64_t image_count;
    size_t held_bytes;
    bool has_started_late;
    bool has_missed_module; /* so an unclaimed module may not be the only one of its kind */
};

struct modules *modules_new(void)
{
    return memory_new(sizeof(struct modules));
}

static struct handle **list_of(struct modules *modules, struct image *image)
{
    return image ? &image->handles : &modules->strays;
}

static void handle_remove(struct modules *modules, struct handle *handle)
{
    struct handle **list = list_of(modules, handle->image);
    /* NOLINTBEGIN(clang-analyzer-core.NullDereference): both hold the handle */
    DL_DELETE(*list, handle);
    HASH_DEL(modules->handles, handle);
    /* NOLINTEND(clang-analyzer-core.NullDereference) */
    free(handle);
}

static struct handle *handle_add(struct modules *modules, uint64_t key, struct image *image)
{
    struct handle *handle = memory_new(sizeof *handle), **list = list_of(modules, image);
    handle->key = key;
    handle->image = image;
    TABLE_ADD(modules->handles, handle);
    DL_APPEND(*list, handle);
    return handle;
}

static void handles_remove_all(struct modules *modules, struct image *image)
{
    struct handle *handle, *next;
    DL_FOREACH_SAFE (*list_of(modules, image), handle, next)
        handle_remove(modules, handle);
}

static struct module *module_with_id(const struct modules *modules, uint64_t id)
{
    /* It is nearly always the newest, which the list's head points back to. */
    for (struct module *module = modules->loaded ? modules->loaded->prev : NULL; module;
         module = module == modules->loaded ? NULL : module->prev)
        if (module->id == id)
            return module;
    return NULL;
}

static char *shed_image(struct modules *modules, struct image *image)
{
    modules->held_bytes -= image->cargo.size;
    return image_shed(image);
}

static void keep_to_budget(struct model *model)
{
    struct modules *modules = model->modules;
    size_t budget = model->wants_lines ? BUDGET_WITH_LINES_BYTES : BUDGET_BYTES;
    for (struct module *module = modules->loaded; module && modules->held_bytes > budget;
         module = module->next) {
        modules->held_bytes -= module->cargo.size;
        if (module->cargo.size)
            module_shed(module);
    }
    for (struct image *image = modules->images; image && modules->held_bytes > budget;
         image = image->hh.next)
        free(shed_image(modules, image));
}

static void load_module(struct model *model, const struct event *event)
{
    struct modules *modules = model->modules;
    struct cargo cargo = cargo_receive(event);
    modules->has_missed_module |= !cargo.bytes;
    struct module *module = module_new(event->code.module, cargo);
    if (!module)
        return;
    module->checksum = event->code.checksum;
    DL_APPEND(modules->loaded, module);
    modules->held_bytes += cargo.size;
    keep_to_budget(model);
}

static void unload_module(struct modules *modules, struct module *module)
{
    handles_remove_all(modules, NULL); /* any of them may have been its own, and be reused */
    if (!module)
        return;
    DL_DELETE(modules->loaded, module);
    modules->held_bytes -= module->cargo.size;
    module_free(module);
}

static void unload_image(struct modules *modules, uint64_t key)
{
    struct image *image;
    TABLE_FIND(modules->images, &key, image);
    if (!image)
        return;
    handles_remove_all(modules, image);
    HASH_DEL(modules->images, image);
    modules->held_bytes -= image->cargo.size;
    cargo_release(&image->cargo);
    free(image);
}

/* Notes the handle that a call on `image` gave, and the module that the call loaded. */
static void note_call(struct modules *modules, struct image *image, const struct event *event)
{
    struct module *module =
        event->code.has_module ? module_with_id(modules, event->code.module) : NULL;
    if (module && image)
        module->image = image->serial;

    struct handle *handle;
    TABLE_FIND(modules->handles, &event->code.handle, handle);
    if (handle && handle->image == image)
        return;
    if (handle)
        handle_remove(modules, handle);
    if (image)
        handle_add(modules, event->code.handle, image);
}

static void load_image(struct model *model, const struct event *event)
{
    struct modules *modules = model->modules;
    unload_image(modules, event->code.handle);
    struct image *image = memory_new(sizeof *image);
    image->key = event->code.handle;
    image->serial = ++modules->image_count;
    image->is_library = event->code.is_library;
    image->cargo = cargo_receive(event);
    image->ptx =
        (struct packed_ptx){event->code.packing, cursor_new(image->cargo.bytes, image->cargo.size),
                            event->code.unpacked_size};
    TABLE_ADD(modules->images, image);
    modules->held_bytes += image->cargo.size;
    note_call(modules, image, event);
    keep_to_budget(model);
}

void modules_consume(struct model *model, const struct event *event)
{
    struct modules *modules = model->modules;
    struct handle *origin;
    switch (event->kind) {
    case EVENT_MODULE_LOADED:
        load_module(model, event);
        break;
    case EVENT_MODULE_UNLOADED:
        unload_module(modules, module_with_id(modules, event->code.module));
        break;
    case EVENT_IMAGE_LOADED:
        load_image(model, event);
        break;
    case EVENT_IMAGE_UNLOADED:
        unload_image(modules, event->code.handle);
        break;
    case EVENT_HANDLE_FOUND:
        TABLE_FIND(modules->handles, &event->code.origin, origin);
        note_call(modules, origin ? origin->image : NULL, event);
        break;
    default:
        break;
    }
}

void modules_lose_track(struct model *model)
{
    struct modules *modules = model->modules;
    modules->has_missed_module = true;
    handles_remove_all(modules, NULL);
    struct image *image, *next;
    HASH_ITER (hh, modules->images, image, next)
        unload_image(modules, image->key);
}

void modules_start_late(struct model *model)
{
    model->modules->has_started_late = true;
}

struct match {
    struct module *module; /* the first */
    struct module_kernel *kernel;
    size_t count;
    bool is_unanimous;
};

/* Among the modules that `image` has claimed, or with no image among all. */
static struct match match_symbol(const struct modules *modules, const char *symbol,
                                 const uint64_t *image)
{
    struct match match = {.is_unanimous = true};
    for (struct module *module = modules->loaded; module; module = module->next) {
        struct module_kernel *kernel =
            !image || module->image == *image ? module_kernel(module, symbol) : NULL;
        if (!kernel)
            continue;
        if (!match.count++) {
            match.module = module;
            match.kernel = kernel;
        }
        match.is_unanimous &=
            module_code_hash(module, kernel) == module_code_hash(match.module, match.kernel);
    }
    return match;
}

static struct match find_code(struct modules *modules, const char *symbol, struct image *image)
{
    static const uint64_t unclaimed = 0;
    struct match match = {0};
    if (image)
        match = match_symbol(modules, symbol, &image->serial);
    if (match.count || modules->has_missed_module || (!image && modules->has_started_late))
        return match;
    match = match_symbol(modules, symbol, image ? &unclaimed : NULL);
    if (image && match.count == 1)
        match.module->image = image->serial;
    return match;
}

static struct function *identify(struct model *model, const char *symbol, struct image *image)
{
    struct match match = find_code(model->modules, symbol, image);
    char *ptx = image ? shed_image(model->modules, image) : NULL;
    uint64_t loaded_ptx_hash = image ? image->ptx_hash : 0;
    listings_add_ptx(model, loaded_ptx_hash, ptx);

    bool is_certain = match.count && match.is_unanimous;
    struct function *function =
        function_find(model, symbol, loaded_ptx_hash, is_certain ? match.kernel->code_hash : 0);
    if (is_certain)
        listings_add_kernel(model, function, match.module, match.kernel);
    return function;
}

/* A library's kernel then has different code on each. */
static bool has_unlike_devices(const struct model *model)
{
    const struct device *first = model->devices;
    for (const struct device *other = first; other; other = other->hh.next)
        if (other->name && first->name &&
            (other->facts.compute_major != first->facts.compute_major ||
             other->facts.compute_minor != first->facts.compute_minor))
            return true;
    return false;
}

struct function *modules_identify(struct model *model, const char *symbol, uint64_t key)
{
    struct handle *handle;
    TABLE_FIND(model->modules->handles, &key, handle);
    if (!key || (handle && handle->image && handle->image->is_library && has_unlike_devices(model)))
        return function_find(model, symbol, 0, 0);
    if (!handle)
        handle = handle_add(model->modules, key, NULL);
    if (!handle->function || strcmp(handle->function->symbol, symbol) != 0)
        handle->function = identify(model, symbol, handle->image);
    return handle->function;
}
