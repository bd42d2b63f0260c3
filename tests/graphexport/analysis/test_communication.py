"""The time in collectives that compute does not hide, in `report` and `ranks`."""

import json

from product import Trace, graphexport
from reports import Case, column
from synthetic import Builder


def collective(place, size_bytes=None):
    node = place.kernel("ncclDevKernel_AllReduce", op="Collective")
    if size_bytes:
        row = place.builder.append("operator_rows", name="all_reduce", bytes=size_bytes, is_first=1)
        place.builder.add(
            "kernel_operator_rows", node_id=node.id, operator_id=row["id"], is_main=1, varies=0,
            default_id=row["id"],
        )  # fmt: skip
    return node


def training(trace, wait_ns=0):
    """Each of two layers has a gemm of 1000 ns, which hides 300 of the 500 ns in which 4000 bytes
    are reduced. Then 100 bytes are gathered for 200 ns beside a copy, or `wait_ns` longer."""
    step = trace.eager.scope("step")
    layers = [step.scope(f"layer {index}") for index in range(2)]
    work = [(layer.kernel("gemm"), collective(layer, 4000)) for layer in layers]
    gather, copy = collective(step.scope("gather"), 100), step.copy("DtoD", 8)
    for _ in range(5):
        with trace.running(step):
            for gemm, reduce in work:
                start_ns = trace.now_ns
                with trace.running(gemm.parent):
                    trace.execute(gemm, 1000, start_ns)
                    trace.execute(reduce, 500, start_ns + 700, stream=8)
            start_ns = trace.now_ns
            with trace.running(gather.parent):
                trace.execute(gather, 200 + wait_ns, start_ns, stream=8)
            trace.execute(copy, 100, start_ns)
    return trace


class Report(Case):
    def test_a_step_has_exposed_time_by_scope_with_size_and_bandwidth(self):
        training(self.trace)
        report = self.json("report")
        self.assertEqual(report["communication"], {"exposed_ns": 600, "duration_ns": 1200})
        self.assertEqual(report["run"]["exposed_communication_ns"], 5 * 600)
        keys = "scope", "runs", "exposed_ns", "duration_ns", "bytes", "bytes_per_s"
        self.assertEqual(
            [[row[key] for key in keys] for row in report["collectives"]],
            [["step/layer *", 2, 400, 1000, 4000, 8e9], ["step/gather", 1, 200, 200, 100, 5e8]],
        )
        self.assertIn("600 ns of communication that no compute hides", self.text("report"))
        gather = self.json("report", "--scope", "gather")
        self.assertEqual(gather["communication"]["exposed_ns"], 200)

    def test_each_step_has_its_own_in_sql_and_in_the_timeline(self):
        step = self.trace.eager.scope("step")
        gemm, reduce = step.kernel("gemm"), collective(step)
        exposed_ns = [200, 200, 0, 350, 200, 100]
        for ns in exposed_ns:
            start_ns = self.trace.now_ns
            with self.trace.running(step):
                self.trace.execute(gemm, 1000, start_ns)
                self.trace.execute(reduce, 300 + ns, start_ns + 700, stream=8)
        self.assertEqual(self.stored(), exposed_ns)
        events = json.loads(graphexport("export", self.db, "--perfetto").stdout)["traceEvents"]
        steps = [event["args"] for event in events if "state" in event.get("args", {})]
        self.assertEqual([args["exposed_communication_ns"] for args in steps], exposed_ns)

    def test_the_next_steps_compute_hides_it_too(self):
        step = self.trace.eager.scope("step")
        gemm, reduce = step.kernel("gemm"), collective(step)
        for index, length_ns in enumerate([100, 800, 100, 800, 100, 300]):
            start_ns = 10**6 + 1000 * index
            self.trace.now_ns = 100 * index  # the host runs far ahead
            with self.trace.running(step):
                self.trace.execute(gemm, 1000, start_ns)
                self.trace.execute(reduce, length_ns, start_ns + 1000, stream=8)
                self.trace.now_ns = 100 * index + 50
        self.assertEqual(self.stored(), [0, 0, 0, 0, 0, 300])
        report = self.json("report")
        self.assertEqual(report["run"]["exposed_communication_ns"], 300)
        self.assertEqual(report["communication"]["exposed_ns"], 300 / report["step"]["count"])

    def stored(self):
        path = self.db.with_name("annotated.sqlite")
        self.text("annotate", "-o", path)
        rows = Trace(path).rows("select exposed_communication_ns from steps order by id")
        return [ns for (ns,) in rows]

    def test_collectives_that_overlap_share_the_time(self):
        first, second = (collective(self.trace.eager.scope(name)) for name in "ab")
        self.trace.execute(first, 100, start_ns=1000)
        self.trace.execute(second, 100, start_ns=1060, stream=8)
        report = self.json("report")
        self.assertEqual(column(report["collectives"], "exposed_ns", "scope"), {"a": 80, "b": 80})
        self.assertEqual(report["run"]["exposed_communication_ns"], 160)
        self.assertIsNone(report["collectives"][0]["bytes_per_s"])

    def replays(self, timed_count, **others):
        graph, step = self.trace.graph("decode"), self.trace.eager.scope("step")
        timings = {graph.kernel("gemm"): (0, 100), collective(graph): (70, 100, 8)}
        for index in range(6):
            with self.trace.running(step):
                if index < timed_count:
                    self.trace.replay(graph, timings, under=step)
                else:
                    self.trace.replay(graph, under=step, **others)
                    self.trace.now_ns += 0 if others else 170

    def test_counted_replays_are_estimated_from_measured_ones(self):
        self.replays(2)
        self.assertEqual(self.json("report")["communication"]["exposed_ns"], 70)
        self.assertEqual(self.stored(), [70, 70, None, None, None, None])

    def test_it_is_unknown_in_replays_that_were_timed_as_a_whole(self):
        self.replays(0, whole_ns=170)
        self.assertIsNone(self.json("report")["communication"]["exposed_ns"])
        self.assertRegex(self.text("report"), "Exposed +unknown")
        self.assertEqual(self.stored(), 6 * [None])

    def test_a_program_with_no_collective_has_no_line(self):
        self.trace.execute(self.trace.eager.kernel("gemm"), 100)
        self.assertEqual(self.json("report")["communication"]["exposed_ns"], 0)
        self.assertNotIn("Exposed", self.text("report"))


class Ranks(Case):
    def test_each_rank_and_scope_has_it_and_bandwidth_is_of_the_rank_that_waits_least(self):
        paths = [
            training(Builder(rank=rank), wait_ns).write(self.db.with_name(f"{rank}.sqlite"))
            for rank, wait_ns in enumerate((300, 0))
        ]
        report = json.loads(graphexport("ranks", *paths, "--json").stdout)
        self.assertEqual(column(report["ranks"], "exposed_ns", "rank"), {0: 900, 1: 600})
        self.assertEqual(
            column(report["scopes"], "exposed_max_ns", "scope"),
            {"": 900, "step": 900, "step/gather": 500, "step/layer 0": 200, "step/layer 1": 200},
        )
        self.assertEqual(report["collectives_rank"], 1)
        self.assertEqual(column(report["collectives"], "bytes_per_s", "bytes")[100], 5e8)
