"""The audit must pass each mechanism as it is, and catch it when it is broken."""

from dataclasses import replace

import jax
import numpy as np
import pytest

from gazeveil import Guarantee
from gazeveil.attacks.epsilon import audit_release, audit_training, lower_bound
from gazeveil.learning import clipping, private_scaling, scaling
from gazeveil.learning.fitting import Privacy
from gazeveil.privacy.budget import Budget
from gazeveil.privacy.noise import Noise
from gazeveil.privacy.policies import Answer, Focused, Noised, Seen

UNIFORM = Noised(name="uniform", epsilon=3, delta=1e-5)
POLICIES = [UNIFORM, Answer(classes=4, epsilon=3), Focused(epsilon=3, cuts={0: (0.0,), 1: (0.0,)}, decode=(0, 1, 1, 0))]
PRIVACY = Privacy(Guarantee(5, 1e-5, "participant"))


def bound(policy, noise):
    return audit_release(lambda seen: policy.release(seen, noise), (2, 4))[0]


@pytest.fixture
def half_the_noise(monkeypatch):
    gaussian, respond = Noise.gaussian, Noise.respond
    monkeypatch.setattr(Noise, "gaussian", lambda self, values, sigma: gaussian(self, values, sigma / 2))
    monkeypatch.setattr(
        Noise, "respond", lambda self, truths, k, epsilon: respond(self, truths, k, epsilon + np.log(2))
    )


def test_identical_distributions_give_no_bound(rng):
    assert lower_bound(*rng.normal(size=(2, 3000, 20)), 1e-5, gaussian=True) == 0


@pytest.mark.parametrize("policy", POLICIES)
def test_a_policy_is_within_its_claim_and_near_it(policy, noise):
    assert 2.5 < bound(policy, noise) <= 3


def test_selective_does_not_protect_the_window(noise):
    assert bound(Noised(name="selective", epsilon=1, delta=1e-5, only=(0,)), noise) > 8


@pytest.mark.parametrize("policy", POLICIES)
@pytest.mark.usefixtures("half_the_noise")
def test_a_policy_with_half_the_noise_is_caught(policy, noise):
    assert bound(policy, noise) > 3


def test_a_policy_without_clipping_is_caught(noise, monkeypatch):
    monkeypatch.setattr(Seen, "bounded", lambda self, noise: self.inputs.copy())
    assert bound(UNIFORM, noise) > 3


@pytest.mark.parametrize("policy", POLICIES)
def test_an_uncharged_release_is_caught(policy, noise):
    def twice(seen):
        first, second = (policy.release(seen, noise) for _ in range(2))
        return replace(first, values=np.stack([first.values, second.values], axis=1))

    found, claim = audit_release(twice, (2, 4))
    assert claim.epsilon < found <= claim.times(2).epsilon


@pytest.mark.parametrize("unit", ["participant", "window"])
def test_training_is_within_its_claim_and_near_it(unit, noise):
    assert 2.5 < audit_training(Privacy(Guarantee(5, 1e-5, unit)), 750, noise=noise) <= 5


@pytest.mark.parametrize("options", [{"bounded": False}, {"sampling_rate": 0.25}])
def test_private_scaling_and_sampling_are_within_the_claim(options, noise):
    assert audit_training(PRIVACY, 150, noise=noise, **options) <= 5


@pytest.mark.usefixtures("half_the_noise")
def test_training_with_half_the_noise_is_caught(noise):
    assert audit_training(PRIVACY, 450, noise=noise) > 5


def test_training_without_clipping_is_caught(noise, monkeypatch, request):
    monkeypatch.setattr(clipping, "_factor", lambda squared_norm, clip: 1 + 0 * squared_norm)
    clipping.sum_over_participants.clear_cache()
    request.addfinalizer(jax.clear_caches)
    assert audit_training(PRIVACY, 150, noise=noise) > 5


def test_scaling_fitted_on_raw_data_is_caught(noise, monkeypatch):
    monkeypatch.setattr(private_scaling, "estimate", lambda units, *_: scaling.from_data(np.vstack(units)))
    assert audit_training(PRIVACY, 150, bounded=False, noise=noise) > 5


@pytest.mark.parametrize(("clipped", "least", "most"), [(True, 0.6, 1), (False, 1, 99)])
def test_a_private_choice_is_within_its_claim_unless_scores_are_not_clipped(noise, clipped, least, most):
    canary, offsets = np.array([50.0, -50.0]), np.array([0, 1.5])

    def chosen(units):
        choice = (
            Budget(Guarantee(1), noise).choose("x", 1, units, offsets)
            if clipped
            else noise.choose(sum(units, offsets), 1)
        )
        return [choice]

    without, within = (np.array([chosen(units) for _ in range(12_000)]) for units in ([], [canary]))
    assert least < lower_bound(without, within, 0, gaussian=False) <= most
