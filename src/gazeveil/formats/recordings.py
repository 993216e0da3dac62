"""Any one recording, recognised by its content."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from gazeveil.core.errors import InputError, listing
from gazeveil.core.recording import Recording
from gazeveil.formats import arett, ehtask, pico, recording_table
from gazeveil.formats.text import Table, read_table

#: Each format's reader, by the time column that marks it.
READERS: dict[str, Callable[[Table], Recording]] = {
    recording_table.TIME: recording_table.read,
    arett.TIME: arett.read,
    pico.TIME: pico.read,
}
_REMEDY = "A recording table needs time_s, in seconds. ARETT and Pico logs are read as they are."


def recording_from(table: Table) -> Recording:
    """The recording in a table of any known format."""
    for time, read in READERS.items():
        if table.find(time):
            return read(table)
    raise InputError(f"{table.name} has no time_s column. Found: {listing(table.cells.columns)}. {_REMEDY}")


def read_recording(path: str | Path) -> Recording:
    """Reads a recording table (CSV or Parquet), or an ARETT, Pico or EHTask file."""
    path = Path(path)
    if ehtask.FILE_NAME.fullmatch(path.name):
        return ehtask.read(path)
    return recording_from(read_table(path, READERS, _REMEDY))


def read_recordings(folder: Path, files: Iterable[str]) -> dict[str, Recording]:
    """The recordings of a study, under their paths within `folder`."""
    names = list(dict.fromkeys(files))
    with ThreadPoolExecutor(2) as pool:
        recordings = pool.map(read_recording, [folder / name for name in names])
        return {name: replace(found, name=name) for name, found in zip(names, recordings, strict=True)}
