"""Thompson sampling on one Bayesian linear model, y = mu_k + x'b + z'g_k + noise.

The arms' means mu_k share the main effects of any factors (`factorial`). The covariates' part x'b
is taken out before the policy sees an outcome (`adjustment`). Moderators z have a shrunken slope
g_k in each arm (`slopes`), and give each unit probabilities of its own (`unit_model`).
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from bbandits.arrays import Floats, Ints
from bbandits.errors import InputError
from bbandits.model.cells import Cells, ModeratedCells
from bbandits.policies.base import Clipped, Moments
from bbandits.policies.registry import register

# The model's files are imported where they are used, since every command loads this one.
if TYPE_CHECKING:
    from bbandits.policies.linear.unit_model import UnitModel


@dataclass
class Sample:
    """All the outcomes so far. With moderators, `cells` has their cross-products too."""

    moments: Moments
    cells: ModeratedCells | None = None


@dataclass(kw_only=True)
class Posterior(Moments):
    """Each arm's mean for the average unit, and with moderators its slopes, in units of the noise.

    The arrays end in arms x runs, and `count` and `total` are those of the outcomes.
    """

    mean: Floats
    sd: Floats
    slope: Floats | None = None
    slope_sd: Floats | None = None


@register
@dataclass(frozen=True, kw_only=True)
class Linear(Clipped):
    name, title, reads_units = "linear", "Thompson sampling on a linear model", True
    levels: tuple[tuple[int, ...], ...] = ()  # arms x factors; -1 for an arm outside the factorial
    moderated: bool = False

    @property
    def needs_spread(self) -> bool:
        return True

    @property
    def by_unit(self) -> bool:
        return self.moderated

    @property
    def ignores_order(self) -> bool:
        return True

    def with_factors(self, levels: Ints | Sequence[Sequence[int]]) -> "Linear":
        from bbandits.policies.linear.factorial import main_effects

        own = tuple(map(tuple, np.asarray(levels, int).tolist()))
        main_effects(own)  # refuses too many
        return replace(self, levels=own)

    def with_moderators(self) -> "Linear":
        return replace(self, moderated=True)

    def check(self, arms: int) -> None:
        super().check(arms)
        if self.targeted:
            raise InputError(
                "targeted does not apply to policy(linear), which targets by moderators()"
            )

    def start(self, arms: int, runs: int) -> Sample:
        return Sample(super().start(arms, runs))

    def update(self, state: Sample, cells: Cells) -> None:
        state.moments.add(cells)
        if self.moderated:
            assert isinstance(cells, ModeratedCells)
            known = state.cells
            state.cells = cells if known is None else Cells.stack([known, cells]).pooled()

    def believed(self, state: Sample) -> Posterior:
        from bbandits.policies.linear.factorial import shared_means
        from bbandits.policies.linear.slopes import Slopes, fit_slopes

        moments, (origin, noise) = state.moments, _scale(state.moments)
        means = (moments.hopeful_means() - origin) / np.sqrt(noise)
        precision, slopes = moments.count, Slopes()
        if state.cells is not None:
            means, precision, slopes = fit_slopes(state.cells, means, noise)
        mean, variance = shared_means(means, precision, self.levels, self.exact)
        return Posterior(
            moments.count, moments.total, mean=mean, sd=np.sqrt(variance), **slopes._asdict()
        )

    def means(self, cells: Cells) -> tuple[Floats, Floats]:
        """What the model makes of each arm's outcomes: its mean and that mean's standard deviation.

        With factors, this is a far better guide to the best arm than the arm's own mean.
        """
        moments = Moments(cells.count, cells.total, cells.squares)
        believed, (origin, noise) = self.believed(Sample(moments)), _scale(moments)
        return origin + believed.mean * np.sqrt(noise), believed.sd * np.sqrt(noise)

    def probabilities(self, state: Posterior, batch: int) -> Floats:
        from bbandits.best import normal_best

        return normal_best(state.mean, state.sd, self.exact)

    def unit_model(
        self, state: Posterior, batch: int, arms: int, among: Ints, control: float
    ) -> "UnitModel | None":
        from bbandits.policies.linear.unit_model import UnitModel

        if state.slope is None or state.slope_sd is None or not state.count.any():
            return None
        if batch < self.exploration_phase or len(among) < 2:
            return None
        mean = np.concatenate([state.mean[None], state.slope])[:, among]
        sd = np.concatenate([state.sd[None], state.slope_sd])[:, among]
        floor = self.clipping / (1 - control) * self.decay**batch
        return UnitModel(arms, tuple(among.tolist()), control, self.mix, floor, mean, sd)

    def describe(self) -> str:
        parts = [super().describe()]
        if self.levels:
            counts = (len(set(factor) - {-1}) for factor in zip(*self.levels, strict=True))
            parts.append("factors " + " x ".join(map(str, counts)))
        return ", ".join(parts + ["with moderators"] * self.moderated)


def _scale(moments: Moments) -> tuple[Floats, Floats]:
    """The mean of all outcomes, from which the model measures, and the noise's variance."""
    assert moments.squares is not None
    count, means = moments.count, moments.means(untried=0.0)
    n, df = count.sum(axis=0), np.maximum(count - 1, 0).sum(axis=0)
    origin = moments.total.sum(axis=0) / np.maximum(n, 1)
    noise = moments.squares.sum(axis=0) / np.maximum(df, 1)
    # Until outcomes vary within an arm, the spread of them all is the only scale. An arm without
    # outcomes has no say, or adding it to a table would change the batches before it.
    between = (count * np.square(means - origin)).sum(axis=0) / np.maximum(n - 1, 1)
    rounding = np.square(1e-14 * np.abs(means).max(axis=0))
    return origin, np.where(noise > rounding, noise, np.where(between > rounding, between, 1.0))
