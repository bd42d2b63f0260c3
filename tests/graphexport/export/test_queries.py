"""Each query of schema/queries, in a stock sqlite3."""

import json
import re
import shutil
import subprocess
import unittest

from exports import Case, decoder
from product import TESTS
from synthetic import Builder

QUERIES = TESTS.parent / "schema" / "queries"
US = 1000


def model():
    """Four steps, 1 ms apart. Each uploads in 10 us, replays, and waits 5 us.

    Layer 0 is a cast of 2 us, an add of 3 us and a gemm of 15 us; layer 1 is a gemm of 40 us, but
    of 120 us in the last step. The GPU is busy for 360 us in all.
    """
    trace = Builder()
    graph = trace.graph("decode")
    trace.graph("unused")
    first, second = (graph.scope(f"layer {i}", category="FFN") for i in range(2))
    cast = first.kernel("cast", grid=(100, 1, 1), op="AsType", src_dtype="f32", dst_dtype="bf16")
    add = first.kernel("add", grid=(500, 1, 1), op="Add")
    gemms = [layer.kernel("gemm", grid=(8, 4, 1), op="Matmul") for layer in (first, second)]
    step = trace.eager.scope("step")
    upload, sync = step.copy("HtoD", 50_000, "pageable"), step.node("sync", "stream sync")
    for index, last_us in enumerate((40, 40, 40, 120)):
        trace.now_ns = index * 1000 * US
        with trace.running(step):
            trace.execute(upload, 10 * US)
            timings = {cast: 2 * US, add: 3 * US, gemms[0]: 15 * US, gemms[1]: last_us * US}
            trace.replay(graph, timings, under=step)
            trace.host_call(sync, 5 * US)
    return trace


