// The graph, one view at a time, drawn where Graphviz placed it. A view belongs to the first of
// several equal layers, and is filled with the names and figures of whichever of them is open.
/* global find, html, svg, fill, link, notice, fitted, onKeys, tooltipShow, tooltipHide,
   durationText, percentText, counted, dotted, report, sumOf, meanOf, largestOf, state, select,
   nearestOf, addView, changeOf */
"use strict";

const BOX = { width: 216, height: 40 }; // as in diagram.c
const DIAGRAM_MARGIN = 10;
const MIN_SCALE = 0.92; // at which its smallest text has 10 pixels
const NAME_FONT = "600 12px system-ui, sans-serif";
const SMALL_FONT = "11px system-ui, sans-serif";

function coordinates(text) {
    return text.split(",").map(Number);
}

// A spline is "e,tip start control control point ...". Graphviz's y points up, so it is negated.
function arrowDraw(spline, [kind, isProgrammatic]) {
    const words = spline.split(" ");
    const tip = words[0].startsWith("e,") && coordinates(words.shift().slice(2));
    const points = words.map(coordinates).map(([x, y]) => [x, -y]);
    const [x, y] = points.at(-1);
    const [dx, dy] = tip ? [(tip[0] - x) / 2, (-tip[1] - y) / 2] : [0, 0];
    const head = [x - dy, y + dx, x + 2 * dx, y + 2 * dy, x + dy, y - dx];
    return svg(
        "g",
        { class: `arrow ${kind} ${isProgrammatic ? "programmatic" : ""}` },
        svg("path", { d: `M${points[0]}C${points.slice(1).join(" ")}` }),
        svg("polygon", { points: head.join(" ") }),
    );
}

// A box or a cluster. It stands for all instances of one item that lie in the open scope.
class Shape {
    constructor(focus, [serial, repeats, isInferred]) {
        const instances = focus.graph.items[serial]?.instances ?? [];
        Object.assign(this, { repeats, isInferred });
        this.members = instances.filter((item) => focus.holds(item));
        this.item = this.members[0];
        this.totalNs = sumOf(this.members, (item) => item.totalNs);
    }

    get title() {
        if (!this.item) return `×${this.repeats}`;
        const last = this.members[this.repeats - 1];
        return last.title === this.item.title ? last.title : `${this.item.title} … ${last.title}`;
    }

    get opens() {
        return this.item.children.length > 0 || Boolean(this.item.target);
    }

    // Why it has no GPU time.
    get absence() {
        if (this.item?.facts.kind === "function") return "a caller on the host";
        return this.item?.runs === 0 ? "never ran" : "";
    }

    // The time of one run of one instance, and the share of them all.
    get figures() {
        if (this.totalNs == null) return this.absence;
        const meanNs = meanOf(this.members);
        const isEstimated = this.members.some((item) => item.estimated);
        return dotted(
            meanNs != null && durationText(meanNs, isEstimated),
            percentText(this.item.graph.shareOf(this.totalNs)),
        );
    }

    // The instance that holds the selection, else the one in its layer, else the first.
    get current() {
        return this.members.find((item) => item.holds(state.selected)) ?? nearestOf(this.members);
    }

    drawBox(position, hottestNs) {
        const [x, y] = coordinates(position);
        const { width, height } = BOX;
        const { item } = this;
        const frame = (name, offset) =>
            svg("rect", { class: name, x: offset, y: offset, width, height, rx: 5 });
        const text = (names, left, top, words) =>
            svg("text", { class: names, x: left, y: top }, words);
        const badge = this.repeats > 1 ? `×${this.repeats}` : "";
        const change = changeOf(this.members);
        const content =
            item.kernelCount > 0 && this.opens ? counted(item.kernelCount, "kernel") : "";
        const facts = this.isInferred ? "inferred" : content; // both would not fit
        const aside = this.opens ? `${facts} ›` : facts;
        this.centre = { x, y: -y };
        return svg(
            "g",
            {
                class: `box ${this.opens ? "opens" : ""}`,
                transform: `translate(${x - width / 2} ${-y - height / 2})`,
            },
            badge && frame("stacked", 3),
            frame("frame", 0),
            svg("rect", {
                class: "heat",
                x: 1,
                y: 1,
                rx: 4,
                height: height - 2,
                style: `fill: var(${item.colour})`,
                width: (width - 2) * (hottestNs > 0 ? this.totalNs / hottestNs : 0),
            }),
            svg("rect", {
                x: 1,
                y: 1,
                width: 5,
                rx: 2.5,
                height: height - 2,
                style: `fill: var(${item.colour})`,
            }),
            text("name", 12, 17, fitted(this.title, width - 18 - 9 * badge.length, NAME_FONT)),
            badge && text("repeats end", width - 7, 17, badge),
            text("figures", 12, 32, this.figures),
            text(`figures end ${change?.tone ?? ""}`, width - 7, 32, change?.text ?? aside),
        );
    }

