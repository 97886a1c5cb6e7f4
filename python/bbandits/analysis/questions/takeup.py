"""What did each arm do for those who took it up?"""

import math
from collections.abc import Iterator

import numpy as np

from bbandits.analysis.anderson_rubin import Instrumented
from bbandits.analysis.estimand import Estimand
from bbandits.analysis.families import coded_names
from bbandits.analysis.inquiry import Inquiry
from bbandits.analysis.questions.base import Question
from bbandits.analysis.tables import (
    TABLE,
    by_contrast,
    listed,
    named_table,
    table_of_tests,
)
from bbandits.arrays import Bools, Floats
from bbandits.errors import Code, InputError
from bbandits.inference.inversion import Inference
from bbandits.inference.multiplicity import adjusted
from bbandits.inference.takeup import EffectOfTakeup
from bbandits.io.column import Column
from bbandits.io.journal import Entry, Interval, JournalTable, Number, decimals_for, p_entry
from bbandits.io.outcomes import Coding, Outcome, read_outcome
from bbandits.progress import checkpoint
from bbandits.result import Stored
from bbandits.text import number, wrapped

_NEEDS = "takeup() needs 1 for those who took a treatment up, and 0 for the rest"


class Takeup(Question):
    def applies(self) -> bool:
        return self.options.takeup is not None

    def check(self) -> None:
        assert self.options.takeup is not None
        units = self.experiment.units
        self.name, values, notes = self._read(self.options.takeup)
        self.values, self.said = values[units.rows], list(notes)
        covariates = self.inquiry.covariates
        if covariates and self.name in covariates.variables:
            raise InputError(
                f"covariates() must be known before assignment, and {self.name} is the take-up"
            )
        if self.name == units.outcome.name:
            raise InputError(f"takeup() must be another variable than the outcome, {self.name}")
        known = units.outcome.known & ~np.isnan(self.values)
        if not known.any():
            raise InputError(f"{self.name} is missing wherever the outcome is known", Code.BAD_DATA)
        arm = units.cell % len(units.arms)
        self._fill_arms_without_an_offer(arm)
        distinct = np.unique(self.values[units.outcome.known & ~np.isnan(self.values)])
        if len(distinct) < 2:
            raise InputError(
                f"{self.name} is {distinct[0]:g} for everyone, so no arm changed the take-up",
                Code.BAD_DATA,
            )
        if len(distinct) == 2 and 0 not in distinct:
            raise InputError(
                f"{self.name} holds {distinct[0]:g} and {distinct[1]:g}, but {_NEEDS}",
                Code.BAD_DATA,
            )
        self.is_amount = distinct.tolist() != [0, 1]
        if len(distinct) > 2 and np.isin(distinct, units.arms.codes).all():
            own = self.values == units.arms.codes[arm]
            if (own | (self.values == units.arms.codes[self.inquiry.reference]))[
                known
            ].mean() > 0.9:
                raise InputError(
                    f"{self.name} seems to hold the arm that a unit received, but {_NEEDS}",
                    Code.BAD_DATA,
                )

    def _read(self, name: str) -> Outcome:
        """As an outcome is, with yes and no and with missing(); but success() is the outcome's."""
        coding = getattr(self.options, "coding", Coding())._replace(success=None)
        try:
            read = read_outcome(self.experiment.units.table, name, coding)
        except InputError as error:
            cause, _, advice = str(error).rpartition("; ")
            if "success(" not in advice:
                raise
            raise InputError(f"{cause}; {_NEEDS}", error.code) from None
        return read._replace(notes=tuple(x for x in read.notes if "success(" not in x))

    def _fill_arms_without_an_offer(self, arm: Floats) -> None:
        """Files often leave take-up blank in an arm that had nothing to take up."""
        arms = self.sample.arms
        is_blank = np.bincount(arm[~np.isnan(self.values)], minlength=len(arms)) == 0
        is_blank &= self.sample.by_arm.count > 0
        if is_blank.any():
            self.values = np.where(is_blank[arm], 0.0, self.values)
            names = listed([arms.names[k] for k in np.flatnonzero(is_blank)])
            self.said.append(f"{self.name} is blank throughout arm {names}, and counts as 0 there.")

    def answer(self) -> None:
        inquiry, units, lacking = self.inquiry, self.experiment.units, np.isnan(self.values)
        groups = inquiry.within_clusters.members if inquiry.within_clusters else [None]
        panels = [(outcome, among) for outcome in inquiry.outcomes for among in groups]
        self.left_out = units.count(lacking & units.has_an_outcome)
        # The main table tests that the arm has no effect, and so that take-up has none.
        self.is_main_test = not (self.left_out or self.options.test_value)
        self.effects: list[EffectOfTakeup] = []
        stages = []
        for method, (outcome, among) in zip(self.method.each, panels, strict=True):
            own, takeup = self._both(method.inquiry, outcome, among)
            stage = inquiry.on(takeup.sample).comparison(inquiry.family, method.by_probabilities)
            first, is_averaged = stage.inference, method.estimand.averaged
            if is_averaged.any():
                average = Estimand(stage, "average").average.inference
                first = Inference(*np.where(is_averaged, average, first))
            stages.append(first)
            instrumented = Instrumented(method, own.sample, takeup.sample)
            for k, p in enumerate(method.reported.p):
                checkpoint()
                has_one = abs(first.estimate[k]) > 0
                p = p if self.is_main_test or np.isnan(p) else None
                self.effects.append(instrumented.effect(k, p) if has_one else EffectOfTakeup())
        self.first_stage = Inference(*np.concatenate(stages, axis=1))
        estimate, p, lower, upper = np.array([x[:4] for x in self.effects]).T
        tests = Inference.from_interval(estimate, p, p, lower, upper, self.options.level)
        self.tests = tests._replace(se=np.where(np.isfinite(tests.se), tests.se, np.nan), p=p)
        rates = inquiry.unadjusted(self.name, np.where(units.outcome.known, self.values, np.nan))
        self.rates = rates.scale.origin + rates.scale.unit * rates.by_arm.mean
        self.rates[rates.by_arm.count == 0] = np.nan
        del self.values

    def _both(self, own: Inquiry, outcome: Column, among: Bools | None) -> tuple[Inquiry, Inquiry]:
        """The outcome and the take-up, of the people for whom both are known."""
        if self.left_out:
            values = np.where(np.isnan(self.values), np.nan, outcome.values)
            own = self.inquiry.about(outcome.name, values, among)
        values = np.where(outcome.known, self.values, np.nan)
        return own, self.inquiry.about(self.name, values, among)

    @property
    def _adjusted(self) -> Floats:
        if self.is_main_test:
            return np.where(np.isnan(self.tests.p), np.nan, self.method.table.adjusted)
        return self._holm(self.tests.p)

    def _holm(self, p: Floats) -> Floats:
        return adjusted(p, self.inquiry.mcompare.replace("stepdown", "holm"))

    @property
    def _title(self) -> str:
        return (
            f"Effects of one more unit of {self.name}"
            if self.is_amount
            else (f"Effects on those who took up ({self.name})")
        )

    @property
    def _about(self) -> str:
        return (
            "These are the effects on those whose take-up the arm changed. They assume that the "
            "arm acts through take-up alone, and moves it in one direction. The intervals are "
            "Anderson and Rubin's, which hold however low the take-up."
        )

    def lines(self) -> Iterator[str]:
        inquiry, family = self.inquiry, self.inquiry.rows
        yield wrapped(f"{self._title}, by {self.method.title}")
        at_floor = self.method.at_floor & np.isfinite(self.tests.p) & self.is_main_test
        yield table_of_tests(inquiry, family, self.tests, self._adjusted, at_floor)
        yield from map(wrapped, [*self._on_unbounded(), self._about])
        yield ""
        yield wrapped(f"First stage: differences in {self.name}")
        own, stage = inquiry.by_subgroup, self.first_stage
        names = list(own.names)
        if own.reference is not None:
            names = coded_names(self.sample.arms)
            del names[own.reference]
        columns = np.column_stack([stage.estimate, stage.se, stage.p])[: len(own.contrasts)]
        rows = [list(map(number, row)) for row in columns]
        yield named_table(
            [own.heading, "Estimate", "Std. err.", "P>|z|"], names, rows, own.subgroups
        )
        yield wrapped(self._about_the_reference)

    @property
    def _about_the_reference(self) -> str:
        reference = self.inquiry.reference
        name, rate = self.sample.arms.names[reference], self.rates[reference]
        if self.is_amount:
            return f"The mean of {self.name} in arm {name} is {number(rate)}."
        return f"In arm {name}, {f'{rate:.1%}' if rate else 'nobody'} took up."

    def notes(self) -> Iterator[str]:
        yield from self.said
        if self.left_out:
            yield (
                f"Units that lack {self.name} are left out of the effects of take-up: "
                f"{self.left_out:,}. Those p-values therefore differ from the main table's."
            )

    def _on_unbounded(self) -> Iterator[str]:
        family = self.inquiry.rows
        panels = [f" ({panel})" for panel in family.subgroups] or [""]
        labels = [f"{family.heading.lower()} {x}{panel}" for panel in panels for x in family.names]
        rows = list(zip(labels, self.effects, strict=True))
        if names := [name for name, x in rows if math.isnan(x.estimate)]:
            yield f"Take-up shows no difference for {listed(names)}, so there is no estimate."
        if names := [name for name, x in rows if math.isinf(x.lower) and not x.gap]:
            yield (
                f"For {listed(names)}, the first stage is too weak to rule out any effect: the "
                "interval is unbounded."
            )
        for name, effect in rows:
            if effect.gap:
                yield (
                    f"For {name}, the first stage is weak and the interval unbounded: it holds "
                    f"every effect but those from {' to '.join(map(number, effect.gap))}."
                )

    def remarks(self) -> Iterator[str]:
        yield (
            "These are the effects of assignment. A further table has those of take-up "
            f"({self.name}), with intervals that need no strong first stage "
            "(Anderson and Rubin 1949)."
        )

    def stored(self) -> dict[str, Stored]:
        def matrix(x: Inference, p_adjusted: Floats) -> Stored:
            columns = np.column_stack([x.estimate, x.se, x.p, p_adjusted, x.lower, x.upper])
            return by_contrast(self.inquiry.rows, columns, TABLE)

        stored = {
            "takeup": matrix(self.tests, self._adjusted),
            "first_stage": matrix(self.first_stage, self._holm(self.first_stage.p)),
            "takeupvar": self.name,
        }
        if any(x.gap for x in self.effects):
            gaps = np.array([x.gap or (np.nan, np.nan) for x in self.effects])
            stored["takeup_gap"] = by_contrast(self.inquiry.rows, gaps, ["lower", "upper"])
        return stored

    def journal(self) -> dict[str, JournalTable]:
        family, tests, stage = self.inquiry.rows, self.tests, self.first_stage
        rows: list[list[Entry]] = []
        at_floor = self.method.at_floor & self.is_main_test
        for k, effect in enumerate(self.effects):
            panel, own = divmod(k, len(family.names))
            if not own:
                rows += [[name] for name in family.subgroups[panel : panel + 1]]
                errors = tests.se[k : k + len(family.names)]
                decimals = decimals_for(errors if np.isfinite(errors).any() else [effect.estimate])
            interval: Entry = Interval(effect.lower, effect.upper, decimals)
            if effect.gap:
                interval = "outside [{:,.{d}f}, {:,.{d}f}]".format(*effect.gap, d=decimals)
            elif math.isinf(effect.lower):
                interval = "unbounded"
            first = Number(stage.estimate[k], decimals_for(stage.se), stage.se[k])
            estimate = Number(effect.estimate, decimals, tests.se[k])
            rows.append(
                [family.names[own], first, estimate, interval, p_entry(effect.p, at_floor[k])]
            )
        header = [
            family.heading,
            "First stage",
            "Effect",
            f"{self.options.level:g}% interval",
            "p-value",
        ]
        reference = self.sample.arms.names[self.inquiry.reference]
        note = (
            f"The first stage is the difference in {self.name}"
            f"{f' from arm {reference}' * (family.reference is not None)}. "
            f"{self._about_the_reference} {self._about} The tests are by {self.method.title}. "
            "Standard errors, in parentheses, are those that the intervals imply."
        )
        note = " ".join([note, *self._on_unbounded(), *self.notes()])
        return {"takeup": JournalTable(header, rows, (), note, title=self._title)}
