"""An eyeball that turns about a fixed centre, fitted to pupil ellipses without glints.

The idea is Świrski and Dodgson's (2013), with the pupil's edge traced through the cornea as by Dierkes, Kassner and
Bulling (2018). Departures: targets take part in the fit, so that it needs no camera calibration and works from bare
pupil centres too; the pupil need not be round; and `slip` follows the centre.
Sizes in mm assume an average iris, or without one an average eyeball.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal, Self

import numpy as np

from gazeveil.calibration import rays
from gazeveil.calibration.angles import KAPPA_SPREAD_DEG, directions, usual_kappa_deg, visual_deg
from gazeveil.calibration.models import slip
from gazeveil.calibration.models.common import Looks, Step, UndeterminedError, affine, estimates, standard
from gazeveil.calibration.models.correction import NOISE_DEG, Correction, whitener
from gazeveil.calibration.models.slip import REACH_MM
from gazeveil.calibration.models.solving import SHAPE_NOISE, solve, unroundness
from gazeveil.calibration.rig import Camera
from gazeveil.calibration.samples import IRIS, PUPIL, REFLEX
from gazeveil.calibration.values import Pair, Stored, Triple, frozen, require
from gazeveil.core.arrays import Floats
from gazeveil.eyes.geometry import Ellipse

# The usual place of a camera, from the pupil.
_DISTANCE_MM, _BELOW_DEG = 35.0, 20.0
# The standard deviations among people of the mean depth of the pivots, and of half their difference.
_DEPTH_SPREADS_MM = np.array([[1.2, 1.2], [0.85, -0.85]])
# A cue is used if more than this share of the targets show it. Otherwise it is given a vast standard deviation.
_LEAST_KNOWN, _IGNORED = 0.7, 1e6
_LOG_IRIS = math.log(rays.IRIS_MM / 2)
# For each cue: an average eye's value, and its standard deviation when nothing is known and when one target is.
_USUAL = np.array([0, 0, 0.04, 0, _LOG_IRIS, 0, 0])
_UNKNOWN = np.array([0.03, 0.03, 0.1, 0.1, 0.05, _IGNORED, _IGNORED])
_ROUGH = np.array([SHAPE_NOISE, SHAPE_NOISE, 0.05, 0.05, 0.03, 0.1, 0.1])
# The least that several targets can show it to be, and how much it may vary with each term of the gaze.
_FINE = np.array([0.004, 0.004, 0.01, 0.01, 0.005, 0.05, 0.05])
_TRENDS = np.array([100, 3, 3, 4, 4, 4])


@dataclass(frozen=True)
class Eyeball(Stored):
    camera: Camera
    kappa_deg: Pair
    #: The eyeball's centre. None leaves it to the first frames.
    pivot_mm: Triple | None = None
    #: Behind the apex of the cornea, for sideways and for vertical turns.
    pivot_depths_mm: Pair = rays.PIVOT_DEPTHS_MM
    #: A row for each of `slip`'s cues.
    cues: tuple[tuple[float, ...], ...] = frozen(np.c_[_USUAL, np.zeros((slip.CUES, slip.TERMS - 1)), _UNKNOWN])
    correction: Correction = field(default_factory=Correction)
    kind: Literal["eyeball"] = "eyeball"

    def __post_init__(self) -> None:
        shaped = [len(cue) for cue in self.cues] == [slip.TERMS + 1] * slip.CUES
        require(shaped and all(cue[-1] > 0 for cue in self.cues), "cues are 7 rows of 7, each ending above 0")

    def start(self) -> Step:
        view, cues = self.camera.view(), np.array(self.cues, float)
        state = slip.resting(self.pivot_mm or (0, 0, 0), self.pivot_depths_mm, known=self.pivot_mm is not None)

        def step(rows: Floats) -> Floats:
            traced = slip.trace(view, rows, state, cues)
            return estimates(self.correction(visual_deg(traced, *self.kappa_deg)), pupil_mm=2 * traced[:, slip.RADIUS])

        return step

    def recentred(self, row: Floats, target_deg: Floats) -> Self:
        """Moved so that `row`, (1, WIDTH), looks at the target. What the cues then show is what to expect of them."""
        view, cues, start = self.camera.view(), np.array(self.cues), np.array(self.pivot_mm or (0, 0, 0), float)

        def misses(pivot_mm: Floats) -> tuple[Floats, Floats]:
            traced = _still(view, row, pivot_mm, self.pivot_depths_mm)
            aim = self.correction(visual_deg(traced, *self.kappa_deg)) - target_deg
            return np.nan_to_num(aim[0], nan=90), np.nan_to_num(_cues(traced) - _terms(traced) @ cues[:, :-1].T)[0]

        def scaled(z: Floats) -> Floats:
            aim, wrong = misses(start + 3 * z)
            return np.concatenate([aim / 0.05, wrong / cues[:, -1]])

        start = _behind(view, row, target_deg - self.kappa_deg, start)
        pivot_mm = start + 3 * solve(scaled, 3)
        cues[:, 0] += misses(pivot_mm)[1]
        return replace(self, pivot_mm=frozen(pivot_mm), cues=frozen(cues))


def _still(view: Floats, rows: Floats, pivot_mm: Floats, depths_mm: Pair) -> Floats:
    """Of rows without a time."""
    return slip.trace(view, rows, slip.resting(frozen(pivot_mm), depths_mm, True), np.ones((slip.CUES, slip.TERMS + 1)))


def _cues(traced: Floats) -> Floats:
    return traced[:, slip.PUPIL_SHAPE :]


def _terms(traced: Floats) -> Floats:
    return np.array([slip.basis(x, y) for x, y in traced[:, :2]])


def _behind(view: Floats, rows: Floats, optical_deg: Floats, near_mm: Floats) -> Floats:
    """Roughly the centre, at about the depth of `near_mm`, of an eye whose axes these are."""
    ways = np.array([rays.ray(view, x, y) for x, y in rows[:, PUPIL : PUPIL + 2]])
    arms = REACH_MM * directions(optical_deg.reshape(-1, 2))
    seen = view[3] + ways * ((near_mm + arms - view[3]) * ways).sum(axis=1, keepdims=True)
    return np.asarray((seen - arms).mean(axis=0))


def facing(row: Floats) -> Camera:
    """An upright camera in the usual place, aimed at the pupil in `row`. Its scale assumes an average iris or pupil."""
    start, size_mm = (IRIS, rays.IRIS_MM) if row[IRIS + 2] > 0 else (PUPIL, 4.5)
    size_px, below = Ellipse.of_matrix(*row[start : start + 5]).major_px, math.radians(_BELOW_DEG)
    position_mm = 0.0, -_DISTANCE_MM * math.sin(below), REACH_MM + _DISTANCE_MM * math.cos(below)
    return Camera(size_px / size_mm * _DISTANCE_MM, frozen(row[PUPIL : PUPIL + 2]), position_mm, (0.0, 0.0, REACH_MM))


_Placing = Callable[[Floats], tuple[Camera, Floats]]


def _in_rig(looks: Looks, camera: Camera, kappa_deg: Floats) -> tuple[_Placing, int]:
    """The camera is known, and the eyeball's centre is near the origin."""
    start = _behind(camera.view(), looks.rows, looks.targets_deg - kappa_deg, np.zeros(3))
    return lambda z: (camera, start + 4 * z), 3


