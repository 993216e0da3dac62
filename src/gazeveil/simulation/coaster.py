"""A simulated roller-coaster study with four levels of cybersickness.

The directions of the effects follow the literature: riders who feel sick sway more, blink more, hold
their gaze longer and scan less, and their heart rate and skin conductance rise. The sizes are invented.
"""

from dataclasses import replace

import numpy as np
import polars as pl

from gazeveil.core.recording import Recording
from gazeveil.core.study import Study
from gazeveil.simulation.people import Behaviour, Person
from gazeveil.simulation.signals import simulate

SEVERITIES = ("none", "low", "medium", "high")
_RATE_HZ = 60.0


def ride(person: Person, stage_s: float, rng: np.random.Generator) -> Recording:
    """One ride, which passes through the four severities in `stage_s` each."""
    time_s = np.arange(round(len(SEVERITIES) * stage_s * _RATE_HZ)) / _RATE_HZ
    # A rating is coarse: the state behind it lies somewhere around the level that was named.
    stages = np.linspace(0, 1, len(SEVERITIES)) + rng.normal(0, 0.07, len(SEVERITIES))
    sickness = stages[(time_s // stage_s).astype(int)]
    track = 1 + 0.4 * np.sin(2 * np.pi * (time_s / 17 + rng.random()))
    behaviour = Behaviour(
        fixation_s=0.28 * 2.4**sickness,
        saccade_deg=10 * 0.35**sickness,
        aspect=0.6,
        head_share=0.5 * 0.3**sickness,
        sway_deg=1.2 * 1.5**sickness * track,
        sway_m=0.006 * 12**sickness,
        pursuit_deg_s=4 * track,
        blinks_per_s=0.15 * 4**sickness,
        arousal=sickness.clip(0, 1),
    )
    return simulate(person.on_another_day(rng), behaviour, len(time_s) / _RATE_HZ, _RATE_HZ, rng)


def cohort(people: int = 24, sessions: int = 2, stage_s: float = 30.0, seed: int = 0) -> Study:
    """Each person rides once per session. The labels are `sickness` and `age`."""
    rng = np.random.default_rng(seed)
    spans, recordings = [], {}
    for number in range(1, people + 1):
        person, name = Person.draw(rng), f"sim{number:02}"
        for session in range(1, sessions + 1):
            file = f"{name}_ride{session}.parquet"
            recordings[file] = replace(ride(person, stage_s, rng), name=file)
            spans += [
                (file, name, str(session), stage * stage_s, (stage + 1) * stage_s, severity, str(person.age))
                for stage, severity in enumerate(SEVERITIES)
            ]
    columns = ["file", "participant", "session", "start_s", "end_s", "sickness", "age"]
    return Study("Simulated roller coaster", pl.DataFrame(spans, columns, orient="row"), recordings, simulated=True)
