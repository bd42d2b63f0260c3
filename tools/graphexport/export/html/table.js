// The graph's work as a table to sort and search. Only the rows in sight are in the document.
/* global find, html, fill, swatch, onKeys, durationText, percentText, countText, counted, report,
   sumOf, meanOf, link, state, select, nearestOf, isMarked, addView, changeOf, matchesIn */
"use strict";

const TABLE_ROW_PX = 26; // as in page.css
const SPARE_ROWS = 10;
const MAX_OTHER_GRAPHS = 4;
const MAX_NAMED_SCOPES = 4;
const NO_SCOPE = "(no scope)";

// One node, or all that launch the same kernel, the one with most time first.
class Row {
    constructor(items) {
        this.items = items.sort((left, right) => right.totalNs - left.totalNs);
        this.item = items[0];
        this.runs = sumOf(items, (item) => item.runs);
        this.totalNs = sumOf(items, (item) => item.totalNs);
        this.meanNs = meanOf(items);
        this.share = this.item.graph.shareOf(this.totalNs);
        this.estimated = items.some((item) => item.estimated);
        this.change = changeOf(items);
    }

    get place() {
        const scopes = new Set(
            this.items.map(({ first: { parent } }) => (parent.parent ? parent.title : NO_SCOPE)),
        );
        if (this.items.length > 1) {
            const names = [...scopes].slice(0, MAX_NAMED_SCOPES);
            if (scopes.size > names.length) names.push("…");
            return `${this.items.length}× ${names.join(", ")}`;
        }
        return this.item.ancestors
            .slice(1)
            .slice(-2)
            .map((outer) => outer.title)
            .join("/");
    }
}

const COLUMNS = [
    {
        name: "Name",
        key: (row) => row.item.title,
        cell: (row) => [swatch(row.item.colour), row.item.title],
    },
    { name: "Where", key: (row) => row.place, cell: (row) => row.place, style: "width: 20%" },
    { name: "Runs", isNumber: true, key: (row) => row.runs, cell: (row) => countText(row.runs) },
    {
        name: "Mean",
        isNumber: true,
        key: (row) => row.meanNs,
        cell: (row) => durationText(row.meanNs),
    },
    report.diff
        ? {
              name: "Change",
              isNumber: true,
              style: "width: 104px",
              key: (row) => row.change?.deltaNs,
              cell: (row) => html("span", { class: row.change?.tone }, row.change?.text),
          }
        : {
              name: "Total",
              isNumber: true,
              key: (row) => row.totalNs,
              cell: (row) => durationText(row.totalNs, row.estimated),
          },
    {
        name: "Share",
        isNumber: true,
        key: (row) => row.share,
        cell: (row) => percentText(row.share),
    },
];

const nameOrder = new Intl.Collator("en", { numeric: true });

class KernelTable {
    constructor(panel) {
        this.panel = panel;
        this.search = panel.querySelector("[type=search]");
        this.grouping = panel.querySelector("[type=checkbox]");
        this.scroller = panel.querySelector(".rows");
        this.column = COLUMNS.at(-1);
        this.isDescending = true;
        this.rows = [];

        this.headers = COLUMNS.map((column) =>
            html(
                "th",
                { class: column.isNumber ? "number" : null, style: column.style },
                html("button", { onclick: () => this.sortBy(column) }, column.name),
            ),
        );
        fill(panel.querySelector("thead"), html("tr", {}, this.headers));
        this.search.addEventListener("input", () => this.showGraph());
        this.grouping.addEventListener("change", () => {
            this.showGraph();
            this.showSelection();
        });
        this.scroller.addEventListener("scroll", () => this.draw());
        const enter = () => {
            this.scroller.focus();
            this.move(-Infinity);
        };
        const leave = () => {
            this.search.value = "";
            this.showGraph();
            this.showSelection();
            this.scroller.focus({ preventScroll: true });
        };
        onKeys(this.search, { Enter: enter, ArrowDown: enter, Escape: leave });
        onKeys(this.scroller, {
            ArrowUp: () => this.move(-1),
            ArrowDown: () => this.move(1),
            PageUp: () => this.move(-this.visibleCount),
            PageDown: () => this.move(this.visibleCount),
            Home: () => this.move(-Infinity),
            End: () => this.move(Infinity),
        });
    }

    get visibleCount() {
        return Math.floor(this.scroller.clientHeight / TABLE_ROW_PX) - 1;
    }

