"""The slow training loop of the README: GPT-2 in float32, with no ranges."""

import time

import torch
from transformers import GPT2Config, GPT2LMHeadModel

model = GPT2LMHeadModel(GPT2Config(vocab_size=50257)).cuda()
optimizer = torch.optim.AdamW(model.parameters())
times = []
for _ in range(12):
    start = time.perf_counter()
    tokens = torch.randint(50257, (8, 1024)).cuda()
    loss = model(tokens, labels=tokens).loss
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    print(f"loss {loss.item():.3f}")
    times.append(time.perf_counter() - start)
print(f"{1e3 * sorted(times)[6]:.1f} ms a step")
