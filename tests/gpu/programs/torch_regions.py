"""record_function, a DataLoader and torch.compile, with no NVTX range: for --torch.

Its facts are a digest of its results and what the compiler did, which the hook must not change.
"""

import json
from contextlib import suppress

import torch
from torch import nn
from torch.profiler import record_function
from torch.utils.checkpoint import checkpoint
from torch.utils.data import DataLoader, Dataset
from torch_common import Block, digest, model_and_input


class Numbers(Dataset):
    def __len__(self):
        return 3

    def __getitem__(self, index):
        with record_function("read"):
            return torch.tensor(index)


class Doubled(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        return x * 2

    @staticmethod
    def backward(ctx, gradient):
        with record_function("undouble"):
            return gradient * 2


class Recomputed(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.second = Block(), Block()

    def inner(self, x):
        with record_function("inner"):
            return self.second(x)

    def forward(self, x):
        return Doubled.apply(checkpoint(self.inner, self.first(x), use_reentrant=False))


@record_function("rank")
def rank(x):
    return x.cos()


def marked(x: torch.Tensor):
    with torch.autograd.profiler.record_function("marked"):
        return x.sin() + 1


def broken(x):
    with record_function("broken"):
        x = x.sin()
        torch._dynamo.graph_break()
        return x.cos()


def summed(x, loader):
    for number in loader:
        x = x + number.item()
    return x


def run_plain(x):
    for _ in range(5):
        with record_function("encode"):
            x = x.sin()
        x = rank(x)
    with suppress(ZeroDivisionError), record_function("fails"):
        x = x + 1 / 0
    return [x, torch.jit.script(marked)(x)]


def run_backward(x):
    model = Recomputed().to(x.device)
    model(x).sum().backward()
    return [weight.grad for weight in model.parameters()]


def run_loaders():
    batches = []
    for workers in (0, 1):
        with record_function(f"workers={workers}"):
            batches += DataLoader(Numbers(), num_workers=workers)
    return batches


def run_compiled(x):
    graphs, outputs = [], []

    def backend(graph, inputs):
        graphs.append(sum(node.op.startswith("call") for node in graph.graph.nodes))
        return torch._dynamo.lookup_backend("aot_eager")(graph, inputs)

    whole = torch.compile(marked, backend=backend, fullgraph=True)
    for name in ("first", "again", "after reset"):
        if name == "after reset":
            torch.compiler.reset()
        with record_function(name):
            outputs.append(whole(x))
    with record_function("gradient"):
        for _ in range(2):
            leaf = x.clone().requires_grad_()
            outputs += torch.autograd.grad(whole(leaf).sum(), leaf)
    with record_function("breaks"):
        for _ in range(2):
            outputs.append(torch.compile(broken, backend=backend)(x))
            outputs.append(torch.compile(summed, backend=backend)(x, DataLoader(Numbers())))

    counters = torch._dynamo.utils.counters
    breaks = sum(counters["graph_break"].values())
    work = {"calls_by_graph": graphs, "breaks": breaks, "frames": counters["frames"]["total"]}
    return outputs, work


def main():
    _, x = model_and_input()
    results = [*run_plain(x), *run_backward(x), *run_loaders()]
    outputs, compiler = run_compiled(x)
    print(json.dumps({"digest": digest(*results, *outputs), "compiler": compiler}))


if __name__ == "__main__":
    main()
