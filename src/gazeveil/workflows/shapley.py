"""`shapley`: which features drove one answer. It is for the wearer, and is not protected."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from gazeveil.bundle.runtime import Bundle
from gazeveil.core.errors import InputError
from gazeveil.core.guarantee import Level
from gazeveil.explain.shapley import attribute
from gazeveil.workflows.inputs import Source, batches


@dataclass(frozen=True, eq=False)
class Explanation:
    #: The model's own answer, and its probability with the window's features and with none.
    answer: str
    probability: float
    baseline: float
    #: `feature`, `shapley` and its standard `error`, largest first. The values add up to the difference.
    table: pl.DataFrame


def shapley(bundle: str | Path | Bundle, file: Source, number: int = 1, level: Level = "off") -> Explanation:
    """Explains window or row `number` of `file`, counting from 1, with the model that serves `level`."""
    bundle = bundle if isinstance(bundle, Bundle) else Bundle.load(bundle)
    answerer, batch = bundle.at(level), next(batches(file, bundle.manifest.inputs))
    name, chosen = batch.index["file"][0], slice(number - 1, number)
    if not 1 <= number <= len(batch.values):
        raise InputError(f"{name} has windows 1 to {len(batch.values)}, and no {number}. Give another --number.")
    if batch.empty[chosen].all():
        raise InputError(f"Nothing was measured in window {number} of {name}. Give another --number.")
    seen = answerer.see(batch.values[chosen], batch.empty[chosen])
    answer, found = int(seen.answers[0]), attribute(answerer.classify, seen.inputs)
    table = pl.DataFrame(
        {
            "feature": bundle.manifest.inputs.features,
            "shapley": found.values[0, :, answer],
            "error": found.errors[0, :, answer],
        }
    )
    probability, baseline = (float(answerer.classify(x)[0, answer]) for x in (seen.inputs, 0 * seen.inputs))
    table = table.sort(pl.col("shapley").abs(), descending=True)
    return Explanation(bundle.manifest.classes[answer], probability, baseline, table)
