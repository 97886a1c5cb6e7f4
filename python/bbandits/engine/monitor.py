"""Applies a design's stopping rule at each look, to the runs that are still going."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from bbandits.arrays import Bools, Floats, Ints
from bbandits.engine.allocation import Allocation, Allocator
from bbandits.engine.learning import Learning
from bbandits.model.cells import Cells, ClusterCells
from bbandits.model.design import Design, Phase
from bbandits.model.stopping import Crossings, Reason, Status, StoppingRule, are_zero_one
from bbandits.policies.moments import Moments
from bbandits.policies.thompson import Thompson


def posterior_phase(design: Design, phase: Phase) -> Phase:
    """Whatever the policy, the rule believes what Thompson sampling would."""
    policy = design.policy_in(phase)
    prior = policy.prior if isinstance(policy, Thompson) else None
    thompson = Thompson(prior=prior, binary=policy.binary, targeted=policy.by_stratum)
    return Phase(thompson, phase.minimize)


def over_strata(allocator: Allocator) -> Moments:
    """Each arm's outcomes so far, as arms x runs.

    Targeting gives the arms different mixes of the strata, which would confound their pooled means.
    So the strata are weighted alike in every arm, and the count is the one that is as precise.
    """
    state: Moments = allocator.state
    if not allocator.strata:
        return state
    shape = len(state.count), allocator.strata, -1
    count, total = state.count.reshape(shape), state.total.reshape(shape)
    sizes = count.sum(axis=0)
    shares = sizes / np.maximum(sizes.sum(axis=0), 1e-300)
    # Where an arm has no outcome, the stratum's mean stands in, with the precision of one unit.
    filled = np.where(count > 0, count, 1)
    means = np.where(count > 0, total / filled, total.sum(axis=0) / np.maximum(sizes, 1e-300))
    effective = count.any(axis=1) / np.maximum((shares**2 / filled).sum(axis=1), 1e-300)
    squares = None
    if state.squares is not None:
        df = np.maximum(count - 1, 0).sum(axis=1)
        variance = state.squares.reshape(shape).sum(axis=1) / np.maximum(df, 1)
        squares = variance * np.maximum(effective - 1, 0)
    return Moments(effective, effective * (shares * means).sum(axis=1), squares)


def _fit_a_beta(cells: Cells) -> bool:
    """A policy that goes by means may have seen a reward with two values other than 0 and 1."""
    return isinstance(cells, ClusterCells) or are_zero_one(cells)


@dataclass(frozen=True, kw_only=True)
class _Informed(Thompson):
    """Thompson sampling whose state holds the probabilities that a look has just computed."""

    def probabilities(self, state: Moments, batch: int) -> Floats:
        return state.count


class Monitor:
    """A look takes its rule from the coming batch's phase, and its arms from the past batch."""

    def __init__(self, design: Design, runs: int, real: bool, exact: bool) -> None:
        self.design, self.exact = design, exact
        self.status = Status.at_start(design.arms, runs)
        self.running = np.arange(runs)
        self.is_idle = not design.has_rule
        self.has_decided = False  # whether any run has ended or dropped an arm
        self.learning = Learning(design, runs, real, exact)
        self.phase: Phase | None = None
        self.believing = Phase(None)
        self.crossings: Crossings | None = None
        self.watched: tuple[StoppingRule, bool] | None = None  # what `crossings` was made for
        self.has_news = self.by_stratum = False
        self.best: Floats | None = None  # from the last look, if it holds for the arms now active

    def shortcut(self, allocator: Allocator, is_same_phase: bool) -> Allocator:
        """Spares Thompson sampling the probabilities that the look has just computed."""
        policy = allocator.policy
        if self.best is None or self.exact or not is_same_phase or type(policy) is not Thompson:
            return allocator
        if not policy.binary or policy.control or policy.by_stratum:
            return allocator
        informed = Allocator(_Informed(**vars(policy)), False, *self.best.shape)
        informed.state = Moments(self.best, self.best)
        return informed

    def allowed(self, active: Bools | None, batch: int) -> Bools | None:
        """A dropped arm stays out, even if a later phase names it."""
        if not self.has_decided:
            return active
        allowed = ~(self.status.dropped | self.status.ended)
        if active is None:
            return allowed
        allowed &= active
        if (emptied := self.running[~allowed[:, self.running].any(axis=0)]).size:
            self.status = self.status.copy()
            self._end(emptied, Reason.FUTILITY, batch)
        return allowed

    def without_ended(self, allocation: Allocation) -> Allocation:
        if len(self.running) == len(self.status.reason):
            return allocation
        return allocation._replace(size=np.where(self.status.ended, 0.0, allocation.size))

    def look(self, batches: int, phase: Phase, news: Mapping[int, Cells], last: Allocation) -> None:
        """After so many batches, of which `last` is the latest."""
        if self.is_idle or not self.running.size:
            return
        rule, self.best = phase.rule, None
        self.has_news |= bool(news)
        self.by_stratum |= phase.policy is not None and phase.policy.by_stratum
        if phase is not self.phase:
            believes = rule is not None and rule.uses_posteriors
            self.phase = phase
            self.believing = posterior_phase(self.design, phase) if believes else Phase(None)
        believed = self.believing.policy
        if (
            self.learning.real
            and believed
            and believed.binary
            and not all(map(_fit_a_beta, news.values()))
        ):
            self.believing = replace(self.believing, policy=replace(believed, binary=False))
        posterior = self.learning.allocator_for(self.believing, news.items())
        crossings = self._crossings_for(rule, news)
        if rule is None or not self.has_news:
            return
        self.status = self.status.copy()  # earlier steps keep theirs
        if crossings is not None:
            z = crossings.crossed(self.running, self._active(last))
            hit = np.flatnonzero(z.any(axis=0))
            arm = np.abs(z[:, hit]).argmax(axis=0)
            self._end(self.running[hit], Reason.EFFICACY, batches, z[arm, hit], arm)
        if posterior is not None and self.running.size:
            has_control = bool(phase.policy and phase.policy.control)
            self._by_posteriors(rule, posterior, self._active(last), has_control, batches)

    def _active(self, last: Allocation) -> Bools:
        if last.active is None:
            return np.ones((self.design.arms, len(self.running)), bool)
        return last.active.take(self.running, axis=1)

    def _crossings_for(
        self, rule: StoppingRule | None, news: Mapping[int, Cells]
    ) -> Crossings | None:
        if rule is None or rule.efficacy is None:
            self.crossings = self.watched = None
            return None
        if self.crossings is None or self.watched != (rule, self.by_stratum):
            self.crossings = rule.efficacy.crossings(rule, self.design.batches, self.by_stratum)
            self.watched, news = (rule, self.by_stratum), self.learning.known or news
        for batch, cells in news.items():
            self.crossings.learn(batch, cells, self.running)
        return self.crossings

    def _by_posteriors(
        self, rule: StoppingRule, posterior: Allocator, active: Bools, has_control: bool, after: int
    ) -> None:
        from bbandits.best.beliefs import Beliefs  # only these rules wait for it

        policy, runs, arms = posterior.policy, self.running, np.arange(self.design.arms)[:, None]
        assert isinstance(policy, Thompson)
        parameters = policy.posterior(over_strata(posterior).take(arms, runs))
        beliefs = Beliefs(*parameters, policy.binary, self.exact)
        # A fixed control has its share in every batch, and comparisons need their reference.
        protected = ((arms == 0) & has_control) | ((arms == rule.reference) & rule.uses_reference)

        if rule.superiority or rule.inferiority:
            best = beliefs.best(active)
            while (inferior := active & ~protected & (best < (rule.inferiority or 0))).any():
                self._drop(runs, inferior, Reason.INFERIORITY, after)
                active = active & ~inferior
                changed = np.flatnonzero(inferior.any(axis=0))
                best[:, changed] = beliefs.columns(changed).best(active[:, changed])
            self.best = np.zeros(self.status.dropped_for.shape)
            self.best[:, runs] = best
            if rule.superiority:
                highest = best.max(axis=0)
                self.status.peak[runs] = np.maximum(self.status.peak[runs], highest)
                won = np.flatnonzero(highest > rule.superiority)
                winner = best[:, won].argmax(axis=0)
                self._end(runs[won], Reason.SUPERIORITY, after, highest[won], winner)
                active[:, won] = False
        if rule.equivalence:
            chance = beliefs.within(active, *rule.equivalence)
            alike = np.flatnonzero(chance > rule.equivalence.probability)
            self._end(runs[alike], Reason.EQUIVALENCE, after, chance[alike])
            active[:, alike] = False
        if rule.futility:
            chance = beliefs.gain_below(active & ~protected, rule.reference, *rule.futility)
            futile = chance > rule.futility.probability
            self._drop(runs, futile, Reason.FUTILITY, after)
            if futile.any():
                active, self.best = active & ~futile, None
        if rule.uses_reference:
            alone = ~(active & ~protected).any(axis=0) & ~self.status.ended[runs]
            self._end(runs[alone], Reason.FUTILITY, after)

    def _drop(self, runs: Ints, dropped: Bools, reason: Reason, after: int) -> None:
        arm, place = np.nonzero(dropped)
        self.status.dropped_for[arm, runs[place]] = reason
        self.status.dropped_after[arm, runs[place]] = after
        self.has_decided |= bool(arm.size)

    def _end(
        self,
        runs: Ints,
        reason: Reason,
        after: int,
        evidence: Floats | float = np.nan,
        arm: Ints | int = -1,
    ) -> None:
        if not runs.size:
            return
        status = self.status
        status.reason[runs], status.ended_after[runs] = reason, after
        status.evidence[runs], status.arm[runs] = evidence, arm
        self.running, self.has_decided = np.flatnonzero(~status.ended), True
