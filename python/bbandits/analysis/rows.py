"""Reads the units from the user's table. A row may stand for many, and is never expanded."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bbandits.analysis.clusters import read_clusters
from bbandits.arrays import Floats, Ints, ratio
from bbandits.common_options import MOST_ARMS, MOST_BATCHES
from bbandits.errors import Code, InputError
from bbandits.io.column import Column, Table
from bbandits.io.levels import only_used, read_arms, read_batches
from bbandits.io.names import find_name
from bbandits.io.source import numbers
from bbandits.io.stray_rows import refuse_stray_rows, without_header_rows
from bbandits.io.text_cells import ReadOnce, TextCells, as_written
from bbandits.live.rows import refuse
from bbandits.model.design import LARGEST_SIZE
from bbandits.model.units import Units


def read_units(
    table: Table,
    names: Sequence[str],
    cluster: str | None = None,
    fweight: str | None = None,
    trials: str | None = None,
) -> Units:
    """`names` are those of the reward, the arm and the batch."""
    once: Table = ReadOnce(table)
    # A survey platform's rows of question texts make every column text.
    if isinstance(as_written(once, names[0]), TextCells) and len(table):
        once = without_header_rows(once, names)
        table = once if len(once) < len(table) else table
    refuse_stray_rows(once, names)
    reward = Column(find_name(table.names, names[0]) or names[0], numbers(once, names[0]))
    arms, arm = read_arms(once, names[1], MOST_ARMS, reward.known)
    batches, cell = read_batches(once, names[2], MOST_BATCHES)
    del once  # which holds the columns
    if len({reward.name, arms.column, batches.column}) < 3:
        raise InputError("the reward, the arm and the batch must be three different variables")
    placed, weight = (arm >= 0) & (cell >= 0), None
    if not placed.any():
        cause = f": no row has both {arms.column} and {batches.column}" if len(placed) else ""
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
    outcomes = [Column(reward.name, values)]
    units = Units(table, rows, arms, batches, cell, outcomes, weight, unassigned=unassigned)
    return replace(units, clusters=read_clusters(units, cluster))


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
