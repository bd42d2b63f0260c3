"""A tiny compiled Llama of random weights: hf_compiled.py generate|train|train-function [upcast].

`generate` compiles the model by itself, and like `train` with mode="reduce-overhead".
`train-function` compiles a function that calls the model, in the default mode.
`upcast` computes the down_proj of layer 2 in float32.
"""

import json
import sys

import torch
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch_common import DEVICE, compile_repeatably, compiler_counts, digest
from transformers import LlamaConfig, LlamaForCausalLM

LAYERS, VOCABULARY = 4, 256
NEW_TOKENS, TRAINING_STEPS = 24, 12


class Float32Linear(nn.Linear):
    def forward(self, x):
        return nn.functional.linear(x.float(), self.weight.float()).to(x.dtype)


def llama(has_upcast):
    torch.manual_seed(0)
    config = LlamaConfig(
        vocab_size=VOCABULARY,
        hidden_size=256,
        intermediate_size=1024,
        num_hidden_layers=LAYERS,
        num_attention_heads=4,
        num_key_value_heads=4,
        pad_token_id=0,
    )
    model = LlamaForCausalLM(config).to(DEVICE, torch.bfloat16)
    if has_upcast:
        model.model.layers[2].mlp.down_proj.__class__ = Float32Linear
    return model


def generate(model):
    prompt = torch.tensor([[1, 5, 9, 13]], device=DEVICE)
    lengths = {"min_new_tokens": NEW_TOKENS, "max_new_tokens": NEW_TOKENS}
    return [
        model.eval().generate(prompt, do_sample=False, cache_implementation="static", **lengths)
    ]


def train(model, is_function):
    def loss_of(module, tokens):
        return module(tokens, labels=tokens, use_cache=False).loss

    if is_function:
        loss_of = torch.compile(loss_of)
    else:
        model = torch.compile(model, mode="reduce-overhead")
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    tokens = torch.randint(VOCABULARY, (1, 64)).to(DEVICE)
    losses = []
    for _ in range(TRAINING_STEPS):
        optimizer.zero_grad()
        loss = loss_of(model, tokens)
        loss.backward()
        optimizer.step()
        losses.append(loss.detach().cpu())
    return losses[:1]  # later ones depend on the order of atomic additions


def main():
    compile_repeatably()
    mode, model = sys.argv[1], llama(has_upcast="upcast" in sys.argv)
    # cuDNN's attention would take seconds to compile.
    with sdpa_kernel([SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]):
        results = generate(model) if mode == "generate" else train(model, mode == "train-function")
    print(json.dumps({"digest": digest(*results), "compiler": compiler_counts()}))


if __name__ == "__main__":
    main()
