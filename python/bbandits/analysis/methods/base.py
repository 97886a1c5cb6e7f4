"""A method says when it applies, tests contrasts, and describes itself in a sentence."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from bbandits.analysis.comparison import Comparison
from bbandits.analysis.dependence import across_outcomes
from bbandits.analysis.draws import Draws, SharpNull, default_draws
from bbandits.analysis.estimand import Estimand
from bbandits.analysis.inquiry import Inquiry
from bbandits.arrays import Bools, Floats
from bbandits.engine.workers import Workers
from bbandits.errors import Code, InputError
from bbandits.figures.spec import Figure
from bbandits.inference.inversion import Inference
from bbandits.inference.joint import joint_p
from bbandits.inference.multiplicity import adjusted, normal_stepdown, simes
from bbandits.io.column import Column
from bbandits.text import plural

STATE_THE_DESIGN = (
    "the design that assigned the units: name it with greedy, thompson or policy(), and give its "
    "settings"
)
BOLS_TITLE, AIPW_TITLE = "batched OLS (BOLS)", "adaptively weighted AIPW"
RANDOMIZATION_TITLE = "the randomization test"


class Joint(NamedTuple):
    """The test that all arms are equal."""

    p: float
    title: str  # of the method that made it
    at_floor: bool = False  # no draw was as large, so the p-value is a bound


class MainTable(NamedTuple):
    """The tests of all the inquiry's `rows`."""

    tests: Inference
    adjusted: Floats  # the p-values, for their number
    covariance: Floats  # missing where a row has no test


