"""Record one clip of a batch, and say what became of it."""

import hashlib
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from parc_lib.character.mjcf import character_in
from parc_lib.dataset.coverage import with_masks_and_bounds
from parc_lib.errors import InputError, ParcError
from parc_lib.formats.files import load_clip, save_clip
from parc_lib.physics.stored import recording_of, to_clip
from parc_lib.pipeline.record.layout import ClipFiles
from parc_lib.pipeline.record.settings import RecordSettings
from parc_lib.tracker.perform import perform

Row = dict[str, Any]
"""A clip's outcome. Its `status` is "recorded", "failed", or "error" if it could not be tried."""


def record_clip(settings: RecordSettings, files: ClipFiles) -> Row:
    character, began = character_in(settings.char_file), time.perf_counter()
    with suppress(InputError):  # a run that was stopped may have saved it, but not reported it
        if summary := recording_of(load_clip(files.recording)).summary():
            return _row(files, "recorded", file=str(files.recording), **summary)
    inputs = _inputs_of(settings, files)
    try:
        clip = load_clip(files.source)
        recording = perform(
            clip, character, settings.simulation(), settings.seed, threads=1, at_origin=True
        )
    except ParcError as error:
        return error_row(files, str(error))
    except Exception as error:  # hours of other clips should not be lost to one
        return error_row(files, f"Unexpected {type(error).__name__}: {error}")
    summary = recording.summary() | {"seconds": time.perf_counter() - began, "inputs": inputs}
    if summary["success"]:
        save_clip(with_masks_and_bounds(to_clip(recording), character), files.recording)
        files.failure.unlink(missing_ok=True)
        return _row(files, "recorded", file=str(files.recording), **summary)
    if settings.keep_failures:
        save_clip(to_clip(recording), files.failure)
        summary["file"] = str(files.failure)
    return _row(files, "failed", **summary)


def error_row(files: ClipFiles, cause: str) -> Row:
    return _row(files, "error", cause=cause)


def is_settled(settings: RecordSettings, files: ClipFiles, row: Row) -> bool:
    """Whether an earlier run's row stands. A failure does, while it would only happen again."""
    if row["status"] == "recorded":
        return files.recording.exists()
    is_kept = files.failure.exists() or not settings.keep_failures
    return row["status"] == "failed" and is_kept and row["inputs"] == _inputs_of(settings, files)


def _inputs_of(settings: RecordSettings, files: ClipFiles) -> str:
    """A digest of all that decides the clip's outcome."""
    simulation = settings.simulation()
    digest = hashlib.sha256(f"{settings.seed} {simulation.model_dump_json()}".encode())
    named = (value for _, value in simulation if isinstance(value, Path))
    for file in filter(None, (files.source, settings.char_file, *named)):
        with suppress(OSError), file.open("rb") as stream:
            digest.update(hashlib.file_digest(stream, "sha256").digest())
    return digest.hexdigest()[:16]


def _row(files: ClipFiles, status: str, **fields: Any) -> Row:
    return {"clip": str(files.source.resolve()), "status": status, "time": time.time(), **fields}
