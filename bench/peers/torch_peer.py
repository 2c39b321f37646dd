#!/usr/bin/env python3
"""Trains a recipe in PyTorch and prints one JSON line of timings and accuracies.

Modes, slowest first:
  tutorial  a DataLoader that converts each image on the fly, and loss.item() every step
  tuned     data resident on the device, fused optimizer, channels-last, denormals flushed
  compiled  tuned, with torch.compile on the forward pass and loss
torch_graph_peer.py is faster on a GPU.
`seconds` covers every epoch's training and test pass; imports, loading and compiling are outside it.
"""

import argparse
import copy
import json
import multiprocessing
import os
import resource
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch
import torch.nn.functional as F

from gpu_lock import lock_gpu_exclusive
from recipe import Split, Trial, read_split, read_trials, to_float
from torch_model import build_model, build_optimizer

Batches = Callable[[], Iterator[tuple[torch.Tensor, torch.Tensor]]]


def make_loader_batches(split: Split, trial: Trial, batch_size: int, shuffle: bool, device: str) -> Batches:
    from PIL import Image
    from torchvision import transforms

    steps = [transforms.ToTensor()]
    if "normalize" in trial:
        steps.append(transforms.Normalize(trial["normalize"]["mean"], trial["normalize"]["std"]))
    convert = transforms.Compose(steps)

    class Images(torch.utils.data.Dataset):
        def __len__(self) -> int:
            return len(split.labels)

        def __getitem__(self, i: int) -> tuple[torch.Tensor, int]:
            return convert(Image.fromarray(split.images[i, 0])), int(split.labels[i])

    loader = torch.utils.data.DataLoader(Images(), batch_size=batch_size, shuffle=shuffle)
    return lambda: ((x.to(device), y.to(device)) for x, y in loader)


def make_resident_batches(split: Split, trial: Trial, batch_size: int, shuffle: bool, device: str) -> Batches:
    images = torch.from_numpy(to_float(split.images, trial)).to(device)
    labels = torch.from_numpy(split.labels).to(device)

    def batches() -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
        order = torch.randperm(len(labels), device=device) if shuffle else slice(None)
        return zip(images[order].split(batch_size), labels[order].split(batch_size), strict=True)

    return batches


def prepare_trial(trial: Trial, mode: str, device: str) -> Callable[[], dict[str, Any]]:
    """Loads, builds and warms up; the function it returns is the timed part."""
    torch.manual_seed(trial["seed"])
    tuned = mode != "tutorial"
    train, test = read_split(trial, "train"), read_split(trial, "t10k")
    make_batches = make_resident_batches if tuned else make_loader_batches
    train_batches = make_batches(train, trial, trial["batch_size"], True, device)
    test_batches = make_batches(test, trial, 1000 if device == "cuda" else 250, False, device)
    model = build_model(trial, train.images.shape[1:], int(train.labels.max()) + 1).to(device)
    if tuned:
        model.to(memory_format=torch.channels_last)
    flags = {"fused": True} if tuned else {}
    optimizer = build_optimizer(trial, model, **flags)

    def compute_loss(x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
        return F.cross_entropy(model(x), y, label_smoothing=trial.get("label_smoothing", 0.0))

    if mode == "compiled":
        torch.compiler.reset()
        compute_loss = torch.compile(compute_loss, dynamic=False, options={"cpp_wrapper": device == "cpu"})

    def step(x: torch.Tensor, y: torch.Tensor) -> None:
        optimizer.zero_grad()
        loss = compute_loss(x, y)
        loss.backward()
        optimizer.step()
        if not tuned:
            loss.item()

    def compute_test_accuracy() -> float:
        model.eval()
        with torch.inference_mode():
            correct = sum((model(x).argmax(1) == y).sum() for x, y in test_batches())
        model.train()
        return int(correct) / len(test.labels)

    if tuned:
        initial = copy.deepcopy(model.state_dict())
        examples = list({len(y): (x, y) for x, y in train_batches()}.values())
        for x, y in examples * 3:
            step(x, y)
        compute_test_accuracy()
        model.load_state_dict(initial)
        for state in optimizer.state.values():
            for tensor in state.values():
                tensor.zero_()

    def run() -> dict[str, Any]:
        accuracies = []
        for _ in range(trial["epochs"]):
            for x, y in train_batches():
                step(x, y)
            accuracies.append(compute_test_accuracy())
        return {"name": trial["name"], "test_accuracy": accuracies}

    return run


def run_on_cpu(trials: list[Trial], mode: str, threads: int) -> tuple[float, list[dict[str, Any]]]:
    torch.set_num_threads(threads)
    torch.set_flush_denormal(mode != "tutorial")
    seconds, results = 0.0, []
    for trial in trials:
        run = prepare_trial(trial, mode, "cpu")
        start = time.perf_counter()
        results.append(run())
        seconds += time.perf_counter() - start
    return seconds, results


def run_on_gpu(trials: list[Trial], mode: str, jobs: int) -> tuple[float, list[dict[str, Any]]]:
    """Each trial has a stream of its own, and `jobs` of them run at once."""
    torch.backends.cudnn.benchmark = mode != "tutorial"
    streams, runs = [torch.cuda.Stream() for _ in trials], []
    for trial, stream in zip(trials, streams, strict=True):
        with torch.cuda.stream(stream):
            runs.append(prepare_trial(trial, mode, "cuda"))

    def run_on_stream(index: int) -> dict[str, Any]:
        with torch.cuda.stream(streams[index]):
            return runs[index]()

    torch.cuda.synchronize()
    start = time.perf_counter()
    if jobs == 1:
        results = [run_on_stream(index) for index in range(len(runs))]
    else:
        with ThreadPoolExecutor(jobs) as pool:
            results = list(pool.map(run_on_stream, range(len(runs))))
    return time.perf_counter() - start, results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("recipe")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--mode", choices=["tutorial", "tuned", "compiled"], default="tuned")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--jobs", type=int, default=1, help="trials trained at once")
    args = parser.parse_args()

    trials = read_trials(args.recipe, args.set)
    if args.device == "cuda":
        with lock_gpu_exclusive():
            worker_results = [run_on_gpu(trials, args.mode, args.jobs)]
    elif args.jobs == 1:
        worker_results = [run_on_cpu(trials, args.mode, args.threads)]
    else:
        work = [(trials[j :: args.jobs], args.mode, max(1, args.threads // args.jobs)) for j in range(args.jobs)]
        with multiprocessing.get_context("spawn").Pool(args.jobs) as pool:
            worker_results = pool.starmap(run_on_cpu, work, chunksize=1)
    peak_kib = max(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    report = {
        "peer": f"torch {torch.__version__} {args.mode}",
        "device": args.device,
        "jobs": args.jobs,
        "seconds": max(seconds for seconds, _ in worker_results),
        "peak_mib": peak_kib // 1024,
        "trials": [result for _, results in worker_results for result in results],
    }
    print(json.dumps(report, ensure_ascii=False))


if __name__ == "__main__":
    main()
