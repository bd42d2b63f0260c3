"""The small model and the phases that the PyTorch programs share."""

import hashlib
from contextlib import nullcontext

import torch
from torch import nn

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
WIDTH = 64


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm = nn.LayerNorm(WIDTH)
        self.up_proj = nn.Linear(WIDTH, 4 * WIDTH, bias=False)
        self.act_fn = nn.GELU()
        self.down_proj = nn.Linear(4 * WIDTH, WIDTH, bias=False)

    def forward(self, x):
        return x + self.down_proj(self.act_fn(self.up_proj(self.norm(x))))


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.ModuleList([Block(), Block()])

    def forward(self, x):
        for layer in self.layers:
            x = layer(x)
        return x.softmax(-1)


def model_and_input():
    torch.manual_seed(0)
    return Net().to(DEVICE), torch.randn(8, WIDTH).to(DEVICE)


def scope(name):
    return torch.cuda.nvtx.range(name) if DEVICE == "cuda" else nullcontext()


def run_phases(name, step, count):
    """Runs `step` under NAME/warm-up, `count` times under NAME/short, ten times that under long."""
    with scope(name):
        for phase, steps in (("warm-up", 3), ("short", count), ("long", 10 * count)):
            with scope(phase):
                for _ in range(steps):
                    with scope("step"):
                        result = step()
    return result


def digest(*tensors):
    return hashlib.sha256(repr([tensor.tolist() for tensor in tensors]).encode()).hexdigest()


def compile_repeatably():
    """Autotuning launches a number of kernels that depends on their timing."""
    from torch._inductor import config  # slow to import

    config.triton.autotune_pointwise = False
    config.deterministic = True
    config.dynamic_scale_rblock = False
    config.shape_padding = False
    config.compile_threads = 1


def compiler_counts():
    """What torch.compile did, which the hook must not change."""
    counters = torch._dynamo.utils.counters
    return {
        "graphs": counters["stats"]["unique_graphs"],
        "breaks": sum(counters["graph_break"].values()),
        "cudagraph_skips": counters["inductor"]["cudagraph_skips"],
    }
