import itertools
import math

import numpy as np
import pytest

from gazeveil.explain.shapley import attribute, rank

WEIGHTS = np.random.default_rng(3).normal(size=(5, 4))


def small_model(x):
    hidden = np.tanh(x.mean(axis=1) @ WEIGHTS)
    return np.column_stack([hidden[:, 0] * hidden[:, 1], hidden[:, 2:].max(axis=1)])


def exact(function, x):
    """Shapley's formula, over every coalition."""
    columns, values = x.shape[1], np.zeros((x.shape[1], 2))
    for present in map(np.array, itertools.product([0, 1], repeat=columns)):
        for joining in np.flatnonzero(present == 0):
            weight = 1 / (columns * math.comb(columns - 1, present.sum()))
            without, within = function(np.array([x * present, x * (present + (np.arange(columns) == joining))]))
            values[joining] += weight * (within - without)
    return values


def test_values_match_the_exact_ones_within_their_stated_error(rng):
    x = rng.normal(size=(20, 3, 5))
    found, truth = attribute(small_model, x, samples=200), np.array([exact(small_model, one) for one in x])
    assert np.abs(found.values - truth).max() < 0.05
    assert np.std((found.values - truth) / found.errors) == pytest.approx(1, abs=0.25)


def test_values_add_up_to_the_change_in_the_output(rng):
    x = rng.normal(size=(4, 3, 5))
    np.testing.assert_allclose(attribute(small_model, x, 2).values.sum(axis=1), small_model(x) - small_model(0 * x))


def test_the_ranking_finds_the_top_quarter_and_samples_longer_when_it_is_close(rng):
    x = rng.normal(size=(500, 1, 8))
    clear, close = (rank(lambda v, w=w: v[:, 0] @ np.array([[1, 1, 1, 9, 1, w, 1, 1]]).T, x) for w in (8, 1.3))
    assert set(clear.top_quarter) == set(close.top_quarter) == {3, 5}
    assert clear.stable
    assert clear.samples < close.samples
    assert abs(close.importance[3] - 9 * math.sqrt(2 / math.pi)) < 3 * close.errors[3]
