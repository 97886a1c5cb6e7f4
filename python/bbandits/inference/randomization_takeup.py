"""Randomization tests that an outcome less b times take-up shows no effect, for any b.

The b that are not rejected form the interval of Anderson and Rubin (1949).
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from bbandits.arrays import Floats
from bbandits.engine.blocks import Block
from bbandits.engine.workers import Workers
from bbandits.inference.randomization import Pair, by_slices, monte_carlo_p
from bbandits.inference.randomization_draws import draw_blocks, replayed
from bbandits.inference.randomization_outcomes import Tested
from bbandits.inference.statistics import Amounts
from bbandits.model.cells import Cells
from bbandits.model.design import Design
from bbandits.model.record import Analysed, Record


@dataclass(frozen=True, eq=False)
class AndersonRubin:
    """`cells` are those of y, of t and of y + t. The first run is observed, and the rest drawn.

    Every unit keeps the outcome that the policy learnt from. Nobody knows what it would have been
    with the other arm's take-up.
    """

    pair: Pair
    cells: tuple[Cells, Cells, Cells]

    @classmethod
    def of(
        cls,
        design: Design,
        record: Record,
        outcome: Analysed,
        takeup: Analysed,
        arms: tuple[int, int],
        draws: int,
        seed: int,
        workers: Workers,
    ) -> "AndersonRubin":
        y, t = outcome.adjusted, takeup.adjusted
        lacking = 0 * (y + t)
        # A covariates' part of 0 has them permuted beside the record's own outcome.
        unsteered = replace(record, steered=False)
        tested = [
            Tested(unsteered, Analysed(values + lacking, covariates_part=np.zeros(len(y))))
            for values in (y, t, y + t)
        ]
        blocks = draw_blocks(record, draws, seed, 0, 0, 6)
        parts = workers.run([partial(_drawn, design, tested, arms, block) for block in blocks])
        observed = [x.cells[:, :, list(arms)] for x in tested]
        first, second, both = (
            Cells.stack(each, partial(np.concatenate, axis=-1))
            for each in zip(observed, *parts, strict=True)
        )
        return cls(Pair(design, unsteered, arms, tested=tested[0]), (first, second, both))

    def z(self, b: Floats | float) -> Floats:
        """The observed statistic for each b."""
        return self._z(slice(1), np.atleast_1d(b))

    def p(self, b: Floats | float) -> Floats:
        return np.array([self._p(each) for each in np.atleast_1d(b)])

    def _p(self, b: float) -> float:
        sizes = np.abs(by_slices(partial(self._z, b=b), self.cells[0]))
        return float(monte_carlo_p(sizes[0], np.nan_to_num(sizes[1:])))

    def _z(self, runs: slice, b: Floats | float) -> Floats:
        """A cell's squares are S(y - b t) = (1 + b) S(y) + b (1 + b) S(t) - b S(y + t)."""
        y, t, both = (cells[..., runs] for cells in self.cells)
        assert y.squares is not None and t.squares is not None and both.squares is not None
        squares = (1 + b) * (y.squares + b * t.squares) - b * both.squares
        count = np.broadcast_to(y.count, squares.shape)
        cells = Cells(count, y.total - b * t.total, np.maximum(squares, 0))
        return self.pair.statistic(cells, Amounts()).at(0.0)[0]


def _drawn(
    design: Design, tested: list[Tested], arms: tuple[int, int], block: Block
) -> list[Cells]:
    return replayed(design, tested, arms, block).riders
