"""The channels of a recording table, with their physical ranges."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from gazeveil.core.errors import InputError, listing


@dataclass(frozen=True)
class Channel:
    """What is known of a channel before any data is seen."""

    group: str
    low: float = -math.inf
    high: float = math.inf
    #: The longest gap that is interpolated. 75 ms is shorter than a blink.
    max_gap_s: float = 0.075
    #: Wraps around at ±180°.
    circular: bool = False


_HEAD_ANGLE = Channel("head", -math.inf, math.inf, 0.3, circular=True)
_HEAD_POSITION = Channel("position", -1e5, 1e5, 0.3)

CHANNELS: dict[str, Channel] = {
    **{f"{eye}_{axis}_deg": Channel("gaze", -90, 90) for eye in ("gaze", "left", "right") for axis in ("yaw", "pitch")},
    # Gaze in the room, from a log that has no head pose to take out of it.
    "world_yaw_deg": Channel("gaze", circular=True),
    "world_pitch_deg": Channel("gaze", -90, 90),
    **{f"gaze_{axis}_px": Channel("gaze", -1e5, 1e5) for axis in "xy"},
    **{f"gaze_{axis}_norm": Channel("gaze", -10, 10) for axis in "xy"},
    **{f"{eye}_pupil_mm": Channel("pupil", 1, 10) for eye in ("left", "right")},
    **{f"{eye}_openness": Channel("openness", 0, 1.5) for eye in ("left", "right")},
    **{f"head_{axis}_deg": _HEAD_ANGLE for axis in ("yaw", "pitch", "roll")},
    **{f"head_{axis}_m": _HEAD_POSITION for axis in "xyz"},
    "eda_us": Channel("physiology", 0, 200, 3.0),
    "heart_rate_bpm": Channel("physiology", 20, 250, 5.0),
}
_FURTHER = Channel("other", -1e30, 1e30, 1.0)


def describe(name: str) -> Channel:
    """The channel called `name`. A further channel has no range short of overflow."""
    return CHANNELS.get(name, _FURTHER)


def choose(available: Sequence[str], wanted: Iterable[str], strict: bool = True) -> tuple[str, ...]:
    """The available columns that `wanted` names, in its order: singly or by group, in any letter case."""
    chosen: list[str] = []
    for word in wanted:
        found = [name for name in available if word.lower() in (name.lower(), describe(name).group)]
        if strict and not found:
            groups = dict.fromkeys(describe(name).group for name in available)
            raise InputError(
                f"The data has no channel or group called {word}. Channels: {listing(available, 30)}. "
                f"Groups: {listing(groups)}. Give --channels some of those."
            )
        chosen += found
    return tuple(dict.fromkeys(chosen))
