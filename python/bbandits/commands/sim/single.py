"""The result of one simulated experiment, and what it has in common with that of a study."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from string import ascii_uppercase

import numpy as np

from bbandits.arrays import Floats, ratio
from bbandits.engine.allocation import Allocator
from bbandits.engine.monitor import over_strata, posterior_phase
from bbandits.engine.single import Run
from bbandits.figures.posteriors import posterior_figure
from bbandits.figures.spec import Figure
from bbandits.io.column import Column
from bbandits.model.cells import Cells
from bbandits.model.design import Design
from bbandits.model.scenario import Scenario
from bbandits.model.stopping import Reason
from bbandits.policies.linear import Linear
from bbandits.policies.thompson import Thompson
from bbandits.result import Matrix, Result, Stored, numbered
from bbandits.text import number, table, wrapped

_LABELS = {"person": "Person", "early": "Early outcome", "took_up": "Took the arm up"}


@dataclass(frozen=True, repr=False, eq=False)
class SimResult(Result):
    design: Design
    scenario: Scenario
    seed: int

    def heading(self) -> str:
        design, scenario = self.design, self.scenario
        parts = [design.describe_sizes(), *design.describe_rest(), *scenario.describe()]
        extras = {"drift": scenario.drift, "delay": scenario.delay, "attrition": scenario.attrition}
        extras["r2"] = scenario.r2
        parts += [f"{name} {value:g}" for name, value in extras.items() if value]
        lines = [design.policy.describe(), f"{', '.join(parts)}, seed {self.seed}"]
        if design.rule is not None:
            lines.append(f"Stopping rule: {design.rule.describe()}")
        return "\n".join(lines)

    def stored(self) -> dict[str, Stored]:
        design, means = self.design, np.array(self.scenario.means)
        rates = design.policy.rate(np.arange(design.batches))[:, None]
        strata = numbered("stratum", len(means)) if len(means) > 1 else ["mean"]
        size = sum(design.sizes) / design.batches
        return {
            "seed": self.seed,
            "arms": design.arms,
            "batches": design.batches,
            "size": int(size) if size.is_integer() else size,
            "policy": design.policy.label,
            "distribution": type(self.scenario.distribution).__name__.lower(),
            "means": Matrix(means, strata, numbered("arm", design.arms)),
            "decay_rate": Matrix(rates, numbered("batch", design.batches), ["rate"]),
        }


@dataclass(frozen=True, repr=False, eq=False)
class RunResult(SimResult):
    run: Run
    with_probabilities: bool
    plotted: Sequence[int]
    stacked: bool

    def report(self) -> str:
        design, scenario, units = self.design, self.scenario, self.run.counts.sum(axis=(0, 1))
        sums = self._rewards
        columns = {
            "Arm": list(map(str, range(design.arms))),
            "True mean": list(map(number, scenario.average_means(design))),
            "Clusters" if scenario.clusters else "Units": [f"{x:,.0f}" for x in units],
            "Share": [number(x, 3) for x in units / units.sum()],
            "Mean reward": list(map(number, ratio(sums.total, sums.count)[:, 0])),
        }
        if isinstance(design.policy, Linear) and design.policy.levels and not design.by_unit:
            columns["Model's mean"] = list(map(number, design.policy.means(sums)[0][:, 0]))
        best = "each unit's best arm" if scenario.slopes else "the best arm"
        regret = f"Regret (expected reward lost against {best}): {number(self.run.regret, 2)}"
        arms = table(list(columns), zip(*columns.values(), strict=True))
        return "\n".join([self.heading(), arms, regret, *map(wrapped, self._decisions())])

    @property
    def _rewards(self) -> Cells:
        """Arms x 1, of all batches."""
        run = self.run
        if not (self.scenario.early or self.design.by_unit):
            return run.history.sums
        known = ~np.isnan(run.reward)
        return Cells.from_rows(run.arm[known], run.reward[known], (self.design.arms, 1))

    def _decisions(self) -> list[str]:
        rule, status = self.design.rule, self.run.status
        if rule is None:
            return []
        ending = rule.why_stopped(status) or "The experiment ran to its end without being stopped."
        return [*rule.why_dropped(status), ending]

    def columns(self) -> list[Column]:
        run, clusters = self.run, self.scenario.clusters

        def by_row(values: Floats) -> Floats:
            return np.broadcast_to(values, run.rows.shape).ravel().repeat(run.rows.ravel())

        batch, stratum = (np.arange(count, dtype=np.int32) for count in run.rows.shape)
        columns = [
            Column("chosen_arm", run.arm, "Arm assigned"),
            Column("reward", run.reward, "Reward"),
            Column("batch", by_row(batch[:, None]), "Batch"),
        ]
        if len(self.design.strata) > 1:
            columns.append(Column("stratum", by_row(stratum), "Stratum"))
        if clusters:
            columns.append(Column("cluster", np.arange(len(run.arm)) // clusters.size, "Cluster"))
        if isinstance(policy := self.design.policy, Linear):
            for name, levels in zip(ascii_uppercase, np.array(policy.levels).T, strict=False):
                values = np.where(levels < 0, np.nan, levels)[run.arm]
                columns.append(Column(name, values, f"Level of factor {name}", whole=True))
        for name, values in run.details.items():
            is_whole = name in ("early", "took_up")
            columns.append(Column(name, values, _LABELS.get(name, "Covariate"), whole=is_whole))
        # No analysis can do without probabilities that differ from unit to unit.
        own = run.probabilities
        for k in range(self.design.arms if self.with_probabilities or own is not None else 0):
            shares = by_row(self._shares[:, :, k]) if own is None else own[:, k]
            columns.append(Column(f"p_arm{k}", shares, f"Probability of being assigned arm {k}"))
        return columns

    @property
    def _shares(self) -> Floats:
        shares = self.run.history.probabilities
        assert shares is not None
        return shares[..., 0]

    def stored(self) -> dict[str, Stored]:
        design, shares = self.design, self._shares
        average = shares[:, 0] if shares.shape[1] == 1 else np.array(design.strata) @ shares
        if (own := self.run.probabilities) is not None:
            sizes = self.run.rows[:, 0]
            average = np.add.reduceat(own, sizes.cumsum() - sizes) / sizes[:, None]
        by_batch = {"counts": self.run.counts.sum(axis=1), "probabilities": average}
        if design.policy.bayesian:
            names = (
                ("alpha", "beta") if design.policy.binary else ("posterior_mean", "posterior_sd")
            )
            by_batch |= dict(zip(names, self._posteriors()[:, :-1], strict=True))
        stripes = numbered("batch", len(shares)), numbered("arm", design.arms)
        matrices = {name: Matrix(values, *stripes) for name, values in by_batch.items()}
        stored: dict[str, Stored] = {"N": self.run.arm.size, "regret": self.run.regret}
        if design.rule is not None:
            status = self.run.status
            after = np.where(status.dropped, status.dropped_after, np.nan).T
            stored |= {
                "stopped": int(status.ended[0]),
                "stop_reason": Reason(status.reason[0]).name.lower(),
                "batches_run": len(shares),
                "dropped_after": Matrix(after, ["batches"], stripes[1]),
            }
        return stored | super().stored() | matrices

    def figures(self) -> dict[str, Figure]:
        if not self.plotted:
            return {}
        (alpha, beta), design, last = self._posteriors(), self.design, len(self.run.counts)
        panels = {
            f"Before batch {t}" if t < last else "At the end": (alpha[t], beta[t])
            for t in self.plotted
        }
        truths = [
            np.array(design.strata) @ self.scenario.means_in(min(t, last - 1), design.batches)
            for t in self.plotted
        ]
        if self.scenario.early:
            truths = [np.array(self.scenario.early.rates)] * len(truths)
        arms = numbered("Arm ", design.arms)
        return {"Posteriors": posterior_figure(panels, arms, self.stacked, truths)}

    def _posteriors(self) -> Floats:
        """Two parameters x batches x arms: before each batch, and at last from all outcomes."""
        cells, delay, batches = self.run.history.cells, self.scenario.delay, len(self.run.counts)
        thompson = posterior_phase(self.design, self.design.phases[0]).policy
        assert isinstance(thompson, Thompson)
        thompson = replace(thompson, binary=self.scenario.zero_one or bool(self.scenario.early))
        known = np.append(np.maximum(np.arange(batches) - delay, 0), batches)
        allocator = Allocator(thompson, False, self.design.arms, len(known))
        allocator.learn(
            cells.running_sums().map(lambda part: np.moveaxis(part[known, ..., 0], 0, -1))
        )
        return np.array(thompson.posterior(over_strata(allocator))).swapaxes(1, 2)
