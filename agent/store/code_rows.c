#include "store/code_rows.h"

#include "base/whole_file.h"
#include "builder/symbols/call_sites.h"
#include "builder/symbols/line_info.h"
#include "common/naming/naming.h"

enum {
    MAX_SOURCE_BYTES = 16 << 20,
    MAX_LINE_BYTES = 500,
};

/* A file of another size than the compiler saw has changed since, and is not read. */
static char *read_source(const struct source_file *file)
{
    size_t size;
    char *text = whole_file_read(file->path, MAX_SOURCE_BYTES, &size);
    if (text && file->size_bytes && size != file->size_bytes) {
        free(text);
        return NULL;
    }
    return text;
}

static void write_texts(struct database *database, const struct line_table *table, uint32_t file,
                        int64_t file_id)
{
    char *text = read_source(&table->files[file]);
    ARRAY(char *) lines = {0};
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
        APPEND(lines) = line;
    for (size_t i = 0; i < table->frame_count; i++) {
        const struct source_frame *frame = &table->frames[i];
        if (frame->file != file || !frame->line || frame->line > lines.count)
            continue;
        char *line = lines.items[frame->line - 1];
        size_t length = strcspn(line, "\r");
        line[length < MAX_LINE_BYTES ? length : MAX_LINE_BYTES] = '\0';
        struct row row = row_begin(database, "line_text");
        row_add(&row, file_id);
        row_add(&row, frame->line);
        row_add_text(&row, line);
        row_end(&row);
    }
    free(lines.items);
    free(text);
}

static void write_frame(struct database *database, const struct kernel_lines *kernel_lines,
                        size_t index, const int64_t *file_ids)
{
    const struct source_frame *frame = &kernel_lines->lines.frames[index];
    char *inlined = frame->function ? naming_demangle(frame->function) : NULL;
    if (frame->function && !inlined)
        alloc_fail();
    struct row row = row_begin(database, "frame");
    row_add(&row, kernel_lines->function->id);
    row_add(&row, (int64_t)index);
    row_add(&row, frame->caller < 0 ? UNKNOWN : frame->caller);
    row_add_text(&row, inlined);
    row_add(&row, file_ids[frame->file]);
    row_add(&row, frame->line ? (int64_t)frame->line : UNKNOWN);
    row_end(&row);
    free(inlined);
}

static void write_lines(struct database *database, const struct kernel_lines *kernel_lines)
{
    const struct line_table *table = &kernel_lines->lines;
    int64_t *file_ids = alloc_zeroed(table->file_count * sizeof *file_ids);
    for (uint32_t i = 0; i < table->file_count; i++) {
        struct row row = row_begin(database, "file");
        row_add_text(&row, table->files[i].path);
        file_ids[i] = row_end(&row);
        write_texts(database, table, i, file_ids[i]);
    }
    for (size_t i = 0; i < table->frame_count; i++)
        write_frame(database, kernel_lines, i, file_ids);
    for (size_t i = 0; i < table->range_count; i++) {
        const struct code_range *range = &table->ranges[i];
        int64_t values[] = {kernel_lines->function->id, range->start, range->end, range->frame};
        struct row row = row_begin(database, "code_range");
        row_add_all(&row, values, sizeof values);
        row_end(&row);
    }
    free(file_ids);
}

static void write_kernel_lines(struct database *database, struct kernel_lines *kernel_lines)
{
    struct row row = row_begin(database, "function_code");
    row_add(&row, kernel_lines->function->id);
    row_add(&row, kernel_lines->code_bytes);
    row_add_text(&row, kernel_lines->state);
    row_add(&row, (int64_t)kernel_lines->ptx_hash);
    row_end(&row);
    if (kernel_lines->lines.frame_count)
        write_lines(database, kernel_lines);
    line_table_release(&kernel_lines->lines);
}

static void write_ptx(struct database *database, struct ptx_row *ptx)
{
    struct row row = row_begin(database, "ptx");
    row_add(&row, (int64_t)ptx->hash);
    row_add_text(&row, ptx->text);
    row_end(&row);
    free(ptx->text);
}

static void write_samples(struct database *database, const struct sample_row *samples)
{
    struct row row = row_begin(database, "samples");
    row_add(&row, samples->function_id);
    row_add(&row, samples->offset);
    row_add_text(&row, samples->reason);
    row_add(&row, samples->count);
    row_end(&row);
}

static void write_call_site(struct database *database, const struct call_site_row *call)
{
    struct row row = row_begin(database, "call_site");
    row_add(&row, call->node_id);
    row_add_text(&row, call->frame->file);
    row_add(&row, call->frame->line);
    row_add_text(&row, call->frame->object);
    row_end(&row);
}

bool code_rows_are_pending(const struct model *model)
{
    const struct line_info *line_info = model->line_info;
    return line_info->kernels.count || line_info->ptx.count || line_info->samples.count ||
           model->call_sites->rows.count;
}

void code_rows_write(struct database *database, struct model *model)
{
    struct line_info *line_info = model->line_info;
    for (size_t i = 0; i < line_info->kernels.count; i++)
        write_kernel_lines(database, &line_info->kernels.items[i]);
    for (size_t i = 0; i < line_info->ptx.count; i++)
        write_ptx(database, &line_info->ptx.items[i]);
    for (size_t i = 0; i < line_info->samples.count; i++)
        write_samples(database, &line_info->samples.items[i]);
    for (size_t i = 0; i < model->call_sites->rows.count; i++)
        write_call_site(database, &model->call_sites->rows.items[i]);
    line_info->kernels.count = line_info->ptx.count = line_info->samples.count = 0;
    model->call_sites->rows.count = 0;
}
