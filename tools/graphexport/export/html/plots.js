// Plots of points: the steps' wall times over the run, and the kernels against the device's peaks.
/* global find, html, svg, fill, swatch, panelBar, textWidth, fitted, tooltipOf, durationText,
   rateText, percentText, countText, counted, dotted, largestOf, tableOf, jump, timeline */
/* exported historyDraw, rooflineDraw */
"use strict";

const PLOT = { height: 230, left: 84, right: 28, top: 12, bottom: 36 };
const PLOT_FONT = "11px system-ui, sans-serif";
const MAX_TICKS = 6;
const WHOLE_SHARE = 0.95; // under which a rate is a lower bound, as in model/step/roofline.c
const NAME_PX = 170;
const NAME_CLEARANCE_PX = 10; // from other points, so that it is clear whose name it is
const MAX_NAMES = 5; // of the first points that have room for one
const LEAST_KERNEL_SHARE = 0.002; // a lesser one would only stretch the axes
const MARK_COLOURS = {
    steady: "--busy-0",
    "other kind": "--series-3",
    slow: "--critical",
    "warm-up": "--warn",
    paused: "--edge",
    incomplete: "--other",
};

// An axis has a `name`, `ticks`, `text()` for a value, and `part()` for its place from 0 to 1.
function linearAxis(name, most, text) {
    const power = 10 ** Math.max(Math.floor(Math.log10(most / MAX_TICKS)), 0);
    const step = power * [1, 2, 5, 10].find((factor) => most / (power * factor) <= MAX_TICKS);
    const ticks = Array.from({ length: Math.floor(most / step) + 1 }, (_, index) => index * step);
    return { name, text, ticks, part: (value) => value / most };
}

function logAxis(name, values, text) {
    const low = Math.floor(Math.log10(Math.min(...values) / 1.2));
    const high = Math.ceil(Math.log10(Math.max(...values) * 1.2));
    const stride = Math.ceil((high - low) / MAX_TICKS);
    const ticks = [];
    for (let power = low; power <= high; power += stride) ticks.push(10 ** power);
    const part = (value) => (Math.log10(value) - low) / (high - low);
    return { name, text, ticks, part, least: 10 ** low, most: 10 ** high };
}

// A line is {points: [[x, y]]}, and a point {x, y, radius, colour, tooltip, show}. Either may have
// a `name`. A point above the plot is a triangle at its top.
function plotSvg(width, { x, y, lines, points }) {
    const [right, bottom] = [width - PLOT.right, PLOT.height - PLOT.bottom];
    const across = (value) => PLOT.left + x.part(value) * (right - PLOT.left);
    const down = (value) => bottom - Math.min(y.part(value), 1) * (bottom - PLOT.top);
    const text = (anchor, left, top, words) =>
        svg("text", { class: anchor, x: left, y: top }, words);
    const tickText = (axis, tick) => axis.text(tick).replace(/\.0+ /, " ");
    const grid = (d) => svg("path", { class: "grid", d });

    // A name goes beside, under or above its point. One that has no room is left to the tooltip.
    const taken = points.map((point) => {
        const reach = point.radius + NAME_CLEARANCE_PX;
        return [across(point.x) - reach, across(point.x) + reach, down(point.y), point];
    });
    const label = (owner, places) => {
        const words = fitted(owner.name, NAME_PX, PLOT_FONT);
        const isFree = ([from, to, top]) =>
            from > PLOT.left &&
            to <= width &&
            taken.every(
                ([start, end, middle, other]) =>
                    other === owner || end < from || start > to || Math.abs(middle - top) > 11,
            );
        const place = places(textWidth(words, PLOT_FONT)).find(isFree);
        if (!place) return null;
        taken.push(place);
        return text("name middle", (place[0] + place[1]) / 2, place[2] + 4, words);
    };
    const lineLabel = (line) => {
        const top = down(line.points.at(-1)[1]);
        return label(line, (size) => [-10, 10, -22].map((dy) => [right - size, right, top + dy]));
    };
    const pointLabel = (point) => {
        const [left, top, gap] = [across(point.x), down(point.y), point.radius + 3];
        return label(point, (size) => [
            [left + gap, left + gap + size, top],
            [left - gap - size, left - gap, top],
            [left - size / 2, left + size / 2, top + gap + 6],
            [left - size / 2, left + size / 2, top - gap - 6],
        ]);
    };
    const dot = ({ x: own, y: height, radius, colour, tooltip, show }) => {
        const [left, top] = [across(own), down(height)];
        const [tag, shape] =
            y.part(height) > 1
                ? ["path", { d: `M${left} ${top - 6}l5 9h-10z` }]
                : ["circle", { cx: left, cy: top, r: radius }];
        const style = `fill: var(${colour})`;
        return svg(tag, {
            ...shape,
            class: show ? "point leads" : "point",
            style,
            onclick: () => show?.(),
            ...tooltipOf(...tooltip),
        });
    };
    return svg(
        "svg",
        { width, height: PLOT.height, role: "img", "aria-label": `${y.name} by ${x.name}` },
        y.ticks.map((tick) => [
            grid(`M${PLOT.left} ${down(tick)}H${right}`),
            text("end", PLOT.left - 6, down(tick) + 4, tickText(y, tick)),
        ]),
        x.ticks.map((tick) => [
            grid(`M${across(tick)} ${bottom}v4`),
            text("middle", across(tick), bottom + 15, tickText(x, tick)),
        ]),
        text("middle", (PLOT.left + right) / 2, PLOT.height - 5, x.name),
        lines.map((line) =>
            svg("path", {
                class: "limit",
                d: `M${line.points.map(([left, top]) => [across(left), down(top)]).join("L")}`,
            }),
        ),
        [...points].sort((left, other) => other.radius - left.radius).map(dot),
        lines.filter((line) => line.name).map(lineLabel),
        points
            .map((point) => point.name && pointLabel(point))
            .filter(Boolean)
            .slice(0, MAX_NAMES),
    );
}

