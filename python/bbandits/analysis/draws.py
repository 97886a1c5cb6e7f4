"""The randomization tests of a sample whose design is known."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bbandits.analysis.comparison import Comparison
from bbandits.arrays import Bools, Floats
from bbandits.engine.workers import Workers
from bbandits.inference.constants import DRAWS_IN_THE_TAIL
from bbandits.inference.inversion import Inference
from bbandits.inference.randomization import DEFAULT_DRAWS, joint_test
from bbandits.inference.randomization_intervals import outcome_tests
from bbandits.inference.sequential import Looks
from bbandits.model.contrasts import Contrasts
from bbandits.model.design import Design
from bbandits.model.experiment import Experiment, Mechanism
from bbandits.model.record import Analysed, Record
from bbandits.model.sample import Sample


def default_draws(tests: int, level: float) -> int:
    """Enough for the smallest of so many p-values to pass Holm's adjustment."""
    needed = DRAWS_IN_THE_TAIL * tests / (1 - level / 100)
    return max(DEFAULT_DRAWS, 1000 * math.ceil(round(needed / 1000, 6)) - 1)


class Drawn(NamedTuple):
    """The arrays are outcomes x pairs."""

    inferences: list[Inference]
    stepdown: Floats  # the p-values, adjusted over all of them
    at_floor: Bools  # no draw was as large, so the p-value is a bound


class SharpNull(NamedTuple):
    """The randomization test that no arm changes any outcome."""

    p: float = math.nan
    z: float = math.nan
    draws: int = 0
    at_floor: bool = False


@dataclass(frozen=True, eq=False)
class Draws:
    experiment: Experiment
    mechanism: Mechanism
    draws: int
    seed: int
    workers: Workers
    stationary: bool = False
    stop_early: bool = True  # whether a plainly large p-value gets fewer draws

    @property
    def sample(self) -> Sample:
        return self.experiment.sample

    @cached_property
    def replay(self) -> tuple[Design, Record]:
        """With the units, so that any outcome of theirs can be tested."""
        return self.experiment.replay(self.mechanism, with_units=True)

    def analysed(self, sample: Sample, null: float = 0.0) -> Analysed:
        raw, part, order = sample.raw, sample.part, np.argsort(sample.batch, kind="stable")
        is_first = raw.outcome is self.sample.outcome
        part = None if part is None else part[order]
        return Analysed(raw.outcome[order], raw.scale.binary, is_first, part, null)

    def _is_plain(self, samples: Sequence[Sample]) -> bool:
        """Whether they are the first outcome as it is, of which cells may be enough."""
        return len(samples) == 1 and samples[0].outcome is self.sample.outcome

    @cached_property
    def _plain_replay(self) -> tuple[Design, Record]:
        return self.experiment.replay(self.mechanism)

    def of_contrasts(self, comparisons: Sequence[Comparison]) -> Drawn:
        """The same pairs for each outcome, from one set of draws."""
        first, tested = comparisons[0], np.array([_has_a_test(x) for x in comparisons])
        found, needed = np.full((len(Inference._fields) + 2, *tested.shape), np.nan), tested.any(0)
        if needed.any():
            own = first.contrasts[needed]
            pairs = Contrasts(self.mechanism.arms[own.arms], own.weights)
            is_plain = self._is_plain([x.sample for x in comparisons])
            design, record = self._plain_replay if is_plain else self.replay
            outcomes = None if is_plain else [self.analysed(x.sample, x.null) for x in comparisons]
            settings = self.draws, self.seed, self.workers, self.stationary, self.stop_early
            family = outcome_tests(
                design, record, outcomes, pairs, first.level, *settings, first.null
            )
            found[..., needed] = (
                *np.array(family.inferences).swapaxes(0, 1),
                family.stepdown,
                family.at_floor,
            )
        *fields, stepdown, at_floor = np.where(tested, found, np.nan)
        inferences = []
        for comparison, own, row in zip(
            comparisons, tested, np.swapaxes(fields, 0, 1), strict=True
        ):
            tests = comparison.in_rewards(Inference(*row).only_where(np.isfinite(row[0])))
            if not own.all():
                estimate = np.where(own, tests.estimate, comparison.inference.estimate)
                tests = tests._replace(estimate=estimate)
            inferences.append(tests)
        return Drawn(inferences, stepdown, at_floor == 1)

    def joint(self, sample: Sample, interim: Looks | None) -> SharpNull:
        is_plain = self._is_plain([sample])
        design, record = self._plain_replay if is_plain else self.replay
        outcome = None if is_plain else self.analysed(sample)
        # It is one test, and needs none of the further draws that an adjustment would.
        draws = min(self.draws, DEFAULT_DRAWS) if self.stop_early else self.draws
        test = joint_test(design, record, draws, self.seed, self.workers, outcome, self.stop_early)
        p = np.array(test.p)
        if interim is not None:
            p = interim.repeated_p(p, self.sample.batches_seen)
        return SharpNull(float(p), math.sqrt(test.statistic), self.draws, test.at_floor)


def _has_a_test(comparison: Comparison) -> Bools:
    """A pair that has an arm without outcomes, or outcomes that do not vary, gets no draws."""
    ols, raw = comparison.ols, comparison.sample.raw
    varies = np.isfinite(ols.z)
    if raw.scale.binary:
        both = raw.by_arm[comparison.contrasts.arms].pooled()
        varies = (both.total > 0) & (both.total < both.count)
    return varies & np.isfinite(ols.estimate) & ~comparison.withheld
