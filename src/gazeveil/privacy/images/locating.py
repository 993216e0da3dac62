"""Whether an iris is located well enough to be replaced, and whether the frame holds another."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gazeveil.eyes.detector import Detector
from gazeveil.eyes.geometry import Ellipse, Eye, Geometry, Image
from gazeveil.eyes.views import View

#: Below this confidence a frame is withheld.
SURE = 0.5
#: The pupil's share of the iris's diameter in people. Outside it, one of the two outlines is of something else.
_PUPIL_SHARES = 0.1, 0.8
#: The largest iris, as a share of the frame's shorter side.
_LARGEST = 1.25
#: A frame this many times longer than wide may be two cameras' side by side.
_BINOCULAR = 1.9
#: The least step at the pupil's edge, in grey levels and as a share of the step at the limbus.
_LEAST_STEP, _LEAST_STEP_SHARE = 2, 0.12
_TURNS_RAD = np.linspace(0, 2 * math.pi, 96, endpoint=False)
#: A part of the frame is searched if it is this wide and high, and what it shows counts if it is this large, in
#: diameters of the first iris.
_ROOM, _SMALLEST = 0.6, 0.5
#: A search stays this far from the centre of an iris that is already known, in its diameters.
_BERTH = 0.7
#: What is nearer than this to a known iris is part of the same eye, if its outlines are trusted and if they are not.
_APART_IF_SURE, _APART = 0.5, 1.8
_MOST_SEARCHES = 40

Box = tuple[int, int, int, int]


@dataclass(frozen=True)
class Other:
    """Something like an iris, besides the first."""

    #: A square that holds it with room to spare.
    view: View
    #: None if its outlines are in doubt.
    geometry: Geometry | None


def trusted(image: Image, eye: Eye) -> Geometry | None:
    """The outlines, unless they are missing, unlikely, or not those of an eye."""
    geometry = eye.geometry
    if geometry is None or not eye.confidence >= SURE:
        return None
    pupil, iris = geometry.pupil, geometry.iris
    off_centre = iris.radius(np.array(pupil.x_px), np.array(pupil.y_px))
    if not (_PUPIL_SHARES[0] < pupil.major_px / iris.major_px < _PUPIL_SHARES[1] and off_centre < 0.6):
        return None
    if iris.major_px > _LARGEST * min(image.shape):
        return None
    # A large pupil can be taken for the iris, which would leave all of the real iris outside the paint. The supposed
    # pupil then has no edge.
    inner, middle, outer = (_level(image, geometry, *ring) for ring in ((pupil, 0.7), (pupil, 1.2), (iris, 1.2)))
    limbus_step = np.nan_to_num(abs(outer - middle))
    return geometry if abs(middle - inner) > max(_LEAST_STEP, _LEAST_STEP_SHARE * limbus_step) else None


def _level(image: Image, geometry: Geometry, outline: Ellipse, scale: float) -> float:
    """The median along an enlarged outline, where it is in sight."""
    x, y = replace(outline, major_px=scale * outline.major_px, minor_px=scale * outline.minor_px).at(_TURNS_RAD)
    seen = geometry.lids.shows(x, y) & (x > 0) & (y > 0) & (x < image.shape[1] - 1) & (y < image.shape[0] - 1)
    return (
        float(np.median(image[np.rint(y[seen]).astype(int), np.rint(x[seen]).astype(int)])) if seen.any() else math.nan
    )


def other_eyes(image: Image, first: Ellipse, detector: Detector) -> list[Other] | None:
    """Searches each side of the `first` iris, then each side of whatever that finds. None if there are too many."""
    known, others, searches = [View.close_up(first)], list[Other](), 0
    height, width = image.shape
    boxes = list(_around((0, 0, width, height), known[0], first.major_px))
    # Where two cameras share a frame, one's light can hide the other's eye from a search that spans both.
    for half in _around((0, 0, width, height), View.whole(image.shape), 0):
        if half not in boxes and any(_within(half, box) for box in boxes):
            boxes.append(half)
    while boxes:
        if (searches := searches + 1) > _MOST_SEARCHES:
            return None
        left, top, right, bottom = box = boxes.pop()
        glimpse = detector.search(np.ascontiguousarray(image[top:bottom, left:right])).view
        if glimpse is None or glimpse.side_px < _SMALLEST * known[0].side_px:
            continue
        glimpse = replace(glimpse, x_px=glimpse.x_px + left, y_px=glimpse.y_px + top)
        boxes += _around(box, glimpse, first.major_px)
        # Cut off from the rest, an eye's corner looks like an eye. In the whole frame it does not.
        sighting = detector.examine(image, glimpse)
        if (view := sighting.view) is None:
            continue
        geometry = trusted(image, sighting.eye)
        apart_px = min(math.hypot(view.x_px - seen.x_px, view.y_px - seen.y_px) for seen in known)
        if apart_px > (_APART_IF_SURE if geometry else _APART) * first.major_px:
            known.append(view)
            others.append(Other(view, geometry))
    return others


def unaccounted(shape: tuple[int, ...], first: Ellipse, others: Sequence[Other]) -> tuple[slice, slice] | None:
    """The half of a long frame in which no eye was found. A dim one may be there all the same."""
    along = int(np.argmax(shape))
    if shape[along] < _BINOCULAR * min(shape):
        return None
    middle, berth_px = shape[along] // 2, _BERTH * first.major_px
    places = [(seen.y_px, seen.x_px)[along] for seen in (View.close_up(first), *(other.view for other in others))]
    if max(places) < middle:
        part = slice(max(middle, round(max(places) + berth_px)), None)
    elif min(places) >= middle:
        part = slice(max(min(middle, round(min(places) - berth_px)), 0))
    else:
        return None
    return (slice(None), part) if along else (part, slice(None))


def _within(inner: Box, outer: Box) -> bool:
    return inner[0] >= outer[0] and inner[1] >= outer[1] and inner[2] <= outer[2] and inner[3] <= outer[3]


def _around(box: Box, view: View, diameter_px: float) -> Iterator[Box]:
    """The parts of `box` to the left and right of, above and below, the iris in `view`."""
    (left, top, right, bottom), berth_px = box, _BERTH * diameter_px
    for part in (
        (left, top, min(round(view.x_px - berth_px), right), bottom),
        (max(round(view.x_px + berth_px), left), top, right, bottom),
        (left, top, right, min(round(view.y_px - berth_px), bottom)),
        (left, max(round(view.y_px + berth_px), top), right, bottom),
    ):
        if min(part[2] - part[0], part[3] - part[1]) >= max(_ROOM * diameter_px, 8):
            yield part
