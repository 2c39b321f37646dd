"""Benchmarks of wick's commands. Each peer is an equivalent PyTorch script."""

import contextlib
import functools
import hashlib
import http.server
import io
import os
import threading
from pathlib import Path
from typing import Any

import charts
import inputs
import numpy as np
import pandas as pd
import torch
import torch._dynamo  # otherwise the first optimizer imports it inside the timed region
import torch.nn.functional as F
import torchinfo
from inputs import CPU, SMALL_COUNT
from library import compute_probabilities, load_for_inference, read_plain_idx
from PIL import Image
from rows import Benchmark, Row
from safetensors.torch import save_file
from sklearn.metrics import classification_report, confusion_matrix
from torch.utils import collect_env
from torchvision.datasets.utils import download_and_extract_archive

from recipe import Trial, read_trials
from torch_model import build_model, build_optimizer

TRAINING_IMPORTS = "torch._dynamo, safetensors.torch, sklearn.metrics, matplotlib.figure"
PREDICTION_IMPORTS = "torch, safetensors.torch, PIL.Image"
TOLERANCE = 0.1  # relative, for accuracies; covers seed noise after a few steps
OUTPUT = ["--out", "out"]


class Trainer:
    def __init__(self, trial: Trial) -> None:
        torch.manual_seed(trial["seed"])
        self.model = build_model(trial, (1, 28, 28), 10)
        self.optimizer = build_optimizer(trial, self.model, fused=True)
        self.losses: list[float] = []
        self.accuracies: list[float] = []

    def step(self, images: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        self.optimizer.zero_grad()
        loss = F.cross_entropy(self.model(images / 255), labels)
        loss.backward()
        self.optimizer.step()
        return loss.detach()

    def fit(self, epochs: int, train: list[torch.Tensor], test: list[torch.Tensor]) -> None:
        for _ in range(epochs):
            batches = torch.randperm(len(train[1])).split(100)
            losses = [self.step(train[0].index_select(0, rows), train[1][rows]) for rows in batches]
            self.losses.append(torch.stack(losses).mean().item())
            self.scores = compute_probabilities(self.model, test[0])
            self.accuracies.append((self.scores.argmax(1) == test[1]).float().mean().item())

    def save(self, stem: str) -> None:
        save_file(self.model.state_dict(), f"{stem}.safetensors")
        torch.save([self.model.state_dict(), self.optimizer.state_dict()], f"{stem}.pt")


def read_splits(trial: Trial) -> list[list[torch.Tensor]]:
    pairs = (read_plain_idx(Path(trial["data"]), prefix) for prefix in ("train", "t10k"))
    return [[torch.from_numpy(images)[:, None], torch.from_numpy(labels).long()] for images, labels in pairs]


def train_and_report(recipe: Path, epochs: int, checkpoint: str | None = None) -> float:
    (trial,) = read_trials(str(recipe), [])
    train, test = read_splits(trial)
    trainer = Trainer(trial)
    if checkpoint:
        for part, state in zip((trainer.model, trainer.optimizer), torch.load(checkpoint), strict=True):
            part.load_state_dict(state)
    trainer.fit(epochs, train, test)
    trainer.save("out/model")
    charts.plot_curves("out/loss.png", [trainer.losses])
    charts.plot_curves("out/accuracy.png", [trainer.accuracies])
    charts.plot_run_report(trainer.model, test[0][:, 0].numpy(), test[1].numpy(), trainer.scores.numpy())
    return trainer.accuracies[-1]


def get_accuracy(run: Any) -> float:
    return run["test"]["accuracy"]


def prepare_train(count: int) -> Benchmark:
    recipe = inputs.make_mlp_recipe(count)
    run_peer = functools.partial(train_and_report, recipe, 2)
    return Benchmark(["wick", "train", recipe, *CPU, *OUTPUT], run_peer, get_accuracy, TOLERANCE, TRAINING_IMPORTS)


def prepare_resume(count: int) -> Benchmark:
    recipe = inputs.make_mlp_recipe(count)
    (trial,) = read_trials(str(inputs.make_mlp_recipe(SMALL_COUNT)), [])
    trainer = Trainer(trial)
    trainer.fit(1, *read_splits(trial))
    trainer.save("half")
    run_peer = functools.partial(train_and_report, recipe, 1, "half.pt")
    command: list[str | Path] = ["wick", "train", recipe, "--resume", *CPU, *OUTPUT]
    return Benchmark(command, run_peer, get_accuracy, TOLERANCE, TRAINING_IMPORTS, inputs.make_partial_run(count))


def prepare_sweep(program: list[str], size: int) -> Benchmark:
    recipe = inputs.make_sweep_recipe(size)

    def run_peer() -> list[float]:
        trials = read_trials(str(recipe), [])
        splits = read_splits(trials[0])
        trainers = [Trainer(trial) for trial in trials]
        for index, trainer in enumerate(trainers):
            trainer.fit(2, *splits)
            trainer.save(f"out/{index}")
        accuracies = [trainer.accuracies[-1] for trainer in trainers]
        charts.plot_curves("out/loss.png", [trainer.losses for trainer in trainers])
        charts.plot_curves("out/accuracy.png", [trainer.accuracies for trainer in trainers])
        charts.plot_bars("out/comparison.png", accuracies)
        return accuracies

    def extract_result(report: Any) -> list[float]:
        return [trial["mean_accuracy"] for trial in report["trials"]]

    return Benchmark([*program, "sweep", recipe, *CPU, *OUTPUT], run_peer, extract_result, TOLERANCE, TRAINING_IMPORTS)


def prepare_eval(count: int) -> Benchmark:
    run, source = inputs.make_convnet_run(SMALL_COUNT), inputs.make_idx(count)

    def run_peer() -> np.ndarray:
        images, labels = read_plain_idx(source)
        predictions = compute_probabilities(load_for_inference(run), torch.from_numpy(images)).argmax(1).numpy()
        classification_report(labels, predictions, zero_division=0)
        return confusion_matrix(labels, predictions)

    command: list[str | Path] = ["wick", "eval", run, "--data", source, *CPU]
    imports = "torch, safetensors.torch, sklearn.metrics"
    return Benchmark(command, run_peer, lambda report: report["confusion"], 0.01, imports)


def open_image(path: Path) -> np.ndarray:
    image = Image.open(path)
    image.draft("L", (28, 28))
    return np.asarray(image.convert("L").resize((28, 28)))


def prepare_predict(path: Path) -> Benchmark:
    run = inputs.make_convnet_run(SMALL_COUNT)

    def run_peer() -> torch.Tensor:
        if path.suffix == ".npy":
            images = np.load(path)
        else:
            images = np.stack([open_image(file) for file in sorted(path.rglob("*.png")) or [path]])
        labels = compute_probabilities(load_for_inference(run), torch.from_numpy(images)).argmax(1)
        Path("out/labels.csv").write_text("".join(f"{row},{label}\n" for row, label in enumerate(labels.tolist(), 1)))
        return labels.bincount(minlength=10)

    def extract_result(_: None) -> np.ndarray:
        return np.bincount(pd.read_csv("out/labels.csv")["Label"], minlength=10)

    command: list[str | Path] = ["wick", "predict", run, path, "--csv", "out/labels.csv", *CPU]
    return Benchmark(command, run_peer, extract_result, 0.05, PREDICTION_IMPORTS, json=False)


def prepare_summary(layers: int) -> Benchmark:
    recipe = inputs.make_deep_recipe(layers)

    def run_peer() -> int:
        model = build_model(read_trials(str(recipe), [])[0], (1, 28, 28), 10)
        table = torchinfo.summary(model, (1, 1, 28, 28), verbose=0)
        str(table)
        return table.total_params

    return Benchmark(["wick", "summary", recipe], run_peer, lambda report: report["parameters"], 0, "torchinfo")


def prepare_plan(layers: int) -> Benchmark:
    recipe = inputs.make_deep_recipe(layers)

    os.environ["KINETO_LOG_LEVEL"] = "6"  # silences the profiler

    def run_peer() -> None:
        trainer = Trainer(read_trials(str(recipe), [])[0])
        with torch.autograd.profiler.profile() as profile:
            trainer.step(torch.zeros(100, 1, 28, 28), torch.zeros(100, dtype=torch.long))
        profile.key_averages().table()

    return Benchmark(["wick", "summary", recipe, "--plan"], run_peer, imports="torch._dynamo")


def prepare_data_show(count: int) -> Benchmark:
    source = inputs.make_idx_with_test(count)

    def run_peer() -> list[float]:
        images, labels = read_plain_idx(source)
        np.bincount(labels), np.bincount(read_plain_idx(source, "t10k")[1])
        charts.plot_image_grid("out/samples.png", images[np.argsort(labels[:80])])
        frequencies, levels = torch.from_numpy(images).flatten().bincount().numpy() / images.size, np.arange(256) / 255
        mean = frequencies @ levels
        return [mean, np.sqrt(frequencies @ (levels - mean) ** 2)]

    def extract_result(report: Any) -> list[float]:
        return report["mean"] + report["std"]

    command: list[str | Path] = ["wick", "data", "show", source, *OUTPUT]
    return Benchmark(command, run_peer, extract_result, imports="torch, matplotlib.figure")


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_: Any) -> None:
        pass


