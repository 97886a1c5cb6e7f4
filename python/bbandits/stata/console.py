"""Stata's Results window."""

import sfi

from bbandits.progress import QUIET_SECONDS

_DOTS = 50


def show(text: str) -> None:
    for line in ["", *text.splitlines()]:
        sfi.SFIToolkit.displayln(_printable(line), asis=True)


def show_error(text: str) -> None:
    # Printed from here, since `display` would expand macros and SMCL in the user's text.
    for line in text.splitlines():
        sfi.SFIToolkit.errprintln(_printable(line), asis=True)


def _printable(text: str) -> str:
    """Where Python takes file names to be ASCII, it holds their accents as undecoded bytes."""
    return text.encode(errors="surrogateescape").decode(errors="replace")


class Dots:
    """A command's progress, as a row of dots for each stage of its work.

    Polling keeps Stata responsive, and raises on Break where Stata can pass that on.
    """

    def __init__(self) -> None:
        self.printed = 0

    def show(self, share: float, seconds: float) -> None:
        if seconds >= QUIET_SECONDS:
            self._print_up_to(max(1, int(share * _DOTS)))
        sfi.SFIToolkit.pollstd()

    def say(self, text: str) -> None:
        self.close()
        sfi.SFIToolkit.displayln(text, asis=True)

    def close(self) -> None:
        if self.printed:
            sfi.SFIToolkit.displayln("", asis=True)
        self.printed = 0

    def announce(self, forecast: str) -> None:
        if hasattr(sfi, "BreakError"):
            self.say(f"{forecast} Break stops it, and leaves your data as they were.")
        else:
            self.say(f"{forecast} In this version of Stata, Break may not stop it.")

    def _print_up_to(self, dots: int) -> None:
        if not self.printed:
            sfi.SFIToolkit.display(f"Working ({_DOTS} dots): ", asis=True)
        if dots > self.printed:
            sfi.SFIToolkit.display("." * (dots - self.printed), asis=True)
            self.printed = dots
