from dataclasses import replace
from pathlib import Path
from typing import get_args

import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation

from parc_lib.character.points import body_points
from parc_lib.character.poses import Poses
from parc_lib.dataset.coverage import with_masks_and_bounds
from parc_lib.formats.files import save_clip
from parc_lib.generator.augmentation import augment_heightmaps
from parc_lib.generator.bank import load_bank
from parc_lib.generator.features import FeatureLayout
from parc_lib.generator.model import MotionGenerator
from parc_lib.generator.model_settings import FeatureSettings, RotationType
from parc_lib.generator.sampling import Request, sample_windows
from parc_lib.generator.sampling_settings import SamplingSettings
from parc_lib.generator.settings import DataSettings
from parc_lib.motion.editing import mirror
from parc_lib.terrain.heightfield import Terrain
from tests.generator.tiny_runs import sampler_for, settings_for, wandering
from tests.motion.sample_clips import PELVIS_HEIGHT, standing

EXACT = {"use_hf_augmentation": False, "autoregressive": False, "future_pos_noise_scale": 0}
MODES = ["MAXPOOL_AND_BOXES", "NOISE"]


def draw(sampler, count=1):
    return sampler.draw(count, np.random.default_rng(0))


def poses_of(clip):
    return Poses(clip.root_pos, clip.root_rot, clip.joint_rot, clip.contacts)


@pytest.mark.parametrize("rot_type", get_args(RotationType))
@pytest.mark.parametrize("library", [np.asarray, torch.tensor])
def test_every_encoding_round_trips_in_any_order(character, rot_type, library):
    poses, rng = poses_of(wandering()), np.random.default_rng(0)
    poses = replace(poses, root_rot=Rotation.random(30, rng=rng).as_quat().astype(np.float32))
    poses.joint_rot[0] = [0, 0, 0, 1]
    for _ in range(3):
        order = rng.permutation([*FeatureSettings().frame_components, "KEY_POS"]).tolist()
        layout = FeatureLayout(
            character, FeatureSettings(frame_components=order, rot_type=rot_type)
        )
        back = layout.decode(layout.encode(poses.map(library))).map(np.asarray)
        np.testing.assert_allclose(back.bodies(character)[0], poses.bodies(character)[0], atol=1e-4)
        np.testing.assert_allclose(abs((back.joint_rot * poses.joint_rot).sum(-1)), 1, atol=1e-5)
        np.testing.assert_array_equal(back.contacts, poses.contacts)


@pytest.mark.parametrize("style", ["RELATIVE_TO_ROOT", "RELATIVE_TO_ROOT_FLOOR"])
def test_sampling_shows_the_network_what_training_does(character, style):
    clip = wandering()
    sampler = sampler_for({"one": clip}, relative_z_style=style, **EXACT)
    batch = draw(sampler)
    model = MotionGenerator(sampler.settings, character, torch.zeros(15, 91), torch.ones(15, 91))
    seen = []
    model.network.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[2]))
    request = Request(poses_of(clip)[None, :2], np.zeros((1, 2)))
    once = SamplingSettings(use_cfg=False, ddim_stride=20)
    window = sample_windows(model, clip.terrain, request, once, np.random.default_rng(0))

    np.testing.assert_allclose(seen[0].history, model.layout.encode(batch.poses)[:, :2], atol=1e-5)
    np.testing.assert_allclose(seen[0].heightmap, batch.heightmap, atol=1e-6)
    np.testing.assert_allclose(window.root_pos[0, :2], clip.root_pos[:2], atol=1e-5)
    above_ground = clip.root_pos[1, 2] - clip.terrain.height_at(clip.root_pos[1])
    expected = above_ground if style.endswith("FLOOR") else 0
    np.testing.assert_allclose(batch.poses.root_pos[0, 1], [0, 0, expected], atol=1e-6)


def test_the_floor_that_heights_start_from_stays_even_under_a_leap():
    sampler = sampler_for(
        {"leap": wandering(lift=1.5)},
        relative_z_style="RELATIVE_TO_ROOT_FLOOR",
        hf_augmentation_mode="NOISE",
    )
    assert not draw(sampler, 20).heightmap[:, 10, 15].any()


