"""Shapley values by sampling orders of the columns (Castro, Gómez and Tejada, 2009).

PrivateXR uses Deep SHAP, whose values do not add up on LSTMs and Transformers. Sampling needs forward
passes only, adds up exactly, and knows its own error. Each order is paired with its reverse, which is
exact for interactions of two columns.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gazeveil.core.arrays import Floats, Ints

#: From (n, steps, columns) to (n, outputs).
Function = Callable[[Floats], Floats]
_VALUES_PER_CALL = 2**22


@dataclass(frozen=True, eq=False)
class Attribution:
    """Values and their standard errors, each (examples, columns, outputs)."""

    values: Floats
    errors: Floats


@dataclass(frozen=True, eq=False)
class Ranking:
    """Each column's mean absolute Shapley value, summed over outputs, and its standard error."""

    importance: Floats
    errors: Floats
    #: How many pairs of orders were sampled, and whether the top quarter had settled by then.
    samples: int
    stable: bool

    @property
    def order(self) -> Ints:
        return np.argsort(-self.importance, kind="stable")

    @property
    def top_quarter(self) -> Ints:
        return self.order[: math.ceil(len(self.importance) / 4)]


def _sample(function: Function, x: Floats, rng: np.random.Generator) -> Floats:
    """(examples, columns, outputs) from one order per example and its reverse. Absent columns are 0."""
    columns = x.shape[-1]
    parts = []
    rows = max(1, _VALUES_PER_CALL // (2 * columns * x[0].size))
    for start in range(0, len(x), rows):
        batch = x[start : start + rows]
        place = rng.permuted(np.tile(np.arange(columns), (len(batch), 1)), axis=1)
        joined = place[:, None, :] < np.arange(columns)[:, None]
        # The first half grows from nobody and the second shrinks from everybody, so each ends where the
        # other starts.
        present = np.concatenate([joined, ~joined], axis=1)
        inputs = (batch[:, None] * present[:, :, None, :]).reshape(-1, *x.shape[1:])
        values = function(inputs).reshape(len(batch), 2 * columns, -1)
        changes = np.roll(values, -1, axis=1) - values
        gains = (changes[:, :columns] - changes[:, columns:]) / 2
        parts.append(np.take_along_axis(gains, place[:, :, None], axis=1))
    return np.concatenate(parts)


def attribute(function: Function, x: Floats, samples: int = 64, seed: int = 0) -> Attribution:
    """Each column's share in how `function` at each of `x` differs from `function` at zero."""
    rng = np.random.default_rng(seed)
    draws = np.stack([_sample(function, x, rng) for _ in range(samples)])
    return Attribution(draws.mean(axis=0), draws.std(axis=0, ddof=1) / math.sqrt(samples))


def rank(function: Function, x: Floats, seed: int = 0, batch: int = 16, most: int = 512) -> Ranking:
    """Ranks columns, sampling examples of `x` and orders until the top quarter is stable.

    It is stable when no column outside it could overtake one inside by more than a tenth of that
    column's importance, at two standard errors of their paired difference. Columns closer than that
    are as good as tied. The error covers the choice of both examples and orders.
    """
    rng = np.random.default_rng(seed)
    rows = np.resize(rng.permutation(len(x)), most)
    sizes = np.empty((0, x.shape[-1]))
    while True:
        drawn = _sample(function, x[rows[len(sizes) : len(sizes) + batch]], rng)
        sizes = np.vstack([sizes, np.abs(drawn).sum(axis=2)])
        count = len(sizes)
        ranking = Ranking(sizes.mean(axis=0), sizes.std(axis=0, ddof=1) / math.sqrt(count), count, True)
        inside = ranking.top_quarter
        outside = ranking.order[len(inside) :]
        spread = np.atleast_2d(np.cov(sizes.T)) / count
        variance = np.diag(spread)[inside, None] + np.diag(spread)[outside] - 2 * spread[inside][:, outside]
        lead = 1.1 * ranking.importance[inside, None] - ranking.importance[outside]
        if (lead >= 2 * np.sqrt(variance.clip(0))).all():
            return ranking
        if count >= most:
            return Ranking(ranking.importance, ranking.errors, count, False)
