"""Plan, run and analyse batched bandit experiments."""

import importlib
from typing import Any

from bbandits.errors import InputError

__version__ = "3.0.0"
# Without next, which `import *` would put in the place of Python's own.
__all__ = ["InputError", "analyze", "fit", "initialize", "plan", "power", "race", "sim", "update"]

COMMANDS = ("sim", "analyze", "power", "plan", "initialize", "update", "next", "race", "fit")
# These are not about experiments, and keep their command beside their computation.
_APART = {"race": "bbandits.races.command", "fit": "bbandits.choices.command"}


def __getattr__(name: str) -> Any:
    # A command is imported on first use, since start-up is most of what a user waits for.
    if name in COMMANDS:
        return getattr(importlib.import_module(_APART.get(name, f"bbandits.commands.{name}")), name)
    raise AttributeError(f"module 'bbandits' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*__all__, *COMMANDS})
