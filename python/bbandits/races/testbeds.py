"""The testbeds: each run's true means, and the rewards. Races and Gymnasium both draw from here."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from bbandits.arrays import Floats
from bbandits.engine.variates import normals
from bbandits.errors import InputError
from bbandits.races.grid import RunGrid, running_total
from bbandits.races.variates import steps_at_once

DEFAULT_STEPS = {"gaussian": 1000, "bernoulli": 1000, "walk": 5000, "shuffle": 2000}
# With no mean, spread or setting above this, nothing overflows in single precision.
LARGEST = 1e12
MOST_ARMS = 100_000


@dataclass(frozen=True)
class Stretch:
    """Consecutive steps of every run.

    `shocks` are common random numbers: a reward's random part is the same whichever arm is pulled.
    """

    means: Floats  # steps x cells
    best: Floats  # steps x runs, or one row for all the steps
    shocks: Floats  # steps x runs


@dataclass(frozen=True)
class Testbed:
    name: str
    arms: int
    steps: int
    shuffle_at: int  # the steps before the shuffle
    means: tuple[float, ...] | None = None
    center: float = 0.0
    spread: float = 1.0
    noise: float = 1.0
    walk: float = 0.01

    def __post_init__(self) -> None:
        if self.means and len(self.means) != self.arms:
            raise InputError(f"arms() is {self.arms}, but means() has {len(self.means)} values")
        outside = [x for x in self.means or () if self.binary and not 0 <= x <= 1]
        if outside:
            raise InputError(f"means() must be probabilities for 0/1 rewards, not {outside[0]:g}")
        if self.name == "shuffle" and not 0 < self.shuffle_at < self.steps:
            raise InputError(f"shuffle_at() must be at least 1 and below steps(), {self.steps:,}")

    @property
    def binary(self) -> bool:
        return self.name in ("bernoulli", "shuffle")

    @property
    def typical_reward(self) -> float:
        """What to subtract from rewards before squaring them, so that no precision is lost."""
        return float(np.mean(self.means)) if self.means and not self.binary else self.center

    @property
    def moderate(self) -> bool:
        """Whether single precision resolves every mean to a ten-thousandth of the noise."""
        size = max(map(abs, self.means)) if self.means else abs(self.center) + 4 * self.spread
        return self.binary or 1e-6 < size + self.walk * self.steps**0.5 < 1000 * self.noise

    def describe(self) -> str:
        if self.means:
            shown = " ".join(f"{x:.10g}" for x in self.means[:6])
            means = f"means {shown} ..." if self.arms > 6 else f"means {shown}"
        elif self.name == "gaussian":
            means = f"means from {_normal(self.center, self.spread)}"
        else:
            means = "means from U(0, 1)" if self.binary else f"means {self.center:g}"
        change = {
            "walk": f" at first, moving by {_normal(0, self.walk)}",
            "shuffle": f", shuffled after step {self.shuffle_at:,}",
        }.get(self.name, "")
        rewards = "0/1 rewards" if self.binary else f"noise {_normal(0, self.noise)}"
        return f"{self.arms:,} arms, {means}{change}, {rewards}"

    def rewards(self, means: Floats, shocks: Floats, out: Floats | None = None) -> Floats:
        """What pulls of arms with these true means pay."""
        out = np.empty(len(shocks)) if out is None else out
        return (np.greater if self.binary else np.add)(means, shocks, out)


def _normal(mean: float, deviation: float) -> str:
    variance = f"{deviation:g}" if deviation in (0, 1) else f"{deviation:g}^2"
    return f"N({mean:g}, {variance})"


class Problems:
    """A fresh problem for each run of a grid, whose steps are drawn a stretch at a time."""

    def __init__(self, testbed: Testbed, grid: RunGrid, rng: Generator) -> None:
        self.testbed, self.grid, self.rng = testbed, grid, rng
        self.means = self._first_means()
        self.best = grid.table(self.means).max(axis=0, keepdims=True)
        self.done = 0

    def next_stretch(self) -> Stretch:
        testbed, grid = self.testbed, self.grid
        steps = min(steps_at_once(grid.runs), testbed.steps - self.done)
        if testbed.name == "shuffle" and self.done < testbed.shuffle_at:
            steps = min(steps, testbed.shuffle_at - self.done)
        elif testbed.name == "shuffle" and self.done == testbed.shuffle_at:
            self.means = grid.flat(self.rng.permuted(grid.table(self.means), axis=0))
        if testbed.name == "walk":
            path = self._walk(min(steps, 4 * steps_at_once(grid.size)))
            best = grid.table(path).max(axis=-2)
        else:
            path, best = np.broadcast_to(self.means, (steps, grid.size)), self.best
        self.done += len(path)
        return Stretch(path, best, self._shocks(len(path) * grid.runs).reshape(-1, grid.runs))

    def _first_means(self) -> Floats:
        testbed, grid = self.testbed, self.grid
        if testbed.means:
            return grid.flat(np.repeat(np.array(testbed.means)[:, None], grid.runs, axis=1))
        if testbed.binary:
            return self.rng.random(grid.size)
        spread = testbed.spread if testbed.name == "gaussian" else 0
        return self.rng.normal(testbed.center, spread, grid.size)

    def _walk(self, steps: int) -> Floats:
        """The means at each of these steps. They move after every pull."""
        path = np.empty((steps + 1, self.grid.size))
        path[0] = self.means
        path[1:] = (normals(self.rng, path[1:].size) * self.testbed.walk).reshape(steps, -1)
        self.means = running_total(path)[-1]
        return path[:-1]

    def _shocks(self, size: int) -> Floats:
        if self.testbed.binary:
            return self.rng.random(size)
        return (normals(self.rng, size) * self.testbed.noise).astype(float)
