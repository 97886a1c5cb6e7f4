"""The arms of a live experiment: their labels, and those that are added or withdrawn."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from bbandits.common_options import MOST_ARMS
from bbandits.errors import InputError
from bbandits.io.spelling import BLANKS, plain_spellings
from bbandits.live.formats import version1
from bbandits.live.records import ELIMINATION, Plan
from bbandits.model.stopping import Status
from bbandits.parsing import Many

_LONGEST_NAME = 80
# A word, or text in Stata's compound or plain quotes.
_WORD = re.compile(r"""`"(.*?)"'|"([^"]*)"|(\S+)""")


def _name(value: Any) -> str:
    text = f"{value:.15g}" if isinstance(value, float) else str(value).strip()
    if text in BLANKS or len(text) > _LONGEST_NAME or not text.isprintable():
        raise InputError(f"takes names of 1 to {_LONGEST_NAME} characters, not {text[:100]!r}")
    return text


@dataclass(frozen=True)
class _Names(Many[str]):
    """The items of a list stay whole. One text is split at the spaces outside its quotes."""

    def __call__(self, value: Any) -> tuple[str, ...]:
        if isinstance(value, str):
            value = ["".join(parts) for parts in _WORD.findall(value)]
        return super().__call__(value)


ARM_NAMES = _Names(_name, 1, MOST_ARMS, lambda name: [name])


def refuse_alike(option: str, names: Sequence[str]) -> None:
    seen: dict[str, int] = {}
    for place, spelling in enumerate(plain_spellings(list(names))):
        if (first := seen.setdefault(spelling, place)) != place:
            raise InputError(
                f'{option} would give two arms the names "{names[first]}" and "{names[place]}": '
                "spell one arm alike everywhere, and two arms further apart"
            )


def labelled(
    old: Sequence[str] | None, arms: int, added: int, typed: Sequence[str] | None
) -> tuple[str, ...] | None:
    """labels() names all the arms, or only those that are added. `arms` counts these too."""
    if not (old or typed):
        return None
    if typed and len(typed) not in (arms, added):
        which = f", or one for each of the {added} that are added" if added else ""
        raise InputError(
            f"labels() takes a name for each of the {arms} arms{which}, not {len(typed)}"
        )
    labels = [*(old or ()), *(f"arm {k + 1}" for k in range(len(old or ()), arms))]
    labels[arms - len(typed or ()) :] = typed or ()
    refuse_alike("labels()", labels)
    owners = {spelling: k for k, spelling in enumerate(plain_spellings(list(old or ())))}
    for k, spelling in enumerate(plain_spellings(labels)):
        if (owner := owners.get(spelling, k)) != k:
            raise InputError(
                f'labels() would move the name "{labels[k]}" from arm {owner + 1} to arm {k + 1}, '
                "and so swap the treatments of past batches too. List the names in the table's "
                f"order, which is {', '.join((old or ())[:20])}; or leave labels() out"
            )
    return tuple(labels)


def with_arms(
    plan: Plan, past: Sequence[Plan], status: Status, added: int, chosen: Sequence[int] | None
) -> Plan:
    """An arm that is out stays out until it is chosen again. One that a rule dropped cannot be."""
    before = len(status.dropped)
    everyone = tuple(range(before + added))
    if len(everyone) > MOST_ARMS:
        raise InputError(f"an experiment has at most {MOST_ARMS:,} arms")
    if chosen is None:
        among = (*(past[-1].active or everyone[:before]), *everyone[before:])
    elif max(chosen) >= len(everyone):
        raise InputError(f"active_arms() takes arms from 0 to {len(everyone) - 1}")
    elif dropped := [arm for arm in chosen if arm < before and status.dropped[arm, 0]]:
        raise InputError(
            f"active_arms() cannot bring back arm {dropped[0]}, counted from 0, which the stopping "
            "rule has dropped"
        )
    else:
        among = tuple(sorted(set(chosen)))
    plan = replace(plan, added=added or None)
    if chosen is None and past[-1].format is None and version1.can_hold(plan):
        # In release 1 only sae leaves arms out, and it remembers them across other policies.
        eliminated = next((x.active for x in reversed(past) if x.active), None)
        among = eliminated if eliminated and plan.policy == ELIMINATION else everyone
    return replace(plan, among=None if among == everyone else among)
