"""The lights' reflections on the cornea: small spots much brighter than all around them."""

import math

import numpy as np

from gazeveil.core.arrays import Floats
from gazeveil.core.compiled import kernel
from gazeveil.eyes.geometry import MOST_GLINTS, Ellipse, Image, Point
from gazeveil.eyes.maps import flood, sample
from gazeveil.eyes.views import CELLS, View

# In iris radii: how far from the iris's centre a glint may be, and its greatest radius.
_FARTHEST, _LARGEST = 1.15, 0.24
_LEAST_CONTRAST = 24
# Specks with less than this share of the strongest spot's light are tears and lashes.
_FAINTEST = 0.12


@kernel
def _stands_out(patch: Image, x: float, y: float, radius: float, level: float) -> bool:
    """Whether a ring around the spot stays below `level`, apart from where a neighbour may be."""
    above = 0
    for place in range(12):
        above += (
            sample(patch, x + radius * math.cos(place * math.pi / 6), y + radius * math.sin(place * math.pi / 6))
            > level
        )
    return above <= 2


@kernel
def _spots(patch: Image, top: float, background: float, largest_px: float) -> Floats:
    """x, y and brightness of each, by the centroid of what rises above half height."""
    spots, found = np.empty((8 * MOST_GLINTS, 3)), 0
    level, floor = background + 0.5 * (top - background), background + 0.35 * (top - background)
    taken, cells = np.zeros(patch.shape, np.uint8), np.empty((patch.size, 2), np.int32)
    for row in range(patch.shape[0]):
        for column in range(patch.shape[1]):
            if patch[row, column] <= level or taken[row, column] or found == len(spots):
                continue
            count = flood(patch, column, row, level, taken, cells)
            radius = math.sqrt(count / math.pi)
            if radius > largest_px:
                continue
            mass = x = y = peak = 0.0
            for cell in range(count):
                weight = patch[cells[cell, 1], cells[cell, 0]] - level
                mass, x, y = mass + weight, x + weight * cells[cell, 0], y + weight * cells[cell, 1]
                peak = max(peak, weight)
            x, y = x / mass, y / mass
            if peak > 0.3 * (top - level) and _stands_out(patch, x, y, 1.6 * radius + 2, floor):
                spots[found, 0], spots[found, 1], spots[found, 2] = x, y, mass
                found += 1
    return spots[:found]


def find_glints(
    image: Image, pupil: Ellipse, iris: Ellipse, background: float, opening: Floats, view: View
) -> tuple[Point, ...]:
    """Nearest to the pupil first. `background` is the level of the pupil or the iris, whichever is brighter."""
    radius = iris.major_px / 2
    reach, (x0, y0, step) = _FARTHEST * radius, view.grid(CELLS)
    left, top = max(int(iris.x_px - reach), 0), max(int(iris.y_px - reach), 0)
    patch = image[top : max(int(iris.y_px + reach) + 2, 0), left : max(int(iris.x_px + reach) + 2, 0)].copy()
    if min(patch.shape) < 3 or (brightest := float(patch.max())) - background < _LEAST_CONTRAST:
        return ()
    spots = sorted(_spots(patch, brightest, background, _LARGEST * radius + 1).tolist(), key=lambda spot: -spot[2])
    points = [(left + x, top + y) for x, y, mass in spots if mass > _FAINTEST * spots[0][2]]
    on_cornea = [
        (x, y)
        for x, y in points
        if math.hypot(x - iris.x_px, y - iris.y_px) < reach and sample(opening, (x - x0) / step, (y - y0) / step) > 0.7
    ]
    return tuple(sorted(on_cornea[:MOST_GLINTS], key=lambda point: math.dist(point, (pupil.x_px, pupil.y_px))))
