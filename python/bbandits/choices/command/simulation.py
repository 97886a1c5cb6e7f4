"""The results on simulated choices: the choices themselves, or how well their fit recovers."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bbandits.arrays import Floats
from bbandits.choices.command import figures
from bbandits.choices.command.estimates import FitResult
from bbandits.choices.command.results import ChoiceResult, distinct, spread
from bbandits.figures.spec import Figure
from bbandits.io.column import Column
from bbandits.result import Matrix, Stored
from bbandits.text import number, table


class _Accuracy(NamedTuple):
    """How well one parameter was recovered. The fields name the columns of e(recovery)."""

    correlation: float
    bias: float
    rmse: float
    coverage: float
    N_se: int
    N: int


@dataclass(frozen=True, repr=False, eq=False)
class ChoiceSimulation(ChoiceResult):
    origin: str  # where the parameters came from
    seed: int

    def how(self) -> str:
        return f"simulated with {self.origin} parameters, seed {self.seed}"

    def truths(self, values: Floats) -> list[Column]:
        return self.named(values, "True {}", "true_{}")

    def report(self) -> str:
        pairs = zip(self.choice_model.names, self.theta, strict=True)
        rows = [[name, *map(number, spread(values))] for name, values in pairs]
        parameters = table(("", "Mean", "SD", "25%", "Median", "75%"), rows)
        return f"{self.heading(self.how())}\n{parameters}"

    def columns(self) -> list[Column]:
        truths = self.truths(self.theta[:, self.sample.trials.person])
        return distinct(self.sample.columns() + truths)

    def stored(self) -> dict[str, Stored]:
        return super().stored() | {"seed": self.seed}


@dataclass(frozen=True, repr=False, eq=False)
class Recovery(ChoiceSimulation):
    refit: FitResult

    def _accuracy(self) -> list[_Accuracy]:
        fits = self.refit.fits
        return list(map(_accuracy, self.theta, fits.estimates, fits.se, *self.refit.interval_ends))

    def report(self) -> str:
        rows = [
            [name, *map(number, (x.correlation, x.bias, x.rmse, x.coverage)), f"{x.N:,}"]
            for name, x in zip(self.choice_model.names, self._accuracy(), strict=True)
        ]
        header = ("", "Correlation", "Bias", "RMSE", f"{self.refit.level:g}% coverage", "Estimated")
        lines = [
            self.heading(self.how()),
            f"Recovery by {self.refit.method}",
            *self.refit.priors(),
            table(header, rows),
        ]
        if not np.ptp(self.theta, axis=1).all():
            lines.append("A parameter that is the same for everyone has no correlation.")
        return "\n".join(lines + self.refit.cautions())

    def columns(self) -> list[Column]:
        ids, *rest = self.refit.person_columns()
        return distinct([ids, *self.truths(self.theta), *rest])

    def stored(self) -> dict[str, Stored]:
        recovery = Matrix(np.array(self._accuracy()), self.choice_model.names, _Accuracy._fields)
        return self.refit.stored() | super().stored() | {"recovery": recovery}

    def figures(self) -> dict[str, Figure]:
        if self.nograph:
            return {}
        estimates = self.refit.fits.estimates
        correlations = np.array([each.correlation for each in self._accuracy()])
        figure = figures.recovery(self.choice_model.parameters, self.theta, estimates, correlations)
        return {"Recovery": figure}


def _accuracy(
    truth: Floats, estimate: Floats, se: Floats, lower: Floats, upper: Floats
) -> _Accuracy:
    """Coverage counts everyone who has an interval, and the rest everyone who has an estimate."""
    covered = ((lower <= truth) & (truth <= upper))[~np.isnan(lower)]
    coverage = covered.mean() if len(covered) else np.nan
    known = ~np.isnan(estimate)
    if not known.any():
        return _Accuracy(np.nan, np.nan, np.nan, coverage, 0, 0)
    truth, estimate = truth[known], estimate[known]
    both_vary = np.ptp(truth) > 0 and np.ptp(estimate) > 0
    return _Accuracy(
        correlation=np.corrcoef(truth, estimate)[0, 1] if both_vary else np.nan,
        bias=np.mean(estimate - truth),
        rmse=np.sqrt(np.mean((estimate - truth) ** 2)),
        coverage=coverage,
        N_se=int(np.count_nonzero(~np.isnan(se))),
        N=len(truth),
    )
