"""Thompson sampling: draw from each arm's posterior, and pull the arm whose draw is highest."""

import numpy as np
from numpy.random import Generator

from bbandits.arrays import Floats, Ints
from bbandits.best import normal_best
from bbandits.engine.variates import normals
from bbandits.policies import thompson
from bbandits.policies.base import Moments
from bbandits.races.grid import FEW_CELLS, RunGrid
from bbandits.races.learner import Counts, Learner
from bbandits.races.variates import CHUNK, gammas, rows


class BetaThompsonLearner(Learner):
    def __init__(
        self, grid: RunGrid, rng: Generator, prior: tuple[float, ...] = thompson.FLAT_BETA
    ) -> None:
        super().__init__(grid, rng)
        self.policy, self.counts = thompson.Thompson(prior=prior, binary=True), Counts(grid)
        self.in_bulk = grid.size > FEW_CELLS and min(prior) >= 1
        self.shapes = np.repeat(np.array(prior, np.float32 if self.in_bulk else float), grid.size)
        self.alpha, self.beta = self.shapes.reshape(2, -1)

    def probabilities(self) -> Floats:
        return self.policy.probabilities(self.counts.moments, self.pulls)

    def choose(self) -> Ints:
        if self.in_bulk:
            pieces = np.array_split(self.shapes, 1 + len(self.shapes) // CHUNK)
            draws = np.concatenate([gammas(self.rng, piece) for piece in pieces])
        else:
            draws = self.rng.standard_gamma(self.shapes)
        # A Beta variate is G/(G + H), which rises with the odds G/H.
        odds = draws[: self.grid.size] / draws[self.grid.size :]
        return self.grid.highest(odds, self.rng)

    def learn(self, cells: Ints, rewards: Floats) -> None:
        pulled = Moments(*self.counts.add(cells, rewards))
        self.alpha[cells], self.beta[cells] = self.policy.posterior(pulled)


class GaussianThompsonLearner(Learner):
    """As in the textbooks, the noise has a known `sigma`. The batched simulation estimates it."""

    def __init__(
        self,
        grid: RunGrid,
        rng: Generator,
        prior: tuple[float, ...] = (0.0, 1.0),
        sigma: float = 1.0,
    ) -> None:
        super().__init__(grid, rng)
        self.prior, self.counts = prior, Counts(grid)
        # As a numpy double, the variance widens counts that are held in single precision.
        self.variance = np.float64(sigma**2)
        self.means, self.deviations = (np.full(grid.size, x, grid.dtype) for x in prior)
        self.normals = rows(lambda size: np.asarray(normals(rng, size), grid.dtype), grid.size)

    def probabilities(self) -> Floats:
        return normal_best(*self._posterior(self.counts.moments))

    def choose(self) -> Ints:
        draws = self.deviations * next(self.normals)
        draws += self.means
        return self.grid.highest(draws, self.rng)

    def learn(self, cells: Ints, rewards: Floats) -> None:
        pulled = Moments(*self.counts.add(cells, rewards))
        self.means[cells], self.deviations[cells] = self._posterior(pulled)

    def _posterior(self, moments: Moments) -> tuple[Floats, Floats]:
        return thompson.normal_posterior(moments, self.prior, self.variance)
