"""--mode window lets go of CUPTI and comes back, and neither harms a program nor misplaces work.

GRAPHAGENT_TEST_WINDOWS=1000 makes each soak let go that many times, and then stay attached for as
many windows again. From 400 on, its memory is checked.
"""

import json
import os
import re
import sqlite3
import subprocess
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import gpu
import lives
import product

EXCLUSIVE = True  # on a crowded GPU a queue seldom drains in the time that the agent allows it
SOAK_WINDOWS = int(os.environ.get("GRAPHAGENT_TEST_WINDOWS", "16"))
MIN_WINDOWS_FOR_MEMORY = 400
# On the host and on the GPU. CUPTI itself loses about 100 and 650 kB at each attach. While
# attached, only SQLite's cache and the list of busy times grow, by under 11 MB in a soak.
MAX_BYTES_PER_WINDOW = {
    "letting go": (150_000, 800_000),
    "attached": (11e6 / (SOAK_WINDOWS / 2), 50_000),
}
SWITCHING_S = 10
SOAK_MODE, RARELY = "window:6ms/25ms", "window:150ms/1h"
GATE = product.AGENT.parent / "graphagent/gate.so"
LEFT = "select count(stall_ns) from windows"
OPENED = "select count(*) from windows"
PAGES = "select page_count from pragma_page_count"


class Server(lives.Life):
    """One of the programs that run until a file named `end` appears."""

    def __init__(self, name, program, mode, **env):
        super().__init__(name, program, env={"GRAPHAGENT_MODE": mode, "LD_PRELOAD": GATE, **env})
        self.path = self.folder / "db.sqlite"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        (self.folder / "end").touch()
        self.run = self.ended()

    def value(self, sql):
        try:
            return product.Trace(self.path).value(sql)
        except sqlite3.OperationalError:  # there is no trace yet
            return 0

    def wait_until(self, is_done, what):
        deadline_s = time.monotonic() + lives.PATIENCE_S
        while not is_done():
            if self.process.poll() is not None or time.monotonic() > deadline_s:
                raise AssertionError(f"waited in vain for {what}\n{self.so_far().stderr[-2000:]}")
            time.sleep(0.05)

    def wait_for_count(self, sql, wanted):
        while (count := self.value(sql)) < wanted:
            self.wait_until(lambda count=count: self.value(sql) > count, f"window {count + 1}")

    def wait_until_left(self, times):
        self.wait_for_count(LEFT, times)

    def open_window(self):
        count = self.value(LEFT)
        product.graphexport("control", self.path, "start").check_returncode()
        self.wait_until_left(count + 1)

    def change(self):
        (self.folder / "change").touch()
        self.wait_until(lambda: not (self.folder / "change").exists(), "the change")

    def memory_bytes(self):
        """On the host, and on the GPU unless a container hides the process from nvidia-smi."""
        pid = self.process.pid
        host_kb = re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]
        query = ["nvidia-smi", "--query-compute-apps=pid,used_memory", "--format=csv,nounits"]
        device_mb = re.findall(rf"(?m)^{pid}, (\d+)", subprocess.check_output(query, text=True))
        return int(host_kb) << 10, *(int(mb) << 20 for mb in device_mb[:1])

    def bytes_per_window(self, sql, first, last):
        """While the count that `sql` gives rises from `first` to `last`."""
        self.wait_for_count(sql, first)
        before = self.memory_bytes()
        self.wait_for_count(sql, last)
        return [(new - old) / (last - first) for old, new in zip(before, self.memory_bytes())]


def changes():
    with Server("changes", ["windows", "changes"], RARELY) as server:
        server.wait_until_left(1)
        server.open_window()
        server.growth = -server.value(PAGES)
        server.change()
        time.sleep(0.5)
        server.growth += server.value(PAGES)
        server.open_window()
        server.open_window()
    return server


def paused():
    with Server("paused", ["windows", "changes"], RARELY, GRAPHAGENT_PAUSED=1) as server:
        server.wait_until(lambda: server.value("select count(*) from graphs") > 1, "graphs")
        time.sleep(3)
        server.early_launches = server.value("select count(*) from launches")
        server.open_window()
    return server


def endless_while_attached():
    with Server("endless_attached", ["windows", "endless"], "window:20ms/200ms") as server:
        server.change()
        server.wait_until(lambda: server.value(OPENED) > 5, "more windows")
    return server


def endless_while_away():
    skipped = "select count(*) from diagnostics where code = 'windows_skipped'"
    with Server("endless_away", ["windows", "endless"], RARELY) as server:
        server.wait_until_left(1)
        server.change()
        product.graphexport("control", server.path, "start").check_returncode()
        server.wait_until(lambda: server.value(skipped), "the note that no window opens")
    return server


def switched(name, mode, **env):
    """With no gate, so that CUPTI stays and its records are switched."""
    with Server(name, ["windows", "threads"], mode, LD_PRELOAD="", **env) as server:
        server.wait_until(lambda: server.value("select count(*) from graphs") > 1, "graphs")
        time.sleep(SWITCHING_S)
    return server


def soak(name, program):
    limits = {"GRAPHAGENT_STEADY_WINDOWS": 10**9, "GRAPHAGENT_MAX_ATTACHES": SOAK_WINDOWS + 1}
    with Server(name, program, SOAK_MODE, **limits) as server:
        half = SOAK_WINDOWS // 2
        server.growth = {"letting go": server.bytes_per_window(LEFT, half, SOAK_WINDOWS)}
        first = server.value(OPENED) + half
        server.growth["attached"] = server.bytes_per_window(OPENED, first, first + half)
    return server


