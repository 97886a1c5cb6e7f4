"""The options of an update, and the plan that they make for the next batch."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from bbandits import common_options as common
from bbandits.commands.design_options import only_with
from bbandits.commands.outcome_options import CodingOptions
from bbandits.commands.update.arms import ARM_NAMES, labelled, with_arms
from bbandits.commands.update.files import FileOptions
from bbandits.commands.update.linear import MODERATORS
from bbandits.commands.update.settings import CarriedOptions
from bbandits.errors import InputError
from bbandits.live import columns
from bbandits.live.checks import MOST_UNCONFIRMED
from bbandits.live.ledger import Ledger
from bbandits.live.looks import with_sizes
from bbandits.live.records import ELIMINATION, INITIAL, Plan, Setup, first_plan
from bbandits.live.rows import firsts
from bbandits.live.table import LiveTable
from bbandits.options import Declared, Option, When
from bbandits.parsing import Many, path, text, whole

_ASSIGNING = When("an update that assigns, without verify", lambda options: not options.verify)
_WRITING = When(
    "an update that assigns, or with outcomes()",
    lambda options: not options.verify or options.outcomes,
)
ACTIVE_ARMS = Option(
    "The arms that stay in, from 0; the others are withdrawn. By default those of the last batch.",
    Many(whole(0, common.MOST_ARMS), 1, common.MOST_ARMS),
)
ADD_ARMS = Option("Add so many arms from this batch on.", whole(1, common.MOST_ARMS))
LABELS = Option("Names for all the arms, or for those that are added.", ARM_NAMES)
BATCH_SAE = Option("With sae: the number of batches planned.", whole(1, common.MOST_BATCHES))
SEED = Option("The seed from this batch on; by default the last batch's.", common.SEED.parse)
SAVING = Option("Write the table to this file, and leave its own file as it is.", text, _WRITING)
AMEND = Option(
    f"Accept changes to more than {MOST_UNCONFIRMED} outcomes that an update has used, and let "
    "outcomes() replace those that the table has.",
    only=_WRITING,
)
OUTCOMES = Option("A field sheet, whose typed outcomes are first taken in by id.", path)
REWARD = Option("The column of outcomes.", text)
ARM = Option("chosen_arm or chosen_arm_numeric.", text)
BATCH = Option("The column of batches.", text)


@dataclass(frozen=True, kw_only=True)
class PlanOptions(CarriedOptions):
    moderators: Annotated[Sequence[str] | None, MODERATORS] = None
    active_arms: Annotated[tuple[int, ...] | None, ACTIVE_ARMS] = None
    add_arms: Annotated[int | None, ADD_ARMS] = None
    labels: Annotated[tuple[str, ...] | None, LABELS] = None
    batch_sae: Annotated[int | None, BATCH_SAE] = None
    seed: Annotated[int | None, SEED] = None

    @classmethod
    def declared_settings(cls) -> dict[str, Declared]:
        """The even start is set when the experiment is initialized."""
        declared = super().declared_settings()
        del declared["exploration_phase"]
        return declared

    def next_plan(self, experiment: LiveTable) -> tuple[Plan, Setup]:
        setup, added = experiment.ledger.setup, self.add_arms or 0
        past = experiment.plans or [first_plan(INITIAL, setup)]
        batch_sae = self.batch_sae or past[-1].batch_sae
        sizes = None if setup.sae else _sizes(experiment.ledger)
        planned = batch_sae or setup.batches if sizes is None else len(sizes)
        plan = with_sizes(self.carried(past, bool(setup.strata), planned), past, sizes)
        if self.batch_sae and plan.policy != ELIMINATION:
            raise InputError(f"batch_sae() applies only with sae; the policy is {plan.policy}")
        if self.looks and not plan.stopping:
            raise InputError("looks() applies only with a stopping rule")
        plan = replace(
            plan, seed=plan.seed if self.seed is None else self.seed, batch_sae=batch_sae
        )
        plan = with_arms(plan, past, experiment.status, added, self.active_arms)
        ledger = experiment.ledger
        reserved = [experiment.reward_name, *ledger.names]
        plan = self.with_model(
            plan, setup.arms + added, ledger.table.names, reserved, self.moderators
        )
        if any(x.moderators for x in (*past, plan)) and any(x.stopping for x in (*past, plan)):
            raise InputError(
                "one experiment cannot have both moderators() and a stopping rule: the arms get "
                "different kinds of people, so the rule would not compare like with like"
            )
        labels = labelled(setup.labels, setup.arms + added, added, self.labels)
        missing, success = experiment.coding
        setup = replace(setup, arms=setup.arms + added, labels=labels)
        setup = replace(setup, variables=setup.variables or bool(plan.variables))
        return plan, replace(setup, missing=missing or None, success=success)

    def would_change(self, experiment: LiveTable) -> bool:
        """A program may repeat its options at every update, also after a stop."""
        if self.active_arms or self.add_arms:
            return True
        plan, setup = self.next_plan(experiment)
        # Late outcomes may still bring a new code for no answer.
        is_same = replace(setup, missing=experiment.ledger.setup.missing) == experiment.ledger.setup
        return not is_same or not plan.has_design_of(experiment.plans[-1])


def _sizes(ledger: Ledger) -> list[int]:
    """The units or clusters in each batch that the roster holds, whatever its number."""
    rows = np.flatnonzero(ledger.filled(columns.BATCH))
    if ledger.setup.cluster:
        rows = rows[firsts(ledger.units(rows)[0])]
    return np.unique(ledger[columns.BATCH][rows], return_counts=True)[1].tolist()  # type: ignore[no-any-return]


@dataclass(frozen=True, kw_only=True)
class UpdateOptions(FileOptions, PlanOptions, CodingOptions):
    data: Annotated[common.Data, common.DATA.by_position()]
    reward: Annotated[str, REWARD.by_position()] = columns.REWARD
    arm: Annotated[str, ARM.by_position()] = columns.ARM
    batch: Annotated[str, BATCH.by_position()] = columns.BATCH
    amend: Annotated[bool, AMEND] = False
    verify: Annotated[bool, Option("Assign nothing, and recompute every past assignment.")] = False
    outcomes: Annotated[str | None, OUTCOMES] = None
    saving: Annotated[str | None, SAVING] = None

    @classmethod
    def declared(cls) -> dict[str, Declared]:
        return only_with(super().declared(), PlanOptions.declared(), _ASSIGNING)
