"""graphexport source, on a synthetic trace."""

import json
import unittest

import product
from synthetic import Builder, edge

PTX = ".version 8.0\n\t.entry norm() {}\n"
FRAMES = [  # caller, inlined function, file, line
    (None, None, 1, 10),
    (None, None, 1, 14),
    (1, "float square<float>(float)", 2, 3),
    (None, None, 1, 12),
    (3, "float square<float>(float)", 2, 3),
]
RANGES = [(0, 16, 0), (16, 64, 2), (64, 80, 1), (80, 112, 3), (112, 128, 4)]
SAMPLES = [(16, "wait", 30), (48, "barrier", 5), (80, "wait", 40), (112, "barrier", 20)]


def add_norm(trace):
    norm = trace.eager.scope("attention").kernel(
        "norm(float*)", code_hash="00000000000000aa", file="/src/norm.cu", line=10
    )
    trace.execute(norm, 9000)
    owner = {"function_id": norm.row["function_id"]}
    trace.add("function_code_rows", code_bytes=256, line_table="ok", ptx="1", **owner)
    trace.add("ptx_rows", hash="1", text=PTX)
    trace.add("file_rows", id=1, path="/src/norm.cu")
    trace.add("file_rows", id=2, path="/src/math.cuh")
    trace.add("line_text_rows", file_id=2, line=3, text="    return v * v; \x1b[0m")
    for index, (caller, inlined, file, line) in enumerate(FRAMES):
        frame = {"id": index, "caller_id": caller, "inlined": inlined, "line": line}
        trace.add("frame_rows", file_id=file, **frame, **owner)
    for start, end, frame in RANGES:
        trace.add("code_range_rows", start_offset=start, end_offset=end, frame_id=frame, **owner)
    for offset, reason, samples in [*SAMPLES, (128, "wait", 5)]:
        trace.add("sample_rows", code_offset=offset, reason=reason, samples=samples, **owner)
    caller = trace.eager.node("function", "forward()")
    trace.add("call_site_rows", node_id=caller.id, file="/src/model.cc", line=77)
    launcher = trace.eager.node("function", "launch")
    trace.add("call_site_rows", node_id=launcher.id, file="/lib/site-packages/jit.py", line=5)
    hook = trace.eager.node("function", "_call_impl")
    trace.add("call_site_rows", node_id=hook.id, file="/share/graphagent_torch/__init__.py", line=9)
    edge(caller, hook, kind="calls")
    edge(hook, launcher, kind="calls")
    edge(launcher, norm, kind="calls")


def build():
    trace = Builder()
    add_norm(trace)
    tuned = trace.eager.kernel("tuned", code_hash="00000000000000b1")
    trace.add("function_code_rows", function_id=tuned.row["function_id"], line_table="absent")
    trace.execute(tuned, 300)
    trace.execute(trace.eager.kernel("tuned", code_hash="00000000000000b2"), 500)
    trace.execute(trace.eager.kernel("tuned_more"), 100)
    return trace


