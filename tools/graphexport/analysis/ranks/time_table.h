/* The times of each rank under each name, such as a scope's path, and their spread. */
#ifndef GRAPHEXPORT_ANALYSIS_RANKS_TIME_TABLE_H
#define GRAPHEXPORT_ANALYSIS_RANKS_TIME_TABLE_H

#include "analysis/ranks/rank.h"
#include "base/memory.h"

struct rank_times {
    const struct rank *rank;
    struct times times;
};

struct time_row {
    char *name;       /* valid UTF-8 */
    char *short_name; /* likewise; NULL if `name` serves */
    bool is_kernel;
    struct rank_times *ranks; /* at most one for each rank */
    size_t rank_count, rank_capacity;
};

/* Starts zeroed. */
struct time_table {
    struct time_row **rows;
    size_t count, capacity;
    struct time_table_entry *by_name;
};

/* Over the compared ranks that have a measurement; UNKNOWN and NULL if there are none. */
struct spread {
    size_t count;
    int64_t min_ns, median_ns, max_ns;
    const struct rank *min_rank, *max_rank; /* of equals, the first in order */
};

struct times times_unknown(void);

/* Adds to the rank's times under that name. One rank's calls all come before the next rank's. */
struct time_row *time_table_add(struct time_table *table, const char *name, const struct rank *rank,
                                const struct times *times);

/* By the bytes of the names. */
void time_table_sort(struct time_table *table);
void time_table_free(struct time_table *table);

/* Rounds down. Sorts the values, of which there is at least one, and none negative. */
int64_t median_take(int64_t *values, size_t count);

/* How many of the compared ranks have the name. */
size_t time_row_rank_count(const struct time_row *row);

struct spread time_row_spread(const struct time_row *row, enum measure measure);

/* The rank's time, or 0 if it has none. */
int64_t time_row_time_ns(const struct time_row *row, enum measure measure, const struct rank *rank);

/* The median of the compared ranks other than `rank`. If fewer than `other_count`, which is at
 * least 1, have a measurement, the rest count as 0. */
int64_t time_row_others_ns(const struct time_row *row, enum measure measure,
                           const struct rank *rank, size_t other_count);

#endif
