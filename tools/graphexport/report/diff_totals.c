#include "base/json.h"
#include "base/units.h"
#include "report/diff_parts.h"

#include <stdlib.h>

/* Text has no row for a time that moved by less than this part of the wall time. */
#define MIN_ROW_PART 0.002

/* Nor for an op that has less than this part in the change of the busy time. */
#define MIN_OP_PART 0.1

static const char allocation_note[] =
    "allocated bytes are the driver's: a caching allocator hides its own";

static const char *const measure_keys[STEP_MEASURE_COUNT] = {
    [STEP_WALL] = "wall_ns", [STEP_MEDIAN_WALL] = "median_wall_ns", [STEP_BUSY] = "busy_ns",
    [STEP_IDLE] = "idle_ns", [STEP_SUMMED] = "summed_ns",           [STEP_ELAPSED] = "elapsed_ns",
};

/* For text. */
struct totals_table {
    struct section *rows;
    const char *heading; /* of the first column */
    const struct comparison *comparison;
};

const char *noise_text(const struct section *any, struct shift shift)
{
    if (isnan(shift.delta))
        return "not measured in both";
    if (isnan(shift.noise))
        return "too few steps to tell the noise";
    if (known_round(shift.delta) == 0)
        return "";
    return document_format(any, "%s the noise of %s",
                           shift_exceeds_noise(shift) ? "beyond" : "within",
                           mean_time_text(shift.noise).text);
}

static void shift_add(struct section *object, struct figure before, struct figure after)
{
    struct shift shift = figure_shift(before, after);
    field_duration(object, "before", NULL, known_round(before.mean));
    field_duration(object, "after", NULL, known_round(after.mean));
    field_duration(object, "noise", NULL, known_round(shift.noise));
    field_real(object, "slowdown_percent", NULL, TYPE_NUMBER, 100 * shift.ratio);
}

static void amounts_add(struct section *object, const struct total *total)
{
    for (int i = 0; i < SIDE_COUNT; i++)
        field_amount(object, side_keys[i], NULL, TYPE_COUNT, total->amounts[i]);
}

void diff_figures_add(struct section *object, const struct comparison *comparison)
{
    const struct diff_side *before = comparison->sides[SIDE_A], *after = comparison->sides[SIDE_B];
    for (size_t i = 0; i < STEP_MEASURE_COUNT; i++)
        shift_add(section_add(object, measure_keys[i], NULL), before->times[i], after->times[i]);
    struct section *idle = section_add(object, "idle_ns_by_cause", NULL);
    for (enum idle_cause cause = 0; cause < IDLE_CAUSE_COUNT; cause++)
        if (before->idle_by_cause[cause].mean > 0 || after->idle_by_cause[cause].mean > 0)
            shift_add(section_add(idle, idle_cause_name(cause), NULL), before->idle_by_cause[cause],
                      after->idle_by_cause[cause]);

    struct section *by_op = section_add(object, "operations_by_op", NULL);
    struct section *const lists[] = {
        [TOTAL_OPS] = list_add(object, "ops", NULL),
        [TOTAL_CASTS] = list_add(object, "casts", NULL),
        [TOTAL_BYTES] = list_add(object, "bytes", NULL),
    };
    for (size_t i = 0; i < comparison->total_count; i++) {
        const struct total *total = &comparison->totals[i];
        struct section *row = row_add(lists[total->kind]);
        field_name(row, "name", NULL, total->name);
        amounts_add(row, total);
        if (total->kind != TOTAL_OPS)
            continue;
        char *key = text_valid_utf8(total->name);
        amounts_add(section_add(by_op, document_format(object, "%s", key), NULL), total);
        free(key);
    }
    field_name(object, "bytes_note", NULL, allocation_note);

    if (comparison->by_ops) {
        field_null(object, "edges");
        return;
    }
    struct section *edges = section_add(object, "edges", NULL);
    field_count(edges, "added", NULL, (int64_t)comparison->edges_added);
    field_count(edges, "removed", NULL, (int64_t)comparison->edges_removed);
}

static struct section *text_row_add(const struct totals_table *table, const char *name,
                                    enum field_type type, double before, double after)
{
    struct section *row = row_add(table->rows);
    field_name(row, NULL, table->heading, name);
    field_real(row, NULL, side_labels[SIDE_A], type, before);
    field_real(row, NULL, side_labels[SIDE_B], type, after);
    return row;
}

/* False if the time moved too little for a row. */
static bool time_row_add(const struct totals_table *table, const char *name, struct figure before,
                         struct figure after)
{
    struct shift shift = figure_shift(before, after);
    double least_ns = MIN_ROW_PART * table->comparison->sides[SIDE_A]->times[STEP_WALL].mean;
    if ((isnan(before.mean) && isnan(after.mean)) || fabs(shift.delta) < fmax(least_ns, 0.5))
        return false;
    struct section *row = text_row_add(table, name, TYPE_DURATION, before.mean, after.mean);
    field_real(row, NULL, "change", TYPE_DURATION, shift.delta)->is_difference = true;
    field_join(field_parts(row, ""), "%s", noise_text(row, shift));
    return true;
}

