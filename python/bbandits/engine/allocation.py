"""From what is known to the next batch's probabilities: a policy, and what a design adds to it."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from bbandits.arrays import Bools, Floats
from bbandits.model.cells import Cells, ClusterCells
from bbandits.policies.base import Moments, Policy
from bbandits.policies.linear import Linear

if TYPE_CHECKING:
    from bbandits.policies.linear.unit_model import UnitModel


class Allocation(NamedTuple):
    shares: Floats  # strata x arms x runs, with one row where the strata share them
    size: Floats | int  # of the batch, in each run
    active: Bools | None  # arms x runs; None while every arm is in
    # With moderators it gives each unit's probabilities, and `shares` are the average unit's.
    model: "UnitModel | None" = None


class Allocator:
    """A policy at work in many runs. It sees neither strata, nor a fixed control, nor direction.

    A targeted policy takes each stratum of each run for a run of its own.
    """

    def __init__(self, policy: Policy, minimize: bool, arms: int, runs: int) -> None:
        self.policy, self.minimize = policy.mirrored() if minimize else policy, minimize
        self.first = 1 if policy.control else 0  # the first arm that the policy gives a share
        self.unseen = 0 if policy.reads_units else self.first
        self.shape = arms - self.unseen, runs
        self.state: Any = self.policy.start(*self.shape)
        self.strata = 0  # those that the policy tells apart: none until it has had outcomes
        self._clusters: ClusterCells | None = None

    def learn(self, cells: Cells) -> None:
        strata, arms, runs = cells.count.shape
        if self.policy.by_stratum and not self.strata:
            self.strata, self.shape = strata, (self.shape[0], strata * runs)
            self.state = self.policy.start(*self.shape)
        if self.strata:
            cells = cells.map(lambda part: part.swapaxes(0, 1).reshape(arms * strata, runs))
        else:
            cells = cells.pooled()
        if isinstance(cells, ClusterCells) and self.policy.bayesian and self.policy.binary:
            # The design effect is estimated from all that is known, so the policy starts afresh.
            if self._clusters is not None:
                cells = Cells.stack([self._clusters, cells]).pooled()
            self._clusters, self.state = cells, self.policy.start(*self.shape)
            cells = effective_people(cells)
        if self.strata:
            cells = cells.map(lambda part: part.reshape(arms, -1))
        if self.minimize:
            cells = cells.rescaled(float(self.policy.binary), -1.0)
        self.policy.update(self.state, cells[1:] if self.unseen else cells)

    def allocate(
        self, batch: int, size: int, active: Bools | None, available: Floats | int
    ) -> Allocation:
        policy, state, rows = self.policy, self.state, max(self.strata, 1)
        active, own_size = policy.prepare(state, batch, active, available)
        state = policy.partly_pooled(state, self.strata) if self.strata else policy.believed(state)
        model = self._unit_model(state, batch, active) if policy.by_unit else None
        if self.first > self.unseen:
            state = state.take(np.s_[1:], np.s_[:])
        if active is None or active.all():
            shares = self._with_control(policy.probabilities(state, batch), batch, True)
        else:
            shares = self._among(state, np.tile(active, rows), batch)
        shares = shares.reshape(len(shares), rows, -1).swapaxes(0, 1)
        return Allocation(shares, size if own_size is None else own_size, active, model)

    def _unit_model(self, state: Any, batch: int, active: Bools | None) -> "UnitModel | None":
        """No rule drops arms here, so all runs have the same."""
        assert isinstance(self.policy, Linear)
        arms = self.shape[0]
        is_in = np.ones(arms, bool) if active is None else active[:, 0]
        among = np.flatnonzero(is_in[self.first :]) + self.first
        return self.policy.unit_model(state, batch, arms, among, self.policy.control * is_in[0])

    def _with_control(self, shares: Floats, batch: int, control_is_in: bool) -> Floats:
        control = self.policy.control if control_is_in else 0.0
        shares = self.policy.limited(shares, batch, 1 - control)
        if not self.first:
            return shares
        return np.vstack([np.full(shares.shape[1], control), shares * (1 - control)])

    def _among(self, state: Any, active: Bools, batch: int) -> Floats:
        """The policy divides the batch as if the active arms were the only ones.

        Runs with as many active arms are served together. One without any gets no shares.
        """
        shares, first = np.zeros(active.shape), self.first
        control_is_in = active[0] & bool(first)
        shares[0, control_is_in] = 1  # unless another arm is in too
        kinds = 2 * active[first:].sum(axis=0) + control_is_in
        opaque = not isinstance(state, Moments)
        everyone = self.policy.probabilities(state, batch) if opaque else None
        for kind in np.flatnonzero(np.bincount(kinds)[2:]) + 2:
            runs = np.flatnonzero(kinds == kind)
            arms = np.nonzero(active[first:, runs].T)[1].reshape(len(runs), -1).T
            if len(arms) == 1:
                own = np.ones(arms.shape)
            elif everyone is None:
                own = self.policy.probabilities(state.take(arms, runs), batch)
            else:
                own = everyone[arms, runs] + 1e-300
                own /= own.sum(axis=0)
            own = self._with_control(own, batch, bool(kind % 2))
            shares[:first, runs], shares[arms + first, runs] = own[:first], own[first:]
        return shares


def effective_people(clusters: ClusterCells) -> Cells:
    """Each arm's people and successes, divided by its design effect. Cells are arms x runs.

    The intra-cluster correlation is estimated within arms, by analysis of variance.
    """
    people = clusters.people
    successes = clusters.people_total.clip(0, people)
    typical = clusters.people_squared / np.maximum(people, 1)  # the size of a person's cluster
    everyone, count = people.sum(axis=0), clusters.count.sum(axis=0)
    df = count - (people > 0).sum(axis=0)
    between = (clusters.people_squares - successes**2 / np.maximum(people, 1)).sum(axis=0)
    between = np.where(between > 1e-9, between, 0) / np.maximum(df, 1)
    within = (successes - clusters.people_squares).sum(axis=0)
    within = np.where(within > 1e-9, within, 0) / np.maximum(everyone - count, 1)
    spread = between + ((everyone - typical.sum(axis=0)) / np.maximum(df, 1) - 1) * within
    correlation = ((between - within) / np.where(spread > 0, spread, np.inf)).clip(0, 1)
    # With one cluster to an arm the correlation cannot be estimated: take the cautious end.
    effect = 1 + np.maximum(typical - 1, 0) * np.where(df > 0, correlation, 1)
    return Cells(people / effect, successes / effect)
