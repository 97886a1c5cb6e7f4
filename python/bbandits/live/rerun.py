"""Runs a live experiment's past again, for a check or to reach its next batch."""

from collections.abc import Iterator, Sequence

import numpy as np

from bbandits.arrays import Floats
from bbandits.engine.allocation import Allocation
from bbandits.engine.loop import Step, play
from bbandits.engine.replay import Observed
from bbandits.live.logged import logged_design
from bbandits.live.records import ELIMINATION, Plan
from bbandits.model.cells import Cells
from bbandits.model.learnt import Learnt, Placement, record_of


class Rerun(Observed):
    """The placement's batches as they were, and then an empty one for each further plan."""

    def __init__(
        self, plans: Sequence[Plan], placement: Placement, learnt: Learnt, sets_sizes: bool = False
    ) -> None:
        with_range = any(plan.policy == ELIMINATION for plan in plans)
        super().__init__(record_of(placement, learnt, with_range))
        self.plans, self.shape, self.sets_sizes = plans, placement.shape, sets_sizes

    def steps(self, plans: Sequence[Plan] = ()) -> Iterator[Step]:
        """Other `plans` may change the settings, but not what the policy learns from."""
        plans, (strata, arms) = plans or self.plans, self.shape
        sizes = np.reshape([x.assigned.sum(axis=(1, 2)) for x in self.record.batches], (-1, strata))
        design = logged_design(plans, arms, sizes, len(plans) - len(sizes), self.sets_sizes)
        return play(design, self, self, 1, exact=True)

    def available(self, batch: int) -> Floats | int:
        return super().available(batch) if batch < len(self.record.batches) else 0

    def counts(self, allocation: Allocation, batch: int) -> Floats:
        if batch < len(self.record.batches):
            return super().counts(allocation, batch)
        return np.zeros_like(allocation.shares)

    def draw(self, counts: Floats, batch: int) -> Cells:
        return super().draw(counts, batch) if counts.any() else Cells(counts, counts)
