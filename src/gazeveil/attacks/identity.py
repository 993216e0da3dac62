"""Re-identification: naming the person behind a recording, from a gallery of everyone's other data.

Every attacker knows the defence. With a *released* gallery it trains on one release of the candidates'
data. With a *raw* gallery it holds their raw data, and trains on several releases that it makes itself.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from sklearn.metrics import roc_curve

from gazeveil.attacks import classifiers
from gazeveil.attacks.classifiers import Attacker
from gazeveil.attacks.descriptors import level_and_spread
from gazeveil.attacks.embedding import embedding
from gazeveil.attacks.strongest import choice_weights
from gazeveil.core.arrays import Bools, Floats, Ints
from gazeveil.core.estimate import Estimate, rate_over_people
from gazeveil.core.observations import Observations

ATTACKERS: dict[str, Attacker] = {
    "RBFN": classifiers.rbfn,
    "forest": classifiers.forest,
    "linear": classifiers.linear,
    "embedding": embedding,
}
#: One release of every observation, as (n, steps, columns).
View = Callable[[], Floats]
Across = Literal["sessions", "recordings", "halves", "itself"]
_SPLITS, _PROBE_DRAWS, _RAW_COPIES, _MOST_PER_PERSON = 3, 4, 3, 300


@dataclass(frozen=True, eq=False)
class Trials:
    """Which observations are probed in each split, the rest being the gallery."""

    data: Observations
    across: Across
    #: The rank of each observation's session, recording or half among its person's.
    place: Ints

    @classmethod
    def of(cls, data: Observations) -> "Trials":
        """Across sessions if most people have two, else recordings, else the halves of a recording.

        Where nobody has two observations, a release can only be linked to the observation itself.
        """
        kinds: dict[Across, Ints] = {"sessions": data.session, "recordings": _aligned_recordings(data)}
        for across, keys in kinds.items():
            place = _places(data, keys)
            if np.mean([place[data.person == person].max() > 0 for person in range(data.people)]) >= 0.5:
                return cls(data, across, place)
        order = _places(data, np.arange(len(data)))
        halves = cls(data, "halves", 2 * order // np.bincount(data.person)[data.person])
        return halves if halves.probes else cls(data, "itself", 0 * order)

    @cached_property
    def probes(self) -> tuple[Bools, ...]:
        """Nobody is probed without something left in the gallery."""
        if self.across == "itself":
            return (~self.data.empty,)
        data, splits = self.data, [self.place % _SPLITS == split for split in range(_SPLITS)]
        left = [np.bincount(data.person[data.usable(~probed)], minlength=data.people) for probed in splits]
        kept = [probed & (count > 0)[data.person] for probed, count in zip(splits, left, strict=True)]
        return tuple(probed for probed in kept if probed.any())

    def centred(self, x: Floats, rows: Ints) -> Floats:
        """Less what most people share in the same place, such as the activity, which hides who they are."""
        x = x.copy()
        for place in np.unique(self.place[rows]):
            alike = self.place[rows] == place
            if 2 * len(np.unique(self.data.person[rows[alike]])) >= self.data.people:
                x[alike] -= x[alike].mean(axis=0)
        return x

    def gallery(self, probed: Bools) -> Ints:
        rows = np.random.default_rng(0).permutation(self.data.usable(~probed | (self.across == "itself")))
        own = [rows[self.data.person[rows] == person][:_MOST_PER_PERSON] for person in range(self.data.people)]
        return np.concatenate(own)


def _aligned_recordings(data: Observations) -> Ints:
    """Sorted by label where each has one, so that a split probes everybody on the same activity."""
    single = data.one_label_per(data.recording)
    return np.asarray(data.recording + single * data.label * (data.recording.max() + 1))


def _places(data: Observations, keys: Ints) -> Ints:
    """The rank of each observation's key among its person's."""
    place = np.zeros(len(data), int)
    for person in range(data.people):
        place[data.person == person] = np.unique(keys[data.person == person], return_inverse=True)[1]
    return place


@dataclass(frozen=True)
class Identification:
    #: Rank-1 rate per probed recording, of the strongest attack.
    rate: Estimate
    #: The attack chosen most often, and its equal error rate when it verifies a claimed identity.
    attack: str
    equal_error_rate: Estimate
    #: Each attack's own rate.
    attacks: Mapping[str, Estimate]
    #: The rate by the number of windows pooled.
    growth: Mapping[int, Estimate]


#: For one attack, per split and draw: the probed rows and their (rows, people) scores.
Scores = list[tuple[Ints, Floats]]


def summarise(signal: Floats) -> Floats:
    """A row per observation. A sequence gives each column's mean and spread."""
    if signal.shape[1] == 1:
        return signal[:, 0]
    return np.hstack(level_and_spread(signal))


