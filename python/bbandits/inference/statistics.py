"""The statistics of the randomization test. Any would be exact; these have power.

The symbols are those of docs/methods.md, "The randomization test".
"""

from typing import NamedTuple

import numpy as np

from bbandits.arrays import Floats, ratio
from bbandits.inference.constants import (
    LARGEST_MEAN_RATIO,
    TREND_Z,
    UNEQUAL_SPREADS_Z,
    VARIANCE_POWER,
)
from bbandits.inference.guard import under_null
from bbandits.model.cells import Cells

_TINY = 1e-300


class Rates(NamedTuple):
    """What the statistic knows of a 0/1 outcome whose cells lack the covariates' part."""

    taken_off: float = 0.0  # the mean of that part
    left: float = 1.0  # the share of the variance that it leaves, 1 - R^2


class Amounts(NamedTuple):
    """What the statistic knows of an amount beyond its cells. It is the same in every draw."""

    low: float = -np.inf
    high: float = np.inf
    arms: Cells | None = None  # the pair's two, over all batches; None for normal outcomes
    rarity: float = 0.0  # u = v/(v + d^2), where d is the mean's distance from the nearer end

    def slope(self, shift: Floats | float) -> Floats | float:
        """b = m3/m2 of the pair's outcomes together, once the shift is taken off the first arm's.

        That is how fast their variance rises with their mean, if they are reweighted to raise it.
        """
        if self.arms is None:
            return 0.0
        n, total, m2, m3 = (
            np.asarray(part)[:, None]
            for part in (self.arms.count, self.arms.total, self.arms.squares, self.arms.cubes)
        )
        means = total / np.maximum(n, 1) - (np.arange(len(n)) == 0)[:, None] * shift
        g = means - (n * means).sum(axis=0) / max(n.sum(), 1)
        third = (m3 + 3 * g * m2 + n * g**3).sum(axis=0)
        return third / np.maximum((m2 + n * g**2).sum(axis=0), _TINY)


Shape = Rates | Amounts


def spreads_alike(cells: Cells) -> Floats:
    """From 1 down to 0 as a score test finds that the two arms' variances differ within blocks."""
    assert cells.squares is not None
    df, squares = np.maximum(cells.count - 1, 0), cells.squares.sum(axis=2)
    both = df.sum(axis=2) * (squares > 0)
    share = df[:, :, 0] / np.maximum(both, 1)
    score = (both * (cells.squares[:, :, 0] / np.maximum(squares, _TINY) - share)).sum(axis=(0, 1))
    kurtosis: Floats | float = 3.0
    if cells.fourths is not None:
        fourths = cells.fourths.sum(axis=(0, 1, 2)) * cells.count.sum(axis=(0, 1, 2))
        kurtosis = np.fmax(ratio(fourths, squares.sum(axis=(0, 1)) ** 2), 3)
    variance = (both * share * (1 - share)).sum(axis=(0, 1)) * (kurtosis - 1)
    return np.interp(np.abs(score) / np.sqrt(variance + 1e-9), UNEQUAL_SPREADS_Z, (1, 0))


def rates_under(shift: Floats | float, rate: Floats, share: Floats) -> Floats:
    """The two rates that differ by the shift and keep the overall one (Dunnett and Gent 1977).

    `share` is the first arm's share of the units.
    """
    second = np.clip(rate - shift * share, np.maximum(-shift, 0), np.minimum(1 - shift, 1))
    return np.array([second + shift, second]).clip(0, 1)


