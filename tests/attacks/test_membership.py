import numpy as np
import pytest
from scipy.stats import norm

from gazeveil import Guarantee
from gazeveil.attacks import membership
from gazeveil.learning.fitting import Privacy, Task, fit

PERSON = np.arange(20).repeat(10)
MEMBERS = membership.halves(20, 16, 0)


def attack(rng, gain, difficulty=0.0):
    """Made-up models whose confidence is `gain` standard deviations higher on their members."""
    confidence = rng.normal(size=(32, 200)) + gain * MEMBERS[:, PERSON] + difficulty * rng.normal(size=200)
    return membership.attack(np.dstack([confidence, 0 * confidence]), 0 * PERSON, PERSON, MEMBERS)


def test_the_auc_is_the_one_that_theory_gives(rng):
    found = attack(rng, 0.5)
    assert found.window.auc.value == pytest.approx(norm.cdf(0.5 / np.sqrt(2)), abs=0.025)
    assert found.participant.auc.value == pytest.approx(norm.cdf(0.5 * np.sqrt(10 / 2)), abs=0.04)
    assert found.window.true_positive_rates[0.1].value == pytest.approx(norm.sf(norm.isf(0.1) - 0.5), abs=0.04)
    assert 0.001 not in found.participant.true_positive_rates


def test_calibrated_attacks_see_through_windows_of_unequal_difficulty(rng):
    attacks = attack(rng, 2, difficulty=5).window.attacks
    assert attacks["LiRA"] > 0.88
    assert attacks["RMIA"] > attacks["shadow"]


def test_nothing_is_found_where_nothing_leaks(rng):
    aucs = [attack(rng, 0).participant.auc for _ in range(20)]
    assert 0.5 <= np.mean([auc.value for auc in aucs]) < 0.54
    assert sum(auc.above_chance for auc in aucs) <= 2


def test_an_attack_that_is_reliably_wrong_is_not_privacy(rng):
    found = membership.judge({"backward": rng.normal(size=(32, 200)) - 3 * MEMBERS[:, PERSON]}, PERSON, MEMBERS).window
    assert found.attacks["backward"] < 0.05
    assert (found.auc.value > 0.95, found.attack) == (True, "backward, reversed")


def test_four_people_cannot_prove_a_leak():
    found = membership.judge(
        {"lucky": np.array([[1.0, 2, 8, 9]])}, np.arange(4), np.array([[False, False, True, True]])
    )
    assert not found.participant.auc.above_chance


def test_private_training_stops_a_leak_that_plain_training_has(observe, noise):
    data = observe(people=16, columns=40, signal=1)
    members = membership.halves(16, 8, 0)

    def auc(privacy):
        models = [fit(Task(data, 2), inside[data.person], privacy, noise) for inside in members]
        logits = np.array([model.logits(model.scaling(data.values)) for model in models])
        return membership.attack(logits, data.label, data.person, members).participant.auc.value

    assert auc(None) > 0.9
    assert auc(Privacy(Guarantee(1, 1e-5, "participant"))) < 0.62
