"""The prefix `by`, for programs that are byable(recall)."""

import numpy as np

from bbandits.testing.errors import Unsupported, require
from bbandits.testing.session import COMMANDS, Session, command
from bbandits.testing.state import ByGroup
from bbandits.testing.syntax import parse
from bbandits.testing.text import fields, show, split


@command("BYSort")
def bysort(session: Session, text: str) -> None:
    _for_each_group(session, text, sort=True)


@command("by")
def by(session: Session, text: str) -> None:
    _for_each_group(session, text, sort=False)


def _for_each_group(session: Session, text: str, sort: bool) -> None:
    prefix, line = split(text, ":")
    found, data = parse(session, "varlist [, Sort]", prefix), session.data
    keys = tuple(found["varlist"].split())
    if data.sorted_by[: len(keys)] != keys:
        require(sort or found["sort"], 5, "not sorted")
        session.execute(f"sort {found['varlist']}")
    name, arguments = fields(r"(\w+)\s*(.*)", line)
    if name in COMMANDS:
        raise Unsupported(f"by before {name}")
    program = session.find_program(name)
    require(program.byable, 190, f"{name} may not be combined with by")
    columns = {key: data.variables[key].values for key in keys}
    changes = np.any([x[1:] != x[:-1] for x in columns.values()], axis=0)
    for index, rows in enumerate(np.split(np.arange(data.rows), np.flatnonzero(changes) + 1), 1):
        values = ", ".join(f"{key} = {show(x[rows[0]])}" for key, x in columns.items())
        session.write(f"\n{'-' * 79}\n-> {values}\n")
        session.call(program, arguments, ByGroup(index, rows))
