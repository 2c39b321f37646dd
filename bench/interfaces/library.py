"""Benchmarks of the library and the data formats. library.cpp is wick's implementation of them."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import inputs
import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from PIL import Image
from rows import Benchmark, Row
from safetensors.torch import save_file
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from torchvision import datasets, transforms
from wick_torch import load_model

from recipe import read_idx

Arrays = tuple[Any, Any]  # samples and labels
Reader = Callable[[Path], Arrays]


def make_benchmark(arguments: list[str | Path], peer: Callable[[], Any], exact: bool = True) -> Benchmark:
    """Without `exact` (for dropout or resizing), only the mean absolute values are compared."""
    if exact:
        return Benchmark(["wick-bench-library", *arguments], peer, lambda report: report["digest"])
    return Benchmark(["wick-bench-library", *arguments], peer, lambda report: report["digest"][:1], tolerance=0.05)


def compute_digest(result: Any) -> list[float]:
    """Matches compute_digest() in library.cpp."""
    elements = np.ravel(result)
    return [np.abs(elements).mean(dtype=float), *elements[np.arange(16) * elements.size // 17]]


def read_gzip_idx(directory: Path) -> Arrays:
    return read_idx(directory / "train-images-idx3-ubyte"), read_idx(directory / "train-labels-idx1-ubyte")


def read_plain_idx(directory: Path, prefix: str = "train") -> Arrays:
    """NumPy's own reader is faster than Python's for a plain file."""
    images = np.fromfile(directory / f"{prefix}-images-idx3-ubyte", np.uint8, offset=16)
    return images.reshape(-1, 28, 28), np.fromfile(directory / f"{prefix}-labels-idx1-ubyte", np.uint8, offset=8)


def read_npz(path: Path) -> Arrays:
    with np.load(path) as arrays:
        return arrays["x"], arrays["y"]


def read_csv(path: Path, dtype: type) -> Arrays:
    table = pd.read_csv(path, dtype=dtype)
    labels = table.pop("label").to_numpy()
    return table.to_numpy(), labels


def read_mixed_csv(path: Path) -> Arrays:
    table = pd.read_csv(path)
    labels = table.pop("label").to_numpy()
    impute = SimpleImputer(strategy="median", add_indicator=True)
    one_hot = make_pipeline(
        SimpleImputer(strategy="constant", fill_value=""), OneHotEncoder(sparse_output=False, dtype=np.float32)
    )
    steps = [(impute if name.startswith("number") else one_hot, [name]) for name in table]
    return make_column_transformer(*steps).fit_transform(table), labels


def read_cifar(directory: Path) -> Arrays:
    batches = [np.fromfile(file, np.uint8).reshape(-1, 3073) for file in sorted(directory.iterdir())]
    return np.concatenate([batch[:, 1:] for batch in batches]), np.concatenate([batch[:, 0] for batch in batches])


def read_images(directory: Path, side: int | None = None) -> Arrays:
    resize_steps = [transforms.Resize(side), transforms.CenterCrop(side)] if side else []
    transform = transforms.Compose([*resize_steps, transforms.PILToTensor()])
    dataset = datasets.ImageFolder(directory, transform, loader=Image.open)
    workers = len(os.sched_getaffinity(0)) if len(dataset) > 1000 else 0
    images, labels = zip(*torch.utils.data.DataLoader(dataset, 256, num_workers=workers), strict=True)
    return torch.cat(images), torch.cat(labels)


def prepare_read(make: Callable[[int], Path], read: Reader, count: int, exact: bool = True) -> Benchmark:
    path = make(count)
    return make_benchmark(["read", path], lambda: read(path)[0], exact)


def prepare_loop(count: int) -> Benchmark:
    run, source = inputs.make_untrained_run(200), inputs.make_idx(count)
    model = load_model(run).model
    images, labels = map(torch.from_numpy, read_plain_idx(source))

    def train_epoch() -> float:
        optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9, fused=True)
        losses = []
        for x, y in zip(images.split(50), labels.long().split(50), strict=True):
            optimizer.zero_grad()
            loss = F.cross_entropy(model(x / 255), y)
            loss.backward()
            optimizer.step()
            losses.append(loss.item())
        return sum(losses) / len(losses)

    return make_benchmark(["loop", run, source], train_epoch, exact=False)


@torch.inference_mode()
def compute_probabilities(model: torch.nn.Module, images: torch.Tensor) -> torch.Tensor:
    if len(images) > 250:
        return torch.cat([compute_probabilities(model, batch) for batch in images.split(250)])
    return model(images.view(-1, 1, 28, 28) / 255).softmax(1)


def load_for_inference(run: Path) -> torch.nn.Module:
    return load_model(run).model.to(memory_format=torch.channels_last)


def prepare_inference(make_run: Callable[[int], Path], run_size: int, count: int) -> Benchmark:
    run, images = make_run(run_size), torch.from_numpy(inputs.get_samples(count, "t10k")[0])
    run_peer = partial(compute_probabilities, load_for_inference(run), images)
    return make_benchmark(["infer", run, inputs.make_npy(count)], run_peer)


def prepare_load(width: int) -> Benchmark:
    run = inputs.make_untrained_run(width)
    return make_benchmark(["load", run], lambda: load_model(run).model[-1].bias.detach())


def prepare_save(width: int) -> Benchmark:
    run = inputs.make_untrained_run(width)
    model = load_model(run).model

    def run_peer() -> torch.Tensor:
        save_file(model.state_dict(), "saved.safetensors")
        return model[-1].bias.detach()

    return make_benchmark(["save", run, "saved.safetensors"], run_peer)


def compute_cross_entropy_gradient(logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    x = logits.detach().requires_grad_()
    F.cross_entropy(x, labels).backward()
    return x.grad


EXPRESSIONS: dict[str, Callable[[torch.Tensor, torch.Tensor], torch.Tensor]] = {
    "arithmetic": lambda x, y: torch.tanh(x * y + 1),
    "softmax": lambda x, _: x.softmax(1),
    "row sums": lambda x, _: x.sum(1),
    "column sums": lambda x, _: x.sum(0),
    "mean": lambda x, _: x.mean(),
    "row maxima": lambda x, _: x.amax(1),
    "transpose": lambda x, _: x.T.contiguous(),
    "dropout": lambda x, _: F.dropout(x, 0.25),
    "stacked matmul": torch.matmul,
    "cross-entropy": compute_cross_entropy_gradient,
}


def prepare_expression(name: str, rows: int) -> Benchmark:
    torch.manual_seed(0)
    x, y = torch.rand(rows, 1000), torch.rand(rows, 1000)
    if name == "stacked matmul":
        x, y = x.view(rows, 25, 40), y.view(rows, 40, 25)
    if name == "cross-entropy":
        y = torch.randint(1000, (rows,))
    save_file({"x": x, "y": y}, "operands.safetensors")
    return make_benchmark([name, "operands.safetensors"], partial(EXPRESSIONS[name], x, y), exact=name != "dropout")


FORMATS: list[tuple[str, Callable[[int], Path], Reader, tuple[int, int]]] = [
    ("IDX", inputs.make_idx, read_plain_idx, (2000, 600_000)),
    ("IDX, gzip", inputs.make_idx_gzip, read_gzip_idx, (2000, 600_000)),
    ("npz", inputs.make_npz, read_npz, (2000, 600_000)),
    ("npz, compressed", inputs.make_npz_compressed, read_npz, (2000, 600_000)),
    ("CSV of pixels", inputs.make_csv_pixels, partial(read_csv, dtype=np.uint8), (2000, 420_000)),
    ("CSV of 30 floats", inputs.make_csv_floats, partial(read_csv, dtype=np.float32), (2000, 1_000_000)),
    ("CSV with text columns", inputs.make_csv_mixed, read_mixed_csv, (2000, 1_000_000)),
    ("CIFAR", inputs.make_cifar, read_cifar, (2000, 500_000)),
    ("PNG directories", inputs.make_pngs, read_images, (500, 100_000)),
]
JPEG_FORMAT = (inputs.make_jpegs, partial(read_images, side=64))
UNIT = "{:,} samples"
ROWS = [
    *(Row(f"read {name}", partial(prepare_read, make, read), sizes, UNIT) for name, make, read, sizes in FORMATS),
    Row("read JPEG directories", partial(prepare_read, *JPEG_FORMAT, exact=False), (500, 10_000), UNIT),
    Row("plain loop", prepare_loop, (2000, 600_000), UNIT),
    Row("inference, MLP", partial(prepare_inference, inputs.make_untrained_run, 200), (1, 100_000), "{:,} at once"),
    Row("inference, CNN", partial(prepare_inference, inputs.make_convnet_run, 2000), (1, 100_000), "{:,} at once"),
    Row("load_model", prepare_load, (200, 20_000), "{:,} wide"),
    Row("save_model", prepare_save, (200, 20_000), "{:,} wide"),
    *(Row(name, partial(prepare_expression, name), (32, 10_000), "{:,} x 1,000") for name in EXPRESSIONS),
]
