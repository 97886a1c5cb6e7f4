"""What is each arm's mean, and how likely is it to be the best?"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from bbandits.analysis.families import coded_names
from bbandits.analysis.figures import (
    arm_colours,
    by_name,
    intervals,
    legend_names,
    lines,
    over_time,
)
from bbandits.analysis.questions.base import Question
from bbandits.analysis.tables import INTERVAL, by_arm, named_table
from bbandits.analysis.weighting import effective_history
from bbandits.arrays import Floats, ratio
from bbandits.figures.spec import Figure, Panel
from bbandits.inference.arm_table import ArmTable
from bbandits.io.journal import Entry, Number
from bbandits.result import Matrix, Stored
from bbandits.text import number

_ARMS = ("code", "units", "share", "mean", "prob_best")
_EVALUATION = (
    "optimal_mean", "optimal_reward", "actual_reward_mean", "actual_reward",
    "uniform_reward_mean", "uniform_reward",
)  # fmt: skip


class ArmMeans(Question):
    @cached_property
    def table(self) -> ArmTable:
        experiment, sample = self.experiment, self.sample
        pooled, history = self.options.variance == "published", sample.history
        if experiment.logged and self.inquiry.why_not_bols and not pooled:
            history = effective_history(sample, experiment.logged)
        return ArmTable(history, sample.scale, experiment.minimize, experiment.prior, pooled)

    @cached_property
    def limits(self) -> tuple[Floats, Floats]:
        return self.table.intervals(self.options.level, self.inquiry.looks)

    @property
    def title(self) -> str:
        if self.table.pooled:
            return "The arms' means over all their units"
        if self.experiment.logged and self.inquiry.why_not_bols:
            return "The arms' means, adjusted for the batches and the probabilities"
        strata = " and strata" if self.sample.strata else ""
        return f"The arms' means, adjusted for the batches{strata}"

    @property
    def rewards(self) -> tuple[float, float, float]:
        """The mean of the best arm alone, of the experiment, and of an equal split."""
        scale, everyone = self.sample.scale, self.sample.by_arm.pooled()
        best = (np.nanmin if self.experiment.minimize else np.nanmax)(self.table.means)
        actual = scale.origin + scale.unit * everyone.mean
        return float(best), float(actual), self.table.gain.equal_split

    def lines(self) -> Iterator[str]:
        units = self.sample.by_arm.count
        columns = {
            "Clusters" if self.experiment.units.clusters else "Units": [f"{n:,.0f}" for n in units],
            "Share": [f"{share:.3f}" for share in units / units.sum()],
            "Mean": list(map(number, self.table.means)),
            f"[{self.options.level:g}% conf.": list(map(number, self.limits[0])),
            "interval]": list(map(number, self.limits[1])),
            # The probability's error is absolute.
            "P(best)": list(map(number, self.table.probability_best.round(4))),
        }
        yield self.title
        rows = list(zip(*columns.values(), strict=True))
        yield named_table(["Arm", *columns], coded_names(self.sample.arms), rows)
        best, actual, equal = map(number, self.rewards)
        yield f"Mean reward {actual} (equal split {equal}, best arm alone {best})"

    def footer(self, decimals: int) -> Iterator[Sequence[Entry]]:
        yield ["Mean of the reference", Number(self.table.means[self.inquiry.reference], decimals)]

    def stored(self) -> dict[str, Stored]:
        sample, arms = self.sample, self.sample.arms
        units, best = sample.by_arm.count, self.table.probability_best
        pooled = sample.scale.origin + sample.scale.unit * ratio(sample.by_arm.total, units)
        evaluation = np.outer(self.rewards, [1, units.sum()])
        return {
            "means": by_arm(arms, INTERVAL, self.table.means, *self.limits),
            "arm_table": by_arm(arms, _ARMS, arms.codes, units, units / units.sum(), pooled, best),
            "prob_best": by_arm(arms, ["prob_best"], best),
            "reward_evaluation": Matrix(evaluation.reshape(-1, 1), _EVALUATION, ["reward"]),
        }

    def figures(self) -> dict[str, Figure]:
        sample = self.sample
        means = Panel(intervals({"": (self.table.means, *self.limits)}, arm_colours(self.inquiry)))
        note = f"{self.title}, with {self.options.level:g}% intervals."
        looks, best = self.table.probability_best_by_batch()
        x = np.searchsorted(np.flatnonzero(sample.sizes), looks - 1).astype(float)
        chances = lines(best, legend_names(sample), self.inquiry.standing, x)
        by_batch = over_time(sample, "Probability of being best")
        return {
            "Means": by_name(sample.arms.names, [means], f"Mean of {sample.name}", note),
            "ProbBest": replace(by_batch, panels=[chances], xtitle="After batch", yrange=(0, 1)),
        }
