"""With no disk, memory or thread to be had, there is one warning and the program runs on."""

import os
import resource
import shutil
import tempfile

import guest
import product
from guest import of_steps, steps
from product import player

PROGRAM = steps(3, "flush", 400, "flush", 3)


class Disk(guest.GuestCase):
    def test_a_path_that_cannot_be_written_is_named_with_the_cause(self):
        causes = {
            "missing/db.sqlite": "No such file or directory",
            "/dev/null/db.sqlite": "Not a directory",
            ".": "Is a directory",
            "n" * 300: "File name too long",
        }
        for path, cause in causes.items():
            with self.subTest(cause):
                run = self.run_to_end(steps(3, "flush", 50_000), env={"GRAPHAGENT_DB": path})
                self.assert_unharmed(run, f"{path}: {cause}.*GRAPHAGENT_DB")
                self.assertEqual(list(run.folder.iterdir()), [])

    def test_a_pipe_or_device_gets_no_trace_beside_it(self):
        with tempfile.TemporaryDirectory() as folder:
            os.mkfifo(f"{folder}/pipe")
            run = self.run_to_end(PROGRAM, env={"GRAPHAGENT_DB": f"{folder}/pipe"})
            self.assert_unharmed(run, "pipe: Not a regular file.*GRAPHAGENT_DB")
            self.assertEqual(os.listdir(folder), ["pipe"])

    def test_a_disk_that_is_full_from_any_write_on(self):
        for journal in ("auto", "rollback"):
            env = {"GRAPHAGENT_JOURNAL": journal}
            writes = self.run_to_end(PROGRAM, env=env, fault=("full_disk", 0, 0)).calls
            self.assertGreater(writes, 20)
            for write in guest.spread(writes, 24):
                with self.subTest(journal=journal, write=write):
                    run = self.run_to_end(PROGRAM, env=env, fault=("full_disk", write))
                    self.assert_unharmed(run, "(full|No space)" if run.stderr else None)
                    self.assertEqual(run.trace.path.exists(), write > 1)
                    if not run.stderr:
                        self.assertEqual(list(run.folder.glob("db.sqlite-*")), [])
                        self.assert_whole(run.trace, of_steps(406))
                    elif write > 1:
                        self.assert_sound(run.trace, complete=0)

    def test_a_disk_that_fills_at_a_checkpoint_leaves_the_file_sound_without_its_log(self):
        for count in (400, 100_000):
            with self.subTest(count):
                run = self.run_to_end(steps(3, "flush", count), fault=("no_room",))
                self.assert_unharmed(run, "No space.*-wal")
                alone = shutil.copy(run.trace.path, run.folder / "alone")
                self.assert_sound(product.AgentTrace(alone), complete=0)
                self.assert_sound(run.trace, complete=0)
                self.assertGreater(guest.kernel_runs(run.trace)["step/left", "step/left"], 400)

    def test_a_limit_on_file_size_sends_the_program_no_signal(self):
        def limit_files():
            resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

        run = self.run_to_end(steps(3, "flush", 50_000), preexec_fn=limit_files)
        self.assert_unharmed(run, "db.sqlite: File too large")
        self.assert_sound(run.trace, complete=0)
        self.assertGreaterEqual(guest.kernel_runs(run.trace)["step/right", "step/right"], 3)

    def test_record_leaves_a_file_that_cannot_grow_sound_without_its_log(self):
        def limit_files():
            resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, 600_000))

        command = [product.GRAPHEXPORT, "record", "-o", "db.sqlite", *steps(3, "flush", 4000)]
        run = self.run_to_end(command, preexec_fn=limit_files)
        alone = shutil.copy(run.trace.path, run.folder / "alone")
        self.assert_sound(product.AgentTrace(alone), complete=0)
        self.assert_sound(run.trace, complete=0)

    def test_a_warning_that_nobody_reads_sends_the_program_no_signal(self):
        run = self.start(steps("wait", 3), env={"GRAPHAGENT_DB": "missing/db.sqlite"})
        run.reach_wait()
        run.process.stderr.close()
        run.go_on()
        self.assertEqual(run.process.wait(guest.PATIENCE_S), guest.OWN_STATUS)


class Memory(guest.GuestCase):
    def sweep(self, program, kind, count):
        """Fails the Nth allocation alone, and all from the Nth on."""
        whole = self.run_to_end(program, fault=(kind, 0, 0))
        self.assertGreater(whole.calls, 1)
        faults = [
            (kind, first, last)
            for first in guest.spread(whole.calls, count)
            for last in (first, guest.FOR_EVER)
        ]
        runs = guest.side_by_side(lambda fault: self.run_to_end(program, fault=fault), faults)
        for fault, run in zip(faults, runs):
            with self.subTest(fault):
                self.assert_like(run, whole)

    def assert_like(self, run, whole):
        """The same trace, or a warning (CUPTI's own shortage may add one) and no wrong scope."""
        self.assertEqual((run.status, run.stdout), (whole.status, whole.stdout), run.stderr)
        if run.stderr:
            self.assertRegex(run.stderr, r"\A(graphagent: .*memory.*\n){1,2}\Z")
            self.assertLessEqual(len([w for w in run.stderr.splitlines() if "CUPTI" not in w]), 1)
        else:
            self.assertTrue(run.traces, "neither a trace nor a warning")
            self.assertEqual(run.trace.diagnostics("loss"), {}, "a loss with no warning")
            self.assert_whole(run.trace, guest.kernel_runs(whole.trace))
        for trace in run.traces:
            self.assert_sound(trace)
            strangers = set(guest.kernel_runs(trace)) - set(guest.kernel_runs(whole.trace))
            self.assertEqual([key for key in strangers if not key[0].startswith("(un")], [])

    def test_the_writer_of_scopes_and_reported_kernels(self):
        self.sweep(PROGRAM, "writer_memory", 40)

    def test_the_writer_of_cuda_graphs(self):
        self.sweep(player("fork_join"), "writer_memory", 40)

    def test_a_thread_that_pushes_ranges(self):
        self.sweep(PROGRAM, "host_memory", 40)

    def test_threads_that_build_and_update_cuda_graphs(self):
        self.sweep(player("updates"), "host_memory", 40)

    def test_no_thread_can_be_started(self):
        for first in (1, 2):
            with self.subTest(first):
                self.assert_unharmed(self.run_to_end(PROGRAM, fault=("threads", first)), "thread")

    def test_kernels_are_demangled_though_no_further_thread_can_be_started(self):
        run = self.run_to_end(player("fork_join"), fault=("threads", 3))
        self.assertEqual((run.status, run.stderr), (0, ""))
        sql = "select name, symbol from nodes join kernels on node_id = id"
        kernels = run.trace.rows(sql)
        self.assertEqual({symbol[:2] for _, symbol in kernels}, {"_Z"})
        self.assertEqual([name for name, symbol in kernels if name == symbol], [])
