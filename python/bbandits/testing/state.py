"""Everything that one Stata holds, and the rules for looking names up in it."""

import math
import os
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

from bbandits.arrays import Ints
from bbandits.testing.dataset import MAX_VARIABLES, StataDataset, StataMatrix
from bbandits.testing.errors import StataError, Unsupported, require
from bbandits.testing.source import Statement
from bbandits.testing.text import MISSING, checked_name, path_text, smcl

STORED = re.compile(r"([erc])\((\w+)\)")
LONGEST_MACRO = 264_392


class Program(NamedTuple):
    body: list[Statement]
    kind: str  # "eclass", "rclass" or nothing
    siblings: "dict[str, Program]"  # the programs of its file, which nothing else can call
    byable: bool = False


class ByGroup(NamedTuple):
    number: int  # from 1
    rows: Ints


class Graph(NamedTuple):
    command: str
    data: list[StataDataset]  # one for each panel that `graph combine` joined


class Edition(NamedTuple):
    """The ways in which one Stata differs from another; `Stata` describes each."""

    matrix_limit: int
    python_starts: bool
    notices_break: bool
    console: bool


@dataclass
class Scope:
    """One running program, or the prompt."""

    programs: dict[str, Program] = field(default_factory=dict)
    kind: str = ""
    by: ByGroup | None = None
    returned: dict[str, Any] = field(default_factory=dict)  # r() once an r-class program ends
    locals: dict[str, str] = field(default_factory=dict)
    temporary: list[str] = field(default_factory=list)
    preserved: tuple[StataDataset, StataDataset] | None = None  # a frame, and its copy


class State:
    def __init__(self, edition: Edition, plus: Path | None) -> None:
        self.edition = edition
        self.folder = TemporaryDirectory()  # for temporary files
        self.plus = plus or Path(self.folder.name, "plus")
        self.frames = {"default": StataDataset()}
        self.frame = "default"
        self.scopes = [Scope()]
        self.globals: dict[str, str] = {}
        self.named: dict[str, Any] = {}  # scalars and matrices share their names
        self.results: dict[str, dict[str, Any]] = {"e": {}, "r": {}}
        self.graphs: dict[str, Graph] = {}
        self.displayed: list[str] = []  # the graphs that were shown, the latest last
        self.held: dict[str, dict[str, Any]] = {}  # r(), as `_return hold` set it aside
        self.settings: dict[str, Any] = {"level": 95.0, "linesize": 80.0, "varabbrev": "on"}
        self.random = np.random.default_rng(123456789)
        self.rc = 0
        self.noise = "noisily"
        self.output: list[str] = []
        self.error_text: list[str] = []
        self.sfi_calls: Counter[str] = Counter()
        self.polls_before_break: int | None = None
        self.python_started = False
        self.python_thread: int | None = None
        self.unsupported: Unsupported | None = None  # kept, since Python code might catch it
        self.temporaries = 0

    @property
    def data(self) -> StataDataset:
        return self.frames[self.frame]

    @property
    def scope(self) -> Scope:
        return self.scopes[-1]

    def write(self, text: str, error: bool = False, asis: bool = True) -> None:
        if self.noise == "capture" or (self.noise == "quietly" and not error):
            return
        text.encode()  # Stata takes only UTF-8, and a path's undecoded bytes are none
        if not asis:
            text = smcl(text, len("".join(self.output[-20:]).rpartition("\n")[2]))
        self.output.append(text)
        if error:
            self.error_text.append(text)

    def set_macro(self, name: str, text: str, local: bool = True) -> None:
        legal = re.fullmatch(r"\w{1,31}" if local else r"[^\W\d_]\w{0,31}", name)
        require(legal, 198, f"{name} invalid name")
        require(len(text) <= LONGEST_MACRO, 920, "macro length exceeded")
        macros = self.scope.locals if local else self.globals
        macros[name] = text
        if not text:
            del macros[name]

    def temporary_name(self) -> str:
        self.scope.temporary.append(f"__{self.temporaries:06d}")
        self.temporaries += 1
        return self.scope.temporary[-1]

    def temporary_file(self) -> str:
        # As on Unix, where the serial number looks like a suffix.
        return path_text(Path(self.folder.name, f"St12345.{self.temporary_name().lstrip('_')}"))

    def varlist(self, text: str) -> list[str]:
        names = []
        for word in text.split():
            found = self.data.matching(word, self.settings["varabbrev"] == "on")
            require(found or word == "_all", 111, f"variable {word} not found")
            names += found
        return names

    def find_frame(self, name: str) -> StataDataset:
        require(name in self.frames, 111, f"frame {name} not found")
        return self.frames[name]

    def add_frame(self, name: str, data: StataDataset) -> None:
        require(checked_name(name) not in self.frames, 110, f"frame {name} already defined")
        require(len(self.frames) < 100, 1000, "too many frames")
        self.frames[name] = data

    def drop_frame(self, name: str) -> None:
        self.find_frame(name)
        require(name != self.frame, 119, "may not drop current frame")
        del self.frames[name]

    def lookup(self, name: str) -> Any:
        """A scalar, a matrix or a stored result such as e(N); None if there is none."""
        if not (stored := STORED.fullmatch(name)):
            return self.named.get(name)
        return (
            self._system(stored[2]) if stored[1] == "c" else self.results[stored[1]].get(stored[2])
        )

    def assign(self, name: str, value: float | str | StataMatrix) -> None:
        if isinstance(value, StataMatrix):
            require(
                max(value.values.shape) <= self.edition.matrix_limit,
                915,
                "unable to allocate matrix",
            )
        if not (stored := STORED.fullmatch(name)):
            self.named[checked_name(name)] = value
            return
        require(stored[1] != "c", 198, f"{name} is read-only")
        if stored[1] == "e":
            require(self.scope.kind == "eclass", 152, "non e-class program may not set e()")
            require(
                stored[2] not in ("b", "V"), 507, f"name conflict: {name} is set by ereturn post"
            )
        self.results[stored[1]][checked_name(stored[2])] = value
        if isinstance(value, str) and not value:
            del self.results[stored[1]][stored[2]]

    def matrix(self, name: str) -> StataMatrix:
        if not isinstance(found := self.lookup(name), StataMatrix):
            raise StataError(111, f"matrix {name} not found")
        return found

    def clear_estimates(self) -> None:
        self.results["e"] = {}
        for data in self.frames.values():
            data.sample = None

    def _system(self, name: str) -> float | str:
        values: dict[str, Any] = self.settings | {
            "changed": self.data.changed, "N": self.data.rows, "k": len(self.data.variables),
            "rc": self.rc, "frame": self.frame, "max_matdim": self.edition.matrix_limit,
            "maxvar": MAX_VARIABLES, "max_N_theory": 2_147_483_619, "stata_version": 16,
            "noisily": self.noise == "noisily", "pi": math.pi, "pwd": path_text(os.getcwd()),
            "maxdouble": math.nextafter(MISSING, 0), "sysdir_plus": path_text(self.plus) + os.sep,
        }  # fmt: skip
        if name not in values:
            raise Unsupported(f"c({name})")
        return values[name] if isinstance(values[name], str) else float(values[name])
