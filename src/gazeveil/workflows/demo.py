"""`demo`: a simulated study, from its files to a bundle."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from gazeveil.core.errors import InputError
from gazeveil.formats.study_folder import SIMULATED_MARK
from gazeveil.simulation import coaster
from gazeveil.simulation.people import Person
from gazeveil.workflows.output import Progress, claim, publish, silent, table_bytes
from gazeveil.workflows.preparation import FEWEST_PEOPLE, MOST_PEOPLE
from gazeveil.workflows.results import BUNDLE, REPORT, RESULTS, StudyResult
from gazeveil.workflows.study import study

DATA, NEWCOMER = "simulated-coaster", "simulated-newcomer.csv"


def demo(
    out: str | Path | None = None, *, people: int = 24, force: bool = False, progress: Progress = silent
) -> StudyResult:
    """Simulates a roller-coaster study and runs `study` on its files.

    `out` also gets those files, and the ride of one more simulated person for `predict`.
    """
    if out is not None:
        claim(Path(out), (REPORT, RESULTS, BUNDLE, DATA, NEWCOMER), force)
    if not FEWEST_PEOPLE <= people <= MOST_PEOPLE:
        raise InputError(f"--people cannot be {people}. Give a number from {FEWEST_PEOPLE} to {MOST_PEOPLE}.")
    progress("Simulating", 0, 1)
    cohort, rng = coaster.cohort(people), np.random.default_rng(1)
    tables = {f"{DATA}/{name}": recording.to_polars().cast(pl.Float32) for name, recording in cohort.recordings.items()}
    tables[f"{DATA}/study.csv"] = cohort.index
    tables[NEWCOMER] = coaster.ride(Person.draw(rng), 30, rng).to_polars().select(pl.all().round(4))
    files = {name: table_bytes(table, name) for name, table in tables.items()}
    files[f"{DATA}/{SIMULATED_MARK}"] = b"These recordings are simulated. They are of no real person.\n"
    progress("Simulating", 1, 1)
    with tempfile.TemporaryDirectory() as folder:
        publish(Path(folder), files, force=False)
        result = study(Path(folder, DATA), "sickness", progress=progress)
    if out is not None:
        publish(Path(out), files | result.files(), force)
    return result
