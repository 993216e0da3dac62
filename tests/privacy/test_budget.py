import math

import numpy as np
import pytest
from scipy.stats import norm

from gazeveil import Guarantee
from gazeveil.privacy.budget import Budget, Query, pld_epsilon, rdp_epsilon, solve
from gazeveil.privacy.noise import Noise


def test_the_accountants_give_published_values():
    plan = (Query("x", 1, steps=2000, sampling_rate=0.0256, sigma=1.1),)
    assert pld_epsilon(plan, 1e-5) == pytest.approx(6.234, abs=0.01)
    assert rdp_epsilon(plan, 1e-5) == pytest.approx(6.793, abs=0.03)


@pytest.mark.parametrize("epsilon", [0.1, 1, 5, 20])
def test_solved_noise_meets_the_closed_form(epsilon):
    plan = solve((Query("a", 0.2), Query("b", 1.8, steps=24)), epsilon, 1e-5)
    mu = math.sqrt(sum(query.steps / query.sigma**2 for query in plan))
    # Dong, Roth and Su (2022), corollary 2.13.
    delta = norm.cdf(-epsilon / mu + mu / 2) - math.exp(epsilon) * norm.cdf(-epsilon / mu - mu / 2)
    assert 0.999e-5 < delta <= 1e-5
    assert plan[0].sigma ** -2 / mu**2 == pytest.approx(0.1)


def test_sampling_lowers_the_noise_and_spends_the_budget():
    full, sampled = (solve((Query("a", 0.1), Query("b", 0.9, 80, rate)), 3, 1e-5) for rate in (1, 0.25))
    assert sampled[1].sigma < 0.3 * full[1].sigma
    assert 2.98 < pld_epsilon(sampled, 1e-5) <= 3 < rdp_epsilon(sampled, 1e-5)


def test_a_budget_refuses_what_its_plan_does_not_cover(noise):
    budget = Budget(Guarantee(1, 1e-5), noise)
    budget.adopt((Query("a", 1),))
    budget.release("a", np.zeros(1))
    for purpose in ("a", "b"):
        with pytest.raises(RuntimeError, match="no step left"):
            budget.release(purpose, np.zeros(1))


@pytest.mark.parametrize("odd", [1e30, np.nan, np.inf, 1e-200])
def test_one_unit_moves_a_sum_by_one_at_most(odd, rng):
    def total(contributions):
        budget = Budget(Guarantee(100, 1e-5), Noise(np.random.default_rng(0).bytes))
        budget.adopt((Query("a", 1),))
        return budget.sum("a", contributions, (3,))

    others = list(rng.normal(size=(5, 3)))
    assert np.linalg.norm(total([*others, np.full(3, odd)]) - total(others)) <= 1.002


def test_a_choice_leaves_only_the_rest_for_the_plan(noise):
    budget = Budget(Guarantee(1, 1e-5), noise)
    budget.choose("first", 0.25, [], np.zeros(2))
    with pytest.raises(RuntimeError, match="left"):
        budget.choose("second", 0.8, [], np.zeros(2))
    budget.adopt((Query("a", 1),))
    assert pld_epsilon(budget.plan, 1e-5) == pytest.approx(0.75, abs=1e-4)
    with pytest.raises(RuntimeError, match="left"):
        budget.choose("second", 0.01, [], np.zeros(2))
