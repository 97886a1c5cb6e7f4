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
from bbandits.model.distributions import Bernoulli, Distribution, Resampled
from bbandits.studies.hypothesis import Hypothesis


@dataclass(frozen=True)
class Pilot:
    means: tuple[float, ...]
    distribution: Distribution
    notes: tuple[str, ...]
    outcomes: Sequence[Floats]  # of each of the pilot's own arms
    gives_means: bool  # or else only the outcomes' shape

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
) -> Pilot:
    """`columns` are the outcome, and the arm if there is one. Arms are in sorted order.

    Given `means`, each arm keeps its shape and moves to its mean. A pilot of a single group lends
    its shape to all the arms.
    """
    outcome, values, notes = read_outcome(people.cached, columns[0], coding, minimize)
    known, position, names = _groups(people, columns, ~np.isnan(values))
    values, counts = values[known], np.bincount(position)
    if counts.min() < 2:
        whose = f" for arm {names[counts.argmin()]}" if columns[1:] else ""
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
    pools = np.split(values[np.argsort(position, kind="stable")], counts.cumsum()[:-1])
    gives_means = means is None
    means = tuple(means or (float(pool.mean()) for pool in pools))
    deviations = tuple(pool - pool.mean() for pool in pools) * (len(means) // len(pools))
    distribution = Bernoulli() if binary else Resampled(deviations)
    return Pilot(means, distribution, (note + ".", *people.notes, *notes), pools, gives_means)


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
