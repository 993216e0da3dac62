"""Measured eyes as the rows of a table."""

import math
from array import array

import numpy as np
import polars as pl

from gazeveil.eyes.geometry import MOST_GLINTS, Ellipse, Eye
from gazeveil.formats.frames import Frame

_ELLIPSE = ("x_px", "y_px", "major_px", "minor_px", "angle_deg")
_MEASURES = (
    *(f"{part}_{name}" for part in ("pupil", "iris") for name in _ELLIPSE),
    "glints",
    *(f"glint{number}_{axis}_px" for number in range(1, MOST_GLINTS + 1) for axis in "xy"),
    "bright_pupil",
    "openness",
    "blink",
    "confidence",
)


def _numbers(ellipse: Ellipse | None) -> list[float]:
    return [math.nan if ellipse is None else getattr(ellipse, name) for name in _ELLIPSE]


class EyeTable:
    """Grows by about 150 bytes a frame."""

    def __init__(self) -> None:
        self._measures, self._times_s = array("f"), array("d")
        self._files: list[str | None] = []

    def add(self, frame: Frame, eye: Eye) -> None:
        found = eye.pupil is not None
        row = [*_numbers(eye.pupil), *_numbers(eye.iris), len(eye.glints) if found else math.nan]
        row += [value for glint in eye.glints for value in glint] + [math.nan] * 2 * (MOST_GLINTS - len(eye.glints))
        row += [eye.bright_pupil if found else math.nan, math.nan if eye.openness is None else eye.openness]
        self._measures.extend([*row, eye.blink, eye.confidence])
        self._times_s.append(math.nan if frame.time_s is None else frame.time_s)
        self._files.append(frame.file)

    def to_polars(self) -> pl.DataFrame:
        """What was not found is null."""
        measures = np.frombuffer(self._measures, np.float32).reshape(-1, len(_MEASURES))
        columns = {
            "frame": np.arange(len(measures)),
            "file": pl.Series(self._files, dtype=pl.String),
            "time_s": np.array(self._times_s).round(6),
            **{name: column.round(3) for name, column in zip(_MEASURES, measures.T, strict=True)},
        }
        table = pl.DataFrame(columns, nan_to_null=True)
        return table.cast({"glints": pl.Int8, "bright_pupil": pl.Boolean, "blink": pl.Boolean})
