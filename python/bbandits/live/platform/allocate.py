"""The coming batch's probabilities, from all that the export holds."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bbandits.arrays import Floats, Ints
from bbandits.live.platform.export import Export
from bbandits.live.records import GIVEN, Plan
from bbandits.live.rerun import Rerun
from bbandits.model.learnt import Learnt
from bbandits.model.stopping import Reason, Status

_SHOWN_AS_ONE = 0.1  # a smaller part may become 0
HIGHEST_DRAW = 10_000  # so that the ranges give the probabilities to the four places that are shown


class Coming(NamedTuple):
    plan: Plan  # with the arms that stay in, or the reason for the stop
    shares: Floats  # as an entry of the log holds them
    status: Status


def allocate(export: Export, plan: Plan, before: tuple[int, ...] | None) -> Coming:
    """Look at the arms that were in `before`, and then let the policy divide the batch."""
    batches, arms = len(export.batches), len(export.arms)
    past = [Plan(GIVEN, 0, t + 1, among=before) for t in range(batches)]
    learnt = Learnt(
        export.adjusted(export.reward, plan.covariates), np.full(len(export.rows), batches)
    )
    *_, (allocation, _, _, status) = Rerun([*past, plan], export.placement, learnt).steps()
    if status.ended[0]:
        plan = replace(plan, stop=Reason(status.reason[0]).name.lower())
        return Coming(plan, np.zeros((0, arms)), status)
    if allocation.active is not None and (plan.among or not allocation.active.all()):
        plan = replace(plan, active=tuple(np.flatnonzero(allocation.active).tolist()))
    rows = len(export.strata) + 1 if plan.targeted else 1
    return Coming(plan, np.broadcast_to(allocation.shares[..., 0], (rows, arms)), status)


def whole_parts(shares: Floats, whole: int = 100) -> Ints:
    """Each row by largest remainders, to sum to `whole`. Arms that would get 0 come first."""
    exact = (whole * shares).round(9)
    parts = np.floor(exact)
    priority = exact - parts + ((parts == 0) & (exact >= _SHOWN_AS_ONE))
    rank = np.argsort(-priority.round(9), axis=1, kind="stable").argsort(axis=1)
    return (parts + (rank < whole - parts.sum(axis=1, keepdims=True))).astype(np.int64)


def ranges(shares: Floats) -> tuple[Ints, Ints]:
    """Each arm's first and last number from 1 to HIGHEST_DRAW. With no chance, first = last + 1."""
    parts = whole_parts(shares, HIGHEST_DRAW)
    last = parts.cumsum(axis=1)
    return last - parts + 1, last
