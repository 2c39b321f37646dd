"""Generates inputs in the working directory, from Fashion-MNIST and a seed. Existing files are reused."""

import functools
import gzip
import subprocess
import zipfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from recipe import DATA_ROOTS, read_idx

ROOTS = [Path(root).resolve() for root in DATA_ROOTS if root]
CPU = ["--device", "cpu"]
MLP = """{ type = "flatten" }, { type = "linear", out = "$width" }, { type = "gelu" },
  { type = "linear", out = 72 }, { type = "relu" }, { type = "linear", out = 10 }"""
CONVNET = """{ type = "conv2d", out = 12, kernel = 3, padding = 1 }, { type = "batch_norm2d" }, { type = "relu" },
  { type = "max_pool2d", kernel = 2 }, { type = "conv2d", out = 24, kernel = 3 }, { type = "relu" },
  { type = "max_pool2d", kernel = 2 }, { type = "flatten" }, { type = "linear", out = 10 }"""
SMALL_COUNT = 2000  # the minimum sample count at which the models learn


def cache_on_disk(suffix: str = "") -> Callable[[Callable[[Path, int], None]], Callable[[int], Path]]:
    """Turns write(path, size) into a function of size that writes the path if it is missing, and returns it."""

    def decorate(write: Callable[[Path, int], None]) -> Callable[[int], Path]:
        def get_path(size: int) -> Path:
            path = Path(f"{write.__name__.removeprefix('make_')}-{size}{suffix}")
            if not path.exists():
                write(path, size)
            return path

        return get_path

    return decorate


def find_fashion_directory() -> Path:
    for root in ROOTS:
        if (root / "fashion-mnist").is_dir():
            return root / "fashion-mnist"
    raise SystemExit("Fashion-MNIST is missing. Run `wick data fetch fashion-mnist`.")


@functools.cache
def load_fashion(prefix: str) -> tuple[np.ndarray, np.ndarray]:
    stem = find_fashion_directory() / prefix
    return read_idx(Path(f"{stem}-images-idx3-ubyte")), read_idx(Path(f"{stem}-labels-idx1-ubyte"))


def get_samples(count: int, prefix: str = "train") -> tuple[np.ndarray, np.ndarray]:
    """Returns `count` images and labels, cycling through the split."""
    images, labels = load_fashion(prefix)
    rows = np.arange(count) % len(labels)
    return images[rows], labels[rows]


def write_idx(directory: Path, prefix: str, count: int, compress: bool = False) -> None:
    directory.mkdir(exist_ok=True)
    for kind, array in zip(("images", "labels"), get_samples(count, prefix), strict=True):
        content = bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes() + array.tobytes()
        name = f"{prefix}-{kind}-idx{array.ndim}-ubyte" + (".gz" if compress else "")
        (directory / name).write_bytes(gzip.compress(content, 1) if compress else content)


@cache_on_disk()
def make_idx(path: Path, count: int) -> None:
    write_idx(path, "train", count)


@cache_on_disk()
def make_idx_gzip(path: Path, count: int) -> None:
    write_idx(path, "train", count, compress=True)


