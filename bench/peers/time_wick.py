#!/usr/bin/env python3
"""Runs `wick train` or `wick sweep`, and prints its time and each trial's mean test accuracy.

Arguments that are not listed here go to wick. It fails if a run does not finish, or a trial is below --min-accuracy.
"""

import argparse
import json
import subprocess
import sys
import time
from dataclasses import dataclass
from statistics import fmean
from tempfile import TemporaryDirectory


@dataclass(order=True)
class Measurement:
    seconds: float  # training and test passes
    process_seconds: float
    accuracies: list[float]  # one per trial


def time_wick(command: list[str]) -> Measurement:
    with TemporaryDirectory() as output_directory:
        start = time.perf_counter()
        output = subprocess.check_output([*command, "--out", f"{output_directory}/run", "--json", "--quiet"])
        process_seconds = time.perf_counter() - start
    report = json.loads(output)
    trials = [trial["runs"] for trial in report["trials"]] if "trials" in report else [[report]]
    if any(run["status"] != "finished" for runs in trials for run in runs):
        sys.exit("a run of wick did not finish")
    accuracies = [fmean(run["test"]["accuracy"] for run in runs) for runs in trials]
    return Measurement(report["seconds"], process_seconds, accuracies)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--min-accuracy", type=float, default=0)
    args, command = parser.parse_known_args()

    rounds = [time_wick(command) for _ in range(args.rounds)]
    print("seconds", *(f"{result.seconds:.3f}" for result in rounds), end="; ")
    print("process", *(f"{result.process_seconds:.2f}" for result in rounds), end="; ")
    print("accuracy", *(f"{accuracy:.4f}" for accuracy in rounds[0].accuracies))
    if any(result.accuracies != rounds[0].accuracies for result in rounds):
        sys.exit("the rounds' accuracies differ")
    if min(rounds[0].accuracies) < args.min_accuracy:
        sys.exit(f"a trial is below --min-accuracy {args.min_accuracy}")


if __name__ == "__main__":
    main()
