"""Tests of contrasts, and their intervals: the nulls that they do not reject."""

import math
from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from bbandits.arrays import Bools, Floats, ratio
from bbandits.inference.estimate import critical_value, p_value

_TOLERANCE = 1e-10  # in z
_MOST_STEPS = 80
_SHORT_OF_A_BOUND = 1 - 1e-9  # at a bound itself nothing varies

Bounds = tuple[Floats | float, Floats | float]
UNBOUNDED = -math.inf, math.inf


class Statistic(NamedTuple):
    """A test of one null. Each array has a value for each column."""

    estimate: Floats
    z: Floats  # the standard normal value with the test's p-value; NaN where there is no test
    se: Floats  # roughly


class ContrastTest(Protocol):
    @property
    def bounds(self) -> Bounds:
        """The least and the most that the contrasts can be."""

    def at(self, null: float | Floats) -> Statistic: ...


class Inference(NamedTuple):
    """What is reported of each contrast."""

    estimate: Floats
    se: Floats
    z: Floats
    p: Floats
    lower: Floats
    upper: Floats

    @classmethod
    def of(cls, test: ContrastTest, null: float, level: float) -> "Inference":
        estimate, z, _ = tested = test.at(null)
        lower, upper = closed(interval(test, level, null, tested), test.bounds)
        return cls.from_interval(estimate, z, p_value(z), lower, upper, level)

    @classmethod
    def from_interval(
        cls, estimate: Floats, z: Floats, p: Floats, lower: Floats, upper: Floats, level: float
    ) -> "Inference":
        """The standard error comes from the interval's longer half.

        So whoever rebuilds an interval from it claims no more than the test does.
        """
        se = np.maximum(upper - estimate, estimate - lower) / critical_value(level)
        return cls(estimate, se, z, p, lower, upper).only_where(np.isfinite(z))

    def only_where(self, tested: Bools | bool) -> "Inference":
        """Elsewhere nothing but the estimate is left."""
        return Inference(self.estimate, *(np.where(tested, part, np.nan) for part in self[1:]))

    def scaled(self, unit: float) -> "Inference":
        estimate, se, z, p, lower, upper = self
        return Inference(estimate * unit, se * unit, z, p, lower * unit, upper * unit)


def interval(
    test: ContrastTest, level: float, null: float, tested: Statistic
) -> tuple[Floats, Floats]:
    """The limits agree with `tested`, the test of `null`, even where z does not fall steadily."""
    critical, start = critical_value(level), np.where(np.isfinite(tested.z), null, np.nan)

    def limit(side: int) -> Floats:
        def excess(nulls: Floats) -> Floats:
            return -side * test.at(nulls).z - critical

        return crossing(excess, start, -side * tested.z - critical, side * tested.se, test.bounds)

    return limit(-1), limit(1)


def closed(limits: tuple[Floats, Floats], bounds: Bounds) -> tuple[Floats, Floats]:
    """A search stops just short of a bound, which then belongs to the interval."""
    (lower, upper), (least, most) = limits, bounds
    return (
        np.where(lower <= least * _SHORT_OF_A_BOUND, least, lower),
        np.where(upper >= most * _SHORT_OF_A_BOUND, most, upper),
    )


def crossing(
    excess: Callable[[Floats], Floats], x: Floats, value: Floats, step: Floats, bounds: Bounds
) -> Floats:
    """Where `excess` passes 0, from a point x at which it has `value`, or else the bound.

    It rises by about 1 with each `step`. The secant is followed until the root is enclosed, and
    then the Illinois rule keeps it enclosed. A column that starts at NaN stays there.
    """
    searching, result = np.isfinite(x + value + step) & (np.abs(value) > _TOLERANCE), x
    x, value, step = (np.where(searching, part, 0.0) for part in (x, value, step))
    other, other_value, enclosed = x, value, np.zeros(x.shape, bool)
    low, high = (bound * _SHORT_OF_A_BOUND for bound in bounds)
    for _ in range(_MOST_STEPS):
        if not searching.any():
            break
        slope = np.where(enclosed, (x - other) / np.where(enclosed, value - other_value, 1), step)
        trial = (x - value * slope).clip(low, high)
        found = np.nan_to_num(excess(trial), nan=1.0).clip(-1e6, 1e6)
        # The next step overshoots a little, so as to enclose the root.
        correction = ratio(np.abs(value), (value - found) * np.sign(value))
        step = step * np.nan_to_num(1.1 * correction, nan=2.0).clip(0.01, 4)
        crossed = found * value < 0
        other, other_value = np.where(crossed, x, other), np.where(crossed, value, other_value / 2)
        result = np.where(searching, trial, result)
        searching = searching & (np.abs(found) > _TOLERANCE) & (trial != x)
        enclosed = (enclosed | crossed) & searching
        x, value = trial, np.where(searching, found, 0.0)
    return result
