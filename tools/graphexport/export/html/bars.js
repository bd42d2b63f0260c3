// Rows of bars on a canvas, with zoom, pan, keys and the shared selection: the icicle and the
// timeline. A bar is {item, start, end}. It may have a `colour`, be `isThin`, or lie in the replay
// of the item `launch`. One with a `title` of its own needs no item.
/* global html, fill, fitted, tooltipShow, tooltipHide, onKeys, durationText, state, select,
   isMarked, isHatched */
/* exported BarChart */
"use strict";

const ROW_PX = 20;
const AXIS_PX = 18;
const GUTTER_PX = 96;
const BAR_FONT = "11px system-ui, sans-serif";
const MIN_BAR_PX = 0.75;
const MIN_LABEL_PX = 20; // enough for a layer's index
const ZOOM_STEP = 2;
const MIN_WINDOW_NS = 50;

function hatchTile(colour) {
    const tile = html("canvas", { width: 8, height: 8 });
    const pen = tile.getContext("2d");
    Object.assign(pen, { strokeStyle: colour, lineWidth: 2 });
    pen.stroke(new Path2D("M-2 2l4 -4M0 8L8 0M6 10l4 -4"));
    return tile;
}

// A subclass has describe(bar), which gives the further lines of the bar's tooltip.
class BarChart {
    // `isTimeline` gives it a time axis and names for its rows.
    constructor(panel, isTimeline) {
        this.panel = panel;
        this.canvas = panel.querySelector("canvas");
        this.left = isTimeline ? GUTTER_PX : 0;
        this.top = isTimeline ? AXIS_PX : 0;
        this.show([], 1);
        this.listenToPointer();
        onKeys(this.canvas, {
            ArrowLeft: () => this.moveAlong(-1),
            ArrowRight: () => this.moveAlong(1),
            ArrowUp: () => this.moveAcross(-1),
            ArrowDown: () => this.moveAcross(1),
            Enter: () => this.zoomTo(this.cursor?.bar),
            Escape: () => this.fit(),
            "+": () => this.zoom(ZOOM_STEP),
            "=": () => this.zoom(ZOOM_STEP),
            "-": () => this.zoom(1 / ZOOM_STEP),
        });
        const button = (text, name, onclick) =>
            html("button", { title: name, "aria-label": name, onclick }, text);
        fill(
            panel.querySelector(".tools"),
            button("−", "Zoom out", () => this.zoom(1 / ZOOM_STEP)),
            button("+", "Zoom in", () => this.zoom(ZOOM_STEP)),
            button("Fit", "Show all", () => this.fit()),
        );
        const isStale = () => this.canvas.clientWidth !== this.drawnWidth;
        new ResizeObserver(() => isStale() && this.draw()).observe(this.canvas);
        addEventListener("themechange", () => this.draw());
    }

    // A row is {name, bars}, its bars in order of start. They lie between `least` and `most`.
    show(rows, most, least = 0) {
        Object.assign(this, { rows, least, most, from: least, to: most, cursor: null });
        this.canvas.hidden = rows.length === 0;
        this.canvas.style.height = `${this.top + rows.length * ROW_PX}px`;
    }

    // Moves the cursor, from which the keys start, to the selection, and brings that into sight.
    showSelection() {
        const { selected } = state;
        if (this.cursor?.item !== selected) {
            this.cursor =
                this.locate((bar) => bar.item === selected && !bar.title) ??
                this.locate((bar) => !bar.title && selected.holds(bar.item));
        }
        const bar = this.cursor?.bar;
        const width = this.to - this.from;
        const isOutside = bar && (bar.end <= this.from || bar.start >= this.to);
        this.setWindow(isOutside ? bar.start - width / 4 : this.from, width);
    }

    locate(matches) {
        for (let row = this.rows.length - 1; row >= 0; row--) {
            const bar = this.rows[row].bars.find(matches);
            if (bar) return { row, bar, item: bar.item };
        }
        return null;
    }

    choose(row, bar, isStep) {
        if (!bar) return;
        this.cursor = { row, bar, item: bar.item ?? state.selected };
        select(this.cursor.item, { isStep });
    }

