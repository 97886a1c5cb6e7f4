"""Tests that hold although the comparison might have ended at any batch.

Each batch adds a nearly standard normal term to BOLS whatever the policy, so the textbook's
group-sequential boundaries apply. Those of Wang and Tsiatis (1987) reject after b of B batches
when the sum of the terms exceeds C sqrt(B) (b/B)^shape.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.polynomial import legendre
from scipy import special

from bbandits.arrays import Floats, Ints, ratio
from bbandits.inference.constants import OBRIEN_FLEMING as OBRIEN_FLEMING
from bbandits.inference.constants import POCOCK as POCOCK
from bbandits.inference.constants import SHAPE_WITHOUT_A_RULE
from bbandits.inference.inversion import ContrastTest, Statistic

_CONSTANTS = np.arange(0.25, 7, 0.25)
_HALVINGS = 4  # of the spacing between them, by cubic interpolation
_KNOTS = np.linspace(0, _CONSTANTS[-1], len(_CONSTANTS) * 2**_HALVINGS + 1)
_MOST_LOOKS = 100  # integrated exactly; beyond, the boundary is extrapolated
_FEW_LOOKS = (2, 3, 5, 10, 20)


class Looks(NamedTuple):
    planned: int
    shape: float = OBRIEN_FLEMING


def crossing_probability(constants: Floats, looks: int, shape: float) -> Floats:
    """That a normal random walk ever leaves the boundary (Armitage, McPherson and Rowe 1969)."""
    nodes, weights = legendre.leggauss(12 + int(constants.max() * math.sqrt(looks)))
    nodes, weights = (nodes + 1) / 2, weights / 2  # by symmetry, half the line is enough
    x, mass, crossed = np.zeros((len(constants), 1)), np.ones((len(constants), 1)), 0.0
    for look in range(1, looks + 1):
        edge = constants[:, None] * math.sqrt(looks) * (look / looks) ** shape
        crossed += (mass * (special.ndtr(x - edge) + special.ndtr(-x - edge))).sum(axis=1)
        new = edge * nodes
        kernel = sum(np.exp(-np.square(new[..., None] + side * x[:, None]) / 2) for side in (-1, 1))
        x, mass = (
            new,
            np.einsum("cij,cj->ci", kernel, mass) * (edge * weights / math.sqrt(2 * math.pi)),
        )
    return np.minimum(crossed, 1.0)


@lru_cache(maxsize=64)
def _normal_values(looks: int, shape: float) -> Floats:
    """For the constant at each knot, the z of a single look that is as often exceeded."""
    if looks > _MOST_LOOKS:  # the distance to the limit goes as 1/sqrt(looks)
        fewer, most = _normal_values(_MOST_LOOKS // 4, shape), _normal_values(_MOST_LOOKS, shape)
        further = 1 - math.sqrt(_MOST_LOOKS / looks)
        if shape == POCOCK:  # it has no limit, and goes as log(looks)
            further = math.log(looks / _MOST_LOOKS, 4)
        return np.maximum(most + (most - fewer) * further, 0)
    values = np.append(0, -special.ndtri(crossing_probability(_CONSTANTS, looks, shape) / 2))
    for _ in range(_HALVINGS):
        padded = np.pad(values, 1, "reflect", reflect_type="odd")
        middles = np.convolve(padded, np.array([-1, 9, 9, -1]) / 16, "valid")
        values = np.insert(values, np.arange(1, len(values)), middles)
    return np.maximum.accumulate(values)


def repeated_z(constant: Floats, looks: int, shape: float) -> Floats:
    """The normal value of the level at which the boundary with this constant would be used."""
    beyond = np.maximum(constant - _KNOTS[-1], 0)
    return np.interp(constant, _KNOTS, _normal_values(looks, shape)) + beyond


def _unstated_z(constant: Floats, looks: Ints) -> Floats:
    """The same for many numbers of looks, between which it is nearly linear in 1/sqrt(looks)."""
    table = np.array([repeated_z(constant, few, SHAPE_WITHOUT_A_RULE) for few in _FEW_LOOKS])
    positions = -(np.array(_FEW_LOOKS) ** -0.5)
    position = -(looks**-0.5)
    left = (np.searchsorted(positions, position) - 1).clip(0, len(positions) - 2)
    share = (position - positions[left]) / (positions[left + 1] - positions[left])
    before, after = (np.take_along_axis(table, at[None], axis=0)[0] for at in (left, left + 1))
    return np.maximum(before + share * (after - before), 0)


class Repeated:
    """A test after `used` of `possible` batches, whose z is that of its repeated p-value."""

    def __init__(self, test: ContrastTest, used: Ints, possible: Ints, looks: Looks | None) -> None:
        self.test, self.bounds, self.looks = test, test.bounds, looks
        self.used, self.possible = used, possible
        self.applies = np.flatnonzero((used > 0) & ((used < possible) | (looks is not None)))

    def at(self, null: float | Floats) -> Statistic:
        statistic, at = self.test.at(null), self.applies
        z, possible = statistic.z.copy(), self.possible[at]
        shape = SHAPE_WITHOUT_A_RULE if self.looks is None else self.looks.shape
        constant = np.abs(z[at]) * ratio(self.used[at], possible) ** (0.5 - shape)
        if self.looks is None:
            adjusted = _unstated_z(constant, possible)
        else:
            adjusted = repeated_z(constant, self.looks.planned, shape)
        z[at] = np.copysign(adjusted, z[at])
        return statistic._replace(z=z)
