"""The tests by name: an estimator, its variance, and the allowance for ending early."""

from dataclasses import dataclass

import numpy as np

from bbandits.arrays import Floats, ratio
from bbandits.inference.aipw import AIPW
from bbandits.inference.bols import BatchedOLS, Batches
from bbandits.inference.guard import GuardedMeans, GuardedRates
from bbandits.inference.guard import guarded as guarded
from bbandits.inference.inversion import UNBOUNDED, ContrastTest, Statistic
from bbandits.inference.sequential import Looks, Repeated
from bbandits.inference.terms import Terms


@dataclass(frozen=True)
class Procedure:
    """A test that needs no more of the design than the probabilities."""

    method: str = "bols"  # or aipw
    variance: str = "guarded"  # or published
    # Whether BOLS counts batches by their size, which must not have followed the results. By
    # default it does, except in the published test.
    by_size: bool | None = None
    looks: Looks | None = None  # where the experiment might have stopped at any batch
    average: bool = False  # the effect averaged over all units, whatever the batches' precisions

    @property
    def needs_probabilities(self) -> bool:
        return self.method == "aipw"

    @property
    def counts_by_size(self) -> bool:
        """A rule that counts its looks equally counts the batches so, too."""
        if self.by_size is not None:
            return self.by_size
        return self.variance != "published" and (self.looks is None or self.looks.sizes is not None)

    def fit(self, terms: Terms) -> "Fitted":
        if self.method == "aipw":
            estimator: Batches = AIPW(terms, self.average)
        else:
            estimator = BatchedOLS(terms, self.counts_by_size, self.average)
        # The published variance of BOLS has no counterpart for AIPW that holds its level.
        if self.variance == "published" and self.method == "bols":
            plain = Published(estimator)
            return Fitted(
                estimator, plain, _repeated(plain, estimator, self.looks) if self.looks else plain
            )
        test = guarded(estimator)
        return Fitted(estimator, test, _repeated(test, estimator, self.looks))


class Published:
    """v is each arm's sample variance over all its rows, and z is taken to be normal."""

    bounds = UNBOUNDED

    def __init__(self, estimator: Batches) -> None:
        terms = estimator.terms
        variances = ratio(terms.squares, terms.count - 1)
        if terms.padding is not None:
            variances = np.where(terms.padding, 0, variances)
        self.combination = estimator.combine(np.nan_to_num(variances))
        known = np.where(np.isnan(variances).any(axis=0), np.nan, 1)
        self.estimate = self.combination.estimate * known
        self.se = np.sqrt(self.combination.variance) * known

    def at(self, null: float | Floats) -> Statistic:
        return Statistic(self.estimate, ratio(self.estimate - null, self.se), self.se)


@dataclass(frozen=True, eq=False)
class Fitted:
    estimator: Batches
    fixed: GuardedRates | GuardedMeans | Published  # the test, had its end been fixed
    test: ContrastTest

    def weights(self) -> Floats:
        """w/sum(w), as batches x columns: the weights of the batches' own contrasts."""
        return self.fixed.combination.weights / self.fixed.combination.total


def looks_of(estimator: Batches, looks: Looks) -> Looks:
    """Real data have the sizes that came about. Many runs are taken to follow their plan."""
    history = estimator.terms.history
    if history.runs > 1 and estimator.say is not None:
        return looks
    sizes = history.units.sum(axis=(1, 2))
    sizes = sizes[sizes > 0]
    if estimator.say is None:
        sizes = np.ones(len(sizes) if history.runs == 1 else looks.planned)
    return looks.seeing(sizes)


def _repeated(test: ContrastTest, estimator: Batches, looks: Looks | None) -> ContrastTest:
    """The batches after a contrast's last might have held its arms, had the results been others."""
    if estimator.shared is None and looks is None:
        return test
    terms, columns = estimator.terms, estimator.terms.columns
    held = terms.units.sum(axis=1) > 0
    used, is_later = np.broadcast_to(estimator.count, columns), np.zeros((len(held), 1), bool)
    if estimator.shared is not None:
        is_later = ~np.logical_or.accumulate(estimator.shared[::-1])[::-1] & held
    possible = used + is_later.sum(axis=0)
    if looks is not None:
        possible = possible + np.maximum(looks.planned - held.sum(axis=0), 0)
        return Repeated(test, used, possible, looks_of(estimator, looks))
    if not is_later.any():
        return test
    say = 1.0 if estimator.say is None else estimator.say
    information = estimator.information
    elapsed = ratio(information, information + (say * is_later).sum(axis=0))
    return Repeated(test, used, possible, None, elapsed)
