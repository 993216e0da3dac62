"""Empirical lower bounds on ε, at 99% confidence, beside each claim. The inputs are made up."""

from functools import partial

import common

from gazeveil.attacks.epsilon import audit_release, audit_training
from gazeveil.core.guarantee import LEVELS, Guarantee
from gazeveil.learning.fitting import Privacy
from gazeveil.privacy.noise import Noise
from gazeveil.privacy.policies import Answer, Focused, Noised

POLICIES = {
    "uniform": lambda e: Noised(name="uniform", epsilon=e, delta=1e-5),
    "selective": lambda e: Noised(name="selective", epsilon=e, delta=1e-5, only=(0, 1)),
    "focused": lambda e: Focused(epsilon=e, cuts={0: (-0.2, 0.2), 1: (0.0,)}, decode=(0, 0, 1, 1, 2, 2)),
    "answer": lambda e: Answer(classes=4, epsilon=e),
}
TRAININGS = {
    "DP-SGD, per participant": ("participant", {}),
    "DP-SGD, per window": ("window", {}),
    "DP-SGD, per window, sampling a quarter": ("window", {"sampling_rate": 0.25}),
    "DP-SGD with private scaling": ("participant", {"bounded": False}),
}

common.header("Mechanism", *(f"Claim ε = {epsilon:g}" for epsilon in LEVELS.values()))
for name, policy in POLICIES.items():
    releases = [partial(policy(epsilon).release, noise=Noise()) for epsilon in LEVELS.values()]
    common.row(name, *(f"{audit_release(release, (1, 8), 300_000)[0]:.2f}" for release in releases))
for name, (unit, options) in TRAININGS.items():
    bounds = [
        audit_training(Privacy(Guarantee(e, 1e-5, unit)), 3000 if options.get("bounded", True) else 900, **options)
        for e in LEVELS.values()
    ]
    common.row(name, *(f"{bound:.2f}" for bound in bounds))
