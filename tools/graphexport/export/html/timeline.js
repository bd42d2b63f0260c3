// One replay, or one step of the eager graph: its layers, its critical path and its streams.
/* global find, fill, notice, durationText, dotted, state, addView, BarChart */
/* exported timeline */
"use strict";

const UNSTEADY_RATIO = 1.25;

// Neighbours that lie in one layer make one bar of it.
function layerBars(bars) {
    const layers = [];
    for (const { item, start, end } of bars) {
        const layer = item.ancestors.find((outer) => outer.facts.kind === "layer");
        const last = layers.at(-1);
        if (layer && last?.item === layer) last.end = Math.max(last.end, end);
        else if (layer) layers.push({ item: layer, start, end });
    }
    return layers;
}

class Timeline extends BarChart {
    constructor(panel) {
        super(panel, true);
        this.panel = panel;
        this.bars = [];
    }

    showGraph() {
        const {
            streams,
            executions,
            title,
            median_of,
            span_ns,
            path_ns,
            summed_ns,
            mean_ns,
            remark,
        } = state.graph.timeline;
        this.bars = executions
            .map(([nodeId, stream, start, durationNs, isCritical, slackNs]) => ({
                item: state.run.itemByNode.get(nodeId),
                end: start + durationNs,
                stream,
                start,
                isCritical,
                slackNs,
            }))
            .filter((bar) => bar.item)
            .sort((left, right) => left.start - right.start);

        const streamRows = streams.map((name) => ({ name, bars: [] }));
        for (const bar of this.bars) streamRows[bar.stream].bars.push(bar);
        const critical = this.bars
            .filter((bar) => bar.isCritical)
            .map((bar) => ({ ...bar, colour: "--critical", isThin: true }));
        const rows = [
            { name: "layers", bars: layerBars(this.bars) },
            { name: "critical path", bars: critical },
            ...streamRows,
        ];
        this.show(
            rows.filter((row) => row.bars.length > 0),
            span_ns || 1,
        );
        fill(
            this.panel.querySelector(".about"),
            this.bars.length > 0 &&
                dotted(
                    title,
                    median_of > 1 && `the median of ${median_of}`,
                    `${durationText(span_ns)} from start to end`,
                    path_ns != null && `${durationText(path_ns)} of work on the critical path`,
                ),
        );
        const leftOut = executions.length - this.bars.length;
        notice(
            this.panel,
            dotted(
                remark,
                leftOut > 0 && `Outside --graph or --scope, and so not drawn: ${leftOut}`,
                mean_ns > UNSTEADY_RATIO * summed_ns &&
                    `Runs differ: this one has ${durationText(summed_ns)} of GPU work, and the mean is ${durationText(mean_ns)}`,
            ),
        );
    }

    describe(bar) {
        return [
            `${durationText(bar.end - bar.start)}, from ${durationText(bar.start)}`,
            this.slackText(bar),
        ];
    }

    slackText(bar) {
        if (bar?.isCritical) return "on the critical path";
        return bar?.slackNs != null && `${durationText(bar.slackNs)} of slack`;
    }

    // How the item stands to the critical path, if it runs in the timeline.
    slackOf(item) {
        const own = this.bars.filter((bar) => bar.item === item);
        return this.slackText(own.find((bar) => bar.isCritical) ?? own[0]);
    }
}

const timeline = new Timeline(find("#timeline"));
addView(timeline);