class Source(unittest.TestCase):
    def setUp(self):
        self.path = build().write(product.temporary_folder(self.addCleanup) / "db.sqlite")

    def source(self, *arguments, status=0):
        result = product.graphexport("source", self.path, *arguments)
        self.assertEqual(result.returncode, status, result.stderr)
        return result.stderr if status else result.stdout

    def kernels(self, *arguments):
        return json.loads(self.source(*arguments, "--json"))["kernels"]

    def test_without_a_kernel_all_are_listed_by_time(self):
        self.assertEqual([kernel["total_ns"] for kernel in self.kernels()], [9000, 500, 300, 100])
        self.assertRegex(self.source(), r"9.00 us +1 +eager +0{14}aa +norm +/src/norm.cu:10\n")
        self.assertEqual(len(self.kernels("--scope", "attention")), 1)

    def test_a_name_gives_each_variant_and_a_hash_gives_one(self):
        self.assertEqual([k["code_hash"][-2:] for k in self.kernels("tuned")], ["b2", "b1"])
        self.assertEqual([k["total_ns"] for k in self.kernels("00000000000000b1")], [300])
        self.assertEqual([k["name"] for k in self.kernels("_mo")], ["tuned_more"])
        self.assertEqual(len(self.kernels("tun*")), 3)
        self.assertIn("no kernel matches 'gemm'", self.source("gemm", status=2))

    def test_a_kernel_outside_the_selection_is_not_said_to_be_absent(self):
        error = self.source("tuned", "--scope", "attention", status=2)
        self.assertIn("no kernel of the chosen graphs and scopes matches", error)

    def test_a_kind_of_step_has_only_the_runs_of_its_steady_steps(self):
        trace = Builder()
        step = trace.eager.scope("step")
        gemm = step.kernel("gemm")
        trace.execute(trace.eager.kernel("load"), 10**6)
        for ns in [10**6, *[100] * 9]:
            with trace.running(step):
                trace.execute(gemm, ns)
        trace.write(self.path)
        (kernel,) = self.kernels("--kind", "1")
        self.assertEqual((kernel["name"], kernel["count"], kernel["total_ns"]), ("gemm", 9, 900))

    def test_uncounted_runs_in_a_conditional_make_both_sums_lower_bounds(self):
        trace = build()
        graph = trace.graph("loop")
        body = graph.kernel("tuned_more", owner=graph.node("conditional", "while"), body=0)
        body.stats["count"] = None
        trace.replay(graph, whole_ns=1000)
        trace.write(self.path)
        self.assertRegex(self.source(), r">100 ns +>1  eager +tuned_more")
        self.assertIn("without the uncounted runs in conditionals", self.source("tuned_more"))
        self.assertTrue(self.kernels("tuned_more")[0]["has_uncounted"])

    def test_unplaced_work_keeps_to_the_columns(self):
        trace = build()
        trace.execute(trace.eager.scope("(unplaced)").kernel("stray"), 50)
        trace.write(self.path)
        heading, *rows = self.source().splitlines()
        (stray,) = [row for row in rows if "stray" in row]
        self.assertRegex(stray, r"50 ns +1  eager or replayed ")
        self.assertEqual(stray.index("stray"), heading.index("kernel"))

    def test_lines_are_a_tree_with_inclusive_sums(self):
        lines = self.kernels("norm")[0]["lines"]
        self.assertEqual(
            [(row["depth"], row["line"], row["code_bytes"], row["samples"]) for row in lines],
            [(0, 10, 16, 0), (0, 12, 48, 60), (1, 3, 16, 20), (0, 14, 64, 35), (1, 3, 48, 35)],
        )
        top = self.kernels("norm", "--depth", 1)[0]["lines"]
        self.assertEqual([row["line"] for row in top], [10, 12, 14])

    def test_a_line_inlined_twice_is_ranked_by_all_of_its_samples(self):
        hot = self.kernels("norm")[0]["hot_lines"]
        self.assertEqual([(h["line"], h["samples"]) for h in hot], [(3, 55), (12, 40), (None, 5)])
        self.assertEqual(
            [tuple(s.values()) for s in hot[0]["stalls"]], [("wait", 30), ("barrier", 25)]
        )

    def test_the_text_shows_definition_caller_and_what_samples_belong_to(self):
        text = self.source("norm")
        self.assertIn("defined at  /src/norm.cu:10\n", text)
        self.assertIn("called by   forward() at /src/model.cc:77\n", text)
        self.assertRegex(text, r"100 samples .* not of one node\n.*\n +55.0%  math.cuh:3 +return v")
        self.assertRegex(text, r"norm.cu:14\n.*    math.cuh:3 .*\[in square<float>\]\n")
        self.assertNotIn("jit.py", text)
        self.assertNotIn("\x1b", text)

    def test_missing_lines_are_explained(self):
        self.assertIn("-lineinfo", self.source("*b1"))
        self.assertIn("record with --lines", self.source("*b2"))
        self.assertIn("did not see which module", self.source("tuned_more"))

    def test_ptx_is_written_as_it_was_loaded(self):
        self.assertEqual(self.source("norm", "--ptx"), PTX)
        self.assertEqual(self.kernels("norm", "--ptx")[0]["ptx"], PTX)
        self.assertIn("2 match", self.source("tuned", "--ptx", status=2))
        self.assertIn("holds no PTX", self.source("*b1", "--ptx", status=2))
        self.assertIn("needs a kernel", self.source("--ptx", status=2))

    def test_frames_that_form_a_cycle_are_refused(self):
        trace = build()
        trace.rows["frame_rows"][1]["caller_id"] = 2
        trace.write(self.path)
        self.assertIn("corrupt", self.source("norm", status=2))
