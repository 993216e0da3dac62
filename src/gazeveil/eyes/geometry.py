"""An eye's outlines in an image.

x runs to the right and y down, with the top left pixel's centre at (0, 0). Angles turn from +x towards +y.
"""

import math
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from itertools import zip_longest
from typing import Self

import numpy as np
from numpy.polynomial.polynomial import polyval
from numpy.typing import NDArray

from gazeveil.core.arrays import Bools, Floats

#: Grey levels, (height, width).
Image = NDArray[np.uint8]
Point = tuple[float, float]
MOST_GLINTS = 8


class Region(IntEnum):
    """The values in a mask."""

    SKIN = 0
    SCLERA = 1
    IRIS = 2
    PUPIL = 3


@cache
def _powers(count: int) -> Floats:
    return np.asarray(np.linspace(-1, 1, 33) ** np.arange(count)[:, None])


def _turned(x: Floats, y: Floats, angle_deg: float) -> tuple[Floats, Floats]:
    cos, sin = math.cos(math.radians(angle_deg)), math.sin(math.radians(angle_deg))
    return cos * x - sin * y, sin * x + cos * y


@dataclass(frozen=True, slots=True)
class Ellipse:
    """A whole outline, including what a lid hides. The axes are full lengths, and the angle is the major one's."""

    x_px: float
    y_px: float
    major_px: float
    minor_px: float
    angle_deg: float = 0.0

    @classmethod
    def of_matrix(cls, x_px: float, y_px: float, xx: float, xy: float, yy: float) -> Self:
        """From the symmetric matrix whose eigenvalues are the squared half axes."""
        mean, spread = (xx + yy) / 2, math.hypot((xx - yy) / 2, xy)
        major, minor = 2 * math.sqrt(max(mean + spread, 1e-6)), 2 * math.sqrt(max(mean - spread, 1e-6))
        return cls(float(x_px), float(y_px), major, minor, math.degrees(math.atan2(2 * xy, xx - yy) / 2) % 180)

    def matrix(self) -> tuple[float, float, float, float, float]:
        """The arguments of `of_matrix`."""
        mean, spread = (self.major_px**2 + self.minor_px**2) / 8, (self.major_px**2 - self.minor_px**2) / 8
        twice = math.radians(2 * self.angle_deg)
        cos, sin = spread * math.cos(twice), spread * math.sin(twice)
        return float(self.x_px), float(self.y_px), mean + cos, sin, mean - cos

    def at(self, turn_rad: Floats) -> tuple[Floats, Floats]:
        """x and y on the outline, where 0 is an end of the major axis."""
        x, y = _turned(self.major_px / 2 * np.cos(turn_rad), self.minor_px / 2 * np.sin(turn_rad), self.angle_deg)
        return self.x_px + x, self.y_px + y

    def radius(self, x_px: Floats, y_px: Floats) -> Floats:
        """0 at the centre and 1 on the outline."""
        along, across = _turned(x_px - self.x_px, y_px - self.y_px, -self.angle_deg)
        return np.asarray(2 * np.sqrt((along / self.major_px) ** 2 + (across / self.minor_px) ** 2))


@dataclass(frozen=True, slots=True)
class Lids:
    """The lids' margins, as polynomials v(u) in pixels with the constant first.

    u runs from (x, y) along `angle_deg`, between the corners at ±`half_width_px`, and v is a quarter turn
    further, so down in an upright image. The eye shows where upper(u) < v < lower(u).
    """

    x_px: float
    y_px: float
    angle_deg: float
    half_width_px: float
    upper: tuple[float, ...]
    lower: tuple[float, ...]

    def local(self, x_px: Floats, y_px: Floats) -> tuple[Floats, Floats]:
        """u and v of points in the image."""
        return _turned(x_px - self.x_px, y_px - self.y_px, -self.angle_deg)

    def placed(self, u_px: Floats, v_px: Floats) -> tuple[Floats, Floats]:
        """The inverse of `local`."""
        x, y = _turned(u_px, v_px, self.angle_deg)
        return self.x_px + x, self.y_px + y

    def shows(self, x_px: Floats, y_px: Floats) -> Bools:
        u, v = self.local(x_px, y_px)
        return np.asarray(
            (np.abs(u) < self.half_width_px) & (polyval(u, self.upper) < v) & (v < polyval(u, self.lower))
        )

    def outline(self, points: int = 33) -> tuple[Floats, Floats]:
        """x and y along the upper margin and back along the lower."""
        u = np.linspace(-self.half_width_px, self.half_width_px, points)
        lower = polyval(u, self.lower)
        return self.placed(np.r_[u, u[::-1]], np.r_[np.minimum(polyval(u, self.upper), lower), lower[::-1]])

    def gap_px(self) -> float:
        """The greatest distance between the margins."""
        terms = enumerate(zip_longest(self.upper, self.lower, fillvalue=0.0))
        gap = [(below - above) * self.half_width_px**power for power, (above, below) in terms]
        return max(float(np.dot(gap, _powers(len(gap))).max()), 0.0)


@dataclass(frozen=True, slots=True)
class Geometry:
    """All that the renderer needs to know about where things are."""

    pupil: Ellipse
    iris: Ellipse
    lids: Lids
    glints: tuple[Point, ...] = ()

    def regions(self, x_px: Floats, y_px: Floats) -> Image:
        """The `Region` at each point."""
        inside = np.where(self.pupil.radius(x_px, y_px) < 1, 3, 1 + (self.iris.radius(x_px, y_px) < 1))
        return np.asarray(inside * self.lids.shows(x_px, y_px), np.uint8)

    def mask(self, shape: tuple[int, ...]) -> Image:
        """The `Region` of each pixel of an image of (height, width)."""
        return self.regions(np.arange(shape[1], dtype=np.float32), np.arange(shape[0], dtype=np.float32)[:, None])


@dataclass(frozen=True, slots=True)
class Eye:
    """What was measured in one frame. Where no pupil was found, there are no outlines."""

    pupil: Ellipse | None = None
    iris: Ellipse | None = None
    lids: Lids | None = None
    #: Reflections on the cornea, nearest to the pupil first.
    glints: tuple[Point, ...] = ()
    #: The gap between the lids in iris diameters: about 0.8 when open. None if there is no sign of an eye.
    openness: float | None = None
    #: The probability that the pupil's centre is right to within a twentieth of the iris's diameter.
    confidence: float = 0.0
    bright_pupil: bool = False
    #: The lids hide the pupil.
    blink: bool = False

    @property
    def geometry(self) -> Geometry | None:
        if self.pupil is None or self.iris is None or self.lids is None:
            return None
        return Geometry(self.pupil, self.iris, self.lids, self.glints)
