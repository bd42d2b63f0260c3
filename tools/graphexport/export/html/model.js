// The page's data as objects: runs hold graphs, and a graph is a tree of items.
/* global find */
/* exported report, legend, sumOf, meanOf, largestOf, tablesJoin, tableOf */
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

function largestOf(list, valueOf) {
    return list.reduce((best, entry) => (valueOf(entry) > valueOf(best) ? entry : best));
}

// A scope, an owner, a branch, a piece of work, or a graph's root. Unknown figures are null.
class Item {
    constructor(graph, serial, row) {
        let originalOrFacts, title, extras;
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
            extras,
            this.samples,
        ] = row;
        this.graph = graph;
        this.serial = serial;
        this.extras = extras ?? {};

        // Items that fold into one, as the same kernel of equal layers, share their first one.
        this.first =
            typeof originalOrFacts === "number" ? graph.items[originalOrFacts].first : this;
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

    // Its title, with what that leaves to the scope around it: model.layers.0.mlp for mlp.
    get name() {
        return this.extras.name ?? this.title;
    }

    get layer() {
        return [...this.ancestors, this].find((outer) => outer.facts.kind === "layer");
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

// Gives each row of the document's tables its `values`, which are its object in the document's
// JSON. Returns the tables.
function tablesJoin(document) {
    const tables = (document?.blocks ?? []).filter((block) => block.rows);
    for (const { key, rows } of tables)
        rows.forEach((row, index) => (row.values = document[key]?.[index] ?? {}));
    return tables;
}

// The table that has this key in the document's JSON.
function tableOf(document, key) {
    return document?.blocks.find((block) => block.rows && block.key === key);
}

class Run {
    constructor(data, index) {
        Object.assign(this, data, { index, itemByNode: new Map() });
        this.graphs = data.graphs.map((graph) => new Graph(this, graph));
        this.mainGraph = this.graphs[0]; // where most of a step's time lies
        this.graphs.sort((left, right) => left.id - right.id);
        this.graphById = new Map(this.graphs.map((graph) => [graph.id, graph]));
        this.places = [];
        for (const document of [this.summary, this.headroom, this.check])
            for (const table of tablesJoin(document))
                for (const row of table.rows) row.place = this.placeOfRow(row, table);
        this.findings = tableOf(this.check, "findings")?.rows ?? [];
    }

    kindNamed(name) {
        return this.kinds.find((kind) => kind.name === name);
    }

    // A place is where a part of the report leads: one item or a group. Null if it has no items.
    placeAdd(title, items, main = items[0]) {
        if (items.length === 0) return null;
        this.places.push({ index: this.places.length, title, items, main });
        return this.places.at(-1);
    }

    placeOfRow({ node_ids: ids, graph_id: graphId, values, cells, lines }, { columns }) {
        const items = (ids.length > 0 ? ids : [values.node_id])
            .map((id) => this.itemByNode.get(id))
            .filter(Boolean);
        if (items.length === 0 && this.graphById.has(graphId))
            items.push(this.graphById.get(graphId).root);
        const title = cells ? `${columns[0].label} ${cells[0]}` : lines[0]?.text;
        return this.placeAdd(title, items, this.itemByNode.get(values.node_id));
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
