"""HoloLens 2 logs of the Augmented Reality Eye Tracking Toolkit (ARETT).

The gaze ray is level with the room and so includes head movement. The head pose is the logged
`Main Camera`; without it, the eye's direction within the head is unknown, and gaze is kept as
`world_yaw_deg` and `world_pitch_deg`.
"""

import numpy as np

from gazeveil.core import frames
from gazeveil.core.arrays import Floats
from gazeveil.core.recording import Recording
from gazeveil.formats.text import Table

TIME = "eyeDataTimestamp"
_CAMERA = "GameObject_Main Camera_"
_NECK_M = 0.2
_EYES_TO_CAMERA_M = 0.03


def read(table: Table) -> Recording:
    # The device's clock is finer than the Unix one, and survives a spreadsheet's rounding.
    time_s = table.numbers(table.find("eyeDataRelativeTimestamp") or TIME) / 1000
    gaze = table.matrix(f"gazeDirection_{axis}" for axis in "xyz")
    gaze[~table.flags("gazeHasValue")] = np.nan
    if not table.find(f"{_CAMERA}xRot"):
        yaw, pitch = frames.angles_deg(gaze)
        return Recording.from_samples(table.name, time_s, {"world_yaw_deg": yaw, "world_pitch_deg": pitch})
    head = frames.head_from_unity_euler(table.matrix(f"{_CAMERA}{axis}Rot" for axis in "xyz"))
    position = table.matrix(f"{_CAMERA}{axis}Pos" for axis in "xyz")
    origin = table.matrix(f"gazeOrigin_{axis}" for axis in "xyz")
    yaw, pitch = frames.gaze_in_head_deg(gaze, head * [0, 1, 1] if _carried(origin, position) else head)
    channels = {"gaze_yaw_deg": yaw, "gaze_pitch_deg": pitch, **frames.head_channels(head)}
    channels |= {"head_x_m": position[:, 0], "head_y_m": position[:, 1], "head_z_m": -position[:, 2]}
    return Recording.from_samples(table.name, time_s, channels)


def _carried(origin: Floats, camera: Floats) -> bool:
    """Whether the ray is in a level frame that travels and turns with the wearer, not in the room's.

    In the room's frame the ray starts at the camera. In the GEAR recordings it starts 12 cm from the
    frame's own origin wherever the camera is, and points ahead while the camera faces backward. There
    the head's yaw is already taken out, and only its pitch and roll remain in the ray.
    """
    known = np.isfinite(origin + camera).all(axis=1)
    if not known.any():
        return False
    reach, offset = np.median(np.linalg.norm([origin[known], (origin - camera)[known]], axis=2), axis=1)
    return bool(reach < _NECK_M and offset > _EYES_TO_CAMERA_M)
