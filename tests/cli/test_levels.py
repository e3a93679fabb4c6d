"""A level's mesh, from its file to a performance and back out."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import trimesh

from parc_lib.drive.driver import Driver
from parc_lib.drive.script import Script, play
from parc_lib.drive.settings import DriveSettings
from parc_lib.errors import InputError
from parc_lib.formats.files import load_clip, load_terrain, save_clip, save_terrain
from parc_lib.formats.safe_pickle import load_plain
from parc_lib.formats.terrains.exchange import import_terrain
from parc_lib.formats.terrains.reimport import reimported
from parc_lib.formats.terrains.settings import ImportSettings
from parc_lib.generator.bank import load_bank
from parc_lib.generator.settings import load_training_settings
from parc_lib.generator.training import train_generator
from parc_lib.motion.placing import ground_crossed, has_changed
from parc_lib.motion.scores import score_clip
from parc_lib.physics.replay import replay
from parc_lib.physics.stored import recording_of
from parc_lib.terrain.flatten import level_of, with_solids
from parc_lib.terrain.heightfield import Terrain
from parc_lib.terrain.solids import Solid
from parc_lib.tracker.training.run import train_tracker
from tests.generator import tiny_runs
from tests.motion.sample_clips import standing
from tests.tracker.training import tiny_trackers

BLOCKOUT = Path(__file__).parents[1] / "cases" / "blockout.glb"
FLOOR = Solid("box", (0, 0, -0.2), (12, 4, 0.2), name="Floor")


def triangles_in(file):
    return np.concatenate([mesh.triangles for mesh in trimesh.load_scene(file).dump()])


def test_the_blockout_is_crossed_over_its_rail_and_under_its_walkway(parc, character):
    ends = "--start", "8,3", "--goal", "22,3,0", "--via", "14.5,3"
    result = parc.json(
        "generate", BLOCKOUT, *ends, "--candidates", 6, "--keep", 1, "--refine", "--out", "out"
    )
    [best] = result["candidates"]
    clip = load_clip(best["file"])
    assert (
        best["clean"]
        and score_clip(replace(clip, terrain=load_terrain(BLOCKOUT)), character).is_clean()
    )
    assert clip.root_pos[abs(clip.root_pos[:, 0] - 19.5).argmin(), 2] < 1.1
    names = {solid.name for solid in clip.terrain.solids}
    assert {"rail", "crate", "overhang"} <= names and not any(s.source for s in clip.terrain.solids)

    assert "PARC reads only its heights" in parc.text("convert", best["file"], "parc.pkl")
    assert load_clip("parc.pkl").terrain.solids[-1].digest == clip.terrain.solids[-1].digest
    ground = load_plain(load_plain(Path("parc.pkl").read_bytes())["terrain_data"])
    assert 1 <= ground["hf"][:, 5:-5].max() < 1.1  # with the rail, and without the walkway

    bank = load_bank(load_training_settings("quick").changed(motion_lib_file="out"), character)
    assert np.median(bank.ceiling[bank.ceiling < 10]) == pytest.approx(2.5, abs=0.01)


@pytest.mark.parametrize("name", ["level.npz", "level.obj", "level.stl", "level.gltf"])
def test_a_mesh_comes_back_as_it_was(parc, name):
    parc.json("convert", BLOCKOUT, name)
    parc.json("convert", name, "back.glb")
    before, after = (
        np.sort(triangles_in(f).reshape(-1, 3), axis=0) for f in (BLOCKOUT, "back.glb")
    )
    np.testing.assert_allclose(after, before, atol=1e-5)


def test_objects_can_be_left_out_and_the_rest_made_blocks(parc):
    kept = parc.json("convert", BLOCKOUT, "a.npz", "--leave-out", "overhang")
    assert "overhang" not in kept["solids"] and "col0" in kept["solids"]
    assert parc.json("convert", BLOCKOUT, "a.npz", "--leave-out", "*o*")["solids"] == [
        "ramp",
        "rail",
        "crate",
    ]
    assert "one storey" in parc.text("convert", BLOCKOUT, "b.npz", "--heightfield")
    assert load_terrain("b.npz").height_at([19.5, 3, 1]) == pytest.approx(2.7)


def test_a_mesh_past_the_limit_is_refused_before_it_is_read(parc):
    tree = json.loads((BLOCKOUT.with_name("yard.gltf")).read_text())
    tree["accessors"][tree["meshes"][0]["primitives"][0]["indices"]]["count"] = 15_000_000
    Path("huge.gltf").write_text(json.dumps(tree))
    assert "limit of 4,000,000 triangles" in parc.error("info", "huge.gltf")


def test_damaged_solids_are_named(parc):
    save_terrain(load_terrain(BLOCKOUT), "level.npz")
    arrays = dict(np.load("level.npz"))
    assert arrays["format_version"] == 2
    np.savez("level.npz", **arrays | {"solid_faces": arrays["solid_faces"] + 99})
    with pytest.raises(InputError, match=r"level\.npz.*solids are damaged"):
        load_terrain("level.npz")


def test_a_changed_file_is_picked_up_with_the_users_edits_kept(parc):
    crate, post, wall = (Solid("box", (0, 0, 0), (1, 1, 1), name=name) for name in "CPW")
    save_terrain(level_of([FLOOR, crate, post]), "level.glb")
    level = load_terrain(shutil.copy("level.glb", "own.glb"))
    level = with_solids(level, [level.solids[0], level.solids[1].moved([2, 0, 0])])
    assert reimported(level) is level
    taller = replace(crate, size=(1, 1, 2))
    save_terrain(level_of([FLOOR, taller, post, wall.moved([-3, 0, 0])]), "own.glb")
    level = reimported(level)
    assert [solid.name for solid in level.solids] == ["Floor", "C", "W"]
    assert level.height_at([[2, 0], [0, 0], [-3, 0]]) == pytest.approx([2, 0, 1], abs=1e-6)


def test_a_rail_through_a_limb_fails_a_clip(character, tmp_path):
    clip = standing(5)
    x, y, _ = clip.root_pos[0].tolist()
    floor = FLOOR.moved([x, y, 0])
    for ahead, is_clean in ((0.5, True), (0, False)):
        level = level_of([floor, Solid("rail", (x + ahead, y, 0), (2, 0.03, 0.65), 90)])
        save_clip(replace(clip, terrain=level), tmp_path / "clip.npz")
        assert score_clip(load_clip(tmp_path / "clip.npz"), character).is_clean() == is_clean


def test_a_driven_character_ducks_under_a_beam(shipped_generator, character):
    level = level_of([FLOOR, Solid("box", (3, 0, 1.4), (0.3, 4, 2))])
    driver = Driver(level, 1, DriveSettings(), shipped_generator)
    driver.start_recording()
    driver.set_location(0, (5.3, 0), 2.5)
    driver.step(90)
    clip = driver.stop_recording()
    assert clip.root_pos[-1, 0] > 4.5 and score_clip(clip, character).max_depth < 0.06


DECK = Solid("box", (0, 0, 2.3), (6, 4, 0.2))


def test_a_driven_character_starts_and_ends_on_the_storey_that_is_named(parc, shipped_generator):
    ramp = Solid("ramp", (-5.5, 1, 0), (5, 2, 2.5))
    level = level_of([replace(FLOOR, size=(22, 4, 0.2)), DECK, ramp])
    driver = Driver(level, 2, DriveSettings(), shipped_generator)
    driver.reset(None, [(0, 0, 0), (0, 0, 2.5)])
    assert driver.poses.root_pos[:, 2] == pytest.approx([0.9, 3.4], abs=0.1)
    driver.set_location(None, [(2, 0, 2.5), (2, 0, 0)])
    ends = [driver.status(index).goal.path[[0, -1], 2] for index in (0, 1)]
    np.testing.assert_allclose(ends, [[0, 2.5], [2.5, 0]], atol=1e-5)
    script = Script.parse({"start": [1, 0, 2.5], "goals": [{"task": "idle", "seconds": 0.1}]})
    play(script, driver)
    assert driver.stop_recording().root_pos[:, 2] == pytest.approx(3.4, abs=0.1)


def test_a_driven_character_does_not_start_over_nothing(shipped_generator):
    roofs = level_of([FLOOR.moved([0, side, 5]) for side in (-3, 3)])
    assert Driver(roofs, generator=shipped_generator).poses.root_pos[0, 2] > 5.7


def test_a_simulated_character_is_driven_along_an_upper_storey(parc, shipped_generator, character):
    driver = Driver(level_of([FLOOR, DECK]), 1, DriveSettings(physics=True), shipped_generator)
    driver.reset(0, (-1, 0, 2.5))
    driver.start_recording()
    driver.set_location(0, (0.2, 0), 1.5)
    driver.step(45)
    save_clip(driver.stop_recording(), "walk.npz")
    clip = load_clip("walk.npz")
    assert clip.root_pos[-1, 0] > -0.3 and clip.root_pos[:, 2].min() > 3.2
    assert replay(recording_of(clip), character).matches


def test_both_trainers_learn_on_an_upper_storey(parc, character):
    clip = replace(standing(30, lift=2.5), terrain=level_of([FLOOR, DECK.moved([2, 2, 0])]))
    save_clip(clip, "clips/stand/a.npz")
    train_tracker(tiny_trackers.settings_for({"max_samples": 24}))
    rollout = load_clip("run/rollouts/a.npz")
    assert rollout.root_pos[:, 2].min() > 3.2 and len(rollout.terrain.solids) == 2

    settings = tiny_runs.settings_for(output_dir="generator", epochs=1)
    bank = load_bank(settings, character)
    (rows, columns), origin = bank.terrain_shape[0], bank.terrain_origin[0]
    seen = Terrain(bank.cells[:, 0].reshape(rows, columns), bank.cell_size[0], tuple(origin))
    assert seen.height_at([[2, 1], [-4, 1]]) == pytest.approx([2.5, 0], abs=1e-5)
    train_generator(settings)
    assert np.isfinite(tiny_trackers.rows("generator")[-1]["loss"])


@pytest.mark.parametrize(
    ("solid", "is_in_the_way"),
    [
        (Solid("rail", (3, 2, 0), (3, 0.05, 0.95), 90), True),
        (Solid("box", (3, 2, 1.4), (0.3, 3, 0.3)), True),
        (Solid("box", (3, 2, 2.4), (0.3, 3, 0.3)), False),
    ],
)
def test_a_new_rail_or_low_beam_changes_a_clips_ground(character, solid, is_in_the_way):
    clip = standing(20, speed=4)
    edited = with_solids(clip.terrain, [solid])
    assert has_changed(edited, ground_crossed(clip, character)) == is_in_the_way
    assert not has_changed(edited, ground_crossed(replace(clip, terrain=edited), character))


@pytest.mark.parametrize("kind", ["box", "ramp"])
def test_a_solid_whose_corners_lie_on_the_grid_stays_one(parc, kind):
    solid = Solid(kind, (1, 1, 2 * (kind == "box")), (0.8, 0.8, 0.4))
    save_terrain(with_solids(Terrain.flat((6, 6)), [solid]), "level.glb")
    assert len(load_terrain("level.glb").solids) == 2


def test_a_file_that_was_added_twice_is_picked_up_twice(parc):
    crate = Solid("box", (0, 0, 0), (1, 1, 1), name="Crate")
    save_terrain(level_of([crate]), "crate.glb")
    as_solids = ImportSettings(keep="solids")
    crates = [import_terrain("crate.glb", as_solids).solids[0].moved([x, 0, 0]) for x in (-2, 2)]
    save_terrain(level_of([replace(crate, size=(1, 1, 2))]), "crate.glb")
    level = reimported(level_of([*crates, FLOOR]))
    assert level.height_at([[-2, 0], [2, 0]]) == pytest.approx([2, 2]) and level.solids[2] is FLOOR


def test_a_level_that_is_written_as_heights_says_what_it_loses(parc):
    assert "one storey only" in parc.json("course", "gym", "--out", "gym.npy")["lost"]
    assert "lost" not in parc.json("course", "gym", "--out", "gym.npz")
