"""What did the covariates gain, and may they have been measured after assignment?"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from bbandits.analysis.questions.base import Question
from bbandits.analysis.tables import listed
from bbandits.inference.constants import COVARIATES_APART
from bbandits.result import Stored
from bbandits.text import number, wrapped


class Adjustment(Question):
    continues = True

    def applies(self) -> bool:
        self.names = list(self.inquiry.covariates.variables) if self.inquiry.covariates else []
        return self.inquiry.covariates is not None

    @cached_property
    def p_balance(self) -> float:
        """That the covariates' part is the same in all arms. Its contrasts are what the adjustment
        takes off the estimates."""
        sample = self.sample
        if not self.inquiry.r2 or self.options.cluster_weights == "size":
            return 1.0
        part = replace(sample, outcome=sample.raw.outcome - sample.outcome, unadjusted=None)
        return self.method.about(self.inquiry.on(part)).joint().p

    @property
    def sentence(self) -> str:
        r2 = self.inquiry.r2
        gain = f"{r2:.0%} of the variance" if r2 >= 0.005 else "next to nothing"
        return f"Adjusted for {listed(self.names)}, explaining {gain} of {self.sample.name}."

    def lines(self) -> Iterator[str]:
        if self.names:
            yield wrapped(self.sentence)

    def notes(self) -> Iterator[str]:
        if self.p_balance < COVARIATES_APART:
            yield (
                "What the covariates predict differs between the arms by more than chance explains "
                f"(p = {number(self.p_balance)}). Leave out any that was measured after "
                "assignment, since it takes away part of the effect."
            )

    def remarks(self) -> Iterator[str]:
        if self.names:
            model = "ridge regression" if self.options.model is None else "cross-fitted model"
            yield self.sentence
            yield f"Their part comes from a {model} without the arms (Rosenbaum 2002)."
        yield from self.notes()

    def stored(self) -> dict[str, Stored]:
        return {"r2": self.inquiry.r2, "covariates": " ".join(self.names)}
