"""How long work tells a front end where it stands, and learns that it should stop."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Protocol

QUIET_SECONDS = 1.0  # shorter work shows nothing
_LONG_SECONDS = 60  # work of this length is announced
_UNSURE_SECONDS = 10  # as is work whose end is still not in sight after this


class Display(Protocol):
    def show(self, share: float, seconds: float) -> None:
        """Called often, from the thread that called the command. May raise to stop the work."""

    def say(self, text: str) -> None:
        """Tell the user something that cannot wait for the report."""

    def announce(self, forecast: str) -> None:
        """Say how long the work will take, and how to stop it."""

    def close(self) -> None: ...


class Bar:
    """A progress bar on a terminal's standard error."""

    def __init__(self) -> None:
        self._bar: Any = None

    def show(self, share: float, seconds: float) -> None:
        if seconds < QUIET_SECONDS:
            return
        if self._bar is None:
            from tqdm import tqdm

            layout = "{percentage:3.0f}% |{bar}| {remaining} left"
            self._bar = tqdm(total=1.0, initial=share, bar_format=layout, leave=False, disable=None)
        self._bar.update(share - self._bar.n)

    def say(self, text: str) -> None:
        print(text, file=sys.stderr, flush=True)

    def announce(self, forecast: str) -> None:
        self.close()
        self.say(forecast)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._bar = None


class Forecast:
    """Says once, for a command and all its stages, that it will take over a minute."""

    def __init__(self) -> None:
        self.start, self.given = time.monotonic(), False

    def sentence(self, share: float, seconds: float) -> str:
        """From the pace of the stage that has run for `seconds`; empty while there is no news."""
        if self.given:
            return ""
        left = seconds * (1 - share) / share if share else 0
        spent = time.monotonic() - self.start
        self.given = True
        if seconds >= QUIET_SECONDS and left >= max(_LONG_SECONDS - spent, _UNSURE_SECONDS):
            minutes = max(round(left / 60), 1)
            count, unit = (minutes, "minute") if minutes < 120 else (round(minutes / 60), "hour")
            return f"This will take roughly {count:,} {unit}{'s' * (count > 1)}."
        if (not share and seconds >= _UNSURE_SECONDS) or spent - seconds >= 3 * _UNSURE_SECONDS:
            return "This may take minutes."
        self.given = False
        return ""


display: ContextVar[Callable[[], Display]] = ContextVar("display", default=Bar)
on_checkpoint: ContextVar[Callable[[], None]] = ContextVar("on_checkpoint", default=lambda: None)
_forecast: ContextVar[Forecast | None] = ContextVar("forecast", default=None)


@contextmanager
def one_job() -> Iterator[None]:
    """All work inside shares one forecast."""
    token = _forecast.set(_forecast.get() or Forecast())
    try:
        yield
    finally:
        _forecast.reset(token)


def checkpoint() -> None:
    """Call this in long loops, from any thread: it raises if the user has asked to stop."""
    on_checkpoint.get()()


def say(text: str) -> None:
    display.get()().say(text)


@contextmanager
def tracking() -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the share of the work that is done."""
    shown, forecast = display.get()(), _forecast.get() or Forecast()
    start = time.monotonic()
    done, due = 0.0, start

    def refresh() -> None:
        nonlocal due
        now = time.monotonic()
        if now >= due:
            due = now + 0.1
            if sentence := forecast.sentence(done, now - start):
                shown.announce(sentence)
            shown.show(done, now - start)

    def advance(share: float) -> None:
        nonlocal done
        done = share
        refresh()

    token = on_checkpoint.set(refresh)
    try:
        refresh()
        yield advance
    finally:
        on_checkpoint.reset(token)
        shown.close()
