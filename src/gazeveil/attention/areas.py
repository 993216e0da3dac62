"""Areas of interest on a screen, on the sphere and in the room, and which one gaze is in.

Areas are frozen Pydantic models: `AREAS.validate_json` reads a list of them, and `model_dump` writes one.
"""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Annotated, Any, Final, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, model_validator

from gazeveil.core import frames
from gazeveil.core.arrays import Bools, Floats, Ints
from gazeveil.core.errors import InputError
from gazeveil.core.recording import Recording
from gazeveil.movement.cleaning import clean
from gazeveil.movement.events.gaze import Gaze, Unit
from gazeveil.movement.events.sphere import in_world_deg
from gazeveil.movement.eyes import bridged

#: What `hits` gives for gaze that is in no area, and for a lost sample.
OUTSIDE: Final = -1
LOST: Final = -2
#: One sample or many.
Values = float | Floats
Number = Annotated[float, Field(ge=-1e9, le=1e9, allow_inf_nan=False)]
Size = Annotated[Number, Field(gt=0)]
_RAD = np.pi / 180
# OpenXR's z points backward, and that of `frames.directions` forward.
_TO_UNITY = np.array([1.0, 1.0, -1.0])


@dataclass(frozen=True, eq=False)
class Sight:
    """Lines of sight. `x` and `y` are yaw and pitch in the world, or screen coordinates with y downward."""

    time_s: Floats
    x: Floats
    y: Floats
    unit: Unit = "deg"
    #: (n, 3) places of the head, in OpenXR's axes. Without them it is at the origin.
    origin_m: Floats | None = None
    #: Yaw and pitch within the head. Without them the head is taken to face forward.
    in_head: tuple[Floats, Floats] | None = None

    @classmethod
    def of(cls, recording: Recording, gaze: Gaze | None = None) -> Self:
        """The gaze that events are detected in, or `gaze`, from where the head was."""
        gaze = Gaze.of(recording) if gaze is None else gaze
        origin_m = np.column_stack([bridged(recording.time_s, clean(recording, f"head_{axis}_m")) for axis in "xyz"])
        in_head = None if gaze.in_head is None else (gaze.in_head.x, gaze.in_head.y)
        return cls(gaze.time_s, gaze.x, gaze.y, gaze.unit, origin_m if np.isfinite(origin_m).all() else None, in_head)

    @cached_property
    def rays(self) -> Floats:
        """(n, 3) unit vectors in OpenXR's axes."""
        return np.asarray(frames.directions(self.x, self.y) * _TO_UNITY)


