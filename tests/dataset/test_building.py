from dataclasses import replace
from pathlib import Path

import pytest
import yaml

from parc_lib.dataset.builder import BuilderSettings, create_dataset
from parc_lib.dataset.coverage import with_masks_and_bounds
from parc_lib.dataset.listing import list_dataset
from parc_lib.errors import InputError
from parc_lib.formats.files import load_clip, save_clip, save_terrain
from parc_lib.terrain.heightfield import Terrain
from tests.motion.sample_clips import standing


def build(frames_by_name, **changes):
    for name, frames in frames_by_name.items():
        save_clip(standing(frames), f"{name}.pkl")
    values = {
        "folder_paths": sorted({name[0] for name in frames_by_name}),
        "save_path": "list.yaml",
    }
    listing = yaml.safe_load(create_dataset(BuilderSettings.parse(values | changes)).read_text())
    return {Path(motion["file"]).stem: motion["weight"] for motion in listing["motions"]}


def test_weights_follow_parcs_formula_and_equal_class_names_merge():
    clips = {"a/run/one": 30, "b/run/deep/two": 90, "a/climb/three": 60, "a/ignore/four": 30}
    # duration × 6 s in all / (2 classes × the class's seconds)
    assert build(clips) == pytest.approx({"one": 0.75, "two": 2.25, "three": 3})
    assert [entry.weight for entry in list_dataset(["list.yaml"])] == pytest.approx([3, 0.75, 2.25])


def test_filters_leave_clips_out_and_no_file_is_rewritten():
    save_clip(standing(20, terrain=Terrain.flat((40, 8))), "a/walk/wide.pkl")
    save_terrain(Terrain.flat(), "a/walk/terrain.pkl")
    before = {file: file.read_bytes() for file in Path("a/walk").iterdir()}
    clips = {f"a/run/r{number}": 20 for number in range(4)} | {"a/walk/ok": 15, "a/walk/short": 14}
    halving = {"cut_some_classes_in_half": True, "motion_classes_to_cut_in_half": ["run"]}
    kept = build(clips, max_terrain_dim_x=39, compute_preprocessing_data=True, **halving)
    assert set(kept) == {"r0", "r2", "ok"}
    assert all(file.read_bytes() == content for file, content in before.items())


def test_the_list_is_never_written_over_a_clip():
    with pytest.raises(InputError, match=r"save_path: .*should end in \.yaml"):
        build({"a/run/one": 20}, save_path="a/run/one.pkl")


def test_a_list_finds_clips_by_data_dir_beside_itself_and_with_backslashes(monkeypatch, tmp_path):
    monkeypatch.setenv("DATA_DIR", str(tmp_path / "set"))
    for name in "abc":
        save_clip(standing(), f"set/run/{name}.pkl")
    lines = ["motions:", "- file: $DATA_DIR/run/a.pkl", "- {file: run/b.pkl, weight: 5e-1}"]
    Path("set/list.yaml").write_text("\n".join([*lines, r"- file: set\run\c.pkl"]))
    entries = list_dataset(["set/list.yaml"])
    assert [(one.file.stem, one.weight) for one in entries] == [("a", 1), ("b", 0.5), ("c", 1)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("motions: [{file: gone.pkl}]", "lists gone.pkl, which does not exist"),
        ("motions: [{file: a.pkl, wieght: 1}]", "nearest known one is 'weight'"),
        ("motions: [{file: a.pkl, weight: -1}]", "motions.0.weight"),
        ("motions:", "motions"),
    ],
)
def test_a_faulty_list_is_named_with_the_cause(text, cause):
    Path("list.yaml").write_text(text)
    with pytest.raises(InputError, match=f"list.yaml.*{cause}"):
        list_dataset(["list.yaml"])


def test_masks_and_bounds_agree_with_those_that_parc_stored(data, character):
    theirs = load_clip(data / "parc/clips/dec2024_teaser_717_1_opt_dm.pkl")
    ours = with_masks_and_bounds(replace(theirs, extras={}), character)
    masks = [
        {
            (frame, *cell)
            for frame, cells in enumerate(clip.extras["hf_mask_inds"])
            for cell in cells
        }
        for clip in (ours, theirs)
    ]
    assert len(masks[0] & masks[1]) / len(masks[0] | masks[1]) > 0.95
    assert (abs(ours.terrain.bounds - theirs.terrain.bounds) < 0.02).all(-1).mean() > 0.98
