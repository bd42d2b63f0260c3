#include "builder/symbols/code_cache.h"

#include "base/compare.h"

uint64_t kernel_name_hash(const char *symbol)
{
    return XXH3_64bits(symbol, strlen(symbol));
}

DEFINE_COMPARATOR(compare_kernels, struct module_kernel, name_hash)

struct module *module_new(struct oom_guard *oom, uint64_t id, struct blob blob)
{
    struct cubin cubin;
    if (cubin_open(&cubin, blob.bytes, blob.size) != CODE_OK) {
        blob_release(&blob);
        return NULL;
    }
    struct module *module = alloc_zeroed(oom, sizeof *module);
    *module = (struct module){.id = id, .blob = blob, .cubin = cubin};
    module->had_lines = cubin_find_section(&cubin, ".debug_line");
    for (uint32_t i = 0; i < cubin.symbol_count; i++) {
        struct cubin_symbol symbol = cubin_symbol(&cubin, i);
        if (symbol.is_kernel)
            APPEND(oom, module->kernels) =
                (struct module_kernel){kernel_name_hash(symbol.name), 0, i};
    }
    if (module->kernels.count)
        qsort(module->kernels.items, module->kernels.count, sizeof *module->kernels.items,
              compare_kernels);
    return module;
}

void module_free(struct module *module)
{
    blob_release(&module->blob);
    free(module->kernels.items);
    free(module);
}

struct module_kernel *module_kernel(const struct module *module, const char *symbol)
{
    struct module_kernel wanted = {.name_hash = kernel_name_hash(symbol)};
    if (!module->kernels.count)
        return NULL;
    return bsearch(&wanted, module->kernels.items, module->kernels.count, sizeof wanted,
                   compare_kernels);
}

uint64_t module_code_hash(const struct module *module, struct module_kernel *kernel)
{
    if (!kernel->code_hash) {
        struct cubin_symbol symbol = cubin_symbol(&module->cubin, kernel->symbol);
        kernel->code_hash = cubin_code_hash(&module->cubin, &symbol);
    }
    return kernel->code_hash;
}

void module_release_cubin(struct module *module)
{
    for (size_t i = 0; i < module->kernels.count; i++)
        module_code_hash(module, &module->kernels.items[i]);
    blob_release(&module->blob);
    module->cubin = (struct cubin){0};
}

char *image_release_ptx(struct image *image)
{
    char *text = NULL;
    if (image->blob.bytes && ptx_unpack(&image->ptx, &text) == CODE_OK)
        image->ptx_hash = ptx_hash(text);
    blob_release(&image->blob);
    return text;
}
