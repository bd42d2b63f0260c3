// The head of the page: what `report`, `headroom` and `check` say, each part in its place.
/* global find, html, fill, panelBar, report, state, addView, linesOf, isNote, linesDraw,
   noteDraw, notesDraw, entriesDraw, tableDraw, moreButton, wallDraw, kindsDraw, historyDraw,
   rooflineDraw, tableOf */
/* exported HEADER_LABELS */
"use strict";

const HEADER_LABELS = ["Program", "Run"]; // main.js shows these lines
const FIRST_WARNINGS = 8;
const FIRST_REMEDIES = 3;
const FIRST_FINDINGS = 12;
const WHOLE_RUN_TABLES = ["graphs", undefined];

// Those that the summary does not have too.
function ownNotes(document) {
    const known = new Set(linesOf(state.run.summary).map(({ text }) => text));
    return linesOf(document).filter((line) => isNote(line) && !known.has(line.text));
}

// A diff has its own and those of both runs, some of which it repeats. A filter counts, as whoever
// gets the page has not seen the command that made it.
function warningsDraw() {
    const warningsOf = (document) =>
        linesOf(document)
            .filter(({ kind, label }) => kind === "warning" || label === "Filter")
            .map(({ label, text }) => (label ? `Exported with ${text}` : text));
    const ofRuns = report.runs.flatMap(({ name, summary }) =>
        warningsOf(summary).map((text) => ({ text, prefix: report.diff ? `${name}: ` : "" })),
    );
    const ofDiff = warningsOf(report.diff).filter(
        (own) => !ofRuns.some(({ text }) => own.endsWith(text)),
    );
    const warnings = [...ofRuns.map(({ prefix, text }) => prefix + text), ...ofDiff].map((text) =>
        noteDraw({ kind: "warning", text }),
    );
    const more = moreButton(warnings, FIRST_WARNINGS);
    fill(find("#warnings"), warnings, more && html("li", {}, more));
}

function summaryDraw(run) {
    const lines = linesOf(run.summary).filter(({ label }) => !HEADER_LABELS.includes(label));
    fill(
        find("#summary"),
        panelBar("Summary", "from graphexport report"),
        linesDraw(lines.filter((line) => !isNote(line))),
        notesDraw(lines.filter(({ kind }) => kind === "note")),
    );
}

function headroomDraw(run) {
    const items = tableOf(run.headroom, "items");
    const said = new Set(linesOf(run.summary).map(({ label }) => label));
    said.delete("Headroom");
    const lines = linesOf(run.headroom).filter((line) => !isNote(line) && !said.has(line.label));
    fill(
        find("#headroom"),
        panelBar("Headroom", "what would make a step faster, from graphexport headroom"),
        items && entriesDraw(items, FIRST_REMEDIES),
        linesDraw(lines),
        notesDraw(ownNotes(run.headroom)),
    ).hidden = !run.headroom;
}

function findingsDraw(run) {
    const findings = tableOf(run.check, "findings");
    const verdict = linesOf(run.check).find(({ kind }) => kind === "sentence");
    fill(
        find("#findings"),
        panelBar("Findings", `from graphexport check: ${verdict.text}`),
        findings && entriesDraw(findings, FIRST_FINDINGS),
        notesDraw(ownNotes(run.check)),
    );
}

// The table of the other kinds of step stands under their bars, if they have any.
function tablesDraw({ summary }) {
    const period = summary.step.kind === "none" ? "in the whole run" : "in a mean step";
    fill(
        find("#tables"),
        summary.blocks
            .filter(({ rows, key }) => rows && (key !== "other_steps" || find("#kinds").hidden))
            .map((block) => tableDraw(block, !WHOLE_RUN_TABLES.includes(block.key) && period)),
    );
}

const SUMMARY_PARTS = [
    warningsDraw,
    wallDraw,
    summaryDraw,
    headroomDraw,
    findingsDraw,
    historyDraw,
    kindsDraw,
    rooflineDraw,
    tablesDraw,
];

addView({ showRun: () => SUMMARY_PARTS.forEach((draw) => draw(state.run)) });
