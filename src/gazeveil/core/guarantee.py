"""Privacy levels, guarantees, and the type of a value that may leave."""

from dataclasses import dataclass
from typing import Literal

from gazeveil.core.arrays import Floats

Level = Literal["off", "low", "medium", "high"]
Unit = Literal["participant", "window"]

#: ε per window at each level that protects (PrivateXR, section 5.4).
LEVELS: dict[Level, float] = {"low": 5.0, "medium": 3.0, "high": 1.0}


@dataclass(frozen=True)
class Guarantee:
    """(ε, δ)-differential privacy per `unit`, or none when `epsilon` is None."""

    epsilon: float | None
    delta: float = 0.0
    unit: Unit = "window"
    #: What is protected although the unit as a whole is not.
    note: str = ""

    def times(self, releases: int) -> "Guarantee":
        """The guarantee of so many releases together, by basic composition."""
        if self.epsilon is None:
            return self
        return Guarantee(self.epsilon * releases, min(1.0, self.delta * releases), self.unit, self.note)

    @property
    def budget(self) -> str:
        """ε and δ as text."""
        if self.epsilon is None:
            return "none"
        return f"ε = {self.epsilon:.4g}" + (f", δ = {self.delta:.3g}" if self.delta else "")

    def __str__(self) -> str:
        text = self.budget if self.epsilon is None else f"{self.budget} per {self.unit}"
        return f"{text} ({self.note})" if self.note else text


@dataclass(frozen=True, eq=False)
class Released:
    """What a release policy lets out, a row per window. Only a policy makes one."""

    values: Floats
    guarantee: Guarantee
