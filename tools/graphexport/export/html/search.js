// Finds a graph's work by any name that the page prints for it, or for a scope around it.
/* exported matchesIn */
"use strict";

// A number in the text is whole: layers.1 does not find layers.10. The reports write layers.* for
// the same scope of every layer, so a * stands for any number too.
function finderOf(text) {
    const escaped = text
        .replace(/[\\^$.+?()[\]{}|]/g, "\\$&")
        .replaceAll("*", "(?:\\*|(?<!\\d)\\d+)");
    const pattern = new RegExp(
        escaped.replace(/^\d/, "(?<!\\d)$&").replace(/\d$/, "$&(?!\\d)"),
        "i",
    );
    const known = new Map(); // as a long name recurs in every layer
    return (name) => {
        if (!known.has(name)) known.set(name, name != null && pattern.test(name));
        return known.get(name);
    };
}

// A path may be spelled with the scopes' titles or with their whole names.
function namesOf(item) {
    const { op, category } = item.facts;
    const chain = [...item.ancestors.slice(1), item];
    return [
        chain.map((outer) => outer.title).join("/"),
        chain.map((outer) => outer.name).join("/"),
        item.function?.name,
        item.function?.file,
        item.extras.operator,
        op,
        category,
    ];
}

// The items that hold no others, and have the query in one name; failing any, those that have each
// of its words in some name.
function matchesIn(graph, query) {
    graph.named ??= graph.items
        .filter((item) => item.parent && item.children.length === 0)
        .map((item) => ({ item, names: namesOf(item) }));
    const having = (texts) => {
        const finders = texts.map(finderOf);
        return graph.named
            .filter(({ names }) => finders.every((finder) => names.some(finder)))
            .map(({ item }) => item);
    };
    const whole = having([query]);
    return whole.length > 0 ? whole : having(query.split(/\s+/));
}
