"""Files as people, editors and Windows save them give the clean file's result, or say why not."""

import re
from pathlib import Path

import pytest

from parc_lib.dataset.listing import list_dataset
from parc_lib.drive.script import Script
from parc_lib.errors import InputError
from parc_lib.formats.bvh_settings import BvhSettings
from parc_lib.formats.files import load_capture, load_terrain
from parc_lib.formats.terrains.settings import ImportSettings
from parc_lib.generator.settings import TrainingSettings
from parc_lib.pipeline.kin_gen.settings import KinGenSettings
from parc_lib.pipeline.loop.settings import LoopSettings
from parc_lib.pipeline.record.settings import RecordSettings
from parc_lib.pipeline.setup_iter import SetupSettings
from parc_lib.planning.courses import load_course
from parc_lib.storage.shipped import PRESETS
from parc_lib.storage.yaml_text import parse_yaml
from parc_lib.tracker.training.settings import TrackerTrainingSettings
from tests.formats.captures import squatting
from tests.fuzzing.seeds import KEPT, MAPPING, SCRIPT, as_yaml

SAVED = {
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "notepad's unicode": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "western": lambda text: f"# été\n{text}".encode("cp1252"),
    "old mac": lambda text: text.replace("\n", "\r").encode(),
    "unfinished": lambda text: text.rstrip().encode(),
    "airy": lambda text: text.replace("\n", "  \n \n").encode(),
    "pasted": lambda text: text.replace(": ", ":\N{NO-BREAK SPACE}").encode(),
    "tabbed": lambda text: text.replace(": ", ":\t").encode(),
    "exponents": lambda text: re.sub(r"(?<=[ ,])0\.(\d)(?=[,\n ])", r"\1e-1", text).encode(),
}


def preset(kind):
    text = (PRESETS / kind.preset_folder / "quick.yaml").read_text(encoding="utf-8")
    return "yaml", text, lambda path: kind.from_config(path, check=False)


READERS = {
    **{
        kind.preset_folder: preset(kind)
        for kind in (TrainingSettings, KinGenSettings, TrackerTrainingSettings, RecordSettings)
    },
    "loop": preset(LoopSettings),
    "setup_iter": preset(SetupSettings),
    "script": ("yaml", SCRIPT, Script.load),
    "mapping": ("yaml", MAPPING, BvhSettings.load),
    "course": (
        "yaml",
        (PRESETS / "courses" / "stairs-up.yaml").read_text(encoding="utf-8"),
        lambda path: load_course(path).terrain.heights.tolist(),
    ),
    "dataset": (
        "yaml",
        f"motions:\n- file: {KEPT / 'clip.npz'}\n  weight: 0.5\n",
        lambda path: list_dataset([path]),
    ),
    "table": ("csv", "1.5,0.5,2\n3,0.2,-4\n", lambda path: load_terrain(path).heights.tolist()),
    "capture": ("bvh", squatting(5).as_bvh(), lambda path: load_capture(path).pos.tolist()),
}


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(text, name="a.yaml"):
    Path(name).write_text(text, encoding="utf-8")
    return name


@pytest.mark.parametrize("reader", READERS)
def test_however_and_wherever_it_was_saved_the_result_is_the_same(reader):
    suffix, text, read = READERS[reader]
    clean, path = read(written(text, f"a.{suffix}")), Path(f"Mes données (2)/走 b.{suffix.upper()}")
    path.parent.mkdir()
    for how, save in SAVED.items():
        path.write_bytes(save(text))
        assert read(path) == clean, how


@pytest.mark.parametrize(
    ("kind", "key", "text", "value"),
    [
        (TrainingSettings, "lr", "5e-5", 0.00005),
        (TrainingSettings, "epochs", "1e3", 1000),
        (TrainingSettings, "epochs", "10_000", 10000),
        (TrainingSettings, "seed", "010", 10),
        (TrainingSettings, "mirror", "Yes", True),
        (TrainingSettings, "input_model_path", "None", None),
        (TrainingSettings, "motion_lib_file", "None", ()),
        (TrainingSettings, "output_dir", "2026-03-01", Path("2026-03-01")),
        (TrainingSettings, "output_dir", r"runs\été 2", Path("runs/été 2")),
        (KinGenSettings, "save_name", "2026_03_01", "2026_03_01"),
        (KinGenSettings, "save_name", "007", "007"),
        (KinGenSettings, "mdm_gen", "None", None),
        (ImportSettings, "header", "yes", "yes"),
        (ImportSettings, "header", "no", "no"),
    ],
)
def test_a_value_means_what_was_typed(kind, key, text, value):
    assert getattr(kind.load(written(f"{key}: {text}")), key) == value


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("dx: 0,4", "dx: .*decimals with a point"),
        ("num_new_motions: 1,000", "thousands with no mark"),
        ("dx: 1:30", "dx: .*'1:30'"),
        ("dx: yes", "dx: input should be a number"),
        (f"seed: {2**64}", "seed: input should be at most"),
        ("save_name: 1.10", "save_name: .*in quotes"),
        ("output_dir: 1.10", "output_dir: .*in quotes"),
        ("output_dir: None", "output_dir: input should be a path"),
        (r'output_dir: "runs\new"', "output_dir: .*single quotes"),
        (r'output_dir: "C:\Users"', "line 1.*single quotes"),
        (f"output_dir: {'x' * 300}", "too long"),
        ("dx: !!bool perhaps", "does not fit its type"),
        ("dx: !!timestamp soon", "does not fit its type"),
        ("dx: \0", "not valid YAML"),
    ],
)
def test_a_doubtful_value_is_refused_with_the_cure(line, cause):
    with pytest.raises(InputError, match=f"a.yaml.*{cause}"):
        KinGenSettings.from_config(written(line))


def test_aliases_and_merges_within_the_limits_work():
    text = "a: &a {x: 1, y: [2]}\nb: {<<: *a, x: 3}\nc: *a"
    assert parse_yaml(text) == {"a": (a := {"x": 1, "y": [2]}), "b": a | {"x": 3}, "c": a}


def test_a_file_name_that_is_not_utf_8_comes_back():
    assert parse_yaml(r'file: "saut\uDCE9.pkl"') == {"file": "saut\udce9.pkl"}


def test_a_list_finds_clips_beside_it_and_counts_one_twice_if_it_is_listed_twice():
    Path("Mes données").mkdir()
    Path("Mes données/été 1.npz").touch()
    motions = [{"file": "été 1.npz", "weight": weight} for weight in (1, "5e-1")]
    Path("Mes données/all.yaml").write_bytes(as_yaml({"motions": motions}))
    (entry,) = list_dataset(["Mes données/all.yaml"])
    assert (entry.file, entry.weight) == (Path("Mes données/été 1.npz"), 1.5)


def test_a_clip_listed_under_two_spellings_gets_both_weights():
    Path("a.npz").touch()
    motions = [{"file": "a.npz", "weight": 1}, {"file": str(Path("a.npz").absolute()), "weight": 2}]
    Path("all.yaml").write_bytes(as_yaml({"motions": motions}))
    assert [entry.weight for entry in list_dataset(["all.yaml"])] == [3]
