"""A study file, which is TOML: reading it, checking it and writing it. This is version 1."""

import hashlib
import json
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import tomlkit

from bbandits.commands.analyze.options import AnalyzeOptions
from bbandits.commands.power.grid import hypothesis_of, outcomes_of, study_of
from bbandits.commands.power.options import PowerOptions
from bbandits.commands.study.keys import SECTIONS, keys, keys_in, name_of, simulated
from bbandits.commands.update.arms import refuse_alike
from bbandits.errors import Code, InputError
from bbandits.io.files import PathLike, local_path, patiently
from bbandits.parsing import checked, choice
from bbandits.studies.study import Study

FORMAT = 1
_NEEDED = ("design.policy", "simulation.means")
_HEADING = "The plan of a study, for the option plan() of the bbandits commands. You may edit it."


@dataclass(frozen=True)
class StudyFile:
    values: Mapping[str, Any]  # parsed, by the keys' full names
    name: str = ""  # of the file, without its folder

    def __getitem__(self, key: str) -> Any:
        """The value, or else its option's default."""
        return self.values.get(key, keys()[key].default if key in keys() else None)

    @property
    def arms(self) -> int:
        return len(self["simulation.means"][0])

    @property
    def labels(self) -> tuple[str, ...]:
        return self["study.labels"] or tuple(f"arm {k}" for k in range(self.arms))

    @property
    def sizes(self) -> tuple[int, ...]:
        return self["design.sizes"] or (self["design.size"],) * self["design.batch"]

    @property
    def method(self) -> str:
        """The test that is planned. Without a choice it is the one that such a design gets."""
        if self["analysis.anytime"]:
            return "anytime"
        if self["analysis.method"]:
            return str(self["analysis.method"])
        if self["design.moderators"]:
            return "aipw"
        are_pairs = not any(self[f"analysis.{name}"] for name in ("contrast", "factors", "over"))
        return "randomization" if are_pairs else "bols"

    @property
    def fingerprint(self) -> str:
        """Of the values alone, so that comments and the order of lines may change."""
        return hashlib.sha256(json.dumps(self.values, sort_keys=True).encode()).hexdigest()[:16]

    def arguments(self, options: Mapping[str, str]) -> dict[str, Any]:
        """The values that the file states, for a mapping from options' names to keys."""
        return {name: self.values[key] for name, key in options.items() if key in self.values}

    def study(self) -> Study:
        """The design and the world that it is simulated in, if the values fit together."""
        # The analysis checks these three, and has tests that no simulation offers.
        omitted = dict.fromkeys(["method", "variance", "stationary"])
        options = PowerOptions.parsed(self.arguments(simulated()) | omitted)
        study = study_of(options, outcomes_of(options))
        hypothesis_of(options, study)
        return study

    def check(self) -> None:
        for key in _NEEDED:
            if key not in self.values:
                raise InputError(f"{name_of(key)} must be given, under [{key.partition('.')[0]}]")
        design = self.study().design
        if self["design.moderators"] and (not design.policy.reads_units or design.rule):
            raise InputError("moderators() applies only with policy(linear), and no stopping rule")
        self.check_analysis(self.arms)

    def check_analysis(self, arms: int | None) -> None:
        """What a simulation does not check."""
        labels = self["study.labels"] or ()
        if labels and arms not in (None, len(labels)):
            raise InputError(
                f"labels() takes a name for each of the {arms} arms, not {len(labels)}"
            )
        refuse_alike("labels()", labels)
        if arms and any(len(row) != arms for row in self["analysis.contrast"] or ()):
            raise InputError(f"contrast() takes a weight for each of the {arms} arms")
        if self["analysis.method"]:
            from bbandits.analysis.methods import METHODS

            checked("method", choice(*(kind.name for kind in METHODS)), self["analysis.method"])
        # Some options need a design, of which any will do here.
        AnalyzeOptions.parsed({"data": {}, "thompson": True, **self.arguments(keys_in("analysis"))})

    def text(self) -> str:
        document = tomlkit.document().add(tomlkit.comment(_HEADING))
        document.add("format", FORMAT)
        for section, purpose in SECTIONS.items():
            table = tomlkit.table()
            table.comment(purpose)
            for name, value in self.arguments(keys_in(section)).items():
                for line in textwrap.wrap(keys()[f"{section}.{name}"].option.help, 96):
                    table.add(tomlkit.comment(line))
                table.add(name, _as_written(value))
            document.add(section, table)
        return tomlkit.dumps(document)


def _as_written(value: Any) -> Any:
    """A single row needs no brackets of its own."""
    if not isinstance(value, tuple):
        return value
    if len(value) == 1 and isinstance(value[0], tuple):
        return _as_written(value[0])
    return list(map(_as_written, value))


def parsed_value(key: str, value: Any) -> Any:
    """As plain numbers, text and tuples of them, whatever way it was given in."""
    option = keys()[key].option
    return _plain(checked(name_of(key), option.parse, value), name_of(key))


def _plain(value: Any, name: str) -> Any:
    if isinstance(value, tuple):
        return tuple(_plain(x, name) for x in value)
    if not isinstance(value, str | int | float):
        raise InputError(f"{name}() must be a name: a file cannot hold an object of your own")
    return value


def read_study(path: PathLike) -> StudyFile:
    file = local_path(path if Path(path).suffix else f"{path}.toml")
    try:
        document = tomlkit.parse(patiently(file.read_text, "utf-8-sig")).unwrap()
    except FileNotFoundError:
        raise InputError(f"file {file} not found", Code.FILE_NOT_FOUND) from None
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}", Code.FILE_NOT_OPENED) from None
    except (UnicodeDecodeError, tomlkit.exceptions.TOMLKitError) as error:
        raise InputError(
            f"{file} is not a study file, which is TOML in UTF-8: {error}", Code.FILE_NOT_OPENED
        ) from None
    try:
        study = StudyFile(_values(document), file.name)
        study.check()
    except InputError as error:
        raise InputError(f"in the plan {file}, {error}", error.code) from None
    return study


def _values(document: dict[str, Any]) -> dict[str, Any]:
    version = document.pop("format", None)
    if type(version) is not int or version < 1:
        raise InputError(f"the first line must give the version, as in format = {FORMAT}")
    if version > FORMAT:
        raise InputError(f"format = {version} is from a later release: update bbandits")
    values = {}
    for section, table in document.items():
        if not isinstance(table, dict):
            raise _unknown(section, "")
        if section not in SECTIONS:
            listed = ", ".join(f"[{name}]" for name in SECTIONS)
            raise InputError(f"[{section}] is no section; there are {listed}")
        for name, value in table.items():
            if (key := f"{section}.{name}") not in keys():
                raise _unknown(name, section)
            option = keys()[key].option
            if isinstance(value, dict) or (isinstance(value, list) and not option.is_list):
                raise InputError(f"{name} takes one value, not several")
            if (parsed := parsed_value(key, value)) is not False:
                values[key] = parsed
    return values


def _unknown(name: str, section: str) -> InputError:
    homes = {name_of(key): key.partition(".")[0] for key in keys()}
    homes |= dict.fromkeys(keys_in(section), section)
    if name in homes:
        return InputError(f"{name} belongs under [{homes[name]}]")
    close = get_close_matches(name.lower(), homes, 1)
    hint = f"; did you mean {close[0]}, under [{homes[close[0]]}]?" if close else ""
    return InputError(f"{name} is no key{f' of [{section}]' if section else ''}{hint}")
