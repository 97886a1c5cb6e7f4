"""Files: the data set aside, in a file or with `preserve`; and packages."""

import re
import shutil
from pathlib import Path

from bbandits.testing.errors import StataError, Unsupported, require
from bbandits.testing.session import Session, command, subfolder
from bbandits.testing.syntax import parse
from bbandits.testing.text import fields, path_text, text_path, unquote, words

# `net install` takes files with these suffixes, and `net get` takes the others.
INSTALLED = (".ado", ".sthlp", ".py", ".mata", ".mlib", ".dlg", ".scheme", ".style")


def file_name(text: str, suffix: str = "") -> Path:
    require(len(words(text)) == 1, 198, "invalid file specification")
    path = text_path(unquote(text))
    return path if path.suffix else path.with_suffix(suffix)


def check_writable(path: Path, replace: object) -> None:
    require(replace or not path.exists(), 602, f"file {path_text(path)} already exists")
    require(path.parent.is_dir(), 603, f"file {path_text(path)} could not be opened")


@command("Use")
def use(session: Session, text: str) -> None:
    from bbandits.testing.convert import read_dta

    found = parse(session, "anything [, clear]", text)
    path = file_name(found["anything"], ".dta")
    safe = found["clear"] or not session.data.changed
    require(safe, 4, "no; dataset in memory has changed since last saved")
    require(path.is_file(), 601, f"file {path_text(path)} not found")
    session.data.become(read_dta(path))


@command("APpend")
def append(session: Session, text: str) -> None:
    """Only to no data at all, where it loads the file without adopting its name."""
    from bbandits.testing.appending import read_dta

    path = file_name(fields(r"using\s+([^,]+)", text)[0], ".dta")
    require(path.is_file(), 601, f"file {path_text(path)} not found")
    if session.data.variables or session.data.rows or session.data.labels:
        raise Unsupported("appending to data in memory")
    session.data.become(read_dta(path))
    session.data.changed = True


@command("SAve")
def save(session: Session, text: str) -> None:
    from bbandits.testing.convert import write_dta

    found = parse(session, "anything [, replace]", text)
    path = file_name(found["anything"], ".dta")
    require(session.data.variables, 111, "no variables defined")
    check_writable(path, found["replace"])
    write_dta(session.data, path)
    session.data.changed = False


@command("erase")
def erase(session: Session, text: str) -> None:
    path = file_name(text)
    require(path.is_file(), 601, f"file {path_text(path)} not found")
    path.unlink()


@command("findfile")
def findfile(session: Session, text: str) -> None:
    name = unquote(fields(r"([^,]+)", text)[0])
    if not (path := session.find_file(name)):
        raise StataError(601, f'file "{name}" not found')
    session.results["r"] = {"fn": path_text(path)}
    session.write(f"{path_text(path)}\n")


def _copy_package(session: Session, text: str, installed: bool) -> tuple[str, str, list[str]]:
    """The package's name, its source as typed, and the files that were copied."""
    found = parse(session, "name, from(string) [replace]", text)
    if "://" in found["from"]:
        raise Unsupported("a package at a URL")
    package = text_path(found["from"]) / f"{found['namelist']}.pkg"
    for path in (package.with_name("stata.toc"), package):
        require(path.is_file(), 601, f"file {path_text(path)} not found")
    copies = {}
    for listed in re.findall("^f (.*)", package.read_text(encoding="utf-8"), re.MULTILINE):
        path = package.parent / listed
        require(path.is_file(), 601, f"file {path_text(path)} not found")
        if (path.suffix in INSTALLED) == installed:
            folder = session.plus / subfolder(path.name) if installed else Path()
            copies[path] = folder / path.name
    for path, copy in copies.items():
        free = found["replace"] or not copy.exists() or copy.read_bytes() == path.read_bytes()
        require(free, 602, f"file {path_text(copy)} already exists and is different")
    for path, copy in copies.items():
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)
    return package.name, found["from"], [f"{c.parent.name}/{c.name}" for c in copies.values()]


@command("net install")
def net_install(session: Session, text: str) -> None:
    name, source, files = _copy_package(session, text, installed=True)
    entry = [f"S {source}", f"N {name}", *(f"f {file}" for file in files), "e"]
    with (session.plus / "stata.trk").open("a", encoding="utf-8") as tracker:
        tracker.writelines(line + "\n" for line in entry)


@command("net get")
def net_get(session: Session, text: str) -> None:
    _copy_package(session, text, installed=False)


@command("preserve")
def preserve(session: Session, text: str) -> None:
    fields("", text)
    require(not session.scope.preserved, 621, "already preserved")
    session.scope.preserved = (session.data, session.data.copy())


@command("restore")
def restore(session: Session, text: str) -> None:
    (option,) = fields(r"(?:,\s*(not|preserve))?", text)
    if not session.scope.preserved:
        raise StataError(622, "nothing to restore")
    frame, saved = session.scope.preserved
    if option != "not":
        frame.become(saved.copy())
    if option != "preserve":
        session.scope.preserved = None
