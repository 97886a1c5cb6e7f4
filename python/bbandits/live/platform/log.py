"""The log of bbandits_next, as JSON Lines: a heading, and then an entry for each batch.

docs/next.md lays it out. Every later release must read it.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

from bbandits.errors import Code, InputError
from bbandits.io.outcomes import Coding
from bbandits.live.records import Plan, as_text, from_text

VERSION = 2
_HEADING = "bbandits_next_log"
_OF_A_ROSTER = ("seed", "batch", "after", "units", "last")
_SINCE_VERSION_2 = ("id", "success", "missing", "known")  # written only where they are in use
NEW_LOG = "To go on all the same, start a new log: the batches so far then count as given"


class Tally(NamedTuple):
    """What was known of one arm in one stratum of a batch."""

    stratum: str
    arm: int
    assigned: int
    outcomes: int
    total: float


@dataclass(frozen=True)
class Entry:
    """One call: what it knew, and what it gave the coming batch."""

    plan: Plan
    assignment: str
    planned: int | None  # the number of batches, where the user has stated it
    arms: Sequence[str]
    outcome: str
    strata_by: Sequence[str]
    strata: Sequence[str]
    # Under targeting, a row for each stratum and one for any other; else one. Empty at a stop.
    probabilities: Sequence[Sequence[float]]
    dropped: Sequence[int]  # by the stopping rule, at this look
    decisions: Sequence[str]  # of the rule at this look, in words
    batches: Sequence[str]  # those in the export
    news: Mapping[int, Sequence[Tally]]  # all that is known of each batch, from 1, that has changed
    id: str | None = None
    success: str | None = None
    missing: Sequence[str] = ()
    # For each batch, the packed hashes of the people whose outcomes are new to the log.
    known: Mapping[int, str] = field(default_factory=dict)

    @property
    def coding(self) -> Coding:
        return Coding(tuple(self.missing), self.success)

    @property
    def version(self) -> int:
        """The lowest that can hold it."""
        is_new = any(getattr(self, name) for name in _SINCE_VERSION_2)
        return 2 if is_new or self.plan.needs_release_3 else 1

    def shares_of(self, stratum: str) -> Sequence[float]:
        is_own = self.plan.targeted and stratum in self.strata
        return self.probabilities[self.strata.index(stratum) if is_own else -1]

    def as_line(self) -> str:
        words = [x for x in as_text(self.plan).split() if x.split("=")[0] not in _OF_A_ROSTER]
        rest = {each.name: getattr(self, each.name) for each in fields(self)[1:]}
        rest = {name: x for name, x in rest.items() if x or name not in _SINCE_VERSION_2}
        content = {"batch": self.plan.batch, "design": " ".join(words), **rest}
        return json.dumps(content | {"check": _check_number(content)})

    @classmethod
    def from_line(cls, line: str) -> "Entry":
        content = json.loads(line)
        if content.pop("check") != _check_number(content):
            raise ValueError
        plan = from_text(Plan, f"{content.pop('design')} seed=0 batch={content.pop('batch')}")
        news = {int(at): [Tally(*x) for x in own] for at, own in content.pop("news").items()}
        known = {int(at): text for at, text in content.pop("known", {}).items()}
        return cls(plan, news=news, known=known, **content)


def _check_number(content: dict[str, Any]) -> int:
    return crc32(json.dumps(content).encode())


def latest(entries: Sequence[Entry]) -> dict[int, tuple[Entry, Sequence[Tally]]]:
    """The last that was logged of each batch, with the entry that logged it."""
    return {batch: (entry, own) for entry in entries for batch, own in entry.news.items()}


def read_log(path: Path) -> list[Entry]:
    try:
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except FileNotFoundError:
        raise InputError(f"file {path} not found", Code.FILE_NOT_FOUND) from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}", Code.FILE_NOT_OPENED) from error
    lines = [(number, line) for number, line in enumerate(text.splitlines(), 1) if line.strip()]
    first = _first_batch(lines[0][1], path) if lines else 1
    entries: list[Entry] = []
    for number, line in lines[1:]:
        try:
            entries.append(Entry.from_line(line))
        except (AttributeError, KeyError, TypeError, ValueError):
            raise InputError(
                f"line {number} of the log {path} has been edited or cut short; restore the last "
                "good copy",
                Code.BAD_DATA,
            ) from None
        if (batch := entries[-1].plan.batch) != (due := first + len(entries) - 1):
            fault = f"lacks batch {due}" if batch > due else f"holds batch {batch} twice"
            raise InputError(f"the log {path} {fault}; restore the last good copy", Code.BAD_DATA)
    return entries


def _first_batch(line: str, path: Path) -> int:
    try:
        heading = json.loads(line)
        version, first = int(heading[_HEADING]), int(heading.get("first_batch", 1))
    except (KeyError, TypeError, ValueError):
        raise InputError(f"{path} is not a log of bbandits_next", Code.BAD_DATA) from None
    if version > VERSION:
        raise InputError(
            f"the log {path} has format version {version}, and this release reads only up to "
            f"version {VERSION}: install a newer release of bbandits",
            Code.BAD_DATA,
        )
    return first


def log_text(entries: Sequence[Entry]) -> str:
    heading = {_HEADING: max(x.version for x in entries), "first_batch": entries[0].plan.batch}
    return "\n".join([json.dumps(heading), *(entry.as_line() for entry in entries)]) + "\n"
