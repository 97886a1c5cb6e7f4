"""From an outcome to what is tested of it: less what covariates say, and weighted by size."""

from typing import Any, NamedTuple

import numpy as np

from bbandits.analysis.covariates import Covariates
from bbandits.arrays import Floats, Ints
from bbandits.errors import Code, InputError
from bbandits.inference.adjustment import Blocked, Ridge
from bbandits.inference.constants import FOLDS, UNITS_OF_A_PERIOD
from bbandits.model.sample import Sample
from bbandits.progress import checkpoint


class Adjusted(NamedTuple):
    sample: Sample
    r2: float  # the share of the variance within blocks that was taken off
    notes: list[str]


def by_size(sample: Sample, people: Floats) -> Sample:
    """u = M + (y - M) m/mean(m), for a cluster's mean y and its m people.

    M is the mean over a period's people. The arms' means of u then differ by the effect on the
    average person, and u is known without the arms (Middleton and Aronow 2015).
    """
    y, periods = np.nan_to_num(sample.outcome), _blocked(sample, sample.periods(UNITS_OF_A_PERIOD))
    relative = people / np.maximum(periods.means(people), 1)[periods.block]
    level = periods.means(relative * y)[periods.block]
    return sample.less((y - level) * (1 - relative))


def adjusted(sample: Sample, covariates: Covariates, model: Any, seed: int) -> Adjusted:
    """The sample as it is, where the covariates predict nothing of units that they have not seen.

    `model` is a scikit-learn regressor, or None for ridge regression.
    """
    if sample.scale.constant or not covariates.variables:
        return Adjusted(sample, 0.0, [])
    y, period = np.nan_to_num(sample.outcome), sample.periods(UNITS_OF_A_PERIOD)
    periods = blocks = _blocked(sample, period)
    if sample.strata:
        blocks = _blocked(sample, period * sample.strata.groups + sample.strata.number)
    if model is None:
        ridge = Ridge(covariates.columns, y, blocks)
        part, notes = ridge.part(), _on_idle(covariates, ridge)
    else:
        part, notes = _cross_fitted(model, covariates.unstandardized, y, blocks, seed), []
    # A covariate's outlier must not predict what no outcome has been.
    level, known = periods.means(y)[period], sample.outcome[sample.known]
    part = periods.centred((level + periods.centred(part)).clip(known.min(), known.max()))
    total = blocks.squares(y)
    r2 = 1 - blocks.squares(y - part) / total if total > 0 else 0.0
    if r2 > 1 - 1e-9:
        raise InputError(
            f"covariates() must be known before assignment, but they give {sample.name} exactly",
            Code.BAD_DATA,
        )
    return Adjusted(sample.less(part), r2, notes) if r2 > 0 else Adjusted(sample, 0.0, notes)


def residuals(sample: Sample) -> Floats:
    """Each outcome less its arm's mean in its period; 0 where it is unknown."""
    arms = len(sample.arms)
    cells = _blocked(sample, sample.periods(UNITS_OF_A_PERIOD * arms) * arms + sample.arm)
    return cells.centred(np.nan_to_num(sample.outcome)) * (cells.weight > 0)


def _blocked(sample: Sample, block: Ints) -> Blocked:
    if block.max() >= len(block):
        block = np.unique(block, return_inverse=True)[1]
    weight = 1.0 if sample.weight is None else sample.weight
    return Blocked(block, ~np.isnan(sample.outcome) * weight)


def _on_idle(covariates: Covariates, ridge: Ridge) -> list[str]:
    varies, is_new, notes = ridge.varies, ridge.is_new, []
    has_room = len(varies) < np.maximum(ridge.blocks.n - 1, 0).sum()
    for name, columns in covariates.variables.items():
        if not varies[columns].any():
            notes.append(f"{name} does not vary within batches and strata, so it adds nothing.")
        elif has_room and not is_new[columns].any():
            notes.append(f"{name} is collinear with the covariates before it, so it adds nothing.")
    if not has_room:
        notes.append(
            f"The covariates have {len(varies):,} numbers and categories, which is too many for "
            "these units. Their slopes are shrunk, and fewer covariates may gain more."
        )
    return notes


def _cross_fitted(model: Any, x: Floats, y: Floats, blocks: Blocked, seed: int) -> Floats:
    """Each fold of the units is predicted from the others."""
    from sklearn.base import clone

    settings = model.get_params()
    unseeded = [x for x in settings if x.split("__")[-1] == "random_state" and settings[x] is None]
    model = clone(model).set_params(**dict.fromkeys(unseeded, seed))
    weight, target, part = blocks.weight, blocks.centred(y), np.zeros(len(y))
    # Rows with the same covariates stay together, as a row's successes and failures must.
    folds = np.random.default_rng(seed).permutation(len(y)) % FOLDS
    if is_weighted := weight.max() > 1:
        folds = folds[np.unique(x, axis=0, return_inverse=True)[1].ravel()]
    for fold in np.unique(folds[weight > 0]):
        checkpoint()
        own, others = ((weight > 0) & among for among in (folds == fold, folds != fold))
        weights = {"sample_weight": weight[others]} if is_weighted else {}
        try:
            fitted = clone(model).fit(x[others], target[others], **weights)
            part[own] = np.ravel(fitted.predict(x[own]))
        except (ValueError, TypeError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise InputError(f"covariates() could not be fitted: {cause}", Code.BAD_DATA) from error
    return part
