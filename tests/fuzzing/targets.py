"""Every reader as a fuzzing target. Whatever the file, it is read or refused by name."""

import io
import json
import pickle
import shutil
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random

import numpy as np

from parc_lib.character.mjcf import humanoid, load_character
from parc_lib.dataset.listing import list_dataset, sampling_weights
from parc_lib.errors import InputError
from parc_lib.formats import npz
from parc_lib.formats.bvh_settings import BvhSettings
from parc_lib.formats.files import load_clip, load_contents
from parc_lib.formats.layouts import KNOWN_LAYOUTS, AmbiguousLayoutError
from parc_lib.formats.terrains.settings import ImportSettings
from parc_lib.physics.stored import recording_of
from parc_lib.planning.courses import load_course
from parc_lib.storage.metrics_log import MetricsLog
from parc_lib.storage.run_status import read_status
from parc_lib.storage.shipped import PRESETS
from tests.formats import robots
from tests.formats.captures import squatting
from tests.fuzzing import seeds
from tests.fuzzing.edits import edited, mutated, renumbered
from tests.fuzzing.seeds import KEPT


@dataclass
class Target:
    file: str
    read: Callable[[Path], object]
    seeds: list[bytes]
    build: Callable[[bytes], bytes] = bytes  # from what the fuzzer changes to the file's bytes

    def next_input(self, rng: Random) -> bytes:
        seed = rng.choice(self.seeds)
        return mutated(seed, rng) if seed else rng.randbytes(rng.choice((3, 3, 6)))

    def accepts(self, data: bytes, folder: Path) -> bool:
        """Anything but a refusal that names the file is a fault, and is raised."""
        path = folder / self.file
        path.write_bytes(self.build(data))
        try:
            with warnings.catch_warnings(action="error", category=RuntimeWarning):
                self.read(path)
        except InputError as error:
            assert folder.name in str(error) or "clip's recording" in str(error), error
            return False
        return True


def _of_values(file, read, tree, dump):
    """Changes to values get past the syntax and checksums that stop most changes to bytes."""
    return Target(file, read, [b""], lambda recipe: dump(edited(tree, recipe)))


def _of_numbers(file, read, text):
    return Target(file, read, [b""], partial(renumbered, text))


def _of_member(file, read, archive, ending):
    seed = seeds.member_of(archive, ending)
    return Target(file, read, [seed], partial(seeds.with_member, archive, ending))


def _contents(path):
    """What opens can also be saved, and opened again."""
    contents, stream = load_contents(path, foreign=ImportSettings(max_side=32)), io.BytesIO()
    npz.write(stream, contents.clip, contents.terrain)
    try:
        npz.read(stream)
    except InputError as error:
        raise AssertionError("It opened, but its copy does not.") from error


def _acclaim(suffix, of_values=False):
    """One file of the pair is changed, and the other stays sound."""
    texts = dict(zip((".asf", ".amc"), squatting(3).as_acclaim(), strict=True))
    seed = texts.pop(suffix).encode()

    def read(path):
        for other, text in texts.items():
            path.with_suffix(other).write_text(text)
        load_clip(path.with_suffix(".amc"))

    file = f"a{suffix}"
    return _of_numbers(file, read, seed) if of_values else Target(file, read, [seed])


def _robots(layout, of_values=False):
    robot, file = robots.character(), f"a{KNOWN_LAYOUTS[layout].suffix}"
    seed = seeds.in_layout(layout)

    def read(path):
        with suppress(AmbiguousLayoutError):
            load_clip(path, robot)
        npz.write(io.BytesIO(), load_clip(path, robot, layout=layout), None)

    if not of_values:
        return Target(file, read, [seed])
    if layout == "unitree":
        return _of_numbers(file, read, seed)
    if layout == "gmr":
        return _of_values(file, read, pickle.loads(seed), pickle.dumps)
    arrays = np.load(io.BytesIO(seed)).items()
    tree = {name: one.tolist() if one.dtype.kind == "U" else one for name, one in arrays}
    return _of_values(file, read, tree, seeds.as_npz)


