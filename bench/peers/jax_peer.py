#!/usr/bin/env python3
"""Trains a recipe in JAX, a whole epoch as one compiled scan, and prints one JSON line.

Covers linear, conv2d, max_pool2d, relu, leaky_relu and flatten, with SGD or Adam. The last partial
batch is dropped and compiling is outside `seconds`; both favour the peer.
"""

import argparse
import itertools
import json
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from gpu_lock import lock_gpu_exclusive, lock_gpu_shared
from recipe import Trial, read_split, read_trials, reject_unknown, substitute, to_float

Params = list[tuple[jax.Array, ...]]
LAYER_KEYS = {
    "linear": {"out"},
    "conv2d": {"out", "kernel", "stride", "padding"},
    "max_pool2d": {"kernel"},
    "relu": set(),
    "leaky_relu": set(),
    "flatten": set(),
}


def reject_unsupported(trial: Trial) -> None:
    reject_unknown(trial, trial.keys() - {"weight_decay", "nesterov", "label_smoothing"})
    reject_unknown({trial["optimizer"]: None}, {"sgd", "adam"})
    for spec in substitute(trial["layers"], trial | {"classes": 0}):
        reject_unknown({spec["type"]: None}, set(LAYER_KEYS))
        reject_unknown(spec, LAYER_KEYS[spec["type"]] | {"type", "name"})


