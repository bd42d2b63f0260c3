"""Trains a model whose layers share one compiled graph, with mode="reduce-overhead".

The backward pass starts as in Megatron, with a call of autograd's engine.
"""

import json

import torch
from torch_common import compile_repeatably, compiler_counts, digest, model_and_input

STEPS = 6


def backward(loss):
    torch.autograd.Variable._execution_engine.run_backward(
        tensors=(loss,),
        grad_tensors=(torch.ones_like(loss),),
        keep_graph=False,
        create_graph=False,
        inputs=(),
        allow_unreachable=True,
        accumulate_grad=True,
    )


def main():
    compile_repeatably()
    model, x = model_and_input()
    x.requires_grad_()  # as the input of the second layer does
    for layer in model.layers:
        layer.compile(mode="reduce-overhead", fullgraph=True)
    for _ in range(STEPS):
        torch.compiler.cudagraph_mark_step_begin()
        model.zero_grad()
        x.grad = None
        backward(model(x).square().sum())
    counters = torch._dynamo.utils.counters["inductor"]
    facts = {
        "digest": digest(*(weight.grad for weight in model.parameters())),
        "compiler": compiler_counts(),
        "cache": {outcome: counters[f"fxgraph_cache_{outcome}"] for outcome in ("hit", "miss")},
    }
    print(json.dumps(facts))


if __name__ == "__main__":
    main()
