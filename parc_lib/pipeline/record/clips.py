"""Record one clip of a batch, and say what became of it."""

import time
from pathlib import Path
from typing import Any

from parc_lib.character.mjcf import character_in
from parc_lib.character.skeleton import Character
from parc_lib.dataset.coverage import with_masks_and_bounds
from parc_lib.dataset.listing import files_behind
from parc_lib.errors import ParcError
from parc_lib.formats.files import load_clip, save_clip
from parc_lib.formats.layouts import NeedsCharacterError
from parc_lib.motion.clip import Clip
from parc_lib.physics.stored import recording_of, to_clip
from parc_lib.pipeline.record.layout import ClipFiles
from parc_lib.pipeline.record.settings import RecordSettings
from parc_lib.pipeline.stamps import origin_in, stamp_of, stamped
from parc_lib.storage.fingerprints import fingerprint_of, inputs_of
from parc_lib.tracker.checkpoint import find_checkpoint
from parc_lib.tracker.perform import perform
from parc_lib.tracker.policy import SHIPPED_POLICY

Row = dict[str, Any]
"""A clip's outcome. Its `status` is in `KEPT`, "failed", or "error" if it could not be tried."""
KEPT = ("recorded", "partial")  # the whole clip, or only from a later start


def _opened(file: Path, character: Character) -> Clip:
    try:
        return load_clip(file)
    except NeedsCharacterError:  # a robot's layouts do not say whose they are
        return load_clip(file, character)


def record_clip(settings: RecordSettings, files: ClipFiles) -> Row:
    character, began = character_in(settings.char_file), time.perf_counter()
    stamp = stamp_for(settings, files)
    is_saved = stamp_of(origin_in(files.recording)) == stamp  # by a run that did not report it
    if is_saved and (summary := recording_of(load_clip(files.recording)).summary()):
        return _kept_row(files, summary | {"inputs": stamp})
    try:
        clip = _opened(files.source, character)
        recording = perform(
            clip, character, settings.simulation(), settings.seed, threads=1, at_origin=True
        )
    except ParcError as error:
        return error_row(files, str(error))
    except Exception as error:  # hours of other clips should not be lost to one
        return error_row(files, f"Unexpected {type(error).__name__}: {error}")
    summary = recording.summary() | {"seconds": time.perf_counter() - began, "inputs": stamp}
    performed = stamped(to_clip(recording), stamp)
    if summary["success"] or summary["partial"]:
        save_clip(with_masks_and_bounds(performed, character), files.recording)
        files.failure.unlink(missing_ok=True)
        return _kept_row(files, summary)
    if settings.keep_failures:
        save_clip(performed, files.failure)
        summary["file"] = str(files.failure)
    return _row(files, "failed", **summary)


def error_row(files: ClipFiles, cause: str) -> Row:
    return _row(files, "error", cause=cause)


def is_settled(settings: RecordSettings, files: ClipFiles, row: Row) -> bool:
    """Whether an earlier run's row stands. A failure does, while it would only happen again."""
    if row.get("inputs") != stamp_for(settings, files):
        return False
    if any(stamp_of(origin_in(file)) not in ("", row["inputs"]) for file in files.written()):
        return False
    if row["status"] in KEPT:
        return files.recording.exists()
    return files.failure.exists() or not settings.keep_failures


def source_fingerprint(source: Path) -> str:
    return fingerprint_of(files_behind(source))


def stamp_for(settings: RecordSettings, files: ClipFiles) -> str:
    """Of all that decides the clip's outcome. It starts with the clip's own fingerprint."""
    simulation = settings.simulation()
    policy = simulation.policy or SHIPPED_POLICY
    inputs = inputs_of(
        simulation,
        without=("backend", "search_gpu"),
        policy=None if simulation.tracker == "search" else find_checkpoint(policy),
        character=character_in(settings.char_file).mjcf,
        seed=settings.seed,
    )
    return f"{source_fingerprint(files.source)}-{fingerprint_of(inputs)}"


def _kept_row(files: ClipFiles, summary: Row) -> Row:
    status = "partial" if summary["partial"] else "recorded"
    return _row(files, status, file=str(files.recording), **summary)


def _row(files: ClipFiles, status: str, **fields: Any) -> Row:
    return {"clip": str(files.source.resolve()), "status": status, "time": time.time(), **fields}
