"""What the policy learnt, and when; and the record from which the engine runs the design again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from bbandits.arrays import Floats, Ints
from bbandits.model.record import BatchUnits, Outcomes, Record, RecordedBatch
from bbandits.model.scale import Scale


@dataclass(frozen=True, eq=False)
class Learnt:
    """The arrays hold people. Batches go by their position, from 0."""

    values: Floats  # as the policy last knew them
    since: Ints  # the first batch whose probabilities read that value; 0 if none did
    # Values that were corrected later. Its rows are the person, since, until and the value.
    earlier: Floats = field(default_factory=lambda: np.zeros((4, 0)))

    def is_of(self, outcome: Floats) -> bool:
        """Whether all that the policy ever learnt was part of this outcome."""
        if outcome is self.values:
            return not self.earlier.size
        known = (self.since > 0) & ~np.isnan(self.values)
        return not self.earlier.size and np.array_equal(self.values[known], outcome[known])

    def versions(self, people: Ints) -> Iterator[tuple[int, Floats]]:
        """Each batch that learnt something of these people, with all that it knew of them."""
        since, values = self.since[people], self.values[people]
        person, first, until, earlier = self.earlier
        place = np.zeros(0, np.intp)
        if len(person):
            own, order = np.isin(person, people), np.argsort(people)
            place = order[np.searchsorted(people[order], person[own])]
            first, until, earlier = first[own], until[own], earlier[own]
        for batch in np.unique(np.append(since[since > 0], first)).astype(int).tolist():
            known = np.where((since > 0) & (since <= batch), values, np.nan)
            then = (first <= batch) & (batch < until)
            known[place[then]] = earlier[then]
            yield batch, known


class Placement(NamedTuple):
    """Where the design put each person, by its own numbers for strata and arms."""

    batches: Sequence[Ints]  # the people of each
    stratum: Ints
    arm: Ints
    shape: tuple[int, int]  # strata x arms
    cluster: Ints | None = None
    weight: Floats | None = None  # how many people each stands for
    counts_people: bool = True  # whether the policy or the rule reads the clusters' sizes


def record_of(
    placement: Placement,
    learnt: Learnt,
    with_range: bool,
    analysed: Floats | None = None,
    scale: Scale | None = None,
) -> Record:
    """What each batch knew of the earlier ones, and last the `analysed` outcome, on its `scale`.

    `with_range` adds each batch's extremes, for a policy that reads them.
    """
    scale, steered = scale or Scale(), analysed is None or learnt.is_of(analysed)
    batches = []
    for people in placement.batches:
        known = dict(learnt.versions(people))
        versions = [scale.outcomes(x) if steered else x for x in known.values()]
        if analysed is not None:
            last = scale.outcomes(analysed[people])
            if not (steered and versions and np.array_equal(last, versions[-1], equal_nan=True)):
                versions.append(last)
        units = _units(placement, people, versions or [np.full(len(people), np.nan)], with_range)
        known_from = {batch: version for version, batch in enumerate(known)}
        batches.append(RecordedBatch.of(units, known_from, *placement.shape))
    return Record(batches, scale if steered else Scale(), scale.binary, steered)


def _units(
    placement: Placement, people: Ints, versions: Sequence[Floats], with_range: bool
) -> BatchUnits:
    weight = None if placement.weight is None else placement.weight[people]
    heads, cluster = people, None
    if placement.cluster is not None:
        _, first, cluster = np.unique(placement.cluster[people], True, True)
        if weight is not None:
            copies = weight.astype(np.intp)
            cluster, versions = cluster.repeat(copies), [x.repeat(copies) for x in versions]
        heads, weight = people[first], None
    outcomes = [Outcomes.of(values, cluster, with_range) for values in versions]
    if not placement.counts_people:
        outcomes = [replace(each, people=None) for each in outcomes]
    return BatchUnits(placement.stratum[heads], placement.arm[heads], outcomes, weight)
