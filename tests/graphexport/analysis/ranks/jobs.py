"""Synthetic traces of a job's ranks, and what the tests of this folder share."""

import json
import unittest

from product import graphexport, temporary_folder
from synthetic import Builder, chain

STEPS = 4


def begin(rank, **meta):
    return Builder(**meta) if rank is None else Builder(rank=rank, **meta)


def trainer(rank, layer_ns=(1000, 1000), wait_ns=100, load_ns=200, **choices):
    """A step loads on the host, replays two layers and runs a collective of `wait_ns`.

    Layer N is a norm of 10 ns and a gemm of layer_ns[N]. `choices`: `grid`, of the gemms; `cast`, a
    kernel of 5 ns in layer 1; `fork`, no dependency between the layers; `wait_on_host`;
    `timed_replays`, how many are not only counted; and `meta`.
    """
    trace = begin(rank, **choices.get("meta", {}))
    graph = trace.graph("capture", path="capture")
    capture, timings = graph.scope("capture"), {}
    for index, gemm_ns in enumerate(layer_ns):
        layer = capture.scope(f"layer {index}")
        timings[layer.kernel("norm")] = 10
        timings[layer.scope("mlp").kernel("gemm", grid=(choices.get("grid", 8), 1, 1))] = gemm_ns
    if choices.get("cast"):
        timings[layer.kernel("cast")] = 5
    nodes = list(timings)
    for part in (nodes[:2], nodes[2:]) if choices.get("fork") else (nodes,):
        chain(*part)

    step = trace.eager.scope("step")
    load, forward = step.scope("load"), step.scope("forward")
    reduce = step.scope("reduce", category="Communication" if choices.get("wait_on_host") else None)
    if not choices.get("wait_on_host"):
        collective = reduce.kernel("ncclDevKernel_AllReduce", op="Collective")
        sync = reduce.node("sync", "stream sync")
    for index in range(STEPS):
        with trace.running(step):
            with trace.running(load):
                trace.now_ns += load_ns
            with trace.running(forward):
                is_timed = index < choices.get("timed_replays", STEPS)
                trace.replay(graph, timings if is_timed else (), under=forward)
            with trace.running(reduce):
                if choices.get("wait_on_host"):
                    trace.now_ns += wait_ns
                else:
                    start_ns = trace.now_ns
                    trace.host_call(sync, wait_ns)
                    trace.execute(collective, wait_ns, start_ns)
    return trace


def repeater(rank, scope_name="step", kernel_ns=None, host_ns=0):
    """Nothing but a scope that repeats, with or without a kernel."""
    trace = begin(rank)
    scope = trace.eager.scope(scope_name)
    kernel = scope.kernel("work") if kernel_ns else None
    for _ in range(STEPS):
        with trace.running(scope):
            trace.now_ns += host_ns
            if kernel:
                trace.execute(kernel, kernel_ns)
    return trace


class Case(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.folder = temporary_folder(self.addCleanup)

    def write(self, *traces):
        self.paths = [
            trace.write(self.folder / f"job.{index}.sqlite") for index, trace in enumerate(traces)
        ]

    def text(self, *options, **process_options):
        result = graphexport("ranks", *self.paths, *options, **process_options)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        return result.stdout

    def report(self, *options, **process_options):
        return json.loads(self.text("--json", *options, **process_options))

    def scopes(self, *options):
        return {row["scope"]: row for row in self.report(*options)["scopes"]}
