"""The types that describe a row of the results table."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass
class Benchmark:
    wick: list[str | Path]  # the command line; it may write to the directory `out`
    peer: Callable[[], Any] | None  # runs the same workload and returns values to compare
    extract_result: Callable[[Any], Any] | None = None  # extracts the same values from wick's JSON
    tolerance: float = 1e-4  # relative to the maximum absolute value
    imports: str | None = None  # modules that the peer imports; None if both are timed in-process
    initial_output: Path | None = None  # copied to `out` before each run
    json: bool = True  # whether wick prints JSON


@dataclass
class Row:
    name: str
    prepare: Callable[[int], Benchmark]  # creates the inputs for one size
    sizes: tuple[int, ...] = (1,)
    unit: str = ""  # format string for a size
    required_program: str = "wick"  # the row is skipped unless this is on the PATH
