"""What covariates say of an outcome, fitted without the arms (Rosenbaum 2002).

That part is the same however the units were assigned, so a test of the outcome less the part holds
wherever one of the outcome itself does. No unit's own outcome is used for its part, which would
pull the estimates towards 0 by the share of covariates to units.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bbandits.arrays import Bools, Floats, Ints

_NUMBERS_AT_ONCE = 2**17
_PENALTIES = np.logspace(-12, 4, 321)  # times the mean eigenvalue of X'X
_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Blocked:
    """Units in blocks, each of which has a level of its own."""

    block: Ints
    weight: Floats  # how many units each stands for; 0 where its outcome is unknown

    @cached_property
    def n(self) -> Floats:
        return np.bincount(self.block, self.weight)

    def means(self, values: Floats) -> Floats:
        """Each block's."""
        return np.bincount(self.block, values * self.weight) / np.maximum(self.n, 1)

    def centred(self, values: Floats) -> Floats:
        return values - self.means(values)[self.block]

    def squares(self, values: Floats) -> float:
        """Their sum within the blocks."""
        return float(np.square(self.centred(values)) @ self.weight)


class Ridge:
    """b = (X'X + lambda)^-1 X'y, where X and y are less their blocks' means."""

    def __init__(self, x: Floats, y: Floats, blocks: Blocked) -> None:
        """`x` is covariates x units, and is never copied whole."""
        self.x, self.y, self.blocks = x, blocks.centred(y), blocks
        self.means = np.array([blocks.means(column) for column in x])
        self.xx, self.xy = np.zeros((len(x), len(x))), np.zeros(len(x))
        for units, centred in self._chunks():
            root = np.sqrt(blocks.weight[units])
            centred *= root
            self.xx += centred @ centred.T
            self.xy += centred @ (root * self.y[units])

    def _chunks(self) -> Iterator[tuple[slice, Floats]]:
        step = max(_NUMBERS_AT_ONCE // len(self.x), 1024)
        for start in range(0, len(self.y), step):
            units = slice(start, start + step)
            yield units, self.x[:, units] - self.means.take(self.blocks.block[units], axis=1)

    @property
    def varies(self) -> Bools:
        """For each covariate, whether it does so within the blocks."""
        return self.xx.diagonal() > _ROUNDING * np.minimum(self.blocks.n.sum(), 1e6)

    @property
    def is_new(self) -> Bools:
        """Whether it is more than a combination of those before it, by Cholesky's pivots."""
        squares = np.where(self.varies, self.xx.diagonal(), 1)
        pivots = np.linalg.cholesky(self.xx + np.diag(_ROUNDING * squares)).diagonal()
        return pivots**2 > 1e3 * _ROUNDING * squares

    def part(self) -> Floats:
        """x b for each unit, where its distance from its block takes the b of the other units.

        Leaving unit i out turns its residual e into e/(1 - h n/(n - 1)), with the leverage
        h = x'(X'X + lambda)^-1 x and its block's n units.
        """
        d, vectors = np.linalg.eigh(self.xx)
        d, u, n = d.clip(0), self.xy @ vectors, self.blocks.n
        df = np.maximum(n - 1, 0).sum()
        inverse = 1 / (d + likeliest_penalty(d, u, self.y**2 @ self.blocks.weight, df))
        b, root = vectors @ (u * inverse), (vectors * np.sqrt(inverse)).T
        part, factor = (b @ self.means)[self.blocks.block], n / np.maximum(n - 1, 1)
        for units, centred in self._chunks():
            fitted, whitened = b @ centred, root @ centred
            h = np.einsum("ki,ki->i", whitened, whitened) * factor[self.blocks.block[units]]
            part[units] += fitted - (self.y[units] - fitted) * h / np.maximum(1 - h, 1e-13)
        return part


def likeliest_penalty(d: Floats, u: Floats, yy: float, df: float) -> float:
    """The lambda of the largest restricted likelihood, if the slopes are N(0, sigma²/lambda).

    It minimizes df ln(y'y - sum(u²/(d + lambda))) + sum(ln(1 + d/lambda)), where d are the
    eigenvalues of X'X and u is X'y along its eigenvectors.
    """
    if not (yy > 0 and d.any()):
        return np.inf
    penalties = _PENALTIES[:, None] * d.mean()
    unexplained = np.maximum(yy - (u * u / (d + penalties)).sum(axis=1), 1e-14 * yy)
    loss = df * np.log(unexplained) + np.log1p(d / penalties).sum(axis=1)
    return float(penalties[loss.argmin(), 0])
