"""Experiments whose effects vary with covariates, generated unit by unit apart from bbandits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np


class Population(NamedTuple):
    x: np.ndarray
    means: np.ndarray


@dataclass(frozen=True)
class Personal:
    """Each unit's probabilities come from Thompson sampling on a regression for each arm."""

    means: Callable  # from units x covariates to units x arms
    covariates: int = 1
    sizes: Sequence[int] = (200,) * 10
    floor: float | None = 0.01  # None for an equal split
    outcome: str = "normal"  # or binary, lognormal
    drift: float = 0.0  # of every arm's mean, from the first batch to the last

    @cached_property
    def population(self):
        """The covariates of a large sample, and their means under each arm."""
        x = np.random.default_rng(0).standard_normal((20_000, self.covariates))
        x = np.vstack([x, -x])
        return Population(x, self.means(x) + self.drift / 2)

    def run(self, rng):
        """Columns: reward, chosen_arm, batch, x1, x2, ... and p0, p1, ..."""
        arms, p = self.means(np.zeros((1, self.covariates))).shape[1], self.covariates + 1
        products, sums, rows = np.tile(np.eye(p), (arms, 1, 1)), np.zeros((arms, p)), []
        noise = 0.5 if self.outcome == "binary" else 1
        for batch, size in enumerate(self.sizes):
            x = rng.standard_normal((size, self.covariates))
            z, e = np.column_stack([np.ones(size), x]), np.full((size, arms), 1 / arms)
            if batch and self.floor is not None:
                inverse = np.linalg.inv(products)
                draws = noise * np.linalg.cholesky(inverse) @ rng.standard_normal((arms, p, 100))
                best = (z @ (inverse @ sums[..., None] + draws)).argmax(axis=0)
                won = (best[..., None] == np.arange(arms)).mean(axis=1)
                e = self.floor + (1 - arms * self.floor) * won
            arm = (rng.random((size, 1)) > e.cumsum(axis=1)[:, :-1]).sum(axis=1)
            y = self.means(x)[np.arange(size), arm] + self.drift * batch / max(
                len(self.sizes) - 1, 1
            )
            if self.outcome == "binary":
                y = 1.0 * (rng.random(size) < y)
            elif self.outcome == "lognormal":
                y += np.exp(rng.standard_normal(size)) - np.exp(0.5)
            else:
                y += rng.standard_normal(size)
            for k in range(arms):
                products[k] += z[arm == k].T @ z[arm == k]
                sums[k] += y[arm == k] @ z[arm == k]
            rows.append(np.column_stack([y, arm, np.full(size, batch), x, e]))
        names = ["reward", "chosen_arm", "batch", *(f"x{j + 1}" for j in range(self.covariates))]
        return dict(zip(names + [f"p{k}" for k in range(arms)], np.vstack(rows).T, strict=True))
