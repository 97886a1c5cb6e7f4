"""Stata's lexical rules: quotes, brackets, abbreviations, names, number formats and SMCL."""

import os
import re
from functools import cache
from pathlib import Path

from bbandits.testing.errors import StataError, Unsupported, require

NAME = r"[^\W\d]\w*"
NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
FORMAT = r"%(-?)(\d+)(?:\.(\d+)([efg])(c?)|s)"
DATE_FORMAT = r"%-?(?:t[cCdwmqhy]|d)\S*"
RESERVED = r"_all|_b|_coef|_cons|_n|_N|_pi|_pred|_rc|_se|_skip|if|in|using|with"
TYPE = r"byte|int|long|float|double|strL|str\d+"

# Stata's missing values are the largest doubles, which is why they sort last.
MISSING = 2.0**1023
MISSINGS = {f".{chr(96 + i) if i else ''}": MISSING * (1 + i / 4096) for i in range(27)}


def is_name(text: str) -> bool:
    return bool(re.fullmatch(NAME, text)) and len(text) <= 32


def is_variable_name(text: str) -> bool:
    return is_name(text) and not re.fullmatch(f"{RESERVED}|{TYPE}", text)


def checked_name(text: str) -> str:
    require(is_name(text), 198, f"{text} invalid name")
    return text


def text_path(text: str) -> Path:
    """Stata names files in UTF-8, whatever Python takes the system's encoding to be."""
    return Path(os.fsdecode(text.encode()))


def path_text(path: str | Path) -> str:
    return os.fsencode(path).decode()


@cache
def spellings(word: str) -> tuple[str, ...]:
    """Every way to type `word`, whose capitals mark its shortest abbreviation."""
    capitals = [i for i, letter in enumerate(word) if letter.isupper()]
    shortest = capitals[-1] + 1 if capitals else len(word)
    return tuple(word.lower()[:length] for length in range(shortest, len(word) + 1))


def quote_end(text: str, start: int) -> int:
    """The position after the string that opens at `start`; `start` if none does, -1 if unclosed."""
    if text.startswith('"', start):
        return text.find('"', start + 1) + 1 or -1
    if not text.startswith('`"', start):
        return start
    depth = 0
    for mark in re.compile('`"|"\'').finditer(text, start):
        depth += 1 if mark[0] == '`"' else -1
        if depth == 0:
            return mark.end()
    return -1


def unquote(text: str) -> str:
    text = text.strip()
    if not text or quote_end(text, 0) != len(text):
        return text
    return text[1:-1] if text[0] == '"' else text[2:-2]


def mask(text: str) -> str:
    """`text` with strings and the insides of brackets blanked, so that patterns skip them."""
    masked, at = "", 0
    closers: list[str] = []
    while mark := re.compile(r'`?"|[][()]').search(text, at):
        masked += "\0" * (mark.start() - at) if closers else text[at : mark.start()]
        at = mark.end()
        if mark[0] in "([":
            masked += "\0" if closers else mark[0]
            closers.append(")" if mark[0] == "(" else "]")
        elif mark[0] in ")]":
            require(closers and closers.pop() == mark[0], 132, "too many ')' or ']'")
            masked += "\0" if closers else mark[0]
        else:
            at = quote_end(text, mark.start())
            require(at > 0, 132, "too few quotes")
            masked += "\0" * (at - mark.start())
    require(not closers, 132, "too few ')' or ']'")
    return masked + text[at:]


def split(text: str, pattern: str) -> tuple[str, str]:
    """What stands before and after the first `pattern` outside strings and brackets."""
    found = re.search(pattern, mask(text))
    if not found:
        return text.strip(), ""
    return text[: found.start()].strip(), text[found.end() :].strip()


def words(text: str, pattern: str = r"\S+") -> list[str]:
    return [text[slice(*found.span())] for found in re.finditer(pattern, mask(text))]


