"""A jitted JAX training loop with no ranges, which times its own parts with the host's clock."""

import json
import os

os.environ["XLA_FLAGS"] = "--xla_gpu_autotune_level=0"  # which would take most of the run
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
# XLA hands NVTX the source locations, and a recording must hold no machine's paths.
os.environ["JAX_HLO_SOURCE_FILE_CANONICALIZATION_REGEX"] = ".*/"

import jax
import jax.numpy as jnp
import numpy as np
from stopwatch import time_steps, work_on_host

WARM_UP, STEPS, LAYERS, WIDTH = 2, 60, 3, 512
HOST_S = 0.010


def loss_of(weights, x):
    for weight in weights:
        x = jnp.tanh(x @ weight)
    return jnp.mean(x * x)


@jax.jit
def train(weights, x):
    loss, gradients = jax.value_and_grad(loss_of)(weights, x)
    return [weight - 0.01 * gradient for weight, gradient in zip(weights, gradients)], loss


def main():
    random = np.random.default_rng(0)
    x, *weights = (
        jax.device_put(random.standard_normal((WIDTH, WIDTH), np.float32) / WIDTH**0.5)
        for _ in range(1 + LAYERS)
    )

    def step(watch):
        work_on_host(HOST_S)
        watch.lap("host")
        weights[:], loss = train(weights, x)
        watch.lap("launch")
        float(loss)
        watch.lap("sync")

    print(json.dumps({**time_steps(step, WARM_UP, STEPS), "platform": jax.default_backend()}))


if __name__ == "__main__":
    main()
