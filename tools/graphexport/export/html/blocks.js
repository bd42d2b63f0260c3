// Lays out the blocks of any report, as report/render_blocks.c gives them. It words nothing itself.
/* global html, link, panelBar, unbroken, countText, clipped, jump, timeline */
/* exported linesOf, isNote, lineText, linesDraw, noteDraw, notesDraw, showerOf, entriesDraw,
   gridDraw, tableDraw, moreButton, omittedDraw */
"use strict";

const MAX_TEXT_LENGTH = 600;
const FIRST_ROWS = 6;
const SHORT_CELL_LENGTH = 16; // a column of no longer text is never cut
const MAX_NARROW_COLUMNS = 8; // in half the page's width; a long one counts twice

function linesOf(document) {
    return (document?.blocks ?? []).flatMap((block) => block.lines ?? []);
}

function lineText({ text, remark }) {
    return unbroken(clipped(remark ? `${text} ${remark}` : text, MAX_TEXT_LENGTH));
}

function isNote({ kind }) {
    return kind === "note" || kind === "warning";
}

function noteDraw(line) {
    return html("li", { class: line.kind }, lineText(line));
}

function notesDraw(lines) {
    return html("ul", { class: "notes" }, lines.map(noteDraw));
}

function linesDraw(lines) {
    return html(
        "dl",
        { class: "lines" },
        lines.map((line) =>
            line.kind === "field"
                ? [html("dt", {}, line.label), html("dd", { class: line.style }, lineText(line))]
                : html("p", { class: line.style }, lineText(line)),
        ),
    );
}

// What follows a click on a row; null if it leads nowhere. Idle time shows only in the timeline.
function showerOf({ place, values }) {
    const isOfIdleTime =
        "cause" in values || values.code?.endsWith("_bound") || values.kernel === null;
    if (isOfIdleTime) return () => timeline.showIdle(place, values.step);
    return place && (() => jump(place));
}

// Hides all but the first `count` of the elements, and returns a button that shows them.
function moreButton(elements, count) {
    const rest = elements.length > count + 1 ? elements.slice(count) : [];
    const button = html("button", { class: "link more" });
    const show = (isAll) => {
        rest.forEach((element) => (element.hidden = !isAll));
        button.textContent = isAll ? "Show fewer" : `Show ${countText(rest.length)} more`;
    };
    button.addEventListener("click", () => show(rest[0].hidden));
    show(false);
    return rest.length > 0 && button;
}

function omittedDraw({ omitted, remark }) {
    const rest = remark ? `, ${remark}` : "";
    const text = `The page leaves out the last ${countText(omitted)}${rest}.`;
    return omitted > 0 && html("p", { class: "notice" }, text);
}

// A table of paragraphs.
function entriesDraw(block, firstCount) {
    const entries = block.rows.map((row) => {
        const onclick = showerOf(row);
        return html("li", {}, linesDraw(row.lines), onclick && html("button", { onclick }, "Show"));
    });
    return [
        html("ul", { class: "entries" }, entries),
        moreButton(entries, firstCount),
        omittedDraw(block),
    ];
}

function cellDraw(cell, { is_figure: isFigure, classes }, isLink) {
    if (typeof cell !== "string")
        return html("td", { class: "meter" }, html("div", { style: `width: ${100 * cell}%` }));
    if (isFigure) return html("td", { class: classes }, cell);
    const text = clipped(cell, MAX_TEXT_LENGTH);
    const content = isLink ? link(text) : html("bdi", { dir: "ltr" }, text);
    return html("td", { class: classes, title: content.textContent }, content);
}

// A column that only later rows have, such as the bandwidth of a small copy, appears with those.
function columnsOf({ columns, rows }) {
    return columns.map((column, index) => {
        const cells = rows.map((row) => row.cells[index]);
        const isLong = cells.some((cell) => cell?.length > SHORT_CELL_LENGTH);
        const isLater = cells.slice(0, FIRST_ROWS).every((cell) => cell === "" || cell === "-");
        const flags = {
            number: column.is_figure,
            path: column.is_path,
            long: isLong && !column.is_figure,
            later: isLater,
        };
        const classes = Object.keys(flags).filter((name) => flags[name]);
        return { ...column, isLong, classes: classes.join(" ") };
    });
}

// A table of cells. `showerOfRow` is as showerOf().
function gridDraw(block, showerOfRow = showerOf) {
    const columns = columnsOf(block);
    const rows = block.rows.map((row) => {
        const show = showerOfRow(row);
        return html(
            "tr",
            { class: show && "row", title: row.remark, onclick: () => show?.() },
            row.cells.map((cell, index) => cellDraw(cell, columns[index], show && index === 0)),
        );
    });
    const headings = columns.map(({ label, classes }) => html("th", { class: classes }, label));
    return [
        html("div", { class: "listing" }, html("table", {}, html("tr", {}, headings), rows)),
        moreButton(rows, FIRST_ROWS),
        omittedDraw(block),
    ];
}

// Any table, as a panel. `about` says what its figures are of.
function tableDraw(block, about) {
    const columns = block.columns ? columnsOf(block) : [];
    const breadth = columns.length + columns.filter(({ isLong }) => isLong).length;
    const title = block.heading ?? (block.key ?? columns[0]?.label ?? "").replaceAll("_", " ");
    return html(
        "div",
        { class: `panel ${breadth > MAX_NARROW_COLUMNS ? "wide" : ""}`, "data-key": block.key },
        panelBar(title, about),
        block.columns ? gridDraw(block) : entriesDraw(block, FIRST_ROWS),
    );
}
