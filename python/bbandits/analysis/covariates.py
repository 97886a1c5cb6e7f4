"""What covariates say of each outcome, by a model that has seen earlier batches only."""

from typing import Any

import numpy as np

from bbandits.arrays import Floats
from bbandits.errors import Code, InputError
from bbandits.model.sample import Sample
from bbandits.progress import checkpoint

_FEWEST_UNITS = 20
_GROWTH = 1.5  # refitting only after such growth keeps the time linear in the rows


def predictions(sample: Sample, covariates: Floats, model: Any, seed: int) -> Floats:
    """Centred in each batch. One model serves all arms, so that a starved arm has a good one too.

    `covariates` is units x variables, and `model` a scikit-learn regressor or None.
    """
    from sklearn.base import clone

    is_known = ~np.isnan(sample.outcome)
    if model is None:
        covariates, model = _for_ridge(sample, covariates)
    model = _seeded(clone(model), seed)
    arm, weight = sample.arm, sample.weight
    batches = [units[is_known[units]] for units in sample.units_by_batch()]
    order, predicted = np.concatenate(batches), np.zeros(len(arm))
    earlier, seen, due, fitted = 0, 0.0, float(_FEWEST_UNITS), None
    for batch, units in enumerate(batches):
        checkpoint()
        try:
            if seen >= due and len(units):
                known = order[:earlier]
                target = sample.outcome[known] - sample.cells[:batch].pooled().mean[arm[known]]
                weights = {} if weight is None else {"sample_weight": weight[known]}
                fitted, due = clone(model).fit(covariates[known], target, **weights), seen * _GROWTH
                span = target.min(), target.max()
            if fitted is not None and len(units):
                guess = np.clip(np.ravel(fitted.predict(covariates[units])), *span)
                mean = np.average(guess, weights=None if weight is None else weight[units])
                predicted[units] = guess - mean
        except (ValueError, TypeError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise InputError(f"covariates() could not be fitted: {cause}", Code.BAD_DATA) from error
        earlier, seen = earlier + len(units), seen + sample.sizes[batch]
    return predicted


def _seeded(model: Any, seed: int) -> Any:
    """Every part of the model that draws at random gets the seed, unless it has one."""
    settings = model.get_params()
    unseeded = [x for x in settings if x.split("__")[-1] == "random_state" and settings[x] is None]
    return model.set_params(**dict.fromkeys(unseeded, seed))


def _for_ridge(sample: Sample, covariates: Floats) -> tuple[Floats, Any]:
    """Standardised, with a gap at the mean. That reads no outcome, and so may use every batch."""
    from sklearn.linear_model import RidgeCV
    from sklearn.preprocessing import StandardScaler

    scaler, known = StandardScaler().set_output(transform="default"), sample.known
    covariates = np.where(np.isnan(covariates[known]).all(axis=0), 0.0, covariates)
    scaler.fit(covariates[known], None, None if sample.weight is None else sample.weight[known])
    return np.nan_to_num(scaler.transform(covariates)), RidgeCV(np.logspace(-1, 5, 7))
