"""Each reader on a made-up file in which the wearer looks 10° right and 5° up."""

import json

import numpy as np
import polars as pl
import pytest

from gazeveil import InputError, read_recording, read_study
from gazeveil.core import frames


def vector(yaw, pitch):
    return frames.directions(np.array([yaw], float), np.array([pitch], float))[0]


def xyz(template, values, axes="xyz"):
    return {template.format(axis): value for axis, value in zip(axes, values, strict=True)}


def write(path, rows, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    pl.DataFrame(rows).write_csv(path, **options)


def first(recording, *names):
    return [recording.channels[name][0] for name in names]


def arett(path, gaze, origin, camera=True):
    row = {"gazeHasValue": "True", **xyz("gazeDirection_{}", gaze), **xyz("gazeOrigin_{}", origin)}
    if camera:
        row |= xyz("GameObject_Main Camera_{}Pos", [3.0, 0.4, 1.0]) | xyz(
            "GameObject_Main Camera_{}Rot", [0.0, 170.0, 0.0]
        )
    rows = [
        row | {"eyeDataTimestamp": 1660000000000 + 33 * n, "eyeDataRelativeTimestamp": 500 + 33.3 * n} for n in range(3)
    ]
    rows[2]["gazeHasValue"] = "False"
    write(path, rows)
    return read_recording(path)


@pytest.mark.parametrize(
    ("gaze", "origin"), [(vector(180, 5), [3.0, 0.4, 1.01]), (vector(10, 5), [0, 0.05, 0.11])], ids=["room", "carried"]
)
def test_arett_takes_the_head_out_of_gaze(tmp_path, gaze, origin):
    recording = arett(tmp_path / "log.csv", gaze, origin)
    np.testing.assert_allclose(
        first(recording, "gaze_yaw_deg", "gaze_pitch_deg", "head_yaw_deg", "head_z_m"), [10, 5, 170, -1]
    )
    np.testing.assert_allclose(recording.time_s, [0, 0.0333, 0.0666])
    assert np.isnan(recording.channels["gaze_yaw_deg"][2])


def test_arett_without_a_head_pose_does_not_claim_gaze_in_the_head(tmp_path):
    recording = arett(tmp_path / "log.csv", vector(10, 5), [0, 0, 0], camera=False)
    assert list(recording.channels) == ["world_yaw_deg", "world_pitch_deg"]


def test_ehtask(tmp_path):
    (tmp_path / "RawData").mkdir()
    for user, task in ((1, 1), (2, 4)):
        # The top of the screen is half of the 110° field of view.
        rows = [[10 * n, n // 3, 20 + user, -7, 0.5 + 0.1 * n, 1.0, 0, 0] for n in range(3)]
        np.savetxt(tmp_path / f"RawData/User_0{user}_Video_03_Task_{task}.txt", rows)
    study = read_study(tmp_path)
    assert study.index.select("participant", "video", "task").rows() == [
        ("01", "03", "free viewing"),
        ("02", "03", "track"),
    ]
    recording = study.recordings["User_01_Video_03_Task_1.txt"]
    np.testing.assert_allclose(
        first(recording, "gaze_yaw_deg", "gaze_pitch_deg", "head_yaw_deg", "head_pitch_deg"), [0, 55, 21, -7]
    )
    assert recording.channels["gaze_yaw_deg"][1] == pytest.approx(14.4, abs=0.1)
    assert recording.rate_hz == pytest.approx(100)


def test_vreed(tmp_path):
    for kind in ("ECG", "GSR"):
        write(tmp_path / f"{kind}_FeaturesExtracted.csv", {"Quad_Cat": [0, 1, 2, 3] * 6, "Mean": range(24)})
    study = read_study(tmp_path)
    assert study.features.columns == ["ECG_Mean", "GSR_Mean"]
    assert study.index["participant"].to_list() == ["1"] * 12 + ["2"] * 12
    assert study.index["emotion"][3] == "high arousal, low valence"
    write(tmp_path / "GSR_FeaturesExtracted.csv", {"Quad_Cat": [1, 0, 2, 3] * 6, "Mean": range(24)})
    with pytest.raises(InputError, match="does not line up"):
        read_study(tmp_path)


def test_simulation_2021(tmp_path):
    gaze, listed = vector(10, 5), []
    for uid, times, fms in (("b", ["01-00-01", "01-00-02"], 3), ("a", ["12-59-58", "12-59-59"], 0)):
        eye = xyz("GazeDirectionLclSpc_{}", gaze, "XYZ")
        for side in ("Left", "Right"):
            # A fifth of the second's samples were invalid: zero vectors, and -1 for a pupil of 4 mm.
            eye |= xyz(f"NrmSR{side}EyeGazeDir{{}}", 0.8 * gaze * [-1, 1, 1], "XYZ")
            eye |= {f"{side}PupilDiameter": 3.0, f"{side}_Eye_Openness": 0.8}
        head = xyz("HeadQRotation{}", [0, np.sin(np.radians(15)), 0, np.cos(np.radians(15))], "XYZW")
        for kind, row in (("eye", eye), ("head", head), ("eda", {"EDA": 2.0})):
            write(tmp_path / f"7/sea/{kind}/{kind}-{uid}.csv", [{"Time": time, **row} for time in times])
        write(tmp_path / f"7/sea/hr/hr-{uid}.csv", {"Time": [], "HR": []})
        listed.append(
            {"individual": 7, "simulation": "sea", "fms": fms}
            | {k: f"/{k}-{uid}.csv" for k in ("eye", "head", "eda", "hr")}
        )
    write(tmp_path / "meta_data.csv", listed)
    study = read_study(tmp_path)
    assert study.index.select("start_s", "end_s", "fms").rows() == [(0, 2, "0"), (3, 5, "3")]
    found = first(
        study.recordings["7/sea"], "gaze_yaw_deg", "left_yaw_deg", "right_pitch_deg", "left_pupil_mm", "head_yaw_deg"
    )
    np.testing.assert_allclose(found, [10, 10, 5, 4, 30])


def test_pico(tmp_path):
    row = {}
    for eye in ("left", "right"):
        row |= xyz(eye + "_gazeray_direction_{}", vector(10, 5))
        row |= {f"{eye}_gazeray_valid": "True", f"{eye}_blinking": "False"}
        row |= {f"{eye}_pupil_diameter_valid": str(eye == "left"), f"{eye}_pupil_diameter_value": 3.5}
    dummy = row | {"current_timestamp": "20220203100000", "timestamp_device": 0}
    rows = [
        row | {"current_timestamp": f"202202031148{n:02}5", "timestamp_device": (300 + n) * 10**6} for n in range(20)
    ]
    for ride in ("1", "2"):
        write(tmp_path / f"train/{ride}/x_eyetracking_data.csv", [dummy, *rows], separator=";")
        write(tmp_path / f"train/{ride}/y_cs_timestamps.csv", {"cs_timestamp": ["20220203114807", "20220203120000"]})
    study = read_study(tmp_path)
    assert study.index.select("start_s", "end_s", "sick").rows() == [(0, 5, "no"), (5, 10, "yes"), (10, 20, "no")]
    assert "copy" in study.notes[0]
    (recording,) = study.recordings.values()
    np.testing.assert_allclose(
        first(recording, "left_yaw_deg", "right_pitch_deg", "left_pupil_mm", "right_pupil_mm"), [10, 5, 3.5, np.nan]
    )


def test_ceap(tmp_path):
    rating = {"VideoID": "V7", "ValenceValue": 2, "ArousalValue": 8}
    path = {"VideoID": "V7", "ID_Pitch_Yaw": [{"Yaw": 30, "Pitch": -20}] * 299}
    looks = {"VideoID": "V7", "Fixation": [{"StartFrame": 0, "EndFrame": 9, "Yaw": 30, "Pitch": 25}]}
    files = {
        "2_QuestionnaireData/P1_Questionnaire_Data.json": {
            "QuestionnaireData": [{"Age": 22, "Gender": "Female", "Video_SAMRating_VideoTime_Data": [rating]}]
        },
        "4_BehaviorData/HM_ScanPath/P1_Behavior_HeadScanPathData.json": {
            "Behavior_HeadScanPath_Data": [{"Video_Behavior_ScanPath_Data": [path]}]
        },
        "4_BehaviorData/EM_Fixation/P1_Behavior_FixationData.json": {
            "Behavior_FixationData": [{"Video_Behavior_FixationData": [looks]}]
        },
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(json.dumps(content))
    study = read_study(tmp_path)
    assert study.index.select("emotion", "arousal", "age").row(0) == ("high arousal, low valence", "8", "22")
    recording = study.recordings["P1/V7"]
    np.testing.assert_allclose(
        first(recording, "head_pitch_deg", "gaze_pitch_deg", "gaze_yaw_deg"), [20, 5, 0], atol=1e-9
    )
    assert np.isfinite(recording.channels["gaze_yaw_deg"]).sum() == 2


def test_real_hololens_gaze_stays_within_the_eyes_reach(real):
    # In this recording the wearer faces away from where the session began.
    channels = read_recording(real / "gear2/RawGazeData/02_Search.csv").channels
    assert np.median(np.abs(channels["head_yaw_deg"])) > 150
    assert np.nanquantile(np.hypot(channels["gaze_yaw_deg"], channels["gaze_pitch_deg"]), 0.99) < 35


@pytest.mark.parametrize(
    ("folder", "people", "rows"),
    [("vreed", 26, 312), ("sim2021", 11, 683), ("ceap360vr", 32, 256), ("pico_cybersickness", 15, None)],
)
def test_real_layouts_have_their_documented_sizes(real, folder, people, rows):
    index = read_study(real / folder).index
    assert index["participant"].n_unique() == people
    assert rows in (None, len(index))
