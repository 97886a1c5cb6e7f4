"""The history that AIPW reads: each unit weighted by the inverse of its probability."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bbandits.analysis.trial import trial_of
from bbandits.arrays import Floats, ratio
from bbandits.inference.adjustment import Blocked
from bbandits.inference.constants import UNITS_OF_A_PERIOD
from bbandits.inference.scores import Scores
from bbandits.model.cells import Cells
from bbandits.model.history import History
from bbandits.model.probabilities import Probabilities
from bbandits.model.sample import Sample


def weighted_history(
    sample: Sample, probabilities: Probabilities, covariates: Sequence[Floats] = ()
) -> History:
    """Where the probabilities vary between units, so may the effects: each arm gets a model."""
    outcome, cells, explained = sample.outcome, sample.history.cells, None
    if probabilities.vary and (covariates or probabilities.groups is None):
        own, explained = _of_own_arms(sample, probabilities, covariates)
        outcome = outcome - own
    if is_modelled := outcome is not sample.raw.outcome:
        # The guard then works on the residuals, which is how the model pays off.
        cells = _with_batches_weighted(sample.cells_of(outcome))
    inverse = 1 / np.maximum(probabilities.received, 1e-100)
    once, twice = (sample.cells_of(outcome, inverse**power) for power in (1, 2))
    # Where a unit's probability goes with its outcome, the two means part. The estimate's noise is
    # the spread about its own mean, which is the first.
    twice = replace(twice, squares=twice.squares + twice.count * np.square(twice.mean - once.mean))
    binary, shares = sample.scale.binary and not is_modelled, probabilities.by_batch
    return History(
        cells,
        binary,
        shares[:, None, :, None],
        by_stratum=True,
        weighted=once,
        weighted_twice=twice,
        explained=explained,
    )


def _of_own_arms(
    sample: Sample, probabilities: Probabilities, covariates: Sequence[Floats]
) -> tuple[Floats, Floats]:
    """What each unit's own arm's model predicts, and `History.explained`.

    The predictions m are centred in each period and stratum, which gives AIPW's estimate in full:
    mean(m[k]) + sum((y - m[k])/e)/N. The mean that was taken off has the covariance Cov(m)/N.
    """
    trial, units = trial_of(sample, probabilities, covariates)
    scores, arms = Scores.of(trial), len(sample.arms)
    trial, units = scores.trial, units[scores.rows]
    block = sample.periods(UNITS_OF_A_PERIOD)[units] * len(scores.steps) + scores.step
    if sample.strata:
        block = block * sample.strata.groups + sample.strata.number[units]
    blocks = Blocked(np.unique(block, return_inverse=True)[1], trial.weight)
    m = np.column_stack([blocks.centred(column) for column in scores.predicted.T])
    own, explained = np.zeros(len(sample.cell)), np.zeros((len(sample.batches), arms, arms))
    own[units] = m[np.arange(len(m)), trial.arm]
    for step in scores.steps:
        batches, p = np.unique(trial.batch[step]), trial.weight[step] / trial.weight[step].sum()
        explained[batches] = (m[step].T * p) @ m[step] / sample.sizes[batches, None, None]
    return own, explained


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
