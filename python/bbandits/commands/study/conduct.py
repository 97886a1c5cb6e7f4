"""How an experiment was really run, by its own record."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from bbandits.commands.analyze.options import AnalyzeOptions
from bbandits.errors import InputError
from bbandits.io.files import local_path
from bbandits.live import audit
from bbandits.live.ledger import Ledger
from bbandits.live.logged import arms_in
from bbandits.live.platform.log import Entry, read_log
from bbandits.live.reader import is_live
from bbandits.live.records import INITIAL, Plan
from bbandits.model.experiment import Experiment
from bbandits.model.stopping import StoppingRule
from bbandits.policies.base import Policy


class Model(NamedTuple):
    """What policy(linear) reads, as its options give it."""

    factors: Sequence[int] | None = None
    covariates: Sequence[str] | None = None
    moderators: Sequence[str] | None = None


class Step(NamedTuple):
    """How one batch was assigned. The last may be the look at which the experiment stopped."""

    batch: int  # from 1
    policy: Policy | None  # None where it was assigned elsewhere
    minimize: bool
    rule: StoppingRule | None
    is_initial: bool = False  # of a roster's even start
    stop: str = ""
    withdrawn: Sequence[str] = ()  # by hand, before this batch
    dropped: Sequence[str] = ()  # by the rule or the policy
    added: Sequence[str] = ()
    model: Model = Model()


@dataclass(frozen=True)
class Conduct:
    steps: Sequence[Step]  # none where the design is not known
    arms: Sequence[str]  # in the design's order
    assignment: str = "balanced"
    strata: Sequence[str] = ()
    cluster: str | None = None
    is_recorded: bool = False  # or else it was stated in the call
    learnt_from: str = ""  # the outcome's column, where a log names it

    def phases(self) -> list[list[Step]]:
        """The runs of batches that one policy assigned."""
        batches = (step for step in self.steps if not step.stop)
        return [list(run) for _, run in groupby(batches, lambda x: (x.policy, x.minimize, x.model))]


def conduct_of(experiment: Experiment, options: AnalyzeOptions) -> Conduct:
    units = experiment.units
    if options.log:
        return of_log(read_log(local_path(options.log)))
    if is_live(units.table) and not options.named_policy:
        try:
            return of_roster(Ledger.read(units.table), units.arms.names)
        except InputError:  # the analysis has said that the record is damaged
            return Conduct([], units.arms.names)
    steps = []
    if options.named_policy:
        known = experiment.mechanism
        policy = known.design.policy if known else options.built_policy(units.sample.scale.binary)
        numbers = range(1, len(units.batches) + 1)
        steps = [Step(t, policy, experiment.minimize, experiment.rule) for t in numbers]
    strata = options.strata or ()
    return Conduct(steps, units.arms.names, options.assignment, strata, options.cluster)


def of_log(entries: Sequence[Entry]) -> Conduct:
    last = entries[-1]
    steps = list(_steps([entry.plan for entry in entries], last.arms))
    how = last.assignment, tuple(last.strata_by), None
    return Conduct(steps, last.arms, *how, True, last.outcome if last.batches else "")


def of_roster(ledger: Ledger, names: Sequence[str] = ()) -> Conduct:
    setup, stop = ledger.setup, audit.logged_stop(ledger)
    plans = [batch.plan for batch in audit.logged_batches(ledger)] + ([stop] if stop else [])
    numbers = list(map(str, range(1, setup.arms + 1)))
    arms = setup.labels or (names if len(names) == setup.arms else numbers)
    steps = list(_steps(plans, arms, setup.sae))
    return Conduct(steps, arms, "balanced", setup.strata or (), setup.cluster, is_recorded=True)


def _steps(plans: Sequence[Plan], names: Sequence[str], sets_sizes: bool = False) -> Iterator[Step]:
    before: set[int] = set()
    for plan, arms in zip(plans, arms_in(plans, len(names)), strict=True):
        among = set(plan.among or range(arms))
        active = set(plan.active or among)
        changes = before - among, among - active, set(range(arms - (plan.added or 0), arms))
        withdrawn, dropped, added = ([names[k] for k in sorted(x)] for x in changes)
        how = (
            plan.built(len(names), sets_sizes),
            plan.minimize,
            plan.stopping,
            plan.policy == INITIAL,
        )
        model = Model(plan.factors, plan.covariates, plan.moderators)
        yield Step(plan.batch, *how, plan.stop or "", withdrawn, dropped, added, model)
        before = active


def batches_text(numbers: Sequence[int]) -> str:
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda x: x[1] - x[0])]
    spans = ", ".join(f"{x[0]} to {x[-1]}" if len(x) > 1 else str(x[0]) for x in runs)
    return f"{'batches' if len(numbers) > 1 else 'batch'} {spans}"
