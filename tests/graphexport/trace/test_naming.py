"""Naming at report time. The traces are synthetic, but for the fixtures of format 1."""

import json
import os
import shutil
import sqlite3
from contextlib import closing

from product import Trace, fixture, graphexport
from samples import Case, decoder
from synthetic import Builder, chain


def requests(trace=None):
    """Each of 6 requests has a scope of its own, with two norms of 10 ns and a product of 30."""
    trace = trace or Builder()
    for index in range(6):
        scope = trace.eager.scope(f"job t={index}")
        inner = scope.scope("stage1")
        work = [inner.kernel("scale"), inner.kernel("product"), inner.kernel("scale")]
        chain(*work, kind="sequence")
        with trace.running(scope), trace.running(inner):
            for node, duration_ns in zip(work, (10, 30, 10)):
                trace.execute(node, duration_ns)
    return trace


class NamingCase(Case):
    def rules(self, text):
        path = self.folder / "my.rules"
        path.write_text(text, "utf-8")
        return "--rules", path

    def dump(self, *options, db=None):
        return json.loads(self.output("export", db or self.db, "--json", *options))

    def nodes(self, keys, *options, db=None, **wanted):
        return [
            tuple(node[key] for key in keys.split())
            for node in self.dump(*options, db=db)["nodes"]
            if wanted.items() <= node.items()
        ]

    def change_fixture(self, name, script):
        shutil.copyfile(fixture(name), self.db)
        with closing(sqlite3.connect(self.db)) as connection:
            connection.executescript(script)


class UsersRules(NamingCase):
    MERGE = "strip \\st=\\d+$\nlayer ^stage(\\d+)$\nop ^product$ => Matmul\n"

    def test_scopes_that_get_one_name_merge_with_their_work(self):
        requests().write(self.db)
        rules = self.rules(self.MERGE)
        self.assertEqual(
            self.nodes("path name layer op count total_ns", *rules),
            [
                ("", "job", None, None, 6, 300),
                ("job", "stage1", 1, None, 6, 300),
                ("job/stage1", "scale", 1, None, 6, 60),
                ("job/stage1", "product", 1, "Matmul", 6, 180),
                ("job/stage1", "scale", 1, None, 6, 60),
            ],
        )
        edges = [edge for edge in self.dump(*rules)["edges"] if edge["kind"] == "sequence"]
        self.assertEqual([edge["count"] for edge in edges], [6, 6])

    def test_the_runs_of_merged_scopes_are_the_steps(self):
        requests().write(self.db)
        options = "--step", "job", "--json", *self.rules(self.MERGE)
        step = json.loads(self.output("report", self.db, *options))["step"]
        self.assertEqual(step["busy_ns"], 50)

    def test_the_work_and_runs_of_an_ignored_scope_go_to_the_one_around_it(self):
        requests().write(self.db)
        rules = self.rules("strip \\st=\\d+$\nignore ^stage")
        self.assertEqual(set(self.nodes("path", *rules, kind="kernel")), {("job",)})
        copy = self.folder / "copy.sqlite"
        self.output("annotate", self.db, "-o", copy, *rules)
        sql = """select count(*), name from executions as e join scope_runs as r
            on r.id = scope_run_id join nodes as n on n.id = r.node_id group by name"""
        self.assertEqual(Trace(copy).rows(sql), [(18, "job")])

    def test_a_path_becomes_nested_scopes(self):
        trace = Builder()
        graph = trace.graph("f")
        names = "net/layer0/mix", "net/layer0/f(a/b)", "net/layer1/mix"
        trace.replay(graph, {graph.scope(name).kernel("k"): 10 for name in names})
        trace.write(self.db)
        scopes = self.nodes("path name kind total_ns", *self.rules("nest ^net/"), graph_id=1)
        self.assertEqual(
            [scope for scope in scopes if scope[2] != "kernel"],
            [
                ("", "net", "scope", 30),
                ("net", "layer0", "layer", 20),
                ("net/layer0", "mix", "brick", 10),
                ("net/layer0", "f(a/b)", "brick", 10),
                ("net", "layer1", "layer", 10),
                ("net/layer1", "mix", "brick", 10),
            ],
        )

    def test_every_verb_that_reads_a_trace_takes_them(self):
        decoder().write(self.db)
        rules = self.rules("rename ^mlp$ => dense\nstrip absent")
        verbs = (
            "report",
            "tree",
            "stats",
            "critical-path",
            "headroom",
            "check",
            "source",
            "ranks",
            "graph",
        )
        for verb in [*([verb] for verb in verbs), ["diff", self.db], ["export", "--perfetto"]]:
            result = graphexport(*verb, self.db, *rules)
            self.assertEqual(result.returncode, 0, result.stderr)
            self.assertNotIn("mlp/", result.stdout, verb)
            self.assertEqual(result.stderr.count("never matched"), 1, verb)
            self.assertIn("my.rules:2 never matched: strip absent", result.stderr)

    def test_a_rule_that_matches_in_either_trace_has_matched(self):
        decoder().write(self.db)
        casting = decoder(casting=[1]).write(self.folder / "casting.sqlite")
        for pair in (self.db, casting), (casting, self.db):
            result = graphexport("diff", *pair, *self.rules("op ^cast$ => Copy"))
            self.assertEqual((result.returncode, result.stderr), (1, ""))

    def test_they_may_come_from_a_pipe_or_be_utf_16(self):
        decoder().write(self.db)
        text = "rename ^mlp$ => dénse\r\n"
        self.assertIn("dénse", self.output("tree", self.db, "--rules", "/dev/stdin", input=text))
        _, path = self.rules("")
        path.write_text(text, "utf-16")
        self.assertIn("dénse", self.output("tree", self.db, "--rules", path))

    def test_a_fault_names_its_line(self):
        decoder().write(self.db)
        self.assert_refused(["report", self.db, *self.rules("\nstrip (")], "my.rules:2:")
        self.assert_refused(["report", self.db, "--rules", self.folder], os.strerror(21))

    def test_annotate_keeps_the_result_and_the_same_rules_change_it_no_further(self):
        requests().write(self.db)
        rules = self.rules(self.MERGE + "rename ^(job.*) => my $1\nrename stage => stage1")
        copy = self.folder / "copy.sqlite"
        self.output("annotate", self.db, "-o", copy, *rules)
        expected = self.dump(*rules)["nodes"]
        self.assertEqual(self.dump(db=copy)["nodes"], expected)
        self.assertEqual(self.dump(*rules, db=copy)["nodes"], expected)
        sql = (
            "select count(*) from executions join nodes as n on n.id = node_id where op = 'Matmul'"
        )
        self.assertEqual(Trace(copy).value(sql), 6)


