"""The scales of a table's columns, estimated under the model's own budget.

A column may lie anywhere from 1e-15 to 1e15, and a small cohort can afford to locate only a few. So a
noisy count says how many. If that is not all of them, people vote for the columns that separate their
own classes best, which needs no scale. If it is, the votes' share refines the scales instead. Either
way the same three Gaussian queries are made.
"""

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.stats import rankdata

from gazeveil.core.arrays import Floats, Ints
from gazeveil.learning.scaling import SPREAD, Scaling, plain_basis
from gazeveil.privacy.budget import Budget, Query

COUNT = Query("counting participants or rows", 0.02)
SELECT = Query("choosing or refining columns", 0.17)
LOCATE = Query("locating columns", 0.22)
PLAN = (COUNT, SELECT, LOCATE)

_LOG_GRID = np.arange(-35, 35, 0.25)
_FINE_STEP = 0.05
_FINE_GRID = _FINE_STEP * np.arange(-120, 121)
_FEWEST = 3
# How far a column's peak must stand above the noise for it to be located reliably.
_PEAK_SIGMAS = 7.0
# A column that was not located keeps its order and sign, but no model uses it.
_UNKNOWN_KNEE, _UNKNOWN_WIDTH = 1e-15, 70.0


def estimate(units: list[Floats], labels: list[Ints], columns: int, budget: Budget) -> Scaling:
    """From each unit's (rows, columns) values and their labels."""
    count = max(0.0, float(budget.sum(COUNT.purpose, (np.ones(1) for _ in units), (1,))[0]))
    affordable = max(_FEWEST, int((count / budget.query(LOCATE.purpose).sigma / _PEAK_SIGMAS) ** 2))
    used = np.ones(columns, bool)
    if affordable < columns:
        votes = (_votes(x, y, affordable + 1) for x, y in zip(units, labels, strict=True))
        used = rankdata(-budget.sum(SELECT.purpose, votes, (columns,)), method="ordinal") <= affordable
    knee, centre, width = (np.full(columns, value) for value in (_UNKNOWN_KNEE, 0.0, _UNKNOWN_WIDTH))
    knee[used], centre[used] = _locate([x[:, used] for x in units], int(used.sum()), budget)
    width[used] = 2.0
    if affordable >= columns:
        centre, width = _refine([np.arcsinh(x / knee) for x in units], centre, width, budget)
    return Scaling(knee, centre, width, plain_basis(used))


def _votes(values: Floats, labels: Ints, most: int) -> Floats:
    """The share of each column's rank variance that the unit's classes explain, for its best columns.

    A column that moves by a small part of its own size counts less: between people it will mostly
    reflect who they are.
    """
    known = np.isfinite(values)
    counts = known.sum(axis=0).clip(1)
    ranks = np.nan_to_num(rankdata(values, axis=0, nan_policy="omit") - (counts + 1) / 2)
    member = labels[:, None] == np.unique(labels)
    explained = ((member.T @ ranks) ** 2 / member.sum(axis=0)[:, None]).sum(axis=0)
    mean = np.nansum(values, axis=0) / counts
    spread = np.sqrt(np.nansum((values - mean) ** 2, axis=0) / counts)
    variation = np.minimum(1, 2 * spread / (np.abs(mean) + 1e-300))
    scores = variation * explained / (ranks**2).sum(axis=0).clip(1e-9)
    return np.asarray((scores - np.sort(scores)[-min(most + 1, len(scores))]).clip(0))


def _magnitudes(values: Floats) -> Floats:
    """Per column: a bump at the unit's mean log magnitude, then the balance of its signs."""
    known = np.isfinite(values) & (values != 0)
    counts = known.sum(axis=0)
    magnitude = np.log(np.abs(np.where(known, values, 1))).sum(axis=0) / counts.clip(1)
    bump = np.exp(-2 * (magnitude[:, None] - _LOG_GRID) ** 2) / np.sqrt(2 * np.sqrt(np.pi))
    side = np.sign(np.where(known, values, 0)).sum(axis=0) / counts.clip(1)
    return np.column_stack([bump * (counts > 0)[:, None], 0.4 * side])


def _locate(units: list[Floats], columns: int, budget: Budget) -> tuple[Floats, Floats]:
    """Each column's knee, at half its usual magnitude, and its centre on the side where it lies."""
    total = budget.sum(LOCATE.purpose, map(_magnitudes, units), (columns, len(_LOG_GRID) + 1))
    smooth = gaussian_filter1d(total[:, :-1], 2.4, axis=1)
    peak, side = smooth.max(axis=1), total[:, -1]
    # Most measures are positive, so a doubtful sign counts as that.
    sign = np.where(side > 0.4 * peak, 1, np.where(side < -0.7 * peak, -1, 0))
    return np.exp(_LOG_GRID[smooth.argmax(axis=1)]) / 2, sign * np.arcsinh(2)


def _histogram(values: Floats) -> Floats:
    counts = np.zeros((values.shape[1], len(_FINE_GRID)))
    rows, columns = np.nonzero(np.abs(values) < _FINE_GRID[-1])
    np.add.at(counts, (columns, np.rint((values[rows, columns] - _FINE_GRID[0]) / _FINE_STEP).astype(int)), 1)
    return counts


def _refine(units: list[Floats], centre: Floats, width: Floats, budget: Budget) -> tuple[Floats, Floats]:
    """The bell curve that best matches each column's histogram, where it stands clear of the noise."""
    total = budget.sum(SELECT.purpose, map(_histogram, units), (len(centre), len(_FINE_GRID)))
    best = np.full(len(centre), 5 * budget.query(SELECT.purpose).sigma)
    for spread in _FINE_STEP * 2 ** np.arange(-0.5, 6, 0.5):
        bells = np.exp(-(((_FINE_GRID[:, None] - _FINE_GRID) / spread) ** 2) / 2)
        match = total @ bells / np.linalg.norm(bells, axis=0)
        better = match.max(axis=1) > best
        best = np.maximum(best, match.max(axis=1))
        centre = np.where(better, _FINE_GRID[match.argmax(axis=1)], centre)
        width = np.where(better, SPREAD * spread, width)
    return centre, width