    drawCluster(bounds) {
        const [left, bottom, right, top] = coordinates(bounds);
        const figures = this.figures;
        const room = right - left - 16 - 6 * figures.length;
        return svg(
            "g",
            { class: `cluster ${this.item?.facts.kind ?? "repeat"}` },
            svg("rect", {
                class: "frame",
                x: left,
                y: -top,
                width: right - left,
                height: top - bottom,
                rx: 7,
            }),
            svg(
                "text",
                { class: this.item ? null : "repeats", x: left + 8, y: 15 - top },
                fitted(this.title, room, SMALL_FONT),
            ),
            svg("text", { class: "end", x: right - 8, y: 15 - top }, figures),
        );
    }
}

class GraphView {
    constructor(panel) {
        this.panel = panel;
        this.surface = panel.querySelector(".diagram");
        this.focus = null; // the item whose view is shown
        this.opened = null; // set while the selection is shown from inside
        this.diagramIndex = 0;
        this.boxes = [];
        this.clusters = [];
        onKeys(this.surface, {
            ArrowUp: () => this.move(0, -1),
            ArrowDown: () => this.move(0, 1),
            ArrowLeft: () => this.move(-1, 0),
            ArrowRight: () => this.move(1, 0),
            Enter: () => this.open(state.selected),
            Escape: () => this.close(),
            Backspace: () => this.close(),
        });
        this.surface.addEventListener("pointerleave", tooltipHide);
        new ResizeObserver(() => this.reveal()).observe(this.surface);
    }

    viewOf(item) {
        return item.graph.views[item.first.serial];
    }

    // The panel is as wide as the graph's widest diagram, within the bounds that the style sets.
    showGraph() {
        const layouts = Object.values(state.graph.views).flatMap((view) =>
            view.diagrams.map((diagram) => report.layouts?.[diagram.layout]),
        );
        const width = layouts.reduce(
            (most, layout) => Math.max(most, layout ? coordinates(layout.bounds)[2] : 0),
            0,
        );
        this.panel.parentElement.style.setProperty("--diagram", `${width + 4 * DIAGRAM_MARGIN}px`);
    }

    // Shows the innermost view that has the selection in it.
    showSelection() {
        const { selected } = state;
        if (this.opened?.first !== selected.first) this.opened = null;
        const around = selected.ancestors.findLast((outer) => this.viewOf(outer));
        const focus = this.opened ? selected : (around ?? selected);
        const isThere = ([serial]) => serial === selected.first.serial;
        const { diagrams } = this.viewOf(focus);
        const timeOf = ({ boxes }) => sumOf(boxes, (row) => new Shape(focus, row).totalNs);
        const diagram =
            diagrams.find(({ boxes, clusters }) => boxes.some(isThere) || clusters.some(isThere)) ??
            (diagrams.length > 1 && largestOf(diagrams, timeOf));
        this.showDiagram(focus, Math.max(diagrams.indexOf(diagram), 0));
    }

    open(item) {
        this.opened = this.viewOf(item) ? item : null;
        select(item.target?.root ?? this.opened ?? item.children[0] ?? item);
    }

    close() {
        this.opened = null;
        select(this.focus);
    }

    showDiagram(focus, index) {
        if (focus !== this.focus || index !== this.diagramIndex) {
            Object.assign(this, { focus, diagramIndex: index });
            this.drawControls();
            this.drawDiagram();
        }
        for (const { element, members } of [...this.clusters, ...this.boxes]) {
            const isMarked = members.some((item) => state.marked.has(item));
            const isSelected = state.group ? isMarked : members.includes(state.selected);
            element.classList.toggle("selected", isSelected);
            element.classList.toggle(
                "marked",
                members.some((item) => state.holders.has(item)),
            );
        }
        this.reveal();
    }

    // Brings into sight the selection's first box that takes time, as a wide diagram is mostly
    // empty. Scrolls the diagram alone, and not the page as scrollIntoView() would.
    reveal() {
        const isSelected = (box) => box.members.some((item) => state.selected.holds(item));
        const boxes = this.boxes.some(isSelected) ? this.boxes.filter(isSelected) : this.boxes;
        const leastNs = Math.max(...boxes.map((own) => own.totalNs)) / 10;
        const box = boxes.find((own) => own.totalNs >= leastNs);
        if (!box) return;
        const inner = box.element.getBoundingClientRect();
        const outer = this.surface.getBoundingClientRect();
        const shift = (start, end, size) =>
            inner[start] < outer[start] || inner[end] > outer[end]
                ? inner[start] - outer[start] - Math.max(outer[size] - inner[size], 0) / 2
                : 0;
        this.surface.scrollBy(shift("left", "right", "width"), shift("top", "bottom", "height"));
    }