    moveAlong(direction) {
        const row = this.cursor?.row ?? 0;
        const { bars } = this.rows[row];
        const isAtCursor = this.cursor?.item === state.selected;
        this.choose(
            row,
            isAtCursor
                ? bars[bars.indexOf(this.cursor.bar) + direction]
                : (this.cursor?.bar ?? bars[0]),
            true,
        );
    }

    moveAcross(direction) {
        const row = this.cursor ? this.cursor.row + direction : 0;
        const start = this.cursor?.bar.start ?? 0;
        const bars = this.rows[row]?.bars ?? [];
        this.choose(row, bars.find((bar) => bar.end > start) ?? bars.at(-1), true);
    }

    setWindow(from, width) {
        width = Math.min(Math.max(width, MIN_WINDOW_NS), this.most - this.least);
        this.from = Math.min(Math.max(from, this.least), this.most - width);
        this.to = this.from + width;
        this.draw();
    }

    fit() {
        this.setWindow(this.least, Infinity);
    }

    // `centre` keeps its place on the screen.
    zoom(factor, centre = this.cursor?.bar.start ?? (this.from + this.to) / 2) {
        this.setWindow(centre - (centre - this.from) / factor, (this.to - this.from) / factor);
    }

    zoomTo(bar) {
        if (!bar) return;
        const margin = (bar.end - bar.start) / 50;
        this.setWindow(bar.start - margin, bar.end - bar.start + 2 * margin);
    }

    get nsPerPixel() {
        return (this.to - this.from) / (this.drawnWidth - this.left);
    }

    timeAt(x) {
        return this.from + (x - this.left) * this.nsPerPixel;
    }

    // The bar under the pointer or, as bars may be thinner than a pixel, close to it.
    hit(event) {
        const row = Math.floor((event.offsetY - this.top) / ROW_PX);
        const bars = event.offsetX >= this.left ? (this.rows[row]?.bars ?? []) : [];
        const time = this.timeAt(event.offsetX);
        const near = (reach) =>
            bars.findLast((bar) => bar.start - reach <= time && time < bar.end + reach);
        return { row, bar: near(0) ?? near(2 * this.nsPerPixel) };
    }

    listenToPointer() {
        const listen = (type, listener) =>
            this.canvas.addEventListener(type, listener, { passive: false });
        let drag = null;
        listen("pointerdown", (event) => {
            drag = { x: event.clientX, from: this.from, hasMoved: false };
        });
        listen("pointermove", (event) => {
            if (!drag || event.buttons !== 1) return this.hover(event);
            const pixels = event.clientX - drag.x;
            drag.hasMoved ||= Math.abs(pixels) > 3;
            return this.setWindow(drag.from - pixels * this.nsPerPixel, this.to - this.from);
        });
        listen("click", (event) => {
            const { row, bar } = this.hit(event);
            if (!drag?.hasMoved) this.choose(row, bar);
        });
        listen("dblclick", (event) => this.zoomTo(this.hit(event).bar));
        listen("pointerleave", tooltipHide);
        listen("wheel", (event) => {
            if (!event.ctrlKey && !event.metaKey) return;
            event.preventDefault();
            this.zoom(Math.exp(-event.deltaY / 200), this.timeAt(event.offsetX));
        });
    }

    hover(event) {
        const { bar } = this.hit(event);
        this.canvas.style.cursor = bar?.item ? "pointer" : "";
        if (bar) tooltipShow(event, bar.title ?? bar.item.title, ...this.describe(bar));
        else tooltipHide();
    }

    draw() {
        const { canvas } = this;
        this.drawnWidth = canvas.clientWidth;
        if (this.drawnWidth === 0) return;
        canvas.width = canvas.clientWidth * devicePixelRatio;
        canvas.height = canvas.clientHeight * devicePixelRatio;
        const pen = canvas.getContext("2d");
        pen.scale(devicePixelRatio, devicePixelRatio);
        pen.font = BAR_FONT;
        pen.textBaseline = "middle";

        const style = getComputedStyle(canvas);
        const colours = new Map();
        const paint = (name) => {
            if (!colours.has(name)) colours.set(name, style.getPropertyValue(name));
            pen.fillStyle = pen.strokeStyle = colours.get(name);
        };
        this.hatching = pen.createPattern(hatchTile(style.getPropertyValue("--hatch")), "repeat");
        if (this.top > 0) this.drawFrame(pen, paint);
        this.rows.forEach((row, index) => this.drawRow(pen, paint, row, this.top + index * ROW_PX));
    }