    get selectedIndex() {
        return this.rows.findIndex((row) => row.items.includes(state.selected));
    }

    // The page also prints names that lie in another graph than the open one.
    drawElsewhere(query, work) {
        const isMissing = query !== "" && work.length === 0;
        const others = (isMissing ? state.run.graphs : []).filter(
            (graph) => matchesIn(graph, query).length > 0,
        );
        fill(
            this.panel.querySelector(".notice"),
            others.length > 0 ? "Nothing in this graph matches. Found in " : "Nothing matches.",
            others
                .slice(0, MAX_OTHER_GRAPHS)
                .map(({ root }, index) => [
                    index > 0 && ", ",
                    link(root.title, () => select(root)),
                ]),
        ).hidden = !isMissing;
    }

    showGraph() {
        const query = this.search.value.trim();
        const work = query ? matchesIn(state.graph, query) : state.graph.work;
        this.drawElsewhere(query, work);
        const groups = new Map();
        for (const item of work) {
            const key = this.grouping.checked ? (item.function ?? item.title) : item;
            if (!groups.has(key)) groups.set(key, []);
            groups.get(key).push(item);
        }
        this.rows = [...groups.values()].map((items) => new Row(items));
        const share = state.graph.shareOf(sumOf(work, (item) => item.totalNs));
        fill(
            this.panel.querySelector(".about"),
            counted(work.length, "node"),
            share != null && `, ${percentText(share)}`,
        );
        this.sort();
    }

    sortBy(column) {
        this.isDescending = column === this.column ? !this.isDescending : Boolean(column.isNumber);
        this.column = column;
        this.sort();
    }

    // Unknown values come last in either direction.
    sort() {
        const { key, isNumber } = this.column;
        const sign = this.isDescending ? -1 : 1;
        const compare = isNumber ? (left, right) => left - right : nameOrder.compare;
        this.rows = this.rows
            .map((row) => [key(row), row])
            .sort(
                ([left], [right]) =>
                    (left == null) - (right == null) || sign * compare(left, right),
            )
            .map(([, row]) => row);
        this.headers.forEach((header) => header.removeAttribute("aria-sort"));
        this.headers[COLUMNS.indexOf(this.column)].setAttribute(
            "aria-sort",
            this.isDescending ? "descending" : "ascending",
        );
        this.scroller.scrollTop = 0;
        this.draw();
    }

    move(step) {
        const row =
            this.rows[Math.min(Math.max(this.selectedIndex + step, 0), this.rows.length - 1)];
        if (row) this.choose(row, true);
    }

    choose({ items }, isStep) {
        select(nearestOf(items), { marked: items, isStep });
    }

    showSelection() {
        const top = this.selectedIndex * TABLE_ROW_PX;
        const leastTop = top - (this.visibleCount - 1) * TABLE_ROW_PX;
        if (top >= 0)
            this.scroller.scrollTop = Math.min(Math.max(this.scroller.scrollTop, leastTop), top);
        this.draw();
    }

    drawRow(row) {
        const { selected, marked, group } = state;
        const isWithin = (group || selected.parent) && row.items.some(isMarked);
        const isSelected = row.items.some((item) => (group ? marked.has(item) : item === selected));
        const cells = COLUMNS.map((column) =>
            html("td", { class: column.isNumber ? "number" : null }, column.cell(row)),
        );
        for (const cell of cells) cell.title = cell.textContent;
        cells[1].className = "muted";
        cells.at(-1).classList.add("share");
        return html(
            "tr",
            {
                class: `row ${isWithin ? "within" : ""}`,
                "aria-selected": isSelected,
                style: `--part: ${100 * row.share}%`,
                onclick: () => this.choose(row),
            },
            cells,
        );
    }

    draw() {
        const first = Math.max(Math.floor(this.scroller.scrollTop / TABLE_ROW_PX) - SPARE_ROWS, 0);
        const shown = this.rows.slice(first, first + this.visibleCount + 2 * SPARE_ROWS);
        const spacer = (count) =>
            count > 0 && html("tr", { style: `height: ${count * TABLE_ROW_PX}px` });
        fill(
            this.panel.querySelector("tbody"),
            spacer(first),
            shown.map((row) => this.drawRow(row)),
            spacer(this.rows.length - first - shown.length),
        );
    }
}

addView(new KernelTable(find("#table")));
