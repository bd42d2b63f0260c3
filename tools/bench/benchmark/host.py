"""What this machine has: processors, a GPU, CUPTI, and the state of its processes."""

from __future__ import annotations

import os
import platform
import re
import subprocess
import sys
from contextlib import suppress
from importlib import metadata
from pathlib import Path


def cpus_by_core() -> list[int]:
    """The usable CPUs, one of each core before any sibling, and CPU 0's core last among them."""
    first: dict[str, int] = {}
    cpus = sorted(os.sched_getaffinity(0), reverse=True)
    for cpu in cpus:
        siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
        first.setdefault(siblings.read_text() if siblings.exists() else str(cpu), cpu)
    return [*first.values(), *(cpu for cpu in cpus if cpu not in first.values())]


def stat_fields(path: Path) -> list[str]:
    """Of a process or thread, from its state on. Empty if it has gone."""
    try:
        return path.read_text(errors="replace").rpartition(")")[2].split()
    except OSError:
        return []


def thread_ids(pid: int) -> list[int]:
    try:
        return [int(name) for name in os.listdir(f"/proc/{pid}/task")]
    except OSError:
        return []


def is_busy(pid: int) -> bool:
    """Whether any thread is running or waiting for a disk."""
    paths = (Path(f"/proc/{pid}/task/{thread}/stat") for thread in thread_ids(pid))
    return any(stat_fields(path)[:1] in (["R"], ["D"]) for path in paths)


def pin_thread(thread: int, cpus: list[int]) -> None:
    with suppress(ProcessLookupError):
        os.sched_setaffinity(thread, cpus)


def pin(pid: int, cpus: list[int]) -> None:
    for thread in thread_ids(pid):
        pin_thread(thread, cpus)


def pin_apart(pid: int, cpus: list[int]) -> None:
    """The cores of a virtual machine differ in speed, so every main thread gets the same one."""
    first, *others = cpus
    for thread in thread_ids(pid):
        pin_thread(thread, others if others and thread != pid else [first])


def descendants(pid: int) -> list[int]:
    children: dict[int, list[int]] = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        if fields := stat_fields(Path("/proc", name, "stat")):
            children.setdefault(int(fields[1]), []).append(int(name))
    found = children.pop(pid, [])
    for parent in found:
        found.extend(children.pop(parent, []))
    return found


def find_cupti() -> Path | None:
    """PyTorch's own copy if there is one, so that no worker has two."""
    if chosen := os.environ.get("GRAPHAGENT_CUPTI"):
        return Path(chosen)
    toolkit = os.environ.get("CUDA_HOME", "/usr/local/cuda")
    places = [(folder, "nvidia/*/lib") for folder in sys.path]
    places += [(toolkit, "lib64"), (toolkit, "extras/CUPTI/lib64")]
    for root, folder in places:
        if found := list(Path(root).glob(f"{folder}/libcupti.so.[0-9][0-9]")):
            return max(found, key=lambda path: path.name)
    return None


def first_line_of(*command: str | Path) -> str | None:
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=20, check=True)
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout.partition("\n")[0].strip() or None


def package_version(name: str) -> str | None:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return None


def describe(nsys: Path | None) -> dict[str, str]:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    gpu = first_line_of("nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader")
    nsys_version = first_line_of(nsys, "--version") if nsys else None
    facts = {
        "GPU": gpu and gpu.replace(", ", ", driver "),
        "CPU": f"{model[1] if model else platform.machine()}, {len(cpus_by_core())} CPUs",
        "Linux": platform.release(),
        "Python": platform.python_version(),
        "PyTorch": package_version("torch"),
        "Triton": package_version("triton"),
        "Nsight Systems": nsys_version and nsys_version.split()[-1],
    }
    return {name: fact for name, fact in facts.items() if fact}


def reset_peak_memory(pid: int) -> None:
    Path(f"/proc/{pid}/clear_refs").write_text("5")


def memory_bytes(pid: int) -> int:
    """Resident. 0 once the process has ended."""
    fields = stat_fields(Path(f"/proc/{pid}/stat"))
    return int(fields[21]) * os.sysconf("SC_PAGE_SIZE") if fields else 0


def peak_memory_bytes(pid: int) -> int:
    """Not ru_maxrss, which a process inherits from the one that started it."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) * 1024
