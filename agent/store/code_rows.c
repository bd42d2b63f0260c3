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

static void write_frame(struct database *database, const struct listing *listing, size_t index,
                        const int64_t *file_ids)
{
    const struct source_frame *frame = &listing->lines.frames[index];
    char *inlined = frame->function ? naming_demangle(frame->function) : NULL;
    if (frame->function && !inlined)
        memory_exhausted();
    struct row row = row_begin(database, "frame");
    row_add(&row, listing->function->id);
    row_add(&row, (int64_t)index);
    row_add(&row, frame->caller < 0 ? UNKNOWN : frame->caller);
    row_add_text(&row, inlined);
    row_add(&row, file_ids[frame->file]);
    row_add(&row, frame->line ? (int64_t)frame->line : UNKNOWN);
    row_end(&row);
    free(inlined);
}

static void write_lines(struct database *database, const struct listing *listing)
{
    const struct line_table *table = &listing->lines;
    int64_t *file_ids = memory_new(table->file_count * sizeof *file_ids);
    for (uint32_t i = 0; i < table->file_count; i++) {
        struct row row = row_begin(database, "file");
        row_add_text(&row, table->files[i].path);
        file_ids[i] = row_end(&row);
        write_texts(database, table, i, file_ids[i]);
    }
    for (size_t i = 0; i < table->frame_count; i++)
        write_frame(database, listing, i, file_ids);
    for (size_t i = 0; i < table->range_count; i++) {
        const struct code_range *range = &table->ranges[i];
        int64_t values[] = {listing->function->id, range->start, range->end, range->frame};
        struct row row = row_begin(database, "code_range");
        row_add_all(&row, values, sizeof values);
        row_end(&row);
    }
    free(file_ids);
}

static void write_listing(struct database *database, struct listing *listing)
{
    struct row row = row_begin(database, "function_code");
    row_add(&row, listing->function->id);
    row_add(&row, listing->code_bytes);
    row_add_text(&row, listing->state);
    row_add(&row, (int64_t)listing->ptx_hash);
    row_end(&row);
    if (listing->lines.frame_count)
        write_lines(database, listing);
    line_table_release(&listing->lines);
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

static void write_call_site(struct database *database, const struct call_row *call)
{
    struct row row = row_begin(database, "call_site");
    row_add(&row, call->node_id);
    row_add_text(&row, call->site->file);
    row_add(&row, call->site->line);
    row_add_text(&row, call->site->object);
    row_end(&row);
}

bool code_rows_are_pending(const struct model *model)
{
    const struct listings *listings = model->listings;
    return listings->kernels.count || listings->ptx.count || listings->samples.count ||
           model->calls->rows.count;
}

void code_rows_write(struct database *database, struct model *model)
{
    struct listings *listings = model->listings;
    for (size_t i = 0; i < listings->kernels.count; i++)
        write_listing(database, &listings->kernels.items[i]);
    for (size_t i = 0; i < listings->ptx.count; i++)
        write_ptx(database, &listings->ptx.items[i]);
    for (size_t i = 0; i < listings->samples.count; i++)
        write_samples(database, &listings->samples.items[i]);
    for (size_t i = 0; i < model->calls->rows.count; i++)
        write_call_site(database, &model->calls->rows.items[i]);
    listings->kernels.count = listings->ptx.count = listings->samples.count = 0;
    model->calls->rows.count = 0;
}
