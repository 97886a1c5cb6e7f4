"""Tests that hold although the comparison might have ended at any batch.

Each batch adds a nearly normal term to BOLS whatever the policy, so the textbook's group-sequential
boundaries apply. A look's repeated p-value is the level at which its z would reach the boundary
(Jennison and Turnbull 1989). The boundaries of `spending.py` follow the share of the units. Those
of Wang and Tsiatis (1987), which are here, count the batches equally: they reject after b of B
batches when the sum of the terms exceeds C sqrt(B) (b/B)^shape.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.polynomial import legendre
from scipy import special

from bbandits.arrays import Floats, Ints, ratio
from bbandits.inference import spending
from bbandits.inference.constants import OBRIEN_FLEMING as OBRIEN_FLEMING
from bbandits.inference.constants import POCOCK as POCOCK
from bbandits.inference.constants import SHAPE_AFTER_SUPERIORITY, SHAPE_WITHOUT_A_RULE
from bbandits.inference.estimate import p_value
from bbandits.inference.inversion import ContrastTest, Statistic
from bbandits.model.stopping import StoppingRule

_CONSTANTS = np.arange(0.25, 7, 0.25)
_HALVINGS = 4  # of the spacing between them, by cubic interpolation
_KNOTS = np.linspace(0, _CONSTANTS[-1], len(_CONSTANTS) * 2**_HALVINGS + 1)
_MOST_LOOKS = 100  # integrated exactly; beyond, the boundary is extrapolated
_FEW_LOOKS = (2, 3, 5, 10, 20)


class Looks(NamedTuple):
    """A look after each of the planned batches."""

    planned: int
    shape: float = OBRIEN_FLEMING
    sizes: tuple[float, ...] | None = ()  # as in `StoppingRule`
    seen: tuple[float, ...] = ()  # the N of the batches so far, where they may depart from the plan

    @property
    def authors(self) -> str:
        """Whose boundary it is."""
        between = "Wang and Tsiatis's" if self.sizes is None else "Kim and DeMets's"
        return {OBRIEN_FLEMING: "O'Brien and Fleming's", POCOCK: "Pocock's"}.get(
            self.shape, between
        )

    @classmethod
    def of(cls, rule: StoppingRule) -> "Looks":
        """With the rule's own boundary, or else the one that suits how it stops."""
        shape = SHAPE_AFTER_SUPERIORITY if rule.superiority else OBRIEN_FLEMING
        return cls(rule.looks, rule.efficacy.shape if rule.efficacy else shape, rule.sizes)

    def seeing(self, sizes: Floats) -> "Looks":
        return self._replace(seen=tuple(sizes.tolist()))

    def boundary(self, critical: float) -> Floats:
        """The |z| at each look, ever reached as often as a single look reaches `critical`."""
        if self.sizes is not None:
            return spending.boundary(self._spending_table(), critical)
        constants = np.linspace(0, 16, 1025)
        constant = np.interp(critical, repeated_z(constants, self.planned, self.shape), constants)
        return constant * (np.arange(1, self.planned + 1) / self.planned) ** (self.shape - 0.5)

    def repeated(self, z: Floats, used: Ints | int, possible: Ints | int) -> Floats:
        """The normal value of the repeated p-value of |z|, after `used` of `possible` batches.

        A comparison that some batches lack is taken to be as far along as it is among its own.
        """
        if self.sizes is None:
            constant = z * ratio(used, possible) ** (0.5 - self.shape)
            return repeated_z(constant, self.planned, self.shape)
        table = self._spending_table()
        look = max(self.planned, len(self.seen)) * np.asarray(used) // np.maximum(possible, 1)
        return spending.repeated_z(table, z, np.clip(look, 1, len(table)) - 1)

    def repeated_p(self, p: Floats, seen: Ints | int) -> Floats:
        """The same for the p-value of any test after `seen` batches."""
        z = -special.ndtri(np.maximum(p, 1e-300) / 2)
        return p_value(self.repeated(z, np.clip(seen, 1, self.planned), self.planned))

    def _spending_table(self) -> Floats:
        """Batches beyond the plan are further looks, and leave only its number to go by."""
        looks = max(self.planned, len(self.seen))
        plan = self.sizes if self.sizes and len(self.sizes) == looks else (1.0,) * looks
        return spending.table(self.shape, plan, self.seen or plan)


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
    """A test after `used` of `possible` batches, whose z is that of its repeated p-value.

    Without `looks`, only a comparison that ended early is adjusted. `elapsed` is then its share of
    the information that it might have had, and by default used/possible.
    """

    def __init__(
        self,
        test: ContrastTest,
        used: Ints,
        possible: Ints,
        looks: Looks | None,
        elapsed: Floats | None = None,
    ) -> None:
        self.test, self.bounds, self.looks = test, test.bounds, looks
        self.applies = at = np.flatnonzero((used > 0) & ((used < possible) | (looks is not None)))
        self.used, self.possible = used[at], possible[at]
        self.elapsed = self.used / self.possible if elapsed is None else elapsed[at]

    def at(self, null: float | Floats) -> Statistic:
        statistic, at = self.test.at(null), self.applies
        z = statistic.z.copy()
        if self.looks is None:
            constant = np.abs(z[at]) * self.elapsed ** (0.5 - SHAPE_WITHOUT_A_RULE)
            adjusted = _unstated_z(constant, self.possible)
        else:
            adjusted = self.looks.repeated(np.abs(z[at]), self.used, self.possible)
        z[at] = np.copysign(adjusted, z[at])
        return statistic._replace(z=z)