class _Area(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str = Field(min_length=1, max_length=100)
    #: It exists from `start_s` up to `end_s`.
    start_s: Number | None = None
    end_s: Number | None = None
    #: Rows of a time and the centre's coordinates. It moves evenly between them, and rests before and after.
    path: tuple[tuple[Number, ...], ...] = ()

    @property
    @abstractmethod
    def _rest(self) -> tuple[float, ...]:
        """The centre when there is no path."""

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.start_s is not None and self.end_s is not None and self.end_s <= self.start_s:
            raise ValueError("end_s must be later than start_s")
        if any(len(row) != 1 + len(self._rest) for row in self.path):
            raise ValueError(f"Each row of its path needs a time and {len(self._rest)} coordinates")
        if any(later[0] <= earlier[0] for earlier, later in pairwise(self.path)):
            raise ValueError("The times of its path must increase")
        return self

    def centre(self, time_s: Values = 0.0) -> tuple[Any, ...]:
        """Its coordinates at that time. Yaw takes the short way round, and may come out beyond ±180°."""
        if not self.path:
            return self._rest
        times_s, first, *others = np.array(self.path).T
        first = np.unwrap(first, period=360) if isinstance(self, _OnSphere) else first
        return tuple(np.interp(time_s, times_s, axis) for axis in (first, *others))

    def shown(self, time_s: Values) -> Any:
        """Whether it exists at that time."""
        return (self.start_s is None or time_s >= self.start_s) & (self.end_s is None or time_s < self.end_s)


class _Flat(_Area):
    def holds(self, x: Values, y: Values, time_s: Values = 0.0) -> Any:
        """Whether a point is inside: one answer for numbers, or an array for arrays. NaN is outside."""
        return self._inside(x, y, *self.centre(time_s)) & self.shown(time_s)

    @abstractmethod
    def _inside(self, x: Values, y: Values, centre_x: Values, centre_y: Values) -> Any: ...


class _OnScreen(_Flat):
    unit: Literal["px", "norm"] = "px"
    #: The centre, from the top left.
    x: Number = 0.0
    y: Number = 0.0

    @property
    def _rest(self) -> tuple[float, ...]:
        return self.x, self.y


class Rectangle(_OnScreen):
    """Its left and top edges are inside and the other two are not, so that neighbours share no point."""

    shape: Literal["rectangle"] = "rectangle"
    width: Size
    height: Size

    def _inside(self, x: Values, y: Values, centre_x: Values, centre_y: Values) -> Any:
        return _within(x - centre_x, self.width) & _within(y - centre_y, self.height)


class Circle(_OnScreen):
    shape: Literal["circle"] = "circle"
    radius: Size

    def _inside(self, x: Values, y: Values, centre_x: Values, centre_y: Values) -> Any:
        return np.hypot(x - centre_x, y - centre_y) <= self.radius


class Polygon(_OnScreen):
    """By the even-odd rule. Its corners count from `x` and `y`, which are 0 unless given."""

    shape: Literal["polygon"] = "polygon"
    corners: tuple[tuple[Number, Number], ...] = Field(min_length=3, max_length=1000)

    def _inside(self, x: Values, y: Values, centre_x: Values, centre_y: Values) -> Any:
        x, y = x - centre_x, y - centre_y
        inside: Bools = np.zeros(np.shape(x), bool)
        for (x0, y0), (x1, y1) in pairwise((*self.corners, self.corners[0])):
            if y0 != y1:
                inside ^= ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))
        return inside


class _OnSphere(_Flat):
    #: The centre.
    yaw_deg: Annotated[Number, Field(ge=-360, le=360)] = 0.0
    pitch_deg: Annotated[Number, Field(ge=-90, le=90)] = 0.0
    #: What it is fixed to.
    frame: Literal["world", "head"] = "world"

    @property
    def _rest(self) -> tuple[float, ...]:
        return self.yaw_deg, self.pitch_deg

    @model_validator(mode="after")
    def _below_the_poles(self) -> Self:
        if any(abs(pitch_deg) > 90 for _, _, pitch_deg in self.path):
            raise ValueError("Each pitch of its path must be within ±90°")
        return self


class Cap(_OnSphere):
    """All directions within an angle of its centre."""

    shape: Literal["cap"] = "cap"
    radius_deg: Annotated[Size, Field(le=180)]

    @property
    def share(self) -> float:
        """Of the whole sphere."""
        return float(np.sin(self.radius_deg * _RAD / 2) ** 2)

    def _inside(self, x: Values, y: Values, centre_x: Values, centre_y: Values) -> Any:
        return frames.apart_deg(x, y, centre_x, centre_y) <= self.radius_deg


class Patch(_OnSphere):
    """A range of yaw and of pitch: a rectangle on an equirectangular image, which may cross its seam."""

    shape: Literal["patch"] = "patch"
    width_deg: Annotated[Size, Field(le=360)]
    height_deg: Annotated[Size, Field(le=180)]

    @property
    def share(self) -> float:
        """Of the whole sphere, when it is at rest."""
        low, high = np.sin(np.clip(self.pitch_deg + np.array([-0.5, 0.5]) * self.height_deg, -90, 90) * _RAD)
        return float(self.width_deg / 360 * (high - low) / 2)

    def _inside(self, x: Values, y: Values, centre_x: Values, centre_y: Values) -> Any:
        across = (x - centre_x + self.width_deg / 2) % 360 < self.width_deg
        # The zenith belongs to a patch whose upper edge it is.
        return across & _within(np.minimum(y, 90 - 1e-9) - centre_y, self.height_deg)