class Method(ABC):
    """A subclass supplies its three names, `test` and `assumptions`, and is listed in METHODS."""

    name: ClassVar[str]  # in method() and e(method)
    title: ClassVar[str]  # in a sentence
    label: ClassVar[str]  # in a table
    about_errors: ClassVar[str] = (
        "Standard errors, in parentheses, are those that the intervals imply."
    )
    settles_estimand: ClassVar[bool] = True  # by reporting the average of an effect that changes
    # The comparisons that are printed beside it: "OLS" and "BOLS" always, or as the options say.
    beside: ClassVar[dict[str, bool | None]] = {"OLS": True, "BOLS": None}

    def __init__(self, inquiry: Inquiry, reason: str) -> None:
        self.inquiry, self.experiment, self.options = inquiry, inquiry.experiment, inquiry.options
        self.reason = reason  # the rest of a sentence that begins with "because"
        self.first = self  # the one for the first outcome

    def about(self, inquiry: Inquiry) -> "Method":
        """The same method for another outcome."""
        if inquiry is self.inquiry:
            return self
        other = type(self)(inquiry, self.reason)
        other.first = self.first
        return other

    @cached_property
    def each(self) -> list["Method"]:
        return [self.about(inquiry) for inquiry in self.inquiry.each]

    def of_outcome(self, outcome: Column) -> "Method":
        """For one of the inquiry's outcomes, over all its units."""
        position = [x.name for x in self.inquiry.outcomes].index(outcome.name)
        if position and self.inquiry.within_clusters:  # `each` then has only the subgroups
            return self.about(self.inquiry.about(outcome.name, outcome.values))
        return self.each[position] if position else self

    @classmethod
    def require(cls, inquiry: Inquiry) -> None:
        """Refuse a call that asks for the method, and lacks an option that it needs."""
        return

    @staticmethod
    def require_independent_units(inquiry: Inquiry, option: str) -> None:
        if dependent := inquiry.experiment.units.dependent:
            raise InputError(
                f"{option} needs independent units, but the clusters of {dependent.column} hold "
                "several arms",
                Code.BAD_DATA,
            )

    @classmethod
    def is_default(cls, inquiry: Inquiry) -> bool:
        """Whether it is considered without having been asked for."""
        return False

    @classmethod
    def obstacle(cls, inquiry: Inquiry) -> str:
        """Why it does not apply to these data; empty if it does."""
        return ""

    @classmethod
    def why(cls, inquiry: Inquiry, obstacle: str) -> str:
        """Why it is the default, where a method that is preferred met this obstacle."""
        return obstacle

    def check(self) -> None:
        """Refuse data from which it would estimate next to nothing."""
        return

    @abstractmethod
    def test(self, comparison: Comparison) -> Inference: ...

    @abstractmethod
    def assumptions(self) -> str:
        """What it does, and what it assumes."""

    @property
    def by_probabilities(self) -> bool:
        """Whether AIPW takes the place of BOLS wherever a test without draws is needed."""
        return bool(self.inquiry.why_not_bols and self.experiment.probabilities)

    @property
    def comparison(self) -> Comparison:
        """Of the contrasts that were asked for."""
        return self.inquiry.comparison(self.inquiry.family, self.by_probabilities)

    @property
    def overall(self) -> Comparison:
        """Of each arm with the reference."""
        return self.inquiry.comparison(self.inquiry.against_reference, self.by_probabilities)

    @cached_property
    def estimand(self) -> Estimand:
        """The published test is of a constant effect."""
        is_open = self.settles_estimand and self.options.variance != "published"
        return Estimand(self.comparison, self.options.estimand or (None if is_open else "constant"))

    @cached_property
    def overall_estimand(self) -> Estimand:
        if self.overall is self.comparison:
            return self.estimand
        return Estimand(self.overall, self.estimand.chosen)

    @cached_property
    def reported(self) -> Inference:
        return self.estimand.reported(self.test(self.comparison))

    @cached_property
    def against_reference(self) -> Inference:
        """By a test that holds: the reported one, where the table has these contrasts."""
        if found := self.overall.among(self.comparison, self.reported):
            return found
        return self.overall_estimand.reported(self.overall.inference)

    @property
    def covariance(self) -> Floats:
        """Of the reported estimates; missing where one has no test or no bounded interval."""
        se = self.reported.se
        return self.comparison.covariance(np.where(np.isinf(se), np.nan, se))

    @cached_property
    def table(self) -> MainTable:
        tests = Inference(*np.concatenate([x.reported for x in self.each], axis=1))
        covariances = [x.covariance for x in self.each]
        if len(covariances) == 1:
            return MainTable(tests, adjusted(tests.p, self.inquiry.mcompare), covariances[0])
        correlations = across_outcomes([x.sample for x in self.inquiry.each], covariances)
        if self.inquiry.mcompare == "stepdown":
            p = self.stepdown(tests.p, correlations)
        else:
            p = adjusted(tests.p, self.inquiry.mcompare)
        se = np.sqrt(np.concatenate([x.diagonal() for x in covariances]))
        return MainTable(tests, p, (correlations + correlations.T) / 2 * np.outer(se, se))

    @property
    def at_floor(self) -> Bools:
        """The rows whose p-values are only bounds."""
        return np.zeros(len(self.table.adjusted), bool)

    def stepdown(self, p: Floats, correlations: Floats) -> Floats:
        """The p-values of all rows, adjusted with regard to their estimates' correlations."""
        return normal_stepdown(p, correlations)

    @property
    def tests_all_arms(self) -> bool:
        """With two arms, the test of their difference is that all arms are equal."""
        is_one = len(self.inquiry.sample.arms) == 2 and len(self.inquiry.by_subgroup.contrasts) == 1
        return is_one and not self.options.test_value

    def joint(self) -> Joint:
        overall, title = self.overall, AIPW_TITLE if self.by_probabilities else BOLS_TITLE
        if overall.design_effect:
            return Joint(float(simes(overall.inference.p[:, None])[0]), title)
        return Joint(float(joint_p(overall.history, overall.procedure)[0]), title)

    @cached_property
    def draws(self) -> Draws:
        """For the randomization tests, which need a design that can be run again."""
        if self.first is not self:
            return self.first.draws
        options, mechanism = self.options, self.experiment.mechanism
        assert mechanism is not None
        draws = options.rerandomize or default_draws(self.tests_by_draws, options.level)
        workers = Workers(options.threads, options.executor)
        settings = draws, self.inquiry.seed, workers, options.stationary, not options.rerandomize
        return Draws(self.experiment, mechanism, *settings)

    @property
    def tests_by_draws(self) -> int:
        """The p-values, from draws, that are adjusted for each other."""
        return 1

    def sharp_null(self) -> SharpNull:
        interim = self.inquiry.looks if self.experiment.is_running else None
        return self.draws.joint(self.inquiry.sample, interim)

    def about_looks(self) -> str:
        """How it allows for looking at the results on the way."""
        if (looks := self.inquiry.looks) is None:
            return ""
        boundary = looks.authors
        if not self.experiment.is_running:
            return f"The p-values and intervals allow for the rule by {boundary} boundary."
        return (
            f"This is an interim look, after {self.inquiry.sample.batches_seen:,} of "
            f"{plural(looks.planned, 'batch')}. The p-values and intervals use {boundary} "
            "boundary, which allows for a look after every batch."
        )

    def notes(self) -> Iterable[str]:
        """What else bears on its estimates."""
        return ()

    def advice(self) -> Iterable[str]:
        """Options that may suit the data better."""
        if self.experiment.is_running and self.about_looks():
            yield (
                "If the experiment has ended, for reasons that have nothing to do with its "
                "results, add the option final."
            )

    def figures(self) -> dict[str, Figure]:
        return {}

    @property
    def same_chances(self) -> str:
        group = "batch and stratum" if self.inquiry.sample.by_stratum else "batch"
        return f"all units of a {group} had the same probabilities"
