"""A folder of recordings, described by `study.csv` or by a pattern in the file names."""

import re
from pathlib import Path

import polars as pl

from gazeveil.core.errors import InputError, listing
from gazeveil.core.study import STRUCTURE, Study
from gazeveil.formats.shelf import Shelf
from gazeveil.formats.text import Table, find_column, read_table

#: A file of this name marks a folder's data as simulated.
SIMULATED_MARK = "SIMULATED.txt"
# How R, pandas and spreadsheets write an empty label. "none" is a real one.
_UNKNOWN = ["NA", "N/A", "n/a", "NaN", "nan", "#N/A"]
_FIELD = re.compile(r"\{([A-Za-z_]\w*)\}")


def read_listed(folder: Path) -> Study | None:
    """The study that `study.csv` lists."""
    path = next((path for path in folder.iterdir() if path.name.lower() == "study.csv"), None)
    if path is None:
        return None
    table = read_table(path, ["file", "participant"])
    index = index_of(table, [column for column in table.cells.columns if column.lower() != "file"])
    index = index.with_columns(required(table, "file").str.replace_all("\\", "/", literal=True).alias("file"))
    for column in ("start_s", "end_s"):
        if column in index.columns:
            index = index.with_columns(pl.Series(column, table.numbers(column), nan_to_null=True))
    for line, file in zip(table.lines, index["file"], strict=True):
        if not (folder / file).is_file():
            raise InputError(f"{path}, line {line}, lists {file}, which is not in {folder}. Correct the line.")
    return _study(folder, index)


def read_matching(folder: Path, pattern: str) -> Study:
    """The files whose paths within `folder` match `pattern`, such as `{participant}_{activity}.csv`."""
    parts = _FIELD.split(pattern.replace("\\", "/"))
    fields = [find_column(STRUCTURE, field) or field for field in parts[1::2]]
    if "participant" not in fields or {"file", "start_s", "end_s"} & set(fields):
        raise InputError(
            f"The pattern {pattern} needs {{participant}}, and cannot set file, start_s or end_s. "
            "For example: --pattern '{participant}_{activity}.csv'."
        )
    expression = re.escape(parts[0])
    for place, (field, after) in enumerate(zip(fields, parts[2::2], strict=True)):
        expression += f"(?P={field})" if field in fields[:place] else f"(?P<{field}>[^/]+?)"
        expression += re.escape(after)
    matcher = re.compile(expression.replace(r"\*", "[^/]*?"), re.IGNORECASE)
    depth = "/".join(["[!.]*"] * (pattern.replace("\\", "/").count("/") + 1))
    files = sorted(
        path.relative_to(folder).as_posix() for path in folder.glob(depth) if path.is_file() and path.suffix != ".toml"
    )
    matches = {file: match for file in files if (match := matcher.fullmatch(file))}
    if not matches:
        raise InputError(f"No file in {folder} matches {pattern}. Found: {listing(files, 5)}. Change --pattern.")
    index = pl.DataFrame({"file": file, **match.groupdict()} for file, match in matches.items())
    passed = [file for file in files if file not in matches]
    return _study(folder, index, (f"Files that do not match the pattern: {listing(passed)}.",) if passed else ())


def required(table: Table, column: str) -> pl.Series:
    """A text column in which no cell may be empty."""
    text = table.text(column)
    if text.null_count():
        line = table.lines.filter(text.is_null())[0]
        raise InputError(f"{table.name}, line {line}, has no {column}. Fill it in, or remove the line.")
    return text


def index_of(table: Table, columns: list[str]) -> pl.DataFrame:
    """`participant` and the given columns as text, with the structural ones under their usual names."""
    text = {find_column(STRUCTURE, column) or column: table.text(column).replace(_UNKNOWN, None) for column in columns}
    people = required(table, "participant")
    table.refuse_summary("participant")
    # A column of whole numbers with a gap in it is often saved as 1.0, 2.0, ...
    return pl.DataFrame(text | {"participant": people}).with_columns(pl.all().str.replace(r"^(\d+)[.,]0$", "$1"))


def _study(folder: Path, index: pl.DataFrame, notes: tuple[str, ...] = ()) -> Study:
    recordings = Shelf(folder, index["file"])
    notes += tuple(dict.fromkeys(note for recording in recordings.sketches.values() for note in recording.notes))
    simulated = (folder / SIMULATED_MARK).exists()
    return Study(folder.resolve().name, index, recordings, notes=notes, simulated=simulated)
