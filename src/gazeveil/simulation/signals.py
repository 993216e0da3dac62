"""Simulated eye, head and physiological signals of one person."""

import numpy as np
from scipy.signal import lfilter

from gazeveil.core import frames
from gazeveil.core.arrays import Floats, Ints
from gazeveil.core.recording import Recording
from gazeveil.simulation.people import Behaviour, Course, Person


def simulate(
    person: Person, behaviour: Behaviour, duration_s: float, rate_hz: float, rng: np.random.Generator
) -> Recording:
    """A simulated recording with every channel of a headset and a wristband."""
    clock = _Clock(round(duration_s * rate_hz), rate_hz, rng)
    channels = _eyes_and_head(person, behaviour, clock) | _body(person, behaviour, clock)
    lids = _lids(person, behaviour, clock)
    for eye in ("left", "right"):
        channels[f"{eye}_openness"] = (lids * (person.openness + clock.wander(0.5) * 0.015)).clip(0, 1)
    for name, values in channels.items():
        if name.endswith(("yaw_deg", "pitch_deg", "pupil_mm")) and not name.startswith("head"):
            values[lids < 0.6] = np.nan
    return Recording("simulated", clock.time_s, channels)


class _Clock:
    """Random processes on one time base."""

    def __init__(self, samples: int, rate_hz: float, rng: np.random.Generator) -> None:
        self.time_s, self.rate_hz, self.rng = np.arange(samples) / rate_hz, rate_hz, rng

    def full(self, course: Course) -> Floats:
        return np.broadcast_to(course, self.time_s.shape)

    def lag(self, signal: Floats, time_constant_s: float) -> Floats:
        """A first-order low-pass that starts at rest on the first value."""
        keep = np.exp(-1 / (time_constant_s * self.rate_hz))
        return np.asarray(lfilter([1 - keep], [1, -keep], signal - signal[0]) + signal[0])

    def wander(self, time_constant_s: float) -> Floats:
        """Smooth noise of about unit size."""
        keep = np.exp(-1 / (time_constant_s * self.rate_hz))
        kicks = self.rng.normal(size=len(self.time_s))
        kicks[1:] *= np.sqrt(1 - keep**2)
        return self.lag(lfilter([1], [1, -keep], kicks), time_constant_s / 4)

    def events(self, per_s: Course, regularity: float) -> Ints:
        """The samples at which a gamma renewal process with a changing rate fires."""
        expected = np.cumsum(self.full(per_s)) / self.rate_hz
        gaps = self.rng.gamma(regularity, 1 / regularity, int(2 * expected[-1]) + 10)
        marks = np.cumsum(gaps) - self.rng.uniform(0, gaps[0])
        return np.unique(np.searchsorted(expected, marks[marks < expected[-1]]))

    def since(self, onsets: Ints) -> tuple[Ints, Floats]:
        """Which onset came last, and how long ago. The first onset must be sample 0."""
        last = np.searchsorted(onsets, np.arange(len(self.time_s)), side="right") - 1
        return last, self.time_s - self.time_s[onsets][last]


def _scan_path_deg(person: Person, behaviour: Behaviour, clock: _Clock) -> Floats:
    """(2, samples): fixations joined by saccades whose duration follows the main sequence."""
    onsets = np.union1d([0], clock.events(person.pace / clock.full(behaviour.fixation_s), 3))
    size = clock.full(behaviour.saccade_deg)[onsets] * clock.rng.lognormal(-0.1, 0.4, len(onsets))
    kicks = clock.rng.normal(size=(2, len(onsets))) * size
    kicks[1] *= clock.full(behaviour.aspect)[onsets]
    targets = lfilter([1], [1, -0.75], kicks).clip(-60, 60)
    jumps = np.diff(targets, prepend=targets[:, :1])
    duration_s = (0.021 + 0.0022 * np.hypot(*jumps)) * person.saccade_slowness
    last, elapsed_s = clock.since(onsets)
    done = (elapsed_s / duration_s[last]).clip(0, 1)
    minimum_jerk = done**3 * (10 - 15 * done + 6 * done**2)
    return np.asarray(targets[:, last] - jumps[:, last] * (1 - minimum_jerk))


