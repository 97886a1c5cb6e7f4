"""Has an arm's contrast with the reference crossed a group-sequential boundary?

It has when the test that the analysis reports, guarded BOLS with its repeated p-value, rejects at
the level divided among the contrasts. That test reads every batch so far. So that a look does not
cost more with each batch, running sums pick out the few contrasts that are near the boundary.
"""

import numpy as np
from scipy import special

from bbandits.arrays import Bools, Floats, Ints
from bbandits.inference.bols import BatchedOLS
from bbandits.inference.procedures import Procedure
from bbandits.inference.sequential import Looks
from bbandits.inference.terms import Terms
from bbandits.model.cells import Cells
from bbandits.model.contrasts import Contrasts
from bbandits.model.history import History
from bbandits.model.stopping import StoppingRule, are_zero_one

# Of the boundary, for a rough z that takes the smaller of two pooled variances. In cells of a few
# units the test's own variance can be far below those: at 0.75, one run in twenty stopped too late.
_NEAR = 0.5
_CELLS_TESTED_AT_ONCE = 200_000
_MOMENTS = ("count", "total", "squares", "cubes", "fourths")


def critical_z(rule: StoppingRule, arms: int) -> float:
    """Of a single look, with Bonferroni's share of the level."""
    return float(-special.ndtri((1 - rule.level / 100) / (2 * (arms - 1))))


def boundary(rule: StoppingRule, arms: int) -> Floats:
    """The |z| of BOLS that stops the experiment at each look."""
    return Looks.of(rule).boundary(critical_z(rule, arms))


class BatchedCrossings:
    def __init__(self, rule: StoppingRule, batches: int, by_stratum: bool) -> None:
        self.rule, self.batches, self.by_stratum = rule, batches, by_stratum
        self.procedure = Procedure(looks=Looks.of(rule))
        self.kept: dict[str, Floats] = {}  # the moments, as batches x strata x arms x runs
        self.heard: set[int] = set()
        self.zero_one = True

    def _start(self, cells: Cells) -> None:
        _, arms, runs = cells.count.shape
        self.kept = {
            name: np.zeros((self.batches, *cells.count.shape))
            for name in _MOMENTS
            if name in cells.parts()
        }
        self.contrasts = Contrasts.against(self.rule.reference, arms)
        self.sums = np.zeros((4, arms - 1, runs))  # as `_terms` gives them
        self.critical = critical_z(self.rule, arms)
        self.boundary = boundary(self.rule, arms)

    def learn(self, batch: int, cells: Cells, runs: Ints) -> None:
        if not self.kept:
            self._start(cells)
        going = slice(None) if len(runs) == cells.count.shape[-1] else runs
        if batch in self.heard:
            before = Cells(**self.kept)[batch]
            self.sums[..., going] -= self._terms(before[..., going])
        self.heard.add(batch)
        self.kept = {name: part for name, part in self.kept.items() if name in cells.parts()}
        for name, part in self.kept.items():
            part[batch] = getattr(cells, name)
        self.zero_one = self.zero_one and are_zero_one(cells)
        self.sums[..., going] += self._terms(Cells(**self.kept)[batch][..., going])

    def _terms(self, cells: Cells) -> Floats:
        """What a batch adds to each contrast's sums, as 4 x contrasts x runs.

        These are 1 if it holds both arms; its term of BOLS for outcomes of variance 1; and that
        term's variance, with a variance for each arm and with a common one.
        """
        squares = cells.total * (1 - cells.mean) if cells.squares is None else cells.squares
        history = History(
            Cells(cells.count, cells.total, squares)[None], False, by_stratum=self.by_stratum
        )
        terms = Terms(history, self.contrasts)
        batch = BatchedOLS(terms)
        noise = batch.noise[0]
        spread = np.maximum(noise[0] + noise[1], 1e-300)
        assert terms.cells.squares is not None
        within, df = terms.cells.squares.sum(axis=(0, 1)), terms.df
        result = np.empty((4, terms.columns))
        result[0] = 1
        result[1] = (batch.differences[0] - self.rule.null) / np.sqrt(spread)
        result[3] = within.sum(axis=0) / np.maximum(df.sum(axis=0), 1)
        own = np.where(df > 0, within / np.maximum(df, 1), result[3])  # a lone unit shows no spread
        result[2] = (noise * own).sum(axis=0) / spread
        if batch.shared is not None:
            result *= batch.shared[0]
        sums = result.reshape(4, len(self.contrasts), -1)
        if self.procedure.counts_by_size:
            size = cells.count.sum(axis=(0, 1))
            sums[1:] *= np.array([np.sqrt(size), size, size])[:, None]
        return sums

    def crossed(self, runs: Ints, active: Bools) -> Floats:
        z, known = np.zeros(active.shape), max(self.heard, default=-1) + 1
        if not 0 < known <= self.rule.looks:  # past the planned looks, the level has been spent
            return z
        arms = self.contrasts.arms[0]
        contrast, place = np.nonzero(self._near(runs, known) & active[arms])
        width = max(1, _CELLS_TESTED_AT_ONCE // self.kept["count"][:known, ..., 0].size)
        for first in range(0, len(place), width):
            arm, at = arms[contrast[first : first + width]], place[first : first + width]
            z[arm, at] = self._tested(arm, runs[at], known)
        return z

    def _near(self, runs: Ints, known: int) -> Bools:
        used, total, separate, common = self.sums.take(runs, axis=2)
        planned = self.rule.looks
        look = (planned * used / np.maximum(used + planned - known, 1)).astype(int).clip(1, planned)
        # Real data may have other sizes than were planned, and so another boundary.
        near = _NEAR * self.boundary[look - 1] if self.sums.shape[2] > 1 else 0.0
        return total * total > near**2 * np.minimum(separate, common)

    def _tested(self, arm: Ints, runs: Ints, known: int) -> Floats:
        """Each run's own arm moves to the first place, so that one contrast serves them all."""
        order = np.arange(self.kept["count"].shape[2])[:, None].repeat(len(arm), axis=1)
        reference = self.rule.reference
        first = 1 if reference == 0 else 0
        order[arm, np.arange(len(arm))], order[first] = first, arm
        cells = Cells(**{name: part[:known, :, order, runs] for name, part in self.kept.items()})
        if self.zero_one:
            cells = Cells(cells.count, cells.total)
        cells = cells.map(np.ascontiguousarray)
        history = History(cells, self.zero_one, by_stratum=self.by_stratum)
        fitted = self.procedure.fit(Terms(history, Contrasts.pairs([(first, reference)])))
        crossed = np.abs(fitted.test.at(self.rule.null).z) > self.critical
        return np.where(crossed, fitted.fixed.at(self.rule.null).z, 0)
