"""Recordings cut into windows on a fixed clock and resampled.

A window is made from its own samples alone, so what is released for it says nothing of its neighbours.
"""

import math
from dataclasses import dataclass

import numpy as np

from gazeveil.core import frames
from gazeveil.core.arrays import Bools, Floats
from gazeveil.core.channels import describe
from gazeveil.core.errors import InputError
from gazeveil.core.recording import Recording
from gazeveil.movement.cleaning import EYES_OF, clean

#: The rates that windows are resampled to.
RATES_HZ = (1.0, 2.0, 5.0, 10.0, 20.0, 30.0, 60.0)
_EMPTY_SHARE = 0.1


@dataclass(frozen=True)
class Windowing:
    channels: tuple[str, ...]
    rate_hz: float
    window_s: float

    @property
    def shape(self) -> tuple[int, int]:
        """Samples and channels in a window."""
        return round(self.window_s * self.rate_hz), len(self.channels)

    def starts_s(self, start_s: float, end_s: float) -> Floats:
        """When each whole window inside a span starts."""
        # The allowance is for clocks that were rounded when written.
        return start_s + self.window_s * np.arange(math.floor((end_s - start_s + 1e-3) / self.window_s))

    def check_rate(self, recording: Recording, remedy: str) -> None:
        """Refuses a recording whose speeds and events would mostly be made up by interpolation."""
        if recording.rate_hz < 0.7 * self.rate_hz:
            raise InputError(
                f"{recording.name} is sampled at {recording.rate_hz:.3g} Hz, too slowly for windows at "
                f"{self.rate_hz:g} Hz. {remedy}"
            )

    def cut(self, recording: Recording, starts_s: Floats) -> Floats:
        """(windows, samples, channels), with NaN in gaps too long to interpolate."""
        windows = np.empty((len(starts_s), *self.shape), np.float32)
        for place, name in enumerate(self.channels):
            if name in recording.channels or name not in EYES_OF:
                windows[:, :, place] = self._resample(recording, name, starts_s)
                continue
            left, right = (self._resample(recording, eye, starts_s) for eye in EYES_OF[name])
            # One eye stands in only for a whole window, or gaze would jump by half the vergence.
            no_left, no_right = (np.isnan(eye).all(axis=1, keepdims=True) for eye in (left, right))
            windows[:, :, place] = np.where(no_left, right, np.where(no_right, left, (left + right) / 2))
        return windows

    def _resample(self, recording: Recording, name: str, starts_s: Floats) -> Floats:
        grid_s = starts_s[:, None] + np.arange(self.shape[0]) / self.rate_hz
        values, channel = clean(recording, name), describe(name)
        time_s, values = recording.time_s[np.isfinite(values)], values[np.isfinite(values)]
        if not len(values):
            return grid_s * np.nan
        gap_s, circular = max(channel.max_gap_s, 1.5 / self.rate_hz), channel.circular
        first, end = np.searchsorted(time_s, [starts_s - 1e-9, starts_s + self.window_s - 1e-9])[:, :, None]
        following = np.searchsorted(time_s, grid_s)
        before, after = (np.minimum(np.maximum(index, first), end - 1).clip(0) for index in (following - 1, following))
        span_s = time_s[after] - time_s[before]
        share = np.divide(grid_s - time_s[before], span_s, out=np.zeros_like(span_s), where=span_s > 0)
        change = values[after] - values[before]
        result = values[before] + share * (frames.wrap_deg(change) if circular else change)
        # Beside a gap or the window's edge, a sample stands for half a period either way.
        nearest = np.where(share < 0.5, before, after)
        bridged = (span_s > 0) & (span_s <= gap_s)
        close = np.abs(time_s[nearest] - grid_s) <= 0.5 / self.rate_hz
        result = np.where(bridged, result, np.where(close & (end > first), values[nearest], np.nan))
        return frames.wrap_deg(result) if circular else result


def resampling_rate_hz(native_hz: float) -> float:
    """The highest of the fixed rates that a device of this rate can fill."""
    return max((rate for rate in RATES_HZ if rate <= 1.1 * native_hz), default=RATES_HZ[0])


def are_empty(windows: Floats) -> Bools:
    """Windows in which no channel was measured for a tenth of the time."""
    return np.asarray(np.isfinite(windows).mean(axis=1).max(axis=1) < _EMPTY_SHARE)
