// All that is known of the selected item.
/* global find, html, fill, link, swatch, durationText, bytesText, percentText, countText, counted,
   printable, clipped, dotted, state, select, addView, timeline, changeFacts */
"use strict";

const HISTOGRAM_BINS = 30;
const MAX_PARTS = 8;
const MAX_INSTANCE_COLUMNS = 150;

function section(title, ...content) {
    return [html("h3", {}, title), content];
}

// Leaves out the facts that are not known.
function factList(facts) {
    return html(
        "dl",
        {},
        facts.map(([name, value]) => value && [html("dt", {}, name), html("dd", {}, value)]),
    );
}

function scale(...labels) {
    return html(
        "div",
        { class: "scale" },
        labels.map((text) => html("span", { class: "clip" }, text)),
    );
}

// A part is [name, share, the item to which it leads].
function shareList(title, parts) {
    return (
        parts.length > 0 &&
        section(
            title,
            html(
                "ul",
                { class: "parts" },
                parts
                    .slice(0, MAX_PARTS)
                    .map(([name, share, item]) =>
                        html(
                            "li",
                            { class: "share", style: `--part: ${100 * share}%` },
                            item
                                ? link(name, () => select(item))
                                : html("span", { class: "clip" }, name),
                            html("span", { class: "number" }, percentText(share)),
                        ),
                    ),
            ),
        )
    );
}

function fillColour(item) {
    return `--fill: var(${item.colour === "--scope" ? "--other" : item.colour})`;
}

function headingOf(item) {
    const { kind, op, category } = item.facts;
    return [
        html(
            "nav",
            { class: "trail" },
            item.ancestors.map((outer) => link(outer.title, () => select(outer))),
        ),
        html("h2", {}, clipped(item.title, 160)),
        html(
            "div",
            { class: "chips" },
            [kind.replace("_", " "), op, category].map(
                (text) =>
                    text &&
                    html(
                        "span",
                        { class: "chip clip" },
                        text === item.series && swatch(item.colour),
                        text,
                    ),
            ),
        ),
        !item.parent &&
            item.graph.failure &&
            html("p", { class: "remark worse" }, item.graph.failure),
    ];
}

function figuresOf(item) {
    const { facts, totalNs, meanNs, runs, timedCount, estimated } = item;
    const isSampled = timedCount > 0 && timedCount < runs;
    const hasRuns = item.parent || item.graph.id > 0;
    return factList([
        [
            "GPU time",
            totalNs != null && dotted(durationText(totalNs, estimated), percentText(item.share)),
        ],
        [
            "Runs",
            hasRuns &&
                runs != null &&
                countText(runs) + (isSampled ? `, ${countText(timedCount)} measured` : ""),
        ],
        ["Mean", hasRuns && meanNs != null && durationText(meanNs, estimated && item.span > 1)],
        [
            "Own duration",
            item.minNs != null && `${durationText(item.minNs)} to ${durationText(item.maxNs)}`,
        ],
        ["Host time", item.hostNs != null && durationText(item.hostNs)],
        ...changeFacts(item),
        ["Timeline", timeline.slackOf(item)],
        ["Holds", item.span > 1 && counted(item.kernelCount, "kernel")],
        ["Replays", item.target && link(item.target.root.title, () => select(item.target.root))],
        ["Shape", facts.shape],
        ["Registers", facts.registers != null && `${facts.registers} a thread`],
        ["Shared", facts.shared_bytes > 0 && `${bytesText(facts.shared_bytes)} a block`],
        ["Local", facts.local_bytes > 0 && `${bytesText(facts.local_bytes)} a thread`],
        ["Occupancy", facts.occupancy != null && `${percentText(facts.occupancy)} in theory`],
        ["Node", item.nodeId != null && String(item.nodeId)],
    ]);
}

