"""The task models. Each maps one (steps, columns) input to class logits.

The three networks follow section 3.1 of PrivateXR. A row of ready features has no time axis, so they
read it as a sequence with one channel.
"""

from dataclasses import dataclass
from typing import Literal

import jax.numpy as jnp
import numpy as np
from jax import Array

from gazeveil.networks.layers import Network, Tape, normalise, softmax

ModelName = Literal["compact", "cnn", "lstm", "transformer"]
_DROPOUT = 0.15


@dataclass(frozen=True)
class Compact:
    """Multinomial regression on window features, and on `hidden` rectified units beside them."""

    classes: int
    hidden: int = 0

    def __call__(self, tape: Tape, x: Array) -> Array:
        if self.hidden:
            x = jnp.concatenate([x, jnp.maximum(tape.dense("hidden", x, self.hidden), 0)], axis=1)
        return tape.dense("output", x, self.classes, gain=0.0)[0]


def _sequence(x: Array) -> Array:
    return x.T if len(x) == 1 else x


def _head(tape: Tape, x: Array, classes: int) -> Array:
    hidden = jnp.maximum(tape.dense("hidden", tape.dropout(x.reshape(1, -1), _DROPOUT), 64, gain=1.4), 0)
    return tape.dense("output", hidden, classes, gain=0.1)[0]


@dataclass(frozen=True)
class Cnn:
    """Two convolutions of 64 filters and width 10, pooling by 2, and two dense layers."""

    classes: int

    def __call__(self, tape: Tape, x: Array) -> Array:
        x = _sequence(x)
        for layer in range(2):
            x = jnp.maximum(tape.convolve(f"conv{layer}", x, 64, kernel=10, padding=5), 0)
        pairs = x[: len(x) // 2 * 2].reshape(-1, 128)
        return _head(tape, jnp.maximum(pairs[:, :64], pairs[:, 64:]), self.classes)


@dataclass(frozen=True)
class Lstm:
    """Six layers of 128 units, averaged over time, and two dense layers.

    Dropout follows the stack, where the paper has it on the recurrent connections.
    """

    classes: int

    def __call__(self, tape: Tape, x: Array) -> Array:
        x = _sequence(x)
        for layer in range(6):
            x = tape.lstm(f"lstm{layer}", x, 128)
        return _head(tape, x.mean(axis=0), self.classes)


@dataclass(frozen=True)
class Transformer:
    """Sinusoidal positions and encoder blocks of width 64 with 256 hidden units.

    The paper gives neither depth nor heads; these are two and four.
    """

    classes: int

    def __call__(self, tape: Tape, x: Array) -> Array:
        x = tape.dense("embed", _sequence(x), 64)
        steps = len(x)
        angles = np.arange(steps)[:, None] / 10_000 ** np.linspace(0, 1, 32, endpoint=False)
        x = x + np.hstack([np.sin(angles), np.cos(angles)]).astype(np.float32)
        for block in range(2):
            heads = tape.dense(f"attend{block}", x, 3 * 64).reshape(steps, 12, 16).transpose(1, 0, 2)
            weights = softmax(heads[:4] @ heads[4:8].transpose(0, 2, 1) / 4)
            attended = (weights @ heads[8:]).transpose(1, 0, 2).reshape(steps, 64)
            x = normalise(x + tape.dense(f"mix{block}", attended, 64))
            hidden = jnp.maximum(tape.dense(f"widen{block}", x, 256), 0)
            x = normalise(x + tape.dense(f"narrow{block}", hidden, 64))
        return tape.dense("output", tape.dropout(x.mean(axis=0)[None], _DROPOUT), self.classes, gain=0.1)[0]


def network(name: ModelName, classes: int, private: bool) -> Network:
    """Under privacy the compact model has no hidden units: every further weight takes more noise."""
    models: dict[ModelName, Network] = {
        "compact": Compact(classes, hidden=0 if private else 32),
        "cnn": Cnn(classes),
        "lstm": Lstm(classes),
        "transformer": Transformer(classes),
    }
    return models[name]
