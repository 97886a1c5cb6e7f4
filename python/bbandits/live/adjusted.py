"""What policy(linear) learns with covariates: each outcome less the part that they predict."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from bbandits.arrays import Floats, Ints
from bbandits.errors import InputError
from bbandits.live.records import Plan
from bbandits.model.learnt import Learnt
from bbandits.policies.linear.adjustment import Adjustment, adjusted_outcomes
from bbandits.policies.linear.encoding import Encoding, Variables

MOST_CALLS = 100  # since the versions of the outcomes grow with their square


@dataclass(frozen=True, eq=False, kw_only=True)
class Adjusted(Learnt):
    """`values` and `since` are those of the outcomes themselves."""

    known: Sequence[Mapping[int, Floats]]  # of each batch: its versions, by their times
    batch: Ints  # each person's
    place: Ints  # in that batch's versions

    @classmethod
    def of(
        cls, learnt: Learnt, batches: Sequence[Ints], known: Sequence[Mapping[int, Floats]]
    ) -> "Adjusted":
        batch, place = np.zeros((2, len(learnt.values)), np.intp)
        for at, people in enumerate(batches):
            batch[people], place[people] = at, np.arange(len(people))
        return cls(learnt.values, learnt.since, known=known, batch=batch, place=place)

    def among(self, people: Ints | slice) -> "Adjusted":
        arrays = ("values", "since", "batch", "place")
        return replace(self, **{name: getattr(self, name)[people] for name in arrays})

    def is_of(self, outcome: Floats) -> bool:
        return False

    def versions(self, people: Ints) -> Iterator[tuple[int, Floats]]:
        for time, values in sorted(self.known[self.batch[people[0]]].items()):
            yield time, values[self.place[people]]


def as_they_came(
    learnt: Learnt,
    batches: Sequence[Ints],
    plans: Sequence[Plan],
    matrix: Callable[[Sequence[str], Ints], Floats],
) -> Adjusted:
    """As in a table and in a simulation: a batch is adjusted whenever outcomes of it come in.

    An update that names other covariates takes all that is known as new.
    """
    raw = [dict(learnt.versions(people)) for people in batches]
    known: list[dict[int, Floats]] = [{} for _ in batches]
    for names, run in groupby(range(len(plans)), lambda time: plans[time].covariates):
        times = list(run)
        news = [{max(s, times[0]): y for s, y in own.items() if s <= times[-1]} for own in raw]
        if names:
            past = batches[: times[-1]]
            news = adjusted_outcomes([matrix(names, people) for people in past], news[: len(past)])
        for own, new in zip(known, news, strict=False):
            own.update(new)
    return Adjusted.of(learnt, batches, known)


def at_each_call(
    learnt: Learnt,
    batches: Sequence[Ints],
    plans: Sequence[Plan],
    adjusted: Callable[[Floats, Sequence[str] | None], Floats],
) -> Adjusted:
    """As on a platform, where each call has `adjusted` all that it knew."""
    if len(plans) > MOST_CALLS:
        raise InputError(f"such a log is run again only up to {MOST_CALLS} batches")
    known: list[dict[int, Floats]] = [{} for _ in batches]
    for time, plan in enumerate(plans):
        is_known = (learnt.since > 0) & (learnt.since <= time)
        seen = adjusted(np.where(is_known, learnt.values, np.nan), plan.covariates)
        for own, people in zip(known[:time], batches, strict=False):
            own[time] = seen[people]
    return Adjusted.of(learnt, batches, known)


def at_once(outcomes: Floats, variables: Variables) -> Floats:
    """As in a call of bbandits_next, which need not know when any outcome came in."""
    known = ~np.isnan(outcomes)
    own = {name: x[known] for name, x in variables.items()}
    own = {name: x for name, x in own.items() if (x != "" if x.dtype == object else x == x).any()}
    if not own:
        return outcomes
    x = Encoding.of(own, "covariates").matrix(own)
    adjustment, adjusted = Adjustment(), outcomes.copy()
    adjustment.learn(0, x, outcomes[known])
    adjusted[known] = adjustment.of(x, outcomes[known])
    return adjusted
