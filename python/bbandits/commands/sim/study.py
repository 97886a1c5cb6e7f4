"""The result of a Monte Carlo study."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bbandits.commands.sim.single import SimResult
from bbandits.estimates import Estimate, mean_of
from bbandits.figures.spec import Figure
from bbandits.figures.statistics import statistics_figure
from bbandits.io.column import Column
from bbandits.model.stopping import Reason
from bbandits.result import Stored
from bbandits.studies.hypothesis import Hypothesis
from bbandits.studies.monte_carlo import Replicated, Replications
from bbandits.studies.study import Study
from bbandits.text import number, table, wrapped


@dataclass(frozen=True, repr=False, eq=False)
class StudyResult(SimResult):
    hypothesis: Hypothesis
    replications: Replications
    nograph: bool

    @property
    def method(self) -> str:
        """AIPW takes the place of BOLS where each unit has probabilities of its own."""
        return self.hypothesis.method

    @property
    def tests(self) -> dict[str, Replicated]:
        return {"ols": self.replications.ols, self.method: self.replications.bols}

    @property
    def truth(self) -> float:
        return self.hypothesis.truth(Study(self.design, self.scenario))

    @cached_property
    def summary(self) -> dict[str, Estimate]:
        """An undefined replication does not reject, and has no part in bias or coverage."""
        alpha, truth = self.hypothesis.alpha, self.truth
        summary = {"regret": mean_of(self.replications.regret)}
        for name, test in self.tests.items():
            at_truth = test.p_at_truth
            summary[f"reject_{name}"] = mean_of(test.p < alpha)
            summary[f"bias_{name}"] = mean_of(test.estimate - truth)
            summary[f"coverage_{name}"] = mean_of((at_truth >= alpha)[~np.isnan(at_truth)])
        if (endings := self.replications.endings) is not None:
            summary["units"] = mean_of(endings.units)
            for reason in self._possible_endings:
                summary[f"p_{reason.name.lower()}"] = mean_of(endings.reason == reason)
        return summary

    @property
    def _possible_endings(self) -> list[Reason]:
        return self.design.rule.endings if self.design.rule else []

    def _line(self, title: str, name: str, shown: Callable[[float], str]) -> str:
        value, error = self.summary[name]
        return f"{title}: {shown(value)}" + f" (MC error {shown(error)})" * math.isfinite(error)

    def _stopping(self) -> list[str]:
        if self.design.rule is None:
            return []
        lines = [self._line("Mean units", "units", "{:,.1f}".format)]
        for name in (reason.name.lower() for reason in self._possible_endings):
            lines.append(self._line(f"Stopped for {name}", f"p_{name}", number))
        if self._possible_endings:
            note = "BOLS gives a repeated p-value, which allows for the looks. OLS ignores them."
            lines.append(wrapped(note))
        return lines

    @property
    def undefined(self) -> dict[str, int]:
        return {name: int(np.isnan(test.p).sum()) for name, test in self.tests.items()}

    def report(self) -> str:
        hypothesis, summary = self.hypothesis, self.summary
        titles = {
            "reject": f"Rejection rate at {100 - hypothesis.level:.4g}%",
            "bias": "Bias",
            "coverage": f"Coverage of {hypothesis.level:g}% interval",
        }
        rows = [
            [title, *(number(x) for name in self.tests for x in summary[f"{row}_{name}"])]
            for row, title in titles.items()
        ]
        undefined = [cell for count in self.undefined.values() for cell in (f"{count:,}", "")]
        rows.append(["Undefined replications", *undefined])
        lines = [
            self.heading(),
            f"{len(self.replications.regret):,} replications, "
            f"{hypothesis.procedure.variance} variance",
            f"H0: {hypothesis.describe()} (the truth is {self.truth:.6g})",
            table(("", "OLS", "MC error", self.method.upper(), "MC error"), rows),
            self._line("Mean regret", "regret", lambda x: number(x, 2)),
            *self._stopping(),
        ]
        if self.scenario.has_covariates:
            lines.append("Both tests adjust for the covariates.")
        if len(self.replications.regret) == 1:
            lines.append("A single replication has no Monte Carlo error.")
        if any(self.undefined.values()):
            lines.append(
                "A test is undefined when the outcomes do not vary, or when no batch holds both\n"
                "arms. It counts as not rejecting."
            )
        return "\n".join(lines)

    def columns(self) -> list[Column]:
        draws, name, title = self.replications, self.method, self.method.upper()
        columns = [
            Column("beta_test_statistic", draws.ols.statistic, "OLS test statistic"),
            Column(f"{name}_test_statistic", draws.bols.statistic, f"{title} test statistic"),
            Column("ols_estimate", draws.ols.estimate, "OLS estimate of the difference"),
            Column(f"{name}_estimate", draws.bols.estimate, f"{title} estimate of the difference"),
            Column("ols_p", draws.ols.p, "OLS p-value"),
            Column(f"{name}_p", draws.bols.p, f"{title} p-value"),
            Column("regret", draws.regret, "Expected reward lost against the best arm"),
        ]
        if (endings := draws.endings) is not None:
            reasons = {int(x): x.name.lower() for x in (Reason.NONE, *self._possible_endings)}
            columns += [
                Column("units", endings.units, "Units assigned", whole=True),
                Column("batches", endings.batches, "Batches run"),
                Column("stop_reason", endings.reason, "Why it stopped", reasons, categorical=True),
            ]
        return columns

    def stored(self) -> dict[str, Stored]:
        stored: dict[str, Stored] = {"N": len(self.replications.regret)}
        for name, estimate in self.summary.items():
            stored |= {name: estimate.value, f"{name}_se": estimate.se}
        stored |= {f"undefined_{name}": count for name, count in self.undefined.items()}
        return stored | self.hypothesis.stored() | super().stored()

    def figures(self) -> dict[str, Figure]:
        if self.nograph:
            return {}
        return {
            name.upper(): statistics_figure(
                test.statistic,
                xtitle=f"{name.upper()} test statistic",
                note=f"{self.design.policy.describe()}. Rejects in "
                f"{self.summary[f'reject_{name}'].value:.1%} of {len(self.replications.regret):,}.",
            )
            for name, test in self.tests.items()
        }
