"""Write any dataset as PARC's tracker needs it: its `.pkl` files, and a weighted list of them."""

import hashlib
import json
import logging
import re
from contextlib import suppress
from dataclasses import replace

from parc_lib.character.mjcf import humanoid
from parc_lib.dataset.coverage import with_masks_and_bounds
from parc_lib.dataset.listing import Entry, list_dataset, sampling_weights, skeleton_files
from parc_lib.errors import InputError
from parc_lib.formats.bvh_settings import BvhSettings, settings_beside
from parc_lib.formats.files import CAPTURE_SUFFIXES, load_clip, load_contents, save_clip
from parc_lib.motion.casting import character_of
from parc_lib.motion.clip import PUSHED, Clip
from parc_lib.motion.contacts import label_contacts
from parc_lib.motion.editing import resample
from parc_lib.motion.fit_terrain import CONTACT_SPEED, fit_terrain
from parc_lib.pipeline.isaac.layout import IsaacFolder
from parc_lib.pipeline.isaac.manifest import Exported, Manifest, read_manifest
from parc_lib.pipeline.isaac.saved import set_aside
from parc_lib.pipeline.isaac.settings import IsaacSettings
from parc_lib.storage.progress import Progress
from parc_lib.storage.whole import copy_whole, write_text_whole
from parc_lib.terrain import reshape
from parc_lib.terrain.flatten import LOST, flattened

_log = logging.getLogger(__name__)
_FPS, _FITTED_CELL = 30.0, 0.1
_MARGIN = 4.0  # m: rays reach 3 m, and PARC gives every clip a slot as large as the largest


def export_dataset(settings: IsaacSettings, on_progress: Progress) -> Manifest:
    """Does nothing if the folder holds this very dataset already."""
    folder, listed = settings.folder, list_dataset(settings.dataset_file)
    digest, before = _digest(listed, settings), read_manifest(folder)
    if before and before.digest == digest and all(one.is_in(folder) for one in before.clips):
        return before
    kept, seconds, cell_size = _survey(listed, on_progress)
    if before:
        _remove_clips(folder, before)
    if before and before.digest != digest:
        _retire_results(folder)
    clips: list[Exported] = []
    for entry, weight in zip(kept, sampling_weights(kept, seconds).tolist(), strict=True):
        on_progress(0.2 + 0.8 * len(clips) / len(kept), f"exporting {entry.file.name}")
        # Named as by PARC's stage 2: unique, and with the motion id that its recorder sorts by.
        file = f"{_plain(entry.motion_class)}/{_plain(entry.file.stem)}_{len(clips)}_0.pkl"
        try:
            clip = _prepared(entry, cell_size, gaps=entry.motion_class in settings.gap_classes)
        except InputError as error:
            raise InputError(f"{entry.file}: {error}") from error
        save_clip(clip, folder.motions / file)
        names = {"name": entry.file.stem, "motion_class": entry.motion_class}
        clips.append(Exported(file=file, weight=weight, **names))
    manifest = Manifest(digest=digest, cell_size=cell_size, clips=tuple(clips))
    write_text_whole(folder.manifest, json.dumps(manifest.model_dump(), indent=1))
    return manifest


def _remove_clips(folder: IsaacFolder, manifest: Manifest) -> None:
    for old in manifest.clips:
        (folder.motions / old.file).unlink(missing_ok=True)
        with suppress(OSError):  # an empty class would crash PARC's dataset builder
            (folder.motions / old.file).parent.rmdir()


def _retire_results(folder: IsaacFolder) -> None:
    """What was learned from or recorded of other clips counts for nothing, but as a head start."""
    place = set_aside(folder, folder.tracker, folder.recorder, folder.recordings)
    if (model := place / folder.model.relative_to(folder.path)).exists():
        copy_whole(model, folder.model)
    if place.exists():
        _log.warning("The clips have changed, so the results so far were moved to %s.", place)


def _digest(entries: list[Entry], settings: IsaacSettings) -> str:
    digest = hashlib.sha256(repr(settings.gap_classes).encode())
    for entry in entries:
        digest.update(repr((entry.file.name, entry.motion_class, entry.weight)).encode())
        for file in (entry.file, *skeleton_files(entry.file)):
            digest.update(file.read_bytes())
        is_capture = entry.file.suffix.lower() in CAPTURE_SUFFIXES
        if is_capture and (mapping := settings_beside(entry.file)) != BvhSettings():
            digest.update(mapping.model_dump_json(exclude_none=True).encode())
    return digest.hexdigest()[:16]


def _survey(listed: list[Entry], on_progress: Progress) -> tuple[list[Entry], list[float], float]:
    """The clips to export, their lengths, and the finest cell: PARC has one size for all."""
    kept, seconds, sizes = [], [], set()
    for count, entry in enumerate(listed):
        on_progress(0.2 * count / len(listed), f"reading {entry.file.name}")
        clip = load_contents(entry.file).clip
        if clip is None or clip.duration * _FPS < 0.999:
            _log.warning("%s holds no motion, and is left out.", entry.file)
        elif clip.origin.settings.get(PUSHED):
            _log.warning("%s was pushed while it was recorded, and is left out.", entry.file)
        else:
            kept.append(entry)
            seconds.append(clip.num_frames / clip.fps)
            if clip.terrain and clip.terrain.solids:
                _log.warning("%s: %s", entry.file, LOST)
            own = clip.terrain if clip.terrain and not clip.terrain.solids else None
            sizes.add(round(own.cell_size, 6) if own else _FITTED_CELL)
    if not kept:
        raise InputError("dataset_file: no clip in it can be trained on.")
    finest = min(sizes)
    for size in sorted(sizes):
        if abs(size / finest - round(size / finest)) > 1e-3:
            _log.warning("Cells of %g m become %g m, which moves some edges.", size, finest)
    return kept, seconds, finest


def _prepared(entry: Entry, cell_size: float, gaps: bool) -> Clip:
    clip, character = load_clip(entry.file), humanoid()
    if character_of(clip) is not character:
        clip = load_clip(entry.file, character)
    clip = replace(resample(clip, _FPS), loop=False, extras={})
    if clip.terrain is None:
        clip = fit_terrain(clip, character, gaps, _FITTED_CELL)
    elif clip.contacts is None:
        clip = label_contacts(clip, character, CONTACT_SPEED)
    assert clip.terrain is not None
    terrain = flattened(clip.terrain.crop_around(clip.root_pos, _MARGIN), clip.root_pos)
    if abs(terrain.cell_size - cell_size) > 1e-6:
        terrain = reshape.resample(terrain, cell_size)
    return with_masks_and_bounds(replace(clip, terrain=terrain), character)


def _plain(name: str) -> str:
    """Safe in a column of PARC's log, and in its dataset builder, which skips `ignore`."""
    word = re.sub(r"[^A-Za-z0-9-]+", "_", name).strip("_")[:60]
    return word.replace("ignore", "Ignore") or "clip"
