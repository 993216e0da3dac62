"""Empirical lower bounds on ε: run a mechanism on two neighbouring inputs and try to tell which it was.

A bound above the claimed ε proves the mechanism broken, with 99% confidence. A bound below it proves
nothing, but shows how much of the claim an attack can use.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import dp_accounting
import numpy as np
from scipy.stats import beta, norm

from gazeveil.core.arrays import Floats
from gazeveil.core.guarantee import Guarantee, Released
from gazeveil.core.observations import Observations
from gazeveil.learning.fitting import Privacy, Task, fit
from gazeveil.learning.models import ModelName
from gazeveil.learning.scaling import from_bounds
from gazeveil.privacy.noise import Noise
from gazeveil.privacy.policies import Seen

_RISK = 0.01
_COLUMNS = 4


def lower_bound(without: Floats, within: Floats, delta: float, gaussian: bool) -> float:
    """From (runs, anything) outputs on each input.

    A third of the runs fits a linear test and picks its threshold. The rest give Clopper-Pearson
    bounds on its error rates (Jagielski et al., 2020). For a mechanism that claims to be a composition
    of Gaussians, those bound its μ, and so ε (Nasr et al., 2023); that needs far fewer runs.
    """
    sides = [runs.reshape(len(runs), -1).astype(float) for runs in (without, within)]
    third = len(sides[0]) // 3
    known = [side[:third] for side in sides]
    shift, variance = (
        known[1].mean(axis=0) - known[0].mean(axis=0),
        known[0].var(axis=0) + known[1].var(axis=0),
    )
    # Differences within their own sampling error would only add noise to the test.
    shift = np.sign(shift) * (np.abs(shift) - np.sqrt(variance / third)).clip(0)
    scores = [side @ (shift / (variance + 1e-12)) for side in sides]

    def bound(part: slice, threshold: float) -> float:
        runs = len(scores[0][part])
        errors = (scores[0][part] > threshold).sum(), (scores[1][part] <= threshold).sum()
        rates = [1.0 if count == runs else beta.ppf(1 - _RISK / 2, count + 1, runs - count) for count in errors]
        if gaussian:
            return float(norm.isf(rates[0]) + norm.isf(rates[1]))
        return max(math.log(max(1 - delta - a, 1e-300) / b) for a, b in (rates, rates[::-1]))

    candidates = np.quantile(np.concatenate([each[:third] for each in scores]), np.linspace(0.02, 0.98, 25))
    found = bound(slice(third, None), max(candidates, key=lambda threshold: bound(slice(third), threshold)))
    if found <= 0:
        return 0.0
    return float(dp_accounting.get_epsilon_gaussian(1 / found, delta)) if gaussian else found


def audit_release(
    release: Callable[[Seen], Released], shape: tuple[int, int], runs: int = 30_000
) -> tuple[float, Guarantee]:
    """The bound for a release policy, on two windows far outside the bounds, and the policy's claim."""
    released = [
        release(Seen(np.full((runs, *shape), value), np.full(runs, answer), np.zeros(runs, bool)))
        for answer, value in enumerate((-10.0, 10.0))
    ]
    claim, values = released[0].guarantee, [each.values.reshape(runs, -1) for each in released]
    if len(choices := np.unique(values)) <= 64:
        values = [(each[:, :, None] == choices).astype(float) for each in values]
    return lower_bound(values[0], values[1], claim.delta, gaussian=claim.delta > 0), claim


@dataclass(frozen=True)
class _Transcript(Noise):
    """Keeps every noisy sum. The guarantee covers them all, so the attacker may see them."""

    sums: list[Floats] = field(default_factory=list)

    def gaussian(self, values: Floats, sigma: float) -> Floats:
        self.sums.append(super().gaussian(values, sigma))
        return self.sums[-1]


def audit_training(
    privacy: Privacy,
    runs: int = 1500,
    model: ModelName = "compact",
    bounded: bool = True,
    noise: Noise | None = None,
) -> float:
    """The bound for the whole of private training, on data with and without a canary.

    The canary is one unit whose features lie at their bound, among others whose gradients cancel. The
    attacker sees the sum of the noisy sums of each query, and the scaling that the model ends up with.
    """
    person, label = np.array([0, 0, 1, 1, 2]), np.array([0, 1, 0, 1, 1])
    values = np.where(person == 2, 1, 0).astype(np.float32)[:, None, None].repeat(_COLUMNS, axis=2)
    columns = tuple(map(str, range(_COLUMNS)))
    data = Observations(values, columns, person, label, np.arange(5), 0 * person, person < 0)
    task = Task(data, 2, model, from_bounds(dict.fromkeys(columns, (-1.0, 1.0)), columns) if bounded else None)

    def observe(canary: bool) -> Floats:
        transcript = _Transcript((noise or Noise()).source)
        trained = fit(task, (person < 2) | canary, privacy, transcript)
        by_shape: dict[tuple[int, ...], Floats] = {}
        for noisy in transcript.sums:
            by_shape[noisy.shape] = by_shape.get(noisy.shape, 0) + noisy
        # How many columns a table's model keeps varies, so only the first entries line up between runs.
        parts = [np.resize(total, 4096 if model != "compact" else 16) for total in list(by_shape.values())[-2:]]
        return np.concatenate([*parts, trained.scaling.centre, trained.scaling.width, trained.scaling.knee > 0])

    without, within = (np.array([observe(canary) for _ in range(runs)]) for canary in (False, True))
    return lower_bound(without, within, privacy.guarantee.delta, gaussian=True)
