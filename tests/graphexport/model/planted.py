"""Made-up programs whose steps are known, for tests of how steps are found.

A Program runs on two clocks, the host's and the GPU's, so a host that never syncs runs ahead. It
notes each turn that it is told of, and `truth()` gives their count and mean wall time.
"""

import random
from collections import defaultdict
from contextlib import ExitStack, contextmanager

from synthetic import Builder

LAUNCH_NS = 4000


class Program:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.trace = Builder()
        self.host_ns = self.gpu_ns = 10**6
        self.slowness = 1  # of the host
        self.walls = defaultdict(list)  # by kind
        self._scopes = [self.trace.eager]
        self._nodes = {}
        self._graphs = {}

    def truth(self, kind):
        walls = self.walls[kind]
        return len(walls), sum(walls) / len(walls)

    def write(self, path):
        self.trace.now_ns = self._now_ns() + 10**9
        return self.trace.write(path)

    def kernels(self, prefix, least, most):
        """Some different kernels, as (name, duration, blocks)."""
        count = self.random.randint(least, most)
        return [(f"{prefix}_{i}", self.random.randint(2000, 30000), 8 + i) for i in range(count)]

    @contextmanager
    def turn(self, kind):
        start_ns = self._now_ns()
        yield
        self.walls[kind].append(self._now_ns() - start_ns)

    @contextmanager
    def scope(self, *names):
        """Nested ranges. A name of None makes none."""
        with ExitStack() as stack:
            for name in filter(None, names):
                scope = self._node(("scope", name), lambda place, name=name: place.scope(name))
                self.trace.now_ns = self.host_ns
                stack.enter_context(self.trace.running(scope))
                self._scopes.append(scope)
                stack.callback(self._scopes.pop)
            yield
            self.trace.now_ns = self.host_ns

    def work(self, ns):
        """The host's own."""
        self.host_ns += self._jitter(ns * self.slowness)

    def launch(self, kernels, size=1, device=0, stream=7):
        for name, duration_ns, blocks in kernels:
            op = {"attention": "Attention", "gemm": "Matmul"}.get(name.split("_")[0])
            columns = {"grid": (blocks * size, 1, 1), "op": op, "device": device}
            key = (name, blocks * size, device)
            node = self._node(key, lambda place, n=name, c=columns: place.kernel(n, **c))
            self._execute(node, duration_ns, stream)

    def copy(self, direction, size_bytes=64, stream=7):
        node = self._node((direction, size_bytes), lambda place: place.copy(direction, size_bytes))
        self._execute(node, 1000 + size_bytes // 100, stream)

    def replay(self, name, kernels, size=1, is_timed=True):
        """A graph is built when it is first replayed."""
        if name not in self._graphs:
            graph = self.trace.graph(name, built_ns=self.host_ns)
            nodes = [(graph.kernel(k, grid=(n * size, 1, 1)), ns) for k, ns, n in kernels]
            self._graphs[name] = graph, nodes
        graph, nodes = self._graphs[name]
        self.work(LAUNCH_NS)
        timings, end_ns = [], max(self.gpu_ns, self.host_ns)
        for node, ns in nodes:
            timings.append((node, (end_ns - self.host_ns, self._jitter(ns))))
            end_ns += timings[-1][1][1]
        self.trace.now_ns, self.gpu_ns = self.host_ns, end_ns
        place = self._scopes[-1] if len(self._scopes) > 1 else None
        self.trace.replay(graph, timings if is_timed else (), under=place)

    def sync(self):
        node = self._node("sync", lambda place: place.node("sync", "stream sync"))
        self.trace.now_ns = self.host_ns
        self.trace.host_call(node, self._now_ns() - self.host_ns + 2000)
        self.host_ns = self.trace.now_ns

    def fetch(self):
        self.copy("DtoH", 8)
        self.sync()

    def load_weights(self):
        for index in range(self.random.randint(20, 120)):
            self.copy("HtoD", 2**20 << index % 4)
            self.sync()

    def autotune(self):
        """Times candidates, for far longer than the program's loop then runs."""
        for index in range(self.random.randint(3, 8)):
            self.work(10**8)
            for _ in range(self.random.randint(10, 40)):
                self.launch([("clear_cache", 10**5, 1), (f"candidate_{index}", 10**6, 1)])
            self.sync()

    def _now_ns(self):
        return max(self.host_ns, self.gpu_ns)

    def _jitter(self, ns):
        return int(ns * self.random.uniform(0.9, 1.1))

    def _node(self, key, make):
        place = self._scopes[-1]
        if (place, key) not in self._nodes:
            self._nodes[place, key] = make(place)
        return self._nodes[place, key]

    def _execute(self, node, duration_ns, stream):
        self.work(LAUNCH_NS)
        start_ns, duration_ns = self._now_ns(), self._jitter(duration_ns)
        self.trace.execute(node, duration_ns, start_ns, stream, launched_ns=self.host_ns)
        self.gpu_ns = start_ns + duration_ns


class Model:
    """A head, like layers and a tail, run in one of STYLES."""

    STYLES = ("eager", "modules", "graph", "piecewise")

    def __init__(self, program, style=None, name="model"):
        self.program, self.name = program, name
        self.style = style or program.random.choice(self.STYLES)
        self.layer_count = program.random.choice([2, 3, 4, 6, 12])
        self.head = program.kernels(f"{name}_embed", 1, 3)
        self.layer = program.kernels(f"{name}_layer", 3, 7)
        self.layer.append(program.random.choice(self.layer))
        self.tail = program.kernels(f"{name}_logits", 1, 3)

    def run(self, size=1, version="", is_timed=True):
        program, name = self.program, f"{self.name} {size}{version}"
        if self.style == "graph":
            kernels = self.head + self.layer * self.layer_count + self.tail
            program.replay(name, kernels, size, is_timed)
            return
        has_scopes = self.style == "modules"
        with program.scope(has_scopes and self.name):
            program.launch(self.head, size)
            for index in range(self.layer_count):
                if self.style == "piecewise":
                    program.replay(f"{name} part {index}", self.layer[1:], size, is_timed)
                    program.launch(self.layer[:1], size)
                else:
                    with program.scope(has_scopes and f"layer {index}"):
                        program.launch(self.layer, size)
            program.launch(self.tail, size)
