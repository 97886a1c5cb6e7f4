"""What would other methods have said? OLS and BOLS of each arm are always stored."""

from collections.abc import Iterator

import numpy as np

from bbandits.analysis.figures import contrast_figure
from bbandits.analysis.methods.base import STATE_THE_DESIGN
from bbandits.analysis.questions.base import Question
from bbandits.analysis.questions.joint import JointTest
from bbandits.analysis.tables import by_contrast, table_of_tests
from bbandits.arrays import Floats
from bbandits.errors import InputError
from bbandits.figures.spec import Figure
from bbandits.inference.inversion import Inference
from bbandits.inference.multiplicity import adjusted
from bbandits.result import Matrix, Stored
from bbandits.text import wrapped

_TESTS = ("b", "se", "z", "p", "ll", "ul", "p_adjusted")
_RES = (
    "ols", "bols", "z", "p", "bols_ll", "bols_ul", "n_arm", "n_reference", "bols_se", "position",
    "ols_ll", "ols_ul",
)  # fmt: skip


class Comparisons(Question):
    def check(self) -> None:
        options = self.options
        if options.aipw and not (self.experiment.has_design or self.experiment.logged):
            raise InputError(f"aipw needs probabilities(), or {STATE_THE_DESIGN}")

    def answer(self) -> None:
        inquiry = self.inquiry
        self.baseline, self.stationary_aipw = inquiry.baseline, None
        if self.options.aipw and self.experiment.probabilities:
            comparison = inquiry.comparison(inquiry.against_reference, by_probabilities=True)
            self.stationary_aipw = comparison.stationary_aipw()
        elif self.options.aipw:
            self.stationary_aipw = Inference(*np.full((6, len(self.sample.arms) - 1), np.nan))

    def lines(self) -> Iterator[str]:
        inquiry, arms, beside = self.inquiry, self.inquiry.against_reference, self.method.beside
        whose = f", of {self.sample.name}" if len(inquiry.outcomes) > 1 else ""
        if beside["OLS"] and self.options.is_detailed:
            fault = "which ignores the adaptive design and rejects too often"
            yield wrapped(f"For comparison{whose}: OLS, {fault}")
            yield table_of_tests(inquiry, inquiry.family, self.method.comparison.ols)
        is_asked = self.options.stated & {"variance", "batch_weights", "detail"}
        if beside["BOLS"] or (beside["BOLS"] is None and is_asked):
            yield f"For comparison{whose}: BOLS with the {self.options.variance} variance"
            yield table_of_tests(inquiry, arms, self.baseline.inference)
        if self.stationary_aipw and np.isfinite(self.stationary_aipw.estimate).any():
            yield f"For comparison{whose}: AIPW that assumes that the arms' means do not drift"
            yield table_of_tests(inquiry, arms, self.stationary_aipw)

    def notes(self) -> Iterator[str]:
        if self.options.aipw and not self.experiment.probabilities:
            mismatch = self.experiment.mismatch
            cause = (
                "the probabilities are not known." if mismatch in self.method.reason else mismatch
            )
            yield f"There is no AIPW estimate, because {cause}"

    def by_method(self) -> dict[str, Floats]:
        """Every test that was made of the contrasts, under its label: contrasts x `_TESTS`."""
        method, inquiry = self.method, self.inquiry
        tests = {"OLS": [x.comparison.ols for x in method.each]}
        label = method.label
        if inquiry.family is inquiry.against_reference:
            tests["BOLS"] = [x.baseline.inference for x in inquiry.each]
            if self.stationary_aipw and inquiry.rows is inquiry.family:
                tests["AIPW"] = [self.stationary_aipw]
                label = "AIPW, common weights" if label == "AIPW" else label
        joined = {x: self._columns(Inference(*np.hstack(parts))) for x, parts in tests.items()}
        return joined | {label: np.column_stack([*method.table.tests, method.table.adjusted])}

    def _columns(self, test: Inference) -> Floats:
        mcompare = self.inquiry.mcompare.replace("stepdown", "holm")
        return np.column_stack([*test, adjusted(test.p, mcompare)])

    def stored(self) -> dict[str, Stored]:
        family, baseline, sample = self.inquiry.against_reference, self.baseline, self.sample
        ols, bols, (others, references) = baseline.ols, baseline.inference, family.contrasts.arms
        units, seen = sample.by_arm.count, np.flatnonzero(sample.sizes)
        res = [ols.estimate, bols.estimate, bols.z, bols.p, bols.lower, bols.upper]
        res += [units[others], units[references], bols.se, others, ols.lower, ols.upper]
        names = sample.batches.names
        by_batch = [f"batch{t}" for t in seen], family.identifiers, [names[t] for t in seen]
        tests = {"ols": ols, "bols": bols, "aipw": self.stationary_aipw}
        made = {x: by_contrast(family, self._columns(t), _TESTS) for x, t in tests.items() if t}
        by_draws = ["rerandomize"] if self.earlier(JointTest).sharp else []
        return {
            "variance": self.options.variance,
            "methods": " ".join([*made, *by_draws]),
            "res": by_contrast(family, np.column_stack(res), _RES),
            "batch_ols_coefficients": Matrix(baseline.differences[seen], *by_batch),
            "batched_ols_weights": Matrix(baseline.weights[seen], *by_batch),
            **made,
        }

    def figures(self) -> dict[str, Figure]:
        family, bols = self.inquiry.against_reference, {"BOLS": self.baseline.inference}
        return {
            "BOLS": contrast_figure(self.inquiry, family, bols),
            "OLS": contrast_figure(self.inquiry, family, bols | {"OLS": self.baseline.ols}),
        }
