"""Starts programs with the agent in them, under the faults of faults.c, and judges what is left."""

import os
import sqlite3
import struct
import subprocess
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import product

OWN_STATUS = 5
PATIENCE_S = 60
REPEATS = int(os.environ.get("GRAPHAGENT_TEST_REPEATS", "200"))
FOR_EVER = 2**63
PLAN = struct.Struct("32s4Q")

may_hold_the_heap = unittest.skipIf(product.SANITIZER, "it may leave a sanitizer's heap locked")


def steps(*words):
    return [product.PROGRAMS / "robust_steps", *words]


def habit(*words):
    return [product.PROGRAMS / "robust_habits", *words]


def side_by_side(function, items, at_once=4):
    with ThreadPoolExecutor(at_once) as pool:
        return list(pool.map(function, items))


def spread(total, count):
    """About `count` of the numbers from 1 to `total`: the first, the last and some between."""
    if "GRAPHAGENT_TEST_EXHAUSTIVE" in os.environ or total <= count:
        return list(range(1, total + 1))
    ends = count // 4
    between = range(ends, total, 2 * total // count)
    return sorted({*range(1, ends), *between, *range(total - ends, total + 1)})


class Guest:
    """A process with the agent in it. `fault` is a kind of faults.c, its first and last call."""

    def __init__(self, case, command, env=None, fault=None, **options):
        self.folder = product.temporary_folder(case.addCleanup)
        self.trace = product.AgentTrace(self.folder / "db.sqlite")
        environment = {
            **os.environ,
            "PATH": f"{product.PROGRAMS}{os.pathsep}{os.environ['PATH']}",
            "CUDA_INJECTION64_PATH": product.AGENT,
            "NVTX_INJECTION64_PATH": product.AGENT,
            "GRAPHAGENT_DB": "db.sqlite",
            **(self._plan(*fault) if fault else {}),
            **(env or {}),
        }
        self.process = subprocess.Popen(
            [word if isinstance(word, bytes) else str(word) for word in command],
            cwd=self.folder,
            env={name: str(value) for name, value in environment.items()},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            **options,
        )
        case.addCleanup(self.process.wait)
        case.addCleanup(self.process.kill)

    def _plan(self, kind, first=1, last=FOR_EVER):
        (self.folder / "plan").write_bytes(PLAN.pack(kind.encode(), first, last, 0, 0))
        return {
            "LD_PRELOAD": product.PROGRAMS / "librobust_faults.so",
            "GRAPHAGENT_TEST_FAULT": self.folder / "plan",
            # A writer that has run out of memory leaves its model for the exit to free.
            "ASAN_OPTIONS": "verify_asan_link_order=0:detect_leaks=0",
        }

    def set_fault(self, first, last=FOR_EVER):
        """With 0 and 0 no further call fails, and those that hang go on."""
        with open(self.folder / "plan", "r+b") as plan:
            plan.seek(struct.calcsize("32s"))
            plan.write(struct.pack("2Q", first, last))

    @property
    def calls(self):
        return PLAN.unpack((self.folder / "plan").read_bytes())[3]

    @property
    def failures(self):
        return PLAN.unpack((self.folder / "plan").read_bytes())[4]

    def reach_wait(self):
        if (line := self.process.stdout.readline()) not in ("waiting\n", "stopped\n"):
            raise AssertionError(f"{line!r} instead of a wait\n{self.ended().stderr}")

    def go_on(self):
        self.process.stdin.write("\n")
        self.process.stdin.flush()

    def ended(self, patience_s=PATIENCE_S):
        self.stdout, self.stderr = self.process.communicate(timeout=patience_s)
        self.status = self.process.returncode
        return self

    @property
    def traces(self):
        return [product.AgentTrace(path) for path in sorted(self.folder.glob("*.sqlite"))]


def kernel_runs(trace):
    """The number of executions of each kernel, by its path and name."""
    sql = """select path, name, count(*) from executions join nodes on nodes.id = node_id
             where kind = 'kernel' group by 1, 2"""
    return {(path, name): count for path, name, count in trace.rows(sql)}


def of_steps(count, *names):
    """What kernel_runs() gives for `count` steps and a kernel in each of `names`."""
    runs = {(path, path): count for path in ("step/left", "step/right") if count}
    return {**runs, **{(name, name): 1 for name in names}}


def structure(trace):
    """The scopes, work and edges, free of ids and of all that depends on times."""
    sql = "select id, graph_id, path, kind, name, body from nodes order by id"
    seen, nodes = {}, {}
    for node_id, *key in trace.rows(sql):
        seen[str(key)] = seen.get(str(key), 0) + 1
        nodes[node_id] = f"{key} #{seen[str(key)]}"
    edges = trace.rows("select src, dst, kind, count from edges")
    return {*nodes.values(), *(f"{nodes[a]} {kind} {nodes[b]} x{n}" for a, b, kind, n in edges)}


class GuestCase(unittest.TestCase):
    maxDiff = None

    def start(self, command, **options):
        return Guest(self, command, **options)

    def run_to_end(self, command, **options):
        return self.start(command, **options).ended()

    def wait_until(self, condition):
        deadline = time.monotonic() + PATIENCE_S
        while not condition():
            self.assertLess(time.monotonic(), deadline, "waited in vain")
            time.sleep(0.02)

    def assert_unharmed(self, guest, warning=None):
        """The program's own ending, and on stderr nothing or else one line that has `warning`."""
        self.assertEqual((guest.status, guest.stdout), (OWN_STATUS, "done\n"), guest.stderr)
        self.assertRegex(guest.stderr, rf"\Agraphagent: .*{warning}.*\n\Z" if warning else r"\A\Z")

    def assert_sound(self, trace, complete=None):
        """graphexport reads it as it lies, and then SQLite may roll back what was unfinished."""
        report = product.graphexport(trace.path, "--tree")
        self.assertEqual(report.returncode, 0, report.stderr)
        with closing(sqlite3.connect(trace.path)) as connection:
            self.assertEqual(connection.execute("pragma integrity_check").fetchall(), [("ok",)])
        if complete is not None:
            self.assertEqual(trace.meta()["complete"], complete)

    def assert_whole(self, trace, runs):
        self.assert_sound(trace, complete=1)
        self.assertEqual(kernel_runs(trace), runs)
        self.assertEqual(trace.diagnostics("loss"), {})

    def assert_no_wrong_scope(self, trace):
        wrong = [(path, name) for path, name in kernel_runs(trace) if path != name]
        self.assertEqual([key for key in wrong if not key[0].startswith("(unknown)")], [])
