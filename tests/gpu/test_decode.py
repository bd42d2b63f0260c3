"""A 16-layer PyTorch decoder, run eagerly, then captured and replayed 100 times."""

import json
import shutil
import subprocess
import unittest
from collections import Counter

import frameworks
import gpu
import product

EXCLUSIVE = True  # another process's time slices would count as the kernels' time
LAYERS, REPLAYS, CASTS = 16, 100, 6
PLANTED = ["decode.py", "--steps", 20, "--casts", CASTS, "--cast-layer", 5]
ONLY_CUDA_VARIABLE = {"CUDA_INJECTION64_PATH": product.AGENT, "GRAPHAGENT_DB": "db.sqlite"}
# The op and the category of the kernels of each module of a layer that has no modules of its own.
LEAVES = {
    "input_layernorm": ("Norm", "Norm"),
    "post_attention_layernorm": ("Norm", "Norm"),
    **{f"self_attn.{name}_proj": ("Matmul", "Attention") for name in "qkvo"},
    **{f"mlp.{name}_proj": ("Matmul", "FFN") for name in ("gate", "up", "down")},
    "mlp.act_fn": ("Elementwise", "FFN"),
}


def live(*arguments, **options):
    return gpu.plain(*arguments, **options) if gpu.LIVE else None


def step_kernels(trace, graph_id, path):
    """The kernels of one step, by their path below `path` and their name."""
    sql = "select path, name from nodes where kind = 'kernel' and graph_id = ? and path like ?"
    rows = trace.rows(sql, graph_id, f"{path}/%")
    return Counter((where[len(path) :], name) for where, name in rows)


class Decode(unittest.TestCase):
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        cls.traced = gpu.traced("decode", ["decode.py"])
        cls.planted = gpu.traced("decode_casts", PLANTED)
        cls.plain, cls.plain_short, cls.injected = frameworks.side_by_side(
            lambda: live(["decode.py"]),
            lambda: live(["decode.py", "--steps", 20]),
            lambda: live(["decode.py"], env=ONLY_CUDA_VARIABLE),
        )

    def test_the_trace_is_complete_and_lost_nothing(self):
        self.assertEqual(self.traced.status, 0, self.traced.stderr)
        self.assertEqual(int(self.traced.trace.meta()["complete"]), 1)
        self.assertEqual(self.traced.trace.diagnostics("loss"), {})
        self.assertEqual(self.traced.trace.diagnostics("warning"), {})

    def test_each_kernel_of_the_one_graph_runs_once_a_replay(self):
        trace = self.traced.trace
        sql = "select id, name, origin, launch_count from graphs where id > 0"
        self.assertEqual(trace.rows(sql), [(1, "decode", "capture", REPLAYS)])
        sql = """select distinct count, timed_count from nodes join node_stats on node_id = id
                 where graph_id = 1 and kind = 'kernel'"""
        self.assertEqual(trace.rows(sql), [(REPLAYS, REPLAYS)])

    def test_every_captured_kernel_lies_under_its_module(self):
        sql = """select distinct scope.name, work.op, work.category, work.layer from nodes work
                 left join nodes scope on scope.id = work.parent_id
                 where work.graph_id = 1 and work.kind = 'kernel'"""
        found = {}
        for module, *meaning in self.traced.trace.rows(sql):
            found.setdefault(module, []).append(tuple(meaning))
        for index in range(LAYERS):
            layer = f"model.layers.{index}"
            for leaf, meaning in LEAVES.items():
                self.assertEqual(found.pop(f"{layer}.{leaf}"), [(*meaning, index)], leaf)
            self.assertIn(("Attention", "Attention", index), found.pop(f"{layer}.self_attn"))
            self.assertEqual(found.pop(f"{layer}.mlp"), [("Elementwise", "FFN", index)])
            self.assertEqual([op for op, _, _ in found.pop(layer)], ["Elementwise"])
        others = {"model.embed_tokens", "model.rotary_emb", "model.norm", "lm_head", "sampler"}
        self.assertEqual(set(found), others)

    def test_an_eager_step_has_the_graphs_kernels_in_the_same_places(self):
        trace = self.traced.trace
        self.assertEqual(step_kernels(trace, 0, "eager/step"), step_kernels(trace, 1, "decode"))

    def test_planted_casts_are_counted_in_their_layer(self):
        sql = """select layer, dst_dtype, count(*) from nodes join kernels on node_id = id
                 where graph_id = 1 and op = 'AsType' group by 1, 2"""
        self.assertEqual(self.traced.trace.rows(sql), [])
        expected = [(5, "bfloat16", CASTS // 2), (5, "float32", CASTS // 2)]
        self.assertEqual(self.planted.trace.rows(sql), expected)

    def test_headroom_predicts_what_the_casts_cost(self):
        good, planted = (
            json.loads(
                product.graphexport("headroom", run.trace.path, "--json", "--top", "0").stdout
            )
            for run in (self.traced, self.planted)
        )
        (casts,) = (item for item in planted["items"] if item["kind"] == "cast")
        self.assertEqual(casts["scope"], "decode/model/model.layers.5")
        if not gpu.LIVE:  # two live runs may differ by more than the casts take
            measured_ns = planted["wall_ns"] - good["wall_ns"]
            self.assertAlmostEqual(casts["saves_ns"], measured_ns, delta=0.25 * measured_ns)

    @gpu.live_only
    def test_the_output_is_unchanged(self):
        self.assertTrue(self.plain.facts["finite"])
        self.assertEqual(self.traced.facts, self.plain.facts)
        self.assertEqual(self.injected.facts, self.plain.facts)
        self.assertEqual(self.planted.facts["digest"], self.plain_short.facts["digest"])

    @gpu.live_only
    def test_the_cuda_variable_alone_gives_the_same_graph(self):
        expected = step_kernels(self.traced.trace, 1, "decode")
        self.assertEqual(step_kernels(self.injected.trace, 1, "decode"), expected)

    def test_the_slowest_kernels_can_be_queried_and_the_graph_drawn(self):
        trace = (self.injected or self.traced).trace
        slowest = trace.rows(
            "select path, name, total_ns from nodes join node_stats on node_id = id "
            "where kind = 'kernel' order by 3 desc limit 10"
        )
        self.assertEqual(len(slowest), 10)
        self.assertTrue(all(path and name and total_ns for path, name, total_ns in slowest))
        # Other processes on the GPU can stretch any total, but hardly the least of 100 runs.
        sql = """select path from nodes join node_stats on node_id = id
                 where kind = 'kernel' and graph_id = 1 order by min_ns desc limit 1"""
        self.assertEqual(trace.value(sql), "decode/lm_head")

        folder = trace.path.parent
        export = product.graphexport("db.sqlite", "--dot", "-o", "graph", cwd=folder)
        self.assertEqual(export.returncode, 0, export.stderr)
        self.assertIn("lm_head", (folder / "graph_1.dot").read_text("utf-8"))
        if shutil.which("dot"):
            subprocess.run(["dot", "-Tsvg", "-O", "graph_1.dot"], cwd=folder, check=True)
            self.assertIn("lm_head", (folder / "graph_1.dot.svg").read_text("utf-8"))
