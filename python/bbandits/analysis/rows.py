"""Reads the units from the user's table. A row may stand for many, and is never expanded."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bbandits.analysis.clusters import with_clusters
from bbandits.arrays import Floats, Ints, ratio
from bbandits.common_options import MOST_ARMS, MOST_BATCHES
from bbandits.errors import Code, InputError
from bbandits.io.column import Column, Table
from bbandits.io.levels import Levels, only_used, read_arms, read_batches
from bbandits.io.outcomes import Outcome
from bbandits.io.people import People
from bbandits.io.source import numbers
from bbandits.live.rows import refuse
from bbandits.model.design import LARGEST_SIZE
from bbandits.model.units import Units


def read_units(
    people: People,
    outcomes: Sequence[Outcome],
    arm_name: str,
    batch_name: str | None,
    cluster: str | None = None,
    fweight: str | None = None,
    trials: str | None = None,
) -> Units:
    """Without a `batch_name`, everyone is in one batch."""
    table, reward = people.table, Column(outcomes[0].name, outcomes[0].values)
    arms, arm = read_arms(people.cached, arm_name, MOST_ARMS, reward.known)
    batches, cell = Levels("", np.ones(1), [""]), np.zeros(len(table), np.intp)
    if batch_name:
        batches, cell = read_batches(people.cached, batch_name, MOST_BATCHES)
    if len({reward.name, arms.column, batches.column}) < 3:
        raise InputError("the reward, the arm and the batch must be three different variables")
    if taken := {arms.column, batches.column} & {x.name for x in outcomes}:
        raise InputError(f"{taken.pop()} cannot be an outcome, since it has another role")
    placed, weight = (arm >= 0) & (cell >= 0), None
    if not placed.any():
        needed = f"both {arms.column} and {batches.column}" if batch_name else arms.column
        cause = f": no row has {needed}" if len(placed) else ""
        raise InputError(f"no observations{cause}", Code.NO_OBSERVATIONS)
    if fweight:
        weight = _counts(table, fweight, "the frequency weight")
        placed &= weight > 0
    if not placed.all():
        # An arm that has only rows of no trials stays: the design could have chosen it.
        arms, arm[placed] = only_used(arms, arm[placed])
    if trials:
        tries = _counts(table, trials, "the number of trials")
        reward = _shares_of_successes(table, reward, tries)
        weight = tries if weight is None else tries * weight
        placed &= tries > 0
    if not placed.any():
        raise InputError("no observations: every row stands for 0 units", Code.NO_OBSERVATIONS)

    rows: Ints | slice = slice(None)
    values, unassigned = reward.values, 0
    if not placed.all():
        unassigned = int((~placed).sum() if weight is None else np.nansum(weight[~placed]))
        rows = np.flatnonzero(placed)
        batches, cell = only_used(batches, cell[rows])
        arm, values, weight = arm[rows], values[rows], None if weight is None else weight[rows]
    if weight is not None and np.bincount(cell, weight).max() >= LARGEST_SIZE:
        raise InputError(f"a batch must hold fewer than {LARGEST_SIZE:,} units", Code.BAD_DATA)
    cell *= len(arms)
    cell += arm
    del arm  # as large as a column
    if trials and weight is not None:
        origin, values, weight = _successes_and_failures(values, weight)
        rows, cell = np.flatnonzero(placed)[origin], cell[origin]
    columns = [Column(reward.name, values), *(Column(x.name, x.values[rows]) for x in outcomes[1:])]
    notes = [*people.notes, *(note for outcome in outcomes for note in outcome.notes)]
    units = Units(
        people.without_cache(), rows, arms, batches, cell, columns, weight, None, unassigned, notes
    )
    return with_clusters(units, cluster)


def _counts(table: Table, name: str, role: str) -> Floats:
    values = numbers(table, name)
    refuse(table, (values < 0) | (values % 1 > 0), f"{role} is not a whole number of 0 or more")
    return values


def _shares_of_successes(table: Table, successes: Column, trials: Floats) -> Column:
    values = successes.values
    refuse(
        table,
        (values < 0) | (values > trials) | (values % 1 > 0),
        f"with trials(), {successes.name} counts successes, but it is not a whole number from 0 to "
        "the number of trials",
    )
    return replace(successes, values=ratio(values, trials))


def _successes_and_failures(share: Floats, units: Floats) -> tuple[Ints, Floats, Floats]:
    """Each row as two at most, of 1s and of 0s: their rows, their outcomes and their weights."""
    successes = np.nan_to_num(share * units).round()
    weight = np.concatenate([successes, units - successes])
    outcome = np.concatenate([np.ones(len(share)), share * 0])
    kept = np.flatnonzero(weight)
    return kept % len(share), outcome[kept], weight[kept]
