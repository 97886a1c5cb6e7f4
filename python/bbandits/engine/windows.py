"""One long run of small batches, with a window of its batches side by side as if they were runs.

All that is random is drawn first: each unit's place in (0, 1), from which the shares give its arm,
and its outcome in every arm. A guess of the window's arms then gives each batch what it would know,
and so its shares, and so its arms. Up to the first batch whose arms differ from the guess, all is
as the loop would have it batch by batch. The rest is the next guess.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from bbandits.arrays import Floats, Ints
from bbandits.engine.allocation import Allocator
from bbandits.engine.people import sample
from bbandits.model.cells import Cells
from bbandits.model.design import Design
from bbandits.model.distributions import BuiltIn
from bbandits.model.scenario import Scenario

# Outside these, the loop is about as fast: a batch's arms then seldom agree with their guess.
_FEWEST_BATCHES, _MOST_OUTCOMES = 1000, 200  # a batch's outcomes are its units times the arms
_STRETCH = 512  # batches that are drawn at once, and the widest window
_AHEAD = 8  # a window is so many times as wide as the last one's gain
_ROUNDING = 1e-13  # of a sum of squares that is a difference


class Stretch(NamedTuple):
    arm: Ints  # batches x units
    reward: Floats  # the same; NaN where it is never observed
    shares: Floats  # arms x batches


def suits(design: Design, scenario: Scenario) -> bool:
    """For a scenario that has nothing but an outcome."""
    size, policy = design.sizes[0], design.policy
    is_long = design.batches >= _FEWEST_BATCHES and size * design.arms <= _MOST_OUTCOMES
    is_plain = len(design.strata) == 1 and not (design.rule or scenario.clusters)
    is_steady = policy.steady_from is not None and len(set(design.sizes)) == 1
    return is_long and is_plain and is_steady and isinstance(scenario.distribution, BuiltIn)


def stretches(
    design: Design, scenario: Scenario, rng: Generator, policy_rng: Generator, exact: bool
) -> Iterator[Stretch]:
    # Arms x batches so far: the count, the total, and the squares about the arm's first mean.
    sums = np.zeros((3, design.arms, design.batches + 1))
    shares = np.full(design.arms, 1 / design.arms)
    for start in range(0, design.batches, _STRETCH):
        batches = np.arange(start, min(start + _STRETCH, design.batches))
        place, outcomes = (
            _places(design, len(batches), policy_rng),
            _outcomes(design, scenario, batches, rng),
        )
        windows = _Windows(design, scenario, sums, start, place, outcomes, shares)
        windows.settle(exact)
        shares = windows.shares[:, -1]
        yield Stretch(windows.arm, windows.rewards(slice(None)), windows.shares)


def _places(design: Design, batches: int, rng: Generator) -> Floats:
    """A balanced batch's lie evenly apart, which is systematic sampling, in a random order."""
    size = design.sizes[0]
    if design.assignment == "independent":
        return rng.random((batches, size))
    return rng.permuted((np.arange(size) + rng.random((batches, 1))) / size, axis=1)


def _outcomes(design: Design, scenario: Scenario, batches: Ints, rng: Generator) -> Floats:
    """Batches x units x arms."""
    size = design.sizes[0]
    means = scenario.means_in(batches[:, None], design.batches).repeat(size, axis=0)
    outcomes = np.column_stack([sample(scenario, rng, k, x, len(x)) for k, x in enumerate(means.T)])
    outcomes[rng.random(len(outcomes)) < scenario.attrition] = np.nan
    return outcomes.reshape(len(batches), size, design.arms)


class _Windows:
    """Those of one stretch, whose batches count from 0 here. It fills in their part of `sums`."""

    def __init__(
        self,
        design: Design,
        scenario: Scenario,
        sums: Floats,
        start: int,
        place: Floats,
        outcomes: Floats,
        guess: Floats,
    ) -> None:
        self.design, self.sums, self.start = design, sums, start
        self.place, self.outcomes = place, outcomes
        self.origin, self.delay = np.array(scenario.means[0]), scenario.delay
        self.shares = guess[:, None].repeat(len(place), axis=1)
        self.arm = self._arms(slice(None))

    def settle(self, exact: bool) -> None:
        """Rough probabilities cost far less, and leave few arms for the exact ones to change."""
        done, end, width = 0, len(self.arm), _STRETCH
        while done < end:
            rough = done
            while rough < end:
                gain = self._improve(rough, min(rough + width, end), False)
                rough, width = rough + gain, min(_AHEAD * gain, _STRETCH)
            done += self._improve(done, end, True) if exact else end
        self._add_up(0, end)

    def _improve(self, first: int, last: int, exact: bool) -> int:
        """Returns how many batches from the first are settled."""
        design, number = self.design, self.start + first
        if number < (design.policy.steady_from or 0):
            last = first + 1
        self._add_up(first, last)
        allocator = Allocator(
            replace(design.policy, exact=exact), design.minimize, design.arms, last - first
        )
        allocator.learn(self._known(number + np.arange(last - first)))
        size, window = design.sizes[0], slice(first, last)
        self.shares[:, window] = allocator.allocate(number, size, None, size).shares[0]
        arm = self._arms(window)
        differs = (arm != self.arm[window]).any(axis=1)
        self.arm[window] = arm
        if not differs.any():
            return last - first
        changed = first + int(differs.argmax())
        self._add_up(changed, changed + 1)
        return changed + 1 - first

    def _arms(self, window: slice) -> Ints:
        ends = self.shares[:, window, None].cumsum(axis=0)
        arm: Ints = (self.place[window] * ends[-1] >= ends[:-1]).sum(axis=0)
        return arm

    def rewards(self, window: slice) -> Floats:
        return np.take_along_axis(self.outcomes[window], self.arm[window, :, None], axis=2)[..., 0]

    def _add_up(self, first: int, last: int) -> None:
        arm, reward, width = self.arm[first:last], self.rewards(slice(first, last)), last - first
        known = ~np.isnan(reward)
        cell, arm, reward = (
            (arm * width + np.arange(width)[:, None])[known],
            arm[known],
            reward[known],
        )
        own = self.sums[..., self.start + first : self.start + last + 1]
        for part, values in zip(own, (None, reward, (reward - self.origin[arm]) ** 2), strict=True):
            part[:, 1:] = np.bincount(cell, values, len(part) * width).reshape(-1, width)
        own.cumsum(axis=2, out=own)

    def _known(self, batches: Ints) -> Cells:
        count, total, about_origin = self.sums[:, None, :, np.maximum(batches - self.delay, 0)]
        squares = about_origin - (total - count * self.origin[:, None]) ** 2 / np.maximum(count, 1)
        return Cells(count, total, np.where(squares > _ROUNDING * about_origin, squares, 0))
