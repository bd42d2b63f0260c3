#include "store/code_rows.h"

#include "base/file.h"
#include "common/naming/naming.h"

enum {
    MAX_SOURCE_BYTES = 16 << 20,
    MAX_LINE_BYTES = 500,
};

/* A file of another size than the compiler saw has changed since, and is not read. */
static char *read_source(const struct source_file *file)
{
    size_t size;
    char *text = file_read_regular(file->path, MAX_SOURCE_BYTES, &size);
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
        APPEND(database->oom, lines) = line;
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
        alloc_fail(database->oom);
    struct row row = row_insert(database, "frame_rows");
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
    int64_t *file_ids = alloc_zeroed(database->oom, table->file_count * sizeof *file_ids);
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
        struct row row = row_insert(database, "code_range_rows");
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
    struct row row = row_insert(database, "call_site_rows");
    row_add(&row, call->node_id);
    row_add_text(&row, call->file);
    row_add(&row, call->line);
    row_add_text(&row, call->object);
    row_end(&row);
}

bool code_rows_are_pending(const struct model *model)
{
    const struct changes *changes = &model->changes;
    return changes->kernel_lines.count || changes->ptx.count || changes->samples.count ||
           changes->call_sites.count;
}

void code_rows_write(struct database *database, struct model *model)
{
    struct changes *changes = &model->changes;
    for (size_t i = 0; i < changes->kernel_lines.count; i++)
        write_kernel_lines(database, &changes->kernel_lines.items[i]);
    for (size_t i = 0; i < changes->ptx.count; i++)
        write_ptx(database, &changes->ptx.items[i]);
    for (size_t i = 0; i < changes->samples.count; i++)
        write_samples(database, &changes->samples.items[i]);
    for (size_t i = 0; i < changes->call_sites.count; i++)
        write_call_site(database, &changes->call_sites.items[i]);
    changes->kernel_lines.count = changes->ptx.count = changes->samples.count = 0;
    changes->call_sites.count = 0;
}
