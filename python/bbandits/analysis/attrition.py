"""Whose outcome is missing, as against merely pending, and whether that differs by arm."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from bbandits.analysis.beside import as_a_check, p_of_equal_arms
from bbandits.analysis.methods.base import Method
from bbandits.arrays import Bools, Floats, ratio
from bbandits.inference.constants import PENDING_BY_CHANCE, PENDING_SHARE
from bbandits.inference.joint import missing_outcomes_p
from bbandits.io.column import Column
from bbandits.model.sample import Sample
from bbandits.model.scale import Scale


@dataclass(frozen=True, eq=False)
class Attrition:
    """Of one outcome. It counts people, also where clusters were assigned."""

    method: Method
    outcome: Column

    @cached_property
    def is_complete(self) -> bool:
        return bool(self.outcome.known.all())

    @cached_property
    def sample(self) -> Sample:
        experiment = self.method.experiment
        if self.outcome is experiment.units.outcome:
            return experiment.sample
        return self.method.inquiry.unadjusted(self.outcome.name, self.outcome.values)

    @cached_property
    def scale(self) -> Scale:
        """Of the people's outcomes, and not of their clusters' means."""
        if self.method.experiment.units.clusters is None:
            return self.sample.scale
        return Scale.of(self.outcome.values[self.outcome.known])

    @cached_property
    def pending(self) -> Bools:
        """The batches that have no outcome, and the last ones if theirs are still coming in."""
        known, assigned = self.sample.cells.count, self.sample.assigned.sum(axis=1)
        pending = self.sample.sizes == 0
        known, assigned = known[~pending], assigned[~pending]
        earlier = ratio(known.cumsum(axis=0) - known, assigned.cumsum(axis=0) - assigned)
        chance = special.bdtr(known, assigned.astype(int), earlier)
        is_short = (known < PENDING_SHARE * earlier * assigned) & (chance < PENDING_BY_CHANCE)
        is_open = is_short.any(axis=1)
        if self.method.experiment.is_running and len(known) > 1:
            is_open[-1] = (known[-1] < assigned[-1]).any()
        pending[~pending] = np.logical_and.accumulate(is_open[::-1])[::-1]
        return pending

    @cached_property
    def _people(self) -> tuple[Floats, Floats]:
        """Batches x arms: all who were assigned, and those whose outcome is unknown."""
        units, sample = self.method.experiment.units, self.sample
        if units.clusters is None:
            assigned = sample.assigned.sum(axis=1)
            return assigned, assigned - sample.cells.count
        shape = sample.cells.count.shape
        everyone, unknown = (
            sample.sums(sample.cell, shape[0] * shape[1], units.sizes(among)).reshape(shape)
            for among in (None, ~self.outcome.known)
        )
        return everyone, unknown

    @cached_property
    def missing(self) -> tuple[Floats, Floats]:
        """Each arm's number and share."""
        assigned, unknown = (people[~self.pending].sum(axis=0) for people in self._people)
        return unknown, ratio(unknown, assigned)

    @property
    def still_coming(self) -> Floats:
        """Each batch's unknown outcomes, if it is pending and yet has some that are known."""
        return self._people[1].sum(axis=1) * (self.pending & (self.sample.sizes > 0))

    @property
    def is_due(self) -> Bools:
        """For each person."""
        return np.asarray(self.method.experiment.units.members(~self.pending[self.sample.batch]))

    @cached_property
    def response(self) -> Sample:
        """Whether the outcome is known; for a cluster, the share of its people's that are."""
        values = np.where(self.is_due, self.outcome.known, np.nan)
        return self.method.inquiry.unadjusted(self.outcome.name, values)

    @cached_property
    def lacks_probabilities(self) -> bool:
        """Whether units without an outcome lack the probabilities that would place them."""
        logged = self.method.experiment.logged
        if logged is None or logged.unlogged is None:
            return False
        is_needed = logged.vary or self.method.by_probabilities
        return is_needed and bool(logged.unlogged[~self.pending[self.sample.batch]].any())

    @cached_property
    def p(self) -> float:
        """That an outcome is as likely to be missing in every arm."""
        if self.is_complete or not self.missing[0].any():
            return np.nan
        method, sample, units = self.method, self.sample, self.method.experiment.units
        if self.lacks_probabilities:
            sample = sample.stratified(None, False)
        elif units.clusters or units.dependent or method.by_probabilities:
            return p_of_equal_arms(as_a_check(method, self.response))
        due = ~self.pending
        counts = sample.assigned[due, ..., None], sample.history.cells.count[due]
        return float(missing_outcomes_p(*counts, sample.by_stratum)[0])

    @property
    def differs(self) -> bool:
        return self.p < 1 - self.method.options.level / 100
