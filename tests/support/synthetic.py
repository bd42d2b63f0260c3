"""Builds synthetic traces for tests of the reports. They are made up, and never recordings.

    trace = Builder()
    graph = trace.graph("decode")
    layer = graph.scope("layer 0")
    norm, gemm = layer.kernel("norm"), layer.kernel("gemm", op="Matmul")
    chain(norm, gemm)
    step = trace.eager.scope("step")
    for _ in range(3):
        with trace.running(step):
            trace.replay(graph, {norm: 10, gemm: 70}, under=step)
    path = trace.write(folder / "db.sqlite")

Runs follow each other on one clock, `now_ns`, unless they are given a `start_ns`. Further keywords
are columns of the private tables in schema/tables.sql. write() computes the aggregates as
docs/schema.md defines them; `node.stats` overrides single ones.
"""

import re
import sqlite3
from collections import defaultdict
from contextlib import closing, contextmanager
from pathlib import Path

SCHEMA = Path(__file__).resolve().parents[2] / "schema"
SCOPE_KINDS = ("layer", "brick", "scope")
OWNER_KINDS = ("child_graph", "conditional")
SPAN_CAUSES = ("graph_build", "compile", "tracer", "python")
_GROWING_TABLES = ("execution_rows", "launch_rows", "scope_run_rows", "host_call_rows")
FUNCTION_COLUMNS = (
    "symbol", "src_dtype", "dst_dtype", "promotes", "ptx_hash", "code_hash", "file", "line",
)  # fmt: skip
KERNEL_COLUMNS = (
    "varies", "shared_bytes", "dynamic_shared_bytes", "local_bytes", "registers", "occupancy",
    "cluster_x", "cluster_y", "cluster_z",
)  # fmt: skip
DEVICE = {
    "name": "Synthetic GPU",
    "compute_major": 9,
    "compute_minor": 0,
    "multiprocessors": 100,
    "clock_khz": 1_000_000,
    "memory_clock_khz": 1_000_000,
    "memory_bus_bits": 4000,
    "memory_bytes": 80_000_000_000,
}


def edge(src, dst, kind="depends", count=1, programmatic=0):
    src.builder.add(
        "edge_rows", src=src.id, dst=dst.id, kind=kind, graph_id=src.graph.id, count=count,
        programmatic=programmatic,
    )  # fmt: skip


def chain(*nodes, **columns):
    """Joins each node to the next."""
    for src, dst in zip(nodes, nodes[1:]):
        edge(src, dst, **columns)


def _take(columns, names):
    return {name: columns.pop(name) for name in names if name in columns}


def _sum(values):
    known = [value for value in values if value is not None]
    return sum(known) if known else None


class Place:
    """Where nodes can be added: a graph's top level, or a scope."""

    def node(self, kind, name=None, owner=None, **columns):
        """Any node. Pass owner= and body= for one inside a child_graph or conditional."""
        return Node(self, kind, name, owner, columns)

    def scope(self, name, kind=None, **columns):
        """A layer if it is named like "layer 3", a brick inside a layer, else a scope."""
        index = re.search(r"(?i)(?:layers?|block)[ ._]?(\d+)$", name)
        if index and kind in (None, "layer"):
            kind, columns = "layer", {"layer": int(index[1]), **columns}
        return self.node(kind or ("scope" if self.layer is None else "brick"), name, **columns)

    def kernel(self, name, grid=(1, 1, 1), block=(128, 1, 1), **columns):
        function = {"symbol": name, "name": name, **_take(columns, FUNCTION_COLUMNS)}
        launch = {"varies": 0, "shared_bytes": 0, "registers": 32, **_take(columns, KERNEL_COLUMNS)}
        launch.update(zip(("grid_x", "grid_y", "grid_z"), grid))
        launch.update(zip(("block_x", "block_y", "block_z"), block))
        function_id = self.builder.intern("function_rows", **function)
        node = self.node("kernel", function_id=function_id, **{"device": 0, **columns})
        self.builder.add("kernel_rows", node_id=node.id, **launch)
        return node

    def copy(self, direction, size_bytes, memory="pinned", **columns):
        columns = {"op": "Copy", "name": f"memcpy {direction}", **columns}
        return self.transfer("memcpy", size_bytes, memory, direction, **columns)

    def transfer(self, kind, size_bytes, memory="device", direction=None, varies=0, **columns):
        """A memset, alloc or free."""
        node = self.node(kind, **{"name": kind, "device": 0, **columns})
        node.size_bytes = size_bytes
        self.builder.add(
            "transfer_rows", node_id=node.id, direction=direction, memory=memory, bytes=size_bytes,
            varies=varies,
        )  # fmt: skip
        return node


