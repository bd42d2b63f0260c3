#include "builder/symbols/functions.h"

#include "builder/symbols/kernel_identity.h"
#include "common/naming/naming.h"

struct functions {
    struct function *by_symbol;
    int64_t count;
};

struct functions *functions_new(void)
{
    return alloc_zeroed(sizeof(struct functions));
}

static char *copy_if_known(const char *text)
{
    return text ? alloc_strdup(text) : NULL;
}

static struct function *function_new(struct model *model, const char *symbol)
{
    struct function *function = alloc_zeroed(sizeof *function);
    function->id = ++model->functions->count;
    function->symbol = alloc_strdup(symbol);
    function->name = naming_demangle(symbol);
    function->line = UNKNOWN;

    struct kernel_meaning meaning;
    if (!function->name || !naming_kernel(model->naming, function->name, &meaning))
        alloc_fail();
    function->op = copy_if_known(meaning.op);
    function->category = copy_if_known(meaning.category);
    function->src_dtype = copy_if_known(meaning.src_dtype);
    function->dst_dtype = copy_if_known(meaning.dst_dtype);
    function->promotes = meaning.promotes;
    MARK_CHANGED(model->changes.functions, function);
    return function;
}

struct function *function_find(struct model *model, const char *symbol, uint64_t ptx_hash,
                               uint64_t code_hash)
{
    size_t length = strlen(symbol);
    if (!length)
        return NULL;
    struct function *first;
    HASH_FIND(hh, model->functions->by_symbol, symbol, length, first);
    for (struct function *variant = first; variant; variant = variant->next_with_symbol)
        if (variant->ptx_hash == ptx_hash && variant->code_hash == code_hash)
            return variant;

    struct function *function = function_new(model, symbol);
    function->ptx_hash = ptx_hash;
    function->code_hash = code_hash;
    if (first) {
        function->next_with_symbol = first->next_with_symbol;
        first->next_with_symbol = function;
    } else {
        HASH_ADD_KEYPTR(hh, model->functions->by_symbol, function->symbol, length, function);
    }
    return function;
}

struct function *function_launched(struct model *model, const char *symbol, uint64_t handle)
{
    return *symbol ? kernel_identity_resolve(model, symbol, handle) : NULL;
}
