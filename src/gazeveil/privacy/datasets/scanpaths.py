"""A recording as a list of events, and samples made anew from such a list.

An event is a saccade and the fixation that it leads to. Pursuit counts as a fixation. Blinks and gaps have no place.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy.ndimage import gaussian_filter1d
from scipy.special import erf

from gazeveil.attention.scanpaths import axes_of
from gazeveil.core import frames
from gazeveil.core.arrays import Floats
from gazeveil.core.channels import describe
from gazeveil.core.errors import InputError, listing
from gazeveil.core.guarantee import Guarantee, ReleasedSamples
from gazeveil.core.recording import Recording
from gazeveil.movement.events.adaptive import classify
from gazeveil.movement.events.gaze import Gaze
from gazeveil.movement.events.glides import without_glides
from gazeveil.movement.events.labels import Event, Labels, spans
from gazeveil.movement.events.table import event_table
from gazeveil.privacy.noise import Noise

#: An event's columns: the fixation's centre and deviation in the gaze's unit, the time that the whole event takes,
#: and the saccade's duration over what is usual for its amplitude.
X, Y, SPREAD, DURATION_S, PACE = range(5)
DURATION_LIMITS_S, PACE_LIMITS = (0.06, 3.0), (0.5, 3.0)
_LEAST_SPREAD_DEG = 0.01
# A fixation's width plus its height is about so many deviations.
_DISPERSION_DEVIATIONS = 8
_DRIFT_S = 0.1
# A longer fixation is cut into equal parts, so that pursuit and turns of the head are followed.
_LONGEST_FIXATION_S = 1.0
# A saccade's speed is a Gaussian over time, cut off at so many deviations either side.
_PROFILE_DEVIATIONS = 2.5


@dataclass(frozen=True, eq=False)
class Scanpath:
    """Raw events. This type never leaves."""

    #: The two channels that the events describe.
    columns: tuple[str, str]
    #: (n, 5)
    events: Floats
    start_s: Floats
    #: 1 for degrees, and nominal for a screen.
    deg_per_unit: float

    @classmethod
    def of(cls, recording: Recording) -> Self:
        gaze = Gaze.of(recording)
        unit, scale = gaze.unit, gaze.deg_per_unit
        x, y = axes_of(unit)
        led = (pl.col("event").shift() == "saccade") & (pl.col("end_s").shift() == pl.col("start_s"))
        table = (
            event_table(without_glides(gaze if gaze.in_head is None else gaze.in_head), _labels(gaze))
            .with_columns(
                saccade_s=pl.when(led).then(pl.col("duration_s").shift()).otherwise(0.0),
                jump=pl.when(led).then(pl.col(f"amplitude_{unit}").shift()),
            )
            .filter(pl.col("event").is_in(["fixation", "pursuit"]), pl.col(x).is_not_null())
        )
        if table.is_empty():
            raise InputError(f"{recording.name} has no fixation to make gaze from. Leave it out.")
        saccade_s = table["saccade_s"].to_numpy()
        pace = np.nan_to_num(saccade_s / _usual_saccade_s(table["jump"].to_numpy() * scale), nan=1.0)
        spread = (table[f"dispersion_{unit}"].to_numpy() / _DISPERSION_DEVIATIONS).clip(_LEAST_SPREAD_DEG / scale)
        duration_s = (table["duration_s"].to_numpy() + saccade_s).clip(*DURATION_LIMITS_S)
        events = np.column_stack(
            [table[x].to_numpy(), table[y].to_numpy(), spread, duration_s, pace.clip(*PACE_LIMITS)]
        )
        frame = "world" if unit == "deg" and not _has_gaze_in_head(recording) else "gaze"
        return cls((f"{frame}_{x}", f"{frame}_{y}"), events, table["start_s"].to_numpy() - saccade_s, scale)


@dataclass(frozen=True)
class Canvas:
    """The coordinates that several scanpaths share."""

    columns: tuple[str, str]
    deg_per_unit: float

    @classmethod
    def of(cls, paths: Sequence[Scanpath]) -> Self:
        if len(kinds := sorted({path.columns[0] for path in paths})) > 1:
            raise InputError(
                f"One task has gaze as {listing(kinds)}, which cannot be mixed. Convert its recordings to one of "
                "those, or protect them apart."
            )
        return cls(paths[0].columns, float(np.mean([path.deg_per_unit for path in paths])))

    @property
    def circular(self) -> bool:
        """x wraps around at ±180°."""
        return describe(self.columns[0]).circular

    def render(
        self, events: Floats, duration_s: float, rate_hz: float, guarantee: Guarantee, noise: Noise
    ) -> ReleasedSamples:
        """Samples on a regular clock, from `events` alone. They must last `duration_s` or longer."""
        time_s = np.arange(max(2, round(duration_s * rate_hz))) / rate_hz
        centres = events[:, :SPREAD].copy()
        if self.circular:
            centres[:, X] = np.unwrap(centres[:, X], period=360)
        jumps = np.diff(centres, axis=0, prepend=centres[:1])
        saccade_s = _usual_saccade_s(np.hypot(*jumps.T) * self.deg_per_unit) * events[:, PACE]
        saccade_s = np.minimum(saccade_s, events[:, DURATION_S])
        start_s = np.append(0.0, events[:-1, DURATION_S].cumsum())
        at = np.searchsorted(start_s, time_s, side="right") - 1
        phase = ((time_s - start_s[at]) / saccade_s[at]).clip(max=1)
        reach = _PROFILE_DEVIATIONS / math.sqrt(2)
        ahead = (1 - erf((2 * phase - 1) * reach) / erf(reach)) / 2
        spread = events[at, SPREAD] - ahead * np.diff(events[:, SPREAD], prepend=events[0, SPREAD])[at]
        x, y = (centres[at] - ahead[:, None] * jumps[at] + spread[:, None] * _drift(len(at), rate_hz, noise)).T
        axes = zip(self.columns, (frames.wrap_deg(x) if self.circular else x, y), strict=True)
        channels = {name: axis.clip(describe(name).low, describe(name).high) for name, axis in axes}
        return ReleasedSamples(time_s, channels, guarantee)


def _labels(gaze: Gaze) -> Labels:
    """All slow movement as fixations, whose parts are told apart by calling every second one pursuit."""
    labels = classify(gaze)
    slow = ~np.isin(labels, (Event.NONE, Event.SACCADE, Event.BLINK))
    first, after = spans(slow, gaze.breaks)
    parts_per_sample = np.ceil(gaze.durations_s(first, after) / _LONGEST_FIXATION_S) / (after - first)
    part = (np.flatnonzero(slow) - first.repeat(after - first)) * parts_per_sample.repeat(after - first)
    labels[slow] = np.where(part % 2 < 1, Event.FIXATION, Event.PURSUIT)
    return labels


def _has_gaze_in_head(recording: Recording) -> bool:
    names = recording.channels.keys() & {"gaze_yaw_deg", "left_yaw_deg", "right_yaw_deg"}
    return any(np.isfinite(recording.channels[name]).any() for name in names)


def _usual_saccade_s(amplitude_deg: Floats) -> Floats:
    """A linear main sequence."""
    return 0.021 + 0.0022 * amplitude_deg


def _drift(samples: int, rate_hz: float, noise: Noise) -> Floats:
    """(samples, 2) standard normal values that change smoothly. Independent ones would look like saccades."""
    width = _DRIFT_S * rate_hz
    reach = math.ceil(4 * width)
    kernel = gaussian_filter1d(np.eye(1, 2 * reach + 1, reach)[0], width, mode="constant")
    white = noise.gaussian(np.zeros((2, samples + 2 * reach)), 1.0)
    return np.column_stack([np.convolve(axis, kernel / np.linalg.norm(kernel), "valid") for axis in white])
