"""Calls a command with the ado's locals, which `syntax` has named after the options."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import sfi

from bbandits import parsing
from bbandits.options import invoke, options_of
from bbandits.stata.varlists import terms, variable_names

R = TypeVar("R")
_WITH_FACTORS = ("covariates", "moderators", "balance", "rule")  # these take i.district


def local(name: str) -> str:
    return str(sfi.Macro.getLocal(name)).strip()


def call(function: Callable[..., R], **supplied: Any) -> R:
    """`supplied` holds the arguments that are not locals of their own name, such as the data."""
    options, arguments = options_of(function), dict[str, Any]()
    for name, (option, *_) in options.items():
        if name in supplied or option.python_only or not (typed := local(name)):
            continue
        if option.parse is parsing.path:
            file, replace = target(name)
            arguments[name] = file_named(file)
            if replace and "replace" in options:
                arguments["replace"] = True
        elif name in _WITH_FACTORS and option.is_list and supplied.get("data") is not None:
            arguments[name] = [str(term) for term in terms(typed, variable_names())]
        else:
            arguments[name] = True if option.is_flag else typed
    return invoke(
        function, arguments | supplied, ambient={"level": sfi.Scalar.getValue("c(level)")}
    )


def unquoted(text: str) -> str:
    for opening, closing in (('`"', "\"'"), ('"', '"')):
        if len(text) > 1 and text.startswith(opening) and text.endswith(closing):
            return text[len(opening) : -len(closing)]
    return text


def target(option: str) -> tuple[str, bool]:
    """Read an option of the form `name[, replace]`. The name may be quoted, and hold commas."""
    typed = local(option)
    name, comma, last = typed.rpartition(",")
    if comma and last.strip() == "replace":
        return unquoted(name.strip()), True
    return unquoted(typed), False


def file_named(name: str) -> Path:
    """Python's working directory need not follow Stata's `cd`. And Stata names files in UTF-8,
    even in a batch job where Python takes the system's encoding to be ASCII."""
    folder, name = (os.fsdecode(text.encode()) for text in (sfi.Macro.getGlobal("c(pwd)"), name))
    return Path(folder, os.path.expanduser(name))
