"""Traced runs for the GPU cases: on a GPU where there is one, from a recording elsewhere.

GRAPHAGENT_TEST_MODE is `replay` (the default), `live` or `record`. See README.md.
"""

import atexit
import fcntl
import functools
import itertools
import json
import os
import re
import shlex
import shutil
import socket
import struct
import subprocess
import sys
import tempfile
import threading
import unittest
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import product

MODE = os.environ.get("GRAPHAGENT_TEST_MODE", "replay")
LIVE = MODE == "live"
SCRIPTS = Path(__file__).resolve().parent / "programs"
RECORDINGS = Path(os.environ.get("GRAPHAGENT_TEST_RECORDINGS", product.TESTS / "recordings"))
PLAYER = product.PROGRAMS / "play"
TAP = product.PROGRAMS / "libtap.so"
FRAMEWORKS = ("cupy", "jax", "numpy", "torch", "transformers", "triton")
TIMEOUT_S = 240

# A recording opens with a frame that zstd skips. It holds the program's output, as JSON.
LABEL_HEAD = struct.Struct("<II")
LABEL_MAGIC = 0x184D2A50

live_only = unittest.skipUnless(LIVE, "needs a GPU")
_runs = {}
_recording_turn = threading.Lock()  # programs that cases run side by side are recorded in turn


@dataclass
class Run:
    """What a program left. `folder` was its working directory, and holds its traces."""

    folder: Path
    stdout: str
    stderr: str
    status: int

    @property
    def trace(self):
        path = self.folder / "db.sqlite"
        if not path.exists():
            raise AssertionError(f"{path} was not written: status {self.status}\n{self.stderr}")
        return product.AgentTrace(path)

    @property
    def traces(self):
        """The traces of all of the program's processes."""
        return [product.AgentTrace(path) for path in sorted(self.folder.glob("*.sqlite"))]

    @property
    def facts(self):
        """The JSON object that ends the program's output."""
        starts = [match.start() for match in re.finditer(r"^\{", self.stdout, re.MULTILINE)]
        if not starts:
            raise AssertionError(f"the program printed no facts:\n{self.stdout}\n{self.stderr}")
        return json.JSONDecoder().raw_decode(self.stdout, starts[-1])[0]


def traced(name, program, env=None, options=(), recorded=True, ranks=0):
    """Traces `program` once for each `name`; `options` go to `graphexport record`.

    With no GPU it plays the recording `name`. `recorded` may instead name the recording of
    another call that runs the same program, or be False where only a GPU will do.

    With `ranks`, torchrun starts that many copies of a script whose facts list their `pids` by
    rank. Rank R has the trace job.R.sqlite and the recording `name`.R.
    """
    if not LIVE and not recorded:
        raise unittest.SkipTest("needs a GPU")
    if name not in _runs:
        recording = recorded if isinstance(recorded, str) else name
        if LIVE:
            _runs[name] = _run_traced(name, command(program, ranks), env, options, ranks)
        else:
            if MODE == "record":
                with _recording_turn:
                    _record(recording, program, env, ranks)
            _runs[name] = replayed(recording, env=env, options=options, ranks=ranks)
    return _runs[name]


def plain(program, env=None):
    """Runs `program` untraced, on a GPU."""
    if not LIVE:
        raise unittest.SkipTest("needs a GPU")
    return _run(folder("plain"), command(program), env)


def replayed(name, faults=(), env=None, options=(), ranks=0):
    """Plays a recording into the agent. `faults` are the player's options: "drop=3"."""
    names = recording_names(name, ranks)
    players = [player(each, faults) for each in names]
    run = _run_traced(name, _as_ranks(players) if ranks else players[0], env, options, ranks)
    original = label(recording_path(names[0]))
    run.stdout = original["stdout"] + run.stdout
    run.status = run.status or original["status"]
    return run


def player(name, faults=()):
    """The command that plays a recording, for tests that start the process themselves."""
    if MODE == "record":
        raise unittest.SkipTest("nothing is played while recordings are made")
    return [str(PLAYER), *(f"--{fault}" for fault in faults), str(recording_path(name))]


def dump(name, faults=()):
    """A line for each entry of a recording, starting with the index that "stop-at" takes."""
    return subprocess.check_output(player(name, ["dump", *faults]), encoding="ascii").splitlines()


def command(program, ranks=0):
    """Resolves the first word to a Python script, a test program, or else a system command."""
    first, *rest = map(str, program)
    if first.endswith(".py"):
        return [sys.executable, *(_torchrun(ranks) if ranks else []), str(SCRIPTS / first), *rest]
    if (product.PROGRAMS / first).exists():
        return [str(product.PROGRAMS / first), *rest]
    return [first, *rest]


def folder(name):
    """A new empty folder, which the runner's --out keeps."""
    for copy in itertools.count(1):
        path = _output_root() / (name if copy == 1 else f"{name}.{copy}")
        with suppress(FileExistsError):
            path.mkdir(parents=True)
            return path


def recording_names(name, ranks):
    return [f"{name}.{rank}" for rank in range(ranks)] or [name]


def recording_path(name):
    path = RECORDINGS / f"{name}.rec.zst"
    if not path.exists():
        raise AssertionError(f"{path} is missing: make it with graphagent-gpu-tests --record")
    return path


