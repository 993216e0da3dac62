"""Guestrin and Eizenman's model (2006): glints place the cornea, and the refracted pupil gives its axis.

It takes one or two cameras and two or more lights, and follows any movement of the head or the headset. Departures:
the cornea is a conic unless `asphericity` is 0, the pupil's whole edge is traced, and the eye obeys Listing's law.
Two cameras fix the corneal radius and the pupil's depth from a single target, and their two axes are averaged.
"""

import math
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from gazeveil.calibration import rays
from gazeveil.calibration.angles import KAPPA_SPREAD_DEG, usual_kappa_deg, visual_deg
from gazeveil.calibration.models.common import Looks, Step, UndeterminedError, estimates
from gazeveil.calibration.models.correction import Correction, whitener
from gazeveil.calibration.models.solving import solve, unroundness
from gazeveil.calibration.rays import Cornea, along, dot, point, pupil_axis, ray, unit
from gazeveil.calibration.rig import Rig
from gazeveil.calibration.samples import CAMERA_WIDTH, GLINTS, MOST_GLINTS, PUPIL
from gazeveil.calibration.values import Pair, Stored, Triple, require
from gazeveil.core.arrays import Floats
from gazeveil.core.compiled import compiled
from gazeveil.eyes.maps import solved

#: The columns of `trace`, after the optical axis: the cornea's centre, the pupil's radius and shape, the difference
#: between two cameras' axes, and how far each glint's own centre is from the common one.
CENTRE, RADIUS, SHAPE, DISAGREEMENT, SCATTER = 3, 6, 7, 9, 11
_WIDTH = SCATTER + 6 * MOST_GLINTS
# A glint that places the cornea further than this from where the rest do was taken for the wrong light.
_MOST_SCATTER_MM = 0.4
# So were several, if the two cameras' axes then differ by more than this, in radians. A rig's errors give about 0.1.
_MOST_DISAGREEMENT = 0.3
# The share of targets that must show enough glints. At the widest angles they slide off the cornea.
_LEAST_TARGETS = 0.7
# Standard deviations. Among people: of the radius, the pupil's depth and the asphericity. Of measurement: the rest.
_SPREADS = np.array([0.25, 0.3, 0.15, *KAPPA_SPREAD_DEG])
_SCATTER_MM, _DISAGREEMENT = 0.04, 0.01


@dataclass(frozen=True)
class Guestrin(Stored):
    rig: Rig
    kappa_deg: Pair
    radius_mm: float = rays.RADIUS_MM
    #: Behind the cornea's apex.
    pupil_depth_mm: float = rays.PUPIL_DEPTH_MM
    asphericity: float = rays.ASPHERICITY
    correction: Correction = field(default_factory=Correction)
    kind: Literal["guestrin"] = "guestrin"

    def __post_init__(self) -> None:
        require(len(self.rig.lights_mm) >= 2, "this model has two or more lights")

    def trace(self, rows: Floats) -> Floats:
        return _trace(rows.copy(), *self._arrays(), self._cornea)

    def _arrays(self) -> tuple[Floats, Floats]:
        return np.array([camera.view() for camera in self.rig.cameras]), np.array(self.rig.lights_mm, float)

    @property
    def _cornea(self) -> Cornea:
        return float(self.radius_mm), float(self.asphericity), float(self.radius_mm - self.pupil_depth_mm)

    def start(self) -> Step:
        arrays, cornea = self._arrays(), self._cornea

        def step(rows: Floats) -> Floats:
            traced = _trace(rows.copy(), *arrays, cornea)
            return estimates(self.correction(visual_deg(traced, *self.kappa_deg)), pupil_mm=2 * traced[:, RADIUS])

        return step


def fit(looks: Looks) -> Guestrin:
    """With no target, an average eye."""
    if looks.rig is None or len(looks.rig.lights_mm) < 2:
        raise UndeterminedError("needs to know where the camera and two or more lights are (--rig)")
    usual, count = Guestrin(looks.rig, usual_kappa_deg(looks.side)), len(looks.rows)
    if not count:
        return usual
    answers = usual.start()(looks.rows)[:, :2]
    if (answered := np.isfinite(answers[:, 0])).mean() < _LEAST_TARGETS:
        looks.having(answers, "two or more glints that agree with the rig")
    # With one camera, only the pupil's changing shape can tell its depth from one target.
    looks, free = looks.where(answered), looks.free[: None if len(usual.rig.cameras) == 1 else 0]
    rows, count = np.concatenate([looks.rows, free[np.isfinite(usual.start()(free)[:, 0])]]), len(looks.rows)
    prior = np.array([usual.radius_mm, usual.pupil_depth_mm, usual.asphericity, *usual.kappa_deg])
    whiten, arrays = whitener(looks.targets_deg), usual._arrays()

    def misses(z: Floats) -> Floats:
        radius, depth, shape, *kappa = prior + z * _SPREADS
        traced = _trace(rows.copy(), *arrays, (radius, shape, radius - depth))
        # Errors in the rig repeat at every target, so more targets must not make these count for more.
        optics = np.c_[traced[:count, DISAGREEMENT:SCATTER] / _DISAGREEMENT, traced[:count, SCATTER:] / _SCATTER_MM]
        aim = whiten @ np.nan_to_num(visual_deg(traced[:count], *kappa) - looks.targets_deg, nan=30)
        shapes = unroundness(traced[:, SHAPE:DISAGREEMENT])
        return np.concatenate([aim.ravel(), np.nan_to_num(optics).ravel() / math.sqrt(count), shapes])

    radius, depth, shape, yaw, pitch = (prior + solve(misses, len(prior)) * _SPREADS).tolist()
    model = Guestrin(usual.rig, (yaw, pitch), radius, depth, shape)
    return replace(model, correction=Correction.of(model.start()(looks.rows)[:, :2], looks.targets_deg))


