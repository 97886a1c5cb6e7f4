"""A call's arguments, completed from its study file."""

from dataclasses import dataclass
from typing import Any

from bbandits.commands.study.arms import PlannedArms
from bbandits.commands.study.file import StudyFile, read_study
from bbandits.commands.study.keys import keys_in, shown
from bbandits.commands.study.standing import Deviation, departures, keys_of, planned_arguments
from bbandits.errors import InputError
from bbandits.io.names import find_name
from bbandits.io.source import as_table
from bbandits.live.columns import DESIGN
from bbandits.options import Options, Values
from bbandits.parsing import checked


@dataclass(frozen=True)
class Followed:
    study: StudyFile
    typed: dict[str, Deviation]  # the options that depart from it, by their keys


def follow(
    kind: type[Options], command: str, arguments: Values
) -> tuple[dict[str, Any], Followed, dict[str, Any]]:
    """The arguments, what is known of the deviations so far, and fields that are no options."""
    study, declared = read_study(arguments["plan"]), kind.declared()
    typed = {name: x for name, x in arguments.items() if x is not None and x is not False}
    planned, more = planned_arguments(study, command, declared, typed), {}
    if command == "analyze":
        typed |= _with_table(study, typed)
        typed.pop("sheet", None)
        is_recorded = "log" in typed or find_name(typed["data"].names, DESIGN)
        if study["design.moderators"] and not is_recorded and "probabilities" not in typed:
            raise InputError(
                "under the plan's moderators each unit had probabilities of its own, and these "
                "data hold no record of them: name their columns in probabilities()"
            )
        if is_recorded or study["design.moderators"]:
            # The record says what was done, and is compared with the plan afterwards.
            recorded = {*keys_in("design"), "looks", "distribution"} - {"cluster", "factors"}
            recorded -= set() if is_recorded else {"minimize"}
            planned = {name: x for name, x in planned.items() if name not in recorded}
        reference = planned.pop("reference_arm", 0)
        more["planned_arms"] = PlannedArms(study["study.labels"] or (), reference)
    departed = dict(departures(study, command, declared, typed))
    if "without" in typed:
        homes = keys_of(command, declared)
        for name in checked("without()", declared["without"].option.parse, typed["without"]):
            if name not in planned or name not in homes:
                held = ", ".join(x for x in planned if x in homes)
                raise InputError(f"without() cannot leave out {name}: the plan gives {held}")
            departed[homes[name]] = Deviation(name, shown(planned.pop(name)), "none")
    return applicable(kind, planned, typed), Followed(study, departed), more


def _with_table(study: StudyFile, typed: Values) -> dict[str, Any]:
    """The data, read once, and the planned outcome if they hold it and no other is named."""
    names = [typed[name] for name in ("reward", "arm", "batch") if name in typed]
    table = as_table(typed.get("data"), typed.get("sheet"), names)
    outcome = study["study.outcome"]
    if "reward" not in typed and outcome and find_name(table.names, outcome):
        return {"data": table, "reward": outcome}
    return {"data": table}


def applicable(kind: type[Options], planned: dict[str, Any], typed: Values) -> dict[str, Any]:
    """Without the planned options that have no effect in this call, which would be refused."""
    declared = kind.declared()
    while True:
        merged = planned | dict(typed)
        values = {
            name: checked(f"{name}()", declared[name].option.parse, x) for name, x in merged.items()
        }
        options = kind.of(values, frozenset(merged))
        idle = [x for x in planned if (only := declared[x].option.only) and not only.holds(options)]
        if not idle:
            return merged
        planned = {name: x for name, x in planned.items() if name not in idle}
