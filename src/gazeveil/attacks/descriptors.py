"""What an attacker measures in raw windows beyond the task's features: anything that may be personal."""

import numpy as np

from gazeveil.core import frames
from gazeveil.core.arrays import Floats
from gazeveil.core.channels import describe
from gazeveil.movement.windows import Windowing


def changes(windows: Floats, windowing: Windowing) -> Floats:
    """Each channel's change from sample to sample, as Eye Know You Too takes velocity."""
    steps = np.diff(windows, axis=1)
    circular = [describe(name).circular for name in windowing.channels]
    steps[:, :, circular] = frames.wrap_deg(steps[:, :, circular])
    return steps


def _mean(x: Floats) -> Floats:
    counts = np.isfinite(x).sum(axis=1)
    return np.asarray(np.nansum(x, axis=1) / np.where(counts > 0, counts, np.nan))


def channel_statistics(windows: Floats, windowing: Windowing) -> Floats:
    """(n, statistics, channels): level, spread, usual and mean speed, sample noise, and loss."""
    steps, level = changes(windows, windowing), _mean(windows)
    spread = np.sqrt(_mean((windows - level[:, None]) ** 2))
    tiny = 1e-6
    usual, noise = (_mean(np.log(np.abs(x) + tiny)) for x in (steps, np.diff(steps, axis=1)))
    speed = np.log(_mean(np.abs(steps)) + tiny)
    return np.stack([level, np.log(spread + tiny), usual, speed, noise, np.isnan(windows).mean(axis=1)], axis=1)
