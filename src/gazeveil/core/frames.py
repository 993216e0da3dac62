"""Directions and head poses as angles.

Yaw is positive to the wearer's right, pitch upward, and roll when the head tips to the right
shoulder. They apply in that order. Vectors here are in Unity's axes: x right, y up, z forward.
"""

from typing import Any

import numpy as np

from gazeveil.core.arrays import Floats

HEAD_ANGLES = ("head_yaw_deg", "head_pitch_deg", "head_roll_deg")
_RAD = np.pi / 180
# Unity's own angles turn down about x and to the left shoulder about z.
_UNITY_SIGNS = np.array([1.0, -1.0, -1.0])


def wrap_deg(angle_deg: Floats) -> Floats:
    """The same angle in [-180, 180)."""
    return (angle_deg + 180.0) % 360.0 - 180.0


def angles_deg(vectors: Floats) -> tuple[Floats, Floats]:
    """Yaw and pitch of (n, 3) directions. A vector without length has neither."""
    x, y, z = np.where(np.any(vectors != 0, axis=1), vectors.T, np.nan)
    return np.degrees(np.arctan2(x, z)), np.degrees(np.arctan2(y, np.hypot(x, z)))


def directions(yaw_deg: Floats, pitch_deg: Floats) -> Floats:
    """Unit vectors, (n, 3)."""
    yaw, pitch = np.radians(yaw_deg), np.radians(pitch_deg)
    return np.stack([np.sin(yaw) * np.cos(pitch), np.sin(pitch), np.cos(yaw) * np.cos(pitch)], axis=1)


def head_from_unity_euler(xyz_deg: Floats) -> Floats:
    """(n, 3) yaw, pitch and roll from Unity's `eulerAngles`."""
    return wrap_deg(xyz_deg[:, [1, 0, 2]] * _UNITY_SIGNS)


def head_from_unity_quaternion(xyzw: Floats) -> Floats:
    """(n, 4) Unity rotations as (n, 3) yaw, pitch and roll. A missing or zero row stays missing."""
    from scipy.spatial.transform import Rotation  # Slow to import, and most files need no rotation.

    known = np.linalg.norm(xyzw, axis=1) > 0
    head = np.full((len(xyzw), 3), np.nan)
    head[known] = Rotation.from_quat(xyzw[known]).as_euler("YXZ", degrees=True) * _UNITY_SIGNS
    return head


def gaze_in_head_deg(world: Floats, head_deg: Floats) -> tuple[Floats, Floats]:
    """Yaw and pitch within the head, of (n, 3) world directions seen from (n, 3) head angles."""
    from scipy.spatial.transform import Rotation

    known = np.isfinite(head_deg).all(axis=1)
    local = np.full(world.shape, np.nan)
    heads = Rotation.from_euler("YXZ", head_deg[known] * _UNITY_SIGNS, degrees=True)
    local[known] = heads.apply(world[known], inverse=True)
    return angles_deg(local)


def mean_of_eyes(left: Floats, right: Floats) -> Floats:
    """Halfway between two eyes. Where one is lost, the other stands in, moved by their usual half difference.

    Without that shift, gaze would jump by half the vergence whenever an eye is lost. Where the two
    are seldom tracked together their difference is not known, and the better eye is taken as it is.
    """
    half = (right - left) / 2
    known = np.isfinite(half)
    better, other = sorted((left, right), key=lambda eye: int(np.isnan(eye).sum()))
    if known.sum() <= np.isfinite(better).sum() / 5:
        return np.where(np.isnan(better), other, better)
    usual = np.median(half[known][:: 1 + known.sum() // 10_000])
    return np.where(known, left + half, np.where(np.isnan(left), right - usual, left + usual))


def either_eye(left: Floats, right: Floats) -> Floats:
    """Their mean, or the one that is there. Unlike `mean_of_eyes` it looks at no other sample, so it suits a stream."""
    return np.where(np.isnan(left), right, np.where(np.isnan(right), left, (left + right) / 2))


def head_channels(head_deg: Floats) -> dict[str, Floats]:
    """(n, 3) head angles under their channel names."""
    return dict(zip(HEAD_ANGLES, head_deg.T, strict=True))


def apart_deg(
    yaw_deg: float | Floats, pitch_deg: float | Floats, to_yaw_deg: float | Floats, to_pitch_deg: float | Floats
) -> Any:
    """The great-circle angle between directions, for numbers or for arrays that broadcast."""
    levels = np.cos(pitch_deg * _RAD) * np.cos(to_pitch_deg * _RAD)
    up, right = np.sin((to_pitch_deg - pitch_deg) * (_RAD / 2)), np.sin((to_yaw_deg - yaw_deg) * (_RAD / 2))
    return np.arcsin(np.sqrt(np.minimum(abs(up * up + levels * right * right), 1.0))) * (2 / _RAD)
