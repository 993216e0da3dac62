import jax
import numpy as np
import pytest
from jax.flatten_util import ravel_pytree

from gazeveil.learning.clipping import sum_over_participants, sum_over_windows
from gazeveil.learning.dpsgd import pack
from gazeveil.learning.models import network
from gazeveil.networks.layers import Tape, initial_params
from gazeveil.networks.training import cross_entropy
from gazeveil.privacy.budget import BOUND

MODELS = ["compact", "cnn", "lstm", "transformer"]
LABELS = np.arange(21) % 3


def setting(name):
    rng, net = np.random.default_rng(0), network(name, 3, private=True)
    x = rng.normal(size=(len(LABELS), 1 if name == "compact" else 6, 3)).astype(np.float32)
    params = initial_params(net, x.shape[1:], 0)
    return net, jax.tree.map(lambda p: p + rng.normal(0, 0.05, p.shape).astype(np.float32), params), x


def one_by_one(net, params, x):
    gradient = jax.jit(jax.grad(lambda params, example, label: cross_entropy(net(Tape(params), example), label)))
    return np.array(
        [ravel_pytree(gradient(params, example, label))[0] for example, label in zip(x, LABELS, strict=True)]
    )


def clipped(gradients, clip):
    return (BOUND * gradients / np.maximum(np.linalg.norm(gradients, axis=1, keepdims=True), clip)).sum(axis=0)


def summed(net, params, x, units, per_window, clip):
    blocks = pack(units, LABELS, np.ones(3), per_window)
    return np.array(
        ravel_pytree((sum_over_windows if per_window else sum_over_participants)(net, params, x, LABELS, blocks, clip))[
            0
        ]
    )


@pytest.mark.parametrize("name", MODELS)
def test_clipped_sums_match_a_plain_loop(name):
    net, params, x = setting(name)
    gradients = one_by_one(net, params, x)
    clip = float(np.median(np.linalg.norm(gradients, axis=1)))
    np.testing.assert_allclose(
        summed(net, params, x, list(np.arange(21)[:, None]), True, clip), clipped(gradients, clip), atol=2e-4
    )
    # The first participant spans two blocks. Each has as many windows of every class.
    people = [np.arange(18), np.arange(18, 21)]
    means = np.array([gradients[rows].mean(axis=0) for rows in people])
    np.testing.assert_allclose(summed(net, params, x, people, False, 0.01), clipped(means, 0.01), atol=2e-4)


@pytest.mark.parametrize("name", ["compact", "cnn"])
@pytest.mark.parametrize("per_window", [True, False])
@pytest.mark.parametrize("odd", [1e6, 1e30, np.nan])
def test_any_one_unit_moves_the_sum_by_one_at_most(name, per_window, odd):
    net, params, x = setting(name)
    # Padding points at example 0, so that is the one that must not spread.
    x[0] = odd
    units = list(np.arange(21)[:, None]) if per_window else [np.arange(2), np.arange(2, 21)]
    change = summed(net, params, x, units, per_window, 1.0) - summed(net, params, x, units[1:], per_window, 1.0)
    assert np.linalg.norm(change) <= 1


def test_an_empty_batch_sums_to_zero():
    assert not summed(*setting("compact"), [], True, 1.0).any()
