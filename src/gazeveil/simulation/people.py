"""Simulated people, and what they are doing."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from gazeveil.core.arrays import Floats

#: A constant, or a value per sample.
Course = float | Floats


@dataclass(frozen=True)
class Person:
    """Lasting traits. These are what identifies someone."""

    age: int
    height_m: float
    pupil_mm: float
    anisocoria_mm: float
    openness: float
    offset_yaw_deg: float
    offset_pitch_deg: float
    vergence_deg: float
    tracker_noise_deg: float
    #: Factors around 1.
    saccade_slowness: float
    pace: float
    restlessness: float
    blinkiness: float
    blink_s: float
    head_pitch_deg: float
    head_roll_deg: float
    heart_rate_bpm: float
    eda_us: float

    @classmethod
    def draw(cls, rng: np.random.Generator) -> Self:
        age = int(rng.integers(18, 66))
        return cls(
            age=age,
            height_m=rng.normal(1.6, 0.09),
            # The pupil shrinks with age.
            pupil_mm=rng.normal(4.6 - 0.025 * age, 0.45),
            anisocoria_mm=rng.normal(0, 0.2),
            openness=rng.uniform(0.75, 1.0),
            offset_yaw_deg=rng.normal(0, 1.5),
            offset_pitch_deg=rng.normal(-4, 3),
            vergence_deg=rng.normal(2.5, 0.8),
            tracker_noise_deg=rng.lognormal(np.log(0.07), 0.35),
            saccade_slowness=rng.lognormal(0, 0.12),
            pace=rng.lognormal(0, 0.12),
            restlessness=rng.lognormal(0, 0.2),
            blinkiness=rng.lognormal(0, 0.3),
            blink_s=rng.lognormal(np.log(0.16), 0.2),
            head_pitch_deg=rng.normal(-5, 6),
            head_roll_deg=rng.normal(0, 2),
            heart_rate_bpm=rng.normal(74, 9),
            eda_us=rng.lognormal(np.log(3), 0.8),
        )

    def on_another_day(self, rng: np.random.Generator) -> Self:
        """The same person with the headset put on and calibrated anew."""
        return replace(
            self,
            offset_yaw_deg=rng.normal(self.offset_yaw_deg, 0.5),
            offset_pitch_deg=rng.normal(self.offset_pitch_deg, 1),
            pupil_mm=rng.normal(self.pupil_mm, 0.12),
            heart_rate_bpm=rng.normal(self.heart_rate_bpm, 3),
            eda_us=rng.lognormal(np.log(self.eda_us), 0.25),
        )


@dataclass(frozen=True)
class Behaviour:
    """What a task or a state asks of anyone."""

    fixation_s: Course
    saccade_deg: Course
    #: How tall the region looked at is, for its width.
    aspect: Course
    #: The share of a gaze shift that the head makes.
    head_share: Course
    #: Head and body movement that gaze does not drive.
    sway_deg: Course
    sway_m: Course
    #: The speed at which what is looked at moves.
    pursuit_deg_s: Course
    blinks_per_s: Course
    #: From 0 to 1. It widens the pupil, and raises heart rate and skin conductance.
    arousal: Course

    @classmethod
    def draw(cls, rng: np.random.Generator) -> Self:
        """Anything from still work at a desk to walking around."""
        mobility = rng.uniform(-1, 1)
        return cls(
            fixation_s=rng.lognormal(np.log(0.4) - 0.2 * mobility, 0.3),
            saccade_deg=rng.lognormal(np.log(7) + 0.5 * mobility, 0.35),
            aspect=rng.lognormal(np.log(0.5), 0.6),
            head_share=min(0.9, rng.lognormal(np.log(0.2) + 1.3 * mobility, 0.3)),
            sway_deg=rng.lognormal(np.log(1.5) + 2 * mobility, 0.3),
            sway_m=rng.lognormal(np.log(0.012) + 2 * mobility, 0.3),
            pursuit_deg_s=rng.lognormal(np.log(1.5), 0.8),
            blinks_per_s=rng.lognormal(np.log(0.25), 0.4),
            arousal=rng.uniform(0, 1),
        )
