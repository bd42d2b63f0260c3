#include "analysis/ranks/time_table.h"

#include "base/json.h"
#include "base/known.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define uthash_fatal(message) memory_exhausted()
#include <uthash.h>

struct time_table_entry {
    struct time_row row; /* first, so that freeing the series frees the entry */
    UT_hash_handle hh;
};

struct times times_unknown(void)
{
    struct times times;
    for (size_t i = 0; i < MEASURE_COUNT; i++)
        times.ns[i] = NAN;
    return times;
}

static struct time_row *time_row_find_or_add(struct time_table *table, const char *raw_name)
{
    char *name = text_valid_utf8(raw_name);
    struct time_table_entry *entry;
    HASH_FIND_STR(table->by_name, name, entry);
    if (entry) {
        free(name);
        return &entry->row;
    }
    entry = memory_array(1, sizeof *entry);
    entry->row.name = name;
    HASH_ADD_KEYPTR(hh, table->by_name, name, (unsigned)strlen(name), entry);
    APPEND(table->rows, table->count, table->capacity) = &entry->row;
    return &entry->row;
}

struct time_row *time_table_add(struct time_table *table, const char *name, const struct rank *rank,
                                const struct times *times)
{
    struct time_row *row = time_row_find_or_add(table, name);
    if (row->rank_count == 0 || row->ranks[row->rank_count - 1].rank != rank) {
        APPEND(row->ranks, row->rank_count, row->rank_capacity) =
            (struct rank_times){rank, times_unknown()};
    }
    for (size_t i = 0; i < MEASURE_COUNT; i++)
        real_add_to(&row->ranks[row->rank_count - 1].times.ns[i], times->ns[i]);
    return row;
}

static int by_name(const void *left, const void *right)
{
    return strcmp((*(struct time_row *const *)left)->name,
                  (*(struct time_row *const *)right)->name);
}

void time_table_sort(struct time_table *table)
{
    if (table->count > 1)
        qsort(table->rows, table->count, sizeof *table->rows, by_name);
}

void time_table_free(struct time_table *table)
{
    HASH_CLEAR(hh, table->by_name);
    for (size_t i = 0; i < table->count; i++) {
        free(table->rows[i]->name);
        free(table->rows[i]->short_name);
        free(table->rows[i]->ranks);
        free(table->rows[i]);
    }
    free(table->rows);
    *table = (struct time_table){0};
}

size_t time_row_rank_count(const struct time_row *row)
{
    size_t count = 0;
    for (size_t i = 0; i < row->rank_count; i++)
        count += row->ranks[i].rank->is_compared;
    return count;
}

static int64_t cell_ns(const struct rank_times *cell, enum measure measure)
{
    return cell->rank->is_compared ? known_round(cell->times.ns[measure]) : UNKNOWN;
}

int64_t median_take(int64_t *values, size_t count)
{
    qsort(values, count, sizeof *values, integer_compare);
    int64_t low = values[(count - 1) / 2];
    return low + (values[count / 2] - low) / 2;
}

static void extremes_update(struct spread *spread, const struct rank *rank, int64_t ns)
{
    if (!spread->min_rank || ns < spread->min_ns ||
        (ns == spread->min_ns && rank->order < spread->min_rank->order)) {
        spread->min_ns = ns;
        spread->min_rank = rank;
    }
    if (!spread->max_rank || ns > spread->max_ns ||
        (ns == spread->max_ns && rank->order < spread->max_rank->order)) {
        spread->max_ns = ns;
        spread->max_rank = rank;
    }
}

struct spread time_row_spread(const struct time_row *row, enum measure measure)
{
    struct spread spread = {.min_ns = UNKNOWN, .median_ns = UNKNOWN, .max_ns = UNKNOWN};
    int64_t *values = memory_array(row->rank_count, sizeof *values);
    for (size_t i = 0; i < row->rank_count; i++) {
        int64_t ns = cell_ns(&row->ranks[i], measure);
        if (!is_known(ns))
            continue;
        values[spread.count++] = ns;
        extremes_update(&spread, row->ranks[i].rank, ns);
    }
    if (spread.count > 0)
        spread.median_ns = median_take(values, spread.count);
    free(values);
    return spread;
}

int64_t time_row_time_ns(const struct time_row *row, enum measure measure, const struct rank *rank)
{
    for (size_t i = 0; i < row->rank_count; i++)
        if (row->ranks[i].rank == rank)
            return known_or(cell_ns(&row->ranks[i], measure), 0);
    return 0;
}

int64_t time_row_others_ns(const struct time_row *row, enum measure measure,
                           const struct rank *rank, size_t other_count)
{
    int64_t *values = memory_array(row->rank_count + other_count, sizeof *values);
    size_t count = 0;
    for (size_t i = 0; i < row->rank_count; i++) {
        int64_t ns = cell_ns(&row->ranks[i], measure);
        if (row->ranks[i].rank != rank && is_known(ns))
            values[count++] = ns;
    }
    int64_t median_ns = median_take(values, count > other_count ? count : other_count);
    free(values);
    return median_ns;
}
