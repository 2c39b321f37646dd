#!/usr/bin/env python3
"""Times each command, data format and library feature against its PyTorch equivalent, and prints a table."""

import argparse
import contextlib
import functools
import json
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

sys.path += [str(Path(__file__).resolve().parents[2] / directory) for directory in ("bench/peers", "apps/examples")]

import commands
import library
from rows import Benchmark

Timing = tuple[float, Any]  # seconds, result


def time_call(workload: Callable[[], Any]) -> Timing:
    start = time.perf_counter()
    result = workload()
    return time.perf_counter() - start, result


def measure_min_time(measure_once: Callable[[], Timing], summarize: Callable[[Any], Any] = lambda x: x) -> Timing:
    """Runs twice (once if that takes 5 s), then until 0.2 s in total. Returns the minimum time and the first result."""
    min_seconds, result = measure_once()
    result = summarize(result)  # frees the full result before the next round
    total_seconds, round_count = min_seconds, 1
    while total_seconds < (5 if round_count == 1 else 0.2):
        seconds = measure_once()[0]
        min_seconds, total_seconds, round_count = min(min_seconds, seconds), total_seconds + seconds, round_count + 1
    return min_seconds, result


def time_in_clean_directory(workload: Callable[[], Any], initial_output: Path | None = None) -> Timing:
    shutil.rmtree("out", ignore_errors=True)
    shutil.copytree(initial_output, "out") if initial_output else os.mkdir("out")
    return time_call(workload)


def run_wick(benchmark: Benchmark) -> Any:
    """Runs wick under GNU time, since a direct child would inherit this process's peak RSS."""
    flags = ["--json"] if benchmark.json and benchmark.imports is not None else []
    process = subprocess.run(["time", "-f%M", "-opeak", *benchmark.wick, *flags], capture_output=True, text=True)
    if process.returncode:
        sys.exit(process.stderr)
    return process.stdout


@functools.cache
def measure_import_time(modules: str) -> float:
    return time_call(lambda: subprocess.run([sys.executable, "-c", f"import {modules}"], check=True))[0]


def format_duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 0.9995 else (1e3, "ms") if seconds >= 0.0009995 else (1e6, "µs")
    return f"{seconds * scale:.3g} {unit}"


def run_benchmark(benchmark: Benchmark) -> list[str]:
    """Returns the row's measurement cells. Exits if the results differ by more than benchmark.tolerance."""
    in_process = benchmark.imports is None
    wick = functools.partial(time_in_clean_directory, lambda: run_wick(benchmark), benchmark.initial_output)
    seconds, output = wick() if in_process else measure_min_time(wick)
    report = json.loads(output) if benchmark.json else None
    seconds = report["seconds"] if in_process and report else seconds
    memory = f"{int(Path('peak').read_text()) >> 10} MiB"
    if not benchmark.peer:
        return [format_duration(seconds), "", "", "", memory]

    actual = np.ravel(benchmark.extract_result(report)) if benchmark.extract_result else None
    if in_process:
        peer_seconds, result = measure_min_time(functools.partial(time_call, benchmark.peer), library.compute_digest)
    else:
        peer_seconds, result = measure_min_time(functools.partial(time_in_clean_directory, benchmark.peer))
    if actual is not None:
        expected = np.ravel(result)[: len(actual)]
        if not np.abs(actual - expected).max() <= benchmark.tolerance * np.abs(expected).max():
            sys.exit(f"{benchmark.wick} differs from its peer\nactual: {actual}\nexpected: {expected}")
    total_time = format_duration(peer_seconds + measure_import_time(benchmark.imports)) if benchmark.imports else ""
    ratio = f"{peer_seconds / seconds:.1f}"
    return [format_duration(seconds), format_duration(peer_seconds), total_time, ratio, memory]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filter", nargs="?", default="", help="a regular expression to find in 'ROW / SIZE'")
    parser.add_argument("--build", type=Path, default="build", help="the directory of wick's executables")
    parser.add_argument("--inputs", type=Path, help="keep the inputs in this directory, for reuse")
    args = parser.parse_args()
    os.environ["PATH"] = f"{args.build.resolve()}:{os.environ['PATH']}"
    if args.inputs:
        args.inputs.mkdir(parents=True, exist_ok=True)

    print("| Row | Size | wick | Peer | With imports | Ratio | wick's memory |\n|---|---|--:|--:|--:|--:|--:|")
    with TemporaryDirectory() as temporary, contextlib.chdir(args.inputs or temporary):
        for row in commands.ROWS + library.ROWS:
            for size in row.sizes:
                cells = [row.name, row.unit.format(size)]
                if re.search(args.filter, " / ".join(cells)) and shutil.which(row.required_program):
                    print("|", " | ".join(cells + run_benchmark(row.prepare(size))), "|", flush=True)


if __name__ == "__main__":
    main()