class Score:
    """Compares two arms within batches, and between them as far as the batches' means agree.

        A = sum(w (s - n x y))        B = sum(n (x - X)(y - Y))        z = (A + L B)/sqrt(V)

    Cells are batches x strata x 2 x runs. A 0/1 outcome needs no squares. L is at most
    `most_trust`. w is the variance of a batch's term for each of its units, to the power -gamma/2.
    So with gamma = 0 the batches count by their precision, and with 1 as in BOLS, whose z hardly
    depends on how the policy moved x. With the `strata`'s sizes, as batches x strata x runs, the
    arms are compared within strata and L is 0.
    """

    def __init__(
        self,
        cells: Cells,
        shape: Shape,
        most_trust: Floats | float = 1.0,
        strata: Floats | None = None,
        stationary: bool = False,
        gamma: Floats | float = 0.0,
    ) -> None:
        if isinstance(shape, Rates):
            cells = Cells(cells.count, cells.total)
        self.shape, self.most_trust, self.stationary = shape, most_trust, stationary
        self.w = None if strata is None else _strata_weights(cells.count, strata)
        self.borrows = strata is None
        if strata is not None:
            cells = cells.map(lambda part: part.reshape(-1, *part.shape[2:]))
        elif cells.count.shape[1] > 1:
            cells = _without_strata_means(cells).pooled(1)
        else:
            cells = cells[:, 0]
        self.cells, self.own = cells, cells.count[:, 0]
        self.n = n = self.own + cells.count[:, 1]
        self.total = cells.total[:, 0] + cells.total[:, 1]
        self.per_unit = 1 / np.maximum(n, 1)
        self.x = self.own * self.per_unit
        self.units = n.sum(axis=0)
        self.X = self.own.sum(axis=0) / np.maximum(self.units, 1)
        if np.any(gamma):
            noise = 4 * self.x * (1 - self.x) * _relative_variance(cells, self.x)
            w = np.where(noise > 0, noise, 1) ** (-gamma / 2)
            self.w = w if self.w is None else self.w * w

    def at(self, shift: Floats | float) -> tuple[Floats, Floats]:
        """z once the shift is taken off the first arm's outcomes, and the shift that moves z by 1.

        Both are missing where the outcomes then do not vary.
        """
        score, information, variance = self._parts(shift)
        scale = np.sqrt(variance)
        return ratio(score, scale), ratio(scale, information)

    def root(self) -> Floats:
        """The shift at which z is 0. But for L, which it barely moves, A + L B is linear in it."""
        shift = np.zeros_like(self.X)
        for _ in range(30):
            score, information, variance = self._parts(shift)
            shift = shift + ratio(score, information)
            if not (score * score > 1e-20 * variance).any():
                break
        return shift

    def _parts(self, shift: Floats | float) -> tuple[Floats, Floats, Floats]:
        """A + L B, what it loses with each unit of the shift, and its variance V."""
        own, n, x, X = self.own, self.n, self.x, self.X
        s, total = self.cells.total[:, 0], self.total
        if np.any(shift):
            moved = shift * own
            s, total = s - moved, total - moved
        a = s - x * total  # each batch's term of A
        Y = total.sum(axis=0) / np.maximum(self.units, 1)
        gap = total * self.per_unit - Y
        between = _sum(n, gap, gap)
        if isinstance(self.shape, Rates):
            rates = rates_under(shift, Y + shift * X + self.shape.taken_off, X)
            by_arm = rates * (1 - rates) * self.shape.left * ratio(self.units, self.units - 1)
            v = X * by_arm[0] + (1 - X) * by_arm[1]
        else:
            assert self.cells.squares is not None
            within = (a * a / np.maximum(own - own * x, 1e-9)).sum(axis=0)
            v = ratio(self.cells.squares.sum(axis=(0, 1)) + within + between, self.units - 1)

        # The score is the sum of c y over the units, where c is `first` or `second` by their arm.
        # B is sum(n x gap), since the gaps' own sum is 0.
        L = self._trust(gap, between, v) if self.borrows else np.zeros_like(v)
        w = 1.0 if self.w is None else self.w
        score = (a.sum(axis=0) if self.w is None else _sum(self.w, a)) + L * _sum(own, gap)
        second = (L - w) * x - L * X
        first = second + w
        information = _sum(own, first)
        if isinstance(self.shape, Rates):
            W = _sum(own, first, first), _sum(self.cells.count[:, 1], second, second)
            return score, information, W[0] * by_arm[0] + W[1] * by_arm[1]
        # A batch's mean is trusted as far as it is not borrowed, and never for one unit alone.
        level = (L + (1 - L) * self.per_unit) * gap
        residuals = own * level + a, self.cells.count[:, 1] * level - a
        variance = self._of_amounts(self.shape, (first * first, second * second), residuals, shift)
        return score, information, np.where(v > 0, variance, 0.0)

    def _trust(self, gap: Floats, between: Floats, v: Floats) -> Floats:
        """L = min(1, (T - 1)/Q, 4/t^2), which no permutation within batches changes.

        Cochran's Q exceeds its degrees of freedom as far as the batches differ, but it is slow to
        notice a steady trend, whose z is t.
        """
        if self.stationary:
            return np.ones_like(v) * self.most_trust
        n, time = self.n, np.arange(len(self.n), dtype=float)
        spread = np.einsum("t,tr->r", time * time, n)
        spread -= np.einsum("t,tr->r", time, n) ** 2 / np.maximum(self.units, 1)
        trend = np.einsum("t,tr,tr->r", time, n, gap) ** 2
        L = np.fmin(self.most_trust, ratio((np.count_nonzero(n, axis=0) - 1) * v, between))
        return np.fmin(L, ratio(TREND_Z**2 * v * np.maximum(spread, 0), trend))

    def _of_amounts(
        self,
        shape: Amounts,
        c2: tuple[Floats, Floats],
        residuals: tuple[Floats, Floats],
        shift: Floats | float,
    ) -> Floats:
        """V = max(F_a V_a + F_r V_r, min(P, V_a + V_r + S)), from each unit's c and residual e.

        V_a and V_r are each arm's sum of c^2 e^2, which holds whatever the arms' spreads. But a
        starved arm that is unlucky shows too little spread of a skewed outcome. So F raises it to
        what the null's mean would bring. P, from each batch's pooled e^2, is a floor as far as the
        skew can explain the shortfall: S sums b c^2 (null's mean - own mean) where that is above 0.
        """
        assert self.cells.squares is not None
        weights, squares, own, by_own, by_pooled = [], [], [], [], []
        b = shape.slope(shift)
        for k in (0, 1):
            count, total = self.cells.count[:, k], self.cells.total[:, k]
            squares.append(self.cells.squares[:, k] + residuals[k] ** 2 / np.maximum(count, 1))
            weights.append(c2[k] * count)
            own.append(_sum(c2[k], squares[k]))
            W, excess = np.maximum(weights[k].sum(axis=0), _TINY), _sum(c2[k], residuals[k])
            mean = _sum(c2[k], total) / W
            by_own.append(own[k] * (_rise(shape, mean, mean - excess / W) - 1))
            by_pooled.append(np.maximum(-b * excess, 0))
        P = _sum(weights[0] + weights[1], squares[0] + squares[1], self.per_unit)
        return under_null(own[0] + own[1], by_own[0] + by_own[1], by_pooled[0] + by_pooled[1], P)


