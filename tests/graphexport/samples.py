"""Synthetic traces and small conveniences that the tests of this folder share."""

import json
import re
import shutil
import subprocess
import unittest

from product import graphexport, temporary_folder
from synthetic import Builder, chain

REPORTS = "report", "tree", "stats", "critical-path", "headroom", "diff", "check", "ranks", "source"
needs_graphviz = unittest.skipUnless(shutil.which("dot"), "needs Graphviz")


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = temporary_folder(self.addCleanup)
        self.db = self.folder / "db.sqlite"

    def output(self, *arguments, **options):
        """The stdout of a run that must succeed."""
        result = graphexport(*arguments, **options)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout

    def tree(self, *options):
        """The graphs of `--tree --json`, by id."""
        report = json.loads(self.output(self.db, "--tree", "--json", *options))
        return {graph["id"]: graph for graph in report["graphs"]}

    def assert_refused(self, arguments, *phrases, **options):
        """Status 2, nothing on stdout, and one line on stderr that holds the phrases."""
        result = graphexport(*arguments, **options)
        self.assertEqual((result.returncode, result.stdout), (2, ""), result.stderr)
        self.assertRegex(result.stderr, r"\Agraphexport: [^\n]+\n\Z")
        for phrase in phrases:
            self.assertIn(str(phrase), result.stderr)


def decoder(layers=4, casting=(), replays=10, **meta):
    """Graph 1 is embed, then layers of norm > rms and mlp > up, down, in a chain.

    Layer i takes 100 + (700 + 10 i) + 200 ns. Those in `casting` end with a cast of 50 ns.
    """
    trace = Builder(**meta)
    graph = trace.graph("decode")
    timings = {graph.kernel("embed"): 40}
    for index in range(layers):
        layer = graph.scope(f"layer {index}")
        timings[layer.scope("norm").kernel("void ops::rms<float>(float*)", op="Norm")] = 100
        mlp = layer.scope("mlp")
        timings[mlp.kernel("up", grid=(32, 4, 1), op="Matmul")] = 700 + 10 * index
        timings[mlp.kernel("down", op="Matmul", file="/src/mlp.cu", line=41)] = 200
        if index in casting:
            timings[mlp.kernel("cast", op="AsType")] = 50
    chain(*timings)
    step = trace.eager.scope("step")
    for _ in range(replays):
        with trace.running(step):
            trace.replay(graph, timings, under=step)
    return trace


def shape(item):
    """The names below an item of `--tree --json`: a name, or (name, [children])."""
    return [
        (child["name"], shape(child)) if "children" in child else child["name"]
        for child in item["children"]
    ]


def render(source, output_format):
    """What Graphviz makes of a picture, about which it must have nothing to say."""
    result = subprocess.run(
        ["dot", f"-T{output_format}"], input=source, capture_output=True, encoding="utf-8",
        check=False,
    )  # fmt: skip
    if result.returncode or result.stderr:
        raise AssertionError(f"dot ended with {result.returncode}: {result.stderr}")
    return result.stdout


def titles(source):
    """The first line of each box's label, by the box's name."""
    return dict(re.findall(r"^ *([ns]\d+) \[label=<.*?<b>(.*?)</b>", source, re.MULTILINE))


def arrows(source):
    """Each edge as (source's title, destination's title, kind); a gate goes by its name."""
    names = titles(source)
    found = re.findall(r"^ *(\w+) -> (\w+) \[class=(\w+)", source, re.MULTILINE)
    return sorted((names.get(src, src), names.get(dst, dst), kind) for src, dst, kind in found)
