"""What every stream mechanism shares: a regular clock without gaps going in, and released samples coming out."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from gazeveil.core.arrays import Bools, Floats
from gazeveil.core.channels import describe
from gazeveil.core.compiled import compiled
from gazeveil.core.errors import InputError, listing
from gazeveil.core.frames import either_eye
from gazeveil.core.guarantee import Guarantee, ReleasedSamples
from gazeveil.core.recording import Recording
from gazeveil.movement.cleaning import EYES_OF
from gazeveil.privacy.noise import Noise
from gazeveil.privacy.streams.signals import Signal, signals_of

#: From the next (samples, channels), and which of them are recent and not held over a gap, to as many released
#: ones. Both are in each signal's units, from its centre. It keeps its own state, and may overwrite its input.
Step = Callable[[Floats, Bools], Floats]
_RECENT_S = 0.075
_BLOCK = 2**14
# Released values are rounded to this share of a unit, so that their low bits say nothing.
_RESOLUTION = 0.01


@dataclass(frozen=True)
class Schema:
    signals: tuple[Signal, ...]
    rate_hz: float

    @property
    def channels(self) -> tuple[str, ...]:
        return tuple(name for signal in self.signals for name in signal.channels)

    def places(self, signal: Signal) -> slice:
        first = self.channels.index(signal.channels[0])
        return slice(first, first + len(signal.channels))

    def samples(self, duration_s: float) -> int:
        return max(1, round(duration_s * self.rate_hz))


class Mechanism(Protocol):
    @property
    def guarantee(self) -> Guarantee: ...

    def start(self, schema: Schema, noise: Noise) -> Step:
        """For one session."""


class Protector:
    """Runs `mechanism` over samples with the given `channels`, and releases them at `rate_hz` from time 0.

    Each tick takes the newest usable value of each channel, so neither a gap nor the source's own clock shows.
    """

    def __init__(
        self, mechanism: Mechanism, channels: Collection[str], rate_hz: float, noise: Noise | None = None
    ) -> None:
        self._from_eyes = {gaze: eyes for gaze, eyes in EYES_OF.items() if set(eyes) & set(channels)}
        withheld = getattr(mechanism, "withheld", ())
        signals = tuple(s for s in signals_of({*channels, *self._from_eyes}) if s.kind not in withheld)
        if not signals:
            raise InputError(f"Of the columns {listing(channels)}, none is gaze, pupil size or head pose.")
        if not 1 <= rate_hz <= 2000:
            raise InputError(f"--rate cannot be {rate_hz:g}. Give 1 to 2,000 Hz.")
        self.schema, self.guarantee = Schema(signals, rate_hz), mechanism.guarantee
        self._step = mechanism.start(self.schema, noise or Noise())
        self._rules = np.array(
            [
                (channel.low, channel.high, channel.circular, centre, signal.unit, max(_RECENT_S, channel.max_gap_s))
                for signal in signals
                for channel, centre in zip(map(describe, signal.channels), signal.centre, strict=True)
            ],
            float,
        )
        # Each channel's held value, unwrapped, and its time.
        self._held = np.array([(centre, -math.inf) for centre in self._rules[:, 3]])
        self._time_s: Floats = np.empty(0)
        self._columns: Sequence[Floats] = [np.empty(0)] * len(self._held)
        self._ticks = 0

    def push(self, time_s: Floats, channels: Mapping[str, Floats], until_s: float) -> ReleasedSamples:
        """Takes further samples, in time order, and releases every tick before `until_s`."""
        columns = [self._column(channels, name, len(time_s)) for name in self.schema.channels]
        if len(self._time_s):
            order = np.argsort(time_s := np.r_[self._time_s, time_s], kind="stable")
            time_s, columns = time_s[order], [np.r_[a, b][order] for a, b in zip(self._columns, columns, strict=True)]
        time_s, rate_hz = np.ascontiguousarray(time_s, float), self.schema.rate_hz
        ticks_s = np.arange(self._ticks, max(self._ticks, math.ceil(until_s * rate_hz - 1e-6))) / rate_hz
        out, used = np.empty((len(columns), len(ticks_s))), 0
        for first in range(0, len(ticks_s), _BLOCK):
            block_s = ticks_s[first : first + _BLOCK]
            values, recent = np.empty((len(block_s), len(columns))), np.empty((len(block_s), len(columns)), bool)
            for place, column in enumerate(columns):
                taken = _hold(time_s, column, used, block_s, self._rules, self._held, place, values, recent)
            _finish(self._step(values, recent), self._rules, out, first)
            used = taken
        self._ticks += len(ticks_s)
        self._time_s, self._columns = time_s[used:].copy(), [column[used:].copy() for column in columns]
        return ReleasedSamples(ticks_s, dict(zip(self.schema.channels, out, strict=True)), self.guarantee)

    def skip(self, time_s: float) -> None:
        """The ticks before `time_s` are never released."""
        self._ticks = max(self._ticks, math.ceil(time_s * self.schema.rate_hz - 1e-6))

    def _column(self, channels: Mapping[str, Floats], name: str, count: int) -> Floats:
        missing = np.full(0 if name in channels else count, np.nan)
        if name in channels or name not in self._from_eyes:
            return np.require(channels.get(name, missing), float, ["C", "W"])
        return either_eye(*(channels.get(eye, missing) for eye in self._from_eyes[name]))


def protect_recording(
    recording: Recording,
    mechanism: Mechanism,
    rate_hz: float,
    channels: Collection[str] | None = None,
    noise: Noise | None = None,
) -> ReleasedSamples:
    """A whole recording as one session. A channel that it lacks is released as if nothing was measured."""
    protector = Protector(mechanism, channels or recording.channels, rate_hz, noise)
    return protector.push(recording.time_s, recording.channels, recording.duration_s)


@compiled
def _hold(
    time_s: Floats,
    column: Floats,
    used: int,
    ticks_s: Floats,
    rules: Floats,
    held: Floats,
    place: int,
    values: Floats,
    recent: Bools,
) -> int:
    low, high, circular, centre, unit, recent_s = rules[place]
    value, seen_s = held[place]
    for tick, at_s in enumerate(ticks_s):
        # The allowance is for clocks that were rounded when written.
        while used < len(time_s) and time_s[used] <= at_s + 1e-4:
            if low <= column[used] <= high and abs(column[used]) < 1e9:
                turns = math.floor((column[used] - value) / 360 + 0.5) if circular else 0
                value, seen_s = column[used] - 360 * turns, time_s[used]
            used += 1
        values[tick, place], recent[tick, place] = (value - centre) / unit, at_s - seen_s <= recent_s
    held[place] = value, seen_s
    return used


@compiled
def _finish(values: Floats, rules: Floats, out: Floats, first: int) -> None:
    for place in range(len(rules)):
        low, high, circular, centre, unit, _ = rules[place]
        for tick in range(len(values)):
            value = centre + unit * _RESOLUTION * np.rint(values[tick, place] / _RESOLUTION)
            value = value - 360 * math.floor(value / 360 + 0.5) if circular else min(max(value, low), high)
            out[place, first + tick] = np.rint(value * 1e6) / 1e6 + 0.0
