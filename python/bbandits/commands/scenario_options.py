"""The options that describe a simulated experiment, and the design and scenario that they give."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np

from bbandits import common_options as common
from bbandits.commands.design_options import DesignOptions, kind_of
from bbandits.commands.stopping_options import StoppingOptions
from bbandits.errors import InputError
from bbandits.model.design import LARGEST_SIZE, Design
from bbandits.model.distributions import Bernoulli, Distribution, Lognormal, Normal, Poisson
from bbandits.model.scenario import (
    LARGEST_R2,
    LARGEST_SAMPLED_BATCH,
    Clustering,
    Early,
    OwnScenario,
    Scenario,
    Takeup,
)
from bbandits.options import Option, Options, When
from bbandits.parsing import Many, Rows, checked, choice, number, whole
from bbandits.policies.base import MOST_BATCHES
from bbandits.policies.elimination import Elimination

MOST_STRATA = 1000
MOST_SLOPES = 50
Means = tuple[tuple[float, ...], ...]

_WITH_DEVIATIONS: dict[str, Callable[[tuple[float, ...]], Distribution]] = {
    "normal": Normal,
    "lognormal": Lognormal,
}
_WITHOUT: dict[str, Callable[[], Distribution]] = {"bernoulli": Bernoulli, "poisson": Poisson}
DISTRIBUTIONS = (*_WITH_DEVIATIONS, *_WITHOUT)


def _own_scenario(value: Any) -> Any:
    if not hasattr(value, "outcomes"):
        raise InputError("must be an object with the method outcomes")
    return value


_EQUAL_BATCHES = When("equal batches, without sizes()", lambda options: not options.sizes)
# Fourth powers of anything larger would overflow.
MEANS = Option(
    "Each arm's true mean. With strata, give a row for each, and part the rows by a backslash.",
    Rows(Many(number(-1e30, 1e30), 2, common.MOST_ARMS), MOST_STRATA),
    positional=True,
)
BATCH = Option("The number of batches.", whole(1, MOST_BATCHES), _EQUAL_BATCHES, sweeps=True)
SIZE = Option(
    "The units in each batch, or with clusters() the clusters.",
    whole(1, LARGEST_SIZE),
    _EQUAL_BATCHES,
    sweeps=True,
)
SIZES = Option(
    "Each batch's size, in place of batch() and size().", Many(SIZE.parse, 1, MOST_BATCHES)
)
STRATA = Option(
    "The strata's shares of the units; by default they are equal.",
    Many(number(0, 1e15, above=True), 2, MOST_STRATA),
)
CLUSTERS = Option(
    "The size of the clusters that are assigned whole, and the correlation within one.",
    Many(number(0, LARGEST_SAMPLED_BATCH), 2, 2),
)
DISTRIBUTION = Option(
    "normal, bernoulli, lognormal or poisson; bernoulli by default with Thompson sampling.",
    choice(*DISTRIBUTIONS, or_object_with="sample"),
)
STANDARD_DEVIATIONS = Option(
    "The outcome's standard deviation: one for each arm, or one for all.",
    Many(number(0, 1e30), 1, common.MOST_ARMS),
    When(
        "distribution(normal) or distribution(lognormal)",
        lambda options: (
            options.distribution_name in tuple(_WITH_DEVIATIONS) and not options.scenario
        ),
    ),
)
DRIFT = Option("Added to every mean by the last batch, linearly.", number(-1e30, 1e30), sweeps=True)
ATTRITION = Option(
    "The share of outcomes that are never observed.", number(0, 1, below=True), sweeps=True
)
SCENARIO = Option(
    "An object of your own that draws each batch's outcomes.", _own_scenario, python_only=True
)
R2 = Option(
    "Covariates explain this share of the outcome's variance, and the analysis adjusts for them.",
    number(0, LARGEST_R2),
    sweeps=True,
)
SLOPES = Option(
    "A row for each standard normal covariate, with each arm's slope; a backslash parts the rows.",
    Rows(Many(number(-1e30, 1e30), 2, common.MOST_ARMS), MOST_SLOPES),
)
TAKEUP = Option(
    "The share of each arm that takes it up, or one for all; the means are under full take-up.",
    Many(number(0, 1), 1, common.MOST_ARMS),
)
LEARN_FROM = Option(
    "Each arm's rate of an early 0/1 outcome, from which the policy learns.",
    Many(number(0, 1), 2, common.MOST_ARMS),
)
CORRELATION = Option(
    "The correlation of the latent normals behind the early and the tested outcome.",
    number(-1, 1),
    When("learn_from()", lambda options: options.learn_from),
)
FACTORS = Option(
    "The arms combine factors with so many levels each, the last changing fastest. One more arm, "
    "the first, may be a control.",
    Many(whole(2, common.MOST_ARMS), 1, 9),
)
N = Option("The number of replications.", whole(1, common.MOST_REPLICATIONS))


@dataclass(frozen=True, kw_only=True)
class HypothesisOptions(Options):
    reference_arm: Annotated[int, common.REFERENCE_ARM] = 0
    arm: Annotated[int, common.ARM] = 1
    test_value: Annotated[float, common.TEST_VALUE] = 0.0
    variance: Annotated[str, common.VARIANCE] = "guarded"
    level: Annotated[float, common.LEVEL] = 95.0


@dataclass(frozen=True, kw_only=True)
class ScenarioOptions(HypothesisOptions, StoppingOptions, DesignOptions):
    """A stopping rule takes its reference, level and null from the hypothesis."""

    batch: Annotated[int, BATCH] = 25
    size: Annotated[int, SIZE] = 100
    sizes: Annotated[tuple[int, ...] | None, SIZES] = None
    strata: Annotated[tuple[float, ...] | None, STRATA] = None
    clusters: Annotated[tuple[float, ...] | None, CLUSTERS] = None
    distribution: Annotated[str | Distribution | None, DISTRIBUTION] = None
    standard_deviations: Annotated[tuple[float, ...], STANDARD_DEVIATIONS] = (1.0,)
    drift: Annotated[float, DRIFT] = 0.0
    attrition: Annotated[float, ATTRITION] = 0.0
    r2: Annotated[float, R2] = 0.0
    slopes: Annotated[Means, SLOPES] = ()
    takeup: Annotated[tuple[float, ...], TAKEUP] = ()
    learn_from: Annotated[tuple[float, ...], LEARN_FROM] = ()
    correlation: Annotated[float, CORRELATION] = 0.0
    factors: Annotated[tuple[int, ...] | None, FACTORS] = None
    scenario: Annotated[OwnScenario | None, SCENARIO] = None

    @property
    def could_be_rates(self) -> bool:
        means = [mean for row in vars(self).get("means") or () for mean in row]
        return all(0 < mean < 1 for mean in means) and "standard_deviations" not in self.stated

    @property
    def distribution_name(self) -> str | Distribution:
        if self.distribution is not None:
            return self.distribution
        kinds = list(map(kind_of, self.policies))
        if self.slopes or not any(kind.bayesian or kind.reads_units for kind in kinds):
            return "normal"
        # Thompson sampling takes for granted only that what it learns from is 0 or 1.
        is_granted = any(kind.bayesian for kind in kinds) and not self.learn_from
        return "bernoulli" if is_granted or self.could_be_rates else "normal"

    def built_distribution(self, arms: int) -> Distribution:
        name, deviations = self.distribution_name, self.standard_deviations
        if not isinstance(name, str):
            return name
        if name in _WITHOUT:
            return _WITHOUT[name]()
        if len(deviations) not in (1, arms):
            raise InputError(
                f"standard_deviations() takes one value, or one for each of the {arms} arms, "
                f"not {len(deviations)}"
            )
        return _WITH_DEVIATIONS[name](deviations * (arms // len(deviations)))

    def experiment(self, means: Means, distribution: Distribution) -> tuple[Design, Scenario]:
        shares = self.strata or (1.0,) * len(means)
        if len(shares) != len(means):
            raise InputError(
                f"strata() has {len(shares)} shares, so the means need as many rows, "
                f"not {len(means)}"
            )
        scenario = self._scenario(means, distribution)
        policy = scenario.fitting(self.built_policy(scenario.zero_one))
        if self.factors and policy.reads_units:
            from bbandits.policies.linear.factorial import crossed_levels

            policy = policy.with_factors(crossed_levels(self.factors, len(means[0])))
        if policy.by_unit:
            from bbandits.policies.linear.unit_model import check_size

            check_size(len(means[0]), len(self.slopes))
        if self.sizes and isinstance(policy, Elimination):
            policy = replace(policy, growing=False)
        sizes = self.sizes or (self.size,) * self.batch
        strata = tuple(share / sum(shares) for share in shares)
        design = self.design(len(means[0]), sizes, policy, strata)
        rule = self.stopping_rule(
            len(sizes), self.reference_arm, self.level, self.test_value, sizes
        )
        design = design.with_rule(rule)
        scenario.check(design)
        return design, scenario

    def _scenario(self, means: Means, distribution: Distribution) -> Scenario:
        arms = len(means[0])
        by_arm = {"slopes": self.slopes and self.slopes[0], "learn_from": self.learn_from}
        for name, values in by_arm.items():
            if values and len(values) != arms:
                raise InputError(
                    f"{name}() takes a value for each of the {arms} arms, not {len(values)}"
                )
        takeup = _takeup(self.takeup, arms, self.reference_arm) if self.takeup else None

        def as_assigned(rows: Means) -> Means:
            if not (takeup and rows):
                return rows
            return tuple(map(tuple, takeup.diluted(np.array(rows)).tolist()))

        return Scenario(
            as_assigned(means),
            distribution,
            _clustering(self.clusters) if self.clusters else None,
            self.drift,
            self.delay,
            self.attrition,
            self.scenario,
            self.r2,
            as_assigned(self.slopes),
            takeup,
            Early(self.learn_from, self.correlation) if self.learn_from else None,
        )


def _takeup(values: Sequence[float], arms: int, reference: int) -> Takeup:
    """One share for all, one for each arm but the reference, or one for each arm."""
    if reference >= arms:
        raise InputError(f"reference_arm() must be from 0 to {arms - 1}: arms count from 0")
    shares = list(values) * (arms - 1 if len(values) == 1 else 1)
    if len(shares) == arms and shares.pop(reference) not in (0, 1) and len(set(values)) > 1:
        raise InputError(
            f"takeup() must give 0 or 1 for arm {reference}, the reference, whose mean is that of "
            "no take-up; if some of its units get the treatment, subtract their share from all"
        )
    if len(shares) != arms - 1:
        raise InputError(
            f"takeup() takes one share, or one for each of the {arms} arms, not {len(values)}"
        )
    if min(shares) < 1e-6:
        raise InputError("takeup() must be above 0 in every arm but the reference")
    return Takeup((*shares[:reference], 1.0, *shares[reference:]), reference)


def _clustering(values: Sequence[float]) -> Clustering:
    size = checked("the size in clusters()", whole(1, LARGEST_SAMPLED_BATCH), values[0])
    return Clustering(size, checked("the correlation in clusters()", number(0, 1), values[1]))
