// usage: node devtools.mjs ENGINE TIMELINE
// Prints, as JSON, the tracks and flows that the trace engine of Chrome DevTools finds in a file.
import { readFileSync } from "node:fs";
import { argv } from "node:process";
import { pathToFileURL } from "node:url";

const engine = await import(pathToFileURL(argv[2]));
const model = engine.TraceModel.Model.createWithAllHandlers();
await model.parse(JSON.parse(readFileSync(argv[3], "utf8")).traceEvents);
const { Flows, Meta, Renderer } = model.parsedTrace().data;

const slice = ({ entry, children }) => ({
    name: entry.name,
    start_ns: Math.round(entry.ts * 1000),
    duration_ns: Math.round(entry.dur * 1000),
    args: entry.args,
    children: children.map(slice),
});

const tracks = {};
for (const [pid, { threads }] of Renderer.processes) {
    for (const { name, tree } of threads.values()) {
        tracks[`${Meta.processNames.get(pid).args.name} / ${name}`] = [...tree.roots].map(slice);
    }
}
const inOrder = (ends) => ends.toSorted((left, right) => left.ts - right.ts);
const flows = Flows.flows.map((ends) => inOrder(ends).map((event) => event.name));
console.log(JSON.stringify({ tracks, flows }));
