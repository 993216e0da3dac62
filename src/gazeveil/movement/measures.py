"""What is measured in a window: each measure is a signal and a statistic of it.

This is traced once and exported, so the study, the bundle and a headset run the same graph. It keeps
to the operations that `networks.export` knows. NaN is a missing sample throughout.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

import jax.numpy as jnp
from jax import Array

from gazeveil.core.channels import describe

Statistic = Literal["mean", "typical", "spread", "slope", "peak"]
Channels = Mapping[str, Array]
Vector = tuple[Array, Array, Array]

#: I-VT's usual threshold (Olsen, 2012), applied to gaze in the world.
SACCADE_DEG_S = 30.0
#: Slower sampling cannot tell saccades or blinks from their surroundings.
EVENT_RATE_HZ = 20.0
_DEG = 180 / math.pi
# Screen gaze has no known geometry. These sizes only bring it to the magnitude that the measures
# expect, and no value derived from it is named or shown as degrees.
_SCREEN_SIZES = {"px": 1 / 40, "norm": 50.0}


@dataclass(frozen=True, eq=False)
class Measure:
    name: str
    signal: Array
    statistic: Statistic = "mean"
    #: A magnitude becomes log(value + floor). A signed value has no floor and is divided by `unit`.
    floor: float | None = None
    unit: float = 1.0
    #: The mean is divided by the mean of this: per saccade, say, and not per sample.
    per: Array | None = None
    #: Known to differ between people more than within one: a baseline, an offset or the tracker's noise.
    trait: bool = False


def measures(channels: Channels, rate_hz: float) -> list[Measure]:
    """Every measure that the channels allow."""
    groups = (_gaze, _head, _pupil, _blinks, _physiology)
    return [measure for group in groups for measure in group(channels, rate_hz)]


def _previous(signal: Array) -> Array:
    return jnp.pad(signal[:-1], (1, 0), constant_values=jnp.nan)


def _rate(signal: Array, rate_hz: float) -> Array:
    return (signal - _previous(signal)) * rate_hz


def _only(condition: Array, signal: Array) -> Array:
    return jnp.where(condition, signal, jnp.nan)


def _flag(condition: Array, signal: Array) -> Array:
    """1 or 0, and missing where `signal` is."""
    return condition.astype(jnp.float32) + 0 * signal


def _onsets(flag: Array) -> Array:
    return _flag((flag > 0) & ~(_previous(flag) > 0), flag)


def _length(*parts: Array) -> Array:
    return jnp.sqrt(sum(part * part for part in parts))


def _turned(a: Array, b: Array, angle_deg: Array) -> tuple[Array, Array]:
    """`b` turned toward `a`."""
    sin, cos = jnp.sin(angle_deg / _DEG), jnp.cos(angle_deg / _DEG)
    return a * cos + b * sin, b * cos - a * sin


def _direction(yaw_deg: Array, pitch_deg: Array) -> Vector:
    level = jnp.cos(pitch_deg / _DEG)
    return level * jnp.sin(yaw_deg / _DEG), jnp.sin(pitch_deg / _DEG), level * jnp.cos(yaw_deg / _DEG)


def _velocity(direction: Vector, rate_hz: float) -> tuple[Array, Array]:
    """Rightward and upward, in degrees per second along the sphere."""
    x, _, z = direction
    dx, dy, dz = (_rate(part, rate_hz * _DEG) for part in direction)
    level = jnp.maximum(_length(x, z), 0.05)
    return (dx * z - dz * x) / level, dy / level


def _heading_deg(direction: Vector) -> Array:
    """Sideways from the window's mean heading, which has no seam at ±180°."""
    x, _, z = direction
    mean_x, mean_z = (jnp.where(jnp.isnan(part), 0, part).sum() for part in (x, z))
    size = _length(mean_x, mean_z) + 1e-9
    sin, cos = (x * mean_z - z * mean_x) / size, (x * mean_x + z * mean_z) / size
    return 2 * _DEG * jnp.arctan(sin / (_length(sin, cos) + cos + 1e-6)) * _length(x, z)


