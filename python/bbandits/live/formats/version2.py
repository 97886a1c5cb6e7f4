"""Format version 2: lasting strata, probabilities by stratum, arms that change, and an end.

It balances each batch's leftover units across the strata.
"""

from collections.abc import Sequence

import numpy as np

from bbandits.arrays import Floats, Ints
from bbandits.engine.rounding import DIGITS, controlled_counts
from bbandits.live import columns as names
from bbandits.live.formats import version1
from bbandits.live.formats.hashing import hashes, in_turn
from bbandits.live.records import Plan, Setup

VERSION = 2
SEALED: tuple[str, ...] = (names.FORMAT, names.STRATUM_NAME, names.STOP, *version1.SEALED)


def audit_columns(setup: Setup) -> list[str]:
    *columns, check = version1.audit_columns(setup)
    if setup.strata:
        columns.insert(columns.index(names.STRATUM) + 1, names.STRATUM_NAME)
    return [*columns, names.STOP, check] if setup.stopped else [*columns, check]


def can_hold(plan: Plan, setup: Setup) -> bool:
    return not (setup.missing or setup.success or setup.variables or plan.needs_release_3)


def draw(plan: Plan, shares: Floats, keys: Sequence[str], strata: Ints) -> Ints:
    numbers, sizes = np.unique(strata, return_counts=True)
    if len(numbers) == 1:
        return version1.draw(plan, shares, keys, strata)
    order = np.argsort(hashes(plan, numbers.tolist()), kind="stable")
    used = np.flatnonzero(shares.any(axis=0))
    cells = np.ix_(order, used)
    # With two arms only the first cell's word is read.
    named = numbers[order].tolist()[: 1 if len(used) == 2 else None]
    words = hashes(plan, (f"{stratum}/{arm}" for stratum in named for arm in used.tolist()))
    words = (words >> np.uint64(64 - DIGITS)).astype(np.int64).reshape(1, len(named), -1)
    counts = np.zeros((len(numbers), shares.shape[1]))
    own = np.broadcast_to(shares, counts.shape)[cells]
    counts[cells] = controlled_counts(own[None], sizes[order][None].astype(float), words)[0]
    return in_turn(plan, counts, keys, strata)
