"""The gaze that detectors take, from whichever channels a recording has."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np

from gazeveil.core import frames
from gazeveil.core.arrays import Bools, Floats, Ints
from gazeveil.core.channels import describe
from gazeveil.core.compiled import compiled
from gazeveil.core.errors import InputError, listing
from gazeveil.core.frames import HEAD_ANGLES
from gazeveil.core.recording import Recording
from gazeveil.movement import eyes
from gazeveil.movement.cleaning import check_units, clean
from gazeveil.movement.events import sphere
from gazeveil.movement.events.labels import covered, spans

Unit = Literal["deg", "px", "norm"]
#: Lost samples and pauses of the clock are bridged below this, and are a blink or a gap from it on.
BRIDGE_S = 0.05
#: A repeated sample may differ by this much once it has been rounded and turned with the head.
REPEAT_DEG = 2e-4
# Screen gaze of unknown geometry is taken to span this much, as it does on a monitor.
_NOMINAL_SPAN_DEG = 20.0
_SOURCES: tuple[tuple[Unit, tuple[str, ...]], ...] = (
    ("deg", ("gaze_yaw_deg", "gaze_pitch_deg")),
    ("deg", ("left_yaw_deg", "left_pitch_deg", "right_yaw_deg", "right_pitch_deg")),
    ("deg", ("world_yaw_deg", "world_pitch_deg")),
    ("px", ("gaze_x_px", "gaze_y_px")),
    ("norm", ("gaze_x_norm", "gaze_y_norm")),
)


@dataclass(frozen=True, eq=False)
class Gaze:
    """Where someone looks, at increasing times. NaN is a lost sample.

    In degrees, `x` and `y` are yaw and pitch, in the world if the head's pose is known. Otherwise they
    are screen coordinates, with `y` downward.
    """

    time_s: Floats
    x: Floats
    y: Floats
    unit: Unit = "deg"
    #: (n, 2) yaw and pitch of the head, with none missing.
    head_deg: Floats | None = None
    #: Where the lids are known to be open, so that a loss there is no blink.
    lids_open: Bools | None = None
    #: The gaze as it was recorded, if the head's pose has been added to it.
    in_head: "Gaze | None" = None

    @classmethod
    def of(cls, recording: Recording) -> Self:
        """Combined gaze, else that of the eyes, else gaze in the world, else gaze on a screen."""
        unit, columns, x, y = _source(recording)
        head_deg = _head_deg(recording) if unit == "deg" else None
        closed, lids_open = eyes.lids(recording) or (None, None)
        if closed is not None:
            x, y = np.where(closed, np.nan, x), np.where(closed, np.nan, y)
        gaze = cls(recording.time_s, x, y, unit, None if head_deg is None else head_deg[:, :2], lids_open)
        if head_deg is None or columns[0].startswith("world"):
            return gaze
        yaw, pitch = sphere.in_world_deg(x, y, head_deg)
        return replace(gaze, x=yaw, y=pitch, in_head=gaze)

    def in_degrees(self, x_deg_per_unit: float, y_deg_per_unit: float) -> Self:
        """Screen gaze as angles from its median, at a constant scale."""
        yaw = (self.x - np.nanmedian(self.x)) * x_deg_per_unit
        pitch = (np.nanmedian(self.y) - self.y) * y_deg_per_unit
        return replace(self, x=yaw, y=np.where(np.abs(pitch) <= 90, pitch, np.nan), unit="deg")

    def __len__(self) -> int:
        return len(self.time_s)

    @cached_property
    def period_s(self) -> float:
        return usual_period_s(self.time_s)

    @cached_property
    def lost(self) -> Bools:
        return np.isnan(self.x) | np.isnan(self.y)

    @cached_property
    def held(self) -> Bools:
        """Repeats that a logger faster than its tracker wrote. Gaze that stays still for longer is not held."""
        limit = REPEAT_DEG if self.unit == "deg" else 0.0
        first, after = spans(_repeats(self.x, self.y, limit))
        brief = self.time_s[after - 1] - self.time_s[first - 1] < BRIDGE_S
        held = covered(first[brief], after[brief], len(self))
        return held if self.in_head is None else held | self.in_head.held

    @cached_property
    def breaks(self) -> Ints:
        """The samples that follow a pause of the clock. No event spans one."""
        return pauses(self.time_s, self.period_s)

    @cached_property
    def cut_before(self) -> Bools:
        """For each index up to the length: whether the clock starts, pauses or stops just before it."""
        cut = np.zeros(len(self) + 1, bool)
        cut[0] = cut[-1] = cut[self.breaks] = True
        return cut

    @cached_property
    def path(self) -> tuple[Floats, Floats]:
        """Rightward and upward on a plane where distances are true, in `unit`."""
        return _flattened(self.x, self.y, self.unit)

    @cached_property
    def deg_per_unit(self) -> float:
        """For thresholds only. A screen's is nominal: the spread of its gaze sets the scale."""
        if self.unit == "deg" or self.lost.all():
            return 1.0
        span = float(np.linalg.norm([np.ptp(np.nanquantile(axis, [0.02, 0.98])) for axis in self.path]))
        return _NOMINAL_SPAN_DEG / span if span else 1.0

    @cached_property
    def path_deg(self) -> tuple[Floats, Floats]:
        right, up = self.path
        return self.path if self.unit == "deg" else (right * self.deg_per_unit, up * self.deg_per_unit)

    def samples(self, duration_s: float) -> int:
        """How many last about so long, which may be none."""
        return round(min(duration_s / self.period_s, len(self)))

    def ends_s(self, after: Ints) -> Floats:
        """When spans end: at the next sample, or one period on if the clock pauses or stops there."""
        last_s, next_s = self.time_s[after - 1], self.time_s[np.minimum(after, len(self) - 1)]
        return np.where(self.cut_before[after], last_s + self.period_s, next_s)

    def durations_s(self, first: Ints, after: Ints) -> Floats:
        """Of spans, rounded so that a clock's float error cannot tip a comparison."""
        return (self.ends_s(after) - self.time_s[first]).round(9)


