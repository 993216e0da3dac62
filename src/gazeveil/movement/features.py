"""A resampled window as a model's input: one row of features, or a short sequence of signals."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from gazeveil.core.arrays import Floats
from gazeveil.movement.measures import Measure, Statistic, measures
from gazeveil.movement.windows import Windowing
from gazeveil.networks.export import export
from gazeveil.networks.inference import Graph

MAX_STEPS = 60


@dataclass(frozen=True)
class Featuriser:
    """With `sequence`, each plain signal's mean in up to 60 steps. Without, every measure once."""

    windowing: Windowing
    sequence: bool = False

    def _measures(self, window: Array) -> list[Measure]:
        channels = {name: window[:, place] for place, name in enumerate(self.windowing.channels)}
        found = measures(channels, self.windowing.rate_hz)
        if self.sequence:
            return [measure for measure in found if measure.statistic == "mean" and measure.per is None]
        return sorted(found, key=lambda measure: (measure.statistic, measure.per is None))

    @cached_property
    def traits(self) -> dict[str, bool]:
        """Each column's name, and whether it is known to carry identity."""
        found: dict[str, bool] = {}
        jax.eval_shape(
            lambda window: found.update((m.name, m.trait) for m in self._measures(window)),
            np.zeros(self.windowing.shape, np.float32),
        )
        return found

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.traits)

    def of_window(self, window: Array) -> Array:
        """(samples, channels) to (steps, columns)."""
        found = self._measures(window)
        per_step = -(-len(window) // MAX_STEPS) if self.sequence else len(window)
        parts = []
        for statistic, ratio in dict.fromkeys((m.statistic, m.per is not None) for m in found):
            alike = [m for m in found if (m.statistic, m.per is not None) == (statistic, ratio)]
            values = _statistic(statistic, _steps([m.signal for m in alike], per_step), alike)
            if ratio:
                counts = _mean(_steps([m.per for m in alike if m.per is not None], per_step))
                values = jnp.where(counts > 0, values / counts, jnp.nan)
            parts.append(values)
        values = jnp.concatenate(parts).T
        logarithmic = np.array([m.floor is not None and m.statistic != "typical" for m in found])
        scaled = values / np.array([m.unit for m in found], np.float32)
        return jnp.where(logarithmic, jnp.log(values + _floors(found)), scaled)

    @cached_property
    def _graph(self) -> Graph:
        return Graph(export(lambda window: {"features": self.of_window(window)}, "window", self.windowing.shape))

    def __call__(self, windows: Floats) -> Floats:
        """(n, samples, channels) to (n, steps, columns), through the graph that a bundle ships."""
        return self._graph(windows, "features")


def _floors(found: Sequence[Measure]) -> Floats:
    return np.array([measure.floor or 0 for measure in found], np.float32)


def _steps(signals: Sequence[Array], per_step: int) -> Array:
    """(signals, steps, samples per step)."""
    steps = len(signals[0]) // per_step
    return jnp.concatenate(signals).reshape(len(signals), -1)[:, : steps * per_step].reshape(-1, steps, per_step)


def _mean(x: Array) -> Array:
    """Over the samples that are there; NaN if there is none."""
    missing = jnp.isnan(x)
    return jnp.where(missing, 0, x).sum(axis=-1) / (~missing).astype(jnp.float32).sum(axis=-1)


def _statistic(statistic: Statistic, x: Array, alike: Sequence[Measure]) -> Array:
    if statistic == "mean":
        return _mean(x)
    if statistic == "typical":
        # The geometric mean: like a median, it passes over brief peaks, and it needs no sorting.
        return _mean(jnp.log(x + _floors(alike)[:, None, None]))
    if statistic == "peak":
        return jnp.where(jnp.isnan(x), 0, x).max(axis=-1) + 0 * _mean(x)
    centred = x - _mean(x)[..., None]
    if statistic == "spread":
        return jnp.sqrt(_mean(centred * centred))
    # The least-squares change over the whole window.
    time = 0 * x + np.linspace(0, 1, x.shape[-1], dtype=np.float32)
    time = time - _mean(time)[..., None]
    return _mean(centred * time) / _mean(time * time)
