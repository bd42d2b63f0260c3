// The one selection that all views share. It also decides which run and graph they show.
/* global find, fill, clipped, tooltipHide, report */
/* exported state, select, jump, nearestOf, isMarked, selectFromAddress, addView */
"use strict";

const state = {
    run: null,
    graph: null,
    selected: null, // an item; the graph's root stands for none
    marked: new Set(), // further items that stand out, such as all launches of one kernel
    holders: new Set(), // those, and all that hold one
    group: null, // a place of several items, if all of it is selected; `selected` is one of them
};

const views = [];

// A view has any of showRun(), showGraph() and showSelection(), which are called in that order.
function addView(view) {
    views.push(view);
}

// Whether it is selected or marked, or lies in something that is.
function isMarked(item) {
    for (let outer = item; outer; outer = outer.parent)
        if (outer === state.selected || state.marked.has(outer)) return true;
    return false;
}

// Of several items, the first in the selection or else in its layer; failing that, `fallback`.
function nearestOf(items, fallback = items[0]) {
    const { selected } = state;
    const within = (outer) => outer?.parent && items.find((item) => outer.holds(item));
    return within(selected) || within(selected.layer) || fallback;
}

function stateShow(item, { marked = [], group = null }) {
    const changed = {
        showRun: item.graph.run !== state.run,
        showGraph: item.graph !== state.graph,
        showSelection: true,
    };
    Object.assign(state, {
        run: item.graph.run,
        graph: item.graph,
        selected: item,
        marked: new Set(group?.items ?? marked),
        holders: new Set(),
        group,
    });
    for (const own of state.marked)
        for (let outer = own; outer && !state.holders.has(outer); outer = outer.parent)
            state.holders.add(outer);
    find("#address").hidden = true;
    for (const [method, isDue] of Object.entries(changed))
        if (isDue) views.forEach((view) => view[method]?.());
}

function addressOfSelection() {
    const address = new URLSearchParams();
    if (report.runs.length > 1) address.set("run", state.run.index);
    address.set("graph", state.graph.id);
    if (state.selected.nodeId != null) address.set("node", state.selected.nodeId);
    if (state.group) address.set("group", state.group.index);
    return `#${address}`;
}

// Back undoes a new entry: both its selection and how far it scrolled.
function addressWrite(isNewEntry) {
    // A notebook's frame shares the notebook's history, and a bare "#..." would lead to its
    // address.
    const write = isNewEntry && window === window.top ? "pushState" : "replaceState";
    try {
        history[write](null, "", location.href.split("#")[0] + addressOfSelection());
    } catch {
        // Browsers refuse this many times a second, as when a key is held down.
    }
}

// The options are `marked`, `group`, and `isStep` for a move by key, which Back does not undo.
function select(item, options = {}) {
    stateShow(item, options);
    if (location.hash !== addressOfSelection()) addressWrite(!options.isStep);
}

function viewReveal(view) {
    tooltipHide();
    find(view).scrollIntoView({ block: view === "#graph" ? "nearest" : "start" });
}

// Selects a place of the report, unless that is null, and brings a view into sight.
function jump(place, view = "#graph") {
    if (place) {
        const { items, main } = place;
        stateShow(nearestOf(items, main), { group: items.length > 1 ? place : null });
    }
    addressWrite(true);
    viewReveal(view);
}

// The address names a selection, as in #graph=1&node=42, so that a link can lead to it.
function selectFromAddress() {
    const address = new URLSearchParams(location.hash.slice(1));
    const missing = [];
    const lookUp = (name, get) => {
        const text = address.get(name);
        const found = /^\d+$/.test(text) ? get(Number(text)) : undefined;
        if (text != null && !found) missing.push(`${name} ${clipped(text, 40)}`);
        return found;
    };
    const run = lookUp("run", (index) => report.runs[index]) ?? report.runs.at(-1);
    const graph = lookUp("graph", (id) => run.graphById.get(id)) ?? run.mainGraph;
    const item = lookUp("node", (id) => run.itemByNode.get(id));
    const group = lookUp("group", (index) => run.places[index]);
    const isFirst = !state.run;
    stateShow(item ?? group?.main ?? graph.root, { group });
    if (missing.length === 0) addressWrite(false);
    if (missing.length === 0 && isFirst && item) viewReveal("#graph");
    fill(
        find("#address"),
        `This page has no ${missing.join(" and no ")}, which its address asks for. `,
        "The link may be of another trace, or --graph or --scope left that out.",
    ).hidden = missing.length === 0;
    if (missing.length > 0) window.scrollTo(0, 0);
}
