"""A table of ready features, a row per observation, and the file of their public bounds."""

from collections.abc import Iterable
from pathlib import Path

import polars as pl

from gazeveil.core.errors import InputError
from gazeveil.core.study import STRUCTURE, Study
from gazeveil.formats.study_folder import index_of, required
from gazeveil.formats.text import Table, find_column, read_table


def study_from(table: Table, labels: Iterable[str]) -> Study:
    """Every numeric column is a feature, except the structural ones and `labels`."""
    described = [*STRUCTURE, *labels]
    columns = table.cells.columns
    features = [name for name in columns if not find_column(described, name) and table.is_numeric(name)]
    if not features:
        raise InputError(f"{table.name} has no numeric column to use as a feature. Add some.")
    timing = ("file", "start_s", "end_s")
    index = index_of(table, [name for name in columns if name not in features and not find_column(timing, name)])
    values = pl.DataFrame({name: table.numbers(name) for name in features})
    return Study(Path(table.name).name, index, features=values)


def read_bounds(path: Path) -> dict[str, tuple[float, float]]:
    """A table with the columns `feature`, `low` and `high`."""
    table = read_table(path, ["feature"])
    ends = map(tuple, table.matrix(["low", "high"]).tolist())
    return dict(zip(required(table, "feature"), ends, strict=True))
