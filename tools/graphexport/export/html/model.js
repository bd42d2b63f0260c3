// The page's data as objects: runs hold graphs, and a graph is a tree of items.
/* global find */
/* exported report, legend, sumOf, meanOf */
"use strict";

const SERIES_COUNT = 8;

// Null if no value is known, as in SQL.
function sumOf(list, valueOf) {
    let sum = null;
    for (const entry of list) {
        const value = valueOf(entry);
        if (value != null) sum += value;
    }
    return sum;
}

// The mean run of several items; null if none was measured.
function meanOf(items) {
    const timed = items.filter((item) => item.meanNs != null);
    const runs = sumOf(timed, (item) => item.runs);
    return runs > 0 ? sumOf(timed, (item) => item.meanNs * item.runs) / runs : null;
}

// A scope, an owner, a branch, a piece of work, or a graph's root. Unknown figures are null.
class Item {
    constructor(graph, serial, row) {
        let originalOrFacts, title;
        [
            this.nodeId,
            this.span,
            originalOrFacts,
            title,
            this.runs,
            this.totalNs,
            this.meanNs,
            this.estimated,
            this.hostNs,
            this.timedCount,
            this.minNs,
            this.maxNs,
            this.samples,
        ] = row;
        this.graph = graph;
        this.serial = serial;

        // Items that fold into one, as the same kernel of equal layers, share their first one.
        this.first = typeof originalOrFacts === "number" ? graph.items[originalOrFacts].first : this;
        this.facts = this.first === this ? originalOrFacts : this.first.facts;
        this.title = title ?? this.first.title;
        this.instances = this.first === this ? [] : this.first.instances;
        this.instances.push(this);

        this.parent = graph.items[serial - 1] ?? null;
        while (this.parent && !this.parent.holds(this)) this.parent = this.parent.parent;
        this.depth = this.parent ? this.parent.depth + 1 : 0;
        this.children = [];
        this.parent?.children.push(this);
        this.kernelCount = 0;
    }

    get share() {
        return this.graph.shareOf(this.totalNs);
    }

    get function() {
        return this.graph.run.functions[this.facts.function_id];
    }

    // The graph that it replays, if that is in the page.
    get target() {
        return this.graph.run.graphById.get(this.facts.target_graph_id);
    }

    // What its colour stands for; undefined for a plain scope.
    get series() {
        const { category, op } = this.facts;
        return category ?? (this.children.length > 0 ? undefined : (op ?? this.title));
    }

    // The name of a CSS variable.
    get colour() {
        return this.series === undefined ? "--scope" : (legend.get(this.series) ?? "--other");
    }

    // Outermost first, the root included.
    get ancestors() {
        const list = [];
        for (let outer = this.parent; outer; outer = outer.parent) list.push(outer);
        return list.reverse();
    }

    get path() {
        return this.ancestors
            .slice(1)
            .map((outer) => outer.title)
            .join("/");
    }

    // Whether `other` is this item or lies under it.
    holds(other) {
        return (
            other.graph === this.graph &&
            other.serial >= this.serial &&
            other.serial < this.serial + this.span
        );
    }
}

class Graph {
    constructor(run, data) {
        Object.assign(this, data, { run, items: [] });
        data.items.forEach((row, serial) => this.items.push(new Item(this, serial, row)));
        this.root = this.items[0];
        for (let serial = this.items.length - 1; serial > 0; serial--) {
            const item = this.items[serial];
            item.kernelCount += item.facts.kind === "kernel";
            item.parent.kernelCount += item.kernelCount;
            if (item.nodeId != null) run.itemByNode.set(item.nodeId, item);
        }
        this.work = this.items.filter(
            (item) =>
                item.parent &&
                item.children.length === 0 &&
                (item.totalNs != null || item.kernelCount > 0),
        );
    }

    shareOf(ns) {
        return ns != null && this.total_ns > 0 ? ns / this.total_ns : null;
    }
}

class Run {
    constructor(data, index) {
        Object.assign(this, data, { index, itemByNode: new Map() });
        this.graphs = data.graphs.map((graph) => new Graph(this, graph));
        this.mainGraph = this.graphs[0]; // where most of a step's time lies
        this.graphs.sort((left, right) => left.id - right.id);
        this.graphById = new Map(this.graphs.map((graph) => [graph.id, graph]));
        this.findings = data.check.findings.map((finding) => {
            const items = finding.node_ids.map((id) => this.itemByNode.get(id));
            if (items.length === 0) items.push(this.graphById.get(finding.graph_id)?.root);
            return { ...finding, items: items.filter(Boolean) };
        });
    }
}

// Gives colours to the series with most time in the main graphs, and then in the others.
function legendChoose(runs) {
    const weights = new Map();
    for (const run of runs) {
        for (const graph of run.graphs) {
            const weight = graph === run.mainGraph ? 1 : 0.01;
            for (const { series, share } of graph.work)
                weights.set(series, (weights.get(series) ?? 0) + weight * share);
        }
    }
    weights.delete("Other");
    const ranked = [...weights].sort((left, right) => right[1] - left[1]).slice(0, SERIES_COUNT);
    return new Map(ranked.map(([series], index) => [series, `--series-${index}`]));
}

const report = JSON.parse(find("#data").textContent);
report.runs = report.runs.map((data, index) => new Run(data, index));

const legend = legendChoose(report.runs);
