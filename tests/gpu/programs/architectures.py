"""A few steps of one of transformers' architectures, small and with random weights.

    architectures.py NAME [eager | graph | train]

Under `record --torch` its modules are scopes, which tell each kernel's true layer.
"""

import json
import sys

import torch
import transformers
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch_common import DEVICE

STEPS, TOKENS, VOCABULARY = 6, 16, 512
ENCODER = {"hidden_size": 256, "intermediate_size": 768, "num_attention_heads": 4}
TEXT = {**ENCODER, "vocab_size": VOCABULARY, "pad_token_id": 0, "eos_token_id": 1}
DECODER = {**TEXT, "num_key_value_heads": 2}
EXPERTS = {**DECODER, "num_experts_per_tok": 2}

# The class, its number of layers, and the rest of its configuration.
MODELS = {
    "llama": ("LlamaForCausalLM", 6, DECODER),
    "gemma2": ("Gemma2ForCausalLM", 6, {**DECODER, "head_dim": 64, "sliding_window": 8}),
    "qwen3": ("Qwen3ForCausalLM", 5, {**DECODER, "head_dim": 64}),
    "gpt2": ("GPT2LMHeadModel", 4, TEXT),
    "gpt_neox": ("GPTNeoXForCausalLM", 5, TEXT),
    "opt": ("OPTForCausalLM", 4, {**TEXT, "ffn_dim": 768, "word_embed_proj_dim": 256}),
    "mixtral": ("MixtralForCausalLM", 4, {**EXPERTS, "num_local_experts": 4}),
    "qwen2_moe": ("Qwen2MoeForCausalLM", 4, {**EXPERTS, "num_experts": 6}),
    "bert": ("BertModel", 6, TEXT),
    "vit": ("ViTModel", 5, {**ENCODER, "image_size": 64}),
    "resnet": ("ResNetModel", 12, {"depths": [3, 3, 3, 3], "hidden_sizes": [64, 128, 256, 512]}),
}


def model_and_inputs(name):
    class_name, layers, options = MODELS[name]
    model_class = getattr(transformers, class_name)
    config = model_class.config_class(num_hidden_layers=layers, **options)
    model = model_class(config).to(DEVICE, torch.bfloat16).eval()
    if model.main_input_name == "pixel_values":
        return model, torch.randn(STEPS, 2, 3, 64, 64).to(DEVICE, torch.bfloat16)
    return model, torch.randint(2, VOCABULARY, (STEPS, 1, TOKENS)).to(DEVICE)


@torch.no_grad()
def run_eager(model, inputs):
    if model.can_generate():
        model.generate(inputs[0], min_new_tokens=STEPS, max_new_tokens=STEPS, do_sample=False)
        return
    for batch in inputs:
        model(batch)[0].sum().item()


@torch.no_grad()
def run_graph(model, inputs):
    static, graph = inputs[0].clone(), torch.cuda.CUDAGraph()
    model(static)
    with torch.cuda.graph(graph):
        total = model(static)[0].sum()
    for batch in inputs:
        static.copy_(batch)
        graph.replay()
        total.item()


def run_train(model, inputs):
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)
    for batch in inputs:
        loss = model(batch)[0].float().square().mean()
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        loss.item()


def main(name, mode="eager"):
    torch.manual_seed(0)
    model, inputs = model_and_inputs(name)
    run = {"eager": run_eager, "graph": run_graph, "train": run_train}[mode]
    # cuDNN's attention would compile a kernel for each length.
    with sdpa_kernel([SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]):
        run(model, inputs)
    print(json.dumps({"layers": MODELS[name][1], "transformers": transformers.__version__}))


if __name__ == "__main__":
    main(*sys.argv[1:])
