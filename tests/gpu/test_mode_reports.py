"""The reports on traces of the cheap modes agree with SQL on the public views."""

import json
import unittest

import gpu
from product import graphexport

WHOLE = {"GRAPHAGENT_MODE": "graph"}


class ReportCase(unittest.TestCase):
    def text(self, *words):
        result = graphexport(*words)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout

    def json(self, *words):
        return json.loads(self.text(*words, "--json"))


class WholeReplays(ReportCase):
    def setUp(self):
        self.trace = gpu.traced("replays_whole", ["replays"], env=WHOLE).trace

    def step_ns(self, *options):
        return self.json(self.trace.path, "--summary", *options)["per_step"]["gpu_ns"]

    def steady_ns(self, view, condition):
        """The time of the view's rows in a mean step. Of the 40 steps, the last are steady."""
        count = self.json("report", self.trace.path)["step"]["count"]
        self.assertGreaterEqual(count, 38)
        sql = f"""select sum(duration_ns) from {view} where {condition} and start_ns >= (
                      select r.start_ns from scope_runs r join nodes n on n.id = r.node_id
                      where n.name = 'request' order by r.id desc limit 1 offset ?)"""
        return self.trace.value(sql, count - 1) / count

    def test_a_graph_that_is_asked_for_has_the_time_of_its_replays(self):
        mean_ns = self.trace.value("select avg(duration_ns) from launches where graph_id = 1")
        self.assertAlmostEqual(self.step_ns("--graph", "1"), mean_ns, delta=1)

    def test_graph_0_has_only_the_eager_time(self):
        mean_ns = self.steady_ns("executions", "1")
        self.assertAlmostEqual(self.step_ns("--graph", "0"), mean_ns, delta=1)

    def test_a_captured_scope_has_a_time_only_if_it_holds_all_of_its_graph(self):
        mean_ns = self.steady_ns("launches", "graph_id = 2")
        self.assertAlmostEqual(self.step_ns("--scope", "seldom"), mean_ns, delta=1)
        self.assertIsNone(self.step_ns("--scope", "often_head"))

    def test_json_gives_each_graph_its_total(self):
        totals = self.trace.rows("select graph_id, sum(duration_ns) from launches group by 1")
        graphs = self.json(self.trace.path)["graphs"][1:]
        self.assertEqual([(graph["id"], graph["total_ns"]) for graph in graphs], totals)

    def test_folded_stacks_hold_each_nanosecond_once(self):
        lines = self.text(self.trace.path, "--folded").splitlines()
        total_ns = self.trace.value("select sum(self_ns) from node_stats")
        self.assertEqual(sum(int(line.split()[-1]) for line in lines), total_ns)


class SampledReplays(ReportCase):
    def test_the_sum_of_the_rows_that_do_not_fit_is_marked_as_an_estimate(self):
        trace = gpu.traced("replays", ["replays"], options=["--mode", "sample:10"]).trace
        text = self.text(trace.path, "--top", "1")
        self.assertRegex(text, r"more, ~[\d.]+ .s in all")
        self.assertRegex(text, r"more, down to ~")


class WholeConditionals(ReportCase):
    def setUp(self):
        self.traced = gpu.traced("conditionals_whole", ["conditionals"], env=WHOLE)
        self.path = self.traced.trace.path

    def test_counts_say_that_they_lack_the_bodies(self):
        self.assertIn("kernels run outside conditionals", self.traced.stderr)
        per_step = self.json(self.path, "--summary", "--graph", "if_else")["per_step"]
        self.assertEqual((per_step["kernels"], per_step["lacks_counts"]), (2, True))

    def test_replays_of_one_executable_on_two_streams_are_one_chain(self):
        path = self.json("critical-path", self.path, "--step", "while_on_two_streams")
        self.assertEqual((len(path["path"]), path["off_path"]), (2, []))
        self.assertEqual(path["length_ns"], path["summed_ns"])
