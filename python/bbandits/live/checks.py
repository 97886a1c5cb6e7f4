"""What a roster and a platform both refuse before the next batch."""

import numpy as np

from bbandits.arrays import Floats
from bbandits.errors import Code, InputError
from bbandits.io.column import Table
from bbandits.live.records import Plan
from bbandits.live.rows import named, refuse

_LARGEST_OUTCOME = 1e30  # whose fourth power is still a number
# More changes than this to outcomes already used suggest a column sorted alone, or a bad merge.
MOST_UNCONFIRMED = 5


def check_outcomes(table: Table, name: str, reward: Floats, binary: bool) -> None:
    refuse(table, np.abs(reward) > _LARGEST_OUTCOME, f"{name} is beyond {_LARGEST_OUTCOME:g}")
    wrong = np.flatnonzero(~np.isnan(reward) & (reward != 0) & (reward != 1) & binary)
    if not len(wrong):
        return
    values = set(reward[~np.isnan(reward)].tolist())
    remedy = "name codes for no answer in missing(); for amounts set distribution() to normal"
    if values <= {1, 2}:  # platforms number the answers in the order in which they are shown
        remedy = "name the code that counts as 1 in success()"
    elif len(values) <= 2:
        remedy = f"name the value that counts as 1 in success(), or {remedy}"
    others = f", and other values in {named(table, wrong[1:])}" if len(wrong) > 1 else ""
    raise InputError(
        f"{name} must be 0 or 1, but is {reward[wrong[0]]:.7g} in "
        f"{named(table, wrong[:1])}{others}; {remedy}",
        Code.BAD_DATA,
    )


def refuse_after_last_look(plan: Plan, done: int) -> None:
    """A boundary has spent all its error at the last look, so it cannot watch another batch."""
    if plan.stopping and plan.stopping.efficacy and done >= plan.stopping.looks:
        raise InputError(
            f"the boundary has not been crossed, and with looks({plan.stopping.looks}) it has no "
            f"look left for batch {plan.batch}. End the experiment here and analyse it. To go on, "
            "raise looks(), or lift the boundary with efficacy(none); the test then holds its "
            "level only if the results had no say in that"
        )
