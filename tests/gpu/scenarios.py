"""The trace of a program built on programs/scenario.cuh, seen one scenario at a time.

A kernel is called by its label, and any other node by its name.
"""

import re
import statistics
from collections import Counter, defaultdict
from types import SimpleNamespace

SCOPE_KINDS = ("layer", "brick", "scope")


def records(trace, sql, *parameters):
    """The rows of `select a, b, ... from ...`, with their columns as attributes."""
    columns = sql[len("select ") : sql.index(" from ")].split(",")
    names = [re.split(r"[ .]", column.strip())[-1] for column in columns]
    return [SimpleNamespace(**dict(zip(names, row))) for row in trace.rows(sql, *parameters)]


def instance(name):
    """`work<3>` of `void work<3>(unsigned int*)`."""
    match = re.search(r"\w+<\d+>", name or "")
    return match[0] if match else name


def assert_typically_within(case, durations_ns, low_ns, high_ns):
    """Of the median, as another process on the GPU can stretch any single run."""
    case.assertGreaterEqual(min(durations_ns), low_ns)
    case.assertLessEqual(statistics.median(durations_ns), high_ns)


def assert_brief_kernels(case, trace):
    """A work<Tag> is one atomic addition, so it takes microseconds, eager or replayed."""
    sql = """select graph_id, duration_ns from executions join nodes on nodes.id = node_id
        where name like 'void work<%' and duration_ns is not null"""
    rows = trace.rows(sql)
    case.assertTrue(rows)
    for is_replayed in {graph_id > 0 for graph_id, _ in rows}:
        durations_ns = [each for graph_id, each in rows if (graph_id > 0) == is_replayed]
        assert_typically_within(case, durations_ns, 300, 20_000)


def path_of(*names):
    """The edges of a chain."""
    return list(zip(names, names[1:]))


class Scenario:
    """The nodes, graphs and runs under the top-level range `top`, which is "" for none."""

    def __init__(self, trace, report, top):
        self.trace = trace
        self.top = top
        self.facts = report["facts"]
        self._labels = {kernel["name"]: kernel["label"] for kernel in report["kernels"]}
        self._nodes = {node.id: node for node in self._read_nodes()}
        sql = (
            "select id, name, path, origin, status, same_as, build_count, launch_count, error,"
            " error_path from graphs where id > 0 order by id"
        )
        self.graphs = [graph for graph in records(trace, sql) if self._holds(graph.path)]

    def _holds(self, path):
        return path.partition("/")[0] == self.top

    def _read_nodes(self):
        sql = """select id, graph_id, owner_id, body, kind, name, path, layer, device,
            target_graph_id, count, timed_count, total_ns, host_ns, bytes, direction, memory,
            size_bytes, grid_x, block_x, cluster_x, dynamic_shared_bytes, k.varies shape_varies,
            t.varies size_varies from nodes
            left join node_stats s on s.node_id = id
            left join kernels k on k.node_id = id
            left join transfers t on t.node_id = id order by id"""
        for node in records(self.trace, sql):
            if self._holds(node.path):
                is_kernel = node.kind == "kernel"
                node.label = self._labels.get(instance(node.name)) if is_kernel else node.name
                node.place = node.path.partition("/")[2]  # the path within the scenario
                yield node

    def work(self, graph=None):
        """The nodes other than scopes: of `graph`, which may be 0, or of all graphs."""
        graph_id = getattr(graph, "id", graph)
        return [
            node
            for node in self._nodes.values()
            if node.kind not in SCOPE_KINDS and graph_id in (None, node.graph_id)
        ]

    def scopes(self, graph):
        graph_id = getattr(graph, "id", graph)
        nodes = self._nodes.values()
        return [node for node in nodes if node.kind in SCOPE_KINDS and node.graph_id == graph_id]

    def labelled(self, label, graph=None):
        return [node for node in self.work(graph) if node.label == label]

    def node(self, label, graph=None):
        nodes = self.labelled(label, graph)
        if len(nodes) != 1:
            raise AssertionError(f"{len(nodes)} nodes are called {label}: {self.work(graph)}")
        return nodes[0]

    def owner(self, node):
        return self._nodes[node.owner_id] if node.owner_id is not None else None

    def links(self, graph, kinds=("depends", "sequence")):
        """The edges with both ends in the scenario, with nodes for `src` and `dst`."""
        sql = "select src, dst, kind, count, programmatic from edges where graph_id = ?"
        links = []
        for edge in records(self.trace, sql, getattr(graph, "id", graph)):
            if edge.kind in kinds and edge.src in self._nodes and edge.dst in self._nodes:
                edge.src, edge.dst = self._nodes[edge.src], self._nodes[edge.dst]
                links.append(edge)
        return links

    def edges(self, graph, kinds=("depends", "sequence")):
        return [(link.src.label, link.dst.label) for link in self.links(graph, kinds)]

    def launches(self):
        """The replays in order. Each has `ran`, which counts its executions by label."""
        ran = defaultdict(Counter)
        for launch_id, node_id in self.trace.rows("select launch_id, node_id from executions"):
            if node_id in self._nodes:
                ran[launch_id][self._nodes[node_id].label] += 1
        sql = (
            "select id, node_id, graph_id, detail, start_ns, duration_ns from launches order by id"
        )
        launches = [launch for launch in records(self.trace, sql) if launch.node_id in self._nodes]
        for launch in launches:
            launch.ran = ran[launch.id]
        return launches

    def versions(self):
        """For each replay, the index in `graphs` of the graph that it ran."""
        ids = [graph.id for graph in self.graphs]
        return [ids.index(launch.graph_id) for launch in self.launches()]

    def executions(self, label):
        sql = """select node_id, launch_id, start_ns, duration_ns, device, context, stream,
            bytes from executions order by id"""
        ids = {node.id for node in self.labelled(label)}
        return [row for row in records(self.trace, sql) if row.node_id in ids]

    def waits(self):
        """(source, destination, through) with both ends in the scenario; a replay is "replay"."""
        sql = """select coalesce(se.node_id, sl.node_id), coalesce(de.node_id, dl.node_id), through
            from waits
            left join executions se on se.id = src_execution_id
            left join executions de on de.id = dst_execution_id
            left join launches sl on sl.id = src_launch_id
            left join launches dl on dl.id = dst_launch_id"""
        names = {n.id: "replay" if n.kind == "graph_launch" else n.label for n in self.work()}
        return [
            (names[src], names[dst], through)
            for src, dst, through in self.trace.rows(sql)
            if src in names and dst in names
        ]


