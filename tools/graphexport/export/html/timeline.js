// One step or replay: its layers, its critical path, its streams, why the GPU was idle, and what
// the host did meanwhile. Times count from the step's start.
/* global find, html, fill, idleLegend, notice, unbroken, durationText, clipped, dotted, state,
   countText, select, jump, addView, BarChart */
/* exported timeline */
"use strict";

const UNSTEADY_RATIO = 1.25;
const MAX_HOST_LEVELS = 7;

const byStart = (left, right) => left.start - right.start || right.end - left.end;
const slowStepName = (number) => (number == null ? null : `slow step ${countText(number)}`);

// A row for each name that `nameOf` gives a bar.
function rowsBy(bars, nameOf) {
    const rows = new Map();
    for (const bar of bars) {
        const name = nameOf(bar);
        if (!rows.has(name)) rows.set(name, { name, bars: [] });
        rows.get(name).bars.push(bar);
    }
    return [...rows.values()];
}

// Neighbours that lie in one layer make one bar of it.
function layerBars(bars) {
    const layers = [];
    for (const { item, launch, start, end } of bars) {
        const layer = item.layer ?? launch?.layer;
        const last = layers.at(-1);
        if (layer && last?.item === layer) last.end = Math.max(last.end, end);
        else if (layer) layers.push({ item: layer, launch, start, end });
    }
    return layers;
}

// One of a run's `timelines`, as bars. The page's --graph or --scope may leave out their items.
class StepBars {
    constructor(run, data) {
        Object.assign(this, { idle: [], calls: [], scopes: [] }, data, { run });
        this.work = this.executions
            .map(([id, launchId, stream, start, ns, isCritical, slackNs]) => ({
                ...this.barOf(id, start, ns),
                launch: run.itemByNode.get(launchId),
                stream: this.streams[stream],
                isCritical,
                slackNs,
            }))
            .filter((bar) => bar.item)
            .sort(byStart);
        const critical = this.work
            .filter((bar) => bar.isCritical)
            .map((bar) => ({ ...bar, colour: "--critical", isThin: true }));
        const calls = this.calls
            .map(([id, start, ns]) => ({ ...this.barOf(id, start, ns), isHost: true }))
            .filter((bar) => bar.item);
        this.rows = [
            { name: "layers", bars: layerBars(this.work) },
            { name: "critical path", bars: critical },
            ...rowsBy(this.work, (bar) => bar.stream),
            ...this.idleRows(),
            {
                name: "host calls",
                bars: calls.sort(byStart).map((bar) => ({ ...bar, colour: "--other" })),
            },
            ...this.scopeRows(),
        ].filter((row) => row.bars.length > 0);
        this.all = this.rows.flatMap((row) => row.bars);
    }

    barOf(nodeId, startNs, ns) {
        const start = startNs - (this.start_ns ?? 0);
        return { item: this.run.itemByNode.get(nodeId), start, end: start + ns };
    }

    // Neighbours of one cause differ in their scope, so each leads to its own.
    idleRows() {
        const hasDevices = this.idle.some(([, device]) => device !== this.idle[0][1]);
        const bars = this.idle.map(([id, device, start, ns, cause, line]) => ({
            ...this.barOf(id, start, ns),
            title: cause,
            colour: `--idle-${cause}`,
            device,
            line,
        }));
        return rowsBy(bars, ({ device }) => (hasDevices ? `GPU ${device} idle` : "GPU idle"));
    }

    // Each thread has a row for each level of the scopes that are open at once.
    scopeRows() {
        const bars = this.scopes
            .map(([id, thread, start, ns]) => ({
                ...this.barOf(id, start, ns),
                thread,
                isHost: true,
            }))
            .filter((bar) => bar.item)
            .sort(byStart);
        const threads = rowsBy(bars, (bar) => bar.thread);
        return threads.flatMap((thread, index) => {
            const name = threads.length > 1 ? `host thread ${index + 1}` : "host scopes";
            const levels = [];
            for (const bar of thread.bars) {
                const free = levels.findIndex((level) => level.bars.at(-1).end <= bar.start);
                if (free >= 0) levels[free].bars.push(bar);
                else if (levels.length < MAX_HOST_LEVELS)
                    levels.push({ name: levels.length === 0 ? name : "", bars: [bar] });
                else this.hasDeeperScopes = true;
            }
            return levels;
        });
    }

    has(item) {
        return this.all.some((bar) => bar.item && item.holds(bar.item));
    }

    get caption() {
        return dotted(
            this.title,
            slowStepName(this.number),
            this.median_of > 1 && `the median of ${this.median_of}`,
            `${durationText(this.wall_ns ?? this.span_ns)} from start to end`,
            this.path_ns != null && `${durationText(this.path_ns)} of work on the critical path`,
        );
    }

    get caveats() {
        const leftOut = this.executions.length - this.work.length;
        const meanNs = this.run.kinds.find(({ index }) => index === this.kind)?.wall_ns;
        const differing = (words, ownNs, usualNs) =>
            usualNs > UNSTEADY_RATIO * ownNs &&
            `${words} ${durationText(ownNs)}, and the mean is ${durationText(usualNs)}`;
        return dotted(
            this.remark,
            differing("Steps differ: this one takes", this.wall_ns, meanNs),
            leftOut > 0 && `Outside --graph or --scope, and so not drawn: ${leftOut}`,
            differing("Runs differ: the GPU work of this one takes", this.summed_ns, this.mean_ns),
            this.idle_estimated && this.idle.length > 0 && "The causes of idle time are estimated",
            this.hasDeeperScopes && `The host's scopes are drawn ${MAX_HOST_LEVELS} levels deep`,
        );
    }
}

