"""Under a null other than 0, the units that a draw moves to the other arm take on the difference.

Cells come as ... x new arm x observed arm x runs, and leave as ... x new arm x runs.
"""

from collections.abc import Sequence
from dataclasses import replace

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


def flips(versions: Sequence[Cells], rates: Floats, rng: Generator) -> list[Floats]:
    """The successes that each arm gains, if 0/1 outcomes have these rates in the two arms.

    A move to the better arm turns some failures, and one away from it some successes.
    """
    old, new = rates[::-1], rates  # of the units that move into each arm
    rises = new > old
    chance = np.minimum(np.abs(new - old) / np.maximum(np.where(rises, 1 - old, old), 1e-300), 1)
    before, turned = np.zeros((2, 1))
    result = []
    for cells in versions:
        successes = cells.total[_MOVED]
        at_risk = np.where(rises, cells.count[_MOVED] - successes, successes)
        # A unit that an earlier version held has had its draw.
        turned = turned + rng.binomial(np.maximum(at_risk - before, 0).astype(np.intp), chance)
        before = at_risk
        result.append(np.where(rises, 1, -1) * np.minimum(turned, at_risk))
    return result


def flipped(cells: Cells, gained: Floats) -> Cells:
    """0/1 outcomes, or those less the covariates' part, once each arm has gained successes."""
    cells = replace(cells, squares=None).pooled(-2)
    return replace(cells, total=cells.total + gained)
