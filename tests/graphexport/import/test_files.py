"""`import` names the cause of a bad file, and neither leaves half a trace nor loses one."""

import codecs
import gzip
import resource
import signal
import subprocess
import time

import product
from case import Case
from foreign import Kineto, Nsight
from product import Trace
from synthetic import Builder


def kineto(launches=1, **top):
    file = Kineto(**top)
    for index in range(launches):
        file.launch("a", 1000 * index)
    return file


class Files(Case):
    def setUp(self):
        super().setUp()
        self.outputs = self.folder / "out"
        self.outputs.mkdir()
        self.db = self.outputs / "db.sqlite"

    def file(self, content, name="input"):
        (self.folder / name).write_bytes(content)
        return self.folder / name

    def written(self):
        return sorted(path.name for path in self.outputs.iterdir())

    def test_each_bad_file_gets_its_cause(self):
        whole = self.write(kineto()).read_bytes()
        export = Nsight()
        export.launch("a", 1000)
        export = self.write(export).read_bytes()
        merged = kineto()
        merged.add("cuda_runtime", "cudaLaunchKernel", 0, 1, pid=1)
        other = Nsight()
        other.tables = {"other": []}
        for content, cause in (
            (b"", "it is empty"),
            (b"digraph {}", "neither Kineto's JSON nor"),
            (whole[:-1], "truncated"),
            (whole[:30], "truncated"),
            (gzip.compress(whole)[:-3], "truncated"),
            (gzip.compress(whole)[:-8] + bytes(8), "gzip cannot unpack"),
            (b'{"traceEvents": [}', "not valid JSON at byte 18"),
            (b'{"a": {"traceEvents": []}}', "has no traceEvents"),
            (b'{"traceEvents": []}', "no GPU work"),
            (self.write(merged).read_bytes(), "merges several processes"),
            (export[:-100], "truncated"),
            (export[:-4096], "truncated"),
            (self.write(other).read_bytes(), "no export of Nsight Systems"),
            (product.fixture("flax").read_bytes(), "a trace already"),
        ):
            with self.subTest(cause):
                self.assert_refused(cause, "import", self.file(content), "-o", self.db)
                self.assertEqual(self.written(), [])

    def test_a_byte_order_mark_changes_nothing(self):
        whole = self.write(kineto()).read_bytes()
        reports = []
        for content in (whole, codecs.BOM_UTF8 + whole):
            self.assert_refused("`graphexport import", "report", self.file(content))
            self.text(0, "import", self.file(content), "-o", self.db, "--force")
            reports.append(self.text(0, "tree", self.db))
        self.assertEqual(*reports)

    def test_a_report_prints_the_command(self):
        export = Nsight()
        export.launch("a", 1000)
        packed = self.file(gzip.compress(b"{}"))
        for path in (self.write(kineto()), self.write(export), packed):
            self.assert_refused(f"`graphexport import {path} -o", "report", path)
        report = self.file(b"NVIDIA", "my run.nsys-rep")
        line = f"`nsys export --type sqlite -o export.sqlite {self.folder}/my\\ run.nsys-rep`"
        self.assert_refused(line, "report", report)
        self.assert_refused(line, "import", report, "-o", self.db)

    def test_an_output_is_replaced_only_by_force_and_by_a_whole_trace(self):
        good = self.write(kineto())
        self.db.write_text("notes")
        self.assert_refused("it is not a trace", "import", good, "-o", self.db, "--force")
        self.db.unlink()
        old = Builder().write(self.db).read_bytes()
        self.assert_refused("--force", "import", good, "-o", self.db)
        self.assert_refused("truncated", "import", self.file(b"{"), "-o", self.db, "--force")
        self.assert_refused("it is an input", "import", good, "-o", good, "--force")
        self.assertEqual(self.db.read_bytes(), old)
        self.text(0, "import", good, "-o", self.db, "--force")
        self.assertEqual(Trace(self.db).value("select count(*) from executions"), 1)
        self.assertEqual(self.written(), ["db.sqlite"])

    def test_a_job_is_written_whole_or_not_at_all(self):
        ranks = [self.write(kineto(distributedInfo={"rank": rank})) for rank in (5, 2)]
        self.assert_refused("truncated", "import", *ranks, self.file(b"{"), "-o", self.db)
        self.assert_refused("both rank 5", "import", ranks[0], *ranks, "-o", self.db)
        self.assertEqual(self.written(), [])
        Builder().write(self.outputs / "db.2.sqlite")
        self.assert_refused("db.2.sqlite exists", "import", *ranks, "-o", self.db)
        self.assertEqual(self.written(), ["db.2.sqlite"])
        self.text(0, "import", *ranks, "-o", self.db, "--force")
        self.assertEqual(self.written(), ["db.2.sqlite", "db.5.sqlite"])
        self.text(0, "ranks", *self.outputs.iterdir())
        log = self.outputs / "db.2.sqlite-wal"
        self.assert_refused("belongs to the SQLite file", "import", ranks[0], "-o", log)

    def test_ranks_fill_a_pattern_and_those_of_an_earlier_job_are_named(self):
        ranks = [self.write(kineto(distributedInfo={"rank": rank})) for rank in (0, 1, 10)]
        words = "-o", self.outputs / "job-%r.sqlite", "--force"
        self.assertNotIn("warning", product.graphexport("import", *ranks, *words).stderr)
        self.assertEqual(self.written(), ["job-0.sqlite", "job-1.sqlite", "job-10.sqlite"])
        again = product.graphexport("import", *ranks[:2], *words)
        self.assertIn("matches 1 file that this import did not write", again.stderr)

    def test_a_full_disk_leaves_nothing(self):
        def limit_files():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

        source = self.write(kineto(20_000))
        result = product.graphexport("import", source, "-o", self.db, preexec_fn=limit_files)
        self.assertEqual(result.returncode, 2)
        self.assertIn(f"cannot write {self.db}", result.stderr)
        self.assertEqual(self.written(), [])

    def test_the_signal_that_ends_an_import_is_named(self):
        def limit_files():
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

        source = self.write(kineto(20))
        result = product.graphexport("import", source, "-o", self.db, preexec_fn=limit_files)
        self.assertIn("cut short: File size limit exceeded", result.stderr)
        self.assertEqual((result.returncode, self.written()), (2, []))

    def test_an_interruption_leaves_nothing(self):
        sources = 1000 * [self.write(kineto(2000))]
        with subprocess.Popen([product.GRAPHEXPORT, "import", *sources, "-o", self.db]) as process:
            while process.poll() is None and not any(self.outputs.glob("*/*")):
                time.sleep(0.01)
            process.terminate()
        self.assertEqual(process.returncode, -signal.SIGTERM)
        self.assertEqual(self.written(), [])
