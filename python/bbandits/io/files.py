"""Writing files whole or not at all, and keeping those that they replace."""

import glob
import os
import re
import secrets
import shutil
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar
from zlib import crc32

from bbandits.errors import Code, InputError

PathLike = str | os.PathLike[str]
TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
_LONGEST_STEM = 50  # in a draft's name, which must stay within 255 bytes
_PAUSES = (0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.8)  # seconds, two in all: a scan takes less

T = TypeVar("T")


def patiently(function: Callable[..., T], *arguments: Any) -> T:
    """Windows denies access while a virus scanner or a sync client holds a file for a moment."""
    for pause in _PAUSES:
        try:
            return function(*arguments)
        except PermissionError:
            time.sleep(pause)
    return function(*arguments)


def local_path(path: PathLike) -> Path:
    return Path(os.path.expanduser(path))


@dataclass(frozen=True)
class Saved(os.PathLike[str]):
    """A file that was written, and where the one that it replaced is now, if that was kept."""

    path: Path
    backup: Path | None = None

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    def report(self) -> str:
        kept = f"; the earlier file is kept as {self.backup}" if self.backup else ""
        return f"Saved {self.path}{kept}"


def check_suffix(path: PathLike, suffixes: Collection[str]) -> Path:
    target = local_path(path)
    if target.suffix.lower() not in suffixes:
        raise InputError(f"the name of file {path} must end in one of {', '.join(suffixes)}")
    return target


def check_writable(path: Path, replace: bool) -> None:
    real = _real(path)
    # Excel and LibreOffice leave these beside a file for as long as it is open.
    locks = [real.parent / f"~${real.name}", real.parent / f".~lock.{real.name}#"]
    if not os.path.isdir(real.parent):
        reason = f"folder {path.parent} does not exist"
    elif os.path.isdir(path):
        reason = "it is a folder"
    elif os.path.exists(path) and not replace:
        raise InputError(
            f"file {path} already exists; specify replace to overwrite it", Code.FILE_EXISTS
        )
    elif not os.access(real.parent, os.W_OK):
        reason = f"folder {path.parent} is read-only"
    elif os.path.exists(path) and not os.access(path, os.W_OK):
        reason = "it is read-only"
    elif os.path.exists(path) and (lock := next(filter(os.path.exists, locks), None)):
        reason = (
            "it is open in a spreadsheet program, whose next save would undo this one. "
            f"Close it; or, if nobody has it open, delete {lock.name}"
        )
    else:
        return
    raise cannot_write(path, reason)


def cannot_write(path: PathLike, reason: object) -> InputError:
    return InputError(f"cannot write {path}: {reason}", Code.FILE_NOT_OPENED)


def _real(path: Path) -> Path:
    """The file that a link points to, which is written so that the link stays a link."""
    return Path(os.path.realpath(path))


@contextmanager
def drafts(
    paths: Sequence[Path],
    backups: dict[Path, Path | None] | None = None,
    last_check: Callable[[], None] = lambda: None,
) -> Iterator[list[Path]]:
    """Yield a draft for each path. They take the paths' places only if the block succeeds.

    The earlier file at each key of `backups` is kept, and that entry then says where.
    `last_check` may still refuse, at a moment when no other command can move a file there.
    """
    targets = [_real(path) for path in paths]
    written: list[Path] = []
    try:
        for target in targets:
            # Beside the target, because a rename is atomic only within one file system. A plain
            # file also inherits the folder's permissions, which a temporary one does not.
            written.append(_draft_name(target, secrets.token_hex(4)))
            written[-1].touch(exist_ok=False)
            if target.exists():
                _copy_permissions(target, written[-1])
        yield written
        for draft in written:
            # A command that got there first has swept it away, as `last_check` will tell.
            with suppress(FileNotFoundError), patiently(draft.open, "rb+") as file:
                os.fsync(file.fileno())
        with _turn(targets):
            last_check()
            _move_all(written, paths, {} if backups is None else backups)
            for target in targets:
                _sweep(target)
    except OSError as error:
        raise cannot_write(", ".join(map(str, paths)), error.strerror or error) from error
    finally:
        for draft in written:
            _discard(draft)


