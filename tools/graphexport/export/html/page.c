#include "export/html/page.h"

#include "report/reports.h"

#include <string.h>

extern const char export_html_page_html[], export_html_theme_css[], export_html_page_css[],
    export_html_report_css[], export_html_panels_css[], export_html_charts_css[];
extern const char export_html_text_js[], export_html_dom_js[], export_html_model_js[],
    export_html_state_js[], export_html_blocks_js[], export_html_wall_js[], export_html_plots_js[],
    export_html_summary_js[], export_html_changes_js[], export_html_bars_js[],
    export_html_icicle_js[], export_html_timeline_js[], export_html_graph_js[],
    export_html_search_js[], export_html_table_js[], export_html_source_js[],
    export_html_details_js[], export_html_main_js[];

static const char *const styles[] = {
    export_html_theme_css,  export_html_page_css,   export_html_report_css,
    export_html_panels_css, export_html_charts_css,
};

/* Each follows those that it needs to start. */
static const char *const scripts[] = {
    export_html_text_js,    export_html_dom_js,    export_html_model_js,  export_html_state_js,
    export_html_blocks_js,  export_html_wall_js,   export_html_plots_js,  export_html_summary_js,
    export_html_changes_js, export_html_bars_js,   export_html_icicle_js, export_html_timeline_js,
    export_html_graph_js,   export_html_search_js, export_html_table_js,  export_html_source_js,
    export_html_details_js, export_html_main_js,
};

/* JSON has a '<' only inside strings. With none left, no name can end the <script> element. */
static int chunk_write(const char *chunk, size_t size, void *out)
{
    for (size_t i = 0; i < size; i++) {
        if (chunk[i] == '<')
            fputs("\\u003c", out);
        else
            putc_unlocked(chunk[i], out);
    }
    return 0;
}

/* Writes the template up to `marker`, and returns what follows that. */
static const char *template_write(FILE *out, const char *template, const char *marker)
{
    const char *found = strstr(template, marker);
    fwrite(template, 1, (size_t)(found - template), out);
    return found + strlen(marker);
}

static void template_fill(FILE *out, const json_t *data)
{
    const char *rest = template_write(out, export_html_page_html, "<!-- styles -->");
    for (size_t i = 0; i < ARRAY_COUNT(styles); i++)
        fprintf(out, "<style>\n%s</style>\n", styles[i]);

    rest = template_write(out, rest, "<!-- scripts -->");
    fputs("<script id=\"data\" type=\"application/json\">", out);
    json_dump_callback(data, chunk_write, out, JSON_COMPACT | JSON_REAL_PRECISION(12));
    fputs("</script>\n", out);
    for (size_t i = 0; i < ARRAY_COUNT(scripts); i++)
        fprintf(out, "<script>\n%s</script>\n", scripts[i]);
    fputs(rest, out);
}

/* Takes over `runs`, `diff` and `layouts`. Writes nothing if `err` is set. */
static bool page_finish(FILE *out, json_t *runs, json_t *diff, struct layouts *layouts,
                        const struct error *err)
{
    json_t *data = json_pack("{so so}", "runs", runs, "diff", diff);
    if (!error_is_set(err)) {
        struct error layout_err = {0};
        json_t *placed = layouts_compute(layouts, &layout_err);
        if (!placed)
            message_print("the page has no pictures of graphs: %s", layout_err.message);
        json_object_set_new(data, "layouts", placed ? placed : json_null());
        json_object_set_new(data, "layout_error", json_text(placed ? NULL : layout_err.message));
        template_fill(out, data);
    }
    layouts_free(layouts);
    json_decref(data);
    return !error_is_set(err);
}

bool page_write(FILE *out, const struct run *run, struct error *err)
{
    struct layouts layouts = {0};
    json_t *runs = json_pack("[o]", run_json(run, &layouts, err));
    return page_finish(out, runs, json_null(), &layouts, err);
}

static void id_pair_add(json_t *pairs, const struct node *left, const struct node *right)
{
    json_array_append_new(pairs, json_pack("[oo]", json_known(left->id), json_known(right->id)));
}

/* [node id in A, node id in B] for each piece of work that both runs have. */
static json_t *pairs_json(const struct diff *diff)
{
    json_t *pairs = json_array();
    for (size_t i = 0; i < diff->comparison_count; i++) {
        const struct diff_side *side = diff->comparisons[i].sides[SIDE_B];
        for (const struct work *work = side->work; work < side->work + side->work_count; work++)
            if (work->match)
                id_pair_add(pairs, work->match->node, work->node);
    }
    return pairs;
}

/* [node id, id of the node that is compared in its place] for the work of a graph's other
 * versions. */
static json_t *stand_ins_json(const struct diff *diff, enum side_name name)
{
    json_t *pairs = json_array();
    for (size_t i = 0; i < diff->comparison_count; i++) {
        const struct diff_side *side = diff->comparisons[i].sides[name];
        for (size_t k = 0; k < side->trace->node_count; k++) {
            const struct node *node = &side->trace->nodes[k];
            if (side->by_node[k] && side->by_node[k]->node->graph != node->graph)
                id_pair_add(pairs, node, side->by_node[k]->node);
        }
    }
    return pairs;
}

/* With all rows, as the page marks the work of every change. */
static json_t *diff_json(const struct diff *diff)
{
    json_t *object =
        document_blocks_json(diff_document(diff, &(struct report_options){.top = REPORT_ALL_ROWS}));
    json_object_set_new(object, "pairs", pairs_json(diff));
    json_object_set_new(
        object, "stand_ins",
        json_pack("[oo]", stand_ins_json(diff, SIDE_A), stand_ins_json(diff, SIDE_B)));
    return object;
}

/* B goes first: the page opens on it, and the budget for layouts may not last for both. */
bool page_write_diff(FILE *out, const struct diff *diff, struct error *err)
{
    struct layouts layouts = {0};
    json_t *runs = json_array();
    for (int side = SIDE_B; side >= SIDE_A; side--) {
        const struct steps *steps = diff->runs[side].steps;
        struct selection *all = selection_create(steps->trace, &(struct filter){0}, err);
        struct node_times *times = all ? node_times_create(steps, err) : NULL;
        if (times)
            json_array_insert_new(runs, 0,
                                  run_json(&(struct run){times, steps, all}, &layouts, err));
        node_times_free(times);
        selection_free(all);
    }
    return page_finish(out, runs, diff_json(diff), &layouts, err);
}
