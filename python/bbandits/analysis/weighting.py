"""The history that AIPW reads: each unit weighted by the inverse of its probability."""

from dataclasses import replace

import numpy as np

from bbandits.arrays import Floats, ratio
from bbandits.model.cells import Cells
from bbandits.model.history import History
from bbandits.model.probabilities import Probabilities
from bbandits.model.sample import Sample

_UNITS_OF_AN_ARM = 50  # in a period, on average


def weighted_history(
    sample: Sample, probabilities: Probabilities, predicted: Floats | None = None
) -> History:
    """`predicted` is what covariates say of each outcome; it has mean 0 in every batch."""
    outcome, cells = sample.outcome, sample.history.cells
    if predicted is not None:
        # The guard then works on the residuals, which is how the model pays off.
        outcome = outcome - predicted
        cells = _with_batches_weighted(sample.cells_of(outcome))
    inverse = 1 / np.maximum(probabilities.received, 1e-100)
    once, twice = (sample.cells_of(outcome, inverse**power) for power in (1, 2))
    # Where a unit's probability goes with its outcome, the two means part. The estimate's noise is
    # the spread about its own mean, which is the first.
    twice = replace(twice, squares=twice.squares + twice.count * np.square(twice.mean - once.mean))
    binary, shares = sample.scale.binary and predicted is None, probabilities.by_batch
    return History(
        cells,
        binary,
        shares[:, None, :, None],
        by_stratum=True,
        weighted=once,
        weighted_twice=twice,
    )


def effective_history(sample: Sample, probabilities: Probabilities) -> History:
    """Cells with the weighted means, and as many units as would give them the same precision.

    A weight has no say in a cell of one unit. So small batches join the last of their period.
    """
    period = (sample.sizes.cumsum() - sample.sizes) // (_UNITS_OF_AN_ARM * len(sample.arms))
    last = np.minimum(np.searchsorted(period, period, "right"), sample.batches_so_far) - 1
    joined = replace(sample, cell=last[sample.batch] * len(sample.arms) + sample.arm, strata=None)
    history = weighted_history(joined, probabilities)
    once, twice = history.weighted, history.weighted_twice
    assert once and twice and twice.squares is not None
    factor = np.nan_to_num(ratio(once.count, twice.count))
    cells = once.map(lambda part: part * factor)
    if not sample.scale.binary:
        cells = replace(cells, squares=twice.squares * factor**2)
    return History(cells, sample.scale.binary)


def _with_batches_weighted(cells: Cells) -> Cells:
    """Widen an arm's residuals where they are larger in the batches that starve it.

    AIPW counts those batches in full, whereas a pooled variance hardly sees their few units. And
    just there the model, which has learnt from the other arms, may fit this one badly.
    """
    assert cells.squares is not None and cells.cubes is not None and cells.fourths is not None
    present, mean = cells.count > 0, cells.pooled().mean
    sizes = cells.count.sum(axis=2, keepdims=True) * present
    spreads = cells.squares / np.maximum(cells.count, 1) + (cells.mean - mean) ** 2
    weighted = ratio((spreads * sizes).sum(axis=0), sizes.sum(axis=0))
    pooled = ratio(cells.squares.sum(axis=0), (cells.count - present).sum(axis=0))
    factor = np.fmax(ratio(weighted, pooled), 1)
    return replace(
        cells,
        squares=cells.squares * factor,
        cubes=cells.cubes * factor**1.5,
        fourths=cells.fourths * factor**2,
    )
