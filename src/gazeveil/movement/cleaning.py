"""Sample by sample: impossible values become missing, and two eyes give one gaze."""

from collections.abc import Iterable

import numpy as np

from gazeveil.core.arrays import Bools, Floats
from gazeveil.core.channels import describe
from gazeveil.core.recording import Recording


def measured_channels(recording: Recording) -> set[str]:
    """The channels that `clean` can give at least one value for."""
    names = [*recording.channels, "gaze_yaw_deg", "gaze_pitch_deg"]
    return {name for name, values in clean(recording, names).items() if np.isfinite(values).any()}


def clean(recording: Recording, names: Iterable[str]) -> dict[str, Floats]:
    """The named channels. One that the recording lacks is all missing."""
    return {name: _channel(recording, name) for name in names}


def _channel(recording: Recording, name: str) -> Floats:
    if name in recording.channels:
        values, channel = recording.channels[name], describe(name)
        return np.where((values >= channel.low) & (values <= channel.high), values, np.nan)
    if name in ("gaze_yaw_deg", "gaze_pitch_deg"):
        left, right = (name.replace("gaze", eye) for eye in ("left", "right"))
        both = [_channel(recording, eye) for eye in (left, right) if eye in recording.channels]
        if both:
            # Where one of two tracked eyes is lost, the other alone would jump by half the vergence.
            return np.asarray(np.mean([eye for eye in both if np.isfinite(eye).any()] or both, axis=0))
    return np.full(len(recording.time_s), np.nan)


def table_values(rows: Floats) -> tuple[Floats, Bools]:
    """Ready features as (n, 1, columns) within what a graph's floats hold, and which rows are empty."""
    return rows.clip(-1e20, 1e20).astype(np.float32)[:, None], np.asarray(np.isnan(rows).all(axis=1))