def _recording():
    def read(path):
        json.dumps(recording_of(load_clip(path)).summary())

    clip = load_clip(KEPT / "recording.npz")
    return _of_values("a.pkl", read, clip.extras, partial(seeds.as_recording, clip))


def _character(path):
    for value in vars(load_character(path)).values():
        assert not isinstance(value, np.ndarray) or np.isfinite(value).all()


def _listing(path):
    for name in ("clip.npz", "clip.pkl"):
        (path.parent / name).touch()
    entries = list_dataset([path])
    if any(entry.weight for entry in entries):
        assert np.isclose(sampling_weights(entries, [1.0] * len(entries)).sum(), 1)


def _script():
    from parc_lib.drive.script import Script

    return Target("a.yaml", Script.load, [seeds.SCRIPT.encode()])


def _config(stage, of_values=False):
    from parc_lib.generator.settings import TrainingSettings
    from parc_lib.pipeline.kin_gen.settings import KinGenSettings
    from parc_lib.pipeline.loop.settings import LoopSettings
    from parc_lib.pipeline.record.settings import RecordSettings
    from parc_lib.pipeline.setup_iter import SetupSettings
    from parc_lib.tracker.training.settings import TrackerTrainingSettings

    kinds = TrainingSettings, KinGenSettings, TrackerTrainingSettings, RecordSettings
    kind = next(
        kind for kind in (*kinds, LoopSettings, SetupSettings) if kind.preset_folder == stage
    )

    def read(path):
        try:
            kind.from_config(path)
        except InputError:
            kind.from_config(path, check=False)  # a preset alone may lack its dataset

    if of_values:
        values = kind.from_config("quick", check=False).model_dump(mode="json")
        return _of_values("a.yaml", read, values, seeds.as_yaml)
    return Target("a.yaml", read, [(PRESETS / stage / "quick.yaml").read_bytes()])


def _project(of_values=False):
    from studio.document.folder import ProjectFolder
    from studio.document.listing import manifest_text

    def read(path):
        if not (path.parent / "terrains").exists():
            shutil.copytree(KEPT / "project" / "terrains", path.parent / "terrains")
        folder = ProjectFolder(path.parent)
        try:
            manifest_text(folder.open(), "0", "")
        finally:
            folder.close()

    text = (KEPT / "project" / "project.json").read_bytes()
    if of_values:
        return _of_values("project.json", read, json.loads(text), lambda v: json.dumps(v).encode())
    return Target("project.json", read, [text])


def _shot():
    from parc_lib.shots.files import load_shot

    run = str(KEPT / "clip.npz")
    values = {
        "terrain": str(PRESETS / "courses" / "flat.yaml"),
        "waypoints": [{"xy": [1, 3], "speed": 0}, {"xy": [6, 3], "facing": 90, "time": 3}],
        "keys": [
            {"time": 1, "body": "head", "at": [2, 3, 1]},
            {"time": 2, "pose": run, "frame": 1},
        ],
        "clips": [{"clip": run, "frames": [0, 1], "at": [4, 3], "turn": 10}],
    }
    return _of_values("a.yaml", load_shot, values, seeds.as_yaml)


def _metrics(path):
    log = MetricsLog(path)
    while log.read_slice():
        pass
    for series in log.series.values():
        series.points("seconds", 50).smoothed(0.2)
    assert 0 <= read_status(path.parent).share_done <= 1


def _checkpoint(name, of_values=False):
    from parc_lib.generator.model import load_generator
    from parc_lib.storage.plain_weights import read_plain
    from parc_lib.tracker.policy import Policy

    read = load_generator if name == "generator.ckpt" else partial(Policy, humanoid())
    if of_values:
        return _of_values("a.ckpt", read, read_plain(KEPT / name), seeds.as_checkpoint)
    return _of_member("a.ckpt", read, KEPT / name, "data.pkl")


