"""%r and meta.rank, under the variables that each launcher sets."""

import os

import product
from jobs import Case

PLAY = product.player("example")


class Launchers(Case):
    def record(self, *options, **variables):
        """The meta.rank of each trace in the folder, after a run with these variables."""
        clean = {name: value for name, value in os.environ.items() if "RANK" not in name}
        clean.pop("SLURM_PROCID", None)
        result = product.graphexport(
            "record", *options, "-o", "job.%r.sqlite", "--", *PLAY,
            cwd=self.folder, env={**clean, **variables},
        )  # fmt: skip
        self.assertEqual(result.returncode, 0, result.stderr)
        return {
            path.name: product.Trace(path).meta().get("rank") for path in self.folder.glob("job.*")
        }

    def clear(self):
        for path in self.folder.iterdir():
            path.unlink()

    def test_each_launcher_gives_the_rank(self):
        launchers = {
            "torchrun": {"RANK": "11", "LOCAL_RANK": "3", "GROUP_RANK": "1"},
            "Slurm": {"SLURM_PROCID": "11", "SLURM_LOCALID": "3"},
            "Open MPI": {"OMPI_COMM_WORLD_RANK": "11", "OMPI_COMM_WORLD_LOCAL_RANK": "3"},
            "PMIx": {"PMIX_RANK": "11"},
            "MPICH and Intel MPI": {"PMI_RANK": "11"},
            "MVAPICH": {"MV2_COMM_WORLD_RANK": "11"},
            "torchrun under Slurm": {"RANK": "11", "SLURM_PROCID": "1", "PMI_RANK": "1"},
            "torchrun under MPI": {"RANK": "11", "OMPI_COMM_WORLD_RANK": "1"},
            "mpirun in a Slurm job": {"OMPI_COMM_WORLD_RANK": "11", "SLURM_PROCID": "0"},
        }
        for launcher, variables in launchers.items():
            with self.subTest(launcher):
                self.assertEqual(self.record(**variables), {"job.11.sqlite": 11})
                self.assertEqual(self.record("--force", **variables), {"job.11.sqlite": 11})
            self.clear()

    def test_with_no_launcher_the_name_has_0_and_the_rank_is_unknown(self):
        self.assertEqual(self.record(), {"job.0.sqlite": None})

    def test_a_value_that_is_no_rank_is_passed_over(self):
        for value in ("", "-1", "../x", "1x", "9" * 40):
            with self.subTest(value):
                self.assertEqual(self.record(RANK=value, SLURM_PROCID="2"), {"job.2.sqlite": 2})
            self.clear()

    def test_the_ranks_of_one_job_are_compared_by_number(self):
        for rank in ("10", "9"):
            self.record(SLURM_PROCID=rank)
        self.paths = sorted(self.folder.glob("job.*"))
        report = self.report()
        self.assertEqual([rank["rank"] for rank in report["ranks"]], [9, 10])
        self.assertEqual((report["verdict"], len(report["variants"])), ("balanced", 1))