def label(path):
    """The `program`, `stdout` and `status` of the run that a recording was made of."""
    with open(path, "rb") as file:
        magic, size = LABEL_HEAD.unpack(file.read(LABEL_HEAD.size))
        if magic != LABEL_MAGIC:
            return {"program": None, "stdout": "", "status": 0}
        return json.loads(file.read(size))


@functools.cache
def _output_root():
    if "GRAPHAGENT_TEST_OUT" in os.environ:
        return Path(os.environ["GRAPHAGENT_TEST_OUT"])
    root = tempfile.mkdtemp(prefix="graphagent-")
    atexit.register(shutil.rmtree, root, ignore_errors=True)
    return Path(root)


def _torchrun(ranks):
    """Python's arguments for torchrun, with a meeting point on a free port of the loopback."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        host, port = probe.getsockname()
    meeting = [f"--master-addr={host}", f"--master-port={port}", f"--local-addr={host}"]
    return ["-m", "torch.distributed.run", f"--nproc-per-node={ranks}", *meeting]


def _as_ranks(commands):
    """One command that runs each in turn, with the variable that torchrun gives its rank."""
    lines = [f"RANK={rank} {shlex.join(words)}" for rank, words in enumerate(commands)]
    return ["sh", "-ec", "\n".join(lines)]


def _run(cwd, words, env):
    environment = {**os.environ, **{key: str(value) for key, value in (env or {}).items()}}
    # Files, unlike pipes, keep what a program printed before it hung.
    with open(cwd / "stdout.txt", "wb") as out, open(cwd / "stderr.txt", "wb") as err:
        status = subprocess.call(
            words, cwd=cwd, env=environment, stdout=out, stderr=err, timeout=TIMEOUT_S
        )
    stdout, stderr = (
        (cwd / name).read_text("utf-8", "replace") for name in ("stdout.txt", "stderr.txt")
    )
    if status != 0:
        missing = re.search(r"ModuleNotFoundError: No module named '(\w+)'", stderr)
        if missing and missing[1] in FRAMEWORKS:
            raise unittest.SkipTest(f"needs the Python package {missing[1]}")
        print(f"\n{cwd.name}: status {status}\n{stderr[-4000:]}", file=sys.stderr)
    return Run(cwd, stdout, stderr, status)


def _run_traced(name, words, env, options, ranks):
    cwd = folder(name)
    output = cwd / ("job.%r.sqlite" if ranks else "db.sqlite")
    record = [product.GRAPHEXPORT, "record", "-o", output, *map(str, options)]
    return _run(cwd, [*record, "--", *words], env)


def _record(name, program, env, ranks):
    """Makes the recording `name`, unless this or another case file of this run has tried to."""
    words = [Path(word).name if os.path.isabs(word) else word for word in map(str, program)]
    with open(_output_root().parent / f"{name}.claim", "a+", encoding="utf-8") as claim:
        fcntl.flock(claim, fcntl.LOCK_EX)
        claim.seek(0)
        if earlier := claim.read():
            if json.loads(earlier) != words:
                report_recording("failed", name, f"it names both {earlier} and {words}")
            return
        json.dump(words, claim)
        try:
            size = _run_tapped(name, program, words, env, ranks)
        except unittest.SkipTest as reason:
            report_recording("skipped", name, str(reason))
        except (OSError, RuntimeError, subprocess.TimeoutExpired) as error:
            report_recording("failed", name, str(error))
        else:
            report_recording("passed", name, f"{size} bytes")


def _run_tapped(name, program, words, env, ranks):
    cwd = folder(f"{name}.tap")
    own_folders = [str(cwd), str(product.TESTS.parent), str(product.PREFIX)]
    tap = {
        "CUDA_INJECTION64_PATH": TAP,
        "NVTX_INJECTION64_PATH": TAP,
        "GRAPHAGENT_TAP": cwd / "raw",
        "GRAPHAGENT_TAP_HIDE": ":".join(
            [*own_folders, sys.prefix + "/", tempfile.gettempdir() + "/"]
        ),
    }
    run = _run(cwd, command(program, ranks), {**(env or {}), **tap})
    parts = _tapped_parts(run, ranks)
    if not parts:
        raise RuntimeError(f"the tap wrote nothing: status {run.status}\n{run.stderr[-4000:]}")
    stdout = re.sub("|".join(map(re.escape, own_folders)), ".", run.stdout)
    text = json.dumps({"program": words, "stdout": stdout, "status": run.status}).encode()
    size = 0
    for each, part in zip(recording_names(name, ranks), parts):
        content = LABEL_HEAD.pack(LABEL_MAGIC, len(text)) + text + part.read_bytes()
        part.unlink()
        size += (RECORDINGS / f"{each}.rec.zst").write_bytes(content)
    if run.status != 0:
        raise RuntimeError(f"the program ended with status {run.status}\n{run.stderr[-4000:]}")
    return size


def _tapped_parts(run, ranks):
    """The tap's file for each rank, or else the largest: compilers' workers leave small ones."""
    if not ranks:
        return sorted(run.folder.glob("raw.*"), key=lambda part: part.stat().st_size)[-1:]
    try:
        return [run.folder / f"raw.{pid}" for pid in run.facts["pids"]]
    except AssertionError as no_facts:
        raise RuntimeError(str(no_facts)) from None


recording_outcomes = []


def report_recording(outcome, name, detail):
    recording_outcomes.append(outcome)
    print(f"recording {name} {outcome}: {detail}", file=sys.stderr)