def _draft_name(target: Path, token: str) -> Path:
    """Hidden, and with a suffix that neither a loop over *.csv nor OneDrive picks up."""
    stem = target.stem
    if len(stem) > _LONGEST_STEM:
        stem = f"{stem[:_LONGEST_STEM]}-{crc32(os.fsencode(stem)):x}"
    return target.with_name(f".~{stem}.{token}{target.suffix}.tmp")


def final_suffix(draft: Path) -> str:
    return Path(draft.name.removesuffix(".tmp")).suffix.lower()


def _discard(path: Path) -> None:
    """A file that cannot be removed is no reason to report a failure."""
    with suppress(OSError):
        patiently(os.remove, path)


def _sweep(target: Path) -> None:
    """Remove the drafts that killed commands have left."""
    start, end = map(glob.escape, _draft_name(target, "?").name.rsplit("?", 1))
    with suppress(OSError):
        for draft in target.parent.glob(start + "[0-9a-f]" * 8 + end):
            _discard(draft)


def _copy_permissions(source: Path, target: Path) -> None:
    status = source.stat()
    if hasattr(os, "chown"):
        # Apart, since only an administrator may give a file away, and any member its group.
        for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
            with suppress(OSError):
                os.chown(target, owner, group)
    with suppress(OSError):  # some network drives have no modes
        shutil.copystat(source, target)  # with Linux's access control lists


@contextmanager
def _turn(targets: Sequence[Path]) -> Iterator[None]:
    """Wait until no other command is moving files into the last target's folder."""
    with ExitStack() as stack:
        # Windows and some network drives have no such locks. Unlike a lock file, this one
        # cannot outlive a command that is killed.
        with suppress(ImportError, OSError):
            import fcntl

            for target in targets[-1:]:
                folder = os.open(target.parent, os.O_RDONLY)
                stack.callback(os.close, folder)
                fcntl.flock(folder, fcntl.LOCK_EX)
        yield


def _move_all(
    written: Sequence[Path], paths: Sequence[Path], backups: dict[Path, Path | None]
) -> None:
    """If one file cannot take its place, as when Excel has it open, the others are put back."""
    spares = []
    with ExitStack() as undo:
        for draft, path in zip(written, paths, strict=True):
            target, earlier = _real(path), None
            # Nothing can fail after the last, so that one needs no spare copy.
            if target.exists() and (path in backups or draft != written[-1]):
                earlier = _back_up(target)
            try:
                patiently(os.replace, draft, target)
            except OSError:
                if earlier:
                    _discard(earlier)
                raise
            if earlier:
                undo.callback(patiently, os.replace, earlier, target)
            elif draft != written[-1]:
                undo.callback(patiently, os.remove, target)
            if earlier and path in backups:
                backups[path] = earlier if path.is_symlink() else path.with_name(earlier.name)
            elif earlier:
                spares.append(earlier)
        undo.pop_all()
    for spare in spares:
        _discard(spare)


def _back_up(target: Path) -> Path:
    """Give the file a second name, with a number above those of its earlier backups."""
    stem, suffix = target.stem, target.suffix
    pattern = re.compile(rf"{re.escape(stem)}\.backup(\d+){re.escape(suffix)}", re.IGNORECASE)
    used = [int(m[1]) for m in map(pattern.fullmatch, os.listdir(target.parent)) if m]
    backup = target.with_name(f"{stem}.backup{max(used, default=0) + 1}{suffix}")
    try:
        os.link(target, backup)  # which copies nothing, and keeps every permission
    except FileExistsError:
        raise
    except OSError:  # memory sticks and some network drives have no links
        backup.touch(exist_ok=False)
        try:
            _copy_permissions(target, backup)
            patiently(shutil.copyfile, target, backup)
        except OSError:
            _discard(backup)
            raise
    return backup
