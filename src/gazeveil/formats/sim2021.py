"""Simulation 2021 (Islam, Desai and Quarles): cybersickness ratings in five simulations.

This is the layout at 1 Hz. `meta_data.csv` lists rated segments of 30 s, each with an eye, a head, a
skin and a heart file. A row is a one-second mean, into which the tracker's invalid marks were averaged.
"""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl

from gazeveil.core import frames
from gazeveil.core.arrays import Floats
from gazeveil.core.errors import InputError
from gazeveil.core.recording import Recording
from gazeveil.core.study import Study
from gazeveil.formats.text import Table, read_table

# The shortest segments have 28 rows.
_WINDOW_S = 28.0
# The clock has 12 hours and no date.
_CLOCK_S = 12 * 3600


def read_layout(folder: Path) -> Study | None:
    """One recording per person and simulation, with the labels `fms` and `simulation`."""
    root = next((at for at in (folder, folder / "forecast_data") if (at / "meta_data.csv").is_file()), None)
    if root is None:
        return None
    meta = read_table(root / "meta_data.csv", ["individual"])
    segments = pl.DataFrame({key: meta.text(key) for key in ("individual", "simulation", "fms", *_KINDS)})
    spans, recordings = [], {}
    for (person, simulation), rows in segments.group_by("individual", "simulation", maintain_order=True):
        name = f"{person}/{simulation}"
        parts = [_segment(root / name, row) for row in rows.iter_rows(named=True)]
        first = parts[0]["clock_s"][0]
        samples = pl.concat(parts, how="diagonal")
        # Segments are listed in any order, and may cross one o'clock.
        time_s = (samples["clock_s"].to_numpy() - first + _CLOCK_S / 2) % _CLOCK_S
        channels = {column.name: column.to_numpy() for column in samples.drop("clock_s")}
        recordings[name] = Recording.from_samples(name, time_s, channels)
        starts = np.minimum.reduceat(time_s, np.cumsum([0, *map(len, parts[:-1])])) - time_s.min()
        spans += [
            (name, person, start, start + len(part), fms, simulation)
            for start, part, fms in zip(starts.tolist(), parts, rows["fms"], strict=True)
        ]
    columns = ["file", "participant", "start_s", "end_s", "fms", "simulation"]
    index = pl.DataFrame(spans, columns, orient="row").sort("file", "start_s")
    # A few segments share their last second with the next.
    index = index.with_columns(pl.min_horizontal("end_s", pl.col("start_s").shift(-1).over("file")))
    return Study("Simulation 2021", index, recordings, window_s=_WINDOW_S)


def _segment(folder: Path, row: dict[str, str]) -> pl.DataFrame:
    """The four files of one segment, joined on the eye file's clock."""
    parts = []
    for kind, channels in _KINDS.items():
        path = folder / kind / Path(row[kind] or "").name
        table = read_table(path, ["Time"], may_be_empty=kind != "eye")
        clock = table.text("Time").str.to_time("%H-%M-%S", strict=False)
        if clock.null_count():
            raise InputError(f"{path} has a Time that is not hh-mm-ss. Copy it from the data set again.")
        parts.append(pl.DataFrame({"clock_s": clock.cast(pl.Int64) / 1e9, **channels(table)}))
    return pl.concat([part.unique("clock_s") for part in parts], how="align_left")


def _eye(table: Table) -> dict[str, Floats]:
    yaw, pitch = frames.angles_deg(table.matrix(f"GazeDirectionLclSpc_{axis}" for axis in "XYZ"))
    channels = {"gaze_yaw_deg": yaw, "gaze_pitch_deg": pitch}
    for eye in ("left", "right"):
        # SRanipal's x points to the wearer's left.
        gaze = table.matrix(f"NrmSR{eye}EyeGazeDir{axis}" for axis in "XYZ") * [-1, 1, 1]
        # An invalid sample is a zero vector and a pupil of -1, so the mean vector's length is the share
        # of valid samples, and the pupil's mean can be corrected for the rest.
        valid = np.minimum(np.linalg.norm(gaze, axis=1), 1)
        valid[valid < 0.5] = gaze[valid < 0.5, 0] = np.nan
        channels[f"{eye}_yaw_deg"], channels[f"{eye}_pitch_deg"] = frames.angles_deg(gaze)
        channels[f"{eye}_pupil_mm"] = (table.numbers(f"{eye}PupilDiameter") + 1) / valid - 1
        channels[f"{eye}_openness"] = table.numbers(f"{eye}_Eye_Openness")
    return channels


def _head(table: Table) -> dict[str, Floats]:
    # The Euler angles were averaged across their wrap. A mean quaternion that is short was averaged
    # across a change of sign.
    rotation = table.matrix(f"HeadQRotation{axis}" for axis in "XYZW")
    rotation[np.linalg.norm(rotation, axis=1) < 0.9] = np.nan
    return frames.head_channels(frames.head_from_unity_quaternion(rotation))


_KINDS: dict[str, Callable[[Table], dict[str, Floats]]] = {
    "eye": _eye,
    "head": _head,
    "eda": lambda table: {"eda_us": table.numbers("EDA")},
    "hr": lambda table: {"heart_rate_bpm": table.numbers("HR")},
}
