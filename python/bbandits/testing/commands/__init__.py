"""Stata's built-in commands. To add one, write a function under `@command` in one of these."""

from bbandits.testing.commands import (
    by,
    data,
    estimates,
    files,
    frames,
    graphs,
    matrices,
    programming,
    python,
    reports,
)

__all__ = [
    "by",
    "data",
    "estimates",
    "files",
    "frames",
    "graphs",
    "matrices",
    "programming",
    "python",
    "reports",
]
