/* What --lines and --pc-sampling keep of the kernels that ran: line tables, PTX and samples. */
#ifndef AGENT_BUILDER_SYMBOLS_LINE_INFO_H
#define AGENT_BUILDER_SYMBOLS_LINE_INFO_H

#include "builder/symbols/code_cache.h"
#include "code/line_table.h"
#include "model/model.h"

struct kernel_lines {
    const struct function *function;
    int64_t code_bytes;
    const char *state; /* function_code_rows.line_table */
    struct line_table lines;
    uint64_t ptx_hash; /* 0 if it has none */
};

struct ptx_row {
    uint64_t hash;
    char *text;
};

struct sample_row {
    int64_t function_id, offset, count;
    const char *reason;
};

struct line_info {
    /* For the store to write, free and reset. */
    ARRAY(struct kernel_lines) kernels;
    ARRAY(struct ptx_row) ptx;
    ARRAY(struct sample_row) samples;

    struct known_ptx *known_ptx;
    struct sampled_symbol *sampled_symbols;
};

struct line_info *line_info_new(void);

/* Takes over `text`, which may be NULL. */
void line_info_add_ptx(struct model *model, uint64_t hash, char *text);

/* Also gives the function its file and line. */
void line_info_add_kernel(struct model *model, struct function *function,
                          const struct module *module, const struct module_kernel *kernel);

void line_info_add_pc_samples(struct model *model, const struct event *event);

#endif
