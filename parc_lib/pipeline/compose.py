"""Compose a training set from a dataset of mocap, on several processes, from a seed."""

import pickle
import tempfile
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from parc_lib.character.skeleton import Character
from parc_lib.compose.composer import FRAMES, Composer
from parc_lib.compose.rows import FPS
from parc_lib.compose.settings import ComposeSettings
from parc_lib.compose.takes import Takes, sort_take
from parc_lib.dataset.listing import Entry, dataset_fingerprint, list_dataset
from parc_lib.errors import InputError
from parc_lib.formats.files import load_clip, save_clip
from parc_lib.motion.casting import character_of, with_character
from parc_lib.motion.clip import HELD_OUT, PUSHED, Origin
from parc_lib.motion.recognition import find_moves
from parc_lib.pipeline.stamps import origin_in, set_aside, stamp_of, stamped
from parc_lib.pipeline.workers import map_in_processes
from parc_lib.storage.fingerprints import fingerprint_of
from parc_lib.storage.progress import Progress

_ENOUGH_TAKES = 8  # of a kind, to spare one
_SORTING = 0.05  # of the work


@dataclass(frozen=True)
class Composed:
    clips: int
    duration: float  # s
    moves: dict[str, int]  # how often each is shown


@dataclass(frozen=True)
class _Draw:
    number: int
    settings: ComposeSettings
    stamp: str
    takes: Path
    out: Path


def compose_dataset(
    sources: Sequence[str | Path],
    out: str | Path,
    settings: ComposeSettings = ComposeSettings(),
    workers: int = 1,
    on_progress: Progress | None = None,
) -> Composed:
    """Write `out/CLASS/composed_SEED_DRAW_PART.npz`. An interrupted or longer run goes on."""
    out, report = Path(out), on_progress or (lambda *_: None)
    entries = [e for e in list_dataset(sources) if out.resolve() not in e.file.resolve().parents]
    if not entries:
        raise InputError(f"Every clip lies in the output folder {out}; choose another.")
    jobs = [(entry, _name_of(entry, settings.names)) for entry in entries]
    if unused := set(settings.names) - {name for _, name in jobs}:
        raise InputError(f"No clip has {min(unused)} in the name of its file or its folder.")
    stamp = fingerprint_of(settings.model_dump(exclude={"minutes"}), dataset_fingerprint(entries))
    takes = []
    for count, one in enumerate(map_in_processes(_sorted, jobs, workers), 1):
        takes.append(one)
        report(_SORTING * count / len(jobs), "finding moves")
    for _, take in takes if settings.only_named else ():
        take.passages[:] = [one for one in take.passages if one.name in settings.names]
    shown = {one.name for _, take in takes for one in take.passages}
    if absent := set(settings.favoured) - shown:
        raise InputError(f"No clip shows {min(absent)}, only {', '.join(sorted(shown))}.")
    split = _split(entries, takes, settings.held_out_share)

    numbers = set(range(max(round(settings.minutes * 60 * FPS / FRAMES), 1)))
    numbers -= _done_before(out, settings.seed, stamp)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "takes.pickle")
        file.write_bytes(pickle.dumps(split))
        draws = [_Draw(number, settings, stamp, file, out) for number in sorted(numbers)]
        for count, _ in enumerate(map_in_processes(_make, draws, workers, in_order=False), 1):
            report(_SORTING + (1 - _SORTING) * count / len(draws), "composing")
    return _summary(out, settings.seed, split[0])


def _name_of(entry: Entry, names: Sequence[str]) -> str | None:
    where = f"{entry.motion_class}/{entry.file.stem}".lower()
    return max((name for name in names if name.lower() in where), key=len, default=None)


def _sorted(job: tuple[Entry, str | None]) -> tuple[Character, Takes]:
    entry, name = job
    clip = load_clip(entry.file)
    character = character_of(clip)
    if clip.origin.settings.get(PUSHED) or clip.duration < 0.5:
        return character, Takes()
    try:
        return character, sort_take(clip, character, entry.file.stem, name)
    except InputError as error:
        raise InputError(f"{entry.file}: {error}") from error


def _split(
    entries: list[Entry], takes: list[tuple[Character, Takes]], share: float
) -> tuple[Character, Takes, Takes]:
    """Whole takes are held out, from each kind that has enough of them."""
    character, kinds = takes[0][0], dict[str, list[int]]()
    for index, (entry, (own, take)) in enumerate(zip(entries, takes, strict=True)):
        if own.name != character.name:
            raise InputError(f"{entry.file} is for {own.name}, unlike {entries[0].file}.")
        names = [passage.name for passage in take.passages if passage.name != "run"]
        if names or take.travel:
            kinds.setdefault(min(names, default=""), []).append(index)
    spared = set()
    for members in kinds.values():
        members.sort(key=lambda index: zlib.crc32(entries[index].file.stem.encode()))
        count = max(round(share * len(members)), 1) * (share > 0 and len(members) >= _ENOUGH_TAKES)
        spared |= set(members[:count])
    trained, held_out = Takes(), Takes()
    for index, (_, take) in enumerate(takes):
        (held_out if index in spared else trained).add(take)
    if not trained.travel:
        raise InputError(
            "No clip has a second of plain walking or running, which moves are joined to. Add some."
        )
    return character, trained, held_out


def _own_files(out: Path, seed: int) -> list[Path]:
    return sorted(out.glob(f"*/composed_{seed}_*_*.npz"))


def _done_before(out: Path, seed: int, stamp: str) -> set[int]:
    """Those made from other clips or settings are set aside."""
    done = set()
    for file in _own_files(out, seed):
        number, part = file.stem.split("_")[-2:]
        if stamp_of(origin_in(file)) != stamp:
            set_aside(file, out)
        elif part == "0":
            done.add(int(number))
    return done


@cache
def _composers(takes: Path, favoured: tuple[str, ...]) -> tuple[Composer, Composer]:
    character, trained, held_out = pickle.loads(takes.read_bytes())  # ours, just written
    return Composer(trained, character, favoured), Composer(held_out, character, favoured)


def _make(draw: _Draw) -> None:
    settings, (trained, spare) = draw.settings, _composers(draw.takes, draw.settings.favoured)
    rng = np.random.default_rng([settings.seed, draw.number])
    is_held_out = rng.random() < settings.held_out_share and bool(spare.takes.travel)
    composer = spare if is_held_out else trained
    is_level = rng.random() < settings.level_share
    made = list(composer.level_lesson(rng) if is_level else composer.course(rng))
    for part, (name, clip) in reversed(list(enumerate(made))):  # part 0 marks the draw as done
        kept = {key: value for key, value in clip.origin.settings.items() if key != "refinement"}
        origin = Origin("refined", "", settings.seed, kept | {HELD_OUT: bool(is_held_out)})
        clip = with_character(replace(clip, origin=origin), composer.character)
        file = draw.out / name / f"composed_{settings.seed}_{draw.number:05}_{part}.npz"
        save_clip(stamped(clip, draw.stamp), file)


def _summary(out: Path, seed: int, character: Character) -> Composed:
    files, seconds, moves = _own_files(out, seed), 0.0, Counter[str]()
    for clip in map(load_clip, files):
        seconds += clip.duration
        moves.update(move.name for move in find_moves(clip, character))
    return Composed(len(files), round(seconds, 1), dict(sorted(moves.items())))
