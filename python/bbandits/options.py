"""A command's options are the fields of one dataclass, each declared once.

From that declaration come the function's flat signature and its docstring, the command line, and
the locals that the Stata bridge reads.
"""

import inspect
import textwrap
import types
from collections.abc import Callable, Mapping
from dataclasses import MISSING, dataclass, fields, replace
from functools import cache
from typing import Any, NamedTuple, TypeVar, Union, get_args, get_origin

from bbandits import parsing, progress
from bbandits.errors import InputError

R = TypeVar("R")
T = TypeVar("T", bound="Options")
Values = Mapping[str, Any]


@dataclass(frozen=True)
class When:
    """The calls in which an option has an effect. Giving it in any other is an error."""

    description: str
    holds: Callable[[Any], object]  # of the command's options

    def __and__(self, other: "When") -> "When":
        description = f"{self.description}, and with {other.description}"
        return When(description, lambda options: self.holds(options) and other.holds(options))


@dataclass(frozen=True)
class Option:
    """Annotates one field."""

    help: str
    parse: parsing.Parser[Any] = parsing.flag
    only: When | None = None
    python_only: bool = False  # takes an object that cannot be typed
    positional: bool = False
    sweeps: bool = False  # a power table takes a list of values, and has a row for each

    @property
    def is_flag(self) -> bool:
        return isinstance(self.parse, parsing.Flag)

    @property
    def is_list(self) -> bool:
        return isinstance(self.parse, parsing.Many | parsing.Rows)

    def listed(self) -> "Option":
        return replace(self, help=f"{self.help} Takes a list.", parse=parsing.Many(self.parse))

    def when(self, only: When | None) -> "Option":
        return replace(self, only=only)

    def by_position(self) -> "Option":
        return replace(self, positional=True)


class Declared(NamedTuple):
    option: Option
    kind: Any  # the type of the parsed value
    default: Any  # MISSING where the option must be given


def declared_in(cls: type) -> dict[str, Declared]:
    """The fields of a dataclass that are annotated with an Option."""
    return dict(_declared_in(cls))


@cache
def _declared_in(cls: Any) -> dict[str, Declared]:
    return {
        field.name: Declared(item, field.type.__origin__, field.default)  # type: ignore[union-attr]
        for field in fields(cls)
        for item in getattr(field.type, "__metadata__", ())
        if isinstance(item, Option)
    }


@dataclass(frozen=True, kw_only=True)
class Options:
    """The base of every command's options. A group that commands share is a subclass too."""

    stated: frozenset[str] = frozenset()  # the options that the user gave

    def __init_subclass__(cls) -> None:
        # Else dataclass writes a docstring from the repr of every option, which slows each start.
        cls.__doc__ = cls.__doc__ or Options.__doc__

    @classmethod
    def declared(cls) -> dict[str, Declared]:
        return declared_in(cls)

    @classmethod
    def of(cls: type[T], values: Values, stated: frozenset[str]) -> T:
        """From parsed values; an option that is left out takes its default."""
        return cls(**values, stated=stated)

    @classmethod
    def parsed(cls: type[T], arguments: Values, ambient: Values | None = None) -> T:
        """None and False count as omitted; `ambient` replaces defaults."""
        declared = cls.declared()
        stated = {name: x for name, x in arguments.items() if x is not None and x is not False}
        raw = {name: x for name, x in (ambient or {}).items() if name in declared} | stated
        values = {}
        for name, (option, _, default) in declared.items():
            if name in raw:
                values[name] = parsing.checked(_spelling(name, option), option.parse, raw[name])
            elif default is MISSING:
                raise InputError(f"{_spelling(name, option)} must be given")
        options = cls.of(values, frozenset(stated))
        for name in stated:
            option = declared[name].option
            if option.only and not option.only.holds(options):
                spelling = _spelling(name, option)
                raise InputError(f"{spelling} applies only with {option.only.description}")
        return options


def given(*names: str) -> When:
    """With any of these options."""
    return When(" or ".join(names), lambda options: options.stated.intersection(names))


