"""The synthetic trace and the conveniences that the tests of this folder share."""

import unittest

from product import graphexport, player, temporary_folder
from synthetic import Builder, chain

HOSTILE_NAMES = (
    'a "quoted", name',
    "back\\slash; semicolon",
    "two\nlines \x1b[31m",
    "</script>",
    "=1+1",
    "層 🙂",
    "bad \udcff byte",
)


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = temporary_folder(self.addCleanup)
        self.db = self.folder / "db.sqlite"

    def export(self, *arguments):
        """The stdout of a run that must succeed. Its messages are kept in `self.stderr`."""
        result = graphexport(*arguments)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.stderr = result.stderr
        return result.stdout

    def assert_refused(self, phrase, *arguments):
        result = graphexport(*arguments)
        self.assertEqual((result.returncode, result.stdout), (2, ""), result.stderr)
        self.assertIn(phrase, result.stderr)

    def play(self, name):
        """Writes the trace of a recording from a real GPU."""
        self.export("record", "--force", "-o", self.db, "--", *player(name))


def decoder(steps=3, **meta):
    """A step starts every 10 us from 1 us on. It copies 4000 bytes in 100 ns, then replays a chain:

    embed 40 ns | layer 0: rms 100, mlp: up 700, down 200 | layer 1: the same, with up 900
    """
    trace = Builder(**meta)
    graph = trace.graph("decode")
    timings = {graph.kernel("embed"): 40}
    for index in range(2):
        layer = graph.scope(f"layer {index}")
        timings[layer.kernel("void ops::rms<float>(float*)", op="Norm")] = 100
        mlp = layer.scope("mlp")
        timings[mlp.kernel("up", grid=(32, 4, 1), op="Matmul")] = 700 + 200 * index
        timings[mlp.kernel("down", op="Matmul")] = 200
    chain(*timings)
    step = trace.eager.scope("step")
    upload = step.copy("HtoD", 4000)
    for index in range(steps):
        trace.now_ns = 1000 + 10_000 * index
        with trace.running(step):
            trace.execute(upload, 100)
            trace.replay(graph, timings, under=step)
    return trace


def named(names):
    """For each name, a scope that holds a kernel of 10 ns."""
    trace = Builder()
    for name in names:
        scope = trace.eager.scope(name)
        with trace.running(scope):
            trace.execute(scope.kernel("work"), 10)
    return trace
