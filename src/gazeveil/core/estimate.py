"""A measured rate with its interval and its chance level."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from gazeveil.core.arrays import Floats, Numbers

_RESAMPLES = 500


@dataclass(frozen=True)
class Estimate:
    """`low` to `high` is a 95% interval over people."""

    value: float
    low: float
    high: float
    chance: float

    @property
    def above_chance(self) -> bool:
        return self.low > self.chance

    def widened(self, repeats: Sequence[float]) -> "Estimate":
        """Also allowing for the luck of training, given the same figure from each of its repeats."""
        if len(repeats) < 2:
            return self
        margin = stdtrit(len(repeats) - 1, 0.975) * np.std(repeats, ddof=1) / math.sqrt(len(repeats))
        below, above = (math.hypot(end - self.value, margin) for end in (self.low, self.high))
        return Estimate(self.value, max(0.0, self.value - below), min(1.0, self.value + above), self.chance)

    def fields(self, name: str) -> dict[str, float]:
        """The four numbers as `results.json` names them."""
        numbers = {"": self.value, "_low": self.low, "_high": self.high, "_chance": self.chance}
        return {name + suffix: round(number, 4) for suffix, number in numbers.items()}

    def __str__(self) -> str:
        return f"{self.value:.2f} ({self.low:.2f} to {self.high:.2f}; chance {self.chance:.2f})"


def over_people(statistic: Callable[[Floats], Floats], people: int, chance: float) -> Estimate:
    """Percentile bootstrap. `statistic` maps (resamples, people) weights to a value per resample."""
    draws = np.random.default_rng(0).multinomial(people, np.full(people, 1 / people), _RESAMPLES)
    values = statistic(np.vstack([np.ones(people), draws]))
    low, high = np.nanquantile(values[1:], [0.025, 0.975])
    value = float(values[0])
    return Estimate(value, min(float(low), value), max(float(high), value), chance)


def rate_over_people(hits: Numbers, trials: Numbers, chance: float) -> Estimate:
    """The pooled rate of each person's `hits` in their `trials`.

    Where nobody or everybody scores, the bootstrap has no width, so the interval is widened to the
    exact binomial one for that many trials.
    """
    hits, trials = hits[trials > 0], trials[trials > 0]
    rate = over_people(lambda weights: weights @ hits / (weights @ trials), len(hits), chance)
    margin = 1 - 0.025 ** (1 / float(trials.sum()))
    return Estimate(rate.value, min(rate.low, 1 - margin), max(rate.high, margin), chance)
