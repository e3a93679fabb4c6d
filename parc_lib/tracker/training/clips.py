"""The dataset, as the task needs it: prepared clips, their weights, and which are held out."""

import logging
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from parc_lib.character.skeleton import Character
from parc_lib.dataset.listing import Entry, list_dataset, sampling_weights, source_take
from parc_lib.errors import InputError
from parc_lib.formats.files import load_contents
from parc_lib.motion.clip import HELD_OUT, PUSHED, Clip
from parc_lib.motion.contacts import label_contacts
from parc_lib.motion.editing import resample
from parc_lib.motion.fit_terrain import CONTACT_SPEED, fit_terrain
from parc_lib.physics.recording import fingerprint
from parc_lib.physics.settings import CONTROL_RATE
from parc_lib.storage.progress import Progress
from parc_lib.tracker.perform import check_performable, prepare
from parc_lib.tracker.training.settings import TrackerTrainingSettings

_log = logging.getLogger(__name__)
_STRAY = 2.0  # m of terrain that is kept beyond what the rays can reach from the reference


class TrainingClips(NamedTuple):
    """An item for each clip."""

    entries: list[Entry]
    clips: list[Clip]
    keys: list[str]  # which know a clip again wherever its file has moved
    weights: np.ndarray  # 0 where it is held out
    held_out: np.ndarray


def load_clips(
    settings: TrackerTrainingSettings, character: Character, on_progress: Progress
) -> TrainingClips:
    listed, entries, clips = list_dataset(settings.dataset_file), [], []
    for count, entry in enumerate(listed):
        on_progress(count / len(listed), f"preparing {entry.file.name}")
        clip = load_contents(entry.file).clip
        if clip is None or resample(clip, CONTROL_RATE).num_frames < 2:
            _log.warning("%s holds no motion, and is left out.", entry.file)
            continue
        if clip.origin.settings.get(PUSHED):
            _log.warning("%s was pushed while it was recorded, and is left out.", entry.file)
            continue
        try:
            clips.append(_prepared(clip, entry, settings, character))
        except InputError as error:
            raise InputError(f"{entry.file}: {error}") from error
        entries.append(entry)
    if not clips:
        raise InputError("dataset_file: no clip in it has two frames or more, without a push.")
    held_out, weights = _held_out(entries, clips, settings.held_out_every), np.zeros(len(clips))
    if held_out.all():
        raise InputError("dataset_file: every clip in it is held out. Set held_out_every to 0.")
    trained = [entries[k] for k in np.flatnonzero(~held_out)]
    if settings.clip_weights == "duration":
        trained = [replace(entry, motion_class="") for entry in trained]
    seconds = [clips[k].num_frames / CONTROL_RATE for k in np.flatnonzero(~held_out)]
    weights[~held_out] = sampling_weights(trained, seconds)
    return TrainingClips(entries, clips, list(map(fingerprint, clips)), weights, held_out)


def _prepared(
    clip: Clip, entry: Entry, settings: TrackerTrainingSettings, character: Character
) -> Clip:
    check_performable(clip, character)
    clip = resample(clip, CONTROL_RATE)
    if clip.terrain is None:
        clip = fit_terrain(clip, character, gaps=entry.motion_class in settings.gap_classes)
    elif clip.contacts is None:
        clip = label_contacts(clip, character, CONTACT_SPEED)
    clip, senses = prepare(clip, character), settings.env
    assert clip.terrain is not None
    reach = senses.ray_dx * max(senses.ray_points_ahead, senses.ray_points_behind)
    return replace(clip, terrain=clip.terrain.crop_around(clip.root_pos, reach + _STRAY), extras={})


def _held_out(entries: list[Entry], clips: list[Clip], every: int) -> np.ndarray:
    """In each class, by name, the middle take of every so many, and all that is made from it.

    A composed clip is made from many takes, and says itself whether those were held out.
    """
    if not every:
        return np.zeros(len(clips), bool)
    marks = [clip.origin.settings.get(HELD_OUT) for clip in clips]
    takes = [source_take(clip, entry.file) for clip, entry in zip(clips, entries, strict=True)]
    is_spared, seen = dict[str, bool](), Counter[str]()
    # A take comes before its variations, which may lie in another class.
    for k in sorted(range(len(clips)), key=lambda k: (takes[k], takes[k] != entries[k].file.stem)):
        if marks[k] is None and takes[k] not in is_spared:
            is_spared[takes[k]] = seen[entries[k].motion_class] % every == every // 2
            seen[entries[k].motion_class] += 1
    pairs = zip(marks, takes, strict=True)
    return np.array([is_spared[take] if mark is None else bool(mark) for mark, take in pairs])