class _Solid(_Area):
    #: The centre in OpenXR's axes, as the head's position is: x right, y up, z backward.
    x_m: Number = 0.0
    y_m: Number = 0.0
    z_m: Number = 0.0

    @property
    def _rest(self) -> tuple[float, ...]:
        return self.x_m, self.y_m, self.z_m

    def distance_m(self, sight: Sight) -> Floats:
        """Along each line of sight to its surface, or infinite on a miss. From inside, that is its far wall."""
        centre_m = np.stack(self.centre(sight.time_s), axis=-1)
        from_m = np.broadcast_to((0.0 if sight.origin_m is None else sight.origin_m) - centre_m, sight.rays.shape)
        near, far = self._crossings_m(from_m, sight.rays)
        return np.where((near <= far) & (far > 0) & self.shown(sight.time_s), np.where(near > 0, near, far), np.inf)

    @abstractmethod
    def _crossings_m(self, from_m: Floats, rays: Floats) -> tuple[Floats, Floats]:
        """Where rays that start at `from_m`, counted from the centre, go in and come out."""


class Ball(_Solid):
    shape: Literal["ball"] = "ball"
    radius_m: Size

    def _crossings_m(self, from_m: Floats, rays: Floats) -> tuple[Floats, Floats]:
        nearest = -np.einsum("ij,ij->i", from_m, rays)
        square = self.radius_m**2 + nearest**2 - np.einsum("ij,ij->i", from_m, from_m)
        half = np.sqrt(np.where(square >= 0, square, np.nan))
        return nearest - half, nearest + half


class Box(_Solid):
    shape: Literal["box"] = "box"
    #: Width, height and depth.
    size_m: tuple[Size, Size, Size]
    #: Yaw, pitch and roll, as for a head.
    turn_deg: tuple[Number, Number, Number] = (0.0, 0.0, 0.0)

    def _crossings_m(self, from_m: Floats, rays: Floats) -> tuple[Floats, Floats]:
        # The slab method (Kay and Kajiya, 1986), along the box's own right, up and forward.
        turned = in_world_deg(np.array([90.0, 0, 0]), np.array([0.0, 90, 0]), np.tile(self.turn_deg, (3, 1)))
        axes, half_m = (frames.directions(*turned) * _TO_UNITY).T, np.array(self.size_m) / 2
        from_m, rays = from_m @ axes, rays @ axes
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            one, other = (-half_m - from_m) / rays, (half_m - from_m) / rays
        return np.minimum(one, other).max(axis=1), np.maximum(one, other).min(axis=1)


SphereArea = Annotated[Cap | Patch, Field(discriminator="shape")]
Area = Annotated[Rectangle | Circle | Polygon | Cap | Patch | Ball | Box, Field(discriminator="shape")]
AREAS: TypeAdapter[tuple[Area, ...]] = TypeAdapter(tuple[Area, ...])


def unit_of(area: Area) -> Unit:
    """The gaze that an area is for."""
    return area.unit if isinstance(area, _OnScreen) else "deg"


def hits(areas: Sequence[Area], sight: Sight) -> Ints:
    """For each sample, the index of the area that it is in, or `OUTSIDE`, or `LOST`.

    A nearer object hides a farther one. Flat areas lie in front of all objects, and where they overlap the
    first listed has the sample.
    """
    found, nearest_m = np.full(len(sight.x), OUTSIDE), np.full(len(sight.x), np.inf)
    for index, area in enumerate(areas):
        if unit_of(area) != sight.unit:
            raise InputError(
                f"The area {area.name} is for gaze in {unit_of(area)}, but this gaze is in {sight.unit}. "
                "Give caps, patches, balls or boxes for degrees, and a screen's shapes with its unit otherwise."
            )
        if isinstance(area, _Solid):
            distance_m = area.distance_m(sight)
        else:
            in_head = sight.in_head if isinstance(area, _OnSphere) and area.frame == "head" else None
            distance_m = np.where(area.holds(*in_head or (sight.x, sight.y), sight.time_s), 0.0, np.inf)
        found[distance_m < nearest_m] = index
        np.minimum(nearest_m, distance_m, out=nearest_m)
    found[np.isnan(sight.x + sight.y)] = LOST
    return found


def _within(offset: Values, size: float) -> Any:
    return (offset >= -size / 2) & (offset < size / 2)
