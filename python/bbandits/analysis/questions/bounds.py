"""Between which values does each effect lie, whatever the missing outcomes are like?"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from bbandits.analysis.adjusted import by_size
from bbandits.analysis.attrition import Attrition
from bbandits.analysis.beside import compared, only
from bbandits.analysis.comparison import Comparison
from bbandits.analysis.families import coded_names
from bbandits.analysis.inquiry import Inquiry
from bbandits.analysis.questions.base import Question
from bbandits.analysis.questions.missing import MissingOutcomes
from bbandits.analysis.tables import by_contrast, named_table
from bbandits.arrays import Floats, Ints, ratio
from bbandits.errors import Code, InputError
from bbandits.inference.bounds import Arm, lee_bounds, level_for_the_effect
from bbandits.inference.constants import UNITS_FOR_A_LEVEL
from bbandits.inference.inversion import Inference
from bbandits.io.journal import Entry, Interval, JournalTable, Number, decimals_for
from bbandits.model.sample import Sample
from bbandits.progress import checkpoint
from bbandits.result import Stored
from bbandits.text import number, wrapped

COLUMNS = ("lower_bound", "upper_bound", "lower", "upper")
_MOST_ARMS_UNASKED = 12  # each takes two passes over all the rows
_ABOUT = (
    "The bounds are for those whose outcome would be known in either arm. They assume that an arm "
    "makes people either leave or stay, and never some the one and some the other. The "
    "interval is Imbens and Manski's, for the effect."
)


class Bounds(Question):
    @cached_property
    def each(self) -> list[Attrition]:
        """The outcomes of which some are missing, or else the first."""
        missing = self.earlier(MissingOutcomes)
        return missing.incomplete or missing.each[:1]

    def applies(self) -> bool:
        if self.options.bounds:
            return True
        return any(x.differs for x in self.each) and not any(
            x.lacks_probabilities for x in self.each
        )

    def check(self) -> None:
        if any(x.lacks_probabilities for x in self.each):
            raise InputError(
                "bounds needs probabilities() also for the units whose outcome is missing",
                Code.BAD_DATA,
            )

    @property
    def is_shown(self) -> bool:
        return self.options.bounds or len(self.sample.arms) <= _MOST_ARMS_UNASKED

    def answer(self) -> None:
        self.family = self.inquiry.against_reference
        if len(self.inquiry.outcomes) > 1:
            self.family = self.family.for_outcomes([x.outcome.name for x in self.each])
        if self.is_shown:
            rows = np.concatenate([self._of(x) for x in self.each])
            self.bounds, self.trimmed = rows[:, :4], rows[:, 4]

    def _of(self, attrition: Attrition) -> Floats:
        """A row for each arm but the reference: COLUMNS, and the share that is trimmed."""
        units, response = self.experiment.units, compared(self.method, attrition.response)
        method, due = self.method.of_outcome(attrition.outcome), attrition.is_due
        y, is_averaged = self._outcome(attrition, method.inquiry), method.overall_estimand.averaged
        arm, pairs = units.members(attrition.response.arm), response.contrasts.arms.T
        rows, scale = np.full((len(pairs), 5), np.nan), attrition.scale
        for j, pair in enumerate(pairs):
            checkpoint()
            weight = self._weights(only(response, j, is_averaged[j]))
            people = [np.flatnonzero((arm == k) & due & (weight > 0)) for k in pair]
            arms = [Arm(y[own], weight[own] / weight[own].sum()) for own in people]
            if not (known := sorted(x.known for x in arms))[0] > 0:
                continue
            lower, upper = lee_bounds(*arms)
            errors = [self._error(people, x.scores, attrition) for x in (lower, upper)]
            errors = [only(x, j, is_averaged[j]) for x in errors]
            values = np.array([lower.value, upper.value])
            limits = self._limits(values, errors, only(method.overall, j, is_averaged[j]))
            if self._adjusts_scores(attrition):
                values = np.sort(values + [x.inference.estimate[0] for x in errors])
            row = np.array([*values, np.minimum(limits, values)[0], np.maximum(limits, values)[1]])
            most = scale.unit if scale.binary else np.inf
            rows[j] = *row.clip(-most, most), round(1 - known[0] / known[1], 12)
        return rows

    def _adjusts_scores(self, attrition: Attrition) -> bool:
        """Whether the covariates take noise off the bounds, and do not enter the trimming."""
        is_raw = attrition.scale.binary or self.options.cluster_weights == "size"
        return is_raw and self.inquiry.covariates is not None

    def _outcome(self, attrition: Attrition, own: Inquiry) -> Floats:
        """An amount less its batch's level and its covariates' part, which no arm changes.

        That leaves the effect as it is, and less to trim. Two values are best left as two.
        """
        units, y, sample = self.experiment.units, attrition.outcome.values, attrition.sample
        if attrition.scale.binary:
            return y
        if self.options.cluster_weights != "size" and (part := own.sample.part) is not None:
            y = y - units.members(part) * sample.scale.unit
        return np.asarray(y - units.members(_levels(sample)[sample.batch]) * sample.scale.unit)

    def _weights(self, response: Comparison) -> Floats:
        """Each person's. The pair's arms give a batch or stratum the same, so drift cancels."""
        units, sample = self.experiment.units, response.sample
        of_batch = np.nan_to_num(response.weights[:, 0])
        if self.method.by_probabilities:
            assert self.experiment.probabilities is not None
            per_unit = (of_batch / np.maximum(sample.sizes, 1))[sample.batch]
            weight = per_unit / np.fmax(self.experiment.probabilities.received, 1e-100)
        else:
            count = sample.history.cells.count[..., 0]
            sizes = count.sum(axis=2, keepdims=True)
            used = sizes * count[..., response.contrasts.arms[:, 0]].all(axis=2, keepdims=True)
            cells = ratio(used, count * used.sum(axis=1, keepdims=True))
            if not sample.by_stratum:  # a batch's strata may be pooled, if one lacks an arm
                pooled = ratio(1.0, count.sum(axis=1, keepdims=True))
                cells = np.where((used == sizes).all(axis=1, keepdims=True), cells, pooled)
            weight = np.nan_to_num(cells * of_batch[:, None, None]).ravel()[sample.place]
        if units.clusters and self.options.cluster_weights != "size":
            weight = weight / units.sizes()
        return units.members(weight) * (1.0 if units.weight is None else units.weight)

    def _error(
        self, people: list[Ints], scores: tuple[Floats, Floats], attrition: Attrition
    ) -> Comparison:
        """The two arms' difference in the scores, which is how far a bound is off."""
        values = np.where(attrition.is_due, 0.0, np.nan)
        values[people[0]], values[people[1]] = scores
        sample = self.inquiry.unadjusted(attrition.outcome.name, values)
        sample = replace(sample, scale=replace(sample.scale, binary=False))
        if self._adjusts_scores(attrition):
            of_pair = np.full(len(values), np.nan)  # the other arms' zeros would flatten the slopes
            of_pair[people[0]], of_pair[people[1]] = scores
            fitted = self.inquiry.about(sample.name, of_pair).sample
            if (part := fitted.part) is not None:
                sample = sample.less(part * fitted.scale.unit / sample.scale.unit)
        elif self.options.cluster_weights == "size":
            sample = by_size(sample, self.experiment.units.sizes())
        return compared(self.method, sample)

    def _limits(self, bounds: Floats, errors: list[Comparison], untrimmed: Comparison) -> Floats:
        """The bounds enclose the untrimmed difference, so their limits reach at least as far.

        That matters for rare events, of which an arm's scores may show none.
        """

        def tested(comparison: Comparison) -> Inference:
            return comparison.anytime() if self.options.anytime else comparison.inference

        se = np.fmax(*(tested(x).se[0] for x in errors))
        level = level_for_the_effect(bounds[1] - bounds[0], se, self.options.level)
        below, above, plain = (tested(replace(x, level=level)) for x in (*errors, untrimmed))
        lower, upper = bounds[0] + below.lower[0], bounds[1] + above.upper[0]
        return np.array([np.fmin(lower, plain.lower[0]), np.fmax(upper, plain.upper[0])])

    def lines(self) -> Iterator[str]:
        if not self.is_shown:
            return
        names = coded_names(self.sample.arms)
        yield wrapped(f"Lee's bounds on the differences from arm {names[self.inquiry.reference]}")
        del names[self.inquiry.reference]
        header = ["Arm", "Trimmed", "Lower bound", "Upper bound"]
        header += [f"[{self.options.level:g}% conf.", "interval]"]
        rows = [
            [number(round(share, 3), 3), *map(number, row)]
            for share, row in zip(self.trimmed, self.bounds, strict=True)
        ]
        yield named_table(header, names, rows, self.family.subgroups)
        yield wrapped(_ABOUT)

    def notes(self) -> Iterator[str]:
        if not self.is_shown:
            yield "The option bounds shows how far the missing outcomes could move each effect."
        elif np.isnan(self.bounds).any():
            yield (
                "A bound or its limit is missing where the two arms share no batch with known "
                "outcomes, or where those that are left after trimming do not vary."
            )

    def remarks(self) -> Iterator[str]:
        if self.is_shown:
            yield "A further table bounds the effects for missing outcomes (Lee 2009)."

    def stored(self) -> dict[str, Stored]:
        return {"bounds": by_contrast(self.family, self.bounds, COLUMNS)} if self.is_shown else {}

    def journal(self) -> dict[str, JournalTable]:
        if not self.is_shown:
            return {}
        family, rows = self.family, list[list[Entry]]()
        by_outcome = [np.split(x, len(self.each)) for x in (self.bounds, self.trimmed)]
        for k, (bounds, trimmed) in enumerate(zip(*by_outcome, strict=True)):
            decimals = decimals_for((bounds[:, 3] - bounds[:, 2]) / 4)
            rows += [[name] for name in family.subgroups[k : k + 1]]
            for name, share, row in zip(family.names, trimmed, bounds, strict=True):
                both = (Number(bound, decimals) for bound in row[:2])
                rows.append([name, Number(share), *both, Interval(row[2], row[3], decimals)])
        header = ["Arm", "Share trimmed", "Lower bound", "Upper bound"]
        note = (
            f"Each arm is compared with arm {self.sample.arms.names[self.inquiry.reference]}. Of "
            "the two, the one with more known outcomes is trimmed from above and from below (Lee "
            f"2009), and both give each batch the same weight. {_ABOUT}"
        )
        header.append(f"{self.options.level:g}% interval")
        return {"bounds": JournalTable(header, rows, (), note, title="Bounds for missing outcomes")}


def _levels(sample: Sample) -> Floats:
    """Each batch's mean, taken together with its neighbours' where it has too few outcomes."""
    period, seen = np.zeros(len(sample.sizes), np.intp), 0.0
    left = sample.sizes[::-1].cumsum()[::-1]
    for batch in range(1, len(period)):
        seen += sample.sizes[batch - 1]
        begins = min(seen, left[batch]) >= UNITS_FOR_A_LEVEL
        period[batch], seen = period[batch - 1] + begins, 0.0 if begins else seen
    totals = np.bincount(period, sample.cells.total.sum(axis=1))
    return np.asarray((totals / np.bincount(period, sample.sizes))[period])