/* The ops that account for a change in the busy time. */
static void op_rows_add(const struct totals_table *table, struct shift busy)
{
    const struct total *totals = table->comparison->totals;
    for (const struct total *op = totals; op < totals + table->comparison->total_count; op++) {
        struct shift shift = figure_shift(op->busy[SIDE_A], op->busy[SIDE_B]);
        if (shift_exceeds_noise(shift) && fabs(shift.delta) >= MIN_OP_PART * fabs(busy.delta))
            time_row_add(table, document_format(table->rows, "  %s", op->name), op->busy[SIDE_A],
                         op->busy[SIDE_B]);
    }
}

static void time_rows_add(const struct totals_table *table)
{
    const struct diff_side *before = table->comparison->sides[SIDE_A];
    const struct diff_side *after = table->comparison->sides[SIDE_B];
    if (before->kind->count > 2 || after->kind->count > 2)
        time_row_add(table, "median wall time", before->times[STEP_MEDIAN_WALL],
                     after->times[STEP_MEDIAN_WALL]);
    if (time_row_add(table, "GPU busy", before->times[STEP_BUSY], after->times[STEP_BUSY]))
        op_rows_add(table, figure_shift(before->times[STEP_BUSY], after->times[STEP_BUSY]));
    time_row_add(table, "GPU idle", before->times[STEP_IDLE], after->times[STEP_IDLE]);
    for (enum idle_cause cause = 0; cause < IDLE_CAUSE_COUNT; cause++)
        if (comparison_idle_has_moved(table->comparison, cause))
            time_row_add(table, document_format(table->rows, "  %s", idle_cause_name(cause)),
                         before->idle_by_cause[cause], after->idle_by_cause[cause]);
}

/* By more than occasional work makes them differ in any two runs. */
static bool amounts_differ(const double amounts[SIDE_COUNT], enum field_type type)
{
    double difference = fabs(amounts[SIDE_B] - amounts[SIDE_A]);
    return type == TYPE_BYTES ? difference >= fmax(1000, 0.01 * amounts[SIDE_A])
                              : difference >= 0.2;
}

static void amount_row_add(const struct totals_table *table, const char *name, enum field_type type,
                           const double amounts[SIDE_COUNT])
{
    struct section *row = text_row_add(table, name, type, amounts[SIDE_A], amounts[SIDE_B]);
    if (amounts_differ(amounts, type))
        field_real(row, NULL, "change", type, amounts[SIDE_B] - amounts[SIDE_A])->is_difference =
            true;
}

/* The sum, and under it the parts that differ; nothing if none does. */
static void count_rows_add(const struct totals_table *table, const char *name, enum total_kind kind)
{
    const struct total *totals = table->comparison->totals;
    const struct total *end = totals + table->comparison->total_count;
    double sums[SIDE_COUNT] = {0};
    bool differs = false;
    for (const struct total *total = totals; total < end; total++) {
        if (total->kind != kind)
            continue;
        sums[SIDE_A] += total->amounts[SIDE_A];
        sums[SIDE_B] += total->amounts[SIDE_B];
        differs |= amounts_differ(total->amounts, TYPE_COUNT);
    }
    if (differs)
        amount_row_add(table, name, TYPE_COUNT, sums);
    for (const struct total *total = totals; total < end; total++)
        if (total->kind == kind && amounts_differ(total->amounts, TYPE_COUNT) &&
            strcmp(total->name, UNKNOWN_DTYPES) != 0)
            amount_row_add(table, document_format(table->rows, "  %s", total->name), TYPE_COUNT,
                           total->amounts);
}

void diff_totals_add(struct section *root, const struct diff *diff)
{
    const struct comparison *comparison = diff->comparisons;
    struct totals_table table = {
        table_add(root, NULL, "", (struct table_options){0}),
        comparison->sides[SIDE_A]->kind->source == SOURCE_NONE ? "in all"
        : diff->comparison_count > 1
            ? document_format(root, "in a step of %s", comparison_name(comparison))
            : "in a step",
        comparison,
    };
    time_rows_add(&table);
    count_rows_add(&table, "operations", TOTAL_OPS);
    count_rows_add(&table, "casts", TOTAL_CASTS);
    for (size_t i = 0; i < comparison->total_count; i++) {
        const struct total *total = &comparison->totals[i];
        if (total->kind != TOTAL_BYTES || !amounts_differ(total->amounts, TYPE_BYTES))
            continue;
        amount_row_add(&table, document_format(root, "bytes %s", total->name), TYPE_BYTES,
                       total->amounts);
        if (strcmp(total->name, "allocated") == 0)
            note_add(section_add(root, NULL, ""), "%s", allocation_note);
    }
}
