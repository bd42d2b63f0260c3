#include "builder/symbols/module_index.h"

struct module_key {
    uint64_t image;
    uint64_t name; /* a module's id, or a kernel's name_hash */
};

struct module_list {
    struct module_key key;
    struct module_link *links; /* oldest first, and never empty */
    UT_hash_handle hh;
};

static void link_add(struct oom_guard *oom, struct module_list **table, struct module_key key,
                     struct module_link *link, struct module *module)
{
    struct module_list *list = TABLE_FIND_OR_ADD(oom, *table, key);
    link->module = module;
    DL_APPEND(list->links, link);
}

static void link_remove(struct module_list **table, struct module_key key, struct module_link *link)
{
    struct module_list *list = TABLE_FIND(*table, key);
    /* NOLINTBEGIN(clang-analyzer-core.NullDereference): the list exists, and holds the link */
    DL_DELETE(list->links, link);
    if (list->links)
        return;
    HASH_DEL(*table, list);
    /* NOLINTEND(clang-analyzer-core.NullDereference) */
    free(list);
}

void module_index_add(struct oom_guard *oom, struct module_index *index, struct module *module)
{
    link_add(oom, &index->by_id, (struct module_key){ANY_IMAGE, module->id}, &module->by_id,
             module);
    FOR_EACH (kernel, module->kernels) {
        link_add(oom, &index->by_kernel, (struct module_key){ANY_IMAGE, kernel->name_hash},
                 &kernel->in_any_image, module);
        link_add(oom, &index->by_kernel, (struct module_key){module->image, kernel->name_hash},
                 &kernel->in_own_image, module);
    }
}

void module_index_remove(struct module_index *index, struct module *module)
{
    link_remove(&index->by_id, (struct module_key){ANY_IMAGE, module->id}, &module->by_id);
    FOR_EACH (kernel, module->kernels) {
        link_remove(&index->by_kernel, (struct module_key){ANY_IMAGE, kernel->name_hash},
                    &kernel->in_any_image);
        link_remove(&index->by_kernel, (struct module_key){module->image, kernel->name_hash},
                    &kernel->in_own_image);
    }
}

void module_index_claim(struct oom_guard *oom, struct module_index *index, struct module *module,
                        uint64_t image)
{
    FOR_EACH (kernel, module->kernels) {
        link_remove(&index->by_kernel, (struct module_key){module->image, kernel->name_hash},
                    &kernel->in_own_image);
        link_add(oom, &index->by_kernel, (struct module_key){image, kernel->name_hash},
                 &kernel->in_own_image, module);
    }
    module->image = image;
}

struct module *module_with_id(const struct module_index *index, uint64_t id)
{
    struct module_key key = {ANY_IMAGE, id};
    const struct module_list *list = TABLE_FIND(index->by_id, key);
    return list ? list->links->prev->module : NULL;
}

const struct module_link *modules_with_kernel(const struct module_index *index, const char *symbol,
                                              uint64_t image)
{
    struct module_key key = {image, kernel_name_hash(symbol)};
    const struct module_list *list = TABLE_FIND(index->by_kernel, key);
    return list ? list->links : NULL;
}
