"""The looks of a live experiment's stopping rule: their plan, and those that have been taken."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bbandits.arrays import Bools, Floats, Ints
from bbandits.live.records import Plan
from bbandits.model.cells import Cells
from bbandits.model.stopping import StoppingRule

# Another machine or release may compute z a little otherwise, so a look passes if it is right at
# some significance level within this factor of the stated one.
_OF_ALPHA = 1.5
_LOWEST_LEVEL = 1.0  # percent; only a z near 0 falls short of that boundary
_MOST_SIZES = 100  # that a record lists in every row; more batches are taken to be planned alike


def with_sizes(
    plan: Plan, past: Sequence[Plan], sizes: Sequence[int] | None, is_stated: bool = False
) -> Plan:
    """`sizes` are the batches' planned units: empty if unknown, None if the results set them.

    A rule keeps the plan with which it was declared, unless the user states another. One from
    release 2 keeps its lack of one.
    """
    rule = plan.stopping
    if rule is None or not rule.endings:
        return plan
    last = next((x.stopping for x in reversed(past) if x.stopping and x.stopping.endings), None)
    if last and (last.sizes is None or (last.looks == rule.looks and not is_stated)):
        return replace(plan, stopping=replace(rule, sizes=last.sizes))
    if sizes is not None:
        sizes = sizes[: rule.looks]
        is_uneven = len(sizes) == rule.looks <= _MOST_SIZES and max(sizes) - min(sizes) > 1
        rule = replace(rule, sizes=tuple(sizes) if is_uneven else ())
    return replace(plan, stopping=rule)


@dataclass(frozen=True)
class _NotCrossed:
    """The boundary at a look that the experiment is known to have passed."""

    name: str
    title: str
    shape: float

    def crossings(self, rule: StoppingRule, batches: int, by_stratum: bool) -> "_NotCrossed":
        return self

    def learn(self, batch: int, cells: Cells, runs: Ints) -> None:
        pass

    def crossed(self, runs: Ints, active: Bools) -> Floats:
        return np.zeros(active.shape)


def as_passed(plan: Plan) -> Plan:
    """The rule still drops the arms that it dropped, but its boundary is not tested again."""
    if not (plan.stopping and (boundary := plan.stopping.efficacy)):
        return plan
    passed = _NotCrossed(boundary.name, boundary.title, boundary.shape)
    return replace(plan, stopping=replace(plan.stopping, efficacy=passed))


def with_room(plan: Plan) -> Plan:
    """The plan by which a check repeats a look. Release 2 had another guard for BOLS."""
    rule, crossed = plan.stopping, plan.stop == "efficacy"
    if not (rule and rule.efficacy):
        return plan
    if rule.sizes is None and not crossed:
        return as_passed(plan)
    level = 100 - (100 - rule.level) * (_OF_ALPHA if crossed else 1 / _OF_ALPHA)
    level = _LOWEST_LEVEL if rule.sizes is None else max(level, _LOWEST_LEVEL)
    return replace(plan, stopping=replace(rule, level=level))
