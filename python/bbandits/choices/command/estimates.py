"""The result of a fit: each person's estimates, and their summary over people."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from bbandits.arrays import Bools, Floats
from bbandits.choices.command import figures
from bbandits.choices.command.results import Evaluation, counted_people, spread
from bbandits.choices.fits import REASONS, Fits, profile_intervals
from bbandits.figures.spec import Figure
from bbandits.io.column import Column
from bbandits.result import Matrix, Stored
from bbandits.text import number, table

if TYPE_CHECKING:
    import pandas as pd

_SUMMARY = ("mean", "sd", "p25", "median", "p75", "on_bound", "unidentified")


@dataclass(frozen=True, repr=False, eq=False)
class FitResult(Evaluation):
    fits: Fits
    level: float

    @property
    def method(self) -> str:
        return "maximum a posteriori" if self.choice_model.has_prior else "maximum likelihood"

    @cached_property
    def interval_ends(self) -> Floats:
        """They take as long as the fit, and so are found only when a table needs them."""
        trials = self.sample.trials
        return profile_intervals(self.choice_model, trials, self.fits, self.level, self.workers)

    @property
    def estimates(self) -> "pd.DataFrame":
        """A row for each person, and a column for each parameter."""
        return self.by_id(self.named(self.fits.estimates, ""))

    @property
    def standard_errors(self) -> "pd.DataFrame":
        return self.by_id(self.named(self.fits.se, ""))

    @property
    def intervals(self) -> "pd.DataFrame":
        """A row for each person, with the ends of each parameter's confidence interval."""
        return self.by_id(self._interval_columns())

    def criteria(self) -> tuple[Floats, Floats]:
        """Each person's AIC and BIC, which are missing for a person who made no choice."""
        choices, size = self.sample.trials.choices, len(self.theta)
        deviance = np.where(choices > 0, -2 * self.log_likelihoods, np.nan)
        return deviance + 2 * size, deviance + size * np.log(np.maximum(choices, 1))

    def _summary(self) -> Floats:
        """A row per parameter, over the people for whom it is identified."""
        fits, rows = self.fits, []
        for theta, known, on_bound in zip(self.theta, fits.identified, fits.on_bound, strict=True):
            rows.append([*spread(theta[known]), (on_bound & known).sum(), (~known).sum()])
        return np.array(rows)

    def report(self) -> str:
        rows = [
            [name, *map(number, row[:5]), *(f"{count:,.0f}" for count in row[5:])]
            for name, row in zip(self.choice_model.names, self._summary(), strict=True)
        ]
        header = ("", "Mean", "SD", "25%", "Median", "75%", "On a bound", "Unidentified")
        aic, bic = (number(np.nansum(each), 2) for each in self.criteria())
        lines = [self.heading(self.method), *self.priors(), table(header, rows)]
        if not self.fits.identified.all():
            lines.append("Unidentified estimates are counted, but left out of the statistics.")
        lines.append(self.likelihood())
        return "\n".join([*lines, f"Summed over people: AIC {aic}, BIC {bic}", *self.cautions()])

    def priors(self) -> list[str]:
        priors = [
            f"{each.name} ~ N({each.prior[0]:g}, {each.prior[1]:g}^2)"
            for each in self.choice_model.parameters
            if each.prior
        ]
        return [f"Priors, truncated to the bounds: {', '.join(priors)}"] if priors else []

    def cautions(self) -> list[str]:
        fits, lines = self.fits, []
        counts = np.bincount(fits.reason, minlength=len(REASONS))
        for reason, count in zip(REASONS[1:], counts[1:], strict=True):
            if count:
                lines.append(f"Unidentified for {counted_people(count)}: {reason}.")
        if fits.on_bound.any() or not fits.identified.all():
            lines.append(
                "An estimate on a bound, or unidentified, has an interval but no standard error."
            )
        for name in self.choice_model.stepped:
            lines.append(f"The likelihood moves in steps with {name}, which has no standard error.")
        if failures := int((~fits.converged).sum()):
            lines.append(f"The search did not converge for {counted_people(failures)}.")
        return lines

    def person_columns(self) -> list[Column]:
        fits, (aic, bic) = self.fits, self.criteria()
        objective = -self.log_likelihoods - self.choice_model.log_prior(self.theta)
        return [
            self.sample.ids,
            *self.named(fits.estimates, "Estimate of {}"),
            *self.named(fits.se, "Standard error of {}", "{}_se"),
            *self._interval_columns(),
            *self._likelihood_columns(),
            Column("objective", objective, "Minus the sum of the log-likelihood and log priors"),
            Column("aic", aic, "Akaike's information criterion"),
            Column("bic", bic, "Bayesian information criterion"),
            *self.named(fits.on_bound.astype(np.int8), "{} is on a bound", "{}_bound"),
            *self.named(fits.identified.astype(np.int8), "{} is identified", "{}_identified"),
            Column("converged", fits.converged.astype(np.int8), "The search converged"),
            Column("note", np.array(REASONS, object)[fits.reason], "Why it is not identified"),
        ]

    def _interval_columns(self) -> list[Column]:
        lower, upper = (
            self.named(values, f"{end.capitalize()} {self.level:g}% limit of {{}}", f"{{}}_{end}")
            for end, values in zip(("lower", "upper"), self.interval_ends, strict=True)
        )
        return [column for pair in zip(lower, upper, strict=True) for column in pair]

    def stored(self) -> dict[str, Stored]:
        aic, bic = (float(np.nansum(each)) for each in self.criteria())
        return super().stored() | {
            "aic": aic,
            "bic": bic,
            "N_bound": int(self.fits.on_bound.any(axis=0).sum()),
            "N_unidentified": int((~self.fits.identified).any(axis=0).sum()),
            "N_unconverged": int((~self.fits.converged).sum()),
            "level": self.level,
            "method": self.method,
            "summary": Matrix(self._summary(), self.choice_model.names, _SUMMARY),
        }

    def figures(self) -> dict[str, Figure]:
        if self.nograph:
            return {}
        known = np.where(self.fits.identified, self.theta, np.nan)
        return super().figures() | {
            "Estimates": figures.estimates(self.choice_model.parameters, known)
        }

    def unknown(self) -> Bools:
        return np.asarray(self.fits.flat.any(axis=0))
