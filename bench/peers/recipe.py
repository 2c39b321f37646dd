"""Reads a recipe and its IDX data the way wick does, for the peers."""

import gzip
import itertools
import os
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

Trial = dict[str, Any]
DEFAULTS = {"optimizer": "adam", "lr": 0.001, "batch_size": 64, "epochs": 10, "seed": 0}
DATA_KEYS = {"data", "keep_classes", "per_class", "normalize", "shuffle"}
KEYS = DATA_KEYS | {"name", "layers", "momentum", "nesterov", "weight_decay", "label_smoothing", "precision"}
CACHE = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
DATA_ROOTS = [os.environ.get("WICK_DATA"), "data", f"{CACHE}/wick", "/usr/share/datasets"]


@dataclass
class Split:
    images: np.ndarray  # uint8, N x C x H x W
    labels: np.ndarray  # int64, 0 .. classes-1


def read_trials(path: str, overrides: list[str]) -> list[Trial]:
    """One flat table per trial: recipe keys and variables side by side."""
    base = tomllib.loads(Path(path).read_text(encoding="utf-8"))
    variables = base.pop("vars", {})
    base |= variables
    trial_tables, grid = base.pop("trial", [{}]), base.pop("grid", {})
    points = [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]
    override_values = dict(parse_override(text) for text in overrides)
    trials = [
        DEFAULTS | {"name": Path(path).stem} | base | trial | point | override_values
        for trial in trial_tables
        for point in points
    ]
    for trial in trials:
        reject_unknown(trial, KEYS | DEFAULTS.keys() | variables.keys())
    return trials


def reject_unknown(table: dict[str, Any], known: set[str]) -> None:
    """Raises for keys outside `known`: ignoring one would train a different configuration than wick."""
    if unknown := table.keys() - known:
        raise NotImplementedError(f"this peer does not implement {sorted(unknown)}")


def parse_override(text: str) -> tuple[str, Any]:
    key, value = text.split("=", 1)
    try:
        return key, tomllib.loads(f"v = {value}")["v"]
    except tomllib.TOMLDecodeError:
        return key, value


def substitute(node: Any, values: Trial) -> Any:
    if isinstance(node, list):
        return [substitute(item, values) for item in node]
    if isinstance(node, dict):
        return {key: substitute(item, values) for key, item in node.items()}
    return values[node[1:]] if isinstance(node, str) and node.startswith("$") else node


def read_idx(stem: Path) -> np.ndarray:
    raw = stem.read_bytes() if stem.exists() else gzip.decompress(Path(f"{stem}.gz").read_bytes())
    shape = np.frombuffer(raw, ">u4", count=raw[3], offset=4)
    return np.frombuffer(raw, np.uint8, offset=4 + 4 * raw[3]).reshape(shape)


def read_split(trial: Trial, prefix: str) -> Split:
    directories = [Path(trial["data"]), *(Path(root) / trial["data"] for root in DATA_ROOTS if root)]
    directory = next((f for f in directories if f.is_dir()), None)
    if directory is None:
        raise FileNotFoundError(f"dataset {trial['data']} not found; `wick data fetch` downloads the known datasets")
    images = read_idx(directory / f"{prefix}-images-idx3-ubyte")
    images = images[:, None] if images.ndim == 3 else images
    labels = read_idx(directory / f"{prefix}-labels-idx1-ubyte")
    classes = trial.get("keep_classes") or np.unique(read_idx(directory / "train-labels-idx1-ubyte"))
    max_per_class = trial.get("per_class") if prefix == "train" else None
    rows = np.sort(np.concatenate([np.flatnonzero(labels == c)[:max_per_class] for c in classes]))
    return Split(images[rows], np.searchsorted(np.sort(classes), labels[rows]).astype(np.int64))


def to_float(images: np.ndarray, trial: Trial, dtype: type = np.float32) -> np.ndarray:
    normalize = trial.get("normalize", {"mean": 0.0, "std": 1.0})
    return (images.astype(dtype) / dtype(255) - dtype(normalize["mean"])) / dtype(normalize["std"])
