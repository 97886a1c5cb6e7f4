"""Builds a private environment for bbandits with Stata's own Python, or reports what there is."""

import importlib.util
import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import sfi
from bbandits_load import (
    CHECK,
    RECORD,
    RESTART,
    SetupError,
    as_path,
    as_text,
    check_nothing_else_is_loaded,
    environments,
    home,
    imported_version,
    load,
    python_tag,
    site_packages,
    sys_text,
)

_WITH_SOURCE = 'bbandits_setup "folder or git URL"'
_MOST_MEGABYTES = 400  # measured with none of the libraries at hand
_ARCHIVES = (".whl", ".zip", ".tar.gz")
# The URLs of raw files that `net install` reads, and of the same files as an archive for pip.
_RAW_FILES = {
    r"https?://raw\.githubusercontent\.com/([^/]+/[^/]+)/(.+)": r"https://github.com/\1/archive/\2.zip",
    r"(https?://github\.com/[^/]+/[^/]+)/raw/(.+)": r"\1/archive/\2.zip",
    r"(https?://.+)/-/raw/(.+)": r"\1/-/archive/\2/bbandits.zip",
}  # fmt: skip
_PIP_NEWS = re.compile(r"Downloading (?!\S*metadata)\w+(?=-\d)|Installing collected packages")
_ASK = "import bbandits.libraries, json; print(json.dumps(bbandits.libraries.{}()))"
# A fifth of the libraries' size, and conda's builds also come without: their own tests, headers
# for C++, and Arrow's network protocol. numpy keeps its tests, which numpy.testing has imported.
_UNUSED = (
    "scipy/**/tests",
    "pandas/tests",
    "pyarrow/tests",
    "pyarrow/include",
    "pyarrow/*_flight*",
)


def main() -> None:
    wanted, typed = sfi.Macro.getLocal("wanted"), sfi.Macro.getLocal("source").strip()
    interpreter = sfi.Macro.getGlobal("r(execpath)")
    code, ready = 0, False
    try:
        if not sfi.Macro.getLocal("check"):
            source = re.sub(r"""^`"(.*)"'$|^"(.*)"$""", r"\1\2", typed)
            ready = install(source, wanted, interpreter)
        elif typed:
            raise SetupError("check installs nothing, and so takes no source. Type:", CHECK, 198)
        else:
            ready = check(wanted, interpreter)
    except SetupError as error:
        error.show()
        code = error.code
    sfi.Macro.setLocal("rc", str(code))
    sfi.Macro.setLocal("ready", str(int(ready)))


def check(wanted: str, interpreter: str) -> bool:
    _say(f"Ado files: version {wanted}")
    _say(f"Python: version {sys.version.split()[0]}, {interpreter}")
    for each in environments():
        _say(f"Private environment for {each.python}: version {each.version}, {each.folder}")
    try:
        load(wanted)
        from bbandits import libraries

        survey = libraries.survey()
        by_folder: dict[str, list[str]] = {}
        for name, (version, folder) in survey["loaded"].items():
            by_folder.setdefault(folder, []).append(f"  {name} {version}")
        for folder, lines in by_folder.items():
            _say("\n".join([f"Loaded from {folder}:", *lines]))
        if survey["failures"]:
            raise SetupError("\n".join([*survey["failures"], "To install a working copy, type:"]))
    except SetupError as error:
        error.show()
        return False
    _say("bbandits is ready.")
    return True


