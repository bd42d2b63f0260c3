// Builds elements. Strings become text nodes: nothing on the page is ever parsed as markup.
/* global printable */
/* exported find, html, svg, fill, link, nameDraw, swatch, idleLegend, panelBar, notice, unbroken,
   textWidth, fitted, tooltipShow, tooltipHide, tooltipOf, isHatched, paintOf, onKeys */
"use strict";

function find(selector) {
    return document.querySelector(selector);
}

// Replaces the content. Arrays are flattened, and null, undefined, false and "" left out.
function fill(element, ...content) {
    const parts = content.flat(Infinity).filter(Boolean);
    element.replaceChildren();
    for (const part of parts) element.append(typeof part === "string" ? printable(part) : part);
    return element;
}

function build(element, attributes, content) {
    for (const [name, value] of Object.entries(attributes)) {
        if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
        else if (value != null) element.setAttribute(name, value);
    }
    return fill(element, content);
}

function html(tag, attributes, ...content) {
    return build(document.createElement(tag), attributes, content);
}

function svg(tag, attributes, ...content) {
    return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, content);
}

function link(text, onclick) {
    return html("button", { class: "link", onclick }, text);
}

// A link if it leads somewhere.
function nameDraw(text, onclick) {
    return onclick ? link(text, onclick) : html("span", { class: "clip" }, text);
}

// Idle time is hatched, so that it is never taken for work of a like colour.
function isHatched(colour) {
    return colour.startsWith("--idle-");
}

function paintOf(colour) {
    return `background: ${isHatched(colour) ? "var(--hatching), " : ""}var(${colour})`;
}

function swatch(colour) {
    return html("span", { class: "swatch", style: paintOf(colour) });
}

// The items of a legend. A cause may be listed many times.
function idleLegend(causes) {
    return [
        causes.length > 0 && html("li", {}, "Idle for"),
        [...new Set(causes)].map((cause) => html("li", {}, swatch(`--idle-${cause}`), cause)),
    ];
}

function panelBar(title, about) {
    return html(
        "div",
        { class: "bar" },
        html("h2", {}, title),
        html("p", { class: "about" }, about),
    );
}

// Shows a panel's notice, or hides it if there is no text.
function notice(panel, text) {
    fill(panel.querySelector(".notice"), text).hidden = !text;
}

// The text, in which no line ends between a figure and its unit, or inside of an --option.
function unbroken(text) {
    return text
        .split(/(\d (?:[num]?s|[kMGTP]?(?:B|FLOP)(?:\/s)?)\b|--[a-z-]{1,24})/)
        .map((part, index) => (index % 2 ? html("span", { class: "unbroken" }, part) : part));
}

const ruler = document.createElement("canvas").getContext("2d");

function textWidth(text, font) {
    ruler.font = font;
    return ruler.measureText(text).width;
}

// As much of the text as fits into `width` pixels in this font. A layer keeps its index.
function fitted(text, width, font) {
    const shown = printable(text.slice(0, 200));
    if (textWidth(shown, font) <= width) return shown;
    const index = /^\D{1,24}(\d{1,3})$/.exec(shown)?.[1] ?? "";
    const letters = [...shown].slice(0, Math.ceil(width / 4));
    const shortened = () => `${letters.join("")}…${index}`;
    while (letters.length > 0 && textWidth(shortened(), font) > width) letters.pop();
    return letters.length > 1 ? shortened() : index;
}

function tooltipShow(event, title, ...lines) {
    const tooltip = find("#tooltip");
    fill(
        tooltip,
        html("div", { class: "clip" }, html("b", {}, title)),
        lines.map((line) => line && html("div", { class: "clip muted" }, line)),
    );
    tooltip.hidden = false;
    tooltip.style.left = "0";
    tooltip.style.left = `${Math.min(event.clientX + 12, innerWidth - tooltip.offsetWidth - 20)}px`;
    tooltip.style.top = `${Math.min(event.clientY + 16, innerHeight - tooltip.offsetHeight)}px`;
}

// The attributes that give an element a tooltip.
function tooltipOf(title, ...lines) {
    return {
        onpointermove: (event) => tooltipShow(event, title, ...lines),
        onpointerleave: tooltipHide,
    };
}

function tooltipHide() {
    find("#tooltip").hidden = true;
}

// `actions` maps the names of keys to functions. Typing and the browser's shortcuts are left alone.
function onKeys(element, actions) {
    element.addEventListener("keydown", (event) => {
        const isTyping = event.target !== element && event.target.matches("[type=search], select");
        const isShortcut = event.ctrlKey || event.metaKey || event.altKey;
        if (isTyping || isShortcut || !Object.hasOwn(actions, event.key)) return;
        event.preventDefault();
        actions[event.key]();
    });
}
