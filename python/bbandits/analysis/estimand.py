"""What a comparison estimates: one constant effect, or the average of one that changes."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bbandits.analysis.comparison import Comparison
from bbandits.arrays import Bools, Floats
from bbandits.inference.constants import TREND_LEVEL
from bbandits.inference.inversion import Inference
from bbandits.inference.trend import BatchEffects, settled


@dataclass(frozen=True, eq=False)
class Estimand:
    """Each contrast is settled by its own batches, whatever others stand beside it."""

    comparison: Comparison
    chosen: str | None  # constant or average, where that was settled in advance

    @cached_property
    def effects(self) -> BatchEffects:
        return BatchEffects.of(self.comparison.fitted)

    @cached_property
    def p_trend(self) -> Floats:
        comparison = self.comparison
        if comparison.sample.batches.doubt or comparison.sample.batches_seen < 2:
            return np.full(len(comparison.contrasts), np.nan)
        return np.where(comparison.withheld, np.nan, self.effects.p_trend())

    @cached_property
    def averaged(self) -> Bools:
        if self.chosen:
            return np.full(len(self.comparison.contrasts), self.chosen == "average")
        return self.p_trend < TREND_LEVEL

    @property
    def changes_overall(self) -> bool:
        """By Bonferroni's rule, since among many contrasts one seems to change by chance."""
        if self.chosen:
            return self.chosen == "average"
        return bool((self.p_trend < TREND_LEVEL / len(self.p_trend)).any())

    @cached_property
    def average(self) -> Comparison:
        if (procedure := self.comparison.procedure).average:
            return self.comparison
        return replace(self.comparison, procedure=replace(procedure, average=True))

    def reported(self, tested: Inference) -> Inference:
        """From the method's own test of the comparison."""
        if not self.averaged.any() or tested is self.average.inference:
            return tested
        null, level = self.comparison.test_value, self.comparison.level
        return settled(tested, self.average.inference, self.averaged, null, level)
