#include "analysis/ranks/tally.h"

#include "base/known.h"
#include "base/escape.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define uthash_fatal(message) memory_exhausted()
#include <uthash.h>

struct tally_entry {
    struct series series; /* first, so that freeing the series frees the entry */
    UT_hash_handle hh;
};

struct times times_unknown(void)
{
    struct times times;
    for (size_t i = 0; i < MEASURE_COUNT; i++)
        times.ns[i] = NAN;
    return times;
}

void time_add(double *sum_ns, double ns)
{
    *sum_ns = real_add(*sum_ns, ns);
}

static struct series *series_find_or_add(struct tally *tally, const char *raw_name)
{
    char *name = text_valid_utf8(raw_name);
    struct tally_entry *entry;
    HASH_FIND_STR(tally->by_name, name, entry);
    if (entry) {
        free(name);
        return &entry->series;
    }
    entry = memory_array(1, sizeof *entry);
    entry->series.name = name;
    HASH_ADD_KEYPTR(hh, tally->by_name, name, (unsigned)strlen(name), entry);
    tally->series =
        memory_grow(tally->series, tally->count, &tally->capacity, sizeof *tally->series);
    tally->series[tally->count++] = &entry->series;
    return &entry->series;
}

void tally_add(struct tally *tally, const char *name, const struct rank *rank,
               const struct times *times)
{
    struct series *series = series_find_or_add(tally, name);
    if (series->sample_count == 0 || series->samples[series->sample_count - 1].rank != rank) {
        series->samples = memory_grow(series->samples, series->sample_count,
                                      &series->sample_capacity, sizeof *series->samples);
        series->samples[series->sample_count++] = (struct sample){rank, times_unknown()};
    }
    for (size_t i = 0; i < MEASURE_COUNT; i++)
        time_add(&series->samples[series->sample_count - 1].times.ns[i], times->ns[i]);
}

static int by_name(const void *left, const void *right)
{
    return strcmp((*(struct series *const *)left)->name, (*(struct series *const *)right)->name);
}

void tally_sort(struct tally *tally)
{
    if (tally->count > 1)
        qsort(tally->series, tally->count, sizeof *tally->series, by_name);
}

void tally_free(struct tally *tally)
{
    HASH_CLEAR(hh, tally->by_name);
    for (size_t i = 0; i < tally->count; i++) {
        free(tally->series[i]->name);
        free(tally->series[i]->samples);
        free(tally->series[i]);
    }
    free(tally->series);
    *tally = (struct tally){0};
}

size_t series_rank_count(const struct series *series)
{
    size_t count = 0;
    for (size_t i = 0; i < series->sample_count; i++)
        count += series->samples[i].rank->is_compared;
    return count;
}

static int64_t sample_ns(const struct sample *sample, enum measure measure)
{
    return sample->rank->is_compared ? known_round(sample->times.ns[measure]) : UNKNOWN;
}

static int by_value(const void *left_item, const void *right_item)
{
    int64_t left = *(const int64_t *)left_item;
    int64_t right = *(const int64_t *)right_item;
    return (left > right) - (left < right);
}

/* Rounds down. Sorts the values, of which there is at least one, and none negative. */
static int64_t median_take(int64_t *values, size_t count)
{
    qsort(values, count, sizeof *values, by_value);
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

struct spread series_spread(const struct series *series, enum measure measure)
{
    struct spread spread = {.min_ns = UNKNOWN, .median_ns = UNKNOWN, .max_ns = UNKNOWN};
    int64_t *values = memory_array(series->sample_count, sizeof *values);
    for (size_t i = 0; i < series->sample_count; i++) {
        int64_t ns = sample_ns(&series->samples[i], measure);
        if (!is_known(ns))
            continue;
        values[spread.count++] = ns;
        extremes_update(&spread, series->samples[i].rank, ns);
    }
    if (spread.count > 0)
        spread.median_ns = median_take(values, spread.count);
    free(values);
    return spread;
}

int64_t series_time_ns(const struct series *series, enum measure measure, const struct rank *rank)
{
    for (size_t i = 0; i < series->sample_count; i++)
        if (series->samples[i].rank == rank)
            return known_or(sample_ns(&series->samples[i], measure), 0);
    return 0;
}

int64_t series_others_ns(const struct series *series, enum measure measure, const struct rank *rank,
                         size_t other_count)
{
    int64_t *values = memory_array(series->sample_count + other_count, sizeof *values);
    size_t count = 0;
    for (size_t i = 0; i < series->sample_count; i++) {
        int64_t ns = sample_ns(&series->samples[i], measure);
        if (series->samples[i].rank != rank && is_known(ns))
            values[count++] = ns;
    }
    int64_t median_ns = median_take(values, count > other_count ? count : other_count);
    free(values);
    return median_ns;
}
