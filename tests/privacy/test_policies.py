import math

import numpy as np
import pytest
from scipy import stats

import gazeveil
from gazeveil.privacy.focusing import EDGES, Profile, design
from gazeveil.privacy.policies import NO_ANSWER, Answer, Focused, Noised, Seen

FOCUSED = Focused(epsilon=5, cuts={1: (0.0,), 2: (-0.5, 0.5)}, decode=(0, 0, 1, 1, 2, 2))


def seen(count=60_000, value=0.0, shape=(1, 4), empty=False):
    return Seen(np.full((count, *shape), value), np.zeros(count, int), np.full(count, empty))


@pytest.mark.parametrize("epsilon", [1, 3, 5])
def test_answer_loses_nothing_beyond_randomised_response(noise, rng, epsilon):
    classes, accuracy = 4, 0.8
    own = np.where(rng.random(200_000) < accuracy, 0, rng.integers(1, classes, 200_000))
    policy = Answer(classes=classes, epsilon=epsilon)
    answers = policy.answers(policy.release(Seen(np.zeros((len(own), 1, 1)), own, own < 0), noise), None)
    p = math.exp(epsilon) / (math.exp(epsilon) + classes - 1)
    assert (answers == 0).mean() == pytest.approx(accuracy * p + (1 - accuracy) * (1 - p) / (classes - 1), abs=0.004)


@pytest.mark.parametrize("policy", [Answer(classes=4, epsilon=5), FOCUSED])
def test_an_empty_window_releases_a_uniform_draw(noise, policy):
    counts = np.bincount(policy.release(seen(empty=True), noise).values.astype(int), minlength=policy.choices)
    assert stats.chisquare(counts).pvalue > 0.001


def test_off_has_no_answer_for_an_empty_window_and_no_guarantee(noise):
    released = Answer(classes=4, epsilon=None).release(seen(1, empty=True), noise)
    assert (released.values.tolist(), released.guarantee.epsilon) == ([NO_ANSWER], None)


def test_uniform_noise_covers_every_step_and_hides_missing_values(noise):
    values = Noised(name="uniform", epsilon=1, delta=1e-5).release(seen(20_000, np.nan, (4, 4)), noise).values
    # σ = 3.73 at this ε and δ (Balle and Wang, 2018), for 16 values that can each move by 2.
    np.testing.assert_allclose(values.std(axis=0), 3.7306 * 2 * 4, rtol=0.03)


def test_selective_leaves_the_rest_raw_and_claims_nothing_for_the_window(noise):
    released = Noised(name="selective", epsilon=5, delta=1e-5, only=(2,)).release(seen(100, 0.25), noise)
    assert (released.values[:, 0] == 0.25).all(axis=0).tolist() == [True, True, False, True]
    assert released.guarantee.epsilon is None


def test_focused_releases_only_its_bins(noise):
    released = FOCUSED.release(seen(1000, 0.2), noise)
    columns = FOCUSED.columns(released, "abcd")
    assert {name: stats.mode(bins).mode for name, bins in columns.items()} == {"b_bin": 1, "c_bin": 1}
    assert stats.mode(FOCUSED.answers(released, None)).mode == 2


def test_focused_cuts_between_the_classes_and_skips_a_useless_column():
    centres = np.r_[EDGES - 1 / 16, 15 / 16]
    telling = stats.norm.pdf(centres, np.array([[-0.5], [0], [0.5]]), 0.1)
    shares = np.array([np.ones((3, 16)), telling])
    policy = design(Profile(np.array([7, 3]), shares / shares.sum(axis=2, keepdims=True)), 5)
    assert (policy.cuts, policy.decode) == ({3: (-0.25, 0.25)}, (0, 1, 2))


def test_a_lasting_state_is_recovered_from_a_run_of_answers(noise):
    classes = np.array(["none", "low", "medium", "high"])
    truth = np.tile(np.repeat([0, 0, 1, 3], 60), 10)
    answers = classes[noise.respond(truth, 4, 1)]
    found = gazeveil.recover(answers.tolist(), classes.tolist(), epsilon=1, lasts=60)
    assert (answers == classes[truth]).mean() < 0.5
    assert (found.states["state"].to_numpy() == classes[truth]).mean() > 0.7
    assert (
        (np.abs(found.shares["share"].to_numpy() - [0.5, 0.25, 0, 0.25])) < 3 * found.shares["error"].to_numpy()
    ).all()
