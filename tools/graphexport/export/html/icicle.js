// GPU time by scope: each item is as wide as its time, under the one that holds it.
/* global find, html, fill, swatch, notice, durationText, percentText, counted, dotted, legend,
   state, addView, BarChart */
"use strict";

class Icicle extends BarChart {
    showGraph() {
        const { root, facts, work } = state.graph;
        const rows = [];
        const place = (item, start) => {
            (rows[item.depth] ??= { bars: [] }).bars.push({
                item,
                start,
                end: start + item.totalNs,
            });
            for (const child of item.children.filter((inner) => inner.totalNs > 0)) {
                place(child, start);
                start += child.totalNs;
            }
        };
        if (root.totalNs > 0) place(root, 0);
        this.show(rows, root.totalNs);
        notice(this.panel, rows.length === 0 && "No node of this graph was timed.");
        fill(this.panel.querySelector(".about"), dotted("over the whole run", facts));

        const present = new Set(work.filter((item) => item.totalNs > 0).map((item) => item.series));
        const entries = [...legend].filter(([series]) => present.has(series));
        if (entries.length < present.size) entries.push(["other", "--other"]);
        fill(
            this.panel.querySelector(".legend"),
            entries.map(([series, colour]) =>
                html("li", { class: "clip" }, swatch(colour), series),
            ),
        );
    }

    describe({ item }) {
        return [
            item.path,
            dotted(
                percentText(item.share),
                `${durationText(item.totalNs, item.estimated)} in all`,
                item.runs > 0 && counted(item.runs, "run"),
            ),
        ];
    }
}

const icicle = new Icicle(find("#icicle"), false);
addView(icicle);
