"""Who should get which arm, and what would that gain?"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bbandits.analysis.choosing import for_choosing
from bbandits.analysis.columns import baseline_names
from bbandits.analysis.covariates import Covariates
from bbandits.analysis.families import coded_names
from bbandits.analysis.figures import arm_colours
from bbandits.analysis.questions.base import Question
from bbandits.analysis.rule import Rule
from bbandits.analysis.tables import TABLE, capitalized, listed, named_table
from bbandits.arrays import Ints
from bbandits.errors import Code, InputError
from bbandits.figures.spec import Figure
from bbandits.inference.inversion import Inference
from bbandits.inference.multiplicity import adjusted
from bbandits.inference.rules import allowed_cuts, learn_rule
from bbandits.inference.scores import Scores
from bbandits.inference.targeting import NO_ARM, gain, single_arms
from bbandits.io.column import Column
from bbandits.io.journal import Entry, Interval, JournalTable, Number, decimals_for, p_entry
from bbandits.io.levels import read_groups
from bbandits.io.names import find_name
from bbandits.io.variables import read_variables
from bbandits.live.rows import refuse
from bbandits.result import Matrix, Stored
from bbandits.text import number, wrapped

MOST_SCORES = 50_000_000  # units times arms, of which several arrays are kept


class RuleValue(Question):
    """Of a learnt rule or a given one: its gain over two ways of giving everyone the same arm."""

    option: str
    title: str
    how: str  # it was valued

    def check(self) -> None:
        units, arms = len(self.sample.cell), len(self.sample.arms)
        if units * arms > MOST_SCORES:
            raise InputError(
                f"{self.option} takes at most {MOST_SCORES:,} units times arms, and these are "
                f"{units:,} times {arms:,}"
            )
        self.experiment.units.require_order(self.option)

    def of_units(self, name: str, values: NDArray[Any]) -> NDArray[Any]:
        """From a value for each of the table's people, that of each randomization unit."""
        units = self.experiment.units
        own = units.heads(values := values[units.rows])
        if units.clusters:
            first = units.members(own)
            differs = (values != first) & ((values == values) | (first == first))
            fault = f"{self.option} must not divide a cluster, which gets one arm, but {name} does"
            refuse(units.table, units.positions[differs & units.clusters.at_assignment], fault)
        return own

    def scores(self, *covariates: Covariates | None) -> tuple[Scores, Ints]:
        """Larger is better. With the randomization unit of each of the trial's rows."""
        trial, units = for_choosing(self.inquiry, self.sample, [x.matrix for x in covariates if x])
        return Scores.of(trial, self.inquiry.seed), units

    def value(self, scores: Scores, chosen: Ints) -> None:
        rivals = np.full(len(chosen), self.inquiry.reference), single_arms(scores)
        gains = [gain(scores, chosen, rival, self.options.level) for rival in rivals]
        self.gains = Inference(*np.hstack(gains)).scaled(self.sample.scale.unit)
        weight, asked = scores.trial.weight, chosen != NO_ARM
        unreachable = asked & np.isinf(scores.inverse[np.arange(len(chosen)), chosen])
        self.unreachable = weight @ unreachable / max(weight @ asked, 1)

    @property
    def rivals(self) -> list[str]:
        reference = coded_names(self.sample.arms)[self.inquiry.reference]
        return [f"arm {reference} for all", "the best single arm"]

    @property
    def meaning(self) -> str:
        change = "fall" if self.experiment.minimize else "rise"
        return f"A gain is the {change} in the mean of {self.sample.name} over all units."

    def lines(self) -> Iterator[str]:
        gains, level = self.gains, self.options.level
        header = ["Gain over", "Estimate", "Std. err.", "P>|z|", f"[{level:g}% conf.", "interval]"]
        rows = np.column_stack([gains.estimate, gains.se, gains.p, gains.lower, gains.upper])
        yield named_table(header, self.rivals, [list(map(number, row)) for row in rows])
        yield wrapped(f"{self.meaning} {self.how}")

    def notes(self) -> Iterator[str]:
        if np.isnan(self.gains.p).any():
            yield (
                "A gain of the rule has no test, since too few units could have got either arm, "
                "or their outcomes do not vary."
            )
        elif self.unreachable >= 0.005:
            yield (
                f"{self.unreachable:.0%} of the units could not have got the rule's arm. The "
                "rule's value assumes that they would gain as much as the others."
            )
        if self.inquiry.looks:
            yield "The rule's value does not allow for the looks at the experiment on its way."

    def remarks(self) -> tuple[str, ...]:
        return ()

    def stored(self) -> dict[str, Stored]:
        x = self.gains
        p_adjusted = adjusted(x.p, self.options.mcompare or "holm")
        values = np.column_stack([x.estimate, x.se, x.p, p_adjusted, x.lower, x.upper])
        return {"rule_value": Matrix(values, ["reference", "best_single"], TABLE, self.rivals)}

    def journal(self) -> dict[str, JournalTable]:
        gains, decimals = self.gains, decimals_for(self.gains.se)
        header = ["Gain over", "Estimate", f"{self.options.level:g}% interval", "p-value"]
        rows: list[list[Entry]] = [
            [capitalized(rival), Number(x, decimals, se), Interval(low, high, decimals), p_entry(p)]
            for rival, (x, se, _, p, low, high) in zip(
                self.rivals, np.transpose(gains), strict=True
            )
        ]
        sentences = [self.meaning, self.how, "Standard errors are in parentheses.", *self.notes()]
        return {"gain": JournalTable(header, rows, note=" ".join(sentences), title=self.title)}


