"""Identity as a learned embedding, in the manner of Eye Know You Too (Lohr and Komogortsev, 2022).

The loss is theirs: multi-similarity plus a tenth of cross-entropy. On samples the network is their
densely connected stack of dilated convolutions, narrower and shorter so that it trains on a CPU. On
features it is a two-layer perceptron. A probe is scored by its cosine to each person's mean.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from gazeveil.attacks.classifiers import Scorer
from gazeveil.core.arrays import Floats, Ints
from gazeveil.networks.layers import Params, Tape, initial_params, normalise
from gazeveil.networks.training import cross_entropy, outputs

_SIZE = 32
_PEOPLE, _EACH = 16, 4
_CROP = 96
_ALPHA, _BETA, _MARGIN = 2.0, 50.0, 0.5


@dataclass(frozen=True)
class _Encoder:
    """The embedding, followed by a logit for each person."""

    people: int

    def __call__(self, tape: Tape, x: Array) -> Array:
        if len(x) == 1:
            pooled = jnp.maximum(tape.dense("hidden", x, 96, gain=1.4), 0)
        else:
            for dilation in (1, 2, 4, 8, 16):
                grown = tape.convolve(f"conv{dilation}", x, 16, 3, dilation, dilation)
                x = jnp.concatenate([x, jnp.maximum(normalise(grown), 0)], axis=1)
            pooled = jnp.concatenate([x.mean(axis=0), jnp.sqrt(x.var(axis=0) + 1e-4)])[None]
        embedded = tape.dense("embed", pooled, _SIZE)
        return jnp.concatenate([embedded, tape.dense("who", embedded, self.people)], axis=1)[0]


def _loss(encoder: _Encoder, params: Params, x: Array, who: Array) -> Array:
    embedded, logits = jnp.split(jax.vmap(lambda example: encoder(Tape(params), example))(x), [_SIZE], axis=1)
    unit = embedded / jnp.sqrt((embedded**2).sum(axis=1, keepdims=True) + 1e-9)
    excess, same = unit @ unit.T - _MARGIN, who[:, None] == who
    pull = jnp.log1p(jnp.where(same & ~jnp.eye(len(who), dtype=bool), jnp.exp(-_ALPHA * excess), 0).sum(axis=1))
    push = jnp.log1p(jnp.where(same, 0, jnp.exp(_BETA * excess)).sum(axis=1))
    return jnp.mean(pull / _ALPHA + push / _BETA + 0.1 * jax.vmap(cross_entropy)(logits, who))


@partial(jax.jit, static_argnums=0)
def _train(encoder: _Encoder, params: Params, batches: Array, who: Array) -> Params:
    optimiser = optax.adamw(optax.cosine_onecycle_schedule(len(batches), 0.01, 0.3), weight_decay=0.05)

    def step(carry: tuple[Params, Any], batch: tuple[Array, Array]) -> tuple[tuple[Params, Any], None]:
        params, state = carry
        updates, state = optimiser.update(jax.grad(_loss, 1)(encoder, params, *batch), state, params)
        return (optax.apply_updates(params, updates), state), None

    return jax.lax.scan(step, (params, optimiser.init(params)), (batches, who))[0][0]


def embedding(gallery: Floats, who: Ints, classes: int) -> Scorer:
    """From (examples, columns) features or (examples, samples, channels) signals."""

    def shaped(x: Floats) -> Floats:
        return x[:, None] if x.ndim == 2 else x

    gallery, rng = shaped(gallery), np.random.default_rng(0)
    steps = max(150 if gallery.shape[1] == 1 else 400, 4 * classes)
    people = np.array([np.resize(rng.permutation(classes), _PEOPLE) for _ in range(steps)]).repeat(_EACH, axis=1)
    counts = np.bincount(who)
    rows = np.argsort(who, kind="stable")[np.cumsum(counts)[people] - 1 - rng.integers(counts[people])]
    length = min(_CROP, gallery.shape[1])
    crops = rng.integers(gallery.shape[1] - length + 1, size=(*rows.shape, 1)) + np.arange(length)
    encoder = _Encoder(classes)
    params = _train(encoder, initial_params(encoder, gallery.shape[1:], 0), gallery[rows[..., None], crops], people)

    def embed(x: Floats) -> Floats:
        return _unit(outputs(encoder, params, shaped(x))[:, :_SIZE])

    centroids = _unit(np.eye(classes)[who].T @ embed(gallery))
    return lambda x: embed(x) @ centroids.T


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9))
