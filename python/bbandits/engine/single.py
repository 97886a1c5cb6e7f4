"""One simulated experiment, with a row for every person."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from bbandits import progress
from bbandits.arrays import Floats, Ints, ratio
from bbandits.engine import windows
from bbandits.engine.assignment import RandomAssignment
from bbandits.engine.blocks import Block
from bbandits.engine.environments import OwnPopulation, Population
from bbandits.engine.loop import Assignment, News, play
from bbandits.engine.people import People
from bbandits.errors import InputError
from bbandits.model.cells import Cells
from bbandits.model.design import Design
from bbandits.model.history import History
from bbandits.model.scenario import Scenario
from bbandits.model.stopping import Status

MOST_ROWS = 10**8


@dataclass(frozen=True)
class Run:
    """Rows come batch by batch, and within a batch stratum by stratum, in random order."""

    arm: Ints
    reward: Floats  # NaN where it is never observed
    rows: Ints  # batches x strata: how many there are
    details: dict[str, Floats]  # further variables by name, such as covariates
    counts: Floats  # batches x strata x arms: the units assigned
    history: History  # of the outcome that the policy could see, before any adjustment
    status: Status
    regret: float
    probabilities: Floats | None = None  # rows x arms, where each unit had its own


class _RowKeeper(Population):
    def __init__(self, design: Design, scenario: Scenario, rng: Generator) -> None:
        super().__init__(design, scenario, rng)
        units = sum(design.sizes)
        self.arms, self.arm = np.arange(design.arms, dtype=np.int16), np.empty(units, np.int16)
        self.reward = np.empty((units, scenario.clusters.size) if scenario.clusters else units)
        self.filled = 0
        self.details: list[dict[str, Floats]] = []  # of each batch

    def observed(self, counts: Floats) -> Floats:
        return counts

    def cells(self, counts: Floats, means: Floats, batch: int) -> Cells:
        parts = []
        for units, own in zip(counts[..., 0].astype(np.intp), means, strict=True):
            drawn = [self.people(k, own, n).outcome for k, n in enumerate(units.tolist()) if n]
            reward = np.concatenate([*drawn, self.reward[:0]])
            parts.append(self.summary(units.astype(float), self.with_attrition(reward)))
            self._keep(units, reward)
        return Cells.stack(parts)[..., None]

    def with_attrition(self, reward: Floats) -> Floats:
        """It changes `reward`, and gives it in the shape in which `summary` expects NaN."""
        if not self.scenario.attrition or self.scenario.clusters:
            return reward
        reward[self.rng.random(len(reward)) < self.scenario.attrition] = np.nan
        return reward[:, None]

    def _keep(self, units: Ints, reward: Floats) -> None:
        # A full shuffle would cost more than the outcomes. An arm's outcomes are in random order
        # already, so the other arms take random places, and the largest arm fills the rest.
        arm, rows = self.arms.repeat(units), slice(self.filled, self.filled + len(reward))
        leader, arms, rewards = int(units.argmax()), self.arm[rows], self.reward[rows]
        leads = slice(units[:leader].sum(), units[: leader + 1].sum())
        places = self.rng.choice(len(arm), len(arm) - units[leader], replace=False)
        arms[:] = leader
        arms[places], rewards[places] = np.delete(arm, leads), np.delete(reward, leads, axis=0)
        rewards[arms == leader] = reward[leads]
        self.filled = rows.stop


class _DetailKeeper(_RowKeeper):
    """Keeps the covariates, the take-up and the early outcome too.

    A design that adjusts for the covariates must estimate their slopes, as it would in the field.
    """

    def __init__(self, design: Design, scenario: Scenario, rng: Generator) -> None:
        from bbandits.policies.linear.adjustment import Adjustment

        super().__init__(design, scenario, rng)
        self.adjustment = Adjustment()
        self.waiting: dict[int, tuple[Floats, Floats, Floats]] = {}  # counts, covariates, outcomes

    def both(self, counts: Floats, means: Floats, batch: int) -> tuple[Cells, Cells]:
        units = counts[..., 0].astype(np.intp)
        drawn = [self._cell(s, k, means[s], units.item(s, k)) for s, k in np.ndindex(units.shape)]
        reward, means, *rest = map(
            np.concatenate, zip(*(cell.values() for cell in drawn), strict=True)
        )
        details = dict(zip(list(drawn[0])[2:], rest, strict=True))
        seen = details.get("early", reward)
        cells = self.summary(counts, seen if seen.ndim > 1 else seen[:, None])
        if self.teaches_tested:
            self.waiting[batch] = counts, covariates_in(details), means

        stratum = np.arange(len(units)).repeat(units.sum(axis=1))
        order = np.lexsort((self.rng.random(len(stratum)), stratum))
        rows = slice(self.filled, self.filled + len(order))
        self.arm[rows] = np.tile(self.arms, len(units)).repeat(units.ravel())[order]
        self.reward[rows], self.filled = reward[order], rows.stop
        self.details.append({name: values[order] for name, values in details.items()})
        return cells, cells

    def _cell(self, stratum: int, arm: int, means: Floats, units: int) -> dict[str, Floats]:
        people = self.people(arm, means, units)
        own = people.outcome.copy()
        if self.scenario.clusters:
            own = ratio(np.nansum(own, axis=1), np.isfinite(own).sum(axis=1))
        if self.baseline:
            x = self.baseline.covariate(self.rng, stratum, arm, own)
            people = people._replace(covariates=x[:, None])
        if not self.scenario.clusters:
            lost = np.isnan(self.with_attrition(people.outcome)).ravel()
            own[lost] = np.nan
            if people.early is not None:
                people.early[lost] = np.nan
        return {"reward": people.outcome, "mean": own} | _details(people)

    def news(self, batch: int) -> News:
        for due, cells in super().news(batch):
            if due in self.waiting:
                counts, x, outcomes = self.waiting.pop(due)
                self.adjustment.learn(due, x, outcomes)
                cell = np.arange(counts.size).repeat(counts.astype(np.intp).ravel())
                known, adjusted = ~np.isnan(outcomes), self.adjustment.of(x, outcomes)
                cells = Cells.from_rows(cell[known], adjusted[known], counts.shape)
            yield due, cells


def _details(people: People) -> dict[str, Floats]:
    """By the names of their variables."""
    columns = () if people.covariates is None else np.moveaxis(people.covariates, -1, 0)
    named = {f"x{j}": x for j, x in enumerate(columns, 1)}
    named |= {"early": people.early, "took_up": people.took_up}
    return {name: values.ravel() for name, values in named.items() if values is not None}


def covariates_in(details: dict[str, Floats]) -> Floats:
    return np.column_stack([values for name, values in details.items() if name.startswith("x")])


def run_once(design: Design, scenario: Scenario, block: Block, exact: bool = True) -> Run:
    """`exact` computes the probabilities to the finer tolerance, since they are reported."""
    people = scenario.people_per_unit
    if sum(design.sizes) * people * max(len(scenario.slopes), 1) > MOST_ROWS:
        most = MOST_ROWS // max(len(scenario.slopes), 1)
        raise InputError(f"batch() times size() must be at most {most:,} rows in one run")
    environment, assignment = _world(design, scenario, block)
    if type(environment) is _RowKeeper and windows.suits(design, scenario):
        return _by_windows(design, scenario, block, exact)
    steps, given = [], []
    with progress.tracking() as advance:
        for step in play(design, environment, assignment, 1, exact):
            if not step.counts.any():
                break
            steps.append(step)
            given.append(environment.latest)
            advance(len(steps) / design.batches)
    counts = np.array([step.counts[..., 0] for step in steps])
    shares = np.array(np.broadcast_arrays(*(step.allocation.shares for step in steps)))
    binary = bool(scenario.early) or (scenario.zero_one and not scenario.clusters)
    cells = Cells.stack([step.cells for step in steps])
    history = History(cells, binary, shares, by_stratum=shares.shape[1] > 1)
    rows = counts.sum(axis=2).astype(np.intp) * people
    regret = float((counts * scenario.gaps(design)).sum() * people)
    rest = counts, history, steps[-1].status

    if isinstance(environment, _RowKeeper):
        arm, reward = (x[: environment.filled] for x in (environment.arm, environment.reward))
        details = {name: x.repeat(people) for name, x in _joined(environment.details).items()}
        return Run(arm.repeat(people), reward.ravel(), rows, details, *rest, regret)
    if isinstance(environment, OwnPopulation):
        arm, reward, *person = (np.hstack(part)[0] for part in zip(*given, strict=True))
        rows = np.array([[parts[0].size] for parts in given])
        return Run(arm, reward, rows, dict(zip(["person"], person, strict=False)), *rest, regret)
    arms, drawn, probabilities = zip(*given, strict=True)
    return Run(
        np.hstack(arms)[0],
        np.hstack([each.outcome for each in drawn])[0],
        rows,
        _joined(list(map(_details, drawn))),
        *rest,
        float(np.sum(vars(environment)["regret"])),
        np.concatenate(probabilities, axis=2)[:, 0].T.astype(float),
    )


def _by_windows(design: Design, scenario: Scenario, block: Block, exact: bool) -> Run:
    parts, done, shape = [], 0, (design.batches, 1, design.arms, 1)
    with progress.tracking() as advance:
        for part in windows.stretches(design, scenario, *block.streams(), exact):
            parts.append(part._replace(shares=part.shares.T))
            advance((done := done + len(part.arm)) / design.batches)
    arm, reward, shares = map(np.concatenate, zip(*parts, strict=True))
    cell, known = arm + design.arms * np.arange(len(arm))[:, None], ~np.isnan(reward)
    counts = np.bincount(cell.ravel(), minlength=shares.size).reshape(shape[:3]).astype(float)
    cells = Cells.from_rows(cell[known], reward[known], shape)
    return Run(
        arm.ravel().astype(np.int16),
        reward.ravel(),
        np.array(design.sizes)[:, None],
        {},
        counts,
        History(cells, scenario.zero_one, shares.reshape(shape)),
        Status.at_start(design.arms, 1),
        float((counts * scenario.gaps(design)).sum()),
    )


def _world(design: Design, scenario: Scenario, block: Block) -> tuple[Population, Assignment]:
    rng, policy_rng = block.streams()
    if design.by_unit:
        from bbandits.engine.moderated import ModeratedPopulation

        both = ModeratedPopulation(design, scenario, rng, policy_rng)
        return both, both
    has_details = scenario.has_covariates or scenario.early or scenario.takeup
    kind = (
        OwnPopulation if scenario.own is not None else _DetailKeeper if has_details else _RowKeeper
    )
    return kind(design, scenario, rng), RandomAssignment(design, policy_rng)


def _joined(batches: list[dict[str, Floats]]) -> dict[str, Floats]:
    names = batches[0] if batches else ()
    return {name: np.concatenate([batch[name] for batch in batches]) for name in names}
