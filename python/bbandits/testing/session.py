"""Runs statements: finds each command, built in or in an ado file, and keeps programs' scopes."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path

from bbandits.testing.errors import StataError, Unsupported, require
from bbandits.testing.expressions import Expression
from bbandits.testing.functions import number
from bbandits.testing.macros import expand
from bbandits.testing.source import PROGRAM, Statement, read
from bbandits.testing.state import ByGroup, Edition, Program, Scope, State
from bbandits.testing.text import spellings, unquote, words

Handler = Callable[["Session", str], None]
COMMANDS: dict[str, Handler] = {}


def command(*names: str) -> Callable[[Handler], Handler]:
    """Register a command of one or two words; capitals mark the shortest abbreviations."""

    def register(handler: Handler) -> Handler:
        for name in names:
            for typed in product(*map(spellings, name.split())):
                COMMANDS[" ".join(typed)] = handler
        return handler

    return register


def subfolder(name: str) -> str:
    """Where Stata files an installed file."""
    return "py" if name.endswith(".py") else name[0]


class Exit(Exception):
    """`exit` without an error: leave the program or do-file."""


class Session(State):
    def __init__(self, edition: Edition, adopath: list[Path], plus: Path | None) -> None:
        super().__init__(edition, plus)
        self.adopath = [*adopath, self.plus]
        self.programs = self.scope.programs
        self.block: list[Statement] = []  # the block that the running statement opens

    def run(self, statements: list[Statement]) -> None:
        taken = None  # whether a branch of the preceding `if` ran; None after any other statement
        for text, block in statements:
            if len(self.scopes) == 1 and self.python_thread is None:
                self.error_text.clear()
            with self._reporting():
                if otherwise := re.match(r"else\b\s*", text):
                    require(taken is not None, 199, "else without if")
                    text = text[otherwise.end() :]
                    if taken:
                        continue
                text, self.block, taken = expand(self, text).strip(), block or [], None
                if re.match(r"if\b", text):
                    test = Expression(self, text[2:])
                    taken = bool(number(test.value()))
                    require(test.rest.strip(), 198, "{ required")
                    text = test.rest if taken else ""
                self.execute(text)

    def execute(self, text: str) -> None:
        """Run one command whose macros are already expanded."""
        text = text.strip()
        with self._reporting():
            if text == "{":
                self.run(self.block)
            elif text:
                self._dispatch(text)

    def find_file(self, name: str) -> Path | None:
        paths = [folder / sub / name for folder in self.adopath for sub in ("", subfolder(name))]
        return next(filter(Path.is_file, paths), None)

    def _dispatch(self, text: str) -> None:
        if not (head := re.match(r"(\w+)(?:\s+(\w+))?", text)):
            raise StataError(199, f"{text.split()[0]} is not a valid command name")
        for name, end in ((f"{head[1]} {head[2]}", head.end()), (head[1], head.end(1))):
            if name in COMMANDS:
                return COMMANDS[name](self, text[end:].strip())
        self.call(self.find_program(head[1]), text[head.end(1) :].strip())

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        """Print an error where it arises, since `capture` and `noisily` apply there."""
        try:
            yield
        except StataError as error:
            if error.message and not error.printed:
                self.write(error.message + "\n", error=True)
            error.printed = True
            raise

    def find_program(self, name: str) -> Program:
        if found := self.scope.programs.get(name) or self.programs.get(name):
            return found
        if not (path := self.find_file(f"{name}.ado")):
            raise Unsupported(f"the command {name}, and no {name}.ado is on the adopath")
        statements = read(path.read_text(encoding="utf-8"))
        for statement in statements:
            if not re.match(rf"{PROGRAM}|version\b", statement.text):
                raise Unsupported(f"'{statement.text}' outside a program in {path.name}")
        with self._scope(Scope()) as loading:
            self.run(statements)
        require(name in loading.programs, 199, f"command {name} not defined by {name}.ado")
        self.programs[name] = loading.programs[name]
        return self.programs[name]

    def call(self, program: Program, arguments: str, by: ByGroup | None = None) -> None:
        require(len(self.scopes) < 64, 1000, "system limit exceeded")
        with self._scope(Scope(program.siblings, program.kind, by)):
            self.set_macro("0", arguments)
            for position, word in enumerate(words(arguments), 1):
                self.set_macro(str(position), unquote(word))
            self.run(program.body)

    @contextmanager
    def _scope(self, scope: Scope) -> Iterator[Scope]:
        self.scopes.append(scope)
        try:
            yield scope
        except Exit:
            pass
        finally:
            self.scopes.pop()
            if scope.kind == "rclass":
                self.results["r"] = scope.returned
            if scope.preserved:
                scope.preserved[0].become(scope.preserved[1])
            for name in scope.temporary:
                self.named.pop(name, None)
                if name == self.frame:
                    raise Unsupported("leaving a program while a temporary frame is current")
                self.frames.pop(name, None)
                if name in self.data.variables:
                    self.data.drop(name)