class Graph(Place):
    def __init__(self, builder, name, columns):
        self.builder, self.graph, self.name = builder, self, name
        self.layer = self.category = self.inner_path = None
        self.id = len(builder.rows["graph_rows"])
        self.nodes = []
        defaults = {"path": "", "origin": "capture", "status": "ok", "build_count": 1}
        row = {"id": self.id, "name": name, "launch_count": 0, **defaults, **columns}
        self.row = builder.add("graph_rows", **row)


class Node(Place):
    def __init__(self, place, kind, name, owner, columns):
        self.builder, self.graph, self.kind, self.owner = place.builder, place.graph, kind, owner
        self.parent = place if isinstance(place, Node) else None
        self.id = len(self.builder.nodes) + 1
        self.layer = columns.pop("layer", place.layer)
        self.category = columns.pop("category", place.category)
        self.inner_path = None
        if kind in SCOPE_KINDS:
            self.inner_path = name if self.parent is None else f"{place.inner_path}/{name}"
        self.size_bytes = None
        self.count = 0
        self.durations = []  # of its measured runs
        self.sums = defaultdict(int)  # host_ns, elements, bytes, flops, and self_ns of a launch
        self.stats = {}
        self.row = self.builder.add(
            "node_rows", id=self.id, graph_id=self.graph.id, kind=kind, name=name,
            parent_id=self.parent and self.parent.id, owner_id=owner and owner.id,
            inner_path=self.inner_path, layer=self.layer, category=self.category, **columns,
        )  # fmt: skip
        self.builder.nodes.append(self)
        self.graph.nodes.append(self)


