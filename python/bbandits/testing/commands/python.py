"""`python:` lines, and the one line of Mata that goes with them."""

import ast
import io
import sys
import threading
import traceback
from contextlib import redirect_stderr, redirect_stdout

from bbandits.testing.errors import StataError, Unsupported, require
from bbandits.testing.session import Session, command
from bbandits.testing.syntax import parse
from bbandits.testing.text import fields, path_text, text_path, unquote


class BreakError(Exception):
    """The user pressed Break."""


class _Window(io.StringIO):
    """Sends what Python prints to the Results window."""

    def __init__(self, session: Session, error: bool) -> None:
        super().__init__()
        self.session, self.error = session, error

    def write(self, text: str) -> int:
        self.session.write(text, self.error)
        return len(text)


@command("python")
def python(session: Session, text: str) -> None:
    (code,) = fields(r":\s*(.+)", text)
    require(session.edition.python_starts, 7100, "failed to load the Python shared library")
    session.python_started, session.unsupported = True, None
    outer, session.python_thread = session.python_thread, threading.get_ident()
    try:
        if any(hasattr(statement, "body") for statement in ast.parse(code).body):
            raise SyntaxError("a python: line takes simple statements only")
        with redirect_stdout(_Window(session, False)), redirect_stderr(_Window(session, True)):
            # Which lines share their names in Stata is unknown, so here none do.
            exec(code, {})
        if session.unsupported:
            raise session.unsupported
    except Unsupported:
        raise
    except BreakError as error:
        raise StataError(1, "--Break--") from error
    except SystemExit as error:
        if error.code:
            raise StataError(error.code if isinstance(error.code, int) else 7102) from error
    except Exception as error:
        raise StataError(7102, traceback.format_exc().rstrip()) from error
    finally:
        session.python_thread = outer


@command("python query")
def python_query(session: Session, text: str) -> None:
    fields("", text)
    path = session.settings.get("python_exec", path_text(sys.executable))
    session.results["r"] = {
        "execpath": path,
        "version": sys.version.split()[0],
        "initialized": float(session.python_started),
    }
    session.write(f"Python executable: {path}\n")


@command("python set")
def python_set(session: Session, text: str) -> None:
    """Only `python query` shows the choice: the stand-in stays in the Python that runs it."""
    found = parse(session, "anything [, PERManently]", fields(r"exec\s+(.*)", text)[0])
    require(not session.python_started, 7101, "Python settings cannot change once it has started")
    path = unquote(found["anything"])
    require(text_path(path).is_file(), 601, f"file {path} not found")
    session.settings["python_exec"] = path


@command("mata")
def mata(session: Session, text: str) -> None:
    session.data.changed = fields(r":\s*st_updata\(([01])\)", text) == ("1",)
