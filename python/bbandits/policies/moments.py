"""The state that most policies keep."""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from bbandits.arrays import Floats, Ints
from bbandits.model.cells import Cells

M = TypeVar("M", bound="Moments")

_ROUNDING = 1e-12


@dataclass
class Moments:
    """Each arm's outcomes so far."""

    count: Floats
    total: Floats
    squares: Floats | None = None  # about the arm's mean

    def add(self, cells: Cells) -> None:
        if self.squares is not None:
            gap = cells.mean - self.total / np.maximum(self.count, 1)
            weight = self.count * cells.count / np.maximum(self.count + cells.count, 1)
            self.squares += cells.squares + weight * gap * gap
        self.count += cells.count
        self.total += cells.total

    def means(self, untried: float = np.inf) -> Floats:
        """An arm with no outcome yet gets `untried`."""
        if self.count.min() > 0:
            return self.total / self.count
        return np.where(self.count > 0, self.total / np.maximum(self.count, 1), untried)

    def hopeful_means(self) -> Floats:
        """Means, with each untried arm level with the leader, whatever the outcome's scale."""
        means = self.means(untried=-np.inf)
        if self.count.min() > 0:
            return means
        return np.where(self.count > 0, means, np.nan_to_num(means.max(axis=0), neginf=0.0))

    def rounding(self) -> Floats | float:
        """For each run, the gap within which two means are equal but for rounding.

        Only real outcomes have decimals that tie, and their state always holds the squares.
        """
        if self.squares is None:
            return 0.0
        count = np.maximum(self.count, 1)
        return _ROUNDING * (np.abs(self.total) / count + np.sqrt(self.squares / count)).max(axis=0)

    def noise(self, means: Floats) -> Floats:
        """The outcomes' variance, from all arms together.

        So the outcome's unit does not matter, and an arm whose first few outcomes happen to agree
        is not taken for certain.
        """
        assert self.squares is not None
        df = np.maximum(self.count - 1, 0).sum(axis=0)
        noise = self.squares.sum(axis=0) / np.maximum(df, 1)
        # Until outcomes vary within an arm, the spread between the arms is the only scale.
        rounding = np.square(1e-14 * np.abs(means).max(axis=0))
        if (noise <= rounding).any():
            between = means.var(axis=0, ddof=min(1, len(means) - 1))
            noise = np.where(noise > rounding, noise, np.where(between > rounding, between, 1.0))
        return noise

    def take(self: M, arms: Ints | slice, runs: Ints | slice) -> M:
        """Some runs, and in each of them its own choice of arms."""
        parts = {name: x[..., arms, runs] for name, x in vars(self).items() if x is not None}
        return type(self)(**parts)


class Pooled(Moments):
    """A state that is a posterior already, since a model has pooled it with others."""

    def posterior(self, binary: bool) -> tuple[Floats, Floats]:
        """Each arm's two Beta parameters, or its mean and standard deviation."""
        raise NotImplementedError

    def best(self, binary: bool, exact: bool) -> Floats:
        """Each arm's probability of being best."""
        raise NotImplementedError
