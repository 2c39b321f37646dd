#!/usr/bin/env python3
"""Times wick and its peers in turn on one recipe, and prints how many times faster wick is than the best.

Each time is the program's reported `seconds` (training and test passes), minimized over the rounds.
It fails when the ratio is below --need, wick is less accurate than the peers, or a peer crashed.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import fmean
from typing import Any

from recipe import read_trials
from time_wick import time_wick

SCRIPT_DIRECTORY = Path(__file__).parent
ACCURACY_TOLERANCE = 0.03  # about the seed noise of a short run


def get_peer_commands(trials: int, device: str) -> dict[str, list[str]]:
    """Returns the command line of each competitive peer on `device`, with its fastest known options."""
    jobs = str(min(trials, len(os.sched_getaffinity(0))))
    jax = [sys.executable, str(SCRIPT_DIRECTORY / "jax_peer.py"), "--jobs", jobs]
    if device == "cpu":
        return {"torch tuned": [sys.executable, str(SCRIPT_DIRECTORY / "torch_peer.py"), "--jobs", jobs], "jax": jax}
    graph = [sys.executable, str(SCRIPT_DIRECTORY / "torch_graph_peer.py")]
    return {"torch graph": graph, "torch compile": [*graph, "--compile"], "jax": [*jax, "--unroll", "8"]}


def run_peer(command: list[str], device: str) -> tuple[dict[str, Any], float]:
    start = time.perf_counter()
    process = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"JAX_PLATFORMS": device})
    if process.returncode:
        raise RuntimeError((process.stderr.strip() or f"exit {process.returncode}").splitlines()[-1])
    return json.loads(process.stdout), time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe")
    parser.add_argument("--wick", default="build/wick")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--need", type=float, default=0, help="fail below this ratio")
    args = parser.parse_args()

    trials = read_trials(args.recipe, args.set)
    job = [args.recipe, *(argument for text in args.set for argument in ("--set", text))]
    subcommand = "sweep" if len(trials) > 1 else "train"
    results: dict[str, list[tuple[float, float, float]]] = {}
    peer_failed = False
    for _ in range(args.rounds):
        measurement = time_wick([args.wick, subcommand, *job, "--device", args.device])
        results.setdefault("wick", []).append(
            (measurement.seconds, measurement.process_seconds, fmean(measurement.accuracies))
        )
        for name, command in get_peer_commands(len(trials), args.device).items():
            try:
                report, process_seconds = run_peer(command + job, args.device)
            except RuntimeError as error:
                print(f"{name} did not run: {error}")
                peer_failed |= not str(error).startswith("NotImplementedError")
                continue
            accuracy = sum(trial["test_accuracy"][-1] for trial in report["trials"]) / len(trials)
            results.setdefault(name, []).append((report["seconds"], process_seconds, accuracy))

    best = {name: min(rounds) for name, rounds in results.items()}
    print(f"{'':14} {'seconds':>9} {'process':>9} {'accuracy':>9}")
    for name, (seconds, process_seconds, accuracy) in best.items():
        print(f"{name:14} {seconds:9.3f} {process_seconds:9.3f} {accuracy:9.4f}")
    wick_seconds, wick_process_seconds, wick_accuracy = best.pop("wick")
    fastest_peer = min(best, key=lambda name: best[name][0])
    ratio = best[fastest_peer][0] / wick_seconds
    overhead = wick_process_seconds - wick_seconds
    print(f"wick is {ratio:.2f}x {fastest_peer}; {overhead:.2f} s of its process lie outside `seconds`")
    as_accurate = wick_accuracy >= min(accuracy for _, _, accuracy in best.values()) - ACCURACY_TOLERANCE
    if not as_accurate:
        print(f"wick is more than {ACCURACY_TOLERANCE} less accurate than every peer")
    sys.exit(0 if ratio >= args.need and as_accurate and not peer_failed else 1)


if __name__ == "__main__":
    main()