class Builder:
    def __init__(self, **meta):
        self.rows = defaultdict(list)  # by private table
        self.nodes = []
        self.now_ns = 1000
        self.meta = {
            "complete": 1, "mode": "full", "recording": 1, "command": "synthetic", "pid": 1,
            "host": "synthetic", "gpu": DEVICE["name"], "start_unix_ns": 1_700_000_000 * 10**9,
            **meta,
        }  # fmt: skip
        self.device = dict(DEVICE)  # the columns of every device
        self._interned = defaultdict(dict)
        self._open_runs = []
        self._launch_nodes = {}
        self._spans = defaultdict(list)  # by device
        self._next_execution_id = 1
        self.eager = self.graph("eager", origin="eager")

    def add(self, table, **row):
        self.rows[table].append(row)
        return row

    def append(self, table, **row):
        """Adds a row with the next id."""
        return self.add(table, id=len(self.rows[table]) + 1, **row)

    def intern(self, table, **row):
        """The id of this row, which is added if it is new."""
        ids, key = self._interned[table], tuple(row.items())
        if key not in ids:
            ids[key] = self.append(table, **row)["id"]
        return ids[key]

    def graph(self, name, **columns):
        return Graph(self, name, columns)

    def diagnostic(self, code, message, severity="warning", count=1, subject=""):
        self.add(
            "diagnostic_rows", code=code, message=message, severity=severity, count=count,
            subject=subject,
        )  # fmt: skip

    @contextmanager
    def running(self, scope, thread=1, **amounts):
        """One run of an eager scope. The amounts are elements=, bytes= and flops=."""
        run = self.append(
            "scope_run_rows", node_id=scope.id, parent_run_id=self._run_id(), start_ns=self.now_ns,
            thread_id=self.intern("thread_rows", tid=thread),
        )  # fmt: skip
        self._open_runs.append(run)
        yield run["id"]
        self._open_runs.pop()
        run["duration_ns"] = self.now_ns - run["start_ns"]
        scope.count += 1
        for name, amount in {"host_ns": run["duration_ns"], **amounts}.items():
            scope.sums[name] += amount

    def execute(self, node, duration_ns, start_ns=None, stream=7, launched_ns=None, **columns):
        """One run of eager work; returns its id. A duration of None is work that never ended.

        `launched_ns` is the host time at which its launch call returned, to within 250 ns.
        """
        node.count += 1
        columns = {"scope_run_id": self._run_id(), **columns}
        row = self._execution(node, duration_ns, start_ns, stream, **columns)
        if launched_ns is not None:
            row["lead_ticks"] = (row["start_ns"] - launched_ns) // 250
        return row["id"]

    def report(self, node, duration_ns):
        """One run of work that the C API reported. It has no start, and the clock stays."""
        node.count += 1
        node.durations.append(duration_ns)
        self.add(
            "execution_rows", id=self._next_execution_id, node_id=node.id, duration_ns=duration_ns,
            scope_run_id=self._run_id(),
        )  # fmt: skip
        self._next_execution_id += 1

    def replay(self, graph, timings=(), under=None, whole_ns=None, stream=7, call_ns=None):
        """One replay, launched in the eager scope `under`; returns the launch's id.

        `timings` is a dict, or a list of pairs, from a node to its duration, or to (offset from the
        replay's start, duration[, stream]). With `whole_ns` only the whole is timed, and with
        neither the replay is only counted. The launch call begins now and lasts `call_ns`, which
        does not move the clock.
        """
        timings = list(timings.items() if isinstance(timings, dict) else timings)
        place = under or self.eager
        if (place, graph) not in self._launch_nodes:
            node = place.node("graph_launch", graph.name, target_id=graph.id)
            self._launch_nodes[place, graph] = node
        node = self._launch_nodes[place, graph]
        node.count += 1
        graph.row["launch_count"] += 1
        for member in graph.nodes:
            if member.owner is None or member.owner.kind != "conditional":
                member.count += 1
        launch = self.append(
            "launch_rows", node_id=node.id, graph_id=graph.id, scope_run_id=self._run_id(),
            host_ns=self.now_ns, first_execution_id=self._next_execution_id, detail=2,
            call_ns=call_ns,
        )  # fmt: skip
        if call_ns is not None:
            node.sums["host_ns"] += call_ns
        if timings:
            self._replay_nodes(launch, node, timings, stream)
            return launch["id"]
        self._next_execution_id += 1
        if whole_ns is not None:
            launch.update(detail=1, start_ns=self.now_ns, duration_ns=whole_ns)
            launch["stream_id"] = self._stream_id(0, stream)
            node.durations.append(whole_ns)
            node.sums["self_ns"] += whole_ns
            self._occupy(0, self.now_ns, whole_ns)
        return launch["id"]

    def wait(self, src, dst, through=0, src_launch=None, dst_launch=None):
        """A dependency between execution ids. For a replay, pass None and its launch's id."""
        launches = self.rows["launch_rows"]
        src = launches[src_launch - 1]["first_execution_id"] if src_launch else src
        dst = launches[dst_launch - 1]["first_execution_id"] if dst_launch else dst
        self.add(
            "wait_rows", src=src, dst=dst, through=through, src_launch=src_launch,
            dst_launch=dst_launch,
        )  # fmt: skip

    def host_call(self, node, duration_ns):
        """One run of an eager sync, alloc, free or host node."""
        self.append(
            "host_call_rows", node_id=node.id, scope_run_id=self._run_id(), start_ns=self.now_ns,
            duration_ns=duration_ns, bytes=node.size_bytes,
            next_execution_id=self._next_execution_id,
        )  # fmt: skip
        self.now_ns += duration_ns
        node.count += 1
        node.sums["host_ns"] += duration_ns
        if node.size_bytes is not None:
            node.sums["bytes"] += node.size_bytes

    def host_span(self, cause, duration_ns, spent_ns=None, thread=1, node_id=None):
        """Host time spent on one of SPAN_CAUSES: all of `duration_ns`, or `spent_ns` of it."""
        self.append(
            "host_span_rows", cause=SPAN_CAUSES.index(cause), scope_run_id=self._run_id(),
            thread_id=self.intern("thread_rows", tid=thread), start_ns=self.now_ns,
            duration_ns=duration_ns, spent_ns=duration_ns if spent_ns is None else spent_ns,
            next_execution_id=self._next_execution_id, node_id=node_id,
        )  # fmt: skip
        self.now_ns += duration_ns

    def write(self, path):
        """Writes the trace, replacing any file of that name, and returns its path."""
        path = Path(path)
        path.unlink(missing_ok=True)
        meta = {"end_ns": self.now_ns, **self.meta}
        tables = {
            **self.rows,
            "meta_rows": [{"key": key, "value": value} for key, value in meta.items()],
            "stat_rows": self._stat_rows(),
            "device_rows": [self._device_row(device) for device in self._spans],
        }
        with closing(sqlite3.connect(path)) as connection:
            scripts = sorted(SCHEMA.glob("*.sql"), key=lambda file: file.name != "tables.sql")
            schema = "".join(script.read_text() for script in scripts)
            connection.executescript(f"PRAGMA synchronous = OFF; BEGIN; {schema}")
            for table, rows in tables.items():
                for row in rows:
                    _insert(connection, table, row)
            connection.commit()
        return path

    def _run_id(self):
        return self._open_runs[-1]["id"] if self._open_runs else None

    def _stream_id(self, device, stream):
        return self.intern("stream_rows", device=device, context=1, stream=stream)

    def _occupy(self, device, start_ns, duration_ns):
        self._spans[device].append((start_ns, start_ns + duration_ns))
        self.now_ns = max(self.now_ns, start_ns + duration_ns)

    def _execution(self, node, duration_ns, start_ns, stream, **columns):
        device = node.row.get("device") or 0
        if duration_ns is not None:
            start_ns = self.now_ns if start_ns is None else start_ns
            node.durations.append(duration_ns)
            self._occupy(device, start_ns, duration_ns)
        if node.size_bytes is not None:
            node.sums["bytes"] += columns.get("bytes", node.size_bytes)
        self._next_execution_id += 1
        return self.add(
            "execution_rows", id=self._next_execution_id - 1, node_id=node.id, start_ns=start_ns,
            duration_ns=duration_ns, stream_id=self._stream_id(device, stream), **columns,
        )  # fmt: skip

    def _replay_nodes(self, launch, launch_node, timings, stream):
        origin_ns, rows = self.now_ns, []
        for node, timing in timings:
            if not isinstance(timing, tuple):
                timing = (self.now_ns - origin_ns, timing)
            offset_ns, duration_ns, own_stream = (*timing, stream)[:3]
            start_ns = origin_ns + offset_ns
            rows.append(
                self._execution(node, duration_ns, start_ns, own_stream, launch_id=launch["id"])
            )
            node.count = max(node.count, len(node.durations))
        start_ns = min(row["start_ns"] for row in rows)
        launch.update(detail=0, start_ns=start_ns, duration_ns=self.now_ns - start_ns)
        launch["last_execution_id"] = rows[-1]["id"]
        launch_node.durations.append(sum(row["duration_ns"] for row in rows))

    def _stat_rows(self):
        totals = {node: _sum(node.durations) for node in self.nodes}
        for node in self.nodes:
            for link in ("parent", "owner") if node.durations else ():
                outer = getattr(node, link)
                while outer:
                    totals[outer] = _sum([totals[outer], *node.durations])
                    outer = getattr(outer, link)
        return [_stat_row(node, totals[node]) for node in self.nodes]

    def _device_row(self, device):
        spans = sorted(self._spans[device])
        busy_ns, reached_ns = 0, spans[0][0]
        for start_ns, end_ns in spans:
            busy_ns += max(0, end_ns - max(start_ns, reached_ns))
            reached_ns = max(reached_ns, end_ns)
        times = {"busy_ns": busy_ns, "first_start_ns": spans[0][0], "last_end_ns": reached_ns}
        return {"id": device, **times, **self.device}