def _motion(name: str, right: Array, up: Array) -> Iterator[Measure]:
    for part, speed in (("", _length(right, up)), ("_horizontal", abs(right)), ("_vertical", abs(up))):
        yield Measure(f"{name}{part}_speed", speed, floor=0.5)
        yield Measure(f"{name}{part}_speed_typical", speed, "typical", floor=0.5)


def _spreads(name: str, horizontal: Array, vertical: Array) -> Iterator[Measure]:
    yield Measure(f"{name}_horizontal_spread", horizontal, "spread", floor=0.3)
    yield Measure(f"{name}_vertical_spread", vertical, "spread", floor=0.3)


def _eye(channels: Channels) -> tuple[Array, Array, bool] | None:
    """Horizontal and vertical gaze, and whether they are angles."""
    if {"gaze_yaw_deg", "gaze_pitch_deg"} <= channels.keys():
        return channels["gaze_yaw_deg"], channels["gaze_pitch_deg"], True
    for unit, size in _SCREEN_SIZES.items():
        if {f"gaze_x_{unit}", f"gaze_y_{unit}"} <= channels.keys():
            return channels[f"gaze_x_{unit}"] * size, channels[f"gaze_y_{unit}"] * size, False
    return None


def _facing(channels: Channels, prefix: str) -> Vector | None:
    if {f"{prefix}_yaw_deg", f"{prefix}_pitch_deg"} <= channels.keys():
        return _direction(channels[f"{prefix}_yaw_deg"], channels[f"{prefix}_pitch_deg"])
    return None


def _gaze(channels: Channels, rate_hz: float) -> Iterator[Measure]:
    world = _facing(channels, "world")
    if eye := _eye(channels):
        horizontal, vertical, angular = eye
        yield Measure("eye_horizontal", horizontal, unit=15, trait=True)
        yield Measure("eye_vertical", vertical, unit=15, trait=True)
        yield from _spreads("eye", horizontal, vertical)
        x, y, z = _direction(horizontal, vertical)
        if angular and _facing(channels, "head"):
            if "head_roll_deg" in channels:
                x, y = _turned(x, y, channels["head_roll_deg"])
            y, z = _turned(y, z, channels["head_pitch_deg"])
            x, z = _turned(x, z, channels["head_yaw_deg"])
            world = x, y, z
        elif angular:
            right, up = _velocity((x, y, z), rate_hz)
        else:
            right, up = _rate(horizontal, rate_hz), _rate(vertical, rate_hz)
    if world:
        yield from _spreads("gaze", _heading_deg(world), world[1] * _DEG)
        right, up = _velocity(world, rate_hz)
    if eye or world:
        yield from _motion("gaze", right, up)
        yield Measure("gaze_loss", jnp.isnan(right).astype(jnp.float32), floor=0.1, trait=True)
        if rate_hz >= EVENT_RATE_HZ:
            yield from _events(right, up, rate_hz)
    if {"left_yaw_deg", "right_yaw_deg"} <= channels.keys():
        vergence = channels["left_yaw_deg"] - channels["right_yaw_deg"]
        yield Measure("vergence", vergence, unit=3, trait=True)
        yield Measure("vergence_spread", vergence, "spread", floor=0.3)


def _events(right: Array, up: Array, rate_hz: float) -> Iterator[Measure]:
    speed = _length(right, up)
    fast, slow = speed > SACCADE_DEG_S, speed <= SACCADE_DEG_S
    moving = _flag(fast, speed)
    saccades = _onsets(moving)
    yield Measure("saccade_rate", saccades * rate_hz, floor=0.2)
    yield Measure("saccade_amplitude", moving * speed / rate_hz, floor=0.3, per=saccades)
    yield Measure("saccade_duration", moving / rate_hz, floor=0.01, per=saccades)
    yield Measure("saccade_speed", _only(fast, speed), floor=10)
    yield Measure("saccade_peak_speed", speed, "peak", floor=10)
    yield Measure("saccade_rightward", _only(fast, right / speed), unit=0.5)
    yield Measure("saccade_upward", _only(fast, up / speed), unit=0.5)
    yield Measure("saccade_horizontality", _only(fast, (right * right - up * up) / (speed * speed)), unit=0.5)
    yield Measure("fixation_duration", (1 - moving) / rate_hz, floor=0.02, per=_onsets(1 - moving))
    yield Measure("fixation_drift", _only(slow, speed), floor=0.5, trait=True)


