"""The posterior probability that each arm is best, computed and never sampled.

Arrays are arms x runs. The absolute error is under 1e-3, or under 1e-6 with `exact`. Each column
goes to the cheapest rule that meets the bound: a closed form (`pair`), one grid for all columns
(`steady`), an even grid of its own (`grid`), or panels that follow every arm's scale (`panels`).
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from bbandits.arrays import Floats
from bbandits.best import grid, pair, panels, steady
from bbandits.best.posteriors import LogitBeta, Normal, Posteriors

__all__ = ["beta_best", "normal_best"]

# Arms x runs handled at once, which bounds the memory.
_CELLS = 131_072


def beta_best(a: Floats, b: Floats, exact: bool = False, tiny: bool = False) -> Floats:
    """Return the probability that each Beta(a, b) is the largest in its column; a, b >= 0.1.

    With `exact`, `tiny` keeps the digits of a runner-up's probability below 1e-20.
    """
    return _by_blocks(partial(_beta_block, exact=exact, tiny=tiny), a, b)


def normal_best(mean: Floats, sd: Floats, exact: bool = False, tiny: bool = False) -> Floats:
    """Return the probability that each normal is the largest in its column; sd > 0."""
    return _by_blocks(partial(_normal_block, exact=exact, tiny=tiny), mean, sd)


def _by_blocks(rule: Callable[[Floats, Floats], Floats], first: Floats, second: Floats) -> Floats:
    arms, runs = first.shape
    even = np.flatnonzero((first[-1] == first[0]) & (second[-1] == second[0]))
    if arms > 2 and even.size:
        some = np.array([first[:, even], second[:, even]])
        even = even[(some == some[:, :1]).all(axis=(0, 1))]
    if len(even) == runs:
        return np.full((arms, runs), 1 / arms)
    width = max(1, _CELLS // arms)
    with np.errstate(under="ignore"):
        blocks = [
            rule(first[:, start : start + width], second[:, start : start + width])
            for start in range(0, runs, width)
        ]
    best = blocks[0] if len(blocks) == 1 else np.hstack(blocks)
    best[:, even] = 1 / arms  # rounding must not tip an even split
    return best


def _beta_block(a: Floats, b: Floats, exact: bool, tiny: bool) -> Floats:
    if exact or len(a) > 2:
        best = None if exact else steady.beta(a, b)
        return _integrate(LogitBeta(a, b), exact, tiny) if best is None else best
    best, left = pair.beta(a, b)
    if left.size:
        best[:, left] = _integrate(LogitBeta(a, b).columns(left), exact, tiny)
    return best


def _normal_block(mean: Floats, sd: Floats, exact: bool, tiny: bool) -> Floats:
    if len(mean) == 2 and not exact:
        return pair.normal(mean, sd)
    if not exact and (best := steady.normal(mean, sd)) is not None:
        return best
    # Every arm that can win is within a few of its own deviations of this origin, so none
    # loses digits, however narrow.
    origin, unit = (mean - 4 * sd).max(axis=0), sd.max(axis=0)
    return _integrate(Normal((mean - origin) / unit, sd / unit), exact, tiny)


def _integrate(arms: Posteriors, exact: bool, tiny: bool) -> Floats:
    if exact:
        return panels.integrate(arms, exact, tiny)
    best, left = grid.integrate(arms)
    if left.size:
        best[:, left] = panels.integrate(arms.columns(left), exact)
    return best
