"""matplotlib equivalents of the charts that wick's commands write."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from matplotlib.figure import Figure
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support


def plot_curves(path: str, lines: Sequence[Sequence[float]]) -> None:
    figure = Figure()
    axes = figure.subplots()
    for index, line in enumerate(lines):
        axes.plot(line, label=str(index))
    axes.legend()
    figure.savefig(path)


def plot_bars(path: str, heights: Any) -> None:
    figure = Figure()
    figure.subplots().bar(range(len(heights)), heights)
    figure.savefig(path)


def plot_image_grid(path: str, images: np.ndarray) -> None:
    """Draws one tiled image, which is several times faster than a subplot for each image."""
    figure = Figure()
    figure.subplots().imshow(np.hstack([np.concatenate(column) for column in np.split(images, 8)]), cmap="gray")
    figure.savefig(path)


def plot_run_report(model: torch.nn.Module, images: np.ndarray, labels: np.ndarray, scores: np.ndarray) -> None:
    confidence, predictions = scores.max(1), scores.argmax(1)
    plot_bars("out/per_class.png", precision_recall_fscore_support(labels, predictions, zero_division=0)[2])
    plot_image_grid("out/mistakes.png", images[np.argsort(-confidence * (predictions != labels))[:24]])

    figure = Figure()
    axes = figure.subplots()
    counts = confusion_matrix(labels, predictions)
    axes.imshow(counts)
    for (row, column), count in np.ndenumerate(counts):
        axes.text(column, row, str(count), ha="center", va="center")
    figure.savefig("out/confusion.png")

    figure = Figure()
    weights = [tensor for name, tensor in model.state_dict().items() if name.endswith("weight")]
    for axes, weight in zip(figure.subplots(len(weights)), weights, strict=True):
        axes.stairs(*np.histogram(weight.numpy(), 50), fill=True)
    figure.savefig("out/weights.png")