def test_a_mirrored_window_is_the_window_of_the_mirrored_clip(character):
    clip, later = wandering(), {"future_window_min": 0.8, "future_window_max": 0.8}
    both = draw(sampler_for({"one": clip}, mirror=True, **EXACT, **later), 16)
    twin = draw(sampler_for({"one": mirror(clip, character)}, **EXACT, **later))
    mirrored = np.flatnonzero(both.target[:, 1] * twin.target[0, 1] > 0)
    assert 0 < len(mirrored) < 16
    layout = FeatureLayout(character, FeatureSettings())
    found, expected = (layout.encode(one.poses, one.body_pos) for one in (both, twin))
    np.testing.assert_allclose(found[mirrored[0]], expected[0], atol=1e-5)
    np.testing.assert_allclose(both.heightmap[mirrored[0]], twin.heightmap[0], atol=1e-6)
    np.testing.assert_allclose(both.target[mirrored[0]], twin.target[0], atol=1e-5)


@pytest.mark.parametrize("turn", [-1.0, 0.3, 1.0])
def test_turning_on_the_spot_either_way_gives_the_new_heading_as_the_target(turn):
    headings = np.where(np.arange(30) > 5, turn, 0)[:, None]
    clip = replace(standing(30), root_rot=Rotation.from_euler("z", headings).as_quat())
    expected = [np.cos(turn), np.sin(turn)] if abs(turn) > 0.5 else [0, 0]
    np.testing.assert_allclose(
        draw(sampler_for({"one": clip}, **EXACT)).target[0], expected, atol=1e-5
    )


@pytest.mark.parametrize("pitch", [0.0, 1.4, 1.8])
@pytest.mark.parametrize("turn", [0.0, 1.0])
def test_a_twist_heading_gives_the_same_target_however_far_the_body_leans(pitch, turn):
    angles = [[turn * (frame > 5), pitch] for frame in range(30)]
    clip = replace(standing(30), root_rot=Rotation.from_euler("ZY", angles).as_quat())
    batch = draw(sampler_for({"one": clip}, heading_style="twist", **EXACT))
    expected = [np.cos(turn), np.sin(turn)] if turn else [0, 0]
    np.testing.assert_allclose(batch.target[0], expected, atol=1e-5)


def test_statistics_count_every_whole_window_once_even_of_a_fifteen_frame_clip():
    sampler = sampler_for({"short": standing(15, speed=3), "long": standing(17, speed=1)})
    mean, std = sampler.statistics()
    ahead = np.outer([3, 1, 1, 1], np.arange(-1, 14) / 30)
    np.testing.assert_allclose(mean[:, 0], ahead.mean(0), atol=1e-5)
    np.testing.assert_allclose(std[:, 0], np.maximum(ahead.std(0), 1e-5), atol=1e-5)
    assert (mean[:, 76:] == 0).all() and (std[:, 76:] == 1).all()
    assert np.isfinite(draw(sampler, 16).body_pos).all()


def test_a_scarce_class_is_drawn_as_often_as_a_plentiful_one():
    clips = {f"run/{number}": standing(60, speed=3) for number in range(4)}
    sampler = sampler_for(clips | {"walk/0": standing(20, speed=1)}, held_out_share=0, **EXACT)
    assert (draw(sampler, 600).speed > 2).mean() == pytest.approx(0.5, abs=0.07)


def test_a_held_out_clip_and_its_mirror_image_are_never_trained_on():
    clips = {f"run/{speed}": standing(40, speed=speed) for speed in (1, 2, 3, 4)}
    clips |= {f"run/flipped/{name[-1]}_flipped": clip for name, clip in clips.items()}
    sampler, rng = sampler_for(clips, held_out_share=0.25, **EXACT), np.random.default_rng(0)
    trained, held = (set(sampler.draw(60, rng, part).speed.round()) for part in (False, True))
    assert len(held) == 1
    assert trained == {1, 2, 3, 4} - held


