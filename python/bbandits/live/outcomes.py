"""Which outcomes each update knew.

A unit's log reads "b3=1": from batch 3 on, the updates took its outcome to be 1. A correction
adds a word, as in "b3=1 b5=0", and "b6=." withdraws the outcome.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from bbandits.arrays import Bools, Floats, Ints
from bbandits.live.columns import OUTCOME, PENDING
from bbandits.live.ledger import Ledger
from bbandits.live.rows import coded
from bbandits.model.learnt import Learnt

# What a trip through CSV may change: an outcome keeps six digits, or else six decimals.
_DIGITS, _DECIMALS = 5.1e-6, 1e-6


def _entry(word: str) -> tuple[float, float]:
    batch, _, value = word.partition("=")
    return (float(batch[1:]), np.nan if value == "." else float(value)) if value else (0, np.nan)


class OutcomeLog:
    """`since` and `value` hold each row's latest entry; a row without one has 0 and NaN."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        codes, texts = coded(ledger[OUTCOME])
        latest = np.array([_entry(text.rpartition(" ")[2]) for text in texts])
        self.since, self.value = latest[codes, 0].astype(np.int64), latest[codes, 1]
        self.corrected = np.flatnonzero(np.array([" " in text for text in texts])[codes])
        self._earlier: list[tuple[float, float, float, float]] = []  # row, since, until, value
        for row in self.corrected.tolist():
            entries = list(map(_entry, ledger[OUTCOME][row].split()))
            for (since, value), (until, _) in pairwise(entries):
                self._earlier.append((row, since, until, value))

    @property
    def last_correction(self) -> int:
        """The batch from which it counted, or 0."""
        return int(max((until for _, _, until, _ in self._earlier), default=0))

    def differs(self, reward: Floats) -> Bools:
        # Outcomes in a tiny unit get less room, or no change to them would ever show.
        scale = min(np.nanmax(np.abs(self.value), initial=0), 1)
        return ~np.isclose(reward, self.value, _DIGITS, _DECIMALS * scale, equal_nan=True)

    def changed(self, reward: Floats) -> Ints:
        """The rows whose outcome an update has used, and that now hold another, or none."""
        return np.flatnonzero(self.differs(reward) & ~np.isnan(self.value))

    def record(self, reward: Floats, batch: int) -> Ints:
        """Log what is new as known from this batch on, and return those rows."""
        rows = np.flatnonzero(self.differs(reward))
        distinct, codes = np.unique(reward[rows] + 0.0, return_inverse=True)
        words = np.array(
            [f"b{batch}={x:.15g}".replace("nan", ".") for x in distinct.tolist()], object
        )
        texts, before = words[codes], self.ledger[OUTCOME][rows]
        again = before != PENDING
        texts[again] = before[again] + " " + texts[again]
        self.ledger.put(OUTCOME, rows, texts)
        old = rows[again]
        self._earlier += [(row, self.since[row], batch, self.value[row]) for row in old.tolist()]
        self.since[rows] = batch
        # As it will be read back, so that a later check meets the very same numbers.
        self.value[rows] = np.array([_entry(word)[1] for word in words.tolist()])[codes]
        return rows

    def learnt(self, batches: Sequence[int]) -> Learnt:
        """For every row. `batches` are the numbers of all those that have logged an outcome."""
        earlier = np.array(self._earlier).reshape(-1, 4).T
        earlier[1:3] = np.searchsorted(batches, earlier[1:3])
        return Learnt(self.value, np.searchsorted(batches, self.since), earlier)
