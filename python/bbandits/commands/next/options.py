"""The options of bbandits_next, and the plan that they make for the coming batch."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated

from bbandits import common_options as common
from bbandits.commands.design_options import ASSIGNMENT
from bbandits.commands.outcome_options import OutcomeOptions
from bbandits.commands.update.arms import ARM_NAMES, refuse_alike
from bbandits.commands.update.files import COLUMNS
from bbandits.commands.update.settings import CarriedOptions
from bbandits.errors import Code, InputError
from bbandits.io.outcomes import Coding
from bbandits.io.source import SHEET
from bbandits.io.spelling import is_numeral
from bbandits.live.checks import MOST_UNCONFIRMED
from bbandits.live.coding import carried
from bbandits.live.looks import with_sizes
from bbandits.live.platform.export import Export
from bbandits.live.platform.log import Entry
from bbandits.live.records import ELIMINATION, INITIAL, Plan, as_read_back
from bbandits.model.design import LARGEST_SIZE
from bbandits.options import Declared, Option, When, given
from bbandits.parsing import Many, path, text, whole

DEFAULT_LOOKS = 10

DATA = replace(common.DATA, help="The platform's export. Leave it out before the first batch.")
REWARD = Option("The column of outcomes.", text, positional=True)
ARM = Option("The column of arms: numbers, labelled numbers or text.", text, positional=True)
BATCH = Option("The column of batches: numbers, dates or text.", text, positional=True)
ARMS = Option("The arms, for the first batch; or arms that nobody has received yet.", ARM_NAMES)
ACTIVE_ARMS = Option("The arms that stay in; the others are withdrawn.", ARM_NAMES)
STRATA = Option("Columns whose combinations are the strata.", COLUMNS)
SIZES = Option(
    "The people whom you plan for each batch, by which a boundary spends its error.",
    Many(whole(1, LARGEST_SIZE), 1, common.MOST_BATCHES),
)
LOG = Option("The file that keeps the design, for later calls and for the analysis.", path)
EXPORT = Option("Write the next batch for the platform: .csv for pulldata(), or .json.", path)
REPLACE = Option("Let export overwrite a file that is not an earlier export.", only=given("export"))
AMEND = Option(
    f"Accept changes to more than {MOST_UNCONFIRMED} outcomes that the log has seen.",
    only=When("log()", lambda options: options.log),
)


@dataclass(frozen=True, kw_only=True)
class NextOptions(CarriedOptions, OutcomeOptions):
    data: Annotated[common.Data, DATA.by_position()] = None
    reward: Annotated[str, REWARD] = "reward"
    arm: Annotated[str, ARM] = "chosen_arm"
    batch: Annotated[str, BATCH] = "batch"
    arms: Annotated[tuple[str, ...] | None, ARMS] = None
    active_arms: Annotated[tuple[str, ...] | None, ACTIVE_ARMS] = None
    strata: Annotated[Sequence[str] | None, STRATA] = None
    sizes: Annotated[tuple[int, ...] | None, SIZES] = None
    assignment: Annotated[str, ASSIGNMENT] = "independent"
    log: Annotated[str | None, LOG] = None
    export: Annotated[str | None, EXPORT] = None
    replace: Annotated[bool, REPLACE] = False
    amend: Annotated[bool, AMEND] = False
    sheet: Annotated[str | None, SHEET] = None

    @classmethod
    def declared_settings(cls) -> dict[str, Declared]:
        """The exploring share goes by its name in a simulation too."""
        declared = super().declared_settings()
        return declared | {"eps": declared["epsilon"]}

    def all_arms(self, export: Export, past: Sequence[Entry], redone: Entry | None) -> list[str]:
        """The log fixes their order; before that, arms() does, if it lists them all."""
        listed = list(self.arms or (redone.arms if redone else ()))
        refuse_alike("arms()", listed)
        if past:
            arms = list(past[-1].arms)
        else:
            lists_all = set(map(export.own_name, listed)).issuperset(export.arms)
            arms = [] if lists_all else list(export.arms)
        known = set(map(export.own_name, arms))
        arms += [arm for arm in listed if export.own_name(arm) not in known]
        refuse_alike("arms()", arms)
        if len(arms) < 2:
            found = f"only the arm {arms[0]} is known" if arms else "no arm is known yet"
            raise InputError(f"{found}: list the arms in arms()", Code.NO_OBSERVATIONS)
        return arms

    def carried_id(self, last: Entry | None) -> str | None:
        return self.id or (last.id if last else None)

    def carried_coding(self, last: Entry | None) -> Coding:
        return carried(self.coding, last.coding) if last else self.coding

    def planned(self, last: Entry | None) -> int | None:
        if self.sizes and self.looks not in (None, len(self.sizes)):
            raise InputError(f"sizes() plans {len(self.sizes)} batches, and looks() {self.looks}")
        return self.looks or len(self.sizes or ()) or (last.planned if last else None)

    def next_plan(self, export: Export, past: Sequence[Entry], redone: Entry | None) -> Plan:
        """A call that is repeated for one batch starts from what that call had stated."""
        entries = [*past, redone] if redone else list(past)
        last, done = entries[-1] if entries else None, len(export.batches)
        looks = self.planned(last) or max(DEFAULT_LOOKS, 2 * done)
        # Before the first batch there is no column yet that strata() could name.
        has_strata = not done or bool(export.strata_by)
        plans = [entry.plan for entry in entries] or [Plan(INITIAL, 0)]
        plan = self.carried(plans, has_strata, looks)
        if self.sizes and plan.stopping:
            plan = replace(plan, stopping=replace(plan.stopping, looks=looks))
        plan = with_sizes(plan, plans, self.sizes or (), is_stated=bool(self.sizes))
        everyone, before = range(len(export.arms)), len(past[-1].arms) if past else len(export.arms)
        if self.active_arms:
            among = self._chosen(export, past)
        elif redone and list(redone.arms) == export.arms:
            among = redone.plan.among or tuple(everyone)
        else:
            among = (*((past and past[-1].plan.active) or everyone[:before]), *everyone[before:])
        plan = replace(plan, batch=done + 1, added=len(everyone) - before or None)
        columns = None if export.table is None else export.table.names
        plan = self.with_model(plan, len(everyone), columns, [self.reward, self.arm, self.batch])
        if plan.policy == ELIMINATION:
            looks = self.planned(last) or plan.batch_sae or looks
            horizon = max(round(len(export.rows) / max(done, 1) * looks), 1)
            plan = replace(plan, batch_sae=looks, horizon=horizon)
        return as_read_back(replace(plan, among=None if among == tuple(everyone) else among))

    def would_change(self, export: Export, past: Sequence[Entry], call: Entry) -> bool:
        """A program may repeat its options at every call, also after a stop."""
        arms = self.all_arms(export, past, call)
        plan = self.next_plan(export.with_arms(arms), past, call)
        is_same = (arms, plan.among) == (list(call.arms), call.plan.among)
        is_same &= self.carried_coding(call).success == call.success
        return not (is_same and plan.has_design_of(call.plan))

    def _chosen(self, export: Export, past: Sequence[Entry]) -> tuple[int, ...]:
        places = {export.own_name(arm): at for at, arm in enumerate(export.arms)}
        if not any(map(is_numeral, [*export.arms, *places])) and export.levels.is_text:
            places |= {str(at): at for at in range(len(export.arms))}  # as an update counts them
        dropped = {arm for entry in past for arm in entry.dropped}
        for name in map(export.own_name, self.active_arms or ()):
            if name not in places:
                raise InputError(
                    f'active_arms() must name arms, not "{name}"; the arms are '
                    + ", ".join(export.arms[:20])
                )
            if places[name] in dropped:
                raise InputError(
                    f"active_arms() cannot bring back arm {name}, which the rule has dropped"
                )
        return tuple(sorted({places[export.own_name(name)] for name in self.active_arms or ()}))
