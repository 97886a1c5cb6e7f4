"""The `bbandits` program. Each subcommand is derived from the signature of its function."""

import inspect
import io
import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import MISSING
from typing import Annotated, Any

import cyclopts

import bbandits
from bbandits.errors import InputError
from bbandits.libraries import import_failure
from bbandits.options import Declared, Option, default_text, invoke, options_of
from bbandits.parsing import text
from bbandits.result import Result

SAVING = Option("Save the table as .dta, .csv, .xlsx, .parquet or .tex.", text)
SAVING_DATA = Option("Save a copy of the data with the variable that --generate names.", text)
FIGURES = Option("Save the figures as .png, .svg or .pdf.", text)
REPLACE = Option("Overwrite files that exist.")
SCHEDULER = Option("The address of a Dask scheduler that runs the replications.", text)


def main(arguments: Sequence[str] | None = None) -> None:
    """Every failure that the user can mend exits with status 1."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A label that the terminal cannot show must not fail a command whose file is saved.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        _dispatch(list(sys.argv[1:] if arguments is None else arguments))
    except cyclopts.CycloptsError as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
    except MemoryError:
        sys.exit("error: there is not enough memory for a job of this size")
    except Exception as error:
        if not (failure := import_failure(error)):
            raise
        sys.exit(f"error: {failure}")


def _dispatch(arguments: list[str]) -> None:
    app = cyclopts.App(name="bbandits", help=bbandits.__doc__, version=bbandits.__version__)
    # Only the command that was asked for is imported.
    for name in set(arguments[:1]).intersection(bbandits.COMMANDS) or bbandits.COMMANDS:
        app.command(_subcommand(getattr(bbandits, name)), name=name)
    command, bound, _ = app.parse_args(arguments, print_error=False, exit_on_error=False)
    command(*bound.args, **bound.kwargs)


def _print(text: str) -> None:
    """A reader that has gone, such as `head`, is no failure. Files must still be saved, and a
    script must not run an update again because it seemed to fail."""
    try:
        print(text, flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _subcommand(function: Callable[..., Result]) -> Callable[..., None]:
    options = options_of(function)
    extras = {"saving": SAVING, "figures": FIGURES, "replace": REPLACE}
    if not {"graph", "nograph"} & set(options):
        del extras["figures"]
    extras = {name: option for name, option in extras.items() if name not in options}
    if "generate" in options:
        extras["saving_data"] = SAVING_DATA
    if "executor" in options:
        extras["scheduler"] = SCHEDULER
    declared = options | {name: Declared(option, str, None) for name, option in extras.items()}
    parameters = [_typed(name, x) for name, x in declared.items() if not x.option.python_only]
    signature = inspect.Signature(parameters)

    def run(*args: Any, **kwargs: Any) -> None:
        arguments = signature.bind(*args, **kwargs).arguments
        arguments = {name: x for name, x in arguments.items() if x != ()}
        own = {name: arguments.pop(name, None) for name in extras}
        try:
            _run(function, arguments, own, bool(own.get("replace") or arguments.get("replace")))
        except InputError as error:
            sys.exit(f"error: {_with_dashes(str(error), list(signature.parameters))}")

    run.__doc__ = (function.__doc__ or "").partition("\n\nParameters")[0]
    run.__signature__ = signature  # type: ignore[attr-defined]
    run.__annotations__ = {p.name: p.annotation for p in parameters}
    return run


def _typed(name: str, declared: Declared) -> inspect.Parameter:
    """Every value arrives as text, or not at all: the command itself parses and checks it."""
    option, shown, parameter = declared.option, default_text(declared), inspect.Parameter
    settings = cyclopts.Parameter(
        help=option.help + (f" Default: {shown}." if shown else ""),
        negative=(),
        show_default=False,
        consume_multiple=option.is_list and not option.positional,
    )
    if option.is_list and option.positional:
        return parameter(name, parameter.VAR_POSITIONAL, annotation=Annotated[str, settings])
    annotation = bool if option.is_flag else list[str] if option.is_list else str
    omitted = False if option.is_flag else None
    return parameter(
        name,
        parameter.POSITIONAL_OR_KEYWORD if option.positional else parameter.KEYWORD_ONLY,
        default=parameter.empty if declared.default is MISSING else omitted,
        annotation=Annotated[annotation, settings],
    )


def _run(
    function: Callable[..., Result], arguments: dict[str, Any], own: dict[str, Any], replace: bool
) -> None:
    saving, figures = own.get("saving"), own.get("figures")
    if saving:
        from bbandits.io.write import check_target

        check_target(saving, replace)
    if figures:
        from bbandits.figures.pyplot import check_targets

        check_targets((), figures, replace)
        if "graph" in options_of(function):  # it draws only on request
            arguments["graph"] = True
    table = _table_to_extend(arguments, own.get("saving_data"), replace)
    with _executor(own.get("scheduler")) as executor:
        result = invoke(function, arguments | {"executor": executor})
    _print(result.report())
    if figures:
        for path in result.save_figures(figures, replace):
            _print(f"Saved {path}")
    if saving:
        _print(result.save(saving, replace).report())
    if table is not None:
        from bbandits.io.write import save

        _print(save(table.with_columns(result.generated()), own["saving_data"], replace).report())


def _table_to_extend(arguments: dict[str, Any], target: str | None, replace: bool) -> Any:
    """The user's file, which the command then reads in place of its path."""
    if bool(target) != bool(arguments.get("generate")):
        raise InputError("generate() and saving_data go together: name the variable and the file")
    if not target:
        return None
    from bbandits.io.source import as_table
    from bbandits.io.write import check_target

    check_target(target, replace)
    roles = [arguments[role] for role in ("reward", "arm", "batch") if role in arguments]
    arguments["data"] = as_table(arguments["data"], arguments.pop("sheet", None), roles)
    return arguments["data"]


@contextmanager
def _executor(scheduler: str | None) -> Iterator[Any]:
    if scheduler is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError('scheduler() needs Dask: in a clone, run pip install ".[dask]"') from None
    try:
        client = Client(scheduler)
    except (OSError, ValueError) as error:
        raise InputError(f"scheduler() could not be reached: {error}") from None
    with client:
        yield client.get_executor(pure=False)


def _with_dashes(message: str, names: Sequence[str]) -> str:
    """Respell a message's options: monte_carlo and eps(0.1) become --monte-carlo and --eps 0.1."""
    flags = "|".join(name for name in names if "_" in name) or "$^"
    pattern = rf"\b({'|'.join(names)})\(([^()]*)\)|\b({flags})\b"

    def respelt(match: re.Match[str]) -> str:
        return f"--{(match[1] or match[3]).replace('_', '-')} {match[2] or ''}".rstrip()

    return re.sub(pattern, respelt, message)
