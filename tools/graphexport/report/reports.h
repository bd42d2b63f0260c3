/* The builders, each in the file of its report's name. Each returns a new document, which borrows
 * nothing, for document_write(). */
#ifndef GRAPHEXPORT_REPORT_REPORTS_H
#define GRAPHEXPORT_REPORT_REPORTS_H

#include "analysis/check/findings.h"
#include "analysis/critical_path.h"
#include "analysis/diff/diff.h"
#include "analysis/headroom/headroom.h"
#include "analysis/headroom/what_if.h"
#include "analysis/ranks/straggler.h"
#include "analysis/source/kernels.h"
#include "analysis/stats/stats.h"
#include "analysis/summary.h"
#include "report/render.h"

/* With `keeps_step`, JSON's `step` is an object also where nothing repeats. */
struct document *summary_document(const struct summary *summary, bool keeps_step,
                                  const struct report_options *options);
struct document *stats_document(const struct stats *stats, const struct report_options *options);
struct document *critical_path_document(const struct critical_path *path,
                                        const struct selection *selection,
                                        const struct report_options *options);
struct document *check_document(const struct findings *findings,
                                const struct report_options *options);
struct document *headroom_document(const struct headroom *headroom, const struct what_if *what_if,
                                   const struct report_options *options);
struct document *diff_document(const struct diff *diff, const struct report_options *options);
struct document *ranks_document(const struct job *job, const struct straggler *straggler,
                                const struct report_options *options);

/* Of a job of one trace: that rank with its times in each scope, as one line of JSON. */
struct document *rank_document(const struct job *job);

struct source_options {
    bool with_lines; /* each kernel's listing, instead of a table of the kernels */
    bool with_ptx;   /* in JSON */
};

/* The selection's depth counts levels of inlined code. NULL on failure. */
struct document *source_document(const struct trace *trace, const struct selection *selection,
                                 const struct kernel_list *list,
                                 const struct source_options *source,
                                 const struct report_options *options, struct error *err);

/* One kernel of that report, with its own lines only. NULL on failure. */
struct document *listing_document(const struct trace *trace, const struct function *function,
                                  struct error *err);

struct tree_options {
    bool fold;
    bool labels_op; /* work is named by its operation */
};

/* --top keeps the rows with most GPU time. With no --top, --depth or --scope, text that would not
 * fit on a screen is folded and cut in that way. */
struct document *tree_document(const struct node_times *times, const struct selection *selection,
                               const struct tree_options *tree_options,
                               const struct report_options *options);

#endif
