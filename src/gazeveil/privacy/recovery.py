"""What an application can make of a run of randomised answers. It is post-processing, and free."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from gazeveil.core.arrays import Floats
from gazeveil.core.errors import InputError, listing


@dataclass(frozen=True, eq=False)
class Recovered:
    #: A row per answer: the likeliest `state` given the answers up to it, and that state's `probability`.
    states: pl.DataFrame
    #: A row per class: an unbiased estimate of its `share` of the model's true answers, and its `error`.
    shares: pl.DataFrame


def recover(
    answers: Sequence[str] | pl.Series, classes: Sequence[str], epsilon: float, lasts: float = 30.0
) -> Recovered:
    """Estimates the state behind `answers`, which were released at `epsilon` each.

    The state is taken to last `lasts` windows on average. The filter is causal, so it serves live use.
    """
    if unknown := set(answers) - set(classes):
        raise InputError(f"The answers {listing(unknown)} are not among the classes {listing(classes)}.")
    if not (len(answers) and len(classes) > 1 and epsilon > 0 and lasts > 1):
        raise InputError("recover needs some answers, two classes, an ε above 0 and lasts above 1.")
    count = len(classes)
    lie = 1 / (math.exp(epsilon) + count - 1)
    truth = 1 - (count - 1) * lie
    seen = np.array(list(answers))[:, None] == np.array(classes)
    beliefs: Floats = np.empty(seen.shape)
    belief = np.full(count, 1 / count)
    for place, likelihood in enumerate(np.where(seen, truth, lie)):
        belief = (belief * (1 - 1 / lasts) + (1 - belief) / (lasts * (count - 1))) * likelihood
        beliefs[place] = belief = belief / belief.sum()
    observed = seen.mean(axis=0)
    smoothed = observed.clip(lie, truth)
    return Recovered(
        pl.DataFrame({"state": np.array(classes)[beliefs.argmax(axis=1)], "probability": beliefs.max(axis=1)}),
        pl.DataFrame(
            {
                "class": list(classes),
                "share": (observed - lie) / (truth - lie),
                "error": np.sqrt(smoothed * (1 - smoothed) / len(seen)) / (truth - lie),
            }
        ),
    )