def option_list(text: str) -> list[tuple[str, str | None]]:
    """Each option's name and argument; a flag's argument is None."""
    found = []
    for word in words(text, r"\w+\s*\(\0*\)|\S+"):
        if not (option := re.fullmatch(r"(\w+)\s*(?:\((.*)\))?", word)):
            raise StataError(198, f"invalid '{word}'")
        found.append((option[1], option[2]))
    return found


def fields(pattern: str, text: str) -> tuple[str, ...]:
    """The groups of `pattern`, which is the only form of a command that is known."""
    if not (found := re.fullmatch(pattern, text.strip())):
        raise Unsupported(f"the form '{text}'")
    return found.groups("")


def show(value: float | str, digits: int = 16) -> str:
    """A value in Stata's general format, which drops the zero before the point."""
    if isinstance(value, str):
        return value
    if value >= MISSING:
        return list(MISSINGS)[round((value / MISSING - 1) * 4096)]
    if value == int(value) and abs(value) < 10 ** (digits + 1):
        return str(int(value))
    return re.sub(r"^(-?)0\.", r"\1.", f"{value:.{digits}g}")


def formatted(value: float | str, form: str) -> str:
    left, width, decimals, kind, commas = fields(FORMAT, form)
    require(isinstance(value, str) == (not kind), 109, "type mismatch")
    if isinstance(value, str) or value >= MISSING or kind == "g":
        text = show(value, int(decimals or 0) or int(width) - 2)
    else:
        text = f"{value:{',' if commas else ''}.{decimals}{kind}}"
    return text.ljust(int(width)) if left else text.rjust(int(width))


def numlist(text: str) -> list[float]:
    numbers: list[float] = []
    number = f"([-+]?{NUMBER})"
    for word in text.replace(",", " ").split():
        if not (found := re.fullmatch(rf"{number}(?:(?:/|\({number}\)){number})?", word)):
            raise StataError(121, "invalid numlist")
        first, last = float(found[1]), float(found[3] or found[1])
        step = float(found[2] or (1 if last >= first else -1))
        require(step, 121, "invalid numlist")
        count = int((last - first) / step + 1e-9) + 1
        require(len(numbers) + count <= 1600, 123, "invalid numlist has too many elements")
        numbers += [first + i * step for i in range(count)]
    return numbers


STYLES = r"txt|text|res|result|err|error|inp|input|com|bf|it|sf|cmd|hi|ul (?:on|off)"
CHARACTERS = {"-(": "{", ")-": "}", "S|": "$", "'g": "`", "|": "|", "-": "-"}
CHARACTERS |= dict.fromkeys(["+", "TT", "BT", "LT", "RT", "TLC", "TRC", "BLC", "BRC"], "+")


def smcl(text: str, column: int = 0) -> str:
    """The text that the Results window would show. An unknown directive shows as typed."""
    shown, at = "", 0
    for found in re.finditer(r"\{([^{}:]*)(?::((?:[^{}]|\{[^{}]*\})*))?\}", text):
        shown += text[at : found.start()]
        at, head, inner = found.end(), found[1].strip(), smcl(found[2] or "")
        word, _, argument = head.partition(" ")
        size = int(argument) if argument.isdigit() else None
        if re.fullmatch(STYLES, head) or word in ("help", "stata", "browse"):
            shown += inner or (unquote(argument) if word in ("help", "stata") else "")
        elif word in ("c", "char") and (size or argument in CHARACTERS):
            shown += chr(size) if size else CHARACTERS[argument]
        elif word in ("hline", "space"):
            shown += ("-" if word == "hline" else " ") * (79 if size is None else size)
        elif word == "col" and size:
            shown += " " * (size - 1 - len((" " * column + shown).rpartition("\n")[2]))
        elif word in ("ralign", "lalign") and size:
            shown += inner.rjust(size) if word == "ralign" else inner.ljust(size)
        elif word not in ("p", "pstd", "phang", "p_end", "break", "...", "*"):
            shown += found[0]
    return shown + text[at:]
