"""A jitted JAX training step of 3 layers, which only named_scope marks."""

import hashlib
import json
import os

# As in jax_steps.py.
os.environ["XLA_FLAGS"] = "--xla_gpu_autotune_level=0"
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
os.environ["JAX_HLO_SOURCE_FILE_CANONICALIZATION_REGEX"] = ".*/"

import jax
import jax.numpy as jnp
import numpy as np

LAYERS, STEPS, WIDTH = 3, 10, 256


def loss(weights, x):
    for index, (attn, mlp) in enumerate(weights):
        with jax.named_scope(f"layer_{index}"):
            with jax.named_scope("attn"):
                x = jax.nn.softmax(x @ attn)
            with jax.named_scope("mlp"):
                x = jnp.tanh(x @ mlp)
    return jnp.square(x).sum()


def main():
    random = np.random.default_rng(0)

    def matrix():
        return jax.device_put(random.standard_normal((WIDTH, WIDTH), np.float32))

    weights, x = [(matrix(), matrix()) for _ in range(LAYERS)], matrix()
    step = jax.jit(jax.value_and_grad(loss, argnums=(0, 1)))
    for _ in range(STEPS):
        value, _ = jax.block_until_ready(step(weights, x))
    print(json.dumps({"digest": hashlib.sha256(np.asarray(value).tobytes()).hexdigest()}))


if __name__ == "__main__":
    main()