def prepare_data_fetch(_: int) -> Benchmark:
    directory = inputs.find_fashion_directory()
    server = http.server.HTTPServer(("127.0.0.1", 0), functools.partial(QuietHandler, directory=str(directory)))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    os.environ |= {"WICK_MIRROR": f"http://127.0.0.1:{server.server_port}", "no_proxy": "127.0.0.1"}
    checksums = {file.name: hashlib.md5(file.read_bytes()).hexdigest() for file in directory.glob("*.gz")}

    def run_peer() -> None:
        """Equivalent to FashionMNIST(download=True), with the checksums of the local files."""
        with contextlib.redirect_stderr(io.StringIO()):
            for name, md5 in checksums.items():
                download_and_extract_archive(f"{os.environ['WICK_MIRROR']}/{name}", "out", md5=md5)

    return Benchmark(["wick", "data", "fetch", "fashion-mnist", *OUTPUT], run_peer, imports="torchvision")


MPI = ["mpirun", "-n", "2", "wick-mpi"]
ROWS = [
    Row("train, 2 epochs", prepare_train, (SMALL_COUNT, 600_000), "{:,} samples"),
    Row("train --resume, 1 epoch", prepare_resume, (SMALL_COUNT, 600_000), "{:,} samples"),
    Row("sweep", functools.partial(prepare_sweep, ["wick"]), (2, 50), "{} trials"),
    Row("wick-mpi sweep", functools.partial(prepare_sweep, MPI), (2, 50), "{} trials", required_program="wick-mpi"),
    Row("eval", prepare_eval, (SMALL_COUNT, 100_000), "{:,} samples"),
    Row("predict, a JPEG", lambda side: prepare_predict(inputs.make_photo(side)), (280, 4000), "{0} x {0}"),
    Row("predict, PNG directories", lambda n: prepare_predict(inputs.make_pngs(n)), (500, 10_000), "{:,} samples"),
    Row("predict, npy", lambda count: prepare_predict(inputs.make_npy(count)), (SMALL_COUNT, 100_000), "{:,} samples"),
    Row("summary", prepare_summary, (6, 200), "{} layers"),
    Row("summary --plan", prepare_plan, (6, 200), "{} layers"),
    Row("data show", prepare_data_show, (SMALL_COUNT, 600_000), "{:,} samples"),
    Row("data fetch", prepare_data_fetch, unit="Fashion-MNIST"),
    Row("recipe", lambda _: Benchmark(["wick", "recipe", "lenet"], None, imports="", json=False)),
    Row("doctor", lambda _: Benchmark(["wick", "doctor"], collect_env.get_pretty_env_info, imports="torch")),
]
