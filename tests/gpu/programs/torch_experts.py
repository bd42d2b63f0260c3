"""A mixture of experts with no ranges, which times its own steps.

Only the experts that get a token run, so the number and the shapes of a step's kernels vary.
"""

import json

import torch
from stopwatch import time_steps
from torch.nn import functional
from torch_common import DEVICE, WIDTH

WARM_UP, STEPS = 2, 60
LAYERS, EXPERTS, TOKENS, CHOICES, VOCABULARY = 3, 8, 4, 2, 256


def weights(*shape):
    return (torch.randn(*shape) / shape[-2] ** 0.5).to(DEVICE)


class Layer:
    def __init__(self):
        self.router = weights(WIDTH, EXPERTS)
        self.up, self.down = weights(EXPERTS, WIDTH, WIDTH), weights(EXPERTS, WIDTH, WIDTH)

    def run_expert(self, expert, rows, out):
        torch.mm(functional.gelu(rows @ self.up[expert]), self.down[expert], out=out)

    def run(self, x):
        """Returns the output, and how many experts ran."""
        normed = functional.layer_norm(x, [WIDTH])
        experts, order = (normed @ self.router).topk(CHOICES).indices.flatten().sort()
        tokens = order // CHOICES
        rows = normed[tokens]
        out = torch.empty_like(rows)
        chosen = experts.tolist()
        for expert in sorted(set(chosen)):
            part = slice(chosen.index(expert), chosen.index(expert) + chosen.count(expert))
            self.run_expert(expert, rows[part], out[part])
        return x.index_add(0, tokens, out), len(set(chosen))


def main():
    torch.manual_seed(0)
    layers = [Layer() for _ in range(LAYERS)]
    embedding, head = weights(VOCABULARY, WIDTH), weights(WIDTH, VOCABULARY)
    prompts = iter(torch.randint(VOCABULARY, (WARM_UP + STEPS, TOKENS)).to(DEVICE))
    for count in range(1, TOKENS + 1):  # each shape loads a kernel of its own
        layers[0].run_expert(0, embedding[:count], torch.empty_like(embedding[:count]))
    expert_counts = []

    def step(watch):
        x, total = functional.embedding(next(prompts), embedding), 0
        for layer in layers:
            x, count = layer.run(x)
            total += count
        (x @ head).argmax(-1).tolist()
        expert_counts.append(total)
        watch.lap("step")

    facts = time_steps(step, WARM_UP, STEPS)
    facts.update(fewest_experts=min(expert_counts), most_experts=max(expert_counts))
    print(json.dumps(facts))


if __name__ == "__main__":
    main()
