import math
from dataclasses import replace

import numpy as np
import pytest

from gazeveil.attacks.iris import Sheet, distances
from gazeveil.core.errors import InputError
from gazeveil.eyes.detector import detect
from gazeveil.eyes.geometry import Eye
from gazeveil.privacy.images.locating import trusted
from gazeveil.privacy.images.methods import METHODS, Disguise, Subject
from gazeveil.privacy.images.scrubber import BLANK, Scrubber
from gazeveil.simulation.eyes.appearance import Appearance, Face
from gazeveil.simulation.eyes.rendering import render
from gazeveil.simulation.eyes.sampling import Socket

SHAPE, SOCKET = (180, 220), Socket(110, 92, 42)
OPEN = SOCKET.pose(5, 2)
#: Unrelated irises are further apart than the first, and the same one is nearer than the second.
UNRELATED, SAME = 0.41, 0.3


def eye(geometry=OPEN, person=1):
    return render(geometry, Appearance(Face(person, person)), SHAPE, np.random.default_rng(0))


def distance(first, second, geometry=OPEN):
    return distances([Sheet.of(first, geometry)], [Sheet.of(second, geometry)]).item()


@pytest.mark.parametrize("method", ["replace", "render"])
def test_the_pattern_goes_and_the_pupil_stays(method, noise):
    released = Scrubber(method, noise=noise)(eye())
    assert (released.withheld, released.others, str(released.guarantee)) == (False, 0, "none (measured only)")
    assert distance(released.image, eye()) > UNRELATED
    before, after = (detect(image).pupil for image in (eye(), released.image))
    assert math.hypot(after.x_px - before.x_px, after.y_px - before.y_px) < 0.5


@pytest.mark.parametrize("method", ["blur", "noise"])
def test_blur_and_noise_change_the_frame_and_leave_the_pattern(method, noise):
    released = Scrubber(method, noise=noise)(eye())
    assert np.mean(released.image != eye()) > 0.4
    assert distance(released.image, eye()) < UNRELATED


def test_a_disguise_lasts_for_a_video_and_no_longer():
    later, filming, sorting = SOCKET.pose(-8, 0, pupil=0.45), Scrubber(), Scrubber(continuous=False)
    first, second = Sheet.of(filming(eye()).image, OPEN), Sheet.of(filming(eye(later)).image, later)
    assert distances([first], [second]).item() < SAME
    assert distance(Scrubber()(eye()).image, filming(eye()).image) > SAME + 0.05
    assert distance(sorting(eye()).image, sorting(eye()).image) > SAME + 0.05


def test_rendering_reads_no_pixel(noise):
    disguise = Disguise.draw(noise)
    first, second = (METHODS["render"](Subject(eye(person=person), OPEN), disguise, noise) for person in (1, 2))
    assert np.array_equal(first, second)


@pytest.mark.parametrize("method", METHODS)
def test_a_frame_with_no_iris_to_locate_is_blank(method, rng):
    scrubber = Scrubber(method)
    scrubber(eye())
    for image in (eye(SOCKET.pose(closure=1)), rng.integers(256, size=SHAPE, dtype=np.uint8)):
        released = scrubber(image)
        assert released.withheld
        assert np.array_equal(released.image, np.full(SHAPE, BLANK))


def test_doubtful_outlines_are_not_trusted():
    sure = Eye(OPEN.pupil, OPEN.iris, OPEN.lids, OPEN.glints, confidence=0.99)
    assert trusted(eye(), sure) == OPEN
    half = replace(OPEN.pupil, major_px=OPEN.pupil.major_px / 2, minor_px=OPEN.pupil.minor_px / 2)
    for doubtful in (
        replace(sure, confidence=0.25),
        replace(sure, confidence=math.nan),
        replace(sure, iris=replace(OPEN.iris, x_px=OPEN.iris.x_px + 35)),
        replace(sure, iris=OPEN.pupil),
        replace(sure, iris=OPEN.pupil, pupil=half),
    ):
        assert trusted(eye(), doubtful) is None


@pytest.mark.parametrize(("rows", "columns"), [(1, 2), (2, 1), (2, 2)])
def test_no_eye_of_several_passes(rows, columns, noise):
    eyes = [[eye(person=2 * row + column) for column in range(columns)] for row in range(rows)]
    released = Scrubber(noise=noise)(np.block(eyes))
    assert released.withheld or released.others >= rows * columns - 1
    for band, raws in zip(np.vsplit(released.image, rows), eyes, strict=True):
        assert min(map(distance, np.hsplit(band, columns), raws)) > UNRELATED


def test_a_second_eye_that_opens_while_the_first_is_tracked_does_not_pass(noise):
    scrubber = Scrubber(noise=noise)
    for closure in (1, 1, 0.6, 0.4, 0):
        second = SOCKET.pose(closure=closure)
        released = scrubber(np.hstack([eye(), eye(second, 2)]))
        assert distance(released.image[:, SHAPE[1] :], eye(second, 2), second) > UNRELATED
    assert (released.withheld, released.others) == (False, 1)


@pytest.mark.parametrize(("gain", "lift"), [(0.08, 220), (0.05, 0)])
def test_a_second_camera_that_is_washed_out_or_dark_does_not_pass(gain, lift, noise):
    poses, rng = (Socket(60, 100, 36).pose(), Socket(120, 100, 24).pose()), np.random.default_rng(0)
    clear, faint = (render(pose, Appearance(Face(at, at)), (320, 240), rng) for at, pose in enumerate(poses, 1))
    faint = np.uint8(gain * faint + lift)
    released = Scrubber(noise=noise)(np.hstack([clear, faint]))
    assert (released.withheld, released.others) == (False, 1)
    assert distance(released.image[:, 240:], faint, poses[1]) > SAME


@pytest.mark.parametrize("order", [1, -1])
def test_the_half_of_a_long_frame_where_no_eye_is_found_is_blank(order):
    released = Scrubber()(np.hstack([eye(), np.full(SHAPE, 170, np.uint8)][::order]))
    seen, unseen = np.hsplit(released.image, 2)[::order]
    assert np.ptp(seen) > 100
    assert np.array_equal(unseen, np.full(SHAPE, BLANK))


def test_bad_input_is_refused():
    with pytest.raises(InputError, match="no method smudge"):
        Scrubber("smudge")
    with pytest.raises(InputError, match="uint8 array"):
        Scrubber()(np.zeros((*SHAPE, 3), np.uint8))
