#include "builder/symbols/functions.h"

#include "common/naming/naming.h"

static char *copy_if_known(struct oom_guard *oom, const char *text)
{
    return text ? alloc_strdup(oom, text) : NULL;
}

static struct function *function_new(struct builder *builder, const char *symbol)
{
    struct function *function = alloc_zeroed(builder->oom, sizeof *function);
    function->id = ++builder->functions.count;
    function->symbol = alloc_strdup(builder->oom, symbol);
    function->name = naming_demangle(symbol);
    function->line = UNKNOWN;

    struct kernel_meaning meaning;
    if (!function->name || !naming_kernel(builder->options.naming, function->name, &meaning))
        alloc_fail(builder->oom);
    function->op = copy_if_known(builder->oom, meaning.op);
    function->category = copy_if_known(builder->oom, meaning.category);
    function->src_dtype = copy_if_known(builder->oom, meaning.src_dtype);
    function->dst_dtype = copy_if_known(builder->oom, meaning.dst_dtype);
    function->promotes = meaning.promotes;
    MARK_CHANGED(builder->model->changes.functions, function);
    return function;
}

struct function *function_find(struct builder *builder, const char *symbol, uint64_t ptx_hash,
                               uint64_t code_hash)
{
    size_t length = strlen(symbol);
    if (!length)
        return NULL;
    struct function *first;
    HASH_FIND(hh, builder->functions.by_symbol, symbol, length, first);
    for (struct function *variant = first; variant; variant = variant->next_with_symbol)
        if (variant->ptx_hash == ptx_hash && variant->code_hash == code_hash)
            return variant;

    struct function *function = function_new(builder, symbol);
    function->ptx_hash = ptx_hash;
    function->code_hash = code_hash;
    if (first) {
        function->next_with_symbol = first->next_with_symbol;
        first->next_with_symbol = function;
    } else {
        TABLE_ADD_KEYPTR(builder->oom, builder->functions.by_symbol, function->symbol, length,
                         function);
    }
    return function;
}
