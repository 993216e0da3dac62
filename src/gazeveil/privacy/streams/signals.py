"""The signals that stream mechanisms handle. Any other column is dropped."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from gazeveil.core.frames import HEAD_ANGLES

Kind = Literal["gaze", "head", "position", "body", "pupil", "openness", "physiology"]


@dataclass(frozen=True)
class Signal:
    """Channels that move together. Everything about it is public."""

    kind: Kind
    channels: tuple[str, ...]
    #: What counts as one degree of gaze does. Mechanisms work in these units, from the centre.
    unit: float
    centre: tuple[float, ...]


# Screen coordinates have no known geometry. Their units are those of an ordinary monitor.
_GAZES = (
    # Eyes rest a little below straight ahead.
    Signal("gaze", ("gaze_yaw_deg", "gaze_pitch_deg"), 1, (0, -4)),
    Signal("gaze", ("world_yaw_deg", "world_pitch_deg"), 1, (0, 0)),
    Signal("gaze", ("gaze_x_norm", "gaze_y_norm"), 0.02, (0.5, 0.5)),
    Signal("gaze", ("gaze_x_px", "gaze_y_px"), 40, (960, 540)),
)
_OTHERS = (
    Signal("head", HEAD_ANGLES, 1, (0, 0, 0)),
    Signal("position", ("head_x_m", "head_y_m", "head_z_m"), 0.01, (0, 1.6, 0)),
    Signal("body", ("eye_distance_mm",), 0.25, (63,)),
    Signal("pupil", ("left_pupil_mm", "right_pupil_mm"), 0.05, (4, 4)),
    Signal("openness", ("left_openness", "right_openness"), 0.02, (1, 1)),
    Signal("physiology", ("eda_us",), 0.1, (5,)),
    Signal("physiology", ("heart_rate_bpm",), 1, (75,)),
)


def signals_of(channels: Collection[str]) -> tuple[Signal, ...]:
    """One gaze, since a second could be averaged with it to remove noise, and the rest as far as they are there."""
    found = [next((gaze for gaze in _GAZES if set(gaze.channels) <= set(channels)), None)]
    for signal in _OTHERS:
        centres = {name: at for name, at in zip(signal.channels, signal.centre, strict=True) if name in channels}
        found.append(Signal(signal.kind, tuple(centres), signal.unit, tuple(centres.values())) if centres else None)
    return tuple(filter(None, found))