@pytest.mark.parametrize("mode", MODES)
def test_augmentation_stays_between_the_bounds(mode):
    rng = np.random.default_rng(0)
    heights = rng.uniform(-1, 1, (50, 31, 31)).astype(np.float32)
    up, down = rng.uniform(0, 1.5, (2, *heights.shape)) * (rng.random(heights.shape) < 0.7)
    settings = DataSettings(hf_augmentation_mode=mode, hf_maxpool_chance=0.5)
    varied = augment_heightmaps(heights, heights + up, heights - down, 3.0, settings, rng)
    assert (varied <= heights + up + 1e-6).all() and (varied >= heights - down - 1e-6).all()
    assert (varied > heights + 0.1).any() and (varied < heights - 0.1).any()


@pytest.mark.parametrize("mode", MODES)
def test_augmentation_never_moves_the_ground_under_the_feet_nor_buries_the_body(character, mode):
    clip = standing(30, speed=2, terrain=Terrain.flat((40, 30), 0.2))
    batch = draw(sampler_for({"one": clip}, hf_augmentation_mode=mode, autoregressive=False), 40)
    body_pos, body_rot = batch.poses[0].bodies(character)
    points = body_points(character).in_world(body_pos, body_rot).reshape(-1, 3)
    # Samples and cells are offset by the one frame travelled before the anchor.
    i, j = (np.rint((points[:, :2] + [2 / 30, 0]) / 0.2).astype(int) + np.array([10, 15])).T
    ground = batch.heightmap[:, i, j] * 3
    assert (ground <= points[:, 2] + 1e-3).all()
    np.testing.assert_allclose(ground[:, points[:, 2] < -0.8], -PELVIS_HEIGHT, atol=1e-5)
    assert batch.heightmap[:, 0, 0].std() > 0.05


def test_stored_masks_and_bounds_are_honoured_unless_overridden(character):
    clip = standing(15, terrain=Terrain.flat((80, 80), 0.2))
    clip = replace(
        clip, root_pos=clip.root_pos + np.array([8, 8, 0])
    )  # far enough in to be cropped
    clip = with_masks_and_bounds(clip, character)
    clip.terrain.bounds[60, 55] = 0.5, 0.25  # 2 m ahead of the root, and 1 m to its left
    clip.extras["hf_mask_inds"][3] = np.array([[60, 55]])

    def heights(**changes):
        sampler = sampler_for({"one": clip}, hf_augmentation_mode="NOISE", **changes)
        return draw(sampler, 30).heightmap[:, 20, 20] * 3 + PELVIS_HEIGHT

    assert 0.25 <= heights().min() < heights().max() <= 0.5
    assert np.ptp(heights(override_old_hf_mask_inds=True)) > 3


def test_bounds_that_came_with_a_borrowed_terrain_are_not_trusted():
    stale = np.tile(np.float32([3, -3]), (32, 32, 1))
    clip = standing(15, terrain=replace(Terrain.flat(), bounds=stale))
    batch = draw(sampler_for({"one": clip}, hf_augmentation_mode="NOISE"), 10)
    np.testing.assert_allclose(batch.heightmap[:, 10, 15] * 3, -PELVIS_HEIGHT, atol=1e-5)


def test_the_cache_is_used_until_a_clip_or_a_setting_changes(character):
    Path("sampler.pkl").write_bytes(b"PARC's own cache")
    settings = settings_for(sampler_save_filepath="sampler.pkl")

    def is_rebuilt(settings):
        notes = []
        load_bank(settings, character, lambda share, note: notes.append(note))
        return bool(notes)

    assert [is_rebuilt(settings), is_rebuilt(settings.changed(lr=1))] == [True, False]
    save_clip(wandering(seed=9), "clips/walk/0.pkl")
    assert [is_rebuilt(settings), is_rebuilt(settings)] == [True, False]
    Path("clips/walk/1.pkl").unlink()
    assert is_rebuilt(settings)
    Path("sampler.pkl.cache").write_bytes(b"damaged")
    assert is_rebuilt(settings)
    assert is_rebuilt(settings.changed(sequence_fps=20))
    assert Path("sampler.pkl").read_bytes() == b"PARC's own cache"
