"""Whose outcomes each call knew.

With id(), the log names those people by their hashes. Without, it has only each cell's number of
outcomes and their total. For outcomes of two values that says all that matters, since people of
one cell with the same outcome are alike. For amounts that came late it does not.
"""

from collections.abc import Sequence

import numpy as np

from bbandits.arrays import Bools, Floats, Ints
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
_HALVINGS, _SWAPS = 30, 3


def newly_known(export: Export, past: Sequence[Entry]) -> dict[int, str]:
    """For each batch, the people whose outcomes are in, and whom the log does not name yet."""
    if export.hashes is None:
        return {}
    named = unpacked(text for entry in past for text in entry.known.values())
    rows = np.flatnonzero(~np.isnan(export.reward) & ~np.isin(export.hashes, named))
    by_batch = by_value(export.batch[rows] + 1)
    return {batch: packed(export.hashes[rows[own]]) for batch, own in by_batch.items()}


def first_known(export: Export, entries: Sequence[Entry]) -> Ints | None:
    """For each row, the batch of the first call that knew its outcome, or 0 if none did.

    Batches count from 1. The answer is None where neither the ids nor the totals settle it.
    """
    first, may_be_known = np.zeros(len(export.rows), np.int64), ~np.isnan(export.reward)
    for batch, rows in by_value(export.batch + 1).items():
        # What a call knew is among what the next call knew.
        for at in (at for at in reversed(range(len(entries))) if batch in entries[at].news):
            tallies = entries[at].news[batch]
            cells = [(x, own[may_be_known[own]]) for x, own in groups(export, rows, tallies)]
            known = _by_ids(export, cells, batch, entries[: at + 1])
            if known is None and (known := _by_totals(export, cells)) is None:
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


def _by_totals(export: Export, cells: Sequence[_Cell]) -> Ints | None:
    known = []
    for tally, rows in cells:
        if 0 < tally.outcomes < len(rows):
            rows = rows[np.lexsort((export.stratum[rows], export.reward[rows]))]
            if (chosen := _with_total(export.reward[rows], tally)) is None:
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


def known_at_calls(
    export: Export, rows: Ints, batch: int, entries: Sequence[Entry]
) -> list[tuple[int, Bools]]:
    """Each batch whose call learnt more of these rows of `batch`, with the rows that it knew.

    Batches count from 1. What a call knew is chosen among what the next call knew.
    """
    known, versions = ~np.isnan(export.reward), []
    for entry in reversed(entries):
        if batch in entry.news:
            later, known = known, np.zeros(len(known), bool)
            for tally, group in groups(export, rows, entry.news[batch]):
                group = group[later[group]]
                group = group[np.lexsort((export.stratum[group], export.reward[group]))]
                known[group[_some(export.reward[group], tally.outcomes, tally.total)]] = True
            versions.append((entry.plan.batch, known[rows]))
    return versions[::-1]


def _some(values: Floats, count: int, total: float) -> Ints:
    """So many of the sorted values, whose sum is near the total."""
    if not 0 < count < len(values):
        return np.arange(min(count, len(values)))
    # As the tilt grows, a choice at random turns into that of the highest values, swap by swap.
    luck = np.random.default_rng(0).random(len(values))
    rank = np.unique(values, return_inverse=True)[1]
    low, high, best = -np.pi / 2, np.pi / 2, (np.inf, np.arange(count))
    for _ in range(_HALVINGS):
        angle = (low + high) / 2
        tilted = luck * np.cos(angle) + rank / max(rank[-1], 1) * np.sin(angle)
        chosen = np.argpartition(-tilted, count)[:count]
        gap = values[chosen].sum() - total
        if abs(gap) < best[0]:
            best = abs(gap), chosen
        if abs(gap) <= 1e-12 * abs(total):
            break
        low, high = (low, angle) if gap > 0 else (angle, high)
    return _swapped(values, best[1], total)


def _swapped(values: Floats, chosen: Ints, total: float) -> Ints:
    """A few single swaps, each the best there is, close most of the gap that amounts leave."""
    for _ in range(_SWAPS):
        gap, others = total - values[chosen].sum(), np.delete(np.arange(len(values)), chosen)
        wanted, offered = values[chosen] + gap, values[others]
        nearest = others[np.searchsorted((offered[1:] + offered[:-1]) / 2, wanted)]
        left = np.abs(values[nearest] - wanted)
        if left.min() >= abs(gap):
            break
        chosen[left.argmin()] = nearest[left.argmin()]
    return chosen
