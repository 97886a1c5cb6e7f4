"""What is each arm's mean, and how likely is it to be the best?"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from bbandits.analysis.arm_means import arm_table, timely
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
from bbandits.analysis.tables import INTERVAL, LEADERS, MOST_SHOWN, by_arm, named_table
from bbandits.arrays import Floats, Ints, ratio
from bbandits.figures.spec import Figure, Panel
from bbandits.inference.arm_table import ArmTable
from bbandits.io.journal import Entry, Number, decimals_for
from bbandits.model.sample import Sample
from bbandits.result import Matrix, Stored
from bbandits.text import number, plural, wrapped

_ARMS = ("code", "units", "share", "mean", "prob_best")
_EVALUATION = (
    "optimal_mean", "optimal_reward", "actual_reward_mean", "actual_reward",
    "uniform_reward_mean", "uniform_reward",
)  # fmt: skip
_WORTH_EXPLAINING = 0.5  # of an estimate's standard error, as a gap between the two tables


class ArmMeans(Question):
    @cached_property
    def timely(self) -> Sample:
        return timely(self.inquiry)

    @cached_property
    def table(self) -> ArmTable:
        return arm_table(self.method, self.timely)

    @cached_property
    def limits(self) -> tuple[Floats, Floats]:
        return self.table.intervals(self.options.level, self.inquiry.looks)

    @property
    def title(self) -> str:
        table, several = self.table, len(self.inquiry.outcomes) > 1
        title = f"The arms' means{f' of {self.sample.name}' * several}"
        adjusted = {
            "batches": not table.pooled,
            "probabilities": table.scores,
            "strata": self.sample.strata and not (table.pooled or table.scores),
            "covariates": self.inquiry.r2,
        }
        *first, last = [name for name, is_used in adjusted.items() if is_used] or [""]
        if table.pooled:
            title += " over all their units"
        if first:
            last = f"{', '.join(first)} and {'the ' * (last == 'probabilities')}{last}"
        return f"{title}, adjusted for the {last}" if last else title

    @property
    def rewards(self) -> tuple[float, float, float]:
        """The mean of the best arm alone, of the experiment, and of an equal split."""
        best = (np.nanmin if self.experiment.minimize else np.nanmax)(self.table.means)
        raw = self.timely.raw
        actual = raw.scale.origin + raw.scale.unit * float(raw.by_arm.pooled().mean)
        return float(best), actual, self.table.gain.equal_split

    @cached_property
    def shown(self) -> Ints:
        """Of many arms, the short report has the leaders and the reference."""
        arms = len(self.sample.arms)
        if self.options.is_detailed or arms <= MOST_SHOWN:
            return np.arange(arms)
        means = self.table.means if self.experiment.minimize else -self.table.means
        return np.union1d(np.argsort(means, kind="stable")[:LEADERS], [self.inquiry.reference])

    def lines(self) -> Iterator[str]:
        units, names = self.sample.by_arm.count, coded_names(self.sample.arms)
        columns = {
            "Clusters" if self.experiment.units.clusters else "Units": [f"{n:,.0f}" for n in units],
            "Share": [f"{share:.3f}" for share in units / units.sum()],
            "Mean": list(map(number, self.table.means)),
            f"[{self.options.level:g}% conf.": list(map(number, self.limits[0])),
            "interval]": list(map(number, self.limits[1])),
            # The probability's error is absolute.
            "P(best)": list(map(number, self.table.probability_best.round(4))),
        }
        yield wrapped(self.title)
        rows = [[column[k] for column in columns.values()] for k in self.shown]
        yield named_table(["Arm", *columns], [names[k] for k in self.shown], rows)
        if len(rows) < len(names):
            yield f"These are the leaders and the reference; detail shows all {len(names):,} arms."
        best, actual, equal = map(number, self.rewards)
        yield f"Mean reward {actual} (equal split {equal}, best arm alone {best})"
        if self.disagreement:
            yield wrapped(self.disagreement)

    @cached_property
    def disagreement(self) -> str:
        """Why a difference of two means is not the estimate of it, where a reader would notice."""
        reference, means, tests = self.inquiry.reference, self.table.means, self.method.reported
        contrasts = self.inquiry.family.contrasts
        if contrasts.strata is not None or self.inquiry.within_clusters or self.table.pooled:
            return ""
        implied = contrasts.of(means)
        gaps = np.nan_to_num(ratio(np.abs(implied - tests.estimate), tests.se))
        if self.method.comparison is self.method.overall:
            others = contrasts.arms[0]
            rebuilt = means[reference] + tests.estimate
            gaps += (rebuilt < self.limits[0][others]) | (rebuilt > self.limits[1][others])
        if gaps.max() <= _WORTH_EXPLAINING:
            return ""
        if self.timely is not self.sample:
            reason = "the means leave out the late batches"
        elif self.method.name == "ols":
            reason = "OLS ignores the batches"
        else:
            reason = (
                "an estimate counts most the batches that had many units in the arms it compares, "
                "whereas the means come from one fit to all arms and batches"
            )
        k, family = int(gaps.argmax()), self.inquiry.family
        return (
            f"The arms' means do not differ exactly by the estimates, since {reason}. For "
            f"{family.heading.lower()} {family.labels[k]} they give {number(implied[k])}, and the "
            f"estimate is {number(tests.estimate[k])}. Cite the estimate, which has the test."
        )

    def notes(self) -> Iterator[str]:
        sample, end = self.sample, self.timely.batches_so_far
        if self.timely is not sample:
            assigned = sample.assigned.sum(axis=(1, 2)) * (sample.sizes > 0)
            late, others = (sample.sizes[x].sum() / assigned[x].sum() for x in np.s_[end:, :end])
            count = sample.batches_seen - self.timely.batches_seen
            yield (
                f"Only {late:.0%} of the outcomes are known in the last "
                f"{plural(count, 'batch').removeprefix('1 ')}, and {others:.0%} in the others. "
                "Successes often come in first, so the arms' means and P(best) rest on the others."
            )

    def remarks(self) -> Iterator[str]:
        yield self.disagreement
        yield from self.notes()

    def footer(self, decimals: int) -> Iterator[Sequence[Entry]]:
        inquiry, reference = self.inquiry, self.inquiry.reference
        means = [Number(self.table.means[reference], decimals)]
        for outcome in inquiry.outcomes[1:]:
            method = self.method.of_outcome(outcome)
            own = max(decimals_for(method.reported.se), 3 * method.inquiry.raw.scale.zero_one)
            means.append(Number(arm_table(method, timely(method.inquiry)).means[reference], own))
        yield ["Mean of the reference", *means]

    def stored(self) -> dict[str, Stored]:
        sample, arms = self.sample.raw, self.sample.arms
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
