"""Empirical lower bounds on ε: run a mechanism on two neighbouring inputs and try to tell which it was.

A bound above the claimed ε proves the mechanism broken, with 99% confidence. A bound below it proves
nothing, but shows how much of the claim an attack can use.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import groupby

import dp_accounting
import numpy as np
from scipy.stats import beta, norm

from gazeveil.core.arrays import Floats
from gazeveil.core.guarantee import Guarantee, Released
from gazeveil.core.observations import Observations
from gazeveil.learning.fitting import Privacy, Task, fit, plan
from gazeveil.learning.scaling import from_bounds
from gazeveil.privacy.noise import Noise
from gazeveil.privacy.policies import Seen

_RISK = 0.01
_COLUMNS = ("a", "b", "c")


def lower_bound(without: Floats, within: Floats, delta: float, gaussian: bool) -> float:
    """From (runs, anything) outputs on each input.

    A third of the runs fits a linear test and picks its threshold. The rest give Clopper-Pearson
    bounds on its error rates (Jagielski et al., 2020). For a mechanism that claims to be a composition
    of Gaussians, those bound its μ, and so ε (Nasr et al., 2023); that needs far fewer runs.
    """
    sides = [runs.reshape(len(runs), -1).astype(float) for runs in (without, within)]
    third = len(sides[0]) // 3
    known = [side[:third] for side in sides]
    shift, variance = (known[1].mean(axis=0) - known[0].mean(axis=0), known[0].var(axis=0) + known[1].var(axis=0))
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
    # Between two Gaussians every threshold is as good, and the middle one is measured best.
    best = candidates[12] if gaussian else max(candidates, key=lambda threshold: bound(slice(third), threshold))
    found = bound(slice(third, None), best)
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
    privacy: Privacy, runs: int = 1500, bounded: bool = True, sampling_rate: float = 1.0, noise: Noise | None = None
) -> float:
    """The bound for the whole of private training, on data with and without a canary.

    The canary is one unit whose features lie at their bound, among others whose gradients cancel. The
    learning rate is zero, so that its gradient stays at full length. The attacker sees each query's
    noisy sums and the model's scaling. Without `bounded`, that scaling is estimated privately.
    """
    person, label = np.array([0, 0, 1, 1, 2]), np.array([0, 1, 0, 1, 1])
    values = np.where(person == 2, 1, 0).astype(np.float32)[:, None, None].repeat(len(_COLUMNS), axis=2)
    data = Observations(values, _COLUMNS, person, label, np.arange(5), 0 * person, person < 0)
    task = Task(data, 2, public=from_bounds(dict.fromkeys(_COLUMNS, (-1.0, 1.0)), _COLUMNS) if bounded else None)
    task = replace(task, descent=replace(plan(task, privacy)[0], rate=0.0, sampling_rate=sampling_rate))

    def observe(canary: bool) -> Floats:
        transcript = _Transcript((noise or Noise()).source)
        scaling = fit(task, (person < 2) | canary, privacy, transcript).scaling
        totals = [np.sum(list(alike), axis=0).ravel() for _, alike in groupby(transcript.sums, np.shape)]
        return np.concatenate([*totals, scaling.centre, scaling.width])

    without, within = (np.array([observe(canary) for _ in range(runs)]) for canary in (False, True))
    return lower_bound(without, within, privacy.guarantee.delta, gaussian=sampling_rate == 1)
