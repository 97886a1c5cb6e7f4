"""An analysed outcome as the units from which AIPW scores are made."""

from collections.abc import Sequence

import numpy as np

from bbandits.arrays import Floats, Ints, ratio
from bbandits.inference.constants import MODEL_COLUMNS, MODEL_RANGE
from bbandits.inference.scores import Trial
from bbandits.model.probabilities import Probabilities
from bbandits.model.sample import Sample


def trial_of(
    sample: Sample, probabilities: Probabilities | None, covariates: Sequence[Floats] = ()
) -> tuple[Trial, Ints]:
    """The units whose outcomes are known, and their positions in the sample.

    Without `probabilities`, a unit's are the arms' shares of its batch and stratum. Given those
    shares they are exact, wherever the units there had the same chances.
    """
    units = np.flatnonzero(~np.isnan(sample.outcome))
    arm = sample.arm[units]
    if probabilities is None:
        count, row = sample.cells.count, sample.batch[units]
        if sample.by_stratum:
            count, row = sample.history.cells.count.reshape(-1, count.shape[1]), sample.block[units]
        e = ratio(count, count.sum(axis=1, keepdims=True))[row]
        received = e[np.arange(len(arm)), arm]
    else:
        e, received = probabilities.table[probabilities.row[units]], probabilities.received[units]
    weight = np.ones(len(units)) if sample.weight is None else sample.weight[units]
    columns = [column[units] for matrix in covariates for column in matrix.T]
    if probabilities and probabilities.vary:
        # They tell what the policy saw in a unit, whether or not its covariates were named.
        columns += [(p - p.mean()) / p.std() for p in e.T[:MODEL_COLUMNS] if p.std() > 1e-9]
    x = _few_columns(columns, len(units))
    return Trial(sample.batch[units], arm, sample.outcome[units], received, e, x, weight), units


def _few_columns(columns: Sequence[Floats], units: int) -> Floats:
    """Numbers come first, since they have the variance 1, and then the commonest categories."""
    kept = sorted(columns, key=lambda column: -round(min(column.var(), 0.25), 9))[:MODEL_COLUMNS]
    return np.reshape(kept, (len(kept), units)).T.clip(-MODEL_RANGE, MODEL_RANGE)