def score(trials: Trials, view: View, random: bool, attackers: Mapping[str, Attacker] = ATTACKERS) -> dict[str, Scores]:
    """Every attacker's scores with each kind of gallery. They coincide unless the view is `random`."""
    data = trials.data
    scores: dict[str, Scores] = defaultdict(list)
    galleries = {", released gallery": 1, ", raw gallery": _RAW_COPIES} if random else {"": 1}
    for probed in trials.probes:
        rows, gallery = np.flatnonzero(probed), trials.gallery(probed)
        probes = [summarise(view()[rows]) for _ in range(_PROBE_DRAWS if random else 1)]
        for kind, copies in galleries.items():
            known, copied = np.vstack([summarise(view()[gallery]) for _ in range(copies)]), np.tile(gallery, copies)
            standardise = classifiers.standardiser(known)
            known = trials.centred(standardise(known), copied)
            asked = np.vstack([trials.centred(standardise(probe), rows) for probe in probes])
            for name, attacker in attackers.items():
                found = attacker(known, data.person[copied], data.people)(asked)
                scores[name + kind] += [(rows, _levelled(draw)) for draw in found.reshape(len(probes), len(rows), -1)]
    return dict(scores)


def _levelled(scores: Floats) -> Floats:
    """Less each candidate's mean, or one who resembles everybody would be named for everybody."""
    return np.asarray(scores - scores.mean(axis=0))


def score_samples(trials: Trials, signals: Floats) -> Scores:
    """The embedding's scores on (n, samples, channels) signals."""
    scores: Scores = []
    for probed in trials.probes:
        rows, gallery = np.flatnonzero(probed), trials.gallery(probed)
        standardise = classifiers.standardiser(signals[gallery, ::7].reshape(-1, signals.shape[2]))
        scorer = embedding(standardise(signals[gallery]), trials.data.person[gallery], trials.data.people)
        scores.append((rows, _levelled(scorer(standardise(signals[rows])))))
    return scores


def fused(scores: Mapping[str, Scores]) -> dict[str, Scores]:
    """The attacks, and one more that adds up their standardised scores."""
    together = [
        (parts[0][0], sum(values / (values.std(axis=1).mean() + 1e-12) for _, values in parts) + np.zeros(()))
        for parts in zip(*scores.values(), strict=True)
    ]
    return {**scores, "fusion": together}


def _pooled(data: Observations, scores: Scores, windows: int | None) -> Iterator[tuple[Ints, Floats]]:
    """Each probe's person and mean scores. A probe is a recording, or a run of a person's `windows`."""
    for rows, values in scores:
        order = np.lexsort((rows, data.person[rows]))
        person = data.person[rows][order]
        if windows is None:
            group = data.recording[rows][order]
        else:
            group = (np.arange(len(rows)) - np.searchsorted(person, person)) // windows
        starts = np.flatnonzero(np.diff(group, prepend=-1) | np.diff(person, prepend=-1))
        sizes = np.diff(starts, append=len(rows))
        whole = sizes >= (windows or 1)
        yield person[starts][whole], (np.add.reduceat(values[order], starts) / sizes[:, None])[whole]


def _hits(data: Observations, scores: Scores, windows: int | None) -> Floats:
    """(2, people): rank-1 hits and probes. A tie for first place is shared."""
    totals = np.zeros((2, data.people))
    for person, values in _pooled(data, scores, windows):
        first = values >= values.max(axis=1, keepdims=True) - 1e-9
        totals[0] += np.bincount(person, first[np.arange(len(person)), person] / first.sum(axis=1), data.people)
        totals[1] += np.bincount(person, minlength=data.people)
    return totals


def _equal_error_rate(data: Observations, scores: Scores) -> Estimate:
    person, values = (np.concatenate(part) for part in zip(*_pooled(data, scores, None), strict=True))
    values = (values - values.mean(axis=1, keepdims=True)) / (values.std(axis=1, keepdims=True) + 1e-12)
    genuine = person[:, None] == np.arange(data.people)
    accepted, recognised, thresholds = roc_curve(genuine.ravel(), values.ravel(), drop_intermediate=False)
    passed = values >= thresholds[np.abs(accepted - (1 - recognised)).argmin()]
    errors = (~passed[genuine] + (passed & ~genuine).sum(axis=1) / (data.people - 1)) / 2
    return rate_over_people(np.bincount(person, errors), np.bincount(person).astype(float), 0.5)


def judge(trials: Trials, scores: Mapping[str, Scores]) -> Identification:
    """The strongest attack on each person is the one that did best on other people."""
    data, chance = trials.data, 1 / trials.data.people
    draws = len(next(iter(scores.values()))) / len(trials.probes)

    def rates(windows: int | None) -> tuple[Estimate, Floats, Floats]:
        counts = np.array([_hits(data, each, windows) for each in scores.values()]) / draws
        weights = choice_weights(counts[:, 0])
        return rate_over_people((weights * counts[:, 0]).sum(axis=0), counts[0, 1], chance), weights, counts

    rate, weights, counts = rates(None)
    attack = list(scores)[weights.sum(axis=1).argmax()]
    # Longer runs would leave out more than half of the people.
    longest = np.median(np.max([np.bincount(data.person[p], minlength=data.people) for p in trials.probes], axis=0))
    return Identification(
        rate,
        attack,
        _equal_error_rate(data, scores[attack]),
        {name: rate_over_people(hits, probes, chance) for name, (hits, probes) in zip(scores, counts, strict=True)},
        {1 << power: rates(1 << power)[0] for power in range(max(1, int(longest)).bit_length())},
    )


def reidentify(
    trials: Trials, view: View, random: bool, attackers: Mapping[str, Attacker] = ATTACKERS
) -> Identification:
    """What the attackers and their fusion make of a view."""
    return judge(trials, fused(score(trials, view, random, attackers)))
