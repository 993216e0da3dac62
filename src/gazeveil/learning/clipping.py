"""Sums of clipped gradients, per window or per participant.

Either sum has sensitivity 1: each unit's gradient g enters as g / max(‖g‖, clip), scaled by at most 1,
and one that is not finite enters as zero. Examples come in blocks of a fixed size and the number of
blocks is a run-time value, so one compilation serves every fold and every sampled batch.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from gazeveil.core.arrays import Bools, Floats, Ints
from gazeveil.networks.layers import Network, Params, Tape
from gazeveil.networks.training import cross_entropy
from gazeveil.privacy.budget import BOUND


class Blocks(NamedTuple):
    """The first `used` rows of each array count."""

    #: (blocks, size) indices of examples.
    rows: Ints
    #: (blocks, size): each example's weight within its participant, or its scale after clipping if it is
    #: itself the unit. Padding has 0.
    weights: Floats
    #: (blocks,): whether a participant ends here, and their scale after clipping.
    closes: Bools
    scales: Floats
    used: int


# A GPU's default matrix products round to about 1e-3, which would let a gradient past its bound.
_in_full_precision: Callable[[Callable[..., Params]], Callable[..., Params]] = jax.default_matmul_precision("highest")


def _factor(squared_norm: Array, clip: float) -> Array:
    return jnp.where(jnp.isfinite(squared_norm), BOUND / jnp.maximum(jnp.sqrt(squared_norm), clip), 0)


def _finite(x: Array) -> Array:
    return jnp.where(jnp.isfinite(x), x, 0)


@partial(jax.jit, static_argnums=0)
@_in_full_precision
def sum_over_participants(
    network: Network, params: Params, x: Array, labels: Array, blocks: Blocks, clip: float
) -> Params:
    """A participant's gradient is that of their weighted loss. It builds up over their blocks."""

    def loss(params: Params, rows: Array, weights: Array) -> Array:
        # Padding points at somebody's example, whose NaN a weight of zero would not remove.
        examples = jnp.where(weights[:, None, None] > 0, x[rows], 0)
        losses = jax.vmap(lambda e, label: cross_entropy(network(Tape(params), e), label))(examples, labels[rows])
        return weights @ losses

    def add(block: Array, sums: tuple[Params, Params]) -> tuple[Params, Params]:
        rows, weights, closes, scale = (jnp.asarray(part)[block] for part in blocks[:4])
        own = jax.tree.map(jnp.add, sums[0], jax.grad(loss)(params, rows, weights))
        factor = closes * scale * _factor(sum(jnp.vdot(g, g) for g in jax.tree.leaves(own)) + jnp.zeros(()), clip)
        total = jax.tree.map(lambda t, g: t + factor * _finite(g), sums[1], own)
        return jax.tree.map(lambda g: jnp.where(closes, 0, g), own), total

    zeros = jax.tree.map(jnp.zeros_like, params)
    total: Params = jax.lax.fori_loop(0, blocks.used, add, (zeros, zeros))[1]
    return total


@partial(jax.jit, static_argnums=0)
@_in_full_precision
def sum_over_windows(network: Network, params: Params, x: Array, labels: Array, blocks: Blocks, clip: float) -> Params:
    """One backward pass gives both the norms and the sum (book-keeping; Bu et al., 2023)."""
    shapes = Tape(params)
    jax.eval_shape(lambda example: network(shapes, example), x[0])
    taps = {name: jnp.zeros(output.shape) for name, output in shapes.outputs.items()}

    def loss(taps: dict[str, Array], example: Array, label: Array) -> tuple[Array, dict[str, Array]]:
        tape = Tape(params, taps)
        return cross_entropy(network(tape, example), label), tape.inputs

    def add(block: Array, total: Params) -> Params:
        rows, scales = jnp.asarray(blocks.rows)[block], jnp.asarray(blocks.weights)[block]
        slopes, inputs = jax.vmap(jax.grad(loss, has_aux=True), (None, 0, 0))(taps, x[rows], labels[rows])
        layers = {name: _LayerGradients(inputs[name], slopes[name]) for name in params}
        factors = scales * _factor(sum(layer.squared_norms() for layer in layers.values()) + jnp.zeros(()), clip)
        summed = {name: layer.weighted_sum(factors) for name, layer in layers.items()}
        result: Params = jax.tree.map(jnp.add, total, summed)
        return result

    total: Params = jax.lax.fori_loop(0, blocks.used, add, jax.tree.map(jnp.zeros_like, params))
    return total


class _LayerGradients:
    """Each example's gradient of one layer, from its (examples, steps, width) inputs and output slopes."""

    def __init__(self, inputs: Array, slopes: Array) -> None:
        self._inputs, self._slopes = inputs, slopes
        self._biases = slopes.sum(axis=1)
        _, steps, fan_in = inputs.shape
        fan_out = slopes.shape[2]
        # A wide layer's norms are cheaper to get from products between steps than from the gradients.
        ghost = 2 * steps * (fan_in + fan_out) < fan_in * fan_out
        self._weights = None if ghost else jnp.einsum("bti,bto->bio", inputs, slopes)

    def squared_norms(self) -> Array:
        if self._weights is None:
            grams = [jnp.einsum("bsi,bti->bst", part, part) for part in (self._inputs, self._slopes)]
            # Terms that cancel leave a rounding error in proportion to their own size.
            terms = grams[0] * grams[1]
            weights = (terms + 1e-5 * jnp.abs(terms)).sum(axis=(1, 2))
        else:
            weights = jnp.square(self._weights).sum(axis=(1, 2))
        return weights + jnp.square(self._biases).sum(axis=1)

    def weighted_sum(self, factors: Array) -> tuple[Array, Array]:
        def weighted(x: Array) -> Array:
            return _finite(x * factors.reshape(-1, *[1] * (x.ndim - 1)))

        if self._weights is None:
            weights = jnp.einsum("bti,bto->io", _finite(self._inputs), weighted(self._slopes))
        else:
            weights = weighted(self._weights).sum(axis=0)
        return weights, weighted(self._biases).sum(axis=0)
