"""The probabilities with which a real experiment's randomization units were assigned."""

from dataclasses import dataclass

import numpy as np

from bbandits.arrays import Floats, ratio
from bbandits.model.sample import Sample, Strata


@dataclass(frozen=True, eq=False)
class Probabilities:
    received: Floats  # each unit's, of the arm that it got
    by_batch: Floats  # batches x arms: the harmonic mean over the batch's units
    vary: bool = False  # whether they differ between the units of a batch
    groups: Strata | None = None  # within which they do not, if there are such

    @classmethod
    def from_shares(cls, sample: Sample, shares: Floats) -> "Probabilities":
        """`shares` is batches x strata x arms, and may end before the batches that are pending."""
        pending = np.ones((len(sample.batches) - len(shares), *shares.shape[1:]))
        shares = np.broadcast_to(np.concatenate([shares, pending]), sample.shape)
        units = sample.history.units
        inverses = (units / np.maximum(shares, 1e-300).clip(1e-200)).sum(axis=1)
        by_batch = np.nan_to_num(ratio(units.sum(axis=1), inverses))
        return cls(shares.ravel()[sample.place], np.where(by_batch > 1e-100, by_batch, 0.0))
