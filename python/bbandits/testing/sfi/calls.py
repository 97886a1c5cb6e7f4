"""What every call into `sfi` goes through: the current Stata, and checks of thread and types."""

import functools
import inspect
import threading
from collections.abc import Callable
from typing import Any, TypeVar

from bbandits.testing.errors import StataError, Unsupported
from bbandits.testing.session import Session

Class = TypeVar("Class", bound=type)

# Calls look their Stata up here, so a module that imported `sfi` works with the next one too.
SESSIONS: list[Session] = []


def current() -> Session:
    if not SESSIONS or SESSIONS[-1].python_thread != threading.get_ident():
        raise Unsupported("calling sfi from anywhere but the thread that runs a python: line")
    return SESSIONS[-1]


def expect(value: Any, kind: type, name: str) -> None:
    """numpy's integers are not `int`, and 0 and 1 are not flags."""
    if not isinstance(value, kind):
        raise TypeError(f"{name} must be {kind.__name__}, not {type(value).__name__}")


def interface(cls: Class) -> Class:
    """Count the calls of public methods, and hold them to `int`, `str` and `bool` annotations."""
    for name, method in list(vars(cls).items()):
        if not name.startswith("_") and callable(method):
            setattr(cls, name, _checked(method, f"{cls.__name__.removesuffix('Access')}.{name}"))
    return cls


def _checked(method: Callable[..., Any], title: str) -> Callable[..., Any]:
    signature_of = functools.cache(inspect.signature)  # on first use, for a quick start

    @functools.wraps(method)
    def call(*args: Any, **kwargs: Any) -> Any:
        current().sfi_calls[title] += 1
        signature = signature_of(method)
        for name, value in signature.bind(*args, **kwargs).arguments.items():
            if (kind := signature.parameters[name].annotation) in (int, str, bool):
                expect(value, kind, name)
        try:
            return method(*args, **kwargs)
        except Unsupported as error:
            current().unsupported = error
            raise
        except StataError as error:
            raise ValueError(error.message) from None

    return call
