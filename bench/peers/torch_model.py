"""Builds a recipe's model and optimizer in PyTorch, with wick's parameter names."""

import sys
from pathlib import Path

import torch
from torch import nn

from recipe import Trial, substitute

sys.path.append(str(Path(__file__).resolve().parents[2] / "apps/examples"))
from wick_torch import build_sequence


def build_model(trial: Trial, sample_shape: tuple[int, ...], classes: int) -> nn.Sequential:
    specs = substitute(trial["layers"], trial | {"classes": classes})
    return build_sequence(specs, torch.zeros(2, *sample_shape))


def build_optimizer(trial: Trial, model: nn.Module, **flags: bool) -> torch.optim.Optimizer:
    common = {"lr": trial["lr"], **flags}
    if "weight_decay" in trial:
        common["weight_decay"] = trial["weight_decay"]
    if trial["optimizer"] == "sgd":
        common.pop("capturable", None)
        return torch.optim.SGD(
            model.parameters(), momentum=trial.get("momentum", 0), nesterov=trial.get("nesterov", False), **common
        )
    return {"adam": torch.optim.Adam, "adamw": torch.optim.AdamW}[trial["optimizer"]](model.parameters(), **common)
