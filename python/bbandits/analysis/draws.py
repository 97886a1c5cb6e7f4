"""The randomization tests of a sample whose design is known."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from bbandits.analysis.comparison import Comparison
from bbandits.engine.workers import Workers
from bbandits.inference.estimate import p_value
from bbandits.inference.inversion import Inference
from bbandits.inference.randomization import DEFAULT_DRAWS, joint_test
from bbandits.inference.randomization_intervals import contrast_tests
from bbandits.inference.sequential import Looks, repeated_z
from bbandits.model.contrasts import Contrasts
from bbandits.model.design import Design
from bbandits.model.experiment import Experiment, Mechanism
from bbandits.model.record import Record
from bbandits.model.sample import Sample

# So many draws should lie beyond the smallest p-value that must be able to pass. With fewer, the
# luck of the draws would cost power.
_DRAWS_IN_THE_TAIL = 10
# Rough seconds of one core: for each cell and for each shuffled unit in a draw, and for each batch
# of a test. An interval takes so many more rounds of draws.
_CELL, _UNIT, _BATCH, _FOR_AN_INTERVAL = 6e-7, 3e-8, 5e-3, 5
_LONG = 30


def default_draws(tests: int, level: float) -> int:
    """Enough for the smallest of so many p-values to pass Holm's adjustment."""
    needed = _DRAWS_IN_THE_TAIL * tests / (1 - level / 100)
    return max(DEFAULT_DRAWS, 1000 * math.ceil(round(needed / 1000, 6)) - 1)


@dataclass(frozen=True, eq=False)
class Draws:
    experiment: Experiment
    mechanism: Mechanism
    draws: int
    seed: int
    workers: Workers
    stationary: bool = False

    @property
    def sample(self) -> Sample:
        return self.experiment.sample

    @cached_property
    def _replay(self) -> tuple[Design, Record]:
        return self.experiment.replay(self.mechanism)

    def is_long(self, pairs: int) -> bool:
        """Whether the tests of so many pairs, with their intervals, may take a minute."""
        sample = self.sample
        per_draw = _CELL * math.prod(sample.shape)
        if not sample.scale.binary:
            per_draw += _UNIT * sample.sizes.sum() * 2 / len(sample.arms)
        draws = self.draws + _FOR_AN_INTERVAL * min(self.draws, 1000)
        return bool(pairs * (draws * per_draw + _BATCH * len(sample.batches)) > _LONG)

    def of_contrasts(self, comparison: Comparison) -> Inference:
        """A pair that has an arm without outcomes, or outcomes that do not vary, gets no draws."""
        ols, arms = comparison.ols, self.sample.by_arm
        varies = np.isfinite(ols.z)
        if self.sample.scale.binary:
            both = arms[comparison.contrasts.arms].pooled()
            varies = (both.total > 0) & (both.total < both.count)
        tested = varies & np.isfinite(ols.estimate) & ~comparison.withheld
        found = np.full((len(Inference._fields), len(tested)), np.nan)
        if tested.any():
            own, (design, record) = comparison.contrasts[tested], self._replay
            pairs = Contrasts(self.mechanism.arms[own.arms], own.weights)
            settings = comparison.null, comparison.level, self.draws, self.seed, self.workers
            found[:, tested] = contrast_tests(design, record, pairs, *settings, self.stationary)
        tests = Inference(*found)
        tests = comparison.in_rewards(tests.only_where(np.isfinite(tests.estimate)))
        return tests._replace(
            estimate=np.where(tested, tests.estimate, comparison.inference.estimate)
        )

    def joint(self, interim: Looks | None) -> tuple[float, float]:
        """The p-value of the test that no arm changes any outcome, and its statistic's root."""
        test = joint_test(*self._replay, self.draws, self.seed, self.workers)
        p = np.array(test.p)
        if interim is not None:
            elapsed = self.sample.batches_seen / interim.planned
            constant = -special.ndtri(p / 2) * elapsed ** (0.5 - interim.shape)
            p = p_value(repeated_z(constant, *interim))
        return float(p), math.sqrt(test.statistic)
