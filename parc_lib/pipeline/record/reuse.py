"""Which recordings an earlier run has made of these very clips, and which names are free."""

import hashlib
import logging
from collections import defaultdict
from contextlib import suppress
from itertools import count
from pathlib import Path

from parc_lib.dataset.listing import files_behind
from parc_lib.pipeline.record.clips import (
    KEPT,
    Row,
    error_row,
    is_settled,
    source_fingerprint,
    stamp_for,
)
from parc_lib.pipeline.record.layout import ClipFiles
from parc_lib.pipeline.record.settings import RecordSettings
from parc_lib.pipeline.stamps import SUPERSEDED, origin_in, set_aside, stamp_of
from parc_lib.storage.run_folder import RunFolder

_log = logging.getLogger(__name__)


def clear_the_way(
    run: RunFolder, settings: RecordSettings, clips: list[ClipFiles]
) -> tuple[list[ClipFiles], dict[ClipFiles, Row]]:
    """The clips under names of their own, and rows for those that need no try.

    The others' outdated results are set aside, and the metrics lose their rows.
    """
    earlier = {row.get("clip"): row for row in run.rows()}
    by_name = defaultdict(list)
    for one in earlier.values():
        by_name[Path(one.get("clip", "")).name].append(one)
    rows, named, taken, outdated = _twins(clips), [], set[str](), []
    for files in clips:
        row = earlier.pop(str(files.source.resolve()), None)
        if files not in rows:
            row = _earlier_row(settings, files, row, by_name[files.source.name])
            files = _under_own_name(files, row, taken)
            taken.add(str(files.recording).casefold())
            if row and is_settled(settings, files, row):
                file = files.recording if row["status"] in KEPT else files.failure
                rows[files] = row | ({"file": str(file)} if "file" in row else {})
            else:
                stamp = stamp_for(settings, files)
                outdated += [file for file in files.written() if stamp_of(origin_in(file)) != stamp]
        named.append(files)
    for file in outdated:
        set_aside(file, settings.output_dir)
    if outdated:
        place = settings.output_dir / SUPERSEDED
        _log.warning("%d files came from other inputs, and are now in %s.", len(outdated), place)
    run.rewrite([*earlier.values(), *rows.values()])
    return named, rows


def _earlier_row(
    settings: RecordSettings, files: ClipFiles, own: Row | None, namesakes: list[Row]
) -> Row | None:
    """That of its path, or else of the same clip before it was moved."""
    if own:
        return _from_first_release(settings, files, own)
    for row in (_from_first_release(settings, files, one) for one in namesakes):
        if row.get("inputs") == stamp_for(settings, files):
            return row | {"clip": str(files.source.resolve())}
    return None


def _twins(clips: list[ClipFiles]) -> dict[ClipFiles, Row]:
    """An error for each clip that lies beside an earlier one, in another format."""
    firsts: dict[Path, Path] = {}
    rows = {}
    for files in clips:
        first = firsts.setdefault(files.source.with_suffix(""), files.source)
        if first != files.source:
            rows[files] = error_row(files, f"It has the same name as {first}; rename one.")
            _log.warning("%s is left out. %s", files.source, rows[files]["cause"])
    return rows


def _under_own_name(files: ClipFiles, row: Row | None, taken: set[str]) -> ClipFiles:
    """The first name that holds nothing but results of this clip, as it is or as it was."""
    source = source_fingerprint(files.source)
    # The first release gave no `inputs` where it took a file on trust.
    reported = Path(row.get("file", "")).parts[-2:] if row and "inputs" in row else ()

    def is_its_own(file: Path) -> bool:
        stamp = stamp_of(origin_in(file))
        was_its_own = row is not None and file.parts[-2:] == reported
        return stamp.startswith(source) or (was_its_own and stamp in ("", (row or {})["inputs"]))

    free = None
    for one in map(files.numbered, count(1)):
        if str(one.recording).casefold() in taken:
            continue
        if (written := one.written()) and all(map(is_its_own, written)):
            return one
        if not written:
            if free:  # looking one further steps over a recording that was deleted
                break
            free = one
    assert free is not None
    return free


def _from_first_release(settings: RecordSettings, files: ClipFiles, row: Row) -> Row:
    """Its rows have a digest of their own, which left out a BVH file's mapping."""
    if "partial" in row or "inputs" not in row:
        return row
    simulation = settings.simulation()
    digest = hashlib.sha256(f"{settings.seed} {simulation.model_dump_json()}".encode())
    for file in filter(None, (files.source, settings.char_file, simulation.policy)):
        with suppress(OSError), file.open("rb") as stream:
            digest.update(hashlib.file_digest(stream, "sha256").digest())
    is_remapped = any(one.stat().st_mtime > row["time"] for one in files_behind(files.source)[1:])
    if is_remapped or row["inputs"] != digest.hexdigest()[:16]:
        return row
    row = row | {"inputs": stamp_for(settings, files), "partial": False}
    is_partial = row["status"] == "recorded" and row["start_fraction"] > 0
    return row | {"status": "partial", "success": False, "partial": True} if is_partial else row
