"""CEAP-360VR (Xue et al., 2021): head paths and fixations in eight 360° videos, with ratings."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from gazeveil.core import frames
from gazeveil.core.errors import InputError
from gazeveil.core.recording import Recording
from gazeveil.core.study import Study
from gazeveil.formats.text import read_bytes

_HEAD_RATE_HZ = 5.0
_VIDEO_S = 60.0
# By the pilot ratings. V5 to V8 repeat the order of V1 to V4.
_QUADRANTS = (("high", "high"), ("low", "high"), ("high", "low"), ("low", "low"))


def read_layout(folder: Path) -> Study | None:
    """Labels: the video and its `emotion`, the viewer's `valence` and `arousal` (1-9), `age`, `gender`."""
    forms = sorted(folder.glob("2_QuestionnaireData/P*_Questionnaire_Data.json"))
    if not forms:
        return None
    rows, recordings = [], {}
    for form in forms:
        try:
            for row, recording in _person(folder, form):
                rows.append(row)
                recordings[recording.name] = recording
        except (KeyError, IndexError, TypeError, json.JSONDecodeError, UnicodeDecodeError) as error:
            raise InputError(
                f"{form} or that person's behaviour files are not as CEAP-360VR has them ({error!r}). "
                "Copy them from the data set again."
            ) from error
    note = "CEAP-360VR has two videos per emotion, so a model may be recognising the video."
    return Study("CEAP-360VR", pl.DataFrame(rows), recordings, notes=(note,))


def _entry(path: Path, key: str) -> Any:
    return json.loads(read_bytes(path))[key][0]


def _person(folder: Path, form_path: Path) -> list[tuple[dict[str, str], Recording]]:
    form = _entry(form_path, "QuestionnaireData")
    person, behaviour = form_path.name.split("_")[0], folder / "4_BehaviorData"
    heads = _entry(behaviour / f"HM_ScanPath/{person}_Behavior_HeadScanPathData.json", "Behavior_HeadScanPath_Data")
    eyes = _entry(behaviour / f"EM_Fixation/{person}_Behavior_FixationData.json", "Behavior_FixationData")
    fixations = {video["VideoID"]: video["Fixation"] for video in eyes["Video_Behavior_FixationData"]}
    ratings = {video["VideoID"]: video for video in form["Video_SAMRating_VideoTime_Data"]}
    found = []
    for path in heads["Video_Behavior_ScanPath_Data"]:
        video = path["VideoID"]
        arousal, valence = _QUADRANTS[(int(video[1:]) - 1) % 4]
        row = {
            "file": f"{person}/{video}",
            "participant": person,
            "video": video,
            "emotion": f"{arousal} arousal, {valence} valence",
            "valence": str(ratings[video]["ValenceValue"]),
            "arousal": str(ratings[video]["ArousalValue"]),
            "age": str(form["Age"]),
            "gender": form["Gender"],
        }
        frame_rate_hz = 25 if video == "V1" else 30
        found.append((row, _recording(row["file"], path["ID_Pitch_Yaw"], fixations[video], frame_rate_hz)))
    return found


def _recording(name: str, points: list[Any], fixations: list[Any], frame_rate_hz: int) -> Recording:
    """The head at 5 Hz for the video's minute. Gaze is known only during a fixation."""
    time_s = np.arange(0, _VIDEO_S, 1 / _HEAD_RATE_HZ)
    head, world = np.full((len(time_s), 3), np.nan), np.full((len(time_s), 2), np.nan)
    # The head's pitch is Unity's rotation about x, which is positive downward. The fixations' is upward.
    path = [(point["Yaw"], -point["Pitch"], 0.0) for point in points[: len(time_s)]]
    head[: len(path)] = path
    for fixation in fixations:
        first, last = (int(fixation[end] / frame_rate_hz * _HEAD_RATE_HZ) for end in ("StartFrame", "EndFrame"))
        world[first : last + 1] = fixation["Yaw"], fixation["Pitch"]
    yaw, pitch = frames.gaze_in_head_deg(frames.directions(*world.T), head)
    channels = {"gaze_yaw_deg": yaw, "gaze_pitch_deg": pitch, "head_yaw_deg": head[:, 0]}
    return Recording.from_samples(name, time_s, channels | {"head_pitch_deg": head[:, 1]})