def install(typed: str, wanted: str, interpreter: str) -> bool:
    """Return whether this Stata can use the new environment without a restart."""
    source = typed or _installed_from()
    url = pip_url(source, typed=bool(typed))
    _say(f"Installing bbandits {wanted} from {source}\nfor {interpreter}.")
    _say(f"It needs up to {_MOST_MEGABYTES} MB, or less if that Python has some of the libraries.")
    for reuse in (True, False):
        # Each attempt has a new folder, so the environment in use stays whole whatever happens.
        folder = home() / f"{python_tag()}-{time.time_ns() // 10**6:011x}"
        try:
            failures = _build(folder, url, wanted, interpreter, reuse)
        except OSError as error:
            raise SetupError(f"{error}\nNothing was changed. Once that is mended, type:") from None
        finally:
            if not (folder / RECORD).exists():
                shutil.rmtree(folder, ignore_errors=True)
        if not failures:
            break
        if not reuse:
            raise SetupError(
                "\n".join([*failures, "Nothing was changed. Try a Python from python.org."])
                + "\nRestart Stata. Then, before any other command, type this with its path:",
                'python set exec "path", permanently',
            )
        _say("\n".join([*failures, "Starting again, with private copies of all the libraries."]))

    # Older environments go, and what a killed run left. One that this Stata is using must wait.
    for older in home().glob(f"{python_tag()}-*"):
        if older.name < folder.name and str(site_packages(older)) not in sys.path:
            (older / RECORD).unlink(missing_ok=True)
            shutil.rmtree(older, ignore_errors=True)
    size = sum(path.lstat().st_size for path in folder.rglob("*"))
    _say(f"Installed {size / 1e6:,.0f} MB in {folder}.")
    if imported_version():
        _say(f"Stata is still running the earlier copy. {RESTART}\n    {CHECK}")
        return False
    try:
        check_nothing_else_is_loaded(environments(python_tag())[-1])
    except SetupError as error:
        error.show()
        return False
    load(wanted)
    _say("bbandits is ready. To begin, type:\n    help bbandits")
    return True


def _installed_from() -> str:
    """The place that `net install` read, which Stata notes beside the files that it installs."""
    above = Path(__file__).parents[1]
    for folder in (above, home().parent):
        if (tracker := folder / "stata.trk").is_file():
            entries = tracker.read_text(encoding="utf-8", errors="replace")
            if found := re.findall(r"^S (.*)\nN bbandits\.pkg$", entries, re.MULTILINE):
                return found[-1].strip()
        if (folder / "bbandits.pkg").is_file():  # the ado files are run from a clone
            return as_text(str(folder))
    raise SetupError("Stata has no record of where bbandits came from. Type:", _WITH_SOURCE, 601)


def pip_url(source: str, typed: bool) -> str:
    """The source as a URL. It is never a bare name, which pip would look up in a public index."""
    if "://" not in source and not source.startswith("git@"):
        path = as_path(source)
        if (path / "bbandits.pkg").is_file() or (source.endswith(_ARCHIVES) and path.is_file()):
            return path.as_uri()
        raise SetupError(f"{source} does not hold a clone of bbandits. Type:", _WITH_SOURCE, 601)
    source = re.sub(r"^git@([^:/]+):", r"ssh://git@\1/", source.rstrip("/"))
    for raw, archive in _RAW_FILES.items():
        if match := re.fullmatch(raw, source):
            return match.expand(archive)
    if source.startswith("git+") or source.endswith(_ARCHIVES):
        return source
    if not typed:
        raise SetupError(
            f"The ado files came from {source}, which pip cannot install from. Type:", _WITH_SOURCE
        )
    return f"git+{source}"


