"""An option is written once, on its function. The syntax lines and the help must agree with it."""

import re
from collections import Counter

import pytest

import bbandits
from bbandits.options import options_of
from bbandits.testing.source import read
from bbandits.testing.syntax import elements
from bbandits.testing.text import spellings
from project.layout import ROOT, stata_text

pytestmark = pytest.mark.parametrize("command", bbandits.COMMANDS)

# They say where Stata puts a result, or hold twoway code. Only outcomes() has a sheet in Stata.
STATA_ONLY = re.compile("frame|clear|saving|twopts|twoptions.*|histoptions|sheet|vce")
# Stata has the data in memory, and `save` for them.
NOT_IN_STATA = {"data", "sheet", "excel_all", "fweight", "saving", "replace"}


def declared(command):
    program = next(s for s in read(stata_text(command, ".ado")) if s.text.startswith("program"))
    line = next(s.text for s in program.block if s.text.startswith("syntax"))
    return elements(line.removeprefix("syntax"))[1]


def own(command):
    """For its other options, the pages of bbandits_plan point to those of power and analyze."""
    others = {e.local for name in ("power", "analyze") for e in declared(name)}
    others -= {"plan", "saving", "report"}
    return [e for e in declared(command) if command != "plan" or e.local not in others]


def keywords(command):
    return {
        name: option
        for name, (option, *_) in options_of(getattr(bbandits, command)).items()
        if not option.positional and not option.python_only
    }


def test_the_syntax_line_has_the_options_of_the_function(command):
    in_stata = {e.local: e.detail is None for e in declared(command)}
    in_python = {name: option.is_flag for name, option in keywords(command).items()}
    assert {name: flag for name, flag in in_stata.items() if not STATA_ONLY.fullmatch(name)} == {
        name: flag for name, flag in in_python.items() if name not in NOT_IN_STATA
    }


def test_no_spelling_matches_two_options(command):
    typed = Counter((s, e.detail is None) for e in declared(command) for s in spellings(e.word))
    assert [spelling for spelling, count in typed.items() if count > 1] == []


def test_capitals_are_placed_where_stata_reads_them(command):
    for element in declared(command):
        assert re.fullmatch("[A-Z]*[a-z0-9_]*", element.word)
        assert not element.word.startswith("no")


def test_the_help_lists_every_option_with_its_abbreviation(command):
    rows = "".join(re.findall(r"^\{synopt:.*", stata_text(command, ".sthlp"), re.MULTILINE))
    listed = set()
    for shortest, rest, argument in re.findall(r"\{opth? (\w+)(?::(\w+))?(\(?)", rows):
        listed.add((shortest + rest, shortest, bool(argument)))
    assert listed == {
        (e.local, min(spellings(e.word), key=len), e.detail is not None) for e in own(command)
    }


def test_the_manual_names_every_option(command):
    name = {"initialize": "live", "update": "live", "plan": "study"}.get(command, command)
    page = (ROOT / "docs" / f"{name}.md").read_text(encoding="utf-8")
    assert [e.local for e in own(command) if not re.search(rf"`{e.local}\b", page)] == []
