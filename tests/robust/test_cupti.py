"""A CUPTI that is missing, taken or unreliable, played from recordings."""

import guest
import product
from product import player

RECORDINGS = ("fork_join", "eager_order", "updates")
DISORDERS = (
    ["zero-times"],
    ["zero-times=30"],
    ["reverse-times"],
    ["reverse-times=30"],
    ["skew=3000000"],
    ["skew=-3000000"],
    ["skew=-100000000000"],
    ["shuffle"],
    ["wrap-ids"],
    ["shuffle", "early", "late", "wrap-ids", "reverse-times=10", "skew=50000"],
)
RUNS = "select count(*) from executions"


class NoCupti(guest.GuestCase):
    def assert_told(self, run, code, words):
        self.assertEqual((run.status, run.stdout), (0, ""), run.stderr)
        self.assertRegex(run.stderr, rf"\Agraphagent: no GPU work is recorded.*{words}.*\n\Z")
        self.assertEqual(list(run.trace.diagnostics("loss")), [code])
        self.assertIn("replayed", run.trace.column("select name from nodes"))
        self.assertEqual(run.trace.value(RUNS), 0)
        report = product.graphexport(run.trace.path, "--tree")
        self.assertIn("no GPU work is recorded", report.stdout + report.stderr)

    def with_library(self, path):
        return self.run_to_end(player("fork_join"), env={"GRAPHAGENT_CUPTI": path})

    def test_the_tool_that_holds_it_is_named(self):
        run = self.run_to_end(player("fork_join", "busy=other-tool"))
        self.assert_told(run, "cupti_busy", "held by other-tool")

    def test_a_missing_library_is_named(self):
        run = self.with_library("./absent.so")
        self.assert_told(run, "cupti_unavailable", "GRAPHAGENT_CUPTI.*absent.so.*No such file")

    def test_a_library_that_is_not_cupti_is_refused(self):
        self.assert_told(self.with_library("libm.so.6"), "cupti_unavailable", "libm.*CUDA 12 or 13")

    def test_a_driver_that_is_too_old_gets_both_versions_and_a_remedy(self):
        run = self.with_library(product.PROGRAMS / "librobust_new_cupti.so")
        self.assert_told(run, "cupti_unavailable", r"version 130\d+ .* CUDA 13.0.*update it")

    def test_a_version_whose_records_are_unknown_is_refused(self):
        for version in (17, 140000):
            with self.subTest(version):
                run = self.run_to_end(player("fork_join", f"cupti-version={version}"))
                self.assert_told(run, "cupti_unavailable", f"{version}.*CUDA 12 or 13")


