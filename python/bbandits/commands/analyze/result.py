"""The result of an analysis: the answers to its questions, put together."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bbandits.analysis.questions.base import Q, Question
from bbandits.analysis.questions.comparisons import Comparisons
from bbandits.analysis.questions.posteriors import Posteriors
from bbandits.analysis.questions.rules import LearntRule
from bbandits.analysis.rule import Rule
from bbandits.arrays import Ints
from bbandits.commands.analyze.journal import journal_table
from bbandits.figures.spec import Figure
from bbandits.io.column import Column
from bbandits.io.journal import JournalTable
from bbandits.result import Result, Stored
from bbandits.text import wrapped


@dataclass(frozen=True, repr=False, eq=False)
class Analysis(Result):
    answers: Sequence[Question]

    def answer(self, kind: type[Q]) -> Q:
        return self.answers[-1].earlier(kind)

    @property
    def rule(self) -> Rule:
        """The one that rule() learnt."""
        if not self.answers[0].options.rule:
            raise AttributeError("this result has no rule: ask for one with rule=[...]")
        return self.answer(LearntRule).rule

    def report(self) -> str:
        return self._report

    @cached_property
    def _notes(self) -> list[str]:
        return [note for answer in self.answers for note in answer.notes()]

    @cached_property
    def _report(self) -> str:
        sections: list[list[str]] = []
        for answer in self.answers:
            if not answer.continues:
                sections.append([])
            sections[-1] += answer.lines()
        return "\n\n".join(filter(None, [*map("\n".join, sections), *map(wrapped, self._notes)]))

    def stored(self) -> dict[str, Stored]:
        return dict(self._stored)

    @cached_property
    def _stored(self) -> dict[str, Stored]:
        stored = {name: x for answer in self.answers for name, x in answer.stored().items()}
        return stored | {"notes": json.dumps(self._notes, ensure_ascii=False)}

    def rows_used(self) -> Ints:
        units = self.answers[0].experiment.units
        used = np.zeros(len(units.table), bool)
        used[units.positions[units.has_an_outcome]] = True
        return np.flatnonzero(units.people.for_rows(used, False))

    def generated(self) -> list[Column]:
        return [column for answer in self.answers for column in answer.generated()]

    def journal(self) -> JournalTable:
        return journal_table(self.answers)

    def figures(self) -> dict[str, Figure]:
        options = self.answers[0].options
        drawn = [x for x in self.answers if not options.no_plot or isinstance(x, Posteriors)]
        if options.nograph:
            return {}
        return {name: x for answer in reversed(drawn) for name, x in answer.figures().items()}

    def columns(self) -> list[Column]:
        """A row for each contrast and method."""
        inquiry, methods = self.answers[0].inquiry, self.answer(Comparisons).by_method()
        family, outcomes = inquiry.rows, [x.name for x in inquiry.outcomes]
        reference = "" if family.reference is None else inquiry.sample.arms.names[family.reference]
        rows = len(family.contrasts) * len(methods)

        def texts(name: str, label: str, values: Sequence[str], each: int) -> Column:
            return Column(name, np.resize(np.array(values, object).repeat(each), rows), label)

        columns = [
            texts("arm", family.heading, family.names, len(methods)),
            texts("reference", "Reference", [reference], 1),
            texts("method", "Method", list(methods), 1),
        ]
        if subgroups := inquiry.by_subgroup.subgroups:
            each = len(family.names) * len(methods)
            columns.insert(0, texts("subgroup", "Subgroup", subgroups, each))
        if len(outcomes) > 1:
            columns.insert(0, texts("outcome", "Outcome", outcomes, rows // len(outcomes)))
        level = f"{inquiry.options.level:g}%"
        labels = {"estimate": "Estimate", "se": "Std. err.", "z": "z", "p": "p"}
        labels |= {"lower": f"Lower {level}", "upper": f"Upper {level}"}
        if inquiry.mcompare != "none":
            labels["p_adjusted"] = f"{inquiry.adjustment} p"
        values = np.stack(list(methods.values()), axis=1).reshape(len(columns[0].values), -1)
        return [*columns, *map(Column, labels, values.T, labels.values())]