def _anywhere(looks: Looks, kappa_deg: Floats) -> tuple[_Placing, int]:
    """The eyeball is at the origin, and a camera that could be anywhere is aimed near its pupil."""
    pupils, optical = looks.vectors("pupil"), directions(looks.targets_deg - kappa_deg)
    if len(pupils) == 1:
        scale, roll_deg, mirrored = facing(looks.rows[0]).focal_px / _DISTANCE_MM, 0.0, False
    else:
        standard(pupils)
        turn, stretch, back = np.linalg.svd(affine(-optical[:, :2], pupils)[1:])
        scale, (_, down) = stretch[0] / REACH_MM, turn @ back
        roll_deg, mirrored = math.degrees(math.atan2(-down[0], down[1])), bool(np.linalg.det(turn @ back) < 0)
    # One target says nothing of the roll.
    spreads = np.array([20, 20, 0.4, 0.3, 20 * (len(pupils) > 1), 3 * scale, 3 * scale, 3, 3])
    arm, middle = REACH_MM * optical.mean(axis=0, keepdims=True), pupils.mean(axis=0)

    def place(z: Floats) -> tuple[Camera, Floats]:
        yaw, pitch, nearness, zoom, roll, x, y, right, up = (np.clip(z, -3.4, 3.4) * spreads).tolist()
        distance, yaw, pitch = _DISTANCE_MM * math.exp(nearness), math.radians(yaw), math.radians(pitch - _BELOW_DEG)
        level = distance * math.cos(pitch)
        position = level * math.sin(yaw), distance * math.sin(pitch), REACH_MM + level * math.cos(yaw)
        focal_px, aim = scale * math.exp(zoom) * distance, (right, up, REACH_MM)
        camera = Camera(float(focal_px), (0, 0), position, aim, roll_deg + roll, mirrored)
        return replace(camera, centre_px=frozen(middle - camera.project(arm)[0] + (x, y))), np.zeros(3)

    return place, len(spreads)


