"""Outcomes drawn from the user's own data."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bbandits.arrays import Bools, Floats, Ints
from bbandits.errors import Code, InputError
from bbandits.inference.estimate import critical_value
from bbandits.io.levels import only_used, read_arms
from bbandits.io.outcomes import Coding, read_outcome
from bbandits.io.people import People
from bbandits.io.variables import read_variables
from bbandits.model.distributions import Bernoulli, Distribution, Resampled
from bbandits.model.scenario import LARGEST_R2
from bbandits.policies.linear.encoding import Encoding
from bbandits.studies.hypothesis import Hypothesis

_COLLINEAR = 1e-7  # a singular value of the standardized covariates below this share of the largest


@dataclass(frozen=True)
class Pilot:
    means: tuple[float, ...]
    distribution: Distribution
    notes: tuple[str, ...]
    outcomes: Sequence[Floats]  # of each of the pilot's own arms, adjusted for any covariates
    gives_means: bool  # or else only the outcomes' shape
    r2: float = 0.0  # of its covariates

    def plausible_effects(self, hypothesis: Hypothesis, beyond_null: float) -> Floats:
        """The effects that stand for the ends of a confidence interval for the power.

        Power turns on the effect over the outcomes' standard deviation, and the pilot's noise in
        that ratio is found by the delta method. The effects have the sign of the one given.
        """
        weights = hypothesis.contrast.matrix(len(self.means))[0]
        if len(self.outcomes) == 1:
            weights = np.ones(1)
        groups = [(w, x - x.mean()) for w, x in zip(weights, self.outcomes, strict=True) if w]
        variance = sum(w * w * x.var() for w, x in groups) or np.inf
        # Each outcome's influence on the log of the standard deviation, and on the effect.
        on_spread = [w * w * x * x / (2 * variance) for w, x in groups]
        on_effect = [w * x for w, x in groups]
        z = np.array([-1, 1]) * critical_value(hypothesis.level)
        if not self.gives_means:
            return beyond_null * np.exp(z * _standard_error(on_spread))
        influences = [a - beyond_null * b for a, b in zip(on_effect, on_spread, strict=True)]
        ends = np.maximum(abs(beyond_null) + z * _standard_error(influences), 0)
        return np.copysign(ends, beyond_null)


def _standard_error(influences: Sequence[Floats]) -> float:
    return float(np.sqrt(sum(x.var(ddof=1) / len(x) for x in influences)))


def read_pilot(
    people: People,
    columns: Sequence[str],
    means: Sequence[float] | None,
    coding: Coding,
    minimize: bool,
    covariates: Sequence[str] = (),
) -> Pilot:
    """`columns` are the outcome, and the arm if there is one. Arms are in sorted order.

    Given `means`, each arm keeps its shape and moves to its mean. A pilot of a single group lends
    its shape to all the arms.
    """
    outcome, values, notes = read_outcome(people.cached, columns[0], coding, minimize)
    known, position, names = _groups(people, columns, ~np.isnan(values))
    values, counts = values[known], np.bincount(position)
    if counts.min() < 2:
        whose = f" for arm {names[int(counts.argmin())]}" if columns[1:] else ""
        raise InputError(f"pilot() has only one outcome{whose}", Code.TOO_FEW_OBSERVATIONS)
    if means is None and len(names) == 1:
        raise InputError("pilot() holds one arm only: give the means of the arms as well")
    if means is not None and len(names) not in (1, len(means)):
        raise InputError(f"pilot() holds {len(names)} arms, but there are {len(means)} means")

    note = f"Outcomes are drawn from {len(values):,} values of {outcome}"
    if len(names) > 1:
        note += f"; arms from 0 are {', '.join(names)}"
    low, high = values.min(), values.max()
    binary = low < high and np.isin(values, (low, high)).all()
    if binary:
        values = (values == high).astype(float)
        note += "" if (low, high) == (0, 1) else f"; {low:g} counts as 0 and {high:g} as 1"
    order = np.argsort(position, kind="stable")
    pools = np.split(values[order], counts.cumsum()[:-1])
    gives_means = means is None
    means = tuple(means or (float(pool.mean()) for pool in pools))
    deviations, copies = [pool - pool.mean() for pool in pools], len(means) // len(pools)
    explained, r2, notes = None, 0.0, (note + ".", *people.notes, *notes)
    if covariates:
        x = _covariates(people, covariates, outcome, np.flatnonzero(known)[order])
        pools, r2 = _adjusted(deviations, x, outcome)
        explained = tuple(raw - left for raw, left in zip(deviations, pools, strict=True)) * copies
        notes += (f"The covariates explain {r2:.1%} of its variance, allowing for their number.",)
    distribution = Bernoulli() if binary else Resampled(tuple(deviations) * copies, explained)
    return Pilot(means, distribution, notes, pools, gives_means, r2)


def _covariates(people: People, names: Sequence[str], outcome: str, rows: Ints) -> Floats:
    variables = read_variables(people.cached, names)
    if outcome in variables:
        raise InputError(f"covariates() must not hold {outcome}, which is the outcome")
    variables = {name: values[rows] for name, values in variables.items()}
    return Encoding.of(variables, "covariates").matrix(variables)


def _adjusted(deviations: Sequence[Floats], x: Floats, outcome: str) -> tuple[list[Floats], float]:
    """Each arm's residuals from one regression within the arms, and the adjusted R^2.

    A regression fits its own sample too well. With n units in K arms and p covariates, the
    residuals are widened by sqrt((n - K)/(n - K - p)), so that their variance is unbiased.
    """
    y, ends = np.concatenate(deviations), np.cumsum([len(each) for each in deviations])[:-1]
    x = np.vstack([own - own.mean(axis=0) for own in np.split(x, ends)])
    slopes, _, p, _ = np.linalg.lstsq(x, y, rcond=_COLLINEAR)
    df = len(y) - len(deviations)
    if df < 2 * p:
        raise InputError(
            f"pilot() has {len(y):,} outcomes, too few for the {p} columns of covariates(): leave "
            "some out, or state r2()",
            Code.TOO_FEW_OBSERVATIONS,
        )
    residuals = (y - x @ slopes) * np.sqrt(df / (df - p))
    r2 = max(1 - residuals @ residuals / (y @ y), 0.0) if y.any() else 0.0
    if r2 > LARGEST_R2:
        raise InputError(
            f"covariates() explain all of {outcome}: were they measured before assignment?",
            Code.BAD_DATA,
        )
    return np.split(residuals, ends), float(r2)


def _groups(
    people: People, columns: Sequence[str], known: Bools
) -> tuple[Bools, Ints, Sequence[str]]:
    """The people who count, the arm of each of them, and the arms' names."""
    if columns[1:]:
        levels, position = read_arms(people.cached, columns[1], observed=known)
        known = known & (position >= 0)
    if not known.any():
        wanted = f"both {' and '.join(columns)}" if columns[1:] else f"a value of {columns[0]}"
        raise InputError(f"pilot() has no row with {wanted}", Code.NO_OBSERVATIONS)
    if not columns[1:]:
        return known, np.zeros(known.sum(), np.intp), [""]
    levels, position = only_used(levels, position[known])
    return known, position, levels.names
