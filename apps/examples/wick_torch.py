"""Loads a model that wick saved as the matching PyTorch module. Copy this file into your project.

It needs torch and safetensors. docs/library.md shows both directions.
"""

import json
from collections import OrderedDict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import load_file
from torch import nn


class Residual(nn.Module):
    def __init__(self, layers: nn.Module, shortcut: nn.Module) -> None:
        super().__init__()
        self.layers, self.shortcut = layers, shortcut

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.layers(x) + self.shortcut(x)


def build_layer(spec: dict[str, Any], x: torch.Tensor) -> nn.Module:
    """`x` is a sample of the layer's input, from which its input size is read."""
    get = spec.get
    match spec["type"]:
        case "conv2d":
            return nn.Conv2d(
                x.shape[1],
                spec["out"],
                spec["kernel"],
                get("stride", 1),
                get("padding", 0),
                get("dilation", 1),
                get("groups", 1),
                get("bias", True),
            )
        case "linear":
            return nn.Linear(x.shape[-1], spec["out"], get("bias", True))
        case "max_pool2d":
            return nn.MaxPool2d(spec["kernel"], get("stride"), get("padding", 0))
        case "avg_pool2d":
            return nn.AvgPool2d(spec["kernel"], get("stride"), get("padding", 0))
        case "adaptive_avg_pool2d":
            return nn.AdaptiveAvgPool2d(spec["size"])
        case "batch_norm1d":
            return nn.BatchNorm1d(x.shape[1])
        case "batch_norm2d":
            return nn.BatchNorm2d(x.shape[1])
        case "layer_norm":
            return nn.LayerNorm(list(x.shape[1:] if x.ndim == 4 else x.shape[-1:]), get("eps", 1e-5))
        case "dropout":
            return nn.Dropout(get("p", 0.5))
        case "leaky_relu":
            return nn.LeakyReLU(get("slope", 0.01))
        case "residual":
            return Residual(build_sequence(spec["layers"], x), build_sequence(get("shortcut", []), x))
        case plain:
            return {
                "relu": nn.ReLU,
                "gelu": nn.GELU,
                "silu": nn.SiLU,
                "tanh": nn.Tanh,
                "sigmoid": nn.Sigmoid,
                "flatten": nn.Flatten,
            }[plain]()


def build_sequence(specs: list[dict[str, Any]], x: torch.Tensor) -> nn.Sequential:
    layers = OrderedDict()
    for index, spec in enumerate(specs):
        layer = layers[spec.get("name", str(index)).replace(".", "/")] = build_layer(spec, x)
        with torch.no_grad():
            x = layer.eval()(x)
    return nn.Sequential(layers).train()


def get_saved_name(key: str) -> str:
    """A dotted layer name is a full name in wick. PyTorch allows no dot in a name, so it has slashes here."""
    parts = key.split(".")
    first = max((index for index, part in enumerate(parts) if "/" in part), default=0)
    return ".".join(parts[first:]).replace("/", ".")


@dataclass
class Classifier:
    model: nn.Sequential  # in eval mode; takes preprocess()'s result and gives logits
    classes: list[str]
    mean: list[float]
    std: list[float]
    transpose: bool
    scale: str  # of the training values: bytes, unit or raw

    def preprocess(self, images: torch.Tensor) -> torch.Tensor:
        """For [samples, channels, height, width] or a table's [samples, features], as a data file holds them.

        Unless the model takes raw values, those of 0..255 are scaled to 0..1. As in wick, the bulk of them tells.
        """
        x = images.float()
        large = x[x > 2].sum() > x[x <= 2].abs().sum()
        whole = (x[x > 1].frac() == 0).sum() >= (x.frac() != 0).sum()
        if (self.scale != "raw" and large) or (self.scale == "bytes" and whole):
            x = x / 255
        if x.ndim == 2:
            return (x - x.new_tensor(self.mean)) / x.new_tensor(self.std)
        x = (x - x.new_tensor(self.mean)[:, None, None]) / x.new_tensor(self.std)[:, None, None]
        return x.mT if self.transpose else x


def load_model(path: str | Path) -> Classifier:
    """`path` is a model.safetensors, or the run directory that holds it."""
    file = Path(path, "model.safetensors") if Path(path).is_dir() else Path(path)
    with safe_open(file, "pt") as opened:
        metadata = opened.metadata() or {}
    if metadata.get("wick_format_version") not in ("1", "2") or not (layers := json.loads(metadata["layers"])):
        raise ValueError(f"{file} does not describe its layers in the format that `wick train` saves")
    shape = json.loads(metadata["input_shape"])
    model = build_sequence(layers, torch.zeros(2, *(shape[:1] if shape[1:] == [1, 1] else shape)))
    tensors = load_file(file)
    model.load_state_dict({key: tensors[get_saved_name(key)] for key in model.state_dict()})
    preprocessing = json.loads(metadata["preprocessing"])
    mean, std, transpose = preprocessing["mean"], preprocessing["std"], preprocessing["transpose"]
    scale = json.loads(metadata.get("form", "{}")).get("scale", "bytes")
    return Classifier(model.eval(), json.loads(metadata["classes"]), mean, std, transpose, scale)