@cache_on_disk()
def make_idx_with_test(path: Path, count: int) -> None:
    write_idx(path, "train", count)
    write_idx(path, "t10k", count // 6)


@cache_on_disk(".npy")
def make_npy(path: Path, count: int) -> None:
    np.save(path, get_samples(count, "t10k")[0])


@cache_on_disk(".npz")
def make_npz(path: Path, count: int) -> None:
    images, labels = get_samples(count)
    np.savez(path, x=images, y=labels)


@cache_on_disk(".npz")
def make_npz_compressed(path: Path, count: int) -> None:
    """Like savez_compressed, but at compression level 1, which is three times as fast."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, array in zip("xy", get_samples(count), strict=True):
            with archive.open(f"{name}.npy", "w") as member:
                np.save(member, array)


def write_table(path: Path, count: int, labels: np.ndarray, features: np.ndarray) -> None:
    """Repeats the rows up to `count`, since formatting numbers is slow."""
    header = ",".join(["label", *(f"x{i}" for i in range(features.shape[1]))])
    text = "".join(f"{label},{','.join(map(str, row))}\n" for label, row in zip(labels, features.tolist(), strict=True))
    path.write_text(header + "\n" + text * (count // len(labels)))


@cache_on_disk(".csv")
def make_csv_pixels(path: Path, count: int) -> None:
    images, labels = get_samples(SMALL_COUNT)
    write_table(path, count, labels, images.reshape(SMALL_COUNT, -1))


@cache_on_disk(".csv")
def make_csv_floats(path: Path, count: int) -> None:
    random = np.random.default_rng(0)
    write_table(path, count, random.integers(5, size=SMALL_COUNT), random.normal(size=(SMALL_COUNT, 30)).round(6))


@cache_on_disk(".csv")
def make_csv_mixed(path: Path, count: int) -> None:
    """Six numeric columns and then six text columns, with 2% of the cells missing."""
    rng = np.random.default_rng(0)
    numbers = {f"number{i}": rng.normal(50, 20, count).round(2) for i in range(6)}
    words = {f"word{n}": rng.choice([f"category-{i}" for i in range(n)], count) for n in (2, 3, 5, 7, 9, 14)}
    table = pd.DataFrame(numbers | words)
    table.mask(rng.random(table.shape) < 0.02).assign(label=np.arange(count) % 2).to_csv(path, index=False)


@cache_on_disk()
def make_cifar(path: Path, count: int) -> None:
    path.mkdir()
    records = np.random.default_rng(0).integers(256, size=(count // 5, 1 + 3 * 32 * 32), dtype=np.uint8)
    records[:, 0] %= 10
    for batch in range(1, 6):
        records.tofile(path / f"data_batch_{batch}.bin")


def write_images(directory: Path, count: int, suffix: str, render: Callable[[np.ndarray], Image.Image]) -> None:
    """Encodes at most SMALL_COUNT // 4 images and copies them up to `count`, since encoding is slow."""
    for index, (image, label) in enumerate(zip(*get_samples(min(count, SMALL_COUNT // 4)), strict=True)):
        first = directory / str(label) / f"{index:06}{suffix}"
        first.parent.mkdir(parents=True, exist_ok=True)
        render(image).save(first)
        for copy in range(index + SMALL_COUNT // 4, count, SMALL_COUNT // 4):
            first.with_stem(f"{copy:06}").write_bytes(first.read_bytes())


@cache_on_disk()
def make_pngs(path: Path, count: int) -> None:
    write_images(path, count, ".png", Image.fromarray)


@cache_on_disk()
def make_jpegs(path: Path, count: int) -> None:
    random = np.random.default_rng(0)

    def render(image: np.ndarray) -> Image.Image:
        color_image = Image.fromarray(np.dstack([image, image.T, image[::-1]]))
        return color_image.resize((int(random.integers(200, 400)), 240))

    write_images(path, count, ".jpg", render)


@cache_on_disk(".jpg")
def make_photo(path: Path, side: int) -> None:
    images, labels = get_samples(100, "t10k")
    Image.fromarray(images[labels == 1][0]).resize((side, side)).convert("RGB").save(path)


def write_recipe(path: Path, count: int, layers: str, extra_toml: str = "") -> None:
    width = "[vars]\nwidth = 200\n" if "$width" in layers else ""
    keys = f'data = "{make_idx_with_test(count)}"\noptimizer = "adamw"\nlr = 0.002\nbatch_size = 100\nepochs = 2\n'
    path.write_text(f"{keys}layers = [{layers}]\n{width}{extra_toml}")


@cache_on_disk(".toml")
def make_mlp_recipe(path: Path, count: int) -> None:
    write_recipe(path, count, MLP)


@cache_on_disk(".toml")
def make_convnet_recipe(path: Path, count: int) -> None:
    write_recipe(path, count, CONVNET)


@cache_on_disk(".toml")
def make_deep_recipe(path: Path, layers: int) -> None:
    hidden = ', { type = "relu" }, { type = "linear", out = 10 }'
    write_recipe(path, SMALL_COUNT, MLP + hidden * (layers // 2 - 3))


@cache_on_disk(".toml")
def make_sweep_recipe(path: Path, trials: int) -> None:
    write_recipe(path, 3 * SMALL_COUNT, MLP, f"[grid]\nwidth = {[40 + 4 * i for i in range(trials)]}\n")


def run_training(recipe: Path, output_directory: Path, *settings: str) -> None:
    flags = [f"--set={setting}" for setting in settings]
    subprocess.run(["wick", "train", recipe, "--out", output_directory, *CPU, *flags], check=True, capture_output=True)


@cache_on_disk()
def make_convnet_run(path: Path, count: int) -> None:
    run_training(make_convnet_recipe(count), path)


@cache_on_disk()
def make_partial_run(path: Path, count: int) -> None:
    run_training(make_mlp_recipe(count), path, "epochs=1")


@cache_on_disk()
def make_untrained_run(path: Path, width: int) -> None:
    run_training(make_mlp_recipe(SMALL_COUNT), path, "epochs=0", f"width={width}")
