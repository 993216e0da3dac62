"""DP-SGD (Abadi et al., 2016), with a participant or a window as the unit.

Nothing here depends on how many units there are. A step has a set length in the direction of the noisy
sum, so that sum is divided by the constant 1, and steps and sampling rates are fixed. When noise
dominates, the signal's share of a step shrinks with it, so one schedule serves every ε.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array
from jax.flatten_util import ravel_pytree

from gazeveil.core.arrays import Floats, Ints
from gazeveil.learning.clipping import Blocks, sum_over_participants, sum_over_windows
from gazeveil.networks.layers import Network, Params
from gazeveil.privacy.budget import Budget

GRADIENTS = "training"
# A participant's gradient is in effect normalised: with few people, each must use all their weight.
_CLIP = {"participant": 0.01, "window": 1.0}


@dataclass(frozen=True)
class Descent:
    steps: int
    sampling_rate: float
    #: The first step's length. The last is a quarter as long.
    rate: float

    @property
    def optimiser(self) -> Any:
        schedule = optax.linear_schedule(self.rate, 0.25 * self.rate, self.steps)
        return optax.chain(optax.normalize_by_update_norm(), optax.sgd(schedule))


@partial(jax.jit, static_argnums=0)
def _update(descent: Descent, params: Params, state: Any, gradient: Array) -> tuple[Params, Any]:
    updates, state = descent.optimiser.update(ravel_pytree(params)[1](gradient), state, params)
    return optax.apply_updates(params, updates), state


def train(
    network: Network,
    params: Params,
    descent: Descent,
    x: Floats,
    labels: Ints,
    units: list[Ints],
    class_weights: Floats,
    budget: Budget,
) -> Params:
    """Trains on `units`, each the indices of one unit's examples. `class_weights` are at most 1."""
    unit = budget.guarantee.unit
    summed = sum_over_windows if unit == "window" else sum_over_participants
    state = descent.optimiser.init(params)
    examples, classes = jnp.asarray(x), jnp.asarray(labels)
    blocks = None
    for _ in range(descent.steps):
        if blocks is None or descent.sampling_rate < 1:
            batch = [units[place] for place in np.flatnonzero(budget.sample(GRADIENTS, len(units)))]
            blocks = jax.device_put(pack(batch, labels, class_weights, per_window=unit == "window"))
        total = summed(network, params, examples, classes, blocks, _CLIP[unit])
        noisy = budget.release(GRADIENTS, np.concatenate([np.ravel(g) for g in jax.tree.leaves(total)]))
        params, state = _update(descent, params, state, noisy.astype(np.float32))
    return params


def pack(units: list[Ints], labels: Ints, class_weights: Floats, per_window: bool) -> Blocks:
    """Lays units out in blocks. Each of a participant's classes weighs the same within their gradient."""
    # Small blocks stay in the processor's cache.
    size = 8 if per_window else 16
    groups = [np.concatenate(units)] if per_window and units else units
    needed = sum(-(-len(group) // size) for group in groups)
    # Room in powers of two keeps the shapes, and so the compiled code, the same from call to call.
    room = 1 << max(needed, 4 * len(labels) // size, 1).bit_length()
    rows, weights = np.zeros((room, size), np.int32), np.zeros((room, size), np.float32)
    closes, scales = np.zeros(room, bool), np.zeros(room, np.float32)
    block = 0
    for group in groups:
        own, span = labels[group], slice(block * size, block * size + len(group))
        counts = np.bincount(own)
        rows.flat[span] = group
        weights.flat[span] = class_weights[own] if per_window else 1 / (counts[own] * np.count_nonzero(counts))
        block += -(-len(group) // size)
        closes[block - 1], scales[block - 1] = True, class_weights[own].max()
    return Blocks(rows, weights, closes, scales, needed)