class Timeline extends BarChart {
    constructor(panel) {
        super(panel, true);
        this.choice = panel.querySelector("select");
        this.choice.addEventListener("change", () => select(this.open(this.choice.selectedIndex)));
        this.step = null;
    }

    stepAt(index) {
        return (this.steps[index] ??= new StepBars(state.run, state.run.timelines[index]));
    }

    showRun() {
        const { timelines, kinds, graphById } = state.run;
        const nameOf = ({ kind, graph_id: id, number }) =>
            slowStepName(number) ??
            kinds.find(({ index }) => index === kind)?.name ??
            graphById.get(id)?.root.title;
        Object.assign(this, { steps: [], step: null });
        fill(
            this.choice,
            timelines.map((own) => html("option", {}, clipped(nameOf(own) ?? "", 60))),
        ).hidden = timelines.length < 2;
    }

    // Stays on its step while that has the selection, else turns to the first that has.
    showSelection() {
        const { selected, graph, run } = state;
        if (!this.step?.has(selected) && !this.isChosen) {
            const index = run.timelines.findIndex(
                (own, place) =>
                    own.graph_id === graph.id ||
                    (own.kind != null && this.stepAt(place).has(selected)),
            );
            if (index >= 0 || !this.step) this.showStep(Math.max(index, 0));
        }
        this.isChosen = false;
        super.showSelection();
    }

    showStep(index) {
        const step = this.stepAt(index);
        if (step === this.step) return;
        this.step = step;
        this.choice.selectedIndex = index;
        const least = step.all.reduce((ns, bar) => Math.min(ns, bar.start), 0);
        const most = step.all.reduce((ns, bar) => Math.max(ns, bar.end), step.wall_ns ?? 1);
        this.show(step.rows, Math.max(most, 1), least);
        fill(this.panel.querySelector(".about"), step.work.length > 0 && unbroken(step.caption));
        const causes = step.idle.map(([, , , , cause]) => cause);
        fill(this.panel.querySelector(".legend"), idleLegend(causes));
        notice(
            this.panel,
            dotted(step.caveats, least < 0 && "The shaded time belongs to other steps on the GPU"),
        );
    }

    // Shows a step. Returns what to select with it: the graph in which most of its work lies.
    open(index) {
        this.showStep(index);
        const { work, graph_id: id } = this.step;
        const graph = state.run.graphById.get(id) ?? work[work.length >> 1]?.item.graph;
        this.isChosen = true;
        return (graph ?? state.graph).root;
    }

    // Brings all of a step into sight. Without a `place`, nothing in it is selected.
    jumpTo(index, place) {
        const root = this.open(index);
        this.fit();
        jump(place ?? { items: [root] }, "#timeline");
    }

    // -1 if that kind of step has no timeline.
    indexOfKind(kind) {
        return state.run.timelines.findIndex((own) => kind != null && own.kind === kind);
    }

    // What shows the timeline at that index; null for -1.
    showerAt(index) {
        return index >= 0 ? () => this.jumpTo(index) : null;
    }

    // What shows a step of that kind; null if the page has none.
    showerOfKind(kind) {
        return this.showerAt(this.indexOfKind(kind));
    }

    // What shows the step with that number itself; null if the page lacks it.
    showerOfStep(number) {
        return this.showerAt(state.run.timelines.findIndex((own) => own.number === number));
    }

    // Shows a step of the kind with this name, by default the main one. `place` may be null.
    showIdle(place, kindName) {
        this.jumpTo(Math.max(this.indexOfKind(state.run.kindNamed(kindName)?.index), 0), place);
    }

    // The host may begin a step while the GPU is still at those before it.
    drawFrame(pen, paint) {
        const xOf = (ns) => this.left + Math.max(ns - this.from, 0) / this.nsPerPixel;
        paint("--page");
        pen.fillRect(this.left, this.top, xOf(0) - this.left, this.canvas.clientHeight);
        super.drawFrame(pen, paint);
    }

    describe(bar) {
        const time = `${durationText(bar.end - bar.start)}, from ${durationText(bar.start)}`;
        if (!bar.title)
            return [bar.item.path, bar.isHost ? `${time}, on the host` : time, this.slackText(bar)];
        return [
            `the GPU is idle for ${time}`,
            bar.item && `the host is in ${bar.item.name}`,
            bar.line,
        ];
    }

    slackText(bar) {
        if (bar?.isCritical) return "on the critical path";
        return bar?.slackNs != null && `${durationText(bar.slackNs)} of slack`;
    }

    // How the item stands to the critical path, if it runs in the timeline.
    slackOf(item) {
        const own = this.step.work.filter((bar) => bar.item === item);
        return this.slackText(own.find((bar) => bar.isCritical) ?? own[0]);
    }
}

const timeline = new Timeline(find("#timeline"));
addView(timeline);