class OlderTraces(NamingCase):
    FUNCTION = (
        "UPDATE function_rows SET name = 'fused_moe_kernel' WHERE name LIKE 'quantize_q8_1%';"
    )
    OP = "UPDATE node_rows SET op = {} WHERE op = 'Quantize';"

    def ops(self, *options, db=None):
        return set(self.nodes("op", *options, db=db, name="fused_moe_kernel"))

    def test_newer_built_in_rules_name_what_the_older_ones_did_not(self):
        self.change_fixture("llama", self.FUNCTION + self.OP.format("NULL"))
        self.assertEqual(self.ops(), {("Matmul",)})
        copy = self.folder / "copy.sqlite"
        self.output("annotate", self.db, "-o", copy)
        sql = "select distinct op from nodes where name = 'fused_moe_kernel'"
        self.assertEqual(Trace(copy).column(sql), ["Matmul"])

    def test_what_a_rule_gave_at_recording_yields_only_to_another_of_the_users(self):
        self.change_fixture("llama", self.FUNCTION + self.OP.format("'Mine'"))
        self.assertEqual(self.ops(), {("Mine",)})
        self.assertEqual(self.ops(*self.rules("op moe => Yours")), {("Yours",)})

    def test_a_name_that_was_kept_and_a_kind_that_was_given_stay(self):
        self.change_fixture(
            "server-ranges",
            """UPDATE node_rows SET name = 'step 1' WHERE name = 'bs=1';
            UPDATE node_rows SET kind = 'brick', category = 'Mine' WHERE name = 'bs=8'""",
        )
        self.assertEqual(len(self.nodes("id", graph_id=0, name="step 1")), 1)
        self.assertEqual(self.nodes("kind category", graph_id=0, name="bs=8"), [("brick", "Mine")])

    def test_ranks_sees_a_collective_that_the_older_rules_did_not_know(self):
        paths = []
        for rank, work_ns in enumerate((100_000, 100_000, 400_000, 100_000)):
            trace = Builder(rank=rank)
            trace.add("rule_rows", id=0, text="op nccl => Collective Communication")
            graph = trace.graph("decode")
            timings = {
                graph.kernel("experts"): work_ns,
                graph.kernel("void deep_ep::internode_ll::combine<7168>(int)"): 500_000 - work_ns,
            }
            for _ in range(20):
                trace.replay(graph, timings)
            paths.append(trace.write(self.folder / f"{rank}.sqlite"))
        report = json.loads(graphexport("ranks", *paths, "--json").stdout)
        self.assertEqual(report["straggler"]["rank"], 2)