def soak_script(package):
    if not find_spec(package):
        raise unittest.SkipTest(f"needs {package}")
    script = [f"windows_{package}.py"]
    plain = lives.Life(f"{package}_plain", script, is_traced=False)
    (plain.folder / "end").touch()
    server = soak(package, script)
    server.plain = plain.ended()
    return server


@cache
def all_servers():
    """They run side by side, as each mostly waits."""
    jobs = {
        "changes": changes,
        "paused": paused,
        "endless_attached": endless_while_attached,
        "endless_away": endless_while_away,
        "paused_threads": lambda: switched("paused_threads", "full", GRAPHAGENT_PAUSED=1),
        "paused_graphs": lambda: switched("paused_graphs", "graph", GRAPHAGENT_PAUSED=1),
        "attached_threads": lambda: switched("attached_threads", "window:3ms/10ms"),
        "sampled_threads": lambda: switched("sampled_threads", "sample:4"),
        "threads": lambda: soak("threads", ["windows", "threads"]),
        "torch": lambda: soak_script("torch"),
        "jax": lambda: soak_script("jax"),
    }
    with ThreadPoolExecutor(len(jobs)) as pool:
        return {name: pool.submit(job) for name, job in jobs.items()}


def ended(name):
    return all_servers()[name].result()


class WindowCase(unittest.TestCase):
    def assert_unharmed(self, server):
        run = server.run
        self.assertEqual((run.status, run.facts["wrong"]), (0, 0), run.stderr[-2000:])
        self.assertEqual(lives.losses(run.trace), [])

    def scopes_by_use(self, trace):
        """The scopes that replayed work was built in, by the range around its launch."""
        sql = """select distinct launcher.path, work.path from launches
                 join nodes as launcher on launcher.id = launches.node_id
                 join nodes as work on work.graph_id = launches.graph_id and work.kind = 'kernel'"""
        found = {}
        for use, path in trace.rows(sql):
            scope = re.sub(r"serve/|/?Layer \d+.*", "", path)
            found.setdefault(use.split("use ")[-1], set()).add(scope)
        return found


@gpu.live_only
class Changes(WindowCase):
    @classmethod
    def setUpClass(cls):
        cls.server = ended("changes")

    def test_the_program_is_unharmed_and_the_trace_rests_between_windows(self):
        self.assert_unharmed(self.server)
        self.assertEqual((self.server.run.trace.value(LEFT), self.server.growth), (4, 0))

    def test_a_graph_has_its_own_scopes_or_none(self):
        own = {name: {name} for name in ("kept", "replaced", "outdated")}
        none = {name: {""} for name in ("successor", "updated", "added")}
        self.assertEqual(self.scopes_by_use(self.server.run.trace), {**own, **none})

    def test_a_graph_that_was_not_seen_built_is_timed_and_says_what_it_lacks(self):
        trace = self.server.run.trace
        sql = """select count(*), min(count = timed_count)
                 from nodes join node_stats on node_id = id
                 where graph_id in (select id from graphs where origin = 'inferred')
                 and name = 'flash_attention'"""
        self.assertEqual(trace.rows(sql), [(3 * 4, 1)])
        self.assertEqual(trace.diagnostics("note")["graph_inferred"], 3 * 2)

    def test_it_gets_inferred_layers(self):
        graph = self.server.run.trace.value("select max(id) from graphs where origin = 'inferred'")
        report = product.graphexport(
            "report", self.server.run.trace.path, "--graph", graph, "--json"
        )
        layers = json.loads(report.stdout)["layers"]
        self.assertEqual([layer["source"] for layer in layers], ["inferred"] * 4)


@gpu.live_only
class Situations(WindowCase):
    def test_a_paused_recording_lets_go_and_records_only_when_started(self):
        server = ended("paused")
        self.assert_unharmed(server)
        self.assertEqual(server.early_launches, 0)
        self.assertEqual(self.scopes_by_use(server.run.trace)["kept"], {"kept"})

    def test_threads_that_change_graphs_are_unharmed_while_the_records_are_switched(self):
        for name in ("paused_threads", "paused_graphs", "attached_threads", "sampled_threads"):
            with self.subTest(name):
                self.assert_unharmed(ended(name))
                self.assertNotIn("records_kept_on", ended(name).run.trace.diagnostics("note"))

    def test_a_kernel_that_outlasts_windows_holds_up_nothing(self):
        for name in ("endless_attached", "endless_away"):
            with self.subTest(name):
                run = ended(name).run
                self.assertEqual((run.status, run.facts["wrong"]), (0, 0), run.stderr)


@gpu.live_only
class Soak(WindowCase):
    def soaked(self, name):
        server = ended(name)
        print(f"\n{name}: {server.value(OPENED)} windows, bytes a window: {server.growth}")
        self.assert_unharmed(server)
        self.assertEqual(server.value(LEFT), SOAK_WINDOWS)
        if SOAK_WINDOWS >= MIN_WINDOWS_FOR_MEMORY:
            for phase, growth in server.growth.items():
                with self.subTest(phase):
                    for grown, limit in zip(growth, MAX_BYTES_PER_WINDOW[phase]):
                        self.assertLess(grown, limit)
                    if len(growth) == 1:
                        self.skipTest("nvidia-smi does not show the process's GPU memory")
        return server

    def test_threads_that_build_and_update_graphs(self):
        found = self.scopes_by_use(self.soaked("threads").run.trace)
        for name in ("left", "right"):
            self.assertEqual(found[name] - {"", "(unknown)"}, {name})

    def test_pytorch(self):
        server = self.soaked("torch")
        self.assertEqual(server.run.facts["output"], server.plain.facts["output"])

    def test_jax(self):
        server = self.soaked("jax")
        self.assertEqual(server.run.facts["output"], server.plain.facts["output"])
