import numpy as np
import pytest

from gazeveil.movement.cleaning import clean
from gazeveil.movement.features import Featuriser
from gazeveil.movement.windows import Windowing
from gazeveil.simulation import coaster
from gazeveil.simulation.people import Behaviour, Person
from gazeveil.simulation.signals import simulate


def test_signals_stay_within_physical_ranges(rng):
    for _ in range(20):
        recording = simulate(Person.draw(rng), Behaviour.draw(rng), 20, 60, rng)
        for name, values in recording.channels.items():
            np.testing.assert_array_equal(clean(recording, name), values, name)
            assert np.isfinite(values).mean() > 0.6


def test_saccades_reach_human_speeds(rng):
    channels = simulate(Person.draw(rng), Behaviour(0.3, 10, 0.5, 0, 0, 0, 0, 0.01, 0), 60, 500, rng).channels
    speeds = np.abs(np.diff(channels["gaze_yaw_deg"][::2])) * 250
    assert 400 < np.nanmax(speeds) < 1000


def test_riders_blink_at_the_rate_they_were_given(rng):
    person = Person.draw(rng)
    windowing = Windowing(("left_openness",), 60, 600)
    recording = simulate(person, Behaviour(0.3, 10, 0.5, 0, 0, 0, 0, 0.3, 0), 600, 60, rng)
    featuriser = Featuriser(windowing)
    found = featuriser(windowing.cut(recording, np.zeros(1)))[0, 0, featuriser.columns.index("blink_rate")]
    assert np.exp(found) - 0.2 == pytest.approx(0.3 * person.blinkiness, rel=0.2)


def test_a_cohort_is_marked_simulated_and_repeats_with_its_seed():
    first, again, other = (coaster.cohort(1, 1, 2, seed) for seed in (0, 0, 1))
    prints = [study.recordings["sim01_ride1.parquet"].fingerprint() for study in (first, again, other)]
    assert first.simulated
    assert prints[0] == prints[1] != prints[2]