    // The axis and the rows' names. Far from 0, labels count from the first tick.
    drawFrame(pen, paint) {
        const least = 110 * this.nsPerPixel;
        const power = 10 ** Math.floor(Math.log10(least));
        const step = power * [1, 2, 5, 10].find((factor) => power * factor >= least);
        const first = Math.ceil(this.from / step) * step;
        for (let tick = 0; first + tick * step <= this.to; tick++) {
            const x = Math.round(this.left + (first + tick * step - this.from) / this.nsPerPixel);
            const isRelative = tick > 0 && Math.abs(first) > 20 * step;
            paint("--line");
            pen.fillRect(x, 2, 1, this.canvas.clientHeight);
            paint("--muted");
            const label = isRelative
                ? `+${durationText(tick * step)}`
                : durationText(first + tick * step);
            if (x + 4 + pen.measureText(label).width <= this.canvas.clientWidth)
                pen.fillText(label, x + 4, AXIS_PX / 2);
        }
        this.rows.forEach((row, index) =>
            pen.fillText(
                fitted(row.name, this.left - 6, BAR_FONT),
                0,
                this.top + (index + 0.5) * ROW_PX,
            ),
        );
    }

    // What has nothing to do with the selection fades.
    isRelated({ item, launch }) {
        const { selected, group } = state;
        if (!group && !selected.parent) return true;
        if (!item) return false;
        if (isMarked(item) || (launch && isMarked(launch))) return true;
        return !group && item.holds(selected);
    }

    drawRow(pen, paint, row, y) {
        const { selected, group } = state;
        const { nsPerPixel } = this;
        const outlined = [];
        let last = null; // of the bars that are thinner than MIN_BAR_PX, only some are drawn
        for (const bar of row.bars) {
            if (bar.end < this.from || bar.start > this.to) continue;
            const x = this.left + Math.max(bar.start - this.from, 0) / nsPerPixel;
            const width = this.left + (Math.min(bar.end, this.to) - this.from) / nsPerPixel - x;
            const isRelated = this.isRelated(bar);
            const isCovered = x + width < last?.x + MIN_BAR_PX && (last.isRelated || !isRelated);
            if (isCovered && bar.item !== selected) continue;
            last = { x, isRelated };
            pen.globalAlpha = isRelated ? 1 : 0.4;
            paint(bar.colour ?? bar.item.colour);
            const box = [
                x,
                y + (bar.isThin ? 7 : 0),
                width > 4 && !bar.isThin ? width - 1 : Math.max(width, MIN_BAR_PX),
                bar.isThin ? 5 : ROW_PX - 1,
            ];
            pen.fillRect(...box);
            if (bar.colour && isHatched(bar.colour)) {
                pen.fillStyle = this.hatching;
                pen.fillRect(...box);
            }
            if (bar.isThin) continue;
            if (width > MIN_LABEL_PX) {
                pen.globalAlpha = isRelated ? 1 : 0.75;
                paint("--text");
                const label = fitted(bar.title ?? bar.item.title, width - 8, BAR_FONT);
                pen.fillText(label, x + 4, y + ROW_PX / 2);
            }
            const isChosen = group
                ? width > 4 && state.marked.has(bar.item)
                : bar.item === selected;
            if (isChosen && bar.item.parent && !bar.title) outlined.push([x, width]);
        }
        pen.globalAlpha = 1;
        pen.lineWidth = group ? 1 : 2;
        paint("--text");
        for (const [x, width] of outlined)
            pen.strokeRect(x, y + 1, Math.max(width - 1, 2), ROW_PX - 3);
    }
}