class IntactProgram:
    """A mix-in for a TestCase whose traced() gives the run of a program of scenarios."""

    maxDiff = None

    def scenario(self, name, top=None):
        run = self.traced()
        self.assertIn(name, list(run.facts), "the program has no such scenario")
        self.assertIsNone(run.facts[name]["error"], "the program failed")
        return Scenario(run.trace, run.facts[name], name if top is None else top)

    def test_every_scenario_runs_to_its_end(self):
        run = self.traced()
        self.assertEqual(run.status, 0, run.stderr)
        self.assertEqual({name: r["error"] for name, r in run.facts.items() if r["error"]}, {})

    def test_nothing_is_lost(self):
        trace = self.traced().trace
        sql = "select code, subject, count, message from diagnostics where severity = 'loss'"
        self.assertEqual(trace.rows(sql), [])
        self.assertEqual(str(trace.meta()["complete"]), "1")


class PlacedProgram(IntactProgram):
    """The same, for a program with kernels."""

    def device_counts(self):
        """The runs that the device counted, by scope path and kernel."""
        counts = Counter()
        for report in self.traced().facts.values():
            for kernel in report["kernels"]:
                counts[kernel["path"], kernel["name"]] += kernel["runs"]
        return counts

    def assert_device_counts(self, sql):
        """`sql` gives a path, a kernel's name and a number of runs in each row."""
        found = Counter()
        for path, name, count in self.traced().trace.rows(sql):
            found[path, instance(name)] += count or 0
        expected = self.device_counts()
        self.assertGreater(sum(expected.values()), 0)
        wrong = {
            key: f"{found[key]} in the trace, {expected[key]} on the device"
            for key in {*found, *expected}
            if found[key] != expected[key]
        }
        self.assertEqual(wrong, {})

    def test_every_kernel_node_lies_under_its_scopes(self):
        rows = self.traced().trace.rows("select path, name from nodes where kind = 'kernel'")
        places = {(path, instance(name)) for path, name in rows}
        self.assertTrue(places)
        self.assertEqual(places - set(self.device_counts()), set())


class CountedProgram(PlacedProgram):
    """The same, for a trace that counts every run."""

    def test_kernels_take_microseconds(self):
        assert_brief_kernels(self, self.traced().trace)

    def test_counts_equal_the_devices(self):
        self.assert_device_counts(
            "select path, name, count from nodes join node_stats on node_id = id"
            " where kind = 'kernel'"
        )


class TimedProgram(CountedProgram):
    """The same, for a trace that also has a timed execution for every run."""

    def test_timed_executions_equal_the_devices_counts(self):
        self.assert_device_counts(
            "select path, name, count(*) from executions join nodes on nodes.id = node_id"
            " where kind = 'kernel' and duration_ns > 0 group by node_id"
        )

    def test_replayed_work_belongs_to_its_launchs_graph(self):
        sql = """select n.path, n.name, n.graph_id, l.graph_id from executions e
            join nodes n on n.id = e.node_id left join launches l on l.id = e.launch_id
            where n.graph_id != coalesce(l.graph_id, 0) limit 20"""
        self.assertEqual(self.traced().trace.rows(sql), [])
