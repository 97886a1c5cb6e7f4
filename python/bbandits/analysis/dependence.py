"""How estimates depend on each other, or on fewer independent units than there are rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bbandits.analysis.adjusted import residuals
from bbandits.arrays import Floats, Ints, ratio
from bbandits.inference.estimate import normal_equivalent
from bbandits.inference.inversion import Bounds, ContrastTest, Statistic
from bbandits.model.contrasts import Contrasts
from bbandits.model.sample import Sample


def across_outcomes(samples: Sequence[Sample], covariances: Sequence[Floats]) -> Floats:
    """The correlations of all the outcomes' estimates, from each outcome's own covariance.

    Block (i, j) is r[i, j] C[i]^(1/2) C[j]^(1/2), where C holds the correlations within an
    outcome, and r those of the outcomes' residuals. In r a unit counts inversely to its arm's
    size, as it does in the estimates.
    """
    e = np.array([residuals(x) / np.maximum(x.by_arm.count, 1)[x.arm] for x in samples])
    weight = samples[0].weight
    r = _correlations((e if weight is None else e * weight) @ e.T)
    values, vectors = np.linalg.eigh([_correlations(x) for x in covariances])
    roots = np.concatenate(vectors * np.sqrt(values.clip(0))[:, None] @ vectors.swapaxes(1, 2))
    return np.kron(r, np.ones(covariances[0].shape)) * (roots @ roots.T)


def _correlations(covariance: Floats) -> Floats:
    """What is missing or constant is independent of the rest."""
    sd = np.sqrt(covariance.diagonal())
    correlations = np.nan_to_num(ratio(covariance, np.outer(sd, sd)))
    np.fill_diagonal(correlations, 1)
    return correlations


class DesignEffect(NamedTuple):
    """For each estimate: its cluster-robust variance over the one for independent units."""

    factor: Floats
    df: Floats

    @classmethod
    def of(
        cls, sample: Sample, cluster: Ints, chances: Floats, contrasts: Contrasts, weights: Floats
    ) -> "DesignEffect":
        """`chances` are each unit's of its arm, and `weights` the batches' in each estimate.

        An estimate is about sum(a y), with a = w c/(N e) for a batch of N units. With residuals r,
        the factor is G/(G - 1) sum over clusters(sum(a r)²)/sum((a r)²). G = (sum v)²/sum(v²) is
        the effective number of clusters, where v is the square of a cluster's sum of |a|
        (Carter, Schnepel and Steigerwald 2017).
        """
        r, known = residuals(sample), ~np.isnan(sample.outcome)
        copies = 1.0 if sample.weight is None else sample.weight
        found = np.empty((2, len(contrasts)))
        for j, c in enumerate(contrasts.matrix(len(sample.arms))):
            inside = known
            if contrasts.strata is not None and sample.strata:
                inside = known & contrasts.strata[sample.strata.number, j]
            sizes = np.maximum(sample.sums(sample.batch, len(sample.batches), among=inside), 1)
            a = inside * (np.nan_to_num(weights[:, j]) / sizes)[sample.batch] * c[sample.arm]
            a /= np.maximum(chances, 1e-100)
            v = np.bincount(cluster, np.abs(a) * copies) ** 2
            g = ratio(v.sum() ** 2, v @ v)
            clustered = np.square(np.bincount(cluster, a * r * copies)).sum()
            factor = ratio(clustered, np.sum(np.square(a * r) * copies))
            found[:, j] = np.where(factor > 0, factor, 1) * ratio(g, g - 1), g - 1
        return cls(*found)


@dataclass(frozen=True, eq=False)
class ClusterRobust:
    """A test for independent units, whose z is divided by the design effect's root."""

    test: ContrastTest
    effect: DesignEffect

    @property
    def bounds(self) -> Bounds:
        return self.test.bounds

    def at(self, null: float | Floats) -> Statistic:
        (estimate, z, se), root = self.test.at(null), np.sqrt(self.effect.factor)
        return Statistic(estimate, normal_equivalent(z / root, self.effect.df), se * root)
