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
        database_run(database, "line_text",
                     SQL_VALUES(SQL_NUMBER(file_id), SQL_NUMBER(frame->line), SQL_TEXT(line)));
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
    database_put(database, "frame_rows",
                 SQL_VALUES(SQL_NUMBER(kernel_lines->function->id), SQL_NUMBER((int64_t)index),
                            SQL_NUMBER(frame->caller < 0 ? UNKNOWN : frame->caller),
                            SQL_TEXT(inlined), SQL_NUMBER(file_ids[frame->file]),
                            SQL_NUMBER(frame->line ? (int64_t)frame->line : UNKNOWN)));
    free(inlined);
}

static void write_lines(struct database *database, const struct kernel_lines *kernel_lines)
{
    const struct line_table *table = &kernel_lines->lines;
    int64_t *file_ids = alloc_zeroed(database->oom, table->file_count * sizeof *file_ids);
    for (uint32_t i = 0; i < table->file_count; i++) {
        file_ids[i] = database_run(database, "file", SQL_VALUES(SQL_TEXT(table->files[i].path)));
        write_texts(database, table, i, file_ids[i]);
    }
    for (size_t i = 0; i < table->frame_count; i++)
        write_frame(database, kernel_lines, i, file_ids);
    for (size_t i = 0; i < table->range_count; i++) {
        const struct code_range *range = &table->ranges[i];
        int64_t values[] = {kernel_lines->function->id, range->start, range->end, range->frame};
        database_put_rows(database, "code_range_rows", values, 1, sizeof values);
    }
    free(file_ids);
}

static void write_kernel_lines(struct database *database, struct kernel_lines *kernel_lines)
{
    database_run(database, "function_code",
                 SQL_VALUES(SQL_NUMBER(kernel_lines->function->id),
                            SQL_NUMBER(kernel_lines->code_bytes), SQL_TEXT(kernel_lines->state),
                            SQL_NUMBER((int64_t)kernel_lines->ptx_hash)));
    if (kernel_lines->lines.frame_count)
        write_lines(database, kernel_lines);
    line_table_release(&kernel_lines->lines);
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
    FOR_EACH (lines, changes->kernel_lines)
        write_kernel_lines(database, lines);
    FOR_EACH (ptx, changes->ptx) {
        database_run(database, "ptx",
                     SQL_VALUES(SQL_NUMBER((int64_t)ptx->hash), SQL_TEXT(ptx->text)));
        free(ptx->text);
    }
    FOR_EACH (row, changes->samples)
        database_run(database, "samples",
                     SQL_VALUES(SQL_NUMBER(row->function_id), SQL_NUMBER(row->offset),
                                SQL_TEXT(row->reason), SQL_NUMBER(row->count)));
    FOR_EACH (row, changes->call_sites)
        database_put(database, "call_site_rows",
                     SQL_VALUES(SQL_NUMBER(row->node_id), SQL_TEXT(row->file),
                                SQL_NUMBER(row->line), SQL_TEXT(row->object)));
    changes->kernel_lines.count = changes->ptx.count = changes->samples.count = 0;
    changes->call_sites.count = 0;
}