def _build(folder: Path, url: str, wanted: str, interpreter: str, reuse: bool) -> list[str]:
    """Finish the environment, unless libraries fail to load: then return what they said."""
    folder.mkdir(parents=True)
    # Replication projects keep their PLUS folder in git.
    (home() / ".gitignore").write_text("*\n", encoding="ascii")
    has_pip = importlib.util.find_spec("pip") is not None
    make = [os.path.expanduser(sys_text(interpreter)), "-m", "venv", str(folder)]
    _run("Making a private environment", [*make, "--without-pip"] if has_pip else make, folder)
    python = str(folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))

    # pip then sees the libraries that Stata sees, and it changes nothing outside an environment.
    # --system-site-packages would miss them where Stata's Python is itself a virtual environment.
    theirs = [Path(entry) for entry in sys.path if entry.endswith("-packages")]
    entries = [os.fsencode(path) for path in theirs if home() not in path.parents]
    line = f"import os, sys; sys.path += map(os.fsdecode, {entries})\n"
    (site_packages(folder) / "stata.pth").write_text(line, encoding="ascii")

    # The first three overrule any configuration that would send the files elsewhere.
    options = ["--no-user", "--target=", f"--prefix={folder}", "--prefer-binary", "--no-input"]
    options += ["--disable-pip-version-check", "--no-warn-conflicts", "--no-warn-script-location"]
    if not reuse:
        options.append("--ignore-installed")
    pip = [python, "-m", "pip", "install", *options]
    _run("Installing bbandits", [*pip, "--no-deps", url], folder)
    ask = [python, "-c", "import bbandits; print(bbandits.__version__)"]
    if (found := _run("Checking the version", ask, folder)[-1]) != wanted:
        raise SetupError(
            f"That source holds version {found}, but the ado files are version {wanted}.\n"
            "Nothing was changed. Restart Stata, and install the ado files from the same source:",
            'net install bbandits, from("folder or URL") replace',
        )
    needed = _ask("Listing the libraries that Stata uses", "for_stata", python, folder)
    # Python compiles what it comes to import, which is a small part.
    _run("Installing those that it lacks", [*pip, "--no-compile", *needed], folder)
    site = site_packages(folder)
    for path in [path for pattern in _UNUSED for path in site.glob(pattern)]:
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)

    survey = _ask("Loading each library", "survey", python, folder)
    if not survey["failures"]:
        own = {name: x[0] for name, x in survey["loaded"].items() if (site / name).exists()}
        known_as = f"Python {sys.version.split()[0]} ({interpreter})"
        record = {"version": wanted, "python": known_as, "own_libraries": own}
        (folder / "draft").write_text(json.dumps(record), encoding="ascii")
        (folder / "draft").replace(folder / RECORD)
    return survey["failures"]


def _ask(step: str, function: str, python: str, folder: Path) -> Any:
    """The answer of a function in bbandits.libraries, as it is in the new environment."""
    return json.loads(_run(step, [python, "-c", _ASK.format(function)], folder)[-1])


def _run(step: str, command: list[str], folder: Path) -> list[str]:
    """Run a program with signs of life, and return the lines that it printed."""
    sfi.SFIToolkit.display(f"{step} ", asis=True)
    # Stata exports its own search path, which would mislead another Python.
    variables = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "PYTHONHOME")}
    variables |= {"PYTHONUTF8": "1", "PYTHONUNBUFFERED": "1", "GIT_TERMINAL_PROMPT": "0"}
    log = folder / "setup.log"
    with log.open("wb") as output:
        child = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            cwd=folder,
            env=variables,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    try:
        _wait(child, log)
    finally:  # also on Break
        child.kill()
        child.wait()
        sfi.SFIToolkit.displayln("", asis=True)
    lines = _lines(log)
    if child.returncode:
        said = "\n".join(f"  {line}" for line in lines[-15:])
        again = f"bbandits_setup {sfi.Macro.getLocal('source')}".strip()
        raise SetupError(
            f"That step failed. Its last words were:\n{said}\n"
            "Nothing was changed. Once that is mended, type:",
            again,
        )
    return lines


def _wait(child: subprocess.Popen[bytes], log: Path) -> None:
    told, due = 0, time.monotonic()
    while child.poll() is None:
        sfi.SFIToolkit.pollstd()
        time.sleep(0.03)
        if time.monotonic() >= due:
            due += 2
            news = _PIP_NEWS.findall("\n".join(_lines(log)))
            for line in news[told:]:
                sfi.SFIToolkit.displayln("", asis=True)
                sfi.SFIToolkit.display(f"  {line} ", asis=True)
            told = len(news)
            sfi.SFIToolkit.display(".", asis=True)


def _lines(log: Path) -> list[str]:
    text = log.read_text(encoding="utf-8", errors="replace")
    return [line for line in text.splitlines() if line.strip()]


def _say(text: str) -> None:
    for line in text.splitlines():
        sfi.SFIToolkit.displayln(as_text(line), asis=True)
