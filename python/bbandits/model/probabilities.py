"""The probabilities with which a real experiment's randomization units were assigned."""

import math
from dataclasses import dataclass

import numpy as np

from bbandits.arrays import Bools, Floats, Ints, ratio
from bbandits.model.sample import Sample, Strata

DECIMALS = 6  # to which those of two units must agree; Stata's floats hold about seven


@dataclass(frozen=True, eq=False)
class Probabilities:
    """Where only the received arm's is known for each unit, `table` is `by_batch`."""

    received: Floats  # each unit's, of the arm that it got
    by_batch: Floats  # batches x arms: the harmonic mean over the batch's units
    table: Floats  # a column for each arm
    row: Ints  # each unit's in that table
    vary: bool = False  # whether they differ between the units of a batch
    groups: Strata | None = None  # within which they do not, if there are such
    unlogged: Bools | None = None  # units without an outcome that lack theirs; `received` is 1

    @classmethod
    def from_shares(cls, sample: Sample, shares: Floats) -> "Probabilities":
        """`shares` is batches x strata x arms, and may end before the batches that are pending."""
        pending = np.ones((len(sample.batches) - len(shares), *shares.shape[1:]))
        shares = np.broadcast_to(np.concatenate([shares, pending]), sample.shape)
        units = sample.history.units
        inverses = (units / np.maximum(shares, 1e-300).clip(1e-200)).sum(axis=1)
        by_batch = np.nan_to_num(ratio(units.sum(axis=1), inverses))
        by_batch = np.where(by_batch > 1e-100, by_batch, 0.0)
        table = shares.reshape(-1, len(sample.arms))
        return cls(table.ravel()[sample.place], by_batch, table, sample.block)

    @classmethod
    def of_units(cls, sample: Sample, e: Floats) -> "Probabilities":
        """`e` is units x arms. A unit whose outcome is unknown may have NaN."""
        used, row = ~np.isnan(sample.outcome), np.arange(len(e))
        with np.errstate(divide="ignore", over="ignore"):  # a probability of 0 gives no weight
            inverses = [
                sample.sums(sample.batch, len(sample.batches), np.where(used, 1 / values, 0))
                for values in e.T
            ]
        by_batch = np.nan_to_num(ratio(sample.sizes, np.array(inverses))).T
        vary = varies(key_of(e), sample.batch)
        received = e[row, sample.arm]
        return cls(np.where(used | (received > 0), received, 1.0), by_batch, e, row, vary)


def key_of(e: Floats) -> Floats:
    """Irrational weights give equal keys only to the units that have equal probabilities."""
    return e.round(DECIMALS) @ np.sqrt(np.arange(e.shape[1]) + math.pi)


def varies(values: Floats, groups: Ints) -> bool:
    """Whether those that are known differ within some group."""
    some, known = np.empty(groups.max() + 1), ~np.isnan(values)
    some[groups[known]] = values[known]
    return bool((np.abs(values[known] - some[groups[known]]) > 1e-9).any())
