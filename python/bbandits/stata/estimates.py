"""Stored results, in two steps: a command leaves them under temporary names, and only once all
else has succeeded does _bbandits_post.ado move them into e()."""

import json
import math
from collections.abc import Mapping

import numpy as np
import sfi

from bbandits import __version__
from bbandits.result import Matrix, Stored
from bbandits.stata.arguments import local
from bbandits.stata.console import show
from bbandits.stata.dataset import with_missing

_LONGEST_MACRO = 250_000  # bytes; the smallest edition of Stata holds a few more


def leave(stored: Mapping[str, Stored], command: str, report: str = "") -> None:
    """The report is kept for a replay."""
    stem = local("results")
    limit = sfi.Scalar.getValue("c(max_matdim)")
    matrices = {name: x for name, x in stored.items() if isinstance(x, Matrix) and x.values.size}
    too_large = [name for name, x in matrices.items() if max(x.values.shape) > limit]
    if too_large:
        listed = ", ".join(f"e({name})" for name in too_large)
        show(
            f"note: left out, as this Stata's matrices hold {limit:,.0f} rows or columns: {listed}"
        )
    fitting = [name for name in matrices if name not in too_large]
    for name in fitting:
        _store(stem + name, matrices[name])
    sfi.Macro.setLocal("matrices", " ".join(name for name in fitting if name not in ("b", "V")))
    sfi.Macro.setLocal("coefficients", "coefficients" if "b" in fitting else "")

    rest = {
        name: x if isinstance(x, str) else float(x)
        for name, x in stored.items()
        if not isinstance(x, Matrix)
    }
    cmdline = f"{command} {local('cmdline')}".strip()
    # e(cmd) comes last: it tells other commands that the results are complete.
    rest |= {"version": __version__, "cmdline": cmdline, "cmd": command}
    sfi.Scalar.setString(stem, json.dumps([{"report": json.dumps(report)}, rest]))


def leave_hidden(texts: Mapping[str, str]) -> None:
    """After `leave`: macros that `ereturn list` does not show."""
    hidden, rest = json.loads(sfi.Scalar.getString(local("results")))
    sfi.Scalar.setString(local("results"), json.dumps([{**hidden, **texts}, rest]))


def post() -> None:
    hidden, rest = json.loads(sfi.Scalar.getString(local("results")))
    for name, text in hidden.items():
        if len(text.encode()) <= _LONGEST_MACRO:
            sfi.Macro.setGlobal(f"e({name})", text, "hidden")
    for name, value in rest.items():
        if isinstance(value, str):
            sfi.Macro.setGlobal(f"e({name})", value)
        else:
            sfi.Scalar.setValue(
                f"e({name})", value if math.isfinite(value) else sfi.Missing.getValue()
            )
    return_table(hidden.get("r_table", ""))


def return_table(text: str) -> None:
    """Fill r(table) from what `postestimation.r_table` wrote, if anything."""
    level, columns, rows = json.loads(text or "[0, [], {}]")
    if 0 < len(columns) <= sfi.Scalar.getValue("c(max_matdim)"):
        name = sfi.SFIToolkit.getTempName()
        _store(name, Matrix(np.array(list(rows.values())), list(rows), columns))
        sfi.SFIToolkit.stata(f"_bbandits_table {name} {level!r}")


def _store(name: str, matrix: Matrix) -> None:
    # A Break just before posting leaves this name behind, and sfi does not resize a matrix.
    sfi.SFIToolkit.stata(f"capture matrix drop {name}")
    sfi.Matrix.store(name, with_missing(matrix.values.astype(float)).tolist())
    if matrix.rows:
        sfi.Matrix.setRowNames(name, list(matrix.rows))
    if matrix.columns:
        sfi.Matrix.setColNames(name, list(matrix.columns))
