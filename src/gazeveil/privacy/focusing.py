"""Where `focused` cuts its features, so that a level's ε buys the most accuracy.

More cells tell the classes apart better, but randomised response keeps the true one less often. Cuts
are added one at a time for as long as the expected accuracy rises.
"""

import math
from dataclasses import dataclass
from functools import reduce

import numpy as np

from gazeveil.core.arrays import Floats, Ints
from gazeveil.privacy.policies import Focused

#: The public grid on which classes are profiled, and from which cuts are taken.
EDGES = np.linspace(-1, 1, 17)[1:-1]
# A cut must gain this much, or it would follow the profile's noise.
_LEAST_GAIN = 0.012
_MOST_CELLS = 64


@dataclass(frozen=True, eq=False)
class Profile:
    """How each class is spread over the grid in each candidate column."""

    columns: Ints
    #: (columns, classes, bins), summing to one over bins.
    shares: Floats


def design(profile: Profile, epsilon: float) -> Focused:
    """The best cells that the search finds, taking columns as independent within a class."""

    def cells(cuts: frozenset[tuple[int, int]]) -> Floats:
        """(classes, cells)."""
        parts = [np.add.reduceat(profile.shares[c], [0, *edges], axis=1) for c, edges in _grouped(cuts).items()]
        return reduce(lambda a, b: (a[:, :, None] * b[:, None, :]).reshape(len(a), -1), parts)

    def accuracy(cuts: frozenset[tuple[int, int]]) -> float:
        shares = cells(cuts)
        classes, count = shares.shape
        truthful = math.expm1(epsilon) / (math.expm1(epsilon) + count)
        expected = (truthful * shares.max(axis=0).sum() + 1 - truthful) / classes
        return float(expected) if count <= _MOST_CELLS else 0.0

    options = [(column, edge + 1) for column in range(len(profile.columns)) for edge in range(len(EDGES))]
    cuts: frozenset[tuple[int, int]] = frozenset()
    while True:
        best = max((cuts | {option} for option in options), key=accuracy)
        if cuts and accuracy(best) < accuracy(cuts) + _LEAST_GAIN:
            break
        cuts = best
    # An early cut may have been made redundant by later ones.
    while len(cuts) > 1 and accuracy(best := max((cuts - {cut} for cut in cuts), key=accuracy)) >= accuracy(cuts):
        cuts = best
    return Focused(
        epsilon=epsilon,
        cuts={int(profile.columns[c]): tuple(EDGES[np.array(e) - 1]) for c, e in _grouped(cuts).items()},
        decode=tuple(cells(cuts).argmax(axis=0).tolist()),
    )


def _grouped(cuts: frozenset[tuple[int, int]]) -> dict[int, list[int]]:
    grouped: dict[int, list[int]] = {}
    for column, edge in sorted(cuts):
        grouped.setdefault(column, []).append(edge)
    return grouped
