"""--json and --csv, as Python's json and csv modules read them."""

import csv
import io
import json

from exports import HOSTILE_NAMES, Case, decoder, named
from product import Trace


def pick(row, *names):
    return [row[name] for name in names]


class Json(Case):
    def read(self, *options):
        return json.loads(self.export(self.db, "--json", *options))

    def test_it_holds_the_graphs_nodes_and_edges_with_their_figures(self):
        decoder().write(self.db)
        document = self.read()
        self.assertEqual(pick(document, "format", "complete", "caveats"), [1, True, []])
        self.assertEqual(document["meta"]["start_unix_ns"], "1700000000000000000")
        self.assertEqual(pick(document["devices"][0], "name", "busy_ns"), ["Synthetic GPU", 7020])
        self.assertEqual(
            [pick(graph, "name", "launch_count", "total_ns") for graph in document["graphs"]],
            [["eager", 0, 7020], ["decode", 3, 6720]],
        )
        up = document["nodes"][9]
        self.assertEqual(
            pick(up, "id", "path", "name", "layer", "op", "grid_x", "grid_y", "size_bytes"),
            [10, "layer 1/mlp", "up", 1, "Matmul", 32, 4, None],
        )
        self.assertEqual(pick(up, "count", "total_ns", "mean_ns"), [3, 2700, 900])
        self.assertEqual(
            [(edge["src"], edge["dst"]) for edge in document["edges"]],
            [(1, 3), (3, 5), (5, 6), (6, 8), (8, 10), (10, 11)],
        )

    def test_a_selection_keeps_the_enclosing_scopes_and_no_loose_edge(self):
        decoder().write(self.db)
        document = self.read("--scope", "layer 1/mlp")
        self.assertEqual([n["name"] for n in document["nodes"]], ["layer 1", "mlp", "up", "down"])
        self.assertEqual([pick(edge, "src", "dst") for edge in document["edges"]], [[10, 11]])
        self.assertEqual([graph["id"] for graph in document["graphs"]], [1])

    def test_hostile_names_come_back_and_an_incomplete_trace_says_so(self):
        names = [*HOSTILE_NAMES, "x" * 100_000]
        trace = named(names)
        trace.meta["complete"] = 0
        trace.write(self.db)
        document = self.read("--depth", "1")
        self.assertEqual(
            [node["name"] for node in document["nodes"]],
            [name.replace("\udcff", "\ufffd") for name in names],
        )
        self.assertEqual([caveat["code"] for caveat in document["caveats"]], ["incomplete"])

    def test_a_recordings_nodes_equal_the_views(self):
        self.play("torch_train")
        columns = ["id", "parent_id", "kind", "name", "path", "op", "count", "self_ns", "host_ns"]
        sql = f"select {','.join(columns)} from nodes left join node_stats on node_id = id"
        self.assertEqual(
            [tuple(pick(node, *columns)) for node in self.read()["nodes"]],
            Trace(self.db).rows(sql + " order by id"),
        )


class Csv(Case):
    def read(self, *options):
        text = self.export(self.db, "--csv", *options)
        return list(csv.DictReader(io.StringIO(text), strict=True))

    def test_its_tables_are_those_of_the_json_with_unknown_left_empty(self):
        decoder().write(self.db)
        document = json.loads(self.export(self.db, "--json", "--graph", "1"))
        for table in ("nodes", "edges", "graphs"):
            expected = [
                {name: "" if value is None else str(value) for name, value in row.items()}
                for row in document[table]
            ]
            self.assertEqual(self.read("--rows", table, "--graph", "1"), expected)

    def test_executions_are_a_row_each(self):
        decoder(steps=2).write(self.db)
        rows = self.read("--rows", "executions", "--scope", "layer 1/mlp")
        self.assertEqual(
            [pick(row, "short_name", "launch_id", "start_ns", "duration_ns") for row in rows],
            [
                ["up", "1", "2240", "900"],
                ["down", "1", "3140", "200"],
                ["up", "2", "12240", "900"],
                ["down", "2", "13140", "200"],
            ],
        )

    def test_formulas_and_hostile_names_stay_text(self):
        written = {
            "=1+1": "'=1+1",
            "+1": "'+1",
            "-1": "'-1",
            "@SUM(A1)": "'@SUM(A1)",
            "  =1": "'  =1",
            "\t=1": "\\t=1",
            "\r=1": "\\r=1",
            'a","=1': 'a","=1',
            "two\nlines \x1b[31m": "two\\nlines \\x1b[31m",
            "層 \udcff": "層 \ufffd",
        }
        named(written).write(self.db)
        rows = self.read()
        self.assertEqual([row["name"] for row in rows[0::2]], list(written.values()))
        self.assertEqual([row["path"] for row in rows[1::2]], list(written.values()))

    def test_an_empty_table_has_its_header_and_caveats_go_to_stderr(self):
        decoder(complete=0).write(self.db)
        self.assertEqual(
            self.export(self.db, "--csv", "--rows", "edges", "--graph", "0"),
            "graph_id,src,dst,kind,count,programmatic\n",
        )
        self.assertIn("incomplete", self.stderr)
        self.assert_refused("nodes|edges|graphs|executions", self.db, "--csv", "--rows", "x")
