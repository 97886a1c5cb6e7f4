"""From one format version to a later one, and the ties of decimals that end version 1."""

import numpy as np

from bbandits.arrays import Bools, Floats, ratio
from bbandits.live.columns import FORMAT, KEY, PENDING, STRATUM_NAME
from bbandits.live.formats import Format, version1, version2, version3
from bbandits.live.ledger import Ledger
from bbandits.live.outcomes import OutcomeLog
from bbandits.live.records import ELIMINATION, Plan, Setup
from bbandits.live.rows import firsts
from bbandits.live.strata import first_keys

_BY_THE_LEADER = ("greedy", "ucb", ELIMINATION)


def make_room(ledger: Ledger, plan: Plan, setup: Setup) -> None:
    """A table keeps its version for as long as that can hold it."""
    if not version2.can_hold(plan, setup):
        migrate(ledger, version3)
    elif setup != ledger.setup or not version1.can_hold(plan):
        migrate(ledger)


def migrate(ledger: Ledger, format: Format = version2) -> None:
    """The past batches keep their records, which say which version drew them."""
    if ledger.format.VERSION >= format.VERSION:
        return
    lacks_names = ledger.setup.strata and STRATUM_NAME not in ledger.values
    ledger.restate(ledger.setup, format)
    rows = np.flatnonzero(ledger.filled(KEY))
    ledger.put(FORMAT, rows, format.VERSION)
    if lacks_names:
        ledger.put(STRATUM_NAME, rows, np.where(ledger.assigned, first_keys(ledger), PENDING)[rows])


def _leaders(plan: Plan, shares: Floats) -> Bools:
    first = int("control" in plan.settings)
    return np.isclose(shares, shares[first:].max()) & (np.arange(len(shares)) >= first)


def broke_a_tie(plan: Plan, logged: Floats, shares: Floats, log: OutcomeLog) -> bool:
    """Whether a batch of version 1 went to some of the arms that are tied but for rounding."""
    has_decimals = log.ledger.setup.cluster or np.nansum(log.value % 1)
    if plan.format or plan.policy not in _BY_THE_LEADER or not has_decimals:
        return False
    tied, led = _leaders(plan, shares[: len(logged)]), _leaders(plan, logged)
    return bool(tied[led].all() and led.sum() < tied.sum())


def would_break_a_tie(plan: Plan, shares: Floats, log: OutcomeLog) -> bool:
    """Whether release 1 would tell apart arms that share the lead, and so refuse these shares."""
    leaders = _leaders(plan, shares)
    if plan.policy not in _BY_THE_LEADER or leaders.sum() < 2:
        return False
    if plan.policy == ELIMINATION and not _goes_to_the_best(plan, log.ledger):
        return False
    means, count = _means_in_release_1(plan, log)
    if plan.policy == "ucb":
        tried = np.maximum(count, 1)
        log_outcomes = np.log(max(count[int("control" in plan.settings) :].sum(), 1))
        means = means + plan.settings["bonus"] * np.sqrt(log_outcomes / tried)
    # An even split of arms that are far apart comes from the settings, and is no tie.
    size = np.nanmax(np.abs(np.append(log.value, means)), initial=0)
    tied = means[leaders & (count > 0)]
    return len(tied) > 1 and bool(0 < np.ptp(tied) < 1e-11 * size)


def _goes_to_the_best(plan: Plan, ledger: Ledger) -> bool:
    """Whether it is successive elimination's last batch, the only one that asks who leads."""
    if not ledger.setup.sae:
        return plan.batch >= plan.schedule.planned_batches
    waiting = ledger.units(np.flatnonzero(~ledger.assigned))[1]
    return len(waiting) < plan.schedule.per_arm(plan.batch) * len(plan.active or ())


def _means_in_release_1(plan: Plan, log: OutcomeLog) -> tuple[Floats, Floats]:
    """To the last bit, with their counts. An arm without outcomes has no mean.

    Release 1 added up each update's new outcomes by size, and started anew at a correction.
    """
    ledger, rows = log.ledger, np.flatnonzero(~np.isnan(log.value))
    rows = rows[np.lexsort((log.value[rows], log.since[rows]))]
    group = arm = ledger.arms(rows)
    if ledger.setup.cluster:
        group = ledger.units(rows)[0]
        arm = arm[firsts(group)]
    groups = len(arm) if ledger.setup.cluster else ledger.setup.arms
    count = np.bincount(group, minlength=groups)
    total: Floats = np.zeros(groups)
    update = np.maximum(log.since[rows], log.last_correction)
    for news in np.split(np.arange(len(rows)), np.flatnonzero(np.diff(update)) + 1):
        total += np.bincount(group[news], log.value[rows[news]], groups)
    if ledger.setup.cluster:
        total = np.bincount(arm, total / count, ledger.setup.arms)
        count = np.bincount(arm, minlength=ledger.setup.arms)
    if plan.minimize:
        total = count * plan.binary - total
    return ratio(total, count), count
