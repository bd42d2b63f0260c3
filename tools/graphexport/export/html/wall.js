// A step's wall time as one bar of busy parts and idle causes, and the kinds of step side by side.
/* global find, html, fill, nameDraw, swatch, idleLegend, panelBar, tooltipOf, durationText,
   percentText, counted, dotted, sumOf, tableOf, jump, moreButton, gridDraw, showerOf, paintOf,
   timeline */
/* exported wallDraw, kindsDraw */
"use strict";

const BUSY_PARTS = 4;
const FIRST_KINDS = 6;
const LEAST_NAMED_SHARE = 0.005; // of the busy time, or of the idle time

// A part is {name, ns, colour, isEstimated}, and may lead somewhere with `show`.
function busyPart({ busy_ns: ns, estimated }) {
    return { name: "busy", ns, colour: "--busy-0", isEstimated: estimated };
}

// Those that the report's line "Busy" names, if they make up the whole.
function busyParts(run) {
    const { step, phases } = run.summary;
    const rowsOf = (key) => tableOf(run.summary, key)?.rows ?? [];
    const hasOps = rowsOf("ops")[0]?.place?.main.facts.op;
    const rows = rowsOf(hasOps ? "ops" : "kernels");
    const all =
        phases.length > 0
            ? phases.map(({ name, source, busy_ns: ns }) => ({
                  name: source === "inferred" && name !== "other" ? `${name} (inferred)` : name,
                  ns,
                  show: timeline.showerOfKind(run.kinds[0].index),
              }))
            : rows.map(({ values, place }) => ({
                  name: values.short_name + (isMixed(step, values) ? " (eager)" : ""),
                  ns: values.gpu_ns,
                  show: place && (() => jump(place)),
              }));
    const isWhole = Math.abs(run.summary.per_step.gpu_ns - step.busy_ns) <= 0.01 * step.busy_ns;
    if (!isWhole || all.length === 0) return [busyPart(step)];
    const parts = all
        .slice(0, BUSY_PARTS)
        .map((part, index) => ({ ...busyPart(step), ...part, colour: `--busy-${index}` }));
    const ns = all.length > BUSY_PARTS ? step.busy_ns - sumOf(parts, (part) => part.ns) : 0;
    return [...parts, { ...busyPart(step), name: "other work", ns, colour: "--busy-rest" }];
}

function isMixed(step, row) {
    return step.timing === "eager and replayed" && row.timing === "eager";
}

function idleParts(step, causes, isEstimated) {
    const ns = step.wall_ns - step.busy_ns;
    if (step.lacks_times) return [{ name: "idle, or not measured", ns, colour: "--other" }];
    if (causes.length === 0) return [{ name: "idle", ns, colour: "--other" }];
    return [...causes]
        .sort((left, right) => right.ns - left.ns)
        .map(({ cause, ns: own }) => ({
            name: cause,
            ns: own,
            colour: `--idle-${cause}`,
            isEstimated: isEstimated || cause === "tracer",
        }));
}

function stackDraw(parts, wallNs, fullNs) {
    return html(
        "div",
        { class: "stack", style: `width: ${(100 * wallNs) / fullNs}%` },
        parts
            .filter(({ ns }) => ns > 0)
            .map(({ name, ns, colour, isEstimated, show }) =>
                html("div", {
                    class: show && "leads",
                    style: `flex: ${(1000 * ns) / wallNs}; ${paintOf(colour)}`,
                    onclick: () => show?.(),
                    ...tooltipOf(
                        name,
                        dotted(durationText(ns, isEstimated), percentText(ns / wallNs)),
                    ),
                }),
            ),
    );
}

function keyDraw(title, parts) {
    const leastNs = LEAST_NAMED_SHARE * sumOf(parts, ({ ns }) => ns);
    const named = parts.filter(({ ns }) => ns > leastNs);
    return (
        named.length > 0 &&
        html(
            "ul",
            { class: "key", "aria-label": title },
            html("li", { class: "muted" }, title),
            named.map(({ name, ns, colour, isEstimated, show }) =>
                html(
                    "li",
                    {},
                    swatch(colour),
                    nameDraw(name, show),
                    " ",
                    html("b", {}, durationText(ns, isEstimated)),
                ),
            ),
        )
    );
}

// Each cause leads to the timeline, and to the scope in which most of it lies.
function causesLink(run, parts) {
    const rows = tableOf(run.summary, "idle")?.rows ?? [];
    return parts.map((part) => {
        const largest = rows.find(({ values }) => values.cause === part.name);
        return { ...part, show: () => timeline.showIdle(largest?.place) };
    });
}

// Work that the program only reported may have no wall time, or exceed it.
function hasBar(step) {
    return step.wall_ns > 0 && step.busy_ns != null && step.busy_ns <= step.wall_ns;
}

function wallDraw(run) {
    const { step, idle_causes: causes, idle_estimated: isEstimated } = run.summary;
    find("#wall").hidden = !hasBar(step);
    if (!hasBar(step)) return;
    const busy = busyParts(run);
    const idle = causesLink(run, idleParts(step, causes, isEstimated));
    const mark = step.lacks_times ? ">" : step.estimated ? "~" : "";
    fill(
        find("#wall"),
        html(
            "p",
            { class: "headline" },
            html("strong", {}, durationText(step.wall_ns)),
            step.kind === "none" ? " in all" : " a step",
            html("strong", {}, mark + percentText(step.busy_ns / step.wall_ns)),
            " GPU busy",
        ),
        stackDraw([...busy, ...idle], step.wall_ns, step.wall_ns),
        html("div", { class: "keys" }, keyDraw("Busy", busy), keyDraw("Idle", idle)),
    );
}

function kindsDraw(run) {
    const kinds = run.kinds.filter(hasBar);
    const others = tableOf(run.summary, "other_steps");
    const longestNs = Math.max(...kinds.map((kind) => kind.wall_ns));
    const rows = kinds.map((kind) => {
        const idle = idleParts(kind, kind.idle_causes, kind.idle_estimated);
        return html(
            "li",
            { class: "kind" },
            nameDraw(kind.name, timeline.showerOfKind(kind.index)),
            html("span", { class: "number muted" }, counted(kind.count, "step")),
            html("span", { class: "number" }, durationText(kind.wall_ns)),
            html("div", {}, stackDraw([busyPart(kind), ...idle], kind.wall_ns, longestNs)),
        );
    });
    const causes = kinds.flatMap((kind) => kind.idle_causes.map(({ cause }) => cause));
    const showerOfRow = (row) =>
        timeline.showerOfKind(run.kindNamed(row.values.name)?.index) ?? showerOf(row);
    fill(
        find("#kinds"),
        panelBar("Kinds of step", "the wall time of a mean step: busy, then idle by cause"),
        html("ul", {}, rows),
        moreButton(rows, FIRST_KINDS),
        html("ul", { class: "legend" }, idleLegend(causes)),
        others && gridDraw(others, showerOfRow),
    ).hidden = kinds.length < 2;
}