def command(function: Callable[[T], R]) -> Callable[..., R]:
    """Give a function of one options object a flat signature, and check every call of it."""
    declared = _options_type(function).declared()
    positional = [name for name, each in declared.items() if each.option.positional]

    def flat(*args: Any, **kwargs: Any) -> R:
        if len(args) > len(positional):
            raise TypeError(f"{function.__name__}() takes {', '.join(positional)}, then keywords")
        arguments = dict(zip(positional, args, strict=False))
        for name in kwargs.keys() - declared.keys():
            if name not in options_of(flat):  # a policy may have been registered since
                raise TypeError(f"{flat.__name__}() got an unexpected keyword argument {name!r}")
        for name in kwargs.keys() & arguments.keys():
            raise TypeError(f"{function.__name__}() got multiple values for argument {name!r}")
        return invoke(flat, arguments | kwargs)

    flat.__name__ = flat.__qualname__ = function.__name__
    flat.__module__, flat.__doc__ = function.__module__, _docstring(function, declared)
    vars(flat).update(body=function, __signature__=_signature(declared))
    return flat


def invoke(function: Callable[..., R], arguments: Values, ambient: Values | None = None) -> R:
    """Call a command with arguments by name, as a front end has them."""
    body: Callable[[Any], R] = vars(function)["body"]
    with progress.one_job():
        return body(_options_type(body).parsed(arguments, ambient))


def options_of(function: Callable[..., Any]) -> dict[str, Declared]:
    """A command's options, with the positional ones first."""
    return _ordered(_options_type(vars(function)["body"]).declared())


def _options_type(body: Callable[..., Any]) -> type[Options]:
    kind: type[Options] = next(iter(body.__annotations__.values()))
    return kind


def _ordered(declared: dict[str, Declared]) -> dict[str, Declared]:
    return dict(sorted(declared.items(), key=lambda item: not item[1].option.positional))


def _spelling(name: str, option: Option) -> str:
    return name if option.is_flag or option.positional else f"{name}()"


def _signature(declared: dict[str, Declared]) -> inspect.Signature:
    """Without types, which would make it unreadable: the docstring gives them."""
    parameter = inspect.Parameter
    return inspect.Signature(
        [
            parameter(
                name,
                parameter.POSITIONAL_OR_KEYWORD if option.positional else parameter.KEYWORD_ONLY,
                default=parameter.empty if default is MISSING else default,
            )
            for name, (option, _, default) in _ordered(declared).items()
        ]
    )


def default_text(declared: Declared) -> str:
    """The default as a user would type it; empty where there is none to show."""
    option, _, default = declared
    if option.is_flag or default in (None, MISSING, ()):
        return ""
    values = default if isinstance(default, tuple) else (default,)
    return " ".join(f"{x:.4g}" if isinstance(x, float) else str(x) for x in values)


def _docstring(body: Callable[..., Any], declared: dict[str, Declared]) -> str:
    """In numpydoc's layout."""
    lines = [inspect.cleandoc(body.__doc__ or ""), "", "Parameters", "----------"]
    for name, each in _ordered(declared).items():
        option, shown = each.option, default_text(each)
        optional = "" if each.default is MISSING else ", optional"
        lines.append(
            f"{name} : {_type_text(each.kind)}{f', default {shown}' if shown else optional}"
        )
        condition = f" It applies only with {option.only.description}." if option.only else ""
        lines += ["    " + line for line in textwrap.wrap(option.help + condition, 84)]
    returns = "Print it for the report. Its attributes hold the results as labelled pandas tables."
    return "\n".join([*lines, "", "Returns", "-------", "Result", f"    {returns}"])


def _type_text(kind: Any) -> str:
    origin, inner = get_origin(kind), get_args(kind)
    if origin in (Union, types.UnionType):
        names = (_type_text(each) for each in inner if each is not type(None))
        return " or ".join(dict.fromkeys(names))
    if origin is not None and inner:
        return "dict" if issubclass(origin, Mapping) else f"list of {_type_text(inner[0])}"
    return "object" if kind is Any else str(getattr(kind, "__name__", kind))
