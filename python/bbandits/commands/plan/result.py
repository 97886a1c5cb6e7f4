"""The result of bbandits_plan: the study, and the simulation of its power."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bbandits.commands.pages.page import render
from bbandits.commands.pages.registration import registration_page, unsimulated
from bbandits.commands.power.result import PowerResult
from bbandits.commands.study.file import StudyFile
from bbandits.io.column import Column
from bbandits.io.files import PathLike, Saved, check_suffix, check_writable, drafts
from bbandits.io.journal import JournalTable
from bbandits.result import Result, Stored
from bbandits.text import wrapped


def check_study_file(path: PathLike, replace: bool) -> Path:
    target = check_suffix(path if Path(path).suffix else f"{path}.toml", [".toml"])
    check_writable(target, replace)
    return target


@dataclass(frozen=True, repr=False, eq=False)
class PlanResult(Result):
    study: StudyFile
    simulation: PowerResult
    saved: Sequence[Saved] = ()

    def report(self) -> str:
        files = [each.report() for each in self.saved] or [self.study.text()]
        notes = map(wrapped, unsimulated(self.study, self.simulation))
        fingerprint = f"The plan's fingerprint is {self.study.fingerprint}."
        return "\n".join([self.simulation.report(), *notes, "", *files, fingerprint])

    def columns(self) -> list[Column]:
        return self.simulation.columns()

    def journal(self) -> JournalTable:
        return self.simulation.journal()

    def stored(self) -> dict[str, Stored]:
        return self.simulation.stored() | {"plan_fingerprint": self.study.fingerprint}

    def save(self, path: str | Path, replace: bool = False) -> Saved:
        """Write the study file as .toml, or the table of its power in any other format."""
        if Path(path).suffix.lower() != ".toml":
            return super().save(path, replace)
        return self.write(check_study_file(path, replace), None, replace)[0]

    def write(self, file: Path | None, page: Path | None, replace: bool) -> list[Saved]:
        """Both or neither. A study file that says something else is kept: it may be registered."""
        texts = {file: self.study.text()} if file else {}
        texts |= {page: render(registration_page(self.study, self.simulation))} if page else {}
        backups: dict[Path, Path | None] = {}
        if file and file.exists() and file.read_bytes() != texts[file].encode():
            backups[file] = None

        def last_check() -> None:
            for path in texts:
                check_writable(path, replace)

        with drafts(list(texts), backups, last_check) as written:
            for draft, text in zip(written, texts.values(), strict=True):
                draft.write_bytes(text.encode())
        return [Saved(path, backups.get(path)) for path in texts]
