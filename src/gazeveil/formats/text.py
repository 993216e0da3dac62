"""Tables in CSV or Parquet, as people and spreadsheets save them."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import charset_normalizer
import numpy as np
import polars as pl

from gazeveil.core.arrays import Bools, Floats
from gazeveil.core.errors import InputError, listing
from gazeveil.formats import numbers

MAX_FILE_BYTES = 2**31
MAX_COLUMNS = 2000
_HEADER_LINES = 50


@lru_cache(4 * MAX_COLUMNS)
def _key(name: str) -> str:
    return re.sub(r"[\s_-]+", "", name.lower())


def find_column(names: Collection[str], wanted: str) -> str | None:
    """The name that is `wanted`, or else is so but for letter case, spaces, hyphens and underscores."""
    return wanted if wanted in names else next((name for name in names if _key(name) == _key(wanted)), None)


@dataclass(frozen=True, eq=False)
class Table:
    """A table's cells, not yet converted, and what a message needs to point at one."""

    name: str
    cells: pl.DataFrame
    #: The file's line number for each row.
    lines: pl.Series
    decimal_commas: bool = False

    @classmethod
    def of(cls, name: str, frame: pl.DataFrame) -> "Table":
        return cls(name, frame, pl.int_range(1, frame.height + 1, eager=True))

    def find(self, column: str) -> str | None:
        return find_column(self.cells.columns, column)

    def _column(self, column: str) -> pl.Series:
        found = self.find(column)
        if found is None:
            raise InputError(
                f"{self.name} has no column {column}. Found: {listing(self.cells.columns)}. Add or rename it."
            )
        return self.cells[found]

    def _strings(self, column: str) -> pl.Series:
        cells = self._column(column)
        try:
            return cells.cast(pl.String)
        except pl.exceptions.PolarsError:
            raise InputError(f"In {self.name}, {column} holds {cells.dtype}. Make it numbers or text.") from None

    def text(self, column: str) -> pl.Series:
        """A column as trimmed text; an empty cell is null."""
        return self._strings(column).str.strip_chars().replace("", None)

    def flags(self, column: str) -> Bools:
        """Where a column says true."""
        return self.text(column).str.to_lowercase().is_in(["true", "1", "yes"]).fill_null(False).to_numpy()

    def is_numeric(self, column: str) -> bool:
        """Whether most of a column's values are numbers. `numbers` refuses the rest by name."""
        cells = self._column(column)
        if cells.dtype != pl.String:
            return cells.dtype.is_numeric()
        text = numbers.present(cells.drop_nulls().gather_every(1 + len(cells) // 1000)).drop_nulls()
        return bool(text.str.contains(r"^[-+]?[\d.,]+(e[-+]?\d+)?$").sum() >= len(text) / 2)

    def numbers(self, column: str) -> Floats:
        """A column as floats, with NaN where it is empty, marked missing or infinite."""
        cells = self._column(column)
        try:
            values = cells if cells.dtype.is_numeric() else numbers.parse(self._strings(column), self.decimal_commas)
        except numbers.SpellingError as error:
            cell = str(cells[error.row]).strip()[:40]
            raise InputError(f"{self.name}, line {self.lines[error.row]}: {cell!r} in {column} {error}.") from None
        array = values.cast(pl.Float64).to_numpy()
        return np.where(np.isfinite(array), array, np.nan)

    def matrix(self, columns: Iterable[str]) -> Floats:
        return np.stack([self.numbers(column) for column in columns], axis=1)


def read_bytes(path: Path) -> bytes:
    """A file's content, or a message saying why there is none."""
    if not path.is_file():
        raise InputError(f"There is no file {path}. Check the path.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} is larger than the limit of 2 GiB. Split it.")
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check its permissions.") from error
    if not content or content.isspace():
        raise InputError(f"{path} is empty. Remove it, or export it again.")
    return content


def read_text(path: Path) -> str:
    """In the first that fits of the encodings that editors and spreadsheets write."""
    encodings = ["utf_8", "utf_16", "cp1252"]
    readings = charset_normalizer.from_bytes(read_bytes(path), cp_isolation=encodings, threshold=9)
    text = min(readings, key=lambda reading: encodings.index(reading.encoding), default="")
    return str(text).replace("\r\n", "\n").replace("\r", "\n")


def read_table(
    path: Path, keys: Collection[str], remedy: str = "Add or rename it.", *, may_be_empty: bool = False
) -> Table:
    """The table whose header is the first line that names one of the columns `keys`."""
    try:
        if path.suffix.lower() == ".parquet":
            table = Table.of(str(path), pl.read_parquet(read_bytes(path)))
            if not any(map(table.find, keys)):
                raise _headless(path, keys, table.cells.columns, remedy)
        else:
            table = _delimited(path, read_text(path), keys, remedy)
    except (pl.exceptions.PolarsError, csv.Error) as error:
        raise InputError(
            f"{path} is not a well-formed table: {str(error).splitlines()[0]}. Export it again."
        ) from error
    if table.cells.is_empty() and not may_be_empty:
        raise InputError(f"{path} has a header but no rows. Remove it, or export it again.")
    return table


def _headless(path: Path, keys: Collection[str], found: Sequence[str], remedy: str) -> InputError:
    return InputError(f"{path} has no {next(iter(keys))} column. Found: {listing(found)}. {remedy}")


def _delimited(path: Path, text: str, keys: Collection[str], remedy: str) -> Table:
    lines = [line[: 100 * MAX_COLUMNS] for line in text.split("\n", _HEADER_LINES)[:_HEADER_LINES]]
    wanted = set(map(_key, keys))
    for number, line in enumerate(lines):
        for separator in ",;\t|":
            names = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            if wanted & set(map(_key, names)):
                return _parse(path, text, number, separator, [name.strip() for name in names])
    raise _headless(path, keys, re.split(r"[,;\t|]", lines[0].strip()), remedy)


def _parse(path: Path, text: str, header: int, separator: str, names: list[str]) -> Table:
    if len(names) > MAX_COLUMNS:
        raise InputError(f"{path} has {len(names)} columns, past the limit of {MAX_COLUMNS}. Drop some.")
    repeated = [key for key, count in Counter(map(str.lower, filter(None, names))).items() if count > 1]
    if repeated:
        raise InputError(f"{path} has the column {repeated[0]} twice. Rename or remove one.")
    # One column more than the header shows rows that have too many cells.
    schema = {name or f"\0{place}": pl.String for place, name in enumerate([*names, ""])}
    cells = pl.read_csv(
        text.encode(),
        has_header=False,
        skip_lines=header + 1,
        separator=separator,
        schema=schema,
        truncate_ragged_lines=True,
        missing_columns="insert",
        extra_columns="ignore",
        raise_if_empty=False,
    )
    lines = pl.int_range(header + 2, header + 2 + cells.height, eager=True)
    overfull = cells.to_series(-1).str.strip_chars().fill_null("") != ""
    if overfull.any():
        raise InputError(
            f"{path}, line {lines.filter(overfull)[0]}, has more cells than the header's {len(names)}. "
            "If its numbers have decimal commas, save it with semicolons between cells."
        )
    cells = cells.select(pl.nth(place) for place, name in enumerate(names) if name and not name.startswith("Unnamed: "))
    filled = cells.select(pl.any_horizontal(pl.all().str.contains(r"\S")).fill_null(False)).to_series()
    sample = cells.gather_every(1 + cells.height // 1000)
    commas = separator != "," and any(column.str.contains(r"^\s*[-+]?\d*,\d+\s*$").any() for column in sample)
    return Table(str(path), cells.filter(filled), lines.filter(filled), commas)
