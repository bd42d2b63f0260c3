# tier: interop
"""graphagent-dask on a local cluster, against graphexport's own table."""

import json
import os
import random
import subprocess
import sys
import unittest

import product
from jobs import Case, repeater, trainer

try:
    from distributed import Client, LocalCluster
    from pyarrow import parquet
except ImportError as missing:
    raise unittest.SkipTest(f"needs the Python package {missing.name}") from None

JOB = product.PREFIX / "bin" / "graphagent-dask"
TRACE_COUNT = 1000


def varied_trainer(rank):
    """Few distinct times, so that ranks tie; some lack a layer, are sampled or were killed."""
    draw = random.Random(rank)
    layer_ns = [draw.randrange(900, 1100) for _ in range(2 if rank % 7 else 3)]
    return trainer(
        rank, layer_ns, draw.randrange(50, 60), draw.randrange(1000),
        timed_replays=draw.choice([1, 3, 4]), meta={"complete": int(rank % 100 != 0)},
    )  # fmt: skip


class Job(Case):
    @classmethod
    def setUpClass(cls):
        cls.cluster = LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
        )  # fmt: skip
        cls.addClassCleanup(cls.cluster.close)

    def run_job(self, *words, status=0, cluster=None):
        """Returns its stderr. `cluster` replaces the options that name this test's."""
        if cluster is None:
            cluster = ["--scheduler", self.cluster.scheduler_address]
        command = [sys.executable, JOB, *words, "-o", self.folder / "out", *cluster]
        process = subprocess.run(command, capture_output=True, text=True, timeout=600, check=False)
        self.assertEqual(process.returncode, status, process.stderr)
        return process.stderr

    def table(self, name):
        return parquet.read_table(self.folder / "out" / f"{name}.parquet").to_pylist()

    def assert_same_tables(self, *options):
        report = self.report(*options)
        self.assertEqual(self.table("scopes"), report["scopes"])
        self.assertEqual(self.table("ranks"), report["ranks"])

    def test_a_thousand_traces_give_the_table_of_graphexport(self):
        self.write(*map(varied_trainer, range(TRACE_COUNT)))
        remarks = self.run_job(self.folder / "job.*.sqlite")
        self.assert_same_tables()
        counts = {row["scope"]: row["ranks"] for row in self.table("scopes")}
        self.assertEqual((counts["step"], counts["step/forward/layer 2"]), (TRACE_COUNT, 143))
        times = self.table("times")
        self.assertEqual(len(times), sum(counts.values()))
        whole = {row["rank"]: row["work_ns"] for row in times if row["scope"] == ""}
        self.assertEqual(whole, {row["rank"]: row["work_ns"] for row in self.table("ranks")})
        self.assertIn("traces with the caveat 'incomplete': 10\n", remarks)

    def test_each_worker_reads_the_traces_on_its_own_disk(self):
        """A relative pattern finds other files in each worker's folder."""
        self.paths = []
        with Client(self.cluster) as client:
            for rank, worker in enumerate(client.nthreads()):
                disk = self.folder / f"disk{rank}"
                disk.mkdir()
                self.paths.append(trainer(rank, (rank, 5)).write(disk / "job.sqlite"))
                client.run(os.chdir, disk, workers=[worker])
            try:
                self.run_job("job.sqlite", "--step", "forward")
            finally:
                client.run(os.chdir, os.getcwd())
        self.assert_same_tables("--step", "forward")

    def test_odd_ranks_are_treated_as_graphexport_treats_them(self):
        name = "é\u2028\udcff"
        idle = [repeater(0, "batch") for _ in range(4)]
        unnumbered = repeater(None, name, 5)
        self.write(*idle, trainer(1), repeater(4, name, 5), unnumbered, repeater(3, name, 9))
        remarks = self.run_job(self.folder / "job.*.sqlite", self.paths[0])
        self.assert_same_tables()
        self.assertIn("traces left out for having another step: 5\n", remarks)
        self.assertIn("missing ranks: 1\n", remarks)

    def test_a_process_that_lacks_the_chosen_step_is_left_out(self):
        self.write(repeater(0, "batch"), repeater(1, "batch"), trainer(2))
        self.run_job(*self.paths, "--step", "load")
        self.assert_same_tables("--step", "load")
        self.assertIn("matches --step", self.run_job(*self.paths, "--step", "absent", status=2))

    def test_with_no_scheduler_it_starts_its_own_cluster(self):
        self.write(trainer(0), trainer(1, (1, 2)))
        self.run_job(*self.paths, cluster=[])
        self.assert_same_tables()

    def test_a_scheduler_file_names_the_cluster(self):
        self.write(trainer(0))
        file = self.folder / "dask.json"
        self.assertIn("dask.json", self.run_job("*", status=2, cluster=["--scheduler-file", file]))
        file.write_text(json.dumps({"address": self.cluster.scheduler_address}))
        self.run_job(*self.paths, cluster=["--scheduler-file", file])
        self.assert_same_tables()

    def test_bad_input_is_refused_by_name(self):
        junk = self.folder / "junk"
        junk.write_text("no trace")
        self.assertRegex(self.run_job(junk, status=2), r"^graphagent-dask: on .*/junk")
        self.assertIn("matches 'absent*'", self.run_job("absent*", status=2))
        self.assertFalse((self.folder / "out").exists())
        self.assertEqual(len(self.run_job(junk, status=2, cluster=[]).splitlines()), 1)
        (self.folder / "out").touch()
        self.assertIn("not a folder", self.run_job(junk, status=2))
