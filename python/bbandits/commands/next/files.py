"""The files that bbandits_next writes: its log, and the next batch for a platform."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bbandits.commands.next.options import NextOptions
from bbandits.errors import InputError
from bbandits.io.files import Saved, check_suffix, check_writable, drafts
from bbandits.live.platform.handover import SUFFIXES, handover, is_handover
from bbandits.live.platform.log import Entry, log_text, read_log
from bbandits.live.stamps import Stamp, path_of, same_file


@dataclass(frozen=True)
class Files:
    log: Stamp
    entries: Sequence[Entry]  # as the log held them
    export: Path | None

    @classmethod
    def read(cls, options: NextOptions) -> "Files":
        log, export = Stamp.of(options.log), None
        if options.export:
            export = check_suffix(options.export, SUFFIXES)
            if same_file(export, log.path) or same_file(export, path_of(options.data)):
                raise InputError("export() must name a file other than the data's and the log")
            check_writable(export, options.replace or is_handover(export))
        return cls(log, read_log(log.path) if log.path and log.path.exists() else [], export)

    def write(self, entries: Sequence[Entry]) -> list[str]:
        """Both or neither, so that no platform gets probabilities that the log lacks."""
        texts, notes, entry = {}, [], entries[-1]
        backups: dict[Path, Path | None] = {}
        if path := self.export:
            texts[path] = handover(entry, path.suffix.lower())
            if not is_handover(path):
                backups[path] = None
        redone = self.entries[-1] if len(self.entries) == len(entries) else None
        if (path := self.log.path) and redone and redone.as_line() == entry.as_line():
            notes.append(
                f"The log {path} already holds batch {entry.plan.batch}, and is unchanged."
            )
        elif path:
            check_writable(path, replace=True)
            texts[path] = log_text(entries)
            if redone:
                backups[path] = None
                notes.append(_in_place_of(redone, entry))
        with drafts(list(texts), backups, self.log.refuse_if_changed) as written:
            for draft, text in zip(written, texts.values(), strict=True):
                draft.write_bytes(text.encode())
        return notes + [Saved(path, backups.get(path)).report() for path in texts]


def _in_place_of(redone: Entry, entry: Entry) -> str:
    earlier = f"the stop for {redone.plan.stop}" if redone.plan.stop else "the earlier one"
    use = "" if entry.plan.stop else ", so the platform must use these probabilities"
    return f"Note: this call takes the place of {earlier} for batch {entry.plan.batch}{use}."
