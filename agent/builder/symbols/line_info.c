#include "builder/symbols/line_info.h"

struct known_ptx {
    uint64_t key; /* its hash */
    UT_hash_handle hh;
};

/* A kernel, or a device function that the compiler placed after it in the same section. */
struct sampled_symbol {
    uint64_t key;                    /* a hash of the module's checksum and the symbol */
    const struct function *function; /* NULL if ambiguous: equal cubins gave several */
    uint64_t offset;
    UT_hash_handle hh;
};

void line_info_add_ptx(struct builder *builder, uint64_t hash, char *text)
{
    struct line_info *line_info = &builder->line_info;
    if (TABLE_FIND(line_info->known_ptx, hash) || !text || !builder->options.wants_lines) {
        free(text);
        return;
    }
    TABLE_ADD_NEW(builder->oom, line_info->known_ptx, hash);
    APPEND(builder->oom, builder->model->changes.ptx) = (struct ptx_row){hash, text};
}

static uint64_t add_cubin_ptx(struct builder *builder, const struct cubin *cubin,
                              const char *symbol)
{
    char *text;
    enum code_status status = ptx_from_cubin(cubin, symbol, &text);
    if (status == CODE_NO_MEMORY)
        alloc_fail(builder->oom);
    uint64_t hash = status == CODE_OK ? ptx_hash(text) : 0;
    line_info_add_ptx(builder, hash, text);
    return hash;
}

static void read_lines(struct oom_guard *oom, struct kernel_lines *kernel_lines,
                       const struct cubin *cubin, uint32_t section)
{
    enum code_status status = line_table_read(&kernel_lines->lines, cubin, section);
    if (status == CODE_NO_MEMORY)
        alloc_fail(oom);
    kernel_lines->code_bytes = (int64_t)cubin_section(cubin, section).data.left;
    kernel_lines->state = status == CODE_OK       ? "ok"
                          : status == CODE_ABSENT ? "absent"
                                                  : "unreadable";
}

static void place_function(struct model *model, struct function *function,
                           const struct line_table *lines)
{
    const struct source_frame *definition = &lines->frames[lines->definition];
    if (!definition->line)
        return;
    function->file = alloc_strdup(model->oom, lines->files[definition->file].path);
    function->line = definition->line;
    MARK_CHANGED(model->changes.functions, function);
}

static void add_kernel_lines(struct builder *builder, struct function *function,
                             const struct module *module, uint32_t section)
{
    struct kernel_lines kernel_lines = {function, UNKNOWN,
                                        module->had_lines ? "not kept" : "absent",
                                        .ptx_hash = function->ptx_hash};
    if (module->blob.bytes)
        read_lines(builder->oom, &kernel_lines, &module->cubin, section);
    if (!kernel_lines.ptx_hash)
        kernel_lines.ptx_hash = add_cubin_ptx(builder, &module->cubin, function->symbol);
    if (kernel_lines.lines.frame_count)
        place_function(builder->model, function, &kernel_lines.lines);
    APPEND(builder->oom, builder->model->changes.kernel_lines) = kernel_lines;
    function->has_line_info = true;
}

static uint64_t sample_key(uint64_t checksum, const char *symbol)
{
    return XXH3_64bits_withSeed(symbol, strlen(symbol), checksum);
}

static void expect_samples(struct oom_guard *oom, struct line_info *line_info, uint64_t key,
                           const struct function *function, uint64_t offset)
{
    struct sampled_symbol *symbol = TABLE_FIND(line_info->sampled_symbols, key);
    if (!symbol) {
        symbol = TABLE_ADD_NEW(oom, line_info->sampled_symbols, key);
        symbol->function = function;
        symbol->offset = offset;
    } else if (symbol->function != function) {
        symbol->function = NULL;
    }
}

void line_info_add_kernel(struct builder *builder, struct function *function,
                          const struct module *module, const struct module_kernel *kernel)
{
    if (!builder->options.wants_lines)
        return;
    uint32_t section = cubin_symbol(&module->cubin, kernel->symbol).section;
    if (!function->has_line_info)
        add_kernel_lines(builder, function, module, section);
    if (!module->checksum)
        return;

    /* Samples may come long after the module is gone. */
    expect_samples(builder->oom, &builder->line_info,
                   sample_key(module->checksum, function->symbol), function, 0);
    for (uint32_t i = 0; i < module->cubin.symbol_count; i++) {
        struct cubin_symbol symbol = cubin_symbol(&module->cubin, i);
        if (symbol.is_function && symbol.section == section)
            expect_samples(builder->oom, &builder->line_info,
                           sample_key(module->checksum, symbol.name), function, symbol.offset);
    }
}

void line_info_add_pc_samples(struct builder *builder, const struct event *event)
{
    struct cursor tail = cursor_new(event_tail(event), event->tail_bytes);
    const char *name = cursor_string(&tail);
    uint64_t key = sample_key(event->samples.checksum, name);
    const struct sampled_symbol *symbol = TABLE_FIND(builder->line_info.sampled_symbols, key);
    if (!symbol || !symbol->function) {
        model_diagnose(builder->model, DIAGNOSTIC_SAMPLES_UNPLACED, event->samples.count, "");
        return;
    }
    const char *reason = model_intern(builder->model, cursor_string(&tail));
    APPEND(builder->oom, builder->model->changes.samples) = (struct sample_row){
        symbol->function->id, clamp_to_signed(symbol->offset + event->samples.offset),
        clamp_to_signed(event->samples.count), reason};
}