@unittest.skipUnless(shutil.which("sqlite3"), "needs sqlite3")
class Queries(Case):
    def rows(self, name, trace=None):
        (trace or model()).write(self.db)
        with (QUERIES / f"{name}.sql").open() as query:
            command = ["sqlite3", "-bail", "-readonly", "-json", self.db]
            result = subprocess.run(command, stdin=query, stdout=subprocess.PIPE, check=True)
        return [tuple(row.values()) for row in json.loads(result.stdout or "[]")]

    def test_each_is_tested_documented_and_keeps_to_the_views(self):
        manual = (TESTS.parent / "docs" / "schema.md").read_text(encoding="utf-8")
        files = sorted(QUERIES.glob("*.sql"))
        self.assertCountEqual(
            re.findall(r"^\| `(\w+\.sql)`", manual, re.M), [f.name for f in files]
        )
        for file in files:
            self.assertTrue(hasattr(self, f"test_{file.stem}"), file)
            self.assertNotRegex(file.read_text(), r"_rows\b")

    def test_trust(self):
        self.assertEqual(self.rows("trust"), [])
        trace = decoder(complete=0)
        trace.diagnostic("bad_setting", "message", "note")
        trace.diagnostic("stray_pop", "message", count=2)
        self.assertEqual(
            [(row[1], row[3]) for row in self.rows("trust", trace)],
            [("incomplete", 1), ("stray_pop", 2), ("bad_setting", 1)],
        )

    def test_top_kernels(self):
        self.assertEqual(
            self.rows("top_kernels"),
            [
                (300, 83.3, 8, 37.5, "replayed", "gemm"),
                (12, 3.3, 4, 3, "replayed", "add"),
                (8, 2.2, 4, 2, "replayed", "cast"),
            ],
        )

    def test_layers(self):
        self.assertEqual(self.rows("layers"), [(1, 0, 3, 80, 0.5), (1, 1, 1, 240, 1.5)])

    def test_a_layer_includes_the_replays_that_it_launches(self):
        trace = Builder()
        for index, replay_us in enumerate((9, 29)):
            layer, graph = trace.eager.scope(f"layer {index}"), trace.graph(f"piece {index}")
            trace.execute(layer.kernel("attention"), US)
            trace.replay(graph, {graph.kernel("mlp"): replay_us * US}, under=layer)
        self.assertEqual(self.rows("layers", trace), [(0, 0, 1, 10, 0.5), (0, 1, 1, 30, 1.5)])

    def test_unplaced_work_is_not_called_eager(self):
        trace = Builder()
        trace.execute(trace.eager.scope("(unplaced)").kernel("gemm"), US)
        self.assertEqual(self.rows("top_kernels", trace)[0][4], "eager or replayed")

    def test_a_sampled_total_comes_with_its_number_of_runs(self):
        trace = Builder()
        graph = trace.graph("decode")
        trace.replay(graph, {graph.kernel(name, op="AsType"): US for name in ("up", "down")})
        trace.replay(graph)
        for name in ("casts", "short_kernels"):
            self.assertEqual(self.rows(name, trace)[0][-3:], (4, 2, 2))

    def test_uncounted_work_in_a_conditional_is_listed_with_no_count(self):
        trace = Builder(mode="graph")
        graph = trace.graph("decode")
        for owner in (None, graph.node("conditional", "while")):
            work = (
                graph.kernel("cast", op="AsType", owner=owner),
                graph.copy("DtoD", 8, owner=owner),
            )
        for node in work:
            node.stats.update(count=None, bytes=None)
        trace.replay(graph, whole_ns=US)
        self.assertEqual([row[4:] for row in self.rows("casts", trace)], [(None, 0, None)])
        self.assertEqual(
            [row[4:] for row in self.rows("copies", trace)], [(None, 0, None, None, None)]
        )

    def test_operations(self):
        self.assertEqual(
            self.rows("operations"),
            [
                (0, None, "Copy", 1, 40, 100),
                (1, "FFN", "Matmul", 2, 300, 93.8),
                (1, "FFN", "Add", 1, 12, 3.8),
                (1, "FFN", "AsType", 1, 8, 2.5),
            ],
        )

    def test_replays(self):
        self.assertEqual(
            self.rows("replays"),
            [(1, "decode", 4, 4, 60, 60, 140, 140), (2, "unused", 0, 0, None, None, None, None)],
        )

    def test_casts(self):
        self.assertEqual(self.rows("casts"), [(1, "layer 0", "f32", "bf16", 4, 4, 8)])

    def test_copies(self):
        self.assertEqual(
            self.rows("copies"), [(0, "step", "HtoD", "pageable", 4, 4, 200_000, 40, 5)]
        )

    def test_host_waits(self):
        self.assertEqual(self.rows("host_waits"), [("step", "stream sync", 4, 20, 5)])

    def test_idle_gaps(self):
        self.assertEqual(self.rows("idle_gaps"), [(0, 3, 2790, 930, 0, "step", "memcpy HtoD")])

    def test_a_gap_on_one_stream_is_not_idle_while_another_runs(self):
        trace = Builder()
        trace.execute(trace.eager.kernel("long"), 100 * US, start_ns=0, stream=8)
        for name, start_us in (("early", 10), ("covered", 50), ("late", 130)):
            trace.execute(trace.eager.kernel(name), US, start_ns=start_us * US)
        self.assertEqual(self.rows("idle_gaps", trace), [(0, 1, 30, 30, 0, "", "late")])

    def test_short_kernels(self):
        self.assertEqual(self.rows("short_kernels"), [(1, "layer 0", 2, 8, 8, 20)])

    def test_small_grids(self):
        self.assertEqual(self.rows("small_grids"), [(300, 32, 100, 2, "gemm")])

    def test_unsteady_kernels(self):
        self.assertEqual(self.rows("unsteady_kernels"), [(80, 40, 60, 120, 1, "layer 1", "gemm")])

    def test_slow_runs(self):
        self.assertEqual(self.rows("slow_runs"), [("", "step", 4, 3, 155, 95)])