class LearntRule(RuleValue):
    option, title = "rule()", "What the rule would gain"
    how = (
        "It is estimated from AIPW scores, and each unit judges only the rule, and the single "
        "arm, that earlier units chose. Those rules knew less than the final one, so the figure "
        "tends to be low."
    )

    def applies(self) -> bool:
        return bool(self.options.rule)

    def check(self) -> None:
        super().check()
        options, units = self.options, self.experiment.units
        assert options.rule
        if options.generate and find_name(units.table.names, options.generate) == options.generate:
            raise InputError(f"variable {options.generate} already defined", Code.ALREADY_DEFINED)
        self.variables = read_variables(units.table, options.rule)
        baseline_names(units, self.option, list(self.variables))
        self.own = {name: self.of_units(name, values) for name, values in self.variables.items()}
        self.weight = self.sample.weight
        if self.weight is None:
            self.weight = np.ones(len(self.sample.cell))
        self.cuts = allowed_cuts(self.own, self.weight, len(self.sample.arms), options.depth)
        self.covariates = Covariates.read(units, self.option, options.rule)

    def answer(self) -> None:
        scores, units = self.scores(self.covariates, self.inquiry.covariates)
        columns = {name: values[units] for name, values in self.own.items()}
        tree, chosen = learn_rule(scores, self.cuts, columns, self.options.depth)
        self.value(scores, chosen)
        sizes = np.bincount(tree.leaf_of(self.own, len(self.sample.cell)), self.weight)
        self.rule = Rule(tree.labelled(self._labels), self.sample.arms, sizes / sizes.sum())

    def _labels(self, name: str) -> Mapping[int, str]:
        return self.experiment.units.table.column(name).value_labels

    def lines(self) -> Iterator[str]:
        yield f"Who should get which arm: the best rule of depth {self.options.depth}"
        for sentence, share in zip(self.rule.sentences, self.rule.shares, strict=True):
            text = f"- {sentence}" + (f" ({share:.0%} of the units)" if share < 1 else "")
            yield wrapped(text).replace("\n", "\n  ")
        yield from super().lines()
        if len(self.rule.shares) > 1 and not self.gains.lower[1] > 0:
            yield "The data do not show that this rule beats the best single arm."

    def remarks(self) -> tuple[str, ...]:
        return ("A further table has a rule for who should get which arm (Athey and Wager 2021).",)

    def stored(self) -> dict[str, Stored]:
        return super().stored() | {"rule_text": " ".join(self.rule.sentences)}

    def journal(self) -> dict[str, JournalTable]:
        groups = zip(self.rule.groups, self.rule.shares, strict=True)
        rows: list[list[Entry]] = [
            [who or "Everyone", arm, Number(x, 2)] for (who, arm), x in groups
        ]
        note = (
            f"The tree of depth {self.options.depth} with the largest sum of AIPW scores, by an "
            f"exact search over {listed(list(self.own))}."
        )
        header, title = ["Group", "Arm", "Share of the units"], "Who should get which arm"
        return {"rule": JournalTable(header, rows, (), note, 2, title=title)} | super().journal()

    def figures(self) -> dict[str, Figure]:
        return {"Rule": self.rule.figure(arm_colours(self.inquiry))}

    def generated(self) -> Iterator[Column]:
        if name := self.options.generate:
            people = self.experiment.units.people
            arms = self.rule.tree.arms(self.variables, len(people.table))
            yield self.rule.column(name, people.for_rows(arms, NO_ARM))


class GivenRule(RuleValue):
    option, title = "evaluate()", "What the given rule would gain"
    how = (
        "It is estimated from AIPW scores, and holds only if the rule was made without these "
        "outcomes. Each unit judges the single arm that earlier units chose."
    )

    def applies(self) -> bool:
        return bool(self.options.evaluate)

    def check(self) -> None:
        super().check()
        units, name = self.experiment.units, self.options.evaluate
        assert name
        baseline_names(units, self.option, [name])
        levels, positions = read_groups(units.table, name)
        found = np.full(len(levels) + 1, NO_ARM)
        for k in np.unique(positions[units.rows]).tolist():
            if k >= 0:
                found[k] = self._arm(levels.names[k], None if levels.is_text else levels.codes[k])
        self.given = self.of_units(name, found[positions])
        if (self.given[self.sample.known] == NO_ARM).all():
            message = f"{name} names no arm for any unit with an outcome"
            raise InputError(message, Code.NO_OBSERVATIONS)

    def _arm(self, name: str, code: float | None) -> int:
        arms = self.sample.arms
        position = arms.find(name)
        if position is None and code is not None and not arms.is_text:
            position = arms.find(repr(float(code)))
        if position is None:
            raise InputError(
                f'{self.options.evaluate} holds "{name}", which is not an arm; the arms are '
                f"{listed(coded_names(arms))}",
                Code.BAD_DATA,
            )
        return position

    def answer(self) -> None:
        scores, units = self.scores(self.inquiry.covariates)
        self.value(scores, self.given[units][scores.rows])

    def lines(self) -> Iterator[str]:
        yield f"What the rule in {self.options.evaluate} would gain"
        yield from super().lines()

    def notes(self) -> Iterator[str]:
        units = self.experiment.units
        if lacking := units.count(units.members(self.given == NO_ARM)):
            yield (
                f"Units for which {self.options.evaluate} names no arm are left out of its value: "
                f"{lacking:,}."
            )
        yield from super().notes()