    drawControls() {
        const { focus, diagramIndex } = this;
        const diagramCount = this.viewOf(focus).diagrams.length;
        const opened = [...focus.ancestors.filter((outer) => this.viewOf(outer)), focus];
        fill(
            this.panel.querySelector(".trail"),
            opened.map((item) => link(item.parent ? item.title : "top", () => this.open(item))),
        );

        const turn = (text, name, step) =>
            html(
                "button",
                {
                    "aria-label": name,
                    onclick: () => {
                        this.showDiagram(
                            focus,
                            (diagramIndex + step + diagramCount) % diagramCount,
                        );
                        this.panel.querySelector(`[aria-label="${name}"]`).focus();
                    },
                },
                text,
            );
        const widen = () => {
            this.panel.parentElement.classList.toggle("wide");
            this.reveal();
        };
        fill(
            this.panel.querySelector(".tools"),
            diagramCount > 1 && [
                turn("‹", "Previous part", -1),
                `${diagramIndex + 1} of ${diagramCount}`,
                turn("›", "Next part", 1),
            ],
            html(
                "button",
                { title: "Wide or narrow", "aria-label": "Wide or narrow", onclick: widen },
                "↔",
            ),
        );
    }

    remark(view, diagram) {
        if (!diagram) return "This graph is empty.";
        if (!report.layouts) return `No picture: ${report.layout_error}.`;
        if (diagram.layout == null)
            return "No picture: the trace has too many different scopes. Use --graph or --scope.";
        return (
            view.edges_left_out > 0 &&
            `Not drawn, to keep this readable: ${counted(view.edges_left_out, "edge")}.`
        );
    }

    drawDiagram() {
        const view = this.viewOf(this.focus);
        const diagram = view.diagrams[this.diagramIndex];
        const layout = report.layouts?.[diagram?.layout];
        notice(this.panel, this.remark(view, diagram));
        tooltipHide();
        this.surface.hidden = !layout;
        this.boxes = layout ? diagram.boxes.map((row) => new Shape(this.focus, row)) : [];
        this.clusters = layout ? diagram.clusters.map((row) => new Shape(this.focus, row)) : [];
        if (!layout) return;

        const hottestNs = Math.max(...this.boxes.map((box) => box.totalNs));
        const [, , right, top] = coordinates(layout.bounds);
        const [width, height] = [right + 2 * DIAGRAM_MARGIN, top + 2 * DIAGRAM_MARGIN];
        fill(
            this.surface,
            svg(
                "svg",
                {
                    viewBox: `${-DIAGRAM_MARGIN} ${-top - DIAGRAM_MARGIN} ${width} ${height}`,
                    style: `width: clamp(${MIN_SCALE * width}px, 100%, ${width}px)`,
                },
                this.clusters.map((shape, i) =>
                    this.adopt(shape, shape.drawCluster(layout.clusters[i])),
                ),
                diagram.edges.map((edge, i) => layout.edges[i] && arrowDraw(layout.edges[i], edge)),
                this.boxes.map((shape, i) =>
                    this.adopt(shape, shape.drawBox(layout.boxes[i], hottestNs)),
                ),
            ),
        );
        this.surface.scrollTo(0, 0);
    }

    adopt(shape, element) {
        shape.element = element;
        if (!shape.item) return element;
        element.addEventListener("click", () => select(shape.current));
        element.addEventListener("dblclick", () => this.open(shape.current));
        element.addEventListener("pointermove", (event) =>
            tooltipShow(
                event,
                shape.title,
                shape.item.facts.shape,
                shape.figures,
                shape.centre && shape.opens && "Double-click to open",
            ),
        );
        element.addEventListener("pointerleave", tooltipHide);
        return element;
    }

    // To the nearest box in a direction; from a cluster or from nowhere, to the first box in it.
    move(dx, dy) {
        const from = this.boxes.find((box) => box.members.includes(state.selected));
        let next =
            from ??
            this.boxes.find((box) => box.members.some((item) => state.selected.holds(item)));
        let least = Infinity;
        for (const box of from ? this.boxes : []) {
            const [x, y] = [box.centre.x - from.centre.x, box.centre.y - from.centre.y];
            const [along, aside] = [x * dx + y * dy, Math.abs(x * dy + y * dx)];
            const distance = along + aside * (dy === 0 ? 4 : 0.25);
            if (along > 0 && distance < least) [next, least] = [box, distance];
        }
        next ??= this.boxes[0];
        if (next) select(next.current, { isStep: true });
    }
}

addView(new GraphView(find("#graph")));
