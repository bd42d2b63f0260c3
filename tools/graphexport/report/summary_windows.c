#include "report/summary_windows.h"

#include "base/units.h"

#include <inttypes.h>

enum {
    SHOWN_ROWS = 6
};

static double change_of(const struct window_trend *trend, const struct window_steps *item)
{
    return trend->first && trend->first->median_wall_ns > 0
               ? known_real(item->median_wall_ns) / (double)trend->first->median_wall_ns - 1
               : NAN;
}

static void keys_add(struct section *row, const struct window_steps *item)
{
    field_id(row, "id", NULL, item->window->id);
    field_duration(row, "start_ns", NULL, item->window->start_ns);
    field_duration(row, "end_ns", NULL, item->window->end_ns);
    field_count(row, "steps", NULL, (int64_t)item->count);
    field_duration(row, "wall_ns", NULL, item->wall_ns);
    field_duration(row, "median_wall_ns", NULL, item->median_wall_ns);
    field_duration(row, "max_wall_ns", NULL, item->max_wall_ns);
    field_duration(row, "busy_ns", NULL, item->median.busy_ns);
    field_duration(row, "stall_ns", NULL, item->window->stall_ns);
}

static void columns_add(struct section *row, const struct window_trend *trend,
                        const struct window_steps *item)
{
    field_id(row, NULL, "window", item->window->id);
    field_duration(row, NULL, "at", item->window->start_ns);
    field_count(row, NULL, "steps", (int64_t)item->count);
    field_duration(row, NULL, "median", item->median_wall_ns);
    field_real(row, NULL, "change", TYPE_SHARE, change_of(trend, item))->is_difference = true;
    field_duration(row, NULL, "its busy", item->median.busy_ns);
    field_duration(row, NULL, "max", item->max_wall_ns);
    field_name(row, NULL, "", item == trend->slowest ? "slowest" : "");
}

/* Text has the first window with steps, the last, the slowest, and some evenly between. */
static void table_rows_add(struct section *table, const struct window_trend *trend)
{
    size_t last_rank = trend->with_steps_count - 1, rank = 0, shown_count = 0;
    for (const struct window_steps *item = trend->first; item <= trend->last; item++) {
        if (item->count == 0)
            continue;
        bool is_due = rank++ * (SHOWN_ROWS - 1) >= shown_count * last_rank;
        shown_count += is_due;
        if (is_due || item == trend->slowest || item == trend->last)
            columns_add(row_add(table), trend, item);
    }
}

void summary_windows_add(struct section *root, const struct window_trend *trend)
{
    if (trend->count == 0)
        return;
    struct section *list = list_add(root, "windows", NULL);
    for (size_t i = 0; i < trend->count; i++)
        keys_add(row_add(list), &trend->items[i]);

    struct section *section = section_add(root, NULL, "");
    struct field *line = field_parts(section, "Windows");
    field_join(line, "%s, %s of them with this step", count_text((int64_t)trend->count).text,
               count_text((int64_t)trend->with_steps_count).text);
    field_join(line, "time between them is left out");
    if (is_known(trend->longest_stall_ns))
        field_join(line, "longest stall %s", duration_text(trend->longest_stall_ns).text);
    if (trend->with_steps_count > 1)
        table_rows_add(table_add(root, NULL, "", (struct table_options){0}), trend);
    else if (trend->count > 2)
        note_add(section, "a window must last about three steps to hold a whole one: "
                          "see --mode window:LENGTH/PERIOD");
}
