"""An analysed outcome as the randomization test needs it: its cells, observed and drawn."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.random import Generator

from bbandits.arrays import Floats, Ints, ratio
from bbandits.engine.shifts import Flips, flipped, shifted
from bbandits.inference.statistics import Amounts, Rates, Shape, rates_under
from bbandits.model.cells import Cells
from bbandits.model.record import Analysed, Record


class Tested:
    """Without an `outcome`, that is the record's own last version."""

    __test__ = False  # for pytest, whatever the name suggests

    def __init__(self, record: Record, outcome: Analysed | None = None) -> None:
        if outcome is not None:
            assert record.units is not None
            outcome = outcome.of_first(len(record.units.arm))  # the last batches may be left out
        self.record, self.outcome = record, outcome

    @property
    def binary(self) -> bool:
        return self.record.binary if self.outcome is None else self.outcome.binary

    @property
    def null(self) -> float:
        return 0.0 if self.outcome is None else self.outcome.null

    @property
    def is_adjusted(self) -> bool:
        return self.outcome is not None and self.outcome.covariates_part is not None

    @cached_property
    def is_own(self) -> bool:
        """Whether its values are the record's last version, which the replay itself shifts."""
        if self.outcome is None or self.outcome.is_recorded:
            return True
        units = self.record.units
        assert units is not None
        is_alike = self.outcome.binary == self.record.binary
        return is_alike and np.array_equal(self.outcome.values, units.versions[0].values, True)

    @property
    def steers(self) -> bool:
        return self.is_own and self.record.steered

    @cached_property
    def riders(self) -> list[Floats]:
        """What must be permuted beside the record's versions. The first is what is compared."""
        if self.outcome is None or (self.is_own and not self.is_adjusted):
            return []
        needs_raw = self.binary and self.is_adjusted and not self.is_own
        return [self.outcome.adjusted, *[self.outcome.values] * needs_raw]

    @cached_property
    def rider_cells(self) -> list[Cells]:
        return [self.record.cells_of(values) for values in self.riders]

    @cached_property
    def raw(self) -> Cells:
        """Batches x strata x arms x runs, with the covariates' part left in."""
        if self.is_own:
            return Cells.stack([_plain(batch.versions[-1]) for batch in self.record.batches])
        assert self.outcome is not None
        return self.record.cells_of(self.outcome.values) if self.is_adjusted else self.cells

    @cached_property
    def cells(self) -> Cells:
        return self.rider_cells[0] if self.riders else self.raw

    def shape(self, arms: Sequence[int]) -> Shape:
        """More arms than a pair are taken as one."""
        if self.binary:
            if not self.is_adjusted:
                return Rates()
            both, rest = (x[:, :, arms].pooled().pooled().pooled() for x in (self.raw, self.cells))
            assert rest.squares is not None
            left = ratio(rest.squares, both.total * (1 - both.mean))
            return Rates(float((both.mean - rest.mean)[0]), float(np.nan_to_num(left[0])))
        units = self.record.units
        if units is None:
            return Amounts()
        outcome = self.outcome or Analysed(units.versions[0].values)
        values = outcome.adjusted
        own = np.flatnonzero(np.isin(units.arm, arms) & ~np.isnan(values))
        if not len(own):
            return Amounts()
        raw, weight = outcome.values[own], None if units.weight is None else units.weight[own]
        second: Ints = (units.arm[own] == arms[-1]) * int(len(arms) == 2)
        part = np.average(raw - values[own], weights=weight) if self.is_adjusted else 0.0
        cells = Cells.from_rows(second, values[own], (2,), weight)
        mean, low, high = np.average(raw, weights=weight), raw.min(), raw.max()
        v = np.average((raw - mean) ** 2, weights=weight)
        rarity = v / (v + min(mean - low, high - mean) ** 2) if v else 0.0
        return Amounts(low - part, high - part, cells, float(rarity))

    def rates(self, arms: Sequence[int], shift: Floats | float) -> Floats:
        """Of a 0/1 outcome in a pair of arms under a shift, as 2 x runs."""
        count, total = (x[:, :, arms].sum(axis=(0, 1)) for x in (self.raw.count, self.raw.total))
        units = np.maximum(count.sum(axis=0), 1)
        return rates_under(shift, total.sum(axis=0) / units, count[0] / units)

    def moved(
        self,
        dealt: Sequence[Cells],
        arms: Sequence[int],
        shift: Floats | float,
        gained: Floats,
        rng: Generator,
    ) -> Cells:
        """Its cells under a shift, from those of its riders by new and observed arm.

        `gained` are the successes that the replay added to the record's own outcome.
        """
        if not self.binary or not np.any(shift):
            return shifted(dealt[0], shift)
        if not self.is_own:
            [gained] = Flips(self.rates(arms, shift)).gains(dealt[-1:], rng)
        return flipped(dealt[0], gained)


def _plain(cells: Cells) -> Cells:
    return Cells(cells.count, cells.total, cells.squares, cells.cubes, cells.fourths)
