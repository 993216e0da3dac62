"""EHTask (Hu et al., 2021): four tasks in 360° videos.

A file has no header. Its columns are time, video frame, head longitude and latitude, the eye within the
head as screen coordinates from 0 to 1 (origin bottom left), and gaze in the world. The unit of the time
column is undocumented, so rows are placed at the documented 100 Hz.
"""

import io
import re
from pathlib import Path

import numpy as np
import polars as pl

from gazeveil.core import frames
from gazeveil.core.errors import InputError
from gazeveil.core.recording import Recording
from gazeveil.core.study import Study
from gazeveil.formats.text import read_bytes

FILE_NAME = re.compile(r"User_(\d+)_Video_(\d+)_Task_([1-4])\.txt", re.IGNORECASE)
_TASKS = ("free viewing", "visual search", "saliency", "track")
_RATE_HZ = 100.0
_SCREEN_PX = np.array([1080.0, 1200.0])
_FOCAL_PX = _SCREEN_PX[1] / 2 / np.tan(np.radians(110 / 2))


def read(path: Path) -> Recording:
    content = read_bytes(path)
    try:
        rows = np.loadtxt(io.BytesIO(content), usecols=range(6), ndmin=2, encoding="utf-8-sig")
    except ValueError as error:
        raise InputError(f"{path} is not an EHTask file: {error}. Copy it from the data set again.") from error
    on_screen_px = (rows[:, 4:6] - 0.5) * _SCREEN_PX
    yaw, pitch = frames.angles_deg(np.column_stack([on_screen_px, np.full(len(rows), _FOCAL_PX)]))
    channels = {
        "gaze_yaw_deg": yaw,
        "gaze_pitch_deg": pitch,
        "head_yaw_deg": frames.wrap_deg(rows[:, 2]),
        "head_pitch_deg": rows[:, 3],
    }
    return Recording.from_samples(str(path), np.arange(len(rows)) / _RATE_HZ, channels)


def read_layout(folder: Path) -> Study | None:
    """The data set in `folder` or its `RawData`, with the labels `task` and `video`."""
    paths = sorted([*folder.glob("*.txt"), *folder.glob("RawData/*.txt")])
    named = {path: match for path in paths if (match := FILE_NAME.fullmatch(path.name))}
    if not named:
        return None
    index = pl.DataFrame(
        {"file": path.name, "participant": name[1], "video": name[2], "task": _TASKS[int(name[3]) - 1]}
        for path, name in named.items()
    )
    return Study("EHTask", index, {path.name: read(path) for path in named})
