"""Layers over one example. Every weight belongs to a matrix product that a `Tape` records.

That is what makes private training fast: a layer's gradient for one example is the product of its
recorded input and the gradient at its output, so it never has to be formed to be clipped.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from gazeveil.networks.recurrence import lstm_states

#: A (weights, bias) pair per layer.
Params = dict[str, tuple[Any, Any]]


@dataclass
class Tape:
    """One pass through a network."""

    params: Params
    #: Zeros added to each layer's output; the gradient with respect to them is that at the output.
    taps: dict[str, Array] | None = None
    dropout_key: Array | None = None
    #: Draws the weights that `params` lacks.
    initialiser: np.random.Generator | None = None
    inputs: dict[str, Array] = field(default_factory=dict)
    outputs: dict[str, Array] = field(default_factory=dict)

    def _weights(self, name: str, fan_in: int, fan_out: int, gain: float) -> tuple[Array, Array]:
        if self.initialiser is not None:
            weights = self.initialiser.normal(0, gain / np.sqrt(fan_in), (fan_in, fan_out))
            self.params[name] = (weights.astype(np.float32), np.zeros(fan_out, np.float32))
        return self.params[name]

    def _tapped(self, name: str, output: Array) -> Array:
        self.outputs[name] = output
        return output if self.taps is None else output + self.taps[name]

    def dense(self, name: str, x: Array, width: int, gain: float = 1.0) -> Array:
        """An affine map of the last axis. `gain` scales the initial weights."""
        weights, bias = self._weights(name, x.shape[-1], width, gain)
        self.inputs[name] = x
        return self._tapped(name, x @ weights + bias)

    def convolve(self, name: str, x: Array, filters: int, kernel: int, padding: int, dilation: int = 1) -> Array:
        """A convolution along (steps, channels), as a matrix product: `vmap` is slow on JAX's own."""
        padded = jnp.pad(x, ((padding, padding), (0, 0)))
        steps = len(padded) - (kernel - 1) * dilation
        patches = jnp.concatenate([padded[k * dilation : k * dilation + steps] for k in range(kernel)], axis=1)
        return self.dense(name, patches, filters, gain=1.4)

    def lstm(self, name: str, x: Array, width: int) -> Array:
        """The hidden state after each of (steps, channels)."""
        weights, bias = self._weights(name, x.shape[-1] + width, 4 * width, gain=2.0)
        tap = self._tapped(name, jnp.zeros((len(x), 4 * width)))
        # Forget gates start open.
        hidden: Array = lstm_states(x, weights, bias + np.repeat(np.array([0, 0, 1, 0], np.float32), width), tap)
        self.inputs[name] = jnp.concatenate([x, jnp.pad(hidden[:-1], ((1, 0), (0, 0)))], axis=1)
        return hidden

    def dropout(self, x: Array, rate: float) -> Array:
        if self.dropout_key is None:
            return x
        self.dropout_key, key = jax.random.split(self.dropout_key)
        return jnp.where(jax.random.bernoulli(key, rate, x.shape), 0, x / (1 - rate))


#: From a tape and one example to its output. It must be hashable, as compiled code is kept under it.
Network = Callable[[Tape, Array], Array]


def normalise(x: Array) -> Array:
    """Layer normalisation without gain or shift, which the next layer would absorb."""
    centred = x - x.mean(axis=-1, keepdims=True)
    return centred / jnp.sqrt((centred * centred).mean(axis=-1, keepdims=True) + 1e-5)


def softmax(x: Array) -> Array:
    """Over the last axis, in operations that export."""
    raised = jnp.exp(x - jax.lax.stop_gradient(x.max(axis=-1, keepdims=True)))
    return raised / raised.sum(axis=-1, keepdims=True)


def initial_params(network: Network, shape: tuple[int, ...], seed: int) -> Params:
    """Weights for examples of `shape`."""
    tape = Tape({}, initialiser=np.random.default_rng(seed))
    jax.eval_shape(lambda x: network(tape, x), np.zeros(shape, np.float32))
    return tape.params
