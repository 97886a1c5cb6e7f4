"""The option plan(), which a command gains by the decorator `with_plan`.

The study file becomes arguments before the options are parsed, so that the command itself knows
nothing of it. Its result then gains the list of deviations.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, make_dataclass, replace
from functools import wraps
from typing import Annotated, Any, ClassVar, TypeVar

from bbandits import parsing
from bbandits.errors import InputError
from bbandits.options import Declared, Option, Options, Values, given

T = TypeVar("T", bound=Options)
R = TypeVar("R")

PLAN = Option("A study file, which stands for the options that it holds.", parsing.path)
REPORT = Option("Write the analysis as an HTML page, with its methods and figures.", parsing.path)
WITHOUT = Option(
    "Options of the plan to leave out, as a deviation.",
    parsing.Many(parsing.text, split=str.split),
    given("plan"),
)
REPLACE = Option("Overwrite files that exist.")


@dataclass(frozen=True, kw_only=True)
class _WithPlan(Options):
    command: ClassVar[str]

    plan: Annotated[str | None, PLAN] = None
    followed: Any = field(default=None, compare=False)  # a planned.Followed, with plan()

    @classmethod
    def declared(cls) -> dict[str, Declared]:
        """The plan may supply the means."""
        declared = super().declared()
        if "means" in declared:
            declared["means"] = declared["means"]._replace(default=None)
        return declared

    @classmethod
    def of(cls, values: Values, stated: frozenset[str]) -> Any:
        if cls.command == "sim" and "means" not in values:
            raise InputError("means must be given")
        return super().of(values, stated)

    @classmethod
    def parsed(cls, arguments: Values, ambient: Values | None = None) -> Any:
        if not arguments.get("plan"):
            return super().parsed(arguments, ambient)
        # Imported here: it brings in the options of every command.
        from bbandits.commands.study.planned import follow

        merged, followed, more = follow(cls, cls.command, arguments)
        return replace(super().parsed(merged, ambient), followed=followed, **more)


@dataclass(frozen=True, kw_only=True)
class _WithReport(_WithPlan):
    without: Annotated[tuple[str, ...], WITHOUT] = ()
    report: Annotated[str | None, REPORT] = None
    replace: Annotated[bool, REPLACE] = False


def with_plan(function: Callable[[T], R]) -> Callable[[T], R]:
    """Goes beneath `@command`. The analysis gains report() too."""
    name, kind = function.__name__, function.__annotations__["options"]
    mixin = _WithReport if name == "analyze" else _WithPlan
    extended = make_dataclass(
        kind.__name__, [], bases=(mixin, kind), namespace={"command": name}, frozen=True
    )

    @wraps(function)
    def body(options: Any) -> Any:
        if not (options.followed or getattr(options, "report", None)):
            return function(options)
        from bbandits.commands.study.concluded import concluded

        return concluded(function, options)

    body.__annotations__ = {**function.__annotations__, "options": extended}
    return body
