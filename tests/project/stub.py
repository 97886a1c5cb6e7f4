"""Writes bbandits/__init__.pyi from the declarations of the options: python tests/project/stub.py

Editors and type checkers do not run code, so they cannot see a signature that is put together from
dataclasses and the registry of policies.
"""

import textwrap
from collections.abc import Iterable, Mapping
from dataclasses import MISSING
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin

import bbandits
from bbandits import parsing
from bbandits.options import options_of

STUB = Path(bbandits.__file__).with_suffix(".pyi")
HEAD = """\
# Written by tests/project/stub.py from the declarations of the options. Do not edit it.

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any, Literal, TypeAlias, TypeVar

{imports}
from bbandits.errors import InputError as InputError

_T = TypeVar("_T")
Text: TypeAlias = str | float | PathLike[str]  # a name, a code or a path
Many: TypeAlias = _T | str | Iterable[_T | str]  # one, several, or text such as "1/5"

__version__: str
__all__ = {exported}
COMMANDS: tuple[str, ...]
"""


class Stub:
    def __init__(self):
        self.imports = set()

    def text(self):
        functions = [self.function(getattr(bbandits, name)) for name in bbandits.COMMANDS]
        imports = "\n".join(sorted(self.imports))
        return "\n".join([HEAD.format(imports=imports, exported=bbandits.__all__), *functions])

    def function(self, command):
        lines = [f"def {command.__name__}("]
        for name, (option, kind, default) in options_of(command).items():
            if not option.positional and "    *," not in lines:
                lines.append("    *,")
            accepted = self.accepted(option, kind)
            if default is not MISSING:  # None stands for an option that is left out
                shown = repr(default) if isinstance(default, str | int | float | None) else "..."
                accepted += " = False" if option.is_flag else f" | None = {shown}"
            lines.append(f"    {name}: {accepted},")
        lines.append(f") -> {self.named(command.body.__annotations__['return'])}:")
        docstring = command.__doc__.replace("\\", "\\\\")
        return "\n".join([*lines, textwrap.indent(f'"""{docstring}\n"""', "    "), ""])

    def accepted(self, option, kind):
        """The declared type is that of the parsed value. A parser takes more."""
        written = self.written(kind)
        if option.parse in (parsing.text, parsing.path):
            return "Text"
        if option.is_list and "Many" not in written:
            return f"Many[{written}]"
        if written in ("int", "float") and takes(option.parse, "none"):
            return f"{written} | Literal['none']"
        return written

    def written(self, kind):
        origin, inner = get_origin(kind), get_args(kind)
        if origin in (Union, UnionType):
            parts = [self.written(each) for each in inner if each is not NoneType]
            return "Any" if "Any" in parts else " | ".join(parts)
        if origin and issubclass(origin, Mapping):
            return "Mapping[str, Any] | Many[float]"
        if origin and issubclass(origin, Iterable):
            return f"Many[{'Text' if inner[0] is str else self.written(inner[0])}]"
        return "Any" if kind is Any or origin else self.named(kind)

    def named(self, kind):
        if get_origin(kind):
            return " | ".join(map(self.named, get_args(kind)))
        if kind.__module__ != "builtins":
            public = kind.__module__.partition("._")[0]
            self.imports.add(f"from {public} import {kind.__name__}")
        return kind.__name__


def takes(parse, value):
    try:
        parse(value)
    except bbandits.InputError:
        return False
    return True


if __name__ == "__main__":
    STUB.write_text(Stub().text(), encoding="utf-8")
