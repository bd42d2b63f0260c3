"""An autotuned Triton kernel, and a function that Inductor compiles and captures: for --torch."""

import json

import torch
import triton
import triton.language as tl
from torch.profiler import record_function

SIZE, CALLS = 4096, 5


@triton.autotune([triton.Config({"width": width}) for width in (128, 256)], key=[])
@triton.jit
def double_kernel(source, target, width: tl.constexpr):
    offsets = tl.program_id(0) * width + tl.arange(0, width)
    tl.store(target + offsets, 2 * tl.load(source + offsets))


def main():
    x, y = torch.ones(SIZE, device="cuda"), torch.empty(SIZE, device="cuda")
    compiled = torch.compile(lambda x: x * 3 + 1, mode="reduce-overhead")
    for _ in range(CALLS):
        with record_function("tuned"):
            double_kernel[lambda config: (SIZE // config["width"],)](x, y)
        with record_function("compiled"):
            z = compiled(y)
    print(json.dumps({"calls": CALLS, "mean": z.mean().item()}))


if __name__ == "__main__":
    main()