const plots = new Map(); // by the element that shows it
const plotSizes = new ResizeObserver((entries) => {
    for (const { target, contentRect } of entries)
        if (contentRect.width > 0) fill(target, plotSvg(contentRect.width, plots.get(target)));
});

// `plot` is null to hide the panel. `legend` is a list of [name, colour].
function plotShow(panel, title, about, plot, legend) {
    const old = panel.querySelector(".plot");
    if (old) plotSizes.unobserve(old);
    plots.delete(old);
    panel.hidden = !plot;
    if (!plot) return;
    const element = html("div", { class: "plot", style: `height: ${PLOT.height}px` });
    const key = legend.map(([name, colour]) => html("li", {}, swatch(colour), name));
    fill(panel, panelBar(title, about), element, html("ul", { class: "legend" }, key));
    plots.set(element, plot);
    plotSizes.observe(element);
}

// Warm-up may take a thousand steps' time, so the axis ends not far above the steady steps.
function historyPlot({ history: steps, kinds }) {
    const longestNs = (list) => Math.max(...list.map((step) => step.wall_ns), 1);
    const usual = steps.filter(({ mark }) => mark === "steady" || mark === "other kind");
    const limitNs = 2 * longestNs(usual.length > 0 ? usual : steps);
    const topNs = 1.1 * longestNs(steps.filter((step) => step.wall_ns <= limitNs));
    const last = largestOf(steps, (step) => step.number).number;
    const [{ wall_ns: meanNs }] = kinds;
    const mean = [0, last + 1].map((number) => [number, meanNs]);
    return {
        x: linearAxis("step", last + 1, countText),
        y: linearAxis("wall time", topNs, durationText),
        lines: meanNs > 0 ? [{ points: mean }] : [],
        points: steps.map(({ mark, count, number, wall_ns: wallNs, max_ns: maxNs, ...step }) => ({
            x: number,
            y: wallNs,
            radius: mark === "steady" && steps.length > 60 ? 2 : 3.5,
            colour: MARK_COLOURS[mark],
            show: timeline.showerOfStep(number) ?? timeline.showerOfKind(step.kind),
            tooltip: [
                `Step ${countText(number)}: ${durationText(maxNs)}`,
                dotted(mark, kinds.find(({ index }) => index === step.kind)?.name),
                step.start_ns != null && `${durationText(step.start_ns)} into the run`,
                step.exposed_ns != null &&
                    `${durationText(step.exposed_ns)} of communication that no compute hides`,
                count > 1 &&
                    `the longest of ${counted(count, "step")} of mean ${durationText(wallNs)}`,
                !timeline.showerOfStep(number) &&
                    timeline.showerOfKind(step.kind) &&
                    "a click shows the median step of its kind",
            ],
        })),
    };
}

function historyDraw(run) {
    const plot = run.history.length > 1 ? historyPlot(run) : null;
    const marks = new Set(run.history.map(({ mark }) => mark));
    const about = dotted(
        plot?.lines.length > 0 && "the line is the mean",
        run.history.some(({ count }) => count > 1) && "like neighbours share a point",
        plot?.points.some(({ y }) => plot.y.part(y) > 1) && "▲ lies above the plot",
    );
    const legend = Object.entries(MARK_COLOURS).filter(([mark]) => marks.has(mark));
    plotShow(find("#history"), "Wall time over the run", about, plot, legend);
}

