// A comparison of two runs: its figures and changes, and what they mean for each item.
/* global find, html, fill, panelBar, durationText, percentText, signedText, report,
   sumOf, tablesJoin, state, jump, linesOf, isNote, lineText, linesDraw, notesDraw, showerOf,
   tableDraw, moreButton, omittedDraw */
/* exported changeOf, changeFacts, counterpartOf */
"use strict";

const FIRST_CHANGES = 12;
const MAX_CHANGES = 200;
const CHANGE_TABLES = ["changes", "times", "idle"];

// Versions of a graph are compared as one. This leads from an item of the others to that one's.
const standIns = new Map();
const counterparts = new Map(); // from an item of either run to the same one in the other
const impacts = new Map(); // from an item to what changed of it and in it

function counterpartOf(item) {
    return counterparts.get(standIns.get(item) ?? item);
}

function impactOf(item) {
    return impacts.get(standIns.get(item) ?? item);
}

function toneOf(delta) {
    return delta > 0 ? "worse" : delta < 0 ? "better" : "muted";
}

// What the listed changes in these items do to a step; null if there are none.
function changeOf(items) {
    const own = items.map(impactOf).filter(Boolean);
    if (own.length === 0) return null;
    const deltaNs = sumOf(own, (impact) => impact.deltaNs);
    const badge =
        own.length === items.length && own.every((impact) => impact.badge) ? own[0].badge : "";
    const text = deltaNs
        ? `${badge} ${signedText(deltaNs, durationText)}`.trim()
        : badge || "changed";
    return { deltaNs, text, tone: toneOf(deltaNs) };
}

function changeFacts(item) {
    const change = changeOf([item]);
    const other = counterpartOf(item);
    const isBefore = item.graph.run.index === 0;
    const { own = [], inner = [] } = impactOf(item) ?? {};
    return [
        [
            isBefore ? "Mean after" : "Mean before",
            item.parent && other?.meanNs != null && durationText(other.meanNs),
        ],
        [
            "Change",
            change &&
                html("span", { class: change.tone }, change.text, change.deltaNs && " a step"),
        ],
        ["Listed as", [...own].join("; ")],
        [
            isBefore ? "Inside, after" : "Inside",
            [...inner].map((kind) => `work listed as ${kind}`).join("; "),
        ],
    ];
}

function itemsOf({ before, after }) {
    return [before, after].map((id, side) => report.runs[side].itemByNode.get(id));
}

// Leads from one piece of work to another, and likewise from its graph and from the scopes around
// it, as far as their names agree. What an item leads to first stays.
function correspondenceAdd(map, from, to) {
    if (!from || !to) return;
    const add = (key, value) => map.has(key) || map.set(key, value);
    add(from.graph.root, to.graph.root);
    do {
        add(from, to);
        [from, to] = [from.parent, to.parent];
    } while (from.parent && to.parent && from.title === to.title);
}

function correspondencesRecord({ pairs, stand_ins: standInsBySide }) {
    for (const [before, after] of pairs) {
        const [left, right] = itemsOf({ before, after });
        correspondenceAdd(counterparts, left, right);
        correspondenceAdd(counterparts, right, left);
    }
    for (const { index, itemByNode } of report.runs)
        for (const [id, standInId] of standInsBySide[index])
            correspondenceAdd(standIns, itemByNode.get(id), itemByNode.get(standInId));
}

// The change is that of `item` itself if `isOwn`, and lies inside of all that hold it.
function impactAdd(item, isOwn, change, deltaNs) {
    for (let outer = item; outer; outer = outer.parent) {
        if (!impacts.has(outer))
            impacts.set(outer, { deltaNs: null, own: new Set(), inner: new Set() });
        const impact = impacts.get(outer);
        if (deltaNs != null) impact.deltaNs += deltaNs;
        impact[isOwn && outer === item ? "own" : "inner"].add(change.kind.replace("_", " "));
    }
}

// Work that one run lacks weighs on the nearest scope that it has. Two changes to the same work
// count its time once.
function impactsRecord(changes) {
    const weighed = new Set();
    for (const change of changes) {
        for (const node of change.nodes) {
            const items = itemsOf(node);
            const key = `${node.before} ${node.after}`;
            const deltaNs = weighed.has(key) ? null : node.effect_ns;
            if (deltaNs != null) weighed.add(key);
            const present = items[1] ?? items[0];
            const around = present?.ancestors.map(counterpartOf).findLast(Boolean);
            for (const item of items) impactAdd(item ?? around, Boolean(item), change, deltaNs);
            if (present && !counterpartOf(present))
                impacts.get(present).badge = { added: "new", removed: "gone" }[change.kind];
        }
    }
}

// It has a colour only beyond the noise.
function shiftDraw(name, { before, after, noise, slowdown_percent: percent }) {
    const isClear = noise != null && Math.abs(after - before) > noise;
    const figure = signedText(percent / 100, percentText);
    return (
        percent != null && [
            html("strong", {}, html("span", { class: isClear ? toneOf(percent) : null }, figure)),
            ` ${name}`,
        ]
    );
}

// Shows the change in the run that is open, if that has the work. Idle time lies in no work.
function changeShower(row) {
    const { values, cells } = row;
    if (!values.nodes) return showerOf(row);
    const places = report.runs.map((run) => {
        const items = values.nodes.map((node) => itemsOf(node)[run.index]);
        return run.placeAdd(cells.at(-1), items.filter(Boolean));
    });
    return places.some(Boolean) && (() => jump(places[state.run.index] ?? places.find(Boolean)));
}

// The cells are the effect, if any change of the table has one, and the change.
function changeEntry(row) {
    const { values, cells, remark } = row;
    const onclick = changeShower(row);
    return html(
        "li",
        {},
        cells.length > 1 &&
            html("b", { class: `number effect ${toneOf(values.effect_ns)}` }, cells[0]),
        html(
            "div",
            {},
            lineText({ text: cells.at(-1) }),
            remark && html("p", { class: "muted" }, lineText({ text: remark })),
        ),
        onclick && html("button", { onclick }, "Show"),
    );
}

function changesDraw({ heading, rows }) {
    const entries = rows.slice(0, MAX_CHANGES).map(changeEntry);
    return html(
        "div",
        { class: "panel" },
        panelBar(heading),
        html("ul", { class: "entries" }, entries),
        moreButton(entries, FIRST_CHANGES),
        omittedDraw({ omitted: rows.length - entries.length }),
    );
}

// Its warnings head the page, with those of the runs.
function diffDraw(diff) {
    const tables = tablesJoin(diff);
    const isOfChanges = ({ key }) => CHANGE_TABLES.includes(key);
    const lines = linesOf(diff);
    fill(
        find("#changes"),
        html(
            "div",
            { class: "panel" },
            html(
                "p",
                { class: "headline" },
                shiftDraw("wall time", diff.wall_ns),
                shiftDraw("GPU busy time", diff.busy_ns),
            ),
            linesDraw(lines.filter((line) => !isNote(line))),
            notesDraw(lines.filter(({ kind }) => kind === "note")),
        ),
        tables.filter(isOfChanges).map(changesDraw),
        html(
            "div",
            { class: "cards" },
            tables.filter((table) => !isOfChanges(table)).map((table) => tableDraw(table)),
        ),
    ).hidden = false;
}

if (report.diff) {
    correspondencesRecord(report.diff);
    impactsRecord([...report.diff.changes, ...report.diff.times]);
    diffDraw(report.diff);
}
