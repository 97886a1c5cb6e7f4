"""Whose outcomes each call knew.

With id(), the log names those people by their hashes. Without, it has only each cell's number of
outcomes and their total. For outcomes of two values that says all that matters, since people of
one cell with the same outcome are alike. For amounts that came late it does not.
"""

from collections.abc import Sequence

import numpy as np

from bbandits.arrays import Floats, Ints
from bbandits.live.platform.export import Export
from bbandits.live.platform.fit import groups
from bbandits.live.platform.ids import packed, unpacked
from bbandits.live.platform.log import Entry, Tally
from bbandits.live.rows import by_value

UNSETTLED = (
    "outcomes came late, and the log does not say whose. It does where bbandits_next has id(), "
    "and the data still hold those ids."
)
_Cell = tuple[Tally, Ints]  # with the rows whose outcomes the call may have known


def newly_known(export: Export, past: Sequence[Entry]) -> dict[int, str]:
    """For each batch, the people whose outcomes are in, and whom the log does not name yet."""
    if export.hashes is None:
        return {}
    named = unpacked(text for entry in past for text in entry.known.values())
    rows = np.flatnonzero(~np.isnan(export.reward) & ~np.isin(export.hashes, named))
    by_batch = by_value(export.batch[rows] + 1)
    return {batch: packed(export.hashes[rows[own]]) for batch, own in by_batch.items()}


def first_known(export: Export, entries: Sequence[Entry], are_alike: bool = True) -> Ints | None:
    """For each row, the batch of the first call that knew its outcome, or 0 if none did.

    Batches count from 1. The answer is None where neither the ids nor the totals settle it.
    People with the same outcome `are_alike` unless the policy read their covariates.
    """
    first, may_be_known = np.zeros(len(export.rows), np.int64), ~np.isnan(export.reward)
    for batch, rows in by_value(export.batch + 1).items():
        # What a call knew is among what the next call knew.
        for at in (at for at in reversed(range(len(entries))) if batch in entries[at].news):
            tallies = entries[at].news[batch]
            cells = [(x, own[may_be_known[own]]) for x, own in groups(export, rows, tallies)]
            known = _by_ids(export, cells, batch, entries[: at + 1])
            if known is None and (known := _by_totals(export, cells, are_alike)) is None:
                return None
            may_be_known[rows], may_be_known[known] = False, True
            first[known] = entries[at].plan.batch
    return first


def _by_ids(
    export: Export, cells: Sequence[_Cell], batch: int, entries: Sequence[Entry]
) -> Ints | None:
    """None unless every cell gets its logged number: the ids may have been recoded since."""
    if export.hashes is None:
        return None
    rows = np.concatenate([own for _, own in cells])
    is_known = np.isin(export.hashes[rows], unpacked(x.known.get(batch, "") for x in entries))
    cell = np.arange(len(cells)).repeat([len(own) for _, own in cells])
    counts = np.bincount(cell[is_known], minlength=len(cells))
    return rows[is_known] if counts.tolist() == [tally.outcomes for tally, _ in cells] else None


def _by_totals(export: Export, cells: Sequence[_Cell], are_alike: bool) -> Ints | None:
    known = []
    for tally, rows in cells:
        if 0 < tally.outcomes < len(rows):
            rows = rows[np.lexsort((export.stratum[rows], export.reward[rows]))]
            if not are_alike or (chosen := _with_total(export.reward[rows], tally)) is None:
                return None
            rows = rows[chosen]
        known.append(rows[: tally.outcomes])
    return np.concatenate(known)


def _with_total(values: Floats, tally: Tally) -> Ints | None:
    """Some of these sorted values that give the tally, or None if there are more than two."""
    low, high, count = values[0], values[-1], tally.outcomes
    if ((low < values) & (values < high)).any():
        return None
    # At random among equals, so that the choice is unrelated to people's other outcomes.
    order = np.argsort(-np.random.default_rng(0).random(len(values)))
    lows, highs = order[values[order] == low], order[values[order] > low]
    wanted = round((tally.total - count * low) / (high - low)) if high > low else 0
    wanted = min(max(wanted, count - len(lows), 0), len(highs), count)
    return np.concatenate([highs[:wanted], lows[: count - wanted]])
