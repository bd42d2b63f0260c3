"""Replays a 16-layer decode step with five projections in each layer, each in an NVTX range.

The last replay lies between cudaProfilerStart and cudaProfilerStop, for Nsight Compute. The last
line printed is JSON with each projection's weight in bytes.
"""

import json

import torch
from torch.nn import functional

LAYERS, WIDTH, FFN_WIDTH, HEADS, CONTEXT, REPLAYS = 16, 2048, 8192, 32, 256, 500
SHAPES = {
    "qkv_proj": (3 * WIDTH, WIDTH),
    "o_proj": (WIDTH, WIDTH),
    "gate_proj": (FFN_WIDTH, WIDTH),
    "up_proj": (FFN_WIDTH, WIDTH),
    "down_proj": (WIDTH, FFN_WIDTH),
}


def random(*size):
    return torch.empty(size, device="cuda", dtype=torch.bfloat16).normal_(std=0.02)


weights = {
    f"layers.{layer}.{name}": random(*shape)
    for layer in range(LAYERS)
    for name, shape in SHAPES.items()
}
cache, token = random(1, HEADS, CONTEXT, WIDTH // HEADS), random(1, WIDTH)


def layer_step(layer, x):
    def project(name, x):
        path = f"layers.{layer}.{name}"
        with torch.cuda.nvtx.range(path):
            return functional.linear(x, weights[path])

    query = project("qkv_proj", functional.rms_norm(x, [WIDTH]))[:, :WIDTH].view(1, HEADS, 1, -1)
    x = x + project("o_proj", ((query @ cache.mT).softmax(-1) @ cache).view(1, WIDTH))
    y = functional.rms_norm(x, [WIDTH])
    gated = functional.silu(project("gate_proj", y)) * project("up_proj", y)
    return x + project("down_proj", gated)


def step():
    x = token
    for layer in range(LAYERS):
        x = layer_step(layer, x)


def replay():
    graph.replay()
    torch.cuda.synchronize()


step()
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    step()
for _ in range(REPLAYS):
    replay()
with torch.cuda.profiler.profile():
    replay()
print(json.dumps({path: weight.nbytes for path, weight in weights.items()}))