def _stat_row(node, total_ns):
    row = {"node_id": node.id, "count": node.count, "total_ns": total_ns}
    is_work = node.kind not in SCOPE_KINDS + OWNER_KINDS
    if is_work:
        row["timed_count"] = len(node.durations)
        row["min_ns"] = min(node.durations, default=None)
        row["max_ns"] = max(node.durations, default=None)
    if total_ns is not None:
        row["self_ns"] = total_ns if is_work and node.kind != "graph_launch" else 0
    return {**row, **node.sums, **node.stats}


def _insert(connection, table, row):
    """Text may hold surrogate escapes, such as "\\udcff", which stand for bytes of bad UTF-8."""
    marks = ["CAST(? AS TEXT)" if isinstance(value, str) else "?" for value in row.values()]
    values = [
        value.encode(errors="surrogateescape") if isinstance(value, str) else value
        for value in row.values()
    ]
    connection.execute(f"INSERT INTO {table} ({','.join(row)}) VALUES ({','.join(marks)})", values)


def repeat_runs(path, times):
    """Makes a written trace `times` as long, by repeating its runs; far faster than a Builder.

    The totals grow with them. Waits and host spans are not repeated.
    """
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA synchronous = OFF")
        connection.execute("PRAGMA journal_mode = OFF")

        def value(sql):
            return connection.execute(sql).fetchone()[0] or 0

        period_ns = value("SELECT value FROM meta_rows WHERE key = 'end_ns'") - Builder().now_ns
        last = {table: value(f"SELECT max(id) FROM {table}") for table in _GROWING_TABLES}
        executions = max(
            last["execution_rows"], value("SELECT max(first_execution_id) FROM launch_rows")
        )
        shifts = {
            "start_ns": period_ns, "host_ns": period_ns, "launch_id": last["launch_rows"],
            "scope_run_id": last["scope_run_rows"], "parent_run_id": last["scope_run_rows"],
            "first_execution_id": executions, "last_execution_id": executions,
            "next_execution_id": executions,
        }  # fmt: skip
        for table in _GROWING_TABLES:
            shifts["id"] = executions if table == "execution_rows" else last[table]
            columns = [row[1] for row in connection.execute(f"PRAGMA table_info({table})")]
            values = ", ".join(f"{c} + n * {shifts[c]}" if c in shifts else c for c in columns)
            connection.executescript(f"""
                CREATE TEMP TABLE once AS SELECT * FROM {table};
                WITH RECURSIVE turn(n) AS (
                    SELECT 1 UNION ALL SELECT n + 1 FROM turn LIMIT {times - 1})
                INSERT INTO {table} SELECT {values} FROM turn CROSS JOIN once;
                DROP TABLE once""")
        sums = ("count", "timed_count", "total_ns", "self_ns", "host_ns", "bytes")
        added_ns = (times - 1) * period_ns
        connection.executescript(f"""
            UPDATE stat_rows SET {", ".join(f"{column} = {column} * {times}" for column in sums)};
            UPDATE graph_rows SET launch_count = launch_count * {times};
            UPDATE device_rows
            SET busy_ns = busy_ns * {times}, last_end_ns = last_end_ns + {added_ns};
            UPDATE meta_rows SET value = value + {added_ns} WHERE key = 'end_ns'""")
    return path