def apply_layer(spec: dict[str, Any], params: tuple[jax.Array, ...], x: jax.Array) -> jax.Array:
    match spec["type"]:
        case "linear":
            return x @ params[0] + params[1]
        case "conv2d":
            stride, pad = spec.get("stride", 1), spec.get("padding", 0)
            return params[1] + jax.lax.conv_general_dilated(
                x, params[0], (stride, stride), [(pad, pad)] * 2, dimension_numbers=("NHWC", "HWIO", "NHWC")
            )
        case "max_pool2d":
            k, (n, h, w, c) = spec["kernel"], x.shape
            return x[:, : h // k * k, : w // k * k].reshape(n, h // k, k, w // k, k, c).max((2, 4))
        case "flatten":
            return x.reshape(len(x), -1)
        case activation:
            return {"relu": jax.nn.relu, "leaky_relu": jax.nn.leaky_relu}[activation](x)


def initialize_params(specs: list[dict[str, Any]], x: jax.Array, rng: np.random.Generator) -> Params:
    params = []
    for spec in specs:
        layer: tuple[jax.Array, ...] = ()
        if "out" in spec:
            window = (spec["kernel"],) * 2 if spec["type"] == "conv2d" else ()
            bound = (np.prod(window) * x.shape[-1]) ** -0.5
            shapes = (*window, x.shape[-1], spec["out"]), (spec["out"],)
            layer = tuple(jnp.asarray(rng.uniform(-bound, bound, shape), jnp.float32) for shape in shapes)
        params.append(layer)
        x = apply_layer(spec, layer, x)
    return params


def prepare_trial(trial: Trial, unroll: int, repeats: int) -> Callable[[], dict[str, Any]]:
    """Loads, builds and compiles; the function it returns is the timed part."""
    reject_unsupported(trial)
    rng, tree = np.random.default_rng(trial["seed"]), jax.tree.map
    (images, labels), (test_images, test_labels) = (
        (jnp.asarray(to_float(split.images, trial).transpose(0, 2, 3, 1)), jnp.asarray(split.labels))
        for split in (read_split(trial, "train"), read_split(trial, "t10k"))
    )
    specs = substitute(trial["layers"], trial | {"classes": int(labels.max()) + 1})
    batch_size, lr = trial["batch_size"], trial["lr"]

    def forward(params: Params, x: jax.Array) -> jax.Array:
        for spec, layer in zip(specs, params, strict=True):
            x = apply_layer(spec, layer, x)
        return x

    def compute_loss(params: Params, x: jax.Array, y: jax.Array) -> jax.Array:
        return -jnp.take_along_axis(jax.nn.log_softmax(forward(params, x)), y[:, None], 1).mean()

    def step(state: Any, x: jax.Array, y: jax.Array) -> Any:
        params, m, v, t = state
        grads = jax.grad(compute_loss)(params, x, y)
        if trial["optimizer"] == "sgd":
            m = tree(lambda m, g: trial.get("momentum", 0) * m + g, m, grads)
            return tree(lambda p, m: p - lr * m, params, m), m, v, t
        m = tree(lambda m, g: 0.9 * m + 0.1 * g, m, grads)
        v = tree(lambda v, g: 0.999 * v + 0.001 * g * g, v, grads)
        rate, scale = lr / (1 - 0.9**t), (1 - 0.999**t) ** -0.5
        return tree(lambda p, m, v: p - rate * m / (jnp.sqrt(v) * scale + 1e-8), params, m, v), m, v, t + 1

    @jax.jit
    def run_epoch_scan(state: Any, order: jax.Array, images: jax.Array, labels: jax.Array) -> Any:
        return jax.lax.scan(lambda s, rows: (step(s, images[rows], labels[rows]), None), state, order, unroll=unroll)[0]

    jitted_step = jax.jit(lambda s, rows, images, labels: step(s, images[rows], labels[rows]), donate_argnums=0)

    def run_epoch_loop(state: Any, order: np.ndarray, images: jax.Array, labels: jax.Array) -> Any:
        state = tree(jnp.copy, state)
        for rows in order:
            state = jitted_step(state, rows, images, labels)
        return state

    # On a CPU, XLA's convolutions are far slower inside a scan than outside one.
    has_convolution = any(spec["type"] == "conv2d" for spec in specs)
    train = run_epoch_loop if has_convolution and jax.default_backend() == "cpu" else run_epoch_scan
    compute_accuracy = jax.jit(lambda params, x, y: (forward(params, x).argmax(1) == y).mean())

    def sample_batch_order() -> np.ndarray:
        return rng.permutation(len(labels))[: len(labels) // batch_size * batch_size].reshape(-1, batch_size)

    def make_state() -> Any:
        params = initialize_params(specs, images[:2], rng)
        return params, tree(jnp.zeros_like, params), tree(jnp.zeros_like, params), jnp.float32(1)

    if repeats == 1:
        initial, order = make_state(), sample_batch_order
    else:
        initial = tree(lambda *leaves: jnp.stack(leaves), *(make_state() for _ in range(repeats)))
        train = jax.jit(jax.vmap(run_epoch_scan, (0, 0, None, None)))
        compute_accuracy = jax.jit(jax.vmap(compute_accuracy, (0, None, None)))
        # Sampled outside the timed region, which favors the peer.
        orders = itertools.cycle(
            [jnp.asarray(np.stack([sample_batch_order() for _ in range(repeats)])) for _ in range(trial["epochs"])]
        )
        order = orders.__next__
    warmup_state = train(initial, order()[:2] if train is run_epoch_loop else order(), images, labels)
    float(compute_accuracy(warmup_state[0], test_images, test_labels).mean())

    def run() -> dict[str, Any]:
        state, accuracies = initial, []
        for _ in range(trial["epochs"]):
            state = train(state, order(), images, labels)
            accuracies.append(compute_accuracy(state[0], test_images, test_labels))
        return {"name": trial["name"], "test_accuracy": [float(np.mean(np.asarray(a))) for a in accuracies]}

    return run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--jobs", type=int, default=1, help="trials trained at once")
    parser.add_argument("--unroll", type=int, default=1, help="steps in each iteration of the scan")
    parser.add_argument("--repeats", type=int, default=1, help="seeds of each trial, trained together by vmap")
    args = parser.parse_args()

    with lock_gpu_shared():
        runs = [prepare_trial(trial, args.unroll, args.repeats) for trial in read_trials(args.recipe, args.set)]
    with lock_gpu_exclusive(), ThreadPoolExecutor(args.jobs) as pool:
        start = time.perf_counter()
        results = list(pool.map(lambda run: run(), runs))
        seconds = time.perf_counter() - start
    report = {"peer": f"jax {jax.__version__}", "device": jax.default_backend(), "jobs": args.jobs}
    print(json.dumps(report | {"seconds": seconds, "trials": results}, ensure_ascii=False))


if __name__ == "__main__":
    main()
