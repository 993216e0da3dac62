"""One eye's measurements as rows of numbers, which is what every model takes. NaN is not measured."""

from dataclasses import dataclass

import numpy as np

from gazeveil.core.arrays import Floats
from gazeveil.eyes.geometry import MOST_GLINTS as MOST_GLINTS
from gazeveil.eyes.geometry import Eye, Image

TIME, OPENNESS, CONFIDENCE = 0, 1, 2
#: Where ellipses start: x, y and the rest of `Ellipse.matrix`, which can be averaged as angles cannot.
IRIS, PUPIL = 3, 8
#: x and y of each glint. They follow the pupil, and a second camera's pupil and glints follow them.
GLINTS = PUPIL + 5
CAMERA_WIDTH = 5 + 2 * MOST_GLINTS
#: Midway between the eye's corners.
CORNER = PUPIL + 2 * CAMERA_WIDTH
#: From the pupil to the middle of the glints, once `Pattern.sort` has told them apart.
REFLEX = CORNER + 2
#: What the appearance network makes of the image: yaw, pitch, its uncertainty, and x and y of the pupil.
LOOK = REFLEX + 2
WIDTH = LOOK + 5
#: Below this, the tracker's pupil is more likely wrong than right.
LEAST_CONFIDENCE = 0.5


@dataclass(frozen=True, eq=False)
class Sight:
    """A tracker's result, with what only some models need."""

    eye: Eye
    #: The same eye at the same time in the rig's second camera.
    second: Eye | None = None
    #: For the appearance network.
    image: Image | None = None


def blank(count: int) -> Floats:
    return np.full((count, WIDTH), np.nan)


def pair(rows: Floats, start: int) -> Floats:
    """Two neighbouring columns, such as a centre's x and y."""
    return rows[:, start : start + 2]


def glints(rows: Floats, camera: int = 0) -> Floats:
    """(rows, MOST_GLINTS, 2)."""
    start = GLINTS + camera * CAMERA_WIDTH
    return rows[:, start : start + 2 * MOST_GLINTS].reshape(len(rows), MOST_GLINTS, 2)


def row_of(time_s: float, eye: Eye, second: Eye | None = None) -> Floats:
    """One frame as (1, WIDTH). A blink has no pupil."""
    rows = blank(1)
    row = rows[0]
    row[TIME], row[CONFIDENCE] = time_s, eye.confidence
    if eye.openness is not None:
        row[OPENNESS] = eye.openness
    if eye.iris is not None:
        row[IRIS:PUPIL] = eye.iris.matrix()
    if eye.lids is not None:
        row[CORNER:REFLEX] = eye.lids.x_px, eye.lids.y_px
    for start, seen in ((PUPIL, eye), (PUPIL + CAMERA_WIDTH, second)):
        if seen is not None and seen.pupil is not None and not seen.blink:
            values = [*seen.pupil.matrix(), *(value for glint in seen.glints[:MOST_GLINTS] for value in glint)]
            row[start : start + len(values)] = values
    return rows


def trusted(rows: Floats) -> Floats:
    """A copy in which a frame without a pupil, or with a doubtful one, has only its time and openness."""
    lost = (rows[:, CONFIDENCE] < LEAST_CONFIDENCE) | ~np.isfinite(pair(rows, PUPIL)).all(axis=1)
    rows = np.array(rows, float, order="C")
    rows[lost, IRIS:] = np.nan
    return rows
