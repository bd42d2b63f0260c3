"""torch.compile with mode="reduce-overhead", which captures a CUDA graph and replays it."""

import json

import torch
from torch._inductor import config
from torch_common import compile_repeatably, digest, model_and_input, run_phases

compile_repeatably()
config.force_disable_caches = True  # they skip some kernels


def main():
    model, x = model_and_input()
    compiled = torch.compile(model, mode="reduce-overhead", fullgraph=True)

    def step():
        torch.compiler.cudagraph_mark_step_begin()
        return compiled(x)

    with torch.no_grad():
        output = run_phases("compiled", step, 2)
    print(json.dumps({"digest": digest(output)}))


if __name__ == "__main__":
    main()