def _eyes_and_head(person: Person, behaviour: Behaviour, clock: _Clock) -> dict[str, Floats]:
    """Gaze holds its target in the world while the head follows, so the eye counter-rotates."""
    gaze = _scan_path_deg(person, behaviour, clock)
    gaze += [clock.wander(2) * behaviour.pursuit_deg_s * scale for scale in (1.2, 0.6)]
    sway = np.array([clock.wander(3) * behaviour.sway_deg * person.restlessness * s for s in (1.5, 0.8, 0.4)])
    follow = np.array([clock.lag(clock.lag(axis * behaviour.head_share, 0.2), 0.1) for axis in gaze])
    gaze += 0.7 * sway[:2] + [[0], [person.head_pitch_deg]]
    head = sway + np.vstack([follow, 0 * follow[0]]) + [[0], [person.head_pitch_deg], [person.head_roll_deg]]
    eye = np.array(frames.gaze_in_head_deg(frames.directions(*gaze), head.T))
    # The eye cannot turn much past 45°.
    eye = 55 * np.tanh(eye / 55) + [[person.offset_yaw_deg], [person.offset_pitch_deg]]
    vergence = person.vergence_deg + 0.4 * clock.wander(1)
    left, right = (
        eye + clock.rng.normal(0, person.tracker_noise_deg * 1.4, eye.shape) + [sign * vergence / 2, 0 * vergence]
        for sign in (1, -1)
    )
    channels = frames.head_channels(head.T)
    for name, angles in (("gaze", (left + right) / 2), ("left", left), ("right", right)):
        channels[f"{name}_yaw_deg"], channels[f"{name}_pitch_deg"] = angles
    # The eyes are 12 cm from the neck's pivot.
    neck_m = 0.12 * frames.directions(head[0], head[1] + 35).T * [[1], [1], [-1]]
    for axis, lever_m, rest_m, size in zip("xyz", neck_m, (0, person.height_m, 0), (1, 0.4, 1), strict=True):
        channels[f"head_{axis}_m"] = rest_m + lever_m + clock.wander(3) * behaviour.sway_m * size
    return channels


def _lids(person: Person, behaviour: Behaviour, clock: _Clock) -> Floats:
    """1 when open, dipping to 0 in a blink."""
    onsets = clock.events(person.blinkiness * clock.full(behaviour.blinks_per_s), 2)
    onsets = np.union1d([0], onsets)
    last, elapsed_s = clock.since(onsets)
    done = elapsed_s / (1.5 * person.blink_s * clock.rng.lognormal(0, 0.2, len(onsets)))[last]
    return np.where((last > 0) & (done < 1), 1 - np.sin(np.pi * np.sqrt(done.clip(0, 1))) ** 2, 1.0)


def _body(person: Person, behaviour: Behaviour, clock: _Clock) -> dict[str, Floats]:
    arousal = clock.lag(clock.full(behaviour.arousal), 4)
    pupil = person.pupil_mm + 0.5 * arousal + clock.wander(2) * (0.1 + 0.15 * arousal)
    channels = {
        f"{eye}_pupil_mm": pupil + sign * person.anisocoria_mm / 2 + clock.rng.normal(0, 0.006, len(pupil))
        for eye, sign in (("left", 1), ("right", -1))
    }
    bursts = np.zeros(len(pupil))
    bursts[clock.events(0.04 + 0.4 * arousal, 2)[1:]] = 0.25 * clock.rate_hz
    responses = clock.lag(clock.lag(bursts, 4), 0.7)
    channels["eda_us"] = person.eda_us * (1 + 0.3 * arousal + responses + 0.01 * clock.wander(10))
    breathing = np.sin(2 * np.pi * (0.25 * clock.time_s + clock.rng.random())) * (3 - 2 * arousal)
    channels["heart_rate_bpm"] = person.heart_rate_bpm + 14 * arousal + breathing + 1.5 * clock.wander(8)
    return channels
