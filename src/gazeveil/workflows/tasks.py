"""A prepared study as the task that one model learns."""

from pathlib import Path

import numpy as np

from gazeveil.core.errors import InputError
from gazeveil.formats.feature_table import read_bounds
from gazeveil.learning import scaling
from gazeveil.learning.fitting import Task
from gazeveil.learning.models import ModelName
from gazeveil.movement.features import Featuriser
from gazeveil.simulation.reference import reference_features
from gazeveil.workflows.preparation import Prepared


def task_for(
    prepared: Prepared, model: ModelName, bounds: Path | dict[str, tuple[float, float]] | None = None, seed: int = 0
) -> tuple[Task, Featuriser | None]:
    """Features of recordings take their scales from the simulator, and those of a table from `bounds`."""
    featuriser = prepared.featuriser(sequence=model != "compact")
    data, classes = prepared.features(featuriser), len(prepared.classes)
    if featuriser is None:
        ranges = read_bounds(bounds) if isinstance(bounds, Path) else bounds
        public = None if ranges is None else scaling.from_bounds(ranges, data.columns)
        return Task(data, classes, model, public, seed=seed), None
    if bounds is not None:
        raise InputError("--bounds is for a table of ready features. Recordings have known ranges: leave it out.")
    reference, traits = reference_features(featuriser), np.array(list(featuriser.traits.values()))
    public = scaling.from_reference(reference, traits, correlated=model == "compact")
    return Task(data, classes, model, public, reference, traits, seed), featuriser
