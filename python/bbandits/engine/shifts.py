"""Under a null other than 0, the units that a draw moves to the other arm take on the difference.

Cells come as ... x new arm x observed arm x runs, and leave as ... x new arm x runs.
"""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from bbandits.arrays import Floats
from bbandits.model.cells import Cells

_INTO = np.array([[0.0, 1.0], [-1.0, 0.0]])[..., None]  # the first arm
_MOVED = np.s_[..., [0, 1], [1, 0], :]


def unmoved(cells: Cells) -> Cells:
    """From ... x arm x runs: the cells of a draw in which every unit keeps its arm."""
    return cells.map(lambda part: part[..., None, :] * np.eye(2)[..., None])


def shifted(cells: Cells, shift: Floats | float) -> Cells:
    """An amount rises by the shift in the first arm, and falls by it in the second."""
    return (cells.rescaled(_INTO * shift) if np.any(shift) else cells).pooled(-2)


class Flips:
    """0/1 outcomes that have these rates in the two arms, as 2 x runs.

    A move to the better arm turns a failure with the chance d/(1 - p), where p is the lower rate
    and d the difference. A move away from it turns a success with the chance d/(p + d).
    """

    def __init__(self, rates: Floats) -> None:
        old, new = rates[::-1], rates  # of the units that move into each arm
        self.rises, self.sign = 1.0 * (new > old), np.where(new > old, 1.0, -1.0)
        room = np.where(new > old, 1 - old, old)
        self.chance = np.minimum(np.abs(new - old) / np.maximum(room, 1e-300), 1)

    def gains(self, versions: Sequence[Cells], rng: Generator) -> list[Floats]:
        """The successes that each arm gains, in each version."""
        result, before, turned = [], None, None
        for cells in versions:
            at_risk = self.rises * cells.count[_MOVED] - self.sign * cells.total[_MOVED]
            if before is None or turned is None:
                turned = self._turned(at_risk, rng)
            else:  # a unit that an earlier version held has had its draw
                turned = turned + self._turned(np.maximum(at_risk - before, 0), rng)
            result.append(self.sign * (turned if before is None else np.minimum(turned, at_risk)))
            before = at_risk
        return result

    def _turned(self, at_risk: Floats, rng: Generator) -> Floats:
        if at_risk.max() <= 1:
            return at_risk * (rng.random(at_risk.shape) < self.chance)
        return rng.binomial(at_risk.astype(np.intp), self.chance).astype(float)


def flipped(cells: Cells, gained: Floats) -> Cells:
    """0/1 outcomes, or those less the covariates' part, once each arm has gained successes."""
    count, total = (x[..., 0, :] + x[..., 1, :] for x in (cells.count, cells.total))
    low, high = (None if x is None else x[..., 0, :] for x in (cells.low, cells.high))
    return Cells(count, total + gained, low=low, high=high)
