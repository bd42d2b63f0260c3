#include "report/rank_warnings.h"

#include "analysis/ranks/rank_list.h"
#include "base/units.h"
#include "report/line.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct warnings {
    const struct output *output;
    const struct job *job;
    const struct rank **concerned; /* room for every rank */
    bool has_begun;
};

/* The output, ready for a line. */
static const struct output *line_begin(struct warnings *warnings)
{
    if (!warnings->has_begun)
        fputc('\n', warnings->output->file);
    warnings->has_begun = true;
    return warnings->output;
}

static void numbering_check(struct warnings *warnings)
{
    const struct job *job = warnings->job;
    int64_t previous = -1;
    int64_t missing = 0;
    int64_t first_missing = UNKNOWN;
    int64_t first_shared = UNKNOWN;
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
        line_print(line_begin(warnings), STYLE_YELLOW,
                   "warning: there is no trace of %s rank%s below %" PRId64
                   ", starting with rank %" PRId64,
                   count_text(missing).text, plural(missing), previous, first_missing);
    if (is_known(first_shared))
        line_print(line_begin(warnings), STYLE_YELLOW,
                   "warning: several traces are of rank %" PRId64
                   ": they may be of its children, or of different runs",
                   first_shared);
}

static size_t left_out_gather(struct warnings *warnings, bool has_step)
{
    const struct job *job = warnings->job;
    size_t count = 0;
    for (size_t i = 0; i < job->rank_count; i++)
        if (!job->ranks[i]->is_compared && (job->ranks[i]->step != NULL) == has_step)
            warnings->concerned[count++] = job->ranks[i];
    return count;
}

static void steps_check(struct warnings *warnings)
{
    size_t count = left_out_gather(warnings, false);
    if (count > 0)
        line_print(line_begin(warnings), STYLE_YELLOW,
                   "warning: left out for having no scope that matches --step: %s",
                   rank_list_of(warnings->concerned, count).text);
    count = left_out_gather(warnings, true);
    if (count > 0)
        line_print(line_begin(warnings), STYLE_YELLOW,
                   "warning: left out for having another step (%s%s): %s; --step chooses one",
                   count > 1 ? "such as " : "", warnings->concerned[0]->step,
                   rank_list_of(warnings->concerned, count).text);
}

static const char *field(const json_t *caveat, const char *key)
{
    return json_string_value(json_object_get(caveat, key));
}

/* Each code with the first caveat that has it, and the order of each rank that has it. */
static json_t *caveats_group(const struct job *job)
{
    json_t *by_code = json_object();
    for (size_t i = 0; i < job->rank_count; i++) {
        size_t index;
        json_t *caveat;
        json_array_foreach (job->ranks[i]->caveats, index, caveat) {
            const char *code = field(caveat, "code");
            if (!json_object_get(by_code, code))
                json_object_set_new(by_code, code, json_pack("{sO s[]}", "first", caveat, "ranks"));
            json_array_append_new(json_object_get(json_object_get(by_code, code), "ranks"),
                                  json_integer((json_int_t)i));
        }
    }
    return by_code;
}

static void caveat_write(struct warnings *warnings, const json_t *group)
{
    const json_t *orders = json_object_get(group, "ranks");
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(orders); i++) {
        const struct rank *rank =
            warnings->job->ranks[json_integer_value(json_array_get(orders, i))];
        if (count == 0 || warnings->concerned[count - 1] != rank)
            warnings->concerned[count++] = rank;
    }
    const json_t *first = json_object_get(group, "first");
    bool is_note = strcmp(field(first, "severity"), "note") == 0;
    line_print(line_begin(warnings), is_note ? STYLE_CYAN : STYLE_YELLOW, "%s: %s: %s [%s]",
               is_note ? "note" : "warning", rank_list_of(warnings->concerned, count).text,
               field(first, "message"), field(first, "code"));
}

void job_write_warnings(const struct output *output, const struct job *job)
{
    struct warnings warnings = {
        .output = output,
        .job = job,
        .concerned = memory_array(job->rank_count, sizeof *warnings.concerned),
    };
    numbering_check(&warnings);
    steps_check(&warnings);
    json_t *by_code = caveats_group(job);
    for (void *at = json_object_iter(by_code); at; at = json_object_iter_next(by_code, at))
        caveat_write(&warnings, json_object_iter_value(at));
    json_decref(by_code);
    free(warnings.concerned);
}
