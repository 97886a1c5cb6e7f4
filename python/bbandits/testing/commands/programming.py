"""Programs, macros, loops, prefixes and settings."""

import re

import numpy as np

from bbandits.testing.errors import StataError, Unsupported, require
from bbandits.testing.expressions import evaluate, weighted_rows
from bbandits.testing.functions import number
from bbandits.testing.macros import extended
from bbandits.testing.session import Exit, Session, command
from bbandits.testing.state import Program
from bbandits.testing.syntax import parse
from bbandits.testing.text import NUMBER, fields, numlist, quote_end, show, unquote, words

MESSAGES = {
    1: "--Break--",
    4: "no; dataset in memory has changed since last saved",
    190: "request may not be combined with by",
    198: "invalid syntax",
    301: "last estimates not found",
    2000: "no observations",
}


@command("PRogram", "PRogram DEfine")
def program(session: Session, text: str) -> None:
    found = parse(session, "name [, eclass rclass BYable(string)]", text)
    if found["byable"] not in ("", "recall"):
        raise Unsupported(f"byable({found['byable']})")
    name, programs = found["namelist"], session.scope.programs
    require(name not in programs, 110, f"program {name} already defined")
    kind = found["eclass"] or found["rclass"]
    programs[name] = Program(session.block, kind, programs, bool(found["byable"]))


@command("PRogram drop")
def program_drop(session: Session, text: str) -> None:
    require(session.programs.pop(text, None), 111, f"program {text} not found")


@command("VERSion")
def version(session: Session, text: str) -> None:
    wanted, rest = fields(r"(\d+(?:\.\d+)?)\s*(?::(.*))?", text)
    require(float(wanted) <= 16.1, 9, f"this is version 16.1 of Stata; it cannot run {wanted}")
    session.execute(rest)


@command("syntax")
def syntax(session: Session, text: str) -> None:
    found = parse(session, text, session.scope.locals.get("0", ""))
    require(not (session.scope.by and found.get("in")), 190, "'in' may not be combined with 'by'")
    for name, value in found.items():
        session.set_macro(name, value)


@command("args")
def args(session: Session, text: str) -> None:
    for position, name in enumerate(text.split(), 1):
        session.set_macro(name, session.scope.locals.get(str(position), ""))


@command("marksample")
def marksample(session: Session, text: str) -> None:
    found = parse(session, "name [, noVARlist Strok ZEROweight]", text)
    rows = weighted_rows(session, session.scope.locals, bool(found["zeroweight"]))
    if session.scope.by:
        rows = np.intersect1d(rows, session.scope.by.rows)
    session.set_macro(found["namelist"], name := session.temporary_name())
    marker = session.data.add(name, "byte").values
    marker[:], marker[rows] = 0, 1
    for name in [] if found["varlist"] else session.scope.locals.get("varlist", "").split():
        variable = session.data.variables[name]
        marker[variable.missing() | (variable.is_string and not found["strok"])] = 0


def _define(session: Session, text: str, local: bool) -> None:
    name, sign, rest = fields(r"(\w+)\s*([=:]?)\s*(.*)", text)
    if sign:
        value = show(evaluate(session, rest)) if sign == "=" else extended(session, rest)
    else:
        # Stata strips the outer quotes even from "a" "b".
        value = rest[1:-1] if re.fullmatch('".*"', rest) else unquote(rest)
        require(quote_end(rest, 0) >= 0, 198, "invalid syntax")
    session.set_macro(name, value, local)


@command("LOCal")
def local(session: Session, text: str) -> None:
    _define(session, text, local=True)


@command("GLobal")
def global_(session: Session, text: str) -> None:
    _define(session, text, local=False)


@command("tempname", "tempvar")
def tempname(session: Session, text: str) -> None:
    for name in text.split():
        session.set_macro(name, session.temporary_name())


@command("tempfile")
def tempfile(session: Session, text: str) -> None:
    for name in text.split():
        session.set_macro(name, session.temporary_file())


def _loop(session: Session, name: str, items: list[str]) -> None:
    block = session.block
    for item in items:
        session.set_macro(name, item)
        session.run(block)
    session.set_macro(name, "")


@command("FORValues")
def forvalues(session: Session, text: str) -> None:
    bound = rf"\s*(-?{NUMBER})\s*"
    name, first, step, last = fields(rf"(\w+)\s*={bound}(?:/|\({bound}\)){bound}\{{", text)
    by = float(step or 1)
    _loop(session, name, [show(x) for x in np.arange(float(first), float(last) + by / 1e9, by)])


@command("foreach")
def foreach(session: Session, text: str) -> None:
    kinds = "local|global|varlist|numlist"
    name, kind, rest = fields(rf"(\w+)\s+(?:in|of\s+({kinds}))\s(.*?)\s*\{{", text)
    if kind in ("local", "global"):
        rest = (session.scope.locals if kind == "local" else session.globals).get(rest.strip(), "")
    elif kind:
        rest = " ".join(session.varlist(rest) if kind == "varlist" else map(show, numlist(rest)))
    _loop(session, name, [unquote(word) for word in words(rest)])


def _with_noise(session: Session, noise: str, text: str) -> None:
    before, session.noise = session.noise, noise
    try:
        session.execute(text.removeprefix(":"))
    finally:
        session.noise = before


@command("QUIetly")
def quietly(session: Session, text: str) -> None:
    _with_noise(session, "capture" if session.noise == "capture" else "quietly", text)


@command("Noisily")
def noisily(session: Session, text: str) -> None:
    _with_noise(session, "noisily", text)


@command("CAPture")
def capture(session: Session, text: str) -> None:
    try:
        _with_noise(session, "capture", text)
        session.rc = 0
    except Unsupported:
        raise
    except StataError as error:
        session.rc = error.rc


@command("exit")
def exit_(session: Session, text: str) -> None:
    rc = int(number(evaluate(session, text or "0")))
    raise StataError(rc) if rc else Exit()


@command("error")
def error(session: Session, text: str) -> None:
    rc = int(number(evaluate(session, text)))
    require(not rc, rc, MESSAGES.get(rc, ""))


@command("set seed")
def set_seed(session: Session, text: str) -> None:
    require(text.isdigit() and int(text) < 2**31, 198, "seed must be between 0 and 2^31-1")
    session.random = np.random.default_rng(int(text))


@command("set")
def set_(session: Session, text: str) -> None:
    match text.split():
        case ["varabbrev" | "more" as name, "on" | "off" as value] | ["scheme" as name, value]:
            session.settings[name] = value
        case ["level" | "linesize" as name, value]:
            session.settings[name] = float(value)
        case _:
            raise Unsupported(f"set {text}")
