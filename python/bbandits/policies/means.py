"""Policies that go by each arm's mean so far, and the equal split."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from bbandits.arrays import Floats, Ints
from bbandits.options import Option
from bbandits.parsing import number
from bbandits.policies.base import Adaptive, Clipped, Moments, Policy
from bbandits.policies.registry import register
from bbandits.policies.shares import even_shares, greedy_shares, softmax_shares

EPS = Option("The share of a batch that explores.", number(0, 1), sweeps=True)
TEMPERATURE = Option("Softmax's temperature, in the outcome's unit.", number(1e-100), sweeps=True)
BONUS = Option("The weight of UCB's bonus, in the outcome's unit.", number(0), sweeps=True)


@register
@dataclass(frozen=True, kw_only=True)
class Greedy(Adaptive):
    """An arm with no outcome counts as highest, so the first batch is even."""

    name, title = "greedy", "Epsilon-greedy"
    eps: Annotated[float, EPS] = 0.1

    def probabilities(self, state: Moments, batch: int) -> Floats:
        return greedy_shares(state.means(), self.eps * self.decay**batch, state.rounding())

    def rate(self, batch: Ints) -> Floats:
        return self.eps * self.decay**batch


@register
@dataclass(frozen=True, kw_only=True)
class Softmax(Clipped):
    name, title = "softmax", "Softmax"
    temperature: Annotated[float, TEMPERATURE] = 0.1

    def probabilities(self, state: Moments, batch: int) -> Floats:
        return softmax_shares(state.hopeful_means(), self.temperature)


@register
@dataclass(frozen=True, kw_only=True)
class UCB(Clipped):
    """The whole batch goes to the highest upper confidence bound; untried arms come first."""

    name, title = "ucb", "Upper confidence bound"
    bonus: Annotated[float, BONUS] = math.sqrt(2)

    def probabilities(self, state: Moments, batch: int) -> Floats:
        log_outcomes = np.log(np.maximum(state.count.sum(axis=0), 1))
        half_width = self.bonus * np.sqrt(log_outcomes / np.maximum(state.count, 1))
        return greedy_shares(state.means() + half_width, 0.0, state.rounding())


@register
@dataclass(frozen=True, kw_only=True)
class Uniform(Policy):
    name, title, learns = "uniform", "Equal split", False

    @property
    def label(self) -> str:
        return "fixed_control" if self.control else self.name

    @property
    def steady_from(self) -> int:
        return 0

    def probabilities(self, state: Moments, batch: int) -> Floats:
        return even_shares(*state.count.shape)
