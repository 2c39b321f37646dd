"""Writes train.csv and test.csv, and their features as scikit-learn encodes them, into this directory."""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

rng = np.random.default_rng(0)
directory = Path(__file__).parent


def make_table(row_count: int, colors: list[str]) -> pd.DataFrame:
    table = pd.DataFrame({"age": rng.integers(1, 160, row_count) / 2, "color": rng.choice(colors, row_count)})
    table = table.mask(rng.random(table.shape) < 0.15)
    return table.assign(fare=rng.integers(0, 400, row_count) / 4, label=np.arange(row_count) % 2)


train, test = make_table(120, ["red", "green", "blue"]), make_table(12, ["red", "unseen"])
train.loc[[5, 9], "color"] = ["teal", "plum"]
test.loc[0, ["color", "fare"]] = ["teal", np.nan]
one_hot = make_pipeline(
    SimpleImputer(strategy="constant", fill_value=""),
    OneHotEncoder(min_frequency=0.01, handle_unknown="ignore", sparse_output=False),
)
median = SimpleImputer(strategy="median", add_indicator=True)
columns = make_column_transformer((median, ["age"]), (one_hot, ["color"]), (median, ["fare"]))
pipeline = make_pipeline(columns, StandardScaler()).fit(train)
train.to_csv(directory / "train.csv", index=False)
test.to_csv(directory / "test.csv", index=False)
np.savetxt(directory / "expected.txt", pipeline.transform(pd.concat([train[:12], test])), fmt="%.7g")
