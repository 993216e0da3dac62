"""An LSTM layer, with its backward pass written out.

Differentiating the scan itself would add up the weights' gradient inside the loop. Here it is one
product afterwards, and each gate is kept in an array of its own, which XLA vectorises.
"""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

_Saved = tuple[Array, list[Array], Array]


@jax.jit
def lstm_states(x: Array, weights: Array, bias: Array, tap: Array) -> Array:
    """Gates are in ONNX's order: input, output, forget, cell. The exporter knows this function by name."""
    channels = x.shape[1]
    return _recur(x @ weights[:channels] + bias + tap, weights[channels:])


def _forward(driven: Array, weights: Array) -> tuple[Array, _Saved]:
    # A sigmoid is a scaled tanh, so one pass activates all four gates.
    scale = np.repeat(np.array([0.5, 0.5, 0.5, 1], np.float32), len(weights))

    def step(state: tuple[Array, Array], drive: Array) -> tuple[tuple[Array, Array], tuple[Array, list[Array]]]:
        hidden, before = state
        gates = jnp.tanh((drive + hidden @ weights) * scale) * scale + (1 - scale)
        entry, exit_, forget, candidate = jax.lax.optimization_barrier(jnp.split(gates, 4))
        cell = forget * before + entry * candidate
        squashed = jnp.tanh(cell)
        return (exit_ * squashed, cell), (exit_ * squashed, [entry, exit_, forget, candidate, before, squashed])

    rest = jnp.zeros(len(weights))
    hidden, kept = jax.lax.scan(step, (rest, rest), driven)[1]
    return hidden, (hidden, kept, weights)


def _backward(saved: _Saved, slopes: Array) -> tuple[Array, Array]:
    hidden, kept, weights = saved
    transposed = jax.lax.optimization_barrier(weights.T)

    def step(later: tuple[Array, Array], inputs: list[Array]) -> tuple[tuple[Array, Array], Array]:
        slope, entry, exit_, forget, candidate, before, squashed = inputs
        at_hidden = slope + later[0]
        at_cell = later[1] + at_hidden * exit_ * (1 - squashed**2)
        at_sums = jnp.concatenate(
            [
                at_cell * candidate * entry * (1 - entry),
                at_hidden * squashed * exit_ * (1 - exit_),
                at_cell * before * forget * (1 - forget),
                at_cell * entry * (1 - candidate**2),
            ]
        )
        return (at_sums @ transposed, at_cell * forget), at_sums

    rest = jnp.zeros(len(weights))
    at_sums = jax.lax.scan(step, (rest, rest), [slopes, *kept], reverse=True)[1]
    return at_sums, hidden[:-1].T @ at_sums[1:]


@jax.custom_vjp
def _recur(driven: Array, weights: Array) -> Array:
    return _forward(driven, weights)[0]


_recur.defvjp(_forward, _backward)
