"""Areas, selections and tiles for applications, without the gaze (after David-John et al., 2021)."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

import numpy as np

from gazeveil.attention.dwell import DwellSelector
from gazeveil.attention.forecast import Forecaster
from gazeveil.attention.foveation import Tiling
from gazeveil.attention.heatmaps import Grid
from gazeveil.core.frames import HEAD_ANGLES, apart_deg, either_eye
from gazeveil.core.guarantee import Level, ReleasedSamples
from gazeveil.live.audience import Receipt
from gazeveil.live.protocol import Kind, Message
from gazeveil.live.samples import Chunk
from gazeveil.live.samples_out import Levelled
from gazeveil.movement.events.sphere import in_world_deg
from gazeveil.privacy.streams.cells import CELLS, REACH

TILES = Grid.sphere((12, 24))
_WORLD = ("world_yaw_deg", "world_pitch_deg")


@dataclass(frozen=True, eq=False)
class Glimpse:
    """The cells since the last messages, and whether an interval or another cell has begun among them."""

    cells: ReleasedSamples
    level: Level
    due: bool


@dataclass
class _Dwelling:
    names: tuple[str, ...] = ()
    selector: DwellSelector = field(default_factory=lambda: DwellSelector(steady_deg=np.inf))


class Gatekeeper:
    """Gaze is in the world if `channels` allow that, and otherwise in the head. There is only ever the one lattice."""

    def __init__(self, channels: Collection[str], rate_hz: float) -> None:
        self._turned, self._rate_hz = set(HEAD_ANGLES[:2]) <= set(channels), rate_hz
        self.frame = "world" if self._turned or _WORLD[0] in channels else "head"
        self._cells = Levelled(CELLS, _WORLD, rate_hz)
        self._forecaster = Forecaster(ahead_s=0.2, coverage=0.9)
        self._dwelling: WeakKeyDictionary[Receipt, _Dwelling] = WeakKeyDictionary()
        self._tiles: Message = {}
        self._cell = (0.0, 0.0)
        # This compiles their loops now, and not while applications wait.
        DwellSelector().push([0.0], [-1])
        self.look(
            [Chunk(np.zeros(1), ("gaze_yaw_deg", "gaze_pitch_deg", *HEAD_ANGLES), np.zeros((1, 5)))], "off", 0, 0.05
        )

    def look(self, chunks: Sequence[Chunk], level: Level, start_s: float, end_s: float) -> Glimpse:
        """Nothing after this sees a sample."""
        cells = self._cells.release([self._in_frame(chunk) for chunk in chunks], level, start_s, end_s)
        every = round(CELLS[level].interval_s * self._rate_hz)
        due = bool((np.rint(cells.time_s * self._rate_hz) % every == 0).any())
        if len(cells.time_s):
            yaw, pitch = (cells.channels[name] for name in _WORLD)
            due, self._cell = due or self._cell != (yaw[-1], pitch[-1]), (yaw[-1], pitch[-1])
            radius_deg = self._forecaster.push(cells.time_s, yaw, pitch).radius_deg[-1]
            if due:
                tiles = Tiling(TILES, noise_deg=REACH * CELLS[level].cell_deg).tiles(yaw[-1], pitch[-1], radius_deg)
                self._tiles = {
                    "rows": TILES.shape[0],
                    "columns": TILES.shape[1],
                    "tiles": np.flatnonzero(tiles).tolist(),
                }
        return Glimpse(cells, level, due)

    def messages(self, glimpse: Glimpse, receipt: Receipt, kinds: Collection[Kind]) -> Iterator[Message]:
        """For one application, of the kinds that it has asked for and been granted."""
        time_s, names = glimpse.cells.time_s, tuple(area.name for area in receipt.areas)
        if not len(time_s):
            return
        stamp = {"time_s": round(float(time_s[-1]), 6), "level": glimpse.level, "frame": self.frame}
        if "tiles" in kinds and glimpse.due:
            yield {"type": "tiles", **stamp, **self._tiles}
        if not names or not {"areas", "selections"} & set(kinds):
            return
        place = _place(glimpse, receipt)
        if "areas" in kinds and glimpse.due:
            yield {"type": "area", **stamp, "area": names[place] if place >= 0 else None}
        if "selections" in kinds:
            if self._dwelling.setdefault(receipt, _Dwelling()).names != names:
                self._dwelling[receipt] = _Dwelling(names)
            for chosen in self._dwelling[receipt].selector.push(time_s, np.full(len(time_s), place)):
                yield {"type": "selection", **stamp, "area": names[chosen.area]}

    def _in_frame(self, chunk: Chunk) -> Chunk:
        columns, missing = dict(zip(chunk.names, chunk.values.T, strict=True)), chunk.time_s * np.nan
        if self.frame == "world" and not self._turned:
            return chunk
        yaw, pitch = (
            columns[f"gaze_{angle}"]
            if f"gaze_{angle}" in columns
            else either_eye(*(columns.get(f"{eye}_{angle}", missing) for eye in ("left", "right")))
            for angle in ("yaw_deg", "pitch_deg")
        )
        if self._turned:
            head = [
                columns.get(HEAD_ANGLES[0], missing),
                columns.get(HEAD_ANGLES[1], missing),
                columns.get(HEAD_ANGLES[2], 0 * yaw),
            ]
            yaw, pitch = in_world_deg(np.array(yaw), np.array(pitch), np.column_stack(head))
        return Chunk(chunk.time_s, _WORLD, np.column_stack([yaw, pitch]))


def _place(glimpse: Glimpse, receipt: Receipt) -> int:
    """The nearest area that holds the cell's centre, or -1. One smaller than a cell counts as that large."""
    yaw, pitch, radius = np.array([(area.yaw_deg, area.pitch_deg, area.radius_deg) for area in receipt.areas]).T
    apart = apart_deg(yaw, pitch, *(glimpse.cells.channels[name][-1] for name in _WORLD))
    apart[apart > np.maximum(radius, REACH * CELLS[glimpse.level].cell_deg)] = np.inf
    return int(apart.argmin()) if np.isfinite(apart).any() else -1
