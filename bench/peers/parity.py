#!/usr/bin/env python3
"""Checks wick's results against PyTorch in float64 and scikit-learn, on one recipe.

Both start from the same weights and take the same few unshuffled steps; then the weight updates, the
losses and the metrics are compared. The recipe must be free of dropout, and under Adam of a bias that
feeds a batch norm: its true gradient is zero, so its update is only rounding error.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from safetensors.torch import load_file, save_file
from sklearn.metrics import precision_recall_fscore_support

from recipe import read_split, read_trials, to_float
from torch_model import build_model, build_optimizer

SHORT_RUN = ["per_class=15", "epochs=1", "shuffle=false"]


def copy_parameters(model: torch.nn.Module) -> list[torch.Tensor]:
    return [p.detach().double().clone() for p in model.parameters()]


def compute_distances(a: list[torch.Tensor], b: list[torch.Tensor]) -> torch.Tensor:
    return torch.stack([(x - y).norm() for x, y in zip(a, b, strict=True)])


def compare(wick: str, recipe: str, overrides: list[str], flags: list[str]) -> list[tuple[str, float, float]]:
    """Returns rows of (metric, error, tolerance)."""
    overrides = SHORT_RUN + overrides
    trial = read_trials(recipe, overrides)[0]
    train, test = read_split(trial, "train"), read_split(trial, "t10k")
    torch.manual_seed(trial["seed"])
    model = build_model(trial, train.images.shape[1:], int(train.labels.max()) + 1)
    initial_parameters = copy_parameters(model)

    with tempfile.TemporaryDirectory() as directory:
        save_file(model.state_dict(), f"{directory}/init.safetensors")
        command = [wick, "train", recipe, "--init", f"{directory}/init.safetensors", "--out", f"{directory}/run"]
        command += ["--json"] + [argument for text in overrides for argument in ("--set", text)] + flags
        report = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
        trained = load_file(Path(directory, "run", "model.safetensors"))

    optimizer = build_optimizer(trial, model.double())
    images, labels = torch.from_numpy(to_float(train.images, trial, np.float64)), torch.from_numpy(train.labels)
    smoothing = trial.get("label_smoothing", 0.0)
    for _ in range(trial["epochs"]):
        train_loss = 0.0
        for x, y in zip(images.split(trial["batch_size"]), labels.split(trial["batch_size"]), strict=True):
            optimizer.zero_grad()
            loss = F.cross_entropy(model(x), y, label_smoothing=smoothing)
            loss.backward()
            optimizer.step()
            train_loss += loss.item() * len(y) / len(labels)
    expected = copy_parameters(model)
    statistics = {name: b.clone() for name, b in model.named_buffers() if b.is_floating_point()}

    model.load_state_dict(trained)
    errors = compute_distances(copy_parameters(model), expected)
    updates = compute_distances(expected, initial_parameters)
    statistics_errors = [float((trained[name] - b).norm() / b.norm()) for name, b in statistics.items()]
    with torch.no_grad():
        logits = torch.cat([model.float().eval()(x) for x in torch.from_numpy(to_float(test.images, trial)).split(500)])
    predicted = logits.argmax(1).numpy()

    # Adam normalizes by the gradient magnitude, which amplifies rounding errors in near-zero gradients.
    tolerance = 2e-3 if trial["optimizer"] == "sgd" else 2e-2
    rows = [
        ("weight update", float(errors.norm() / updates.norm()), tolerance),
        ("worst tensor", float((errors / updates.clamp(min=1e-3 * updates.norm())).max()), 5 * tolerance),
        ("running statistics", float(np.max([0, *statistics_errors])), 3e-2),
        ("train loss", abs(report["epochs"][-1]["train_loss"] / train_loss - 1), 1e-3),
        ("accuracy", abs(report["test"]["accuracy"] - (predicted == test.labels).mean()), 2e-3),
    ]
    for average in ("weighted", "macro"):
        f1 = precision_recall_fscore_support(test.labels, predicted, average=average, zero_division=0)[2]
        rows.append((f"{average} f1", abs(report["test"][average]["f1"] - f1), 2e-3))
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags are passed on to wick.")
    parser.add_argument("recipe", help="a recipe with one trial")
    parser.add_argument("--wick", default="build/wick")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    args, flags = parser.parse_known_args()
    rows = compare(args.wick, args.recipe, args.set, flags)
    for metric, error, tolerance in rows:
        print(f"{metric:20} {error:9.2e}  {'ok' if error <= tolerance else f'over {tolerance:.0e}'}")
    sys.exit(0 if all(error <= tolerance for _, error, tolerance in rows) else 1)


if __name__ == "__main__":
    main()
