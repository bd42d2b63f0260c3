// The header, the theme and the keys that work everywhere. Starts the page.
/* global find, html, fill, onKeys, clipped, dotted, counted, report, state, select, jump,
   selectFromAddress, addView, counterpartOf, details, HEADER_LABELS */
"use strict";

const RUN_NAMES = ["A: Before", "B: After"]; // as diff's lines call them
const THEME_KEY = "graphagent-theme";

const darkPreference = matchMedia("(prefers-color-scheme: dark)");
let chosenTheme = withStorage((storage) => storage.getItem(THEME_KEY));
let lastSwitch = null; // {from, to}: the selections before and after it

// A notebook's frame has no storage, and throws at the very mention of it.
function withStorage(use) {
    try {
        return use(localStorage);
    } catch {
        return null;
    }
}

function themeApply() {
    document.documentElement.dataset.theme =
        chosenTheme ?? (darkPreference.matches ? "dark" : "light");
    window.dispatchEvent(new Event("themechange"));
}

function themeToggle() {
    chosenTheme = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
    withStorage((storage) => storage.setItem(THEME_KEY, chosenTheme));
    themeApply();
}

// Keeps the selection, or the nearest scope around it that the other run has too. Switching back at
// once returns to what was selected.
function runSwitch(run) {
    if (run === state.run) return;
    const from = { ...state };
    if (lastSwitch?.to === state.selected) {
        select(lastSwitch.from.selected, lastSwitch.from);
    } else {
        const around = [...state.selected.ancestors, state.selected].map(counterpartOf);
        const marked = [...state.marked].map(counterpartOf).filter(Boolean);
        select(around.findLast(Boolean) ?? run.mainGraph.root, { marked });
    }
    lastSwitch = { from, to: state.selected };
}

function instanceStep(step) {
    const { instances } = state.selected;
    select(instances.at((instances.indexOf(state.selected) + step) % instances.length), {
        isStep: true,
    });
}

const runButtons = report.runs.map((run) =>
    html("button", { onclick: () => runSwitch(run) }, RUN_NAMES[run.index]),
);
fill(find("#runs"), runButtons).hidden = !report.diff;

addView({
    showRun() {
        const { meta, name, graphs, index } = state.run;
        document.title = `${report.runs.map((run) => run.name).join(" → ")} · graphagent`;
        const [program, ...facts] = state.run.summary.blocks[0].lines
            .filter(({ label }) => HEADER_LABELS.includes(label))
            .map(({ text }) => text);
        fill(find("#title"), program);
        const file = !program.endsWith(name) && name; // an import has no other program
        const rank = meta.rank && `rank ${meta.rank}`;
        fill(find("#subtitle"), dotted(file, ...facts, meta.host, rank));
        for (const line of find(".heading").children) line.title = line.textContent;
        fill(find("#run-name"), dotted(RUN_NAMES[index], name)).hidden = !report.diff;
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
for (const button of document.querySelectorAll("header [data-target]"))
    button.addEventListener("click", () => jump(null, button.dataset.target));
addEventListener("popstate", selectFromAddress);
onKeys(document.body, {
    1: () => find("#timeline canvas").focus(),
    2: () => find("#icicle canvas").focus(),
    3: () => find("#graph .diagram").focus(),
    4: () => find("#table .rows").focus(),
    5: () => details.focus(),
    "/": () => find("#table [type=search]").focus(),
    "[": () => instanceStep(-1),
    "]": () => instanceStep(1),
    "?": () => find("#help").showModal(),
    r: () => runSwitch(report.runs.at(state.run.index - 1)),
    t: themeToggle,
});

darkPreference.addEventListener("change", themeApply);
themeApply();
selectFromAddress();
