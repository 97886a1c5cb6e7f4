"""The arms' means from AIPW scores, for units that had probabilities of their own."""

from dataclasses import dataclass, fields

import numpy as np

from bbandits.arrays import Bools, Floats, Ints, ratio
from bbandits.inference.scores import Scores
from bbandits.inference.two_way import AdditiveFit, FittedMeans


@dataclass(frozen=True, eq=False)
class ScoreMeans:
    """Arrays have a row for each step of N units, and mostly a column for each arm."""

    ends: Ints  # the number of batches by the step's end
    sizes: Floats
    count: Floats  # the units that got the arm
    cell_means: Floats  # of the scores
    covariances: Floats  # of those means, as the scores show it: arms x arms in each step
    thirds: Floats  # and their third cumulants
    explained: Floats  # the part of their variance that is the model's
    residual: Floats  # the mean of (y - m)^2, had all units got the arm
    inverse: Floats  # the mean of 1/e; infinite where a unit could not get the arm

    @classmethod
    def of(cls, scores: Scores, part: Floats) -> "ScoreMeans":
        """`part` is what covariates had taken off the outcomes, by the rows that were given."""
        trial, rows, arms = scores.trial, [], scores.trial.e.shape[1]
        for units in scores.steps:
            arm, weight = trial.arm[units], trial.weight[units]
            size, back = weight.sum(), part[scores.rows[units], None]
            gamma, m = scores.gamma[units] + back, scores.predicted[units] + back
            p, inverse = weight / size, scores.inverse[units]
            gaps, own = gamma - p @ gamma, p / trial.received[units]
            rows.append(
                (
                    trial.batch[units].max() + 1,
                    size,
                    np.bincount(arm, weight, arms),
                    p @ gamma,
                    (gaps.T * p) @ gaps / max(size - 1, 1),
                    p @ gaps**3 / size**2,
                    p @ np.square(m - p @ m) / size,
                    np.bincount(arm, own * scores.residuals[units] ** 2, arms),
                    p @ inverse,
                )
            )
        return cls(*map(np.array, zip(*rows, strict=True)))

    def until(self, batches: int) -> "ScoreMeans":
        return ScoreMeans(*(getattr(self, f.name)[self.ends <= batches] for f in fields(self)))

    @property
    def present(self) -> Bools:
        return np.isfinite(self.inverse) & self.count.any(axis=0)

    @property
    def shares(self) -> Floats:
        return self.sizes[:, None] / self.sizes.sum()

    def fitted(self, average: bool = False) -> FittedMeans:
        """The two-way fit, in which an arm's share s is the harmonic mean of e over the step.

        The policy fixed that before the step. Weights that followed the units whom the arm happened
        to get would bring the policy's selection back.
        """
        present, sizes = self.present, self.sizes[:, None]
        inverse = np.where(present, self.inverse, 0)
        w = sizes * (present if average else present / np.sqrt(self.inverse))
        fit, level = AdditiveFit(w, self.shares), np.average(self.cell_means, weights=w + 1e-300)
        means = np.where(present.any(axis=0), level + fit.means(self.cell_means - level), np.nan)
        a = fit.loadings()
        covariance = np.einsum("tkj,tlj->kl", a @ self.covariances, a)
        own = a.diagonal(axis1=1, axis2=2)
        second = (own**2 * inverse / sizes).sum(axis=0)
        # The unlikely units that make most of the variance may not have been drawn.
        variances = np.nan_to_num(ratio((w * self.residual).sum(axis=0), w.sum(axis=0)))
        df = np.maximum(self.count.sum(axis=0) - 1, 1)
        pooled = np.average(variances, weights=df)  # counts as two more units, where it is larger
        variances = np.maximum(variances, (df * variances + 2 * pooled) / (df + 2))
        expected = self.explained + variances * inverse / sizes
        observed = self.covariances.diagonal(axis1=1, axis2=2)
        lacking = np.maximum((own**2 * (expected - observed)).sum(axis=0), 0)
        slope = ratio((own**3 * self.thirds).sum(axis=0), (own**2 * observed).sum(axis=0))
        slope = np.nan_to_num(slope)
        return FittedMeans(means, covariance + np.diag(lacking), variances, second, slope, df)