class UnreliableCupti(guest.GuestCase):
    def played(self, name, *faults):
        run = self.run_to_end(player(name, *faults))
        self.assertEqual((run.status, run.stdout), (0, ""), run.stderr)
        is_skewed = any(fault.startswith("skew") for fault in faults)
        return product.Trace(run.trace.path) if is_skewed else run.trace

    def test_only_a_version_that_was_not_checked_is_called_new(self):
        for version, expected in ((130200, []), (130300, ["new_cupti"])):
            with self.subTest(version):
                trace = self.played("fork_join", f"cupti-version={version}")
                self.assertEqual(list(trace.diagnostics()), expected)

    def test_a_clock_that_is_far_off_is_reported(self):
        trace = self.played("fork_join", "skew=-100000000000")
        self.assertEqual(list(trace.impossible_times()), ["outside the run"])

    def assert_same_structure(self, trace, whole):
        self.assertEqual(sorted(guest.structure(trace) ^ guest.structure(whole))[:10], [])

    def test_wrong_times_order_and_ids_change_no_scope_or_edge(self):
        for name in RECORDINGS:
            whole = self.played(name)
            for faults in DISORDERS:
                with self.subTest(name, faults=faults):
                    trace = self.played(name, *faults)
                    self.assert_same_structure(trace, whole)
                    self.assertEqual(guest.kernel_runs(trace), guest.kernel_runs(whole))
                    self.assertEqual(trace.value(f"{RUNS} where duration_ns < 0"), 0)

    def test_loops_are_unplaced_only_with_no_time_and_after_an_update(self):
        """Only its time ties a loop's work to a replay, and so to a version of the graph."""
        whole = self.played("conditionals")
        sql = "select path from graphs where origin = 'update'"
        updated = {path.partition("/")[0] for path in whole.column(sql)}
        for faults in DISORDERS:
            with self.subTest(faults):
                trace = self.played("conditionals", *faults)
                self.assertEqual(guest.structure(whole) - guest.structure(trace), set())
                moved = guest.kernel_runs(trace).items() ^ guest.kernel_runs(whole).items()
                allowed = {*updated, "(unplaced)"} if "times" in str(faults) else set()
                self.assertLessEqual({path.partition("/")[0] for (path, _), _ in moved}, allowed)

    def test_a_wrong_time_is_unknown_and_counted(self):
        for fault in ("zero-times", "reverse-times"):
            with self.subTest(fault):
                trace = self.played("fork_join", fault)
                self.assertEqual(trace.value(f"{RUNS} where duration_ns is not null"), 0)
                self.assertIsNone(trace.value("select sum(self_ns) from node_stats where self_ns"))
                self.assertEqual(trace.diagnostics("loss"), {"work_untimed": trace.value(RUNS)})

    def test_dropped_records_are_counted(self):
        timed = f"{RUNS} where duration_ns is not null"
        whole, trace = self.played("fork_join"), self.played("fork_join", "drop=7")
        self.assert_same_structure(trace, whole)
        self.assertEqual(trace.value(timed), whole.value(timed) - 7)
        self.assertEqual(trace.diagnostics("loss")["records_lost"], 7)

    def test_copies_between_gpus_are_untimed_only_where_their_records_are_unsafe(self):
        runs = "select node_id, launch_id, bytes from executions order by 1, 2, 3"
        timed = f"{RUNS} where duration_ns is not null"
        whole = self.played("torch_compile")
        safe = self.played("torch_compile", "peer-copies", "cupti-version=130200")
        self.assertEqual((safe.value(timed), safe.diagnostics("loss")), (whole.value(timed), {}))

        trace = self.played("torch_compile", "peer-copies")
        lost = whole.value(f"{RUNS} join nodes on nodes.id = node_id where name = 'memcpy DtoD'")
        self.assertGreater(lost, 0)
        self.assertEqual(trace.rows(runs), whole.rows(runs))
        self.assertEqual(trace.value(timed), whole.value(timed) - lost)
        self.assertEqual(trace.diagnostics("loss"), {"work_untimed": lost})
        self.assertEqual(trace.diagnostics()["copy_record_missing"], lost)
        self.assertRegex(product.graphexport("critical-path", trace.path).stdout, "GPU busy +>")

    def test_a_dropped_record_of_a_copy_is_not_blamed_on_a_second_gpu(self):
        codes = self.played("transfers", "drop=1000").diagnostics()
        self.assertIn("work_untimed", codes)
        self.assertNotIn("copy_record_missing", codes)

    def test_version_12_gives_the_same_graphs(self):
        for name in ("fork_join", "updates"):
            with self.subTest(name):
                trace = self.played(name, "cupti-version=22")
                self.assert_same_structure(trace, self.played(name))
                self.assertEqual(trace.diagnostics("loss"), {})

    def test_a_failed_driver_query_puts_no_work_under_a_wrong_scope(self):
        whole = guest.kernel_runs(self.played("fork_join"))
        for query in range(1, 61):
            with self.subTest(query):
                trace = self.played("fork_join", f"fail-query={query}")
                runs = guest.kernel_runs(trace)
                self.assertEqual(sum(runs.values()), sum(whole.values()))
                self.assertLessEqual({path for path, _ in set(runs) - set(whole)}, {"(unplaced)"})
                self.assertTrue(runs == whole or trace.diagnostics("loss"))