@compiled
def _repeats(x: Floats, y: Floats, limit: float) -> Bools:
    same = np.empty(len(x), np.bool_)
    for i in range(len(x)):
        same[i] = i > 0 and abs(x[i] - x[i - 1]) + abs(y[i] - y[i - 1]) <= limit
    return same


def _flattened(x: Floats, y: Floats, unit: Unit) -> tuple[Floats, Floats]:
    return sphere.unrolled(x, y) if unit == "deg" else (x + 0 * y, 0 * x - y)


def moves(start: tuple[Floats, Floats], end: tuple[Floats, Floats], unit: Unit) -> tuple[Floats, Floats]:
    """The distance from each (x, y) in `start` to that in `end`, and its direction in degrees: 0 right, 90 up."""
    x, y = (np.column_stack(pair).ravel() for pair in zip(start, end, strict=True))
    right, up = (axis[1::2] - axis[::2] for axis in _flattened(x, y, unit))
    return np.hypot(right, up), np.degrees(np.arctan2(up, right))


def usual_period_s(time_s: Floats) -> float:
    """`1 / Recording.rate_hz`, from at most two thousand places."""
    stride = min(8, len(time_s) - 1)
    places = np.arange(0, len(time_s) - stride, len(time_s) // 2000 + 1)
    return float(np.median(time_s[places + stride] - time_s[places])) / stride if stride > 0 else BRIDGE_S


def pauses(time_s: Floats, period_s: float) -> Ints:
    """The samples before which too much time is missing to bridge."""
    return np.flatnonzero(np.diff(time_s) > max(BRIDGE_S + period_s - 1e-9, 3.5 * period_s)) + 1


def _values(recording: Recording, name: str) -> Floats:
    """`clean`, without a copy when nothing is out of range."""
    values, channel = recording.channels.get(name), describe(name)
    if values is not None:
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        if channel.low <= low and high <= channel.high and np.isfinite([low, high]).all():
            return values
    check_units(recording, [name])
    return np.nan_to_num(clean(recording, name), nan=np.nan, posinf=np.nan, neginf=np.nan)


def _source(recording: Recording) -> tuple[Unit, tuple[str, ...], Floats, Floats]:
    for unit, columns in _SOURCES:
        if not recording.channels.keys() & set(columns):
            continue
        x, y, *other = (_values(recording, name) for name in columns)
        if other:
            x, y = eyes.cyclopean(recording.time_s, x, other[0]), eyes.cyclopean(recording.time_s, y, other[1])
        if not (np.isnan(x) | np.isnan(y)).all():
            return unit, columns, x, y
    raise InputError(
        f"{recording.name} has no usable gaze. Its channels: {listing(recording.channels)}. Events need values in "
        "gaze_yaw_deg and gaze_pitch_deg, or in the same pair for an eye, the world or a screen."
    )


def _head_deg(recording: Recording) -> Floats | None:
    """(n, 3) head angles with their gaps bridged, if yaw is mostly known. An absent pitch or roll is level."""
    if HEAD_ANGLES[0] not in recording.channels or np.isfinite(recording.channels[HEAD_ANGLES[0]]).mean() < 0.1:
        return None
    angles = [_values(recording, name).copy() for name in HEAD_ANGLES]
    for angle in angles:
        angle[np.isfinite(angle)] = np.unwrap(angle[np.isfinite(angle)], period=360)
    head_deg = np.nan_to_num(np.column_stack([eyes.bridged(recording.time_s, angle) for angle in angles]))
    # Unity writes a pitch just below level as 359°.
    return frames.wrap_deg(head_deg)
