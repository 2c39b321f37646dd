#!/usr/bin/env python3
"""Trains a recipe in PyTorch on a GPU in the fastest known way, and prints one JSON line.

Data is resident, many steps share one CUDA graph with the batch gather inside it, the test pass is a graph too,
and trials run on separate streams. The last partial batch is dropped and compilation is outside `seconds`;
both favour the peer.
"""

import argparse
import copy
import json
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F

from gpu_lock import lock_gpu_exclusive, lock_gpu_shared
from recipe import Trial, read_split, read_trials, to_float
from torch_model import build_model, build_optimizer

MAX_STEPS_PER_GRAPH = 72
TEST_BATCH_SIZE = 2000


def capture_graph(enqueue: Callable[[], None]) -> torch.cuda.CUDAGraph:
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=torch.cuda.current_stream()):
        enqueue()
    return graph


def prepare_trial(trial: Trial, precision: str, use_compile: bool) -> Callable[[], dict[str, Any]]:
    """Loads, builds, warms up and captures; the returned function is the timed part."""
    torch.manual_seed(trial["seed"])
    (images, labels), (test_images, test_labels) = (
        (torch.from_numpy(to_float(split.images, trial)).cuda(), torch.from_numpy(split.labels).cuda())
        for split in (read_split(trial, "train"), read_split(trial, "t10k"))
    )
    dtype = torch.bfloat16 if precision == "bf16" else torch.float32
    images, test_images = (x.to(dtype).contiguous(memory_format=torch.channels_last) for x in (images, test_images))
    model = build_model(trial, images.shape[1:], int(labels.max()) + 1).cuda().to(memory_format=torch.channels_last)
    optimizer = build_optimizer(trial, model, fused=True, capturable=True)
    batch_size = trial["batch_size"]
    step_count = len(labels) // batch_size
    steps_per_graph = min(step_count, MAX_STEPS_PER_GRAPH)
    indices = torch.zeros(steps_per_graph, batch_size, dtype=torch.int64, device="cuda")
    correct_count = torch.zeros((), dtype=torch.int64, device="cuda")

    def compute_logits(x: torch.Tensor) -> torch.Tensor:
        with torch.autocast("cuda", torch.bfloat16, enabled=precision == "bf16", cache_enabled=False):
            return model(x)

    def compute_loss(rows: torch.Tensor) -> torch.Tensor:
        logits = compute_logits(images[rows]).float()
        return F.cross_entropy(logits, labels[rows], label_smoothing=trial.get("label_smoothing", 0.0))

    if use_compile:
        torch.compiler.reset()
        compute_loss = torch.compile(compute_loss, dynamic=False)

    def run_steps(count: int) -> None:
        for step in range(count):
            optimizer.zero_grad()
            compute_loss(indices[step]).backward()
            optimizer.step()

    def run_test() -> None:
        model.eval()
        with torch.no_grad():
            batches = zip(test_images.split(TEST_BATCH_SIZE), test_labels.split(TEST_BATCH_SIZE), strict=True)
            correct_count.copy_(sum((compute_logits(x).argmax(1) == y).sum() for x, y in batches))
        model.train()

    initial_state = copy.deepcopy(model.state_dict())
    run_steps(min(3, steps_per_graph))
    run_test()
    graphs = {
        count: capture_graph(partial(run_steps, count))
        for count in {steps_per_graph, step_count % steps_per_graph} - {0}
    }
    test_graph = capture_graph(run_test)
    for graph in [*graphs.values(), test_graph]:
        graph.replay()
    model.load_state_dict(initial_state)
    for state in optimizer.state.values():
        for tensor in state.values():
            tensor.zero_()

    # The default argument keeps alive the tensors that the graphs read and write.
    def run_trial(_owners: object = (run_steps, run_test)) -> dict[str, Any]:
        counts = []
        for _ in range(trial["epochs"]):
            order = torch.randperm(len(labels), device="cuda")[: step_count * batch_size].view(step_count, batch_size)
            for chunk in order.split(steps_per_graph):
                indices[: len(chunk)].copy_(chunk)
                graphs[len(chunk)].replay()
            test_graph.replay()
            counts.append(correct_count.clone())
        return {"name": trial["name"], "test_accuracy": [int(count) / len(test_labels) for count in counts]}

    return run_trial


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--precision", choices=["fp32", "tf32", "bf16"], default="tf32")
    parser.add_argument("--compile", action="store_true", help="apply torch.compile to the forward pass and loss")
    args = parser.parse_args()
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = args.precision != "fp32"

    trials = read_trials(args.recipe, args.set)
    with lock_gpu_shared():
        streams, runs = [torch.cuda.Stream() for _ in trials], []
        for trial, stream in zip(trials, streams, strict=True):
            with torch.cuda.stream(stream):
                runs.append(prepare_trial(trial, args.precision, args.compile))
        torch.cuda.synchronize()

    def run_on_stream(index: int) -> dict[str, Any]:
        with torch.cuda.stream(streams[index]):
            return runs[index]()

    with lock_gpu_exclusive(), ThreadPoolExecutor(len(runs)) as pool:
        start = time.perf_counter()
        results = list(pool.map(run_on_stream, range(len(runs))))
        seconds = time.perf_counter() - start
    peer = f"torch {torch.__version__} graph {args.precision}{' compiled' * args.compile}"
    print(json.dumps({"peer": peer, "device": "cuda", "seconds": seconds, "trials": results}, ensure_ascii=False))


if __name__ == "__main__":
    main()
