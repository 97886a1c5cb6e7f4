"""The libraries that bbandits needs: whether they load, and what to say when one does not."""

import importlib
import os
import re
import sys
import traceback
from typing import Any

# What to import, where that is not the library's own name, or where its top level proves little.
_MODULES = {"scipy": "scipy.special"}
# Stata has its own graphs, command line and progress dots.
_NOT_FOR_STATA = ("matplotlib", "cyclopts", "tqdm")


def import_failure(error: BaseException) -> str:
    """A sentence that names the library, if the error arose while one was imported; else nothing.

    A library that was built for another numpy fails with all sorts of errors, so the kind of error
    does not tell. The traceback does, since it passes through the library's top level.
    """
    importing = [
        frame.f_globals["__package__"]
        for frame, _ in traceback.walk_tb(error.__traceback__)
        if frame.f_code.co_name == "<module>" and frame.f_globals.get("__package__")
    ]
    if isinstance(error, ImportError):
        importing.insert(0, error.name or "")
    # Where one library imports another, the last is the one that failed.
    roots = [root for name in importing if (root := name.partition(".")[0]) != "bbandits"]
    if not roots:  # a DLL that fails while a file is written may pass for the file's fault
        return import_failure(error.__cause__) if error.__cause__ else ""
    library = f"the library {roots[-1]}" if roots[-1] else "a library"
    return f"bbandits needs {library}, which does not load: {str(error).strip()}"


def for_stata() -> list[str]:
    """The requirements of the libraries that Stata's commands use, as pip takes them."""
    from importlib.metadata import requires

    required = [x for x in requires("bbandits") or () if not re.search(r"\bextra\s*==", x)]
    return [x for x in required if _name(x) not in _NOT_FOR_STATA]


def _name(requirement: str) -> str:
    return re.split(r"[^\w-]", requirement)[0].lower()


def survey() -> dict[str, Any]:
    """Import each of those libraries. `loaded` holds each one's version and folder, and `failures`
    the reasons of the others. bbandits_setup reads this as JSON."""
    needed = [_name(x) for x in for_stata() if ";" not in x]
    loaded, failures = {}, []
    for library in ["bbandits", *needed]:
        module = _MODULES.get(library, library.replace("-", "_"))
        try:
            importlib.import_module(module)
        except Exception as error:
            failures.append(import_failure(error) or f"{library} does not load: {error}")
        else:
            top = sys.modules[module.partition(".")[0]]
            folder = os.path.dirname(os.path.dirname(top.__file__ or ""))
            loaded[top.__name__] = (getattr(top, "__version__", "unknown"), folder)
    return {"loaded": loaded, "failures": failures}
