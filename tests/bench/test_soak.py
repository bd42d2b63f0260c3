# tier: interop
"""The benchmark's soak, with scripts in the programs' place."""

import io
import os
import shlex
import sys
import tempfile
import time
import unittest
from contextlib import ExitStack, redirect_stderr
from pathlib import Path
from unittest import mock

from bench_path import BENCH
from benchmark import host, soak
from benchmark.session import Product, Session

PROGRAM = f"""
import json, os, sqlite3, sys, time
is_traced = "GRAPHAGENT_DB" in os.environ
if is_traced:
    trace = sqlite3.connect(os.environ["GRAPHAGENT_DB"])
    for name in ("tables.sql", "views.sql"):
        trace.executescript(open({str(BENCH.parents[1] / "schema")!r} + "/" + name).read())
    meta = dict(complete=1, mode=os.environ["GRAPHAGENT_MODE"])
    trace.executemany("insert into meta_rows values (?, ?)", meta.items())
    trace.execute("insert into execution_rows (node_id) values (1)")
    windows = [(0, None if sys.argv[1] == "stays" else 7), (1, None)]
    trace.executemany("insert into window_rows (start_ns, stall_ns) values (?, ?)", windows)
    trace.commit()
while not os.path.exists("end"):
    time.sleep(0.01)
fault = sys.argv[1] if is_traced else ""
print(json.dumps(dict(wrong=2 * (fault == "wrong"), output=fault == "differs")))
sys.exit(3 * (fault == "dies"))
"""


def found(host_mb, twin_mb=0, device_mb=0):
    """It loses 2 MB at each of ten attaches, and then grows as given in its last third."""
    megabytes = [2 * look for look in range(10)] + [20, 22, 24, 26, 28, 28 + host_mb]
    looks = [
        {"s": s, "windows": 400 * s, "attaches": min(s, 10), "host": mb * 1e6, "device": 0}
        for s, mb in enumerate(megabytes)
    ]
    looks[-1]["device"] = device_mb and device_mb * 1e6
    twin = [{"s": s, "host": twin_mb * 1e6 * (s == 15), "device": 0} for s in range(10, 16)]
    counts = {"windows": 6000, "attaches": 10, "stall_ns": 9e6}
    return {"looks": looks, "twin": {"looks": twin}, "faults": [], **counts}


class Soak(unittest.TestCase):
    def test_a_wrong_result_another_output_a_death_or_no_attach_is_a_problem(self):
        faults = ("none", "wrong", "differs", "dies", "stays")
        commands = {fault: shlex.join([sys.executable, "-c", PROGRAM, fault]) for fault in faults}
        with (
            tempfile.TemporaryDirectory() as folder,
            mock.patch.object(soak, "commands", return_value=commands),
            mock.patch.object(soak, "device_bytes_by_pid", dict),
            redirect_stderr(io.StringIO()),
        ):
            session, data = Session(Product(Path(folder)), Path(folder), effort=0.001), {}
            soak.measure(session, data)
        self.assertEqual(
            {each["where"]: each["message"].splitlines()[0] for each in session.problems},
            {
                "soak of wrong": "2 of its results were wrong",
                "soak of differs": "its output differs from the untraced one",
                "soak of dies": "ended with status 3",
                "soak of stays": "it let go 0 times, not 1",
            },
        )
        self.assertEqual(
            [(verdict.measured, verdict.result) for verdict in soak.verdicts(data)[:2]],
            [("10", "**missed**"), ("4", "**missed**")],
        )
        own, twin = (
            {look["s"] for look in x["looks"]} for x in (data["none"], data["none"]["twin"])
        )
        self.assertLess(twin, own)
        self.assertIn("| with an attach | 1 | 1 | 1 | 1 | 0 |", soak.render(data)[-1])
        self.assertEqual(host.descendants(os.getpid()), [])

    def test_a_talkative_program_behind_a_wrapper_runs_and_has_its_memory_counted(self):
        script = (
            "import os, time; os.write(2, bytes(1 << 20)); held = b'x' * 200_000_000; "
            "open('holds', 'w'); time.sleep(600)"
        )
        command = shlex.join(["sh", "-c", '"$@"; true', "-", sys.executable, "-c", script])
        with (
            tempfile.TemporaryDirectory() as folder,
            mock.patch.object(soak, "commands", return_value={"toy": command}),
            ExitStack() as stack,
        ):
            session = Session(Product(Path(folder)), Path(folder))
            program = soak.Program(session, stack, "toy", "none", 0)
            while not (program.output.parent / "holds").exists():
                self.assertLess(session.elapsed_s, 60)
                time.sleep(0.01)
            program.look(0, {})
        self.assertGreater(program.looks[0]["host"], 200e6)
        self.assertIsNone(program.looks[0]["device"])

    def test_only_late_growth_beyond_the_twins_misses_the_target(self):
        for program, results in (
            (found(0.5), ["met", "met"]),
            (found(3), ["**missed**", "met"]),
            (found(3, twin_mb=2.5), ["met", "met"]),
            (found(0.5, twin_mb=-9, device_mb=4), ["met", "**missed**"]),
            (found(0, device_mb=None), ["met", "not measured"]),
        ):
            verdicts = soak.verdicts({"toy": program})
            self.assertEqual([verdict.result for verdict in verdicts], ["met", "met", *results])

    def test_an_attachs_loss_is_told_apart_from_growth_while_attached(self):
        table = soak.render({"toy": found(0.5)})[-1]
        self.assertIn("| host MB an attach | 2.00 |\n| host MB while attached | 8.5 |", table)
