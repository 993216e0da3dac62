"""The strongest of several attacks, without the luck that taking a maximum would add."""

import numpy as np

from gazeveil.core.arrays import Floats, Numbers

_SHUFFLES, _PARTS = 20, 4


def choice_weights(merits: Numbers) -> Floats:
    """From (attacks, people) merits: how often each attack is chosen for each person, on other people alone."""
    attacks, people = merits.shape
    rng, weights = np.random.default_rng(0), np.zeros((attacks, people))
    for _ in range(_SHUFFLES):
        part = rng.permutation(people) % _PARTS
        for number in range(_PARTS):
            weights[merits[:, part != number].sum(axis=1).argmax(), part == number] += 1 / _SHUFFLES
    # Among equal attacks, one that did well on the others tends to do badly on those left. Choosing at
    # random is also an attack, and has no such bias.
    return weights if (weights * merits).sum() >= merits.mean(axis=0).sum() else np.full(weights.shape, 1 / attacks)
