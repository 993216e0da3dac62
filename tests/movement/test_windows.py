import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazeveil import Recording
from gazeveil.movement.windows import Windowing, are_empty, resampling_rate_hz


def cut(time_s, starts_s=(0.0,), rate_hz=30, **channels):
    recording = Recording("r", np.asarray(time_s, float), channels)
    return Windowing(tuple(channels), rate_hz, 1.0).cut(recording, np.array(starts_s))[:, :, 0]


def test_a_ramp_is_recovered_from_a_jittering_clock(rng):
    time_s = (np.arange(200) + np.r_[0, rng.uniform(-0.3, 0.3, 199)]) / 90
    np.testing.assert_allclose(cut(time_s, gaze_yaw_deg=10 * time_s)[0], np.arange(30) / 3, atol=1e-5)


def test_a_dropped_sample_is_bridged_and_a_blink_is_not():
    yaw = np.ones(60)
    yaw[[10, *range(30, 42)]] = np.nan
    assert np.flatnonzero(np.isnan(cut(np.arange(60) / 60, gaze_yaw_deg=yaw)[0])).tolist() == [16, 17, 18, 19, 20]


def test_the_head_crosses_180_the_short_way():
    window = cut(np.arange(31) / 30 + 1 / 60, head_yaw_deg=np.resize([179.0, -179.0], 31))[0]
    assert (np.abs(window) >= 179).all()


def test_an_invalid_mark_is_missing():
    assert np.isnan(cut(np.arange(30) / 30, left_pupil_mm=np.full(30, -1.0))).all()


def test_two_eyes_give_a_gaze():
    recording = Recording(
        "r", np.arange(30) / 30, {"left_yaw_deg": np.full(30, 4.0), "right_yaw_deg": np.full(30, 2.0)}
    )
    assert (Windowing(("gaze_yaw_deg",), 30, 1).cut(recording, np.zeros(1)) == 3).all()


@given(st.integers(0, 1000), st.sampled_from(["left_yaw_deg", "eda_us"]))
def test_a_window_depends_on_its_own_samples_alone(seed, channel):
    rng = np.random.default_rng(seed)
    time_s = np.sort(rng.uniform(0, 3, rng.integers(2, 200)))
    values = np.where(rng.random(len(time_s)) < 0.2, np.nan, rng.uniform(0, 50, len(time_s)))
    others = np.where((time_s < 1) | (time_s >= 2), rng.choice([np.nan, 7.0], len(time_s)), values)
    np.testing.assert_array_equal(cut(time_s, [1.0], **{channel: values}), cut(time_s, [1.0], **{channel: others}))


def test_one_eye_stands_in_whatever_the_other_does_in_other_windows():
    time_s = np.arange(60) / 30
    recording = Recording(
        "r", time_s, {"left_yaw_deg": 0 * time_s + 4, "right_yaw_deg": np.where(time_s < 1, np.nan, 2)}
    )
    assert Windowing(("gaze_yaw_deg",), 30, 1).cut(recording, np.arange(2.0)).mean(axis=(1, 2)).tolist() == [4, 3]


def test_a_gap_makes_an_empty_window():
    time_s = np.r_[np.arange(30), np.arange(60, 90)] / 30
    windows = cut(time_s, [0.0, 1.0, 2.0], gaze_yaw_deg=np.ones(60))
    assert are_empty(windows[:, :, None]).tolist() == [False, True, False]


def test_windows_lie_inside_their_span():
    assert Windowing((), 30, 10).starts_s(5, 34.9).tolist() == [5, 15]


@pytest.mark.parametrize(("native", "chosen"), [(29.97, 30), (40, 30), (1000, 60), (1, 1)])
def test_the_rate_is_one_that_the_device_fills(native, chosen):
    assert resampling_rate_hz(native) == chosen