def _relative_variance(cells: Cells, x: Floats) -> Floats | float:
    """((1 - x) v_a + x v_r)/v, where each arm has one more degree of freedom at the pooled v."""
    if cells.squares is None:
        return 1.0
    squares, df = cells.squares.sum(axis=0), np.maximum(cells.count - 1, 0).sum(axis=0)
    own = np.nan_to_num(ratio(squares * df.sum(axis=0), squares.sum(axis=0)), nan=1.0)
    v_a, v_r = (own + 1) / (df + 1)
    return (1 - x) * v_a + x * v_r


def _sum(*factors: Floats) -> Floats:
    """Of their product over the batches."""
    return np.einsum(",".join(["tr"] * len(factors)) + "->r", *factors)


def _rise(shape: Amounts, mean: Floats, null: Floats) -> Floats | float:
    """F: by how much an arm's variance would be larger at the null's mean than at its own.

    F = r^(1.5 u^2), where r is the rise in (m - low)(high - m), the largest variance that a mean m
    allows. So it counts in full only where most outcomes lie at one end, as with gifts.
    """
    if not shape.rarity:
        return 1.0
    own, wanted = ((m - shape.low).clip(0) * (shape.high - m).clip(0) for m in (mean, null))
    rise = wanted / np.maximum(own, wanted / LARGEST_MEAN_RATIO + _TINY)
    return np.maximum(rise, 1) ** (VARIANCE_POWER * shape.rarity**2)


def _strata_weights(count: Floats, sizes: Floats) -> Floats:
    """What turns each stratum's term of A into its part of D/h.

    A batch's D = sum(f (mean_a - mean_r)) averages the strata that hold both arms by their shares
    f, and has the variance h = sum(f^2 (1/n_a + 1/n_r)).
    """
    holds_both = count.min(axis=2) > 0
    noise = (1 / np.maximum(count, 1)).sum(axis=2)
    f = sizes * holds_both
    f = f / np.maximum(f.sum(axis=1, keepdims=True), _TINY)
    h = (f * f * noise).sum(axis=1, keepdims=True)
    return (f * noise / np.maximum(h, _TINY)).reshape(-1, count.shape[-1])


def _without_strata_means(cells: Cells) -> Cells:
    """Outcomes less their stratum's mean distance from the batch, which no permutation changes.

    Else the strata's differences would count as every arm's variance, and hide that those differ.
    """
    count, total = cells.count.sum(axis=2), cells.total.sum(axis=2)
    level = total.sum(axis=1, keepdims=True) / np.maximum(count.sum(axis=1, keepdims=True), 1)
    distance = (total - count * level).sum(axis=0) / np.maximum(count.sum(axis=0), 1)
    return cells.rescaled(-distance[:, None])


def joint_statistic(cells: Cells, shape: Shape, most_trust: Floats | float = 1.0) -> Floats:
    """Like Pearson's chi-square: the sum of each arm's z^2 against the rest, times their share."""
    cells = (Cells(cells.count, cells.total) if isinstance(shape, Rates) else cells).pooled(1)
    everyone, result = cells.pooled(1), np.zeros(cells.count.shape[-1])
    units = np.maximum(everyone.count.sum(axis=0), 1)
    for arm in range(cells.count.shape[1]):
        own = cells[:, arm]
        rest = Cells(everyone.count - own.count, everyone.total - own.total)
        if everyone.squares is not None:
            between = own.count * rest.count / np.maximum(everyone.count, 1)
            squares = everyone.squares - own.squares - between * (own.mean - rest.mean) ** 2
            rest = Cells(rest.count, rest.total, np.maximum(squares, 0))
        pair = Cells.stack([own, rest], lambda both: np.stack(both, axis=1))
        z = Score(pair[:, None], shape, most_trust).at(0.0)[0]
        result += np.nan_to_num(z) ** 2 * rest.count.sum(axis=0) / units
    return result
