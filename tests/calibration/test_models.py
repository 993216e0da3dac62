from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazeveil.calibration import documents, samples
from gazeveil.calibration.angles import visual_deg
from gazeveil.calibration.estimator import GazeEstimator
from gazeveil.calibration.glints import Pattern, learn
from gazeveil.calibration.models import guestrin, process
from gazeveil.calibration.models.common import Looks
from gazeveil.calibration.models.cross_ratio import screen_shares
from gazeveil.calibration.models.homography import homogeneous, normalised
from gazeveil.calibration.models.polynomial import Polynomial
from gazeveil.eyes.geometry import Ellipse, Eye
from gazeveil.simulation.optics.anatomy import Anatomy
from gazeveil.simulation.optics.sessions import grid, headset
from gazeveil.simulation.optics.tracing import Poses, outlines

SQUARE = np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]])


def exact_rows(anatomy, rig, poses):
    cameras = [[Eye(g.pupil, glints=g.glints, confidence=1) for g in outlines(anatomy, rig, poses, k)] for k in (0, -1)]
    return np.concatenate([samples.row_of(np.nan, *eyes) for eyes in zip(*cameras, strict=True)])


@pytest.mark.parametrize(
    ("number", "x", "y"),
    [
        (1, lambda x, y: 2 * x + 1, lambda x, y: 3 - y),
        (2, lambda x, y: x + y, lambda x, y: x - y),
        (3, lambda x, y: x * y, lambda x, y: x * y + x),
        (4, lambda x, y: x * x - y * y, lambda x, y: x * y),
        (5, lambda x, y: x**3 + y**3, lambda x, y: y**3),
        (6, lambda x, y: x**3 * y, lambda x, y: x * x * y),
    ],
)
def test_each_polynomial_holds_terms_that_the_one_before_lacks(rng, number, x, y):
    points = rng.normal(size=(30, 2))
    goals = np.c_[x(*points.T), y(*points.T)]
    assert Polynomial.through(points[:20], goals[:20], number).at(points) == pytest.approx(goals, abs=1e-8)
    if number > 1:
        assert np.abs(Polynomial.through(points, goals, number - 1).at(points) - goals).max() > 0.1


@given(st.integers(0, 10**6))
def test_no_perspective_changes_the_normalised_pupil_or_its_cross_ratios(seed):
    rng = np.random.default_rng(seed)
    pupil, view = rng.uniform(-0.2, 1.2, (1, 2)), np.eye(3) + rng.uniform(-0.15, 0.15, (3, 3))
    seen = homogeneous(np.r_[SQUARE, pupil]) @ view
    seen = 50 * seen[:, :2] / seen[:, 2:]
    assert screen_shares(seen[None, :4], seen[4:], 1.0) == pytest.approx(pupil)
    assert normalised(seen[None, :4], seen[4:]) == pytest.approx(2 * pupil - 1)


def test_alpha_scales_the_glints_about_their_middle():
    assert screen_shares(SQUARE[None], np.array([[1.5, 0.5]]) - [0.25, 0], 2.0) == pytest.approx(
        np.array([[0.875, 0.5]])
    )


def test_the_gaussian_process_doubts_what_is_far_from_its_targets():
    def rows_at(angles_deg):
        rows = samples.blank(len(angles_deg))
        rows[:, samples.PUPIL : samples.PUPIL + 2] = 100 - 90 * np.sin(np.radians(angles_deg))
        return rows

    asked = np.array([[10.0, 5], [55, 0]])
    out = process.fit(Looks(rows_at(grid(4, 4)), grid(4, 4)), "pupil").start()(rows_at(asked))
    errors_deg = np.linalg.norm(out[:, :2] - asked, axis=1)
    assert errors_deg[0] < out[0, 2] < 0.5
    assert out[1, 2] > max(5 * out[0, 2], errors_deg[1] / 3)


@pytest.mark.parametrize("cameras", [1, 2])
@pytest.mark.parametrize("asphericity", [0.0, -0.3])
def test_guestrins_model_inverts_the_simulator_wherever_the_head_is(rng, cameras, asphericity):
    rig, poses = headset(cameras=cameras), Poses.of(grid(3, 3, 5, 4), 3.0, rng.uniform(-2, 2, (9, 3)))
    rows = exact_rows(Anatomy(asphericity=asphericity), rig, poses)
    assert np.isfinite(samples.glints(rows, cameras - 1)[:, :6]).all()
    traced = guestrin.Guestrin(rig, (5, 1.5), asphericity=asphericity).trace(rows)
    assert visual_deg(traced, 5.0, 1.5) == pytest.approx(poses.gaze_deg, abs=0.02)
    assert 2 * traced[:, guestrin.RADIUS] == pytest.approx(3, abs=0.005)


def test_two_cameras_find_the_corneal_radius_and_kappa_from_one_target():
    anatomy, rig = Anatomy((3.5, 2.5), (8.2, 8.2), -0.25, pupil_depth_mm=3.2), headset(cameras=2)
    model = guestrin.fit(Looks(exact_rows(anatomy, rig, Poses.of([0, 0])), np.zeros((1, 2)), "left", rig))
    assert model.radius_mm == pytest.approx(8.2, abs=0.15)
    assert model.kappa_deg == pytest.approx((3.5, 2.5), abs=0.5)


