"""What happened in an experiment, or in many runs of one. Every test reads this."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bbandits.arrays import Floats, Ints
from bbandits.model.cells import Cells


@dataclass(frozen=True, eq=False)
class History:
    """Arrays are batches x strata x arms x runs; real data are one run.

    An axis along which nothing varies may have length 1. A study keeps batch by batch only the
    arms that it tests, and of the others only their sums.
    """

    cells: Cells
    binary: bool
    probabilities: Floats | None = None
    # Whether the strata may have had probabilities of their own, and so must never be pooled.
    by_stratum: bool = False
    # Where the units of a cell had different probabilities e: the cells with each unit counted
    # 1/e times, and 1/e^2 times. `probabilities` is then the harmonic mean of e.
    weighted: Cells | None = None
    weighted_twice: Cells | None = None
    kept: tuple[int, ...] | None = None  # the arms that `cells` holds, if not all
    kept_sums: Cells | None = None  # with `kept`: the value of `sums`
    kept_units: Floats | None = None  # and of `units`
    # Arms x runs, in place of `cells.squares`, where the spread is known not to change over time.
    pooled_squares: Floats | None = None
    # Batches x arms x arms, for real data whose outcomes are less each arm's own model: the
    # covariance of the models' mean predictions in a batch, which is noise in AIPW's estimate.
    explained: Floats | None = None

    @property
    def batches(self) -> int:
        return len(self.cells.count)

    @property
    def runs(self) -> int:
        return self.cells.count.shape[-1]

    @cached_property
    def sums(self) -> Cells:
        """All arms x runs: each of the cells' moments, added up over batches and strata."""
        return self.kept_sums or self.cells.map(lambda part: part.sum(axis=(0, 1)))

    @cached_property
    def units(self) -> Floats:
        """Batches x strata x runs: the known outcomes in all arms."""
        return self.cells.count.sum(axis=2) if self.kept_units is None else self.kept_units

    def until(self, batches: int) -> "History":
        """An interim look, after so many batches."""
        assert self.kept is None
        return self._map(lambda part: part[:batches])

    def looks(self, most: int = 50) -> Ints:
        """The numbers of batches at which a figure looks: after each with outcomes, or `most`."""
        looks = np.flatnonzero(self.units.any(axis=(1, 2))) + 1
        return looks[np.linspace(0, len(looks) - 1, min(len(looks), most)).round().astype(int)]

    def of_runs(self, runs: slice | Ints) -> "History":
        def chosen(part: Floats) -> Floats:  # `take` keeps the runs last in memory
            return part[..., runs] if isinstance(runs, slice) else part.take(runs, axis=-1)

        return self._map(lambda part: chosen(part) if part.shape[-1] > 1 else part)

    def _map(self, change: Callable[[Floats], Floats]) -> "History":
        changes = {
            name: part.map(change) if isinstance(part, Cells) else change(part)
            for name in self.__dataclass_fields__
            if isinstance(part := getattr(self, name), Cells | np.ndarray)
        }
        return replace(self, **changes)  # type: ignore[arg-type]
