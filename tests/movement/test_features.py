import jax
import numpy as np
import pytest

from gazeveil.core import frames
from gazeveil.core.channels import CHANNELS
from gazeveil.movement.features import Featuriser
from gazeveil.movement.windows import Windowing
from gazeveil.simulation import coaster
from gazeveil.simulation.people import Person

TIME_S = np.arange(600) / 60
ZERO = 0 * TIME_S


def features(**channels):
    featuriser = Featuriser(Windowing(tuple(channels), 60, 10))
    return dict(zip(featuriser.columns, featuriser(np.stack(list(channels.values()), axis=1)[None])[0, 0], strict=True))


def test_saccades_of_known_size_and_rate():
    # 19 jumps of 4° to the right, one every half second.
    found = features(gaze_yaw_deg=4 * (TIME_S // 0.5) - 40, gaze_pitch_deg=ZERO)
    assert np.exp(found["saccade_rate"]) - 0.2 == pytest.approx(1.9, rel=0.01)
    assert np.exp(found["saccade_amplitude"]) - 0.3 == pytest.approx(4, rel=0.01)
    assert np.exp(found["saccade_peak_speed"]) - 10 == pytest.approx(240, rel=0.01)
    assert np.exp(found["fixation_duration"]) - 0.02 == pytest.approx(29 / 60, rel=0.01)
    assert (found["saccade_rightward"], found["saccade_upward"]) == pytest.approx((2, 0), abs=1e-3)


def test_holding_a_target_while_the_head_turns_is_a_fixation():
    head = np.column_stack([170 + 25 * np.sin(3 * TIME_S), 15 * np.cos(2 * TIME_S), 20 * np.sin(TIME_S)])
    yaw, pitch = frames.gaze_in_head_deg(frames.directions(ZERO + 175, ZERO - 10), head)
    found = features(gaze_yaw_deg=yaw, gaze_pitch_deg=pitch, **frames.head_channels(frames.wrap_deg(head)))
    assert np.exp(found["gaze_speed"]) - 0.5 < 0.01
    assert np.isnan(found["saccade_amplitude"])
    assert np.exp(found["head_horizontal_spread"]) - 0.3 == pytest.approx(25 / np.sqrt(2), rel=0.05)


def test_blinks_pupil_and_heart():
    closed = TIME_S % 2 >= 1.8
    found = features(
        left_openness=1.0 - closed, left_pupil_mm=np.where(closed, np.nan, 3 + 0.1 * TIME_S), heart_rate_bpm=ZERO + 75
    )
    assert np.exp(found["blink_rate"]) - 0.2 == pytest.approx(0.5, rel=0.01)
    assert np.exp(found["blink_duration"]) - 0.1 == pytest.approx(0.2, rel=0.1)
    assert found["pupil_slope"] * 0.75 == pytest.approx(1, rel=0.01)
    assert found["heart_rate"] * 15 == pytest.approx(75)


def test_screen_gaze_and_further_channels_have_features():
    found = features(gaze_x_px=900 + 50 * TIME_S, gaze_y_px=ZERO + 500, skin_c=ZERO + 33)
    assert found["gaze_horizontal_speed"] > found["gaze_vertical_speed"]
    assert np.sinh(found["skin_c"]) == pytest.approx(33, rel=1e-4)


@pytest.mark.parametrize("sequence", [False, True])
def test_the_graph_agrees_with_the_function_it_was_traced_from(sequence, rng):
    ride = coaster.ride(Person.draw(rng), 10, rng)
    windowing = Windowing(tuple(name for name in CHANNELS if name in ride.channels), 30, 7)
    windows = windowing.cut(ride, windowing.starts_s(0, 40))
    windows[0], windows[1, :, :4] = np.nan, np.nan
    featuriser = Featuriser(windowing, sequence)
    found = featuriser(windows)
    assert found.shape == (5, 52 if sequence else 1, len(featuriser.columns))
    np.testing.assert_allclose(found, jax.jit(jax.vmap(featuriser.of_window))(windows), atol=2e-3)
