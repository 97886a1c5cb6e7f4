"""From the records of a table or a log to what the engine runs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bbandits.arrays import Floats
from bbandits.live.records import Plan
from bbandits.model.design import Design, Phase


def arms_in(plans: Sequence[Plan], arms: int) -> list[int]:
    """How many arms there were at each of these, given how many there are after the last."""
    added = np.cumsum([plan.added or 0 for plan in plans], dtype=int)
    return (arms - added[-1:] + added).tolist()  # type: ignore[no-any-return]


def logged_design(
    plans: Sequence[Plan], arms: int, sizes: Floats, coming: int = 0, sets_sizes: bool = False
) -> Design:
    """A phase begins wherever the settings changed, or arms were chosen by hand.

    `sizes` are batches x strata, and the design has `coming` batches more. One plan beyond those is
    that of the look at which the experiment stopped.
    """
    phases: list[Phase] = []
    before = tuple(range(arms))
    for batch, (plan, then) in enumerate(zip(plans, arms_in(plans, arms), strict=True)):
        among = plan.among or tuple(range(then))
        chosen = None if among == before else among
        policy = plan.built(then, sets_sizes, arms - then)
        phase = Phase(policy, plan.minimize, chosen, batch, plan.stopping)
        if not phases or phase != replace(phases[-1], active=None, first=batch):
            phases.append(phase)
        before = plan.active or among
    return Design(
        arms,
        (*sizes.sum(axis=1).astype(int).tolist(), *(1,) * coming),
        tuple(phases),
        tuple((sizes.sum(axis=0) / sizes.sum()).tolist()) if sizes.any() else (1.0,),
        numbers=tuple(plan.batch - 1 for plan in plans),
        rounded_by_stratum=sum(plan.format is None for plan in plans),
    )
