"""Sample by sample: an impossible value becomes a missing one."""

from collections.abc import Iterable

import numpy as np

from gazeveil.core.arrays import Bools, Floats
from gazeveil.core.channels import describe
from gazeveil.core.errors import InputError
from gazeveil.core.recording import Recording

#: Where a recording has no combined gaze, it is made from the two eyes.
EYES_OF = {f"gaze_{angle}_deg": (f"left_{angle}_deg", f"right_{angle}_deg") for angle in ("yaw", "pitch")}
# What trackers write for a sample that they lost.
_INVALID_MARKS = (-1, 0)


def clean(recording: Recording, name: str) -> Floats:
    """A channel within its physical range. One that the recording lacks is all missing."""
    values, channel = recording.channels.get(name, recording.time_s * np.nan), describe(name)
    return np.where((values >= channel.low) & (values <= channel.high), values, np.nan)


def measured_channels(recording: Recording) -> set[str]:
    """The channels that have at least one usable value."""
    found = {name for name in recording.channels if np.isfinite(clean(recording, name)).any()}
    return found | {name for name, eyes in EYES_OF.items() if name not in recording.channels and found & set(eyes)}


def check_units(recording: Recording, names: Iterable[str]) -> None:
    """Refuses a channel that is mostly out of range, which cleaning would silently empty."""
    for name in set(names) & recording.channels.keys():
        values, channel = recording.channels[name], describe(name)
        given = np.isfinite(values) & ~np.isin(values, _INVALID_MARKS)
        if np.isnan(clean(recording, name)[given]).sum() > given.sum() / 2:
            raise InputError(
                f"In {recording.name}, {name} is mostly outside {channel.low:g} to {channel.high:g}, around "
                f"{np.median(values[given]):.4g}. Convert it to the unit in its name, or leave it out with --channels."
            )


def table_values(rows: Floats) -> tuple[Floats, Bools]:
    """Ready features as (n, 1, columns) within what a graph's floats hold, and which rows are empty."""
    return rows.clip(-1e20, 1e20).astype(np.float32)[:, None], np.asarray(np.isnan(rows).all(axis=1))
