"""One real experiment: its people, its design, and how far it has got.

Stated options, a roster and a platform's log are three readers of this type.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property

import numpy as np

from bbandits.arrays import Floats, Ints
from bbandits.model.design import Design
from bbandits.model.learnt import Learnt, Placement, record_of
from bbandits.model.probabilities import Probabilities
from bbandits.model.record import Record, RecordedBatch
from bbandits.model.sample import Sample, Strata
from bbandits.model.scale import Scale
from bbandits.model.stopping import StoppingRule
from bbandits.model.units import Units

RESHAPED = (
    "an arm was eliminated before batch {batch}, which changed who is in the batches from there "
    "on. Other draws would have formed other batches, whose outcomes nobody saw."
)


class State(Enum):
    RUNNING = "running"
    STOPPED = "stopped"  # by its rule
    FINISHED = "finished"


@dataclass(frozen=True, eq=False)
class Mechanism:
    """The design as it assigned these units: all that running it again needs."""

    design: Design
    arms: Ints  # the design's number for each of the units' arms
    learnt: Learnt
    scale: Scale | None = None  # where the policy saw a two-valued outcome as 0 and 1


@dataclass(frozen=True, eq=False)
class Experiment:
    """Strata and probabilities are those of the randomization units."""

    units: Units
    strata: Strata | None = None  # within which the arms may be compared
    strata_title: str = "the design's strata"
    by_stratum: bool = False  # whether those may have had probabilities of their own
    logged: Probabilities | None = None  # from the user's columns

    description: str = ""  # of the design, where that is known
    design_strata: Strata | None = None
    targeted: bool = False  # whether the design gave those probabilities of their own
    shares: Floats | None = None  # the design's probabilities: batches x its strata x arms
    mismatch: str = ""  # why a design that was stated or logged gives no `shares`
    mechanism: Mechanism | None = None
    obstacle: str = ""  # why such a design gives no `mechanism`
    caveats: Sequence[str] = ()  # what running it again assumes
    covariates: Sequence[str] = ()  # those that the design read, as they are typed
    sizes_followed_results: bool = False
    reference: int = 0  # the arm with which the design compared the others
    minimize: bool = False
    prior: tuple[float, ...] | None = None

    rule: StoppingRule | None = None
    ending: str = ""  # what the rule has decided, in words
    stopped: bool = False
    planned: int = 0  # batches; 0 where that is not known

    @property
    def has_design(self) -> bool:
        return bool(self.mechanism or self.obstacle)

    @property
    def state(self) -> State:
        if self.stopped:
            return State.STOPPED
        return State.RUNNING if self.sample.batches_so_far < self.planned else State.FINISHED

    @property
    def is_running(self) -> bool:
        return self.state is State.RUNNING

    @cached_property
    def sample(self) -> Sample:
        """Of the first outcome."""
        return self.units.sample.stratified(self.strata, self.by_stratum)

    @cached_property
    def design_sample(self) -> Sample:
        """The same, in the design's strata alone."""
        return self.sample.stratified(self.design_strata, self.targeted)

    @cached_property
    def probabilities(self) -> Probabilities | None:
        """Those that the user's columns log, or else those that the design gives."""
        if self.logged or self.shares is None:
            return self.logged
        return Probabilities.from_shares(self.design_sample, self.shares)

    def replay(self, mechanism: Mechanism, with_units: bool = False) -> tuple[Design, Record]:
        """Without the last batches if they have no outcome yet, so that those change no draw."""
        design, record = mechanism.design, self.record(mechanism, with_units)
        units, batches = self.units, self.sample.batches_so_far
        if len(units.outcomes) > 1:
            batches = int(units.members(self.sample.batch)[units.has_an_outcome].max()) + 1
        return (
            replace(design, sizes=design.sizes[:batches]),
            replace(record, batches=record.batches[:batches]),
        )

    def record(self, mechanism: Mechanism, with_units: bool = False) -> Record:
        units, sample, design = self.units, self.design_sample, mechanism.design
        learnt, scale, values = mechanism.learnt, sample.scale, units.outcome.values
        if scale.binary and values is learnt.values and not with_units:
            record = _of_cells(sample, learnt)
        else:
            with_range = any(x.policy and x.policy.needs_range for x in design.phases)
            record = record_of(self._placement(mechanism), learnt, with_range, values, scale)
        if seen := mechanism.scale:
            origin, unit = (scale.origin - seen.origin) / seen.unit, scale.unit / seen.unit
            record = replace(record, scale=Scale(origin, unit))
        return record

    def _placement(self, mechanism: Mechanism) -> Placement:
        units, sample, design = self.units, self.design_sample, mechanism.design
        batch, arm = np.divmod(units.members(sample.cell), len(units.arms))
        ends = np.bincount(batch, minlength=len(units.batches)).cumsum()
        return Placement(
            np.split(np.argsort(batch, kind="stable"), ends[:-1]),
            units.members(sample.strata.number) if sample.strata else np.zeros_like(arm),
            mechanism.arms[arm],
            (sample.shape[1], design.arms),
            units.clusters.number if units.clusters else None,
            units.weight,
            design.has_rule or any(design.policy_in(phase).binary for phase in design.phases),
        )


def _of_cells(sample: Sample, learnt: Learnt) -> Record:
    """Where a batch's 0/1 outcomes all came at once, its cells say all that matters of them."""
    cells, assigned = sample.history.cells, sample.assigned[..., None]
    since = np.zeros(len(assigned), np.intp)
    since[sample.batch] = learnt.since
    batches = [
        RecordedBatch(assigned[t], [cells[t]], {at: 0}) for t, at in enumerate(since.tolist())
    ]
    return Record(batches, sample.scale, True)
