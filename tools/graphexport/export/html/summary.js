// The head of the page: the trace's caveats, the summary's figures and the findings of `check`.
/* global find, html, fill, link, durationText, percentText, countText, counted, clipped, dotted,
   withMicro, report, state, select, addView */
/* exported tile, entry, selectAll */
"use strict";

const MAX_CAVEATS = 50;
const MAX_CAUSES = 3;
const MAX_MESSAGE_LENGTH = 400;

function tile(name, figure, ...about) {
    const remark = html("p", { class: "about" }, about);
    remark.title = remark.textContent;
    return html(
        "div",
        { class: "tile panel" },
        html("p", { class: "muted clip" }, name),
        html("strong", { class: "clip" }, figure),
        remark,
    );
}

function selectAll(items) {
    select(items[0], items);
}

// A line of a list of findings or changes. `show` may be null.
function entry(label, tone, show, text, ...remarks) {
    return html(
        "li",
        {},
        html("span", { class: `chip ${tone}` }, label.replaceAll("_", " ")),
        html(
            "div",
            {},
            clipped(text, MAX_MESSAGE_LENGTH),
            remarks.map(
                (remark) =>
                    remark && html("p", { class: "muted" }, clipped(remark, MAX_MESSAGE_LENGTH)),
            ),
        ),
        show && html("button", { onclick: show }, "Show"),
    );
}

// Whoever gets the page has not seen the command that made it.
function filterNote({ graphs, scope, unique }) {
    const options = [
        graphs && `--graph ${graphs}`,
        scope && `--scope ${scope}`,
        unique && "--unique",
    ]
        .filter(Boolean)
        .join(" ");
    return (
        options !== "" &&
        html(
            "li",
            { class: "note" },
            `Exported with ${clipped(options, MAX_MESSAGE_LENGTH)}: the GPU time and the kernels `,
            "of a step, a graph or a scope are only those that this selects.",
        )
    );
}

function caveatsDraw(caveats) {
    const rest = caveats.length - MAX_CAVEATS;
    fill(
        find("#caveats"),
        filterNote(state.run.summary.filter),
        caveats
            .slice(0, MAX_CAVEATS)
            .map(({ code, severity, subject, count, message }) =>
                html(
                    "li",
                    { class: severity === "note" ? "note" : null },
                    clipped(message, MAX_MESSAGE_LENGTH),
                    " ",
                    html(
                        "span",
                        { class: "muted" },
                        dotted(
                            code,
                            subject && !message.endsWith(` ${subject}`) && clipped(subject, 80),
                            count > 1 && counted(count, "time"),
                        ),
                    ),
                ),
            ),
        rest > 0 && html("li", {}, `And ${countText(rest)} more, in the diagnostics view.`),
    );
}

function leaderTile(name, row) {
    const item = row && state.run.itemByNode.get(row.node_id);
    return (
        row?.share > 0 &&
        tile(
            name,
            percentText(row.share),
            item ? link(row.short_name, () => select(item)) : row.short_name,
        )
    );
}

function wallTile(period, step) {
    return (
        step.wall_ns != null &&
        tile(
            `Wall time${period}`,
            durationText(step.wall_ns),
            step.count > 1 &&
                dotted(
                    `median ${durationText(step.median_wall_ns)}`,
                    `p95 ${durationText(step.p95_wall_ns)}`,
                ),
        )
    );
}

function idleTile(period, { step, idle_causes: causes, idle_estimated: isEstimated }) {
    return (
        step.wall_ns > 0 &&
        step.busy_ns <= step.wall_ns &&
        !step.lacks_times &&
        tile(
            `GPU idle${period}`,
            (step.estimated ? "~" : "") + percentText(1 - step.busy_ns / step.wall_ns),
            dotted(
                ...causes
                    .slice(0, MAX_CAUSES)
                    .map(({ cause, ns }) => `${cause} ${durationText(ns, isEstimated)}`),
            ),
        )
    );
}

function summaryDraw(summary) {
    const { step, per_step: perStep, categories, ops, kernels, phases, notes } = summary;
    const period = step.kind === "none" ? "" : " a step";
    const category = categories[0]?.name === "(none)" ? null : categories[0];
    const isTooLow = step.lacks_times && perStep.gpu_ns != null;
    const others = [
        perStep.copies > 0 &&
            `${countText(perStep.copies)} ${perStep.copies === 1 ? "copy" : "copies"}`,
        perStep.replays > 0 && counted(perStep.replays, "replay"),
        perStep.syncs > 0 && counted(perStep.syncs, "sync"),
        perStep.lacks_counts && "uncounted work",
    ];
    fill(
        find("#summary"),
        html(
            "p",
            { class: "muted" },
            dotted(
                period ? `A step is ${clipped(step.description, 200)}` : "Totals of the whole run",
                period && `mean of ${counted(step.count, "step")}`,
                step.unfinished === "left out" && "an unfinished one is left out",
                step.unfinished === "maybe counted" && "the last may be unfinished",
                step.timing !== "none" && step.timing,
                ...notes.map(({ message }) => withMicro(message)),
            ),
        ),
        html(
            "div",
            { class: "tiles" },
            wallTile(period, step),
            tile(
                `GPU time${period}`,
                (isTooLow ? ">" : "") + durationText(perStep.gpu_ns, step.estimated),
                dotted(...phases.map(({ name, busy_ns }) => `${name} ${durationText(busy_ns)}`)),
            ),
            idleTile(period, summary),
            tile(
                `Kernels${period}`,
                (perStep.lacks_counts ? "≥" : "") + countText(perStep.kernels),
                dotted(...others),
            ),
            leaderTile("Largest category", category) ||
                (ops.length > 1 && leaderTile("Largest operation", ops[0])),
            leaderTile("Largest kernel or copy", kernels[0]),
        ),
    );
}

function findingsDraw(findings) {
    const about =
        findings.length > 0
            ? `${findings.length} from graphexport check`
            : "None: graphexport check finds nothing wrong with this run.";
    fill(
        find("#findings"),
        html(
            "div",
            { class: "bar" },
            html("h2", {}, "Findings"),
            html("p", { class: "about" }, about),
        ),
        html(
            "ul",
            { class: "entries" },
            findings.map(({ code, advice, items, scope, layers, problem, cost, remedy }) =>
                entry(
                    advice ? `${code} (advice)` : code,
                    "warning",
                    items.length > 0 && (() => selectAll(items)),
                    dotted(problem, scope && `in ${scope}`, layers && `layers ${layers}`),
                    dotted(withMicro(cost ?? ""), remedy),
                ),
            ),
        ),
    );
}

addView({
    showRun() {
        caveatsDraw(
            report.runs.flatMap((run) =>
                run.summary.caveats.map((caveat) =>
                    report.diff ? { ...caveat, message: `${run.name}: ${caveat.message}` } : caveat,
                ),
            ),
        );
        find("#summary").hidden = Boolean(report.diff);
        summaryDraw(state.run.summary);
        findingsDraw(state.run.findings);
    },
});