def fit(looks: Looks, use_glints: bool = False) -> Eyeball:
    """With no target, an average eye. `use_glints` adds them to the cues for slip, which makes those far sharper."""
    count, usual = len(looks.rows), np.array(usual_kappa_deg(looks.side))
    if use_glints and np.isfinite(looks.rows[:, REFLEX]).sum() <= _LEAST_KNOWN * count:
        raise UndeterminedError("needs targets, and glints at most of them")
    if count and (count < 3 or use_glints):
        looks.having(looks.rows[:, PUPIL : PUPIL + 5], "the pupil's ellipse")
    if looks.rig is not None:
        if not count:
            return Eyeball(looks.rig.cameras[0], frozen(usual))
        place, size = _in_rig(looks, looks.rig.cameras[0], usual)
    else:
        looks.need(1 if count == 1 else 3)
        place, size = _anywhere(looks, usual)
    rows = np.concatenate([looks.rows, looks.free])

    def person(z: Floats) -> tuple[Pair, Pair]:
        return frozen(usual + z[:2] * KAPPA_SPREAD_DEG), frozen(rays.PIVOT_DEPTHS_MM + z[2:4] @ _DEPTH_SPREADS_MM)

    def trace(z: Floats) -> Floats:
        camera, pivot_mm = place(z[4:])
        return _still(camera.view(), rows, pivot_mm, person(z)[1])

    def misses(z: Floats, whiten: Floats, shape_noise: float) -> Floats:
        traced = trace(z)
        aim = np.nan_to_num(visual_deg(traced[:count], *person(z)[0]) - looks.targets_deg, nan=30)
        iris = np.nan_to_num(traced[:count, slip.IRIS_SIZE] - _LOG_IRIS) / (0.04 * math.sqrt(count))
        return np.concatenate([(whiten @ aim).ravel(), iris, unroundness(_cues(traced)[:, :2], shape_noise)])

    whiten, noise_deg, shape_noise = whitener(looks.targets_deg), NOISE_DEG, SHAPE_NOISE
    z = solve(partial(misses, whiten=whiten, shape_noise=shape_noise), 4 + size)
    # Targets and ellipses each count for as much as they agree.
    for _ in range(2 if count > 4 else 0):
        noise_deg = max(
            noise_deg * float(np.linalg.norm(misses(z, whiten, 1)[: 2 * count])) / math.sqrt(2 * count - 8), NOISE_DEG
        )
        shapes, whiten = _cues(trace(z))[:, :2], whitener(looks.targets_deg, noise_deg)
        if len(shapes := shapes[np.isfinite(shapes[:, 0])]) > 4:
            shape_noise = max(2 * float(np.median(np.abs(shapes - np.median(shapes, axis=0)))), _FINE[0])
        z = solve(partial(misses, whiten=whiten, shape_noise=shape_noise), len(z), z)
    (camera, pivot_mm), (kappa_deg, depths_mm) = place(z[4:]), person(z)
    traced = trace(z)[:count]
    if not np.isfinite(traced[:, 0]).all():
        raise UndeterminedError("finds no eyeball that puts the pupil where it was seen")
    correction = Correction.of(visual_deg(traced, *kappa_deg), looks.targets_deg, noise_deg)
    return Eyeball(camera, kappa_deg, frozen(pivot_mm), depths_mm, frozen(_expected(traced, use_glints)), correction)


def _expected(traced: Floats, use_glints: bool) -> Floats:
    """Each cue as a function of the gaze, and how well that foretells a target left out."""
    cues = np.zeros((slip.CUES, slip.TERMS + 1))
    cues[:, -1] = _IGNORED
    wanted = slip.CUES if use_glints else slip.REFLEXES - slip.PUPIL_SHAPE
    for cue, values in enumerate(_cues(traced).T[:wanted]):
        known = np.isfinite(values)
        if known.mean() > _LEAST_KNOWN:
            design, values = _terms(traced[known]), values[known]
            weights, spread = np.ones(len(values)), _ROUGH[cue]
            # At the widest angles a tracker may be far off, and such a target must not bend the rest.
            for _ in range(4):
                weighted = design.T * weights
                solver = np.linalg.solve(weighted @ design + np.diag((3.0 * _TRENDS) ** -2), weighted)
                if len(values) > 3:
                    left_out = np.abs(values - design @ solver @ values) / (1 - np.diag(design @ solver))
                    spread = max(float(np.mean(np.minimum(left_out, 4 * np.median(left_out)))) * 1.25, _FINE[cue])
                    weights = 1 / (1 + (left_out / (2 * spread)) ** 2)
            cues[cue] = *(solver @ values), spread
    return cues