def _rig(of_values=False):
    """It is opened as a rig, and as motion."""
    from parc_lib.formats.glb_file import GlbFile
    from parc_lib.formats.rigs.files import load_rig

    def read(path):
        with suppress(InputError):
            load_clip(path)
        load_rig(path)

    file = GlbFile(seed := seeds.animated_doll())
    if not of_values:
        return Target("a.glb", read, [seed])
    tree = json.loads(file.embedded())
    return _of_values("a.gltf", read, tree, lambda one: json.dumps(one, default=repr).encode())


def _amass():
    tree = {"poses": np.zeros((3, 72)), "trans": np.ones((3, 3)), "mocap_framerate": np.array(60)}
    return _of_values("a.npz", _contents, tree, seeds.as_npz)


def _written(suffix):
    return Target(f"a{suffix}", _contents, [seeds.saved(suffix)])


_STAGES = "train_gen", "kin_gen", "train_tracker", "record", "loop", "setup_iter"
_ROBOTS = "unitree", "gmr", "mjlab", "holosoma"
_WRAPPED = "npy", "png", "tif", "obj", "glb", "gltf", "stl", "ply"
TARGETS: dict[str, Callable[[], Target]] = {
    "bvh": lambda: Target("a.bvh", load_clip, seeds.captures()),
    "bvh-values": lambda: _of_numbers("a.bvh", load_clip, seeds.captures()[1]),
    **{name: partial(_acclaim, f".{name}") for name in ("asf", "amc")},
    **{f"{name}-values": partial(_acclaim, f".{name}", True) for name in ("asf", "amc")},
    "csv-values": lambda: _of_numbers("a.csv", _contents, seeds.TABLES[2].encode()),
    "csv": lambda: Target("a.csv", _contents, [table.encode() for table in seeds.TABLES]),
    "pickle": lambda: Target("a.pkl", _contents, seeds.pickles()),
    "parc-values": lambda: _of_values("a.pkl", _contents, seeds.parc_layout(), pickle.dumps),
    "flat-values": lambda: _of_values("a.pkl", _contents, seeds.flat_layout(), pickle.dumps),
    "npz": lambda: Target("a.npz", _contents, [(KEPT / "terrain.npz").read_bytes()]),
    "npz-array": lambda: _of_member("a.npz", _contents, KEPT / "clip.npz", "root_pos.npy"),
    "npz-values": lambda: _of_values("a.npz", _contents, seeds.npz_layout(), seeds.as_npz),
    **{name: partial(_robots, name) for name in ("unitree", "gmr", "mjlab")},
    **{f"{name}-values": partial(_robots, name, True) for name in _ROBOTS},
    "recording-values": _recording,
    "rig": _rig,
    "rig-values": partial(_rig, True),
    "amass-values": _amass,
    "mjcf": lambda: Target("a.xml", _character, [seeds.MJCF.encode()]),
    "mjcf-values": lambda: _of_numbers("a.xml", _character, seeds.MJCF.encode()),
    "dataset": lambda: Target("a.yaml", _listing, [seeds.LISTING.encode()]),
    "mapping": lambda: Target("a.yaml", BvhSettings.load, [seeds.MAPPING.encode()]),
    "course": lambda: Target(
        "a.yaml", load_course, [(PRESETS / "courses" / "stairs-up.yaml").read_bytes()]
    ),
    "script": _script,
    "shot-values": _shot,
    **{stage: partial(_config, stage) for stage in _STAGES},
    **{f"{stage}-values": partial(_config, stage, True) for stage in _STAGES},
    "project": _project,
    "project-values": partial(_project, True),
    "metrics": lambda: Target(
        "metrics.jsonl", _metrics, [(KEPT / "run" / "metrics.jsonl").read_bytes()]
    ),
    "generator": partial(_checkpoint, "generator.ckpt"),
    "generator-values": partial(_checkpoint, "generator.ckpt", True),
    "tracker": partial(_checkpoint, "run/latest.ckpt"),
    "tracker-values": partial(_checkpoint, "run/latest.ckpt", True),
    "obj-values": lambda: _of_numbers("a.obj", _contents, seeds.saved(".obj")),
    **{name: partial(_written, f".{name}") for name in _WRAPPED},
}
