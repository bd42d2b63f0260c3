/* The times of each rank under each name, such as a scope's path, and their spread. */
#ifndef GRAPHEXPORT_ANALYSIS_RANKS_TALLY_H
#define GRAPHEXPORT_ANALYSIS_RANKS_TALLY_H

#include "base/memory.h"
#include "analysis/ranks/rank.h"

struct sample {
    const struct rank *rank;
    struct times times;
};

struct series {
    char *name;             /* valid UTF-8 */
    struct sample *samples; /* at most one for each rank */
    size_t sample_count, sample_capacity;
};

/* Starts zeroed. */
struct tally {
    struct series **series;
    size_t count, capacity;
    struct tally_entry *by_name;
};

/* Over the compared ranks that have a measurement; UNKNOWN and NULL if there are none. */
struct spread {
    size_t count;
    int64_t min_ns, median_ns, max_ns;
    const struct rank *min_rank, *max_rank; /* of equals, the first in order */
};

struct times times_unknown(void);

/* Adds `ns` to a time that may be unknown. Adding NAN changes nothing. */
void time_add(double *sum_ns, double ns);

/* Adds to the rank's times under that name. One rank's calls all come before the next rank's. */
void tally_add(struct tally *tally, const char *name, const struct rank *rank,
               const struct times *times);

/* By the bytes of the names. */
void tally_sort(struct tally *tally);
void tally_free(struct tally *tally);

/* How many of the compared ranks have the name. */
size_t series_rank_count(const struct series *series);

struct spread series_spread(const struct series *series, enum measure measure);

/* The rank's time, or 0 if it has none. */
int64_t series_time_ns(const struct series *series, enum measure measure, const struct rank *rank);

/* The median of the compared ranks other than `rank`. If fewer than `other_count`, which is at
 * least 1, have a measurement, the rest count as 0. */
int64_t series_others_ns(const struct series *series, enum measure measure, const struct rank *rank,
                         size_t other_count);

#endif
