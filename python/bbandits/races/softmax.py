"""Agents that choose by softmax: over estimated values, or over learned preferences."""

from functools import partial

import numpy as np
from numpy.random import Generator

from bbandits.arrays import Floats, Ints
from bbandits.engine.variates import uniforms
from bbandits.policies.means import Softmax
from bbandits.policies.shares import softmax_shares, softmax_weights
from bbandits.races.grid import RunGrid, in_proportion
from bbandits.races.learner import Estimates, Learner
from bbandits.races.variates import rows


class SoftmaxLearner(Learner):
    def __init__(
        self,
        grid: RunGrid,
        rng: Generator,
        temperature: float = Softmax.temperature,
        step: float | None = None,
        initial: float = 0.0,
    ) -> None:
        super().__init__(grid, rng)
        self.temperature = temperature
        self.estimates = Estimates(grid, initial, step)
        self.uniforms = rows(partial(uniforms, rng), grid.runs)

    def probabilities(self) -> Floats:
        return softmax_shares(self.estimates.table.astype(float), self.temperature)

    def choose(self) -> Ints:
        weights = softmax_weights(self.estimates.table, self.temperature)
        return self.grid.cells(in_proportion(weights, self.uniforms))

    def learn(self, cells: Ints, rewards: Floats) -> None:
        self.estimates.add(cells, rewards)


class GradientLearner(Learner):
    """The gradient bandit of Sutton and Barto (2018), equation 2.12.

    The baseline is the mean of the earlier rewards, and the first reward is its own baseline.
    All the updates in a batch use the probabilities from which the batch was drawn.
    """

    def __init__(
        self, grid: RunGrid, rng: Generator, step: float = 0.1, nobaseline: bool = False
    ) -> None:
        super().__init__(grid, rng)
        self.step, self.nobaseline = step, nobaseline
        self.preferences = np.zeros(grid.size, grid.dtype)
        self.table = grid.table(self.preferences)
        self.baseline = np.zeros(grid.runs)
        self.shares = softmax_shares(self.table, 1.0)
        self.uniforms = rows(partial(uniforms, rng), grid.runs)

    def probabilities(self) -> Floats:
        shares = softmax_shares(self.table.astype(float), 1.0)
        self.shares = shares.astype(self.grid.dtype)
        return shares

    def choose(self) -> Ints:
        self.shares = softmax_shares(self.table, 1.0)
        return self.grid.cells(in_proportion(self.shares, self.uniforms))

    def learn(self, cells: Ints, rewards: Floats) -> None:
        self.pulls += 1
        advantage = rewards - self.baseline
        if not self.nobaseline:
            self.baseline += advantage / self.pulls
            if self.pulls == 1:
                return
        change = np.asarray(advantage * self.step, self.grid.dtype)
        self.table -= self.shares * change
        self.preferences[cells] += change
