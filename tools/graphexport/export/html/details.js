// All that is known of the selected item.
/* global find, html, fill, link, swatch, durationText, bytesText, percentText, countText, counted,
   printable, clipped, dotted, onKeys, sumOf, largestOf, state, select, addView,
   timeline, changeFacts, sourceOf */
/* exported details, section */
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
                            link(name, () => select(item)),
                            html("span", { class: "number" }, percentText(share)),
                        ),
                    ),
                parts.length > MAX_PARTS &&
                    html("li", { class: "muted" }, `… ${countText(parts.length - MAX_PARTS)} more`),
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

function hostText({ hostNs, runs }) {
    return dotted(
        runs > 0 && `${durationText(hostNs / runs)} a run`,
        `${durationText(hostNs)} in all`,
    );
}

function figuresOf(item) {
    const { facts, extras, totalNs, meanNs, runs, timedCount, estimated } = item;
    const isSampled = timedCount > 0 && timedCount < runs;
    const hasRuns = item.parent || item.graph.id > 0;
    return factList([
        [
            "GPU time",
            totalNs != null &&
                dotted(`${durationText(totalNs, estimated)} in all`, percentText(item.share)),
        ],
        [
            "Runs",
            hasRuns &&
                runs != null &&
                countText(runs) +
                    (isSampled ? `, ${countText(timedCount)} measured` : "") +
                    (extras.capture_runs
                        ? `, ${countText(extras.capture_runs)} only captured`
                        : "") +
                    (extras.is_outside_loop ? ", in no steady step" : ""),
        ],
        ["Mean", hasRuns && meanNs != null && durationText(meanNs, estimated && item.span > 1)],
        [
            "Own duration",
            item.minNs != null && `${durationText(item.minNs)} to ${durationText(item.maxNs)}`,
        ],
        ["Host time", item.hostNs != null && hostText(item)],
        ["Roofline", extras.rates && `${extras.rates} (${extras.rates_source})`],
        ["Bound", extras.bound],
        ["Operator", extras.operator],
        ["Inputs", dotted(extras.shapes, extras.dtypes, extras.varies && "they vary")],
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
            ? `A sample: ${countText(sorted.length)} of ${countText(item.timedCount)}`
            : `All ${countText(sorted.length)}`;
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
        html("p", { class: "remark muted" }, `${basis} measured runs.`),
    );
}

// The same place in each of the layers that fold into one.
function instancesOf(item) {
    const timed = item.instances.filter((instance) => instance.meanNs != null);
    if (timed.length < 2) return null;
    const slowest = largestOf(timed, (instance) => instance.meanNs);
    const leastNs = timed.reduce((least, other) => Math.min(least, other.meanNs), Infinity);
    const nameOf = (instance) => instance.layer?.title ?? `node ${instance.nodeId}`;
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
    const timedIn = (outer) => outer.children.filter((inner) => inner.totalNs > 0);
    let children = timedIn(item);
    while (children.length === 1 && timedIn(children[0]).length > 0)
        children = timedIn(children[0]);
    const parts = new Map();
    for (const child of children) {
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

function findingsOf(item) {
    const findings = state.run.findings.filter(({ place }) => place?.items.includes(item));
    return (
        findings.length > 0 &&
        section(
            "Findings",
            findings.map(({ lines }) => html("p", { class: "remark" }, lines[0].text)),
        )
    );
}

// The members that have one name are one part. One that lies in another counts with that.
function groupDraw({ title, items: all }) {
    const items = all.filter((item) => !item.ancestors.some((outer) => state.marked.has(outer)));
    const totalNs = sumOf(items, (item) => item.totalNs);
    const byTitle = new Map();
    for (const item of items) {
        const key = items.length > MAX_PARTS ? item.title : item;
        if (!byTitle.has(key)) byTitle.set(key, []);
        byTitle.get(key).push(item);
    }
    const parts = [...byTitle.values()].map((members) => [
        members[0].title + (members.length > 1 ? ` ×${members.length}` : ""),
        sumOf(members, (item) => item.totalNs) / totalNs,
        largestOf(members, (item) => item.totalNs),
    ]);
    const isEstimated = items.some((item) => item.estimated);
    return [
        html("h2", {}, clipped(title, 160)),
        factList([
            ["Selected", counted(all.length, "node")],
            [
                "GPU time",
                totalNs != null && `${durationText(totalNs, isEstimated)} in the whole run`,
            ],
        ]),
        shareList(
            "Its nodes",
            parts.sort((left, right) => right[1] - left[1]),
        ),
    ];
}

const DETAILS = [headingOf, figuresOf, findingsOf, distributionOf, instancesOf, partsOf, sourceOf];

// In a narrow window it is a sheet over the page's foot, which is open while there is a selection.
class Details {
    constructor(panel) {
        this.panel = panel;
        this.closer = html(
            "button",
            { class: "close", onclick: () => this.setOpen(false) },
            "Close",
        );
        onKeys(panel, { Escape: () => this.setOpen(false) });
    }

    setOpen(isOpen) {
        document.documentElement.classList.toggle("has-details", isOpen);
    }

    focus() {
        this.setOpen(true);
        this.panel.focus();
    }

    showSelection() {
        const { selected: item, group } = state;
        const hadFocus = this.panel.contains(document.activeElement);
        fill(this.panel, this.closer, group ? groupDraw(group) : DETAILS.map((part) => part(item)));
        this.panel.scrollTop = 0;
        this.setOpen(Boolean(item.parent || group || hadFocus));
        if (hadFocus) this.panel.focus({ preventScroll: true });
        else this.uncover(document.activeElement);
        fill(
            find("#spoken"),
            dotted(
                clipped((group ?? item).title, 160),
                !group && item.meanNs != null && durationText(item.meanNs),
            ),
        );
    }

    // Keeps clear of the sheet what was chosen in the view that has the focus.
    uncover(view) {
        if (getComputedStyle(this.panel).position !== "fixed") return;
        const chosen = view.matches("canvas")
            ? view
            : view.matches(".rows, .diagram") &&
              view.querySelector("[aria-selected=true], .box.selected");
        if (!chosen) return;
        const hiddenPx = chosen.getBoundingClientRect().bottom - this.panel.offsetTop;
        window.scrollBy(0, Math.max(hiddenPx, 0));
    }
}

const details = new Details(find("#details"));
addView(details);
