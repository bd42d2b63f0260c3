#include "report/rank_warnings.h"

#include "base/units.h"
#include "report/caveats.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    FULL_BYTES = 60 /* of a rank_list: no further name starts after this */
};

static bool goes_by_number(const struct rank *rank)
{
    return rank->label != rank->path;
}

/* How many ranks, from the first, have consecutive numbers. */
static size_t run_length(const struct rank *const *ranks, size_t count)
{
    size_t length = 1;
    while (length < count && goes_by_number(ranks[0]) && goes_by_number(ranks[length]) &&
           ranks[length]->number - 1 == ranks[length - 1]->number)
        length++;
    return length;
}

struct rank_list rank_list_of(const struct rank *const *ranks, size_t count)
{
    struct rank_list rank_list = {""};
    size_t named = 0;
    for (size_t used = 0; named < count && used < FULL_BYTES; used = strlen(rank_list.text)) {
        const struct rank *rank = ranks[named];
        size_t length = run_length(ranks + named, count - named);
        char *end = rank_list.text + used;
        size_t room = sizeof rank_list.text - used;
        const char *lead = named > 0 ? ", " : count > 1 ? "ranks " : "rank ";
        if (!goes_by_number(rank))
            snprintf(end, room, "%s%.150s", named > 0 ? lead : "", rank->path);
        else if (length == 1)
            snprintf(end, room, "%s%" PRId64, lead, rank->number);
        else
            snprintf(end, room, "%s%" PRId64 "-%" PRId64, lead, rank->number,
                     ranks[named + length - 1]->number);
        named += length;
    }
    size_t used = strlen(rank_list.text);
    if (named < count)
        snprintf(rank_list.text + used, sizeof rank_list.text - used, " and %s more",
                 count_text((int64_t)(count - named)).text);
    return rank_list;
}

static void numbering_check(struct section *notes, const struct job *job)
{
    int64_t previous = -1, missing = 0, first_missing = UNKNOWN, first_shared = UNKNOWN;
    for (size_t i = 0; i < job->rank_count && is_known(job->ranks[i]->number); i++) {
        int64_t number = job->ranks[i]->number;
        if (number == previous) {
            first_shared = known_or(first_shared, number);
        } else if (number - 1 > previous) {
            first_missing = known_or(first_missing, previous + 1);
            missing += number - 1 - previous;
        }
        previous = number;
    }
    if (missing > 0)
        warning_add(notes,
                    "there is no trace of %s rank%s below %" PRId64 ", starting with rank %" PRId64,
                    count_text(missing).text, plural(missing), previous, first_missing);
    if (is_known(first_shared))
        warning_add(notes,
                    "several traces are of rank %" PRId64
                    ": they may be of its children, or of different runs",
                    first_shared);
}

static size_t left_out_list(const struct job *job, bool has_step, const struct rank **ranks)
{
    size_t count = 0;
    for (size_t i = 0; i < job->rank_count; i++)
        if (!job->ranks[i]->is_compared && (job->ranks[i]->step != NULL) == has_step)
            ranks[count++] = job->ranks[i];
    return count;
}

static const struct diagnostic *caveat_find(struct caveats caveats, const char *code)
{
    for (size_t i = 0; i < caveats.count; i++)
        if (strcmp(caveats.items[i].code, code) == 0)
            return &caveats.items[i];
    return NULL;
}

/* Each code gets one line, with its first message and all the ranks that have it. */
static void caveats_check(struct section *notes, const struct job *job, const struct rank **ranks)
{
    struct caveats told = {0};
    size_t capacity = 0;
    for (size_t i = 0; i < job->rank_count; i++) {
        for (size_t k = 0; k < job->ranks[i]->caveats.count; k++) {
            struct diagnostic caveat = job->ranks[i]->caveats.items[k];
            if (caveat_find(told, caveat.code))
                continue;
            size_t count = 0;
            for (size_t other = i; other < job->rank_count; other++)
                if (caveat_find(job->ranks[other]->caveats, caveat.code))
                    ranks[count++] = job->ranks[other];
            caveat.subject = NULL;
            caveat.count = 1;
            caveat_line_add(notes, &caveat, rank_list_of(ranks, count).text);
            APPEND(told.items, told.count, capacity) = caveat;
        }
    }
    free(told.items);
}

static void stalls_check(struct section *notes, const struct job *job, const struct rank **ranks)
{
    size_t count = 0;
    for (size_t i = 0; i < job->rank_count; i++)
        if (job->ranks[i]->recording.is_stalled)
            ranks[count++] = job->ranks[i];
    if (count > 0)
        warning_add(notes,
                    "%s: stalls of 1 ms or more hit changing kernels, as on a shared GPU. They "
                    "count as the time of those kernels",
                    rank_list_of(ranks, count).text);
}

void job_warnings_add(struct section *notes, const struct job *job)
{
    numbering_check(notes, job);
    const struct rank **ranks = memory_array(job->rank_count, sizeof *ranks);
    size_t count = left_out_list(job, false, ranks);
    if (count > 0)
        warning_add(notes, "left out for having nothing that matches %s: %s",
                    job_request_text(&job->request).text, rank_list_of(ranks, count).text);
    count = left_out_list(job, true, ranks);
    if (count > 0)
        warning_add(notes,
                    "left out for having another step (%s%s): %s; --step or --kind chooses one",
                    count > 1 ? "such as " : "", ranks[0]->step, rank_list_of(ranks, count).text);
    stalls_check(notes, job, ranks);
    caveats_check(notes, job, ranks);
    free(ranks);
}
