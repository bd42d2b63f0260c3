"""Each released setting has its effect, as a variable of the agent and as an option of `record`."""

import os
import signal
import socket
import subprocess
import time

import product
import released
from product import player
from released import CALLER

INJECTED = {"CUDA_INJECTION64_PATH": product.AGENT, "NVTX_INJECTION64_PATH": product.AGENT}
OPTIONS = {"DB": "--output", "DOT_EVERY_BUILD": "--every-build"}
# Windows preload the gate, and AddressSanitizer wants to be loaded first.
AFTER_THE_GATE = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
RANK_VARIABLES = "RANK OMPI_COMM_WORLD_RANK PMIX_RANK PMI_RANK MV2_COMM_WORLD_RANK SLURM_PROCID"


class Variables(released.FolderCase):
    def command(self, program, settings):
        """The command and variables that give `program` the settings. True turns a flag on."""
        variables = {f"GRAPHAGENT_{name}": value for name, value in settings.items()}
        return program, {**INJECTED, **{k: 1 if v is True else v for k, v in variables.items()}}

    def trace(self, program, **settings):
        self.folder = self.new_folder()
        command, variables = self.command(program, {"DB": "db.sqlite", **settings})
        result = released.run(command, self.folder, **variables, ASAN_OPTIONS=AFTER_THE_GATE)
        self.assertEqual(result.returncode, 0, result.stderr)
        return product.Trace(self.folder / "db.sqlite")

    def files(self, pattern="*"):
        return sorted(path.name for path in self.folder.glob(pattern))

    def start_server(self, **settings):
        """Returns a function that asks it whether recording is on."""
        self.folder = self.new_folder()
        command, variables = self.command([CALLER, 1], {"DB": "db.sqlite", **settings})
        server = subprocess.Popen(
            list(map(str, command)),
            cwd=self.folder,
            env=released.environment(**variables),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        self.addCleanup(server.communicate, timeout=60)

        def ask():
            print(file=server.stdin, flush=True)
            return server.stdout.readline().strip()

        return ask

    def wait_until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            self.assertLess(time.monotonic(), deadline, "waited in vain")
            time.sleep(0.02)

    def test_the_default_name_has_the_process_id(self):
        command, variables = self.command([CALLER, 1], {})
        released.run(command, self.folder, **variables)
        (name,) = self.files()
        self.assertEqual(name, f"trace.{product.Trace(self.folder / name).meta()['pid']}.sqlite")

    def test_placeholders_and_each_launchers_rank(self):
        for rank, launcher in enumerate(RANK_VARIABLES.split()):
            command, variables = self.command([CALLER, 1], {"DB": "%h-%r-%%.db"})
            released.run(command, self.folder, **variables, **{launcher: rank})
        self.assertEqual(self.files(), [f"{socket.gethostname()}-{n}-%.db" for n in range(6)])

    def test_mode(self):
        for mode, recording, details in (
            ("full", "example", ["nodes"]),
            ("sample:4", "example", ["counted", "nodes"]),
            ("graph", "replays_whole", ["whole"]),
        ):
            trace = self.trace(player(recording), MODE=mode)
            self.assertEqual(trace.meta()["mode"], mode)
            self.assertEqual(
                trace.column("select distinct detail from launches order by 1"), details
            )

    def test_paused_and_control(self):
        ask = self.start_server(PAUSED=True)
        self.assertEqual(ask(), "off")
        ask = self.start_server()
        self.assertEqual(ask(), "on")
        for action, state in (["stop"], "off"), (["start", "--timeout", "60"], "on"):
            result = product.graphexport("control", "db.sqlite", *action, cwd=self.folder)
            self.assertEqual(result.returncode, 0, result.stderr)
            self.wait_until(lambda state=state: ask() == state)

    def test_rules(self):
        rules = self.folder / "own.rules"
        rules.write_text("op  ^scale  =>  Mine\n")
        trace = self.trace([CALLER, 1], RULES=rules)
        self.assertEqual(trace.column("select op from nodes"), ["Mine"])

    def test_dot_and_every_build(self):
        self.trace(player("mistakes"), DOT="g")
        self.assertEqual((self.files("g_0.dot"), self.files("g_*_*")), (["g_0.dot"], []))
        self.trace(player("mistakes"), DOT="g", DOT_EVERY_BUILD=True)
        self.assertEqual(len(self.files("g_*_*.dot")), 7)

    def test_lines_stacks_and_pc_sampling(self):
        def effects(**settings):
            trace = self.trace(player("source"), **settings)
            return {
                "LINES": bool(trace.rows("select * from kernel_lines")),
                "STACKS": bool(trace.rows("select * from call_sites")),
                # The player cannot sample, so the attempt is what shows.
                "PC_SAMPLING": "sampling_unavailable" in trace.diagnostics(),
            }

        self.assertEqual(set(effects().values()), {False})
        for name in "LINES", "STACKS", "PC_SAMPLING":
            self.assertTrue(effects(**{name: True})[name], name)

    def test_counters(self):
        """The player has none, so the attempt is what shows."""
        self.assertIn(
            "counters_unavailable", self.trace(player("example"), COUNTERS=True).diagnostics()
        )

    def test_window_mode(self):
        for mode, stored in ("window", "window:50ms/10s"), ("window:0.02s/1min", "window:20ms/60s"):
            trace = self.trace([CALLER, 1], MODE=mode)
            self.assertEqual(trace.meta()["mode"], stored)
            self.assertEqual(trace.column("select id from windows"), [1])

    def test_max_nodes(self):
        self.assertIn("nodes_folded", self.trace([CALLER], MAX_NODES=1).diagnostics())

    def test_max_size(self):
        trace = self.trace([CALLER, 70_000], MAX_SIZE="1M")
        self.assertLessEqual(trace.path.stat().st_size, 1 << 20)
        self.assertLess(trace.value("select count(*) from executions"), 70_000)
        for size in "1048576", "1024K", "1m", "4G":
            self.assertEqual(self.trace([CALLER, 1], MAX_SIZE=size).diagnostics(), {}, size)

    def test_cupti(self):
        trace = self.trace(player("transfers"), CUPTI="libabsent.so")
        self.assertIn("libabsent.so", "".join(trace.column("select message from diagnostics")))

    def test_journal(self):
        for kind, has_log in ("auto", True), ("wal", True), ("rollback", False), ("nolock", False):
            self.assertEqual(self.start_server(JOURNAL=kind)(), "on")
            self.assertEqual(bool(self.files("*-wal")), has_log, kind)


class Options(Variables):
    def command(self, program, settings):
        words = []
        for name, value in settings.items():
            words.append(OPTIONS.get(name, "--" + name.lower().replace("_", "-")))
            words += [] if value is True else [value]
        return [product.GRAPHEXPORT, "record", *words, "--", *program], {}

    def record(self, *words):
        return released.run([product.GRAPHEXPORT, "record", *words], self.folder)

    def test_record_ends_as_the_program_did(self):
        self.assertEqual(self.record("sh", "-c", "exit 7").returncode, 7)
        self.assertEqual(self.record("sh", "-c", "kill $$").returncode, -signal.SIGTERM)

    def test_only_force_replaces_a_trace(self):
        for options, file_count in (["--force"], 1), (["--force"], 1), ([], 2):
            self.record(*options, "-o", "db.sqlite", CALLER, 1)
            self.assertEqual(len(self.files()), file_count)

    def test_torch(self):
        result = self.record("--torch", "printenv", "GRAPHAGENT_TORCH", "PYTHONPATH")
        hook = (product.PREFIX / "share" / "graphagent" / "python").resolve()
        self.assertEqual(result.stdout.decode().split(":")[0].split(), ["1", str(hook)])
        self.assertTrue((hook / "sitecustomize.py").exists())
