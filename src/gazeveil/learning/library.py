"""For a small cohort on a small budget: pick a model that was made on the simulator, instead of training.

DP-SGD pays Gaussian noise for every weight. Choosing one of many public models pays only for the
choice, so it can do better on a dozen or two people at ε = 1. With more of either, the best of the
library is the limit. Each model gives every class one simulated behaviour and answers the nearest.
"""

import numpy as np

from gazeveil.core.arrays import Floats, Ints
from gazeveil.networks.layers import Params
from gazeveil.privacy.budget import Budget

#: Above this ε, nearly every cohort is large enough to train on.
MOST_EPSILON = 1.5
_SMALL, _GATE_SHARE = 40.0, 0.07
_MODELS, _MOST_WINDOWS = 20_000, 120
# Accuracy this little above chance earns nothing, which spreads the good models further apart.
_USELESS = 0.25


def cohort_is_small(people: int, epsilon: float, budget: Budget) -> bool:
    """A private comparison of the number of people with a threshold."""
    votes = (np.array([0.0, 1.0]) for _ in range(people))
    return (
        budget.choose("comparing the cohort's size", _GATE_SHARE * epsilon, votes, np.array([_SMALL / epsilon, 0])) == 0
    )


class Library:
    """Linear models over the (behaviours, inputs) of simulated people."""

    def __init__(self, behaviours: Floats, classes: int) -> None:
        # Distance counts most along the directions in which behaviours differ most.
        covariance = np.atleast_2d(np.cov(behaviours.T))
        self._weights = (behaviours @ covariance / np.linalg.norm(covariance, 2)).astype(np.float32)
        self._biases = -(self._weights * behaviours).sum(axis=1) / 2
        self._models = np.random.default_rng(0).integers(len(behaviours), size=(classes, _MODELS))
        self._merits: dict[bytes, Floats] = {}

    def choose(self, x: Floats, labels: Ints, units: list[Ints], budget: Budget) -> Params:
        """Spends what is left of the budget. `units` are the indices of each person's examples."""
        merits = (self._merit(x[unit, 0], labels[unit]) for unit in units)
        chosen = self._models[:, budget.choose("choosing a simulated model", budget.left, merits, np.zeros(_MODELS))]
        return {"output": (self._weights[chosen].T, self._biases[chosen].astype(np.float32))}

    def _merit(self, x: Floats, labels: Ints) -> Floats:
        """Each model's balanced accuracy on one person, stretched to [0, 1]. Every fold asks for it again."""
        key = x.tobytes() + labels.tobytes()
        if key not in self._merits:
            recalls = []
            for label in np.unique(labels):
                own = x[labels == label]
                scores = own[:: 1 + len(own) // _MOST_WINDOWS] @ self._weights.T + self._biases
                recalls.append(np.mean([row[self._models].argmax(axis=0) == label for row in scores], axis=0))
            floor = _USELESS + (1 - _USELESS) / len(self._models)
            self._merits[key] = np.asarray((np.mean(recalls, axis=0) - floor) / (1 - floor), np.float32)
        return self._merits[key]
