"""Runs a live experiment's past again, for a check or to reach its next batch."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from bbandits.arrays import Floats
from bbandits.engine.allocation import Allocation
from bbandits.engine.loop import News, Step, play
from bbandits.engine.replay import Observed
from bbandits.live.logged import logged_design
from bbandits.live.records import ELIMINATION, Plan
from bbandits.model.cells import Cells, ModeratedCells
from bbandits.model.learnt import Learnt, Placement, record_of


class Rerun(Observed):
    """The placement's batches as they were, and then an empty one for each further plan."""

    def __init__(
        self,
        plans: Sequence[Plan],
        placement: Placement,
        learnt: Learnt,
        sets_sizes: bool = False,
        moderators: Callable[[Sequence[str], int], Floats] | None = None,
    ) -> None:
        """`moderators` gives the columns of those variables for a batch's randomization units."""
        self.learnt, self.moderators = learnt, moderators
        with_range = any(plan.policy == ELIMINATION for plan in plans)
        super().__init__(record_of(placement, learnt, with_range))
        self.plans, self.shape, self.sets_sizes = plans, placement.shape, sets_sizes

    def steps(self, plans: Sequence[Plan] = ()) -> Iterator[Step]:
        """Other `plans` may change the settings, but not what the policy learns from."""
        plans, (strata, arms) = plans or self.plans, self.shape
        sizes = np.reshape([x.assigned.sum(axis=(1, 2)) for x in self.record.batches], (-1, strata))
        design = logged_design(plans, arms, sizes, len(plans) - len(sizes), self.sets_sizes)
        return play(design, self, self, 1, exact=True)

    def news(self, batch: int) -> News:
        """A call that names other moderators takes all that is known as new."""
        if not 0 < batch < len(self.plans):
            return
        names, times = self.plans[batch].moderators, [batch]
        if names != self.plans[batch - 1].moderators:
            times = list(range(batch + 1))
        for origin, version in dict(x for time in times for x in self.record.due(time)).items():
            cells, units = self.known(origin, version), self.record.batches[origin].units
            if names and self.moderators and units:
                z, outcome = self.moderators(names, origin), units.versions[version].values
                cells = ModeratedCells.of(cells, units.arm, z, outcome)
            yield origin, cells

    def available(self, batch: int) -> Floats | int:
        return super().available(batch) if batch < len(self.record.batches) else 0

    def counts(self, allocation: Allocation, batch: int) -> Floats:
        if batch < len(self.record.batches):
            return super().counts(allocation, batch)
        return np.zeros_like(allocation.shares)

    def draw(self, counts: Floats, batch: int) -> Cells:
        return super().draw(counts, batch) if counts.any() else Cells(counts, counts)
