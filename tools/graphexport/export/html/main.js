// The header, the theme and the keys that work everywhere. Starts the page.
/* global find, html, fill, onKeys, clipped, dotted, counted, report, state, select,
   selectFromAddress, addView, counterpartOf */
"use strict";

const RUN_NAMES = ["Before", "After"];

function themeSet(isDark) {
    document.documentElement.dataset.theme = isDark ? "dark" : "light";
    window.dispatchEvent(new Event("themechange"));
}

function themeToggle() {
    themeSet(document.documentElement.dataset.theme !== "dark");
}

// Keeps the selection, or the nearest scope around it that the other run has too.
function runSwitch(run) {
    if (run === state.run) return;
    const places = [...state.selected.ancestors, state.selected].map(counterpartOf);
    select(places.findLast(Boolean) ?? run.mainGraph.root);
}

function instanceStep(step) {
    const { instances } = state.selected;
    select(instances.at((instances.indexOf(state.selected) + step) % instances.length));
}

const runButtons = report.runs.map((run) =>
    html("button", { onclick: () => runSwitch(run) }, RUN_NAMES[run.index]),
);
fill(find("#runs"), runButtons).hidden = !report.diff;

addView({
    showRun() {
        const { meta, name, graphs, index } = state.run;
        document.title = `${report.runs.map((run) => run.name).join(" → ")} · graphagent`;
        fill(find("#title"), meta.command ?? name);
        fill(
            find("#subtitle"),
            dotted(
                name,
                meta.gpu,
                meta.host,
                meta.rank && `rank ${meta.rank}`,
                meta.mode && `mode ${meta.mode}`,
            ),
        );
        runButtons.forEach((button, own) => button.setAttribute("aria-pressed", own === index));
        fill(
            find("#graphs"),
            graphs.map((graph) =>
                html(
                    "option",
                    { value: graph.id },
                    dotted(
                        clipped(graph.root.title, 60),
                        counted(graph.root.kernelCount, "kernel"),
                    ),
                ),
            ),
        );
    },
    showGraph() {
        find("#graphs").value = state.graph.id;
    },
});

find("#graphs").addEventListener("change", (event) =>
    select(state.run.graphById.get(Number(event.target.value)).root),
);
find("#theme").addEventListener("click", themeToggle);
find("#help-open").addEventListener("click", () => find("#help").showModal());
addEventListener("hashchange", selectFromAddress);
onKeys(document.body, {
    1: () => find("#icicle canvas").focus(),
    2: () => find("#timeline canvas").focus(),
    3: () => find("#graph .diagram").focus(),
    4: () => find("#table .rows").focus(),
    5: () => find("#details").focus(),
    "/": () => find("#table [type=search]").focus(),
    "[": () => instanceStep(-1),
    "]": () => instanceStep(1),
    "?": () => find("#help").showModal(),
    r: () => runSwitch(report.runs.at(state.run.index - 1)),
    t: themeToggle,
});

const darkPreference = matchMedia("(prefers-color-scheme: dark)");
darkPreference.addEventListener("change", () => themeSet(darkPreference.matches));
themeSet(darkPreference.matches);
selectFromAddress();
