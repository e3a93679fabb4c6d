"""Grow a dataset with spatial variations, the same number for each class."""

import itertools
import zlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from parc_lib.dataset.listing import Entry, dataset_fingerprint, list_dataset
from parc_lib.errors import InputError
from parc_lib.formats.files import load_clip, save_clip
from parc_lib.motion.casting import character_of
from parc_lib.motion.clip import PUSHED, Clip, Origin
from parc_lib.motion.fit_terrain import fit_terrain
from parc_lib.pipeline.outputs import class_folder
from parc_lib.pipeline.stamps import numbered, origin_in, set_aside, stamp_of, stamped
from parc_lib.storage.fingerprints import fingerprint_of
from parc_lib.synthesis.variations import VariationSettings, vary

_ATTEMPTS = 8  # for each variation


def vary_dataset(
    sources: Sequence[str | Path],
    out: str | Path,
    per_class: int,
    seed: int = 0,
    gap_classes: Sequence[str] = ("jumping",),
    settings: VariationSettings = VariationSettings(),
    on_progress: Callable[[float], None] | None = None,
) -> dict[str, int]:
    """Write `out/CLASS/variation_SEED_CLASS_N.npz`, and return how many each class has.

    Those made from the same clips and settings are kept, so an interrupted run goes on.
    """
    out = Path(out)
    classes: dict[str, list[Entry]] = {}
    for entry in list_dataset(sources):
        if out.resolve() not in entry.file.resolve().parents:
            classes.setdefault(class_folder(entry), []).append(entry)
    if not classes:
        raise InputError(f"Every clip lies in the output folder {out}; choose another.")

    @cache
    def labelled(entry: Entry) -> Clip:
        clip = load_clip(entry.file)
        gaps = class_folder(entry) in gap_classes
        return fit_terrain(clip, character_of(clip), gaps) if clip.terrain is None else clip

    how = seed, settings.model_dump(mode="json")
    stamps = {
        name: fingerprint_of(how, name in gap_classes, dataset_fingerprint(entries))
        for name, entries in classes.items()
    }

    def make(name: str, number: int, file: Path) -> None:
        rng = np.random.default_rng([seed, zlib.crc32(name.encode()), number])
        seconds = np.array([labelled(entry).duration for entry in classes[name]]) + 1e-6
        for _ in range(_ATTEMPTS):
            entry = classes[name][rng.choice(len(seconds), p=seconds / seconds.sum())]
            source = labelled(entry)
            if clip := vary(source, character_of(source), rng, settings, name in gap_classes):
                made_from = {"source": entry.file.stem, **settings.model_dump(mode="json")}
                if source.origin.settings.get(PUSHED):  # so that training leaves this out too
                    made_from[PUSHED] = True
                clip = replace(clip, origin=Origin("refined", "", seed, made_from))
                save_clip(stamped(clip, stamps[name]), file)
                return

    counts = dict.fromkeys(classes, 0)
    for number in range(per_class):
        for name in classes:
            file = out / name / f"variation_{seed}_{name}_{number:04}.npz"
            file = _own_name(file, stamps[name], classes[name], out)
            if not file.exists():
                make(name, number, file)
            counts[name] += file.exists()
        if on_progress:
            on_progress((number + 1) / per_class)
    return counts


def _own_name(wanted: Path, stamp: str, entries: list[Entry], out: Path) -> Path:
    """Either free, or this very variation's. Those of other clips keep their names."""
    for number in itertools.count(1):
        file = wanted.with_stem(numbered(wanted.stem, number))
        origin = origin_in(file)
        if not file.exists() or stamp_of(origin) == stamp:
            break
        if origin.settings.get("source") in [entry.file.stem for entry in entries]:
            set_aside(file, out)  # these clips or the settings have changed since
            break
    return file
