"""Simulated people doing all sorts of things: what may be assumed of features without asking any data."""

from dataclasses import replace

import numpy as np

from gazeveil.core.arrays import Floats
from gazeveil.core.recording import Recording
from gazeveil.movement.features import Featuriser
from gazeveil.simulation.people import Behaviour, Person
from gazeveil.simulation.signals import simulate

_PEOPLE = 300


def reference_features(featuriser: Featuriser) -> Floats:
    """(people, steps, columns) of one simulated window each. It depends on the schema alone."""
    windowing, rng = featuriser.windowing, np.random.default_rng(0)
    windows = []
    for _ in range(_PEOPLE):
        rate_hz = max(windowing.rate_hz, 10.0)
        recording = simulate(Person.draw(rng), Behaviour.draw(rng), windowing.window_s + 1, rate_hz, rng)
        windows.append(windowing.cut(_with_other_frames(recording), np.ones(1)))
    return featuriser(np.concatenate(windows))


def _with_other_frames(recording: Recording) -> Recording:
    """Gaze also as it would be logged on a typical screen, or in the room."""
    channels = dict(recording.channels)
    for axis, angle, centre_px in (("x", "yaw", 960), ("y", "pitch", 540)):
        world = channels[f"gaze_{angle}_deg"] + channels[f"head_{angle}_deg"]
        channels |= {
            f"world_{angle}_deg": world,
            f"gaze_{axis}_px": centre_px + 40 * world,
            f"gaze_{axis}_norm": 0.5 + world / 50,
        }
    return replace(recording, channels=channels)
