"""Contrasts of a sample's arms by one procedure, and by OLS, in the reward's own unit."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bbandits.analysis.dependence import ClusterRobust, DesignEffect
from bbandits.arrays import Bools, Floats, Ints, ratio
from bbandits.errors import InputError
from bbandits.inference.aipw import StationaryAIPW
from bbandits.inference.anytime import Anytime
from bbandits.inference.covariance import covariance
from bbandits.inference.factors import HeldSettings, fit_effects
from bbandits.inference.inversion import ContrastTest, Inference
from bbandits.inference.ols import ols_inference
from bbandits.inference.procedures import Fitted, Procedure, guarded
from bbandits.inference.terms import Terms
from bbandits.model.contrasts import Contrasts
from bbandits.model.history import History
from bbandits.model.sample import Sample


@dataclass(frozen=True, eq=False)
class Comparison:
    """Arrays have a column for each contrast."""

    sample: Sample
    history: History  # the sample's, or its weighted one for AIPW
    contrasts: Contrasts
    procedure: Procedure
    test_value: float
    level: float
    is_factorial: bool = False
    cluster: Ints | None = None  # each unit's, where the units of one were assigned separately
    chances: Floats | None = None  # each unit's of its arm, where AIPW weights by them

    def __post_init__(self) -> None:
        scale = self.sample.raw.scale
        most = np.maximum(self.contrasts.weights, 0).sum(axis=0).min() * scale.unit
        if scale.binary and abs(self.test_value) >= most:
            raise InputError(
                f"test_value() must be between {-most:g} and {most:g}, since the reward has two "
                f"values that are {scale.unit:g} apart"
            )

    @property
    def null(self) -> float:
        return self.test_value / self.sample.scale.unit

    @property
    def terms(self) -> Terms:
        return self.fitted.estimator.terms

    @cached_property
    def fitted(self) -> Fitted:
        if self.is_factorial:
            return fit_effects(self.history, self.contrasts, self.procedure)
        return self.procedure.fit(Terms(self.history, self.contrasts))

    @cached_property
    def inference(self) -> Inference:
        return self.inverted(self.fitted.test)

    def inverted(self, test: ContrastTest) -> Inference:
        if self.design_effect:
            test = ClusterRobust(test, self.design_effect)
        return self.in_rewards(Inference.of(test, self.null, self.level))

    @cached_property
    def design_effect(self) -> DesignEffect | None:
        if self.cluster is None:
            return None
        sample, chances = self.sample, self.chances
        if chances is None:
            count = sample.history.cells.count[..., 0]
            chances = (count / np.maximum(count.sum(2, keepdims=True), 1)).ravel()[sample.place]
        weights = self.fitted.weights()
        return DesignEffect.of(sample, self.cluster, chances, self.contrasts, weights)

    def among(self, other: "Comparison", tests: Inference) -> Inference | None:
        """These pairs' tests, if the other comparison has them all, either way round."""
        if other is self:
            return tests
        if not other.contrasts.are_pairs or other.contrasts.strata is not None or self.test_value:
            return None
        column = {pair: k for k, pair in enumerate(map(tuple, other.contrasts.arms.T.tolist()))}
        b, se, z, p, lower, upper = tests
        both = np.hstack([tests, [-b, se, -z, p, -upper, -lower]])
        column = {pair[::-1]: k + len(tests.p) for pair, k in column.items()} | column
        found = [column.get(tuple(pair), -1) for pair in self.contrasts.arms.T.tolist()]
        return Inference(*both[:, found]) if min(found) >= 0 else None

    def in_rewards(self, inference: Inference) -> Inference:
        scale = self.sample.scale
        return inference.only_where(~self.withheld & (not scale.constant)).scaled(scale.unit)

    @cached_property
    def unseen_tails(self) -> Bools:
        """The arms that show just one of a reward's two values, where those are not 0 and 1.

        Such a reward may be an amount whose larger values the arm has not yet drawn.
        """
        scale, arms = self.sample.raw.scale, self.sample.raw.by_arm
        applies = scale.binary and not scale.zero_one and self.procedure.variance != "published"
        return applies & (arms.count > 0) & ((arms.total == 0) | (arms.total == arms.count))

    @property
    def withheld(self) -> Bools:
        involved = self.unseen_tails[self.contrasts.arms] & (self.contrasts.weights != 0)
        return np.asarray(involved.any(axis=0))

    @cached_property
    def ols(self) -> Inference:
        is_own = self.history is self.sample.history and not self.is_factorial
        terms = self.terms if is_own else Terms(self.sample.history, self.contrasts)
        return ols_inference(terms, self.null, self.level).scaled(self.sample.scale.unit)

    def anytime(self, batches: int | None = None) -> Inference:
        """After so many batches, or after all."""
        history = self.history if batches is None else self.history.until(batches)
        terms = HeldSettings if self.is_factorial else Terms
        evidence = Anytime().test(history, self.contrasts, self.null, self.level, terms)
        return self.in_rewards(evidence.inference)

    def stationary_aipw(self) -> Inference:
        """With weights for each arm of its own, which needs means that do not drift."""
        sample, explained = self.sample, None
        if (predicted := sample.part) is not None:
            explained = sample.sums(sample.batch, len(sample.batches), predicted**2)
        return self.inverted(guarded(StationaryAIPW(self.terms, explained)))

    @cached_property
    def weights(self) -> Floats:
        """Batches x contrasts. A column sums to 1, or is missing as its estimate is."""
        return np.where(np.isnan(self.inference.estimate), np.nan, self.fitted.weights())

    @property
    def differences(self) -> Floats:
        """Batches x contrasts; 0 in a batch that has no weight."""
        differences = self.fitted.estimator.differences
        return differences * self.sample.scale.unit * np.sign(self.weights) + 0.0

    def ols_covariance(self) -> Floats:
        """The arms' overall means are taken to be independent."""
        arms, se = self.sample.by_arm, self.ols.se
        assert arms.squares is not None
        loadings = self.contrasts.matrix(len(arms.count)) * np.sqrt(arms.squares)
        loadings /= np.maximum(arms.count, 1)
        products = loadings @ loadings.T
        stretch = ratio(se, np.sqrt(products.diagonal()))
        return (products + products.T) / 2 * np.outer(stretch, stretch)

    def covariance(self, se: Floats) -> Floats:
        """With this procedure's correlations, for the standard errors of any test."""
        return covariance(self.fitted, se)

    def why_untested(self, inference: Inference) -> dict[str, Bools]:
        """For each reason, the contrasts that this test of them leaves without a p-value."""
        count = np.where(self.contrasts.weights != 0, self.terms.count, np.inf)
        is_published = self.procedure.variance == "published"
        reasons = {
            "an arm has no known reward": (count == 0).any(axis=0),
            "no batch holds all the arms that are compared": np.equal(
                self.fitted.estimator.count, 0
            ),
            "the reward takes two values, an arm shows only one of them, and no test can see an "
            "amount that was never drawn (a reward coded 0 and 1 would test the rates)": (
                self.withheld
            ),
            "one reward gives no variance": (count.min(axis=0) == 1) & is_published
            | ((count == 1) | np.isinf(count)).all(axis=0),
            "the rewards do not vary": np.array(True),
        }
        left, found = np.isnan(inference.p), {}
        for reason, applies in reasons.items():
            found[reason], left = left & applies, left & ~applies
        return {reason: which for reason, which in found.items() if which.any()}
