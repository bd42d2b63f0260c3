"""Two lines that synchronise, of which one waits for a long product: for --torch --stacks."""

import json
import sys

import torch
from torch_common import DEVICE, model_and_input

SIDE = 4096 if DEVICE == "cuda" else 64
STEPS = 10


def line():
    return sys._getframe(1).f_lineno


def main():
    model, x = model_and_input()
    square, small = torch.ones(SIDE, SIDE, device=DEVICE), torch.ones(4)
    facts = {"steps": STEPS}
    for _ in range(STEPS):
        _, facts["upload"] = small.to(DEVICE), line()
        model(x).sum().backward()
        total = (square @ square).sum()
        _, facts["item"] = total.item(), line()
    print(json.dumps(facts))


if __name__ == "__main__":
    main()
