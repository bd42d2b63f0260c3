// Quantities and names for people, as graphexport's other reports write them.
/* exported durationText, bytesText, countText, counted, percentText, signedText, printable,
   clipped, dotted, rateText */
"use strict";

const UNKNOWN_TEXT = "–";

// As printf() rounds: a tie goes to the even digit, where toFixed() takes the greater.
function fixed(value, decimals) {
    const text = value.toFixed(decimals);
    const isTie = Math.abs(value * 2 ** (decimals + 1)) % 2 === 1;
    return isTie && text.at(-1) % 2 === 1 ? text.slice(0, -1) + (text.at(-1) - 1) : text;
}

function scaledText(value, units) {
    if (!Number.isFinite(value)) return UNKNOWN_TEXT;
    let unit = 0;
    while (Math.abs(value) >= 999.5 && unit < units.length - 1) {
        value /= 1000;
        unit++;
    }
    const size = Math.abs(value);
    const decimals = unit === 0 || size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2;
    return `${fixed(value, decimals)} ${units[unit]}`;
}

function durationText(ns, estimated = false) {
    const mark = estimated && Number.isFinite(ns) ? "~" : "";
    return mark + scaledText(ns, ["ns", "us", "ms", "s"]);
}

function bytesText(bytes) {
    return scaledText(bytes, ["B", "kB", "MB", "GB", "TB"]);
}

function rateText(perSecond, unit) {
    return scaledText(
        perSecond,
        ["", "k", "M", "G", "T", "P"].map((prefix) => prefix + unit),
    );
}

const countFormat = new Intl.NumberFormat("en-US", { maximumFractionDigits: 1 });

function countText(count) {
    return Number.isFinite(count) ? countFormat.format(count) : UNKNOWN_TEXT;
}

function counted(count, noun) {
    return `${countText(count)} ${noun}${count === 1 ? "" : "s"}`;
}

function percentText(part) {
    if (part > 0 && part < 0.0005) return "<0.1%";
    return Number.isFinite(part) ? `${fixed(100 * part, 1)}%` : UNKNOWN_TEXT;
}

function signedText(value, format) {
    if (!Number.isFinite(value)) return UNKNOWN_TEXT;
    const text = format(Math.abs(value));
    return text === format(0) ? text : (value > 0 ? "+" : "−") + text;
}

// Spells out control characters, and the marks that would reorder the text around a name.
function printable(text) {
    return text.replace(/[\p{Cc}\p{Bidi_Control}]/gu, (mark) => {
        const code = mark.charCodeAt(0).toString(16);
        return mark === "\n"
            ? "\\n"
            : code.length > 2
              ? `\\u${code.padStart(4, 0)}`
              : `\\x${code.padStart(2, 0)}`;
    });
}

function clipped(text, length) {
    return text.length > length ? `${[...text.slice(0, length)].slice(0, -1).join("")}…` : text;
}

// Joins the parts that are there.
function dotted(...parts) {
    return parts.filter(Boolean).join(" · ");
}