@compiled
def _centre_from(camera: Triple, way: Triple, light: Triple, reach: float, axis: Triple, cornea: Cornea) -> Triple:
    """The cornea's centre, if a glint is `reach` along its ray. The normal there halves the angle to the light."""
    spot = along(camera, reach, way)
    normal = unit(along(unit(along(light, -1.0, spot)), -1.0, way))
    cos = max(dot(normal, axis), 0.6)
    # The cornea ends about there, and so does its flattening.
    radius = cornea[0] / math.sqrt(1 + cornea[1] * (1 - cos * cos))
    return along(along(spot, -radius, normal), -cornea[1] * (cornea[0] - radius * cos) / (1 + cornea[1]), axis)


@compiled
def _nearer(
    row: Floats, views: Floats, lights: Floats, axis: Triple, cornea: Cornea, old: Triple, out: Floats
) -> Triple:
    """A better centre. Each glint allows a curve of them, and this is the point nearest to their tangents."""
    system, feet, count = np.zeros((3, 3)), np.zeros(3), 0
    for k in range(len(views) * len(lights)):
        view, at = views[k // len(lights)], GLINTS + k // len(lights) * CAMERA_WIDTH + 2 * (k % len(lights))
        if math.isfinite(row[at]):
            camera, way, light = point(view, 3), ray(view, row[at], row[at + 1]), point(lights, k % len(lights))
            reach = dot(along(old, -1.0, camera), way) - cornea[0]
            for _ in range(2):
                reach += dot(along(old, -1.0, _centre_from(camera, way, light, reach, axis, cornea)), way)
            here = _centre_from(camera, way, light, reach, axis, cornea)
            tangent = unit(along(_centre_from(camera, way, light, reach + 0.01, axis, cornea), -1.0, here))
            foot, miss = along(here, -dot(here, tangent), tangent), along(here, -1.0, old)
            miss = along(miss, -dot(miss, tangent), tangent)
            for i in range(3):
                system[i, i] += 1
                feet[i] += foot[i]
                out[SCATTER + 3 * k + i] = miss[i]
                for j in range(3):
                    system[i, j] -= tangent[i] * tangent[j]
            count += 1
    # Two spots among many lights fit several pairs of them, and nothing contradicts the wrong pair.
    if count <= (2 if len(lights) > 4 else 1):
        return math.nan, math.nan, math.nan
    x, y, z = solved(system, feet)
    return x, y, z


@compiled
def _place(row: Floats, views: Floats, lights: Floats, cornea: Cornea, out: Floats) -> None:
    """The centre depends a little on the axis, and the axis on the centre, so they are found in turns."""
    centre, axis = (0.0, 0.0, rays.PIVOT_DEPTH_MM - rays.RADIUS_MM), (0.0, 0.0, 1.0)
    for turn in range(20):
        old, centre = centre, _nearer(row, views, lights, axis, cornea, centre, out)
        axis, out[RADIUS], out[SHAPE], out[SHAPE + 1] = pupil_axis(views[0], row, PUPIL, centre, (0.0, 0.0), cornea)
        if len(views) > 1 and math.isfinite(row[PUPIL + CAMERA_WIDTH]):
            other = pupil_axis(views[1], row, PUPIL + CAMERA_WIDTH, centre, (0.0, 0.0), cornea)[0]
            out[DISAGREEMENT], out[DISAGREEMENT + 1] = other[0] - axis[0], other[1] - axis[1]
            axis = unit(along(axis, 1.0, other)) if math.isfinite(other[0]) else axis
        step = along(centre, -1.0, old)
        if turn < 3 and math.isfinite(centre[0]) and not math.isfinite(axis[0]):
            axis = (0.0, 0.0, 1.0)
        elif not dot(step, step) > 1e-12:
            break
    for i in range(3):
        out[i], out[CENTRE + i] = axis[i], centre[i]


@compiled
def _trace(rows: Floats, views: Floats, lights: Floats, cornea: Cornea) -> Floats:
    """Drops the glint that disagrees most until the rest agree. `rows` is left without those."""
    traced = np.zeros((len(rows), _WIDTH))
    for at in range(len(rows)):
        for _ in range(len(views) * len(lights)):
            _place(rows[at], views, lights, cornea, traced[at])
            worst, most = -1, _MOST_SCATTER_MM
            for place in range(3 * len(views) * len(lights)):
                if abs(traced[at, SCATTER + place]) > most:
                    worst, most = place // 3, abs(traced[at, SCATTER + place])
            if worst < 0:
                break
            rows[at, GLINTS + worst // len(lights) * CAMERA_WIDTH + 2 * (worst % len(lights))] = math.nan
            for place in range(_WIDTH):
                traced[at, place] = 0.0
        if math.hypot(traced[at, DISAGREEMENT], traced[at, DISAGREEMENT + 1]) > _MOST_DISAGREEMENT:
            for place in range(SCATTER):
                traced[at, place] = math.nan
    return traced