function distributionOf(item) {
    if (!(item.samples?.length > 1)) return null;
    const sorted = [...item.samples].sort((left, right) => left - right);
    const [least, most] = [sorted[0], sorted.at(-1)];
    const counts = new Array(HISTOGRAM_BINS).fill(0);
    for (const ns of sorted) {
        const part = most > least ? (ns - least) / (most - least) : 0.5;
        counts[Math.min(Math.floor(part * HISTOGRAM_BINS), HISTOGRAM_BINS - 1)]++;
    }
    const tallest = Math.max(...counts);
    const medianNs = (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
    const basis =
        sorted.length < item.timedCount
            ? `A sample: ${countText(sorted.length)} of ${countText(item.timedCount)} measured runs.`
            : `All ${countText(sorted.length)} measured runs.`;
    return section(
        "Durations",
        html(
            "div",
            {
                class: "columns histogram",
                role: "img",
                "aria-label": "Histogram",
                style: fillColour(item),
            },
            counts.map((count) =>
                html("div", {
                    title: counted(count, "run"),
                    style: `--part: ${count && Math.max((100 * count) / tallest, 3)}%`,
                }),
            ),
        ),
        scale(durationText(least), `median ${durationText(medianNs)}`, durationText(most)),
        html("p", { class: "remark muted" }, basis),
    );
}

// The same place in each of the layers that fold into one.
function instancesOf(item) {
    const timed = item.instances.filter((instance) => instance.meanNs != null);
    if (timed.length < 2) return null;
    const slowest = timed.reduce((worst, other) => (other.meanNs > worst.meanNs ? other : worst));
    const leastNs = timed.reduce((least, other) => Math.min(least, other.meanNs), Infinity);
    const nameOf = (instance) =>
        [...instance.ancestors, instance].findLast((outer) => outer.facts.kind === "layer")
            ?.title ?? `node ${instance.nodeId}`;
    return section(
        `Across ${countText(timed.length)} instances`,
        timed.length <= MAX_INSTANCE_COLUMNS &&
            html(
                "div",
                { class: "columns instances", style: fillColour(item) },
                timed.map((instance) =>
                    html("div", {
                        class: instance === item ? "current" : null,
                        title: printable(`${nameOf(instance)}: ${durationText(instance.meanNs)}`),
                        style: `--part: ${(100 * instance.meanNs) / slowest.meanNs}%`,
                        onclick: () => select(instance),
                    }),
                ),
            ),
        html(
            "p",
            { class: "remark muted" },
            `Means from ${durationText(leastNs)} to ${durationText(slowest.meanNs)}, in `,
            link(nameOf(slowest), () => select(slowest)),
        ),
    );
}

// Where its time goes, past any scopes that only wrap one other. Equal layers count as one part.
function partsOf(item) {
    let outer = item;
    while (outer.children.length === 1 && outer.children[0].span > 1) outer = outer.children[0];
    const parts = new Map();
    for (const child of outer.children.filter((inner) => inner.totalNs > 0)) {
        const part = parts.get(child.first) ?? { child, count: 0, totalNs: 0 };
        parts.set(child.first, {
            ...part,
            count: part.count + 1,
            totalNs: part.totalNs + child.totalNs,
        });
    }
    const ranked = [...parts.values()].sort((left, right) => right.totalNs - left.totalNs);
    return shareList(
        "Where its time goes",
        ranked.map(({ child, count, totalNs }) => [
            child.title + (count > 1 ? ` and ${count - 1} like it` : ""),
            totalNs / item.totalNs,
            child,
        ]),
    );
}

// With nothing selected, there is room for the summary's tables.
function breakdownsOf(item) {
    const { mainGraph, summary, itemByNode } = state.run;
    if (item !== mainGraph.root) return null;
    const period = summary.step.kind === "none" ? "The run" : "A step";
    const tables = { category: summary.categories, brick: summary.bricks, operation: summary.ops };
    return Object.entries(tables).map(
        ([name, rows]) =>
            rows.length > 1 &&
            shareList(
                `${period} by ${name}`,
                rows
                    .filter((row) => row.share > 0)
                    .map((row) => [
                        dotted(
                            row.short_name,
                            summary.step.timing === "eager and replayed" && row.timing,
                        ),
                        row.share,
                        itemByNode.get(row.node_id),
                    ]),
            ),
    );
}

function findingsOf(item) {
    const findings = state.run.findings.filter((finding) => finding.items.includes(item));
    return (
        findings.length > 0 &&
        section(
            "Findings",
            findings.map((finding) => html("p", { class: "remark" }, finding.problem)),
        )
    );
}

function placeText({ file, line }) {
    return line == null ? file : `${file}:${line}`;
}

function codeLines(lines, marginOf) {
    return (
        lines.length > 0 &&
        html(
            "pre",
            { tabindex: 0 },
            lines.map((entry) =>
                html(
                    "div",
                    {},
                    html("span", { class: "muted" }, `${marginOf(entry).padStart(5)} `),
                    (entry.text ?? placeText(entry)).replaceAll("\t", "    "),
                ),
            ),
        )
    );
}

function sourceOf({ function: code }) {
    if (!code) return null;
    const {
        lines = [],
        hot_lines: hotLines = [],
        call_sites: callSites = [],
        samples,
    } = code.source ?? {};
    return [
        section(
            "Source",
            code.file
                ? html("p", { class: "remark source" }, html("code", {}, placeText(code)))
                : html(
                      "p",
                      { class: "muted" },
                      code.source?.why_no_lines ??
                          "Not known: it takes record --lines, and a kernel built with line tables.",
                  ),
            codeLines(
                lines.filter((entry) => entry.text != null),
                (entry) => String(entry.line),
            ),
        ),
        hotLines.length > 0 &&
            section(
                "Hot lines, over all launches of this kernel",
                codeLines(
                    hotLines.filter((entry) => entry.file),
                    (entry) => percentText(entry.samples / samples),
                ),
            ),
        callSites.length > 0 &&
            section(
                "This kernel is launched from",
                callSites.map((site) =>
                    html(
                        "p",
                        { class: "remark" },
                        dotted(clipped(site.function, 120), site.file && placeText(site)),
                    ),
                ),
            ),
        code.source?.is_cut &&
            html("p", { class: "remark muted" }, "graphexport source shows the rest."),
        section("Full name", html("pre", { class: "wrapped name", tabindex: 0 }, code.name)),
    ];
}

addView({
    showSelection() {
        const item = state.selected;
        const panel = find("#details");
        const hadFocus = panel.contains(document.activeElement);
        const parts = [
            headingOf,
            figuresOf,
            findingsOf,
            distributionOf,
            instancesOf,
            partsOf,
            breakdownsOf,
            sourceOf,
        ];
        fill(
            panel,
            parts.map((part) => part(item)),
        );
        if (hadFocus) panel.focus();
        fill(
            find("#spoken"),
            dotted(clipped(item.title, 160), item.meanNs != null && durationText(item.meanNs)),
        );
    },
});
