"""Compiles small models on the CPU, and prints the scopes that were open at each kernel.

compiled_models.py [CASE...]. Inductor's C++ kernels are replaced by ones that do nothing, so no C++
compiler is needed, and each is called by itself, as on a GPU.
"""

import hashlib
import json
import sys
from contextlib import suppress
from pathlib import Path

import torch
from torch import nn
from torch._inductor import config, lowering  # noqa: F401  (lowering fills extern_kernels)
from torch._inductor.async_compile import AsyncCompile
from torch._inductor.codegen.cpp import CppScheduling
from torch._inductor.runtime.runtime_utils import cache_dir
from torch._inductor.select_algorithm import extern_kernels
from torch.testing._internal.distributed.fake_pg import FakeStore
from torch.utils.checkpoint import checkpoint

open_scopes, kernels, failures = [], [], []


def launch(kind):
    if failures:
        raise failures.pop()
    if "torch.compile" not in open_scopes:
        kernels.append([kind, "/".join(open_scopes)])


def watch_kernels():
    def watched(matmul):
        def run(*args, **kwargs):
            launch("matmul")
            return matmul(*args, **kwargs)

        return run

    config.compile_threads = 1
    config.cpp.vec_isa_ok = False
    CppScheduling.ready_to_flush = lambda _: True
    AsyncCompile.cpp_pybinding = lambda *_: lambda *_: launch("generated")
    extern_kernels.mm, extern_kernels.addmm = map(watched, (torch.mm, torch.addmm))
    if ranges := sys.modules.get("graphagent_torch.ranges"):
        ranges.push, ranges.pop = lambda name: open_scopes.append(name.decode()), open_scopes.pop


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.up = nn.Linear(8, 16, bias=False)
        self.act = nn.GELU()
        self.down = nn.Linear(16, 8, bias=False)

    def forward(self, x):
        return x + self.down(self.act(self.up(x)))


class Net(nn.Module):
    def __init__(self, block=Block):
        super().__init__()
        self.layers = nn.ModuleList([block(), block()])

    def forward(self, x):
        for layer in self.layers:
            x = layer(x)
        return x


class Renamed(nn.Module):
    """Gives Inductor the same graph as Net."""

    def __init__(self):
        super().__init__()
        self.blocks = nn.ModuleList([Block(), Block()])

    def forward(self, x):
        return self.blocks[1](self.blocks[0](x))


@torch.compiler.disable
def break_graph(x):
    return x


class BrokenBlock(Block):
    """After the break, `down` is known only as a value on Python's stack."""

    def forward(self, x):
        return x + self.down(break_graph(self.act(self.up(x))))


class Checkpointed(Net):
    def forward(self, x):
        for layer in self.layers:
            x = checkpoint(layer, x, use_reentrant=False)
        return x


class Pointwise(nn.Module):
    """Has `length` operators, which fuse with their neighbours."""

    def __init__(self, length):
        super().__init__()
        self.length, self.act = length, nn.Tanh()

    def forward(self, x):
        for _ in range(self.length):
            x = self.act(x)
        return x


class Siblings(nn.Module):
    def __init__(self):
        super().__init__()
        self.left, self.right = nn.Tanh(), nn.Sigmoid()

    def forward(self, x):
        return self.left(x) * self.right(x)


def train(function):
    output = function(torch.ones(4, 8, requires_grad=True))
    output.backward(torch.ones_like(output))


def infer(module, fullgraph=True):
    with torch.no_grad():
        torch.compile(module, fullgraph=fullgraph)(torch.ones(4, 8))


def compile_layers(model):
    for layer in model.layers:
        layer.compile(fullgraph=True)
    return model


def function():
    model = Net()
    train(torch.compile(lambda x: model(x), fullgraph=True))


def function_of_a_layer():
    apply = torch.compile(lambda layer, x: layer(x), fullgraph=True)

    class Applying(Net):
        def forward(self, x):
            return apply(self.layers[1], apply(self.layers[0], x))

    train(Applying())


def ddp():
    """Its buckets are so small that Dynamo cuts the graph at each weight."""
    torch.distributed.init_process_group("fake", rank=0, world_size=1, store=FakeStore())
    torch.distributed._DEFAULT_FIRST_BUCKET_BYTES = 400
    infer(nn.parallel.DistributedDataParallel(Net(), bucket_cap_mb=0.0004), fullgraph=False)


def engine():
    output = torch.compile(Net(), fullgraph=True)(torch.ones(4, 8, requires_grad=True))
    torch.autograd.Variable._execution_engine.run_backward(
        tensors=(output,),
        grad_tensors=(torch.ones_like(output),),
        keep_graph=False,
        create_graph=False,
        inputs=(),
        allow_unreachable=True,
        accumulate_grad=True,
    )


def exception():
    failures.append(MemoryError())
    with suppress(MemoryError):
        train(torch.compile(Net(), fullgraph=True))
    launch("after")


def record_function():
    with torch.profiler.record_function("encode"):
        infer(nn.Sequential(Siblings()))


CASES = {
    "whole": lambda: train(torch.compile(Net(), fullgraph=True)),
    "renamed": lambda: train(torch.compile(Renamed(), fullgraph=True)),
    "function": function,
    "function_of_a_layer": function_of_a_layer,
    "layer_by_layer": lambda: train(compile_layers(Net())),
    "graph_break": lambda: train(torch.compile(Net(BrokenBlock))),
    "checkpoint": lambda: train(compile_layers(Checkpointed())),
    "ddp": ddp,
    "engine": engine,
    "exception": exception,
    "siblings": lambda: infer(nn.Sequential(Siblings())),
    "mostly_first": lambda: infer(nn.Sequential(Pointwise(3), Pointwise(1))),
    "mostly_second": lambda: infer(nn.Sequential(Pointwise(1), Pointwise(3))),
    "record_function": record_function,
}


def loaded_wrappers():
    """Of each wrapper: whether it has markers, and a digest of the rest."""
    for module in list(sys.modules.values()):
        path = str(vars(module).get("__file__")) if module else ""
        if path.startswith(cache_dir()):
            text = Path(path).read_text("utf-8")
            lines = [line for line in text.splitlines() if not line.lstrip().startswith("#")]
            yield "# graphagent" in text, hashlib.sha256(repr(lines).encode()).hexdigest()


def main():
    watch_kernels()
    facts = {"kernels": {}}
    for name in sys.argv[1:] or CASES:
        torch._dynamo.reset()
        CASES[name]()
        facts["kernels"][name], kernels[:] = list(kernels), []
    counters, wrappers = torch._dynamo.utils.counters, list(loaded_wrappers())
    facts |= {
        "left_open": open_scopes,
        "compiler": {group: counters[group] for group in ("frames", "stats")},
        "breaks": sum(counters["graph_break"].values()),
        "cache_misses": counters["inductor"]["fxgraph_cache_miss"],
        "has_markers": sorted({has_markers for has_markers, _ in wrappers}),
        "code": sorted({digest for _, digest in wrappers}),
    }
    print(json.dumps(facts))


if __name__ == "__main__":
    main()
