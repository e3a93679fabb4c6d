"""Write many of the library's clips to a folder, through the engine."""

from collections.abc import Sequence
from pathlib import Path

from studio.document.entry import LibraryEntry
from studio.engine.client import Job
from studio.engine.file_options import WriteAs
from studio.engine.protocol import ExportClips, Failure
from studio.session.session import Session

_LONGEST_STEM = 60  # letters
_MOST_NAMED = 3  # problems in one notice


def file_stem(name: str) -> str:
    """`name` may be any text."""
    words = "".join(letter if letter.isalnum() else " " for letter in name).split()
    return "_".join(words)[:_LONGEST_STEM] or "untitled"


def export_entries(
    session: Session,
    entries: Sequence[LibraryEntry],
    folder: Path,
    suffix: str,
    options: WriteAs,
) -> None:
    """The latest version of each."""

    def report(answer: list[str] | Failure) -> None:
        if isinstance(answer, Failure):
            signal = session.told if answer.cancelled else session.warned
            signal.emit(f"The export stopped part of the way. {answer.message}")
            return
        total = f"Exported {len(entries) - len(answer):,} of {len(entries):,} to {folder}"
        (session.warned if answer else session.told).emit("\n".join([total, *answer[:_MOST_NAMED]]))

    clips = tuple((file_stem(entry.name), entry.latest.place) for entry in entries)
    command = ExportClips(clips, folder, suffix, options)
    session.engine.submit(Job(command, "Exporting", report, report))