class Namesakes(NamingCase):
    ADD = "void at::native::{}elementwise_kernel<4, at::native::CUDAFunctor_add<{}>, char*>(int)"

    def write(self, path, *names):
        trace = Builder()
        graph = trace.graph("f")
        timings = {graph.kernel(name): 10 for name in names}
        for _ in range(3):
            trace.replay(graph, timings)
        return trace.write(path)

    def test_kernels_of_one_short_name_get_what_tells_them_apart(self):
        names = {
            self.ADD.format("vectorized_", "c10::Half"): "elementwise<add, Half>",
            self.ADD.format("vectorized_", "float"): "elementwise<add, float, vectorized>",
            self.ADD.format("unrolled_", "float"): "elementwise<add, float, unrolled>",
            "void mul_mat_vec_q<(ggml_type)12, 1, true>(int)": "mul_mat_vec_q<q4_K, true>",
            "void mul_mat_vec_q<(ggml_type)12, 1, false>(int)": "mul_mat_vec_q<q4_K, false>",
            "void mul_mat_vec_q<(ggml_type)14, 1, true>(int)": "mul_mat_vec_q<q6_K>",
            "old::scale(int)": "scale<old>",
            "new::scale(int)": "scale<new>",
        }
        self.write(self.db, *names)
        self.assertEqual(dict(self.nodes("name short_name", kind="kernel")), names)

    def test_even_if_no_word_does(self):
        self.write(self.db, "scale(int*)", "scale(int**)")
        self.assertEqual(len(set(self.nodes("short_name", kind="kernel"))), 2)

    def test_diff_tells_apart_those_of_its_two_traces(self):
        before = self.write(self.db, self.ADD.format("", "c10::Half"))
        after = self.write(self.folder / "after.sqlite", self.ADD.format("", "float"))
        text = graphexport("diff", before, after).stdout
        self.assertIn("elementwise<add, float>", text)

    def test_ranks_tells_apart_those_of_all_its_traces(self):
        paths = []
        for rank, float_ns in enumerate((1000, 1000, 9000)):
            trace = Builder(rank=rank)
            graph = trace.graph("f")
            timings = {
                graph.kernel(self.ADD.format("", "c10::Half")): 5000,
                graph.kernel(self.ADD.format("", "float")): float_ns,
            }
            for _ in range(20):
                trace.replay(graph, timings)
            paths.append(trace.write(self.folder / f"{rank}.sqlite"))
        straggler = json.loads(graphexport("ranks", *paths, "--json").stdout)["straggler"]
        rows = [(row["name"], row["lost_ns"]) for row in straggler["kernels"]]
        self.assertEqual(rows, [("elementwise<add, float>", 8000)])

    def test_graphs_of_one_scope_are_titled_by_their_layers_and_batch(self):
        trace = Builder()
        for index, (batch, layer) in enumerate([(1, 0), (1, 1), (8, 0), (8, 1), (8, 1)]):
            graph = trace.graph(f"Model #{index + 1}" if index else "Model", path="Model")
            scope = graph.scope("Model").scope(f"layer {layer}")
            scope.kernel("add", grid=(2 * batch, 1, 1))
            scope.kernel("norm", grid=(batch, 1, 1))
        trace.write(self.db)
        self.assertEqual(
            [graph["title"] for graph in self.tree().values()][1:],
            [
                "Model (layer 0, grid 1)",
                "Model (layer 1, grid 1)",
                "Model (layer 0, grid 8)",
                "Model (layer 1, grid 8)",
                "Model (layer 1, grid 8) #2",
            ],
        )
        self.assertEqual(list(self.tree("--graph", "Model #3")), [3])
        self.assertEqual(list(self.tree("--graph", "*grid 1)")), [1, 2])
