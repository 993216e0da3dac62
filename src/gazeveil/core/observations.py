"""Model inputs, with whose they are."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from gazeveil.core.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Observations:
    """Windows of recordings, or rows of a table, in time order within each recording.

    `values` is (n, steps, columns) with NaN for missing; features have one step. The other arrays are
    (n,) codes that count from 0.
    """

    values: Floats
    columns: tuple[str, ...]
    person: Ints
    label: Ints
    recording: Ints
    session: Ints
    #: Nothing was measured in these. They are never trained on, and a release for one is a uniform draw.
    empty: Bools

    def __len__(self) -> int:
        return len(self.values)

    @property
    def people(self) -> int:
        return int(self.person.max()) + 1

    @property
    def classes(self) -> int:
        return int(self.label.max()) + 1

    def with_values(self, values: Floats, columns: tuple[str, ...]) -> Self:
        return replace(self, values=values, columns=columns)

    def one_label_per(self, group: Ints) -> bool:
        """Whether each person or recording, given as `group`, has a single class."""
        return len(np.unique([group, self.label], axis=1).T) == len(np.unique(group))

    def usable(self, chosen: Bools) -> Ints:
        """Indices of the chosen observations that are not empty."""
        return np.flatnonzero(chosen & ~self.empty)