def test_a_glint_of_the_wrong_light_is_dropped():
    rows = exact_rows(Anatomy(), headset(), Poses.of([0, 0]))
    rows[0, samples.GLINTS] += 9
    assert guestrin.Guestrin(headset(), (5, 1.5), asphericity=0).start()(rows)[0, :2] == pytest.approx([0, 0], abs=0.02)


@pytest.mark.parametrize(("spots", "lights_off"), [(1, 1), (2, 1), (2, -1)])
def test_a_few_glints_taken_for_other_lights_give_no_gaze_rather_than_a_wrong_one(spots, lights_off):
    rig = headset(cameras=2)
    rows = exact_rows(Anatomy(), rig, Poses.of([[0, 0]] * 2))
    for start in (samples.GLINTS, samples.GLINTS + samples.CAMERA_WIDTH):
        seen = rows[1, start : start + 12]
        seen[:] = np.r_[np.roll(seen, 2 * lights_off)[: 2 * spots], np.full(12 - 2 * spots, np.nan)]
    right, wrong = guestrin.Guestrin(rig, (5, 1.5), asphericity=0).start()(rows)[:, :2]
    assert right == pytest.approx([0, 0], abs=0.02)
    assert np.isnan(wrong).all()


def test_glints_are_told_apart_when_shuffled_missing_and_joined_by_strays(rng):
    lights, rows, truth = np.array([[-9.0, 4], [8, 6], [10, 19], [-7, 16]]), [], []
    for _ in range(100):
        spots = 50 + lights + rng.uniform(-4, 4, 2)
        shown = [
            *rng.permutation(spots)[: 3 + (rng.random() < 0.6)],
            *rng.uniform(90, 150, (int(rng.random() < 0.1), 2)),
        ]
        rows.append(samples.row_of(0, Eye(Ellipse(50, 50, 20, 20), glints=tuple(map(tuple, shown)))))
        truth.append(spots)
    rows, pattern = np.concatenate(rows), Pattern.rigid(lights)
    assert pattern.completed(pattern.found(rows)) == pytest.approx(np.array(truth))
    assert samples.pair(learn(rows).found(rows), samples.REFLEX) == pytest.approx(np.mean(truth, axis=1) - 50, abs=0.01)


@pytest.mark.parametrize(
    ("model", "most_deg"),
    [
        *(("eyeball", 0.3), ("eyeball-glints", 0.3), ("guestrin", 0.5), ("homography", 1.5), ("cross-ratio", 1.8)),
        *(("pupil-4", 0.7), ("glint-4", 0.7), ("corner-4", 1.0), ("pupil-1", 2.5), ("glint-process", 0.7)),
    ],
)
def test_each_model_finds_the_gaze_and_survives_its_file(nine, later, model, most_deg):
    fitted = nine.fit(model, rigs={"left": headset()} if model == "guestrin" else {})
    assert documents.parse(documents.dump(fitted).decode(), "file") == fitted
    errors_deg = later.errors_deg(fitted)
    assert np.nanmean(errors_deg) < most_deg
    assert np.isfinite(errors_deg[later.sitting.poses.closure == 0]).mean() > 0.95


@pytest.mark.parametrize(("model", "least", "most"), [("eyeball", 0, 1), ("eyeball-glints", 0, 1), ("pupil-4", 10, 90)])
def test_the_eyeball_recovers_from_slip_by_itself(nine, slipped, model, least, most):
    time_s, errors_deg = slipped.sitting.time_s, slipped.errors_deg(nine.fit(model))
    assert least < np.nanmean(errors_deg[(time_s > 2) & (time_s < 3)]) < most


def test_after_a_false_alarm_the_eyeball_returns_to_its_calibrated_place(calibration, later):
    rows = later.rows()
    rows[10:25, samples.PUPIL + 4] *= 0.8
    clean, misled = (GazeEstimator(calibration).run({"left": own})["gaze_pitch_deg"] for own in (later.rows(), rows))
    assert np.nanmax(np.abs(misled - clean)[20:25]) > 2
    assert np.nanmax(np.abs(misled - clean)[70:]) < 0.1


def test_the_eyeball_sizes_the_pupil_at_any_angle(calibration, later):
    poses = later.sitting.poses
    ratios = GazeEstimator(calibration).run({"left": later.rows()})["left_pupil_mm"] / poses.pupil_mm
    assert np.nanmean(ratios) == pytest.approx(1, abs=0.1)
    assert np.nanstd(ratios) < 0.01


@pytest.mark.parametrize(("roll_deg", "mirrored"), [(180, False), (90, False), (0, True)])
def test_the_camera_may_be_turned_or_mirrored(make_wearer, elsewhere, roll_deg, mirrored):
    wearer = make_wearer(5)
    cameras = [replace(camera, roll_deg=roll_deg, mirrored=mirrored) for camera in wearer.rig.cameras]
    wearer.rig = replace(wearer.rig, cameras=tuple(cameras))
    assert np.nanmean(wearer.take(elsewhere, 0.3).errors_deg(wearer.take(grid()).fit("eyeball"))) < 0.4
