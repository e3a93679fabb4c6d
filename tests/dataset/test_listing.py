import shutil
from pathlib import Path

import pytest

from parc_lib.dataset.builder import BuilderSettings, create_dataset
from parc_lib.dataset.listing import dataset_fingerprint, list_dataset
from parc_lib.errors import InputError
from parc_lib.formats.files import save_clip
from tests.motion.sample_clips import standing


def make(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()


def listed(source="data"):
    return {(one.motion_class, one.file.name) for one in list_dataset([source])}


def test_linked_folders_are_classes_and_a_link_back_or_across_adds_nothing():
    make("data/run/a.npz", "elsewhere/deep/b.npz", "beside.npz")
    for link, target in {"vault": "../elsewhere", "run/up": "../..", "zalias": "run"}.items():
        Path("data", link).symlink_to(target)
    Path("elsewhere/again").symlink_to(".")
    assert listed() == {("run", "a.npz"), ("vault", "b.npz")}
    shutil.rmtree("elsewhere")
    with pytest.raises(InputError, match=r"vault links to .*elsewhere, which does not exist"):
        listed()


def test_only_a_folder_named_ignore_is_skipped():
    make("data/run/signore_rossi.npz", "data/ignored_cue/ignore.npz", "data/run/old.npz/in.npz")
    make("data/ignore/a.npz", "data/run/ignore/b.npz", "data/.trash/c.npz")
    assert listed() == {
        ("run", "signore_rossi.npz"),
        ("run", "in.npz"),
        ("ignored_cue", "ignore.npz"),
    }


def test_raw_drafts_and_mirror_images_make_no_class_but_a_users_raw_does():
    take = "seed0_take1_rank1.npz"
    make(f"data/{take}", f"data/raw/{take}", "data/raw/mine.npz", "data/flipped/a_flipped.pkl")
    assert listed() == {("data", take), ("data", "a_flipped.pkl"), ("raw", "mine.npz")}
    assert ("raw", take) in listed("data/raw")
    make("data/raw/.drafts", f"data/vault/{take}")
    Path("data", take).unlink()
    assert ("raw", take) not in listed()


def test_a_built_list_keeps_nested_classes_and_never_replaces_a_users():
    save_clip(standing(20), "data/jumping/day_1/a.npz")
    settings = BuilderSettings.parse({"folder_paths": "data", "save_path": "list.yaml"})
    for _ in range(2):
        assert listed(create_dataset(settings)) == {("jumping", "a.npz")}
    built = Path("list.yaml").read_text()
    for mine in (built.replace("weight: 0", "weight: 7"), "motions: [{file: a.npz}]"):
        Path("list.yaml").write_text(mine)
        with pytest.raises(InputError, match=r"list\.yaml was written or edited by hand"):
            create_dataset(settings)
        assert Path("list.yaml").read_text() == mine
    Path("list.yaml").write_text("motions:\n- file: /as/parc/writes/it.pkl\n  weight: 1.5\n")
    assert create_dataset(settings).read_text() == built


def test_an_amc_is_listed_and_its_skeleton_counts_in_the_fingerprint():
    make("data/walk/07_01.amc")
    seen = [dataset_fingerprint(list_dataset(["data"]))]
    for name, text in [("07.asf", ":root"), ("07.asf", ":units"), ("bvh-mapping.yaml", "fps: 60")]:
        Path("data/walk", name).write_text(text)
        seen.append(dataset_fingerprint(list_dataset(["data"])))
    assert len(set(seen)) == 4
    assert [entry.file.name for entry in list_dataset(["data"])] == ["07_01.amc"]


def test_a_datasets_fingerprint_follows_its_contents_and_mappings_but_not_its_place():
    make("data/walk/a.bvh")
    seen = [dataset_fingerprint(list_dataset(["data"]))]
    for name, text in [
        ("a.bvh", "HIERARCHY"),
        ("bvh-mapping.yaml", "unit: cm"),
        ("bvh-mapping.yaml", "unit: mm"),
        ("a.mapping.yaml", "unit: m"),
    ]:
        Path("data/walk", name).write_text(text)
        seen.append(dataset_fingerprint(list_dataset(["data"])))
    assert len(set(seen)) == 5
    assert dataset_fingerprint(list_dataset([Path("data").rename("moved")])) == seen[-1]