def _head(channels: Channels, rate_hz: float) -> Iterator[Measure]:
    """Where the head is and which way it faces tell the room, not the state, and are left out."""
    if facing := _facing(channels, "head"):
        yield Measure("head_pitch", channels["head_pitch_deg"], unit=30, trait=True)
        yield from _spreads("head", _heading_deg(facing), channels["head_pitch_deg"])
        yield from _motion("head", *_velocity(facing, rate_hz))
    if "head_roll_deg" in channels:
        yield Measure("head_roll", channels["head_roll_deg"], unit=15, trait=True)
        yield Measure("head_roll_spread", channels["head_roll_deg"], "spread", floor=0.3)
    if position := [channels[f"head_{axis}_m"] for axis in "xyz" if f"head_{axis}_m" in channels]:
        travel_cm_s = _length(*(_rate(axis, 100 * rate_hz) for axis in position))
        yield Measure("head_travel", travel_cm_s, floor=0.5)
        yield Measure("head_travel_typical", travel_cm_s, "typical", floor=0.5)


def _both_eyes(channels: Channels, name: str) -> list[Array]:
    return [channels[f"{eye}_{name}"] for eye in ("left", "right") if f"{eye}_{name}" in channels]


def _either(eyes: list[Array]) -> Array:
    """The mean of two eyes, or the one that was measured."""
    left, right = eyes[0], eyes[-1]
    return jnp.where(jnp.isnan(left), right, jnp.where(jnp.isnan(right), left, (left + right) / 2))


def _course(name: str, signal: Array, rate_hz: float, fine: float) -> Iterator[Measure]:
    """How a slow signal moves. `fine` is the smallest change in it that matters."""
    yield Measure(f"{name}_spread", signal, "spread", floor=fine)
    yield Measure(f"{name}_slope", signal, "slope", unit=15 * fine)
    yield Measure(f"{name}_speed", abs(_rate(signal, rate_hz)), "typical", floor=fine)


def _pupil(channels: Channels, rate_hz: float) -> Iterator[Measure]:
    if eyes := _both_eyes(channels, "pupil_mm"):
        yield Measure("pupil", _either(eyes), unit=1.0, trait=True)
        yield from _course("pupil", _either(eyes), rate_hz, 0.05)
    if len(eyes) == 2:
        yield Measure("pupil_asymmetry", eyes[0] - eyes[1], unit=0.5, trait=True)


def _blinks(channels: Channels, rate_hz: float) -> Iterator[Measure]:
    """From the lids if they are tracked. Otherwise a loss of the pupil or of gaze counts as a blink."""
    if eyes := _both_eyes(channels, "openness"):
        openness = _either(eyes)
        yield Measure("openness", openness, unit=0.15, trait=True)
        yield Measure("openness_spread", openness, "spread", floor=0.03)
        closed = _flag(openness < 0.4, openness)
    elif seen := _both_eyes(channels, "pupil_mm") or list((_eye(channels) or ())[:1]):
        closed = jnp.isnan(_either(seen)).astype(jnp.float32)
    else:
        return
    if rate_hz >= EVENT_RATE_HZ:
        yield Measure("blink_rate", _onsets(closed) * rate_hz, floor=0.2)
        yield Measure("blink_duration", closed / rate_hz, floor=0.1, per=_onsets(closed), trait=True)


def _physiology(channels: Channels, rate_hz: float) -> Iterator[Measure]:
    if "eda_us" in channels:
        # In proportion to its level, which differs a hundredfold between people and devices.
        level = jnp.log(channels["eda_us"] + 0.05)
        yield Measure("eda", level, unit=1.5, trait=True)
        yield from _course("eda", level, rate_hz, 0.005)
    if "heart_rate_bpm" in channels:
        yield Measure("heart_rate", channels["heart_rate_bpm"], unit=15, trait=True)
        yield from _course("heart_rate", channels["heart_rate_bpm"], rate_hz, 0.3)
    for name, signal in channels.items():
        if describe(name).group == "other":
            yield Measure(name, jnp.arcsinh(signal), trait=True)
            yield Measure(f"{name}_spread", signal, "spread", floor=1e-3)
