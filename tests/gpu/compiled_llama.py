"""What must hold for each way in which hf_compiled.py compiles its Llama."""

import json
import statistics

import frameworks
import gpu
import product

LAYERS = range(4)
PROJECTIONS = [f"self_attn.{name}_proj" for name in "qkvo"] + [
    f"mlp.{name}_proj" for name in ("gate", "up", "down")
]
MODEL = "LlamaForCausalLM/model"


def traced(name, *arguments):
    return frameworks.traced_with_hook(name, ["hf_compiled.py", *arguments])


def report(*words):
    return json.loads(product.graphexport(*words, "--json", "--top", "0").stdout)


class Checks:
    """Mixed into a TestCase that sets `traced`, and in `passes` the matmuls that a projection has
    under each root. `compiled` is SQL that holds for the nodes of the compiled code."""

    maxDiff = None
    compiled = "graph_id != 0"

    def kernels(self):
        """Of each kernel that runs in most steps: its path, layer, op, name and shortest time."""
        sql = f"""select path, layer, op, name, min_ns from nodes join node_stats on node_id = id
                  where kind = 'kernel' and count >= 8 and path not glob '*torch.compile*'
                  and {self.compiled}"""
        return self.traced.trace.rows(sql)

    def test_the_trace_is_whole(self):
        self.assertEqual(self.traced.status, 0, self.traced.stderr)
        for severity in ("loss", "warning"):
            self.assertEqual(self.traced.trace.diagnostics(severity), {})
        self.assertNotRegex(self.traced.stderr, "graphagent: .*scope")

    def test_the_model_is_one_graph(self):
        expected = {"graphs": 1, "breaks": 0, "cudagraph_skips": 0}
        self.assertEqual(self.traced.facts["compiler"], expected)

    def test_a_step_has_every_layer(self):
        layers = report("report", self.traced.trace.path)["layers"]
        self.assertCountEqual(
            [row["name"] for row in layers], [f"model.layers.{i}" for i in LAYERS]
        )

    def test_equal_layers_cost_about_the_same(self):
        """The first also does what the compiler shares among them, such as the rotary angles."""
        kernels = self.kernels()
        costs = [sum(ns for _, layer, _, _, ns in kernels if layer == i) for i in LAYERS]
        middle = statistics.median(costs)
        for cost, tolerance in zip(costs, (0.25, 0.15, 0.15, 0.15)):
            self.assertAlmostEqual(cost, middle, delta=tolerance * middle, msg=costs)

    def test_each_matmul_lies_under_its_own_projection(self):
        expected = [
            f"{root}{MODEL}/{layer}/{layer}.{projection.split('.')[0]}/{layer}.{projection}"
            for layer in (f"model.layers.{i}" for i in LAYERS)
            for projection in PROJECTIONS
            for root, count in self.passes.items()
            for _ in range(count)
        ]
        matmuls = [
            path
            for path, layer, op, name, _ in self.kernels()
            if op == "Matmul" and layer is not None and "splitKreduce" not in name
        ]
        self.assertCountEqual(matmuls, expected)

    def test_every_kernel_lies_under_the_model(self):
        roots = tuple(f"{root}LlamaForCausalLM" for root in self.passes)
        self.assertEqual([row for row in self.kernels() if not row[0].startswith(roots)], [])


class UpcastChecks(Checks):
    """The TestCase also sets `upcast`, and `plain` to an untraced run."""

    def test_diff_finds_the_planted_upcast_in_its_layer(self):
        paths = self.traced.trace.path, self.upcast.trace.path
        step = report("report", paths[0])["step"]["name"]
        changes = [each for each in report("diff", *paths)["changes"] if each["step"] == step]
        casts = [each for each in changes if (each["kind"], each["op"]) == ("added", "AsType")]
        self.assertTrue(casts, changes)
        # On a shared GPU, a stall can put another change first.
        for change in casts if gpu.LIVE else (changes[0], *casts):
            self.assertIn("/model.layers.2.mlp.down_proj", change["scope"])

    @gpu.live_only
    def test_the_results_and_the_compilers_work_are_unchanged(self):
        self.assertEqual(self.traced.facts, self.plain.facts)
