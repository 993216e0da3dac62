import math

import numpy as np
import pytest
from scipy import stats

from gazeveil.privacy.noise import Noise


@pytest.mark.parametrize("sigma", [1e-4, 0.9, 3e5])
def test_gaussian_noise_has_its_distribution(noise, rng, sigma):
    values = rng.uniform(-50, 50, 200_000) * sigma
    added = (noise.gaussian(values, sigma) - values) / sigma
    assert stats.kstest(added, "norm").pvalue > 0.001
    assert added.std() == pytest.approx(1, abs=0.006)
    assert (np.abs(added) > 3).mean() == pytest.approx(0.0027, rel=0.2)


def test_low_bits_say_nothing_of_the_input(noise):
    near, off = (noise.gaussian(np.full(50_000, value), 1.0) for value in (0.0, math.pi * 1e-9))
    for outputs in (near, off):
        assert (outputs * 64 % 1 == 0).all()
        assert not np.signbit(outputs[outputs == 0]).any()
    assert set(near[np.abs(near) < 2]) == set(off[np.abs(off) < 2])


def test_a_value_that_is_not_finite_releases_nothing(noise):
    with pytest.raises(ValueError, match="finite"):
        noise.gaussian(np.array([np.nan]), 1.0)


@pytest.mark.parametrize(("epsilon", "choices"), [(1, 4), (3, 2), (5, 9)])
def test_randomised_response_has_its_probabilities(noise, epsilon, choices):
    counts = np.bincount(noise.respond(np.zeros(300_000, int), choices, epsilon))
    weights = np.array([math.exp(epsilon)] + [1] * (choices - 1))
    assert stats.chisquare(counts, weights / weights.sum() * counts.sum()).pvalue > 0.001


def test_a_word_that_would_bias_an_integer_is_drawn_again():
    words = iter([0, 5])
    assert Noise(lambda size: np.uint64(next(words)).tobytes()).integers(3, 1).tolist() == [2]


def test_default_noise_does_not_repeat():
    assert (Noise().gaussian(np.zeros(50), 1) != Noise().gaussian(np.zeros(50), 1)).any()
