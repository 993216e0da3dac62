"""A study's gaze as private heat maps."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from gazeveil.attention.heatmaps import Grid
from gazeveil.core.arrays import Floats
from gazeveil.core.errors import InputError, listing
from gazeveil.core.frames import HEAD_ANGLES
from gazeveil.core.guarantee import LEVELS, Guarantee
from gazeveil.core.recording import Recording
from gazeveil.core.study import Study
from gazeveil.movement.cleaning import clean, measured_channels
from gazeveil.movement.events.sphere import in_world_deg
from gazeveil.privacy.datasets.catalogue import MAP_MECHANISMS
from gazeveil.privacy.noise import Noise
from gazeveil.privacy.streams.signals import signals_of
from gazeveil.workflows.labels import MAX_CLASSES, classify, label_column
from gazeveil.workflows.settings import ProtectSettings


@dataclass(frozen=True, eq=False)
class Maps:
    #: By the label's value.
    densities: dict[str, Floats]
    label: str | None
    grid: Grid
    axes: tuple[str, ...]
    guarantee: Guarantee

    def table(self) -> pl.DataFrame:
        x, y = (part.ravel() for part in np.meshgrid(*self.grid.centres))
        return pl.concat(
            pl.DataFrame({**({self.label: name} if self.label else {}), self.axes[0]: x, self.axes[1]: y}).with_columns(
                density=density.ravel().round(5)
            )
            for name, density in self.densities.items()
        )


def private_maps(study: Study, settings: ProtectSettings) -> Maps:
    """One map, or one for each value of a label, which then share the ε."""
    gaze, turned = _shared_gaze(study)
    if gaze[0].endswith("_px") and len(settings.screen) != 2:
        raise InputError("Gaze is in pixels, and a private map may not take its size from the data. Give --screen W,H.")
    width, height = settings.screen if gaze[0].endswith("_px") else (1, 1)
    grid = Grid.sphere() if gaze[0].endswith("_deg") else Grid.plane((0, width, 0, height))
    label = label_column(study, settings.labels[0]) if settings.labels else None
    names, codes = classify(study, label, ()) if label else (("All recordings",), np.zeros(len(study.index), int))
    if len(settings.labels) > 1 or len(names) > MAX_CLASSES:
        raise InputError(f"Heat maps can be split by one --label, of up to {MAX_CLASSES} values.")
    owners = [study.index["participant"].filter(codes == code).n_unique() for code in range(len(names))]
    if label and (rare := [name for name, count in zip(names, owners, strict=True) if count < 2]):
        raise InputError(
            f"In {study.name}, one person alone has {label} = {listing(rare)}, so a map of that name would show that "
            "they took part. Correct its spelling, remove it, or leave out --label."
        )
    mechanism = MAP_MECHANISMS[settings.mechanism or ""](settings.level)
    # Heat maps share a pure ε and a δ evenly.
    shares = {name: getattr(mechanism, name) / len(names) for name in ("epsilon", "delta") if hasattr(mechanism, name)}
    mechanism, released = replace(mechanism, **shares), {}  # type: ignore[type-var]
    for code, name in enumerate(names):
        people = study.index.filter(codes == code).select("participant", "file", "start_s", "end_s")
        points = [
            np.vstack([_points(study.recordings[file], gaze, turned, *span) for _, file, *span in own.iter_rows()])
            for own in people.partition_by("participant")
        ]
        released[name] = mechanism(points, grid, Noise())
    guarantee = replace(released[names[0]].guarantee.times(len(names)), epsilon=LEVELS[settings.level])
    axes = ("world_yaw_deg", "world_pitch_deg") if turned else gaze
    return Maps({name: each.values for name, each in released.items()}, label, grid, axes, guarantee)


def _shared_gaze(study: Study) -> tuple[tuple[str, ...], bool]:
    """The gaze that every recording has, and whether the head's turn joins it. No one person may decide either."""
    measured = {file: measured_channels(sketch) for file, sketch in study.sketches.items()}
    lacking: dict[str, set[str]] = {name: set() for found in measured.values() for name in found}
    for file, person in study.index.select("file", "participant").iter_rows() if measured else ():
        for name in lacking.keys() - measured[file]:
            lacking[name].add(person)

    def shared(without: set[str]) -> tuple[tuple[str, ...], bool]:
        common = {name for name, people in lacking.items() if people <= without}
        gaze = next((signal.channels for signal in signals_of(common) if signal.kind == "gaze"), ())
        return gaze, "gaze_yaw_deg" in gaze and common >= set(HEAD_ANGLES)

    gaze, turned = shared(set())
    if not gaze:
        raise InputError(f"A heat map needs recordings that all have the same kind of gaze, and {study.name} has not.")
    for person in sorted(set().union(*lacking.values())):
        if shared({person}) != (gaze, turned):
            raise InputError(
                f"In {study.name}, {person} alone lacks a kind of gaze or the head's angles, so the map's axes would "
                "show that they took part. Remove them, or drop those columns for everyone."
            )
    return gaze, turned


def _points(recording: Recording, gaze: tuple[str, ...], turned: bool, start_s: float, end_s: float) -> Floats:
    rows = slice(*np.searchsorted(recording.time_s, [start_s, end_s]))
    x, y = (clean(recording, name)[rows] for name in gaze)
    if turned:
        x, y = in_world_deg(x, y, np.column_stack([clean(recording, name)[rows] for name in HEAD_ANGLES]))
    return np.column_stack([x, y])
