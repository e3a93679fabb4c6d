"""PARC's dataset builder: from folders of clips to a weighted list. The clips are only read."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import ClassVar

import yaml

from parc_lib.dataset.listing import Entry, list_dataset, sampling_weights
from parc_lib.errors import InputError
from parc_lib.formats.files import load_contents
from parc_lib.motion.clip import Clip
from parc_lib.storage.config_paths import ConfigPath, ConfigPaths
from parc_lib.storage.settings import setting
from parc_lib.storage.signed_text import read_signed, write_signed
from parc_lib.storage.stage_config import Problem, StageSettings, missing_files, unwritable_folders
from parc_lib.storage.yaml_text import YAML_SUFFIXES

_log = logging.getLogger(__name__)
# As PARC's builder and our first release write it, without a signature.
_BUILT = re.compile(r"motions:\n(- file: [\"']?(/|\w:).*\n(    .*\n)*  weight: \d+\.\d[\de+-]*\n)+")


class BuilderSettings(StageSettings):
    folder_paths: ConfigPaths = setting(..., "Folders whose subfolders are classes.", min_length=1)
    save_path: ConfigPath = setting(..., "The dataset YAML to write.")
    override_old_hf_mask_inds: bool = setting(False, "Ignore the masks and bounds in the clips.")
    cut_some_classes_in_half: bool = setting(False, "Keep every second clip of some classes.")
    motion_classes_to_cut_in_half: tuple[str, ...] | None = setting(None, "Those classes.")
    max_terrain_dim_x: int = setting(1001, "Leave out larger terrains.", unit="cells", ge=1)
    max_terrain_dim_y: int = setting(1001, "Leave out larger terrains.", unit="cells", ge=1)
    min_num_frames: int = setting(15, "Leave out shorter clips.", ge=0)

    without_effect: ClassVar = dict.fromkeys(
        ("compute_preprocessing_data", "char_filepath"),
        "since training computes missing masks and bounds itself and never rewrites a clip",
    )

    def problems(self) -> Iterator[Problem]:
        for folder in self.folder_paths:
            yield from missing_files({"folder_paths": folder})
        if self.save_path.suffix.lower() not in YAML_SUFFIXES:
            yield "save_path", f"{self.save_path} should end in .yaml"
        elif self.save_path.is_file() and not _is_built(self.save_path):
            yield "save_path", f"{self.save_path} was written or edited by hand; choose another"
        yield from unwritable_folders({"save_path": self.save_path.parent})


def _is_built(listing: Path) -> bool:
    text = read_signed(listing)
    return text.is_unedited if text.signature else bool(_BUILT.fullmatch(text.body))


def create_dataset(
    settings: BuilderSettings,
    on_progress: Callable[[float, str], None] | None = None,
    on_unreadable: Callable[[Entry], None] | None = None,
) -> Path:
    """Write `save_path`, weighted so that the classes are equally likely.

    A file that cannot be read is an error, unless `on_unreadable` takes it.
    """
    settings.check()
    entries = _thinned(list_dataset(settings.folder_paths), settings)
    kept, seconds = [], []
    for count, entry in enumerate(entries):
        if on_progress:
            on_progress(count / len(entries), f"listing {entry.file.name}")
        try:
            clip = load_contents(entry.file).clip
        except InputError:
            if on_unreadable is None:
                raise
            on_unreadable(entry)
            continue
        if reason := _reason_to_leave_out(clip, settings):
            _log.warning("%s %s, and is left out.", entry.file, reason)
        elif clip is not None:
            kept.append(entry)
            seconds.append(clip.num_frames / clip.fps)
    if not kept:
        raise InputError("No clip in folder_paths passes min_num_frames and max_terrain_dim_x/y.")
    name, uses = Counter(entry.file.stem for entry in kept).most_common(1)[0]
    if uses > 1:
        _log.warning("%d clips are named %s. That works here, but not in PARC.", uses, name)
    weights = sampling_weights(kept, seconds) * sum(seconds)
    motions = [
        {"file": str(entry.file.absolute()), "weight": float(weight)}
        | (
            {}
            if entry.motion_class == entry.file.parent.name
            else {"motion_class": entry.motion_class}
        )
        for entry, weight in zip(kept, weights, strict=True)
    ]
    write_signed(settings.save_path, yaml.safe_dump({"motions": motions}))
    return settings.save_path


def _thinned(entries: list[Entry], settings: BuilderSettings) -> list[Entry]:
    halved = settings.motion_classes_to_cut_in_half if settings.cut_some_classes_in_half else ()
    dropped = {
        entry
        for name in halved or ()
        for entry in [one for one in entries if one.motion_class == name][1::2]
    }
    return [entry for entry in entries if entry not in dropped]


def _reason_to_leave_out(clip: Clip | None, settings: BuilderSettings) -> str | None:
    if clip is None:
        return "holds no motion"
    if clip.num_frames < settings.min_num_frames:
        return f"has only {clip.num_frames} frames"
    rows, columns = (0, 0) if clip.terrain is None else clip.terrain.shape
    if rows > settings.max_terrain_dim_x or columns > settings.max_terrain_dim_y:
        return f"has a terrain of {rows}×{columns} cells"
    return None