function kernelPoint({ values, place }, x, y, colour) {
    const { roofline: point } = values;
    const mark = point.known_share < WHOLE_SHARE ? ">" : point.estimated ? "~" : "";
    return {
        x,
        y,
        colour,
        radius: 3 + 9 * Math.sqrt(values.share),
        name: values.short_name,
        show: place && (() => jump(place)),
        tooltip: [
            values.short_name,
            `${durationText(values.gpu_ns)}, ${percentText(values.share)} of the GPU time`,
            dotted(
                point.flops_per_s > 0 && mark + rateText(point.flops_per_s, "FLOP/s"),
                point.bytes_per_s > 0 && mark + rateText(point.bytes_per_s, "B/s"),
                point.roof_share != null && `${mark}${percentText(point.roof_share)} of roof`,
            ),
            dotted(point.bound && `bound: ${point.bound}`, `source: ${point.source}`),
        ],
    };
}

// Each precision that the kernels use has a roof, in whose colour they are.
function rooflinePlot(rows, peaks, colourOf) {
    const points = rows.map((row) => {
        const { flops_per_byte: x, flops_per_s: y, precision } = row.values.roofline;
        return kernelPoint(row, x, y, colourOf(precision));
    });
    const used = new Set(rows.map(({ values }) => values.roofline.precision));
    const roofs = Object.entries(peaks.flops_per_s_by_precision)
        .filter(([precision, peak]) => used.has(precision) && peak > 0 && peaks.bytes_per_s > 0)
        .map(([precision, peak]) => ({ precision, peak, ridge: peak / peaks.bytes_per_s }));
    const intensities = [...points.map((point) => point.x), ...roofs.map(({ ridge }) => ridge)];
    const x = logAxis("FLOPs a byte", intensities, (value) => String(Number(value.toPrecision(1))));
    const rates = [...points.map(({ y }) => y), ...roofs.map(({ peak }) => peak)];
    if (roofs.length > 0) rates.push(x.least * peaks.bytes_per_s);
    return {
        x,
        y: logAxis("FLOP/s", rates, (value) => rateText(value, "FLOP/s")),
        lines: roofs.map(({ precision, peak, ridge }) => ({
            name: `${precision} ${rateText(peak, "FLOP/s")}`,
            points: [
                [x.least, x.least * peaks.bytes_per_s],
                [ridge, peak],
                [x.most, peak],
            ],
        })),
        points,
    };
}

function bandwidthPlot(rows, { bytes_per_s: peak }) {
    const points = rows.map((row) => {
        const { gpu_ns: ns, runs, roofline } = row.values;
        return kernelPoint(row, ns / runs, roofline.bytes_per_s, "--busy-0");
    });
    const x = logAxis(
        "time of one run",
        points.map((point) => point.x),
        durationText,
    );
    const rates = [...points.map(({ y }) => y), peak].filter((rate) => rate > 0);
    const line = [x.least, x.most].map((ns) => [ns, peak]);
    return {
        x,
        y: logAxis("bandwidth", rates, (value) => rateText(value, "B/s")),
        lines: peak > 0 ? [{ name: `peak ${rateText(peak, "B/s")}`, points: line }] : [],
        points,
    };
}

// A kernel whose FLOPs are unknown has no place under a roofline, so it has a plot of its own.
function rooflineDraw(run) {
    const { peaks } = run.summary;
    const rows = (tableOf(run.summary, "kernels")?.rows ?? []).filter(
        ({ values }) =>
            values.roofline?.bytes_per_s > 0 &&
            values.share >= LEAST_KERNEL_SHARE &&
            values.runs > 0,
    );
    const hasFlops = ({ values }) =>
        values.roofline.flops_per_s > 0 && values.roofline.flops_per_byte > 0;
    const [computing, moving] = [rows.filter(hasFlops), rows.filter((row) => !hasFlops(row))];
    const about = (list) => {
        const sources = new Set(list.map(({ values }) => values.roofline.source));
        return `kernels, sized by GPU time · source: ${[...sources].join(", ")}`;
    };
    const slope = rateText(peaks.bytes_per_s, "B/s");
    const precisions = [...new Set(computing.map(({ values }) => values.roofline.precision))];
    const colourOf = (precision) => `--busy-${[0, 2, 3, 1][precisions.indexOf(precision) % 4]}`;
    plotShow(
        find("#roofline"),
        "Roofline",
        dotted(about(computing), peaks.bytes_per_s > 0 && `slope: ${slope}`),
        computing.length > 0 ? rooflinePlot(computing, peaks, colourOf) : null,
        precisions.map((precision) => [precision ?? "other precisions", colourOf(precision)]),
    );
    plotShow(
        find("#bandwidth"),
        "Bandwidth",
        about(moving),
        moving.length > 0 ? bandwidthPlot(moving, peaks) : null,
        [],
    );
}
