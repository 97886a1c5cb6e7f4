"""A command's result, with its deviations from the plan and its page."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import make_dataclass
from functools import cache
from typing import Any

from bbandits.commands.pages.page import check_page, save_page
from bbandits.commands.study.conduct import conduct_of
from bbandits.commands.study.deviations import in_the_analysis, in_the_field
from bbandits.commands.study.standing import Deviation
from bbandits.result import Stored
from bbandits.text import plural, wrapped


class _Concluded:
    """Stands before a result's own class, whose every other method stays as it is."""

    postscript: str
    about_plan: Mapping[str, Stored]

    def report(self) -> str:
        return f"{super().report()}\n\n{self.postscript}"  # type: ignore[misc]

    def stored(self) -> dict[str, Stored]:
        return {**super().stored(), **self.about_plan}  # type: ignore[misc]

    def __reduce__(self) -> tuple[Any, ...]:
        return _made, (type(self).__bases__[1], vars(self))


@cache
def _extended(kind: type) -> type:
    added = [("postscript", str), ("about_plan", Mapping)]
    settings: dict[str, Any] = {"frozen": True, "repr": False, "eq": False, "kw_only": True}
    return make_dataclass(kind.__name__, added, bases=(_Concluded, kind), **settings)


def _made(kind: type, attributes: Mapping[str, Any]) -> Any:
    """With all that the result has already computed."""
    result: Any = object.__new__(_extended(kind))
    vars(result).update(attributes)
    return result


def concluded(function: Callable[[Any], Any], options: Any) -> Any:
    """Runs a command that has plan() or report()."""
    page = getattr(options, "report", None) and check_page(options.report, options.replace)
    result, study = function(options), options.followed and options.followed.study
    found, saved = options.followed.typed if study else {}, []
    if options.command == "analyze":
        method = result.answers[0].method
        conduct = conduct_of(method.experiment, options)
        found = in_the_analysis(study, found, method, conduct) if study else {}
        if page:
            # Imported here: the other commands have no use for the analysis.
            from bbandits.commands.pages.report import report_page

            written = report_page(result, conduct, study, list(found.values()))
            saved.append(save_page(written, page, options.replace))
    elif options.command not in ("sim", "power"):
        recorded = in_the_field(study, options.command, result)
        found = {x.what: x for x in (*found.values(), *recorded.values())}
    deviations = list(found.values())
    lines = [*(_listed(deviations, study.name) if study else ()), *saved]
    stored = {"deviations": len(deviations), "plan_fingerprint": study.fingerprint} if study else {}
    added = {"postscript": "\n".join(lines), "about_plan": stored}
    return _made(type(result), vars(result) | added)


def _listed(deviations: Sequence[Deviation], name: str) -> list[str]:
    if not deviations:
        return [wrapped(f"No deviation from the plan in {name}.")]
    return [
        wrapped(f"{plural(len(deviations), 'deviation')} from the plan in {name}:"),
        *(wrapped(f"  {x.what}: {x.actual} (planned: {x.planned})") for x in deviations),
    ]
