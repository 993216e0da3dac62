"""The strongest of several attacks, without the luck that taking a maximum would add."""

import numpy as np

from gazeveil.core.arrays import Floats

_SHUFFLES, _PARTS = 20, 4


def choice_weights(merits: Floats) -> Floats:
    """From (attacks, people) merits: how often each attack is chosen for each person, on other people alone."""
    attacks, people = merits.shape
    rng, weights = np.random.default_rng(0), np.zeros((attacks, people))
    for _ in range(_SHUFFLES):
        part = rng.permutation(people) % _PARTS
        for number in range(_PARTS):
            weights[merits[:, part != number].sum(axis=1).argmax(), part == number] += 1 / _SHUFFLES
    return weights
